// SPDX-License-Identifier: GPL-2.0-only
/* Commands and the fence: which must wait for a hold, and which leave one. */
#include "io.h"

static struct mpath_effect effect_of(const struct mpath_task *task)
{
	struct scsi_cmnd *scmd = task->scmd;
	u8 list[MPATH_UNMAP_LIST_SIZE] = {};

	if (scmd->cmnd[0] == UNMAP)
		sg_copy_to_buffer(task->sg, task->nents, list, sizeof(list));
	return mpath_effect_of(scmd->cmnd, mpath_is_disk(scmd->device), list, task->request.len);
}

/* Would this command, which has not been sent, write where one in doubt might? */
enum mpath_fencing mpath_fence_search(const struct mpath_task *task, struct mpath_volume *volume)
{
	struct mpath_effect effect = effect_of(task);

	return effect.writes ? mpath_holds_verdict(volume, effect.first, effect.last, 0) :
			       MPATH_PASS;
}

/* May this command, which has its result, be completed? Other hosts cannot see our holds. */
enum mpath_fencing mpath_fence_outcome(const struct mpath_task *task)
{
	if (likely(!task->doubt))
		return MPATH_PASS;
	return mpath_holds_verdict(mpath_task_lun(task)->volume, 0, U64_MAX, task->doubt);
}

/*
 * The slot's command will get no answer: it was aborted, or its lane is @dead. If
 * it writes, this uses up the slot's hold. Says whether it may be sent again.
 */
bool mpath_fence_doubt(struct mpath_slot *slot, struct ib_mpath_lane *dead, bool abort_ignored)
{
	struct mpath_task *task = slot->task;
	struct mpath_scsi_host *host = mpath_task_host(task);
	struct mpath_effect effect = effect_of(task);
	struct mpath_hold *hold = slot->hold;

	if (!effect.writes)
		return effect.replayable;

	slot->hold = NULL;
	*hold = (struct mpath_hold){
		.first = effect.first,
		.last = effect.last,
		.proof = dead ? ib_mpath_proof_get(dead) : NULL,
		.until = jiffies + ib_mpath_tunable(host->group, MPATH_FENCE_TIMEOUT) * HZ,
		.abort_ignored = abort_ignored,
	};
	atomic_long_inc(&io_host(host)->holds);
	mpath_hold_add(mpath_task_lun(task)->volume, hold, &task->doubt,
		       ib_mpath_tunable(host->group, MPATH_FENCE) == MPATH_FENCE_STRICT);
	task->scmd->host_scribble = !task->doubt && effect.replayable ? (void *)task : NULL;
	return effect.replayable;
}
