// SPDX-License-Identifier: GPL-2.0-only
/*
 * The fast path, in the order in which a command takes it.
 *
 * A small request is one SEND. A larger one has a REG_MR before that, and a LOCAL_INV after the
 * reply unless the target has done that. A command that succeeded completes once that is posted,
 * as with ib_srp; after anything else the target may still be moving data, so it waits for it.
 * A write whose pages go inside its SENDs waits for the last, since the adapter may read them
 * again until then. Of the other sends, just enough are signalled to empty the queue.
 */
#include "io.h"

#define GENERATION (MPATH_SCSI_SLOT(U32_MAX) + 1)
#define SIGNAL_EVERY (MPATH_BACKLOG / 4)

static_assert(MPATH_SCSI_SLOTS < GENERATION);
static_assert((U8_MAX + 1) % MPATH_SCSI_DEPTH == 0);

static __always_inline int dispatch(struct mpath_task *task, unsigned long lanes,
				    struct mpath_scsi_queue *queue, bool more);

/* It completes with softirqs off. In Linux 6.1, the cache of polled bios forbids that. */
static void bypass_bio_cache(struct request *rq)
{
	struct bio *bio;

	__rq_for_each_bio(bio, rq)
		bio->bi_opf &= ~REQ_ALLOC_CACHE;
}

int mpath_queuecommand(struct Scsi_Host *shost, struct scsi_cmnd *scmd)
{
	struct mpath_task *task = scsi_cmd_priv(scmd);
	struct request *rq = scsi_cmd_to_rq(scmd);
	struct mpath_scsi_view *view = shost_priv(shost);
	u16 number = rq->mq_hctx->queue_num;
	struct mpath_scsi_queue *queue = &view->queues[number];
	bool more = !(scmd->flags & SCMD_LAST);
	u32 len = scsi_bufflen(scmd);

	*task = (struct mpath_task){
		.request = {
			.lun = scmd->device->lun,
			.cdb = scmd->cmnd,
			.cdb_len = scmd->cmd_len,
			.dir = len ? scmd->sc_data_direction : DMA_NONE,
			.len = len,
		},
		.sg = scsi_sglist(scmd),
		.nents = scsi_sg_count(scmd),
		.scmd = scmd,
		.sense = scmd->sense_buffer,
		.began = jiffies,
		.ours = true,
		.polled = rq->cmd_flags & REQ_POLLED,
		.plain = !blk_rq_is_passthrough(rq),
	};

	if (unlikely(task->polled))
		bypass_bio_cache(rq);
	if (unlikely(mpath_task_host(task)->readonly) && mpath_readonly_refuses(scmd)) {
		task->result = scmd->result;
		task->resid = len;
		mpath_complete(task);
	} else if (unlikely(mpath_fence_check(task) != MPATH_PASS) && !mpath_is_replay(scmd)) {
		mpath_withhold(task);
	} else if (unlikely(mpath_reserves(scmd->cmnd) || scmd->cmnd[0] == REPORT_LUNS ||
			    dispatch(task, READ_ONCE(mpath_task_lun(task)->lanes.best), queue,
				     more))) {
		mpath_park(task);
	}
	if (!more && unlikely(READ_ONCE(queue->unrung)))
		mpath_commit(shost, number);
	return 0;
}

/* A port that is not optimised serves when no other can, and not when the others are full. */
unsigned long mpath_lanes_for(const struct mpath_task *task)
{
	unsigned long stripe_set = ib_mpath_stripe_set(mpath_task_host(task)->group);
	const struct mpath_choice *lanes = &mpath_task_lun(task)->lanes;
	unsigned long chosen = READ_ONCE(lanes->best) & stripe_set;

	if (likely(chosen))
		return chosen;
	chosen = READ_ONCE(lanes->allowed) & stripe_set;
	return chosen || !mpath_any_port_answers(task->request.cdb) ? chosen :
								      READ_ONCE(lanes->reachable);
}

