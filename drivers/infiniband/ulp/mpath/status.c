// SPDX-License-Identifier: GPL-2.0-only
/* What a group can survive, and where its paths lead. All under the group's mutex. */
#include <linux/string_helpers.h>

#include "mpath.h"
#include "sa/sa.h"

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

/* Once the group has settled; or after a second, since one with no lane never does. */
void mpath_report_redundancy(struct ib_mpath_group *group)
{
	enum mpath_redundancy now = mpath_redundancy(group);
	char level[32], was[32], *variables[] = { level, was, NULL };

	if (!group->redundancy_differs)
		group->differs_since = jiffies;
	group->redundancy_differs = now != group->reported && !group->closing;
	if (!group->redundancy_differs ||
	    (!group->settled && !mpath_due(group, group->differs_since + HZ)))
		return;

	mpath_info(group, "redundancy is now %s\n", mpath_redundancy_name(now));
	snprintf(level, sizeof(level), "REDUNDANCY=%s", mpath_redundancy_name(now));
	snprintf(was, sizeof(was), "REDUNDANCY_WAS=%s", mpath_redundancy_name(group->reported));
	kobject_uevent_env(&group->dev.kobj, KOBJ_CHANGE, variables);
	group->reported = now;
	group->redundancy_differs = false;
}

/* Ends a line with a description, as printable ASCII whatever its owner put in it. */
int mpath_emit_description(char *page, int at, const char *description, size_t max)
{
	char text[4 * IB_DEVICE_NODE_DESC_MAX];
	int len = string_escape_str(description, text, sizeof(text),
				    ESCAPE_HEX | ESCAPE_NAP | ESCAPE_APPEND, "\\");

	return sysfs_emit_at(page, at, " %.*s\n", (int)min_t(size_t, len, max), text);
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
			at += mpath_emit_description(page, at, part->node->description, SIZE_MAX);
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
		at += mpath_emit_description(page, at, hop->node->description, SIZE_MAX);
	}
	return at;
}

int mpath_show_path(const struct mpath_path *path, char *page)
{
	const struct mpath_pair *pair = path->pair;
	int at;

	at = sysfs_emit(page, "port %s:%u\n", dev_name(&pair->port->device->dev), pair->port->num);
	if (mpath_by_ip(pair))
		at += sysfs_emit_at(page, at, "endpoint %s\nsource %pISc\n", pair->to,
				    &pair->way.source);
	else
		at += sysfs_emit_at(page, at, "endpoint %pI6\n", &pair->way.gid);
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
