// SPDX-License-Identifier: GPL-2.0-only
/*
 * Commands that are on no lane. Parked ones wait for a lane or for room on one;
 * held ones wait for the fence. We keep them ourselves, because the midlayer's
 * requeueing throttles and expires, and its error handler stops the whole host.
 *
 * Each LUN has its own queue. Those that need only room take turns whenever there may be
 * some. The others cost nothing until their LUN changes or the timer runs.
 */
#include "io.h"

/* After no_path_timeout, a lane that is connected but out of the stripe set gets this long. */
#define GRACE		(60 * HZ)
#define CLOSING_GRACE	(2 * HZ)
/* As for the midlayer's own INQUIRY: the scan has other LUNs to find. */
#define PROBE_TIMEOUT	(20 * HZ)
/* Beyond this many, or half a disk's depth, commands that will wait long give their tags back. */
#define MAX_WAITING	64
#define INTERNAL_FAILURE 0x44

/* One round of offers to the lanes. */
struct round {
	struct mpath_scsi_host *host;
	struct list_head *over;		/* to be finished once the lock is dropped */
	unsigned long full;		/* lanes */
	unsigned long matched;		/* lanes that have seen the LUN's identity just now */
	bool moved;			/* these two are of the queue in hand */
	bool needs_room;
};

void mpath_fail(struct mpath_task *task)
{
	atomic_long_inc(&io_host(mpath_task_host(task))->failures);
	task->result = DID_TRANSPORT_FAILFAST << 16;
	task->resid = task->request.len;
}

static bool going_away(const struct mpath_scsi_host *host)
{
	return host->closing || system_state > SYSTEM_RUNNING;
}

/* A logout waits for any scan, and one disk's removal may wait for another's requests. */
static bool is_leaving(const struct scsi_device *sdev)
{
	const struct mpath_scsi_view *view = mpath_view_of(sdev);

	return sdev->sdev_state == SDEV_CANCEL || sdev->sdev_state == SDEV_DEL ||
	       READ_ONCE(view->cancelled) || (view->logout && work_busy(view->logout));
}

/* A session's logout removes its disks first, and then nothing waits long either. */
static bool in_a_hurry(const struct mpath_scsi_host *host, const struct scsi_device *sdev)
{
	return going_away(host) || (!host->view && is_leaving(sdev));
}

static u32 no_path_timeout(const struct mpath_scsi_view *view)
{
	int seconds;

	if (!view->no_path_timeout)
		return ib_mpath_tunable(view->host->group, MPATH_NO_PATH_TIMEOUT);
	seconds = READ_ONCE(*view->no_path_timeout);
	return seconds < 0 || seconds > MAX_JIFFY_OFFSET / HZ / 2 ? MPATH_FOREVER : seconds;
}

/* The request for that scan has every lane check again, and the LUN may be back. */
static bool scan_will_remove(struct mpath_scsi_host *host, const struct mpath_lun *lun)
{
	const struct mpath_scan *scan = &lun_host(host)->scan;

	return (scan->removes_used || scan->removing) &&
	       !((lun->due | lun->checking) & host->connected);
}

/* Says whether the disk's commands have waited long enough for a lane. */
static bool no_path_expired(struct mpath_scsi_host *host, const struct scsi_device *sdev)
{
	u32 seconds = in_a_hurry(host, sdev) ? 0 : no_path_timeout(mpath_view_of(sdev));
	struct mpath_lun *lun = sdev->hostdata;
	unsigned long timeout = (unsigned long)seconds * HZ;

	mpath_lun_note_loss(host, lun);
	if (!lun->lost)
		return false;
	/* Its disk is being removed, and has nothing to wait for. */
	if (mpath_lun_gone(host, lun) && (is_leaving(sdev) || scan_will_remove(host, lun)))
		return true;
	if (!lun->volume && ib_mpath_stripe_set(host->group) &&
	    time_after_eq(jiffies, lun->lost_since + PROBE_TIMEOUT)) {
		atomic_long_inc(&io_host(host)->probe_timeouts);
		return true;
	}

	if (host->connected & ~lun->unusable || ib_mpath_renewing(host->group))
		timeout += in_a_hurry(host, sdev) ? CLOSING_GRACE : GRACE;
	return seconds != MPATH_FOREVER && time_after_eq(jiffies, lun->lost_since + timeout);
}

