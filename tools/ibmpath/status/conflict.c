// SPDX-License-Identifier: GPL-2.0-only
/* A LUN that this host reaches twice, or that is two volumes: what is wrong, and what to do. */
#include "status.h"

#define AMBIGUOUS	"%s has no disk, since the endpoints show different volumes there"
#define DIFFERS		"%s is another volume at some endpoint, which its disk does not use"

/* The group that has this disk or SCSI device; or NULL if it is another driver's. */
static char *group_of(const char *other)
{
	const char *class = strchr(other, ':') ? "scsi_device" : "block";
	char *link = format("/sys/class/%s/%s", class, other), *path = realpath(link, NULL);
	char *name = path ? strstr(path, "/ib_mpath/group") : NULL;

	if (name)
		name = text_before(name + strlen("/ib_mpath/"), "/");
	free(path);
	free(link);
	return name;
}

static void explain_duplicate(struct conflict *conflict, const char *lun, const char *id)
{
	const char **reason = &conflict->reason, **remedy = &conflict->remedy;
	const char *other = conflict->other ?: "?";
	char *owner = group_of(other), *name, *end;

	name = format("%s%s%s", other, owner ? " of " : "", owner ?: "");
	if (!owner)
		end = format("Log the other initiator out of the LUN");
	else if (strcmp(owner, id))
		end = format("Disconnect %s", owner);
	else
		end = format("Unmap one of its two LUN numbers at the target");

	if (streq(conflict->kind, "withheld")) {
		*reason = format("%s has no disk, since this host has it as %s", lun, name);
		*remedy = format("%s, and the disk can be made. %s %s", end,
				 "For a trial beside the other, connect with --readonly.",
				 "duplicates=allow makes both writable, and risks corruption.");
	} else {
		*reason = format("%s is also %s, so this host has two writers for it", lun, name);
		*remedy = format("Writing through both can corrupt the data. %s%s.", end,
				 streq(conflict->kind, "shared") ? " now" :
				 " when you no longer need duplicates=allow");
	}
	free(end);
	free(name);
	free(owner);
}

/* Allocates the reason and the remedy of a conflict of the group with this ID. */
void explain_conflict(struct conflict *conflict, const char *id)
{
	char *lun = format("LUN %ld of %s", conflict->lun, id);

	if (conflict_is_of_volumes(conflict)) {
		conflict->reason = format(streq(conflict->kind, "ambiguous") ? AMBIGUOUS : DIFFERS,
					  lun);
		conflict->remedy = format("Map the same volumes at every endpoint, %s",
					  "or give each target a group of its own.");
	} else {
		explain_duplicate(conflict, lun, id);
	}
	free(lun);
}

bool conflict_is_diskless(const struct conflict *conflict)
{
	return streq(conflict->kind, "withheld") || streq(conflict->kind, "ambiguous");
}

/* A LUN is missing, or has two writers, until the admin does something. */
bool fails_start(const struct conflict *conflict)
{
	return conflict_is_diskless(conflict) || streq(conflict->kind, "shared");
}

bool conflict_is_of_volumes(const struct conflict *conflict)
{
	return streq(conflict->kind, "ambiguous") || streq(conflict->kind, "differs");
}

/* Conflicts in a row that have one remedy share its line. */
static bool ends_run(struct conflicts all, const struct conflict *conflict)
{
	return conflict + 1 == all.item + all.nr || strcmp(conflict[1].remedy, conflict->remedy);
}

void render_conflicts(struct conflicts conflicts)
{
	for_each(conflict, conflicts) {
		printf("  %s: %s\n", streq(conflict->kind, "shared") ? "CRITICAL" : conflict->kind,
		       conflict->reason);
		if (ends_run(conflicts, conflict))
			put_wrapped("    ", conflict->remedy);
	}
}

void complain_of_conflicts(struct conflicts conflicts)
{
	for_each(conflict, conflicts) {
		complain("%s%s", streq(conflict->kind, "shared") ? "CRITICAL: " : "",
			 conflict->reason);
		if (ends_run(conflicts, conflict))
			advise("%s", conflict->remedy);
	}
}
