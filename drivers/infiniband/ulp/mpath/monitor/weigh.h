/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MPATH_WEIGH_H
#define MPATH_WEIGH_H

#include <linux/types.h>

/* A lane's cost factor is the time that it takes for a byte, against the best lane's. */
#define MPATH_FACTOR_ONE	256
#define MPATH_FACTOR_SLOW	(MPATH_FACTOR_ONE * 3 / 2)
#define MPATH_FACTOR_MAX	(MPATH_FACTOR_ONE * 16)

/* Time with requests outstanding, in microseconds, and that time multiplied by their bytes. */
struct mpath_effort {
	u64 busy;
	u64 queued;
};

/* What has been measured of a lane. The sums fade, window by window. */
struct mpath_meter {
	u32 cost;			/* picoseconds for a byte, at the path's nominal rate */
	u32 factor;
	struct mpath_effort pending;	/* since its last completion */
	struct mpath_effort effort;
	u64 moved;
	bool fresh;			/* something completed in this window */
	u64 probe_ns;			/* until their replies, for probes sent under load */
	unsigned int probes;
	unsigned int slow_windows;	/* with a slow path, less those without */
	unsigned int rest;		/* windows until that is counted again */
};

void mpath_meter_start(struct mpath_meter *meter, u32 cost);
void mpath_meter_sample(struct mpath_meter *meter, u64 us, u64 load, u64 moved);
void mpath_meter_probed(struct mpath_meter *meter, u64 ns);
bool mpath_meter_hot(struct mpath_meter *meter, unsigned int patience);
bool mpath_weigh(struct mpath_meter *const *meters, unsigned int nr, u64 window);

#endif /* MPATH_WEIGH_H */
