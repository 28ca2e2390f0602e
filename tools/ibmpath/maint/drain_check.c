// SPDX-License-Identifier: GPL-2.0-only
/* ibmpath drain --check: can it be taken down now? It changes nothing, and doubt is no yes. */
#include "../doctor/doctor.h"
#include "../fabric/mad.h"
#include "../util/json.h"
#include "maint.h"

/* The exit status. */
enum answer { FREE, UNSURE = EXIT_TROUBLE, IN_USE = 3, NEEDED };

struct subject {
	const char *name;		/* as a drain has it */
	uint64_t guid;			/* 0 for a local adapter or port */
	long port;
	bool drained;
};

/* A storage that uses it, or may. */
struct user {
	const struct storage *storage;
	struct words paths;
	enum answer answer;
};

DEFINE_VECTOR_TYPE(users, struct user);

static const char *const answers[] = {
	[FREE] = "free", [UNSURE] = "unsure", [IN_USE] = "in-use", [NEEDED] = "needed"
};

static bool crosses(const struct subject *s, const struct route *route)
{
	for (enum side side = 0; side < SIDES; side++) {
		const struct leg *leg = &route->from[side];

		if (s->guid == route->port[side] ||
		    (s->guid == route->adapter[side] &&
		     (!s->port || !route->end[side] || s->port == route->end[side]->number)))
			return true;
		for (const struct hop *hop = leg->hop; hop < leg->hop + leg->nr; hop++)
			if (hop->guid == s->guid &&
			    (!s->port || s->port == hop->in || s->port == hop->out))
				return true;
	}
	return false;
}

/* The subnet manager may have rerouted since the kernel last looked, so both routes count. */
static enum answer ask_path(const struct subject *s, const struct path *path,
			    const struct route *route)
{
	bool on_ib = local_port_called(path->port) || streq(path->port, "?");
	struct route now = *route;

	if (!s->guid)
		return port_is_among(path->port, s->name) ? IN_USE : FREE;
	route_trace(&now);
	if (crosses(s, route) || crosses(s, &now))
		return IN_USE;
	return on_ib && !route->traced ? UNSURE : FREE;
}

/* The kernel also knows of alternates that have yet to arm. Old modules do not say where. */
static bool is_noted(const struct subject *s, struct notes notes)
{
	return count_if(note, notes, streq(note->code, "undrained") &&
			(streq(note->subject, "?") || streq(note->subject, s->name)));
}

static enum answer ask_storage(const struct subject *s, const struct storage *storage,
			       struct users *users)
{
	bool unsure = false, other_path = false;
	struct words ids = {};
	enum answer answer;

	for_each(each, storage->paths) {
		/* A stock session that is down has no route, and loses nothing. */
		if (!storage->group && !each->works)
			continue;
		answer = ask_path(s, &each->path, &each->route);
		if (answer != FREE)
			add_once(&ids, each->id);
		unsure |= answer == UNSURE;
		other_path |= answer == FREE && each->works;
	}
	if (!ids.nr && !is_noted(s, storage->notes))
		return FREE;
	answer = unsure ? UNSURE : other_path ? IN_USE : NEEDED;
	*append(*users) = (struct user){ storage, ids, answer };
	return answer;
}

/* A mistyped GUID is on no route either. */
static void require_known(const struct subject *s)
{
	const struct node *node = NULL;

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
	if (!node && fabric_troubles().nr)
		die("cannot look %s up from %s", s->name, joined(fabric_troubles(), ", or from "));
	if (!node)
		die("nothing on this host's subnets has the GUID %s", guid_text(s->guid));
}

static struct subject find_subject(const char *text, const struct status *status)
{
	struct subject s = { .name = drain_name(text) };
	const char *port = strchr(s.name, ':');

	if (!strncasecmp(s.name, "0x", 2)) {
		if (!parse_hex(format("%.*s", (int)strcspn(s.name, ":"), s.name), 16, &s.guid) ||
		    !s.guid || (port && !parse_number(port + 1, 1, 255, &s.port)))
			die_usage("'%s' is not 0xGUID or 0xGUID:PORT", text);
		s.name = port ? format("%s:%ld", guid_text(s.guid), s.port) : guid_text(s.guid);
	}
	s.drained = find_by(status->drains, name, s.name);
	return s;
}

static void render_user(const struct user *user)
{
	const char *paths = user->paths.nr ? joined(user->paths, ", ") : "a new lane";

	if (user->answer == UNSURE)
		printf("  %s may use it, by %s: a route is unknown. See ibmpath doctor.\n",
		       user->storage->id, paths);
	else if (user->answer == NEEDED)
		printf("  %s uses it, by %s, and has no other path up: its I/O would stop.\n",
		       user->storage->id, paths);
	else
		printf("  %s uses it, by %s. %s\n", user->storage->id, paths,
		       user->storage->group ? "ibmpath drain moves them off." :
					      "Its I/O would stall until dm-multipath fails over.");
}

static void user_to_json(json_object *object, const struct user *user)
{
	add_text(object, "id", user->storage->id);
	add_text(object, "driver", user->storage->driver);
	add_texts(object, "disks", user->storage->disks);
	add_texts(object, "paths", user->paths);
	add_text(object, "answer", answers[user->answer]);
}

int drain_check_command(const struct arguments *args)
{
	const struct status *status = gather_if_loaded();
	const char *text = drain_operand(args);
	enum answer worst = FREE;
	struct users users = {};
	struct subject s;

	if (args->timeout || args->no_wait)
		die_usage("--check answers at once, and takes neither --timeout nor --no-wait");
	s = find_subject(text, status);
	for_each(storage, list_storage(status)) {
		enum answer answer = ask_storage(&s, storage, &users);

		/* IN_USE promises that every disk has another path. */
		if (worst == FREE || answer == NEEDED || (answer == UNSURE && worst != NEEDED))
			worst = answer;
	}
	if (worst == FREE)
		require_known(&s);

	if (args->json) {
		json_object *object = json_object_new_object();

		add_text(object, "name", s.name);
		add_text(object, "answer", answers[worst]);
		add_flag(object, "drained", s.drained);
		add_objects(object, "users", users, user_to_json);
		print_json(object);
		return worst;
	}
	if (worst == FREE)
		printf("yes: no disk of this host uses %s%s\n", s.name,
		       s.drained || !status->groups.nr ? "" :
		       "; but it is not drained, so lanes may move onto it");
	else
		printf("no: %s %s\n", s.name, worst == UNSURE ? "may be in use" : "is in use");
	for_each(user, users)
		render_user(user);
	return worst;
}