static int post(struct mpath_scsi_lane *lane, struct mpath_task *task, int number);

static void note_polled(struct mpath_scsi_lane *lane, const struct mpath_task *task)
{
	unsigned int cpu = blk_mq_rq_cpu(scsi_cmd_to_rq(task->scmd));

	ib_mpath_expect_poller(lane->core);
	set_bit(lane->core->index, per_cpu_ptr(mpath_view_of(task->scmd->device)->polled, cpu));
}

/* Rings the lane's doorbell, or leaves that to one of the @more requests that will follow. */
static __always_inline void ring_or_wait(struct mpath_scsi_lane *lane,
					 struct mpath_scsi_queue *queue, bool more)
{
	const struct mpath_batch *batch = &io_lane(lane)->batch;
	unsigned int index = lane->core->index;

	if (more && batch->nr_sends < MPATH_BATCH && batch->bytes < MPATH_BATCH_BYTES) {
		if (!test_bit(index, &queue->unrung))
			set_bit(index, &queue->unrung);
		return;
	}
	mpath_batch_ring(lane);
	if (queue && unlikely(test_bit(index, &queue->unrung)))
		clear_bit(index, &queue->unrung);
}

/*
 * Returns 0 if a lane has the command, -EBUSY if none has room, -EDQUOT if only other LUNs may
 * have that, or -EINVAL if none ever will.
 * For one that comes straight from its @queue, it returns -EAGAIN at a lane whose match has lapsed.
 */
static __always_inline int dispatch(struct mpath_task *task, unsigned long lanes,
				    struct mpath_scsi_queue *queue, bool more)
{
	struct ib_mpath_group *group = mpath_task_host(task)->group;
	unsigned long begun = queue ? READ_ONCE(queue->unrung) : 0, flags;
	const struct mpath_lun *lun = mpath_task_lun(task);
	struct mpath_scsi_lane *lane;
	struct ib_mpath_lane *core;
	int err = -EBUSY, no_room = -EBUSY;
	u32 len;

	if (unlikely(!mpath_fits(task)))
		return -EINVAL;
	len = task->request.len;
	rcu_read_lock();
	/* A batch keeps to the lane where it has begun. */
	while (err == -EBUSY && (core = ib_mpath_pick_room(group, lanes, begun, len))) {
		lane = core->context;

		/* Look again: its index may have passed to a new lane since we read the mask. */
		spin_lock_irqsave(&lane->lock, flags);
		if (likely(READ_ONCE(lun->lanes.reachable) & BIT(core->index)))
			err = likely(!queue || mpath_match_holds(lun, lane)) ?
			      post(lane, task, MPATH_SLOT_ANY) : -EAGAIN;
		if (likely(!err))
			ring_or_wait(lane, queue, more);
		spin_unlock_irqrestore(&lane->lock, flags);
		if (err)
			ib_mpath_done(core, len, false);
		if (unlikely(err == -EDQUOT)) {
			no_room = err;
			err = -EBUSY;
		}
		lanes &= ~BIT(core->index);
	}
	rcu_read_unlock();
	return err == -EBUSY ? no_room : err;
}

/* For a task that has waited, on lanes that have been checked. */
int mpath_dispatch(struct mpath_task *task, unsigned long lanes)
{
	return dispatch(task, lanes, NULL, false);
}

/* Adds the next @room bytes of the data to a send. */
static void add_data(struct mpath_send *send, struct scatterlist **sg, u32 *offset, u32 room)
{
	u32 step;

	for (; room; room -= step, *offset += step) {
		if (*offset == sg_dma_len(*sg)) {
			*sg = sg_next(*sg);
			*offset = 0;
		}
		step = min(room, sg_dma_len(*sg) - *offset);
		send->sges[send->wr.num_sge++] = (struct ib_sge){
			sg_dma_address(*sg) + *offset, step, send->sges[0].lkey
		};
	}
}

