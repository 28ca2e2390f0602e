// SPDX-License-Identifier: GPL-2.0-only
/*
 * The watchdog: it samples each lane's counters, and carries out judge.c's
 * verdicts. It is a real-time thread, because changing a QP may sleep and a
 * work item can be tens of milliseconds late under load.
 */
#include <linux/kthread.h>
#include <linux/sched/mm.h>

#include "mpath.h"
#include "trace.h"

#define LINGER_US	(100 * USEC_PER_MSEC)	/* stay alert this long after the last command */
#define ARMING_CHECKS	8			/* replies that a lane has to arm in */

struct watch {
	struct ib_mpath_group *group;
	struct mpath_times t;
	u64 last_migration;
	u64 alert_until;
	struct mpath_measure measure;
	bool overdue;			/* in this round, some lane is ... */
	bool hushed;			/* ... or is busy and gave no reply */
	unsigned int nr_lanes;
	struct mpath_lane *lanes[IB_MPATH_LANE_INDEXES];
};

static void set_apm(struct mpath_lane *lane, enum mpath_apm apm)
{
	WRITE_ONCE(lane->apm, apm);
	trace_mpath_lane_apm(lane, apm == MPATH_APM_ARMED ? "armed" : "migrated");
	mpath_wake(lane->group);
}

static void probe(struct watch *w, struct mpath_lane *lane, bool urgent)
{
	u64 sent = ktime_get_ns();
	int err = w->group->ops->probe(&lane->public, urgent);

	if (err == -EAGAIN)
		return;
	if (err) {
		mpath_pulse_asked(&lane->pulse, w->t.now);
		return;
	}
	lane->probes++;
	mpath_measure_probed(&w->measure, lane, sent);
	mpath_pulse_probed(&lane->pulse, w->t.now);
	trace_mpath_lane_probe(lane, urgent ? "urgent" : "routine");
}

static void note_migration(struct watch *w, struct mpath_lane *lane, const char *cause)
{
	u64 silence = w->t.now - lane->pulse.heard;

	mpath_pulse_migrated(&lane->pulse, w->t.now);
	probe(w, lane, true);
	w->last_migration = w->t.now;
	atomic_long_inc(&w->group->migrations);
	set_apm(lane, MPATH_APM_MIGRATED);
	mpath_ib_migrated(lane);
	mpath_warn(w->group, "lane%u migrated from LIDs %u-%u to %u-%u: %s; silent for %llu ms\n",
		   lane->public.id, lane->primary->slid, lane->primary->dlid, lane->alternate->slid,
		   lane->alternate->dlid, cause, div_u64(silence, USEC_PER_MSEC));
}

static void stuck(struct mpath_lane *lane, const char *cause)
{
	if (lane->stuck)
		return;
	WRITE_ONCE(lane->stuck, true);
	mpath_warn(lane->group, "lane%u cannot migrate: %s\n", lane->public.id, cause);
	mpath_wake(lane->group);
}

static void check_arming(struct mpath_lane *lane)
{
	if (mpath_ib_armed(lane)) {
		set_apm(lane, MPATH_APM_ARMED);
	} else if (++lane->arming_checks == ARMING_CHECKS) {
		set_bit(MPATH_FACT_UNARMABLE, &lane->facts);
		stuck(lane, "its QP did not arm");
	}
}

static bool arming(const struct mpath_lane *lane)
{
	return lane->apm == MPATH_APM_LOADED && lane->rearmed && !lane->stuck;
}

static long load_of(const struct mpath_lane *lane)
{
	return atomic_long_read(&mpath_lane_gauge(lane)->load);
}

static void observe(struct watch *w, struct mpath_lane *lane)
{
	unsigned int replies = READ_ONCE(lane->public.replies);
	unsigned int acks = READ_ONCE(lane->public.acks);
	bool replied = replies != lane->seen_replies;

	if (!lane->watched)
		mpath_pulse_start(&lane->pulse, w->t.now);
	lane->watched = true;
	/* More replies than probes: commands came and went between two rounds. */
	if (replies - lane->seen_replies > lane->pulse.unanswered || load_of(lane))
		w->alert_until = w->t.now + LINGER_US;
	mpath_pulse_observe(&lane->pulse, &w->t, acks - lane->seen_acks, replied, load_of(lane));
	w->hushed |= lane->pulse.busy && !replied;
	lane->seen_replies = replies;
	lane->seen_acks = acks;
	lane->pulse.backlog = lane->probes - READ_ONCE(lane->public.answers);

	if (test_and_clear_bit(MPATH_FACT_PATH_MIG, &lane->facts) && lane->alternate &&
	    lane->apm != MPATH_APM_MIGRATED)
		note_migration(w, lane, "an adapter began it");
	if (test_and_clear_bit(MPATH_FACT_PATH_MIG_ERR, &lane->facts))
		stuck(lane, "the target's request to migrate did not match the alternate");
	if (replied && arming(lane))
		check_arming(lane);
	if (lane->apm == MPATH_APM_LOADED && !lane->rearmed && mpath_lane_may_arm(lane)) {
		lane->rearmed = true;
		mpath_ib_rearm(lane);
	}
	w->overdue |= mpath_pulse_overdue(&lane->pulse, &w->t);
}

