// SPDX-License-Identifier: GPL-2.0-only
/* adopt's steps, and how they are printed: as a script, with the reasons in comments. */
#include <stdarg.h>
#include <stdio.h>

#include "adopt.h"

json_object *add_step(struct adoption *a, const char *id, const char *title)
{
	json_object *step = append_object(a->steps);

	add_text(step, "id", id);
	add_text(step, "title", title);
	add(step, "notes", json_object_new_array());
	add(step, "commands", json_object_new_array());
	add(step, "undo", json_object_new_array());
	return step;
}

static void append_line(json_object *lines, bool is_comment, const char *fmt, va_list args)
{
	char *text;

	if (vasprintf(&text, fmt, args) < 0)
		die("out of memory");
	/* A line break would end the comment. */
	append_once(lines, is_comment ? printable(text, strlen(text)) : text);
}

void step_note(json_object *step, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	append_line(field(step, "notes"), true, fmt, args);
	va_end(args);
}

void step_do(json_object *step, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	append_line(field(step, "commands"), false, fmt, args);
	va_end(args);
}

void step_undo(json_object *step, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	append_line(field(step, "undo"), false, fmt, args);
	va_end(args);
}

/* A command that ends the script unless the test holds. set -e alone ignores one with a "!". */
char *or_stop(const char *test, const char *message)
{
	return format("%s ||\n\t{ echo %s >&2; false; }", test, quoted(message));
}

/* What a later command needs is tested before the first change. */
void require(struct adoption *a, const char *test, const char *message)
{
	append_once(a->checks, or_stop(test, message));
}

void require_back(struct adoption *a, const char *test, const char *message)
{
	append_once(a->checks_back, or_stop(test, message));
}

void require_both(struct adoption *a, const char *test, const char *message)
{
	require(a, test, message);
	require_back(a, test, message);
}

void require_program(struct adoption *a, const char *name)
{
	require_both(a, format("command -v %s >/dev/null", name),
		     format("%s is not installed, or not in PATH.", name));
}

void require_writable(struct adoption *a, const char *path)
{
	require_both(a, format("test ! -e %s || test -w %s", quoted(path), quoted(path)),
		     format("%s cannot be written.", path));
}

static void prepend(json_object *step, const char *key, json_object *first)
{
	json_object *line;

	for_each(line, field(step, key))
		json_object_array_add(first, json_object_get(line));
	add(step, key, first);
}

/* Once every step has said what it needs. */
void place_checks(struct adoption *a)
{
	prepend(at(a->steps, 0), "commands", a->checks);
	prepend(at(a->steps, length(a->steps) - 1), "undo", a->checks_back);
}

static void render_lines(const char *prefix, json_object *lines)
{
	json_object *line;

	for_each(line, lines) {
		fputs(prefix, stdout);
		for (const char *c = json_object_get_string(line); *c; c++)
			printf("%c%s", *c, *c == '\n' ? prefix : "");
		putchar('\n');
	}
}

static void render_way_back(json_object *steps, const char *prefix)
{
	for (size_t i = length(steps); i--;) {
		if (!length(field(at(steps, i), "undo")))
			continue;
		printf("%s# Undo %zu: %s\n", *prefix ? "#\n" : "\n", i + 1,
		       text_of(at(steps, i), "title"));
		render_lines(prefix, field(at(steps, i), "undo"));
	}
}

void render_steps(json_object *steps, bool back)
{
	json_object *note;

	puts("set -e");
	if (back) {
		render_way_back(steps, "");
		return;
	}
	for (size_t i = 0; i < length(steps); i++) {
		printf("\n# %zu. %s\n", i + 1, text_of(at(steps, i), "title"));
		for_each(note, field(at(steps, i), "notes"))
			put_wrapped("#    ", json_object_get_string(note));
		render_lines("", field(at(steps, i), "commands"));
	}
	puts("\n# The way back, which ibmpath adopt --undo prints as a script:");
	render_way_back(steps, "#    ");
}
