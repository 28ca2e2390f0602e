// SPDX-License-Identifier: GPL-2.0-only
/* drain and undrain, and the wait for lanes to leave. */
#include <unistd.h>

#include "ibmpath.h"

#define POLL_US		50000
#define DEFAULT_SECONDS	60

static const char *change(const char *file, const struct arguments *args)
{
	const char *name;
	int err;

	if (args->operands.nr != 1)
		die_usage("name one switch, port or adapter");
	name = drain_name(args->operands.word[0]);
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
