// SPDX-License-Identifier: GPL-2.0-only
/*
 * A lane's life: its buffers, its login, and what its death does to its commands.
 *
 * A protocol that logs in over the connection has a login phase: a work item in which the
 * transport exchanges large messages with the target, one at a time, before the lane starts.
 */
#include <linux/sched/mm.h>

#include "host.h"

/* A command that kills every lane that it is sent on must end some time. */
#define MAX_REPLAYS 32

/* The flags are the handlers'. */
struct mpath_login_phase {
	struct work_struct work;
	wait_queue_head_t wait;
	struct mpath_buffer out;
	struct mpath_receive in;
	bool listening;			/* the work's own */
	bool sending;
	int received;			/* a length, or -1 */
	bool stop;
};

struct mpath_top_lane {
	struct rcu_head rcu;
	struct mpath_login_phase login;
	struct mpath_check_lane check;
};

#define top_lane(ptr) container_of(ptr, struct mpath_top_lane, check.io.lun.base)

static int alloc_buffer(struct mpath_scsi_lane *lane, struct mpath_buffer *buffer, size_t size,
			enum dma_data_direction dir,
			void (*done)(struct ib_cq *cq, struct ib_wc *wc))
{
	struct ib_device *device = lane->core->device;
	void *data = kzalloc(size, GFP_KERNEL);

	if (!data)
		return -ENOMEM;
	buffer->dma = ib_dma_map_single(device, data, size, dir);
	if (ib_dma_mapping_error(device, buffer->dma)) {
		kfree(data);
		return -ENOMEM;
	}
	buffer->data = data;
	buffer->size = size;
	buffer->dir = dir;
	buffer->cqe.done = done;
	return 0;
}

static void free_buffer(struct mpath_scsi_lane *lane, struct mpath_buffer *buffer)
{
	if (buffer->data)
		ib_dma_unmap_single(lane->core->device, buffer->dma, buffer->size, buffer->dir);
	kfree(buffer->data);
	buffer->data = NULL;
}

static int alloc_receive(struct mpath_scsi_lane *lane, struct mpath_receive *receive, size_t size,
			 void (*done)(struct ib_cq *cq, struct ib_wc *wc))
{
	int err = alloc_buffer(lane, &receive->message, size, DMA_FROM_DEVICE, done);

	receive->sge = (struct ib_sge){
		receive->message.dma, size, lane->core->pd->local_dma_lkey
	};
	receive->wr = (struct ib_recv_wr){
		.wr_cqe = &receive->message.cqe, .sg_list = &receive->sge, .num_sge = 1,
	};
	return err;
}

static void free_lane(struct mpath_scsi_lane *lane)
{
	struct mpath_io_lane *io = io_lane(lane);
	struct mpath_top_lane *top = top_lane(lane);
	unsigned int i;

	mpath_pools_free(lane);
	free_buffer(lane, &io->staging);
	for (i = 0; i < MPATH_SCSI_SLOTS; i++) {
		kfree(io->slots[i].hold);
		free_buffer(lane, &io->slots[i].message);
	}
	for (i = 0; i < MPATH_SCSI_CONTROLS; i++)
		free_buffer(lane, &lane->controls[i].message);
	for (i = 0; i < MPATH_RECEIVES; i++)
		free_buffer(lane, &io->receives[i].message);
	for (i = 0; i < MPATH_CHECKERS; i++)
		kfree(top->check.checkers[i].page);
	kvfree_rcu(top, rcu);
}

static int alloc_slot(struct mpath_scsi_lane *lane, unsigned int number)
{
	struct mpath_slot *slot = &io_lane(lane)->slots[number];

	slot->tag = number;
	if (number >= MPATH_SCSI_RESERVED)
		io_lane(lane)->free[io_lane(lane)->returned++] = number;
	slot->hold = kmalloc(sizeof(*slot->hold), GFP_KERNEL);
	if (!slot->hold)
		return -ENOMEM;
	return alloc_buffer(lane, &slot->message, mpath_slot_size(lane->host->transport),
			    DMA_TO_DEVICE, mpath_slot_sent);
}