/* The midlayer stops retrying a command that has taken long. Our waits do not count. */
static void unlist(struct mpath_task *task)
{
	lockdep_assert_held(&mpath_task_host(task)->lock);
	list_del(&task->entry);
	task->waits = MPATH_NOT_WAITING;
	task->scmd->jiffies_at_alloc += jiffies - task->waiting_since;
	io_host(mpath_task_host(task))->waiting--;
}

static void enlist(struct mpath_task *task, struct list_head *after, enum mpath_wait wait)
{
	lockdep_assert_held(&mpath_task_host(task)->lock);
	list_add(&task->entry, after);
	task->waits = wait;
	task->waiting_since = jiffies;
	if (wait == MPATH_FOR_THE_FENCE)
		ib_mpath_mark_trouble(mpath_task_host(task)->group);
	io_host(mpath_task_host(task))->waiting++;
}

/* How many of the host's commands may wait, before this one gives its tag back. */
static int may_wait(const struct mpath_task *task)
{
	/* Its LUN has so many on lanes that the rest of its depth may be less than any limit. */
	if (task->waits == MPATH_FOR_A_LANE && READ_ONCE(io_lun(mpath_task_lun(task))->margins))
		return 0;
	return min(MAX_WAITING, READ_ONCE(task->scmd->device->queue_depth) / 2);
}

/* It is finished once the lock is dropped. */
static void defer_in(struct round *round, struct mpath_task *task)
{
	mpath_defer(task, task->waits);
	unlist(task);
	list_add_tail(&task->entry, round->over);
}

static bool first_of_its_disk(const struct mpath_task *task, const struct list_head *tasks)
{
	const struct mpath_task *first;

	list_for_each_entry(first, tasks, entry)
		if (first->scmd->device == task->scmd->device)
			break;
	return first == task;
}

/* Each disk's first of @tasks stays, so that the end of its wait ends that of the deferred ones. */
static void give_tags_back(struct round *round, struct list_head *tasks)
{
	int waiting = io_host(round->host)->waiting;
	struct mpath_task *task, *next;

	list_for_each_entry_reverse(task, tasks, entry) {
		if (waiting <= may_wait(task) || list_is_first(&task->entry, tasks))
			break;
		waiting -= mpath_can_defer(task);
	}
	/* In order, or the newest would come back first and a slow LUN would starve the rest. */
	list_for_each_entry_safe_continue(task, next, tasks, entry)
		if (mpath_can_defer(task) && !first_of_its_disk(task, tasks))
			defer_in(round, task);
}

/* Between one disk and two, the block layer freezes the queue of the one that stays. */
static bool frozen_by_scan(const struct scsi_device *sdev)
{
	return percpu_ref_is_dying(&sdev->request_queue->q_usage_counter) &&
	       mutex_is_locked(&sdev->host->scan_mutex) && !is_leaving(sdev);
}

/* A freeze waits for requests, but not for bios, which go on as soon as it is over. */
static void allow_freeze(struct round *round, struct mpath_lun *lun, struct list_head *tasks,
			 enum mpath_wait wait)
{
	struct mpath_task *task, *next;
	bool any = false;

	list_for_each_entry_safe(task, next, tasks, entry) {
		if (!frozen_by_scan(task->scmd->device) || !mpath_can_defer(task))
			continue;
		defer_in(round, task);
		any = true;
	}
	if (any)
		mpath_resume(lun, wait);
}

/* It is on no list, and is finished once the lock is dropped. */
static void fail_in(struct round *round, struct mpath_task *task)
{
	mpath_fail(task);
	list_add_tail(&task->entry, round->over);
}

/* A session's scan should find the LUNs of its own portal. */
static unsigned long lanes_for(const struct mpath_task *task)
{
	const struct mpath_scsi_view *view = mpath_view_of(task->scmd->device);
	unsigned long own = 0;

	if (task->request.cdb[0] == REPORT_LUNS && view->endpoint)
		own = mpath_lanes_to(view->host, view->endpoint) &
		      ib_mpath_stripe_set(view->host->group) & ~mpath_task_lun(task)->refused;
	return own ? own & mpath_task_lun(task)->lanes.reachable : mpath_lanes_for(task);
}

