/* SPDX-License-Identifier: GPL-2.0-only */
/* What each lane has outstanding, and which gets the next request. */
#ifndef MPATH_STRIPE_H
#define MPATH_STRIPE_H

#include "../conn/lane.h"

/* A CPU stays with its own lane for this much, so that equal lanes share evenly. */
#define MPATH_TURN_BYTES SZ_128K
/* The lanes that are compared for one request. */
#define MPATH_CHOICES 4
/* Larger requests come too seldom for CPUs to meet, and need all the paths at once. */
#define MPATH_SMALL_BYTES SZ_32K

struct mpath_load {
	atomic_long_t pending;	/* bytes outstanding, and a charge for each command */
	atomic64_t moved;	/* bytes completed */
	atomic64_t credit;	/* that and this are its window, which pending should not exceed */
	u32 cost;		/* picoseconds for a byte: the path's rate, times the cost factor */
	bool limited;		/* the window has kept a request out; the watchdog clears this */
} ____cacheline_aligned_in_smp;

struct mpath_cursor {
	unsigned int own;	/* the CPU's own lane is the first at or after this index */
	unsigned int bytes;	/* in this turn */
	u32 requests;		/* small ones */

	/* The watchdog writes these. */
	u32 counted;		/* of those requests */
	u32 lately;		/* in its last period, if that made the CPU a busy one */
	unsigned long lanes;	/* that are assigned to it for small requests, or 0 */
};

struct mpath_stripe {
	struct mpath_lanes lanes;
	struct mpath_cursor __percpu *cursors;
	bool watchdog_idle;	/* a new command must wake it; it alone writes this */
	struct mpath_load loads[IB_MPATH_LANE_INDEXES];
};

#define to_stripe(ptr) container_of(ptr, struct mpath_stripe, lanes.paths.group)

static inline struct mpath_load *mpath_lane_load(const struct mpath_lane *lane)
{
	return &to_stripe(lane->group)->loads[lane->public.index];
}

unsigned int mpath_stripe_choose(enum mpath_policy policy, const struct mpath_load *loads,
				 unsigned long lanes, struct mpath_cursor *cursor, u32 bytes);

#endif /* MPATH_STRIPE_H */
