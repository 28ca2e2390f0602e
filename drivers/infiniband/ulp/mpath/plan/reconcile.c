// SPDX-License-Identifier: GPL-2.0-only
/* Opening the planned lanes that are missing, and retiring those that are not planned. */
#include <linux/random.h>

#include "plan.h"

/* Pings can fail where a login would not, so in the end one is tried anyway. */
#define LAST_RESORT (30 * HZ)
#define LOGIN_TURN_MS 50

static bool may_discover(struct ib_mpath_group *group)
{
	struct mpath_lane *lane;
	struct mpath_pair *pair;

	/* A dead lane's login phase may write the answer until that lane has been reaped. */
	mpath_for_each_lane(lane, group)
		if (!mpath_lane_released(lane))
			return false;
	mpath_for_each_pair(pair, group)
		if (pair->endpoint->served || to_logins(pair)->record == MPATH_LOGINS_REFUSED)
			return false;
	return true;
}

/* One login at a time between two ports: the first may close all others. */
bool mpath_may_log_in(struct mpath_pair *pair)
{
	struct mpath_lane *lane;

	if (pair->group->private->discovery && !may_discover(pair->group))
		return false;
	mpath_for_each_lane(lane, pair->group)
		if ((READ_ONCE(lane->state) == MPATH_CONNECTING ||
		     (READ_ONCE(lane->death.cause_pending) && !to_managed(lane)->teardown)) &&
		    mpath_same_ports(lane->primary->pair, pair))
			return false;
	return mpath_pause_over(pair->group, &to_logins(pair)->pause);
}
EXPORT_SYMBOL_GPL(mpath_may_log_in);

static unsigned long endpoints_with(struct ib_mpath_group *group, unsigned long states)
{
	unsigned long endpoints = 0;
	struct mpath_lane *lane;

	mpath_for_each_lane(lane, group)
		if (mpath_lane_in(lane, states) && !lane->transient &&
		    !(READ_ONCE(lane->state) == MPATH_CONNECTING &&
		      mpath_pair_failing(lane->primary->pair)))
			endpoints |= mpath_endpoint_bit(lane->primary->pair);
	return endpoints;
}

/* The consumer has turned down lanes for some of its work, and no planned lane does it all. */
static bool all_limited(struct ib_mpath_group *group)
{
	struct mpath_lane *lane;
	bool limited = false;

	mpath_for_each_lane(lane, group) {
		if (!mpath_lane_in(lane, MPATH_WORKING))
			continue;
		if (to_managed(lane)->planned && !mpath_lane_limited(lane))
			return false;
		limited |= mpath_lane_limited(lane);
	}
	return limited;
}

/* Some of the consumer's work can use no endpoint of the plan, so every way is worth a try. */
static bool plan_falls_short(struct ib_mpath_group *group)
{
	const struct mpath_plan *plan = to_plan(group);
	unsigned long endpoints;
	unsigned int i;

	if (!all_limited(group))
		return false;
	endpoints = plan->nr_lanes ? 0 : endpoints_with(group, MPATH_WORKING);
	for (i = 0; i < plan->nr_lanes; i++)
		endpoints |= mpath_endpoint_bit(plan->lanes[i].primary->pair);
	for (i = 0; i < plan->demand.nr_needs; i++)
		if (!(plan->demand.needs[i].usable & endpoints))
			return true;
	return false;
}

/* The consumer may act on what is unreachable, so that must not rest on an old failure. */
static void retry_logins(struct ib_mpath_group *group)
{
	struct mpath_pair *pair;

	mpath_for_each_pair(pair, group)
		if (to_logins(pair)->record == MPATH_LOGINS_FAIL)
			to_logins(pair)->pause.ms = 0;
}

/* Until its first path query is over, any of a pair's paths may cross a drained switch. */
static bool may_be_drained(const struct mpath_path *path)
{
	return mpath_path_avoided(path) || (!path->pair->queried && mpath_drains_need_routes());
}

static struct mpath_path *trial_path(struct mpath_pair *pair, bool desperate)
{
	struct mpath_path *path, *best = NULL;
	unsigned int equals = 0;