static int alloc_sends(struct mpath_scsi_lane *lane, struct ib_mpath_why *why)
{
	bool takes_requests = lane->host->transport->encode && !ib_mpath_info(lane->core)->recovery;
	int err = mpath_checkers_init(lane);
	unsigned int i;

	for (i = 0; !err && takes_requests && i < MPATH_SCSI_SLOTS; i++)
		err = alloc_slot(lane, i);
	if (!err && takes_requests)
		err = mpath_pools_fill(lane, MPATH_LIST_SIZE);
	if (!err && io_lane(lane)->pools.copies && io_lane(lane)->takes_immediates)
		err = alloc_buffer(lane, &io_lane(lane)->staging, MPATH_COPY_BYTES, DMA_TO_DEVICE,
				   NULL);
	for (i = 0; !err && i < MPATH_SCSI_CONTROLS; i++)
		err = alloc_buffer(lane, &lane->controls[i].message,
				   lane->host->transport->message_size, DMA_TO_DEVICE,
				   mpath_control_sent);
	return err ? ib_mpath_refuse(why, "cannot allocate its buffers: error %d", err) : 0;
}

/* The target is ready for requests. */
static int lane_start(struct mpath_scsi_lane *lane, struct ib_mpath_why *why)
{
	struct mpath_receive *receives = io_lane(lane)->receives;
	struct ib_recv_wr *chain = NULL;
	unsigned int i;
	bool alive;

	for (i = 0; i < MPATH_RECEIVES; i++) {
		if (alloc_receive(lane, &receives[i], lane->receive_size, mpath_received))
			return ib_mpath_refuse(why, "out of memory");
		mpath_receive_chain(lane, &receives[i], &chain);
	}

	alive = mpath_lane_enter(lane);
	if (alive)
		mpath_receives_post(lane, chain);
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

static void send_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct mpath_scsi_lane *lane = mpath_cq_lane(cq);

	if (mpath_wc_failed(lane, wc))
		return;
	WRITE_ONCE(top_lane(lane)->login.sending, false);
	wake_up(&top_lane(lane)->login.wait);
}

static void recv_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct mpath_scsi_lane *lane = mpath_cq_lane(cq);
	struct mpath_login_phase *login = &top_lane(lane)->login;

	if (mpath_wc_failed(lane, wc))
		return;
	ib_mpath_replied(lane->core);
	ib_dma_sync_single_for_cpu(lane->core->device, login->in.message.dma,
				   login->in.message.size, DMA_FROM_DEVICE);
	/* Pairs with mpath_scsi_login_recv(). */
	smp_store_release(&login->received, wc->byte_len);
	wake_up(&login->wait);
}

/* The watchdog ends this wait, if nothing else does. */
static bool await_sent(struct mpath_login_phase *login)
{
	wait_event_idle(login->wait, !READ_ONCE(login->sending) || READ_ONCE(login->stop));
	return !READ_ONCE(login->sending);
}

/* Posts the receive if it is not there, and the message if there is one. */
static int post(struct mpath_scsi_lane *lane, const void *message, size_t len)
{
	struct mpath_login_phase *login = &top_lane(lane)->login;
	int err = mpath_lane_enter(lane) ? 0 : -ENODEV;
	struct ib_recv_wr *chain = NULL;

	if (!err && !login->listening) {
		login->listening = true;
		login->received = -1;
		mpath_receive_chain(lane, &login->in, &chain);
		mpath_receives_post(lane, chain);
	}
	if (!err && message) {
		login->sending = true;
		spin_lock_irq(&lane->lock);
		err = mpath_buffer_send(lane, &login->out, message, len);
		spin_unlock_irq(&lane->lock);
	}
	mpath_lane_exit();
	return err;
}

/*
 * From &mpath_scsi_transport.log_in: sends a copy of at most login_size bytes. Returns 0, or an
 * errno if the lane is dead.
 */
int mpath_scsi_login_send(struct mpath_scsi_lane *lane, const void *message, size_t len)
{
	return await_sent(&top_lane(lane)->login) ? post(lane, message, len) : -ENODEV;
}
EXPORT_SYMBOL_GPL(mpath_scsi_login_send);

/*
 * From &mpath_scsi_transport.log_in: waits @timeout jiffies for a message, which stays there
 * until the next call of this or of mpath_scsi_login_send(). Returns its length; -ETIMEDOUT; or
 * -ENODEV if the lane has died without one.
 */
