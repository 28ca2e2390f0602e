// SPDX-License-Identifier: GPL-2.0-only
/*
 * Which target adapters belong to one host. A dead adapter's proofs must come
 * through another, and an HA partner, which exports the same disks under the same
 * names, would give false ones. So a scout logs in to one adapter and is dismissed
 * through the other: if the first then forgets it, the two share a CM.
 */
#include <linux/random.h>

#include "mpath.h"

#define FIRST_SCOUT_PAUSE_MS	5000
#define LAST_SCOUT_PAUSE_MS	3600000

/* For a lane that has just connected. An adapter whose lanes had all gone may have moved. */
void mpath_host_find(struct mpath_lane *lane)
{
	static atomic64_t last_host;
	struct mpath_connection *conn = lane->conn;
	struct mpath_lane *other;

	mpath_for_each_lane(other, lane->group) {
		if (other != lane && other->conn && mpath_state_watched(READ_ONCE(other->state)) &&
		    conn->target_guid && other->conn->target_guid == conn->target_guid) {
			conn->host = other->conn->host;
			return;
		}
	}
	conn->host = atomic64_inc_return(&last_host);
	if (!lane->scouted_host)
		lane->group->scouts.ms = 0;
}

/* Its carrier shares its port, so whatever makes the target close the one closes the other. */
void mpath_scout_closed(struct mpath_connection *scout, const struct mpath_pair *pair)
{
	struct mpath_lane *lane;

	mpath_for_each_lane(lane, scout->group)
		if (READ_ONCE(lane->state) == MPATH_ACTIVE && lane->primary->pair == pair &&
		    lane->conn->host == scout->host)
			mpath_proof_carry(scout, lane);
}

void mpath_scout_succeeded(struct mpath_connection *scout)
{
	struct ib_mpath_group *group = scout->group;
	struct mpath_lane *lane = mpath_find_carrier(group, 0, scout->scouted_host);
	struct mpath_connection *conn;

	if (!lane)
		return;
	mpath_info(group, "target adapters 0x%016llx and 0x%016llx are on one host\n",
		   scout->target_guid, lane->conn->target_guid);
	mpath_for_each_lane(lane, group)
		if (lane->conn && lane->conn->host == scout->scouted_host)
			lane->conn->host = scout->host;
	list_for_each_entry(conn, &group->remains, entry)
		if (conn->host == scout->scouted_host)
			conn->host = scout->host;
	group->scouts.ms = 0;
}

static bool scout_is_out(struct ib_mpath_group *group)
{
	struct mpath_connection *conn;
	struct mpath_lane *lane;

	mpath_for_each_lane(lane, group)
		if (lane->scouted_host)
			return true;
	list_for_each_entry(conn, &group->remains, entry)
		if (conn->proving && conn->scouted_host)
			return true;
	return false;
}

/* One at random, of the planned lanes that could give a proof and lead to no such host. */
static struct mpath_lane *any_lane(struct ib_mpath_group *group, u64 but_host)
{
	struct mpath_lane *lane, *chosen = NULL;
	unsigned int seen = 0;

	mpath_for_each_lane(lane, group)
		if (lane->planned && READ_ONCE(lane->state) == MPATH_ACTIVE &&
		    !mpath_proof_lacking(lane) && !lane->offered && lane->conn->target_guid &&
		    lane->conn->host != but_host && get_random_u32() % ++seen == 0)
			chosen = lane;
	return chosen;
}

/* Sends a scout if one is due. Says whether one is out, or about to be. */
bool mpath_scout(struct ib_mpath_group *group)
{
	struct mpath_lane *from = any_lane(group, 0), *other, *scout;

	if (scout_is_out(group))
		return true;
	other = from ? any_lane(group, from->conn->host) : NULL;
	if (!other || (group->scouts.ms && !mpath_due(group, group->scouts.until)))
		return false;
	if (!mpath_may_log_in(from->primary->pair))
		return true;

	/* A lost message looks like two hosts, so the question is asked again, ever more rarely. */
	mpath_back_off(&group->scouts, FIRST_SCOUT_PAUSE_MS, LAST_SCOUT_PAUSE_MS, "");
	scout = mpath_lane_open(group, from->primary, NULL);
	if (scout)
		scout->scouted_host = other->conn->host;
	return true;
}
