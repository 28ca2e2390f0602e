// SPDX-License-Identifier: GPL-2.0-only
/* dm-multipath's settings. Its own programs are asked, since they have tables built in. */
#include <limits.h>

#include "block.h"

/* Of the section defaults, which comes first; NULL if multipath does not say. */
const char *multipath_setting(const char *name)
{
	static char *all;
	const char *key = format("\n\t%s ", name), *value;

	if (!all)
		program(&all, "multipath", "-t");
	value = strstr(all, key);
	if (!value)
		return NULL;
	value += strlen(key);
	value += *value == '"';
	return format("%.*s", (int)strcspn(value, "\"\n"), value);
}

/* Lines of "BLOCK|QUEUEING|FEATURES", each after a newline. */
const char *multipathd_maps(void)
{
	char *maps;

	program(&maps, "multipathd", "show", "maps", "raw", "format", "%d|%Q|%f");
	return format("\n%s", maps);
}

/* For how many seconds a map queues with no path: LONG_MAX for ever, -1 if it is not listed. */
long multipathd_queue_seconds(const char *maps, const char *block)
{
	const char *key = format("\n%s|", block), *answer = strstr(maps, key);
	char *unit;
	long count;

	if (!answer)
		return -1;
	answer += strlen(key);
	answer = text_before(answer, "\n");
	/* Where multipathd has no rule, the kernel's table decides. */
	if (starts_with(answer, "on|") ||
	    (starts_with(answer, "-|") && strstr(answer, "queue_if_no_path")))
		return LONG_MAX;
	count = strtol(answer, &unit, 10);
	if (starts_with(unit, " chk"))
		return count * strtol(multipath_setting("polling_interval") ?: "5", NULL, 10);
	return count;
}
