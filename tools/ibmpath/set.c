// SPDX-License-Identifier: GPL-2.0-only
/* ibmpath set: a live group's settings. The kernel takes all of them or none. */
#include <stdio.h>

#include "ibmpath.h"

static void apply(json_object *group, const char *const *settings, size_t nr)
{
	const char *id = text_of(group, "id"), *text = "";
	int err;

	for (size_t i = 0; i < nr; i++) {
		if (strchr(settings[i], '\n'))
			die_usage("a setting cannot hold a line break");
		text = format("%s%s\n", text, settings[i]);
	}
	if (strlen(text) > MAX_SYSFS_WRITE)
		die_usage("the settings are longer than %d bytes", MAX_SYSFS_WRITE);
	sysfs_need(id, "set");
	err = sysfs_write(id, "set", text);
	if (err)
		die("%s", sysfs_refusal(id, err));
}

int set_command(const struct arguments *args)
{
	json_object *group, *settings;

	if (!args->operands.nr)
		die_usage("set takes a group's or a target's name, and then settings");
	group = find_group(args->operands.word[0]);
	if (args->operands.nr > 1)
		apply(group, args->operands.word + 1, args->operands.nr - 1);

	settings = field(find_group(text_of(group, "id")), "settings");
	if (args->json) {
		render_json(settings);
	} else if (args->operands.nr == 1) {
		json_object_object_foreach(settings, name, value)
			printf("%s=%s\n", name, json_object_get_string(value));
	}
	return 0;
}
