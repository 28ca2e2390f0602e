// SPDX-License-Identifier: GPL-2.0-only
/* Stripe weights, in a closed loop with the picker and a model of disk and links. */
#include "../io/stripe.h"
#include "../monitor/weigh.c"
#include "seeded.h"

#define LANES		3
#define MAX_DEPTH	32
#define TICK_US		2500
#define TICKS		40	/* in a window */
#define RATE		100	/* bytes in a microsecond */
#define PATIENCE	20

/* A read waits for the disk, and then for its link, which serves in order. */
struct transfer {
	unsigned int lane;
	u32 bytes;
	u64 due;
	bool on_link;
};

static struct model {
	u32 rate[LANES];
	bool one_link;
	u32 disk_us;		/* the mean; some requests take ten times that */
	u32 min_bytes, max_bytes;
	unsigned int depth;

	u64 now;
	u64 link_free[LANES];
	struct transfer requests[MAX_DEPTH];
	struct mpath_load loads[LANES];
	struct mpath_cursor cursor;
	struct mpath_meter meters[LANES];
	bool timing;
	unsigned int timed_windows;
	unsigned int hot[LANES];
	u32 least[LANES], most[LANES];
} m;

static u64 *link_of(unsigned int lane)
{
	return &m.link_free[m.one_link ? 0 : lane];
}

static void submit(struct transfer *r)
{
	r->bytes = one_in(4) ? m.max_bytes : m.min_bytes;
	r->lane = mpath_stripe_choose(MPATH_ADAPTIVE, m.loads, BIT(LANES) - 1, &m.cursor,
				      r->bytes);
	r->due += between(0, m.disk_us) + (one_in(20) ? 10 * m.disk_us : 0);
	r->on_link = false;
	atomic_long_add(r->bytes, &m.loads[r->lane].pending);
}

static void run_tick(u64 *moved)
{
	struct transfer *r, *next;

	for (m.now += TICK_US;;) {
		for (r = next = m.requests; r < m.requests + m.depth; r++)
			next = r->due < next->due ? r : next;
		if (next->due > m.now)
			return;
		if (next->on_link) {
			moved[next->lane] += next->bytes;
			atomic_long_sub(next->bytes, &m.loads[next->lane].pending);
			submit(next);
			continue;
		}
		next->due = max(next->due, *link_of(next->lane)) + next->bytes / m.rate[next->lane];
		*link_of(next->lane) = next->due;
		next->on_link = true;
	}
}

static void run_window(void)
{
	struct mpath_meter *meters[LANES];
	unsigned int tick, i;

	for (tick = 0; tick < TICKS; tick++) {
		u64 moved[LANES] = {};

		run_tick(moved);
		for (i = 0; i < LANES; i++) {
			u64 load = atomic_long_read(&m.loads[i].pending);
			u64 us = max(*link_of(i), m.now) - m.now + between(20, 40);

			meters[i] = &m.meters[i];
			mpath_meter_sample(meters[i], TICK_US, load, moved[i]);
			if (m.timing && load && tick % 10 == 0)
				mpath_meter_probed(meters[i], 1000 * us);
		}
	}
	m.timing = mpath_weigh(meters, LANES, TICKS * TICK_US);
	m.timed_windows += m.timing;
	for (i = 0; i < LANES; i++) {
		m.loads[i].cost = meters[i]->cost * meters[i]->factor / MPATH_FACTOR_ONE;
		m.hot[i] += mpath_meter_hot(meters[i], PATIENCE);
		m.least[i] = min(m.least[i], meters[i]->factor);
		m.most[i] = max(m.most[i], meters[i]->factor);
	}
}

/* Afterwards, least and most are each lane's extremes of factor in this run. */
static void run_seconds(unsigned int seconds)
{
	unsigned int i;

	memset(m.least, 0xff, sizeof(m.least));
	memset(m.most, 0, sizeof(m.most));
	for (i = 0; i < 10 * seconds; i++)
		run_window();
}

