// SPDX-License-Identifier: GPL-2.0-only
/*
 * A lane's look at a LUN: which disk it is, what this port does for it, and its size.
 *
 * A LUN number may name another disk on another endpoint, or after a reconnect, so a
 * lane carries a LUN's commands only once it has seen the same identity as the first
 * lane did. It looks again when a reply gives cause, and every scan_interval: a target
 * tells an idle host nothing, and LIO tells nobody of a new size.
 */
#include <linux/delay.h>

#include "mpath_scsi.h"

#define TRIES 3

struct look {
	struct mpath_checker *checker;
	struct mpath_scsi_lane *lane;
	u64 number;

	bool absent;			/* the target says that no LUN has this number */
	bool is_disk;
	int port_group;			/* or -1 */
	int access;			/* or -1 */
	u64 blocks;			/* or 0 */
	struct mpath_identity id;
};

/* As mpath_query(), for the LUN in hand. Its attentions are kept for the SCSI layer. */
enum mpath_answer mpath_look_ask(struct mpath_checker *checker, struct mpath_query *query)
{
	struct mpath_scsi_lane *lane = checker->lane;
	enum mpath_answer answer;
	struct mpath_lun *lun;
	unsigned int seen = 0, changes = 0;
	bool kept = true;

	query->data = checker->page;
	query->delayed = mpath_checker_delayed;
	query->context = checker;
	do {
		answer = mpath_query(lane->host, lane->core->index, query);
		if (answer != MPATH_ATTENTION)
			break;
		lun = mpath_look_lock(checker);
		kept = !lun || mpath_attention_seen(lane, lun, query->sense, query->code, true);
		/* An interlock keeps an attention. Two such LUNs would have each other checked. */
		changes += query->code == MPATH_LUNS_CHANGED;
		if (lun && changes == MPATH_MAX_ATTENTIONS) {
			lun->nagging |= mpath_lane_bit(lane);
			checker->nagged = true;
		}
		mpath_look_unlock(checker);
		checker->attended = true;
	} while (kept && ++seen < MPATH_MAX_ATTENTIONS);
	if (!kept)
		dev_warn_ratelimited(ib_mpath_device(lane->host->group),
				     "LUN %llu: the unit attention %04x is lost, since %d others wait\n",
				     query->lun, query->code, MPATH_MAX_ATTENTIONS);
	return answer;
}

static bool identify(struct look *look)
{
	struct mpath_query query = mpath_identity_query(look->number);
	enum mpath_answer answer;
	unsigned int tries;
	size_t len;

	for (tries = 0; tries < TRIES && !query.no_lane; tries++) {
		if (tries)
			msleep(100);
		answer = mpath_look_ask(look->checker, &query);
		len = answer == MPATH_GOOD ? query.got : 0;
		if (!mpath_identify(look->lane, look->number, answer, query.data, len, &look->id))
			continue;
		look->absent = mpath_says_absent(answer, query.data, len);
		look->is_disk = len && query.data[0] == TYPE_DISK;
		look->port_group = mpath_port_group_parse(query.data, len);
		if (answer == MPATH_GOOD)
			mpath_recognise_target(look->lane, look->number, query.data, len);
		return true;
	}
	return false;
}

/* Either command also collects the attentions that this nexus has. */
static void ask_access(struct look *look)
{
	struct mpath_query ready = { .lun = look->number, .cdb_len = 6 };
	struct mpath_query groups = {
		.lun = look->number,
		.cdb = { MAINTENANCE_IN, MI_REPORT_TARGET_PGS, [8] = MPATH_PAGE_SIZE >> 8 },
		.cdb_len = 12,
		.len = MPATH_PAGE_SIZE,
	};
	enum mpath_answer answer = MPATH_ILLEGAL;

	if (look->port_group >= 0)
		answer = mpath_look_ask(look->checker, &groups);
	if (answer == MPATH_GOOD)
		look->access = mpath_access_parse(groups.data, groups.got, look->port_group);
	if (look->access >= 0)
		return;

	if (answer != MPATH_PORT_IN_TRANSITION && answer != MPATH_PORT_DORMANT)
		answer = mpath_look_ask(look->checker, &ready);
	if (answer == MPATH_PORT_IN_TRANSITION)
		look->access = MPATH_IN_TRANSITION;
	else if (answer == MPATH_PORT_DORMANT)
		look->access = MPATH_DORMANT;
	else if (!ready.no_lane)
		look->access = MPATH_OPTIMISED;
}

