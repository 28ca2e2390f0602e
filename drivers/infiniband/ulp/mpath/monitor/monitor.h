/* SPDX-License-Identifier: GPL-2.0-only */
/* The watchdog's part of a group and its lanes. Under watch_mutex, unless a field says more. */
#ifndef MPATH_MONITOR_H
#define MPATH_MONITOR_H

#include "../io/stripe.h"
#include "judge.h"
#include "weigh.h"

enum mpath_exercise_step {
	MPATH_EXERCISE_NONE,
	MPATH_EXERCISE_PASSED,
	MPATH_EXERCISE_SKIPPED,		/* the lane was left alone */
	MPATH_EXERCISE_REFUSED,		/* by the adapter */
	MPATH_EXERCISE_LOST,
	MPATH_EXERCISE_PINGING,		/* from here on it is under way */
	MPATH_EXERCISE_DUE,
	MPATH_EXERCISE_MIGRATED,
};

/* A group's latest exercise. */
struct mpath_exercise {
	enum mpath_exercise_step step;	/* the worker peeks without */
	unsigned int lane_id;
	unsigned int probes;		/* that the lane had sent before */
	u64 began_ns;
	u64 modify_ns;
	u64 stall_ns;
};

struct mpath_monitor {
	struct mpath_stripe stripe;
	struct mpath_exercise exercise;
	bool quiet;			/* its last rounds saw no command; anyone reads this */
	atomic_long_t migrations;
};

struct mpath_watched {
	struct mpath_lane lane;
	bool started;
	struct mpath_probes probes;
	unsigned int sent;		/* probes */
	unsigned int seen_replies;
	unsigned int seen_acks;
	unsigned int arming_checks;
	bool asked;			/* the worker waits for the acknowledgment of a probe ... */
	unsigned int asked_after;	/* ... that comes after this many */
	unsigned long needed_until;	/* it stays open while it drains; the worker writes this */

	struct mpath_meter meter;
	u32 factor;			/* the meter's, for anyone to read */
	u64 seen_moved;
	unsigned int timed;		/* the probe that is being timed ... */
	u64 timed_ns;			/* ... and when it was sent, or 0 */
};

/* In microseconds on the watchdog's clock. */
struct mpath_measure {
	u64 sampled;
	u64 window_began;
	u64 window;
	unsigned int patience;		/* in windows */
	bool timing;			/* of probes */
};

static inline struct mpath_monitor *to_monitor(const struct ib_mpath_group *group)
{
	return container_of(group, struct mpath_monitor, stripe.lanes.paths.group);
}

static inline struct mpath_watched *to_watched(const struct mpath_lane *lane)
{
	return container_of(lane, struct mpath_watched, lane);
}

static inline u32 mpath_lane_factor(const struct mpath_lane *lane)
{
	return READ_ONCE(to_watched(lane)->factor);
}

/* Its share of the work, in percent of what its path's rate would earn it. */
static inline unsigned int mpath_lane_weight(const struct mpath_lane *lane)
{
	return 100 * MPATH_FACTOR_ONE / mpath_lane_factor(lane);
}

/* exercise.c: under the group's mutex ... */
int mpath_exercise_begin(struct ib_mpath_group *group, const char *name);
void mpath_exercise_update(struct ib_mpath_group *group);
int mpath_show_exercise(struct ib_mpath_group *group, char *page);
/* ... and for the watchdog. */
bool mpath_exercise_due(struct mpath_lane *lane);
int mpath_exercise_migrate(struct mpath_lane *lane);
bool mpath_exercise_awaited(struct mpath_lane *lane);

/* measure.c */
void mpath_measure_start(struct mpath_watched *w);
void mpath_measure(struct mpath_measure *m, struct mpath_watched *const *lanes, unsigned int nr,
		   u64 now, u64 tick);
bool mpath_measure_wants_probe(const struct mpath_measure *m, const struct mpath_watched *w);
void mpath_measure_probed(const struct mpath_measure *m, struct mpath_watched *w, u64 ns);

/* watchdog.c */
int mpath_watchdog_start(struct ib_mpath_group *group);
void mpath_watchdog_ask(struct mpath_lane *lane, unsigned int probes);

#endif /* MPATH_MONITOR_H */
