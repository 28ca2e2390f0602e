// SPDX-License-Identifier: GPL-2.0-only
/* ibmpath doctor: what one failure would stop, and what to do about it. */
#include <stdio.h>

#include "mad.h"
#include "storage.h"

/* The exit status of a monitoring plugin. */
enum verdict { OK, WARNING, CRITICAL, UNKNOWN };

static const char *const verdicts[] = { "OK", "WARNING", "CRITICAL", "UNKNOWN" };
static const int gravity[] = { [OK] = 0, [UNKNOWN] = 1, [WARNING] = 2, [CRITICAL] = 3 };
static const char *const kinds[PART_KINDS] = { "adapter", "port", "switch", "link" };

/* As the kernel judges a group. */
static void judge_stock(struct storage *storage)
{
	json_object *points = add(storage->report, "single_points", json_object_new_array());
	struct way *working = grow(NULL, storage->nr, sizeof(*working));
	struct parts common;
	size_t nr = 0;

	for (size_t i = 0; i < storage->nr; i++)
		if (flag_of(at(field(storage->report, "paths"), i), "works"))
			working[nr++] = storage->way[i];
	add_text(storage->report, "redundancy", single_points(working, nr, &common));

	for (const struct part *part = common.part; part < common.part + common.nr; part++) {
		json_object *point = append_object(points);

		add_text(point, "kind", kinds[part->kind]);
		add_text(point, "guid", guid_text(part->guid));
		add_integer(point, "port", part->kind == PART_LINK ? part->port : 0);
		if (part->kind < PART_SWITCH)
			add_description(point, "", part->port == HOST ? "host" : "target");
		else
			add_description(point, guid_text(part->guid),
					node_with_guid(part->guid)->description);
		add_text(point, "remedy", remedy_for(kinds[part->kind], ""));
	}
}

static struct part part_of(json_object *point)
{
	struct part part = { .guid = guid_of(point, "guid"), .port = number_of(point, "port") };

	while (part.kind < PART_LINK && !text_is(point, "kind", kinds[part.kind]))
		part.kind++;
	if (part.kind < PART_SWITCH)
		part.port = text_is(point, "description", "host") ? HOST : TARGET;
	return part;
}

/* What the admin has allowed is shown, and not held against the disk. */
static enum verdict judge_conflict(json_object *conflict)
{
	if (text_is(conflict, "kind", "shared"))
		return CRITICAL;
	return text_is(conflict, "kind", "allowed") ? OK : WARNING;
}

static enum verdict graver(enum verdict a, enum verdict b)
{
	return gravity[a] > gravity[b] ? a : b;
}

static enum verdict examine(struct storage *storage, const char *ports)
{
	json_object *report = storage->report, *points;
	struct parts parts = {};
	bool exposed = false;

	if (storage->group) {
		add_text(report, "redundancy", text_of(storage->group, "redundancy"));
		add(report, "single_points",
		    json_object_get(field(storage->group, "single_points")));
		ports = ports ?: text_of(field(storage->group, "settings"), "ports");
	} else {
		judge_stock(storage);
	}
	points = field(report, "single_points");
	for (; parts.nr < MIN(length(points), MAX_PARTS); parts.nr++)
		parts.part[parts.nr] = part_of(at(points, parts.nr));
	for (size_t i = 0; i < parts.nr; i++) {
		prescribe(storage, ports ?: "all", &parts, i, at(points, i));
		exposed |= parts.part[i].kind != PART_ADAPTER;
	}
	if (text_is(report, "redundancy", "none"))
		return CRITICAL;
	return exposed ? WARNING : text_is(report, "redundancy", "full") ? OK : UNKNOWN;
}

/* Points with the same remedy go together. */
static void render_points(json_object *points, bool adapters)
{
	json_object *point, *other;

	for_each(point, points) {
		if (find_item(points, "remedy", text_of(point, "remedy")) != point ||
		    text_is(point, "kind", "adapter") != adapters)
			continue;
		for_each(other, points)
			if (text_is(other, "remedy", text_of(point, "remedy")))
				printf("    %s\n", text_of(other, "name"));
		put_wrapped("      ", text_of(point, "remedy"));
		if (field(point, "cost"))
			put_wrapped("      ", format("Cost: %s", text_of(point, "cost")));
	}
}

