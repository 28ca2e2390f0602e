// SPDX-License-Identifier: GPL-2.0-only
/*
 * From a disk's notes, losses and redundancy to its problems and its verdict. One failure leaves
 * a note on every pair and lane that it touches, so those count only if no cause explains them.
 */
#include "doctor.h"

/* The disk that is being judged, and the problems that it has so far. */
struct trial {
	struct storage *storage;
	struct problems found;
};

enum verdict graver(enum verdict a, enum verdict b)
{
	static const int gravity[] = { [OK] = 0, [UNKNOWN] = 1, [WARNING] = 2, [CRITICAL] = 3 };

	return gravity[a] > gravity[b] ? a : b;
}

/* A port, a switch or a cable is known to be a single point. */
bool is_exposed(const struct storage *storage)
{
	return count_if(finding, storage->findings, !streq(finding->point.kind, "adapter"));
}

static struct problem *problem_of(struct problems *all, enum problem_kind kind, const char *key)
{
	struct problem *new;

	for_each(problem, *all)
		if (problem->kind == kind && streq(problem->key ?: "", key ?: ""))
			return problem;
	new = append(*all);
	*new = (struct problem){ .kind = kind, .key = key };
	return new;
}

/* It is a warning at least. The subject may be NULL. */
struct problem *add_problem(struct problems *all, enum problem_kind kind, const char *key,
			    const char *subject)
{
	struct problem *problem = problem_of(all, kind, key);

	problem->verdict = graver(problem->verdict, WARNING);
	if (subject)
		add_once(&problem->subjects, subject);
	return problem;
}

static bool is_failure(const struct problem *problem)
{
	return problem->kind >= PROBLEM_SWITCH && problem->kind <= PROBLEM_DEGRADED;
}

static bool has_failure(const struct trial *t)
{
	return count_if(problem, t->found, is_failure(problem));
}

/* A note on a pair reads "PORT to ENDPOINT: SIGN", and a loss of a port begins with it too. */
static const char *port_of(const struct note *note)
{
	return text_before(note->reason, " ");
}

static const char *sign_of(const struct note *note)
{
	const char *colon = strstr(note->reason, ": ");

	return colon ? colon + 2 : note->reason;
}

static const char *pair_of(const struct note *note)
{
	const char *colon = strstr(note->reason, ": ");

	return colon ? format("%.*s", (int)(colon - note->reason), note->reason) : note->reason;
}

static struct problem *add_noted(struct trial *t, enum problem_kind kind, const char *key,
				 const char *subject, const struct note *note)
{
	struct problem *problem = add_problem(&t->found, kind, key, subject);

	add_once(&problem->signs, sign_of(note));
	return problem;
}

/* With the note's own remedy. */
static void add_as_noted(struct trial *t, enum problem_kind kind, const char *subject,
			 const struct note *note)
{
	const char *remedy = *note->remedy ? note->remedy : NULL;

	add_noted(t, kind, format("%s %s", note->code, note->cause ?: "-"), subject,
		  note)->action = remedy;
}

/* The dead cable that leads to a local port or an endpoint, whose name ends its own; or NULL. */
static const struct note *cable_to(const struct trial *t, const char *end)
{
	for_each(loss, t->storage->losses)
		if (streq(loss->code, "cable-down") && loss->cause &&
		    streq((strrchr(loss->reason, ' ') ?: " ") + 1, end))
			return loss;
	return NULL;
}

/* A dead switch accounts for the ports that are cabled to it. */
static struct problem *add_end(struct trial *t, enum problem_kind kind, const char *end)
{
	const struct note *cable = cable_to(t, end);
	struct problem *problem;

	if (cable && streq(cable->cause, "switch")) {
		problem = add_problem(&t->found, PROBLEM_SWITCH, NULL, NULL);
		add_once(&problem->signs, format("port %s is cabled to it", end));
		return NULL;
	}
	problem = add_problem(&t->found, kind, NULL, end);
	if (cable)
		add_once(&problem->signs, format("there is no link on %s", cable->reason));
	return cable ? NULL : problem;
}

static void find_losses(struct trial *t)
{
	for_each(loss, t->storage->losses) {
		if (streq(loss->code, "switch-down"))
			add_problem(&t->found, PROBLEM_SWITCH, NULL, loss->reason);
		else if (streq(loss->code, "cable-down") && !loss->cause)
			add_problem(&t->found, PROBLEM_CABLE, NULL, loss->reason);
		else if (streq(loss->code, "port-gone"))
			add_problem(&t->found, PROBLEM_PORT_GONE, NULL, port_of(loss));
		else if (streq(loss->code, "port-down"))
			add_end(t, PROBLEM_PORT_DOWN, port_of(loss));
	}
}

