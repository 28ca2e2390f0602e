// SPDX-License-Identifier: GPL-2.0-only
/* Text for a shell and for sed, and for a terminal. */
#include <ctype.h>

#include "util.h"

#define WIDTH 96

static char *escaped(const char *text, const char *special, const char *before, const char *after)
{
	char *result = zeroed(strlen(text) * (1 + strlen(before) + strlen(after)) + 1);
	char *end = result;

	for (; *text; text++) {
		bool is_special = strchr(special, *text);

		end += sprintf(end, "%s%c%s", is_special ? before : "", *text,
			       is_special ? after : "");
	}
	return result;
}

/* As one word of a shell's. */
const char *quoted(const char *text)
{
	const char *c = text;

	while (*c && (isalnum((unsigned char)*c) || strchr("%+,-./:=@_", *c)))
		c++;
	if (*text && !*c)
		return text;
	return format("'%s'", escaped(text, "'", "'\\", "'"));
}

/* It goes by the whole line, so it does nothing once someone has changed that. */
char *sed_script(const char *from, const char *to)
{
	return format("s#^%s$#%s#", escaped(from, "\\#.*[]^$", "\\", ""),
		      escaped(to, "\\#&", "\\", ""));
}

/* DOT and Prometheus quote alike, and neither meets anything here that is not printable. */
void put_quoted(const char *text)
{
	putchar('"');
	for (; *text; text++)
		printf(strchr("\"\\", *text) ? "\\%c" : "%c", *text);
	putchar('"');
}

/* A paragraph. */
void put_wrapped(const char *margin, const char *text)
{
	while (*text) {
		size_t len = strlen(text), room = WIDTH - strlen(margin);
		const char *blank = len > room ? memrchr(text, ' ', room + 1) : NULL;

		if (len > room)
			len = blank ? (size_t)(blank - text) : strcspn(text, " ");
		printf("%s%.*s\n", margin, (int)len, text);
		text += len + strspn(text + len, " ");
	}
}
