// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reservations. A target keeps them by nexus, so a LUN at which this host has registered
 * is pinned to the lanes of that one nexus, and behaves as it does over a single path.
 * When those lanes are gone, another lane is the heir. It has its successor log in as the
 * same nexus, where the protocol allows; or else it moves the registration to its own.
 *
 * One reservation command of the application's, or one lane's errands, has a pin at a time.
 */
#include "mpath_scsi.h"

struct channel {
	struct mpath_pr_channel ops;
	struct mpath_checker *checker;
};

enum duty {
	NONE,
	VERIFY_KEY,
	RENEW,
	MOVE,
};

static bool same_nexus(const struct mpath_scsi_nexus *a, const struct mpath_scsi_nexus *b)
{
	return a->realm == b->realm && a->port == b->port;
}

/* The connected lanes that are this nexus; or, unless @exactly, that are in its realm. */
unsigned long mpath_lanes_of(struct mpath_scsi_host *host, const struct mpath_scsi_nexus *nexus,
			     bool exactly)
{
	unsigned long index, lanes = 0;

	for_each_set_bit(index, &host->connected, IB_MPATH_LANE_INDEXES) {
		const struct mpath_scsi_nexus *its = &host->lanes[index]->nexus;

		if (exactly ? same_nexus(its, nexus) : its->realm == nexus->realm)
			lanes |= BIT(index);
	}
	return lanes;
}

unsigned long mpath_pinned_out(struct mpath_scsi_host *host, const struct mpath_lun *lun)
{
	const struct mpath_pin *pin = &lun->pin;

	if (!mpath_needs_pin(&pin->reg))
		return 0;
	return pin->reg.old_key || pin->moving ? ~0UL : ~mpath_lanes_of(host, &pin->nexus, true);
}

static bool stays_registered(const struct mpath_lun *lun)
{
	return lun->pin.reg.key && !lun->pin.moving;
}

/* The lanes that other LUNs are pinned to. */
static unsigned long pinned_by_others(struct mpath_scsi_host *host, const struct mpath_lun *lun)
{
	const struct mpath_lun *other;
	unsigned long lanes = 0;

	list_for_each_entry(other, &host->luns, entry)
		if (other != lun && stays_registered(other))
			lanes |= mpath_lanes_of(host, &other->pin.nexus, true);
	return lanes;
}

/*
 * Of @lanes, the one that the LUN should be pinned to. LUNs share a realm's nexus, since
 * the realm may come down to one lane. Any fixed order will do, and makes a host tend to
 * choose as it did before a reboot.
 */
static unsigned long fittest(struct mpath_scsi_host *host, const struct mpath_lun *lun,
			     unsigned long lanes)
{
	const struct mpath_scsi_nexus *best = NULL, *its;
	unsigned long index, own, realm, claimed = 0, chosen = 0;
	const struct mpath_lun *other;

	list_for_each_entry(other, &host->luns, entry) {
		if (other == lun || !stays_registered(other))
			continue;
		own = mpath_lanes_of(host, &other->pin.nexus, true);
		realm = mpath_lanes_of(host, &other->pin.nexus, false);
		/* Otherwise no lane will bring that nexus back. */
		if (own || realm & ~other->barred)
			claimed |= realm;
	}
	/* Moves that crossed may have left a realm with several nexuses, and any will do. */
	lanes &= host->connected & (~claimed | pinned_by_others(host, lun));
	lanes = lanes & ib_mpath_stripe_set(host->group) ?: lanes;
	lanes = lanes & lun->on.optimised ?: lanes;

	for_each_set_bit(index, &lanes, IB_MPATH_LANE_INDEXES) {
		its = &host->lanes[index]->nexus;
		if (!best || its->realm < best->realm ||
		    (its->realm == best->realm && its->port < best->port)) {
			best = its;
			chosen = BIT(index);
		}
	}
	return chosen;
}

/* The lanes for a reservation command. Whoever sends it there takes the pin. */
unsigned long mpath_pin_lanes(struct mpath_scsi_host *host, const struct mpath_lun *lun)
{
	lockdep_assert_held(&host->lock);
	if (lun->pin.taken)
		return 0;
	return mpath_needs_pin(&lun->pin.reg) ? lun->lanes.allowed :
						fittest(host, lun, lun->lanes.allowed);
}

