// SPDX-License-Identifier: GPL-2.0-only
/* What the worker notes for the admin: ports and paths that go and return, and bytes by path. */
#include "plan.h"

#define MAX_SUSPECTS	6
#define RETRY_TIME	(15 * HZ)	/* longer than any pause between logins or pings */

static u64 ms_since(unsigned long then)
{
	return jiffies64_to_msecs(jiffies - then);
}

/* The first switch of the way there or back, as last traced; or NULL. */
static const struct mpath_hop *end_switch(const struct mpath_pair *pair, bool of_target)
{
	const struct mpath_path *path;
	const struct mpath_leg *leg;

	list_for_each_entry(path, &pair->paths, entry) {
		leg = of_target ? &path->route.back : &path->route.there;
		if (leg->nr_hops)
			return leg->hops;
	}
	return NULL;
}

/* A port that has never been up is no news. Its first pair speaks for the others. */
static void follow_port(struct mpath_pair *pair)
{
	const struct mpath_hop *hop = end_switch(pair, false);
	struct mpath_outage was = pair->port_outage;
	struct ib_mpath_group *group = pair->group;
	bool up = mpath_port_up(pair->port);
	struct mpath_pair *other;

	if (up ? was.seen_up && !was.on : was.on || !was.seen_up)
		return;
	mpath_for_each_pair(other, group)
		if (other->port == pair->port)
			other->port_outage = (struct mpath_outage){ true, !up, jiffies };
	if (was.on) {
		mpath_event(group, MPATH_EVENT_PORT_UP, ms_since(was.since),
			    "this host's port %.*s is back", mpath_port_len(pair), pair->name);
		to_plan(group)->history.port_up_at = jiffies;
	} else if (!up && hop) {
		mpath_event(group, MPATH_EVENT_PORT_DOWN, 0,
			    "this host's port %.*s is down; its cable leads to %s port %u",
			    mpath_port_len(pair), pair->name, hop->node->name, hop->in);
	} else if (!up) {
		mpath_event(group, MPATH_EVENT_PORT_DOWN, 0, "this host's port %.*s is down",
			    mpath_port_len(pair), pair->name);
	}
}

/* No query reads the links then, so this can only say where the target was. */
static void follow_endpoint(struct mpath_pair *pair)
{
	const struct mpath_hop *hop = end_switch(pair, true);
	struct mpath_outage *outage = &pair->endpoint_outage;
	struct ib_mpath_group *group = pair->group;

	if (mpath_pair_reaches(pair)) {
		if (outage->on)
			mpath_event(group, MPATH_EVENT_ENDPOINT_UP, ms_since(outage->since),
				    "the SA has a path from %s again", pair->name);
		*outage = (struct mpath_outage){ .seen_up = true };
	} else if (pair->error == -ENXIO && outage->seen_up && !outage->on) {
		*outage = (struct mpath_outage){ true, true, jiffies };
		if (hop)
			mpath_event(group, MPATH_EVENT_ENDPOINT_DOWN, 0,
				    "the SA has no path from %s, whose cable leads to %s port %u",
				    pair->name, hop->node->name, hop->in);
		else
			mpath_event(group, MPATH_EVENT_ENDPOINT_DOWN, 0,
				    "the SA has no path from %s", pair->name);
	}
}

/* What all silent paths cross, and none that answers. */
static const struct mpath_parts *find_suspects(struct ib_mpath_group *group)
{
	struct mpath_parts *suspects = &to_plan(group)->suspects, *parts = &to_plan(group)->parts;
	const struct mpath_path *path;
	unsigned int i, kept;
	bool first = true;

	mpath_for_each_path(path, group) {
		if (!mpath_path_offered(path) || path->health != MPATH_DOWN)
			continue;
		mpath_path_parts(path, first ? suspects : parts);
		if (!first)
			mpath_parts_intersect(suspects, parts);
		first = false;
	}
	mpath_for_each_path(path, group) {
		if (!mpath_path_offered(path) || path->health == MPATH_DOWN)
			continue;
		mpath_path_parts(path, parts);
		for (i = 0, kept = 0; i < suspects->nr; i++)
			if (!mpath_parts_contain(parts, &suspects->part[i]))
				suspects->part[kept++] = suspects->part[i];
		suspects->nr = kept;
	}
	return suspects;
}

static void name_suspects(const struct mpath_parts *suspects, char *text, size_t size)
{
	const struct mpath_part *part;
	unsigned int named = 0;
	size_t at = 0;

	text[0] = '\0';
	for (part = suspects->part; part < suspects->part + suspects->nr; part++) {
		if (part->kind != MPATH_PORT && !part->node)
			continue;
		at += scnprintf(text + at, size - at, named++ ? ", or " : "; suspect ");
		if (part->kind == MPATH_PORT)
			at += scnprintf(text + at, size - at, "%s port or its cable",
					part->port ? "the target's" : "this host's");
		else if (part->kind == MPATH_SWITCH)
			at += scnprintf(text + at, size - at, "switch %s", part->node->name);
		else
			at += scnprintf(text + at, size - at, "the cable at %s port %u",
					part->node->name, part->port);
		/* So many say nothing. */
		if (named > MAX_SUSPECTS || at == size - 1) {
			text[0] = '\0';
			return;
		}
	}
}