/* Queues a SEND for each message of @len bytes, with its share of the data. */
static void queue_sends(struct mpath_scsi_lane *lane, const struct mpath_slot *slot, size_t len)
{
	const struct mpath_scsi_request *request = &slot->task->request;
	u32 left = request->imm_len ? request->len : 0, offset = 0, room;
	struct mpath_batch *batch = &io_lane(lane)->batch;
	struct scatterlist *sg = slot->task->sg;
	u64 message = slot->message.dma;
	struct mpath_send *send;

	do {
		send = &batch->sends[batch->nr_sends++];
		send->wr.wr_cqe = &io_lane(lane)->pools.unsignalled;
		send->wr.send_flags = 0;
		send->wr.num_sge = 1;
		send->sges[0].addr = message;
		send->sges[0].length = len;
		room = min(left, request->imm_len);
		if (slot->mapping == MPATH_STAGED)
			send->sges[send->wr.num_sge++] = (struct ib_sge){
				io_lane(lane)->staging.dma + request->len - left, room,
				send->sges[0].lkey
			};
		else
			add_data(send, &sg, &offset, room);
		mpath_lane_queue(lane, &send->wr);
		lane->posted++;
		message += len;
		left -= room;
	} while (left);
}

/* Sends complete in order, so one completion serves all of a batch that want one. */
static void signal_send(struct mpath_scsi_lane *lane, struct mpath_slot *slot)
{
	struct mpath_io_lane *io = io_lane(lane);
	struct mpath_batch *batch = &io->batch;

	slot->covers = batch->signalled;
	if (slot->covers)
		batch->signal->send_flags = 0;
	batch->signalled = slot;
	batch->signal = lane->last_unsent;
	batch->signal->wr_cqe = &slot->message.cqe;
	batch->signal->send_flags = IB_SEND_SIGNALED;
	slot->position = lane->posted;
	io->signalled = lane->posted;
}

static struct mpath_slot *find_slot(struct mpath_scsi_lane *lane, int number)
{
	struct mpath_io_lane *io = io_lane(lane);
	u8 spare = READ_ONCE(io->spare);

	if (unlikely(number != MPATH_SLOT_ANY)) {
		if (!io->slots[number].task)
			return &io->slots[number];
		if (number != MPATH_SLOT_QUERY || !spare)
			return NULL;
		spare = 0;
	}
	if ((u8)(io->returned - io->taken) <= spare ||
	    lane->posted - READ_ONCE(lane->retired) >= MPATH_BACKLOG)
		return NULL;
	return &io->slots[io->free[io->taken % MPATH_SCSI_DEPTH]];
}

static void count_request(struct mpath_scsi_lane *lane, const struct mpath_task *task, int change)
{
	if (likely(!task->polled))
		ib_mpath_await(lane->core, change);
	else
		WRITE_ONCE(io_lane(lane)->polled, io_lane(lane)->polled + change);
}

