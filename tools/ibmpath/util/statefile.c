// SPDX-License-Identifier: GPL-2.0-only
/* Lists that outlast the command. A change is whole or absent, even after a crash. */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lines.h"

static bool take_line(char *line, void *lines, struct conf_error *error)
{
	char *rest = format("%s", line), *name = strsep(&rest, " ");

	(void)error;
	*append(*(struct values *)lines) = (struct value){ name, rest };
	return true;
}

/* A file that is absent is empty. Says why, if it fails. */
bool statefile_read(const char *path, struct values *lines)
{
	FILE *file = fopen(path, "re");
	struct conf_error error;
	bool done;

	*lines = (struct values){};
	if (!file && errno == ENOENT)
		return true;
	if (!file) {
		complain("cannot read %s: %m", path);
		return false;
	}
	done = conf_read_lines(file, take_line, lines, &error);
	if (!done)
		complain("%s:%u: %s", path, error.line, error.text);
	fclose(file);
	return done;
}

const char *statefile_alias(const char *path, const char *word)
{
	struct values lines;

	statefile_read(path, &lines);
	for_each(line, lines)
		if (streq(line->name, word) && line->text)
			return line->text;
	return NULL;
}

static bool replace(const char *path, const struct values *lines, const char *line, bool present)
{
	char *next = format("%s.new", path);
	FILE *file = fopen(next, "we");
	bool written;

	if (!file)
		return false;
	for_each(old, *lines)
		if (strcmp(old->name, text_before(line, " ")))
			fprintf(file, old->text ? "%s %s\n" : "%s\n", old->name, old->text);
	if (present)
		fprintf(file, "%s\n", line);
	written = !fflush(file) && !ferror(file) && !fsync(fileno(file));
	return !fclose(file) && written && !rename(next, path);
}

/* Says why, if it fails. */
bool statefile_change(const char *path, const char *line, bool present)
{
	const char *name = dirname(format("%s", path));
	struct values lines;
	bool done = false;
	int dir;

	dir = mkdir(name, 0755) && errno != EEXIST ? -1 : open(name, O_DIRECTORY | O_CLOEXEC);
	if (dir < 0 || flock(dir, LOCK_EX)) {
		complain("cannot write in %s: %m", name);
	} else if (statefile_read(path, &lines)) {
		done = replace(path, &lines, line, present) && !fsync(dir);
		if (!done)
			complain("cannot write %s: %m", path);
	}
	if (dir >= 0)
		close(dir);
	return done;
}
