// SPDX-License-Identifier: GPL-2.0-only
/* Options that several commands take. */
#include "args.h"

/* In seconds. Exits on bad usage. */
long timeout_option(const struct arguments *args, long otherwise)
{
	if (args->timeout && !parse_number(args->timeout, 1, MAX_TIMEOUT, &otherwise))
		die_usage("--timeout takes a number of seconds from 1 to %d", MAX_TIMEOUT);
	return otherwise;
}
