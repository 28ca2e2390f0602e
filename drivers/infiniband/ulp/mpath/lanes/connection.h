/* SPDX-License-Identifier: GPL-2.0-only */
/* An ib_cm connection. It begins with a lane, and stays until the target has let go of it. */
#ifndef MPATH_CONNECTION_H
#define MPATH_CONNECTION_H

#include <linux/refcount.h>
#include <rdma/ib_cm.h>

#include "paths/pair.h"

#define MPATH_REMOVAL_GRACE (2 * HZ)	/* that an adapter's removal waits for proofs */

struct mpath_lane;

struct ib_mpath_proof {
	refcount_t users;		/* whoever seeks it, and the consumer's records */
	struct rcu_head rcu;
	bool given;
	bool asking;			/* a consumer that seeks it says so */
	bool left_busy;			/* we can ask no more, and that was its last word */
	unsigned long wanted_since;
	/* In jiffies; long ago at first. */
	unsigned long asked_at;
	unsigned long busy_at;		/* the target last showed that it still has the lane */
};

/* Bits of connection->facts. */
enum {
	MPATH_CM_LISTENING,		/* the cm_id would deliver a DREP */
	MPATH_CM_KNOCKED,		/* and does so for as long as we like */
	MPATH_CM_DEAF,			/* it never will again */
	MPATH_CM_DREP,
	MPATH_CM_TARGET_LEFT,		/* it sent a DREQ or a REJ */
};

/* The live lane whose path the polls take. */
struct mpath_carrier {
	struct mpath_lane *lane;
	struct mpath_path *path;
	__be64 tid;			/* of every poll on this path */
	unsigned long since;
	bool asked;			/* for a probe that comes after ... */
	unsigned int probes;		/* ... this many */
};

struct mpath_connection {
	struct ib_mpath_proof proof;	/* first, since its last user frees it all */
	struct ib_cm_id *cm_id;
	struct mpath_port *port;	/* held for as long as the cm_id */
	unsigned long facts;
	__be64 drep_tid;
	__be64 knock_tid;

	spinlock_t lock;		/* whom the cm_id's events may reach: */
	struct mpath_lane *lane;
	struct ib_mpath_group *group;

	/* From the REP. */
	__be32 local_id;
	__be32 remote_id;
	u32 local_qpn;
	u32 remote_qpn;
	u64 target_guid;		/* of its adapter */

	/* The worker's. */
	struct list_head entry;
	u64 host;			/* one number for each known host; 0 until it is up */
	u64 scouted_host;		/* for a scout, the host that may be the same */
	unsigned long timewait;		/* the target's, in jiffies */
	bool proving;
	struct mpath_carrier carrier;
	unsigned long closed_at;
	unsigned long next_round;
	unsigned int blind_rounds;
	bool grace_running;		/* its adapter is leaving, and waits ... */
	unsigned long grace_ends;	/* ... until then */
};

/* connect_ib.c */
void mpath_connection_drop_id(struct mpath_connection *conn);
void mpath_connection_end(struct mpath_connection *conn);
void mpath_connection_assign(struct mpath_connection *conn, struct ib_mpath_group *group);

/* cm_mad.c */
void mpath_cm_disconnect(const struct mpath_connection *conn, struct mpath_path *path);
void mpath_cm_dismiss(const struct mpath_connection *conn, struct mpath_path *path);
void mpath_cm_poll(const struct mpath_connection *conn, struct mpath_path *path, __be64 tid);
void mpath_cm_knock(const struct mpath_connection *conn, struct mpath_path *path);
__be64 mpath_cm_tid(const struct ib_cm_event *event);

/* remains.c */
void mpath_remains_take(struct mpath_lane *lane);
void mpath_remains_update(struct ib_mpath_group *group);
void mpath_orphans_sweep(void);
struct mpath_lane *mpath_find_carrier(struct ib_mpath_group *group, u64 target_guid, u64 host);

/* proof.c */
void mpath_proof_carry(struct mpath_connection *conn, struct mpath_lane *lane);
void mpath_proof_count(struct ib_mpath_group *group, unsigned long since);
void mpath_proof_abandon(struct mpath_connection *conn);
bool mpath_proof_advance(struct mpath_connection *conn);
const char *mpath_proof_lacking(const struct mpath_lane *lane);

/* scout.c */
void mpath_host_find(struct mpath_lane *lane);
void mpath_scout_closed(struct mpath_connection *scout, const struct mpath_pair *pair);
void mpath_scout_succeeded(struct mpath_connection *conn);
bool mpath_scout(struct ib_mpath_group *group);

#endif /* MPATH_CONNECTION_H */
