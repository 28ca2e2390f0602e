// SPDX-License-Identifier: GPL-2.0-only
/*
 * Envoys: short lanes on which a consumer settles its dead sessions with the target.
 * Each takes the path of an active lane, its carrier, and reaches the same peer.
 */
#include "mpath.h"

#define FIRST_ENVOY_PAUSE_MS	100
#define LAST_ENVOY_PAUSE_MS	10000

/**
 * ib_mpath_proof_offer() - undertake to seek the proof for a lane, should it die
 * @public: the lane, before it is ready
 * @realm: envoys can be expected to give it only beside lanes with the same number
 *
 * ib_mpath_proof_get() then returns this proof. The lane's connection is left
 * undisturbed for some seconds while it is wanted. May sleep.
 *
 * Return: a reference, to be kept until &ib_mpath_ops.dead at least; NULL without memory.
 */
struct ib_mpath_proof *ib_mpath_proof_offer(struct ib_mpath_lane *public, u32 realm)
{
	struct ib_mpath_proof *proof = kzalloc(sizeof(*proof), GFP_NOIO);
	struct mpath_lane *lane = to_lane(public);

	if (!proof)
		return NULL;
	refcount_set(&proof->users, 1);
	lane->offered = proof;
	lane->realm = realm;
	mpath_lane_record(lane, MPATH_FACT_PROVABLE);
	return proof;
}
EXPORT_SYMBOL_GPL(ib_mpath_proof_offer);

/**
 * ib_mpath_proof_report() - say what an envoy has found out. May sleep.
 * @proof: from ib_mpath_proof_offer(); may be NULL
 * @envoy: which
 * @finding: stands until the next report. IB_MPATH_ASKING does not undo IB_MPATH_BUSY
 */
void ib_mpath_proof_report(struct ib_mpath_proof *proof, struct ib_mpath_lane *envoy,
			   enum ib_mpath_finding finding)
{
	struct mpath_lane *lane = to_lane(envoy);

	if (!ib_mpath_proof_wanted(proof))
		return;
	if (finding == IB_MPATH_FINISHED) {
		WRITE_ONCE(proof->given, true);
		lane->proved_since = proof->wanted_since;
		mpath_lane_record(lane, MPATH_FACT_PROVED);
	} else if (finding == IB_MPATH_ASKING) {
		WRITE_ONCE(proof->asking, true);
	} else {
		WRITE_ONCE(proof->left_busy, finding == IB_MPATH_BUSY);
		WRITE_ONCE(proof->asking, false);
	}
	lane->group->ops->changed(lane->group->context);
}
EXPORT_SYMBOL_GPL(ib_mpath_proof_report);

static bool envoy_is_out(struct ib_mpath_group *group, const struct mpath_pair *pair)
{
	struct mpath_lane *lane;

	mpath_for_each_lane(lane, group)
		if (lane->public.envoy && lane->primary->pair == pair && !lane->death_seen)
			return true;
	return false;
}

/* One at a time between two ports. They do not wait for other logins: I/O waits for them. */
void mpath_envoys_send(struct ib_mpath_group *group)
{
	struct mpath_lane *carrier;
	struct mpath_pair *pair;
	unsigned long wait;

	if (!group->ops->envoy_due)
		return;
	mpath_for_each_lane(carrier, group) {
		if (READ_ONCE(carrier->state) != MPATH_ACTIVE)
			continue;
		/* After a migration, the path may end at a port that lacks the address. */
		pair = mpath_lane_path(carrier)->pair;
		if (pair->endpoint != carrier->primary->pair->endpoint ||
		    !mpath_path_offered(mpath_lane_path(carrier)) || envoy_is_out(group, pair))
			continue;
		wait = group->ops->envoy_due(&carrier->public);
		if (wait == MAX_JIFFY_OFFSET) {
			/* An envoy that is not yet closed hides its errand, which may fail. */
			if (pair->envoys.ms && !mpath_envoys_busy(group))
				pair->envoys.ms = 0;
		} else if (wait) {
			mpath_wake_at(group, jiffies + wait);
		} else if (!pair->envoys.ms || mpath_due(group, pair->envoys.until)) {
			mpath_lane_open_envoy(carrier);
		}
	}
}

/* Whether any is out, or due. */
bool mpath_envoys_busy(struct ib_mpath_group *group)
{
	struct mpath_lane *lane;

	if (!group->ops->envoy_due)
		return false;
	mpath_for_each_lane(lane, group) {
		enum mpath_lane_state state = READ_ONCE(lane->state);

		if (lane->public.envoy ? state != MPATH_CLOSED :
		    state == MPATH_ACTIVE && !group->ops->envoy_due(&lane->public))
			return true;
	}
	return false;
}

/* Its carrier speaks for the path, so only the next envoy suffers for it. */
void mpath_envoy_died(struct mpath_lane *envoy)
{
	struct mpath_pair *pair = envoy->primary->pair;

	pair->envoy_refused = envoy->blame == MPATH_BLAME_REFUSAL;
	if (test_bit(MPATH_FACT_READY, &envoy->facts))
		pair->envoys.until = jiffies;
	else if (mpath_back_off(&pair->envoys, FIRST_ENVOY_PAUSE_MS, LAST_ENVOY_PAUSE_MS,
				envoy->cause.text) && envoy->blame != MPATH_BLAME_NOBODY)
		mpath_warn(pair->group, "cannot settle a dead session from %s: %s\n", pair->name,
			   envoy->cause.text);
}
