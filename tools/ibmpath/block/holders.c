// SPDX-License-Identifier: GPL-2.0-only
/* What kind a block device is, and what stands on it, as sysfs has it. */
#include "block.h"

static char *block_file(const char *block, const char *name)
{
	return read_line(format("/sys/class/block/%s/%s", block, name));
}

/* Its partitions, and its holders. */
struct words blocks_above(const char *name)
{
	struct words above = find_names(format("/sys/class/block/%s/%s*", name, name));

	add_words(&above, find_names(format("/sys/class/block/%s/holders/*", name)));
	return above;
}

/* The holders of a disk and of its partitions. */
struct words block_holders(const char *name)
{
	struct words holders = find_names(format("/sys/block/%s/holders/*", name));

	add_words(&holders, find_names(format("/sys/block/%s/%s*/holders/*", name, name)));
	return holders;
}

/* "" if it is not device-mapper's. */
const char *block_uuid(const char *name)
{
	return block_file(name, "dm/uuid") ?: "";
}

/* NULL if it is not device-mapper's. */
const char *block_map_name(const char *name)
{
	return block_file(name, "dm/name");
}

/* Its number, if it is a partition of a disk or of a multipath map; otherwise NULL. */
const char *block_partition(const char *name)
{
	const char *uuid = block_uuid(name);

	if (starts_with(uuid, "part") && strstr(uuid, "-mpath-"))
		return format("%ld", strtol(uuid + 4, NULL, 10));
	return block_file(name, "partition");
}

/* NULL if it is not LVM's. LVM doubles the hyphens in names, and puts a single one between them. */
const char *block_volume_group(const char *name)
{
	char *text = block_file(name, "dm/name"), *to = text;

	if (!text || !starts_with(block_uuid(name), "LVM-"))
		return NULL;
	for (const char *c = text; *c && (*c != '-' || c[1] == '-'); c++) {
		c += *c == '-';
		*to++ = *c;
	}
	*to = '\0';
	return text;
}
