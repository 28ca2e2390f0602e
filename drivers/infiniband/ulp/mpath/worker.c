// SPDX-License-Identifier: GPL-2.0-only
/*
 * The worker compares the lanes that exist with the lanes that should, and takes
 * the next step. Start-up, re-arming, failback, retuning and teardown are all
 * this one comparison. It never waits for the network.
 */
#include <linux/random.h>
#include <linux/sched/mm.h>

#include "mpath.h"
#include "paths/drain.h"

/* Pings can fail where a login would not, so in the end one is tried anyway. */
#define LAST_RESORT (30 * HZ)

/* From any context. */
void mpath_wake(struct ib_mpath_group *group)
{
	mod_delayed_work(mpath_wq, &group->worker, 0);
}

/* From the worker: have it run again by then. */
void mpath_wake_at(struct ib_mpath_group *group, unsigned long when)
{
	if (time_before(when, group->next_run))
		group->next_run = when;
}

/* Says whether @when has come, and if not, has the worker run again by then. */
bool mpath_due(struct ib_mpath_group *group, unsigned long when)
{
	if (time_after_eq(jiffies, when))
		return true;
	mpath_wake_at(group, when);
	return false;
}

/* Says whether the cause is news. */
bool mpath_back_off(struct mpath_backoff *pause, unsigned int first_ms, unsigned int last_ms,
		    const char *cause)
{
	bool news = !pause->ms || strcmp(pause->why.text, cause);

	/* Failures within one pause are one failure. */
	if (!pause->ms || time_after_eq(jiffies, pause->until))
		pause->ms = clamp(2 * pause->ms, first_ms, last_ms);
	pause->until = jiffies + msecs_to_jiffies(pause->ms);
	strscpy(pause->why.text, cause, sizeof(pause->why.text));
	return news;
}

/* One login at a time between two ports: the first may close all others. */
bool mpath_may_log_in(struct mpath_pair *pair)
{
	struct mpath_lane *lane;

	mpath_for_each_lane(lane, pair->group)
		if ((READ_ONCE(lane->state) == MPATH_CONNECTING ||
		     (READ_ONCE(lane->cause_pending) && !lane->death_seen)) &&
		    mpath_same_ports(lane->primary->pair, pair))
			return false;
	return !pair->login.ms || mpath_due(pair->group, pair->login.until);
}

/* The consumer has turned down lanes for some of its work, and no planned lane does it all. */
static bool plan_falls_short(struct ib_mpath_group *group)
{
	struct mpath_lane *lane;
	bool limited = false;

	mpath_for_each_lane(lane, group) {
		if (!mpath_lane_in(lane, MPATH_WORKING))
			continue;
		if (lane->planned && !mpath_lane_limited(lane))
			return false;
		limited |= mpath_lane_limited(lane);
	}
	return limited;
}

/* Until its first survey is over, any of a pair's paths may cross a drained switch. */
static bool may_be_drained(const struct mpath_path *path)
{
	return mpath_path_avoided(path) || (!path->pair->surveyed && mpath_drains_need_routes());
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

	return pair->failing || !pair->logged_in ||
	       (path && mpath_on_ethernet(path) && path->health == MPATH_DOWN);
}

/* When every lane is late, only one on another pair can show that giving them up would help. */
static bool stalled(struct ib_mpath_group *group)
{
	u32 patience_ms = mpath_tunable(group, IB_MPATH_REPLAY_MS) / 3;
	struct mpath_lane *lane;
	bool late = false;

	mpath_for_each_lane(lane, group)
		late |= READ_ONCE(lane->state) == MPATH_SUSPECT;
	late &= !ib_mpath_stripe_set(group);
	if (late && !group->all_late)
		group->all_late_since = jiffies;
	group->all_late = late;
	return late && mpath_due(group, group->all_late_since + msecs_to_jiffies(patience_ms));
}

/* Lanes outside the plan: so that I/O can start or go on, or for a pair that is in question. */
static void open_trial_lanes(struct ib_mpath_group *group, bool falls_short)
{
	bool desperate = stalled(group) || falls_short;
	bool needy = desperate || (!group->nr_planned && !ib_mpath_stripe_set(group));
	struct mpath_path *path;
	struct mpath_pair *pair;

	mpath_for_each_pair(pair, group) {
		if (!(needy || in_question(pair)) || mpath_pair_lanes(pair, MPATH_ALIVE) ||
		    !mpath_may_log_in(pair))
			continue;
		path = trial_path(pair, false);
		/* The plan falls back on drained paths too, but only on those known to work. */
		if ((!path || (path->health != MPATH_UP && !pair->answers_pings)) &&
		    (desperate || (needy && !group->replan)))
			path = trial_path(pair, true);
		if (path)
			mpath_lane_open(group, path, NULL);
	}
}

