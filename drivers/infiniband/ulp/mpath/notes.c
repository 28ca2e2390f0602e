// SPDX-License-Identifier: GPL-2.0-only
/* Why a group has no more redundancy, or no faster fence. All under the group's mutex. */
#include <rdma/ib_cache.h>

#include "mpath.h"
#include "paths/drain.h"
#include "sa/sa.h"

static int emit_note(char *page, int at, const char *code, const struct mpath_pair *pair,
		     const char *cause)
{
	return at + sysfs_emit_at(page, at, "%s %s: %s\n", code, pair->name, cause);
}

static unsigned int listed_paths(const struct mpath_pair *pair)
{
	const struct mpath_path *path;
	unsigned int paths = 0;

	list_for_each_entry(path, &pair->paths, entry)
		paths += path->listed;
	return paths;
}

/* Another port reaches the address, and this one has been unable to find out. */
static int emit_unasked(char *page, int at, const struct mpath_pair *pair)
{
	if (!mpath_port_is_ib(pair->port))
		return at;
	if (pair->error == -EHOSTUNREACH)
		return emit_note(page, at, "no-path", pair, "its address does not resolve");
	if (mpath_sa_unanswered(pair->error))
		return emit_note(page, at, "no-path", pair, mpath_sa_trouble(pair->error));
	return at;
}

/* Few ports need reach an address, so one note says that none does. */
static int emit_unreached(char *page, int at, const struct mpath_pair *pair)
{
	const struct mpath_pair *other, *first = NULL;
	const char *cause = "no allowed port has a route to it";

	mpath_for_each_pair(other, pair->group) {
		if (other->endpoint != pair->endpoint || !other->wanted ||
		    (mpath_port_is_ib(other->port) && !mpath_port_up(other->port) &&
		     !listed_paths(other)))
			continue;
		if (listed_paths(other))
			return emit_unasked(page, at, pair);
		first = first ?: other;
		if (!other->surveyed)
			cause = "resolving its address";
		else if (other->error == -EHOSTUNREACH)
			cause = "its address does not resolve on any RDMA port";
		else if (other->error == -EADDRNOTAVAIL)
			cause = "its src is on no RDMA port";
		else if (other->error && other->error != -ENETDOWN && mpath_port_is_ib(other->port))
			cause = mpath_sa_trouble(other->error);
	}
	return pair != first ? at :
	       at + sysfs_emit_at(page, at, "no-route %s: %s\n", pair->to, cause);
}

static int emit_sa_notes(char *page, int at, const struct mpath_pair *pair)
{
	if (pair->error)
		return emit_note(page, at, "stale", pair, mpath_sa_trouble(pair->error));
	if (pair->trace_error)
		return emit_note(page, at, "untraced", pair, mpath_sa_trouble(pair->trace_error));
	return at;
}

static bool outside_partition(const struct mpath_pair *pair)
{
	u16 index;

	return pair->way.pkey && ib_find_cached_pkey(pair->port->device, pair->port->num,
						     pair->way.pkey, &index) == -ENOENT;
}

static const char *objection_to(const struct mpath_pair *pair)
{
	const struct mpath_path *path;

	list_for_each_entry(path, &pair->paths, entry)
		if (mpath_path_offered(path))
			return mpath_peer_objection(path);
	return NULL;
}

/* One note for the endpoint, from the first of its pairs that it applies to. */
static int emit_unarmed(char *page, int at, const struct mpath_pair *pair)
{
	const struct mpath_pair *first;

	mpath_for_each_pair(first, pair->group)
		if (first->endpoint == pair->endpoint && objection_to(first))
			break;
	return pair != first ? at :
	       at + sysfs_emit_at(page, at, "unarmed %s: %s\n", pair->to, objection_to(pair));
}