static void measure(struct look *look)
{
	struct mpath_query query = {
		.lun = look->number,
		.cdb = { SERVICE_ACTION_IN_16, SAI_READ_CAPACITY_16, [13] = 32 },
		.cdb_len = 16,
		.len = 32,
	};

	if (mpath_look_ask(look->checker, &query) == MPATH_GOOD && query.got >= sizeof(u64))
		look->blocks = get_unaligned_be64(query.data) + 1;
}

static void log_refusal(const struct look *look, const struct mpath_lun *lun, bool known)
{
	const struct mpath_identity *seen = &look->id;
	struct mpath_scsi_lane *lane = look->lane;

	if (known && seen->type != MPATH_BY_ADDRESS)
		mpath_warn(lane->host, "lane%u carries nothing for LUN %llu: its identity there is %*phN, not %*phN\n",
			   lane->core->id, lun->number, seen->len, seen->bytes, lun->id.len,
			   lun->id.bytes);
	else
		mpath_warn(lane->host, "lane%u carries nothing for LUN %llu: it %s there\n",
			   lane->core->id, lun->number,
			   known && look->absent ? "does not exist" : "shows no identity");
}

/* It outlasts the lane, since the plan may have no other to that endpoint. */
static void note_other_disk(const struct look *look, struct mpath_lun *lun)
{
	const struct mpath_scsi_lane *lane = look->lane;

	if (!look->absent && !lun->phantom && mpath_endpoint_listed(lane) &&
	    mpath_identity_hash(&look->id) != mpath_identity_hash(&lun->id)) {
		lun->other_endpoint = lane->endpoint_key;
		lun->other_realm = lane->nexus.realm;
	} else if (lun->other_endpoint == lane->endpoint_key &&
		   lun->other_realm == lane->nexus.realm) {
		lun->other_endpoint = 0;
	}
}

/* The lane has seen another identity, if that is @known at all. */
static void refuse(const struct look *look, struct mpath_lun *lun, bool known)
{
	struct mpath_scsi_host *host = look->lane->host;
	unsigned long bit = mpath_lane_bit(look->lane);
	bool had_it = lun->on.matched & bit, news = known && !(lun->foreign & bit);

	if (lun->medium && !(lun->refused & bit) && !(known && look->absent && lun->phantom))
		log_refusal(look, lun, known);
	lun->on.matched &= ~bit;
	lun->on.stale &= ~bit;
	lun->refused |= bit;
	lun->foreign = known ? lun->foreign | bit : lun->foreign & ~bit;
	/* What has changed here may have changed under the others; or one must take over. */
	if (news)
		mpath_lun_suspect(host, lun, ~lun->refused);
	else if (had_it)
		mpath_lun_look(host, lun, lun->on.matched);
	if (known && had_it) {
		lun->withdrawn = true;
		mpath_scan_soon(host);
	}
}

/* The lanes whose answer counts for more than this one's. */
static unsigned long better_placed(const struct look *look)
{
	if (look->absent || !mpath_endpoint_listed(look->lane))
		return ~mpath_lane_bit(look->lane);
	/* Such LUNs cannot be compared, so the order of the endpoints decides, and not a race. */
	return look->id.type == MPATH_BY_ADDRESS ? mpath_lanes_before(look->lane) : 0;
}

