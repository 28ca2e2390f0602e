// SPDX-License-Identifier: GPL-2.0-only
/* A lane's life: its buffers, and what its death does to its commands. */
#include "host.h"

/* A command that kills every lane that it is sent on must end some time. */
#define MAX_REPLAYS 32

static void free_lane(struct mpath_scsi_lane *lane)
{
	struct mpath_io_lane *io = io_lane(lane);
	const struct mpath_scsi_transport *transport = lane->host->transport;
	struct mpath_top_lane *top = top_lane(lane);
	unsigned int i;

	for (i = 0; i < MPATH_SCSI_SLOTS; i++) {
		if (io->slots[i].mr)
			ib_dereg_mr(io->slots[i].mr);
		kfree(io->slots[i].hold);
		mpath_buffer_free(lane, &io->slots[i].message, mpath_slot_size(transport),
				  DMA_TO_DEVICE);
	}
	for (i = 0; i < MPATH_SCSI_CONTROLS; i++)
		mpath_buffer_free(lane, &lane->controls[i].message, transport->message_size,
				  DMA_TO_DEVICE);
	for (i = 0; i < MPATH_RECEIVES; i++)
		mpath_buffer_free(lane, &io->receives[i], lane->receive_size, DMA_FROM_DEVICE);
	mpath_checkers_free(lane);
	kfree_rcu(top, rcu);
}

static int alloc_slot(struct mpath_scsi_lane *lane, unsigned int number, size_t max_bytes)
{
	struct mpath_slot *slot = &io_lane(lane)->slots[number];
	struct ib_mr *mr;

	slot->tag = number;
	if (number >= MPATH_SCSI_RESERVED)
		io_lane(lane)->free[io_lane(lane)->returned++] = number;
	else
		max_bytes = min_t(size_t, max_bytes, MPATH_LIST_SIZE);

	mr = ib_alloc_mr(lane->core->pd, IB_MR_TYPE_MEM_REG, DIV_ROUND_UP(max_bytes, SZ_4K) + 1);
	if (IS_ERR(mr))
		return PTR_ERR(mr);
	slot->mr = mr;
	slot->hold = kmalloc(sizeof(*slot->hold), GFP_KERNEL);
	if (!slot->hold)
		return -ENOMEM;
	return mpath_buffer_alloc(lane, &slot->message, mpath_slot_size(lane->host->transport),
				  DMA_TO_DEVICE, mpath_slot_sent);
}

static int alloc_sends(struct mpath_scsi_lane *lane, size_t max_bytes, struct ib_mpath_why *why)
{
	unsigned int i;
	int err;

	err = mpath_checkers_init(lane);
	for (i = 0; !err && !ib_mpath_info(lane->core)->recovery && i < MPATH_SCSI_SLOTS; i++)
		err = alloc_slot(lane, i, max_bytes);
	for (i = 0; !err && i < MPATH_SCSI_CONTROLS; i++)
		err = mpath_buffer_alloc(lane, &lane->controls[i].message,
					 lane->host->transport->message_size, DMA_TO_DEVICE,
					 mpath_control_sent);
	return err ? ib_mpath_refuse(why, "cannot allocate its buffers: error %d", err) : 0;
}

int mpath_lane_prepare(void *context, struct ib_mpath_lane *core, struct ib_mpath_login *login,
		       struct ib_mpath_why *why)
{
	struct mpath_scsi_host *host = context;
	size_t max_bytes = host->shost->max_sectors << SECTOR_SHIFT;
	const struct mpath_scsi_transport *transport = host->transport;
	struct mpath_scsi_lane *lane;
	struct mpath_top_lane *top;
	int err;

	/* The queue's limits are fixed, and any command may be replayed on any lane. */
	if (ib_mpath_adapter_limit(core->device) < max_bytes)
		return ib_mpath_refuse(why, "the adapter maps %zu KiB at once; the disk needs %zu",
				       ib_mpath_adapter_limit(core->device) / SZ_1K,
				       max_bytes / SZ_1K);

	top = kzalloc(size_add(sizeof(*top), transport->lane_size), GFP_KERNEL);
	if (!top)
		return ib_mpath_refuse(why, "out of memory");
	lane = &top->check.io.lun.base;
	lane->core = core;
	lane->host = host;
	lane->max_probes = MPATH_SCSI_PROBES;
	io_lane(lane)->unsignalled.done = mpath_unsignalled_done;
	io_lane(lane)->chain.invalidate.opcode = IB_WR_LOCAL_INV;
	io_lane(lane)->chain.reg.wr = (struct ib_send_wr){
		.opcode = IB_WR_REG_MR,
		.wr_cqe = &io_lane(lane)->unsignalled,
		.next = io_lane(lane)->chain.sends,
	};
	spin_lock_init(&lane->lock);
	mpath_login_init(lane);

