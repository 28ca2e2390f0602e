/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef LINES_H
#define LINES_H

#include "util.h"

#define CONF_MAX_LINE	2047	/* bytes, without the line's end */

#define BOM	"\xef\xbb\xbf"
#define SPACES	" \t\r\v\f"
#define BLANKS	" \t"

/* A reader of another program's file. It refuses nothing: that is for the owner's rules. */
struct lines {
	FILE *file;
	unsigned int number;
	bool whole;			/* it fits, has no NUL, and ends with a newline */
	int err;			/* an errno, if the file could not be read to its end */
	size_t bytes;
	char text[CONF_MAX_LINE + 1];
};

/* It quotes no value from a file that might hold a secret. */
struct conf_error {
	unsigned int line;
	char text[128];
};

#define conf_refuse(error, ...) \
	(snprintf((error)->text, sizeof((error)->text), __VA_ARGS__), false)

typedef bool conf_line_parser(char *line, void *data, struct conf_error *error);

bool conf_read_lines(FILE *file, conf_line_parser *parse, void *data, struct conf_error *error);
char *lines_next(struct lines *lines);

#endif /* LINES_H */
