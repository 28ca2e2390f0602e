// SPDX-License-Identifier: GPL-2.0-only
/*
 * The connections of closed lanes. A target may never notice a dead QP by itself, and ib_cm
 * would send its DREQ down the dead path. So each stays until the target has been told over
 * a live lane's path: its relay lane.
 */
#include "cm.h"

#define BLIND_DREQS	3		/* once no answer can be heard */
#define MAX_CLOSING	64		/* in a group */

/* From now on its events reach no lane, and wake this group, if any. */
void mpath_connection_assign(struct mpath_connection *conn, struct ib_mpath_group *group)
{
	spin_lock_irq(&conn->lock);
	conn->lane = NULL;
	conn->group = group;
	spin_unlock_irq(&conn->lock);
}
EXPORT_SYMBOL_GPL(mpath_connection_assign);

void mpath_connection_drop_id(struct mpath_connection *conn)
{
	if (!conn->cm_id)
		return;
	ib_destroy_cm_id(conn->cm_id);
	conn->cm_id = NULL;
	mpath_port_put(conn->port);
	conn->port = NULL;
}
EXPORT_SYMBOL_GPL(mpath_connection_drop_id);

void mpath_connection_end(struct mpath_connection *conn)
{
	mpath_connection_assign(conn, NULL);
	mpath_connection_drop_id(conn);
	kfree_rcu(conn, rcu);
}
EXPORT_SYMBOL_GPL(mpath_connection_end);

/* Takes over a connection that has no lane any more. The first DREQ goes after @delay. */
void mpath_connection_close(struct mpath_connection *conn, struct ib_mpath_group *group,
			    unsigned long delay)
{
	lockdep_assert_held(&group->mutex);
	if (!conn->host) {
		mpath_connection_end(conn);
		return;
	}
	mpath_connection_assign(conn, group);
	conn->next_dreq = jiffies + delay;
	list_add_tail(&conn->entry, &to_lanes(group)->closing);
}
EXPORT_SYMBOL_GPL(mpath_connection_close);

/* An active lane to that adapter, or to that host. Any other might lead to an HA partner. */
struct mpath_lane *mpath_find_relay(struct ib_mpath_group *group, u64 target_guid, u64 host)
{
	struct mpath_lane *lane;

	lockdep_assert_held(&group->mutex);
	list_for_each_entry_reverse(lane, &to_lanes(group)->list, entry)
		if (mpath_lane_active(lane) && lane->cm.conn &&
		    (lane->cm.conn->host == host ||
		     (target_guid && lane->cm.conn->target_guid == target_guid)))
			return lane;
	return NULL;
}
EXPORT_SYMBOL_GPL(mpath_find_relay);

/* Returns false once there is nothing more to tell the target. */
static bool disconnect(struct mpath_connection *conn)
{
	struct mpath_lane *relay;
	struct mpath_path *path;

	if (conn->cm_id && (test_bit(MPATH_CM_DEAF, &conn->flags) ||
			    READ_ONCE(conn->port->leaving)))
		mpath_connection_drop_id(conn);
	if (test_bit(MPATH_CM_DREP, &conn->flags) || test_bit(MPATH_CM_TARGET_LEFT, &conn->flags))
		return false;

	relay = mpath_find_relay(conn->group, conn->target_guid, conn->host);
	if (!relay || !mpath_due(conn->group, conn->next_dreq))
		return true;
	path = mpath_lane_path(relay);
	mpath_cm_send_drep(conn, path);
	mpath_cm_send_dreq(path->pair->port, &path->record, conn->local_id, conn->remote_id,
			   conn->remote_qpn, 0);
	conn->next_dreq = jiffies + HZ;
	mpath_wake_at(conn->group, conn->next_dreq);
	return conn->cm_id || ++conn->blind_dreqs < BLIND_DREQS;
}

void mpath_closing_update(struct ib_mpath_group *group)
{
	struct mpath_connection *conn, *next;
	unsigned int count = 0;

	list_for_each_entry_safe_reverse(conn, next, &to_lanes(group)->closing, entry) {
		if (group->closing || !disconnect(conn) || ++count > MAX_CLOSING) {
			list_del(&conn->entry);
			mpath_connection_end(conn);
		}
	}
}
