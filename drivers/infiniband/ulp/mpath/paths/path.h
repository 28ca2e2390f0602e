/* SPDX-License-Identifier: GPL-2.0-only */
/* One path of a pair. All of this is the worker's, unless it says otherwise. */
#ifndef MPATH_PATH_H
#define MPATH_PATH_H

#include <linux/jhash.h>

#include "pair.h"

enum mpath_health {
	MPATH_UP,
	MPATH_HELD,			/* works again; may be an alternate, not yet a primary */
	MPATH_DOWN,
};

struct mpath_path {
	struct list_head entry;
	struct mpath_pair *pair;
	u16 slid;
	u16 dlid;
	u16 pkey_index;
	struct sa_path_rec record;
	struct mpath_route route;
	int mbps;
	unsigned int users;		/* lanes, and the plan */
	bool listed;			/* in the SA's last answer */

	enum mpath_health health;	/* the watchdog reads this too */
	unsigned int flaps;
	unsigned long since;		/* its health last changed */

	bool hot;			/* it crosses what made a lane slow */
	unsigned long hot_until;

	struct ib_mad_send_buf *ping;	/* in flight */
	unsigned long ping_due;
	bool ping_wanted;
	bool in_sweep;
	bool ping_answered;		/* these two under group->lock */
	bool ping_over;
};

/* RoCE or iWARP. It has no LIDs, route or alternate, and only a login shows whether it works. */
static inline bool mpath_on_ethernet(const struct mpath_path *path)
{
	return !mpath_port_is_ib(path->pair->port);
}

/* Of the target's port; 0 on Ethernet. */
static inline u64 mpath_path_guid(const struct mpath_path *path)
{
	return mpath_on_ethernet(path) ? 0 : be64_to_cpu(path->record.dgid.global.interface_id);
}

static inline bool mpath_path_offered(const struct mpath_path *path)
{
	return path->listed && path->pair->wanted && mpath_port_up(path->pair->port);
}

/* Breaks ties, so that hosts do not all choose alike. */
static inline u32 mpath_path_hash(const struct mpath_path *path)
{
	u64 guid = path->pair->port->guid;

	return jhash_3words(path->slid << 16 | path->dlid, guid, guid >> 32, 0);
}

/* pair.c */
void mpath_path_parts(const struct mpath_path *path, struct mpath_parts *parts);

/* health.c */
void mpath_health_update(struct ib_mpath_group *group);
void mpath_health_blame(struct mpath_path *path);
void mpath_health_proven(struct mpath_path *path);
void mpath_health_doubt(struct mpath_path *path);
void mpath_health_sweep(struct ib_mpath_group *group);
unsigned int mpath_health_count(struct ib_mpath_group *group, enum mpath_health health);
bool mpath_carries_active_lane(const struct mpath_path *path);
bool mpath_health_all_down(struct ib_mpath_group *group);
bool mpath_health_releasing(struct ib_mpath_group *group);
bool mpath_health_sweeping(struct ib_mpath_group *group);
const char *mpath_health_name(enum mpath_health health);
void mpath_ping_sent(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc);
void mpath_ping_received(struct ib_mad_agent *agent, struct ib_mad_send_buf *msg,
			 struct ib_mad_recv_wc *wc);

/* heat.c */
void mpath_heat_update(struct ib_mpath_group *group);

/* plan.c */
bool mpath_path_eligible(const struct mpath_path *path);
bool mpath_path_avoided(const struct mpath_path *path);
void mpath_plan_update(struct ib_mpath_group *group);

#endif /* MPATH_PATH_H */
