// SPDX-License-Identifier: GPL-2.0-only
/* Finding and reading small files. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <unistd.h>

#include "util.h"

#define MAX_LINES 65536

static int by_version(const void *a, const void *b)
{
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

/* With 2 before 10. */
struct words find_files(const char *pattern)
{
	struct words files = {};
	glob_t found;

	if (glob(pattern, GLOB_NOSORT, NULL, &found))
		return files;
	qsort(found.gl_pathv, found.gl_pathc, sizeof(char *), by_version);
	for (size_t i = 0; i < found.gl_pathc; i++)
		add_word(&files, format("%s", found.gl_pathv[i]));
	globfree(&found);
	return files;
}

/* Returns the file's first line, or NULL. */
char *read_line(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	char text[1024];
	ssize_t len;

	if (fd < 0)
		return NULL;
	len = read(fd, text, sizeof(text) - 1);
	close(fd);
	if (len < 0)
		return NULL;
	text[len] = '\0';
	return text_before(text, "\n");
}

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
		add_word(&lines, text_before(line, "\n"));
	}
	if (file && ferror(file))
		die("cannot read %s: %m", path);
	if (file)
		fclose(file);
	free(line);
	return lines;
}

/* For a file in sysfs that may go at any moment. Nothing is an error. */
struct words lines_if_any(const char *path)
{
	FILE *file = fopen(path, "re");
	struct words lines = {};
	char *line = NULL;
	size_t size;

	while (file && getline(&line, &size, file) > 0)
		add_word(&lines, text_before(line, "\n"));
	if (file)
		fclose(file);
	free(line);
	return lines;
}

/* As find_files(), without their directories. */
struct words find_names(const char *pattern)
{
	struct words names = find_files(pattern);

	for (size_t i = 0; i < names.nr; i++)
		names.word[i] = basename(names.word[i]);
	return names;
}
