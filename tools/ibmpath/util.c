// SPDX-License-Identifier: GPL-2.0-only
/* Messages, and small things. A command is brief, so what it makes once is never freed. */
#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

#include "ibmpath.h"

static void out_of_memory(void)
{
	fputs("ibmpath: out of memory\n", stderr);
	exit(EXIT_TROUBLE);
}

/* Names in files come from targets, and must not reach a terminal as commands. */
static void say(const char *prefix, const char *fmt, va_list args)
{
	char *text;

	if (vasprintf(&text, fmt, args) < 0)
		out_of_memory();
	fputs(prefix, stderr);
	for (unsigned char *c = (unsigned char *)text; *c; c++)
		fprintf(stderr, isprint(*c) ? "%c" : "\\x%02x", *c);
	fputc('\n', stderr);
	free(text);
}

void complain(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	say("ibmpath: ", fmt, args);
	va_end(args);
}

/* A further line of the last complaint. */
void advise(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	say("  ", fmt, args);
	va_end(args);
}

char *format(const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	if (vasprintf(&text, fmt, args) < 0)
		out_of_memory();
	va_end(args);
	return text;
}

/* Makes room for one more than nr. */
void *grow(void *array, size_t nr, size_t size)
{
	array = reallocarray(array, nr + 1, size);
	if (!array)
		out_of_memory();
	return array;
}

void add_word(struct words *words, const char *word)
{
	words->word = grow(words->word, words->nr, sizeof(word));
	words->word[words->nr++] = word;
}

/* Can it stand as one value in an add_target string? */
bool is_plain(const char *text, size_t max)
{
	for (const char *c = text; *c; c++)
		if (!isgraph((unsigned char)*c) || *c == ',')
			return false;
	return *text && strlen(text) <= max;
}

bool parse_number(const char *text, long min, long max, long *number)
{
	char *end;

	if (!isdigit((unsigned char)text[*text == '-']))
		return false;
	errno = 0;
	*number = strtol(text, &end, 10);
	return !errno && !*end && *number >= min && *number <= max;
}

long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}
