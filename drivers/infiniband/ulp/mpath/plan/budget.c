// SPDX-License-Identifier: GPL-2.0-only
/*
 * Lanes for busy CPUs. With lanes=auto the plan is repeated for each of those, as far as the
 * target's budget allows. Groups share a budget if they have lanes to the same port of a target.
 */
#include "plan.h"

#define REFUSAL_PAUSE	(600 * HZ)

static struct ib_mpath_tunable target_lanes = { "target_lanes", 32, 0, .max = 4096 };

ib_mpath_tunable_param(target_lanes, &target_lanes);
MODULE_PARM_DESC(target_lanes, "Busy CPUs get more lanes until all groups together have this many to one target");

static DEFINE_MUTEX(claims_mutex);
static LIST_HEAD(claims);

static bool has_port(const struct mpath_claim *claim, u64 port)
{
	unsigned int i;

	for (i = 0; i < claim->nr_ports; i++)
		if (claim->ports[i] == port)
			return true;
	return false;
}

static bool share_a_port(const struct mpath_claim *a, const struct mpath_claim *b)
{
	unsigned int i;

	for (i = 0; i < a->nr_ports; i++)
		if (has_port(b, a->ports[i]))
			return true;
	return false;
}

static void list_ports(struct ib_mpath_group *group, struct mpath_claim *claim)
{
	struct mpath_lane *lane;
	u64 port;

	claim->nr_ports = 0;
	mpath_for_each_lane(lane, group) {
		if (!mpath_lane_in(lane, MPATH_WORKING))
			continue;
		port = lane->info.port_guid ?: lane->info.peer;
		if (!has_port(claim, port))
			claim->ports[claim->nr_ports++] = port;
	}
}

/* The lanes that the other groups leave to this one. */
static unsigned int lanes_left(const struct mpath_claim *claim)
{
	unsigned int left = READ_ONCE(target_lanes.value);
	const struct mpath_claim *other;

	lockdep_assert_held(&claims_mutex);
	list_for_each_entry(other, &claims, entry)
		if (other != claim && share_a_port(claim, other))
			left -= min(left, other->lanes);
	return left;
}

/* A target that serves some lanes and turns another away has a limit of its own. */
static void note_refusals(struct ib_mpath_group *group, struct mpath_claim *claim)
{
	unsigned int working = 0;
	struct mpath_lane *lane;
	bool refused = false;

	mpath_for_each_lane(lane, group) {
		const struct mpath_pair *pair = lane->primary->pair;

		if (!mpath_lane_in(lane, MPATH_WORKING))
			continue;
		working++;
		refused |= mpath_pair_failing(pair) && !to_logins(pair)->unanswered;
	}
	if (refused && working < claim->lanes && claim->copies > 1) {
		/* Fewer, so that the surplus closes and a replacement has room. */
		claim->granted = max(working - 1, 1U);
		claim->granted_until = jiffies + REFUSAL_PAUSE;
	} else if (claim->granted && mpath_due(group, claim->granted_until)) {
		claim->granted = 0;
	}
}

static unsigned int copies_wanted(struct ib_mpath_group *group)
{
	struct mpath_lane *lane;

	if (mpath_tunable(group, IB_MPATH_LANES))
		return 1;
	/* Each lane would need an initiator port that the target's admin has admitted. */
	mpath_for_each_lane(lane, group)
		if (mpath_lane_in(lane, MPATH_WORKING) && lane->info.may_need_aliases)
			return 1;
	return max(READ_ONCE(to_monitor(group)->cpus.demand.cpus), 1U);
}

/* In each run of the worker. Returns how often the plan may have the @selected lanes. */
unsigned int mpath_budget_claim(struct ib_mpath_group *group, unsigned int selected)
{
	struct mpath_claim *claim = &to_plan(group)->claim;
	unsigned int copies = copies_wanted(group), most;

	lockdep_assert_held(&group->mutex);
	note_refusals(group, claim);

	guard(mutex)(&claims_mutex);
	if (list_empty(&claim->entry))
		list_add(&claim->entry, &claims);
	list_ports(group, claim);
	if (!selected) {
		copies = 1;
	} else if (copies > 1) {
		most = min3(claim->granted ?: UINT_MAX, lanes_left(claim), IB_MPATH_MAX_LANES + 0U);
		copies = clamp(most / selected, 1U, copies);
		/* The other groups tell nobody of their changes. */
		mpath_wake_at(group, jiffies + HZ);
	}
	claim->copies = copies;
	claim->lanes = copies * selected;
	return copies;
}

/* Once the worker has stopped. */
void mpath_budget_release(struct ib_mpath_group *group)
{
	guard(mutex)(&claims_mutex);
	list_del_init(&to_plan(group)->claim.entry);
}
