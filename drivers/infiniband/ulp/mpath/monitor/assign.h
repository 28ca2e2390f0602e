/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MPATH_ASSIGN_H
#define MPATH_ASSIGN_H

#include <rdma/ib_mpath.h>

#define MPATH_CPU_PERIOD_US	(250 * USEC_PER_MSEC)
#define MPATH_RISE_PERIODS	8
#define MPATH_FALL_US		(60 * USEC_PER_SEC)

/* Neighbouring busy CPUs that share their lanes. The first of them polls those. */
struct mpath_cpu_set {
	int cpu;
	int node;
	u64 requests;
	unsigned long lanes;		/* the result, as a mask of their indexes */
};

struct mpath_assignable {
	unsigned int index;
	unsigned int path;		/* the place in the list of the first lane on it */
	int node;			/* of its adapter, or NUMA_NO_NODE */
	int irq_cpu;
	int cpu;			/* that has it now, or -1 */
	u32 cost;			/* as in its load */
};

struct mpath_assignment {
	unsigned int nr_sets;		/* at least 1, and at most as many as lanes */
	unsigned int nr_lanes;
	struct mpath_cpu_set sets[IB_MPATH_LANE_INDEXES];
	struct mpath_assignable lanes[IB_MPATH_LANE_INDEXES];
};

/* How many CPUs have been busy for long enough to deserve lanes. */
struct mpath_cpu_demand {
	unsigned int cpus;		/* the worker reads this */
	unsigned int rising;		/* periods in a row with more ... */
	unsigned int least;		/* ... and the fewest in those */
	u64 needed;			/* when that many were last busy ... */
	unsigned int most;		/* ... and the most since */
};

void mpath_assign(struct mpath_assignment *a, bool every_path);
bool mpath_assignment_even(const struct mpath_assignment *a);
unsigned int mpath_fewest_on_a_path(const struct mpath_assignment *a);
bool mpath_cpu_demand_sample(struct mpath_cpu_demand *demand, u64 now, unsigned int busy);

#endif /* MPATH_ASSIGN_H */
