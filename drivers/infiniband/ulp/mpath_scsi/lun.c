// SPDX-License-Identifier: GPL-2.0-only
/*
 * A LUN's standing on each lane. Lanes find it out in look.c, replies correct it in
 * answer.c, and mpath_lun_update() turns it into the masks that the I/O path reads.
 */
#include <linux/module.h>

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

/* no_path_timeout runs from the loss, whether or not a command waits. */
void mpath_lun_note_loss(struct mpath_scsi_host *host, struct mpath_lun *lun)
{
	if (!lun->lost)
		lun->lost_since = jiffies;
	lun->lost = !(ib_mpath_stripe_set(host->group) & lun->serving);
}

/* Unloading the protocol would disconnect, and forget the registration. */
static void hold_module(struct mpath_scsi_host *host, struct mpath_lun *lun, bool hold)
{
	if (hold == lun->holds_module)
		return;
	if (!hold)
		module_put(host->wire->owner);
	lun->holds_module = hold && try_module_get(host->wire->owner);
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
	mpath_lun_note_loss(host, lun);
	mpath_queue_wake(host, lun);
	hold_module(host, lun, mpath_registered_key(&lun->pin.reg));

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
	lanes &= host->connected;
	lun->due |= lanes;
	host->looking |= lanes;
	for_each_set_bit(index, &lanes, IB_MPATH_LANE_INDEXES) {
		host->lanes[index]->pause = 1;
		mpath_look_reschedule(host->lanes[index]);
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
 * lane, and a repeat cannot be told from a second change. So this touches no LUN: their matches
 * lapse, which a command makes good in one round trip, and a round of looks follows.
 */
void mpath_luns_suspect(struct mpath_scsi_host *host, unsigned long lanes)
{
	unsigned long index;

	lockdep_assert_held(&host->lock);
	WRITE_ONCE(host->reports, host->reports + 1);
	lanes &= host->connected;
	host->looking |= lanes;
	for_each_set_bit(index, &lanes, IB_MPATH_LANE_INDEXES) {
		WRITE_ONCE(host->lanes[index]->last_report, host->reports);
		host->lanes[index]->round_due = true;
		mpath_look_reschedule(host->lanes[index]);
	}
}

int mpath_lun_add(struct scsi_device *sdev)
{
	struct mpath_scsi_host *host = shost_priv(sdev->host);
	struct mpath_lun *lun = kzalloc(sizeof(*lun), GFP_KERNEL);

	if (!lun)
		return -ENOMEM;
	lun->number = sdev->lun;
	lun->sdev = sdev;
	mpath_queue_init(&lun->queue);
	if (mpath_recheck_alloc(host, lun)) {
		kfree(lun);
		return -ENOMEM;
	}
	sdev->hostdata = lun;

	spin_lock_irq(&host->lock);
	list_add_tail(&lun->entry, &host->luns);
	mpath_lun_look(host, lun, host->connected);
	spin_unlock_irq(&host->lock);
	return 0;
}

static void let_go(struct mpath_scsi_lane *lane, const struct mpath_lun *lun)
{
	unsigned int i;

	if (lane->last_lun == lun)
		lane->last_lun = NULL;
	for (i = 0; i < MPATH_CHECKERS; i++)
		if (lane->checkers[i].lun == lun)
			lane->checkers[i].lun = NULL;
}

void mpath_lun_remove(struct scsi_device *sdev)
{
	struct mpath_scsi_host *host = shost_priv(sdev->host);
	struct mpath_lun *lun = sdev->hostdata;
	unsigned int index;

	/* The midlayer also comes here when mpath_lun_add() has failed. */
	if (!lun)
		return;
	mpath_unclaim_lun(sdev);
	/* The last command to wait has resumed the deferred bios, which the dead queue fails. */
	flush_work(&lun->queue.resume);

	spin_lock_irq(&host->lock);
	list_del(&lun->entry);
	list_del(&lun->queue.entry);
	mpath_recheck_free(lun);
	hold_module(host, lun, false);
	sdev->hostdata = NULL;
	for (index = 0; index < IB_MPATH_LANE_INDEXES; index++)
		if (host->lanes[index])
			let_go(host->lanes[index], lun);
	if (lun->limited)
		note_limits(host);
	spin_unlock_irq(&host->lock);
	mpath_medium_put(lun->medium);
	kfree(lun);
}

static void find_kin(struct mpath_scsi_host *host)
{
	unsigned long index, other, realm, kin;
	struct mpath_scsi_lane *lane;

	for_each_set_bit(index, &host->connected, IB_MPATH_LANE_INDEXES) {
		lane = host->lanes[index];
		realm = mpath_lanes_of(host, &lane->nexus, false);
		kin = 0;
		for_each_set_bit(other, &realm, IB_MPATH_LANE_INDEXES)
			if (host->lanes[other]->core->peer == lane->core->peer)
				kin |= BIT(other);
		WRITE_ONCE(lane->kin, kin);
	}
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
	lane->last_report = host->reports;
	find_kin(host);
	mpath_endpoint_join(lane);
	list_for_each_entry(lun, &host->luns, entry)
		lun->due |= mpath_lane_bit(lane);
	mpath_look_reschedule(lane);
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
	find_kin(host);
	spin_unlock_irq(&host->lock);
	mpath_checkers_stop(lane);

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
	mpath_unpark(host);
}
