// SPDX-License-Identifier: GPL-2.0-only
/* The plan: the lanes that should exist. This offers a group's paths to selection. */
#include "plan.h"
#include "select.h"

#define PLAN_TURN_MS 8

struct planner {
	struct mpath_selection sel;
	struct mpath_path *paths[MPATH_MAX_CANDIDATES];
};

/* From any context. The worker then asks the consumer what it wants. */
void ib_mpath_demand_changed(struct ib_mpath_group *group)
{
	mpath_wake(group);
}
EXPORT_SYMBOL_GPL(ib_mpath_demand_changed);

/* What stands for the pair's endpoint in the demand's masks, or 0. */
unsigned long mpath_endpoint_bit(const struct mpath_pair *pair)
{
	const struct ib_mpath_group *group = pair->group;

	if (!group->private->demand)
		return 0;
	return group->private->endpoint_bit(group->context, &pair->endpoint->given);
}

/* It has a connection, or nothing has yet shown that it cannot get one. */
static bool is_reachable(const struct mpath_pair *pair)
{
	const struct mpath_path *path;

	if (mpath_pair_lanes(pair, MPATH_ALIVE & ~BIT(MPATH_CONNECTING)))
		return true;
	if (!pair->wanted || !mpath_port_up(pair->port) || mpath_pair_failing(pair))
		return false;
	list_for_each_entry(path, &pair->paths, entry)
		if (mpath_path_offered(path) && path->health != MPATH_DOWN)
			return true;
	return !pair->queried;
}

static void follow_demand(struct ib_mpath_group *group)
{
	unsigned long reachable = 0;
	struct mpath_pair *pair;

	if (!group->private->demand)
		return;
	mpath_for_each_pair(pair, group)
		if (is_reachable(pair))
			reachable |= mpath_endpoint_bit(pair);
	group->replan |= group->private->demand(group->context, reachable, &to_plan(group)->demand);
}

/* Whether it should carry a lane only when nothing else can. */
bool mpath_path_avoided(const struct mpath_path *path)
{
	return path->pair->narrow || mpath_path_drained(path, NULL);
}
EXPORT_SYMBOL_GPL(mpath_path_avoided);

/* A QP stays on its two devices, though their cards may have others, and in its partition. */
static u32 format_of(const struct mpath_path *path)
{
	const struct mpath_pair *first;
	u32 devices = 0;

	mpath_for_each_pair(first, path->pair->group) {
		if (mpath_same_devices(first, path->pair))
			break;
		devices++;
	}
	return devices << 16 | (be16_to_cpu(path->record.pkey) & 0x7fff);
}

static void offer_pair(struct planner *p, struct mpath_pair *pair, unsigned int quota, bool avoided)
{
	struct mpath_parts *parts = &to_plan(pair->group)->parts;
	unsigned long endpoint = mpath_endpoint_bit(pair);
	struct mpath_candidate *c;
	struct mpath_path *path;

	list_for_each_entry(path, &pair->paths, entry) {
		if (!mpath_path_eligible(path) || mpath_path_avoided(path) != avoided)
			continue;
		mpath_path_parts(path, parts);
		c = quota-- ? mpath_selection_add(&p->sel, parts) : NULL;
		if (!c)
			return;
		p->paths[c - p->sel.candidates] = path;
		c->format = format_of(path);
		c->endpoint = endpoint;
		c->hash = mpath_path_hash(path);
		c->alternate_only = path->health == MPATH_HELD || path->crawls;
		c->hot = path->hot;
		c->no_alternate = !mpath_path_may_arm(path);
	}
}

static int index_of(const struct planner *p, const struct mpath_path *path)
{
	int i;

	for (i = 0; i < p->sel.nr_candidates; i++)
		if (p->paths[i] == path)
			return i;
	return MPATH_NO_ALTERNATE;
}