static struct mpath_lane *find_lane(struct ib_mpath_group *group, const struct mpath_planned *want)
{
	u8 lifetime = mpath_lifetime(want->primary, want->alternate);
	struct mpath_lane *lane;

	mpath_for_each_lane(lane, group)
		if (!lane->planned && mpath_lane_has_future(lane) && lane->lifetime == lifetime &&
		    lane->primary == want->primary && lane->alternate == want->alternate)
			return lane;
	return NULL;
}

/* The plan expects a new peer to bear migration. A lane without an alternate finds out. */
static void open_planned(struct ib_mpath_group *group, const struct mpath_planned *want)
{
	if (!want->alternate || !mpath_peer_unknown(want->primary))
		mpath_lane_open(group, want->primary, want->alternate);
	else if (!mpath_peer_awaited(want->primary))
		mpath_lane_open(group, want->primary, NULL);
}

/* Opens the planned lanes that are missing. Returns how many are not yet fit for their job. */
static unsigned int make_lanes(struct ib_mpath_group *group)
{
	const struct mpath_planned *want;
	struct mpath_lane *lane;
	unsigned int unfit = 0;

	mpath_for_each_lane(lane, group)
		lane->planned = false;

	for (want = group->plan; want < group->plan + group->nr_planned; want++) {
		lane = find_lane(group, want);
		if (lane)
			lane->planned = true;
		else if (mpath_may_log_in(want->primary->pair))
			open_planned(group, want);
		unfit += !lane || READ_ONCE(lane->state) != MPATH_ACTIVE ||
			 READ_ONCE(lane->apm) == MPATH_APM_LOADED;
	}
	return unfit;
}

/* When the plan falls short, this lane may be the only one that serves some disk. */
static bool indispensable(const struct mpath_lane *lane)
{
	return !mpath_lane_limited(lane) ||
	       mpath_pair_lanes(lane->primary->pair, MPATH_WORKING) == 1;
}

/* Make before break: an unplanned lane stays for as long as a planned one is unfit. */
static void break_lanes(struct ib_mpath_group *group, unsigned int unfit, bool falls_short)
{
	static const enum mpath_lane_state best_first[] = { MPATH_ACTIVE, MPATH_SUSPECT };
	struct mpath_lane *lane;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(best_first); i++) {
		list_for_each_entry_reverse(lane, &group->lanes, entry) {
			if (lane->planned || READ_ONCE(lane->state) != best_first[i])
				continue;
			if (falls_short && indispensable(lane))
				continue;
			if (unfit)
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
		if (lane->has_index && !lane->planned &&
		    !(READ_ONCE(lane->state) == MPATH_CONNECTING && lane->primary->pair->failing))
			return false;
	mpath_for_each_pair(pair, group)
		if (pair->wanted && pair->outdated)
			return false;
	return group->nr_planned && !unfit && !mpath_health_sweeping(group) &&
	       !mpath_health_count(group, MPATH_HELD);
}

/* Says whether the lanes are as planned. */
static bool follow_plan(struct ib_mpath_group *group)
{
	unsigned int unfit = make_lanes(group);
	bool falls_short = plan_falls_short(group);

	open_trial_lanes(group, falls_short);
	if (group->nr_planned)
		break_lanes(group, unfit, falls_short);
	return !mpath_scout(group) && settled(group, unfit);
}

static void reconcile(struct ib_mpath_group *group, struct list_head *gone)
{
	mpath_pairs_update(group);
	mpath_lanes_follow(group, gone);
	mpath_remains_update(group);
	mpath_health_update(group);
	mpath_exercise_update(group);
	mpath_heat_update(group);
	mpath_plan_update(group);
	mpath_envoys_send(group);

	group->settled = !mpath_purge_continue(group) && follow_plan(group) &&
			 !mpath_purge_begin(group);
	mpath_pairs_prune(group);
	mpath_endpoints_update(group);
	mpath_surveys_await(group);
	mpath_report_redundancy(group);
}

void mpath_worker(struct work_struct *work)
{
	struct ib_mpath_group *group = container_of(work, struct ib_mpath_group, worker.work);
	unsigned int flags = memalloc_noio_save();
	struct mpath_lane *lane, *next;
	bool closed;
	long delay;
	LIST_HEAD(gone);

	mutex_lock(&group->mutex);
	group->next_run = jiffies + MAX_JIFFY_OFFSET;
	reconcile(group, &gone);
	delay = group->next_run - jiffies;
	closed = group->closing && list_empty(&group->pairs);
	mutex_unlock(&group->mutex);

	list_for_each_entry_safe(lane, next, &gone, entry) {
		if (lane->kobj.state_in_sysfs)
			kobject_del(&lane->kobj);
		kobject_put(&lane->kobj);
	}
	memalloc_noio_restore(flags);

	/* Queueing does nothing if a wake has come meanwhile. */
	if (closed)
		complete(&group->closed);
	else
		queue_delayed_work(mpath_wq, &group->worker, max(delay, 0L));
}
