// SPDX-License-Identifier: GPL-2.0-only
/* The lines of other programs' files, and of ours, in which a doubtful line is an error. */
#include <errno.h>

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

		if (lines->number == 1 && starts_with(line, BOM))
			line += strlen(BOM);
		line += strspn(line, SPACES);
		while (end > line && strchr(SPACES, end[-1]))
			*--end = '\0';
		if (*line && *line != '#')
			return line;
	}
	return NULL;
}

static bool take_line(char *line, conf_line_parser *parse, void *data, struct conf_error *error)
{
	char *end = line + strlen(line);

	while (end > line && strchr(BLANKS "\r", end[-1]))
		*--end = '\0';
	line += strspn(line, BLANKS);
	if (strchr(line, '\r'))
		return conf_refuse(error, "a carriage return is in the middle of the line");
	return !*line || *line == '#' || parse(line, data, error);
}

/* Parses each line that is not blank or a comment, without the blanks round it. */
bool conf_read_lines(FILE *file, conf_line_parser *parse, void *data, struct conf_error *error)
{
	char line[CONF_MAX_LINE + sizeof("\r")];
	int c = 0;

	for (error->line = 1; c != EOF; error->line++) {
		size_t len = 0;
		bool bom;

		while ((c = getc(file)) != EOF && c != '\n') {
			if (!c)
				return conf_refuse(error,
						   "a NUL byte: this is not ASCII or UTF-8 text");
			if (len >= CONF_MAX_LINE + (c == '\r'))
				return conf_refuse(error, "the line is longer than %d bytes",
						   CONF_MAX_LINE);
			line[len++] = c;
		}
		if (ferror(file))
			return conf_refuse(error, "%s", strerror(errno));
		line[len] = '\0';
		bom = error->line == 1 && starts_with(line, BOM);
		if (!take_line(line + (bom ? strlen(BOM) : 0), parse, data, error))
			return false;
	}
	return true;
}
