/* SPDX-License-Identifier: GPL-2.0-only */
/* A lane as a connection: its verbs objects, its login, its state and its death. */
#ifndef MPATH_LANE_H
#define MPATH_LANE_H

#include "../path/path.h"
#include "cq.h"

#define MPATH_QP_RETRIES	7
#define MPATH_TAKEN_NUMBERS	64

enum mpath_lane_state {
	MPATH_CONNECTING,	/* the REQ is out */
	MPATH_CHECKING,		/* connected; the consumer makes sure of the far end */
	MPATH_ACTIVE,		/* in the stripe set */
	MPATH_SUSPECT,		/* late: it gets no new command */
	MPATH_DRAINING,		/* replaced: it finishes what it has */
	MPATH_DEAD,		/* its QP is being drained */
	MPATH_CLOSED,		/* only its connection is left */
	MPATH_LANE_STATES
};

/* Masks of states. */
#define MPATH_WORKING	(BIT(MPATH_ACTIVE) | BIT(MPATH_SUSPECT))
#define MPATH_ALIVE	(BIT(MPATH_DEAD) - 1)

extern const char *const mpath_lane_state_names[MPATH_LANE_STATES];

enum mpath_lane_event {
	MPATH_CONNECTED,
	MPATH_READY,
	MPATH_LATE,
	MPATH_HEARD,
	MPATH_RETIRE,
	MPATH_KILL,
	MPATH_REAPED,
	MPATH_LANE_EVENTS
};

/* It only advances. */
enum mpath_apm {
	MPATH_APM_NONE,
	MPATH_APM_LOADED,	/* the QP has an alternate */
	MPATH_APM_ARMING,	/* it has been told to arm, and does not yet say "armed" */
	MPATH_APM_ARMED,
	MPATH_APM_FAILED,	/* we cannot migrate it, though an adapter still might */
	MPATH_APM_MIGRATED,
};

enum mpath_lane_state mpath_lane_next(enum mpath_lane_state state, enum mpath_lane_event event);

/* Connected and not dead: the watchdog looks after it. */
static inline bool mpath_state_watched(enum mpath_lane_state state)
{
	return state > MPATH_CONNECTING && state < MPATH_DEAD;
}

struct mpath_lanes {
	struct mpath_paths paths;
	unsigned long stripe_set;	/* written under the group's lock */
	/* The worker sets an entry, and the reaper clears it under watch_mutex. */
	struct mpath_lane __rcu *by_index[IB_MPATH_LANE_INDEXES];

	/* Under the group's mutex. */
	struct list_head list;		/* the oldest first */
	struct list_head connections;	/* that closed lanes have left to it */
	struct list_head closing;	/* those that only wait to end, the oldest first */
	unsigned long indexes;		/* that lanes have */
	unsigned int next_id;
};

/* What the consumer last made of the target behind an endpoint. */
struct mpath_peer {
	u64 id;				/* as ib_mpath_lane_info.peer; 0 if none has been met */
	const char *objection;		/* to arming, or NULL */
	const char *code;
};

enum mpath_login_record {
	MPATH_LOGINS_WORK,
	MPATH_LOGINS_FAIL,		/* no lane has come up since one last failed */
	MPATH_LOGINS_REFUSED,		/* and the target said no to that one */
};

/* A time without alternates, after a migration that came to nothing. */
struct mpath_unarmed {
	bool on;
	u32 ms;				/* it doubles each time */
	u64 until;			/* in 64-bit jiffies */
};

/* How a pair's logins have gone. Under the group's mutex. */
struct mpath_logins {
	struct mpath_pair pair;
	bool ever;			/* one has been accepted */
	enum mpath_login_record record;
	struct mpath_backoff pause;
	bool unanswered;			/* the path is to blame for that */
	struct mpath_backoff recovery_pause;	/* between recovery connections ... */
	bool recovery_refused;			/* ... of which the last was refused */
	struct mpath_backoff alternate_pause;	/* the target will not take an alternate ... */
	bool no_alternate;			/* ... and that pause is running */
	struct mpath_unarmed unarmed;
	struct mpath_peer peer;
	u8 hook_data[] __aligned(8);
};

