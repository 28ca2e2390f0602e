// SPDX-License-Identifier: GPL-2.0-only
/* From sysfs to JSON. Groups and lanes come and go meanwhile; one that goes is left out. */
#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ibmpath.h"

/* A group's or a lane's directory, on its way to being an object. */
struct reader {
	const char *dir;
	json_object *object;
	bool gone;
	char text[65536];		/* a file is at most a page */
};

const char *const setting_names[] = {
	"lanes", "policy", "apm", "probe_ms", "stall_ms", "replay_ms", "failback_ms", "stripe_kb",
	"trace_routes", "prove", "ports", "fence", "fence_timeout", "no_path_timeout", "scan",
	"scan_interval", "duplicates", NULL
};

static const char *const counters[] = {
	"migrations", "lanes_lost", "replays", "holds", "proofs", "open_holds", "lasting_holds",
	"failures", NULL
};

/* Returns the file's text without its last newline, or NULL. The next call overwrites it. */
static char *try_read(struct reader *r, const char *name)
{
	char path[PATH_MAX];
	bool failed;
	FILE *file;
	size_t len;

	snprintf(path, sizeof(path), "%s/%s", r->dir, name);
	file = fopen(path, "re");
	if (!file)
		return NULL;
	len = fread(r->text, 1, sizeof(r->text) - 1, file);
	failed = ferror(file);
	fclose(file);
	r->text[len - (len && r->text[len - 1] == '\n')] = '\0';
	return failed ? NULL : r->text;
}

static char *read_file(struct reader *r, const char *name)
{
	if (!try_read(r, name)) {
		r->gone = true;
		r->text[0] = '\0';
	}
	return r->text;
}

static void add_number(json_object *object, const char *key, const char *text)
{
	add_integer(object, key, strtoll(text, NULL, 10));
}

/* Takes the next word off a line. */
static const char *word(char **line)
{
	return strsep(line, " ") ?: "";
}

static char *next_line(char **text)
{
	return *text && **text ? strsep(text, "\n") : NULL;
}

static void add_hop(json_object *leg, json_object *switches, char *line)
{
	json_object *hop = append_object(leg);
	const char *guid = word(&line);

	add_text(hop, "guid", guid);
	add_number(hop, "in", word(&line));
	add_number(hop, "out", word(&line));
	add_description(hop, guid, line);
	append_once(switches, guid);
}

static json_object *parse_path(char *text)
{
	json_object *path, *switches, *there, *back;
	char *line;

	if (!*text)
		return NULL;
	path = json_object_new_object();
	switches = json_object_new_array();
	there = json_object_new_array();
	back = json_object_new_array();
	while ((line = next_line(&text))) {
		const char *key = word(&line);

		if (!strcmp(key, "there") || !strcmp(key, "back"))
			add_hop(*key == 't' ? there : back, switches, line);
		else if (!strcmp(key, "slid") || !strcmp(key, "dlid") || !strcmp(key, "age_ms"))
			add_number(path, key, word(&line));
		else
			add_text(path, key, word(&line));
	}
	add_flag(path, "traced", field(path, "age_ms"));
	add(path, "switches", switches);
	add(path, "there", there);
	add(path, "back", back);
	return path;
}

static void read_lane(struct reader *r)
{
	add_text(r->object, "state", read_file(r, "state"));
	add_text(r->object, "apm", read_file(r, "apm"));
	add_number(r->object, "migrations", read_file(r, "migrations"));
	add_number(r->object, "bytes", read_file(r, "bytes"));
	add_number(r->object, "weight", try_read(r, "weight") ?: "100");
	add(r->object, "primary", parse_path(read_file(r, "primary")));
	add(r->object, "alternate", parse_path(read_file(r, "alternate")));

	/* It armed or migrated between two reads. Neither is ever undone, so this ends. */
	if (strcmp(text_of(r->object, "apm"), read_file(r, "apm")) && !r->gone)
		read_lane(r);
}

static struct words find(const char *dir, const char *pattern)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", dir, pattern);
	return find_files(path);
}

/* --watch runs for long. */
static void free_words(struct words words)
{
	while (words.nr)
		free((char *)words.word[--words.nr]);
	free(words.word);
}

static json_object *read_each(const char *dir, const char *pattern, void (*read)(struct reader *r))
{
	json_object *array = json_object_new_array();
	struct words found = find(dir, pattern);

	for (size_t i = 0; i < found.nr; i++) {
		struct reader r = { .dir = found.word[i], .object = json_object_new_object() };

		add_text(r.object, "id", basename(r.dir));
		read(&r);
		if (r.gone)
			json_object_put(r.object);
		else
			json_object_array_add(array, r.object);
	}
	free_words(found);
	return array;
}

static json_object *read_disks(const char *dir)
{
	struct words found = find(dir, "host*/target*/*/block/*");
	json_object *disks = json_object_new_array();
	char device[PATH_MAX];

	for (size_t i = 0; i < found.nr; i++) {
		snprintf(device, sizeof(device), "/dev/%s", basename(found.word[i]));
		append_text(disks, device);
	}
	free_words(found);
	return disks;
}

static json_object *parse_single_points(char *text)
{
	json_object *points = json_object_new_array();
	char *line;

	while ((line = next_line(&text))) {
		json_object *point = append_object(points);

		add_text(point, "kind", word(&line));
		add_text(point, "guid", word(&line));
		add_number(point, "port", word(&line));
		/* The others' descriptions are only "host" and "target". */
		if (text_is(point, "kind", "switch") || text_is(point, "kind", "link"))
			add_description(point, text_of(point, "guid"), line);
		else
			add_description(point, "", line);
		add_text(point, "remedy", remedy_for(text_of(point, "kind"), ""));
	}
	return points;
}

