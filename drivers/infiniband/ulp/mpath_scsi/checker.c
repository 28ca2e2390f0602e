// SPDX-License-Identifier: GPL-2.0-only
/*
 * When a lane looks at which LUN. One checker goes through those that are due. If a LUN
 * keeps it waiting, it stays with that LUN, and another goes on with the rest.
 */
#include "mpath_scsi.h"

#define FIRST_PAUSE	(HZ / 50)
#define LAST_PAUSE	HZ
#define RECHECK		(5 * HZ)

static unsigned long checker_bit(const struct mpath_checker *checker)
{
	return BIT(checker - checker->lane->checkers);
}

/* Has the lane work out afresh when it should next look. */
void mpath_look_reschedule(struct mpath_scsi_lane *lane)
{
	lockdep_assert_held(&lane->host->lock);
	if (lane->host->connected & mpath_lane_bit(lane))
		mod_delayed_work(mpath_check_wq, &lane->checker->work, 0);
}

static void set_overdue(struct mpath_scsi_lane *lane, unsigned long overdue)
{
	lane->overdue = overdue;
	lane->hung &= overdue;
	/* One of them may have the slot that is reserved for queries. */
	WRITE_ONCE(lane->spare, !!overdue);
	mpath_look_reschedule(lane);
}

static void hand_over(struct mpath_checker *checker, u8 **page)
{
	struct mpath_scsi_lane *lane = checker->lane;
	unsigned long taken = lane->overdue | checker_bit(checker);
	struct mpath_checker *next;

	if (lane->checker != checker || ffz(taken) >= MPATH_CHECKERS)
		return;
	next = &lane->checkers[ffz(taken)];
	if (!next->page)
		swap(next->page, *page);
	if (!next->page)
		return;
	lane->checker = next;
	set_overdue(lane, taken);
}

/* For &mpath_query.delayed. */
void mpath_checker_delayed(void *context, enum mpath_delay delay)
{
	u8 *page = kmalloc(MPATH_PAGE_SIZE, GFP_NOIO | __GFP_NOWARN);
	struct mpath_checker *checker = context;
	struct mpath_scsi_lane *lane = checker->lane;
	struct mpath_lun *lun = mpath_look_lock(checker);

	hand_over(checker, &page);
	if (delay != MPATH_LATE && lane->overdue & ~lane->hung & checker_bit(checker)) {
		dev_warn_ratelimited(ib_mpath_device(lane->host->group),
				     "lane%u: LUN %llu does not answer; the others go on\n",
				     lane->core->id, checker->number);
		lane->hung |= checker_bit(checker);
		mpath_look_reschedule(lane);
	}
	/* The target may have lost the command. A successor takes over before this lane goes. */
	if (delay == MPATH_UNANSWERED && lun && mpath_has_parked(lun))
		ib_mpath_lane_renew(lane->core);
	mpath_look_unlock(checker);
	kfree(page);
}

static bool is_due(const struct mpath_scsi_lane *lane, const struct mpath_lun *lun)
{
	unsigned long index;

	if (!(lun->due & mpath_lane_bit(lane)))
		return false;
	/* By number: a scan gives up on a LUN that hangs, and then tries it as a new one. */
	for_each_set_bit(index, &lane->overdue, MPATH_CHECKERS)
		if (lane->checkers[index].number == lun->number)
			return false;
	return true;
}

/* A LUN that commands wait for; or else on from the last, round the list. NULL if none is due. */
static struct mpath_lun *next_due(struct mpath_scsi_lane *lane)
{
	struct mpath_scsi_host *host = lane->host;
	struct list_head *last = lane->last_lun ? &lane->last_lun->entry : &host->luns, *at = last;
	struct mpath_lun *lun;

	list_for_each_entry(lun, &host->blocked, queue.entry)
		if (is_due(lane, lun))
			return lun;
	list_for_each_entry(lun, &host->runnable, queue.entry)
		if (is_due(lane, lun))
			return lun;
	do {
		at = at->next;
		lun = list_entry(at, struct mpath_lun, entry);
		if (at != &host->luns && is_due(lane, lun)) {
			lane->last_lun = lun;
			return lun;
		}
	} while (at != last);
	return NULL;
}

/* A read-only group may share its nexus with another initiator, and would take its attentions. */
static unsigned long interval(const struct mpath_scsi_host *host)
{
	if (host->readonly)
		return 0;
	return (unsigned long)ib_mpath_tunable(host->group, MPATH_SCAN_INTERVAL) * HZ;
}

/* How long until the lane should look at the LUN unprompted, if before its next round. */
static unsigned long patience(const struct mpath_scsi_lane *lane, const struct mpath_lun *lun)
{
	const struct mpath_standing *on = &lun->on;
	unsigned long bit = mpath_lane_bit(lane);

	if (on->matched & bit) {
		if (!lun->serving || bit & (on->stale | ~(on->active | on->dormant)))
			return lane->pause;
		return on->conflicted & bit || !(on->matched & on->optimised) ? RECHECK : 0;
	}
	/* A target that is starting up may take logins before it has its LUNs. */
	return lun->medium ? RECHECK : lane->pause;
}

/* LIO reports a change on each LUN that a scan finds, and a round for each would be quadratic. */
static bool round_is_due(const struct mpath_scsi_lane *lane)
{
	return lane->round_due && !lane->host->scan.running;
}