	err = alloc_sends(lane, max_bytes, why);
	if (!err && transport->open)
		err = transport->open(core, lane->state, why);
	if (err) {
		free_lane(lane);
		return err;
	}
	core->context = lane;
	transport->login(core, login);
	return 0;
}

/* The target is ready for requests. */
int mpath_lane_start(struct mpath_scsi_lane *lane, struct ib_mpath_why *why)
{
	unsigned int i;
	bool alive;

	for (i = 0; i < MPATH_RECEIVES; i++)
		if (mpath_buffer_alloc(lane, &io_lane(lane)->receives[i], lane->receive_size,
				       DMA_FROM_DEVICE, mpath_received))
			return ib_mpath_refuse(why, "out of memory");

	alive = mpath_lane_enter(lane);
	for (i = 0; alive && i < MPATH_RECEIVES; i++)
		mpath_buffer_post(lane, &io_lane(lane)->receives[i], lane->receive_size);
	spin_lock_irq(&lane->lock);
	lane->logged_in = alive;
	spin_unlock_irq(&lane->lock);
	mpath_lane_exit();

	if (alive && ib_mpath_info(lane->core)->recovery)
		ib_mpath_lane_ready(lane->core);
	else if (alive)
		mpath_luns_join(lane);
	return 0;
}

int mpath_lane_connected(struct ib_mpath_lane *core, const void *data, size_t len,
			 struct ib_mpath_why *why)
{
	struct mpath_scsi_lane *lane = core->context;
	const struct mpath_scsi_transport *transport = lane->host->transport;
	int err = transport->connected(lane->state, data, len, &lane->receive_size, why);

	if (err || !transport->log_in)
		return err ?: mpath_lane_start(lane, why);
	queue_work(mpath_check_wq, &top_lane(lane)->login.work);
	return 0;
}

/* After a logout, the target would give no proof for the writes that the lane still has. */
void mpath_lane_log_out(struct ib_mpath_lane *core)
{
	struct mpath_scsi_lane *lane = core->context;
	unsigned int i;
	bool idle;

	spin_lock_irq(&lane->lock);
	idle = lane->logged_in;
	for (i = 0; i < MPATH_SCSI_SLOTS; i++)
		idle &= !io_lane(lane)->slots[i].task;
	spin_unlock_irq(&lane->lock);
	if (idle)
		lane->host->transport->log_out(lane, lane->state);
}

/* The one verdict on each task that a dead lane had. Says whether it was replayed. */
static bool recover(struct mpath_scsi_lane *lane, struct mpath_slot *slot)
{
	struct mpath_task *task = slot->task;
	bool answered = slot->answered, expired = READ_ONCE(task->expired);
	/* An abort that was never acknowledged says nothing about the target. */
	bool ignored = expired && io_lane(lane)->abort_state == MPATH_ABORT_SENT &&
		       !io_lane(lane)->slots[MPATH_SLOT_ABORT].sending;
	bool replayable = !answered && task->scmd && mpath_fence_doubt(slot, lane->core, ignored);

	mpath_slot_release(lane, slot);
	if (replayable && !expired && task->replays++ < MAX_REPLAYS) {
		/* A timeout may have come since we looked. The new lane starts afresh. */
		WRITE_ONCE(task->expired, false);
		atomic_long_inc(&io_host(lane->host)->replays);
		mpath_park(task);
		return true;
	}

	/* An answered one had only its key left to invalidate, and that has died with the QP. */
	if (!answered && !task->scmd)
		task->result = DID_NO_CONNECT << 16;
	else if (!answered && expired)
		task->result = mpath_timeout_result(task, replayable);
	else if (!answered)
		mpath_fail(task);
	mpath_ended(lane, task);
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
	unsigned long hold = ib_mpath_tunable(host->group, MPATH_FENCE_TIMEOUT);
	unsigned int i, replayed = 0, doubted = 0;

	mpath_login_end(lane);
	/* Backwards, so that an abort's end finds its command gone. */
	for (i = MPATH_SCSI_SLOTS; i--;) {
		if (!io_lane(lane)->slots[i].task)
			continue;
		replayed += recover(lane, &io_lane(lane)->slots[i]);
		doubted += !io_lane(lane)->slots[i].hold;
	}
	if (doubted)
		log_doubts(lane, replayed, doubted);
	else if (replayed)
		mpath_warn(host, "lane%u: %u commands replayed\n", core->id, replayed);

	mpath_luns_leave(lane);
	if (host->transport->close)
		host->transport->close(lane->state, doubted ? hold * HZ : 0);
	free_lane(lane);
}