	list_for_each_entry(path, &pair->paths, entry) {
		if (!mpath_path_offered(path) || path->in_sweep ||
		    (!desperate && may_be_drained(path)))
			continue;
		/* The plan will keep this path if it can, so hosts must differ here too. */
		if (!best || path->health < best->health ||
		    (path->health == best->health && path->health != MPATH_DOWN &&
		     mpath_path_hash(path) < mpath_path_hash(best)))
			best = path;
		/* Of paths that are all down, any one. */
		else if (best->health == MPATH_DOWN && get_random_u32() % (++equals + 1) == 0)
			best = path;
	}
	if (!best || best->health != MPATH_DOWN || mpath_on_ethernet(best))
		return best;
	return mpath_health_all_down(pair->group) &&
	       mpath_due(pair->group, best->since + LAST_RESORT) ? best : NULL;
}

/* Only a login shows whether it works, or clears what a crash of ours left there. */
static bool in_question(struct mpath_pair *pair)
{
	const struct mpath_path *path = list_first_entry_or_null(&pair->paths, struct mpath_path,
								 entry);

	return mpath_pair_failing(pair) || !to_logins(pair)->ever ||
	       (path && mpath_on_ethernet(path) && path->health == MPATH_DOWN);
}

/* A path that dies in the middle of a login can lock every host out of LIO. */
static bool stayed_clean(const struct mpath_path *path)
{
	return path->health != MPATH_HELD || mpath_on_ethernet(path) ||
	       to_paths(path->pair->group)->in_need;
}

/* When every lane is late, only one on another pair can show that giving them up would help. */
static bool stalled(struct ib_mpath_group *group)
{
	struct mpath_plan *plan = to_plan(group);
	u32 patience_ms = mpath_tunable(group, IB_MPATH_REPLAY_MS) / 3;
	struct mpath_lane *lane;
	bool late = false;

	mpath_for_each_lane(lane, group)
		late |= READ_ONCE(lane->state) == MPATH_SUSPECT;
	late &= !ib_mpath_stripe_set(group);
	if (late && !plan->all_late)
		plan->all_late_since = jiffies;
	plan->all_late = late;
	return late && mpath_due(group, plan->all_late_since + msecs_to_jiffies(patience_ms));
}

/*
 * Lanes outside the plan: so that I/O can start or go on, for a pair that is in question, or
 * one for each endpoint that the consumer wants to see.
 */
static void open_trial_lanes(struct ib_mpath_group *group, bool falls_short)
{
	bool desperate = stalled(group) || falls_short;
	bool needy = desperate || (!to_plan(group)->nr_lanes && !ib_mpath_stripe_set(group));
	unsigned long unseen = to_plan(group)->demand.survey, bit;
	struct mpath_path *path;
	struct mpath_pair *pair;

	if (unseen)
		unseen &= ~endpoints_with(group, MPATH_ALIVE);
	mpath_for_each_pair(pair, group) {
		bit = unseen && !mpath_pair_failing(pair) ? unseen & mpath_endpoint_bit(pair) : 0;
		if (!(needy || bit || in_question(pair)) || mpath_pair_lanes(pair, MPATH_ALIVE) ||
		    !mpath_may_log_in(pair))
			continue;
		path = trial_path(pair, false);
		/* The plan falls back on drained paths too, but only on those known to work. */
		if ((!path || (path->health != MPATH_UP && !pair->answers_pings)) &&
		    (desperate || (needy && !group->replan)))
			path = trial_path(pair, true);
		if (!path || !(needy || bit || stayed_clean(path)) ||
		    !mpath_has_turn(group, LOGIN_TURN_MS))
			continue;
		mpath_lane_open(path, NULL);
		unseen &= ~bit;
	}
}

static bool could_be(const struct mpath_lane *lane, const struct mpath_planned *want)
{
	return !to_managed(lane)->planned && mpath_lane_has_future(lane) &&
	       lane->primary == want->primary && lane->alternate == want->alternate &&
	       lane->lifetime == mpath_lifetime(want->primary, want->alternate);
}

static struct mpath_lane *find_lane(struct ib_mpath_group *group, const struct mpath_planned *want)
{
	struct mpath_lane *lane;

	mpath_for_each_lane(lane, group)
		if (could_be(lane, want))
			return lane;
	return NULL;
}

/* That a CPU is no longer busy must not cost a reservation. */
static void keep_pinned(struct ib_mpath_group *group, const struct mpath_planned *want)
{
	struct mpath_lane *lane;

	if (!group->private->pinned || mpath_tunable(group, IB_MPATH_LANES))
		return;
	/* The reaper waits for a grace period before the consumer's part of a lane goes. */
	rcu_read_lock();
	mpath_for_each_lane(lane, group) {
		if (!could_be(lane, want) || !mpath_lane_in(lane, MPATH_WORKING) ||
		    !group->private->pinned(&lane->public))
			continue;
		to_managed(lane)->planned = true;
		mpath_wake_at(group, jiffies + 10 * HZ);
	}
	rcu_read_unlock();
}

