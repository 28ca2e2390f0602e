// SPDX-License-Identifier: GPL-2.0-only
/* A lane's buffers, its messages other than requests, and what its death does to its commands. */
#include "mpath_scsi.h"

/* A command that kills every lane that it is sent on must end some time. */
#define MAX_REPLAYS 32

/* Any failed work request is the end of the lane. */
bool mpath_wc_failed(struct mpath_scsi_lane *lane, const struct ib_wc *wc)
{
	if (likely(wc->status == IB_WC_SUCCESS))
		return false;
	ib_mpath_lane_fail(lane->core, "its QP failed: %s", ib_wc_status_msg(wc->status));
	return true;
}

int mpath_lane_send(struct mpath_scsi_lane *lane, const struct ib_send_wr *wr)
{
	int err = ib_post_send(lane->core->qp, wr, NULL);

	if (unlikely(err))
		ib_mpath_lane_fail(lane->core, "cannot post a send: error %d", err);
	return err;
}

/**
 * mpath_scsi_lane_fail() - kill a lane, because the target broke the protocol or left
 * @lane: which
 * @cause: for the log
 */
void mpath_scsi_lane_fail(struct mpath_scsi_lane *lane, const char *cause)
{
	ib_mpath_lane_fail(lane->core, "%s", cause);
}
EXPORT_SYMBOL_GPL(mpath_scsi_lane_fail);

static struct mpath_scsi_lane *lane_of(struct ib_cq *cq)
{
	struct ib_mpath_lane *core = cq->cq_context;

	return core->context;
}

static void unsignalled_done(struct ib_cq *cq, struct ib_wc *wc)
{
	mpath_wc_failed(lane_of(cq), wc);
}

static void post_receive(struct mpath_scsi_lane *lane, struct mpath_buffer *buffer)
{
	struct ib_sge sge = { buffer->dma, lane->receive_size, lane->core->pd->local_dma_lkey };
	struct ib_recv_wr wr = { .wr_cqe = &buffer->cqe, .sg_list = &sge, .num_sge = 1 };
	int err = ib_post_recv(lane->core->qp, &wr, NULL);

	if (unlikely(err))
		ib_mpath_lane_fail(lane->core, "cannot post a receive: error %d", err);
}

static void received(struct ib_cq *cq, struct ib_wc *wc)
{
	struct mpath_buffer *buffer = container_of(wc->wr_cqe, struct mpath_buffer, cqe);
	struct mpath_scsi_lane *lane = lane_of(cq);
	struct ib_device *device = lane->core->device;

	if (mpath_wc_failed(lane, wc))
		return;
	ib_mpath_replied(lane->core);
	ib_dma_sync_single_for_cpu(device, buffer->dma, lane->receive_size, DMA_FROM_DEVICE);
	lane->host->wire->receive(lane, lane->state, buffer->data, wc->byte_len);
	ib_dma_sync_single_for_device(device, buffer->dma, lane->receive_size, DMA_FROM_DEVICE);
	post_receive(lane, buffer);
	/* Any message may have brought credit. */
	mpath_unpark(lane->host);
}

static void control_sent(struct ib_cq *cq, struct ib_wc *wc)
{
	struct mpath_control *control = container_of(wc->wr_cqe, struct mpath_control, message.cqe);
	struct mpath_scsi_lane *lane = lane_of(cq);
	unsigned long flags;

	if (mpath_wc_failed(lane, wc))
		return;
	spin_lock_irqsave(&lane->lock, flags);
	if (control->is_probe)
		ib_mpath_acked(lane->core);
	lane->controls_done++;
	spin_unlock_irqrestore(&lane->lock, flags);
}

static int send_control(struct mpath_scsi_lane *lane, const void *message, size_t len,
			bool is_probe)
{
	struct mpath_control *control = &lane->controls[lane->controls_sent % MPATH_SCSI_CONTROLS];
	struct ib_sge sge = { control->message.dma, len, lane->core->pd->local_dma_lkey };
	struct ib_send_wr wr = {
		.opcode = IB_WR_SEND,
		.wr_cqe = &control->message.cqe,
		.sg_list = &sge,
		.num_sge = 1,
		.send_flags = IB_SEND_SIGNALED,
	};

	lockdep_assert_held(&lane->lock);
	if (lane->controls_sent - lane->controls_done == MPATH_SCSI_CONTROLS)
		return -EBUSY;
	lane->controls_sent++;
	control->is_probe = is_probe;
	ib_dma_sync_single_for_cpu(lane->core->device, sge.addr, len, DMA_TO_DEVICE);
	memcpy(control->message.data, message, len);
	ib_dma_sync_single_for_device(lane->core->device, sge.addr, len, DMA_TO_DEVICE);
	return mpath_lane_send(lane, &wr);
}