static void begin_pass(struct mpath_scsi_lane *lane)
{
	unsigned long every = interval(lane->host), bit = mpath_lane_bit(lane);
	bool round = round_is_due(lane) ||
		     (every && time_after_eq(jiffies, lane->last_round + every));
	bool again = lane->wants_more && time_after_eq(jiffies, lane->more_at);
	struct mpath_lun *lun;

	/* Among slow LUNs, a pass that each checker began anew would never end. */
	if (lane->in_pass)
		return;
	lane->in_pass = true;
	if (round) {
		lane->last_round = jiffies;
		lane->round_due = false;
	}
	lane->wants_more &= !again;
	if (round || again)
		list_for_each_entry(lun, &lane->host->luns, entry)
			if (round || patience(lane, lun))
				lun->due |= bit;
}

static void end_pass(struct mpath_scsi_lane *lane)
{
	struct mpath_scsi_host *host = lane->host;
	unsigned long wait = 0, every = interval(host), next = lane->last_round + every;
	struct mpath_lun *lun;

	/* Once it is ready, the lane that it replaces goes: so a LUN that is only slow counts. */
	if (!(lane->overdue & ~lane->hung) || !ib_mpath_stripe_set(host->group)) {
		mpath_recognise_end(lane);
		ib_mpath_lane_ready(lane->core);
	}
	if (lane->overdue & ~lane->hung)
		return;

	lane->in_pass = false;
	lane->last_lun = NULL;
	lane->pause = clamp_t(unsigned long, 2 * lane->pause, FIRST_PAUSE, LAST_PAUSE);
	list_for_each_entry(lun, &host->luns, entry)
		wait = min_not_zero(wait, patience(lane, lun));
	if (wait && (!lane->wants_more || time_before(jiffies + wait, lane->more_at)))
		lane->more_at = jiffies + wait;
	lane->wants_more = wait;
	if (wait && (!every || time_before(lane->more_at, next)))
		next = lane->more_at;
	if (wait || every)
		queue_delayed_work(mpath_check_wq, &lane->checker->work,
				   max_t(long, next - jiffies, 0));

	if (round_is_due(lane))
		mpath_look_reschedule(lane);
	else
		host->looking &= ~mpath_lane_bit(lane);
	mpath_scan_if_asked(host);
}

/* Drops the host's lock meanwhile. */
static void check(struct mpath_checker *checker, struct mpath_lun *lun)
	__must_hold(&checker->lane->host->lock)
{
	unsigned long active = lun->on.matched & lun->on.active & ~lun->on.pinned_out;
	unsigned long bit = mpath_lane_bit(checker->lane);
	struct mpath_scsi_host *host = checker->lane->host;
	bool first = !lun->medium;

	lun->due &= ~bit;
	lun->looking |= bit;
	checker->lun = lun;
	checker->number = lun->number;
	spin_unlock_irq(&host->lock);
	mpath_look_at(checker, first, !(active & (bit - 1)));

	if (mpath_look_lock(checker)) {
		lun->unswept &= ~bit | lun->due;
		lun->looking &= ~bit;
		mpath_lun_update(host, lun);
	}
	checker->lun = NULL;
	mpath_look_unlock(checker);
	wake_up(&host->looked);
	mpath_unpark(host);
	spin_lock_irq(&host->lock);
}

static bool goes_on(const struct mpath_checker *checker)
{
	const struct mpath_scsi_lane *lane = checker->lane;

	return lane->checker == checker && lane->host->connected & mpath_lane_bit(lane);
}

static void checker_work(struct work_struct *work)
{
	struct mpath_checker *checker = container_of(work, struct mpath_checker, work.work);
	struct mpath_scsi_lane *lane = checker->lane;
	struct mpath_scsi_host *host = lane->host;
	struct mpath_lun *lun;

	mpath_recognise_first(checker);
	spin_lock_irq(&host->lock);
	if (goes_on(checker) && lane->inventory_due) {
		lane->inventory_due = false;
		spin_unlock_irq(&host->lock);
		mpath_endpoint_inventory(checker);
		spin_lock_irq(&host->lock);
	}
	if (goes_on(checker))
		begin_pass(lane);
	while (goes_on(checker) && (lun = next_due(lane)))
		check(checker, lun);
	if (goes_on(checker) && mpath_lane_alive(lane))
		end_pass(lane);
	if (lane->overdue & checker_bit(checker))
		set_overdue(lane, lane->overdue & ~checker_bit(checker));
	spin_unlock_irq(&host->lock);
}

int mpath_checkers_init(struct mpath_scsi_lane *lane)
{
	struct mpath_checker *checker;

	for (checker = lane->checkers; checker < lane->checkers + MPATH_CHECKERS; checker++) {
		INIT_DELAYED_WORK(&checker->work, checker_work);
		checker->lane = lane;
	}
	lane->checker = lane->checkers;
	lane->checker->page = kmalloc(MPATH_PAGE_SIZE, GFP_KERNEL);
	return lane->checker->page ? 0 : -ENOMEM;
}

/* For a lane that is no longer among the connected. */
void mpath_checkers_stop(struct mpath_scsi_lane *lane)
{
	unsigned int i;

	for (i = 0; i < MPATH_CHECKERS; i++)
		cancel_delayed_work_sync(&lane->checkers[i].work);
}

void mpath_checkers_free(struct mpath_scsi_lane *lane)
{
	unsigned int i;

	for (i = 0; i < MPATH_CHECKERS; i++)
		kfree(lane->checkers[i].page);
}