static json_object *parse_notes(char *text)
{
	json_object *notes = json_object_new_array();
	char *line;

	while ((line = next_line(&text))) {
		json_object *note = append_object(notes);

		add_text(note, "code", word(&line));
		add_text(note, "reason", line ?: "");
		add_text(note, "remedy", remedy_for(text_of(note, "code"), line ?: ""));
	}
	return notes;
}

static json_object *parse_conflicts(char *text, const char *id)
{
	json_object *conflicts = json_object_new_array();
	char *line;

	while ((line = next_line(&text))) {
		json_object *conflict = append_object(conflicts);

		add_number(conflict, "lun", word(&line));
		add_text(conflict, "kind", word(&line));
		add_text(conflict, "other", line && strcmp(line, "-") ? line : NULL);
		explain_conflict(conflict, id);
	}
	return conflicts;
}

static json_object *parse_registrations(char *text)
{
	json_object *registrations = json_object_new_array();
	char *line;

	while ((line = next_line(&text))) {
		json_object *registration = append_object(registrations);

		add_number(registration, "lun", word(&line));
		add_text(registration, "key", word(&line));
	}
	return registrations;
}

/* The kernel writes - for what an endpoint lacks. */
static json_object *parse_endpoints(char *text)
{
	static const char *const keys[] = { "dest", "src", "target", "initiator" };
	json_object *endpoints = json_object_new_array();
	char *line;

	while ((line = next_line(&text))) {
		json_object *endpoint = append_object(endpoints);

		for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
			const char *value = word(&line);

			add_text(endpoint, keys[i], *value && strcmp(value, "-") ? value : NULL);
		}
	}
	return endpoints;
}

/* Some of these are the consumer's, and not every consumer has them. */
static json_object *read_values(struct reader *r, const char *const *names)
{
	json_object *values = json_object_new_object();

	for (; *names; names++) {
		const char *text = try_read(r, *names);

		if (text && *text && !text[strspn(text, "0123456789")])
			add_number(values, *names, text);
		else if (text)
			add_text(values, *names, text);
	}
	return values;
}

static void read_group(struct reader *r)
{
	bool settled = !strcmp(read_file(r, "settled"), "1");
	bool readonly = !strcmp(try_read(r, "readonly") ?: "", "on");
	/* First, so that the disks and conflicts of a scan that has ended are all there. */
	bool scanning = !strcmp(try_read(r, "scanning") ?: "", "1");
	json_object *group = r->object;

	add_text(group, "name", read_file(r, "name"));
	add_text(group, "protocol", read_file(r, "protocol"));
	add(group, "disks", read_disks(r->dir));
	add_flag(group, "readonly", readonly);
	add_flag(group, "scanning", scanning);
	add(group, "conflicts", parse_conflicts(try_read(r, "conflicts"), text_of(group, "id")));
	add(group, "registrations", parse_registrations(try_read(r, "registrations")));
	add(group, "endpoints", parse_endpoints(try_read(r, "endpoints")));
	add_text(group, "redundancy", read_file(r, "redundancy"));
	add_text(group, "fence_proof", read_file(r, "fence_proof"));
	add(group, "single_points", parse_single_points(read_file(r, "single_points")));
	add(group, "notes", parse_notes(read_file(r, "notes")));
	add(group, "counters", read_values(r, counters));
	add(group, "settings", read_values(r, setting_names));
	add(group, "lanes", read_each(r->dir, "lane[0-9]*", read_lane));
	settled &= !strcmp(read_file(r, "settled"), "1");
	add_flag(group, "settled", settled);
}

/* The status of the groups whose IDs match a pattern. */
json_object *gather_groups(const char *pattern)
{
	json_object *status = json_object_new_object();

	need_modules();
	add(status, "groups", read_each(CLASS_DIR, pattern, read_group));
	return status;
}

static json_object *read_drains(void)
{
	struct reader r = { .dir = CLASS_DIR "/drains" };
	json_object *drains = json_object_new_array();
	char *line, *text = try_read(&r, "list");

	while ((line = next_line(&text))) {
		json_object *drain = append_object(drains);

		add_text(drain, "name", word(&line));
		add_description(drain, text_of(drain, "name"), line);
	}
	return drains;
}

/* There are none without ib_mpath_scsi. */
json_object *gather_holds(void)
{
	struct reader r = { .dir = HOLDS_DIR };
	json_object *holds = json_object_new_array();
	char *line, *text = try_read(&r, "list");

	if (!text && errno != ENOENT && errno != ENODEV)
		die("cannot read " HOLDS_DIR "/list: %m");
	while ((line = next_line(&text))) {
		json_object *hold = append_object(holds);

		add_text(hold, "wwid", word(&line));
		add_number(hold, "open", word(&line));
		add_number(hold, "lasting", word(&line));
		add_number(hold, "seconds", word(&line));
	}
	return holds;
}

json_object *gather_status(void)
{
	json_object *status = gather_groups("group[0-9]*");

	add(status, "drains", read_drains());
	add(status, "holds", gather_holds());
	return status;
}

/* For the commands that also serve a host with only stock initiators. */
json_object *gather_if_loaded(void)
{
	if (access(CLASS_DIR, F_OK))
		return json_tokener_parse("{\"groups\": [], \"drains\": [], \"holds\": []}");
	return gather_status();
}
