/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MPATH_LANE_H
#define MPATH_LANE_H

#include <linux/kobject.h>
#include <rdma/ib_mpath.h>

#include "judge.h"
#include "paths/pair.h"
#include "state.h"

/* Bits of lane->facts. Anyone sets one, then wakes whoever acts on it. */
enum {
	MPATH_FACT_REP,		/* for the worker */
	MPATH_FACT_REJ,
	MPATH_FACT_READY,
	MPATH_FACT_LIMITED,	/* the consumer cannot use it for everything */
	MPATH_FACT_UNARMABLE,
	MPATH_FACT_CM_OVER,	/* no DREQ is waiting for an answer */
	MPATH_FACT_PATH_MIG,	/* for the watchdog */
	MPATH_FACT_PATH_MIG_ERR,
};

/* Who is to blame for a lane's death. */
enum mpath_blame {
	MPATH_BLAME_NOBODY,	/* we had no more use for it */
	MPATH_BLAME_PATH,
	MPATH_BLAME_ALTERNATE,	/* the login might work without it */
	MPATH_BLAME_OTHER,
};

struct mpath_lane {
	struct ib_mpath_lane public;
	enum mpath_lane_state state;	/* written under group->lock */
	struct ib_mpath_group *group;
	struct mpath_path *primary;	/* as at the login */
	struct mpath_path *alternate;
	u8 lifetime;			/* its packet lifetime on the primary */
	bool has_grh;			/* on the alternate */
	unsigned long facts;
	struct kobject kobj;

	/* Set as it dies, under group->lock. */
	enum mpath_blame blame;
	struct ib_mpath_why cause;

	struct mutex setup;		/* keeps the reaper out while the worker connects */
	struct work_struct reap;
	struct ib_cq *cq;
	struct ib_cm_id *cm_id;
	bool prepared;
	bool posted;			/* the QP needs draining */
	enum ib_cm_rej_reason reject_reason;
	u8 answer[IB_CM_REP_PRIVATE_DATA_SIZE] __aligned(8);

	/* The watchdog's, once the lane is connected. */
	enum mpath_apm apm;
	struct mpath_pulse pulse;
	bool watched;
	bool stuck;			/* migration has failed */
	unsigned int probes;
	unsigned int seen_replies;
	unsigned int seen_acks;
	unsigned int arming_checks;

	/* The worker's. */
	struct list_head entry;
	unsigned long next_doubt;
	unsigned int migrations;	/* with those of the lanes that it replaced */
	bool has_index;
	bool planned;
	bool migration_seen;
	bool death_seen;
};

/* Masks of states. */
#define MPATH_WORKING	(BIT(MPATH_ACTIVE) | BIT(MPATH_SUSPECT))
#define MPATH_ALIVE	(BIT(MPATH_DEAD) - 1)

#define mpath_for_each_lane(lane, group) list_for_each_entry(lane, &(group)->lanes, entry)

static inline struct mpath_lane *to_lane(struct ib_mpath_lane *public)
{
	return container_of(public, struct mpath_lane, public);
}

static inline bool mpath_lane_in(const struct mpath_lane *lane, unsigned long states)
{
	return BIT(READ_ONCE(lane->state)) & states;
}

static inline bool mpath_lane_limited(const struct mpath_lane *lane)
{
	return test_bit(MPATH_FACT_LIMITED, &lane->facts);
}

/* The path that its packets take. */
static inline struct mpath_path *mpath_lane_path(const struct mpath_lane *lane)
{
	return READ_ONCE(lane->apm) == MPATH_APM_MIGRATED ? lane->alternate : lane->primary;
}

/* The path that it could migrate to, if any. */
static inline struct mpath_path *mpath_lane_reserve(const struct mpath_lane *lane)
{
	return READ_ONCE(lane->apm) == MPATH_APM_ARMED && !READ_ONCE(lane->stuck) &&
	       READ_ONCE(lane->alternate->health) != MPATH_DOWN &&
	       mpath_port_up(lane->alternate->pair->port) ? lane->alternate : NULL;
}

/* A live QP cannot be armed again, so one whose alternate is spent must be replaced. */
static inline bool mpath_lane_has_future(const struct mpath_lane *lane)
{
	return READ_ONCE(lane->state) < MPATH_DRAINING && !READ_ONCE(lane->stuck) &&
	       READ_ONCE(lane->apm) != MPATH_APM_MIGRATED;
}

/* lane.c */
void mpath_lane_open(struct ib_mpath_group *group, struct mpath_path *primary,
		     struct mpath_path *alternate);
void mpath_lane_accept(struct mpath_lane *lane);
bool mpath_lane_event(struct mpath_lane *lane, enum mpath_lane_event event);
__printf(3, 4) void mpath_lane_kill(struct mpath_lane *lane, enum mpath_blame blame,
				    const char *fmt, ...);
void mpath_lane_release_index(struct mpath_lane *lane);
void mpath_lane_close(struct mpath_lane *lane);
unsigned int mpath_pair_lanes(const struct mpath_pair *pair, unsigned long states);

/* follow.c */
void mpath_lanes_follow(struct ib_mpath_group *group, struct list_head *gone);

/* connect_ib.c */
u8 mpath_ib_lifetime(const struct ib_mpath_group *group, const struct mpath_path *path, bool armed);
int mpath_ib_connect(struct mpath_lane *lane, const struct ib_mpath_login *login);
int mpath_ib_establish(struct mpath_lane *lane);
void mpath_ib_rejected(struct mpath_lane *lane);
bool mpath_ib_armed(struct mpath_lane *lane);
int mpath_ib_migrate(struct mpath_lane *lane);
void mpath_ib_migrated(struct mpath_lane *lane);
void mpath_ib_disconnect(struct mpath_lane *lane);

/* watchdog.c */
int mpath_watchdog_start(struct ib_mpath_group *group);
void mpath_watchdog_stop(struct ib_mpath_group *group);
void mpath_watchdog_wake(struct ib_mpath_group *group);

#endif /* MPATH_LANE_H */
