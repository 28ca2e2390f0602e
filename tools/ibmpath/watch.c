// SPDX-License-Identifier: GPL-2.0-only
/* ibmpath status --watch: live rates, by lane and by switch. */
#include <stdio.h>
#include <unistd.h>

#include "ibmpath.h"

static void add_rate(json_object *object, double rate)
{
	add_integer(object, "bytes_per_second", number_of(object, "bytes_per_second") + rate);
}

static void add_to_switch(json_object *switches, json_object *path, const char *guid, double rate)
{
	json_object *entry = find_item(switches, "guid", guid), *hop;

	if (!entry) {
		hop = find_item(field(path, "there"), "guid", guid) ?:
		      find_item(field(path, "back"), "guid", guid);
		entry = append_object(switches);
		add(entry, "guid", json_object_get(field(hop, "guid")));
		add(entry, "label", json_object_get(field(hop, "label")));
	}
	add_rate(entry, rate);
}

/* Gives each lane its rate since the status before, and adds a list of switches with theirs. */
static void add_rates(json_object *status, json_object *before, double seconds)
{
	json_object *switches = json_object_new_array(), *group, *lane, *guid;

	for_each(group, field(status, "groups")) {
		json_object *old = find_item(field(before, "groups"), "id", text_of(group, "id"));
		json_object *lanes = field(old, "lanes");

		for_each(lane, field(group, "lanes")) {
			json_object *was = find_item(lanes, "id", text_of(lane, "id"));
			double bytes = number_of(lane, "bytes") - number_of(was, "bytes");
			/* A new group may have taken the old one's number. */
			double rate = (bytes < 0 ? number_of(lane, "bytes") : bytes) / seconds;
			json_object *path = field(lane, "primary");

			add_rate(lane, rate);
			for_each(guid, field(path, "switches"))
				add_to_switch(switches, path, json_object_get_string(guid), rate);
		}
	}
	add(status, "switches", switches);
}

static void render_rates(json_object *status)
{
	json_object *group, *item;

	/* On a terminal each replaces the last. */
	if (isatty(STDOUT_FILENO))
		fputs("\033[H\033[J", stdout);
	for_each(group, field(status, "groups")) {
		render_heading(group);
		render_conflicts(field(group, "conflicts"));
		for_each(item, field(group, "lanes"))
			printf("  %-8s %10.1f MB/s  %-10s %-8s weight %3s%%  %s to %s\n",
			       text_of(item, "id"), number_of(item, "bytes_per_second") / 1e6,
			       text_of(item, "state"), text_of(item, "apm"),
			       text_of(item, "weight"), text_of(field(item, "primary"), "port"),
			       text_of(field(item, "primary"), "endpoint"));
	}
	for_each(item, field(status, "switches"))
		printf("switch     %10.1f MB/s  %s\n", number_of(item, "bytes_per_second") / 1e6,
		       text_of(item, "label"));
	putchar('\n');
}

int watch_status(const struct arguments *args)
{
	long seconds = 1, then = now_ms(), now;
	json_object *before, *status;

	if (args->interval && !parse_number(args->interval, 1, 3600, &seconds))
		die_usage("--interval takes 1 to 3600 seconds");
	for (before = gather_status(); !fflush(stdout); before = status, then = now) {
		sleep(seconds);
		now = now_ms();
		status = gather_status();
		add_rates(status, before, (now - then) / 1000.0);
		json_object_put(before);
		if (args->json)
			puts(json_object_to_json_string(status));
		else
			render_rates(status);
	}
	return EXIT_TROUBLE;
}
