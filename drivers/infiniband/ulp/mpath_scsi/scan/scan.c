// SPDX-License-Identifier: GPL-2.0-only
/*
 * Disks come, go and change size. Only a LUN that the target has newly listed is added,
 * so one that the admin has deleted stays away; and only one that a lane has seen go is
 * removed, once nobody uses it. A scan on request makes neither exception, unless it is
 * asked to keep the disks that are in use.
 * None of this is for a session's view: as on a stock initiator, its tools do the scanning.
 */
#include <scsi/scsi.h>

#include "scan.h"

static void request(struct mpath_scsi_host *host, bool removes_used)
{
	struct mpath_lun *lun;

	spin_lock_irq(&host->lock);
	lun_host(host)->scan.asked = true;
	lun_host(host)->scan.removes_used |= removes_used;
	list_for_each_entry(lun, &lun_host(host)->luns, entry) {
		check_lun(lun)->ports.known &= mpath_endpoints_of(host, host->connected);
		mpath_lun_check(host, lun, host->connected);
	}
	mpath_demand_changed(host);
	if (host->group)
		mpath_scan_if_asked(host);
	spin_unlock_irq(&host->lock);
}

void mpath_scan_request(struct mpath_scsi_host *host)
{
	request(host, true);
}

/* A disk that is open or has a registration stays, since its LUN may be mapped again. */
void mpath_scan_request_keep_used(struct mpath_scsi_host *host)
{
	request(host, false);
}

/* Whether the first scan, or one on request, has yet to end. */
bool mpath_is_scanning(struct mpath_scsi_host *host)
{
	const struct mpath_scan *scan = &lun_host(host)->scan;
	bool scanning;

	spin_lock_irq(&host->lock);
	scanning = scan->asked || scan->state == MPATH_SCAN_ON_REQUEST || !READ_ONCE(scan->begun);
	spin_unlock_irq(&host->lock);
	return scanning;
}

/* Returns 0; -ENOLINK if it may have missed the LUN for want of a lane; or -ETIMEDOUT. */
int mpath_scan_lun(struct mpath_scsi_host *host, u64 number)
{
	struct mpath_io_host *ih = io_host(host);
	long failures = atomic_long_read(&ih->failures);
	long timeouts = atomic_long_read(&ih->probe_timeouts);

	scsi_scan_target(&host->view->shost->shost_gendev, 0, 0, number, SCSI_SCAN_RESCAN);
	timeouts = atomic_long_read(&ih->probe_timeouts) - timeouts;
	if (atomic_long_read(&ih->failures) - failures > timeouts)
		return -ENOLINK;
	return timeouts ? -ETIMEDOUT : 0;
}

/* Says whether it has seen everything. */
static bool add_luns(struct mpath_scsi_host *host, unsigned long lanes, bool all)
{
	struct mpath_listing *now, *before = scan_host(host)->listing;
	unsigned int i, kept = 0;
	int err = 0;

	/* The midlayer's own scan knows more kinds of target, but ends at the first failed LUN. */
	if (!lun_host(host)->scan.begun && mpath_scan_lun(host, SCAN_WILD_CARD) == -ENOLINK)
		return false;
	WRITE_ONCE(lun_host(host)->scan.begun, true);

	now = mpath_list_luns(host, lanes);
	if (!now)
		return false;
	mpath_claims_prune(host->view, now);
	for (i = 0; i < now->nr && err != -ENOLINK && !READ_ONCE(host->closing); i++) {
		err = 0;
		if (all || !before || mpath_listing_find(before, now->luns[i]) < 0)
			err = mpath_scan_lun(host, now->luns[i]);
		/* One that does not answer is new again next time. */
		if (!err)
			now->luns[kept++] = now->luns[i];
	}
	if (err == -ENOLINK) {
		kvfree(now);
		return false;
	}
	now->nr = kept;
	kvfree(before);
	scan_host(host)->listing = now;
	return true;
}

