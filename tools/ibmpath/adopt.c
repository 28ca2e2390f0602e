// SPDX-License-Identifier: GPL-2.0-only
/* ibmpath adopt: what moving this host's stock sessions over involves. It only reads. */
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "adopt.h"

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

/* The shell has no way to open a disk exclusively. */
static int check_unused(const struct arguments *args)
{
	if (!args->operands.nr || args->undo || args->json || args->ports || args->multipathd)
		die_usage("adopt --check takes disks, and nothing else");
	for (size_t i = 0; i < args->operands.nr; i++) {
		const char *name = args->operands.word[i], *disk = realpath(name, NULL), *use;
		struct stat info;

		if (!disk || stat(disk, &info) || access(disk, R_OK))
			die("cannot read %s: %m", name);
		if (!S_ISBLK(info.st_mode))
			die("%s is not a disk", name);
		use = disk_use(disk);
		if (use)
			die("%s is in use: %s", name, use);
	}
	return 0;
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
		.ports = args->ports,
		.on_top = choose_arrangement(args->multipathd),
	};

	check_port_list(args->ports ?: "all");
	choose_groups(&a, &args->operands);
	list_blocks(&a);
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
		steps[i](&a);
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
		render_steps(a.steps, args->undo);
	}
	return length(a.obstacles) ? EXIT_TROUBLE : 0;
}

int adopt_command(const struct arguments *args)
{
	return args->check ? check_unused(args) : print_adoption(args);
}
