// SPDX-License-Identifier: GPL-2.0-only
/* The names of drains, and which routes meet them. */
#include "../plan/plan.h"
#include "seeded.h"

static const struct {
	const char *text;
	const char *name;
} good[] = {
	{ "0x2C90200000003\n", "0x0002c90200000003" },
	{ "0X0002c90200000003:036", "0x0002c90200000003:36" },
	{ "mlx5_0", "mlx5_0" },
	{ "ibp3s0-a.1:255\n", "ibp3s0-a.1:255" },
};

static void test_one_spelling(struct kunit *test)
{
	struct mpath_drain drain;
	struct ib_mpath_why why;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(good); i++) {
		KUNIT_ASSERT_EQ(test, mpath_drain_parse(good[i].text, &drain, &why), 0);
		KUNIT_ASSERT_STREQ(test, drain.name, good[i].name);
	}
}

static void test_refusals(struct kunit *test)
{
	static const char *const bad[] = {
		"", "\n", "all", ":1", "0x", "0x0", "0xg", "0x10000000000000000", "0x1:", "0x1:0",
		"0x1:256", "0x1:+1", "a:1:2", "a+b", "a b", "a\nb", "a\n\n", "caf\xe9",
		"a123456789b123456789c123456789d123456789e123456789f123456789g123",
	};
	struct mpath_drain drain;
	struct ib_mpath_why why;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(bad); i++) {
		KUNIT_ASSERT_EQ_MSG(test, mpath_drain_parse(exact_text(test, bad[i]), &drain, &why),
				    -EINVAL, "%u", i);
		assert_mentions(test, why.text, "DEVICE[:PORT]");
	}
}

/* What the list shows can be written back, to end that drain. */
static void test_damaged_names(struct kunit *test)
{
	struct mpath_drain drain, again;
	struct ib_mpath_why why;
	unsigned int taken = 0;

	for_each_seed(300) {
		const char *text = good[between(0, ARRAY_SIZE(good) - 1)].text;

		if (mpath_drain_parse(mutated_text(test, text), &drain, &why))
			continue;
		taken++;
		KUNIT_ASSERT_EQ(test, mpath_drain_parse(drain.name, &again, &why), 0);
		KUNIT_ASSERT_MEMEQ(test, &drain, &again, sizeof(drain));
	}
	KUNIT_ASSERT_GT(test, taken, 0);
}

static void test_both_directions_count(struct kunit *test)
{
	static const struct mpath_node a = { .guid = 10 }, b = { .guid = 11 };
	static const struct mpath_route route = {
		.there = { 1, { { &a, 1, 2 } } },
		.back = { 1, { { &b, 3, 4 } } },
	};
	struct mpath_drain drain = {};

	for (drain.guid = 10; drain.guid <= 12; drain.guid++)
		for (drain.port = 0; drain.port <= 5; drain.port++)
			KUNIT_ASSERT_EQ(test, (bool)mpath_drain_hop(&drain, &route),
					drain.guid < 12 &&
					(!drain.port || (drain.port + 1) / 2 == drain.guid - 9));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(test_one_spelling),
	KUNIT_CASE(test_refusals),
	KUNIT_CASE(test_damaged_names),
	KUNIT_CASE(test_both_directions_count),
	{}
};

static struct kunit_suite suite = {
	.name = "mpath_drain",
	.init = seeded_init,
	.exit = seeded_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
