// SPDX-License-Identifier: GPL-2.0-only
/*
 * The watchdog: it samples each lane's counters, and carries out judge.c's
 * verdicts. It is a real-time thread, because changing a QP may sleep and a
 * work item can be tens of milliseconds late under load.
 */
#include <linux/kthread.h>
#include <linux/sched/mm.h>

#include "../base/trace.h"
#include "monitor.h"

#define LINGER_US	(100 * USEC_PER_MSEC)	/* stay alert this long after the last command */
#define ARMING_CHECKS	8			/* replies that a lane has to arm in */

/* What the watchdog keeps through a round, and from one to the next. */
struct round {
	struct ib_mpath_group *group;
	struct mpath_times t;
	u64 last_migration;
	u64 alert_until;
	struct mpath_measure measure;
	bool overdue;			/* in this round, some lane is ... */
	bool silent;			/* ... or is busy and gave no reply */
	unsigned int nr_lanes;
	struct mpath_watched *lanes[IB_MPATH_LANE_INDEXES];
};

static void probe(struct round *r, struct mpath_lane *lane, bool urgent)
{
	struct mpath_watched *w = to_watched(lane);
	u64 sent = ktime_get_ns();
	int err = r->group->ops->probe(&lane->public, urgent);

	if (err == -EAGAIN)
		return;
	if (err) {
		mpath_probes_asked(&w->probes, r->t.now);
		return;
	}
	w->sent++;
	mpath_measure_probed(&r->measure, w, sent);
	mpath_probes_probed(&w->probes, r->t.now);
	trace_mpath_lane_probe(r->group, lane->public.id, urgent ? "urgent" : "routine");
}

static void note_migration(struct round *r, struct mpath_lane *lane, const char *cause)
{
	struct mpath_watched *w = to_watched(lane);
	u64 silence = r->t.now - w->probes.heard;

	mpath_probes_migrated(&w->probes, r->t.now);
	probe(r, lane, true);
	r->last_migration = r->t.now;
	atomic_long_inc(&to_monitor(r->group)->migrations);
	mpath_lane_set_apm(lane, MPATH_APM_MIGRATED);
	mpath_ib_migrated(lane);
	mpath_warn(r->group, "lane%u migrated from LIDs %u-%u to %u-%u: %s; silent for %llu ms\n",
		   lane->public.id, lane->primary->slid, lane->primary->dlid, lane->alternate->slid,
		   lane->alternate->dlid, cause, div_u64(silence, USEC_PER_MSEC));
}

static void apm_failed(struct mpath_lane *lane, const char *cause)
{
	if (mpath_lane_set_apm(lane, MPATH_APM_FAILED))
		mpath_warn(lane->group, "lane%u cannot migrate: %s\n", lane->public.id, cause);
}

static void check_arming(struct mpath_lane *lane)
{
	if (mpath_ib_armed(lane)) {
		mpath_lane_set_apm(lane, MPATH_APM_ARMED);
	} else if (++to_watched(lane)->arming_checks == ARMING_CHECKS) {
		set_bit(MPATH_FLAG_UNARMABLE, &lane->flags);
		apm_failed(lane, "its QP did not arm");
	}
}

static long load_of(const struct mpath_lane *lane)
{
	return atomic_long_read(&mpath_lane_load(lane)->pending);
}

static void observe(struct round *r, struct mpath_lane *lane)
{
	struct mpath_watched *w = to_watched(lane);
	unsigned int replies = READ_ONCE(lane->public.replies);
	unsigned int acks = READ_ONCE(lane->public.acks);
	bool replied = replies != w->seen_replies;

	if (!w->started)
		mpath_probes_start(&w->probes, r->t.now);
	w->started = true;
	/* More replies than probes: commands came and went between two rounds. */
	if (replies - w->seen_replies > w->probes.unanswered || load_of(lane))
		r->alert_until = r->t.now + LINGER_US;
	mpath_probes_observe(&w->probes, &r->t, acks - w->seen_acks, replied, load_of(lane));
	r->silent |= w->probes.busy && !replied;
	w->seen_replies = replies;
	w->seen_acks = acks;
	w->probes.backlog = w->sent - READ_ONCE(lane->public.answers);

	if (test_and_clear_bit(MPATH_FLAG_PATH_MIG, &lane->flags) && lane->alternate &&
	    lane->apm != MPATH_APM_MIGRATED)
		note_migration(r, lane, "an adapter began it");
	if (test_and_clear_bit(MPATH_FLAG_PATH_MIG_ERR, &lane->flags))
		apm_failed(lane, "the target's request to migrate did not match the alternate");
	if (replied && lane->apm == MPATH_APM_ARMING)
		check_arming(lane);
	if (lane->apm == MPATH_APM_LOADED && mpath_lane_may_arm(lane)) {
		mpath_lane_set_apm(lane, MPATH_APM_ARMING);
		mpath_ib_set_mig_state(lane, IB_MIG_REARM);
	}
	r->overdue |= mpath_probes_overdue(&w->probes, &r->t);
}

