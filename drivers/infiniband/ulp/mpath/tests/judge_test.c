// SPDX-License-Identifier: GPL-2.0-only
/* The judge in simulated time, with the default timers. */
#include "../monitor/judge.c"
#include "seeded.h"

#define MS	USEC_PER_MSEC
#define PROBE	(5 * MS)
#define STALL	(10 * MS)
#define REPLAY	(150 * MS)
#define SLOW	(5000 * MS)
#define TICK	(PROBE / 2)
#define NOTICE	(PROBE + 3 * TICK)	/* to find a busy lane quiet, with rounding to ticks */
#define LANES	3

struct lane {
	struct mpath_probes probes;
	bool busy;
	bool slow_disk;		/* its commands do not complete */
	bool armed;
	bool lost;		/* its path drops everything */
	bool alternate_lost;
	bool port_down;
	u64 queue_time;
	u64 mute_until;		/* the target's adapter acknowledges, and nothing replies */
	u64 mute_on_migration;

	unsigned int to_ack;
	unsigned int to_answer;
	unsigned int sent;
	enum mpath_verdict verdict;
	u64 avoided;		/* when each first happened, or 0 */
	u64 migrated;
	u64 killed;
};

struct world {
	struct mpath_times t;
	u64 last_migration;
	unsigned int nr;
	struct lane lanes[LANES];
};

static void deliver(struct world *w, struct lane *l)
{
	unsigned int acks = l->lost ? 0 : l->to_ack;
	bool replied = !l->lost && w->t.now >= l->mute_until &&
		       (l->to_answer || (l->busy && !l->slow_disk));

	l->to_ack -= acks;
	if (replied)
		l->to_answer = 0;
	mpath_probes_observe(&l->probes, &w->t, acks, replied, l->busy);
}

static void probe(struct world *w, struct lane *l)
{
	l->to_ack++;
	l->to_answer++;
	l->sent++;
	mpath_probes_probed(&l->probes, w->t.now);
}

static void obey(struct world *w, struct lane *l)
{
	struct mpath_facts facts = {
		.queue_time = l->queue_time,
		.last_migration = w->last_migration,
		.can_migrate = l->armed,
		.port_down = l->port_down,
	};
	struct lane *other;

	for (other = w->lanes; other < w->lanes + w->nr; other++) {
		if (other == l || other->killed)
			continue;
		facts.sibling_heard = max(facts.sibling_heard, other->probes.heard);
		facts.sibling_replied = max(facts.sibling_replied, other->probes.replied);
		facts.probe_soon |= mpath_probes_overdue(&other->probes, &w->t);
	}

	l->verdict = mpath_judge(&l->probes, &w->t, &facts);
	if (l->verdict == MPATH_AVOID && !l->avoided)
		l->avoided = w->t.now;
	if (l->verdict == MPATH_REPLAY) {
		l->killed = w->t.now;
	} else if (l->verdict == MPATH_MIGRATE) {
		l->migrated = w->t.now;
		l->armed = false;
		l->port_down = false;
		l->lost = l->alternate_lost;
		l->mute_until = w->t.now + l->mute_on_migration;
		w->last_migration = w->t.now;
		mpath_probes_migrated(&l->probes, w->t.now);
		probe(w, l);
	} else if (mpath_wants_probe(&l->probes, &w->t, facts.probe_soon)) {
		probe(w, l);
	}
}

static void run(struct world *w, u64 duration)
{
	u64 end = w->t.now + duration;
	struct lane *l;

	while (w->t.now < end) {
		w->t.now += TICK;
		for (l = w->lanes; l < w->lanes + w->nr; l++)
			if (!l->killed)
				deliver(w, l);
		for (l = w->lanes; l < w->lanes + w->nr; l++)
			if (!l->killed)
				obey(w, l);
	}
}

/* Armed and healthy lanes, the first of them busy. Returns the time. */
static u64 start(struct world *w, unsigned int nr)
{
	struct lane *l;

	*w = (struct world){ .t = { USEC_PER_SEC, PROBE, STALL, REPLAY }, .nr = nr };
	for (l = w->lanes; l < w->lanes + nr; l++) {
		mpath_probes_start(&l->probes, w->t.now);
		l->armed = true;
		l->busy = l == w->lanes || one_in(2);
		l->slow_disk = one_in(2);
	}
	run(w, between(1, 40) * TICK);
	return w->t.now;
}

static void assert_within(struct kunit *test, u64 when, u64 earliest, u64 slack)
{
	KUNIT_ASSERT_GE(test, when, earliest);
	KUNIT_ASSERT_LE(test, when, earliest + slack);
}

static void assert_untouched(struct kunit *test, const struct world *w, unsigned int first)
{
	for (; first < w->nr; first++) {
		KUNIT_ASSERT_EQ(test, w->lanes[first].avoided, 0);
		KUNIT_ASSERT_EQ(test, w->lanes[first].migrated, 0);
		KUNIT_ASSERT_EQ(test, w->lanes[first].killed, 0);
	}
}