/* Puts a task in a slot, and its work requests in the lane's batch. */
static int post(struct mpath_scsi_lane *lane, struct mpath_task *task, int number)
{
	const struct mpath_scsi_transport *transport = lane->host->transport;
	struct ib_device *device = lane->core->device;
	struct mpath_io_lane *io = io_lane(lane);
	struct mpath_batch *batch = &io->batch;
	struct mpath_slot *slot;
	int len = 0, share = MPATH_SHARE_NONE, used;

	lockdep_assert_held(&lane->lock);
	slot = find_slot(lane, number);
	if (unlikely(!slot))
		return -EBUSY;
	used = MPATH_SCSI_DEPTH - (u8)(io->returned - io->taken);
	if (used >= MPATH_UNCOUNTED)
		share = mpath_margin_check(lane, task, used);
	if (unlikely(share < 0))
		return share;

	/* Above the slot's number is a generation, so that no old reply fits a new command. */
	slot->tag = (slot->tag + GENERATION) & ~MPATH_SCSI_CONTROL_TAG;
	slot->answered = false;
	slot->filled = false;
	slot->abort_sent = false;
	task->request.tag = slot->tag;
	task->request.reserved = number != MPATH_SLOT_ANY;
	task->request.imm_len = 0;

	ib_dma_sync_single_for_cpu(device, slot->message.dma, slot->message.size, DMA_TO_DEVICE);
	if (task->request.dir != DMA_NONE)
		len = mpath_data_map(lane, slot, task);
	len = len ?: transport->encode(lane->state, &task->request, slot->message.data);
	if (unlikely(len < 0)) {
		mpath_data_unmap(lane, slot, task);
		return len;
	}
	ib_dma_sync_single_for_device(device, slot->message.dma, slot->message.size, DMA_TO_DEVICE);

	io->taken += MPATH_SCSI_SLOT(slot->tag) >= MPATH_SCSI_RESERVED;
	slot->task = task;
	slot->share = share;
	if (share != MPATH_SHARE_NONE)
		mpath_margin_take(lane, slot);
	task->sent = jiffies;
	WRITE_ONCE(task->lane, lane);
	count_request(lane, task, 1);
	if (unlikely(task->polled))
		note_polled(lane, task);

	if (!lane->unsent)
		memset(batch, 0, offsetof(struct mpath_batch, signal));
	batch->requests++;
	batch->bytes += task->request.len;
	if (slot->region && slot->mapping != MPATH_COPIED) {
		mpath_lane_queue(lane, &slot->region->reg.wr);
		slot->region->position = ++lane->posted;
	}
	queue_sends(lane, slot, len);
	slot->sending = (task->request.imm_len && slot->mapping == MPATH_MAPPED) ||
			task->request.reserved || lane->posted - io->signalled >= SIGNAL_EVERY;
	if (slot->sending)
		signal_send(lane, slot);
	return 0;
}

/* Sends a task that has been counted against the lane. Returns as mpath_dispatch() does. */
int mpath_post(struct mpath_scsi_lane *lane, struct mpath_task *task, int number)
{
	int err = post(lane, task, number);

	if (!err)
		mpath_batch_ring(lane);
	return err;
}

/* The slot whose request has this tag and no answer yet, if there is one. */
struct mpath_slot *mpath_slot_of(struct mpath_scsi_lane *lane, u32 tag)
{
	unsigned int number = MPATH_SCSI_SLOT(tag);
	struct mpath_slot *slot;

	lockdep_assert_held(&lane->lock);
	if (number >= MPATH_SCSI_SLOTS)
		return NULL;
	slot = &io_lane(lane)->slots[number];
	return slot->task && slot->tag == tag && !slot->answered ? slot : NULL;
}

static void invalidate(struct mpath_scsi_lane *lane, struct mpath_slot *slot, bool wait)
{
	struct ib_send_wr *wr = &io_lane(lane)->invalidate;

	wr->ex.invalidate_rkey = slot->region->reg.key;
	wr->wr_cqe = wait ? &slot->message.cqe : &io_lane(lane)->pools.unsignalled;
	wr->send_flags = wait ? IB_SEND_SIGNALED : 0;
	slot->region->position = ++lane->posted;
	/* If this fails the lane dies, and the key with it, before the task comes back. */
	slot->sending += mpath_lane_send(lane, wr) || wait;
}

/* Its task has a result, from @reply or an abort. Says whether it can be released at once. */
static inline bool slot_answered(struct mpath_scsi_lane *lane, struct mpath_slot *slot,
				 const struct mpath_scsi_reply *reply, bool key_is_dead)
{
	lockdep_assert_held(&lane->lock);
	slot->answered = true;
	if (lane->host->transport->ended)
		lane->host->transport->ended(lane->state, &slot->task->request, reply);
	if (slot->region && mpath_data_answered(lane, slot, key_is_dead))
		invalidate(lane, slot, slot->task->result || slot->task->resid);
	return !slot->sending;
}

