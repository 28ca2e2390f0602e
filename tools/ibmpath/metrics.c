// SPDX-License-Identifier: GPL-2.0-only
/* ibmpath metrics: the status in Prometheus's text format. */
#include <stdio.h>

#include "ibmpath.h"

static const struct {
	const char *key;
	const char *name;
	const char *help;
} counters[] = {
	{ "migrations", "migrations_total", "Lanes that moved to their alternate path." },
	{ "lanes_lost", "lanes_lost_total", "Working lanes that died." },
	{ "replays", "replays_total", "Commands that were sent again." },
	{ "holds", "holds_total", "Writes that were in doubt." },
	{ "proofs", "proofs_total", "Dead lanes that the target was proved to be done with." },
	{ "failures", "failures_total", "Commands that failed for want of a safe way." },
	{ "open_holds", "open_holds", "Holds that have yet to end." },
	{ "lasting_holds", "lasting_holds", "Holds that do not expire." },
};

static void heading(const char *name, const char *help)
{
	printf("# HELP ib_mpath_%s %s\n", name, help);
	printf("# TYPE ib_mpath_%s %s\n", name, strstr(name, "_total") ? "counter" : "gauge");
}

/* The labels are pairs of name and value, up to a NULL. */
static void put_sample(const char *name, double value, const char *const *label)
{
	printf("ib_mpath_%s", name);
	for (const char *before = "{"; *label; label += 2, before = ",") {
		printf("%s%s=", before, label[0]);
		put_quoted(label[1]);
	}
	printf("} %.17g\n", value);
}

#define sample(name, value, ...) put_sample(name, value, (const char *[]){ __VA_ARGS__, NULL })
#define group_sample(name, value, group, ...) \
	sample(name, value, "group", text_of(group, "id"), ##__VA_ARGS__)

static size_t count(json_object *array, const char *key, const char *text)
{
	json_object *item;
	size_t nr = 0;

	for_each(item, array)
		nr += text_is(item, key, text);
	return nr;
}

static void put_identities(json_object *groups)
{
	json_object *group, *disk;

	heading("group_info", "What a group is called.");
	for_each(group, groups)
		group_sample("group_info", 1, group, "name", text_of(group, "name"), "protocol",
			     text_of(group, "protocol"), "fence_proof",
			     text_of(group, "fence_proof"));
	heading("disk_info", "A group's disks.");
	for_each(group, groups)
		for_each(disk, field(group, "disks"))
			group_sample("disk_info", 1, group, "device",
				     basename(json_object_get_string(disk)));
}

static void put_states(json_object *groups)
{
	static const char *const levels[] = { "full", "partial", "unverified", "none" };
	json_object *group;

	heading("redundancy", "1 for the group's level of redundancy.");
	for_each(group, groups)
		for (size_t i = 0; i < ARRAY_SIZE(levels); i++)
			group_sample("redundancy", text_is(group, "redundancy", levels[i]), group,
				     "level", levels[i]);
	heading("settled", "1 if the lanes are as planned.");
	for_each(group, groups)
		group_sample("settled", flag_of(group, "settled"), group);
	heading("active_lanes", "Lanes that take requests.");
	for_each(group, groups)
		group_sample("active_lanes", count(field(group, "lanes"), "state", "active"),
			     group);
	heading("armed_lanes", "Lanes that can migrate.");
	for_each(group, groups)
		group_sample("armed_lanes", count(field(group, "lanes"), "apm", "armed"), group);
}

static void put_conflicts(json_object *groups)
{
	static const char *const kinds[] = {
		"shared", "allowed", "withheld", "ambiguous", "differs"
	};
	json_object *group;

	heading("conflicts", "LUNs that this host reaches twice, or that are two volumes.");
	for_each(group, groups)
		for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
			group_sample("conflicts",
				     count(field(group, "conflicts"), "kind", kinds[i]), group,
				     "kind", kinds[i]);
}

static void put_holds(json_object *holds, const char *name, const char *key)
{
	json_object *hold;

	for_each(hold, holds)
		sample(name, number_of(hold, key), "wwid", text_of(hold, "wwid"));
}

/* A series may appear only once. */
static void put_notes(json_object *group)
{
	json_object *notes = field(group, "notes"), *note;

	for_each(note, notes) {
		const char *code = text_of(note, "code");

		if (find_item(notes, "code", code) == note)
			group_sample("notes", count(notes, "code", code), group, "code", code);
	}
}

static void put_lanes(json_object *groups, const char *name, const char *key, double divisor)
{
	json_object *group, *lane;

	for_each(group, groups)
		for_each(lane, field(group, "lanes"))
			group_sample(name, number_of(lane, key) / divisor, group, "lane",
				     text_of(lane, "id"), "port",
				     text_of(field(lane, "primary"), "port"), "endpoint",
				     text_of(field(lane, "primary"), "endpoint"));
}

int metrics_command(const struct arguments *args)
{
	json_object *status = gather_status(), *groups = field(status, "groups"), *item;

	if (args->json) {
		render_json(status);
		return 0;
	}
	put_identities(groups);
	put_states(groups);
	put_conflicts(groups);
	heading("notes", "Things that cost redundancy or time, by code.");
	for_each(item, groups)
		put_notes(item);
	for (size_t i = 0; i < ARRAY_SIZE(counters); i++) {
		heading(counters[i].name, counters[i].help);
		for_each(item, groups)
			if (field(field(item, "counters"), counters[i].key))
				group_sample(counters[i].name,
					     number_of(field(item, "counters"), counters[i].key),
					     item);
	}
	heading("lane_bytes_total", "The data of a lane's completed commands.");
	put_lanes(groups, "lane_bytes_total", "bytes", 1);
	heading("lane_weight", "A lane's measured service, against the best lane's.");
	put_lanes(groups, "lane_weight", "weight", 100);
	heading("lun_open_holds", "A LUN's holds that have yet to end, with or without its group.");
	put_holds(field(status, "holds"), "lun_open_holds", "open");
	heading("lun_lasting_holds", "Those of them that do not expire.");
	put_holds(field(status, "holds"), "lun_lasting_holds", "lasting");
	heading("drained", "What lanes keep away from.");
	for_each(item, field(status, "drains"))
		sample("drained", 1, "name", text_of(item, "name"), "label",
		       text_of(item, "label"));
	return 0;
}
