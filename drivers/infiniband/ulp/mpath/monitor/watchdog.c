// SPDX-License-Identifier: GPL-2.0-only
/*
 * One round of the watchdog: it samples a group's lanes, and carries out judge.c's verdicts.
 * It waits neither for an adapter nor for the console.
 */
#include "../base/trace.h"
#include "monitor.h"

#define LINGER_US	(100 * USEC_PER_MSEC)	/* stay alert this long after the last command */
#define MAX_IDLE_S	30
#define NEEDED_LATELY	(2 * HZ)

struct round {
	struct ib_mpath_group *group;
	struct mpath_monitor *monitor;
	const struct mpath_times *t;
	u64 next;			/* when the next is due, if no lane is alert */
	bool overdue;			/* some lane is ... */
	bool silent;			/* ... or is busy and gave no reply */
	bool news;			/* for other groups on a silent lane's path */
	unsigned int nr_lanes;
	struct mpath_watched *lanes[IB_MPATH_LANE_INDEXES];
};

static void probe(struct round *r, struct mpath_lane *lane, bool urgent)
{
	struct mpath_watched *w = to_watched(lane);
	u64 sent = ktime_get_ns();
	int err = r->group->ops->probe(&lane->public, urgent);

	w->doubted = false;
	if (err == -EAGAIN)
		return;
	if (err) {
		mpath_probes_asked(&w->probes, r->t->now);
		return;
	}
	w->sent++;
	mpath_cq_probed(lane);
	mpath_measure_probed(w, sent);
	mpath_probes_probed(&w->probes, r->t->now);
	trace_mpath_lane_probe(r->group, lane->public.id, urgent ? "urgent" : "routine");
}

static long load_of(const struct mpath_lane *lane)
{
	return atomic_long_read(&mpath_lane_load(lane)->pending);
}

/* What other lanes and pings have shown of the lane's path. */
static void observe_path(struct round *r, struct mpath_watched *w, bool heard)
{
	struct mpath_path *path = mpath_lane_path(&w->lane);
	struct mpath_shared_path *shared = path->shared;
	struct mpath_seen before = w->seen;

	if (heard)
		WRITE_ONCE(shared->heard, READ_ONCE(shared->heard) + 1);
	w->seen.path = path;
	w->seen.answers = atomic_read(&shared->answers);
	w->seen.heard = READ_ONCE(shared->heard);
	w->seen.doubts = READ_ONCE(shared->doubts);
	if (path != before.path)
		return;
	if (w->seen.answers != before.answers || w->seen.heard != before.heard)
		mpath_probes_path_heard(&w->probes, r->t, w->seen.answers != before.answers);
	w->doubted |= w->seen.doubts != before.doubts && !w->probes.unacked;
}

static void observe(struct round *r, struct mpath_lane *lane)
{
	struct mpath_watched *w = to_watched(lane);
	/* Pairs with reap(). */
	unsigned int reaps = smp_load_acquire(&lane->cq.reaps);
	unsigned int replies = READ_ONCE(lane->public.replies);
	unsigned int acks = READ_ONCE(lane->public.acks), sends = READ_ONCE(lane->info.sends);
	unsigned int answers = READ_ONCE(lane->public.answers);
	long load = load_of(lane);
	struct mpath_signs signs = {
		.acks = acks - w->seen.acks,
		.sent = sends != w->seen.sends,
		.replied = replies != w->seen.replies,
		.busy = load,
		.changed = load != w->seen.load ||
			   replies - w->seen.replies != answers - w->seen.answers_to_probes,
	};
	bool heard = signs.acks || signs.sent || signs.replied;

	if (!w->started)
		mpath_probes_start(&w->probes, r->t->now);
	w->started = true;
	/* More replies than probes: commands came and went between two rounds. */
	if (replies - w->seen.replies > w->probes.unanswered || signs.busy)
		r->monitor->alert_until = r->t->now + LINGER_US;
	/* With no ping to tell, a slow link is as silent as a dead one until a request ends. */
	if (lane->info.ethernet && (heard || !w->probes.unacked))
		w->transfer_time = mpath_window_transfer_time(&w->window, r->t->now, load);
	mpath_probes_observe(&w->probes, r->t, &signs);
	r->silent |= signs.busy && !signs.replied;
	w->seen.replies = replies;
	w->seen.acks = acks;
	w->seen.sends = sends;
	w->seen.answers_to_probes = answers;
	w->seen.load = load;
	w->probes.backlog = w->sent - answers;
	/* Applications that poll it may never leave it to us. The first may have begun earlier. */
	w->flushed |= w->flush_tried && reaps - w->seen.reaps >= 2;
	w->seen.reaps = reaps;

	observe_path(r, w, heard);
	if (mpath_apm_follow(w, r->t->now, signs.replied)) {
		observe_path(r, w, false);
		probe(r, lane, true);
		r->monitor->last_migration = r->t->now;
	}
	r->overdue |= mpath_probes_overdue(&w->probes, r->t);
}

