// SPDX-License-Identifier: GPL-2.0-only
/*
 * A LUN's standing on each lane. Lanes find it out in look.c, replies correct it in
 * answer.c, and mpath_lun_update() turns it into the masks that the I/O path reads.
 */
#include "mpath_scsi.h"

static void note_limits(struct mpath_scsi_host *host)
{
	unsigned long index, limited = 0;
	struct mpath_lun *lun;

	list_for_each_entry(lun, &host->luns, entry)
		limited |= lun->limited;
	for_each_set_bit(index, &host->connected, IB_MPATH_LANE_INDEXES)
		ib_mpath_lane_limit(host->lanes[index]->core, limited & BIT(index));
}

/* After any change to the LUN. */
void mpath_lun_update(struct mpath_scsi_host *host, struct mpath_lun *lun)
{
	struct mpath_standing *on = &lun->on;
	unsigned long limited = lun->medium ? lun->refused | (on->matched & on->dormant) : 0;
	struct mpath_choice choice;

	lockdep_assert_held(&host->lock);
	on->pinned_out = mpath_pinned_out(host, lun);
	choice = mpath_choose(on);
	WRITE_ONCE(lun->serving, choice.allowed);
	/* So commands park, and the first is given the attention. */
	if (lun->attentions.nr) {
		choice.best = 0;
		choice.allowed = 0;
	}
	WRITE_ONCE(lun->lanes.best, choice.best);
	WRITE_ONCE(lun->lanes.allowed, choice.allowed);
	WRITE_ONCE(lun->lanes.reachable, choice.reachable);
	lun->barred = lun->refused | (on->matched & ~on->active);

	if (limited != lun->limited) {
		lun->limited = limited;
		note_limits(host);
	}
}

/* Has these lanes look at the LUN, starting after now. */
void mpath_lun_look(struct mpath_scsi_host *host, struct mpath_lun *lun, unsigned long lanes)
{
	unsigned long index;

	lockdep_assert_held(&host->lock);
	if (lun->put_off)
		lanes |= lun->due;
	lun->put_off = false;
	lanes &= host->connected;
	lun->due |= lanes;
	host->looking |= lanes;
	for_each_set_bit(index, &lanes, IB_MPATH_LANE_INDEXES) {
		host->lanes[index]->pause = 1;
		mod_delayed_work(mpath_check_wq, &host->lanes[index]->check, 0);
	}
}

/* The number may name another disk by now, so these lanes carry nothing until they have looked. */
void mpath_lun_suspect(struct mpath_scsi_host *host, struct mpath_lun *lun, unsigned long lanes)
{
	lun->on.stale |= lanes & lun->on.matched;
	mpath_lun_look(host, lun, lanes);
	mpath_lun_update(host, lun);
}

/*
 * A target may announce a change to one LUN on the others alone. Each may repeat that on each
 * lane, and a repeat cannot be told from a second change. LIO even greets a nexus so, and looks
 * after every LUN that a scan finds would make it quadratic: so those wait until they are needed.
 */
void mpath_luns_suspect(struct mpath_scsi_host *host, const struct mpath_lun *messenger,
			unsigned long lanes)
{
	struct mpath_lun *lun;

	list_for_each_entry(lun, &host->luns, entry) {
		if (lun == messenger)
			continue;
		if (lanes & (lun->lanes.reachable | ~lun->due))
			mpath_lun_suspect(host, lun, lanes);
		lun->put_off = host->scan.running;
	}
}

/* A command waits for the LUN, or the scan has ended. */
void mpath_lun_needed(struct mpath_scsi_host *host, struct mpath_lun *lun)
{
	if (lun->put_off)
		mpath_lun_look(host, lun, 0);
}

int mpath_lun_add(struct scsi_device *sdev)
{
	struct mpath_scsi_host *host = shost_priv(sdev->host);
	struct mpath_lun *lun = kzalloc(sizeof(*lun), GFP_KERNEL);

	if (!lun)
		return -ENOMEM;
	lun->number = sdev->lun;
	lun->sdev = sdev;
	sdev->hostdata = lun;

	spin_lock_irq(&host->lock);
	list_add_tail(&lun->entry, &host->luns);
	mpath_lun_look(host, lun, host->connected);
	spin_unlock_irq(&host->lock);
	return 0;
}

void mpath_lun_remove(struct scsi_device *sdev)
{
	struct mpath_scsi_host *host = shost_priv(sdev->host);
	struct mpath_lun *lun = sdev->hostdata;
	unsigned int index;

	/* The midlayer also comes here when mpath_lun_add() has failed. */
	if (!lun)
		return;
	spin_lock_irq(&host->lock);
	list_del(&lun->entry);
	sdev->hostdata = NULL;
	for (index = 0; index < IB_MPATH_LANE_INDEXES; index++)
		if (host->lanes[index] && host->lanes[index]->looking_at == lun)
			host->lanes[index]->looking_at = NULL;
	if (lun->limited)
		note_limits(host);
	spin_unlock_irq(&host->lock);
	mpath_medium_put(lun->medium);
	kfree(lun);
}

void mpath_luns_join(struct mpath_scsi_lane *lane)
{
	struct mpath_scsi_host *host = lane->host;
	struct mpath_lun *lun;

	host->wire->nexus(lane->core, lane->state, &lane->nexus);
	lane->last_round = jiffies;

	spin_lock_irq(&host->lock);
	host->lanes[lane->core->index] = lane;
	host->connected |= mpath_lane_bit(lane);
	list_for_each_entry(lun, &host->luns, entry)
		lun->due |= mpath_lane_bit(lane);
	queue_delayed_work(mpath_check_wq, &lane->check, 0);
	spin_unlock_irq(&host->lock);
}

static void forget_lanes(struct mpath_lun *lun, unsigned long lanes)
{
	lun->on.matched &= ~lanes;
	lun->on.stale &= ~lanes;
	lun->on.conflicted &= ~lanes;
	lun->refused &= ~lanes;
	lun->foreign &= ~lanes;
	lun->nagging &= ~lanes;
	lun->due &= ~lanes;
	lun->unswept &= ~lanes;
}

/* The lane is dead and has no task left. The next lane with its index must start unchecked. */
void mpath_luns_leave(struct mpath_scsi_lane *lane)
{
	unsigned long bit = mpath_lane_bit(lane);
	struct mpath_scsi_host *host = lane->host;
	struct mpath_lun *lun;

	spin_lock_irq(&host->lock);
	host->connected &= ~bit;
	spin_unlock_irq(&host->lock);
	cancel_delayed_work_sync(&lane->check);

	spin_lock_irq(&host->lock);
	host->lanes[lane->core->index] = NULL;
	host->looking &= ~bit;
	host->scan.lanes_listed &= ~bit;
	list_for_each_entry(lun, &host->luns, entry) {
		forget_lanes(lun, bit);
		mpath_lun_update(host, lun);
		/* A standby port may take over, or a registration must move. */
		if (!lun->serving)
			mpath_lun_look(host, lun, lun->on.matched);
	}
	mpath_scan_if_asked(host);
	spin_unlock_irq(&host->lock);
}
