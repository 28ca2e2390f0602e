/* SPDX-License-Identifier: GPL-2.0-only */
/* The watchdog's part of a group and its lanes. Under watch_mutex, unless a field says more. */
#ifndef MPATH_MONITOR_H
#define MPATH_MONITOR_H

#include "../io/stripe.h"
#include "assign.h"

/* All times are microseconds on the watchdog's clock. */
#define MPATH_IDLE_PROBE_US	USEC_PER_SEC
#define MPATH_SILENCE_LIMIT_US	(60 * USEC_PER_SEC)

struct mpath_times {
	u64 now;
	u64 probe;
	u64 stall;
	u64 replay;
	u64 answer;		/* as ib_mpath_answer_ms() */
};

/* What the watchdog remembers of a lane. */
struct mpath_probes {
	u64 heard;		/* the last acknowledgment or reply */
	u64 replied;		/* the last reply */
	u64 came_back;		/* it was last heard after a silence as long as a replay */
	u64 busy_since;
	u64 changed;		/* a request last came or went */
	u64 probed;		/* the last probe */
	u64 waiting_since;	/* for an acknowledgment, while some are missing */
	u64 asking_since;	/* for a reply, while some are missing */
	u64 ack_time;		/* smoothed, beyond the watchdog's own delay */
	unsigned int unacked;	/* probes */
	unsigned int unanswered; /* probes since the last reply */
	unsigned int backlog;	/* probes that the target has yet to reply to */
	bool busy;
	bool migrated;		/* migrated, and no reply since */
	bool unheard;		/* and no acknowledgment either */

	/* These are of its present silence. */
	u64 give_up_at;		/* if a sibling is heard by then */
	u64 last_call;		/* the probe before that, or 0 */
	u64 path_heard;		/* the last sign that its path works all the same, or 0 */
	bool path_paused;	/* it went without one for the time of an answer */
};

/* What a round finds new of a lane. */
struct mpath_signs {
	unsigned int acks;	/* of probes */
	bool sent;		/* a request has been acknowledged */
	bool replied;
	bool busy;
	bool changed;		/* a request has come or gone */
};

/* What it sees around a lane. */
struct mpath_facts {
	u64 queue_time;		/* to send the bytes ahead of a probe, at the path's rate */
	u64 transfer_time;	/* until the first request ends, at the rate that it has shown */
	u64 sibling_heard;	/* the latest of any other lane */
	u64 sibling_replied;
	u64 sibling_came_back;
	u64 last_migration;	/* in the group */
	u64 ack_timeout;	/* after which its adapter resends */
	u64 idle_time;		/* between probes, if it has no requests */
	enum ib_mpath_price price;
	unsigned int needless;	/* recent verdicts on its pair */
	bool probe_soon;	/* a sibling is late, or the lane has yet to arm */
	bool can_migrate;
	bool port_down;
};

enum mpath_verdict {
	MPATH_FINE,
	MPATH_AVOID,
	MPATH_LAST_CALL,	/* probe it now, with the room that is kept for need */
	MPATH_MIGRATE,
	MPATH_REPLAY,
};

void mpath_probes_start(struct mpath_probes *probes, u64 now);
void mpath_probes_observe(struct mpath_probes *probes, const struct mpath_times *t,
			  const struct mpath_signs *signs);
void mpath_probes_asked(struct mpath_probes *probes, u64 now);
void mpath_probes_probed(struct mpath_probes *probes, u64 now);
void mpath_probes_migrated(struct mpath_probes *probes, u64 now);
void mpath_probes_path_heard(struct mpath_probes *probes, const struct mpath_times *t,
			     bool by_ping);
bool mpath_probes_overdue(const struct mpath_probes *probes, const struct mpath_times *t);
bool mpath_wants_probe(const struct mpath_probes *probes, const struct mpath_times *t,
		       const struct mpath_facts *facts);
enum mpath_verdict mpath_judge(struct mpath_probes *probes, const struct mpath_times *t,
			       const struct mpath_facts *facts);