static struct mpath_path *heading_for(const struct mpath_lane *lane)
{
	return lane->verb.kind == MPATH_VERB_MIGRATE ? lane->alternate : mpath_lane_path(lane);
}

/* Whether the worker wants it open, or did until @lately. */
static bool needed(const struct mpath_lane *lane, unsigned long lately)
{
	unsigned long until = READ_ONCE(to_watched(lane)->needed_until);

	return time_in_range_open(jiffies, until - 60 * HZ, until + lately);
}

/*
 * A path needs about one probe a second, so with N groups on it each sends one every N seconds.
 * They keep their own phases, or groups that were all heard at once would all pause at once.
 */
static u64 idle_time(const struct mpath_watched *w)
{
	const struct mpath_path *path = w->seen.path;
	u32 period = min(atomic_read(&path->shared->carriers), MAX_IDLE_S) * USEC_PER_SEC, past;

	if (period <= MPATH_IDLE_PROBE_US || READ_ONCE(path->health) != MPATH_UP ||
	    !mpath_lane_active(&w->lane) || needed(&w->lane, NEEDED_LATELY))
		return MPATH_IDLE_PROBE_US;
	div_u64_rem(w->probes.replied + MPATH_IDLE_PROBE_US + w->phase, period, &past);
	return MPATH_IDLE_PROBE_US + period - past;
}

static enum ib_mpath_price price_of(struct mpath_lane *lane)
{
	const struct ib_mpath_private_ops *ops = lane->group->private;

	if (READ_ONCE(lane->state) == MPATH_CHECKING)
		return IB_MPATH_NO_GAIN;
	if (ops->price)
		return ops->price(&lane->public);
	return load_of(lane) ? IB_MPATH_CHEAP : IB_MPATH_NO_GAIN;
}

static void gather_facts(const struct round *r, struct mpath_lane *lane, struct mpath_facts *facts)
{
	struct mpath_watched *w = to_watched(lane);
	u64 queue_ps = (u64)load_of(lane) * w->meter.cost;
	unsigned int i;

	*facts = (struct mpath_facts){
		.queue_time = div_u64(queue_ps, USEC_PER_SEC),
		.transfer_time = w->transfer_time,
		.last_migration = r->monitor->last_migration,
		.ack_timeout = div_u64(4096ULL << lane->cm.ack_timeout, NSEC_PER_USEC),
		.idle_time = idle_time(w),
		.needless = READ_ONCE(w->seen.path->pair->needless),
		.probe_soon = w->doubted || mpath_apm_wants_reply(w, r->t->now),
		.can_migrate = mpath_apm_can_migrate(lane),
		.port_down = !mpath_port_up(heading_for(lane)->pair->port),
	};
	if (w->probes.unacked && !facts->can_migrate &&
	    r->t->now - w->probes.waiting_since >= r->t->stall)
		facts->price = price_of(lane);
	/* Siblings matter only to a lane that waits, or when one of them does. */
	if (!r->overdue && !w->probes.unacked && !w->probes.unanswered && !w->probes.migrated)
		return;
	for (i = 0; i < r->nr_lanes; i++) {
		const struct mpath_probes *sibling = &r->lanes[i]->probes;

		if (r->lanes[i] == w)
			continue;
		facts->sibling_heard = max(facts->sibling_heard, sibling->heard);
		facts->sibling_replied = max(facts->sibling_replied, sibling->replied);
		facts->sibling_came_back = max(facts->sibling_came_back, sibling->came_back);
		facts->probe_soon |= mpath_probes_overdue(sibling, r->t);
	}
}

