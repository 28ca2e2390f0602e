// SPDX-License-Identifier: GPL-2.0-only
/* A sector's contents follow from its number and generation. Generation 0 is all zeros. */
#include <string.h>

#include "load.h"

#define WORDS (SECTOR / sizeof(__u64))

void stamp(void *sector, __u64 number, __u64 generation)
{
	__u64 *words = sector, step = (number << 32 ^ generation) * 0x9e3779b97f4a7c15;
	unsigned int i;

	if (!generation) {
		memset(sector, 0, SECTOR);
		return;
	}
	words[0] = number;
	words[1] = generation;
	for (i = 2; i < WORDS; i++)
		words[i] = i * step;
}

void stamp_check(const void *sector, __u64 number, __u64 oldest, __u64 newest, const char *where)
{
	const __u64 *words = sector;
	__u64 expected[WORDS];
	const char *fault;

	stamp(expected, words[0], words[1]);
	if (memcmp(sector, expected, SECTOR))
		fault = "corrupt";
	else if (words[1] && words[0] != number)
		fault = "misplaced";
	else if (words[1] < oldest)
		fault = "stale";
	else if (words[1] > newest)
		fault = "unwritten";
	else
		return;
	fail("%s: %s data in sector %llu: stamped %llu, generation %llu; expected %llu to %llu",
	     where, fault, number, words[0], words[1], oldest, newest);
}