static void offer_pairs(struct planner *p, struct ib_mpath_group *group, bool avoided)
{
	struct mpath_pair *pair;
	unsigned int pairs = 0;

	mpath_for_each_pair(pair, group)
		pairs += mpath_pair_eligible(pair) && !list_empty(&pair->paths);
	mpath_for_each_pair(pair, group)
		if (mpath_pair_eligible(pair) && !list_empty(&pair->paths))
			offer_pair(p, pair, max(MPATH_MAX_CANDIDATES / pairs, 1U), avoided);
}

static void offer_paths(struct planner *p, struct ib_mpath_group *group)
{
	struct mpath_candidate *c = p->sel.candidates;
	unsigned int primaries = 0;
	struct mpath_lane *lane;
	int i;

	offer_pairs(p, group, false);
	/* All else has failed, and I/O matters more than a drain or a doubt. */
	if (!p->sel.nr_candidates)
		offer_pairs(p, group, true);

	/* A hold-down is not worth going without a lane. */
	for (i = 0; i < p->sel.nr_candidates; i++)
		primaries += !c[i].alternate_only;
	for (i = 0; !primaries && i < p->sel.nr_candidates; i++)
		c[i].alternate_only = false;

	mpath_for_each_lane(lane, group) {
		i = mpath_lane_has_future(lane) ? index_of(p, lane->primary) : -1;
		if (i < 0)
			continue;
		c[i].in_use++;
		c[i].loaded = index_of(p, lane->alternate);
	}
}

static struct mpath_path *hold(struct planner *p, int index)
{
	if (index == MPATH_NO_ALTERNATE)
		return NULL;
	p->paths[index]->users++;
	return p->paths[index];
}

static void drop_plan(struct mpath_plan *plan)
{
	while (plan->nr_lanes) {
		struct mpath_planned *planned = &plan->lanes[--plan->nr_lanes];

		planned->primary->users--;
		if (planned->alternate)
			planned->alternate->users--;
	}
}

/* A plan made now would be outdated within moments, and cost a round of logins. */
static bool news_expected(struct ib_mpath_group *group)
{
	struct mpath_pair *pair;

	mpath_for_each_pair(pair, group) {
		if (!pair->wanted || pair->queried)
			continue;
		/* An address that is slow to resolve may be unreachable, and holds nothing up. */
		if (READ_ONCE(pair->query.state) != MPATH_QUERY_RESOLVING ||
		    !mpath_due(group, pair->query.began + HZ / 4))
			return true;
	}
	return mpath_health_sweeping(group) || mpath_health_releasing(group);
}

/* While there is no plan, the lanes that exist are left alone. */
void mpath_plan_update(struct ib_mpath_group *group)
{
	struct mpath_plan *plan = to_plan(group);
	struct planner *p;
	unsigned int i;

	lockdep_assert_held(&group->mutex);
	follow_demand(group);
	group->replan |= mpath_budget_claim(group, plan->selected) != plan->copies;
	if (!group->replan)
		return;
	drop_plan(plan);
	if (news_expected(group) || !mpath_has_turn(group, PLAN_TURN_MS))
		return;
	mpath_end_turn(group);

	p = kvzalloc(sizeof(*p), GFP_KERNEL | __GFP_NOWARN);
	if (!p) {
		mpath_wake_at(group, jiffies + HZ);
		return;
	}
	offer_paths(p, group);
	p->sel.demand = &plan->demand;
	mpath_select(&p->sel, mpath_tunable(group, IB_MPATH_LANES));
	plan->selected = p->sel.nr_lanes;
	plan->copies = mpath_budget_claim(group, plan->selected);
	plan->nr_lanes = plan->copies * plan->selected;
	for (i = 0; i < plan->nr_lanes; i++) {
		plan->lanes[i].primary = hold(p, p->sel.primary[i % plan->selected]);
		plan->lanes[i].alternate = hold(p, p->sel.alternate[i % plan->selected]);
	}
	plan->preferred = p->sel.preferred;
	group->replan = false;
	kvfree(p);
}