/* The plan expects a new peer to bear migration. A lane without an alternate finds out. */
static void open_planned(const struct mpath_planned *want)
{
	bool unknown = want->alternate && mpath_peer_unknown(want->primary);

	if (!(unknown && mpath_peer_awaited(want->primary)) &&
	    mpath_has_turn(want->primary->pair->group, LOGIN_TURN_MS))
		mpath_lane_open(want->primary, unknown ? NULL : want->alternate);
}

/*
 * Opens the planned lanes that are missing. Returns how many are not yet fit for their job,
 * and adds the endpoints of the others to @served.
 */
static unsigned int make_lanes(struct ib_mpath_group *group, unsigned long *served)
{
	const struct mpath_plan *plan = to_plan(group);
	const struct mpath_planned *want;
	struct mpath_lane *lane;
	unsigned int unfit = 0;

	mpath_for_each_lane(lane, group)
		to_managed(lane)->planned = false;

	for (want = plan->lanes; want < plan->lanes + plan->nr_lanes; want++) {
		lane = find_lane(group, want);
		if (lane)
			to_managed(lane)->planned = true;
		else if (mpath_may_log_in(want->primary->pair))
			open_planned(want);
		if (!lane || !mpath_lane_active(lane) ||
		    (lane->alternate && READ_ONCE(lane->apm) < MPATH_APM_ARMED))
			unfit++;
		else if (plan->preferred | plan->demand.survey)
			*served |= mpath_endpoint_bit(want->primary->pair);
	}
	for (want = plan->lanes; want < plan->lanes + plan->nr_lanes; want++)
		keep_pinned(group, want);
	return unfit;
}

/* When the plan falls short, this lane may be the only one that serves some disk. */
static bool indispensable(const struct mpath_lane *lane)
{
	return !mpath_lane_limited(lane) ||
	       mpath_pair_lanes(lane->primary->pair, MPATH_WORKING) == 1;
}

/*
 * Make before break: an unplanned lane stays for as long as a planned one is unfit. So does one
 * to each preferred endpoint that is not yet @served, and to each that the consumer still surveys.
 */
static void break_lanes(struct ib_mpath_group *group, unsigned int unfit, unsigned long served,
			bool falls_short)
{
	static const enum mpath_lane_state best_first[] = { MPATH_ACTIVE, MPATH_SUSPECT };
	const struct mpath_plan *plan = to_plan(group);
	unsigned long keep = (plan->demand.survey | (unfit ? plan->preferred : 0)) & ~served, bit;
	struct mpath_lane *lane;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(best_first); i++) {
		list_for_each_entry_reverse(lane, &to_lanes(group)->list, entry) {
			if (to_managed(lane)->planned || READ_ONCE(lane->state) != best_first[i])
				continue;
			if (falls_short && indispensable(lane))
				continue;
			bit = keep ? keep & mpath_endpoint_bit(lane->primary->pair) : 0;
			if (bit)
				keep &= ~bit;
			else if (unfit)
				unfit--;
			else if (mpath_lane_event(lane, MPATH_RETIRE))
				mpath_watchdog_wake(group);
		}
	}
}

static bool settled(struct ib_mpath_group *group, unsigned int unfit)
{
	struct mpath_lane *lane;
	struct mpath_pair *pair;

	mpath_for_each_lane(lane, group)
		if (!test_bit(MPATH_FLAG_FREED, &lane->flags) && !to_managed(lane)->planned &&
		    !(READ_ONCE(lane->state) == MPATH_CONNECTING &&
		      mpath_pair_failing(lane->primary->pair)))
			return false;
	mpath_for_each_pair(pair, group)
		if (pair->wanted && pair->outdated)
			return false;
	return to_plan(group)->nr_lanes && !unfit && !mpath_health_sweeping(group) &&
	       !mpath_health_count(group, MPATH_HELD);
}

/* Says whether the lanes are as planned. */
bool mpath_reconcile(struct ib_mpath_group *group)
{
	unsigned long served = 0;
	unsigned int unfit = make_lanes(group, &served);
	bool falls_short = plan_falls_short(group);

	if (falls_short && !to_plan(group)->falls_short)
		retry_logins(group);
	to_plan(group)->falls_short = falls_short;
	open_trial_lanes(group, falls_short);
	if (to_plan(group)->nr_lanes)
		break_lanes(group, unfit, served, falls_short);
	return settled(group, unfit);
}
