// SPDX-License-Identifier: GPL-2.0-only
/* drain and undrain: from the admin's name for a thing to the kernel's, and the wait. */
#include <unistd.h>

#include "ibmpath.h"

#define POLL_US		50000
#define DEFAULT_SECONDS	60

/* What a name stands for, so far. */
struct search {
	const char *name;
	const char *guid;
};

static void consider(struct search *search, json_object *node, const char *guid)
{
	if (!text_is(node, "label", search->name) && !text_is(node, "description", search->name))
		return;
	guid = format("%.*s", (int)strcspn(guid, ":"), guid);
	if (search->guid && strcmp(search->guid, guid))
		die("both %s and %s are called '%s'; give the GUID", search->guid, guid,
		    search->name);
	search->guid = guid;
}

static void search_path(struct search *search, json_object *path)
{
	json_object *hop;

	for_each(hop, field(path, "there"))
		consider(search, hop, text_of(hop, "guid"));
	for_each(hop, field(path, "back"))
		consider(search, hop, text_of(hop, "guid"));
}

/* The GUID of the switch with that name, among those in use or drained; or NULL. */
static const char *find_switch(json_object *status, const char *name)
{
	struct search search = { .name = name };
	json_object *group, *lane, *drain;

	for_each(drain, field(status, "drains"))
		consider(&search, drain, text_of(drain, "name"));
	for_each(group, field(status, "groups")) {
		for_each(lane, field(group, "lanes")) {
			search_path(&search, field(lane, "primary"));
			search_path(&search, field(lane, "alternate"));
		}
	}
	return *name ? search.guid : NULL;
}

static bool is_listed(json_object *status, const char *name)
{
	json_object *drain;

	for_each(drain, field(status, "drains"))
		if (text_is(drain, "name", name))
			return true;
	return false;
}

/* A description may have colons of its own, so the whole is tried first. */
static const char *resolve(const char *text)
{
	const char *port = strrchr(text, ':') ?: "", *guid;
	const char *name = format("%.*s", (int)(strlen(text) - strlen(port)), text);
	json_object *status = gather_status();

	if (!strncasecmp(text, "0x", 2) || is_listed(status, text))
		return text;
	if (*name && !access(format("/sys/class/infiniband/%s/ports/%s", name, port + !!*port),
			     F_OK))
		return text;
	guid = find_switch(status, text);
	if (guid)
		return guid;
	guid = find_switch(status, name);
	if (!guid)
		die("'%s' is no local adapter or port, and no switch in use; give its GUID", text);
	return format("%s%s", guid, port);
}

static const char *change(const char *file, const struct arguments *args)
{
	const char *name;
	int err;

	if (args->operands.nr != 1)
		die_usage("name one switch, port or adapter");
	name = resolve(args->operands.word[0]);
	sysfs_need("drains", file);
	err = sysfs_write("drains", file, name);
	if (err)
		die("%s", sysfs_refusal("drains", err));
	return name;
}

/* Returns why it is too soon to take drained things down, or NULL. */
static char *still_in_use(void)
{
	json_object *status = gather_status(), *group, *note;
	char *cause = NULL;

	for_each(group, field(status, "groups"))
		for_each(note, field(group, "notes"))
			if (!cause && text_is(note, "code", "undrained"))
				cause = format("%s: %s", text_of(group, "id"),
					       text_of(note, "reason"));
	json_object_put(status);
	return cause;
}

int drain_command(const struct arguments *args)
{
	long seconds = DEFAULT_SECONDS, deadline;
	const char *name;
	char *cause;

	if (args->timeout && !parse_number(args->timeout, 1, 86400, &seconds))
		die_usage("--timeout takes 1 to 86400 seconds");
	name = change("add", args);
	deadline = now_ms() + 1000 * seconds;
	while (!args->no_wait && (cause = still_in_use())) {
		if (now_ms() > deadline)
			die("%s is not free yet, and stays drained: %s", name, cause);
		free(cause);
		usleep(POLL_US);
	}
	if (args->json)
		render_json(gather_status());
	return 0;
}

int undrain_command(const struct arguments *args)
{
	change("remove", args);
	if (args->json)
		render_json(gather_status());
	return 0;
}