/* Bits of lane->flags. Anyone sets one, then wakes whoever acts on it. */
enum {
	MPATH_FLAG_REP,		/* for the worker */
	MPATH_FLAG_REJ,
	MPATH_FLAG_READY,
	MPATH_FLAG_LIMITED,	/* the consumer cannot use it for everything */
	MPATH_FLAG_RECOGNISED,	/* the consumer has said what its target is ... */
	MPATH_FLAG_QUALIFIED,	/* ... and that it bears a migration */
	MPATH_FLAG_UNARMABLE,
	MPATH_FLAG_SPARED,	/* its path is silent, and it lives only for its login's sake */
	MPATH_FLAG_SPENT,	/* the consumer wants it replaced */
	MPATH_FLAG_HOT,		/* its path has stayed slow */
	MPATH_FLAG_CRAWLS,	/* its path is too slow to use */
	MPATH_FLAG_EXERCISED,	/* it migrated on request */
	MPATH_FLAG_FREED,	/* nothing of it is left on its adapter */
	MPATH_FLAG_PATH_MIG,	/* for the watchdog */
	MPATH_FLAG_PATH_MIG_ERR,
};

/* Who is to blame for a lane's death. */
enum mpath_blame {
	MPATH_BLAME_NOBODY,	/* we had no more use for it */
	MPATH_BLAME_PATH,
	MPATH_BLAME_ALTERNATE,	/* the login might work without it */
	MPATH_BLAME_QP_NUMBER,	/* the target knows it from an earlier connection */
	MPATH_BLAME_REFUSAL,	/* the target would say the same again */
	MPATH_BLAME_REDIRECT,
	MPATH_BLAME_OTHER,
};

/* The steps in which the fabrics differ. Those that only some have may be NULL. */
struct mpath_connector {
	int (*connect)(struct mpath_lane *lane);
	int (*qp_attr)(struct mpath_lane *lane, struct ib_qp_attr *attr, int *mask);
	int (*confirm)(struct mpath_lane *lane);
	void (*release_qp)(struct mpath_lane *lane);	/* it is about to be destroyed */
	void (*linger)(struct mpath_lane *lane);	/* closed, and not yet to be disconnected */
	void (*disconnect)(struct mpath_lane *lane);	/* once closed */
	void (*close)(struct mpath_lane *lane);		/* no event comes after this */
};

extern const struct mpath_connector mpath_ib_connector, mpath_roce_connector, mpath_iwarp_connector;

/*
 * How far a lane's set-up has got, and so what its teardown must undo. It only advances. The
 * steps that wait for the adapter are a work item's, so that the worker never does.
 */
enum mpath_setup_step {
	MPATH_CREATED,			/* the work item makes its QP */
	MPATH_PREPARED,			/* by the consumer */
	MPATH_LOGIN_BEGUN,
	MPATH_LOGIN_SENT,
	MPATH_ACCEPTED,			/* the work item takes its QP to RTS */
	MPATH_QP_READY,
	MPATH_ESTABLISHED,		/* the QP needs draining */
};

/* Under the mutex until the lane is closed, and then the worker's. */
struct mpath_lane_cm {
	struct mutex mutex;		/* the worker only tries it */
	struct work_struct setup;
	u32 taken[MPATH_TAKEN_NUMBERS];	/* QP numbers that the target may still know; or 0 */
	const struct mpath_connector *connector;
	enum mpath_setup_step step;	/* rdma_cm's handler sends the login, without the mutex */
	u32 qp_num;
	struct mpath_connection *conn;	/* not on iWARP */
	struct rdma_cm_id *rdma_id;	/* on Ethernet */
	struct task_struct *connect_task;
	union ib_mpath_address source;	/* these two for an endpoint by IP */
	union ib_mpath_address dest;
	u8 ack_timeout;			/* on the primary: 4.096 us << this */
	bool has_grh;			/* on the alternate */
	struct ib_mpath_login login;
	unsigned long connected_at;
	unsigned long quiet_for;	/* jiffies in which the target should hear no disconnect */

