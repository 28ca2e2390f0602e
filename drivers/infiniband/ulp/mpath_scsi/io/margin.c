// SPDX-License-Identifier: GPL-2.0-only
/*
 * A command cannot be taken back from a lane, so a LUN that hangs would fill the lanes, or
 * take all tags if the lanes carry that many. The end of each is a margin, in which a LUN may
 * have only one command for each lane.
 */
#include "io.h"

#define LANE_RATIO	15		/* of the rest of a lane to its margin */
#define MIN_LANE_MARGIN	2		/* for a hung LUN, and for another */

/* It assumes that every lane has all of its commands that are not counted. */
static bool short_of_tags(const struct mpath_scsi_host *host, const struct mpath_scsi_view *view)
{
	int depth = view->shost->can_queue - MPATH_SPARE_TAGS;
	int lanes = hweight_long(READ_ONCE(host->connected));

	return atomic_read(&view->counted) + lanes * MPATH_UNCOUNTED >= depth - depth / 8;
}

/*
 * For a lane with @used slots in use, at least MPATH_UNCOUNTED. Returns the enum mpath_share that
 * the task would get, -EBUSY if the lane is full, or -EDQUOT if only other LUNs may have the rest.
 */
int mpath_margin_check(struct mpath_scsi_lane *lane, const struct mpath_task *task, int used)
{
	struct mpath_scsi_host *host = lane->host;
	int room;

	lockdep_assert_held(&lane->lock);
	/* A stale answer matters only to a LUN that is just coming or going. */
	if (!task->scmd || data_race(list_is_singular(&lun_host(host)->luns)))
		return MPATH_SHARE_NONE;
	room = min(MPATH_SCSI_DEPTH - used, host->transport->room(lane->state));
	if (room <= 0)
		return -EBUSY;
	if (room > MIN_LANE_MARGIN && room * LANE_RATIO > used &&
	    !short_of_tags(host, mpath_view_of(task->scmd->device)))
		return MPATH_SHARE_COUNTED;
	if (test_bit(lane->core->index, &io_lun(mpath_task_lun(task))->margins))
		return -EDQUOT;
	return MPATH_SHARE_MARGIN;
}

void mpath_margin_take(struct mpath_scsi_lane *lane, const struct mpath_slot *slot)
{
	if (slot->share == MPATH_SHARE_MARGIN)
		set_bit(lane->core->index, &io_lun(mpath_task_lun(slot->task))->margins);
	else
		atomic_inc(&mpath_view_of(slot->task->scmd->device)->counted);
}

void mpath_margin_release(struct mpath_scsi_lane *lane, const struct mpath_slot *slot)
{
	if (slot->share == MPATH_SHARE_MARGIN)
		clear_bit(lane->core->index, &io_lun(mpath_task_lun(slot->task))->margins);
	else
		atomic_dec(&mpath_view_of(slot->task->scmd->device)->counted);
}
