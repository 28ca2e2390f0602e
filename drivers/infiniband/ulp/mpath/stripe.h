/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MPATH_STRIPE_H
#define MPATH_STRIPE_H

#include <linux/atomic.h>
#include <linux/cache.h>
#include <linux/sizes.h>

/* A CPU stays with its own lane for this much, so that equal lanes share evenly. */
#define MPATH_TURN_BYTES SZ_128K
/* The lanes that are compared for one request. */
#define MPATH_CHOICES 4

enum mpath_policy {
	MPATH_ADAPTIVE,
	MPATH_ROUND_ROBIN,
	MPATH_FAILOVER,
};

struct mpath_gauge {
	atomic_long_t load;	/* bytes outstanding, and a charge for each command */
	atomic64_t moved;	/* bytes completed */
	u32 cost;		/* picoseconds for a byte: the path's rate, and its drag */
} ____cacheline_aligned_in_smp;

struct mpath_cursor {
	unsigned int own;	/* the CPU's own lane is the first at or after this index */
	unsigned int bytes;	/* in this turn */
};

unsigned int mpath_stripe_choose(enum mpath_policy policy, const struct mpath_gauge *gauges,
				 unsigned long lanes, struct mpath_cursor *cursor, u32 bytes);

#endif /* MPATH_STRIPE_H */
