/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A host and its lanes, as every folder above sees them. Those keep their own state in structs
 * that embed these, as tcp_sock does sock; io_lane() and its like lead there.
 *
 * Lock order: host->lock, lane->lock, the fence's lock.
 */
#ifndef MPATH_LANE_H
#define MPATH_LANE_H

#include <linux/slab.h>
#include <scsi/ib_mpath_dropin.h>
#include <scsi/ib_mpath_scsi_settings.h>

struct mpath_scsi_host {
	struct ib_mpath_group *group;	/* these five are set once; this one under the lock */
	struct mpath_scsi_transport *transport;
	struct mpath_scsi_dropin *dropin;	/* that has made it, or NULL */
	struct mpath_scsi_view *view;	/* its own; NULL if it has sessions */
	bool readonly;

	spinlock_t lock;		/* the rest, and the host's LUNs */
	struct list_head views;
	u32 max_sectors;		/* for a new disk; read without the lock */
	struct mpath_scsi_lane *lanes[IB_MPATH_LANE_INDEXES];
	unsigned long connected;	/* a mask of those */
	bool closing;
};

struct mpath_buffer {
	struct ib_cqe cqe;
	void *data;
	u64 dma;
	u32 size;
	enum dma_data_direction dir;
};

struct mpath_receive {
	struct mpath_buffer message;
	struct ib_recv_wr wr;
	struct ib_sge sge;
};

struct mpath_control {
	struct mpath_buffer message;
	u32 position;			/* in the send queue */
	bool is_probe;
};

/* It comes last in the structs that embed it, so that @state is at a fixed offset. */
struct mpath_scsi_lane {
	struct ib_mpath_lane *core;	/* these six are set before the lane takes requests */
	struct mpath_scsi_host *host;
	u32 endpoint_key;
	struct mpath_scsi_nexus nexus;
	size_t receive_size;
	int max_probes;
	atomic_t probes;		/* unanswered */
	bool target_failed;		/* it died of what the target did; set unlocked */

	spinlock_t lock;		/* the rest, the slots and the send queue */
	bool logged_in;
	struct ib_send_wr *unsent;	/* the work requests that wait for a doorbell, or NULL */
	struct ib_send_wr *last_unsent;
	u32 posted;			/* work requests, with those, and without controls */
	u32 retired;			/* of those, known to be complete; the handlers' */
	struct mpath_control controls[MPATH_SCSI_CONTROLS];
	unsigned int controls_sent;
	unsigned int controls_done;
	u64 state[];			/* the transport's, under its own rules */
};

#define mpath_warn(host, ...) dev_warn(ib_mpath_device((host)->group), __VA_ARGS__)

static inline unsigned long mpath_lane_bit(const struct mpath_scsi_lane *lane)
{
	return BIT(lane->core->index);
}

/* The connected lanes to the endpoint with that key. */
static inline unsigned long mpath_lanes_to(const struct mpath_scsi_host *host, u32 key)
{
	unsigned long index, lanes = 0;

	lockdep_assert_held(&host->lock);
	for_each_set_bit(index, &host->connected, IB_MPATH_LANE_INDEXES)
		if (host->lanes[index]->endpoint_key == key)
			lanes |= BIT(index);
	return lanes;
}

static inline struct mpath_scsi_lane *mpath_cq_lane(const struct ib_cq *cq)
{
	const struct ib_mpath_lane *core = cq->cq_context;

	return core->context;
}

/* Until mpath_lane_exit(), the lane's QP exists. Returns false if the lane is dead. */
static inline bool mpath_lane_enter(struct mpath_scsi_lane *lane)
{
	bool alive;

	rcu_read_lock();
	alive = ib_mpath_claim(lane->core, 0);
	if (alive)
		ib_mpath_done(lane->core, 0, false);
	return alive;
}

static inline void mpath_lane_exit(void)
{
	rcu_read_unlock();
}

static inline bool mpath_lane_alive(struct mpath_scsi_lane *lane)
{
	bool alive = mpath_lane_enter(lane);

	mpath_lane_exit();
	return alive;
}

/* Any failed work request is the end of the lane. */
static inline bool mpath_wc_failed(struct mpath_scsi_lane *lane, const struct ib_wc *wc)
{
	if (likely(wc->status == IB_WC_SUCCESS))
		return false;
	ib_mpath_lane_fail(lane->core, "its QP failed: %s", ib_wc_status_msg(wc->status));
	return true;
}

/* Adds a work request to those that wait for the doorbell. */
static inline void mpath_lane_queue(struct mpath_scsi_lane *lane, struct ib_send_wr *wr)
{
	lockdep_assert_held(&lane->lock);
	wr->next = NULL;
	if (lane->unsent)
		lane->last_unsent->next = wr;
	else
		lane->unsent = wr;
	lane->last_unsent = wr;
}

/* Posts them all. If this fails the lane dies. */
static inline int mpath_lane_ring(struct mpath_scsi_lane *lane)
{
	int err = ib_post_send(lane->core->qp, lane->unsent, NULL);

	lane->unsent = NULL;
	if (unlikely(err))
		ib_mpath_lane_fail(lane->core, "cannot post a send: error %d", err);
	return err;
}

static inline int mpath_lane_send(struct mpath_scsi_lane *lane, struct ib_send_wr *wr)
{
	mpath_lane_queue(lane, wr);
	return mpath_lane_ring(lane);
}

/* Adds a receive to a chain for mpath_receives_post(). */
static inline void mpath_receive_chain(struct mpath_scsi_lane *lane, struct mpath_receive *receive,
				       struct ib_recv_wr **chain)
{
	ib_dma_sync_single_for_device(lane->core->device, receive->sge.addr, receive->sge.length,
				      DMA_FROM_DEVICE);
	receive->wr.next = *chain;
	*chain = &receive->wr;
}

static inline void mpath_receives_post(struct mpath_scsi_lane *lane, const struct ib_recv_wr *chain)
{
	int err = ib_post_recv(lane->core->qp, chain, NULL);

	if (unlikely(err))
		ib_mpath_lane_fail(lane->core, "cannot post a receive: error %d", err);
}

int mpath_buffer_send(struct mpath_scsi_lane *lane, struct mpath_buffer *buffer,
		      const void *message, size_t len);
void mpath_control_sent(struct ib_cq *cq, struct ib_wc *wc);
int mpath_lane_probe(struct ib_mpath_lane *core, bool urgent);

#endif /* MPATH_LANE_H */
