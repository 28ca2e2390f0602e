// SPDX-License-Identifier: GPL-2.0-only
/*
 * The worker compares the lanes that exist with the lanes that should, and takes
 * the next step. Start-up, re-arming, failback, retuning and teardown are all
 * this one comparison. It never waits for the network.
 */
#include <linux/sched/mm.h>

#include "mpath.h"

#define FIRST_LOGIN_PAUSE_MS		100
#define LAST_LOGIN_PAUSE_MS		10000
#define FIRST_ALTERNATE_PAUSE_MS	30000
#define LAST_ALTERNATE_PAUSE_MS		3600000

/* From any context. */
void mpath_wake(struct ib_mpath_group *group)
{
	mod_delayed_work(mpath_wq, &group->worker, 0);
}

/* Says whether @when has come, and if not, has the worker run again by then. */
bool mpath_due(struct ib_mpath_group *group, unsigned long when)
{
	if (time_after_eq(jiffies, when))
		return true;
	if (time_before(when, group->next_run))
		group->next_run = when;
	return false;
}

/* Says whether the cause is news. */
static bool back_off(struct mpath_backoff *pause, unsigned int first_ms, unsigned int last_ms,
		     const char *cause)
{
	bool news = !pause->ms || strcmp(pause->why.text, cause);

	pause->ms = clamp(2 * pause->ms, first_ms, last_ms);
	pause->until = jiffies + msecs_to_jiffies(pause->ms);
	strscpy(pause->why.text, cause, sizeof(pause->why.text));
	return news;
}

static void forgo_alternates(struct mpath_pair *pair, const char *cause)
{
	if (pair->no_alternate)
		return;
	pair->no_alternate = true;
	pair->group->replan = true;
	if (back_off(&pair->alternate, FIRST_ALTERNATE_PAUSE_MS, LAST_ALTERNATE_PAUSE_MS, cause))
		mpath_warn(pair->group, "trying without alternates from " MPATH_PAIR_FORMAT ": %s\n",
			   mpath_pair_device(pair), pair->port->num, &pair->endpoint->gid, cause);
}

static void note_death(struct mpath_lane *lane)
{
	struct mpath_pair *pair = lane->primary->pair;
	struct ib_mpath_group *group = lane->group;
	bool served = test_bit(MPATH_FACT_READY, &lane->facts);

	lane->death_seen = true;
	group->orphan_migrations += lane->migrations;
	lane->migrations = 0;
	if (lane->blame == MPATH_BLAME_NOBODY)
		return;
	group->replan = true;
	if (lane->blame == MPATH_BLAME_ALTERNATE) {
		forgo_alternates(pair, lane->cause.text);
		return;
	}

	/* Refused without an alternate too, so that was not the reason. */
	if (!served && !lane->alternate) {
		pair->no_alternate = false;
		pair->alternate.ms = 0;
	}
	if (back_off(&pair->login, FIRST_LOGIN_PAUSE_MS, LAST_LOGIN_PAUSE_MS, lane->cause.text) ||
	    served)
		mpath_warn(group, "lane%u %s from " MPATH_PAIR_FORMAT ": %s\n", lane->public.id,
			   served ? "lost" : "cannot connect", mpath_pair_device(pair),
			   pair->port->num, &pair->endpoint->gid, lane->cause.text);

	group->lanes_lost += served;
	if (lane->blame == MPATH_BLAME_PATH)
		mpath_health_blame(mpath_lane_path(lane));
	if (served || lane->blame == MPATH_BLAME_PATH)
		mpath_health_sweep(group);
}

static void note_ready(struct mpath_lane *lane)
{
	struct mpath_path *primary = lane->primary, *alternate = lane->alternate;
	struct mpath_pair *pair = primary->pair;
	char reserve[32] = "no alternate";

	if (!mpath_lane_event(lane, MPATH_READY))
		return;
	lane->group->replan |= pair->login.ms != 0;
	pair->login.ms = 0;
	if (alternate)
		snprintf(reserve, sizeof(reserve), "alternate %u-%u", alternate->slid,
			 alternate->dlid);
	mpath_info(lane->group, "lane%u up from " MPATH_PAIR_FORMAT ": LIDs %u-%u, %s\n",
		   lane->public.id, mpath_pair_device(pair), pair->port->num, &pair->endpoint->gid,
		   primary->slid, primary->dlid, reserve);
}

static void follow_login(struct mpath_lane *lane)
{
	if (test_bit_acquire(MPATH_FACT_REP, &lane->facts) ||
	    test_bit_acquire(MPATH_FACT_REJ, &lane->facts)) {
		mpath_lane_accept(lane);
	} else if (!mpath_path_offered(lane->primary) || lane->primary->health == MPATH_DOWN) {
		mpath_lane_kill(lane, MPATH_BLAME_NOBODY, "its path has gone");
	} else if (mpath_due(lane->group, lane->next_doubt)) {
		/* A ping tells a dead path from a slow target long before ib_cm gives up. */
		mpath_health_doubt(lane->primary);
		lane->next_doubt = jiffies + HZ;
		mpath_due(lane->group, lane->next_doubt);
	}
}

