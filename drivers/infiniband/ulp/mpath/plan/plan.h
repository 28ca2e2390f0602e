/* SPDX-License-Identifier: GPL-2.0-only */
/* The lanes that should exist, and the worker's steps towards them. Under the group's mutex. */
#ifndef MPATH_PLAN_H
#define MPATH_PLAN_H

#include <linux/kobject.h>

#include "../monitor/monitor.h"

#define MPATH_DRAIN_NAME_SIZE (IB_DEVICE_NAME_MAX + sizeof(":255"))

/* Something that lanes keep away from: GUID, SWITCH-GUID:PORT, DEVICE or DEVICE:PORT. */
struct mpath_drain {
	char name[MPATH_DRAIN_NAME_SIZE];	/* in one spelling; a lasting name, once known */
	u64 guid;				/* 0 for a local device */
	u8 port;				/* 0 for all */
	char description[IB_DEVICE_NODE_DESC_MAX + 1];	/* untrusted; empty if unknown */
	char last_name[MPATH_DRAIN_NAME_SIZE];	/* of a local device, when it was last there */
};

/* What the event log has been told. */
struct mpath_history {
	bool connected;
	unsigned int paths_down;	/* the most that were silent ... */
	unsigned int paths;		/* ... of so many ... */
	unsigned long paths_since;	/* ... since the first was */
	unsigned long port_up_at;	/* or 0 */
	struct list_head crossed;	/* cables.c's */
	unsigned int nr_crossed;
};

/* A group's part of its target's budget of lanes. */
struct mpath_claim {
	struct list_head entry;		/* these four under claims_mutex too */
	unsigned int lanes;
	unsigned int nr_ports;
	u64 ports[IB_MPATH_LANE_INDEXES];
	unsigned int copies;
	unsigned int granted;		/* lanes, when the target refused another; or 0 */
	unsigned long granted_until;
};

struct mpath_plan {
	struct mpath_monitor monitor;
	struct mpath_history history;
	struct mpath_planned {		/* each holds its paths */
		struct mpath_path *primary;
		struct mpath_path *alternate;
	} lanes[IB_MPATH_MAX_LANES];
	unsigned int nr_lanes;
	unsigned int selected;		/* the first so many, which are then repeated ... */
	unsigned int copies;		/* ... to make this many of each */
	struct mpath_claim claim;
	struct ib_mpath_demand demand;
	unsigned long preferred;	/* the endpoints that its needs have singled out */
	bool falls_short;		/* of those needs */
	bool all_late;
	unsigned long all_late_since;
	struct mpath_backoff hot;	/* how long slow paths are avoided */
	bool has_settled;
	bool booked;			/* it has a turn ... */
	unsigned long turn;		/* ... which comes then */
	unsigned int orphan_migrations;	/* of closed lanes, until one inherits them */
	unsigned long lanes_lost;
	struct mpath_parts parts;	/* these two are scratch; too large for the stack */
	struct mpath_parts suspects;
};

/* How far the worker has followed a lane's death. It only advances, in follow_death(). */
enum mpath_teardown {
	MPATH_TEARDOWN_NONE,
	MPATH_TEARDOWN_NOTED,		/* its cause has been acted on */
	MPATH_TEARDOWN_RELEASED,	/* another lane may have its index */
};

/* How far it has followed a migration. */
enum mpath_migration {
	MPATH_MIGRATION_NONE,
	MPATH_MIGRATION_UNHEARD,
	MPATH_MIGRATION_OVER,
};

struct mpath_managed {
	struct mpath_watched watched;
	struct kobject kobj;
	bool planned;
	bool stale;			/* the target knew its QP number */
	bool hot;			/* its path was found slow, and was last seen so */
	unsigned long opened;
	unsigned long next_check;	/* of its path, by a ping or for its MTU */
	bool late;
	unsigned long late_since;
	unsigned long next_ping;	/* while it is silent */
	unsigned int migrations;	/* with those of the lanes that it replaced */
	u64 counted;			/* of its bytes, those that its paths have */
	enum mpath_migration migration;
	enum mpath_teardown teardown;
	unsigned long died_at;
	u8 hook_data[] __aligned(8);
};

#define to_plan(ptr) container_of(ptr, struct mpath_plan, monitor.stripe.lanes.paths.group)
#define to_managed(ptr) container_of(ptr, struct mpath_managed, watched.lane)

static inline bool mpath_lane_released(const struct mpath_lane *lane)
{
	return to_managed(lane)->teardown == MPATH_TEARDOWN_RELEASED;
}

/* A pair's name begins with DEVICE:PORT, and no rename changes it under the group's mutex. */
static inline int mpath_port_len(const struct mpath_pair *pair)
{
	return strcspn(pair->name, " ");
}

/* lane.c */
struct mpath_lane *mpath_lane_create(struct mpath_path *primary, struct mpath_path *alternate);
void mpath_lane_add(struct mpath_lane *lane);
void mpath_lane_open(struct mpath_path *primary, struct mpath_path *alternate);
void mpath_lane_free(struct mpath_lane *lane);

/* migration.c */
void mpath_silence_follow(struct mpath_lane *lane);
void mpath_migration_follow(struct mpath_lane *lane);
bool mpath_migration_failed(struct mpath_lane *lane);

/* events.c */
void mpath_pair_forgive(struct mpath_pair *pair);
void mpath_lanes_follow(struct ib_mpath_group *group, struct list_head *gone);

/* drain.c */
extern const struct attribute_group *mpath_drain_groups[];

int mpath_drain_parse(const char *text, struct mpath_drain *drain, struct ib_mpath_why *why);
const struct mpath_hop *mpath_drain_hop(const struct mpath_drain *drain,
					const struct mpath_route *route);
bool mpath_path_drained(const struct mpath_path *path, char *name);
bool mpath_drains_need_routes(void);
void mpath_drains_bind(void);
void mpath_drains_apply(void);

/* hotspot.c */
void mpath_hotspot_crawls(struct mpath_lane *lane, struct mpath_path *path);
void mpath_hotspots_update(struct ib_mpath_group *group);

/* cables.c */
void mpath_cables_check(const struct mpath_pair *pair);
bool mpath_cables_down(struct ib_mpath_group *group);
void mpath_cables_note(struct ib_mpath_group *group, struct mpath_notes *notes);
void mpath_cables_accept(struct ib_mpath_group *group);
void mpath_cables_free(struct ib_mpath_group *group);

/* history.c */
void mpath_history_update(struct ib_mpath_group *group);
void mpath_count_bytes(struct mpath_lane *lane);
int mpath_show_path_bytes(struct ib_mpath_group *group, char *page);

/* turn.c */
bool mpath_has_turn(struct ib_mpath_group *group, unsigned int ms);
void mpath_end_turn(struct ib_mpath_group *group);

/* budget.c */
unsigned int mpath_budget_claim(struct ib_mpath_group *group, unsigned int selected);
void mpath_budget_release(struct ib_mpath_group *group);

/* plan.c */
unsigned long mpath_endpoint_bit(const struct mpath_pair *pair);
bool mpath_path_avoided(const struct mpath_path *path);
void mpath_plan_update(struct ib_mpath_group *group);

/* reconcile.c */
bool mpath_may_log_in(struct mpath_pair *pair);
bool mpath_reconcile(struct ib_mpath_group *group);

#endif /* MPATH_PLAN_H */
