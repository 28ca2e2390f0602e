// SPDX-License-Identifier: GPL-2.0-only
/* The lines of other programs' files. */
#include <errno.h>
#include <string.h>

#include "lines.h"

#define MAX_BYTES	(16 << 20)

static bool read_one(struct lines *lines)
{
	size_t len = 0;
	int c;

	while ((c = getc(lines->file)) != EOF && ++lines->bytes <= MAX_BYTES && c != '\n')
		if (len < CONF_MAX_LINE)
			lines->text[len++] = c;
	lines->text[len] = '\0';
	lines->whole = c == '\n' && len < CONF_MAX_LINE && strlen(lines->text) == len;
	lines->err = ferror(lines->file) ? errno : lines->bytes > MAX_BYTES ? EFBIG : 0;
	lines->number++;
	return !lines->err && (c != EOF || len);
}

/* The next that is not blank or a comment, without the white space round it; or NULL. */
char *lines_next(struct lines *lines)
{
	while (read_one(lines)) {
		char *line = lines->text, *end = line + strlen(line);

		if (lines->number == 1 && !strncmp(line, BOM, strlen(BOM)))
			line += strlen(BOM);
		line += strspn(line, SPACES);
		while (end > line && strchr(SPACES, end[-1]))
			*--end = '\0';
		if (*line && *line != '#')
			return line;
	}
	return NULL;
}