/* Returns the task, which the core has yet to be told of. */
static inline struct mpath_task *vacate(struct mpath_scsi_lane *lane, struct mpath_slot *slot)
{
	struct mpath_task *task = slot->task;

	lockdep_assert_held(&lane->lock);
	mpath_data_unmap(lane, slot, task);
	count_request(lane, task, -1);
	if (slot->share != MPATH_SHARE_NONE)
		mpath_margin_release(lane, slot);
	WRITE_ONCE(task->lane, NULL);
	slot->task = NULL;
	if (MPATH_SCSI_SLOT(slot->tag) >= MPATH_SCSI_RESERVED)
		io_lane(lane)->free[io_lane(lane)->returned++ % MPATH_SCSI_DEPTH] =
			MPATH_SCSI_SLOT(slot->tag);
	return task;
}

static inline void count_out(struct mpath_scsi_lane *lane, struct mpath_task *task, bool moved)
{
	if (likely(!task->uncounted))
		ib_mpath_done(lane->core, task->request.len, moved);
}

bool mpath_slot_aborted(struct mpath_scsi_lane *lane, struct mpath_slot *slot)
{
	return slot_answered(lane, slot, NULL, false);
}

static void take_reply(struct mpath_task *task, const struct mpath_scsi_reply *reply)
{
	u32 sense_len = min_t(u32, reply->sense_len, SCSI_SENSE_BUFFERSIZE);

	task->result = reply->failed ? DID_TRANSPORT_FAILFAST << 16 : reply->status;
	task->resid = reply->resid;
	if (sense_len && task->sense)
		memcpy_and_pad(task->sense, SCSI_SENSE_BUFFERSIZE, reply->sense, sense_len, 0);
}

/* From &mpath_scsi_transport.receive. A reply that fits no request kills the lane. */
void mpath_scsi_replied(struct mpath_scsi_lane *lane, const struct mpath_scsi_reply *reply)
{
	const struct ib_wc *invalidation = io_lane(lane)->invalidation;
	struct mpath_slot *slot;
	struct mpath_task *task = NULL;
	unsigned long flags;

	spin_lock_irqsave(&lane->lock, flags);
	slot = mpath_slot_of(lane, reply->tag);
	if (unlikely(!slot)) {
		ib_mpath_lane_fail(lane->core, "a reply has the unknown tag %#x", reply->tag);
	} else if (unlikely(reply->kind == (slot->task->request.function == MPATH_SCSI_COMMAND ?
					    MPATH_SCSI_TO_FUNCTION : MPATH_SCSI_TO_COMMAND))) {
		ib_mpath_lane_fail(lane->core, "a reply is of another kind than its request");
	} else if (unlikely(reply->resid > slot->task->request.len)) {
		ib_mpath_lane_fail(lane->core, "a reply's residual is larger than its request");
	} else if (invalidation &&
		   unlikely(!lane->host->transport->invalidates || !slot->region ||
			    invalidation->ex.invalidate_rkey != slot->region->reg.key)) {
		ib_mpath_lane_fail(lane->core, "a reply invalidated a key that is not its own");
	} else {
		io_lane(lane)->invalidation = NULL;
		take_reply(slot->task, reply);
		if (slot_answered(lane, slot, reply, invalidation))
			task = vacate(lane, slot);
	}
	spin_unlock_irqrestore(&lane->lock, flags);

	if (!task)
		return;
	count_out(lane, task, true);
	mpath_ended(lane, task);
}
EXPORT_SYMBOL_GPL(mpath_scsi_replied);

void mpath_received(struct ib_cq *cq, struct ib_wc *wc)
{
	struct mpath_receive *receive = container_of(wc->wr_cqe, struct mpath_receive, message.cqe);
	struct mpath_scsi_lane *lane = mpath_cq_lane(cq);

	if (mpath_wc_failed(lane, wc))
		return;
	ib_mpath_replied(lane->core);
	ib_dma_sync_single_for_cpu(lane->core->device, receive->message.dma, wc->byte_len,
				   DMA_FROM_DEVICE);
	io_lane(lane)->invalidation = wc->wc_flags & IB_WC_WITH_INVALIDATE ? wc : NULL;
	lane->host->transport->receive(lane, lane->state, receive->message.data, wc->byte_len);
	if (unlikely(io_lane(lane)->invalidation))
		mpath_scsi_lane_fail(lane, "the target invalidated a key out of turn");
	mpath_receive_chain(lane, receive, &io_lane(lane)->received);
}

