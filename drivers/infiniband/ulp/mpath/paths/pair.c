// SPDX-License-Identifier: GPL-2.0-only
/* Which paths exist: a pair for each local port and endpoint, kept current by surveys. */
#include <linux/random.h>

#include "mpath.h"
#include "sa/sa.h"

/*
 * Nothing announces new forwarding tables. They change in the wake of trouble,
 * so look soon after it, and ever less often while nothing changes. At the longest
 * interval surveys are routine: they resolve addresses again, but take the SA's
 * answers from the cache, which the port's checks keep true.
 */
#define FIRST_SURVEY_MS	1000
#define LAST_SURVEY_MS	60000
#define NO_LANE_SURVEY_MS 4000	/* nothing else tells us that a target is back */

static void schedule_surveys(struct ib_mpath_group *group, unsigned int ms)
{
	group->surveys.ms = ms;
	group->surveys.due = jiffies + msecs_to_jiffies(ms + get_random_u32() % (ms / 4));
}

static void accept_age(struct ib_mpath_group *group, unsigned int ms)
{
	u64 now = mpath_sa_now(), age = (u64)ms * USEC_PER_MSEC;

	group->surveys.not_before = max(group->surveys.not_before, now - min(now, age));
}

void mpath_surveys_init(struct ib_mpath_group *group)
{
	/* Groups that start together share their answers. */
	accept_age(group, LAST_SURVEY_MS);
	schedule_surveys(group, LAST_SURVEY_MS);
}

/* The routes may be about to change. */
void mpath_surveys_hasten(struct ib_mpath_group *group)
{
	accept_age(group, 0);
	if (group->surveys.ms != FIRST_SURVEY_MS)
		schedule_surveys(group, FIRST_SURVEY_MS);
}

/* The worker's last step: any other may have brought the next survey forward. */
void mpath_surveys_await(struct ib_mpath_group *group)
{
	mpath_wake_at(group, group->surveys.due);
}

/* Survey every pair now, with nothing from the cache. */
void mpath_surveys_repeat(struct ib_mpath_group *group)
{
	struct mpath_pair *pair;

	accept_age(group, 0);
	mpath_for_each_pair(pair, group) {
		pair->survey_wanted = true;
		pair->outdated = true;
	}
}

void mpath_path_parts(const struct mpath_path *path, struct mpath_parts *parts)
{
	const struct mpath_pair *pair = path->pair;
	const union ib_gid *gid = &pair->way.gid;
	/* IPv6 addresses may differ in their prefixes alone. */
	u64 target_port = be64_to_cpu(gid->global.interface_id ^
				      (mpath_on_ethernet(path) ? gid->global.subnet_prefix : 0));
	/* Until the SA says otherwise, each endpoint counts as an adapter of its own. */
	struct mpath_ends ends = {
		.adapter = { be64_to_cpu(pair->port->device->node_guid),
			     pair->target_guid ?: target_port },
		.port = { pair->port->guid, target_port },
		.lid = { path->slid, path->dlid },
	};

	mpath_route_parts(&path->route, &ends, parts);
}

/* A QP keeps what it was given. If any of that changes it is another path, for another lane. */
static bool same_record(const struct sa_path_rec *a, const struct sa_path_rec *b)
{
	return a->sl == b->sl && a->mtu == b->mtu && a->rate == b->rate && a->pkey == b->pkey &&
	       !memcmp(&a->dgid, &b->dgid, sizeof(a->dgid)) &&
	       !memcmp(&a->sgid, &b->sgid, sizeof(a->sgid));
}

/* The way back is unknown for now, so what we knew of it holds. */
static void keep_mtu(const struct mpath_pair *pair, struct sa_path_rec *record)
{
	const struct mpath_path *path;

	list_for_each_entry(path, &pair->paths, entry)
		if (path->listed && path->slid == be16_to_cpu(record->ib.slid) &&
		    path->dlid == be16_to_cpu(record->ib.dlid))
			record->mtu = min(record->mtu, path->record.mtu);
}

static struct mpath_path *find_or_add_path(struct mpath_pair *pair,
					   const struct sa_path_rec *record)
{
	u16 slid = be16_to_cpu(record->ib.slid), dlid = be16_to_cpu(record->ib.dlid);
	const struct mpath_port *port = pair->port;
	struct mpath_path *path;
	u16 index = 0;

	if (mpath_port_is_ib(port))
		ib_find_cached_pkey(port->device, port->num, be16_to_cpu(record->pkey), &index);
	list_for_each_entry(path, &pair->paths, entry)
		if (path->slid == slid && path->dlid == dlid && path->pkey_index == index &&
		    same_record(&path->record, record))
			return path;

	path = kzalloc(sizeof(*path), GFP_KERNEL);
	if (!path)
		return NULL;
	path->pair = pair;
	path->slid = slid;
	path->dlid = dlid;
	path->pkey_index = index;
	path->since = jiffies;
	path->ping_wanted = true;
	path->ping_due = jiffies;
	list_add_tail(&path->entry, &pair->paths);
	return path;
}