/* Says whether the task is no longer parked. */
static bool offer(struct round *round, struct mpath_task *task)
{
	bool reserves = mpath_reserves(task->request.cdb);
	struct mpath_scsi_host *host = round->host;
	struct mpath_lun *lun = mpath_task_lun(task);
	struct list_head *before = task->entry.prev;
	unsigned long wanted, lanes;
	int err = -EBUSY;

	/* Off the list first: on a lane it may complete at once, on another CPU. */
	unlist(task);
	if (mpath_ua_deliver(host, task) || (reserves && mpath_sibling_has_registered(task))) {
		list_add_tail(&task->entry, round->over);
		return true;
	}
	wanted = (reserves ? mpath_pin_lanes(host, lun) : lanes_for(task)) &
		 ib_mpath_stripe_set(host->group);
	lanes = wanted & round->matched ?: mpath_recheck_lanes(lun, wanted);
	if (lanes & ~round->full)
		err = mpath_dispatch(task, lanes);
	if (!err) {
		lun->pin.taken |= reserves;
		WRITE_ONCE(io_lun(lun)->dispatched, jiffies);
		return true;
	}
	if ((err != -EBUSY && err != -EDQUOT) || no_path_expired(host, task->scmd->device)) {
		fail_in(round, task);
		return true;
	}
	enlist(task, before, MPATH_FOR_A_LANE);
	if (err == -EBUSY)
		round->full |= lanes;
	round->needs_room |= lanes || (wanted && !mpath_recheck_pending(lun));
	return false;
}

/* It has stalled while other LUNs have lanes, and that is not over in a moment. */
static bool will_wait_long(const struct mpath_scsi_host *host, const struct mpath_lun *lun)
{
	unsigned long lanes = ib_mpath_stripe_set(host->group);

	return lanes && (!(lanes & ~lun->unusable) ||
			 time_after_eq(jiffies, io_lun(lun)->stalled_since + MPATH_TICK / 2));
}

/* Siblings share a queue, and each has its own timeout. */
static void expire_siblings(struct round *round, struct mpath_lun *lun)
{
	struct mpath_task *task, *next;

	list_for_each_entry_safe(task, next, &lun->queue.parked, entry) {
		if (!no_path_expired(round->host, task->scmd->device))
			continue;
		unlist(task);
		fail_in(round, task);
		mpath_resume(lun, MPATH_FOR_A_LANE);
	}
}

static void offer_parked(struct round *round, struct mpath_lun *lun)
{
	struct mpath_queue *queue = &lun->queue;
	struct mpath_task *task, *next;
	bool stalled;

	list_for_each_entry_safe(task, next, &queue->parked, entry) {
		if (!offer(round, task))
			break;
		round->moved = true;
	}
	if (lun->lost && !list_is_singular(&lun->disks))
		expire_siblings(round, lun);
	/* A LUN that has had its share of a lane waits for its own commands, which may hang. */
	stalled = !list_empty(&queue->parked) &&
		  (!round->needs_room || (!round->moved && READ_ONCE(io_lun(lun)->margins)));
	if (stalled && !io_lun(lun)->stalled)
		io_lun(lun)->stalled_since = jiffies;
	io_lun(lun)->stalled = stalled;
	if (!stalled || round->moved)
		mpath_resume(lun, MPATH_FOR_A_LANE);
	else if (will_wait_long(round->host, lun))
		give_tags_back(round, &queue->parked);
}

/* Leaves the queue where it is if it is still runnable, and has not had its turn. */
static void serve(struct round *round, struct mpath_lun *lun)
{
	struct mpath_scsi_host *host = round->host;
	struct mpath_queue *queue = &lun->queue;
	struct mpath_task *task, *next;
	bool special_needs_room;

	lockdep_assert_held(&host->lock);
	round->moved = false;
	round->needs_room = false;
	/* These first, or a load that takes all room would keep them out. */
	list_for_each_entry_safe(task, next, &queue->special, entry)
		offer(round, task);
	special_needs_room = round->needs_room;
	round->needs_room = false;
	offer_parked(round, lun);
	round->needs_room |= special_needs_room;

	if (round->needs_room) {
		if (round->moved)
			list_move_tail(&queue->entry, &lun_host(host)->runnable);
		return;
	}
	queue->runnable = false;
	if (mpath_has_parked(lun) || !list_empty(&io_lun(lun)->held) || mpath_recheck_counts(lun))
		list_move_tail(&queue->entry, &io_host(host)->blocked);
	else
		list_del_init(&queue->entry);
}