	/* The CM's handler writes these, and then sets REP or REJ. */
	enum ib_cm_rej_reason reject_reason;
	u8 answer[IB_CM_REP_PRIVATE_DATA_SIZE] __aligned(8);
};

/* Set as a lane dies, under the group's lock. */
struct mpath_death {
	enum mpath_blame blame;
	struct ib_mpath_why cause;
	union ib_mpath_address redirect;
	bool suspect;			/* it was late at the time */
	bool strands_io;		/* commands may be waiting for its reaper */
	bool cause_pending;		/* it may change until the lane is closed */
};

enum mpath_verb_kind { MPATH_VERB_NONE, MPATH_VERB_REARM, MPATH_VERB_QUERY, MPATH_VERB_MIGRATE };

/* A verb that a port's thread calls for the watchdog. */
struct mpath_verb {
	struct kthread_work routine;	/* a work item must keep to one thread */
	struct kthread_work urgent;
	enum mpath_verb_kind kind;	/* until it is collected; under watch_mutex */
	bool done;			/* the thread writes the rest before this */
	int error;			/* a query's is 0 only if the QP is armed */
	u64 took_ns;
};

struct mpath_lane {
	union {
		struct ib_mpath_lane public;
		struct ib_mpath_lane_info info;
	};
	enum mpath_lane_state state;	/* written under the group's lock */
	enum mpath_apm apm;		/* written under its watch_mutex */
	unsigned long flags;
	const char *objection;		/* the consumer's, to arming it; before RECOGNISED */

	/* These do not change while it lives. */
	struct ib_mpath_group *group;
	struct mpath_path *primary;	/* as at the login */
	struct mpath_path *alternate;
	u8 lifetime;			/* its packet lifetime on the primary */
	bool transient;			/* a hook opened it, and ends it once it is ready */
	void *hook_data;

	struct mpath_lane_cm cm;
	struct mpath_verb verb;
	struct mpath_cq cq;
	struct mpath_death death;
	struct work_struct reap;

	/* Under the group's mutex. */
	struct list_head entry;
	bool recognition_seen;
};

#define to_lanes(ptr) container_of(ptr, struct mpath_lanes, paths.group)
#define to_logins(ptr) container_of(ptr, struct mpath_logins, pair)
#define to_lane(ptr) container_of(ptr, struct mpath_lane, public)
#define mpath_for_each_lane(lane, group) list_for_each_entry(lane, &to_lanes(group)->list, entry)

static inline bool mpath_pair_failing(const struct mpath_pair *pair)
{
	return to_logins(pair)->record != MPATH_LOGINS_WORK;
}

static inline bool mpath_lane_in(const struct mpath_lane *lane, unsigned long states)
{
	return BIT(READ_ONCE(lane->state)) & states;
}

static inline bool mpath_lane_active(const struct mpath_lane *lane)
{
	return READ_ONCE(lane->state) == MPATH_ACTIVE;
}

/* Now, or before it died. */
static inline bool mpath_lane_connected(const struct mpath_lane *lane)
{
	return READ_ONCE(lane->cm.step) == MPATH_ESTABLISHED;
}

static inline bool mpath_lane_limited(const struct mpath_lane *lane)
{
	return test_bit(MPATH_FLAG_LIMITED, &lane->flags);
}

/* The path that its packets take. */
static inline struct mpath_path *mpath_lane_path(const struct mpath_lane *lane)
{
	return READ_ONCE(lane->apm) == MPATH_APM_MIGRATED ? lane->alternate : lane->primary;
}

/* The path that it could migrate to, if any. */
static inline struct mpath_path *mpath_lane_spare(const struct mpath_lane *lane)
{
	return READ_ONCE(lane->apm) == MPATH_APM_ARMED &&
	       READ_ONCE(lane->alternate->health) != MPATH_DOWN &&
	       mpath_port_up(lane->alternate->pair->port) ? lane->alternate : NULL;
}