static bool is_open(struct scsi_device *sdev)
{
	struct device *dev = &sdev->sdev_gendev;
	struct gendisk *disk;
	bool open;

	/* Whoever has the lock may be waiting for the disk. It keeps the driver and its gendisk. */
	if (!device_trylock(dev))
		return true;
	disk = sdev->request_queue->disk;
	open = dev->driver && (!disk || disk_openers(disk));
	device_unlock(dev);
	return open;
}

/* So that the next disk with this number is new. */
static void unlist(struct mpath_listing *listing, u64 number)
{
	unsigned int i, kept = 0;

	for (i = 0; i < listing->nr; i++)
		if (listing->luns[i] != number)
			listing->luns[kept++] = listing->luns[i];
	listing->nr = kept;
}

static void revise(struct mpath_scsi_host *host, struct scsi_device *sdev, bool asked,
		   bool removes_used)
{
	bool gone = false, spared = true, resized = false;
	struct mpath_lun *lun;

	spin_lock_irq(&host->lock);
	/* Someone else may be probing it, or removing it. */
	lun = sdev->is_visible ? sdev->hostdata : NULL;
	if (lun) {
		gone = mpath_lun_gone(host, lun);
		spared = (!asked && !check_lun(lun)->withdrawn) || lun->pin.reg.key;
		/* The midlayer's commands would wait for a lane, and all scans with them. */
		if (lun->serving & ib_mpath_stripe_set(host->group))
			swap(resized, lun->resized);
	}
	spin_unlock_irq(&host->lock);

	if (gone && (removes_used || (!spared && !is_open(sdev)))) {
		dev_info(ib_mpath_device(host->group), "LUN %llu has gone; removing its disk\n",
			 sdev->lun);
		scsi_remove_device(sdev);
		if (scan_host(host)->listing)
			unlist(scan_host(host)->listing, sdev->lun);
	} else if (resized) {
		scsi_rescan_device(sdev);
	}
}

void mpath_scan_work(struct work_struct *work)
{
	struct mpath_scsi_host *host =
		&container_of(work, struct mpath_lun_host, scan.work.work)->base;
	struct mpath_lun_host *lh = lun_host(host);
	unsigned long lanes = ib_mpath_stripe_set(host->group), index, again;
	struct scsi_device *sdev;
	bool asked, removes_used, done = true;

	spin_lock_irq(&host->lock);
	asked = lanes && mpath_scan_is_due(host) && !mpath_endpoints_awaited(host, false);
	removes_used = asked && lh->scan.removes_used;
	lh->scan.removes_used &= !asked;
	lh->scan.removing = removes_used && host->view;
	lh->scan.asked &= !asked;
	lh->scan.soon = false;
	lh->scan.state = asked ? MPATH_SCAN_ON_REQUEST : MPATH_SCAN_BY_ITSELF;
	lh->scan.lanes_listed |= lanes;
	spin_unlock_irq(&host->lock);

	if (host->view && lanes && (asked || (mpath_scan_is_auto(host) && lh->scan.begun))) {
		shost_for_each_device(sdev, host->view->shost)
			revise(host, sdev, asked, removes_used);
		spin_lock_irq(&host->lock);
		lh->scan.removing = false;
		spin_unlock_irq(&host->lock);
		done = add_luns(host, lanes, asked);
	}

	spin_lock_irq(&host->lock);
	lh->scan.state = MPATH_SCAN_IDLE;
	/* The rounds of checks that have waited for the scan. */
	for_each_set_bit(index, &host->connected, IB_MPATH_LANE_INDEXES)
		if (lun_lane(host->lanes[index])->round_due)
			mpath_check_reschedule(host->lanes[index]);
	mpath_scan_if_asked(host);
	lh->scan.asked |= asked && !done;
	lh->scan.removes_used |= removes_used && !done;
	again = done ? (unsigned long)ib_mpath_tunable(host->group, MPATH_SCAN_INTERVAL) * HZ : HZ;
	if (!host->closing && again)
		queue_delayed_work(system_unbound_wq, &lh->scan.work, again);
	spin_unlock_irq(&host->lock);
}