/* Unless @all, it ends once every lane has been found full. */
static void serve_runnable(struct round *round, bool all)
{
	struct mpath_scsi_host *host = round->host;
	unsigned long lanes = ib_mpath_stripe_set(host->group);
	struct mpath_lun *lun, *next;

	/* A queue that goes to the back is met again, and then finds its lanes full. */
	list_for_each_entry_safe(lun, next, &lun_host(host)->runnable, queue.entry) {
		serve(round, lun);
		if (!all && lanes && !(lanes & ~round->full))
			break;
	}
	WRITE_ONCE(lun_host(host)->any_runnable, !list_empty(&lun_host(host)->runnable));
}

/* Offers them at once, and first to the lanes that have just @matched the LUN's identity. */
void mpath_queue_serve(struct mpath_scsi_host *host, struct mpath_lun *lun, unsigned long matched,
		       struct list_head *over)
{
	struct round round = { host, over, .matched = matched };

	lockdep_assert_held(&host->lock);
	mpath_queue_set_runnable(host, &lun->queue);
	serve(&round, lun);
}

void mpath_finish_all(struct list_head *over)
{
	struct mpath_task *task, *next;

	list_for_each_entry_safe(task, next, over, entry)
		mpath_finish(task);
}

void mpath_dispatch_parked(struct mpath_scsi_host *host)
{
	unsigned long flags;
	LIST_HEAD(over);
	struct round round = { host, &over };

	spin_lock_irqsave(&host->lock, flags);
	serve_runnable(&round, false);
	spin_unlock_irqrestore(&host->lock, flags);
	mpath_finish_all(&over);
}

static void add_parked(struct mpath_scsi_host *host, struct mpath_task *task)
{
	struct mpath_queue *queue = &mpath_task_lun(task)->queue;
	const u8 *cdb = task->request.cdb;
	struct list_head *tasks = mpath_reserves(cdb) || mpath_any_port_answers(cdb) ?
				  &queue->special : &queue->parked;

	/* A replay has waited longest. */
	enlist(task, task->replays || task->resends ? tasks : tasks->prev, MPATH_FOR_A_LANE);
	mpath_queue_set_runnable(host, queue);
}

void mpath_park(struct mpath_task *task)
{
	struct mpath_scsi_host *host = mpath_task_host(task);
	unsigned long flags;

	spin_lock_irqsave(&host->lock, flags);
	add_parked(host, task);
	queue_delayed_work(mpath_timer_wq, &io_host(host)->timer, MPATH_TICK);
	spin_unlock_irqrestore(&host->lock, flags);
	mpath_unpark(host);
}

/* For a write that the fence blocks, or a finished command whose completion it withholds. */
void mpath_withhold(struct mpath_task *task)
{
	struct mpath_scsi_host *host = mpath_task_host(task);
	struct mpath_lun *lun = mpath_task_lun(task);
	unsigned long flags;
	LIST_HEAD(over);
	struct round round = { host, &over };

	spin_lock_irqsave(&host->lock, flags);
	enlist(task, io_lun(lun)->held.prev, MPATH_FOR_THE_FENCE);
	if (list_empty(&lun->queue.entry))
		list_add_tail(&lun->queue.entry, &io_host(host)->blocked);
	give_tags_back(&round, &io_lun(lun)->held);
	queue_delayed_work(mpath_timer_wq, &io_host(host)->timer, MPATH_TICK);
	spin_unlock_irqrestore(&host->lock, flags);
	/* They have no doubt left, so this does not come back here. */
	mpath_finish_all(&over);
}

/* Takes a task that is parked, or perhaps held, for the caller. Says whether it was there. */
bool mpath_recall(struct scsi_cmnd *scmd, bool held_too)
{
	struct mpath_scsi_host *host = mpath_view_of(scmd->device)->host;
	struct mpath_task *task = scsi_cmd_priv(scmd);
	bool found;

	spin_lock_irq(&host->lock);
	found = task->waits == MPATH_FOR_A_LANE || (held_too && task->waits == MPATH_FOR_THE_FENCE);
	if (found) {
		/* They may have been waiting behind this one. */
		mpath_resume(mpath_task_lun(task), task->waits);
		unlist(task);
	}
	spin_unlock_irq(&host->lock);
	return found;
}