bool mpath_migrated_in_vain(const struct mpath_probes *probes, const struct mpath_times *t,
			    const struct mpath_facts *facts);

/* How long a probe has taken, in microseconds. */
struct mpath_probe_times {
	u32 ack;
	u32 reply;
};

/* How many bytes a lane may have outstanding: those moved since marks[0], and its allowance. */
struct mpath_window {
	u64 marks[2];		/* the bytes moved when the last period began, and this one */
	u64 began;		/* this period */
	u64 moved;
	u64 moved_at;
	u64 peak;		/* of the bytes outstanding, since the last review */
	u64 stuck;		/* of those, at the target; forgotten ... */
	u64 stuck_until;	/* ... when this many have moved, which they might be among */
	unsigned int periods;
	u32 allowance;
	u32 quickest;		/* acknowledgment here; 0 until one came without load */
	u32 delay;		/* beyond that: the mean of probes sent under load ... */
	unsigned int probes;	/* ... of which there are this many, up to a limit */
	bool loaded;		/* in this period */
	bool limited;		/* since the last probe was timed */
};

void mpath_window_start(struct mpath_window *window, u64 now, u64 moved);
bool mpath_window_sample(struct mpath_window *window, u64 now, u64 load, u64 moved, bool limited);
bool mpath_window_probed(struct mpath_window *window, struct mpath_probe_times took, u64 load);
u64 mpath_window_transfer_time(const struct mpath_window *window, u64 now, u64 load);
s64 mpath_window_credit(const struct mpath_window *window, u32 factor);
u64 mpath_window_due(const struct mpath_window *window);

/* A lane's rate while it is busy, and for how long that has been far below its siblings'. */
struct mpath_pace {
	u64 busy;
	u64 moved;
	u64 rate;			/* bytes in a millisecond, by the last full sample */
	struct mpath_probe_times took;	/* smoothed */

	struct mpath_lag {
		u64 busy;
		u64 moved;
		u64 first_moved;	/* how much of that time had passed */
		u64 last_moved;
		unsigned int probes;
		unsigned int late_acks;
		u32 longest_reply;	/* too few may come for a mean */
	} lag;
};

void mpath_pace_sample(struct mpath_pace *pace, const struct mpath_pace *best, u64 us, u64 load,
		       u64 moved);
void mpath_pace_acked(struct mpath_pace *pace, const struct mpath_pace *best, u32 us);
void mpath_pace_answered(struct mpath_pace *pace, u32 us);
bool mpath_pace_lags(const struct mpath_pace *pace);
bool mpath_pace_crawls(const struct mpath_pace *pace, const struct mpath_pace *best, u64 load,
		       u64 unanswered, u64 patience);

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
	MPATH_EXERCISE_MIGRATING,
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

/* In microseconds on the watchdog's clock. */
struct mpath_measure {
	u64 sampled;
	u64 window_began;
	u64 window;
	unsigned int patience;		/* in windows */
	bool timing;			/* of probes, for the weights ... */
	bool lagging;			/* ... or because some lane lags */
};

struct mpath_cpus {
	u64 sampled;
	struct mpath_cpu_demand demand;
	struct mpath_assignment assignment;	/* scratch; too large for the stack */
};

struct mpath_monitor {
	struct mpath_stripe stripe;
	struct mpath_exercise exercise;
	bool quiet;			/* its last rounds saw no command; anyone reads this */
	atomic_long_t migrations;

	/* The watchdog's own. */
	struct list_head entry;		/* under its thread's mutex */
	ktime_t ran;			/* its last round */
	ktime_t due;			/* and its next */
	struct mpath_times t;
	u64 last_migration;
	u64 alert_until;
	struct mpath_measure measure;
	struct mpath_cpus cpus;
};

