// SPDX-License-Identifier: GPL-2.0-only
/* The plan: the lanes that should exist. This offers a group's paths to selection. */
#include "drain.h"
#include "mpath.h"
#include "select.h"

struct planner {
	struct mpath_selection sel;
	struct mpath_path *paths[MPATH_MAX_CANDIDATES];
};

/* A pair that refuses us is left to a trial lane, so that it holds up no other. */
static bool pair_eligible(const struct mpath_pair *pair)
{
	return pair->surveyed && (!pair->failing || mpath_pair_lanes(pair, MPATH_WORKING));
}

static bool any_traced(const struct mpath_pair *pair)
{
	const struct mpath_path *path;

	list_for_each_entry(path, &pair->paths, entry)
		if (path->route.traced)
			return true;
	return false;
}

/* Whether the plan could use it, were nothing drained. */
bool mpath_path_eligible(const struct mpath_path *path)
{
	return mpath_path_offered(path) && path->health != MPATH_DOWN &&
	       pair_eligible(path->pair) && path->route.traced == any_traced(path->pair);
}

/* Whether it should carry a lane only when nothing else can. */
bool mpath_path_avoided(const struct mpath_path *path)
{
	return path->pair->narrow || mpath_path_drained(path, NULL);
}

static void offer_pair(struct planner *p, struct mpath_pair *pair, unsigned int quota, bool avoided)
{
	bool apm = mpath_tunable(pair->group, IB_MPATH_APM) && !pair->no_alternate;
	struct mpath_candidate *c;
	struct mpath_path *path;

	list_for_each_entry(path, &pair->paths, entry) {
		if (!mpath_path_eligible(path) || mpath_path_avoided(path) != avoided)
			continue;
		mpath_path_parts(path, &pair->group->parts);
		c = quota-- ? mpath_selection_add(&p->sel, &pair->group->parts) : NULL;
		if (!c)
			return;
		p->paths[c - p->sel.candidates] = path;
		c->format = be16_to_cpu(path->record.pkey) & 0x7fff;
		c->hash = mpath_path_hash(path);
		c->alternate_only = path->health == MPATH_HELD;
		c->hot = path->hot;
		c->no_alternate = !apm || mpath_on_ethernet(path) || mpath_peer_objection(path);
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
		pairs += pair_eligible(pair) && !list_empty(&pair->paths);
	mpath_for_each_pair(pair, group)
		if (pair_eligible(pair) && !list_empty(&pair->paths))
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

static void drop_plan(struct ib_mpath_group *group)
{
	while (group->nr_planned) {
		struct mpath_planned *planned = &group->plan[--group->nr_planned];

		planned->primary->users--;
		if (planned->alternate)
			planned->alternate->users--;
	}
}

/* An address that is slow to resolve may be unreachable, and holds nothing up. */
static bool surveying(struct mpath_pair *pair)
{
	if (!pair->wanted || pair->surveyed)
		return false;
	return !READ_ONCE(pair->survey.resolving) ||
	       !mpath_due(pair->group, pair->survey.began + HZ / 4);
}

/* A plan made now would be outdated within moments, and cost a round of logins. */
static bool news_expected(struct ib_mpath_group *group)
{
	struct mpath_pair *pair;

	mpath_for_each_pair(pair, group)
		if (surveying(pair))
			return true;
	return mpath_health_sweeping(group) || mpath_health_releasing(group);
}

/* While there is no plan, the lanes that exist are left alone. */
void mpath_plan_update(struct ib_mpath_group *group)
{
	struct planner *p;
	unsigned int i;

	if (!group->replan)
		return;
	drop_plan(group);
	if (news_expected(group))
		return;

	p = kvzalloc(sizeof(*p), GFP_KERNEL | __GFP_NOWARN);
	if (!p) {
		mpath_wake_at(group, jiffies + HZ);
		return;
	}
	offer_paths(p, group);
	mpath_select(&p->sel, mpath_tunable(group, IB_MPATH_LANES));
	for (i = 0; i < p->sel.nr_lanes; i++) {
		group->plan[i].primary = hold(p, p->sel.primary[i]);
		group->plan[i].alternate = hold(p, p->sel.alternate[i]);
	}
	group->nr_planned = p->sel.nr_lanes;
	group->replan = false;
	kvfree(p);
}
