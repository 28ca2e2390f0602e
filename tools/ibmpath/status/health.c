// SPDX-License-Identifier: GPL-2.0-only
/* What status and doctor both make of a group: its level, its notes and its disks. Pure. */
#include "status.h"

const char *const level_names[LEVELS] = { "stopped", "none", "unverified", "partial", "full" };

/* The first row that fits counts, and NULL fits any. What is not here is trouble. */
static const struct {
	const char *code, *cause;
	enum note_class class;
} classes[] = {
	{ NULL, "pending", NOTE_PASSING },
	{ "paths-held", NULL, NOTE_PASSING },
	{ "untried", NULL, NOTE_PASSING },
	{ "untraced", "no-sa", NOTE_TROUBLE },
	{ "untraced", "dead-end", NOTE_TROUBLE },
	/* Of the cabling, the fabric and the target. */
	{ NULL, "unused", NOTE_FACT },
	{ "untraced", NULL, NOTE_FACT },
	{ "adaptive", NULL, NOTE_FACT },
	{ "by-ip", NULL, NOTE_FACT },
	{ "routed", NULL, NOTE_FACT },
	{ "lmc-zero", NULL, NOTE_FACT },
	{ "no-alternate", NULL, NOTE_FACT },
	{ "unarmed", NULL, NOTE_FACT },
	{ "timed-hold", NULL, NOTE_FACT },
	{ "limited", NULL, NOTE_FACT },		/* but see lacks_lun */
	{ "ethernet", NULL, NOTE_FACT },
	{ "session-adaptive", NULL, NOTE_FACT },
	{ "session-untraced", NULL, NOTE_FACT },
	/* The admin's choices. */
	{ "apm-off", NULL, NOTE_FACT },
	{ "tracing-off", NULL, NOTE_FACT },
	{ "one-channel", "given-ext", NOTE_FACT },
};

/* Notes on what has failed, as against how the fabric is built. Each may cause the later ones. */
static const char *const failures[] = {
	"switch-down", "port-gone", "no-port", "port-down", "cable-down", "no-route", "no-path",
	"login-refused", "no-login", "paths-down", "narrow", "no-migration", "alternate-refused",
	"stale", "undrained", "slow-path", "slow", "paths-held", "degraded"
};

/* LEVEL_STOPPED if it is no level of redundancy. */
enum level level_named(const char *name)
{
	enum level level = LEVEL_FULL;

	while (level > LEVEL_STOPPED && !streq(name, level_names[level]))
		level--;
	return level;
}

enum note_class class_of(const struct note *note)
{
	for (size_t i = 0; i < ARRAY_SIZE(classes); i++)
		if ((!classes[i].code || streq(classes[i].code, note->code)) &&
		    (!classes[i].cause || streq(classes[i].cause, note->cause)))
			return classes[i].class;
	return NOTE_TROUBLE;
}

/* A port that has never worked may have no cable, which is news only if nothing else works. */
static const struct note *failure_among(struct notes notes, const char *code, bool unused)
{
	for_each(note, notes)
		if (streq(note->code, code) && !streq(note->cause, "pending") &&
		    streq(note->cause, "unused") == unused)
			return note;
	return NULL;
}

const struct note *first_failure(const struct group *group, bool unused)
{
	const struct note *note = NULL;

	for (size_t i = 0; !note && i < ARRAY_SIZE(failures); i++)
		note = failure_among(group->losses, failures[i], unused) ?:
		       failure_among(group->notes, failures[i], unused);
	/* A standby port has this note too, but only a LUN that no lane serves leaves none. */
	if (!note && streq(group->redundancy, "none"))
		note = failure_among(group->notes, "limited", unused);
	return note;
}

/* Under the stock tools or scan=manual, the admin decides which LUNs get a disk. */
bool lacks_disks(const struct group *group)
{
	return !group->disks.nr && !group->scanning && !group->conflicts.nr && !group->dropin &&
	       streq(group_setting(group, "scan"), "auto");
}
