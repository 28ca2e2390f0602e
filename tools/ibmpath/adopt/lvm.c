// SPDX-License-Identifier: GPL-2.0-only
/* adopt: whether LVM will find its volumes again. lvmconfig reads LVM's files for us. */
#include <regex.h>
#include <unistd.h>

#include "../util/json.h"
#include "adopt.h"

/* The kernel's names for the active volumes of a group. */
struct words lvm_volumes(const char *vg)
{
	struct words volumes = {};

	for_each_word(map, find_names("/sys/block/dm-*"))
		if (streq(block_volume_group(map), vg))
			add_word(&volumes, map);
	return volumes;
}

/* In the section devices; NULL if it has no value. LVM prints it in a form that JSON shares. */
static json_object *lvm_setting(const char *name)
{
	char *output, *line;

	if (program(&output, "lvmconfig", "--typeconfig", "full", format("devices/%s", name)))
		return NULL;
	while ((line = strsep(&output, "\n")))
		if (has_key(line, name))
			return json_tokener_parse(strchr(line, '=') + 1);
	return NULL;
}

/* It is a list of patterns, or just one. */
static struct words lvm_filter(const char *name)
{
	json_object *value = lvm_setting(name);
	bool is_list = json_object_is_type(value, json_type_array);
	struct words patterns = {};

	if (value && !is_list)
		add_word(&patterns, json_object_get_string(value));
	for (size_t i = 0; is_list && i < json_object_array_length(value); i++)
		add_word(&patterns,
			 json_object_get_string(json_object_array_get_idx(value, i)) ?: "");
	return patterns;
}

static bool uses_devices_file(void)
{
	const char *name = json_object_get_string(lvm_setting("devicesfile")) ?: "";

	return *name && json_object_get_boolean(lvm_setting("use_devicesfile")) &&
	       !access(format("%s/devices/%s", getenv("LVM_SYSTEM_DIR") ?: "/etc/lvm", name), F_OK);
}

/* The first pattern that matches decides: 'a' accepts and 'r' rejects. 0 if none does. */
static char verdict_on(struct words filter, const char *name)
{
	for_each_word(pattern, filter) {
		regex_t regex;
		bool match;

		if (strlen(pattern) < 3 ||
		    regcomp(&regex, format("%.*s", (int)strlen(pattern) - 3, pattern + 2),
			    REG_EXTENDED | REG_NOSUB))
			continue;
		match = !regexec(&regex, name, 0, NULL, 0);
		regfree(&regex);
		if (match)
			return *pattern;
	}
	return 0;
}

/* A device passes if one of its names is accepted, or none is rejected. */
static bool passes(struct words filter, const struct words *names)
{
	bool rejected = false;

	for_each_word(name, *names) {
		char verdict = verdict_on(filter, name);

		if (verdict == 'a')
			return true;
		rejected |= verdict == 'r';
	}
	return !rejected;
}

/* What udev will call a physical volume. Which sdX it becomes is not known. */
static struct words future_names(const struct block *block)
{
	const char *stable = block->stable;
	struct words names = {};

	add_word(&names, stable);
	add_word(&names, format("/dev/disk/by-id/wwn-0x%s", stable + strlen(STABLE_NAME) + 1));
	add_word(&names, "/dev/disk/by-id/lvm-pv-uuid-");
	add_word(&names, format("/dev/sdzz%s", block->partition ?: ""));
	return names;
}

static void require_accepted(struct adoption *a, const struct block *block, const char *setting)
{
	struct words names = future_names(block);

	if (!passes(lvm_filter(setting), &names))
		obstacle(a, "LVM's %s rejects %s; put \"a|^%s$|\" first in it", setting,
			 names.word[0], names.word[0]);
}

/* For a block with volumes on it that will go by its stable name. */
void lvm_admit(struct adoption *a, struct step *step, const struct block *block)
{
	if (!uses_devices_file()) {
		require_accepted(a, block, "global_filter");
		require_accepted(a, block, "filter");
	} else if (*block_uuid(block->name)) {
		/* That file knows a map by its UUID. The entry stays, for the way back. */
		step_do(step, "lvm lvmdevices -y --adddev %s", quoted(block->stable));
	}
}
