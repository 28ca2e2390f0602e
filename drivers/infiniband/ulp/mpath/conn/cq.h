/* SPDX-License-Identifier: GPL-2.0-only */
/* A lane's completion queue. */
#ifndef MPATH_CQ_H
#define MPATH_CQ_H

#include <linux/hrtimer.h>
#include <linux/irq_poll.h>
#include <rdma/ib_mpath_private.h>

#define MPATH_MIN_DEFER_NS	(8 * NSEC_PER_USEC)	/* a shorter timer saves nothing */
#define MPATH_MAX_DEFER_NS	(250 * NSEC_PER_USEC)

/* How fast a lane's replies have come of late. */
struct mpath_moderation {
	u64 since;			/* the last poll, if it left replies worth waiting for */
	unsigned int replies;		/* by then */
	u32 gap;			/* nanoseconds from one to the next, smoothed */
};

struct mpath_cq {
	struct ib_cq *ib;
	int cpu;			/* that should poll it, or -1; the watchdog writes this */
	int irq_cpu;			/* that its interrupt came on last, or is expected on */
	unsigned int probes;		/* that have been sent; the watchdog writes this */
	unsigned long forwarding;	/* bit 0: the call is under way */
	call_single_data_t call;
	struct irq_poll poll;
	struct hrtimer timer;
	void (*polled)(struct ib_mpath_lane *lane);

	spinlock_t lock;		/* the rest, and the handlers; taken with softirqs off */
	bool open;
	unsigned int reaps;		/* polls that are over; the watchdog peeks */
	struct mpath_moderation moderation;
	struct ib_wc wcs[IB_MPATH_POLL_BATCH];
};

struct mpath_lane;

/* moderation.c */
unsigned int mpath_moderation_count(unsigned int awaited, unsigned int batch);
u32 mpath_moderation_delay(struct mpath_moderation *m, u64 now, unsigned int replies,
			   unsigned int count);

/* cq.c */
void mpath_cq_init(struct mpath_lane *lane);
int mpath_cq_create(struct mpath_lane *lane, int entries);
void mpath_cq_stop(struct mpath_lane *lane);
void mpath_cq_destroy(struct mpath_lane *lane);
void mpath_cq_probed(struct mpath_lane *lane);
bool mpath_cq_flush(struct mpath_lane *lane);

#endif /* MPATH_CQ_H */