/* A live QP cannot be armed again, so one whose alternate is spent must be replaced. */
static inline bool mpath_lane_has_future(const struct mpath_lane *lane)
{
	return READ_ONCE(lane->state) < MPATH_DRAINING && READ_ONCE(lane->apm) < MPATH_APM_FAILED &&
	       !lane->transient && !test_bit(MPATH_FLAG_SPENT, &lane->flags);
}

/* The longest that the adapter takes to acknowledge: 4.096 us << this. */
static inline u8 mpath_ack_delay(const struct ib_device *device)
{
	return min_t(u8, device->attrs.local_ca_ack_delay, 31);
}

static inline u8 mpath_responder_resources(const struct ib_device *device)
{
	return min(device->attrs.max_qp_rd_atom, 16);
}

/* change.c */
void mpath_lane_set_flag(struct mpath_lane *lane, unsigned int flag);
bool mpath_lane_event(struct mpath_lane *lane, enum mpath_lane_event event);
bool mpath_lane_set_apm(struct mpath_lane *lane, enum mpath_apm apm);
void mpath_lane_kill_for(struct mpath_lane *lane, enum mpath_blame blame,
			 const struct ib_mpath_why *why);
__printf(3, 4) void mpath_lane_kill(struct mpath_lane *lane, enum mpath_blame blame,
				    const char *fmt, ...);

/* peer.c */
u64 mpath_peer_id(u64 hardware, const union ib_mpath_address *dest);
bool mpath_lane_may_arm(const struct mpath_lane *lane);
void mpath_peer_remember(struct mpath_lane *lane);
const struct mpath_peer *mpath_peer_objecting(const struct mpath_path *path);
bool mpath_path_may_arm(const struct mpath_path *path);
bool mpath_peer_unknown(const struct mpath_path *path);
bool mpath_peer_awaited(const struct mpath_path *path);

/* login.c */
u8 mpath_lifetime(const struct mpath_path *path, bool armed);
void mpath_lane_connect(struct mpath_lane *lane);
void mpath_lane_set_peer(struct mpath_lane *lane, u64 hardware);
void mpath_lane_accepted(struct mpath_lane *lane, const void *data, size_t len);
void mpath_lane_refused(struct mpath_lane *lane, int reason, const void *data, size_t len);
void mpath_lane_hung_up(struct mpath_lane *lane);
void mpath_lane_set_up(struct work_struct *work);
void mpath_lane_advance(struct mpath_lane *lane);

/* connect_ib.c */
void mpath_ib_migrated(struct mpath_lane *lane);

/* verb.c */
void mpath_verb_init(struct mpath_lane *lane);
void mpath_verb_cancel(struct mpath_lane *lane);
void mpath_verb_start(struct mpath_lane *lane, enum mpath_verb_kind kind, bool urgent);
enum mpath_verb_kind mpath_verb_collect(struct mpath_lane *lane);

/* unarmed.c */
void mpath_unarmed_begin(struct mpath_pair *pair);
void mpath_unarmed_update(struct mpath_pair *pair);
void mpath_unarmed_end(struct ib_mpath_group *group);

/* closing.c */
void mpath_list_taken_numbers(struct mpath_lane *lane);
void mpath_closing_exit(void);

/* lane.c */
int mpath_lane_init(struct mpath_lane *lane, struct mpath_path *primary,
		    struct mpath_path *alternate);
void mpath_lane_publish(struct mpath_lane *lane);
int mpath_lane_create_qp(struct mpath_lane *lane);
void mpath_lane_release_index(struct mpath_lane *lane);
void mpath_lane_close(struct mpath_lane *lane);
void mpath_lanes_mark_paths(struct ib_mpath_group *group);
unsigned int mpath_pair_lanes(const struct mpath_pair *pair, unsigned long states);
bool mpath_pair_eligible(const struct mpath_pair *pair);
bool mpath_path_eligible(const struct mpath_path *path);

#endif /* MPATH_LANE_H */
