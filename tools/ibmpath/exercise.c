// SPDX-License-Identifier: GPL-2.0-only
/* ibmpath exercise: one lane at a time migrates, and is replaced before the next. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "ibmpath.h"

#define POLL_US		10000
#define DEFAULT_SECONDS	90		/* the kernel gives up a silent lane after 60 */

struct session {
	const char *id;
	size_t armed;			/* lanes, at the start */
	long seconds;
	long deadline;
};

static const struct {
	const char *outcome;
	const char *advice;
} failures[] = {
	{ "skipped", "It was left alone: its alternate does not answer, or it was replaced." },
	{ "refused", "The adapter refused to migrate. Set apm=off, or update its firmware." },
	{ "lost", "The alternate gave no answer. Raise replay_ms if it is slow, or set apm=off." },
	{ "unfinished", "It had no outcome in time. See ibmpath status, and the kernel log." },
	{ "not-rearmed", "It migrated, but no armed lane has replaced it. See ibmpath status." },
};

static bool is_armed(json_object *lane)
{
	return text_is(lane, "apm", "armed") && field(lane, "alternate") &&
	       (text_is(lane, "state", "active") || text_is(lane, "state", "suspect"));
}

static size_t count_lanes(json_object *group, bool (*counts)(json_object *lane))
{
	json_object *lane;
	size_t nr = 0;

	for_each(lane, field(group, "lanes"))
		nr += counts(lane);
	return nr;
}

static bool is_active(json_object *lane)
{
	return text_is(lane, "state", "active");
}

static void start_clock(struct session *s)
{
	s->deadline = now_ms() + 1000 * s->seconds;
}

static bool nap(const struct session *s)
{
	usleep(POLL_US);
	return now_ms() < s->deadline;
}

/* Returns the group once it has settled with all its armed lanes, or NULL. */
static json_object *await_settled(struct session *s)
{
	start_clock(s);
	do {
		char *settled = sysfs_read(s->id, "settled");
		json_object *status, *group;

		if (!settled)
			die("%s was disconnected meanwhile", s->id);
		status = *settled == '1' ? gather_groups(s->id) : NULL;
		group = at(field(status, "groups"), 0);
		if (flag_of(group, "settled") && count_lanes(group, is_armed) >= s->armed)
			return group;
		json_object_put(status);
		free(settled);
	} while (nap(s));
	return NULL;
}

/* A lane whose migration fails is lost like any other. Returns why that would hold I/O up. */
static const char *risk(json_object *group)
{
	if (count_lanes(group, is_active) < 2)
		return "it has only one lane, so I/O would wait for a new login";
	if (!flag_of(group, "readonly") && !text_is(group, "fence_proof", "cm") &&
	    !text_is(group, "fence_proof", "session"))
		return "it has no proof, so the lane's writes would wait for fence_timeout";
	return NULL;
}

static void require_safety(json_object *group)
{
	const char *use = risk(group) ? group_use(group) : NULL;

	if (!use)
		return;
	complain("%s is in use: %s", text_of(group, "id"), use);
	advise("If a migration failed, %s.", risk(group));
	advise("End that use first, or accept the risk with --force.");
	exit(EXIT_TROUBLE);
}

static const char *migrate(struct session *s, const char *lane, json_object *result)
{
	double modify_us, stall_us;
	char name[32], outcome[16];
	int err;

	start_clock(s);
	do
		err = sysfs_write(s->id, "exercise", lane);
	while (err == EBUSY && nap(s));
	if (err == EINVAL)
		return "skipped";
	if (err && err != EBUSY)
		die("cannot exercise %s of %s: %s", lane, s->id, strerror(err));

	while (!err && nap(s)) {
		char *text = sysfs_read(s->id, "exercise");

		if (!text || sscanf(text, "%31s %15s %lf %lf", name, outcome, &modify_us,
				    &stall_us) != 4)
			die("%s was disconnected meanwhile", s->id);
		if (strcmp(name, lane))
			die("someone else is exercising %s too; run one at a time", s->id);
		free(text);
		if (!strcmp(outcome, "passed")) {
			add_integer(result, "modify_us", modify_us);
			add_integer(result, "stall_us", stall_us);
		}
		if (strcmp(outcome, "running"))
			return format("%s", outcome);
	}
	return "unfinished";
}

