// SPDX-License-Identifier: GPL-2.0-only
/* Interrupt moderation. */
#include "../conn/moderation.c"
#include "seeded.h"

static void test_single_requests_wait_only_when_deep(struct kunit *test)
{
	unsigned int awaited;

	for (awaited = 0; awaited < 16; awaited++)
		KUNIT_EXPECT_LT(test, mpath_moderation_count(awaited, 1), 2);
	KUNIT_EXPECT_EQ(test, mpath_moderation_count(128, 1), 16);
	KUNIT_EXPECT_EQ(test, mpath_moderation_count(5, 8), 5);
}

static void test_delay_is_bounded(struct kunit *test)
{
	struct mpath_moderation m = {};
	unsigned int replies = 0, fresh, count;
	u64 now = 1;
	u32 delay;

	for_each_seed(2000) {
		bool timed = m.since;

		now += between(1, 1 << between(1, 30));
		fresh = one_in(4) ? 0 : between(1, 16);
		count = between(0, 16);
		delay = mpath_moderation_delay(&m, now, replies += fresh, count);
		KUNIT_ASSERT_LE(test, delay, MPATH_MAX_DEFER_NS);
		KUNIT_ASSERT_TRUE(test, !delay || delay >= MPATH_MIN_DEFER_NS);
		if (count < 2 || (timed && !fresh))
			KUNIT_ASSERT_EQ(test, delay, 0);
	}
}

/* Replies come evenly, and a poll takes those that have. */
static void test_one_timer_serves_several(struct kunit *test)
{
	unsigned int gap, count, polls;
	u64 now;

	for_each_seed(100) {
		struct mpath_moderation m = {};

		gap = between(4000, 15000);
		count = between(4, 16);
		for (now = gap, polls = 0; now < 1000ULL * gap; polls++)
			now += mpath_moderation_delay(&m, now, div_u64(now, gap), count) ?: gap;
		KUNIT_ASSERT_LE(test, polls, 1500 / count);
		KUNIT_ASSERT_GE(test, polls, 1000 / count);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(test_single_requests_wait_only_when_deep),
	KUNIT_CASE(test_delay_is_bounded),
	KUNIT_CASE(test_one_timer_serves_several),
	{}
};

static struct kunit_suite suite = {
	.name = "mpath_moderation",
	.init = seeded_init,
	.exit = seeded_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