static void start(unsigned int depth, u32 min_bytes, u32 max_bytes, u32 disk_us)
{
	unsigned int i;

	memset(&m, 0, sizeof(m));
	m.depth = depth;
	m.min_bytes = min_bytes;
	m.max_bytes = max_bytes;
	m.disk_us = disk_us;
	for (i = 0; i < LANES; i++) {
		m.rate[i] = RATE;
		m.loads[i].cost = 200;
		mpath_meter_start(&m.meters[i], m.loads[i].cost);
	}
	for (i = 0; i < depth; i++)
		submit(&m.requests[i]);
}

static void assert_factor(struct kunit *test, unsigned int lane, u32 least_percent,
			  u32 most_percent)
{
	KUNIT_ASSERT_GE(test, m.least[lane] * 100 / MPATH_FACTOR_ONE, least_percent);
	KUNIT_ASSERT_LE(test, m.most[lane] * 100 / MPATH_FACTOR_ONE, most_percent);
}

static void test_follows_within_a_second_and_stays(struct kunit *test)
{
	for_each_seed(6) {
		unsigned int slow = between(0, LANES - 1);
		u32 bytes = SZ_128K << between(0, 2);

		start(between(12, MAX_DEPTH), bytes, bytes, 100);
		run_seconds(1);
		m.rate[slow] = RATE / 4;
		run_seconds(1);
		run_seconds(3);
		assert_factor(test, slow, 250, 400);
		assert_factor(test, (slow + 1) % LANES, 100, 100);
		KUNIT_ASSERT_EQ(test, m.hot[slow], 1);
		KUNIT_ASSERT_EQ(test, m.hot[0] + m.hot[1] + m.hot[2], 1);

		m.rate[slow] = RATE;
		run_seconds(1);
		run_seconds(1);
		assert_factor(test, slow, 100, 110);
	}
}

static void test_equal_lanes_cost_no_probes(struct kunit *test)
{
	for_each_seed(6) {
		start(between(8, MAX_DEPTH), SZ_64K, SZ_512K, 100);
		run_seconds(2);
		assert_factor(test, between(0, LANES - 1), 100, 100);
		KUNIT_ASSERT_EQ(test, m.timed_windows, 0);
	}
}

static void test_slow_disk_is_no_slow_path(struct kunit *test)
{
	unsigned int lane, timed = 0;

	for_each_seed(10) {
		start(between(2, MAX_DEPTH), SZ_4K, SZ_4K << between(0, 3), between(20000, 200000));
		run_seconds(5);
		for (lane = 0; lane < LANES; lane++) {
			assert_factor(test, lane, 100, 125);
			KUNIT_ASSERT_EQ(test, m.hot[lane], 0);
		}
		timed += m.timed_windows;
	}
	/* By throughput alone, some lanes did look slow. */
	KUNIT_ASSERT_GT(test, timed, 0);
}

/* There, a lane moves less only because it is given less. */
static void test_factor_fades_on_a_shared_link(struct kunit *test)
{
	for_each_seed(4) {
		start(between(16, MAX_DEPTH), SZ_64K, SZ_64K, 100);
		m.rate[0] = RATE / 4;
		run_seconds(1);
		KUNIT_ASSERT_GE(test, m.meters[0].factor, MPATH_FACTOR_SLOW);
		m.rate[0] = RATE;
		m.one_link = true;
		run_seconds(5);
		run_seconds(1);
		assert_factor(test, 0, 100, 125);
	}
}

/* At depth 1 it gets nothing, and so must be tried again. */
static void test_starved_lane_returns(struct kunit *test)
{
	start(1, SZ_256K, SZ_256K, 100);
	m.rate[0] = RATE / 8;
	run_seconds(1);
	KUNIT_ASSERT_GE(test, m.most[0], MPATH_FACTOR_SLOW);
	m.rate[0] = RATE;
	run_seconds(5);
	run_seconds(1);
	assert_factor(test, 0, 100, 100);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(test_follows_within_a_second_and_stays),
	KUNIT_CASE(test_equal_lanes_cost_no_probes),
	KUNIT_CASE(test_slow_disk_is_no_slow_path),
	KUNIT_CASE(test_factor_fades_on_a_shared_link),
	KUNIT_CASE(test_starved_lane_returns),
	{}
};

static struct kunit_suite suite = {
	.name = "mpath_weigh",
	.init = seeded_init,
	.exit = seeded_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
