// SPDX-License-Identifier: GPL-2.0-only
/* Recovery's place in the worker's steps, and what it shows in sysfs. */
#include <kunit/visibility.h>

#include "recovery.h"

static void init(struct ib_mpath_group *group)
{
	INIT_LIST_HEAD(&group_recovery(group)->proofs);
	group_recovery(group)->reset_began = jiffies - MPATH_RESET_PAUSE;
}

static bool update(struct ib_mpath_group *group)
{
	mpath_cm_proofs_update(group);
	mpath_recovery_send(group);
	return mpath_channel_reset_continue(group);
}

static bool settle(struct ib_mpath_group *group, bool as_planned)
{
	return !mpath_host_probe_send(group) && as_planned && !mpath_channel_reset_begin(group);
}

static void rescan(struct ib_mpath_group *group)
{
	group_recovery(group)->probe_pause.ms = 0;
}

static int open(struct mpath_lane *lane)
{
	struct ib_mpath_proof *proof = kzalloc(sizeof(*proof), GFP_KERNEL);

	if (!proof)
		return -ENOMEM;
	refcount_set(&proof->users, 1);
	lane_recovery(lane)->proof = proof;
	lane->info.first = mpath_first_login(lane->primary->pair);
	return 0;
}

static void follow(struct mpath_lane *lane)
{
	struct recovery_lane *rl = lane_recovery(lane);

	if (mpath_lane_in(lane, MPATH_WORKING))
		pair_recovery(lane->primary->pair)->scope = rl->scope;
	mpath_channel_follow(lane);
	mpath_host_probe_follow(lane);
	if (lane->info.recovery)
		mpath_recovery_follow(lane);
	if (test_and_clear_bit(MPATH_PROVED, &rl->flags))
		mpath_proof_count(lane->group, rl->proved_since);
}

static bool release(struct mpath_lane *lane)
{
	struct ib_mpath_proof *proof = lane_recovery(lane)->proof;

	if (mpath_session_needs_quiet(lane) ||
	    (!READ_ONCE(lane->primary->pair->port->leaving) && !mpath_login_may_end(lane)))
		return false;
	if (lane->cm.conn && !mpath_proof_offered(lane) &&
	    (proof->probed_host || ib_mpath_proof_wanted(proof)))
		mpath_cm_proof_begin(lane);
	return true;
}

static void free_lane(struct mpath_lane *lane)
{
	struct ib_mpath_proof *proof;

	mpath_for_each_proof(proof, lane->group)
		if (proof->relay.lane == lane)
			proof->relay.lane = NULL;
	mpath_channel_closed(lane);
	if (!mpath_proof_offered(lane))
		ib_mpath_proof_put(lane_recovery(lane)->proof);
}

/* Could I/O go on through a target adapter that is not known to be on this lane's host? */
static bool has_other_host(struct ib_mpath_group *group, const struct mpath_lane *lane)
{
	struct mpath_lane *other;
	struct mpath_path *path;

	mpath_for_each_lane(other, group)
		if (mpath_lane_in(other, MPATH_WORKING) && other->cm.conn &&
		    other->cm.conn->host != lane->cm.conn->host)
			return true;
	mpath_for_each_path(path, group)
		if (mpath_path_offered(path) && path->health == MPATH_UP &&
		    path->pair->target_guid && !mpath_pair_failing(path->pair) &&
		    !mpath_find_relay(group, path->pair->target_guid, 0))
			return true;
	return false;
}

/* Could it go on through an endpoint where this lane's session would not be found? */
static bool has_other_scope(struct ib_mpath_group *group, const struct mpath_lane *lane)
{
	struct mpath_pair *pair;

	mpath_for_each_pair(pair, group)
		if (pair->wanted && pair_recovery(pair)->scope &&
		    pair_recovery(pair)->scope != lane_recovery(lane)->scope)
			return true;
	return false;
}

/* Returns NULL, or why some write in doubt would get the timed hold. Sets *some if not all. */
static const char *timed_hold_cause(struct ib_mpath_group *group, bool *some)
{
	const struct mpath_lane *lane, *provable = NULL;
	const char *cause = NULL;

	mpath_for_each_lane(lane, group) {
		if (!mpath_lane_in(lane, MPATH_WORKING))
			continue;
		if (mpath_proof_lacking(lane))
			cause = mpath_proof_lacking(lane);
		else
			provable = lane;
	}
	*some = provable;
	if (cause || !provable)
		return cause;
	if (mpath_proof_offered(provable) && has_other_scope(group, provable))
		return "the endpoints are in different portal groups";
	if (!mpath_proof_offered(provable) && has_other_host(group, provable))
		return "the target's adapters are not known to be on one host";
	return NULL;
}

static void notes(struct ib_mpath_group *group, struct mpath_notes *notes)
{
	bool some;
	const char *cause = timed_hold_cause(group, &some);

	if (cause)
		mpath_note(notes, "timed-hold", NULL, NULL, "%s", cause);
}

static int show_fence_proof(struct ib_mpath_group *group, char *page)
{
	bool some;
	const char *cause = timed_hold_cause(group, &some);

	return sysfs_emit(page, "%s\n", !some ? "none" : cause ? "partial" :
			  group->private->login_phase ? "session" : "cm");
}

static int show_proofs(struct ib_mpath_group *group, char *page)
{
	return sysfs_emit(page, "%lu\n", group_recovery(group)->nr_given);
}

static struct attribute *attrs[] = {
	MPATH_FILE(fence_proof, 0444, show_fence_proof, NULL),
	MPATH_FILE(proofs, 0444, show_proofs, NULL),
	NULL
};

static const struct attribute_group attr_group = { .attrs = attrs };

const struct mpath_hooks mpath_recovery_hooks = {
	.group_size = sizeof(struct recovery_group),
	.pair_size = sizeof(struct recovery_pair),
	.lane_size = sizeof(struct recovery_lane),
	.login_grace = MPATH_LOGIN_QUIET,
	.attrs = &attr_group,
	.init = init,
	.update = update,
	.settle = settle,
	.rescan = rescan,
	.notes = notes,
	.open = open,
	.may_confirm = mpath_login_may_confirm,
	.may_kill = mpath_login_may_end,
	.follow = follow,
	.recovery_died = mpath_recovery_died,
	.release = release,
	.free = free_lane,
};
EXPORT_SYMBOL_IF_KUNIT(mpath_recovery_hooks);