/* Says whether the worker waits for a probe that has yet to be sent. */
static bool owes_probe(struct mpath_lane *lane)
{
	struct mpath_watched *w = to_watched(lane);

	if (w->asked && (int)(w->seen.acks - w->asked_after) > 0) {
		w->asked = false;
		mpath_wake(lane->group);
	}
	return w->asked && w->sent == w->asked_after && !w->probes.unanswered;
}

/* Says whether a migration or an exercise waits for the lane. */
static bool follow_exercise(struct round *r, struct mpath_lane *lane)
{
	if (mpath_exercise_take(lane))
		mpath_apm_migrate(to_watched(lane), "an exercise");
	if (lane->verb.kind == MPATH_VERB_MIGRATE)
		return true;
	if (!mpath_exercise_awaited(lane))
		return false;
	/* There was no room for the first. */
	if (to_watched(lane)->sent == to_monitor(r->group)->exercise.probes)
		probe(r, lane, true);
	return true;
}

/*
 * A login left half done may harm the target. The lane has no I/O to replay, so its QP goes on
 * resending in case the path returns. On iWARP no probe can show that a long login's path works.
 */
static enum mpath_verdict spare_login(struct mpath_lane *lane, enum mpath_verdict verdict)
{
	const struct mpath_hooks *hooks = lane->group->hooks;
	bool spared;

	if (READ_ONCE(lane->state) != MPATH_CHECKING || !hooks)
		return verdict;
	spared = verdict == MPATH_REPLAY && READ_ONCE(lane->info.mid_login) &&
		 (time_before(jiffies, lane->cm.connected_at + hooks->login_grace) ||
		  (lane->public.iwarp && READ_ONCE(lane->info.awaits_disk)));
	assign_bit(MPATH_FLAG_SPARED, &lane->flags, spared);
	return spared ? MPATH_AVOID : verdict;
}

/* Silence counts against a lane only if it outlasts a flush of its CQ. */
static enum mpath_verdict confirm(struct mpath_watched *w, enum mpath_verdict verdict)
{
	if (verdict < MPATH_MIGRATE || w->flushed) {
		w->flush_tried = false;
		w->flushed = false;
		return verdict;
	}
	w->flush_tried = true;
	w->flushed = mpath_cq_flush(&w->lane);
	if (w->flushed)
		mpath_watchdog_wake(w->lane.group);
	return MPATH_AVOID;
}

/* The requests that it has go with a migration. Without one, the worker may replace the lane. */
static void leave_slow_path(struct mpath_watched *w, const struct mpath_facts *facts)
{
	struct mpath_lane *lane = &w->lane;

	w->apm.for_speed |= facts->can_migrate;
	if (facts->can_migrate)
		mpath_apm_migrate(w, "its path is slow");
	else if (!lane->verb.kind)
		mpath_lane_set_flag(lane, MPATH_FLAG_CRAWLS);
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
	if (state == MPATH_DRAINING && !load_of(lane) && !needed(lane, 0) && !awaited) {
		mpath_lane_kill(lane, MPATH_BLAME_NOBODY, "replaced");
		return false;
	}

	gather_facts(r, lane, &facts);
	w->apm.in_vain = mpath_migrated_in_vain(probes, r->t, &facts);
	verdict = spare_login(lane, mpath_judge(probes, r->t, &facts));
	if (!facts.port_down)
		verdict = confirm(w, verdict);
	if (verdict >= MPATH_LAST_CALL && probes->unacked)
		r->news |= mpath_shared_doubt(w->seen.path);
	if (verdict == MPATH_REPLAY) {
		if (facts.port_down)
			mpath_lane_kill(lane, MPATH_BLAME_PATH, "its port is down");
		else
			mpath_lane_kill(lane,
					probes->unacked ? MPATH_BLAME_PATH : MPATH_BLAME_OTHER,
					"no reply for %llu ms",
					div_u64(r->t->now - probes->replied, USEC_PER_MSEC));
		return false;
	}

	if (state == (verdict == MPATH_FINE ? MPATH_SUSPECT : MPATH_ACTIVE))
		mpath_lane_event(lane, verdict == MPATH_FINE ? MPATH_HEARD : MPATH_LATE);

	if (verdict == MPATH_MIGRATE) {
		mpath_apm_migrate(w, facts.port_down ? "its port is down" : "a probe was lost");
		r->monitor->last_migration = r->t->now;
	} else if (w->crawls) {
		leave_slow_path(w, &facts);
	} else if (lane->verb.kind != MPATH_VERB_MIGRATE &&
		   (verdict == MPATH_LAST_CALL || owes_probe(lane) ||
		    mpath_wants_probe(probes, r->t, &facts) ||
		    mpath_measure_wants_probe(&r->monitor->measure, w, r->t))) {
		probe(r, lane, verdict == MPATH_LAST_CALL);
	}
	w->doubted &= !probes->busy && !probes->unanswered;
	r->next = min3(r->next, probes->replied + facts.idle_time, mpath_window_due(&w->window));
	return probes->unacked || probes->unanswered || probes->migrated || facts.probe_soon ||
	       lane->apm == MPATH_APM_ARMING || w->asked || awaited || state == MPATH_DRAINING;
}

