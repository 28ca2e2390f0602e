/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MPATH_LANE_H
#define MPATH_LANE_H

#include <linux/kobject.h>
#include <rdma/ib_mpath.h>

#include "judge.h"
#include "paths/path.h"
#include "state.h"
#include "weigh.h"

/* Bits of lane->facts. Anyone sets one, then wakes whoever acts on it. */
enum {
	MPATH_FACT_REP,		/* for the worker */
	MPATH_FACT_REJ,
	MPATH_FACT_READY,
	MPATH_FACT_LIMITED,	/* the consumer cannot use it for everything */
	MPATH_FACT_RECOGNISED,	/* the consumer has said what its target is ... */
	MPATH_FACT_QUALIFIED,	/* ... and that it bears a migration */
	MPATH_FACT_UNARMABLE,
	MPATH_FACT_SPARED,	/* its path is silent, and it lives only for its login's sake */
	MPATH_FACT_PROVABLE,
	MPATH_FACT_PROVED,	/* by this envoy */
	MPATH_FACT_SPENT,	/* the consumer wants it replaced */
	MPATH_FACT_HOT,		/* its path has stayed slow */
	MPATH_FACT_EXERCISED,	/* it migrated on request */
	MPATH_FACT_CM_OVER,	/* no DREP will come */
	MPATH_FACT_CM_FREED,	/* the target has let go */
	MPATH_FACT_PATH_MIG,	/* for the watchdog */
	MPATH_FACT_PATH_MIG_ERR,
};

/* Who is to blame for a lane's death. */
enum mpath_blame {
	MPATH_BLAME_NOBODY,	/* we had no more use for it */
	MPATH_BLAME_PATH,
	MPATH_BLAME_ALTERNATE,	/* the login might work without it */
	MPATH_BLAME_REFUSAL,	/* the target would say the same again */
	MPATH_BLAME_REDIRECT,
	MPATH_BLAME_OTHER,
};

#define MPATH_QP_RETRIES	7
#define MPATH_LOGIN_QUIET	(16 * HZ)	/* LIO's own timer for a login takes 15 s */

struct mpath_lane;

/* The steps in which ib_cm and rdma_cm differ. Those that iWARP alone has or lacks may be NULL. */
struct mpath_connector {
	int (*connect)(struct mpath_lane *lane);
	int (*qp_attr)(struct mpath_lane *lane, struct ib_qp_attr *attr, int *mask);
	int (*confirm)(struct mpath_lane *lane);
	void (*release_qp)(struct mpath_lane *lane);	/* it is about to be destroyed */
	bool (*disconnect)(struct mpath_lane *lane);	/* once closed, until it returns true */
	void (*close)(struct mpath_lane *lane);		/* no event comes after this */
};

extern const struct mpath_connector mpath_ib_connector, mpath_roce_connector, mpath_iwarp_connector;

struct mpath_lane {
	struct ib_mpath_lane public;
	enum mpath_lane_state state;	/* written under group->lock */
	struct ib_mpath_group *group;
	struct mpath_path *primary;	/* as at the login */
	struct mpath_path *alternate;
	union ib_mpath_address source;	/* these two for an endpoint by IP */
	union ib_mpath_address dest;
	u8 lifetime;			/* its packet lifetime on the primary */
	bool has_grh;			/* on the alternate */
	unsigned long facts;
	const char *objection;		/* the consumer's, to arming it */
	struct kobject kobj;

	/* Set as it dies, under group->lock. */
	enum mpath_blame blame;
	struct ib_mpath_why cause;
	union ib_mpath_address redirect;
	bool cause_pending;		/* it may change until the lane is closed */

	/* For a consumer that seeks its own proofs. It owns the reference. */
	struct ib_mpath_proof *offered;
	u32 realm;
	unsigned long proved_since;	/* an envoy's proof was wanted since then */
	bool awaited;			/* it died with its proof wanted */

	struct mutex setup;		/* keeps the reaper out while the worker connects */
	struct work_struct reap;
	struct ib_cq *cq;
	u32 qp_num;
	const struct mpath_connector *connector;
	struct mpath_connection *conn;	/* through ib_cm */
	struct rdma_cm_id *rdma_id;	/* or through rdma_cm */
	struct task_struct *dialler;
	struct ib_mpath_login login;
	bool prepared;
	bool login_sent;
	bool posted;			/* the QP needs draining */
	enum ib_cm_rej_reason reject_reason;
	u8 answer[IB_CM_REP_PRIVATE_DATA_SIZE] __aligned(8);

	/* The watchdog's, once the lane is connected. */
	enum mpath_apm apm;
	struct mpath_pulse pulse;
	bool watched;
	bool rearmed;			/* its QP has been told to arm */
	bool stuck;			/* migration has failed */
	unsigned int probes;
	unsigned int seen_replies;
	unsigned int seen_acks;
	unsigned int arming_checks;
	bool asked;			/* the worker waits for the acknowledgment of a probe ... */
	unsigned int asked_after;	/* ... that comes after this many */
	struct mpath_meter meter;
	u32 drag;			/* the meter's, for anyone to read */
	u64 seen_moved;
	unsigned int timed;		/* the probe that is being timed ... */
	u64 timed_ns;			/* ... and when it was sent, or 0 */