int mpath_scsi_login_recv(struct mpath_scsi_lane *lane, const void **message, unsigned long timeout)
{
	struct mpath_login_phase *login = &top_lane(lane)->login;
	int len;

	if (!login->listening && post(lane, NULL, 0))
		return -ENODEV;
	wait_event_idle_timeout(login->wait, READ_ONCE(login->received) >= 0 ||
				READ_ONCE(login->stop), timeout);
	/* Pairs with recv_done(). A target that refuses us hangs up at once, so look even then. */
	len = smp_load_acquire(&login->received);
	if (len < 0)
		return READ_ONCE(login->stop) ? -ENODEV : -ETIMEDOUT;
	login->listening = false;
	*message = login->in.message.data;
	return len;
}
EXPORT_SYMBOL_GPL(mpath_scsi_login_recv);

static void free_login_buffers(struct mpath_scsi_lane *lane)
{
	free_buffer(lane, &top_lane(lane)->login.out);
	free_buffer(lane, &top_lane(lane)->login.in.message);
}

static int log_in(struct mpath_scsi_lane *lane, struct ib_mpath_why *why)
{
	const struct mpath_scsi_transport *transport = lane->host->transport;
	struct mpath_login_phase *login = &top_lane(lane)->login;
	int err;

	if (alloc_buffer(lane, &login->out, transport->login_size, DMA_TO_DEVICE, send_done) ||
	    alloc_receive(lane, &login->in, transport->login_size, recv_done))
		return ib_mpath_refuse(why, "out of memory");
	err = transport->log_in(lane, lane->state, why);
	if (err == MPATH_SCSI_NO_SESSION) {
		ib_mpath_lane_ready(lane->core);
		return 0;
	}
	err = err ?: lane_start(lane, why);
	if (!err && await_sent(login) && !login->listening)
		free_login_buffers(lane);
	return err;
}

static void login_work(struct work_struct *work)
{
	struct mpath_scsi_lane *lane =
		&container_of(work, struct mpath_top_lane, login.work)->check.io.lun.base;
	unsigned int flags = memalloc_noio_save();
	struct ib_mpath_why why = {};

	if (log_in(lane, &why))
		mpath_scsi_lane_fail(lane, why.text);
	memalloc_noio_restore(flags);
}

/* What no request changes. */
static void init_work_requests(struct mpath_scsi_lane *lane)
{
	struct mpath_io_lane *io = io_lane(lane);
	struct mpath_send *send;

	io->invalidate.opcode = IB_WR_LOCAL_INV;
	for (send = io->batch.sends; send < io->batch.sends + MPATH_BATCH_SENDS; send++) {
		send->wr.opcode = IB_WR_SEND;
		send->wr.sg_list = send->sges;
		send->sges[0].lkey = lane->core->pd->local_dma_lkey;
	}
}

static int lane_prepare(void *context, struct ib_mpath_lane *core, struct ib_mpath_login *login,
			struct ib_mpath_why *why)
{
	struct mpath_scsi_host *host = context;
	size_t max_bytes = io_host(host)->max_bytes;
	const struct mpath_scsi_transport *transport = host->transport;
	struct mpath_scsi_lane *lane;
	struct mpath_top_lane *top;
	int err;

	/* The queue's limits are fixed, and any command may be replayed on any lane. */
	if (ib_mpath_adapter_limit(core->device) < max_bytes)
		return ib_mpath_refuse(why, "the adapter maps %zu KiB at once; the disk needs %zu",
				       ib_mpath_adapter_limit(core->device) / SZ_1K,
				       max_bytes / SZ_1K);

	top = kvzalloc(size_add(sizeof(*top), transport->lane_size), GFP_KERNEL);
	if (!top)
		return ib_mpath_refuse(why, "out of memory");
	lane = &top->check.io.lun.base;
	lane->core = core;
	lane->host = host;
	lane->max_probes = MPATH_SCSI_PROBES;
	init_work_requests(lane);
	/* TCP outlives the QP, and could deliver a whole write long after its hold had ended. */
	io_lane(lane)->takes_immediates = transport->imm_len && !core->iwarp &&
					  core->device->attrs.max_send_sge >= MPATH_IMM_SGES;
	mpath_pools_init(lane);
	spin_lock_init(&lane->lock);
	INIT_WORK(&top->login.work, login_work);
	init_waitqueue_head(&top->login.wait);

