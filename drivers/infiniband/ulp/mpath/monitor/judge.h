/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MPATH_JUDGE_H
#define MPATH_JUDGE_H

#include <linux/time64.h>
#include <linux/types.h>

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

#endif /* MPATH_JUDGE_H */