static void render_storage(json_object *report)
{
	bool ours = text_is(report, "driver", "ib_mpath");
	json_object *item;

	printf("\n%s%s%s  %s%s  redundancy %s\n", ours ? text_of(report, "id") : "",
	       ours ? "  " : "", length(field(report, "disks")) ?
	       joined(field(report, "disks"), " ") : "no disks", text_of(report, "driver"),
	       flag_of(report, "dm_multipath") ? " and dm-multipath" : "",
	       text_of(report, "redundancy"));
	render_conflicts(field(report, "conflicts"));
	for_each(item, field(report, "paths"))
		if (!text_is(item, "role", "alternate"))
			render_path(text_of(item, "id"), item);
		else
			render_path("  or", item);
	if (length(field(report, "single_points")))
		puts("  single points of failure");
	render_points(field(report, "single_points"), false);
	render_points(field(report, "single_points"), true);
	for_each(item, field(report, "notes")) {
		printf("  %s: %s\n", text_of(item, "code"), text_of(item, "reason"));
		put_wrapped("    ", text_of(item, "remedy"));
	}
}

static const char *summarise_redundancy(json_object *reports)
{
	static const char *const levels[] = { "none", "partial", "unverified", "full" };
	json_object *phrases = json_object_new_array(), *report;

	for (size_t i = 0; i < ARRAY_SIZE(levels); i++) {
		json_object *ids = json_object_new_array();

		for_each(report, reports)
			if (text_is(report, "redundancy", levels[i]))
				append_text(ids, text_of(report, "id"));
		if (length(ids))
			append_text(phrases, format("%s for %s", levels[i], joined(ids, ", ")));
	}
	return length(phrases) ? format("redundancy is %s", joined(phrases, "; ")) :
				 "no disk is connected by ib_mpath, ib_srp or ib_iser";
}

/* The gravest conflict leads. */
static const char *summarise(json_object *reports)
{
	const char *summary = summarise_redundancy(reports);
	json_object *report, *conflict;

	for (enum verdict verdict = CRITICAL; verdict > OK; verdict--)
		for_each(report, reports)
			for_each(conflict, field(report, "conflicts"))
				if (judge_conflict(conflict) == verdict)
					return format("%s; %s", text_of(conflict, "reason"),
						      summary);
	return summary;
}

static bool is_called(const struct storage *storage, const char *name)
{
	const char *device = realpath(name, NULL) ?: name;
	json_object *disk;

	for_each(disk, field(storage->report, "disks")) {
		const char *path = json_object_get_string(disk);

		if (!strcmp(realpath(path, NULL) ?: path, device))
			return true;
	}
	return group_is_called(storage->group, name) || group_has_target(storage->group, name);
}

int doctor_command(const struct arguments *args)
{
	json_object *status = gather_if_loaded(), *result = json_object_new_object(), *item;
	const char *name = args->operands.nr ? args->operands.word[0] : NULL;
	json_object *reports = json_object_new_array();
	enum verdict worst = OK;
	struct storage *storage;
	struct storages all;

	if (args->operands.nr > 1)
		die_usage("doctor takes at most one name: a disk's, a group's or a target's");
	check_port_list(args->ports ?: "all");
	all = list_storage(status);
	for_each_storage(storage, &all) {
		enum verdict verdict;

		if (name && !is_called(storage, name))
			continue;
		verdict = examine(storage, args->ports);
		for_each(item, field(storage->report, "conflicts"))
			verdict = graver(verdict, judge_conflict(item));
		add_text(storage->report, "verdict", verdicts[verdict]);
		json_object_array_add(reports, storage->report);
		worst = graver(verdict, worst);
	}
	if (name && !length(reports))
		die("no RDMA disk or group is called '%s'; without a name, all are examined", name);
	worst = length(reports) ? worst : UNKNOWN;

	add_text(result, "verdict", verdicts[worst]);
	add_text(result, "summary", summarise(reports));
	add(result, "storage", reports);
	add(result, "drains", field(status, "drains"));
	add(result, "holds", field(status, "holds"));
	add(result, "troubles", fabric_troubles());
	if (args->json) {
		render_json(result);
		return worst;
	}
	printf("%s: %s\n", verdicts[worst], text_of(result, "summary"));
	for_each(item, fabric_troubles())
		printf("The fabric cannot be read from %s.\n", json_object_get_string(item));
	render_drains(status);
	render_holds(field(status, "holds"));
	for_each(item, reports)
		render_storage(item);
	return worst;
}