/* Acts on what has been recorded about a lane. Says whether it can be freed. */
static bool follow_lane(struct mpath_lane *lane)
{
	struct mpath_pair *pair = lane->primary->pair;
	struct ib_mpath_group *group = lane->group;
	enum mpath_lane_state state;

	if (group->closing)
		mpath_lane_kill(lane, MPATH_BLAME_NOBODY, "disconnecting");
	else if (READ_ONCE(pair->port->leaving))
		mpath_lane_kill(lane, MPATH_BLAME_OTHER, "its adapter is being removed");

	if (READ_ONCE(lane->state) == MPATH_CONNECTING)
		follow_login(lane);
	if (READ_ONCE(lane->state) == MPATH_CHECKING && test_bit(MPATH_FACT_READY, &lane->facts))
		note_ready(lane);
	if (test_and_clear_bit(MPATH_FACT_UNARMABLE, &lane->facts))
		forgo_alternates(pair, "the QP took the alternate and did not arm");

	/* Pairs with change_state(), for the cause of death. */
	state = smp_load_acquire(&lane->state);
	if (READ_ONCE(lane->apm) == MPATH_APM_MIGRATED && !lane->migration_seen) {
		lane->migration_seen = true;
		lane->migrations++;
		mpath_health_blame(lane->primary);
		mpath_health_sweep(group);
	}
	if (state >= MPATH_DEAD && !lane->death_seen)
		note_death(lane);
	if (state != MPATH_CLOSED)
		return false;

	if (lane->has_index)
		mpath_lane_release_index(lane);
	return test_bit(MPATH_FACT_CM_OVER, &lane->facts) || !pair->wanted ||
	       (lane->alternate && !lane->alternate->pair->wanted);
}

/* One login at a time on a pair: the first may close all others, and targets dislike floods. */
static bool may_log_in(struct mpath_pair *pair)
{
	return !mpath_pair_lanes(pair, BIT(MPATH_CONNECTING)) &&
	       (!pair->login.ms || mpath_due(pair->group, pair->login.until));
}

/* A lane outside the plan: so that I/O can start, or to see whether a pair takes us again. */
static void open_trial_lanes(struct ib_mpath_group *group)
{
	struct mpath_path *path, *best;
	struct mpath_pair *pair;

	mpath_for_each_pair(pair, group) {
		bool needed = pair->login.ms || (!group->nr_planned && !ib_mpath_stripe_set(group));

		if (!needed || mpath_pair_lanes(pair, MPATH_ALIVE) || !may_log_in(pair))
			continue;
		best = NULL;
		list_for_each_entry(path, &pair->paths, entry)
			if (mpath_path_offered(path) && !path->in_sweep &&
			    path->health < (best ? best->health : MPATH_DOWN))
				best = path;
		if (best)
			mpath_lane_open(group, best, NULL);
	}
}

static struct mpath_lane *find_lane(struct ib_mpath_group *group, const struct mpath_planned *want)
{
	u8 lifetime = mpath_ib_lifetime(group, want->primary, want->alternate);
	struct mpath_lane *lane;

	mpath_for_each_lane(lane, group)
		if (!lane->planned && mpath_lane_has_future(lane) && lane->lifetime == lifetime &&
		    lane->primary == want->primary && lane->alternate == want->alternate)
			return lane;
	return NULL;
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
		else if (may_log_in(want->primary->pair))
			mpath_lane_open(group, want->primary, want->alternate);
		unfit += !lane || READ_ONCE(lane->state) != MPATH_ACTIVE ||
			 READ_ONCE(lane->apm) == MPATH_APM_LOADED;
	}
	return unfit;
}

/* Make before break: an unplanned lane stays for as long as a planned one is unfit. */
static void break_lanes(struct ib_mpath_group *group, unsigned int unfit)
{
	static const enum mpath_lane_state best_first[] = { MPATH_ACTIVE, MPATH_SUSPECT };
	struct mpath_lane *lane;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(best_first); i++) {
		list_for_each_entry_reverse(lane, &group->lanes, entry) {
			if (lane->planned || READ_ONCE(lane->state) != best_first[i])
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
		if (lane->has_index && !lane->planned)
			return false;
	mpath_for_each_pair(pair, group)
		if (pair->wanted && pair->outdated)
			return false;
	return group->nr_planned && !unfit && !mpath_health_sweeping(group) &&
	       !mpath_health_count(group, MPATH_HELD);
}

static void follow_lanes(struct ib_mpath_group *group, struct list_head *gone)
{
	struct mpath_lane *lane, *next, *heir = NULL;
	struct mpath_pair *pair;

	list_for_each_entry_safe(lane, next, &group->lanes, entry) {
		if (follow_lane(lane)) {
			list_move(&lane->entry, gone);
			mpath_lane_close(lane);
		} else if (mpath_lane_in(lane, MPATH_WORKING)) {
			heir = lane;
		}
	}
	if (heir) {
		heir->migrations += group->orphan_migrations;
		group->orphan_migrations = 0;
	}

	mpath_for_each_pair(pair, group) {
		if (pair->no_alternate && mpath_due(group, pair->alternate.until)) {
			pair->no_alternate = false;
			group->replan = true;
		}
	}
}

static void reconcile(struct ib_mpath_group *group, struct list_head *gone)
{
	unsigned int unfit;

	mpath_pairs_update(group);
	follow_lanes(group, gone);
	mpath_health_update(group);
	mpath_plan_update(group);

	unfit = make_lanes(group);
	open_trial_lanes(group);
	if (group->nr_planned)
		break_lanes(group, unfit);
	mpath_pairs_prune(group);

	group->settled = settled(group, unfit);
	if (group->settled)
		mpath_log_redundancy(group);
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
	delay = mpath_due(group, group->survey_due) ? 0 : group->next_run - jiffies;
	closed = group->closing && list_empty(&group->pairs);
	mutex_unlock(&group->mutex);

	list_for_each_entry_safe(lane, next, &gone, entry) {
		kobject_del(&lane->kobj);
		kobject_put(&lane->kobj);
	}
	memalloc_noio_restore(flags);

	/* This does nothing if a wake has come meanwhile. */
	if (closed)
		complete(&group->closed);
	else
		queue_delayed_work(mpath_wq, &group->worker, max(delay, 0L));
}