/* The flags need no lock here: only this lane's handlers write them while it has a task. */
void mpath_slot_sent(struct ib_cq *cq, struct ib_wc *wc)
{
	struct mpath_slot *slot = container_of(wc->wr_cqe, struct mpath_slot, message.cqe), *next;
	struct mpath_scsi_lane *lane = mpath_cq_lane(cq);
	bool is_send = wc->opcode == IB_WC_SEND;

	if (mpath_wc_failed(lane, wc))
		return;
	if (is_send) {
		WRITE_ONCE(lane->retired, slot->position);
		ib_mpath_sent(lane->core);
	}
	for (; slot; slot = next) {
		next = is_send ? slot->covers : NULL;
		if (!--slot->sending && slot->answered)
			mpath_ended(lane, mpath_slot_release(lane, slot));
	}
}

/* After the handlers of a few completions, any of which may have made room. */
void mpath_polled(struct ib_mpath_lane *core)
{
	struct mpath_scsi_lane *lane = core->context;
	struct mpath_io_lane *io = io_lane(lane);

	if (likely(io->received))
		mpath_receives_post(lane, io->received);
	io->received = NULL;
	if (unlikely(READ_ONCE(io->pools.keyless)))
		mpath_pools_register(lane);
	mpath_unpark(lane->host);
}

/* For a slot that waits for no completion, or whose QP has gone. The caller owns the task. */
struct mpath_task *mpath_slot_release(struct mpath_scsi_lane *lane, struct mpath_slot *slot)
{
	bool answered = slot->answered;
	struct mpath_task *task;
	unsigned long flags;

	spin_lock_irqsave(&lane->lock, flags);
	task = vacate(lane, slot);
	spin_unlock_irqrestore(&lane->lock, flags);

	count_out(lane, task, answered);
	return task;
}

/* The task has left the lane with a result. */
void mpath_ended(struct mpath_scsi_lane *lane, struct mpath_task *task)
{
	if (likely(task->scmd)) {
		if (unlikely(task->result || mpath_ties_to_nexus(task->request.cdb))) {
			mpath_decide_disposition(lane, task);
			return;
		}
		/* Not at every tick, since that writes what other CPUs read. */
		if (unlikely(mpath_match_age(mpath_task_lun(task), lane->core->index) >=
			     MPATH_MATCH_LIFE / 10))
			mpath_match_renew(lane, task);
		mpath_note_success(lane, task);
	}
	mpath_finish(task);
}

/* The task has its result, though the fence may keep that from the application for now. */
void mpath_finish(struct mpath_task *task)
{
	if (unlikely(!task->scmd)) {
		task->done(task);
	} else if (unlikely(task->doubt) && mpath_fence_outcome(task) != MPATH_PASS) {
		task->finished = true;
		mpath_withhold(task);
	} else {
		mpath_complete(task);
	}
}

void mpath_complete(struct mpath_task *task)
{
	struct scsi_cmnd *scmd = task->scmd;

	scmd->result = task->result;
	scsi_set_resid(scmd, task->resid + (scsi_bufflen(scmd) - task->request.len));
	if (unlikely(mpath_task_host(task)->readonly))
		mpath_readonly_show(scmd);
	if (likely(task->plain))
		ib_mpath_request_ended(mpath_task_host(task)->group, task->began,
				       host_byte(task->result) == DID_TRANSPORT_FAILFAST);
	/* Lets mpath_eh_abort() wait until we have really let go. */
	rcu_read_lock();
	WRITE_ONCE(task->ours, false);
	scsi_done(scmd);
	rcu_read_unlock();
}
