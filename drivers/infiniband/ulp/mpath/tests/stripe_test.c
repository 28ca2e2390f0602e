// SPDX-License-Identifier: GPL-2.0-only
/* The picker. */
#include <rdma/ib_mpath.h>

#include "../io/stripe.h"
#include "seeded.h"

#define INDEXES IB_MPATH_LANE_INDEXES

static struct mpath_load loads[INDEXES];

static unsigned long some_lanes(void)
{
	unsigned long lanes = BIT(between(0, INDEXES - 1));

	return one_in(8) ? lanes : lanes | (any32() & any32());
}

static void set_loads(bool equal)
{
	unsigned int i;

	for (i = 0; i < INDEXES; i++) {
		atomic_long_set(&loads[i].pending, equal ? 0 : between(0, SZ_64M));
		loads[i].cost = equal ? 80 : between(10, 4000);
	}
}

static u64 finish(unsigned int lane, u32 bytes)
{
	return (u64)loads[lane].cost * atomic_long_read(&loads[lane].pending) +
	       (u64)loads[lane].cost * bytes;
}

static void test_only_allowed_lanes(struct kunit *test)
{
	struct mpath_cursor cursor = {};
	unsigned int lane, policy;

	for_each_seed(300) {
		set_loads(one_in(2));
		for (policy = MPATH_ADAPTIVE; policy <= MPATH_FAILOVER; policy++) {
			unsigned long lanes = some_lanes();

			/* A cursor starts at its CPU's number, which may be large. */
			if (one_in(4))
				cursor.own = between(0, 200);
			lane = mpath_stripe_choose(policy, loads, lanes, &cursor, any32());
			KUNIT_ASSERT_LT(test, lane, INDEXES);
			KUNIT_ASSERT_TRUE(test, lanes & BIT(lane));
		}
	}
}

static void test_soonest_finish(struct kunit *test)
{
	struct mpath_cursor cursor = {};
	unsigned int lane, other, i, seen;

	for_each_seed(300) {
		unsigned int own = cursor.own < INDEXES ? cursor.own : 0;
		unsigned long lanes = some_lanes();
		u32 bytes = between(0, SZ_16M);

		set_loads(false);
		lane = mpath_stripe_choose(MPATH_ADAPTIVE, loads, lanes, &cursor, bytes);
		for (i = 0, seen = 0; i < INDEXES && seen < MPATH_CHOICES; i++) {
			other = (own + i) % INDEXES;
			if (!(lanes & BIT(other)))
				continue;
			KUNIT_ASSERT_LE(test, finish(lane, bytes), finish(other, bytes));
			seen++;
		}
	}
}

static void test_equal_lanes_share_evenly(struct kunit *test)
{
	set_loads(true);
	for_each_seed(30) {
		struct mpath_cursor cursor = { .own = between(0, 70) };
		u32 bytes = SZ_4K << between(0, 8), share = 2 * max(bytes, MPATH_TURN_BYTES);
		unsigned long lanes = some_lanes();
		u32 got[INDEXES] = {}, n;

		for (n = hweight_long(lanes) * (share / bytes); n; n--)
			got[mpath_stripe_choose(MPATH_ADAPTIVE, loads, lanes, &cursor, bytes)]++;
		for_each_set_bit(n, &lanes, INDEXES)
			KUNIT_ASSERT_EQ(test, got[n] * bytes, share);
	}
}

static void test_round_robin_ignores_load(struct kunit *test)
{
	unsigned int round, lane;

	for_each_seed(50) {
		struct mpath_cursor cursor = {};
		unsigned long lanes = some_lanes();

		set_loads(false);
		for (round = 0; round < 3; round++)
			for_each_set_bit(lane, &lanes, INDEXES)
				KUNIT_ASSERT_EQ(test, lane,
						mpath_stripe_choose(MPATH_ROUND_ROBIN, loads,
								    lanes, &cursor, SZ_4K));
	}
}

static void test_failover_keeps_to_the_first(struct kunit *test)
{
	struct mpath_cursor cursor = { .own = 7 };
	unsigned long lanes = U32_MAX;
	unsigned int lane;

	set_loads(false);
	for (lane = 0; lane < INDEXES; lanes &= ~BIT(lane++))
		KUNIT_ASSERT_EQ(test, lane,
				mpath_stripe_choose(MPATH_FAILOVER, loads, lanes, &cursor, SZ_1M));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(test_only_allowed_lanes),
	KUNIT_CASE(test_soonest_finish),
	KUNIT_CASE(test_equal_lanes_share_evenly),
	KUNIT_CASE(test_round_robin_ignores_load),
	KUNIT_CASE(test_failover_keeps_to_the_first),
	{}
};

static struct kunit_suite suite = {
	.name = "mpath_stripe",
	.init = seeded_init,
	.exit = seeded_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
