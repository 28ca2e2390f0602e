// SPDX-License-Identifier: GPL-2.0-only
/*
 * Hot spots. When a lane stays slow, the switches and links that only slow lanes cross
 * are to blame, and for a while the plan prefers paths that avoid them. If the lane was
 * too slow to use, those paths serve only as alternates meanwhile.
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

static void mark_path(struct mpath_path *path, bool crawls)
{
	struct ib_mpath_group *group = path->pair->group;

	path->hot = true;
	path->crawls |= crawls;
	path->hot_until = to_plan(group)->hot.until;
	group->replan = true;
}

static void mark_hot(struct ib_mpath_group *group, const struct mpath_part *part, bool crawls)
{
	struct mpath_path *path;

	mpath_for_each_path(path, group)
		if (crosses(path, part))
			mark_path(path, crawls);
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
			mark_hot(group, part, false);
}

/* Another lane crosses it, and keeps pace. */
static bool cleared(const struct mpath_lane *slow, const struct mpath_part *part)
{
	struct mpath_lane *lane;

	mpath_for_each_lane(lane, slow->group)
		if (lane != slow && mpath_lane_in(lane, MPATH_WORKING) &&
		    !READ_ONCE(to_watched(lane)->lags) && crosses(mpath_lane_path(lane), part))
			return true;
	return false;
}

/* A port's cable stands for the switch behind it, and a link for those at its ends. */
static void name_slow_links(const struct mpath_path *path, const struct mpath_parts *suspects,
			    struct ib_mpath_why *why)
{
	const struct mpath_part *part;
	size_t at = 0, size = sizeof(why->text);

	for (part = suspects->part; part < suspects->part + suspects->nr; part++) {
		if (part->kind == MPATH_LINK && part->node)
			at += scnprintf(why->text + at, size - at, " or the link at 0x%016llx:%u",
					part->guid, part->port);
		else if (part->kind == MPATH_PORT)
			at += scnprintf(why->text + at, size - at, " or the cable of %s port",
					part->port ? "the target's" : "this host's");
	}
	if (at)
		memmove(why->text, why->text + strlen(" or "), at + 1 - strlen(" or "));
	else
		ib_mpath_refuse(why, "some link between LIDs %u and %u", path->slid, path->dlid);
}

/* The lane found that path too slow to use, and may have left it since. */
void mpath_hotspot_crawls(struct mpath_lane *lane, struct mpath_path *path)
{
	struct ib_mpath_group *group = lane->group;
	struct mpath_plan *plan = to_plan(group);
	struct mpath_parts *suspects = &plan->suspects;
	unsigned int i, nr;

	mpath_path_parts(path, suspects);
	for (i = 0, nr = suspects->nr, suspects->nr = 0; i < nr; i++)
		if (!cleared(lane, &suspects->part[i]))
			suspects->part[suspects->nr++] = suspects->part[i];
	name_slow_links(path, suspects, &path->pair->suspect);
	if (!path->hot)
		mpath_event(group, MPATH_EVENT_SLOW, 0, "lane%u was too slow from %s: suspect %s",
			    lane->public.id, path->pair->name, path->pair->suspect.text);

	mpath_back_off(&plan->hot, FIRST_AVOID_MS, LAST_AVOID_MS, NULL);
	path->pair->suspect_until = plan->hot.until;
	mark_path(path, path != mpath_lane_path(lane));
	for (i = 0; i < suspects->nr; i++)
		if (avoidable(path->pair, &suspects->part[i]))
			mark_hot(group, &suspects->part[i], true);
}

/* A path that cools is a candidate again, and takes no lane from another that is as good. */
void mpath_hotspots_update(struct ib_mpath_group *group)
{
	struct mpath_backoff *pause = &to_plan(group)->hot;
	struct mpath_lane *lane;
	struct mpath_pair *pair;
	struct mpath_path *path;

	if (pause->ms && time_after(jiffies, pause->until + msecs_to_jiffies(pause->ms)))
		pause->ms = 0;
	mpath_for_each_pair(pair, group)
		if (pair->suspect.text[0] && mpath_due(group, pair->suspect_until))
			pair->suspect.text[0] = '\0';
	mpath_for_each_path(path, group) {
		path->hot = path->hot && !mpath_due(group, path->hot_until);
		group->replan |= path->crawls && !path->hot;
		path->crawls &= path->hot;
	}

	mpath_for_each_lane(lane, group) {
		to_managed(lane)->hot &= mpath_lane_factor(lane) >= MPATH_FACTOR_SLOW;
		if (test_and_clear_bit(MPATH_FLAG_HOT, &lane->flags) && to_managed(lane)->planned &&
		    mpath_lane_has_future(lane))
			blame(lane);
		if (test_and_clear_bit(MPATH_FLAG_CRAWLS, &lane->flags) &&
		    mpath_lane_in(lane, MPATH_WORKING))
			mpath_hotspot_crawls(lane, mpath_lane_path(lane));
	}
}
