// SPDX-License-Identifier: GPL-2.0-only
/*
 * LUN identity. A LUN number may name another disk on another endpoint, or after
 * a reconnect, so a lane carries a LUN's commands only once it has seen the same
 * identity as the first lane did.
 */
#include <linux/delay.h>
#include <linux/jhash.h>
#include <scsi/scsi_common.h>

#include "mpath_scsi.h"

#define PAGE_LEN	1024
#define TRIES		3
#define RECHECK		(5 * HZ)

struct inquiry {
	u8 page[PAGE_LEN];
	u8 sense[SCSI_SENSE_BUFFERSIZE] ____cacheline_aligned;
	struct mpath_identity id;
};

static void note_refusals(struct mpath_scsi_host *host)
{
	unsigned long index, refused = 0;
	struct mpath_lun *lun;

	lockdep_assert_held(&host->lock);
	list_for_each_entry(lun, &host->luns, entry)
		refused |= lun->refused;
	for_each_set_bit(index, &host->connected, IB_MPATH_LANE_INDEXES)
		ib_mpath_lane_limit(host->lanes[index]->core, refused & BIT(index));
}

int mpath_lun_add(struct scsi_device *sdev)
{
	struct mpath_scsi_host *host = shost_priv(sdev->host);
	struct mpath_lun *lun = kzalloc(sizeof(*lun), GFP_KERNEL);
	unsigned long index;

	if (!lun)
		return -ENOMEM;
	lun->number = sdev->lun;
	sdev->hostdata = lun;

	spin_lock_irq(&host->lock);
	lun->serial = ++host->next_serial;
	list_add_tail(&lun->entry, &host->luns);
	for_each_set_bit(index, &host->connected, IB_MPATH_LANE_INDEXES)
		mod_delayed_work(mpath_check_wq, &host->lanes[index]->check, 0);
	spin_unlock_irq(&host->lock);
	return 0;
}

void mpath_lun_remove(struct scsi_device *sdev)
{
	struct mpath_scsi_host *host = shost_priv(sdev->host);
	struct mpath_lun *lun = sdev->hostdata;

	/* The midlayer also comes here when mpath_lun_add() has failed. */
	if (!lun)
		return;
	spin_lock_irq(&host->lock);
	list_del(&lun->entry);
	note_refusals(host);
	spin_unlock_irq(&host->lock);
	mpath_medium_put(lun->medium);
	kfree(lun);
}

static int read_page(struct mpath_scsi_lane *lane, struct inquiry *inq, size_t len)
{
	const struct mpath_scsi_wire *wire = lane->host->wire;
	char name[MPATH_PORT_NAME_SIZE];
	u8 protocol;

	if (wire->provable && mpath_port_name_parse(inq->page, len, &protocol, name) &&
	    wire->provable(lane->core->endpoint, protocol, name))
		ib_mpath_lane_provable(lane->core);
	return mpath_identity_parse(inq->page, len, &inq->id) ? 0 : -ENODATA;
}

/* Returns 0 with an identity, -ENODATA if the LUN has none, -EAGAIN, or -ENODEV. */
static int inquire(struct mpath_scsi_lane *lane, u64 number, struct inquiry *inq)
{
	const u8 cdb[] = { INQUIRY, 1, 0x83, PAGE_LEN >> 8, PAGE_LEN & 0xff, 0 };
	struct scsi_sense_hdr sense;
	struct scatterlist sg;
	struct mpath_errand errand = {
		.task = {
			.request = {
				.lun = number,
				.cdb = cdb,
				.cdb_len = sizeof(cdb),
				.dir = DMA_FROM_DEVICE,
				.len = PAGE_LEN,
			},
			.sg = &sg,
			.nents = 1,
			.sense = inq->sense,
		},
	};
	int err;

	memset(inq, 0, sizeof(*inq));
	sg_init_one(&sg, inq->page, PAGE_LEN);
	err = mpath_errand_start(lane, &errand, MPATH_SLOT_IDENTITY);
	if (err)
		return err == -ENODEV ? err : -EAGAIN;
	mpath_errand_wait(&errand);

	if (!errand.task.result)
		return read_page(lane, inq, PAGE_LEN - errand.task.resid);
	if (errand.task.result == SAM_STAT_CHECK_CONDITION &&
	    scsi_normalize_sense(inq->sense, sizeof(inq->sense), &sense) &&
	    sense.sense_key == ILLEGAL_REQUEST)
		return -ENODATA;
	return -EAGAIN;
}

/* Any answer that is neither an identity nor a clear "none" must not pass for one. */
static int identify(struct mpath_scsi_lane *lane, u64 number, struct inquiry *inq)
{
	const char *label = lane->core->endpoint->label;
	const union ib_gid *gid = &lane->core->endpoint->gid;
	int err, tries = 0;

	while ((err = inquire(lane, number, inq)) == -EAGAIN && ++tries < TRIES)
		msleep(100);
	if (err != -ENODATA)
		return err;

	/* With nothing to compare, only lanes to this same endpoint will match. */
	inq->id.type = MPATH_BY_ADDRESS;
	inq->id.len = sizeof(number) + sizeof(*gid) + sizeof(u32);
	put_unaligned_be64(number, inq->id.bytes);
	memcpy(inq->id.bytes + sizeof(number), gid, sizeof(*gid));
	put_unaligned_be32(jhash(label, strlen(label), 0),
			   inq->id.bytes + sizeof(number) + sizeof(*gid));
	return 0;
}