static void survey_scene(const struct watch *w, const struct mpath_lane *lane,
			 struct mpath_scene *scene)
{
	u64 queue_ps = (u64)load_of(lane) * lane->meter.cost;
	unsigned int i;

	*scene = (struct mpath_scene){
		.queue_time = div_u64(queue_ps, USEC_PER_SEC),
		.last_migration = w->last_migration,
		.curious = arming(lane),
		.can_migrate = mpath_lane_reserve(lane),
		.port_down = !mpath_port_up(mpath_lane_path(lane)->pair->port),
	};
	/* Siblings matter only to a lane that waits, or when one of them does. */
	if (!w->overdue && !lane->pulse.unacked && !lane->pulse.unanswered && !lane->pulse.mending)
		return;
	for (i = 0; i < w->nr_lanes; i++) {
		const struct mpath_pulse *sibling = &w->lanes[i]->pulse;

		if (w->lanes[i] == lane)
			continue;
		scene->sibling_heard = max(scene->sibling_heard, sibling->heard);
		scene->sibling_replied = max(scene->sibling_replied, sibling->replied);
		scene->curious |= mpath_pulse_overdue(sibling, &w->t);
	}
}

/* As a carrier. */
static bool needed(const struct mpath_lane *lane)
{
	unsigned long until = READ_ONCE(lane->needed_until);

	return time_in_range_open(jiffies, until - 60 * HZ, until);
}

/* Says whether the worker waits for a probe that has yet to be sent. */
static bool owes_probe(struct mpath_lane *lane)
{
	if (lane->asked && (int)(lane->seen_acks - lane->asked_after) > 0) {
		lane->asked = false;
		mpath_wake(lane->group);
	}
	return lane->asked && lane->probes == lane->asked_after && !lane->pulse.unanswered;
}

/* Says whether an exercise waits for the lane. */
static bool tend_exercise(struct watch *w, struct mpath_lane *lane)
{
	if (mpath_exercise_due(lane)) {
		if (mpath_exercise_migrate(lane))
			stuck(lane, "the adapter refused");
		else
			note_migration(w, lane, "an exercise");
	}
	if (!mpath_exercise_awaited(lane))
		return false;
	/* There was no room for the first. */
	if (lane->probes == w->group->exercise.probes)
		probe(w, lane, true);
	return true;
}

/*
 * LIO takes no other login while it waits for the rest of one, and on Linux 6.1 it waits for
 * good. The lane has no I/O to replay, so its QP goes on resending in case the path returns.
 */
static enum mpath_verdict spare_login(struct mpath_lane *lane, enum mpath_verdict verdict)
{
	bool spared;

	if (READ_ONCE(lane->state) != MPATH_CHECKING)
		return verdict;
	spared = verdict == MPATH_REPLAY && READ_ONCE(lane->public.mid_login) &&
		 time_before(jiffies, lane->connected_at + MPATH_LOGIN_QUIET);
	assign_bit(MPATH_FACT_SPARED, &lane->facts, spared);
	return spared ? MPATH_AVOID : verdict;
}

/* Looks after one lane, and says whether it needs another look soon. */
static bool tend(struct watch *w, struct mpath_lane *lane)
{
	enum mpath_lane_state state = READ_ONCE(lane->state);
	struct mpath_pulse *pulse = &lane->pulse;
	bool awaited = tend_exercise(w, lane);
	enum mpath_verdict verdict;
	struct mpath_scene scene;

	/* Pairs with charge(): a command that got in before the lane retired is seen here. */
	smp_mb();
	if (state == MPATH_DRAINING && !load_of(lane) && !needed(lane) && !awaited) {
		mpath_lane_kill(lane, MPATH_BLAME_NOBODY, "replaced");
		return false;
	}

	survey_scene(w, lane, &scene);
	verdict = spare_login(lane, mpath_judge(pulse, &w->t, &scene));
	if (verdict == MPATH_REPLAY) {
		if (scene.port_down)
			mpath_lane_kill(lane, MPATH_BLAME_PATH, "its port is down");
		else
			mpath_lane_kill(lane, pulse->unacked ? MPATH_BLAME_PATH : MPATH_BLAME_OTHER,
					"no reply for %llu ms",
					div_u64(w->t.now - pulse->replied, USEC_PER_MSEC));
		return false;
	}

	if (state == (verdict == MPATH_FINE ? MPATH_SUSPECT : MPATH_ACTIVE))
		mpath_lane_event(lane, verdict == MPATH_FINE ? MPATH_HEARD : MPATH_LATE);

	if (verdict != MPATH_MIGRATE) {
		if (owes_probe(lane) || mpath_wants_probe(pulse, &w->t, scene.curious) ||
		    mpath_measure_wants_probe(&w->measure, lane))
			probe(w, lane, false);
	} else if (mpath_ib_migrate(lane)) {
		stuck(lane, "the adapter refused");
	} else {
		note_migration(w, lane, scene.port_down ? "its port is down" : "a probe was lost");
	}
	return pulse->unacked || pulse->unanswered || pulse->mending || scene.curious ||
	       lane->asked || awaited || state == MPATH_DRAINING;
}

