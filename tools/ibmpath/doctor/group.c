// SPDX-License-Identifier: GPL-2.0-only
/* What sysfs says of a group's health, and ibmpath accept. Nothing here asks the fabric. */
#include "../block/block.h"
#include "doctor.h"

/* A lane to a standby port is limited too, and that is how such targets work. */
static bool lacks_lun(const struct group *group)
{
	if (!find_by(group->notes, code, "limited"))
		return false;
	for_each_word(disk, group->disks) {
		struct lun_lanes lanes = disk_lanes(disk, lines_if_any);
		size_t unused = count_if(lane, lanes, streq(lane->role, "unused"));

		if (find_by(lanes, standing, "refused") || (unused && unused == lanes.nr))
			return true;
	}
	return false;
}

void read_group_state(struct storage *storage, const struct group *group)
{
	storage->id = group->id;
	storage->driver = "ib_mpath";
	storage->group = group;
	storage->disks = group->disks;
	storage->notes = group->notes;
	storage->conflicts = group->conflicts;
	storage->redundancy = group->redundancy;
	storage->expect = group_setting(group, "expect") ?: "auto";
	storage->losses = group->losses;
	storage->lacks_lun = lacks_lun(group);
	storage->works = count_if(lane, group->lanes,
				  streq(lane->state, "active") || streq(lane->state, "suspect"));
	for_each(point, group->single_points)
		append(storage->findings)->point = *point;
}

enum verdict group_verdict(const struct group *group)
{
	struct problems problems = {};
	struct storage storage = {};

	read_group_state(&storage, group);
	judge(&storage, &problems);
	return storage.verdict;
}

/* The rest only explain one of these. */
static bool is_forgotten(const struct note *loss, struct notes left)
{
	return !streq(loss->code, "cut-off") && !streq(loss->code, "drained") &&
	       !streq(loss->cause, "end") && !streq(loss->cause, "switch") &&
	       !find_by(left, reason, loss->reason);
}

int accept_command(const struct arguments *args)
{
	struct words accepted = {}, named = {};
	struct groups groups;

	if (args->operands.nr > 1)
		die_usage("accept takes at most one name: a disk's, a group's or a target's");
	groups = gather_named(&args->operands)->groups;
	for_each(group, groups)
		sysfs_need(group->id, "accept_losses");
	for_each(group, groups) {
		struct notes before = group->losses, left;
		int err = sysfs_write(group->id, "accept_losses", "1");

		if (err)
			die("cannot accept the losses of %s: %s", group->id, strerror(err));
		left = (gather_group(group->id) ?: group)->losses;
		for_each(loss, before)
			if (is_forgotten(loss, left))
				add_once(&accepted, loss->reason);
		for_each(loss, left)
			if (starts_with(loss->code, "port-"))
				add_once(&named, text_before(loss->reason, " "));
	}
	for_each_word(reason, accepted)
		printf("Accepted: %s.\n", reason);
	if (!accepted.nr && !named.nr)
		puts("There is no loss to accept.");
	if (!named.nr)
		return 0;
	complain("%s still counts, because the setting ports names it", abridged(named));
	advise("Take it out with ibmpath set GROUP ports=LIST, and in ibmpath.conf.");
	return EXIT_TROUBLE;
}
