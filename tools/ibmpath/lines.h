/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef LINES_H
#define LINES_H

#include "conf.h"

/* A reader of another program's file. It refuses nothing: that is for the owner's rules. */
struct lines {
	FILE *file;
	unsigned int number;
	bool whole;			/* it fits, has no NUL, and ends with a newline */
	int err;			/* an errno, if the file could not be read to its end */
	size_t bytes;
	char text[CONF_MAX_LINE + 1];
};

char *lines_next(struct lines *lines);

#endif /* LINES_H */
