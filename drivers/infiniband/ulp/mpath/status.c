// SPDX-License-Identifier: GPL-2.0-only
/* What a group can survive, and why not more. All under the group's mutex. */
#include <linux/string_helpers.h>

#include "mpath.h"
#include "paths/sa.h"

struct tally {
	struct ib_mpath_group *group;
	unsigned int paths;
	bool distinct;
	bool untraced;
};

const char *mpath_redundancy_name(enum mpath_redundancy redundancy)
{
	static const char *const names[] = {
		[MPATH_REDUNDANCY_NONE] = "none",
		[MPATH_REDUNDANCY_UNVERIFIED] = "unverified",
		[MPATH_REDUNDANCY_PARTIAL] = "partial",
		[MPATH_REDUNDANCY_FULL] = "full",
	};

	return names[redundancy];
}

static void count_path(struct tally *tally, const struct mpath_path *path)
{
	struct ib_mpath_group *group = tally->group;

	tally->untraced |= !path->route.traced;
	mpath_path_parts(path, tally->paths ? &group->parts : &group->single_points);
	if (tally->paths++)
		tally->distinct |= mpath_parts_intersect(&group->single_points, &group->parts);
}

/* Also finds the single points: the parts that every lane and armed alternate has. */
enum mpath_redundancy mpath_redundancy(struct ib_mpath_group *group)
{
	struct mpath_parts *common = &group->single_points;
	struct tally tally = { .group = group };
	struct mpath_path *reserve;
	struct mpath_lane *lane;
	unsigned int i;

	common->nr = 0;
	mpath_for_each_lane(lane, group) {
		if (READ_ONCE(lane->state) != MPATH_ACTIVE || mpath_lane_limited(lane))
			continue;
		count_path(&tally, mpath_lane_path(lane));
		reserve = mpath_lane_reserve(lane);
		if (reserve)
			count_path(&tally, reserve);
	}

	if (!tally.distinct)
		return MPATH_REDUNDANCY_NONE;
	if (tally.untraced)
		return MPATH_REDUNDANCY_UNVERIFIED;
	for (i = 0; i < common->nr; i++)
		if (common->part[i].kind != MPATH_ADAPTER)
			return MPATH_REDUNDANCY_PARTIAL;
	return MPATH_REDUNDANCY_FULL;
}

void mpath_log_redundancy(struct ib_mpath_group *group)
{
	enum mpath_redundancy now = mpath_redundancy(group);

	if (now != group->logged_redundancy)
		mpath_info(group, "redundancy is now %s\n", mpath_redundancy_name(now));
	group->logged_redundancy = now;
}

/* Ends a line with a description, as printable ASCII whatever its owner put in it. */
static int emit_description(char *page, int at, const struct mpath_node *node)
{
	char text[4 * sizeof(node->description)];
	int len = string_escape_str(node->description, text, sizeof(text),
				    ESCAPE_HEX | ESCAPE_NAP | ESCAPE_APPEND, "\\");

	return sysfs_emit_at(page, at, " %.*s\n", len, text);
}

int mpath_show_single_points(struct ib_mpath_group *group, char *page)
{
	const struct mpath_parts *common = &group->single_points;
	const struct mpath_part *part;
	int at = 0;

	mpath_redundancy(group);
	for (part = common->part; part < common->part + common->nr; part++) {
		if (part->kind == MPATH_ADAPTER || part->kind == MPATH_PORT) {
			at += sysfs_emit_at(page, at, "%s 0x%016llx 0 %s\n",
					    part->kind == MPATH_PORT ? "port" : "adapter",
					    part->guid, part->port ? "target" : "host");
		} else if (part->node) {
			at += sysfs_emit_at(page, at, "%s 0x%016llx %u",
					    part->kind == MPATH_LINK ? "link" : "switch",
					    part->guid, part->port);
			at += emit_description(page, at, part->node);
		}
	}
	return at;
}

static int emit_leg(char *page, int at, const char *name, const struct mpath_leg *leg)
{
	const struct mpath_hop *hop;

	for (hop = leg->hops; hop < leg->hops + leg->nr_hops; hop++) {
		at += sysfs_emit_at(page, at, "%s 0x%016llx %u %u", name, hop->node->guid, hop->in,
				    hop->out);
		at += emit_description(page, at, hop->node);
	}
	return at;
}

int mpath_show_path(const struct mpath_path *path, char *page)
{
	const struct mpath_pair *pair = path->pair;
	int at;

	at = sysfs_emit(page, "port %s:%u\n", mpath_pair_device(pair), pair->port->num);
	if (mpath_by_ip(path))
		at += sysfs_emit_at(page, at, "endpoint %s\nsource %pISc\n", pair->to,
				    &pair->source);
	else
		at += sysfs_emit_at(page, at, "endpoint %pI6\n", &pair->endpoint->gid);
	at += sysfs_emit_at(page, at, "slid %u\ndlid %u\nhealth %s\n", path->slid, path->dlid,
			    mpath_health_name(mpath_port_up(pair->port) ? path->health :
									  MPATH_DOWN));
	if (!path->route.traced)
		return at;
	at += sysfs_emit_at(page, at, "age_ms %u\n",
			    jiffies_to_msecs(jiffies - mpath_map_birth(pair->map)));
	at = emit_leg(page, at, "there", &path->route.there);
	return emit_leg(page, at, "back", &path->route.back);
}