static void gather_facts(const struct round *r, const struct mpath_lane *lane,
			 struct mpath_facts *facts)
{
	struct mpath_watched *w = to_watched(lane);
	u64 queue_ps = (u64)load_of(lane) * w->meter.cost;
	unsigned int i;

	*facts = (struct mpath_facts){
		.queue_time = div_u64(queue_ps, USEC_PER_SEC),
		.last_migration = r->last_migration,
		.probe_soon = lane->apm == MPATH_APM_ARMING,
		.can_migrate = mpath_lane_spare(lane),
		.port_down = !mpath_port_up(mpath_lane_path(lane)->pair->port),
	};
	/* Siblings matter only to a lane that waits, or when one of them does. */
	if (!r->overdue && !w->probes.unacked && !w->probes.unanswered && !w->probes.migrated)
		return;
	for (i = 0; i < r->nr_lanes; i++) {
		const struct mpath_probes *sibling = &r->lanes[i]->probes;

		if (r->lanes[i] == w)
			continue;
		facts->sibling_heard = max(facts->sibling_heard, sibling->heard);
		facts->sibling_replied = max(facts->sibling_replied, sibling->replied);
		facts->probe_soon |= mpath_probes_overdue(sibling, &r->t);
	}
}

static bool needed(const struct mpath_lane *lane)
{
	unsigned long until = READ_ONCE(to_watched(lane)->needed_until);

	return time_in_range_open(jiffies, until - 60 * HZ, until);
}

/* Says whether the worker waits for a probe that has yet to be sent. */
static bool owes_probe(struct mpath_lane *lane)
{
	struct mpath_watched *w = to_watched(lane);

	if (w->asked && (int)(w->seen_acks - w->asked_after) > 0) {
		w->asked = false;
		mpath_wake(lane->group);
	}
	return w->asked && w->sent == w->asked_after && !w->probes.unanswered;
}

/* Says whether an exercise waits for the lane. */
static bool follow_exercise(struct round *r, struct mpath_lane *lane)
{
	if (mpath_exercise_due(lane)) {
		if (mpath_exercise_migrate(lane))
			apm_failed(lane, "the adapter refused");
		else
			note_migration(r, lane, "an exercise");
	}
	if (!mpath_exercise_awaited(lane))
		return false;
	/* There was no room for the first. */
	if (to_watched(lane)->sent == to_monitor(r->group)->exercise.probes)
		probe(r, lane, true);
	return true;
}

/*
 * A login left half done may harm the target. The lane has no I/O to replay, so its QP goes on
 * resending in case the path returns.
 */
static enum mpath_verdict spare_login(struct mpath_lane *lane, enum mpath_verdict verdict)
{
	const struct mpath_hooks *hooks = lane->group->hooks;
	bool spared;

	if (READ_ONCE(lane->state) != MPATH_CHECKING || !hooks)
		return verdict;
	spared = verdict == MPATH_REPLAY && READ_ONCE(lane->info.mid_login) &&
		 time_before(jiffies, lane->cm.connected_at + hooks->login_grace);
	assign_bit(MPATH_FLAG_SPARED, &lane->flags, spared);
	return spared ? MPATH_AVOID : verdict;
}

/* Says whether the lane needs another check soon. */
static bool check_lane(struct round *r, struct mpath_lane *lane)
{
	struct mpath_watched *w = to_watched(lane);
	enum mpath_lane_state state = READ_ONCE(lane->state);
	struct mpath_probes *probes = &w->probes;
	bool awaited = follow_exercise(r, lane);
	enum mpath_verdict verdict;
	struct mpath_facts facts;

	/* Pairs with charge(): a command that got in before the lane retired is seen here. */
	smp_mb();
	if (state == MPATH_DRAINING && !load_of(lane) && !needed(lane) && !awaited) {
		mpath_lane_kill(lane, MPATH_BLAME_NOBODY, "replaced");
		return false;
	}

	gather_facts(r, lane, &facts);
	verdict = spare_login(lane, mpath_judge(probes, &r->t, &facts));
	if (verdict == MPATH_REPLAY) {
		if (facts.port_down)
			mpath_lane_kill(lane, MPATH_BLAME_PATH, "its port is down");
		else
			mpath_lane_kill(lane,
					probes->unacked ? MPATH_BLAME_PATH : MPATH_BLAME_OTHER,
					"no reply for %llu ms",
					div_u64(r->t.now - probes->replied, USEC_PER_MSEC));
		return false;
	}

	if (state == (verdict == MPATH_FINE ? MPATH_SUSPECT : MPATH_ACTIVE))
		mpath_lane_event(lane, verdict == MPATH_FINE ? MPATH_HEARD : MPATH_LATE);

	if (verdict != MPATH_MIGRATE) {
		if (owes_probe(lane) || mpath_wants_probe(probes, &r->t, facts.probe_soon) ||
		    mpath_measure_wants_probe(&r->measure, w))
			probe(r, lane, false);
	} else if (mpath_ib_set_mig_state(lane, IB_MIG_MIGRATED)) {
		apm_failed(lane, "the adapter refused");
	} else {
		note_migration(r, lane, facts.port_down ? "its port is down" : "a probe was lost");
	}
	return probes->unacked || probes->unanswered || probes->migrated || facts.probe_soon ||
	       w->asked || awaited || state == MPATH_DRAINING;
}