/* What the watchdog keeps of a lane's arming and migration. */
struct mpath_apm_steps {
	u64 rearmed;
	u64 next_check;
	unsigned int checks;
	const char *failure;		/* why it cannot migrate, until that is logged */
	const char *cause;		/* of its migration */
	u64 silence;			/* before that */
	int primary_answers;		/* to pings, by then */
	bool for_speed;			/* its primary was slow, and not silent */
	bool in_vain;			/* as mpath_migrated_in_vain() last said */
};

/* The counters that the last round read, of a lane and of its shared path. */
struct mpath_seen {
	unsigned int reaps;
	unsigned int replies;
	unsigned int acks;
	unsigned int sends;
	unsigned int answers_to_probes;
	long load;
	u64 moved;
	struct mpath_path *path;
	int answers;
	unsigned int heard;
	unsigned int doubts;
};

/* A probe that is being timed. */
struct mpath_timed {
	unsigned int number;
	u64 sent_ns;			/* or 0 */
};

struct mpath_watched {
	struct mpath_lane lane;
	bool started;
	struct mpath_probes probes;
	unsigned int sent;		/* probes */
	struct mpath_seen seen;
	struct mpath_apm_steps apm;
	bool doubted;			/* it owes a probe: another lane there was silent */
	u64 transfer_time;		/* as in its facts, from when it fell silent */
	u32 phase;			/* of its probes, while it is idle among many */
	bool flush_tried;		/* for the verdict that it has now ... */
	bool flushed;			/* ... and its CQ has been polled since */
	bool asked;			/* the worker waits for the acknowledgment of a probe ... */
	unsigned int asked_after;	/* ... that comes after this many */
	unsigned long needed_until;	/* it stays open while it drains; the worker writes this */

	struct mpath_meter meter;
	u32 factor;			/* the meter's, for anyone to read */
	struct mpath_window window;
	struct mpath_pace pace;
	bool lags;			/* as its pace says, for anyone to read */
	bool crawls;			/* in this round */
	/* A reply may queue behind the data, while later probes are acknowledged. */
	struct mpath_timed ack;
	struct mpath_timed reply;
	u64 reply_load;			/* that this one was sent behind ... */
	u32 reply_ack_us;		/* ... and how long its own acknowledgment took, or 0 */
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
bool mpath_exercise_take(struct mpath_lane *lane);
void mpath_exercise_migrated(struct mpath_lane *lane);
bool mpath_exercise_awaited(struct mpath_lane *lane);

/* apm.c */
bool mpath_apm_follow(struct mpath_watched *w, u64 now, bool replied);
bool mpath_apm_wants_reply(const struct mpath_watched *w, u64 now);
bool mpath_apm_can_migrate(const struct mpath_lane *lane);
void mpath_apm_migrate(struct mpath_watched *w, const char *cause);

/* measure.c */
void mpath_measure_start(struct mpath_watched *w);
void mpath_measure_afresh(struct mpath_watched *w, u64 now);
bool mpath_measure(struct mpath_measure *m, struct mpath_watched *const *lanes, unsigned int nr,
		   u64 now, u64 tick);
bool mpath_measure_wants_probe(const struct mpath_measure *m, const struct mpath_watched *w,
			       const struct mpath_times *t);
void mpath_measure_probed(struct mpath_watched *w, u64 ns);

/* cpus.c */
void mpath_cpus_update(struct ib_mpath_group *group, struct mpath_watched *const *lanes,
		       unsigned int nr, u64 now);
int mpath_cpu_for_new_lane(struct ib_mpath_group *group, struct ib_device *device);

/* watchdog.c */
bool mpath_watchdog_round(struct ib_mpath_group *group, ktime_t now);
void mpath_watchdog_ask(struct mpath_lane *lane, unsigned int probes);

/* thread.c */
int mpath_watchdog_start(struct ib_mpath_group *group);
void mpath_watchdog_stop(struct ib_mpath_group *group);

static inline u64 mpath_tick(const struct mpath_times *t)
{
	return min(t->probe, t->stall) / 2;
}

#endif /* MPATH_MONITOR_H */