static void fail_barred(struct mpath_task *task)
{
	struct mpath_scsi_host *host = mpath_task_host(task);

	dev_warn_ratelimited(ib_mpath_device(host->group),
			     "LUN %llu: a write fails, since the target may still run an older one on its blocks\n",
			     task->request.lun);
	mpath_fail(task);
	if (!host->dropin)
		return;
	/* For a transport's error, dm-multipath would try each sibling and fail them all. */
	scsi_build_sense(task->scmd, 0, HARDWARE_ERROR, INTERNAL_FAILURE, 0);
	task->result = task->scmd->result;
}

/* A disconnect or a logout does not wait for a hold, nor a session beyond its own timeout. */
static bool waits_for_holds(struct mpath_scsi_host *host, const struct scsi_device *sdev)
{
	return !in_a_hurry(host, sdev) && (host->view || !no_path_expired(host, sdev));
}

/*
 * After a retry, as for a unit attention, the midlayer sends the disk nothing until another
 * command ends or none is left. A held one might keep it so for minutes.
 */
static void unblock(struct scsi_device *sdev)
{
	if (atomic_xchg(&sdev->device_blocked, 0))
		blk_mq_run_hw_queues(sdev->request_queue, true);
}

static void release_held(struct round *round, struct mpath_lun *lun)
{
	struct mpath_scsi_host *host = round->host;
	struct mpath_task *task, *next;
	enum mpath_fencing verdict;

	list_for_each_entry_safe(task, next, &io_lun(lun)->held, entry) {
		verdict = task->finished ? mpath_fence_outcome(task) : mpath_fence_check(task);
		/* Otherwise the hold outlives the command, and no success is claimed. */
		if (verdict == MPATH_WAIT && waits_for_holds(host, task->scmd->device)) {
			unblock(task->scmd->device);
			continue;
		}

		unlist(task);
		mpath_resume(lun, MPATH_FOR_THE_FENCE);
		task->doubt = 0;
		if (verdict == MPATH_FAIL)
			fail_barred(task);
		else if (verdict != MPATH_PASS)
			mpath_fail(task);
		if (verdict != MPATH_PASS || task->finished)
			list_add_tail(&task->entry, round->over);
		else
			add_parked(host, task);
	}
}

void mpath_timer(struct work_struct *work)
{
	struct mpath_scsi_host *host =
		&container_of(work, struct mpath_io_host, timer.work)->lun.base;
	struct mpath_io_host *ih = io_host(host);
	struct mpath_lun_host *lh = lun_host(host);
	struct mpath_lun *lun;
	bool starved = false;
	LIST_HEAD(over);
	struct round round = { host, &over };

	spin_lock_irq(&host->lock);
	if (ih->lanes_changed)
		list_for_each_entry(lun, &lh->luns, entry)
			mpath_lun_note_loss(host, lun);
	ih->lanes_changed = false;

	list_splice_tail_init(&ih->blocked, &lh->runnable);
	WRITE_ONCE(lh->any_runnable, true);
	list_for_each_entry(lun, &lh->runnable, queue.entry) {
		lun->queue.runnable = true;
		release_held(&round, lun);
		allow_freeze(&round, lun, &io_lun(lun)->held, MPATH_FOR_THE_FENCE);
		allow_freeze(&round, lun, &lun->queue.parked, MPATH_FOR_A_LANE);
		mpath_recheck_watch(lun);
	}
	/* Pairs with mpath_unpark(). */
	smp_mb();
	serve_runnable(&round, true);
	mpath_aborts_retry(host);
	list_for_each_entry(lun, &ih->blocked, queue.entry)
		starved |= lun->lost && mpath_has_parked(lun);
	/* This timer outlives the group's worker, which the call would wake. */
	if (!host->closing)
		ib_mpath_set_starved(host->group, starved);
	if (!list_empty(&lh->runnable) || !list_empty(&ih->blocked))
		queue_delayed_work(mpath_timer_wq, &ih->timer, MPATH_TICK);
	spin_unlock_irq(&host->lock);
	mpath_finish_all(&over);
}