static void log_refusal(struct mpath_scsi_lane *lane, const struct mpath_lun *lun,
			const struct mpath_identity *seen)
{
	const struct mpath_identity *known = &lun->id;

	if (!seen || seen->type == MPATH_BY_ADDRESS) {
		mpath_warn(lane->host, "lane%u carries nothing for LUN %llu: it shows no identity there\n",
			   lane->core->id, lun->number);
		return;
	}
	mpath_warn(lane->host, "lane%u carries nothing for LUN %llu: its identity there is %*phN, not %*phN\n",
		   lane->core->id, lun->number, seen->len, seen->bytes, known->len, known->bytes);
}

static void admit(struct mpath_scsi_lane *lane, struct mpath_lun *lun,
		  const struct mpath_identity *seen)
{
	unsigned long bit = BIT(lane->core->index);
	bool matches = seen && mpath_identity_equal(seen, &lun->id);
	bool was_refused = lun->refused & bit;

	lun->checked |= bit;
	if (matches)
		WRITE_ONCE(lun->allowed, lun->allowed | bit);
	if (matches != was_refused)
		return;
	if (!matches)
		log_refusal(lane, lun, seen);
	WRITE_ONCE(lun->refused, lun->refused ^ bit);
	note_refusals(lane->host);
}

/* @seen is NULL if the lane could not find out. */
static int take_identity(struct mpath_scsi_lane *lane, u64 serial,
			 const struct mpath_identity *seen)
{
	struct mpath_medium *medium = seen ? mpath_medium_get(seen) : NULL;
	struct mpath_scsi_host *host = lane->host;
	struct mpath_lun *lun;

	if (seen && !medium)
		return -ENOMEM;

	spin_lock_irq(&host->lock);
	list_for_each_entry(lun, &host->luns, entry) {
		if (lun->serial != serial)
			continue;
		if (seen && !lun->medium) {
			lun->id = *seen;
			/* Pairs with mpath_fence_check(). */
			smp_store_release(&lun->medium, medium);
			medium = NULL;
		}
		admit(lane, lun, seen);
	}
	spin_unlock_irq(&host->lock);
	mpath_medium_put(medium);
	mpath_host_changed(host);
	return 0;
}

/* Returns the serial of a LUN that this lane has yet to check, or 0. */
static u64 next_unchecked(struct mpath_scsi_lane *lane, u64 *number)
{
	struct mpath_scsi_host *host = lane->host;
	struct mpath_lun *lun;
	u64 serial = 0;

	spin_lock_irq(&host->lock);
	list_for_each_entry(lun, &host->luns, entry) {
		if (!(lun->checked & BIT(lane->core->index))) {
			serial = lun->serial;
			*number = lun->number;
			break;
		}
	}
	spin_unlock_irq(&host->lock);
	return serial;
}

/* A target that is starting up may take logins before it has its LUNs, so no refusal is final. */
static void doubt_refusals(struct mpath_scsi_lane *lane)
{
	unsigned long bit = BIT(lane->core->index);
	struct mpath_scsi_host *host = lane->host;
	struct mpath_lun *lun;

	spin_lock_irq(&host->lock);
	list_for_each_entry(lun, &host->luns, entry) {
		if (lun->refused & bit) {
			lun->checked &= ~bit;
			queue_delayed_work(mpath_check_wq, &lane->check, RECHECK);
		}
	}
	spin_unlock_irq(&host->lock);
}

void mpath_luns_check(struct work_struct *work)
{
	struct mpath_scsi_lane *lane = container_of(work, struct mpath_scsi_lane, check.work);
	struct inquiry *inq = kmalloc(sizeof(*inq), GFP_NOIO);
	u64 serial, number;
	int err = inq ? 0 : -ENOMEM;

	while (!err && (serial = next_unchecked(lane, &number))) {
		err = identify(lane, number, inq);
		if (err != -ENODEV)
			err = take_identity(lane, serial, err ? NULL : &inq->id);
	}
	kfree(inq);
	doubt_refusals(lane);

	if (err)
		ib_mpath_lane_fail(lane->core, "cannot check the LUNs: error %d", err);
	else
		ib_mpath_lane_ready(lane->core);
}

void mpath_luns_join(struct mpath_scsi_lane *lane)
{
	struct mpath_scsi_host *host = lane->host;

	spin_lock_irq(&host->lock);
	host->lanes[lane->core->index] = lane;
	__set_bit(lane->core->index, &host->connected);
	queue_delayed_work(mpath_check_wq, &lane->check, 0);
	spin_unlock_irq(&host->lock);
}

/* The lane is dead and has no task left. The next lane with its index must start unchecked. */
void mpath_luns_leave(struct mpath_scsi_lane *lane)
{
	unsigned long bit = BIT(lane->core->index);
	struct mpath_scsi_host *host = lane->host;
	struct mpath_lun *lun;

	spin_lock_irq(&host->lock);
	host->connected &= ~bit;
	spin_unlock_irq(&host->lock);
	cancel_delayed_work_sync(&lane->check);

	spin_lock_irq(&host->lock);
	list_for_each_entry(lun, &host->luns, entry) {
		WRITE_ONCE(lun->allowed, lun->allowed & ~bit);
		WRITE_ONCE(lun->refused, lun->refused & ~bit);
		lun->checked &= ~bit;
	}
	spin_unlock_irq(&host->lock);
}
