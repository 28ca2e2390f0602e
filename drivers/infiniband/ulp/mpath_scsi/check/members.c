// SPDX-License-Identifier: GPL-2.0-only
/* LUNs and lanes join a host, and leave it. */
#include "check.h"

int mpath_lun_add(struct scsi_device *sdev)
{
	struct mpath_scsi_host *host = shost_priv(sdev->host);
	struct mpath_check_lun *cl = kzalloc(sizeof(*cl), GFP_KERNEL);
	struct mpath_lun *lun;

	if (!cl)
		return -ENOMEM;
	lun = &cl->io.base;
	lun->number = sdev->lun;
	lun->sdev = sdev;
	INIT_LIST_HEAD(&lun->queue.entry);
	INIT_LIST_HEAD(&lun->queue.parked);
	INIT_LIST_HEAD(&lun->queue.special);
	INIT_LIST_HEAD(&cl->io.held);
	INIT_WORK(&cl->io.resume, mpath_resume_work);
	if (mpath_recheck_alloc(host, lun)) {
		kfree(cl);
		return -ENOMEM;
	}
	sdev->hostdata = lun;

	spin_lock_irq(&host->lock);
	list_add_tail(&lun->entry, &lun_host(host)->luns);
	mpath_lun_check(host, lun, host->connected);
	spin_unlock_irq(&host->lock);
	return 0;
}

static void drop_references(struct mpath_check_lane *cl, const struct mpath_lun *lun)
{
	unsigned int i;

	if (cl->last_lun == lun)
		cl->last_lun = NULL;
	for (i = 0; i < MPATH_CHECKERS; i++)
		if (cl->checkers[i].lun == lun)
			cl->checkers[i].lun = NULL;
}

void mpath_lun_remove(struct scsi_device *sdev)
{
	struct mpath_scsi_host *host = shost_priv(sdev->host);
	struct mpath_lun *lun = sdev->hostdata;
	unsigned int index;

	/* The last command to wait has resumed the deferred bios, which the dead queue fails. */
	flush_work(&io_lun(lun)->resume);

	spin_lock_irq(&host->lock);
	mpath_lun_unlink(host, lun);
	mpath_recheck_free(lun);
	sdev->hostdata = NULL;
	for (index = 0; index < IB_MPATH_LANE_INDEXES; index++)
		if (host->lanes[index])
			drop_references(check_lane(host->lanes[index]), lun);
	spin_unlock_irq(&host->lock);
	mpath_volume_put(lun->volume);
	kfree(check_lun(lun));
}

static void find_peer_lanes(struct mpath_scsi_host *host)
{
	unsigned long index, other, scope, peer_lanes;
	struct mpath_scsi_lane *lane;

	for_each_set_bit(index, &host->connected, IB_MPATH_LANE_INDEXES) {
		lane = host->lanes[index];
		scope = mpath_lanes_of(host, &lane->nexus, false);
		peer_lanes = 0;
		for_each_set_bit(other, &scope, IB_MPATH_LANE_INDEXES)
			if (ib_mpath_info(host->lanes[other]->core)->peer ==
			    ib_mpath_info(lane->core)->peer)
				peer_lanes |= BIT(other);
		WRITE_ONCE(lun_lane(lane)->peer_lanes, peer_lanes);
	}
}

void mpath_luns_join(struct mpath_scsi_lane *lane)
{
	struct mpath_scsi_host *host = lane->host;
	struct mpath_lun *lun;

	check_lane(lane)->signs = host->transport->describe(lane->core, lane->state, &lane->nexus);
	check_lane(lane)->last_round = jiffies;

	spin_lock_irq(&host->lock);
	host->lanes[lane->core->index] = lane;
	host->connected |= mpath_lane_bit(lane);
	lun_lane(lane)->last_report = lun_host(host)->reports;
	find_peer_lanes(host);
	mpath_endpoint_join(lane);
	list_for_each_entry(lun, &lun_host(host)->luns, entry)
		lun->due |= mpath_lane_bit(lane);
	mpath_check_reschedule(lane);
	spin_unlock_irq(&host->lock);
}

/* The lane is dead and has no task left. The next lane with its index must start unchecked. */
void mpath_luns_leave(struct mpath_scsi_lane *lane)
{
	unsigned long bit = mpath_lane_bit(lane);
	struct mpath_scsi_host *host = lane->host;
	struct mpath_lun *lun;
	unsigned int i;

	spin_lock_irq(&host->lock);
	host->connected &= ~bit;
	check_host(host)->last_loss = jiffies;
	find_peer_lanes(host);
	spin_unlock_irq(&host->lock);
	/* Nothing queues them for a lane that is no longer among the connected. */
	for (i = 0; i < MPATH_CHECKERS; i++)
		cancel_delayed_work_sync(&check_lane(lane)->checkers[i].work);

	spin_lock_irq(&host->lock);
	host->lanes[lane->core->index] = NULL;
	lun_host(host)->checking &= ~bit;
	lun_host(host)->scan.lanes_listed &= ~bit;
	list_for_each_entry(lun, &lun_host(host)->luns, entry) {
		mpath_lun_set_identity(lun, bit, MPATH_ID_UNCHECKED);
		lun->on.conflicted &= ~bit;
		io_lun(lun)->sticky_ua &= ~bit;
		lun->due &= ~bit;
		io_lun(lun)->ua_unchecked &= ~bit;
		mpath_lun_update(host, lun);
		/* A standby port may take over, or a registration must move. */
		if (!lun->serving)
			mpath_lun_check(host, lun, lun->on.matched);
	}
	mpath_scan_if_asked(host);
	spin_unlock_irq(&host->lock);
	mpath_unpark(host);
}
