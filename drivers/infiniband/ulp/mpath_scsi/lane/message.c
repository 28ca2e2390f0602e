// SPDX-License-Identifier: GPL-2.0-only
/* Posting buffers, and the messages on a lane that are not requests: controls and probes. */
#include "lane.h"

static_assert(MPATH_SCSI_PROBES < MPATH_SCSI_CONTROLS);

int mpath_buffer_send(struct mpath_scsi_lane *lane, struct mpath_buffer *buffer,
		      const void *message, size_t len)
{
	struct ib_sge sge = { buffer->dma, len, lane->core->pd->local_dma_lkey };
	struct ib_send_wr wr = {
		.opcode = IB_WR_SEND,
		.wr_cqe = &buffer->cqe,
		.sg_list = &sge,
		.num_sge = 1,
		.send_flags = IB_SEND_SIGNALED,
	};

	ib_dma_sync_single_for_cpu(lane->core->device, sge.addr, len, DMA_TO_DEVICE);
	memcpy(buffer->data, message, len);
	ib_dma_sync_single_for_device(lane->core->device, sge.addr, len, DMA_TO_DEVICE);
	return mpath_lane_send(lane, &wr);
}

/* Kills a lane, because the target broke the protocol or left. @cause is for the log. */
void mpath_scsi_lane_fail(struct mpath_scsi_lane *lane, const char *cause)
{
	if (mpath_lane_alive(lane))
		WRITE_ONCE(lane->target_failed, true);
	ib_mpath_lane_fail(lane->core, "%s", cause);
}
EXPORT_SYMBOL_GPL(mpath_scsi_lane_fail);

/* Jiffies enough for a message and its answer, by the group's settings. */
unsigned long mpath_scsi_round_trip(const struct mpath_scsi_lane *lane)
{
	return msecs_to_jiffies(ib_mpath_tunable(lane->host->group, IB_MPATH_STALL_MS) +
				ib_mpath_answer_ms(lane->host->group));
}
EXPORT_SYMBOL_GPL(mpath_scsi_round_trip);

void mpath_control_sent(struct ib_cq *cq, struct ib_wc *wc)
{
	struct mpath_control *control = container_of(wc->wr_cqe, struct mpath_control, message.cqe);
	struct mpath_scsi_lane *lane = mpath_cq_lane(cq);
	unsigned long flags;

	if (mpath_wc_failed(lane, wc))
		return;
	spin_lock_irqsave(&lane->lock, flags);
	if (control->is_probe && !lane->core->iwarp)
		ib_mpath_acked(lane->core);
	if (wc->opcode == IB_WC_RDMA_WRITE) {
		/* The target was not asked, or waits for its disk, so its silence is no fault. */
		if (lane->logged_in || READ_ONCE(ib_mpath_info(lane->core)->awaits_disk))
			ib_mpath_replied(lane->core);
		ib_mpath_answered(lane->core);
	}
	lane->controls_done++;
	WRITE_ONCE(lane->retired, control->position);
	spin_unlock_irqrestore(&lane->lock, flags);
}

static struct mpath_buffer *take_control(struct mpath_scsi_lane *lane, bool is_probe)
{
	struct mpath_control *control = &lane->controls[lane->controls_sent % MPATH_SCSI_CONTROLS];

	lockdep_assert_held(&lane->lock);
	if (lane->controls_sent - lane->controls_done == MPATH_SCSI_CONTROLS)
		return NULL;
	lane->controls_sent++;
	control->is_probe = is_probe;
	control->position = lane->posted;
	return &control->message;
}

static int send_control(struct mpath_scsi_lane *lane, const void *message, size_t len,
			bool is_probe)
{
	struct mpath_buffer *buffer = take_control(lane, is_probe);

	return buffer ? mpath_buffer_send(lane, buffer, message, len) : -EBUSY;
}

/*
 * Sends a copy of the transport's own message, of at most message_size. @is_probe is true from its
 * probe, and false from its receive and log_out. Returns 0; -EBUSY if MPATH_SCSI_CONTROLS are
 * unacknowledged; or another errno. Unless it is a probe, a failure kills the lane.
 */
int mpath_scsi_send_control(struct mpath_scsi_lane *lane, const void *message, size_t len,
			    bool is_probe)
{
	unsigned long flags;
	int err;

	if (is_probe)
		return send_control(lane, message, len, true);
	spin_lock_irqsave(&lane->lock, flags);
	err = send_control(lane, message, len, false);
	spin_unlock_irqrestore(&lane->lock, flags);
	if (err)
		mpath_scsi_lane_fail(lane, "the target asks faster than it takes our answers");
	return err;
}
EXPORT_SYMBOL_GPL(mpath_scsi_send_control);

/* From &mpath_scsi_transport.receive. */
void mpath_scsi_probe_answered(struct mpath_scsi_lane *lane)
{
	if (atomic_dec_if_positive(&lane->probes) < 0) {
		mpath_scsi_lane_fail(lane, "a reply answers a probe that we never sent");
		return;
	}
	/* On iWARP a send may complete as soon as TCP has taken it, so only a reply shows life. */
	if (lane->core->iwarp)
		ib_mpath_acked(lane->core);
	ib_mpath_answered(lane->core);
}
EXPORT_SYMBOL_GPL(mpath_scsi_probe_answered);

/* From &mpath_scsi_transport.log_in: the target takes only @limit unanswered. We need two. */
void mpath_scsi_limit_probes(struct mpath_scsi_lane *lane, unsigned int limit)
{
	lane->max_probes = clamp_t(unsigned int, limit, 2, MPATH_SCSI_PROBES);
}
EXPORT_SYMBOL_GPL(mpath_scsi_limit_probes);

static int probe_target(struct mpath_scsi_lane *lane, bool urgent)
{
	int err = -EBUSY;

	if (atomic_inc_return(&lane->probes) <= lane->max_probes - !urgent)
		err = lane->host->transport->probe(lane, lane->state, urgent);
	if (err)
		atomic_dec(&lane->probes);
	return err;
}

/* For when the target can take no message, as in the middle of a login. */
static int probe_path(struct mpath_scsi_lane *lane)
{
	struct ib_rdma_wr write = {
		.wr = { .opcode = IB_WR_RDMA_WRITE, .send_flags = IB_SEND_SIGNALED },
	};
	struct mpath_buffer *buffer;

	buffer = lane->core->iwarp ? NULL : take_control(lane, true);
	if (!buffer)
		return -EBUSY;
	write.wr.wr_cqe = &buffer->cqe;
	return mpath_lane_send(lane, &write.wr);
}

int mpath_lane_probe(struct ib_mpath_lane *core, bool urgent)
{
	struct mpath_scsi_lane *lane = core->context;
	int err;

	spin_lock_irq(&lane->lock);
	err = lane->logged_in ? probe_target(lane, urgent) : -EAGAIN;
	if (err == -EAGAIN && !(lane->logged_in && core->iwarp))
		err = probe_path(lane);
	spin_unlock_irq(&lane->lock);
	return err;
}
