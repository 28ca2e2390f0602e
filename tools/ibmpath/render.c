// SPDX-License-Identifier: GPL-2.0-only
/* The status for a person. The kernel has made all descriptions printable. */
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "ibmpath.h"

#define WIDTH 96

static void render_leg(json_object *leg)
{
	if (!length(leg))
		printf("a direct cable");
	for (size_t i = 0; i < length(leg); i++)
		printf("%s%s", i ? " > " : "", text_of(at(leg, i), "label"));
}

static void render_route(json_object *path)
{
	printf("LID %3s to %-3s  ", text_of(path, "slid"), text_of(path, "dlid"));
	if (!flag_of(path, "traced")) {
		printf("route unknown");
		return;
	}
	render_leg(field(path, "there"));
	if (!returns_the_same_way(path)) {
		printf(", back by ");
		render_leg(field(path, "back"));
	}
	if (field(path, "age_ms"))
		printf("  (traced %.0f s ago)", number_of(path, "age_ms") / 1000);
}

void render_path(const char *role, json_object *path)
{
	if (!path)
		return;
	printf("    %-9s  %s  ", role, text_of(path, "port"));
	if (number_of(path, "slid"))
		render_route(path);
	else if (field(path, "source"))
		printf("from %s", text_of(path, "source"));
	else
		printf("route unknown");
	if (strcmp(text_of(path, "health"), "up"))
		printf("  [%s]", text_of(path, "health"));
	putchar('\n');
}

static void render_lane(json_object *lane)
{
	const char *apm = text_of(lane, "apm");

	printf("  %s  %s, %s, %.1f MiB, ", text_of(lane, "id"), text_of(lane, "state"),
	       strcmp(apm, "none") ? apm : "not armed", number_of(lane, "bytes") / (1 << 20));
	if (number_of(lane, "weight") < 100)
		printf("weight %s%%, ", text_of(lane, "weight"));
	printf("to %s\n", text_of(field(lane, "primary"), "endpoint"));
	render_path("primary", field(lane, "primary"));
	render_path("alternate", field(lane, "alternate"));
}

static void render_endpoint(json_object *endpoint)
{
	printf("  endpoint %s", text_of(endpoint, "dest"));
	if (field(endpoint, "src"))
		printf(" from %s", text_of(endpoint, "src"));
	if (field(endpoint, "target"))
		printf("  %s as %s", text_of(endpoint, "target"), text_of(endpoint, "initiator"));
	putchar('\n');
}

static void render_single_point(json_object *point)
{
	const char *kind = text_of(point, "kind"), *description = text_of(point, "label");
	char name[1024];

	if (!strcmp(kind, "link"))
		snprintf(name, sizeof(name), "cable at %s port %s", description,
			 text_of(point, "port"));
	else if (!strcmp(kind, "switch"))
		snprintf(name, sizeof(name), "switch %s", description);
	else
		snprintf(name, sizeof(name), "%s %s", description, kind);
	printf("    %-15s %s  %s\n", name, text_of(point, "guid"), text_of(point, "remedy"));
}

static const char *fence_wait(const char *proof)
{
	if (!strcmp(proof, "cm"))
		return "a proof from the target's CM";
	if (!strcmp(proof, "session"))
		return "a proof by session reinstatement";
	return strcmp(proof, "partial") ? "fence_timeout" : "a proof, or for some fence_timeout";
}

void render_heading(json_object *group)
{
	json_object *disks = field(group, "disks");

	printf("%s  %s %s ", text_of(group, "id"), text_of(group, "protocol"),
	       text_of(group, "name"));
	for (size_t i = 0; i < length(disks); i++)
		printf(" %s", json_object_get_string(at(disks, i)));
	printf("%s%s  redundancy %s%s\n", length(disks) ? "" : " no disks",
	       flag_of(group, "readonly") ? "  read-only" : "", text_of(group, "redundancy"),
	       flag_of(group, "settled") ? "" : ", not settled");
}

static void render_group(json_object *group)
{
	json_object *points = field(group, "single_points"), *counters = field(group, "counters");
	const char *separator = "  ";
	json_object *item;

	render_heading(group);
	render_conflicts(field(group, "conflicts"));
	for_each(item, field(group, "endpoints"))
		render_endpoint(item);
	for_each(item, field(group, "lanes"))
		render_lane(item);
	if (length(points))
		puts("  single points of failure");
	for_each(item, points)
		render_single_point(item);
	for_each(item, field(group, "notes"))
		printf("  %s: %s\n    %s\n", text_of(item, "code"), text_of(item, "reason"),
		       text_of(item, "remedy"));

	printf("  writes in doubt wait for %s\n", fence_wait(text_of(group, "fence_proof")));
	json_object_object_foreach(counters, name, value) {
		printf("%s%s %s", separator, name, json_object_get_string(value));
		separator = ", ";
	}
	putchar('\n');
}

/* As further lines of a complaint. */
void advise_notes(json_object *group)
{
	json_object *note;

	for_each(note, field(group, "notes")) {
		advise("%s: %s", text_of(note, "code"), text_of(note, "reason"));
		advise("  %s", text_of(note, "remedy"));
	}
}

void render_drains(json_object *status)
{
	json_object *drain;

	for_each(drain, field(status, "drains"))
		printf("drained: %s  %s\n", text_of(drain, "name"), text_of(drain, "label"));
}

void render_status(json_object *status)
{
	json_object *groups = field(status, "groups");

	render_drains(status);
	render_holds(field(status, "holds"));
	if (!length(groups))
		puts("No groups. Run ibmpath connect iser IQN, or ibmpath discover for SRP.");
	for (size_t i = 0; i < length(groups); i++) {
		if (i)
			putchar('\n');
		render_group(at(groups, i));
	}
}

void render_json(json_object *status)
{
	puts(json_object_to_json_string_ext(status, JSON_C_TO_STRING_PRETTY |
					    JSON_C_TO_STRING_SPACED |
					    JSON_C_TO_STRING_NOSLASHESCAPE));
}

/* DOT and Prometheus quote alike, and neither meets anything here that is not printable. */
void put_quoted(const char *text)
{
	putchar('"');
	for (; *text; text++)
		printf(strchr("\"\\", *text) ? "\\%c" : "%c", *text);
	putchar('"');
}

/* A paragraph. */
void put_wrapped(const char *margin, const char *text)
{
	while (*text) {
		size_t len = strlen(text), room = WIDTH - strlen(margin);
		const char *blank = len > room ? memrchr(text, ' ', room + 1) : NULL;

		if (len > room)
			len = blank ? (size_t)(blank - text) : strcspn(text, " ");
		printf("%s%.*s\n", margin, (int)len, text);
		text += len + strspn(text + len, " ");
	}
}
