// SPDX-License-Identifier: GPL-2.0-only
/* ibmpath adopt: what moving this host's stock sessions over involves. It only reads. */
#include <stdio.h>
#include <unistd.h>

#include "adopt.h"

#define BOOT_ID "/proc/sys/kernel/random/boot_id"

static bool choose_arrangement(const char *choice)
{
	if (!choice)
		return !access(ON_TOP_FILE, F_OK);
	if (strcmp(choice, "off") && strcmp(choice, "on-top"))
		die_usage("--multipathd takes off or on-top");
	return !strcmp(choice, "on-top");
}

static void render_heading_lines(const struct adoption *a, bool back)
{
	json_object *item;

	printf("# ibmpath adopt has changed nothing. These commands move %s:\n",
	       back ? "back to the stock initiators" : "over to ib_mpath");
	for_each(item, a->luns)
		printf("#    %s, WWID %s, with %zu path%s\n", text_of(item, "device"),
		       text_of(item, "wwid"), length(field(item, "paths")),
		       length(field(item, "paths")) == 1 ? "" : "s");
	puts("# The disks are away meanwhile. Read the commands before you run them.");
	if (!back)
		puts("# Keep this: without the stock sessions, adopt cannot print the way back.");
}

/* It changes when a session or a path comes or goes. */
static char *state_line(const struct adoption *a)
{
	uint32_t hash = 0;
	json_object *item, *path;
	const char *text = "";

	for_each(item, a->sessions)
		text = format("%s%s %s ", text, text_of(item, "id"), text_of(item, "target"));
	for_each(item, a->luns)
		for_each(path, field(item, "paths"))
			text = format("%s%s %s %s ", text, text_of(path, "disk"),
				      text_of(item, "device"), text_of(item, "wwid"));
	while (*text)
		hash = hash * 31 + (unsigned char)*text++;
	return format("# Checksum of the sessions and paths: %08x", hash);
}

/* Hosts and disks are numbered anew at each boot, and at each login. */
static void require_current(struct adoption *a)
{
	const char *command = format("ibmpath adopt --multipathd %s", a->on_top ? "on-top" : "off");
	json_object *group;

	require(a, format("grep -qx %s " BOOT_ID, quoted(read_line(BOOT_ID) ?: "")),
		"This script is from another boot; run ibmpath adopt again.");
	for_each(group, a->groups)
		command = format("%s %s", command, quoted(text_of(group, "name")));
	require(a, format("%s |\n\tgrep -qxF %s", command, quoted(state_line(a))),
		"The host has changed since this script was printed; run ibmpath adopt again.");
}

/* The shell has no way to open a disk exclusively. */
static int check_unused(const struct arguments *args)
{
	if (!args->operands.nr || args->undo || args->json || args->ports || args->multipathd)
		die_usage("adopt --check takes disks, mount=DIR and vg=NAME, and nothing else");
	return adopt_check(&args->operands);
}

static int print_adoption(const struct arguments *args)
{
	static void (*const steps[])(struct adoption *a) = {
		step_trial, step_configure, step_release, step_autostart, step_log_out,
		step_multipathd, step_fstab, step_start, step_resume,
	};
	json_object *report = json_object_new_object(), *obstacle;
	struct adoption a = {
		.groups = add(report, "groups", json_object_new_array()),
		.sessions = add(report, "sessions", json_object_new_array()),
		.luns = add(report, "luns", json_object_new_array()),
		.steps = add(report, "steps", json_object_new_array()),
		.obstacles = add(report, "obstacles", json_object_new_array()),
		.blocks = json_object_new_array(),
		.checks = json_object_new_array(),
		.checks_back = json_object_new_array(),
		.ports = args->ports,
		.on_top = choose_arrangement(args->multipathd),
	};

	check_port_list(args->ports ?: "all");
	choose_groups(&a, &args->operands);
	list_blocks(&a);
	require_current(&a);
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
		steps[i](&a);
	place_checks(&a);
	add_text(report, "multipathd", a.on_top ? "on-top" : "off");

	for_each(obstacle, a.obstacles)
		complain("%s", json_object_get_string(obstacle));
	if (length(a.obstacles)) {
		advise("Mend that, or name only the other targets.");
		add(report, "steps", json_object_new_array());
	}
	if (args->json) {
		render_json(report);
	} else if (!length(a.obstacles)) {
		render_heading_lines(&a, args->undo);
		puts(state_line(&a));
		render_steps(a.steps, args->undo);
	}
	return length(a.obstacles) ? EXIT_TROUBLE : 0;
}

int adopt_command(const struct arguments *args)
{
	return args->check ? check_unused(args) : print_adoption(args);
}
