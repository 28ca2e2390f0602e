// SPDX-License-Identifier: GPL-2.0-only
/*
 * The watchdog's third job: it finds the CPUs that send many small requests, and divides the
 * lanes among them with assign.c. That is only a preference, so none of it needs a lock.
 */
#include "monitor.h"

#define MIN_REQUESTS	25	/* in a period, for a CPU to be busy ... */
#define BUSY_SHARE	8	/* ... and that share of the busiest one's */

static struct mpath_cursor *cursor_of(struct ib_mpath_group *group, int cpu)
{
	return per_cpu_ptr(to_stripe(group)->cursors, cpu);
}

/* Leaves only the busy CPUs with a count of their requests. Returns how many there are. */
static unsigned int find_busy(struct ib_mpath_group *group, u64 us)
{
	u32 least = div_u64(MIN_REQUESTS * us, MPATH_CPU_PERIOD_US), requests;
	struct mpath_cursor *cursor;
	unsigned int busy = 0;
	int cpu;

	for_each_possible_cpu(cpu) {
		cursor = cursor_of(group, cpu);
		requests = READ_ONCE(cursor->requests);
		least = max(least, (requests - cursor->counted) / BUSY_SHARE);
	}
	for_each_possible_cpu(cpu) {
		cursor = cursor_of(group, cpu);
		requests = READ_ONCE(cursor->requests) - cursor->counted;
		if (!requests && !cursor->lately)
			continue;
		cursor->counted += requests;
		WRITE_ONCE(cursor->lately, requests >= least ? requests : 0);
		if (!cursor->lately)
			WRITE_ONCE(cursor->lanes, 0);
		busy += !!cursor->lately;
	}
	return busy;
}

static void list_lanes(struct mpath_assignment *a, struct mpath_watched *const *lanes,
		       unsigned int nr)
{
	const struct mpath_path *paths[IB_MPATH_LANE_INDEXES];
	unsigned int first;

	for (a->nr_lanes = 0; nr--; lanes++) {
		struct mpath_lane *lane = &(*lanes)->lane;

		if (!mpath_lane_in(lane, MPATH_WORKING))
			continue;
		paths[a->nr_lanes] = mpath_lane_path(lane);
		for (first = 0; paths[first] != paths[a->nr_lanes]; first++)
			;
		a->lanes[a->nr_lanes++] = (struct mpath_assignable){
			.index = lane->public.index,
			.path = first,
			.node = ibdev_to_node(lane->public.device),
			.irq_cpu = READ_ONCE(lane->cq.irq_cpu),
			.cpu = lane->cq.cpu,
			.cost = mpath_lane_load(lane)->cost,
		};
	}
}

static void join_set(struct mpath_cursor *cursor, struct mpath_cpu_set *set, int cpu)
{
	if (!set->requests)
		*set = (struct mpath_cpu_set){ .cpu = cpu, .node = cpu_to_node(cpu) };
	set->requests += cursor->lately;
}

static void take_lanes(struct mpath_cursor *cursor, struct mpath_cpu_set *set, int cpu)
{
	WRITE_ONCE(cursor->lanes, set->lanes);
}

/* Runs of neighbours make the sets. */
static void visit_busy(struct ib_mpath_group *group, struct mpath_assignment *a, unsigned int busy,
		       void (*visit)(struct mpath_cursor *, struct mpath_cpu_set *, int))
{
	unsigned int rank = 0;
	int cpu, node;

	for_each_online_node(node)
		for_each_cpu(cpu, cpumask_of_node(node))
			if (cursor_of(group, cpu)->lately && rank < busy)
				visit(cursor_of(group, cpu), &a->sets[rank++ * a->nr_sets / busy],
				      cpu);
}

static void assign_to(struct ib_mpath_group *group, struct mpath_assignment *a, unsigned int busy,
		      bool every_path)
{
	unsigned int i;

	a->nr_sets = min(busy, every_path ? mpath_fewest_on_a_path(a) : a->nr_lanes);
	for (i = 0; i < a->nr_sets; i++)
		a->sets[i] = (struct mpath_cpu_set){ .cpu = -1 };
	visit_busy(group, a, busy, join_set);
	mpath_assign(a, every_path);
}

static int cpu_for(const struct mpath_assignment *a, const struct mpath_lane *lane)
{
	unsigned int i;

	for (i = 0; i < a->nr_sets; i++)
		if (a->sets[i].lanes & BIT(lane->public.index))
			return a->sets[i].cpu;
	return -1;
}

/* In each round, with the lanes that it watches. */
void mpath_cpus_update(struct ib_mpath_group *group, struct mpath_watched *const *lanes,
		       unsigned int nr, u64 now)
{
	struct mpath_cpus *cpus = &to_monitor(group)->cpus;
	struct mpath_assignment *a = &cpus->assignment;
	unsigned int busy, i;

	lockdep_assert_held(&group->watch_mutex);
	if (now - cpus->sampled < MPATH_CPU_PERIOD_US)
		return;
	busy = find_busy(group, now - cpus->sampled);
	cpus->sampled = now;
	if (mpath_cpu_demand_sample(&cpus->demand, now, busy))
		mpath_wake(group);

	a->nr_sets = 0;
	if (busy)
		list_lanes(a, lanes, nr);
	if (busy && a->nr_lanes) {
		assign_to(group, a, busy, false);
		/* Then CPUs must share, so that all paths carry their part. */
		if (!mpath_assignment_even(a))
			assign_to(group, a, busy, true);
		visit_busy(group, a, busy, take_lanes);
	}
	for (i = 0; i < nr; i++)
		WRITE_ONCE(lanes[i]->lane.cq.cpu, cpu_for(a, &lanes[i]->lane));
}

/* For the worker: the busy CPU that a new lane on @device should interrupt, or -1. */
int mpath_cpu_for_new_lane(struct ib_mpath_group *group, struct ib_device *device)
{
	unsigned int drawback, least = UINT_MAX;
	struct mpath_lane *lane;
	int cpu, best = -1;

	for_each_online_cpu(cpu) {
		if (!READ_ONCE(cursor_of(group, cpu)->lately))
			continue;
		drawback = cpu_to_node(cpu) != ibdev_to_node(device);
		mpath_for_each_lane(lane, group)
			if (mpath_lane_has_future(lane) && READ_ONCE(lane->cq.irq_cpu) == cpu)
				drawback += 2;
		if (drawback < least) {
			least = drawback;
			best = cpu;
		}
	}
	return best;
}