static void take_findings(struct mpath_pair *pair, struct mpath_findings *found)
{
	/* Old routes keep serving while the SA is away; the status shows their age. */
	bool keep_routes = mpath_sa_unanswered(found->trace_error) ||
			   found->trace_error == -ENOMEM || found->trace_error == -ENETDOWN;
	struct mpath_path *path;
	bool rerouted = false;
	unsigned int i;

	/* The SM may be between dropping a link and rerouting. */
	if (found->trace_error == -ENODATA && !pair->trace_error)
		mpath_surveys_hasten(pair->group);
	for (i = 0; !found->mtus_checked && i < found->nr; i++)
		keep_mtu(pair, &found->paths[i].record);
	list_for_each_entry(path, &pair->paths, entry)
		path->listed = false;

	for (i = 0; i < found->nr; i++) {
		path = find_or_add_path(pair, &found->paths[i].record);
		if (!path)
			continue;
		path->listed = true;
		path->record = found->paths[i].record;
		path->mbps = found->paths[i].mbps;
		if (keep_routes)
			continue;
		rerouted |= path->route.traced &&
			    !mpath_route_equal(&path->route, &found->paths[i].route);
		path->route = found->paths[i].route;
	}

	if (!keep_routes) {
		/* No route may be left pointing into the old map. */
		list_for_each_entry(path, &pair->paths, entry)
			if (!path->listed)
				memset(&path->route, 0, sizeof(path->route));
		swap(pair->map, found->map);
		pair->target_guid = found->target_guid;
	}
	pair->trace_error = found->trace_error;
	pair->lmc = found->lmc;
	if (found->width == MPATH_NARROW && !pair->narrow)
		mpath_warn(pair->group, "only small packets get through from %s\n", pair->name);
	if (found->width != MPATH_WIDTH_UNKNOWN)
		pair->narrow = found->width == MPATH_NARROW;
	if (found->nr)
		pair->way = found->way;
	pair->group->replan = true;

	if (rerouted) {
		mpath_info(pair->group, "routes changed from %s\n", pair->name);
		mpath_health_sweep(pair->group);
	}
}

static void collect_survey(struct mpath_pair *pair)
{
	struct mpath_findings *found;
	bool over;

	/* Once it is over, its last findings are there. */
	spin_lock_irq(&pair->group->lock);
	over = pair->survey.over;
	spin_unlock_irq(&pair->group->lock);
	found = xchg(&pair->survey.findings, NULL);
	if (found && mpath_same_address(&found->way.dest, &pair->way.dest))
		take_findings(pair, found);
	mpath_findings_free(found);
	if (!over)
		return;

	pair->survey.running = false;
	if (pair->survey.map) {
		mpath_map_put(pair->last_map);
		pair->last_map = pair->survey.map;
		pair->survey.map = NULL;
	}
	pair->error = pair->survey.error;
	pair->outdated &= pair->survey_wanted;
	if (pair->surveyed || !mpath_same_address(&pair->survey.way.dest, &pair->way.dest))
		return;
	if (pair->error || pair->trace_error || list_empty(&pair->paths))
		mpath_surveys_hasten(pair->group);
	pair->group->replan = true;
	pair->surveyed = true;
}

static void start_survey(struct mpath_pair *pair)
{
	struct ib_mpath_group *group = pair->group;

	pair->survey.routine = !pair->survey_wanted;
	pair->survey_wanted = false;
	pair->routine_wanted = false;
	pair->survey.running = true;
	pair->survey.over = false;
	pair->survey.stop = false;
	pair->survey.resolving = mpath_by_ip(pair);
	pair->survey.way = pair->way;
	pair->survey.began = jiffies;
	pair->survey.not_before = group->surveys.not_before;
	pair->survey.trace = mpath_tunable(group, IB_MPATH_TRACE_ROUTES);
	pair->survey.hurry = list_empty(&pair->paths);
	queue_work(mpath_survey_wq, &pair->survey.work);
}

/* Turns a pair, new or redirected, towards its endpoint. */
static void aim(struct mpath_pair *pair)
{
	const struct mpath_endpoint *endpoint = pair->endpoint;
	struct mpath_path *path;

	pair->way = (struct mpath_way){ .dest = endpoint->dest };
	if (mpath_by_ip(pair)) {
		snprintf(pair->to, sizeof(pair->to), "%pISpc", &endpoint->dest);
	} else {
		snprintf(pair->to, sizeof(pair->to), "%pI6c", &endpoint->given.gid);
		pair->way.gid = endpoint->given.gid;
		pair->way.pkey = endpoint->given.pkey;
	}
	list_for_each_entry(path, &pair->paths, entry)
		path->listed = false;
	pair->surveyed = false;
	pair->narrow = false;
}