/* The first identity becomes the LUN's; the lack of one only once no lane may yet do better. */
static void adopt(const struct look *look, struct mpath_lun *lun, struct mpath_medium **medium)
{
	struct mpath_scsi_lane *lane = look->lane;

	if (lun->medium || !*medium ||
	    better_placed(look) & ib_mpath_stripe_set(lane->host->group) & ~lun->refused)
		return;
	lun->id = look->id;
	lun->phantom = look->absent;
	/* Pairs with mpath_fence_check(). */
	smp_store_release(&lun->medium, *medium);
	*medium = NULL;
	if (lun->phantom)
		mpath_lun_look(lane->host, lun, lun->foreign);
}

/* Says whether the lane leads to the LUN's disk. */
static bool recognise(struct look *look, bool first)
{
	struct mpath_scsi_lane *lane = look->lane;
	struct mpath_match match = { jiffies, READ_ONCE(lane->host->reports) };
	bool known = identify(look), matches = false;
	struct mpath_medium *medium = known && first ? mpath_medium_get(&look->id) : NULL;
	struct mpath_lun *lun = mpath_look_lock(look->checker);

	if (lun) {
		adopt(look, lun, &medium);
		matches = known && lun->medium && mpath_identity_equal(&look->id, &lun->id);
		if (known && lun->medium)
			note_other_disk(look, lun);
		if (matches)
			mpath_match_set(lun, lane, match);
		/* Silence is no reason to doubt a lane that is not in doubt. */
		if (!matches && (known || !(lun->lanes.reachable & mpath_lane_bit(lane))) &&
		    mpath_lane_alive(lane))
			refuse(look, lun, known);
	}
	mpath_look_unlock(look->checker);
	mpath_medium_put(medium);
	return matches;
}

static void admit(const struct look *look, struct mpath_lun *lun)
{
	struct mpath_scsi_host *host = look->lane->host;
	unsigned long bit = mpath_lane_bit(look->lane);
	bool was_active = lun->on.matched & lun->on.active & bit;

	if (look->blocks && look->blocks != lun->blocks) {
		lun->resized |= lun->blocks || lun->on.matched;
		lun->blocks = look->blocks;
		if (lun->resized)
			mpath_scan_soon(host);
	}
	/* If it is due again, something has happened that this look may have missed. */
	if (lun->due & bit && !(lun->on.matched & bit))
		lun->on.stale |= bit;
	if (!(lun->due & bit))
		lun->on.stale &= ~bit;
	/* What it has said meanwhile may have been news. */
	if (lun->nagging & bit && !look->checker->nagged) {
		lun->nagging &= ~bit;
		mpath_luns_suspect(host, host->connected);
	}
	lun->on.matched |= bit;
	lun->on.conflicted &= ~bit;
	lun->refused &= ~bit;
	lun->foreign &= ~bit;
	lun->withdrawn = false;
	mpath_access_set(&lun->on, bit, look->access);
	if (was_active && !(lun->on.active & bit))
		mpath_lun_look(host, lun, lun->on.matched & ~bit);
}

/* At the LUN in hand. It may be the @first look; one lane that @measures is enough. */
void mpath_look_at(struct mpath_checker *checker, bool first, bool measures)
{
	struct look look = {
		.checker = checker,
		.lane = checker->lane,
		.number = checker->number,
		.access = -1,
	};
	struct mpath_lun *lun;

	if (!recognise(&look, first))
		return;
	checker->attended = false;
	checker->nagged = false;
	if (look.absent)
		look.access = MPATH_OPTIMISED;
	else
		ask_access(&look);
	if (measures && look.is_disk && look.access <= MPATH_NOT_OPTIMISED)
		measure(&look);
	if (look.access < 0 || (checker->attended && !recognise(&look, false)))
		return;

	lun = mpath_look_lock(checker);
	if (lun)
		admit(&look, lun);
	mpath_look_unlock(checker);
	mpath_pin_tend(checker);
}
