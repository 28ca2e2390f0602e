// SPDX-License-Identifier: GPL-2.0-only
/*
 * Disks come, go and change size. Only a LUN that the target has newly listed is added,
 * so one that the admin has deleted stays away; and only one that a lane has seen go is
 * removed, once nobody uses it. A scan on request makes neither exception.
 */
#include <linux/bsearch.h>
#include <linux/sort.h>
#include <scsi/scsi.h>

#include "mpath_scsi.h"

#define HEADER		8
/* Changes come in bursts. */
#define SOON		(HZ / 10)

static bool automatic(const struct mpath_scsi_host *host)
{
	return ib_mpath_tunable(host->group, MPATH_SCAN) == MPATH_SCAN_AUTO;
}

void mpath_scan_soon(struct mpath_scsi_host *host)
{
	lockdep_assert_held(&host->lock);
	if (host->closing || host->scan.soon || !automatic(host))
		return;
	host->scan.soon = true;
	mod_delayed_work(system_unbound_wq, &host->scan.work, SOON);
}

/* A scan on request needs a lane, and waits for the lanes to look. */
static bool request_ripe(const struct mpath_scsi_host *host)
{
	unsigned long lanes = ib_mpath_stripe_set(host->group);

	return host->scan.asked && lanes && !(host->looking & lanes);
}

void mpath_scan_if_asked(struct mpath_scsi_host *host)
{
	lockdep_assert_held(&host->lock);
	if (!host->closing && request_ripe(host))
		mod_delayed_work(system_unbound_wq, &host->scan.work,
				 mpath_endpoints_awaited(host));
}

void mpath_scan_request(struct mpath_scsi_host *host)
{
	struct mpath_lun *lun;

	spin_lock_irq(&host->lock);
	host->scan.asked = true;
	list_for_each_entry(lun, &host->luns, entry)
		mpath_lun_look(host, lun, host->connected);
	if (host->group)
		mpath_scan_if_asked(host);
	spin_unlock_irq(&host->lock);
}

static int compare(const void *a, const void *b)
{
	return (*(const u64 *)a > *(const u64 *)b) - (*(const u64 *)a < *(const u64 *)b);
}

static const u64 *among(const u64 *luns, unsigned int nr, u64 number)
{
	return bsearch(&number, luns, nr, sizeof(number), compare);
}

/* Returns its index, or -1. */
int mpath_listing_find(const struct mpath_listing *listing, u64 number)
{
	const u64 *found = among(listing->luns, listing->nr, number);

	return found ? found - listing->luns : -1;
}

static void merge(struct mpath_listing *listing, u8 *data, size_t len)
{
	unsigned int known = listing->nr;
	u64 number;
	size_t at;

	len = HEADER + min_t(size_t, len - HEADER, get_unaligned_be32(data));
	for (at = HEADER; at + sizeof(struct scsi_lun) <= len; at += sizeof(struct scsi_lun)) {
		number = scsilun_to_int((struct scsi_lun *)(data + at));
		if (listing->nr < MPATH_MAX_LUNS && !among(listing->luns, known, number))
			listing->luns[listing->nr++] = number;
	}
	sort(listing->luns, listing->nr, sizeof(number), compare, NULL);
}

/* What any of the lanes lists. Returns NULL unless all of them have answered. */
struct mpath_listing *mpath_list_luns(struct mpath_scsi_host *host, unsigned long lanes)
{
	struct mpath_listing *listing = kvzalloc(sizeof(*listing), GFP_KERNEL | __GFP_NOWARN);
	struct mpath_query query = {
		.cdb = { REPORT_LUNS },
		.cdb_len = 12,
		.len = min(MPATH_LIST_SIZE, host->shost->max_sectors << SECTOR_SHIFT),
		.data = kmalloc(MPATH_LIST_SIZE, GFP_KERNEL | __GFP_NOWARN),
	};
	bool whole = listing && query.data;
	enum mpath_answer answer;
	unsigned long index;

	put_unaligned_be32(query.len, query.cdb + 6);
	for_each_set_bit(index, &lanes, IB_MPATH_LANE_INDEXES) {
		answer = whole ? mpath_query(host, index, &query) : MPATH_ERROR;
		if (answer == MPATH_GOOD && query.got >= HEADER)
			merge(listing, query.data, query.got);
		else if (answer != MPATH_ILLEGAL && answer != MPATH_NO_SUCH_LUN)
			whole = false;
	}
	kfree(query.data);
	if (whole)
		return listing;
	kvfree(listing);
	return NULL;
}