/* Returns how long to sleep. */
static u64 watch_lanes(struct round *r, u64 tick)
{
	struct mpath_monitor *monitor = r->monitor;
	struct ib_mpath_group *group = r->group;
	u64 now = r->t->now;
	struct mpath_lane *lane;
	bool alert = false;
	unsigned int i;

	for (i = 0; i < IB_MPATH_LANE_INDEXES; i++) {
		lane = rcu_dereference_check(to_lanes(group)->by_index[i],
					     lockdep_is_held(&group->watch_mutex));
		/* Pairs with change_state(). */
		if (!lane || !mpath_state_watched(smp_load_acquire(&lane->state)))
			continue;
		r->lanes[r->nr_lanes++] = to_watched(lane);
		observe(r, lane);
	}
	if (mpath_measure(&monitor->measure, r->lanes, r->nr_lanes, now, tick))
		group->ops->changed(group->context);
	mpath_cpus_update(group, r->lanes, r->nr_lanes, now);
	for (i = 0; i < r->nr_lanes; i++)
		alert |= check_lane(r, &r->lanes[i]->lane);
	if (alert || r->silent || (monitor->measure.timing && now < monitor->alert_until))
		return tick;
	/* Every busy lane has just replied, so none is due a probe sooner. */
	if (now < monitor->alert_until)
		return 2 * tick;
	return max(r->next, now + tick) - now;
}

/* Sets when the next round is due. Says whether other groups should look at their lanes. */
bool mpath_watchdog_round(struct ib_mpath_group *group, ktime_t now)
{
	struct mpath_monitor *monitor = to_monitor(group);
	struct mpath_times *t = &monitor->t;
	struct round r = { group, monitor, t };
	u64 sleep;

	lockdep_assert_held(&group->watch_mutex);
	/* Time that this host lost, in a pause or a long interrupt, is no lane's fault. */
	t->now += ktime_us_delta(min(now, ktime_add_us(monitor->due, mpath_tick(t))), monitor->ran);
	t->probe = (u64)mpath_tunable(group, IB_MPATH_PROBE_MS) * USEC_PER_MSEC;
	t->stall = (u64)mpath_tunable(group, IB_MPATH_STALL_MS) * USEC_PER_MSEC;
	t->replay = (u64)mpath_tunable(group, IB_MPATH_REPLAY_MS) * USEC_PER_MSEC;
	t->answer = (u64)ib_mpath_answer_ms(group) * USEC_PER_MSEC;
	r.next = t->now + MAX_IDLE_S * USEC_PER_SEC;

	/* Idle until shown otherwise, so that whatever happens from here on wakes us. */
	if (t->now >= monitor->alert_until)
		WRITE_ONCE(to_stripe(group)->watchdog_idle, true);
	/* Orders both flags before the round. Pairs with charge(). */
	smp_store_mb(group->watchdog_called, false);
	sleep = watch_lanes(&r, mpath_tick(t));
	WRITE_ONCE(monitor->quiet, t->now >= monitor->alert_until);
	if (sleep <= mpath_tick(t) || t->now < monitor->alert_until)
		WRITE_ONCE(to_stripe(group)->watchdog_idle, false);
	monitor->ran = now;
	monitor->due = ktime_add_us(now, sleep);
	return r.news;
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
