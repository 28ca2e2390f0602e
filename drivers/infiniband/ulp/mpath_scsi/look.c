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
#include <linux/jhash.h>

#include "mpath_scsi.h"

#define TRIES		3
#define FIRST_PAUSE	(HZ / 50)
#define LAST_PAUSE	HZ
#define RECHECK		(5 * HZ)

struct look {
	struct mpath_scsi_lane *lane;
	u64 number;
	bool measures;			/* one lane is enough for that */

	bool absent;			/* the target says that no LUN has this number */
	bool is_disk;
	int port_group;			/* or -1 */
	int access;			/* or -1 */
	u64 blocks;			/* or 0 */
	struct mpath_identity id;
};

static bool is_alive(struct mpath_scsi_lane *lane)
{
	bool alive = mpath_lane_pin(lane);

	mpath_lane_unpin();
	return alive;
}

/* As mpath_query(), for the LUN in hand. Its attentions are kept for the SCSI layer. */
enum mpath_answer mpath_look_ask(struct mpath_scsi_lane *lane, struct mpath_query *query)
{
	enum mpath_answer answer;
	struct mpath_lun *lun;
	unsigned int seen = 0, changes = 0;
	bool kept = true;

	query->data = lane->page;
	do {
		answer = mpath_query(lane->host, lane->core->index, query);
		if (answer != MPATH_ATTENTION)
			break;
		lun = mpath_look_lock(lane);
		kept = !lun || mpath_attention_seen(lane, lun, query->sense, query->code, true);
		/* An interlock keeps an attention. Two such LUNs would have each other checked. */
		changes += query->code == MPATH_LUNS_CHANGED;
		if (lun && changes == MPATH_MAX_ATTENTIONS) {
			lun->nagging |= mpath_lane_bit(lane);
			lane->nagged = true;
		}
		mpath_look_unlock(lane);
		lane->attended = true;
	} while (kept && ++seen < MPATH_MAX_ATTENTIONS);
	if (!kept)
		dev_warn_ratelimited(ib_mpath_device(lane->host->group),
				     "LUN %llu: the unit attention %04x is lost, since %d others wait\n",
				     query->lun, query->code, MPATH_MAX_ATTENTIONS);
	return answer;
}

/* With nothing to compare, only lanes to this same endpoint will match. */
static void name_by_address(struct look *look)
{
	const struct ib_mpath_endpoint *endpoint = look->lane->core->endpoint;
	u8 *next = look->id.bytes;

	put_unaligned_be64(look->number, next);
	next += sizeof(look->number);
	memcpy(next, &endpoint->gid, sizeof(endpoint->gid));
	next += sizeof(endpoint->gid);
	put_unaligned_be32(jhash(endpoint->label, strlen(endpoint->label), 0), next);
	next += sizeof(u32);
	*next++ = look->absent;
	look->id.type = MPATH_BY_ADDRESS;
	look->id.len = next - look->id.bytes;
}

static void read_identity(struct look *look, const u8 *page, size_t len)
{
	mpath_recognise_target(look->lane, look->number, page, len);
	look->absent = len && page[0] >> 5;
	look->is_disk = len && page[0] == TYPE_DISK;
	look->port_group = mpath_port_group_parse(page, len);
	if (!mpath_identity_parse(page, len, &look->id))
		name_by_address(look);
}

