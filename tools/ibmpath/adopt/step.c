// SPDX-License-Identifier: GPL-2.0-only
/* adopt's steps, and how they are printed: as a script, with the reasons in comments. */
#include "adopt.h"

struct step *add_step(struct adoption *a, const char *id, const char *title)
{
	struct step *step = append(a->steps);

	*step = (struct step){ .id = id, .title = title };
	return step;
}

/* A command that ends the script unless the test holds. set -e alone ignores one with a "!". */
char *or_stop(const char *test, const char *message)
{
	return format("%s ||\n\t{ echo %s >&2; false; }", test, quoted(message));
}

/* What a later command needs is tested before the first change. */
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

/* Once every step has said what it needs. */
void place_checks(struct adoption *a)
{
	struct step *first = a->steps.item, *last = first + a->steps.nr - 1;

	add_words(&a->checks, first->commands);
	first->commands = a->checks;
	add_words(&a->checks_back, last->undo);
	last->undo = a->checks_back;
}

static void render_lines(const char *prefix, struct words lines)
{
	for_each_word(line, lines) {
		fputs(prefix, stdout);
		for (const char *c = line; *c; c++)
			printf("%c%s", *c, *c == '\n' ? prefix : "");
		putchar('\n');
	}
}

static void render_undo(const struct adoption *a, const char *prefix)
{
	for (size_t i = a->steps.nr; i--;) {
		if (!a->steps.item[i].undo.nr)
			continue;
		printf("%s# Undo %zu: %s\n", *prefix ? "#\n" : "\n", i + 1, a->steps.item[i].title);
		render_lines(prefix, a->steps.item[i].undo);
	}
}

void render_steps(const struct adoption *a, bool back)
{
	puts("set -e");
	if (back) {
		render_undo(a, "");
		return;
	}
	for (size_t i = 0; i < a->steps.nr; i++) {
		printf("\n# %zu. %s\n", i + 1, a->steps.item[i].title);
		for_each_word(note, a->steps.item[i].notes)
			put_wrapped("#    ", note);
		render_lines("", a->steps.item[i].commands);
	}
	puts("\n# The way back, which ibmpath adopt --undo prints as a script:");
	render_undo(a, "#    ");
}
