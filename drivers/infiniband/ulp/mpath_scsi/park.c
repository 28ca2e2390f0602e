// SPDX-License-Identifier: GPL-2.0-only
/*
 * Commands that are on no lane. Parked ones wait for a lane or for room on one;
 * held ones wait for the fence. We keep them ourselves, because the midlayer's
 * requeueing throttles and expires, and its error handler stops the whole host.
 */
#include "mpath_scsi.h"

#define TICK		(HZ / 10)
/* After no_path_timeout, a lane that is connected but out of the stripe set gets this long. */
#define GRACE		(60 * HZ)
#define CLOSING_GRACE	(2 * HZ)

void mpath_fail(struct mpath_task *task)
{
	atomic_long_inc(&mpath_task_host(task)->failures);
	task->result = DID_TRANSPORT_FAILFAST << 16;
	task->resid = task->request.len;
}

static bool going_away(const struct mpath_scsi_host *host)
{
	return host->closing || system_state > SYSTEM_RUNNING;
}

/* Says whether the LUN's commands have waited long enough for a lane. */
static bool stranded(struct mpath_scsi_host *host, struct mpath_lun *lun)
{
	u32 seconds = going_away(host) ? 0 : ib_mpath_tunable(host->group, MPATH_NO_PATH_TIMEOUT);
	unsigned long patience = (unsigned long)seconds * HZ;

	if (ib_mpath_stripe_set(host->group) & lun->serving || (lun->put_off && lun->on.stale)) {
		lun->lost = false;
		return false;
	}
	/* Its disk is being removed, and has nothing to wait for. */
	if (mpath_lun_gone(host, lun) && (lun->sdev->sdev_state == SDEV_CANCEL ||
					  lun->sdev->sdev_state == SDEV_DEL))
		return true;
	if (!lun->lost)
		lun->lost_since = jiffies;
	lun->lost = true;

	if (host->connected & ~lun->barred || ib_mpath_renewing(host->group))
		patience += going_away(host) ? CLOSING_GRACE : GRACE;
	return seconds != MPATH_FOREVER && time_after_eq(jiffies, lun->lost_since + patience);
}

/* The midlayer stops retrying a command that has taken long. Our waits do not count. */
static void unlist(struct mpath_task *task)
{
	list_del(&task->entry);
	task->parked = false;
	task->held = false;
	task->scmd->jiffies_at_alloc += jiffies - task->waiting_since;
}

static void enlist(struct mpath_task *task, struct list_head *after, bool *place)
{
	list_add(&task->entry, after);
	*place = true;
	task->waiting_since = jiffies;
}

static void dispatch_parked(struct mpath_scsi_host *host, struct list_head *over)
{
	struct mpath_task *task, *next;
	unsigned long full = 0;

	lockdep_assert_held(&host->lock);
	list_for_each_entry_safe(task, next, &host->parked, entry) {
		struct mpath_lun *lun = mpath_task_lun(task);
		struct list_head *before = task->entry.prev;
		unsigned long lanes = mpath_lanes_for(task);
		int err = -EBUSY;

		mpath_lun_needed(host, lun);
		/* Off the list first: on a lane it may complete at once, on another CPU. */
		unlist(task);
		if (mpath_attention_give(host, task)) {
			list_add_tail(&task->entry, over);
			continue;
		}
		if (mpath_reserves(task->request.cdb)) {
			err = mpath_pin_dispatch(host, task);
		} else if (lanes & ~full) {
			err = mpath_dispatch(task, lanes);
			full |= err == -EBUSY ? lanes : 0;
		}
		if (!err)
			continue;

		if (err == -EBUSY && !stranded(host, lun)) {
			enlist(task, before, &task->parked);
		} else {
			mpath_fail(task);
			list_add_tail(&task->entry, over);
		}
	}
}

static void finish_all(struct list_head *over)
{
	struct mpath_task *task, *next;

	list_for_each_entry_safe(task, next, over, entry)
		mpath_finish(task);
}

void mpath_dispatch_parked(struct mpath_scsi_host *host)
{
	unsigned long flags;
	LIST_HEAD(over);

	spin_lock_irqsave(&host->lock, flags);
	dispatch_parked(host, &over);
	WRITE_ONCE(host->any_parked, !list_empty(&host->parked));
	spin_unlock_irqrestore(&host->lock, flags);
	finish_all(&over);
}

static void add_parked(struct mpath_scsi_host *host, struct mpath_task *task)
{
	/* A replay has waited longest. */
	enlist(task, task->replays || task->bounces ? &host->parked : host->parked.prev,
	       &task->parked);
	WRITE_ONCE(host->any_parked, true);
}

void mpath_park(struct mpath_task *task)
{
	struct mpath_scsi_host *host = mpath_task_host(task);
	unsigned long flags;

	spin_lock_irqsave(&host->lock, flags);
	add_parked(host, task);
	queue_delayed_work(mpath_timer_wq, &host->timer, TICK);
	spin_unlock_irqrestore(&host->lock, flags);
	mpath_unpark(host);
}

/* For a write that the fence blocks, or a finished command whose completion it withholds. */
void mpath_withhold(struct mpath_task *task)
{
	struct mpath_scsi_host *host = mpath_task_host(task);
	unsigned long flags;

	spin_lock_irqsave(&host->lock, flags);
	enlist(task, host->held.prev, &task->held);
	queue_delayed_work(mpath_timer_wq, &host->timer, TICK);
	spin_unlock_irqrestore(&host->lock, flags);
}

/* Takes a task that is parked, or perhaps held, for the caller. Says whether it was there. */
bool mpath_recall(struct scsi_cmnd *scmd, bool held_too)
{
	struct mpath_scsi_host *host = shost_priv(scmd->device->host);
	struct mpath_task *task = scsi_cmd_priv(scmd);
	bool found;

	spin_lock_irq(&host->lock);
	found = task->parked || (held_too && task->held);
	if (found)
		unlist(task);
	spin_unlock_irq(&host->lock);
	return found;
}

static void release_held(struct mpath_scsi_host *host, struct list_head *over)
{
	struct mpath_task *task, *next;
	enum mpath_passage passage;

	list_for_each_entry_safe(task, next, &host->held, entry) {
		passage = task->finished ? mpath_fence_outcome(task) : mpath_fence_check(task);
		/* A disconnect does not wait. The hold outlives it, and no success is claimed. */
		if (passage == MPATH_WAIT && !going_away(host))
			continue;

		unlist(task);
		task->doubt = 0;
		if (passage == MPATH_BARRED)
			dev_warn_ratelimited(ib_mpath_device(host->group),
					     "LUN %llu: a write fails, since the target may still run an older one on its blocks\n",
					     task->request.lun);
		if (passage != MPATH_PASS)
			mpath_fail(task);
		if (passage != MPATH_PASS || task->finished)
			list_add_tail(&task->entry, over);
		else
			add_parked(host, task);
	}
}

void mpath_timer(struct work_struct *work)
{
	struct mpath_scsi_host *host = container_of(work, struct mpath_scsi_host, timer.work);
	struct mpath_lun *lun;
	LIST_HEAD(over);

	spin_lock_irq(&host->lock);
	list_for_each_entry(lun, &host->luns, entry)
		stranded(host, lun);
	release_held(host, &over);
	if (!list_empty(&host->parked) || !list_empty(&host->held))
		queue_delayed_work(mpath_timer_wq, &host->timer, TICK);
	spin_unlock_irq(&host->lock);

	finish_all(&over);
	mpath_unpark(host);
}
