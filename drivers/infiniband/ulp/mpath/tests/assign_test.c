// SPDX-License-Identifier: GPL-2.0-only
/* Lanes for busy CPUs. */
#include "../monitor/assign.c"
#include "seeded.h"

static struct mpath_assignment a;

/* So many copies of a plan of so many paths, whose adapters are on two nodes in turn. */
static void make(unsigned int paths, unsigned int copies, unsigned int sets)
{
	unsigned int i, first = between(0, IB_MPATH_LANE_INDEXES - 1);

	a.nr_lanes = paths * copies;
	a.nr_sets = sets;
	for (i = 0; i < a.nr_lanes; i++)
		a.lanes[i] = (struct mpath_assignable){
			.index = (first + i) % IB_MPATH_LANE_INDEXES,
			.path = i % paths,
			.node = i % paths % 2,
			.irq_cpu = between(0, 7),
			.cpu = -1,
			.cost = 80,
		};
	for (i = 0; i < sets; i++)
		a.sets[i] = (struct mpath_cpu_set){ .cpu = i, .node = i % 2, .requests = 1000 };
}

static void test_each_lane_has_one_set(struct kunit *test)
{
	unsigned int paths, copies, i;
	unsigned long all;

	for_each_seed(200) {
		paths = between(1, 4);
		copies = between(1, 8);
		make(paths, copies, between(1, paths * copies));
		mpath_assign(&a, one_in(2));
		for (all = 0, i = 0; i < a.nr_sets; all |= a.sets[i++].lanes) {
			KUNIT_ASSERT_FALSE(test, all & a.sets[i].lanes);
			KUNIT_ASSERT_GE(test, hweight_long(a.sets[i].lanes),
					a.nr_lanes / a.nr_sets);
		}
		KUNIT_ASSERT_EQ(test, hweight_long(all), a.nr_lanes);
	}
}

static void test_every_path_is_even_under_any_load(struct kunit *test)
{
	unsigned int copies, i;

	for_each_seed(200) {
		copies = between(1, 8);
		make(between(1, 4), copies, copies);
		KUNIT_ASSERT_EQ(test, mpath_fewest_on_a_path(&a), copies);
		for (i = 0; i < copies; i++)
			a.sets[i].requests = between(25, 1000000);
		mpath_assign(&a, true);
		KUNIT_ASSERT_TRUE(test, mpath_assignment_even(&a));
	}
}

static void test_own_node_and_interrupt(struct kunit *test)
{
	const struct mpath_assignable *lane;

	for_each_seed(50) {
		make(2, between(1, 8), 2);
		mpath_assign(&a, false);
		for (lane = a.lanes; lane < a.lanes + a.nr_lanes; lane++)
			KUNIT_ASSERT_TRUE(test, a.sets[lane->node].lanes & BIT(lane->index));
		KUNIT_ASSERT_TRUE(test, mpath_assignment_even(&a));
	}
	make(1, 2, 2);
	a.lanes[0].irq_cpu = 1;
	a.lanes[1].irq_cpu = 0;
	mpath_assign(&a, false);
	KUNIT_EXPECT_EQ(test, a.sets[0].lanes, BIT(a.lanes[1].index));
}

static void test_a_heavy_cpu_or_a_slow_path_is_uneven(struct kunit *test)
{
	make(2, 1, 2);
	mpath_assign(&a, false);
	a.sets[0].requests *= 2;
	KUNIT_EXPECT_FALSE(test, mpath_assignment_even(&a));
	a.lanes[1].cost *= 2;
	KUNIT_EXPECT_TRUE(test, mpath_assignment_even(&a));
	a.sets[0].requests /= 2;
	KUNIT_EXPECT_FALSE(test, mpath_assignment_even(&a));
}

static unsigned int run(struct mpath_cpu_demand *demand, u64 *now, unsigned int periods,
			unsigned int low, unsigned int high)
{
	while (periods--)
		mpath_cpu_demand_sample(demand, *now += MPATH_CPU_PERIOD_US, between(low, high));
	return demand->cpus;
}

static void test_demand_rises_soon_and_falls_late(struct kunit *test)
{
	unsigned int fall = MPATH_FALL_US / MPATH_CPU_PERIOD_US, cpus;

	for_each_seed(10) {
		struct mpath_cpu_demand demand = {};
		u64 now = any32();

		cpus = between(4, 256);
		KUNIT_ASSERT_EQ(test, run(&demand, &now, 100, 0, 1), 1);
		KUNIT_ASSERT_EQ(test, run(&demand, &now, MPATH_RISE_PERIODS - 1, cpus, 300), 1);
		KUNIT_ASSERT_EQ(test, run(&demand, &now, 1, cpus, cpus), cpus);
		KUNIT_ASSERT_EQ(test, run(&demand, &now, fall - 1, 0, 3), cpus);
		KUNIT_ASSERT_EQ(test, run(&demand, &now, 1, 3, 3), 3);
		KUNIT_ASSERT_EQ(test, run(&demand, &now, fall, 0, 0), 1);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(test_each_lane_has_one_set),
	KUNIT_CASE(test_every_path_is_even_under_any_load),
	KUNIT_CASE(test_own_node_and_interrupt),
	KUNIT_CASE(test_a_heavy_cpu_or_a_slow_path_is_uneven),
	KUNIT_CASE(test_demand_rises_soon_and_falls_late),
	{}
};

static struct kunit_suite suite = {
	.name = "mpath_assign",
	.init = seeded_init,
	.exit = seeded_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