/* One round. Returns how long to sleep. */
static u64 watch_lanes(struct round *r, u64 tick)
{
	struct ib_mpath_group *group = r->group;
	u64 next_probe = r->t.now + MPATH_IDLE_PROBE_US;
	struct mpath_lane *lane;
	bool alert = false;
	unsigned int i;

	guard(mutex)(&group->watch_mutex);
	r->nr_lanes = 0;
	r->overdue = false;
	r->silent = false;
	for (i = 0; i < IB_MPATH_LANE_INDEXES; i++) {
		lane = rcu_dereference_check(to_lanes(group)->by_index[i],
					     lockdep_is_held(&group->watch_mutex));
		/* Pairs with change_state(). */
		if (!lane || !mpath_state_watched(smp_load_acquire(&lane->state)))
			continue;
		r->lanes[r->nr_lanes++] = to_watched(lane);
		observe(r, lane);
	}
	mpath_measure(&r->measure, r->lanes, r->nr_lanes, r->t.now, tick);
	for (i = 0; i < r->nr_lanes; i++) {
		alert |= check_lane(r, &r->lanes[i]->lane);
		next_probe = min(next_probe, r->lanes[i]->probes.replied + MPATH_IDLE_PROBE_US);
	}
	if (alert || r->silent || (r->measure.timing && r->t.now < r->alert_until))
		return tick;
	/* Every busy lane has just replied, so none is due a probe sooner. */
	if (r->t.now < r->alert_until)
		return 2 * tick;
	return max(next_probe, r->t.now + tick) - r->t.now;
}

static int watchdog(void *data)
{
	struct round r = { .group = data };
	struct ib_mpath_group *group = data;
	ktime_t then = ktime_get(), now, wait;
	u64 tick = 0, sleep = 0;

	memalloc_noio_save();
	while (!kthread_should_stop()) {
		/* Time that this host lost, in a pause or a long interrupt, is no lane's fault. */
		now = ktime_get();
		r.t.now += min_t(u64, ktime_us_delta(now, then), sleep + tick);
		then = now;

		r.t.probe = (u64)mpath_tunable(group, IB_MPATH_PROBE_MS) * USEC_PER_MSEC;
		r.t.stall = (u64)mpath_tunable(group, IB_MPATH_STALL_MS) * USEC_PER_MSEC;
		r.t.replay = (u64)mpath_tunable(group, IB_MPATH_REPLAY_MS) * USEC_PER_MSEC;
		tick = min(r.t.probe, r.t.stall) / 2;

		/* Idle until shown otherwise, so that whatever happens from here on wakes us. */
		if (r.t.now >= r.alert_until)
			WRITE_ONCE(to_stripe(group)->watchdog_idle, true);
		/* Orders both flags before the round. Pairs with charge(). */
		smp_store_mb(group->watchdog_called, false);
		sleep = watch_lanes(&r, tick);
		WRITE_ONCE(to_monitor(group)->quiet, r.t.now >= r.alert_until);

		set_current_state(TASK_IDLE);
		if (READ_ONCE(group->watchdog_called))
			sleep = tick;
		if (sleep == tick || r.t.now < r.alert_until)
			WRITE_ONCE(to_stripe(group)->watchdog_idle, false);
		wait = ns_to_ktime(sleep * NSEC_PER_USEC);
		if (!kthread_should_stop())
			schedule_hrtimeout(&wait, HRTIMER_MODE_REL);
		__set_current_state(TASK_RUNNING);
	}
	return 0;
}

/* Has the worker woken when a probe beyond that number has been acknowledged. */
void mpath_watchdog_ask(struct mpath_lane *lane, unsigned int probes)
{
	struct mpath_watched *w = to_watched(lane);
	struct ib_mpath_group *group = lane->group;

	mutex_lock(&group->watch_mutex);
	/* Of two questions the earlier is answered first, and the other is then asked again. */
	if (!w->asked || (int)(probes - w->asked_after) < 0)
		w->asked_after = probes;
	w->asked = true;
	mutex_unlock(&group->watch_mutex);
	mpath_watchdog_wake(group);
}
EXPORT_SYMBOL_GPL(mpath_watchdog_ask);

int mpath_watchdog_start(struct ib_mpath_group *group)
{
	struct task_struct *task = kthread_run(watchdog, group, "ib_mpath/%u", group->dev.id);

	if (IS_ERR(task))
		return PTR_ERR(task);
	sched_set_fifo_low(task);
	group->watchdog = task;
	return 0;
}