static void render_result(json_object *result)
{
	printf("  %s  %s", text_of(result, "id"), text_of(result, "outcome"));
	if (field(result, "stall_us"))
		printf(", stall %.2f ms, of which %.2f ms to change the QP",
		       number_of(result, "stall_us") / 1000, number_of(result, "modify_us") / 1000);
	if (field(result, "rearm_ms"))
		printf("; replaced after %s ms", text_of(result, "rearm_ms"));
	putchar('\n');
	render_path("from", field(result, "primary"));
	render_path("to", field(result, "alternate"));
	if (field(result, "remedy"))
		printf("    %s\n", text_of(result, "remedy"));
	fflush(stdout);
}

static bool exercise_lane(struct session *s, json_object *lane, json_object *result)
{
	const char *outcome;
	long migrated;

	add_text(result, "id", text_of(lane, "id"));
	add(result, "primary", json_object_get(field(lane, "primary")));
	add(result, "alternate", json_object_get(field(lane, "alternate")));
	outcome = migrate(s, text_of(lane, "id"), result);
	migrated = now_ms();
	if (!strcmp(outcome, "passed")) {
		if (await_settled(s))
			add_integer(result, "rearm_ms", now_ms() - migrated);
		else
			outcome = "not-rearmed";
	}
	add_text(result, "outcome", outcome);
	for (size_t i = 0; i < ARRAY_SIZE(failures); i++)
		if (!strcmp(outcome, failures[i].outcome))
			add_text(result, "remedy", failures[i].advice);
	return !strcmp(outcome, "passed");
}

/* It stops at the first failure, which may have cost a lane. */
static bool exercise_group(json_object *group, const struct arguments *args, long seconds,
			   json_object *report)
{
	struct session s = { .id = text_of(group, "id"), .seconds = seconds };
	json_object *lane, *results;

	add_text(report, "id", s.id);
	results = add(report, "lanes", json_object_new_array());
	sysfs_need(s.id, "exercise");
	group = await_settled(&s);
	if (!group)
		die("%s has not settled within %ld s; ibmpath status says why", s.id, seconds);
	s.armed = count_lanes(group, is_armed);
	if (!s.armed) {
		complain("%s has no armed lane; ibmpath doctor says why", s.id);
		return true;
	}
	if (!args->force)
		require_safety(group);

	if (!args->json)
		render_heading(group);
	for_each(lane, field(group, "lanes")) {
		json_object *result = is_armed(lane) ? append_object(results) : NULL;
		bool passed = !result || exercise_lane(&s, lane, result);

		if (result && !args->json)
			render_result(result);
		if (!passed)
			return false;
	}
	return true;
}

int exercise_command(const struct arguments *args)
{
	json_object *report = json_object_new_object(), *groups, *group, *reports;
	long seconds = DEFAULT_SECONDS;
	size_t exercised = 0;
	bool passed = true;

	if (args->operands.nr > 1)
		die_usage("exercise takes at most one name: a group's or a target's");
	if (args->timeout && !parse_number(args->timeout, 1, 86400, &seconds))
		die_usage("--timeout takes 1 to 86400 seconds");
	group = args->operands.nr ? find_group(args->operands.word[0]) : NULL;
	groups = field(group ? gather_groups(text_of(group, "id")) : gather_status(), "groups");
	if (!length(groups))
		die("there is no group to exercise; run ibmpath connect first");

	reports = add(report, "groups", json_object_new_array());
	for (size_t i = 0; passed && i < length(groups); i++) {
		passed = exercise_group(at(groups, i), args, seconds, append_object(reports));
		exercised += length(field(at(reports, i), "lanes"));
	}
	add_flag(report, "passed", passed && exercised);
	if (args->json)
		render_json(report);
	return flag_of(report, "passed") ? 0 : EXIT_TROUBLE;
}