static void read_list(const struct mpath_task *task, u8 *list)
{
	memset(list, 0, MPATH_PR_LIST_SIZE);
	if (task->request.dir == DMA_TO_DEVICE)
		sg_copy_to_buffer(task->sg, task->nents, list, MPATH_PR_LIST_SIZE);
}

/* Whether a reservation command is for whichever nexus has its key. */
bool mpath_pin_is_sought(const struct mpath_task *task)
{
	u8 list[MPATH_PR_LIST_SIZE];

	read_list(task, list);
	return mpath_claims_a_key(task->request.cdb, list);
}

/* A reservation command has left the lane, with an answer or without. */
void mpath_pin_note(struct mpath_scsi_lane *lane, struct mpath_task *task)
{
	struct mpath_lun *lun = mpath_task_lun(task);
	struct mpath_pin *pin = &lun->pin;
	u8 list[MPATH_PR_LIST_SIZE];

	lockdep_assert_held(&lane->host->lock);
	pin->taken = false;
	if (task->result && !host_byte(task->result))
		return;
	read_list(task, list);
	mpath_registration_note(&pin->reg, task->request.cdb, list, !task->result);
	pin->nexus = lane->nexus;
	lun->on.conflicted = 0;
	if (mpath_needs_pin(&pin->reg))
		mpath_lun_look(lane->host, lun, lun->on.matched);
}

/**
 * mpath_scsi_orphan() - ask which initiator port a lane should be; from &mpath_scsi_wire.greet
 * @lane: it is about to log in
 * @port: one that has a registration and no lane, in the realm that this endpoint leads to
 *
 * Return: whether there is one.
 */
bool mpath_scsi_orphan(struct mpath_scsi_lane *lane, u64 *port)
{
	struct mpath_scsi_host *host = lane->host;
	unsigned long index, realm;
	struct mpath_lun *lun;
	bool found = false;

	spin_lock_irq(&host->lock);
	list_for_each_entry(lun, &host->luns, entry) {
		if (!lun->pin.reg.key || mpath_lanes_of(host, &lun->pin.nexus, true))
			continue;
		realm = mpath_lanes_of(host, &lun->pin.nexus, false);
		for_each_set_bit(index, &realm, IB_MPATH_LANE_INDEXES)
			found |= host->lanes[index]->core->endpoint == lane->core->endpoint;
		*port = lun->pin.nexus.port;
		if (found)
			break;
	}
	spin_unlock_irq(&host->lock);
	return found;
}
EXPORT_SYMBOL_GPL(mpath_scsi_orphan);

