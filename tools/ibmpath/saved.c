// SPDX-License-Identifier: GPL-2.0-only
/* Lists that outlast the command. A change is whole or absent, even after a crash. */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "boot.h"

static char *word_of(const char *line)
{
	return format("%.*s", (int)strcspn(line, " "), line);
}

static bool take_line(char *line, void *lines, struct conf_error *error)
{
	(void)error;
	add_word(lines, format("%s", line));
	return true;
}

static bool read_lines(const char *path, struct words *lines)
{
	FILE *file = fopen(path, "re");
	struct conf_error error;
	bool done;

	*lines = (struct words){};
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

/* A file that is absent is empty. Says why, if it fails. */
bool saved_read(const char *path, struct words *words)
{
	bool done = read_lines(path, words);

	for (size_t i = 0; i < words->nr; i++)
		words->word[i] = word_of(words->word[i]);
	return done;
}

/* The word that is, or has, this name; or NULL. */
const char *saved_find(const char *path, const char *name)
{
	struct words lines;

	read_lines(path, &lines);
	for (size_t i = 0; i < lines.nr; i++) {
		const char *other = strchr(lines.word[i], ' '), *word = word_of(lines.word[i]);

		if (!strcmp(word, name) || (other && !strcmp(other + 1, name)))
			return word;
	}
	return NULL;
}

const char *saved_other_name(const char *path, const char *word)
{
	struct words lines;

	read_lines(path, &lines);
	for (size_t i = 0; i < lines.nr; i++)
		if (!strcmp(word_of(lines.word[i]), word) && lines.word[i][strlen(word)])
			return lines.word[i] + strlen(word) + 1;
	return NULL;
}

static bool replace(const char *path, const struct words *lines, const char *line, bool present)
{
	char *next = format("%s.new", path);
	FILE *file = fopen(next, "we");
	bool written;

	if (!file)
		return false;
	for (size_t i = 0; i < lines->nr; i++)
		if (strcmp(word_of(lines->word[i]), word_of(line)))
			fprintf(file, "%s\n", lines->word[i]);
	if (present)
		fprintf(file, "%s\n", line);
	written = !fflush(file) && !ferror(file) && !fsync(fileno(file));
	return !fclose(file) && written && !rename(next, path);
}

/* Says why, if it fails. */
bool saved_change(const char *path, const char *line, bool present)
{
	const char *name = dirname(format("%s", path));
	struct words lines;
	bool done = false;
	int dir;

	dir = mkdir(name, 0755) && errno != EEXIST ? -1 : open(name, O_DIRECTORY | O_CLOEXEC);
	if (dir < 0 || flock(dir, LOCK_EX)) {
		complain("cannot write in %s: %m", name);
	} else if (read_lines(path, &lines)) {
		done = replace(path, &lines, line, present) && !fsync(dir);
		if (!done)
			complain("cannot write %s: %m", path);
	}
	if (dir >= 0)
		close(dir);
	return done;
}