	err = alloc_sends(lane, why);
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

static int lane_connected(struct ib_mpath_lane *core, const void *data, size_t len,
			  struct ib_mpath_why *why)
{
	struct mpath_scsi_lane *lane = core->context;
	const struct mpath_scsi_transport *transport = lane->host->transport;
	int err = transport->connected(lane->state, data, len, &lane->receive_size, why);

	if (err || !transport->log_in)
		return err ?: lane_start(lane, why);
	queue_work(mpath_check_wq, &top_lane(lane)->login.work);
	return 0;
}

/* After a logout, the target would give no proof for the writes that the lane still has. */
static void lane_log_out(struct ib_mpath_lane *core)
{
	struct mpath_scsi_lane *lane = core->context;
	unsigned int i;
	bool idle;

	spin_lock_irq(&lane->lock);
	idle = lane->logged_in && !ib_mpath_lane_in_doubt(core);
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

/* SCST runs commands that it reads late, but can fetch no data from a lane that is dead. */
static bool has_shortcut(struct mpath_scsi_lane *lane)
{
	return mpath_scsi_traits(READ_ONCE(check_lane(lane)->signs))->reinstates_once &&
	       !READ_ONCE(io_lane(lane)->unfetched_doubt);
}

static void lane_dead(struct ib_mpath_lane *core)
{
	struct mpath_scsi_lane *lane = core->context;
	struct mpath_scsi_host *host = lane->host;
	unsigned long hold = ib_mpath_tunable(host->group, MPATH_FENCE_TIMEOUT);
	unsigned int i, replayed = 0, doubted = 0;

	WRITE_ONCE(top_lane(lane)->login.stop, true);
	wake_up(&top_lane(lane)->login.wait);
	cancel_work_sync(&top_lane(lane)->login.work);
	free_login_buffers(lane);
	mpath_learn_limit(lane);

	/* Backwards, so that an abort's end finds its command gone. */
	for (i = MPATH_SCSI_SLOTS; i--;) {
		if (!io_lane(lane)->slots[i].task)
			continue;
		replayed += recover(lane, &io_lane(lane)->slots[i]);
		doubted += !io_lane(lane)->slots[i].hold;
	}
	if (doubted && ib_mpath_lane_in_doubt(core))
		mpath_warn(host, "lane%u: %u commands replayed; %u writes in doubt, held until a proof comes\n",
			   core->id, replayed, doubted);
	else if (doubted)
		mpath_warn(host, "lane%u: %u commands replayed; %u writes in doubt, held for %lu s\n",
			   core->id, replayed, doubted, hold);
	else if (replayed)
		mpath_warn(host, "lane%u: %u commands replayed\n", core->id, replayed);

	mpath_luns_leave(lane);
	if (host->transport->close)
		host->transport->close(lane->state, doubted ? hold * HZ : 0,
				       doubted && has_shortcut(lane));
}

static void lane_free(struct ib_mpath_lane *core)
{
	free_lane(core->context);
}

/* What the core is told of a protocol's lanes. The host adds its own part. */
void mpath_ops_describe(struct mpath_scsi_transport *transport)
{
	transport->private_ops = (struct ib_mpath_private_ops){
		.login_phase = transport->log_in,
		.log_out = transport->log_out ? lane_log_out : NULL,
		.free = lane_free,
		.polled = mpath_polled,
		.price = mpath_lane_price,
		.pinned = mpath_lane_pinned,
		.hooks = &mpath_recovery_hooks,
		.recovery_due = transport->recovery_due,
	};
	transport->ops = (struct ib_mpath_ops){
		.name = transport->name,
		.owner = transport->owner,
		.cap = {
			/* After the last command come our own requests, and invalidations. */
			.max_send_wr = MPATH_BACKLOG + MPATH_SCSI_MAX_SENDS +
				       3 * MPATH_SCSI_RESERVED + MPATH_SCSI_SLOTS +
				       MPATH_SCSI_CONTROLS + 1,
			.max_recv_wr = MPATH_RECEIVES,
			.max_send_sge = transport->imm_len ? MPATH_IMM_SGES : 1,
			.max_recv_sge = 1,
		},
		.attrs = &mpath_scsi_attrs,
		.recognises = true,
		.prepare = lane_prepare,
		.connected = lane_connected,
		.rejected = transport->rejected,
		.probe = mpath_lane_probe,
		.dead = lane_dead,
		.private = &transport->private_ops,
	};
}
