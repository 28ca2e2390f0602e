// SPDX-License-Identifier: GPL-2.0-only
/*
 * Hot spots. When a lane stays slow, the switches and links that only slow lanes cross
 * are to blame, and for a while the plan prefers paths that avoid them.
 */
#include "plan.h"

/* It grows while the trouble lasts, or a lane that is slow everywhere would tour the fabric. */
#define FIRST_AVOID_MS	30000
#define LAST_AVOID_MS	960000

static bool crosses(const struct mpath_path *path, const struct mpath_part *part)
{
	struct mpath_parts *parts = &to_plan(path->pair->group)->parts;

	mpath_path_parts(path, parts);
	return mpath_parts_contain(parts, part);
}

/* How many lanes cross it; or 0 if one of them is not slow. */
static unsigned int slow_lanes_across(struct ib_mpath_group *group, const struct mpath_part *part)
{
	struct mpath_lane *lane;
	unsigned int count = 0;

	mpath_for_each_lane(lane, group) {
		if (!mpath_lane_in(lane, MPATH_WORKING) || !crosses(mpath_lane_path(lane), part))
			continue;
		if (mpath_lane_factor(lane) < MPATH_FACTOR_SLOW)
			return 0;
		count++;
	}
	return count;
}

static bool avoidable(const struct mpath_pair *pair, const struct mpath_part *part)
{
	const struct mpath_path *path;

	list_for_each_entry(path, &pair->paths, entry)
		if (path->listed && !crosses(path, part))
			return true;
	return false;
}

static void mark_hot(struct ib_mpath_group *group, const struct mpath_part *part)
{
	struct mpath_path *path;

	mpath_for_each_path(path, group) {
		if (!crosses(path, part))
			continue;
		path->hot = true;
		path->hot_until = to_plan(group)->hot.until;
	}
	group->replan = true;
}

static void blame(struct mpath_lane *lane)
{
	struct ib_mpath_group *group = lane->group;
	const struct mpath_pair *pair = lane->primary->pair;
	struct mpath_parts *parts = &to_plan(group)->suspects;
	unsigned int sharing = 1;
	struct mpath_part *part;

	/* Our own lanes may be all the crowd there is, and would be so anywhere. */
	mpath_path_parts(lane->primary, parts);
	for (part = parts->part; part < parts->part + parts->nr; part++)
		sharing = max(sharing, slow_lanes_across(group, part));
	if (mpath_lane_factor(lane) < sharing * MPATH_FACTOR_SLOW)
		return;

	if (!to_managed(lane)->hot)
		mpath_info(group, "lane%u is slow from %s: its weight is %u%%\n", lane->public.id,
			   pair->name, mpath_lane_weight(lane));
	to_managed(lane)->hot = true;
	mpath_back_off(&to_plan(group)->hot, FIRST_AVOID_MS, LAST_AVOID_MS, NULL);
	for (part = parts->part; part < parts->part + parts->nr; part++)
		if (slow_lanes_across(group, part) && avoidable(pair, part))
			mark_hot(group, part);
}

/* A path that cools is a candidate again, and draws a lane only if that lane's turns hot. */
void mpath_hotspots_update(struct ib_mpath_group *group)
{
	struct mpath_backoff *pause = &to_plan(group)->hot;
	struct mpath_lane *lane;
	struct mpath_path *path;

	if (pause->ms && time_after(jiffies, pause->until + msecs_to_jiffies(pause->ms)))
		pause->ms = 0;
	mpath_for_each_path(path, group)
		path->hot = path->hot && !mpath_due(group, path->hot_until);

	mpath_for_each_lane(lane, group) {
		to_managed(lane)->hot &= mpath_lane_factor(lane) >= MPATH_FACTOR_SLOW;
		if (test_and_clear_bit(MPATH_FLAG_HOT, &lane->flags) && to_managed(lane)->planned &&
		    mpath_lane_has_future(lane))
			blame(lane);
	}
}
