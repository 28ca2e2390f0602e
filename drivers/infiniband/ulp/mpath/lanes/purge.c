// SPDX-License-Identifier: GPL-2.0-only
/*
 * Litter: channels on the target that no message of ours can name. A login whose
 * answer was lost leaves one, and so does an rdma_cm lane whose path stays dead.
 * Only a first login clears them, and it may close every other lane from its port.
 * So those are drained first, at a moment when that holds up no I/O.
 */
#include "mpath.h"

#define PURGE_TIME	(5 * HZ)
#define PURGE_PAUSE	(10 * HZ)

/**
 * ib_mpath_renewing() - whether the group may be without a lane by its own choice
 * @group: which
 *
 * Return: true for the moment in which its lanes are closed and opened again.
 */
bool ib_mpath_renewing(const struct ib_mpath_group *group)
{
	unsigned long began = READ_ONCE(group->purge_began);

	return time_in_range(jiffies, began, began + PURGE_TIME);
}
EXPORT_SYMBOL_GPL(ib_mpath_renewing);

void mpath_purge_init(struct ib_mpath_group *group)
{
	group->purge_began = jiffies - PURGE_PAUSE;
}

void mpath_note_litter(const struct mpath_lane *lane)
{
	struct mpath_pair *pair = lane->primary->pair;

	if (!lane->group->ops->sessions)
		pair->litter_below = max(pair->litter_below, lane->public.id + 1);
}

void mpath_note_login(const struct mpath_lane *lane)
{
	struct mpath_pair *pair = lane->primary->pair;

	pair->logged_in = true;
	if (lane->public.first)
		pair->clean_below = lane->public.id;
}

static bool can_spare(struct ib_mpath_group *group, const struct mpath_port *port)
{
	struct mpath_lane *lane;

	mpath_for_each_lane(lane, group)
		if (READ_ONCE(lane->state) == MPATH_ACTIVE && !mpath_lane_limited(lane) &&
		    lane->primary->pair->port != port)
			return true;
	return READ_ONCE(group->quiet);
}

static struct mpath_path *working_path(struct mpath_pair *pair)
{
	struct mpath_path *path;

	list_for_each_entry(path, &pair->paths, entry)
		if (mpath_path_offered(path) && path->health == MPATH_UP &&
		    !mpath_path_avoided(path))
			return path;
	return NULL;
}

/* For a group that has settled. Says whether a purge has begun. */
bool mpath_purge_begin(struct ib_mpath_group *group)
{
	struct mpath_pair *pair;

	mpath_for_each_pair(pair, group) {
		if (pair->litter_below <= pair->clean_below || pair->failing || !working_path(pair))
			continue;
		if (time_in_range(jiffies, group->purge_began, group->purge_began + PURGE_PAUSE) ||
		    !can_spare(group, pair->port)) {
			mpath_wake_at(group, jiffies + HZ);
			continue;
		}
		mpath_info(group, "logging in afresh from %s, to clear dead channels\n",
			   pair->name);
		WRITE_ONCE(group->purge_began, jiffies);
		pair->purging = true;
		mpath_wake(group);
		return true;
	}
	return false;
}

/* Says whether the port still has a lane. */
static bool drain_port(struct ib_mpath_group *group, const struct mpath_port *port)
{
	struct mpath_lane *lane;
	bool in_use = false;

	mpath_for_each_lane(lane, group) {
		if (lane->primary->pair->port != port)
			continue;
		if (mpath_lane_event(lane, MPATH_RETIRE))
			mpath_watchdog_wake(group);
		in_use |= mpath_lane_in(lane, MPATH_ALIVE);
	}
	return in_use;
}

/* Says whether a purge is under way, and other lanes must wait. */
bool mpath_purge_continue(struct ib_mpath_group *group)
{
	struct mpath_pair *pair;
	struct mpath_path *path;

	mpath_for_each_pair(pair, group) {
		if (!pair->purging)
			continue;
		path = working_path(pair);
		if (path && !mpath_due(group, group->purge_began + PURGE_TIME / 2) &&
		    drain_port(group, pair->port))
			return true;
		pair->purging = false;
		if (path)
			mpath_lane_open(group, path, NULL);
	}
	return false;
}
