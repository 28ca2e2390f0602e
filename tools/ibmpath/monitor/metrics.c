// SPDX-License-Identifier: GPL-2.0-only
/* ibmpath metrics: the status in Prometheus's text format. */
#include <sys/stat.h>
#include <unistd.h>

#include "../config/config.h"
#include "../doctor/doctor.h"
#include "monitor.h"

/* A group's series come twice: by its number, and under group_ by its protocol and name. */
enum labelling { BY_NUMBER, BY_NAME };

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
	printf("# TYPE ib_mpath_%s %s\n", name, strstr(name, "_total") ? "counter" :
					      strstr(name, "_seconds") ? "histogram" : "gauge");
}

/* The labels are pairs of name and value, up to a NULL. */
static void put_sample(const char *name, double value, const char *const *label)
{
	printf("ib_mpath_%s", name);
	for (const char *before = "{"; *label; label += 2, before = ",") {
		printf("%s%s=", before, label[0]);
		put_quoted(label[1]);
	}
	printf("} %.16g\n", value);
}

#define sample(name, value, ...) put_sample(name, value, (const char *[]){ __VA_ARGS__, NULL })
#define numbered_sample(name, value, group, ...) \
	sample(name, value, "group", (group)->id, ##__VA_ARGS__)
#define named_sample(metric, value, group, ...) ({					\
	__auto_type _g = (group);							\
	sample(metric, value, "protocol", _g->protocol, "name", _g->name, ##__VA_ARGS__); \
})

static const char *begin(enum labelling by, const char *name, const char *help)
{
	name = by == BY_NAME ? format("group_%s", name) : name;
	heading(name, help);
	return name;
}

/* @label may be NULL. */
static void group_sample(enum labelling by, const char *name, double value,
			 const struct group *group, const char *label, const char *text)
{
	if (by == BY_NAME)
		named_sample(name, value, group, label, text);
	else
		numbered_sample(name, value, group, label, text);
}

static void put_identities(struct groups groups)
{
	heading("group_info", "What a group is called.");
	for_each(group, groups)
		numbered_sample("group_info", 1, group, "name", group->name, "protocol",
				group->protocol, "fence_proof", group->fence_proof);
	heading("disk_info", "A group's disks.");
	for_each(group, groups)
		for_each_word(disk, group->disks)
			numbered_sample("disk_info", 1, group, "device", basename(disk));
}

static void put_states(enum labelling by, struct groups groups)
{
	static const char *const levels[] = { "full", "partial", "unverified", "none" };
	const char *name = begin(by, "redundancy", "1 for the group's level of redundancy.");

	for_each(group, groups)
		for (size_t i = 0; i < ARRAY_SIZE(levels); i++)
			group_sample(by, name, streq(group->redundancy, levels[i]), group, "level",
				     levels[i]);
	name = begin(by, "settled", "1 if the lanes are as planned.");
	for_each(group, groups)
		group_sample(by, name, group->settled, group, NULL, NULL);
	name = begin(by, "active_lanes", "Lanes that take requests.");
	for_each(group, groups)
		group_sample(by, name, count_if(lane, group->lanes, streq(lane->state, "active")),
			     group, NULL, NULL);
	name = begin(by, "armed_lanes", "Lanes that can migrate.");
	for_each(group, groups)
		group_sample(by, name, count_if(lane, group->lanes, streq(lane->apm, "armed")),
			     group, NULL, NULL);
}

static void put_conflicts(enum labelling by, struct groups groups)
{
	static const char *const kinds[] = {
		"shared", "allowed", "withheld", "ambiguous", "differs"
	};
	const char *name = begin(by, "conflicts",
				 "LUNs that this host reaches twice, or that are two volumes.");

	for_each(group, groups)
		for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
			group_sample(by, name,
				     count_if(each, group->conflicts, streq(each->kind, kinds[i])),
				     group, "kind", kinds[i]);
}

/* A series may appear only once. */
static void put_notes(enum labelling by, struct groups groups)
{
	const char *name = begin(by, "notes", "Things that cost redundancy or time, by code.");

	for_each(group, groups) {
		for_each(note, group->notes) {
			size_t nr = count_if(each, group->notes, streq(each->code, note->code));

			if (find_by(group->notes, code, note->code) == note)
				group_sample(by, name, nr, group, "code", note->code);
		}
	}
}

static void put_groups(enum labelling by, struct groups groups)
{
	put_states(by, groups);
	put_conflicts(by, groups);
	put_notes(by, groups);
	for (size_t i = 0; i < ARRAY_SIZE(counters); i++) {
		const char *name = begin(by, counters[i].name, counters[i].help);

		for_each(group, groups) {
			const struct value *counter = find_by(group->counters, name,
							      counters[i].key);

			if (counter)
				group_sample(by, name, atof(counter->text), group, NULL, NULL);
		}
	}
}

static void put_lanes(struct groups groups, const char *name, bool weight)
{
	for_each(group, groups)
		for_each(lane, group->lanes)
			numbered_sample(name, weight ? lane->weight / 100.0 : lane->bytes, group,
					"lane", lane->id, "port", lane->primary.port, "endpoint",
					lane->primary.endpoint);
}