static void test_slow_disk_is_no_fault(struct kunit *test)
{
	struct world *w = test->priv;

	start(w, 2);
	w->lanes[0].slow_disk = true;
	run(w, MPATH_SILENCE_LIMIT_US + USEC_PER_SEC);
	assert_untouched(test, w, 0);
}

/* A target that answers slowly and in order must not end up holding every probe. */
static void test_queued_probes_space_out_the_next(struct kunit *test)
{
	struct mpath_times t = { USEC_PER_SEC, PROBE, STALL, REPLAY };
	struct mpath_probes probes;

	mpath_probes_start(&probes, t.now);
	mpath_probes_observe(&probes, &t, 0, true, true);
	t.now += 20 * MS;
	KUNIT_EXPECT_TRUE(test, mpath_wants_probe(&probes, &t, false));
	probes.backlog = 2;
	KUNIT_EXPECT_FALSE(test, mpath_wants_probe(&probes, &t, false));
	t.now += 20 * MS;
	KUNIT_EXPECT_TRUE(test, mpath_wants_probe(&probes, &t, false));
}

static void test_no_room_for_a_probe_is_not_health(struct kunit *test)
{
	struct mpath_times t = { USEC_PER_SEC, PROBE, STALL, REPLAY };
	struct mpath_facts facts = {};
	struct mpath_probes probes;

	mpath_probes_start(&probes, t.now);
	mpath_probes_asked(&probes, t.now);
	t.now += REPLAY;
	facts.sibling_replied = t.now;
	KUNIT_EXPECT_EQ(test, mpath_judge(&probes, &t, &facts), MPATH_AVOID);
	t.now += MPATH_SILENCE_LIMIT_US;
	KUNIT_EXPECT_EQ(test, mpath_judge(&probes, &t, &facts), MPATH_REPLAY);
}

static void test_paused_target_has_until_the_limit(struct kunit *test)
{
	struct world *w = test->priv;
	u64 pause = start(w, 2);

	w->lanes[0].mute_until = U64_MAX;
	w->lanes[1].mute_until = U64_MAX;
	run(w, MPATH_SILENCE_LIMIT_US - 2 * TICK);
	assert_untouched(test, w, 0);
	/* Each holds one of the target's receives. */
	KUNIT_ASSERT_LE(test, w->lanes[0].to_answer, 8);

	run(w, USEC_PER_SEC);
	assert_within(test, w->lanes[0].killed, pause + MPATH_SILENCE_LIMIT_US, NOTICE);
	KUNIT_ASSERT_EQ(test, w->lanes[0].migrated, 0);
}

static void test_mute_lane_is_only_avoided(struct kunit *test)
{
	struct world *w = test->priv;
	struct lane *l = w->lanes;

	for_each_seed(6) {
		u64 pause = start(w, 2);

		l->mute_until = pause + 1000 * MS;
		run(w, 900 * MS);
		assert_within(test, l->avoided, pause + REPLAY, NOTICE);
		KUNIT_ASSERT_EQ(test, l->verdict, MPATH_AVOID);
		run(w, 200 * MS);
		KUNIT_ASSERT_EQ(test, l->verdict, MPATH_FINE);
		KUNIT_ASSERT_EQ(test, l->migrated, 0);
	}
}

static void test_silent_loss_migrates(struct kunit *test)
{
	struct world *w = test->priv;
	struct lane *l = w->lanes;

	for_each_seed(40) {
		u64 loss = start(w, between(1, LANES));

		/* Bytes queued ahead of the probe put the deadline off. */
		l->queue_time = one_in(2) ? 0 : between(1, 40) * MS;
		l->lost = true;
		run(w, 100 * MS);
		assert_within(test, l->migrated, loss + STALL + l->queue_time, NOTICE);
		KUNIT_ASSERT_TRUE(test, l->avoided > loss && l->avoided < l->migrated);
		KUNIT_ASSERT_EQ(test, l->verdict, MPATH_FINE);
		assert_untouched(test, w, 1);
	}
}

static void test_all_late_migrate_one_at_a_time(struct kunit *test)
{
	struct world *w = test->priv;
	unsigned int i, j;

	for_each_seed(40) {
		u64 loss = start(w, LANES), first = U64_MAX;
		bool helps = one_in(2);

		for (i = 0; i < LANES; i++) {
			w->lanes[i].lost = true;
			w->lanes[i].alternate_lost = !helps;
		}
		run(w, 2 * REPLAY);
		for (i = 0; i < LANES; i++) {
			assert_within(test, w->lanes[i].migrated, loss + STALL,
				      NOTICE + (helps ? 1 : LANES) * STALL);
			KUNIT_ASSERT_EQ(test, w->lanes[i].killed, 0);
			first = min(first, w->lanes[i].migrated);
		}
		/* The others may follow at once only if it helped the first. */
		for (i = 0; i < LANES; i++) {
			s64 a = w->lanes[i].migrated;

			for (j = 0; j < i; j++)
				KUNIT_ASSERT_GE(test, abs(a - (s64)w->lanes[j].migrated),
						helps ? a == first : STALL);
		}
	}
}