static const char *sa_trouble(int err)
{
	switch (err) {
	case 0:
	case -ENXIO:
		return "the SA knows no path";
	case -ETIMEDOUT:
		return "the SA does not answer";
	case -EBUSY:
		return "the SA is busy";
	case -EREMOTEIO:
		return "the SA refused the query";
	case -ENODATA:
		return "the SA withholds its records";
	case -EPROTO:
		return "the SA's answer is malformed";
	case -EHOSTUNREACH:
		return "a forwarding table leads nowhere";
	case -ELOOP:
		return "a route loops, or has more than " __stringify(MPATH_MAX_HOPS) " hops";
	case -ENOKEY:
		return "the port is not in the default partition";
	default:
		return "the query failed on this host";
	}
}

static int emit_note(char *page, int at, const char *code, const struct mpath_pair *pair,
		     const char *cause)
{
	return at + sysfs_emit_at(page, at, "%s " MPATH_PAIR_FORMAT ": %s\n", code,
				  MPATH_PAIR_ARGS(pair), cause);
}

static unsigned int listed_paths(const struct mpath_pair *pair)
{
	const struct mpath_path *path;
	unsigned int paths = 0;

	list_for_each_entry(path, &pair->paths, entry)
		paths += path->listed;
	return paths;
}

/* An address is reached through one port, so one note covers the ports that do not reach it. */
static int emit_unreached(char *page, int at, const struct mpath_pair *pair)
{
	const struct mpath_pair *other, *first = NULL;
	const char *cause = "no allowed port has a route to it";

	mpath_for_each_pair(other, pair->group) {
		if (other->endpoint != pair->endpoint || !other->wanted)
			continue;
		if (listed_paths(other))
			return at;
		first = first ?: other;
		if (!other->surveyed)
			cause = "resolving its address";
		else if (other->error == -EHOSTUNREACH)
			cause = "its address does not resolve on any RDMA port";
		else if (other->error == -EADDRNOTAVAIL)
			cause = "its src is on no RDMA port";
	}
	return pair != first ? at :
	       at + sysfs_emit_at(page, at, "no-route %s: %s\n", pair->to, cause);
}

static int emit_ip_notes(char *page, int at, const struct mpath_pair *pair)
{
	if (!listed_paths(pair))
		return emit_unreached(page, at, pair);
	if (!mpath_port_up(pair->port))
		return emit_note(page, at, "port-down", pair, "the local port is not active");
	if (pair->failing)
		return emit_note(page, at, "no-login", pair, pair->login.why.text);
	return at;
}

static int emit_pair_notes(char *page, int at, const struct mpath_pair *pair, bool lacking)
{
	unsigned int paths = listed_paths(pair);

	if (ib_mpath_by_ip(pair->endpoint))
		return emit_ip_notes(page, at, pair);
	if (!mpath_port_up(pair->port))
		return emit_note(page, at, "port-down", pair, "the local port is not active");
	if (!paths)
		return emit_note(page, at, "no-path", pair,
				 pair->surveyed ? sa_trouble(pair->error) : "asking the SA");
	if (pair->error)
		at = emit_note(page, at, "stale", pair, sa_trouble(pair->error));
	else if (pair->trace_error)
		at = emit_note(page, at, "untraced", pair, sa_trouble(pair->trace_error));
	if (pair->failing)
		at = emit_note(page, at, "no-login", pair, pair->login.why.text);
	if (pair->no_alternate)
		at = emit_note(page, at, "alternate-refused", pair, pair->alternate.why.text);
	if (lacking && paths == 1 && !pair->lmc)
		at = emit_note(page, at, "lmc-zero", pair, "LMC is 0, so there is only one path");
	return at;
}

/* Planned without an alternate, and not because it may not have one. */
static bool found_no_alternate(const struct mpath_lane *lane)
{
	return lane->planned && !lane->alternate && !lane->primary->pair->no_alternate &&
	       mpath_tunable(lane->group, IB_MPATH_APM) && !mpath_by_ip(lane->primary);
}

static bool any_by_ip(const struct ib_mpath_group *group)
{
	unsigned int i;

	for (i = 0; i < group->nr_endpoints; i++)
		if (ib_mpath_by_ip(group->endpoints[i]))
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
	if (!cause && provable && has_stranger(group, provable))
		cause = "the target's adapters are not known to be on one host";
	return cause;
}

int mpath_show_fence_proof(struct ib_mpath_group *group, char *page)
{
	bool some;
	const char *cause = timed_hold_cause(group, &some);

	return sysfs_emit(page, "%s\n", !some ? "none" : cause ? "partial" : "cm");
}

/* One line for each thing that costs redundancy: a code, then the details. */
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

	if (list_empty(&group->pairs))
		at += sysfs_emit_at(page, at, "no-port no %s port matches ports=%s\n",
				    any_by_ip(group) ? "RDMA" : "InfiniBand", group->config.ports);
	if (!mpath_tunable(group, IB_MPATH_APM))
		at += sysfs_emit_at(page, at, "apm-off no lane gets an alternate\n");
	if (!mpath_tunable(group, IB_MPATH_TRACE_ROUTES))
		at += sysfs_emit_at(page, at, "tracing-off routes are not traced\n");
	if (any_by_ip(group))
		at += sysfs_emit_at(page, at, "by-ip lanes by IP have no alternate or known route\n");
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
		if (found_no_alternate(lane))
			at += sysfs_emit_at(page, at,
					    "no-alternate lane%u has no other route to take\n",
					    lane->public.id);
	}
	return at;
}
