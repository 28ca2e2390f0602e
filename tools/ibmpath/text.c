// SPDX-License-Identifier: GPL-2.0-only
/* Text for a shell and for sed, and the editing of fstab's lines. */
#include <ctype.h>
#include <errno.h>
#include <stdio.h>

#include "adopt.h"

#define BLANKS		" \t\r"
#define MAX_LINES	65536

/* As they are, but for the newline. A file that is absent has none. */
struct words file_lines(const char *path)
{
	FILE *file = fopen(path, "re");
	struct words lines = {};
	char *line = NULL;
	size_t size;

	if (!file && errno != ENOENT)
		die("cannot read %s: %m%s", path, errno == EACCES ? "; run this as root" : "");
	while (file && getline(&line, &size, file) > 0) {
		if (lines.nr == MAX_LINES)
			die("%s has more than %d lines", path, MAX_LINES);
		add_word(&lines, format("%.*s", (int)strcspn(line, "\n"), line));
	}
	if (file && ferror(file))
		die("cannot read %s: %m", path);
	if (file)
		fclose(file);
	free(line);
	return lines;
}

bool is_among(struct words words, const char *word)
{
	for (size_t i = 0; i < words.nr; i++)
		if (!strcmp(words.word[i], word))
			return true;
	return false;
}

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

/* Where a field begins; at the line's end if there are fewer. */
static const char *field_at(const char *line, int number)
{
	for (line += strspn(line, BLANKS); number; number--) {
		line += strcspn(line, BLANKS);
		line += strspn(line, BLANKS);
	}
	return line;
}

/* With _netdev, and with another source unless that is NULL. All else stays as it is. */
char *fstab_rewrite(const char *line, const char *source)
{
	const char *first = field_at(line, 0), *rest = first + strcspn(first, BLANKS);
	bool has_options = *field_at(line, 3);
	const char *last = field_at(line, has_options ? 3 : 2), *end = last + strcspn(last, BLANKS);
	struct mount_line mount = {};

	fstab_parse(line, &mount);
	return format("%.*s%s%.*s%s%s", (int)((source ? first : rest) - line), line, source ?: "",
		      (int)(end - rest), rest,
		      mount.waits ? "" : has_options ? ",_netdev" : " _netdev", end);
}
