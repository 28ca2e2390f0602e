// SPDX-License-Identifier: GPL-2.0-only
/* Which lanes each busy CPU gets, and how many CPUs need lanes. Pure. */
#include "assign.h"

enum { OTHER_CPU = 1, OTHER_IRQ = 2, SAME_PATH = 4, OTHER_NODE = 8, SAME_PATH_FIRST = 16 };

static unsigned int drawback(const struct mpath_cpu_set *set, unsigned long paths,
			     const struct mpath_assignable *lane, bool every_path)
{
	unsigned int sum = lane->irq_cpu == set->cpu ? 0 : OTHER_IRQ;

	if (lane->cpu != set->cpu)
		sum += OTHER_CPU;
	if (paths & BIT(lane->path))
		sum += every_path ? SAME_PATH_FIRST : SAME_PATH;
	if (lane->node != NUMA_NO_NODE && lane->node != set->node)
		sum += OTHER_NODE;
	return sum;
}

/*
 * The sets take turns at the best lane that is left: on their own node, on a path that they
 * lack, with its interrupt on their CPU, and theirs already. With @every_path, the path comes
 * first.
 */
void mpath_assign(struct mpath_assignment *a, bool every_path)
{
	unsigned long left = GENMASK(a->nr_lanes - 1, 0), i;
	u32 paths[IB_MPATH_LANE_INDEXES] = {};
	unsigned int turn, best, least, sum;

	for (turn = 0; turn < a->nr_sets; turn++)
		a->sets[turn].lanes = 0;
	for (turn = 0; left; turn = (turn + 1) % a->nr_sets) {
		best = __ffs(left);
		least = UINT_MAX;
		for_each_set_bit(i, &left, IB_MPATH_LANE_INDEXES) {
			sum = drawback(&a->sets[turn], paths[turn], &a->lanes[i], every_path);
			if (sum < least) {
				least = sum;
				best = i;
			}
		}
		a->sets[turn].lanes |= BIT(a->lanes[best].index);
		paths[turn] |= BIT(a->lanes[best].path);
		left &= ~BIT(best);
	}
}

static u32 rate_of(const struct mpath_assignable *lane)
{
	return max(SZ_1M / lane->cost, 1U);
}

/* The picker splits a set's requests among its lanes by their rates. */
static u64 requests_on(const struct mpath_assignment *a, const struct mpath_cpu_set *set,
		       unsigned int path)
{
	const struct mpath_assignable *lane;
	u32 here = 0, all = 0;

	for (lane = a->lanes; lane < a->lanes + a->nr_lanes; lane++) {
		if (!(set->lanes & BIT(lane->index)))
			continue;
		all += rate_of(lane);
		here += lane->path == path ? rate_of(lane) : 0;
	}
	return div_u64(set->requests * here, all);
}

/* Says whether no path would get a quarter more than its rate's share of the requests. */
bool mpath_assignment_even(const struct mpath_assignment *a)
{
	u64 requests = 0, rates = 0, got;
	unsigned int path, i;

	for (i = 0; i < a->nr_sets; i++)
		requests += a->sets[i].requests;
	for (path = 0; path < a->nr_lanes; path++)
		rates += a->lanes[path].path == path ? rate_of(&a->lanes[path]) : 0;
	for (path = 0; path < a->nr_lanes; path++) {
		if (a->lanes[path].path != path)
			continue;
		for (got = 0, i = 0; i < a->nr_sets; i++)
			got += requests_on(a, &a->sets[i], path);
		if (4 * got * rates > 5 * requests * rate_of(&a->lanes[path]))
			return false;
	}
	return true;
}

/* So many sets can each have a lane on every path. */
unsigned int mpath_fewest_on_a_path(const struct mpath_assignment *a)
{
	u8 lanes[IB_MPATH_LANE_INDEXES] = {};
	unsigned int i, fewest = a->nr_lanes;

	for (i = 0; i < a->nr_lanes; i++)
		lanes[a->lanes[i].path]++;
	for (i = 0; i < a->nr_lanes; i++)
		fewest = min_not_zero(fewest, (unsigned int)lanes[i]);
	return fewest;
}

/* A login is dear, so this rises after seconds and falls after a minute. Says if it changed. */
bool mpath_cpu_demand_sample(struct mpath_cpu_demand *demand, u64 now, unsigned int busy)
{
	unsigned int before = max(demand->cpus, 1U), cpus = before;

	demand->least = demand->rising ? min(demand->least, busy) : busy;
	demand->rising = busy > cpus ? demand->rising + 1 : 0;
	demand->most = max(demand->most, busy);
	if (demand->rising == MPATH_RISE_PERIODS) {
		cpus = demand->least;
		demand->rising = 0;
	} else if (busy < cpus && now - demand->needed >= MPATH_FALL_US) {
		cpus = max(demand->most, 1U);
	}
	if (busy >= cpus || cpus != before) {
		demand->needed = now;
		demand->most = 0;
	}
	WRITE_ONCE(demand->cpus, cpus);
	return cpus != before;
}
