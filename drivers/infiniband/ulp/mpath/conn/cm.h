/* SPDX-License-Identifier: GPL-2.0-only */
/* An ib_cm connection. It begins with a lane, and stays until the target has let go of it. */
#ifndef MPATH_CM_H
#define MPATH_CM_H

#include "lane.h"

/* Bits of connection->flags, which its event handler sets. */
enum {
	MPATH_CM_DREQ,			/* one has arrived, so the cm_id would deliver a DREP */
	MPATH_CM_DEAF,			/* it will never deliver one again */
	MPATH_CM_DREP,
	MPATH_CM_TARGET_LEFT,		/* it sent a DREQ or a REJ */
};

struct mpath_connection {
	struct rcu_head rcu;
	unsigned long flags;
	__be64 own_tid;			/* of any DREQ that we send to ourselves */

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
	struct mpath_port *port;	/* held for as long as the cm_id */
	u32 local_qpn;
	u64 host;			/* one number for each known host; 0 until it is up */
	struct list_head entry;
	unsigned long next_dreq;
	unsigned int blind_dreqs;
};

/* cm_mad.c */
struct ib_mad_send_buf *mpath_cm_mad(struct mpath_port *port, struct sa_path_rec *record,
				     __be16 attribute, __be32 from, __be32 to);
void mpath_cm_post(struct ib_mad_send_buf *msg);
void mpath_cm_send_dreq(struct mpath_port *port, struct sa_path_rec *record, __be32 from, __be32 to,
			u32 qpn, __be64 tid);
void mpath_cm_send_drep(const struct mpath_connection *conn, struct mpath_path *path);

/* closing.c */
void mpath_connection_assign(struct mpath_connection *conn, struct ib_mpath_group *group);
void mpath_connection_drop_id(struct mpath_connection *conn);
void mpath_connection_end(struct mpath_connection *conn);
void mpath_connection_close(struct mpath_connection *conn, struct ib_mpath_group *group,
			    unsigned long delay);
struct mpath_lane *mpath_find_relay(struct ib_mpath_group *group, u64 target_guid, u64 host);
void mpath_closing_update(struct ib_mpath_group *group);

#endif /* MPATH_CM_H */