static int emit_pair_notes(char *page, int at, const struct mpath_pair *pair, bool lacking)
{
	bool is_ib = mpath_port_is_ib(pair->port);
	unsigned int paths = listed_paths(pair);

	if (mpath_by_ip(pair) && !paths && (!is_ib || mpath_port_up(pair->port)))
		return emit_unreached(page, at, pair);
	if (!mpath_port_up(pair->port))
		return emit_note(page, at, "port-down", pair, "the local port is not active");
	if (is_ib && outside_partition(pair))
		return at + sysfs_emit_at(page, at,
					  "no-path %s: the local port is not in partition 0x%04x\n",
					  pair->name, pair->way.pkey & 0x7fff);
	if (!paths)
		return emit_note(page, at, "no-path", pair,
				 pair->surveyed ? mpath_sa_trouble(pair->error ?: -ENXIO) :
						  "asking the SA");
	if (is_ib)
		at = emit_sa_notes(page, at, pair);
	if (pair->narrow)
		at = emit_note(page, at, "narrow", pair, "only small packets get through");
	if (pair->failing)
		at = emit_note(page, at, pair->refused ? "login-refused" : "no-login", pair,
			       pair->login.why.text);
	if (pair->no_alternate)
		at = emit_note(page, at, "alternate-refused", pair, pair->alternate.why.text);
	at = emit_unarmed(page, at, pair);
	if (is_ib && lacking && paths == 1 && !pair->lmc)
		at = emit_note(page, at, "lmc-zero", pair, "LMC is 0, so there is only one path");
	return at;
}

/* Planned without an alternate, and not because it may not have one. */
static bool found_no_alternate(const struct mpath_lane *lane)
{
	return lane->planned && !lane->alternate && !lane->primary->pair->no_alternate &&
	       mpath_tunable(lane->group, IB_MPATH_APM) && !mpath_on_ethernet(lane->primary) &&
	       !mpath_peer_objection(lane->primary);
}

static int emit_drain_note(char *page, int at, const struct mpath_lane *lane)
{
	const struct mpath_path *path = mpath_lane_path(lane);
	char name[MPATH_DRAIN_NAME_SIZE];

	if (mpath_path_drained(path, name) ||
	    (lane->alternate && mpath_path_drained(lane->alternate, name)))
		return at + sysfs_emit_at(page, at, "undrained lane%u still uses %s\n",
					  lane->public.id, name);
	if (!path->route.traced && !mpath_on_ethernet(path) && mpath_drains_need_routes())
		return at + sysfs_emit_at(page, at, "undrained lane%u has no known route\n",
					  lane->public.id);
	return at;
}

static bool any_by_ip(const struct ib_mpath_group *group)
{
	const struct mpath_endpoint *endpoint;

	mpath_for_each_endpoint(endpoint, group)
		if (ib_mpath_by_ip(&endpoint->given))
			return true;
	return false;
}

static bool any_on_ethernet(const struct ib_mpath_group *group)
{
	const struct mpath_pair *pair;

	mpath_for_each_pair(pair, group)
		if (pair->wanted && listed_paths(pair) && !mpath_port_is_ib(pair->port))
			return true;
	return false;
}

/* Could I/O go on through a target adapter that is not known to be on this lane's host? */
static bool has_stranger(struct ib_mpath_group *group, const struct mpath_lane *lane)
{
	struct mpath_lane *other;
	struct mpath_pair *pair;
	struct mpath_path *path;

	mpath_for_each_lane(other, group)
		if (mpath_lane_in(other, MPATH_WORKING) && other->conn &&
		    other->conn->host != lane->conn->host)
			return true;
	mpath_for_each_pair(pair, group)
		list_for_each_entry(path, &pair->paths, entry)
			if (mpath_path_offered(path) && path->health == MPATH_UP &&
			    pair->target_guid && !pair->failing &&
			    !mpath_find_carrier(group, pair->target_guid, 0))
				return true;
	return false;
}

/* Could it go on through an endpoint whose envoys would not find this lane's session? */
static bool has_other_realm(struct ib_mpath_group *group, const struct mpath_lane *lane)
{
	struct mpath_pair *pair;

	mpath_for_each_pair(pair, group)
		if (pair->wanted && pair->realm && pair->realm != lane->realm)
			return true;
	return false;
}