/* Any answer that is neither an identity nor a clear "none" must not pass for one. */
static bool identify(struct look *look)
{
	struct mpath_query query = {
		.lun = look->number,
		.cdb = { INQUIRY, 1, 0x83, SZ_1K >> 8 },
		.cdb_len = 6,
		.len = SZ_1K,
	};
	enum mpath_answer answer;
	unsigned int tries;

	for (tries = 0; tries < TRIES && !query.no_lane; tries++) {
		if (tries)
			msleep(100);
		answer = mpath_look_ask(look->lane, &query);
		if (answer == MPATH_GOOD) {
			read_identity(look, query.data, query.got);
			return true;
		}
		if (answer == MPATH_ILLEGAL || answer == MPATH_NO_SUCH_LUN) {
			look->absent = answer == MPATH_NO_SUCH_LUN;
			look->port_group = -1;
			name_by_address(look);
			return true;
		}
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
		answer = mpath_look_ask(look->lane, &groups);
	if (answer == MPATH_GOOD)
		look->access = mpath_access_parse(groups.data, groups.got, look->port_group);
	if (look->access >= 0)
		return;

	if (answer != MPATH_PORT_IN_TRANSITION && answer != MPATH_PORT_DORMANT)
		answer = mpath_look_ask(look->lane, &ready);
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

	if (mpath_look_ask(look->lane, &query) == MPATH_GOOD && query.got >= sizeof(u64))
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

/* The first identity becomes the LUN's; its absence only once no lane may yet find it. */
static void adopt(const struct look *look, struct mpath_lun *lun, struct mpath_medium **medium)
{
	struct mpath_scsi_lane *lane = look->lane;

	if (lun->medium || !*medium)
		return;
	if (look->absent && ib_mpath_stripe_set(lane->host->group) & ~lun->refused &
			    ~mpath_lane_bit(lane))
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
	bool known = identify(look), matches = false;
	struct mpath_medium *medium = known && first ? mpath_medium_get(&look->id) : NULL;
	struct mpath_lun *lun = mpath_look_lock(lane);

	if (lun) {
		adopt(look, lun, &medium);
		matches = known && lun->medium && mpath_identity_equal(&look->id, &lun->id);
		/* Silence is no reason to doubt a lane that is not in doubt. */
		if (!matches && (known || !(lun->lanes.reachable & mpath_lane_bit(lane))) &&
		    is_alive(lane))
			refuse(look, lun, known);
	}
	mpath_look_unlock(lane);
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
	if (lun->nagging & bit && !look->lane->nagged) {
		lun->nagging &= ~bit;
		mpath_luns_suspect(host, lun, host->connected);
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

static noinline_for_stack void look_at(struct look *look, bool first)
{
	struct mpath_scsi_lane *lane = look->lane;
	struct mpath_lun *lun;

	if (!recognise(look, first))
		return;
	lane->attended = false;
	lane->nagged = false;
	if (look->absent)
		look->access = MPATH_OPTIMISED;
	else
		ask_access(look);
	if (look->measures && look->is_disk && look->access <= MPATH_NOT_OPTIMISED)
		measure(look);
	if (look->access < 0 || (lane->attended && !recognise(look, false)))
		return;

	lun = mpath_look_lock(lane);
	if (lun)
		admit(look, lun);
	mpath_look_unlock(lane);
	mpath_pin_tend(lane, look->number);
}

/* Goes on from the last LUN, round the list. Returns NULL if none is due. */
static struct mpath_lun *next_due(struct mpath_scsi_lane *lane)
{
	struct list_head *luns = &lane->host->luns;
	struct list_head *last = lane->looking_at ? &lane->looking_at->entry : luns, *at = last;
	struct mpath_lun *lun;

	do {
		at = at->next;
		lun = list_entry(at, struct mpath_lun, entry);
		if (at != luns && lun->due & mpath_lane_bit(lane) && !lun->put_off)
			return lun;
	} while (at != last);
	return NULL;
}

/* Has the lane work out afresh when it should next look. */
void mpath_look_reschedule(struct mpath_scsi_lane *lane)
{
	lockdep_assert_held(&lane->host->lock);
	if (lane->host->connected & mpath_lane_bit(lane))
		mod_delayed_work(mpath_check_wq, &lane->check, 0);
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

static void begin_pass(struct mpath_scsi_lane *lane)
{
	unsigned long every = interval(lane->host), bit = mpath_lane_bit(lane);
	bool round = every && time_after_eq(jiffies, lane->last_round + every);
	bool again = lane->wants_more && time_after_eq(jiffies, lane->more_at);
	struct mpath_lun *lun;

	if (round)
		lane->last_round = jiffies;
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

	lane->pause = clamp_t(unsigned long, 2 * lane->pause, FIRST_PAUSE, LAST_PAUSE);
	list_for_each_entry(lun, &host->luns, entry)
		wait = min_not_zero(wait, patience(lane, lun));
	if (wait && (!lane->wants_more || time_before(jiffies + wait, lane->more_at)))
		lane->more_at = jiffies + wait;
	lane->wants_more = wait;
	if (wait && (!every || time_before(lane->more_at, next)))
		next = lane->more_at;
	if (wait || every)
		queue_delayed_work(mpath_check_wq, &lane->check, max_t(long, next - jiffies, 0));

	host->looking &= ~mpath_lane_bit(lane);
	mpath_scan_if_asked(host);
}

void mpath_luns_check(struct work_struct *work)
{
	struct mpath_scsi_lane *lane = container_of(work, struct mpath_scsi_lane, check.work);
	unsigned long bit = mpath_lane_bit(lane), active;
	struct mpath_scsi_host *host = lane->host;
	struct mpath_lun *lun;
	struct look look;
	bool first;

	spin_lock_irq(&host->lock);
	begin_pass(lane);
	while (host->connected & bit && (lun = next_due(lane))) {
		lun->due &= ~bit;
		lane->looking_at = lun;
		first = !lun->medium;
		active = lun->on.matched & lun->on.active & ~lun->on.pinned_out;
		look = (struct look){
			.lane = lane,
			.number = lun->number,
			.measures = !(active & (bit - 1)),
			.access = -1,
		};
		spin_unlock_irq(&host->lock);
		look_at(&look, first);
		if (mpath_look_lock(lane))
			lun->unswept &= ~bit | lun->due;
		mpath_look_unlock(lane);
		mpath_unpark(host);
		spin_lock_irq(&host->lock);
	}
	lane->looking_at = NULL;
	if (host->connected & bit)
		end_pass(lane);
	spin_unlock_irq(&host->lock);
	if (is_alive(lane))
		ib_mpath_lane_ready(lane->core);
	mpath_host_changed(host);
}
