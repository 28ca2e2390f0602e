/* SPDX-License-Identifier: GPL-2.0-only */
/* The watchdog's part of a group and its lanes. Under watch_mutex, unless a field says more. */
#ifndef MPATH_MONITOR_H
#define MPATH_MONITOR_H

#include "../io/stripe.h"

/* All times are microseconds on the watchdog's clock. */
#define MPATH_IDLE_PROBE_US	USEC_PER_SEC
#define MPATH_SILENCE_LIMIT_US	(60 * USEC_PER_SEC)

struct mpath_times {
	u64 now;
	u64 probe;
	u64 stall;
	u64 replay;
};

/* What the watchdog remembers of a lane. */
struct mpath_probes {
	u64 heard;		/* the last acknowledgment or reply */
	u64 replied;		/* the last reply */
	u64 busy_since;
	u64 probed;		/* the last probe */
	u64 waiting_since;	/* for an acknowledgment, while some are missing */
	u64 asking_since;	/* for a reply, while some are missing */
	u64 ack_time;		/* smoothed, beyond the watchdog's own delay */
	unsigned int unacked;	/* probes */
	unsigned int unanswered; /* probes since the last reply */
	unsigned int backlog;	/* probes that the target has yet to reply to */
	bool busy;
	bool migrated;		/* migrated, and no reply since */
};

/* What it sees around a lane. */
struct mpath_facts {
	u64 queue_time;		/* to send the bytes that are ahead of a probe */
	u64 sibling_heard;	/* the latest of any other lane */
	u64 sibling_replied;
	u64 last_migration;	/* in the group */
	bool probe_soon;	/* a sibling is late, or the lane has yet to arm */
	bool can_migrate;
	bool port_down;
};

enum mpath_verdict {
	MPATH_FINE,
	MPATH_AVOID,
	MPATH_MIGRATE,
	MPATH_REPLAY,
};

void mpath_probes_start(struct mpath_probes *probes, u64 now);
void mpath_probes_observe(struct mpath_probes *probes, const struct mpath_times *t,
			  unsigned int acks, bool replied, bool busy);
void mpath_probes_asked(struct mpath_probes *probes, u64 now);
void mpath_probes_probed(struct mpath_probes *probes, u64 now);
void mpath_probes_migrated(struct mpath_probes *probes, u64 now);
bool mpath_probes_overdue(const struct mpath_probes *probes, const struct mpath_times *t);
bool mpath_wants_probe(const struct mpath_probes *probes, const struct mpath_times *t,
		       bool probe_soon);
enum mpath_verdict mpath_judge(const struct mpath_probes *probes, const struct mpath_times *t,
			       const struct mpath_facts *facts);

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

#define to_monitor(ptr) container_of(ptr, struct mpath_monitor, stripe.lanes.paths.group)
#define to_watched(ptr) container_of(ptr, struct mpath_watched, lane)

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