/* Each line is a word and the rest. A group that has just gone has none. */
static struct values group_file(const struct group *group, const char *name)
{
	struct values lines = {};

	for_each_word(line, lines_if_any(format(CLASS_DIR "/%s/%s", group->id, name))) {
		const char *word = text_before(line, " ");

		*append(lines) = (struct value){ word, text_after(line, ' ') };
	}
	return lines;
}

static void put_stalls(const struct group *group)
{
	for_each(line, group_file(group, "stalls")) {
		bool all = streq(line->name, "all");
		double value = atof(line->text);

		if (streq(line->name, "total_ms"))
			named_sample("group_stall_seconds_sum", value / 1000, group);
		else
			named_sample("group_stall_seconds_bucket", value, group, "le",
				     all ? "+Inf" : format("%g", atof(line->name) / 1000));
		if (all)
			named_sample("group_stall_seconds_count", value, group);
	}
}

/* Endpoints that differ only in a name or a partition share their series. */
static void put_paths(const struct group *group)
{
	struct path_bytes {
		const char *key, *pair, *offsets;
		double bytes;
	};
	DECLARE_VECTOR(paths, struct path_bytes) = {};
	const char *pair = "? ?";

	for_each(line, group_file(group, "path_bytes")) {
		const char *key = format("%s %s", pair, line->name);
		struct path_bytes *path;

		if (streq(line->name, "pair")) {
			pair = line->text;
			continue;
		}
		path = find_by(paths, key, key) ?: append(paths);
		*path = (struct path_bytes){
			key, pair, line->name, path->bytes + atof(line->text)
		};
	}
	for_each(path, paths)
		named_sample("path_bytes_total", path->bytes, group, "port",
			     text_before(path->pair, " "), "endpoint",
			     (strchr(path->pair, ' ') ?: " ") + 1, "lids", path->offsets);
}

static void put_named(struct groups groups)
{
	/* Sessions of the drop-in may make several groups of one name. */
	for_each(group, groups)
		if (group_named(groups, group->protocol, group->name) != group)
			group->name = format("%s %s", group->name, group->id);
	put_groups(BY_NAME, groups);
	heading("group_verdict", "As doctor's: 0 is OK, 1 WARNING, 2 CRITICAL and 3 UNKNOWN.");
	for_each(group, groups)
		named_sample("group_verdict", group_verdict(group), group);
	heading("group_stall_seconds", "How long each failure held up I/O.");
	for_each(group, groups)
		put_stalls(group);
	heading("path_bytes_total", "The data that lanes have moved on a path.");
	for_each(group, groups)
		put_paths(group);
}

static void put_configuration(void)
{
	struct boot_conf conf;
	bool broken = boot_read(&conf, NULL);

	heading("configuration_broken", "1 if the configuration cannot be read, or has an error.");
	sample("configuration_broken", broken, "file", BOOT_FILE);
	heading("group_configured", "1 for each group that the configuration lists.");
	if (!broken)
		for_each(section, conf.groups)
			named_sample("group_configured", 1, section);
}

static void put_metrics(const struct status *status)
{
	struct groups groups = status->groups;

	put_identities(groups);
	put_groups(BY_NUMBER, groups);
	heading("lane_bytes_total", "The data of a lane's completed commands.");
	put_lanes(groups, "lane_bytes_total", false);
	heading("lane_weight", "A lane's measured service, against the best lane's.");
	put_lanes(groups, "lane_weight", true);
	heading("lun_open_holds", "A LUN's holds that have yet to end, with or without its group.");
	for_each(hold, status->holds)
		sample("lun_open_holds", hold->open, "wwid", hold->wwid);
	heading("lun_lasting_holds", "Those of them that do not expire.");
	for_each(hold, status->holds)
		sample("lun_lasting_holds", hold->lasting, "wwid", hold->wwid);
	heading("drained", "What lanes keep away from.");
	for_each(drain, status->drains)
		sample("drained", 1, "name", drain->name, "label", drain->label);
	put_named(groups);
	put_configuration();
}

/* The collector must never read half of it, nor go on reading that modules which have gone work. */
static void write_metrics(const char *path)
{
	const struct status *status = gather_if_loaded();
	char *next = format("%s.XXXXXX", path);
	struct stat old;
	int fd;

	if (!lstat(path, &old) && !S_ISREG(old.st_mode))
		die("%s is not a regular file, and --output would replace it", path);
	fd = mkstemp(next);
	if (fd < 0 || dup2(fd, STDOUT_FILENO) < 0)
		die("cannot write %s: %m", path);
	put_metrics(status);
	if (!fflush(stdout) && !ferror(stdout) && !fchmod(fd, 0644) && !rename(next, path))
		return;
	complain("cannot write %s: %m", path);
	unlink(next);
	exit(EXIT_TROUBLE);
}

int metrics_command(const struct arguments *args)
{
	if (args->json && args->output)
		die_usage("--output is for Prometheus's format, and not for --json");
	if (args->json)
		print_status_json(gather_status());
	else if (args->output)
		write_metrics(args->output);
	else
		put_metrics(gather_status());
	return 0;
}