static void update_pair(struct mpath_pair *pair)
{
	struct ib_mpath_group *group = pair->group;
	int changes = atomic_read(&pair->port->changes);
	int looks = atomic_read(&pair->port->looks);
	bool moved = !mpath_same_address(&pair->way.dest, &pair->endpoint->dest);
	bool wanted = !group->closing && !READ_ONCE(pair->port->leaving) &&
		      !pair->endpoint->removed &&
		      mpath_port_allowed(pair->port, group->config.ports);

	if (moved)
		aim(pair);
	/* udev renames adapters. */
	snprintf(pair->name, sizeof(pair->name), "%s:%u to %s", dev_name(&pair->port->device->dev),
		 pair->port->num, pair->to);
	if (moved || wanted != pair->wanted || changes != pair->port_changes) {
		if (changes != pair->port_changes)
			mpath_surveys_hasten(group);
		pair->wanted = wanted;
		pair->port_changes = changes;
		pair->survey_wanted = true;
		pair->outdated = true;
		group->replan = true;
		/* A survey that is running may be asking an SM that has gone. */
		WRITE_ONCE(pair->survey.stop, true);
		wake_up_all(&mpath_sa_wait);
	}

	pair->survey_wanted |= looks != pair->port_looks;
	pair->port_looks = looks;

	if (pair->survey.running)
		collect_survey(pair);
	if (wanted && (pair->survey_wanted || pair->routine_wanted) && !pair->survey.running)
		start_survey(pair);
}

static void find_or_add_pair(struct ib_mpath_group *group, struct mpath_port *port,
			     struct mpath_endpoint *endpoint)
{
	struct mpath_pair *pair;

	if (endpoint->removed || !(mpath_port_is_ib(port) || ib_mpath_by_ip(&endpoint->given)))
		return;
	mpath_for_each_pair(pair, group)
		if (pair->port == port && pair->endpoint == endpoint)
			return;

	pair = kzalloc(sizeof(*pair), GFP_KERNEL);
	if (!pair) {
		mpath_wake_at(group, jiffies + HZ);
		return;
	}
	mpath_port_get(port);
	mpath_sa_count_pairs(port, 1);
	pair->group = group;
	pair->port = port;
	pair->endpoint = endpoint;
	pair->port_changes = atomic_read(&port->changes);
	INIT_LIST_HEAD(&pair->paths);
	INIT_WORK(&pair->survey.work, mpath_survey);
	aim(pair);
	list_add_tail(&pair->entry, &group->pairs);
}

static void survey_all(struct ib_mpath_group *group)
{
	unsigned int longest = ib_mpath_stripe_set(group) ? LAST_SURVEY_MS : NO_LANE_SURVEY_MS;
	bool routine = min(group->surveys.ms, longest) == LAST_SURVEY_MS;
	struct mpath_lane *lane;
	struct mpath_pair *pair;

	/* Another group's answers will do, if they are from the later half of the interval. */
	if (!routine)
		accept_age(group, group->surveys.ms / 2);
	mpath_for_each_pair(pair, group) {
		pair->routine_wanted = !pair->survey.running;
		pair->survey_wanted |= pair->routine_wanted && !routine;
	}
	mpath_for_each_lane(lane, group)
		if (lane->alternate)
			mpath_health_doubt(lane->alternate);
	schedule_surveys(group, min(2 * group->surveys.ms, longest));
}

void mpath_pairs_update(struct ib_mpath_group *group)
{
	struct mpath_endpoint *endpoint;
	struct mpath_pair *pair;
	struct mpath_port *port;

	mutex_lock(&mpath_ports_mutex);
	list_for_each_entry(port, &mpath_ports, entry)
		if (!group->closing && mpath_port_allowed(port, group->config.ports))
			mpath_for_each_endpoint(endpoint, group)
				find_or_add_pair(group, port, endpoint);
	mutex_unlock(&mpath_ports_mutex);

	if (time_after_eq(jiffies, group->surveys.due))
		survey_all(group);
	mpath_for_each_pair(pair, group)
		update_pair(pair);
}

/* Frees the paths and pairs that are no longer wanted, once nothing uses them. */
void mpath_pairs_prune(struct ib_mpath_group *group)
{
	struct mpath_pair *pair, *next_pair;
	struct mpath_path *path, *next_path;

	list_for_each_entry_safe(pair, next_pair, &group->pairs, entry) {
		list_for_each_entry_safe(path, next_path, &pair->paths, entry) {
			if ((path->listed && pair->wanted) || path->users)
				continue;
			if (path->ping) {
				ib_cancel_mad(path->ping);
				continue;
			}
			list_del(&path->entry);
			kfree(path);
		}
		if (pair->wanted || pair->survey.running || !list_empty(&pair->paths))
			continue;
		list_del(&pair->entry);
		mpath_map_put(pair->map);
		mpath_map_put(pair->last_map);
		mpath_sa_count_pairs(pair->port, -1);
		mpath_port_put(pair->port);
		kfree(pair);
	}
}
