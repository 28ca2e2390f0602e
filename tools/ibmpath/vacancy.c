// SPDX-License-Identifier: GPL-2.0-only
/* ibmpath drain --check: can it be taken down now? It changes nothing, and doubt is no yes. */
#include <stdio.h>

#include "mad.h"
#include "storage.h"

/* The exit status. */
enum answer { FREE, UNSURE = EXIT_TROUBLE, IN_USE = 3, NEEDED };

struct subject {
	const char *name;		/* as a drain has it */
	uint64_t guid;			/* 0 for a local adapter or port */
	long port;
	bool drained;
};

static bool crosses(const struct subject *s, const struct way *way)
{
	for (enum side side = 0; side < SIDES; side++) {
		const struct leg *leg = &way->from[side];

		if (s->guid == way->port[side] ||
		    (s->guid == way->adapter[side] &&
		     (!s->port || !way->end[side] || s->port == way->end[side]->number)))
			return true;
		for (const struct hop *hop = leg->hop; hop < leg->hop + leg->nr; hop++)
			if (hop->guid == s->guid &&
			    (!s->port || s->port == hop->in || s->port == hop->out))
				return true;
	}
	return false;
}

/* The subnet manager may have rerouted since the kernel last looked, so both routes count. */
static enum answer ask_path(const struct subject *s, json_object *path, const struct way *way)
{
	bool on_ib = local_port_called(text_of(path, "port")) || text_is(path, "port", "?");
	struct way now = *way;

	if (!s->guid)
		return port_is_among(text_of(path, "port"), s->name) ? IN_USE : FREE;
	way_trace(&now);
	if (crosses(s, way) || crosses(s, &now))
		return IN_USE;
	return on_ib && !way->traced ? UNSURE : FREE;
}

/* The kernel also knows of alternates that have yet to arm. */
static bool is_noted(const struct subject *s, json_object *report)
{
	const char *ending = format(" still uses %s", s->name), *found;
	json_object *note;

	for_each(note, field(report, "notes")) {
		found = strstr(text_of(note, "reason"), ending);
		if (text_is(note, "code", "undrained") && found && !strcmp(found, ending))
			return true;
	}
	return false;
}

static enum answer ask_storage(const struct subject *s, const struct storage *storage,
			       json_object *users)
{
	json_object *report = storage->report, *ids = json_object_new_array(), *user;
	bool unsure = false, other_way = false;
	enum answer answer;

	for (size_t i = 0; i < storage->nr; i++) {
		json_object *path = at(field(report, "paths"), i);

		/* A stock session that is down has no route, and loses nothing. */
		if (!storage->group && !flag_of(path, "works"))
			continue;
		answer = ask_path(s, path, &storage->way[i]);
		if (answer != FREE)
			append_once(ids, text_of(path, "id"));
		unsure |= answer == UNSURE;
		other_way |= answer == FREE && flag_of(path, "works");
	}
	if (!length(ids) && !is_noted(s, report))
		return FREE;
	answer = unsure ? UNSURE : other_way ? IN_USE : NEEDED;
	user = append_object(users);
	add_text(user, "id", text_of(report, "id"));
	add_text(user, "driver", text_of(report, "driver"));
	add(user, "disks", json_object_get(field(report, "disks")));
	add(user, "paths", ids);
	add_text(user, "answer", unsure ? "unsure" : other_way ? "in-use" : "needed");
	return answer;
}

/* A mistyped GUID is on no route either. */
static void require_known(const struct subject *s)
{
	const struct node *node = NULL;
	struct local_port *port;

	if (!s->guid || s->drained)
		return;
	for_each_local(port) {
		const struct end *end = node ? NULL : end_of_local(port);

		if (port->guid == s->guid || port->adapter == s->guid ||
		    (end && end_with_guid(end->subnet, s->guid)))
			return;
		node = node_with_guid(s->guid);
	}
	if (node && s->port > node->nr_ports)
		die("%s has only %u ports", guid_text(s->guid), node->nr_ports);
	if (!node && length(fabric_troubles()))
		die("cannot look %s up from %s", s->name, joined(fabric_troubles(), ", or from "));
	if (!node)
		die("nothing on this host's subnets has the GUID %s", guid_text(s->guid));
}

static struct subject find_subject(const char *text, json_object *status)
{
	struct subject s = { .name = drain_name(text) };
	const char *port = strchr(s.name, ':');

	if (!strncasecmp(s.name, "0x", 2)) {
		if (!parse_hex(format("%.*s", (int)strcspn(s.name, ":"), s.name), 16, &s.guid) ||
		    !s.guid || (port && !parse_number(port + 1, 1, 255, &s.port)))
			die_usage("'%s' is not 0xGUID or 0xGUID:PORT", text);
		s.name = port ? format("%s:%ld", guid_text(s.guid), s.port) : guid_text(s.guid);
	}
	s.drained = find_item(field(status, "drains"), "name", s.name);
	return s;
}

static void render_user(json_object *user)
{
	const char *paths = length(field(user, "paths")) ? joined(field(user, "paths"), ", ") :
							   "a new lane";

	if (text_is(user, "answer", "unsure"))
		printf("  %s may use it, by %s: a route is unknown. See ibmpath doctor.\n",
		       text_of(user, "id"), paths);
	else if (text_is(user, "answer", "needed"))
		printf("  %s uses it, by %s, and has no other path up: its I/O would stop.\n",
		       text_of(user, "id"), paths);
	else
		printf("  %s uses it, by %s. %s\n", text_of(user, "id"), paths,
		       text_is(user, "driver", "ib_mpath") ? "ibmpath drain moves them off." :
		       "Its I/O would stall until dm-multipath fails over.");
}

int vacancy_command(const struct arguments *args)
{
	static const char *const answers[] = {
		[FREE] = "free", [UNSURE] = "unsure", [IN_USE] = "in-use", [NEEDED] = "needed"
	};
	json_object *report = json_object_new_object(), *users = json_object_new_array(), *user;
	json_object *status = gather_if_loaded();
	enum answer worst = FREE;
	struct storage *storage;
	struct storages all;
	struct subject s;

	if (args->operands.nr != 1)
		die_usage("name one switch, port or adapter");
	if (args->timeout || args->no_wait)
		die_usage("--check answers at once, and takes neither --timeout nor --no-wait");
	s = find_subject(args->operands.word[0], status);
	all = list_storage(status);
	for_each_storage(storage, &all) {
		enum answer answer = ask_storage(&s, storage, users);

		/* IN_USE promises that every disk has another way. */
		if (worst == FREE || answer == NEEDED || (answer == UNSURE && worst != NEEDED))
			worst = answer;
	}
	if (worst == FREE)
		require_known(&s);

	add_text(report, "name", s.name);
	add_text(report, "answer", answers[worst]);
	add_flag(report, "drained", s.drained);
	add(report, "users", users);
	if (args->json) {
		render_json(report);
		return worst;
	}
	if (worst == FREE)
		printf("yes: no disk of this host uses %s%s\n", s.name,
		       s.drained || !length(field(status, "groups")) ? "" :
		       "; but it is not drained, so lanes may move onto it");
	else
		printf("no: %s %s\n", s.name, worst == UNSURE ? "may be in use" : "is in use");
	for_each(user, users)
		render_user(user);
	return worst;
}
