/* SPDX-License-Identifier: GPL-2.0-only */
/* An ib_cm connection. It begins with a lane, and stays until the target has let go of it. */
#ifndef MPATH_CM_H
#define MPATH_CM_H

#include "lane.h"

#define MPATH_HOST_ADAPTERS	8
#define MPATH_NO_QPN		(IB_MULTICAST_QPN - 1)	/* the last that an adapter would use */

/* Bits of connection->flags, which its event handler sets. */
enum {
	MPATH_CM_DREQ,			/* one has arrived, so the cm_id would deliver a DREP */
	MPATH_CM_DEAF,			/* it has left the states in which it would */
	MPATH_CM_DREP,
	MPATH_CM_IDLE,			/* it may send another REQ ... */
	MPATH_CM_REP,			/* ... and that has its answer */
	MPATH_CM_TARGET_LEFT,		/* it sent a DREQ or a REJ */
};

struct mpath_connection {
	struct rcu_head rcu;
	unsigned long flags;
	__be64 own_tid;			/* of any message that we send to ourselves */

	spinlock_t lock;		/* whom the cm_id's events may reach: */
	struct mpath_lane *lane;
	struct ib_mpath_group *group;

	/* The handler writes these before the flag of their event. */
	__be32 local_id;
	__be32 remote_id;
	u32 remote_qpn;
	u64 target_guid;		/* of its adapter */
	__be64 drep_tid;

	/* The worker's. */
	struct ib_cm_id *cm_id;
	struct mpath_port *port;	/* of its last REQ; held for as long as the cm_id */
	__be64 local_guid;		/* of our adapter */
	bool translated;		/* the target knows it by an ID of that adapter's */
	u32 local_qpn;
	u64 host;			/* one number for each known host; 0 until it is up */
	u64 adapters[MPATH_HOST_ADAPTERS];	/* of that host, as its lane closed; or 0 */
	struct list_head group_entry;	/* while it has a group */
	struct list_head entry;		/* while it is closing */
	unsigned long next_dreq;
	unsigned int dreqs;
	bool orderly;			/* it went with its group, over a path that worked */
};

/* Where a CM message goes: along a connected lane's path, or back to that lane's own port. */
struct mpath_cm_route {
	struct mpath_port *port;
	struct sa_path_rec record;
	const struct ib_gid_attr *source;	/* on Ethernet; it lasts as long as the lane */
};

/* rxe never recovers from a MAD that it cannot send. */
static inline bool mpath_port_may_send(const struct mpath_port *port)
{
	return mpath_port_is_ib(port) || mpath_port_up(port);
}

static inline bool mpath_connection_may_send(const struct mpath_connection *conn)
{
	return mpath_port_may_send(conn->port);
}

/* From now on ib_cm's own messages go to a QP that drops them, or before a REP to none. */
static inline void mpath_connection_misdirect(struct mpath_connection *conn)
{
	conn->cm_id->remote_cm_qpn = conn->remote_qpn ?: MPATH_NO_QPN;
}

/* cm_mad.c */
void mpath_cm_route(const struct mpath_lane *via, bool loop, struct mpath_cm_route *route);
bool mpath_cm_may_loop(const struct mpath_lane *via);
void mpath_cm_send_drep(const struct mpath_connection *conn, const struct mpath_lane *via);
void mpath_cm_send_dreq(const struct mpath_connection *conn, const struct mpath_lane *via);
void mpath_cm_send_poll(const struct mpath_connection *conn, const struct mpath_lane *via,
			__be64 tid);
void mpath_cm_loop(const struct mpath_connection *conn, const struct mpath_lane *via,
		   __be16 attribute);

/* connect_ib.c */
int mpath_connection_create(struct mpath_lane *lane);
int mpath_connection_request(struct mpath_lane *lane, struct ib_cm_req_param *req);
int mpath_connection_qp_attr(struct mpath_lane *lane, struct ib_qp_attr *attr, int *mask);
int mpath_connection_confirm(struct mpath_lane *lane);
void mpath_connection_linger(struct mpath_lane *lane);
void mpath_connection_disconnect(struct mpath_lane *lane);
void mpath_connection_leave(struct mpath_lane *lane);

/* closing.c */
void mpath_connection_assign(struct mpath_connection *conn, struct ib_mpath_group *group);
struct mpath_connection *mpath_connection_take(struct mpath_lane *lane);
void mpath_connection_drop_id(struct mpath_connection *conn);
void mpath_connection_end(struct mpath_connection *conn);
void mpath_connection_close(struct mpath_connection *conn, unsigned long delay);
struct mpath_lane *mpath_lane_to_host(struct ib_mpath_group *group, u64 target_guid, u64 host);
struct mpath_lane *mpath_find_relay(struct ib_mpath_group *group,
				    const struct mpath_connection *conn);
void mpath_closing_update(struct ib_mpath_group *group);

#endif /* MPATH_CM_H */