	/* The worker's. */
	struct list_head entry;
	unsigned long opened;
	unsigned long connected_at;
	unsigned long died_at;
	bool late;
	unsigned long late_since;
	unsigned long next_doubt;
	unsigned long needed_until;	/* as a carrier; the watchdog reads it */
	u64 scouted_host;		/* if it is a scout */
	unsigned int migrations;	/* with those of the lanes that it replaced */
	unsigned long linger_until;
	bool dreq_sent;
	bool has_index;
	bool planned;
	bool hot;			/* its path was found slow, and was last seen so */
	bool recognition_seen;
	bool migration_seen;
	bool death_seen;
};

/* The watchdog's, in microseconds on its clock. */
struct mpath_measure {
	u64 sampled;
	u64 window_began;
	u64 window;
	unsigned int patience;		/* in windows */
	bool timing;			/* of probes */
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

/* Its share of the work, in percent of what its path's rate would earn it. */
static inline unsigned int mpath_lane_weight(const struct mpath_lane *lane)
{
	return 100 * MPATH_NO_DRAG / READ_ONCE(lane->drag);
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
	       READ_ONCE(lane->apm) != MPATH_APM_MIGRATED && !lane->scouted_host &&
	       !lane->public.envoy && !test_bit(MPATH_FACT_SPENT, &lane->facts);
}

static inline u8 mpath_responder_resources(const struct ib_device *device)
{
	return min(device->attrs.max_qp_rd_atom, 16);
}

/* lane.c */
struct mpath_lane *mpath_lane_open(struct ib_mpath_group *group, struct mpath_path *primary,
				   struct mpath_path *alternate);
void mpath_lane_open_envoy(const struct mpath_lane *carrier);
void mpath_lane_release_index(struct mpath_lane *lane);
void mpath_lane_close(struct mpath_lane *lane);
unsigned int mpath_pair_lanes(const struct mpath_pair *pair, unsigned long states);

/* change.c */
void mpath_lane_record(struct mpath_lane *lane, unsigned int fact);
bool mpath_lane_event(struct mpath_lane *lane, enum mpath_lane_event event);
__printf(3, 4) void mpath_lane_kill(struct mpath_lane *lane, enum mpath_blame blame,
				    const char *fmt, ...);

/* follow.c */
void mpath_lanes_follow(struct ib_mpath_group *group, struct list_head *gone);

/* login.c */
u8 mpath_lifetime(const struct mpath_path *path, bool armed);
u8 mpath_alternate_lifetime(const struct mpath_path *path);
bool mpath_first_login(const struct mpath_pair *pair);
void mpath_lane_log_in(struct mpath_lane *lane);
void mpath_lane_met(struct mpath_lane *lane, u64 hardware);
void mpath_lane_accepted(struct mpath_lane *lane, const void *data, size_t len);
void mpath_lane_refused(struct mpath_lane *lane, int reason, const void *data, size_t len);
void mpath_lane_hung_up(struct mpath_lane *lane);
void mpath_lane_answered(struct mpath_lane *lane);

/* peer.c */
u64 mpath_peer_id(u64 hardware, const union ib_mpath_address *dest);
bool mpath_lane_may_arm(const struct mpath_lane *lane);
void mpath_peer_remember(struct mpath_lane *lane);
const char *mpath_peer_objection(const struct mpath_path *path);
bool mpath_peer_unknown(const struct mpath_path *path);
bool mpath_peer_awaited(const struct mpath_path *path);

/* envoy.c */
void mpath_envoys_send(struct ib_mpath_group *group);
bool mpath_envoys_busy(struct ib_mpath_group *group);
void mpath_envoy_died(struct mpath_lane *envoy);

/* purge.c */
void mpath_purge_init(struct ib_mpath_group *group);
void mpath_note_litter(const struct mpath_lane *lane);
void mpath_note_login(const struct mpath_lane *lane);
bool mpath_purge_begin(struct ib_mpath_group *group);
bool mpath_purge_continue(struct ib_mpath_group *group);

/* connect_ib.c */
void mpath_ib_rearm(struct mpath_lane *lane);
bool mpath_ib_armed(struct mpath_lane *lane);
int mpath_ib_migrate(struct mpath_lane *lane);
void mpath_ib_migrated(struct mpath_lane *lane);

/* measure.c */
void mpath_measure(struct mpath_measure *m, struct mpath_lane *const *lanes, unsigned int nr,
		   u64 now, u64 tick);
bool mpath_measure_wants_probe(const struct mpath_measure *m, const struct mpath_lane *lane);
void mpath_measure_probed(const struct mpath_measure *m, struct mpath_lane *lane, u64 ns);

/* watchdog.c */
int mpath_watchdog_start(struct ib_mpath_group *group);
void mpath_watchdog_stop(struct ib_mpath_group *group);
void mpath_watchdog_wake(struct ib_mpath_group *group);
void mpath_watchdog_ask(struct mpath_lane *lane, unsigned int probes);

#endif /* MPATH_LANE_H */