static bool has_lane_to(const struct group *group, const char *endpoint)
{
	return count_if(lane, group->lanes,
			streq(lane->state, "active") && streq(lane->primary.endpoint, endpoint));
}

static bool is_cut_off(const struct trial *t, const char *endpoint)
{
	return count_if(loss, t->storage->losses,
			streq(loss->code, "cut-off") && streq(loss->subject, endpoint));
}

static bool says_unreached(const struct note *note)
{
	if (streq(note->code, "stale") || streq(note->code, "no-path"))
		return streq(note->cause, "no-record") ||
		       (!note->cause && streq(note->code, "no-path"));
	return streq(note->code, "no-route") || (streq(note->code, "no-login") && !note->cause);
}

static void take_unreached(struct trial *t, const struct note *note)
{
	struct problem *problem;

	if (is_cut_off(t, note->subject) || has_lane_to(t->storage->group, note->subject))
		return;
	problem = add_end(t, t->storage->works ? PROBLEM_ENDPOINT : PROBLEM_TARGET, note->subject);
	if (problem)
		add_once(&problem->signs, sign_of(note));
}

/* Any failure can leave these behind. */
static bool is_symptom(const struct note *note)
{
	return says_unreached(note) || streq(note->code, "paths-down") ||
	       streq(note->code, "no-port") || streq(note->code, "slow") ||
	       streq(note->code, "slow-path") || streq(note->cause, "dead-end");
}

/* A target that is shutting down refuses the logins that come before its ports close. */
static bool is_last_refusal(const struct trial *t, const struct note *note)
{
	return streq(note->cause, "no-target") && !t->storage->works &&
	       count_if(other, t->storage->notes,
			says_unreached(other) && streq(other->subject, note->subject));
}

static void take_cause(struct trial *t, const struct note *note)
{
	/* A port whose link has died unnoticed hears nothing from the SA. */
	bool is_silent = streq(note->cause, "no-sa");
	const char *code = note->code;

	if (says_unreached(note) && note->subject)
		take_unreached(t, note);
	else if (is_symptom(note) || is_last_refusal(t, note))
		return;
	else if (streq(note->cause, "no-guid"))
		add_noted(t, PROBLEM_PORT_DOWN, NULL, port_of(note), note)->action = note->remedy;
	else if (streq(code, "port-down") || (is_silent && cable_to(t, port_of(note))))
		add_end(t, PROBLEM_PORT_DOWN, port_of(note));
	else if (streq(code, "login-refused") || streq(code, "no-login"))
		add_as_noted(t, PROBLEM_REFUSED, note->subject, note);
	else if (streq(code, "session-down"))
		add_problem(&t->found, PROBLEM_SESSION, NULL, port_of(note));
	else if (is_silent)
		add_problem(&t->found, PROBLEM_SA, NULL, port_of(note));
	else if (streq(code, "stale") || streq(code, "no-path"))
		add_as_noted(t, PROBLEM_PAIR, pair_of(note), note);
	else
		add_as_noted(t, PROBLEM_NOTE, NULL, note);
}

static void take_symptom(struct trial *t, const struct note *note)
{
	if (streq(note->code, "paths-down"))
		add_noted(t, PROBLEM_PATHS, NULL, NULL, note);
	else if (streq(note->code, "no-port"))
		add_as_noted(t, PROBLEM_NO_PATH, NULL, note);
	else if (says_unreached(note) || streq(note->cause, "dead-end"))
		add_noted(t, PROBLEM_PAIR, NULL, pair_of(note), note);
	else
		add_as_noted(t, PROBLEM_NOTE, NULL, note);
}

static void find_troubles(struct trial *t)
{
	for_each(note, t->storage->notes)
		if (class_of(note) == NOTE_TROUBLE)
			take_cause(t, note);
	/* Of the symptoms, those that name a pair say the most. */
	for (int of_pairs = 1; of_pairs >= 0 && !has_failure(t); of_pairs--)
		for_each(note, t->storage->notes)
			if (class_of(note) == NOTE_TROUBLE && is_symptom(note) &&
			    says_unreached(note) == of_pairs)
				take_symptom(t, note);
	if (!t->storage->works && !has_failure(t))
		add_problem(&t->found, PROBLEM_NO_PATH, NULL, NULL);
}

/* What the admin has allowed is shown, and not held against the disk. */
static void find_conflicts(struct trial *t)
{
	for_each(conflict, t->storage->conflicts) {
		struct problem *problem;

		if (streq(conflict->kind, "allowed"))
			continue;
		problem = add_problem(&t->found, PROBLEM_CONFLICT,
				      format("%s %s", conflict->kind, conflict->remedy),
				      conflict->reason);
		problem->action = conflict->remedy;
		if (streq(conflict->kind, "shared"))
			problem->verdict = CRITICAL;
	}
}

