// SPDX-License-Identifier: GPL-2.0-only
/* What ibmpath status opens with: the totals, and the groups' troubles by cause. Pure. */
#include "status.h"

/* With these, and three lines for each cause, it leaves room for a prompt on 24 lines. */
#define WIDTH		80
#define MAX_CAUSES	5

/* The worst first. */
enum rank { TWO_WRITERS, NO_LANE, NO_DISK, FAILURE, BELOW_EXPECTED, EXPOSED, NR_RANKS };

/* The reason and the remedy are the first group's. */
struct cause {
	const char *title;
	enum rank rank;
	const char *reason, *remedy;
	struct words ids;
};

DEFINE_VECTOR_TYPE(causes, struct cause);

static enum tone level_tone(const char *level)
{
	return streq(level, "full") ? TONE_GOOD : streq(level, "none") ? TONE_BAD : TONE_WARNING;
}

static bool is_below_expected(const struct group *group)
{
	return level_named(group->redundancy) < level_named(group_setting(group, "expect"));
}

static bool is_exposed(const struct group *group)
{
	return !level_named(group_setting(group, "expect")) &&
	       (streq(group->redundancy, "none") || streq(group->redundancy, "partial"));
}

enum tone redundancy_tone(const struct group *group)
{
	if (!level_named(group_setting(group, "expect")))
		return level_tone(group->redundancy);
	return is_below_expected(group) ? TONE_BAD : TONE_GOOD;
}

static size_t count_active(const struct group *group)
{
	return count_if(lane, group->lanes, streq(lane->state, "active"));
}

static void add_cause(struct causes *causes, const struct group *group, enum rank rank,
		      const char *title, const char *reason, const char *remedy)
{
	struct cause *cause = find_by(*causes, title, title);

	if (!cause) {
		cause = append(*causes);
		*cause = (struct cause){ title, rank, reason, remedy, {} };
	}
	if (!cause->ids.nr || cause->ids.word[cause->ids.nr - 1] != group->id)
		add_word(&cause->ids, group->id);
}

static void add_conflicts(struct causes *causes, const struct group *group)
{
	for_each(conflict, group->conflicts) {
		if (streq(conflict->kind, "shared"))
			add_cause(causes, group, TWO_WRITERS, "CRITICAL: two writers",
				  conflict->reason, conflict->remedy);
		else if (!streq(conflict->kind, "allowed"))
			add_cause(causes, group, NO_DISK, format("LUN %s", conflict->kind),
				  conflict->reason, conflict->remedy);
	}
}

static void add_no_lane(struct causes *causes, const struct group *group)
{
	const struct note *note = first_failure(group, false) ?: first_failure(group, true);

	if (note)
		add_cause(causes, group, NO_LANE, format("no lane (%s)", note->code), note->reason,
			  note->remedy);
	else if (find_by(group->lanes, state, "suspect"))
		add_cause(causes, group, NO_LANE, "no lane (silent)",
			  "the target has stopped answering", "");
	else
		add_cause(causes, group, NO_LANE, "no lane", "no lane has logged in yet", "");
}

/* One failure leads to many notes, so a group counts under only one of them. */
static void add_trouble(struct causes *causes, const struct group *group)
{
	const struct note *note = first_failure(group, false);

	if (lacks_disks(group))
		add_cause(causes, group, NO_DISK, "no disk", "the group has a lane, but no disk",
			  "Map a LUN to this host at the target, and run ibmpath rescan.");
	if (note)
		add_cause(causes, group, FAILURE, note->code, note->reason, note->remedy);
	else if (is_below_expected(group))
		add_cause(causes, group, BELOW_EXPECTED, "less redundancy than expected",
			  format("it is %s, and expect is %s", group->redundancy,
				 group_setting(group, "expect")), "");
	else if (is_exposed(group))
		add_cause(causes, group, EXPOSED, "single points of failure",
			  format("redundancy is %s", group->redundancy),
			  "See ibmpath doctor. If that is meant, say so with the setting expect.");
}

/* A reason names its subject first and its cause last, so the middle goes. */
static const char *fitted(const char *text)
{
	int len = strlen(text), head = WIDTH / 3, tail = WIDTH - head - strlen("...");

	return len <= WIDTH ? text : format("%.*s...%s", head, text, text + len - tail);
}

