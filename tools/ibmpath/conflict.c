// SPDX-License-Identifier: GPL-2.0-only
/* A LUN that this host reaches twice, or that is two volumes: what is wrong, and what to do. */
#include <stdio.h>

#include "ibmpath.h"

/* The group that has this disk or SCSI device; or NULL if it is another driver's. */
static char *group_of(const char *other)
{
	const char *class = strchr(other, ':') ? "scsi_device" : "block";
	char *link = format("/sys/class/%s/%s", class, other), *path = realpath(link, NULL);
	char *name = path ? strstr(path, "/ib_mpath/group") : NULL;

	if (name) {
		name += strlen("/ib_mpath/");
		name = format("%.*s", (int)strcspn(name, "/"), name);
	}
	free(path);
	free(link);
	return name;
}

static void add_made(json_object *object, const char *key, char *text)
{
	add_text(object, key, text);
	free(text);
}

static void explain_duplicate(json_object *conflict, const char *lun, const char *id)
{
	const char *other = text_of(conflict, "other");
	char *owner = group_of(other), *name, *end;

	name = format("%s%s%s", other, owner ? " of " : "", owner ?: "");
	if (!owner)
		end = format("Log the other initiator out of the LUN");
	else if (strcmp(owner, id))
		end = format("Disconnect %s", owner);
	else
		end = format("Unmap one of its two LUN numbers at the target");

	if (text_is(conflict, "kind", "withheld")) {
		add_made(conflict, "reason",
			 format("%s has no disk, since this host has it as %s", lun, name));
		add_made(conflict, "remedy",
			 format("%s, and the disk can be made. %s %s", end,
				"For a trial beside the other, connect with --readonly.",
				"duplicates=allow makes both writable, and risks corruption."));
	} else {
		add_made(conflict, "reason",
			 format("%s is also %s, so this host has two writers for it", lun, name));
		add_made(conflict, "remedy",
			 format("Writing through both can corrupt the data. %s%s.", end,
				text_is(conflict, "kind", "shared") ? " now" :
				" when you no longer need duplicates=allow"));
	}
	free(end);
	free(name);
	free(owner);
}

static void explain_volumes(json_object *conflict, const char *lun)
{
	add_made(conflict, "reason",
		 format(text_is(conflict, "kind", "ambiguous") ?
			"%s has no disk, since the endpoints show different volumes there" :
			"%s is another volume at some endpoint, which its disk does not use", lun));
	add_text(conflict, "remedy",
		 "Map the same volumes at every endpoint, or give each target a group of its own.");
}

/* Adds the reason and the remedy to a conflict of the group with this ID. */
void explain_conflict(json_object *conflict, const char *id)
{
	char *lun = format("LUN %s of %s", text_of(conflict, "lun"), id);

	if (conflict_is_of_volumes(conflict))
		explain_volumes(conflict, lun);
	else
		explain_duplicate(conflict, lun, id);
	free(lun);
}

bool conflict_is_of_volumes(json_object *conflict)
{
	return text_is(conflict, "kind", "ambiguous") || text_is(conflict, "kind", "differs");
}

/* Conflicts in a row that have one remedy share its line. */
static bool ends_run(json_object *conflicts, size_t i)
{
	return !text_is(at(conflicts, i + 1), "remedy", text_of(at(conflicts, i), "remedy"));
}

void render_conflicts(json_object *conflicts)
{
	for (size_t i = 0; i < length(conflicts); i++) {
		json_object *conflict = at(conflicts, i);

		printf("  %s: %s\n", text_is(conflict, "kind", "shared") ? "CRITICAL" :
		       text_of(conflict, "kind"), text_of(conflict, "reason"));
		if (ends_run(conflicts, i))
			put_wrapped("    ", text_of(conflict, "remedy"));
	}
}

void complain_of_conflicts(json_object *conflicts)
{
	for (size_t i = 0; i < length(conflicts); i++) {
		json_object *conflict = at(conflicts, i);

		complain("%s%s", text_is(conflict, "kind", "shared") ? "CRITICAL: " : "",
			 text_of(conflict, "reason"));
		if (ends_run(conflicts, i))
			advise("%s", text_of(conflict, "remedy"));
	}
}
