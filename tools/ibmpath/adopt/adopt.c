// SPDX-License-Identifier: GPL-2.0-only
/* ibmpath adopt: what moving this host's stock sessions over involves. It only reads. */
#include <unistd.h>

#include "../util/json.h"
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
	printf("# ibmpath adopt has changed nothing. These commands move %s:\n",
	       back ? "back to the stock initiators" : "over to ib_mpath");
	for_each(lun, a->luns)
		printf("#    %s, WWID %s, with %zu path%s\n", lun->device, lun->wwid ?: "?",
		       lun->paths.nr, lun->paths.nr == 1 ? "" : "s");
	puts("# The disks are away meanwhile. Read the commands before you run them.");
	if (!back)
		puts("# Keep this: without the stock sessions, adopt cannot print the way back.");
}

/* It changes when a session or a path comes or goes. */
static char *state_line(const struct adoption *a)
{
	uint32_t hash = 0;
	const char *text = "";

	for_each(session, a->sessions)
		text = format("%s%s %s ", text, session->id, session->target);
	for_each(lun, a->luns)
		for_each(path, lun->paths)
			text = format("%s%s %s %s ", text, path->disk, lun->device,
				      lun->wwid ?: "?");
	while (*text)
		hash = hash * 31 + (unsigned char)*text++;
	return format("# Checksum of the sessions and paths: %08x", hash);
}

/* Hosts and disks are numbered anew at each boot, and at each login. */
static void require_current(struct adoption *a)
{
	const char *command = format("ibmpath adopt --multipathd %s", a->on_top ? "on-top" : "off");

	require(a, format("grep -qx %s " BOOT_ID, quoted(read_line(BOOT_ID) ?: "")),
		"This script is from another boot; run ibmpath adopt again.");
	for_each(group, a->groups)
		command = format("%s %s", command, quoted(group->name));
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

static void add_readable(json_object *object, const char *key, const char *text)
{
	add_text(object, key, streq(text, UNREADABLE) ? NULL : text);
}

static void session_to_json(json_object *object, const struct session *session)
{
	add_text(object, "id", session->id);
	add_text(object, "protocol", session->protocol);
	if (streq(session->protocol, "srp")) {
		add_text(object, "target", session->target);
		add_text(object, "port", session->port);
		if (session->srp.has[SRP_DGID])
			add_text(object, "gid", session->gid);
		add_optional(object, "pkey", session->pkey);
		add_optional(object, "source", session->source);
		add_optional(object, "dest", session->dest);
		add_text(object, "endpoint", session->endpoint);
	} else {
		add_readable(object, "sid", session->sid);
		add_readable(object, "target", session->target);
		add_text(object, "initiator", session->initiator);
		add_text(object, "iface", session->iface);
		add_optional(object, "portal", session->portal);
		add_optional(object, "dest", session->dest);
		add_optional(object, "port", session->port);
		add_optional(object, "source", session->source);
	}
	add_text(object, "group", session->group);
}

static void lun_path_to_json(json_object *object, const struct lun_path *path)
{
	add_text(object, "disk", path->disk);
	add_text(object, "session", path->session);
	add_readable(object, "state", path->state);
}

static void lun_to_json(json_object *object, const struct lun *lun)
{
	add_text(object, "device", lun->device);
	add_text(object, "map", lun->map);
	add_text(object, "block", lun->block);
	add_text(object, "wwid", lun->wwid);
	add_objects(object, "paths", lun->paths, lun_path_to_json);
}

static void group_to_json(json_object *object, const struct new_group *group)
{
	add_text(object, "protocol", group->protocol);
	add_text(object, "name", group->name);
	add_texts(object, "targets", group->targets);
	add_texts(object, "lines", section_lines(group));
}

static void step_to_json(json_object *object, const struct step *step)
{
	add_text(object, "id", step->id);
	add_text(object, "title", step->title);
	add_texts(object, "notes", step->notes);
	add_texts(object, "commands", step->commands);
	add_texts(object, "undo", step->undo);
}

static void print_adoption_json(const struct adoption *a)
{
	json_object *object = json_object_new_object();

	add_objects(object, "groups", a->groups, group_to_json);
	add_objects(object, "sessions", a->sessions, session_to_json);
	add_objects(object, "luns", a->luns, lun_to_json);
	add_objects(object, "steps", a->steps, step_to_json);
	add_texts(object, "obstacles", a->obstacles);
	add_text(object, "multipathd", a->on_top ? "on-top" : "off");
	print_json(object);
}

static int print_adoption(const struct arguments *args)
{
	static void (*const steps[])(struct adoption *a) = {
		step_trial, step_configure, step_release, step_autostart, step_log_out,
		step_multipathd, step_fstab, step_start, step_resume,
	};
	struct adoption a = {
		.ports = args->ports, .on_top = choose_arrangement(args->multipathd)
	};

	check_port_list(args->ports ?: "all");
	choose_groups(&a, &args->operands);
	list_blocks(&a);
	require_current(&a);
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
		steps[i](&a);
	place_checks(&a);

	for_each_word(text, a.obstacles)
		complain("%s", text);
	if (a.obstacles.nr) {
		advise("Mend that, or name only the other targets.");
		a.steps.nr = 0;
	}
	if (args->json) {
		print_adoption_json(&a);
	} else if (!a.obstacles.nr) {
		render_heading_lines(&a, args->undo);
		puts(state_line(&a));
		render_steps(&a, args->undo);
	}
	return a.obstacles.nr ? EXIT_TROUBLE : 0;
}

int adopt_command(const struct arguments *args)
{
	return args->check ? check_unused(args) : print_adoption(args);
}
