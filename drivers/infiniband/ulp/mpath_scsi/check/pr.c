// SPDX-License-Identifier: GPL-2.0-only
/*
 * When the lanes that a LUN is pinned to are gone, another lane takes over. It has its successor
 * log in as the same nexus, where the protocol allows; or else moves the registration to its own.
 */
#include "check.h"

enum action {
	NONE,
	VERIFY_KEY,
	RENEW,
	MOVE,
};

static int outcome(struct mpath_checker *checker, struct mpath_query *query)
{
	switch (mpath_checker_query(checker, query)) {
	case MPATH_GOOD:
		return 0;
	case MPATH_CONFLICT:
		return -EBUSY;
	default:
		return query->no_lane ? -ENODEV : -EIO;
	}
}

static int pr_in(struct mpath_pr_channel *ops, enum mpath_pr_in action, const u8 **data)
{
	struct mpath_checker *checker = container_of(ops, struct mpath_checker, channel);
	struct mpath_query query = {
		.cdb = { PERSISTENT_RESERVE_IN, action, [7] = MPATH_PAGE_SIZE >> 8 },
		.len = MPATH_PAGE_SIZE,
	};

	*data = checker->page;
	return outcome(checker, &query) ?: query.got;
}

static int pr_out(struct mpath_pr_channel *ops, enum mpath_pr_out action, u8 type, const u8 *list)
{
	struct mpath_checker *checker = container_of(ops, struct mpath_checker, channel);
	struct mpath_query query = {
		.cdb = { PERSISTENT_RESERVE_OUT, action, type, [8] = MPATH_PR_LIST_SIZE },
		.len = MPATH_PR_LIST_SIZE,
		.out = true,
	};

	memcpy(checker->page, list, MPATH_PR_LIST_SIZE);
	return outcome(checker, &query);
}

static enum action action_of(struct mpath_scsi_lane *lane, const struct mpath_lun *lun)
{
	unsigned long usable = lun->on.matched & lun->on.active, bit = mpath_lane_bit(lane);
	const struct mpath_pin *pin = &lun->pin;
	struct mpath_scsi_host *host = lane->host;
	unsigned long own, peer_lanes;

	lockdep_assert_held(&host->lock);
	if (!mpath_needs_pin(&pin->reg) || pin->taken || !(usable & lun->lanes.reachable & bit))
		return NONE;
	own = mpath_lanes_of(host, &pin->nexus, true);
	/* A lane that has yet to check may turn out to serve. */
	if (own & ~lun->unusable)
		return own & bit ? (pin->moving ? MOVE : VERIFY_KEY) : NONE;
	/* Two LUNs would take one lane from each other for ever. */
	peer_lanes = usable & mpath_lanes_of(host, &pin->nexus, false) &
		     ~mpath_pinned_by_others(host, lun);
	if (peer_lanes && !own && pin->reg.key && host->transport->check_port && !pin->moving)
		return __ffs(peer_lanes) == lane->core->index ? RENEW : NONE;
	return mpath_best_pin_lane(host, lun, usable) == bit ? MOVE : NONE;
}

static void report(struct mpath_scsi_lane *lane, struct mpath_lun *lun,
		   const struct mpath_registration *now, enum action action, int err)
{
	struct device *dev = ib_mpath_device(lane->host->group);
	struct mpath_pin *pin = &lun->pin;

	if (pin->reg.key && !now->key) {
		dev_info(dev, "LUN %llu: the key %#llx is no longer registered\n", lun->number,
			 pin->reg.key);
		/* The target has told a nexus that we no longer have. */
		if (action == MOVE)
			mpath_ua_add(&lun->uas, MPATH_REGISTRATIONS_PREEMPTED, NULL);
	} else if (action == MOVE && now->key && !err) {
		dev_info(dev, "LUN %llu: its registration has moved to lane%u\n", lun->number,
			 lane->core->id);
	}
	if (pin->reg.legacy && !now->legacy)
		mpath_ua_add(&lun->uas, MPATH_NEXUS_LOST, NULL);

	if (err == -ENODEV || err == -EAGAIN || (action != MOVE && !now->old_key))
		return;
	if (err && !pin->stuck)
		dev_warn(dev, "LUN %llu: I/O waits, since the target does not let lane%u take over its registration: error %d\n",
			 lun->number, lane->core->id, err);
	pin->stuck = err;
}

static void renew(struct mpath_checker *checker, const struct mpath_scsi_nexus *nexus)
{
	struct mpath_scsi_lane *lane = checker->lane;
	int err = lane->host->transport->check_port(lane->state, nexus->port);
	struct mpath_lun *lun;

	if (!err)
		ib_mpath_lane_renew(lane->core);
	if (err != -EPERM)
		return;
	lun = mpath_checker_lock(checker);
	if (lun && mpath_same_nexus(&lun->pin.nexus, nexus))
		lun->pin.moving = mpath_needs_pin(&lun->pin.reg);
	mpath_checker_unlock(checker);
}

/* At the end of each check. One is repeated for as long as the LUN has no lane. */
void mpath_pr_maintain(struct mpath_checker *checker)
{
	struct mpath_scsi_lane *lane = checker->lane;
	struct mpath_lun *lun = mpath_checker_lock(checker);
	enum action action = lun ? action_of(lane, lun) : NONE;
	struct mpath_pin pin;
	int err;

	if (action != NONE)
		pin = lun->pin;
	if (action == VERIFY_KEY || action == MOVE) {
		lun->pin.taken = true;
		lun->pin.moving = action == MOVE;
	}
	mpath_checker_unlock(checker);

	if (action == RENEW)
		renew(checker, &pin.nexus);
	if (action == NONE || action == RENEW)
		return;

	checker->channel = (struct mpath_pr_channel){ pr_in, pr_out };
	pin.reg.legacy &= action != MOVE;
	if (action == MOVE && pin.reg.key)
		err = mpath_registration_move(&pin.reg, &checker->channel);
	else
		err = mpath_registration_verify(&pin.reg, &checker->channel);
	if (!err)
		pin.nexus = lane->nexus;
	if (!err && pin.reg.old_key)
		err = mpath_registration_purge(&pin.reg, &checker->channel);

	lun = mpath_checker_lock(checker);
	if (lun) {
		report(lane, lun, &pin.reg, action, err);
		lun->pin.reg = pin.reg;
		lun->pin.nexus = pin.nexus;
		/* After a move that was cut short, the old nexus may have lost the key. */
		lun->pin.moving = action == MOVE && err && mpath_needs_pin(&pin.reg);
		lun->pin.taken = false;
	}
	mpath_checker_unlock(checker);
}