/* One round. Returns how long to sleep. */
static u64 watch_lanes(struct watch *w, u64 tick)
{
	struct ib_mpath_group *group = w->group;
	u64 next_probe = w->t.now + MPATH_IDLE_PROBE_US;
	struct mpath_lane *lane;
	bool alert = false;
	unsigned int i;

	w->nr_lanes = 0;
	w->overdue = false;
	w->hushed = false;
	for (i = 0; i < IB_MPATH_LANE_INDEXES; i++) {
		lane = rcu_dereference_check(group->by_index[i],
					     lockdep_is_held(&group->watch_mutex));
		/* Pairs with change_state(). */
		if (!lane || !mpath_state_watched(smp_load_acquire(&lane->state)))
			continue;
		w->lanes[w->nr_lanes++] = lane;
		observe(w, lane);
	}
	mpath_measure(&w->measure, w->lanes, w->nr_lanes, w->t.now, tick);
	for (i = 0; i < w->nr_lanes; i++) {
		alert |= tend(w, w->lanes[i]);
		next_probe = min(next_probe, w->lanes[i]->pulse.replied + MPATH_IDLE_PROBE_US);
	}
	if (alert || w->hushed || (w->measure.timing && w->t.now < w->alert_until))
		return tick;
	/* Every busy lane has just replied, so none is due a probe sooner. */
	if (w->t.now < w->alert_until)
		return 2 * tick;
	return max(next_probe, w->t.now + tick) - w->t.now;
}

static int watchdog(void *data)
{
	struct watch w = { .group = data };
	struct ib_mpath_group *group = data;
	ktime_t then = ktime_get(), now, wait;
	u64 tick = 0, sleep = 0;

	memalloc_noio_save();
	while (!kthread_should_stop()) {
		/* Time that this host lost, in a pause or a long interrupt, is no lane's fault. */
		now = ktime_get();
		w.t.now += min_t(u64, ktime_us_delta(now, then), sleep + tick);
		then = now;

		w.t.probe = (u64)mpath_tunable(group, IB_MPATH_PROBE_MS) * USEC_PER_MSEC;
		w.t.stall = (u64)mpath_tunable(group, IB_MPATH_STALL_MS) * USEC_PER_MSEC;
		w.t.replay = (u64)mpath_tunable(group, IB_MPATH_REPLAY_MS) * USEC_PER_MSEC;
		tick = min(w.t.probe, w.t.stall) / 2;

		/* Idle until shown otherwise, so that whatever happens from here on wakes us. */
		if (w.t.now >= w.alert_until)
			WRITE_ONCE(group->watchdog_idle, true);
		/* Orders both flags before the round. Pairs with charge(). */
		smp_store_mb(group->watchdog_called, false);
		mutex_lock(&group->watch_mutex);
		sleep = watch_lanes(&w, tick);
		mutex_unlock(&group->watch_mutex);
		WRITE_ONCE(group->quiet, w.t.now >= w.alert_until);

		set_current_state(TASK_IDLE);
		if (READ_ONCE(group->watchdog_called))
			sleep = tick;
		if (sleep == tick || w.t.now < w.alert_until)
			WRITE_ONCE(group->watchdog_idle, false);
		wait = ns_to_ktime(sleep * NSEC_PER_USEC);
		if (!kthread_should_stop())
			schedule_hrtimeout(&wait, HRTIMER_MODE_REL);
		__set_current_state(TASK_RUNNING);
	}
	return 0;
}

/* From any context. */
void mpath_watchdog_wake(struct ib_mpath_group *group)
{
	/* The round that clears this sees what we call about. */
	smp_store_release(&group->watchdog_called, true);
	wake_up_process(group->watchdog);
}

/* Has the worker woken when a probe beyond that number has been acknowledged. */
void mpath_watchdog_ask(struct mpath_lane *lane, unsigned int probes)
{
	struct ib_mpath_group *group = lane->group;

	mutex_lock(&group->watch_mutex);
	/* Of two questions the earlier is answered first, and the other is then asked again. */
	if (!lane->asked || (int)(probes - lane->asked_after) < 0)
		lane->asked_after = probes;
	lane->asked = true;
	mutex_unlock(&group->watch_mutex);
	mpath_watchdog_wake(group);
}

int mpath_watchdog_start(struct ib_mpath_group *group)
{
	struct task_struct *task = kthread_run(watchdog, group, "ib_mpath/%u", group->dev.id);

	if (IS_ERR(task))
		return PTR_ERR(task);
	sched_set_fifo_low(task);
	group->watchdog = task;
	return 0;
}

void mpath_watchdog_stop(struct ib_mpath_group *group)
{
	kthread_stop(group->watchdog);
}