/**
 * mpath_scsi_send_control() - send a message of the wire's own
 * @lane: on which
 * @message: it is copied
 * @len: at most &mpath_scsi_wire.message_size
 * @is_probe: true from &mpath_scsi_wire.probe, false from &mpath_scsi_wire.receive
 *
 * Return: 0; -EBUSY if MPATH_SCSI_CONTROLS are unacknowledged; or another errno.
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
	return err;
}
EXPORT_SYMBOL_GPL(mpath_scsi_send_control);

/**
 * mpath_scsi_probe_answered() - a probe has its reply; from &mpath_scsi_wire.receive
 * @lane: where it arrived
 */
void mpath_scsi_probe_answered(struct mpath_scsi_lane *lane)
{
	ib_mpath_answered(lane->core);
}
EXPORT_SYMBOL_GPL(mpath_scsi_probe_answered);

int mpath_lane_probe(struct ib_mpath_lane *core, bool urgent)
{
	struct mpath_scsi_lane *lane = core->context;
	int err;

	spin_lock_irq(&lane->lock);
	err = lane->host->wire->probe(lane, lane->state, urgent);
	spin_unlock_irq(&lane->lock);
	return err;
}

static int alloc_buffer(struct ib_device *device, struct mpath_buffer *buffer, size_t size,
			enum dma_data_direction dir,
			void (*done)(struct ib_cq *cq, struct ib_wc *wc))
{
	void *data = kzalloc(size, GFP_KERNEL);

	if (!data)
		return -ENOMEM;
	buffer->dma = ib_dma_map_single(device, data, size, dir);
	if (ib_dma_mapping_error(device, buffer->dma)) {
		kfree(data);
		return -ENOMEM;
	}
	buffer->data = data;
	buffer->cqe.done = done;
	return 0;
}

static void free_buffer(struct ib_device *device, struct mpath_buffer *buffer, size_t size,
			enum dma_data_direction dir)
{
	if (buffer->data)
		ib_dma_unmap_single(device, buffer->dma, size, dir);
	kfree(buffer->data);
}

static void free_lane(struct mpath_scsi_lane *lane)
{
	size_t size = lane->host->wire->message_size;
	struct ib_device *device = lane->core->device;
	unsigned int i;

	for (i = 0; i < MPATH_SLOTS; i++) {
		if (lane->slots[i].mr)
			ib_dereg_mr(lane->slots[i].mr);
		kfree(lane->slots[i].hold);
		free_buffer(device, &lane->slots[i].message, size, DMA_TO_DEVICE);
	}
	for (i = 0; i < MPATH_SCSI_CONTROLS; i++)
		free_buffer(device, &lane->controls[i].message, size, DMA_TO_DEVICE);
	for (i = 0; i < MPATH_RECEIVES; i++)
		free_buffer(device, &lane->receives[i], lane->receive_size, DMA_FROM_DEVICE);
	kfree_rcu(lane, rcu);
}

static int alloc_slot(struct mpath_scsi_lane *lane, unsigned int number, size_t max_bytes)
{
	struct mpath_slot *slot = &lane->slots[number];
	struct ib_mr *mr;

	slot->tag = number;
	INIT_LIST_HEAD(&slot->entry);
	if (number >= MPATH_SCSI_RESERVED)
		list_add_tail(&slot->entry, &lane->free);
	else
		max_bytes = SZ_4K;

	mr = ib_alloc_mr(lane->core->pd, IB_MR_TYPE_MEM_REG, DIV_ROUND_UP(max_bytes, SZ_4K) + 1);
	if (IS_ERR(mr))
		return PTR_ERR(mr);
	slot->mr = mr;
	slot->hold = kmalloc(sizeof(*slot->hold), GFP_KERNEL);
	if (!slot->hold)
		return -ENOMEM;
	return alloc_buffer(lane->core->device, &slot->message, lane->host->wire->message_size,
			    DMA_TO_DEVICE, mpath_slot_sent);
}

int mpath_lane_prepare(void *context, struct ib_mpath_lane *core, struct ib_mpath_login *login,
		       struct ib_mpath_why *why)
{
	struct mpath_scsi_host *host = context;
	size_t max_bytes = host->shost->max_sectors << SECTOR_SHIFT;
	const struct mpath_scsi_wire *wire = host->wire;
	struct mpath_scsi_lane *lane;
	unsigned int i;
	int err = 0;