/* As many of the words as fit in that room, and a count of the rest. */
static const char *some_of(struct words words, size_t room)
{
	const char *text = "", *best = format("%zu", words.nr);

	for (size_t i = 0; i < words.nr && strlen(text) <= room; i++) {
		const char *whole;

		text = format("%s%s%s", text, i ? ", " : "", words.word[i]);
		whole = i + 1 < words.nr ? format("%s and %zu more", text, words.nr - i - 1) : text;
		if (strlen(whole) <= room)
			best = whole;
	}
	return best;
}

static const char *counted(size_t nr, const char *noun)
{
	return format("%zu %s%s", nr, noun, nr == 1 ? "" : "s");
}

static void add_totals(struct words *lines, struct groups groups)
{
	size_t disks = 0, lanes = 0;
	struct words counts = {};

	for_each(group, groups) {
		disks += group->disks.nr;
		lanes += count_active(group);
	}
	for (enum level i = LEVEL_FULL; i > LEVEL_STOPPED; i--) {
		size_t nr = count_if(group, groups, level_named(group->redundancy) == i);
		size_t good = count_if(group, groups, level_named(group->redundancy) == i &&
				       redundancy_tone(group) == TONE_GOOD);

		if (nr)
			add_word(&counts, toned(good == nr ? TONE_GOOD : level_tone(level_names[i]),
						format("%zu %s", nr, level_names[i])));
	}
	add_word(lines, format("%s, %s, %s", counted(groups.nr, "group"), counted(disks, "disk"),
			       counted(lanes, "active lane")));
	add_word(lines, format("Redundancy: %s", joined(counts, ", ")));
}

static void add_list(struct words *lines, const char *heading, struct words words)
{
	if (words.nr)
		add_word(lines, format("%s%s", heading, some_of(words, WIDTH - strlen(heading))));
}

static void add_drains_and_holds(struct words *lines, const struct status *status)
{
	bool lasting = count_if(hold, status->holds, hold->lasting);
	struct words drains = {};

	for_each(drain, status->drains)
		add_word(&drains, *drain->label ? drain->label : drain->name);
	add_list(lines, "Drained: ", drains);
	if (status->holds.nr)
		add_word(lines, toned(lasting ? TONE_BAD : TONE_WARNING,
				      format("Holds on writes in doubt are %s; see ibmpath holds.",
					     lasting ? "open, and will not expire" : "open")));
}

static void add_entry(struct words *lines, const struct cause *cause)
{
	const char *count = format(" in %s: ", counted(cause->ids.nr, "group"));
	const char *first = cause->ids.word[0], *remedy = format("  %s", cause->remedy);
	size_t room = WIDTH - MIN(WIDTH, strlen(cause->title) + strlen(count));

	add_word(lines, format("%s%s%s",
			       toned(cause->rank < FAILURE ? TONE_BAD : TONE_WARNING, cause->title),
			       count, some_of(cause->ids, room)));
	add_word(lines, fitted(cause->ids.nr > 1 ? format("  %s: %s", first, cause->reason) :
						   format("  %s", cause->reason)));
	/* Half a remedy could do harm. */
	add_word(lines, *cause->remedy && strlen(remedy) <= WIDTH ?
		 remedy : format("  ibmpath doctor %s says what to do.", first));
}

static void add_causes(struct words *lines, struct causes causes)
{
	struct words rest = {};
	size_t shown = 0;

	for (enum rank rank = 0; rank < NR_RANKS; rank++) {
		for_each(cause, causes) {
			if (cause->rank != rank)
				continue;
			if (shown++ < MAX_CAUSES)
				add_entry(lines, cause);
			else
				add_word(&rest, format("%s (%zu)", cause->title, cause->ids.nr));
		}
	}
	add_list(lines, "Other troubles: ", rest);
}

/* At most 21 lines. */
struct words summary_lines(const struct status *status)
{
	struct causes causes = {};
	struct words lines = {}, troubled = {};

	for_each(group, status->groups) {
		add_conflicts(&causes, group);
		if (count_active(group))
			add_trouble(&causes, group);
		else
			add_no_lane(&causes, group);
	}
	for_each(cause, causes)
		for_each_word(id, cause->ids)
			add_once(&troubled, id);
	add_totals(&lines, status->groups);
	add_drains_and_holds(&lines, status);
	if (troubled.nr)
		add_word(&lines, format("%s need%s attention:", counted(troubled.nr, "group"),
					troubled.nr == 1 ? "s" : ""));
	else if (!status->holds.nr)
		add_word(&lines, "No group needs attention.");
	add_causes(&lines, causes);
	return lines;
}