/* The pair of all silent paths; or NULL, if they are of several. */
static const struct mpath_pair *silent_pair(struct ib_mpath_group *group)
{
	const struct mpath_pair *pair = NULL;
	const struct mpath_path *path;

	mpath_for_each_path(path, group) {
		if (!mpath_path_offered(path) || path->health != MPATH_DOWN)
			continue;
		if (pair && pair != path->pair)
			return NULL;
		pair = path->pair;
	}
	return pair;
}

/* Without an answer to a ping, a path is tried again all the same. Then only a lane can tell. */
static bool all_heard(struct ib_mpath_group *group)
{
	const struct mpath_pair *pair;

	mpath_for_each_pair(pair, group)
		if (mpath_port_is_ib(pair->port) && mpath_pair_has_paths(pair) &&
		    !pair->answers_pings && !mpath_pair_lanes(pair, MPATH_WORKING))
			return false;
	return true;
}

/* The SM may never notice a switch or a cable that only drops packets. */
static void follow_paths(struct ib_mpath_group *group)
{
	unsigned int down = mpath_health_count(group, MPATH_DOWN), all = down;
	struct mpath_history *history = &to_plan(group)->history;
	const struct mpath_pair *pair;
	char suspects[512];

	if (down ? down <= history->paths_down : !history->paths_down)
		return;
	/* The paths of a port that has just returned have yet to be tried. */
	if (mpath_health_sweeping(group) ||
	    (down && history->port_up_at && !mpath_due(group, history->port_up_at + RETRY_TIME)))
		return;
	history->port_up_at = 0;
	all += mpath_health_count(group, MPATH_UP) + mpath_health_count(group, MPATH_HELD);
	if (!down) {
		if (!all_heard(group))
			return;
		/* Paths that went with their port have not answered. */
		if (all >= history->paths)
			mpath_event(group, MPATH_EVENT_PATHS_UP, ms_since(history->paths_since),
				    "all %u paths answer again", all);
		history->paths_down = 0;
		return;
	}

	if (!history->paths_down)
		history->paths_since = jiffies;
	history->paths_down = down;
	history->paths = all;
	name_suspects(find_suspects(group), suspects, sizeof(suspects));
	pair = silent_pair(group);
	mpath_event(group, MPATH_EVENT_PATHS_DOWN, 0, "no answer on %u of %u paths%s%s%s", down,
		    all, pair ? ", from " : "", pair ? pair->name : "", suspects);
}

void mpath_history_update(struct ib_mpath_group *group)
{
	struct mpath_history *history = &to_plan(group)->history;
	struct mpath_pair *pair;

	mpath_stalls_update(group);
	if (group->closing)
		return;
	if (!history->connected && ib_mpath_stripe_set(group) && !READ_ONCE(group->provisional)) {
		history->connected = true;
		mpath_event(group, MPATH_EVENT_CONNECTED, 0, "the group is connected");
	}
	mpath_for_each_pair(pair, group) {
		if (!pair->wanted)
			continue;
		follow_port(pair);
		follow_endpoint(pair);
		if (pair->new_map && pair->map)
			mpath_cables_check(pair);
		pair->new_map = false;
	}
	follow_paths(group);
}

/* Adds what the lane has moved since the last call to its path. A migration is noted after this. */
void mpath_count_bytes(struct mpath_lane *lane)
{
	struct mpath_managed *m = to_managed(lane);
	u64 moved;

	lockdep_assert_held(&lane->group->mutex);
	if (mpath_lane_released(lane))
		return;
	moved = atomic64_read(&mpath_lane_load(lane)->moved);
	(m->migration ? lane->alternate : lane->primary)->bytes += moved - m->counted;
	m->counted = moved;
}

/* A path goes by its LIDs' offsets in their ports, which outlast a new assignment of LIDs. */
static int emit_pair_bytes(const struct mpath_pair *pair, char *page, int at)
{
	u16 first_slid = U16_MAX, first_dlid = U16_MAX;
	const struct mpath_path *path;
	bool named = false;

	list_for_each_entry(path, &pair->paths, entry) {
		if (!path->listed)
			continue;
		first_slid = min(first_slid, path->slid);
		first_dlid = min(first_dlid, path->dlid);
	}
	list_for_each_entry(path, &pair->paths, entry) {
		/* Only whole lines. */
		if (!path->listed || !path->bytes || at > PAGE_SIZE - sizeof(pair->name) - 64)
			continue;
		if (!named)
			at += sysfs_emit_at(page, at, "pair %.*s %s\n", mpath_port_len(pair),
					    pair->name, pair->to);
		named = true;
		at += sysfs_emit_at(page, at, "%u-%u %llu\n", path->slid - first_slid,
				    path->dlid - first_dlid, path->bytes);
	}
	return at;
}

int mpath_show_path_bytes(struct ib_mpath_group *group, char *page)
{
	struct mpath_lane *lane;
	struct mpath_pair *pair;
	int at = 0;

	mpath_for_each_lane(lane, group)
		mpath_count_bytes(lane);
	mpath_for_each_pair(pair, group)
		at = emit_pair_bytes(pair, page, at);
	return at;
}