	/* The queue's limits are fixed, and any command may be replayed on any lane. */
	if (ib_mpath_adapter_limit(core->device) < max_bytes)
		return ib_mpath_refuse(why, "the adapter maps %zu KiB at once; the disk needs %zu",
				       ib_mpath_adapter_limit(core->device) / SZ_1K,
				       max_bytes / SZ_1K);

	lane = kzalloc(size_add(sizeof(*lane), wire->lane_size), GFP_KERNEL);
	if (!lane)
		return ib_mpath_refuse(why, "out of memory");
	lane->core = core;
	lane->host = host;
	lane->unsignalled.done = unsignalled_done;
	spin_lock_init(&lane->lock);
	INIT_LIST_HEAD(&lane->free);
	INIT_DELAYED_WORK(&lane->check, mpath_luns_check);

	for (i = 0; !err && i < MPATH_SLOTS; i++)
		err = alloc_slot(lane, i, max_bytes);
	for (i = 0; !err && i < MPATH_SCSI_CONTROLS; i++)
		err = alloc_buffer(core->device, &lane->controls[i].message, wire->message_size,
				   DMA_TO_DEVICE, control_sent);
	if (err) {
		free_lane(lane);
		return ib_mpath_refuse(why, "cannot allocate its buffers: error %d", err);
	}

	core->context = lane;
	wire->login(core, login);
	return 0;
}

int mpath_lane_connected(struct ib_mpath_lane *core, const void *data, size_t len,
			 struct ib_mpath_why *why)
{
	struct mpath_scsi_lane *lane = core->context;
	unsigned int i;
	int err;

	err = lane->host->wire->connected(lane->state, data, len, &lane->receive_size, why);
	if (err)
		return err;
	for (i = 0; i < MPATH_RECEIVES; i++)
		if (alloc_buffer(core->device, &lane->receives[i], lane->receive_size,
				 DMA_FROM_DEVICE, received))
			return ib_mpath_refuse(why, "out of memory");
	for (i = 0; i < MPATH_RECEIVES; i++)
		post_receive(lane, &lane->receives[i]);
	mpath_luns_join(lane);
	return 0;
}

/* The one verdict on each task that a dead lane had. Says whether it was replayed. */
static bool recover(struct mpath_scsi_lane *lane, struct mpath_slot *slot)
{
	struct mpath_task *task = slot->task;
	bool answered = slot->answered, expired = READ_ONCE(task->expired);
	/* An abort that was never acknowledged says nothing about the target. */
	bool ignored = expired && lane->aborting && lane->slots[MPATH_SLOT_ABORT].sent;
	bool replayable = !answered && task->scmd && mpath_fence_doubt(slot, lane->core, ignored);

	mpath_slot_release(lane, slot);
	if (replayable && !expired && task->replays++ < MAX_REPLAYS) {
		/* A timeout may have come since we looked. The new lane starts afresh. */
		WRITE_ONCE(task->expired, false);
		atomic_long_inc(&lane->host->replays);
		mpath_park(task);
		return true;
	}

	/* An answered one had only its key left to invalidate, and that has died with the QP. */
	if (!answered && !task->scmd)
		task->result = DID_TRANSPORT_FAILFAST << 16;
	else if (!answered && expired)
		task->result = mpath_timeout_result(task, replayable);
	else if (!answered)
		mpath_fail(task);
	mpath_finish(task);
	return false;
}

static void log_doubts(struct mpath_scsi_lane *lane, unsigned int replayed, unsigned int doubted)
{
	struct ib_mpath_proof *proof = ib_mpath_proof_get(lane->core);
	struct mpath_scsi_host *host = lane->host;

	mpath_warn(host, "lane%u: %u commands replayed; %u writes in doubt, held %sfor %u s\n",
		   lane->core->id, replayed, doubted, proof ? "until a proof comes, or " : "",
		   ib_mpath_tunable(host->group, MPATH_FENCE_TIMEOUT));
	ib_mpath_proof_put(proof);
}

void mpath_lane_dead(struct ib_mpath_lane *core)
{
	struct mpath_scsi_lane *lane = core->context;
	struct mpath_scsi_host *host = lane->host;
	unsigned int i, replayed = 0, doubted = 0;

	/* Backwards, so that an abort's end finds its command gone. */
	for (i = MPATH_SLOTS; i--;) {
		if (!lane->slots[i].task)
			continue;
		replayed += recover(lane, &lane->slots[i]);
		doubted += !lane->slots[i].hold;
	}
	if (doubted)
		log_doubts(lane, replayed, doubted);
	else if (replayed)
		mpath_warn(host, "lane%u: %u commands replayed\n", core->id, replayed);

	mpath_luns_leave(lane);
	free_lane(lane);
}