/* Returns NULL, or why some write in doubt would get the timed hold. Sets *some if not all. */
static const char *timed_hold_cause(struct ib_mpath_group *group, bool *some)
{
	const struct mpath_lane *lane, *provable = NULL;
	const char *cause = NULL;

	mpath_for_each_lane(lane, group) {
		if (!mpath_lane_in(lane, MPATH_WORKING))
			continue;
		if (mpath_proof_lacking(lane))
			cause = mpath_proof_lacking(lane);
		else
			provable = lane;
	}
	*some = provable;
	if (cause || !provable)
		return cause;
	if (provable->offered && has_other_realm(group, provable))
		return "the endpoints are in different portal groups";
	if (!provable->offered && has_stranger(group, provable))
		return "the target's adapters are not known to be on one host";
	return NULL;
}

int mpath_show_fence_proof(struct ib_mpath_group *group, char *page)
{
	bool some;
	const char *cause = timed_hold_cause(group, &some);

	return sysfs_emit(page, "%s\n", !some ? "none" : cause ? "partial" :
			  group->ops->sessions ? "session" : "cm");
}

/* One line for each thing that costs redundancy or time: a code, then the details. */
int mpath_show_notes(struct ib_mpath_group *group, char *page)
{
	unsigned int down = mpath_health_count(group, MPATH_DOWN);
	unsigned int held = mpath_health_count(group, MPATH_HELD);
	unsigned int all = down + held + mpath_health_count(group, MPATH_UP);
	bool lacking = mpath_redundancy(group) != MPATH_REDUNDANCY_FULL;
	struct mpath_lane *lane;
	struct mpath_pair *pair;
	const char *cause;
	bool some;
	int at = 0;

	/* These first: a full page must not hide that a switch is still in use. */
	mpath_for_each_lane(lane, group)
		if (mpath_lane_in(lane, MPATH_ALIVE))
			at = emit_drain_note(page, at, lane);
	if (list_empty(&group->pairs))
		at += sysfs_emit_at(page, at, "no-port no %s port matches ports=%s\n",
				    any_by_ip(group) ? "RDMA" : "InfiniBand", group->config.ports);
	if (!mpath_tunable(group, IB_MPATH_APM))
		at += sysfs_emit_at(page, at, "apm-off no lane gets an alternate\n");
	if (!mpath_tunable(group, IB_MPATH_TRACE_ROUTES))
		at += sysfs_emit_at(page, at, "tracing-off routes are not traced\n");
	if (any_on_ethernet(group))
		at += sysfs_emit_at(page, at, "by-ip Ethernet lanes have no APM or known route\n");
	cause = timed_hold_cause(group, &some);
	if (cause)
		at += sysfs_emit_at(page, at, "timed-hold %s\n", cause);
	if (down)
		at += sysfs_emit_at(page, at, "paths-down %u of %u paths do not answer\n", down,
				    all);
	if (held)
		at += sysfs_emit_at(page, at, "paths-held %u of %u paths are back, and held down\n",
				    held, all);

	mpath_for_each_pair(pair, group)
		if (pair->wanted)
			at = emit_pair_notes(page, at, pair, lacking);

	mpath_for_each_lane(lane, group) {
		if (!mpath_lane_in(lane, MPATH_WORKING))
			continue;
		if (mpath_lane_limited(lane))
			at += sysfs_emit_at(page, at, "limited lane%u cannot serve every disk\n",
					    lane->public.id);
		if (lane->hot && READ_ONCE(lane->drag) >= MPATH_SLOW_DRAG)
			at += sysfs_emit_at(page, at, "slow lane%u has a weight of %u%%\n",
					    lane->public.id, mpath_lane_weight(lane));
		if (found_no_alternate(lane))
			at += sysfs_emit_at(page, at,
					    "no-alternate lane%u has no other route to take\n",
					    lane->public.id);
	}
	return at;
}