static void find_lun_troubles(struct trial *t)
{
	const struct group *group = t->storage->group;
	const struct value *lasting = find_by(group->counters, name, "lasting_holds");

	if (lasting && !streq(lasting->text, "0"))
		add_problem(&t->found, PROBLEM_HOLD, NULL, NULL);
	if (group->conflicts.nr || !t->storage->works)
		return;
	if (t->storage->lacks_lun)
		add_as_noted(t, PROBLEM_NOTE, NULL, find_by(group->notes, code, "limited"));
	if (lacks_disks(group))
		add_problem(&t->found, PROBLEM_NO_DISK, NULL, NULL);
}

static enum verdict judge_level(const struct storage *storage)
{
	enum level level = level_named(storage->redundancy), wanted = level_named(storage->expect);

	if (!storage->works)
		return CRITICAL;
	if (wanted && level >= wanted)
		return OK;
	if (level == LEVEL_NONE)
		return CRITICAL;
	if (wanted || is_exposed(storage))
		return WARNING;
	return !level || find_by(storage->notes, code, "session-untraced") ? UNKNOWN : OK;
}

/* With no failure to explain it, the level is a problem of its own. */
static void explain_level(struct trial *t, enum verdict verdict)
{
	const struct storage *storage = t->storage;
	const struct note *degraded = find_by(storage->losses, code, "degraded");
	const struct note *drained = find_by(storage->losses, code, "drained");
	struct problem *problem;

	if (drained) {
		problem = problem_of(&t->found, PROBLEM_DRAINED, NULL);
		add_once(&problem->signs, drained->reason);
		if (degraded)
			add_once(&problem->signs, degraded->reason);
		problem->verdict = has_failure(t) ? OK : verdict;
	}
	if (has_failure(t))
		return;
	if (find_by(storage->notes, code, "paths-held") && (degraded || verdict != OK))
		add_problem(&t->found, PROBLEM_RECOVERING, NULL, NULL);
	else if (degraded && !drained)
		add_problem(&t->found, PROBLEM_DEGRADED, degraded->subject, degraded->subject);
	else if (verdict == OK || drained)
		return;
	else if (verdict == UNKNOWN)
		problem_of(&t->found, PROBLEM_UNTRACED, NULL)->verdict = verdict;
	else if (level_named(storage->expect))
		add_problem(&t->found, PROBLEM_EXPECTED, storage->expect,
			    storage->expect)->verdict = verdict;
	else
		add_problem(&t->found, PROBLEM_EXPOSED, NULL, NULL)->verdict = verdict;
}

static void merge(struct problems *all, const struct problem *own, const struct storage *storage)
{
	struct problem *problem = problem_of(all, own->kind, own->key);
	enum level level = level_named(storage->redundancy) ?: LEVEL_UNVERIFIED;

	problem->verdict = graver(problem->verdict, own->verdict);
	problem->action = problem->action ?: own->action;
	for_each_word(subject, own->subjects)
		add_once(&problem->subjects, subject);
	for_each_word(sign, own->signs)
		add_once(&problem->signs, sign);
	add_word(&problem->ids, storage->id);
	add_word(&problem->ids_at[storage->works ? level : LEVEL_STOPPED], storage->id);
}

/* Gives the storage its verdict, and adds its problems to those of the others. */
void judge(struct storage *storage, struct problems *all)
{
	enum verdict of_level = judge_level(storage);
	struct trial t = { storage, {} };

	find_losses(&t);
	find_troubles(&t);
	find_conflicts(&t);
	if (storage->group)
		find_lun_troubles(&t);
	explain_level(&t, of_level);

	storage->has_failure = has_failure(&t);
	storage->drained = find_by(storage->losses, code, "drained");
	storage->verdict = OK;
	for_each(problem, t.found) {
		if (is_failure(problem))
			problem->verdict = graver(problem->verdict, of_level);
		storage->verdict = graver(storage->verdict, problem->verdict);
		merge(all, problem, storage);
	}
}

static int by_gravity(const void *one, const void *other)
{
	const struct problem *a = one, *b = other;

	if (a->verdict != b->verdict)
		return graver(a->verdict, b->verdict) == a->verdict ? -1 : 1;
	return (int)a->kind - (int)b->kind ?: strcmp(a->key ?: "", b->key ?: "");
}

void sort_problems(struct problems *all)
{
	if (all->nr)
		qsort(all->item, all->nr, sizeof(*all->item), by_gravity);
}