static void test_fast_replay_beside_a_live_sibling(struct kunit *test)
{
	struct world *w = test->priv;
	struct lane *l = w->lanes;

	for_each_seed(20) {
		u64 loss = start(w, between(2, LANES));
		bool armed = one_in(2);

		l->armed = armed;
		l->lost = true;
		l->alternate_lost = true;
		run(w, 2 * REPLAY);
		KUNIT_ASSERT_EQ(test, l->migrated != 0, armed);
		assert_within(test, l->killed, max(loss, l->migrated) + STALL + REPLAY, NOTICE);
		assert_untouched(test, w, 1);
	}
}

static void test_slow_replay_when_none_is_alive(struct kunit *test)
{
	struct world *w = test->priv;
	unsigned int nr, i;

	for (nr = 1; nr <= LANES; nr++) {
		u64 loss = start(w, nr);

		for (i = 0; i < nr; i++) {
			w->lanes[i].armed = false;
			w->lanes[i].lost = true;
		}
		run(w, SLOW + REPLAY);
		for (i = 0; i < nr; i++)
			assert_within(test, w->lanes[i].killed, loss + SLOW + STALL, 2 * NOTICE);
	}
}

/* The target resends only when its own ACK timer fires: 4.096 us << 16. */
static void test_target_may_stall_after_migration(struct kunit *test)
{
	struct world *w = test->priv;
	struct lane *l = w->lanes;

	for_each_seed(12) {
		start(w, between(1, LANES));
		l->lost = true;
		l->mute_on_migration = 268 * MS;
		run(w, 250 * MS);
		KUNIT_ASSERT_NE(test, l->migrated, 0);
		KUNIT_ASSERT_EQ(test, l->verdict, MPATH_AVOID);
		run(w, 100 * MS);
		KUNIT_ASSERT_EQ(test, l->verdict, MPATH_FINE);
	}
}

static void test_migrated_lane_must_reply_in_the_end(struct kunit *test)
{
	struct world *w = test->priv;
	struct lane *l = w->lanes;

	start(w, 2);
	l->lost = true;
	l->mute_on_migration = 10 * SLOW;
	run(w, SLOW + REPLAY);
	assert_within(test, l->killed, l->migrated + SLOW, NOTICE);
}

static void test_port_down_does_not_wait(struct kunit *test)
{
	struct world *w = test->priv;
	u64 down = start(w, 2);

	w->lanes[0].port_down = true;
	w->lanes[1].port_down = true;
	w->lanes[1].armed = false;
	run(w, TICK);
	KUNIT_EXPECT_EQ(test, w->lanes[0].migrated, down + TICK);
	KUNIT_EXPECT_EQ(test, w->lanes[1].killed, down + TICK);
}

static void test_quiet_when_idle_or_making_progress(struct kunit *test)
{
	struct world *w = test->priv;
	struct lane *idle = &w->lanes[0], *working = &w->lanes[1];
	unsigned int second;

	start(w, 2);
	idle->busy = false;
	working->busy = true;
	working->slow_disk = false;
	run(w, TICK);
	working->sent = 0;
	for (second = 0; second < 5; second++) {
		idle->sent = 0;
		run(w, USEC_PER_SEC);
		KUNIT_ASSERT_LE(test, idle->sent, 1);
	}
	KUNIT_ASSERT_EQ(test, working->sent, 0);

	/* That is still enough to find a loss. */
	idle->lost = true;
	run(w, USEC_PER_SEC + STALL + NOTICE);
	KUNIT_ASSERT_NE(test, idle->migrated, 0);
}

static int init(struct kunit *test)
{
	test->priv = kunit_kzalloc(test, sizeof(struct world), GFP_KERNEL);
	return test->priv ? seeded_init(test) : -ENOMEM;
}

static struct kunit_case cases[] = {
	KUNIT_CASE(test_slow_disk_is_no_fault),
	KUNIT_CASE(test_queued_probes_space_out_the_next),
	KUNIT_CASE(test_no_room_for_a_probe_is_not_health),
	KUNIT_CASE(test_paused_target_has_until_the_limit),
	KUNIT_CASE(test_mute_lane_is_only_avoided),
	KUNIT_CASE(test_silent_loss_migrates),
	KUNIT_CASE(test_all_late_migrate_one_at_a_time),
	KUNIT_CASE(test_fast_replay_beside_a_live_sibling),
	KUNIT_CASE(test_slow_replay_when_none_is_alive),
	KUNIT_CASE(test_target_may_stall_after_migration),
	KUNIT_CASE(test_migrated_lane_must_reply_in_the_end),
	KUNIT_CASE(test_port_down_does_not_wait),
	KUNIT_CASE(test_quiet_when_idle_or_making_progress),
	{}
};

static struct kunit_suite suite = {
	.name = "mpath_judge",
	.init = init,
	.exit = seeded_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