/* Returns 0; -ENOLINK if it may have missed the LUN for want of a lane; or -ETIMEDOUT. */
int mpath_scan_lun(struct mpath_scsi_host *host, u64 number)
{
	long failures = atomic_long_read(&host->failures);
	long timeouts = atomic_long_read(&host->scan.timeouts);

	scsi_scan_target(&host->shost->shost_gendev, 0, 0, number, SCSI_SCAN_RESCAN);
	timeouts = atomic_long_read(&host->scan.timeouts) - timeouts;
	if (atomic_long_read(&host->failures) - failures > timeouts)
		return -ENOLINK;
	return timeouts ? -ETIMEDOUT : 0;
}

/* Says whether it has seen everything. */
static bool add_new(struct mpath_scsi_host *host, unsigned long lanes, bool all)
{
	struct mpath_listing *now = mpath_list_luns(host, lanes), *before = host->scan.listing;
	unsigned int i, kept = 0;
	int err = 0;

	if (!now)
		return false;
	mpath_claims_prune(host, now);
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
	host->scan.listing = now;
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

static void revise(struct mpath_scsi_host *host, struct scsi_device *sdev, bool asked)
{
	bool gone = false, spared = true, resized = false;
	struct mpath_lun *lun;

	spin_lock_irq(&host->lock);
	/* Someone else may be probing it, or removing it. */
	lun = sdev->is_visible ? sdev->hostdata : NULL;
	if (lun) {
		gone = mpath_lun_gone(host, lun);
		spared = !lun->withdrawn || lun->pin.reg.key;
		/* The midlayer's commands would wait for a lane, and all scans with them. */
		if (lun->serving & ib_mpath_stripe_set(host->group))
			swap(resized, lun->resized);
	}
	spin_unlock_irq(&host->lock);

	if (gone && (asked || (!spared && !is_open(sdev)))) {
		dev_info(ib_mpath_device(host->group), "LUN %llu has gone; removing its disk\n",
			 sdev->lun);
		scsi_remove_device(sdev);
		if (host->scan.listing)
			unlist(host->scan.listing, sdev->lun);
	} else if (resized) {
		scsi_rescan_device(sdev);
	}
}

/* The midlayer's own scan knows more kinds of target, but ends at the first LUN that fails. */
static bool add_luns(struct mpath_scsi_host *host, unsigned long lanes, bool all)
{
	if (!host->scan.begun && mpath_scan_lun(host, SCAN_WILD_CARD) == -ENOLINK)
		return false;
	WRITE_ONCE(host->scan.begun, true);
	return add_new(host, lanes, all);
}

/* The rounds of looks that have waited for the scan. */
static void end_scan(struct mpath_scsi_host *host)
{
	unsigned long index;

	host->scan.running = false;
	host->scan.answering = false;
	for_each_set_bit(index, &host->connected, IB_MPATH_LANE_INDEXES)
		if (host->lanes[index]->round_due)
			mpath_look_reschedule(host->lanes[index]);
}

void mpath_scan(struct work_struct *work)
{
	struct mpath_scsi_host *host = container_of(work, struct mpath_scsi_host, scan.work.work);
	unsigned long lanes = ib_mpath_stripe_set(host->group), again;
	struct scsi_device *sdev;
	bool asked, done = true;

	spin_lock_irq(&host->lock);
	asked = lanes && request_ripe(host) && !mpath_endpoints_awaited(host);
	host->scan.asked &= !asked;
	host->scan.answering = asked;
	host->scan.soon = false;
	host->scan.running = true;
	host->scan.lanes_listed |= lanes;
	spin_unlock_irq(&host->lock);

	if (lanes && (asked || (automatic(host) && host->scan.begun))) {
		shost_for_each_device(sdev, host->shost)
			revise(host, sdev, asked);
		done = add_luns(host, lanes, asked);
	}

	spin_lock_irq(&host->lock);
	end_scan(host);
	mpath_scan_if_asked(host);
	host->scan.asked |= asked && !done;
	again = done ? (unsigned long)ib_mpath_tunable(host->group, MPATH_SCAN_INTERVAL) * HZ : HZ;
	if (!host->closing && again)
		queue_delayed_work(system_unbound_wq, &host->scan.work, again);
	spin_unlock_irq(&host->lock);
}
