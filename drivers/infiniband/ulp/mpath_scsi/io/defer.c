// SPDX-License-Identifier: GPL-2.0-only
/*
 * All LUNs of a host share its tags, and a request has its tag before we see it. So a LUN
 * whose commands must wait would take them all, and stop its neighbours. Such a command
 * is ended here without its bios, as NVMe multipath does, and they are submitted again later.
 * To the application it has not completed, so it is still in no order with any other.
 */
#include <linux/blk-cgroup.h>

#include "io.h"

static struct bio_set clones;
/* Its work waits for tags, which a check may have to free: so they share no rescuer. */
static struct workqueue_struct *resume_wq;

static struct bio_list *deferred(struct mpath_lun *lun, enum mpath_wait wait)
{
	return &io_lun(lun)->deferred[wait == MPATH_FOR_THE_FENCE];
}

/* SG_IO, a flush and dm-multipath wait for the request itself. Zones need their order. */
bool mpath_can_defer(const struct mpath_task *task)
{
	struct request *rq = scsi_cmd_to_rq(task->scmd);

	return !rq->end_io && !blk_rq_is_passthrough(rq) && rq->bio && !task->result &&
	       mpath_is_disk(task->scmd->device) && !mpath_is_replay(task->scmd);
}

/* The task gives up its bios. It must then be finished, and sent nowhere. */
void mpath_defer(struct mpath_task *task, enum mpath_wait wait)
{
	lockdep_assert_held(&mpath_task_host(task)->lock);
	blk_steal_bios(deferred(mpath_task_lun(task), wait), scsi_cmd_to_rq(task->scmd));
	task->resid = 0;
	/* As a new write, it will wait for the hold that it has left. */
	task->doubt = 0;
}

void mpath_resume(struct mpath_lun *lun, enum mpath_wait wait)
{
	struct bio_list *bios = deferred(lun, wait);

	lockdep_assert_held(&lun->host->lock);
	if (likely(bio_list_empty(bios)))
		return;
	bio_list_merge(&io_lun(lun)->resumed, bios);
	bio_list_init(bios);
	queue_work(resume_wq, &io_lun(lun)->resume);
}

/* Its cgroup counts the bio as in flight still, so a clone that belongs to none goes for it. */
static void resubmit(struct bio *bio)
{
	struct bio *clone = bio;

	if (bio->bi_pool != &clones) {
		/* With a mempool behind it, this fails only for want of an encryption context. */
		clone = bio_alloc_clone(bio->bi_bdev, bio, GFP_NOIO, &clones);
		if (!clone) {
			bio_io_error(bio);
			return;
		}
		clone->bi_opf &= ~(REQ_NOWAIT | REQ_POLLED);
		bio_associate_blkg_from_css(clone, NULL);
		bio_chain(clone, bio);
		bio_endio(bio);
	}
	submit_bio_noacct(clone);
}

void mpath_resume_work(struct work_struct *work)
{
	struct mpath_lun *lun = &container_of(work, struct mpath_io_lun, resume)->base;
	struct mpath_scsi_host *host = lun->host;
	struct blk_plug plug;
	struct bio_list bios;
	struct bio *bio;

	spin_lock_irq(&host->lock);
	bios = io_lun(lun)->resumed;
	bio_list_init(&io_lun(lun)->resumed);
	spin_unlock_irq(&host->lock);

	blk_start_plug(&plug);
	while ((bio = bio_list_pop(&bios)))
		resubmit(bio);
	blk_finish_plug(&plug);
}

int mpath_defer_init(void)
{
	int err = bioset_init(&clones, BIO_POOL_SIZE, 0, 0);

	if (err)
		return err;
	resume_wq = alloc_workqueue("ib_mpath_resume", WQ_UNBOUND | WQ_MEM_RECLAIM, 0);
	if (resume_wq)
		return 0;
	bioset_exit(&clones);
	return -ENOMEM;
}

void mpath_defer_exit(void)
{
	destroy_workqueue(resume_wq);
	bioset_exit(&clones);
}