static int outcome(struct channel *channel, struct mpath_query *query)
{
	query->lun = channel->checker->number;
	query->cdb_len = 10;
	switch (mpath_look_ask(channel->checker, query)) {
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
	struct channel *channel = container_of(ops, struct channel, ops);
	struct mpath_query query = {
		.cdb = { PERSISTENT_RESERVE_IN, action, [7] = MPATH_PAGE_SIZE >> 8 },
		.len = MPATH_PAGE_SIZE,
	};

	*data = channel->checker->page;
	return outcome(channel, &query) ?: query.got;
}

static int pr_out(struct mpath_pr_channel *ops, enum mpath_pr_out action, u8 type, const u8 *list)
{
	struct channel *channel = container_of(ops, struct channel, ops);
	struct mpath_query query = {
		.cdb = { PERSISTENT_RESERVE_OUT, action, type, [8] = MPATH_PR_LIST_SIZE },
		.len = MPATH_PR_LIST_SIZE,
		.out = true,
	};

	memcpy(channel->checker->page, list, MPATH_PR_LIST_SIZE);
	return outcome(channel, &query);
}

static enum duty duty_of(struct mpath_scsi_lane *lane, const struct mpath_lun *lun)
{
	unsigned long usable = lun->on.matched & lun->on.active, bit = mpath_lane_bit(lane);
	const struct mpath_pin *pin = &lun->pin;
	struct mpath_scsi_host *host = lane->host;
	unsigned long own, kin;

	if (!mpath_needs_pin(&pin->reg) || pin->taken || !(usable & lun->lanes.reachable & bit))
		return NONE;
	own = mpath_lanes_of(host, &pin->nexus, true);
	/* A lane that has yet to look may turn out to serve. */
	if (own & ~lun->barred)
		return own & bit ? (pin->moving ? MOVE : VERIFY_KEY) : NONE;
	/* Two LUNs would take one lane from each other for ever. */
	kin = usable & mpath_lanes_of(host, &pin->nexus, false) & ~pinned_by_others(host, lun);
	if (kin && !own && pin->reg.key && host->wire->vacancy && !pin->moving)
		return __ffs(kin) == lane->core->index ? RENEW : NONE;
	return fittest(host, lun, usable) == bit ? MOVE : NONE;
}

static void report(struct mpath_scsi_lane *lane, struct mpath_lun *lun,
		   const struct mpath_registration *now, enum duty duty, int err)
{
	struct device *dev = ib_mpath_device(lane->host->group);
	struct mpath_pin *pin = &lun->pin;

	if (pin->reg.key && !now->key) {
		dev_info(dev, "LUN %llu: the key %#llx is no longer registered\n", lun->number,
			 pin->reg.key);
		/* The target has told a nexus that we no longer have. */
		if (duty == MOVE)
			mpath_attention_add(&lun->attentions, MPATH_REGISTRATIONS_PREEMPTED, NULL);
	} else if (duty == MOVE && now->key && !err) {
		dev_info(dev, "LUN %llu: its registration has moved to lane%u\n", lun->number,
			 lane->core->id);
	}
	if (pin->reg.legacy && !now->legacy)
		mpath_attention_add(&lun->attentions, MPATH_NEXUS_LOST, NULL);

	if (err == -ENODEV || err == -EAGAIN || (duty != MOVE && !now->old_key))
		return;
	if (err && !pin->stuck)
		dev_warn(dev, "LUN %llu: I/O waits, since the target does not let lane%u take over its registration: error %d\n",
			 lun->number, lane->core->id, err);
	pin->stuck = err;
}

static void renew(struct mpath_checker *checker, const struct mpath_scsi_nexus *nexus)
{
	struct mpath_scsi_lane *lane = checker->lane;
	int err = lane->host->wire->vacancy(lane->state, nexus->port);
	struct mpath_lun *lun;

	if (!err)
		ib_mpath_lane_renew(lane->core);
	if (err != -EPERM)
		return;
	lun = mpath_look_lock(checker);
	if (lun && same_nexus(&lun->pin.nexus, nexus))
		lun->pin.moving = mpath_needs_pin(&lun->pin.reg);
	mpath_look_unlock(checker);
}

/* At the end of each look. One is repeated for as long as the LUN has no lane. */
void mpath_pin_tend(struct mpath_checker *checker)
{
	struct channel channel = { { pr_in, pr_out }, checker };
	struct mpath_scsi_lane *lane = checker->lane;
	struct mpath_lun *lun = mpath_look_lock(checker);
	enum duty duty = lun ? duty_of(lane, lun) : NONE;
	struct mpath_pin pin;
	int err;

	if (duty != NONE)
		pin = lun->pin;
	if (duty == VERIFY_KEY || duty == MOVE) {
		lun->pin.taken = true;
		lun->pin.moving = duty == MOVE;
	}
	mpath_look_unlock(checker);

	if (duty == RENEW)
		renew(checker, &pin.nexus);
	if (duty == NONE || duty == RENEW)
		return;

	pin.reg.legacy &= duty != MOVE;
	if (duty == MOVE && pin.reg.key)
		err = mpath_registration_move(&pin.reg, &channel.ops);
	else
		err = mpath_registration_verify(&pin.reg, &channel.ops);
	if (!err)
		pin.nexus = lane->nexus;
	if (!err && pin.reg.old_key)
		err = mpath_registration_purge(&pin.reg, &channel.ops);

	lun = mpath_look_lock(checker);
	if (lun) {
		report(lane, lun, &pin.reg, duty, err);
		lun->pin.reg = pin.reg;
		lun->pin.nexus = pin.nexus;
		/* After a move that was cut short, the old nexus may have lost the key. */
		lun->pin.moving = duty == MOVE && err && mpath_needs_pin(&pin.reg);
		lun->pin.taken = false;
	}
	mpath_look_unlock(checker);
}
