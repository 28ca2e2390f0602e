// SPDX-License-Identifier: GPL-2.0-only
/* Commands and the fence: which must wait for a hold, which leave one, and what that costs. */
#include "io.h"

static struct mpath_effect effect_of(const struct mpath_task *task, const u8 *cdb)
{
	struct scsi_cmnd *scmd = task->scmd;
	u8 list[MPATH_UNMAP_LIST_SIZE] = {};

	if (scmd->cmnd[0] == UNMAP)
		sg_copy_to_buffer(task->sg, task->nents, list, sizeof(list));
	return mpath_effect_of(cdb, mpath_is_disk(scmd->device), list, task->request.len);
}

/* How long commands wait for a hold whose end is not in sight. */
static unsigned long patience(const struct mpath_task *task)
{
	u32 seconds = ib_mpath_tunable(mpath_task_host(task)->group, MPATH_NO_PATH_TIMEOUT);

	return seconds == MPATH_FOREVER ? ULONG_MAX : (unsigned long)seconds * HZ;
}

/* Would this command, which has not been sent, write where one in doubt might? */
enum mpath_fencing mpath_fence_search(const struct mpath_task *task, struct mpath_volume *volume)
{
	struct mpath_effect effect = effect_of(task, task->scmd->cmnd);

	if (!effect.writes)
		return MPATH_PASS;
	return mpath_holds_verdict(volume, effect.first, effect.last, 0, patience(task));
}

/* May this command, which has its result, be completed? Other hosts cannot see our holds. */
enum mpath_fencing mpath_fence_outcome(const struct mpath_task *task)
{
	if (likely(!task->doubt))
		return MPATH_PASS;
	return mpath_holds_verdict(mpath_task_lun(task)->volume, 0, U64_MAX, task->doubt,
				   patience(task));
}

/*
 * No other host writes to our swap space. And the proof needs memory, which only the end of
 * such a write may free.
 */
static bool is_swap(struct scsi_cmnd *scmd)
{
	struct request *rq = scsi_cmd_to_rq(scmd);
	struct bio *bio;

	__rq_for_each_bio(bio, rq)
		if (!(bio->bi_opf & REQ_SWAP))
			return false;
	return rq->bio;
}

/*
 * The slot's command will get no answer: it was aborted, or its @lane is dead. If
 * it writes, this uses up the slot's hold. Says whether it may be sent again.
 */
bool mpath_fence_doubt(struct mpath_slot *slot, struct ib_mpath_lane *lane, bool abort_ignored)
{
	struct mpath_task *task = slot->task;
	struct mpath_scsi_host *host = mpath_task_host(task);
	/* Of a command that was shortened, only what was sent is in doubt. */
	struct mpath_effect effect = effect_of(task, task->request.cdb);
	struct mpath_hold *hold = slot->hold;

	if (!effect.writes)
		return effect.replayable;

	if (task->request.dir != DMA_TO_DEVICE || task->request.imm_len)
		WRITE_ONCE(io_lane(lane->context)->unfetched_doubt, true);
	slot->hold = NULL;
	*hold = (struct mpath_hold){
		.first = effect.first,
		.last = effect.last,
		.proof = ib_mpath_proof_want(lane),
		.since = jiffies,
		.due = jiffies + ib_mpath_tunable(host->group, MPATH_FENCE_TIMEOUT) * HZ,
		.abort_ignored = abort_ignored,
	};
	atomic_long_inc(&io_host(host)->holds);
	mpath_hold_add(mpath_task_lun(task)->volume, hold, &task->doubt,
		       ib_mpath_tunable(host->group, MPATH_FENCE) == MPATH_FENCE_STRICT &&
		       !is_swap(task->scmd));
	task->scmd->host_scribble = !task->doubt && effect.replayable ? (void *)task : NULL;
	return effect.replayable;
}

static enum ib_mpath_price price_of_slot(struct mpath_scsi_lane *lane, struct mpath_slot *slot)
{
	struct mpath_task *task = slot->task;
	struct mpath_effect effect;

	if (!task)
		return IB_MPATH_NO_GAIN;
	if (slot->answered || !task->scmd)
		return IB_MPATH_CHEAP;
	effect = effect_of(task, task->request.cdb);
	return effect.replayable && (!effect.writes || ib_mpath_proof_at_hand(lane->core)) ?
	       IB_MPATH_CHEAP : IB_MPATH_COSTLY;
}

/* The lanes that the LUN is pinned to, if it is. */
static unsigned long pinned_lanes(struct mpath_scsi_host *host, const struct mpath_lun *lun)
{
	return mpath_needs_pin(&lun->pin.reg) ? mpath_lanes_of(host, &lun->pin.nexus, true) : 0;
}

static enum ib_mpath_price price_of_lun(struct mpath_scsi_lane *lane, const struct mpath_lun *lun)
{
	unsigned long nexus = pinned_lanes(lane->host, lun);

	if (nexus & mpath_lane_bit(lane) && !(nexus & ib_mpath_stripe_set(lane->host->group)))
		return IB_MPATH_COSTLY;
	/* Its commands wait for this lane, or for the one that would replace it. */
	return lun->lost && lun->serving & mpath_lane_bit(lane) && mpath_has_parked(lun) ?
	       IB_MPATH_CHEAP : IB_MPATH_NO_GAIN;
}

enum ib_mpath_price mpath_lane_price(struct ib_mpath_lane *core)
{
	enum ib_mpath_price price = IB_MPATH_NO_GAIN;
	struct mpath_scsi_lane *lane = core->context;
	const struct mpath_lun *lun;
	unsigned int i;

	spin_lock_irq(&lane->host->lock);
	list_for_each_entry(lun, &lun_host(lane->host)->luns, entry)
		price = max(price, price_of_lun(lane, lun));
	spin_lock(&lane->lock);
	for (i = 0; i < MPATH_SCSI_SLOTS; i++)
		price = max(price, price_of_slot(lane, &io_lane(lane)->slots[i]));
	spin_unlock(&lane->lock);
	spin_unlock_irq(&lane->host->lock);
	return price;
}

bool mpath_lane_pinned(struct ib_mpath_lane *core)
{
	struct mpath_scsi_lane *lane = core->context;
	const struct mpath_lun *lun;
	bool pinned = false;

	spin_lock_irq(&lane->host->lock);
	list_for_each_entry(lun, &lun_host(lane->host)->luns, entry)
		pinned |= pinned_lanes(lane->host, lun) == mpath_lane_bit(lane);
	spin_unlock_irq(&lane->host->lock);
	return pinned;
}
