// SPDX-License-Identifier: GPL-2.0-only
/*
 * The connections of closed lanes. Each stays until its proof is over, and until
 * the target has been told to free it: ib_srpt never notices a dead QP by itself.
 * One whose proof is still wanted when its group goes is an orphan, and waits for
 * the next group that reaches its target.
 */
#include "mpath.h"

#define BLIND_ROUNDS	3		/* of DREQs, once no answer can be heard */
#define MAX_REMAINS	64		/* in a group, proofs aside */

static void sweep_orphans(struct work_struct *work);

static LIST_HEAD(orphans);
static DEFINE_MUTEX(orphans_mutex);	/* taken inside a group's mutex */
static DECLARE_WORK(sweeper, sweep_orphans);

/* An active lane to that adapter, or to that host. Any other might lead to an HA partner. */
struct mpath_lane *mpath_find_carrier(struct ib_mpath_group *group, u64 target_guid, u64 host)
{
	struct mpath_lane *lane;

	list_for_each_entry_reverse(lane, &group->lanes, entry)
		if (READ_ONCE(lane->state) == MPATH_ACTIVE && lane->conn &&
		    (lane->conn->host == host ||
		     (target_guid && lane->conn->target_guid == target_guid)))
			return lane;
	return NULL;
}

static void discard(struct mpath_connection *conn)
{
	list_del(&conn->entry);
	mpath_connection_end(conn);
}

static void sweep_orphans(struct work_struct *work)
{
	struct mpath_connection *conn, *next;

	mutex_lock(&orphans_mutex);
	list_for_each_entry_safe(conn, next, &orphans, entry)
		if (!ib_mpath_proof_wanted(&conn->proof) || READ_ONCE(conn->port->leaving))
			discard(conn);
	mutex_unlock(&orphans_mutex);
}

/* From any context: an orphan may have lost its last user, or its adapter. */
void mpath_orphans_sweep(void)
{
	queue_work(mpath_wq, &sweeper);
}

static void orphan(struct mpath_connection *conn)
{
	conn->carrier.lane = NULL;
	mpath_connection_assign(conn, NULL);
	mutex_lock(&orphans_mutex);
	list_move_tail(&conn->entry, &orphans);
	mutex_unlock(&orphans_mutex);
	mpath_orphans_sweep();
}

static void adopt_orphans(struct ib_mpath_group *group)
{
	struct mpath_connection *conn, *next;

	mutex_lock(&orphans_mutex);
	list_for_each_entry_safe(conn, next, &orphans, entry) {
		if (!mpath_find_carrier(group, conn->target_guid, conn->host))
			continue;
		mpath_connection_assign(conn, group);
		list_move_tail(&conn->entry, &group->remains);
	}
	mutex_unlock(&orphans_mutex);
}

/* The lane is about to be freed. */
void mpath_remains_take(struct mpath_lane *lane)
{
	struct mpath_path *path = mpath_lane_path(lane);
	struct ib_mpath_group *group = lane->group;
	struct mpath_connection *conn;

	list_for_each_entry(conn, &group->remains, entry)
		if (conn->carrier.lane == lane)
			conn->carrier.lane = NULL;

	conn = lane->conn;
	lane->conn = NULL;
	if (!conn)
		return;
	if (!conn->host) {
		mpath_connection_end(conn);
		return;
	}
	mpath_connection_assign(conn, group);
	conn->closed_at = jiffies;
	conn->next_round = jiffies + HZ / 4;
	list_add_tail(&conn->entry, &group->remains);

	if (conn->scouted_host)
		mpath_scout_closed(conn, path->pair);
	/* A target that is shutting down waits for this, and leaves us no carrier. */
	else if (conn->proving && mpath_port_up(path->pair->port))
		mpath_cm_dismiss(conn, path);
}

/* Returns false once there is nothing more to tell the target. */
static bool take_leave(struct mpath_connection *conn)
{
	struct mpath_lane *carrier;

	if (conn->cm_id && (test_bit(MPATH_CM_DEAF, &conn->facts) ||
			    READ_ONCE(conn->port->leaving)))
		mpath_connection_drop_id(conn);
	if (test_bit(MPATH_CM_DREP, &conn->facts) || test_bit(MPATH_CM_TARGET_LEFT, &conn->facts))
		return false;

	carrier = mpath_find_carrier(conn->group, conn->target_guid, conn->host);
	if (!carrier || !mpath_due(conn->group, conn->next_round))
		return true;
	mpath_cm_disconnect(conn, mpath_lane_path(carrier));
	conn->next_round = jiffies + HZ;
	mpath_wake_at(conn->group, conn->next_round);
	return conn->cm_id || ++conn->blind_rounds < BLIND_ROUNDS;
}

/* The cm_id cannot outlive its adapter. */
static bool out_of_grace(struct mpath_connection *conn)
{
	if (!READ_ONCE(conn->port->leaving))
		return false;
	if (!conn->grace_running)
		conn->grace_ends = jiffies + MPATH_REMOVAL_GRACE +
				   min_t(long, conn->timewait, 2 * HZ);
	conn->grace_running = true;
	return !ib_mpath_stripe_set(conn->group) || mpath_due(conn->group, conn->grace_ends);
}

static bool prove(struct mpath_connection *conn)
{
	if ((ib_mpath_proof_wanted(&conn->proof) || conn->scouted_host) &&
	    mpath_proof_advance(conn) && !out_of_grace(conn))
		return true;

	if (ib_mpath_proof_wanted(&conn->proof) && !conn->proof.given)
		mpath_proof_abandon(conn);
	/* Whatever has been heard was no answer to a true DREQ. */
	mpath_connection_drop_id(conn);
	conn->facts = 0;
	conn->proving = false;
	conn->carrier.lane = NULL;
	conn->next_round = jiffies;
	return !conn->proof.given && take_leave(conn);
}

void mpath_remains_update(struct ib_mpath_group *group)
{
	struct mpath_connection *conn, *next;
	unsigned int count = 0;

	if (!group->closing)
		adopt_orphans(group);

	list_for_each_entry_safe_reverse(conn, next, &group->remains, entry) {
		if (group->closing && conn->proving && ib_mpath_proof_wanted(&conn->proof))
			orphan(conn);
		else if (group->closing)
			discard(conn);
		else if (conn->proving ? !prove(conn) : !take_leave(conn) || ++count > MAX_REMAINS)
			discard(conn);
	}
}
