/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A task is in one place at a time: in a slot on a lane, parked for want of
 * one, or held by the fence. Whoever takes it from there owns it.
 *
 * Lock order: host->lock, lane->lock, the fence's lock.
 */
#ifndef MPATH_SCSI_H
#define MPATH_SCSI_H

#include <rdma/ib_mpath_compat.h>
#include <scsi/ib_mpath_scsi.h>
#include <scsi/scsi_cmnd.h>
#include <scsi/scsi_device.h>

#include "access.h"
#include "effect.h"
#include "identity.h"
#include "recognise.h"
#include "registration.h"
#include "sense.h"

#define MPATH_PART_SGES	(1 + MPATH_SCSI_MAX_PART / SZ_4K + 1)	/* a header, and pages */
/* Work requests that a send queue may hold before it takes no further command. */
#define MPATH_BACKLOG	(3 * MPATH_SCSI_DEPTH)
#define MPATH_FOREVER	U32_MAX
#define MPATH_PAGE_SIZE	SZ_4K		/* of the data for a look */
#define MPATH_LIST_SIZE	((u32)SZ_16K)	/* and for REPORT LUNS */
#define MPATH_ID_SIZE	SZ_1K		/* and for VPD page 0x83 */
#define MPATH_WWID_SIZE	(sizeof("name.") + 2 * U8_MAX)
#define MPATH_CHECKERS	16		/* on a lane: all but one may wait for LUNs that hang */
#define MPATH_TICK	(HZ / 10)	/* of the host's timer */
#define MPATH_HUNG	(2 * HZ)	/* a query of ours that is late by this much hangs */
/* For this long after a good answer, a LUN's number is taken to name the same disk. */
#define MPATH_MATCH_LIFE (HZ / 10)
/* One for each request and control, and some for what the target sends unasked. */
#define MPATH_RECEIVES	(MPATH_SCSI_SLOTS + MPATH_SCSI_CONTROLS + 4)

enum {
	MPATH_FENCE = IB_MPATH_CORE_TUNABLES,
	MPATH_FENCE_TIMEOUT,
	MPATH_NO_PATH_TIMEOUT,
	MPATH_SCAN,
	MPATH_SCAN_INTERVAL,
	MPATH_DUPLICATES,
	MPATH_TUNABLES_END
};

enum {
	MPATH_FENCE_STRICT,
	MPATH_FENCE_RANGE,
};

enum {
	MPATH_SCAN_AUTO,
	MPATH_SCAN_MANUAL,
};

/* The reserved slots come first. */
enum {
	MPATH_SLOT_QUERY,
	MPATH_SLOT_ABORT,
	MPATH_SLOT_RESET,
	MPATH_SLOT_ANY = -1,
};

#define MPATH_MAX_LUNS	(MPATH_LIST_SIZE / sizeof(struct scsi_lun) - 1)

/* LUN numbers, in order. */
struct mpath_listing {
	unsigned int nr;
	u64 luns[MPATH_MAX_LUNS];
};

struct mpath_recheck;

/* A disk, by whichever group and LUN number it is reached. Under the fence's lock. */
struct mpath_medium {
	struct list_head entry;
	unsigned int users;
	struct list_head holds;
	struct mpath_identity id;
};

struct mpath_pin {
	struct mpath_registration reg;
	struct mpath_scsi_nexus nexus;	/* which has it */
	bool taken;
	bool moving;			/* or must: no lane can be its nexus again */
	bool stuck;			/* and the log has said so */
};

/* How recently a lane has had reason to believe in a LUN's identity. */
struct mpath_match {
	unsigned long at;		/* it matched; or, while that lasted, a command succeeded */
	unsigned long reports;		/* the host's count, when the identity was asked for */
};

enum mpath_wait {
	MPATH_FOR_A_LANE,
	MPATH_FOR_THE_FENCE,
	MPATH_WAITS
};

/* A LUN's commands that are on no lane. */
struct mpath_queue {
	struct list_head entry;		/* in the host's runnable or blocked, or in none */
	bool runnable;
	struct list_head parked;	/* if the first cannot go, none can */
	struct list_head special;	/* parked too, but each has lanes of its own */
	struct list_head held;
	bool stalled;			/* the parked ones lack more than room ... */
	unsigned long stalled_since;	/* ... since then */
	struct bio_list deferred[MPATH_WAITS];
	struct bio_list resumed;
	struct work_struct resume;
};

/* All is written under host->lock. Each unsigned long but a time is a mask of lanes. */
struct mpath_lun {
	struct mpath_choice lanes;	/* the I/O path reads these two without the lock */
	struct mpath_medium *medium;	/* set by the first lane that looks */
	struct mpath_match matches[IB_MPATH_LANE_INDEXES];	/* replies renew these unlocked */
	struct list_head entry;
	struct scsi_device *sdev;
	u64 number;
	struct mpath_queue queue;
	struct mpath_recheck *recheck;

	struct mpath_standing on;
	unsigned long refused;		/* its identity did not match there ... */
	unsigned long foreign;		/* ... and not for want of an answer */
	unsigned long nagging;		/* it says "LUNs have changed" to every command */
	unsigned long due;		/* for a look */
	unsigned long looking;		/* in the middle of one */
	unsigned long serving;		/* allowed, once no attention waits; read unlocked */
	unsigned long barred;		/* waiting will not help: the target must change */
	unsigned long limited;		/* as the core was told */
	bool lost;			/* no serving lane is in the stripe set ... */
	unsigned long lost_since;	/* ... since then */

	bool whole_pages;		/* it must fetch its writes; read without the lock */
	bool phantom;			/* no lane has a LUN of this number, nor ever had */
	bool withdrawn;			/* a lane that had it saw it go */
	bool holds_module;		/* for its registration's sake */
	u32 other_endpoint;		/* the key of one that shows another disk here, or 0 ... */
	u32 other_realm;		/* ... to this realm */
	bool resized;
	u64 blocks;
	struct mpath_pin pin;
	unsigned long unswept;		/* they may have the same attentions ... */
	unsigned long sweep_began;	/* ... as were first seen then */
	struct mpath_attentions attentions;
	struct mpath_identity id;	/* set with the medium */
};

/* A SCSI command, or a request of our own. */
struct mpath_task {
	struct mpath_scsi_request request;
	struct scatterlist *sg;
	int nents;
	struct scsi_cmnd *scmd;			/* NULL for our own, which have ... */
	void (*done)(struct mpath_task *task);	/* ... this instead */
	u8 *sense;
	int result;
	u32 resid;

	struct mpath_scsi_lane *lane;	/* written under its lock; it is freed through RCU */
	unsigned long sent;
	struct list_head entry;
	unsigned long waiting_since;
	bool parked;			/* these two under host->lock */
	bool held;
	bool ours;			/* from queuecommand to scsi_done() */
	bool finished;			/* only the fence keeps it */
	bool uncounted;			/* the core no longer counts it; under its lane's lock */
	u64 doubt;			/* under fence=strict, it waits for the holds so marked */
	bool expired;			/* it timed out on a lane, and is not replayed */
	u8 timeouts;			/* while it was parked with lanes in sight */
	u8 replays;
	u8 bounces;			/* times that it was sent again for its answer ... */
	u8 conflicts;			/* ... and for this one */
};

/* The range of a command in doubt. */
struct mpath_hold {
	struct list_head entry;
	u64 first;
	u64 last;
	u64 doubt;			/* its command's, or 0 */
	struct ib_mpath_proof *proof;	/* ends it, if there is one */
	unsigned long until;		/* or else this does, unless the target is busy */
	bool abort_ignored;		/* which shows that too */
	bool released;			/* by the admin, who knows better */
};

struct mpath_hold_count {
	unsigned int open;
	unsigned int lasting;		/* of those */
	unsigned long left;		/* jiffies until the last of the others ends, at most */
};

/* The fence's answer to a command. Of several, the last counts. */
enum mpath_passage {
	MPATH_PASS,
	MPATH_WAIT,
	MPATH_BARRED,
};

struct mpath_buffer {
	struct ib_cqe cqe;
	void *data;
	u64 dma;
};

struct mpath_slot {
	struct mpath_buffer message;	/* its cqe is for the slot's signalled work requests */
	struct mpath_task *task;
	u32 tag;
	struct ib_mr *mr;
	struct mpath_hold *hold;	/* ready, so that a lane's death needs no memory */
	bool mapped;
	bool answered;
	u8 sending;			/* signalled work requests that have yet to complete */
	u32 position;			/* of its send in the queue, if that is one */
	bool abort_sent;
};

/* The work requests that send one request. On the stack they would be zeroed each time. */
struct mpath_chain {
	struct ib_reg_wr reg;
	struct ib_send_wr invalidate;
	struct ib_send_wr sends[MPATH_SCSI_MAX_PARTS];
	struct ib_sge sges[MPATH_SCSI_MAX_PARTS * MPATH_PART_SGES];
};

struct mpath_control {
	struct mpath_buffer message;
	bool is_probe;
};

/* The exchange of messages that comes before any request. The flags are the handlers'. */
struct mpath_greeting {
	struct work_struct work;
	wait_queue_head_t wait;
	struct mpath_buffer out;
	struct mpath_buffer in;
	bool listening;			/* the work's own */
	bool sending;
	int heard;			/* a length, or -1 */
	bool stop;
};

/* It makes a lane's looks, one at a time. */
struct mpath_checker {
	struct delayed_work work;
	struct mpath_scsi_lane *lane;
	struct mpath_lun *lun;		/* in hand, unless it has gone; both under host->lock */
	u64 number;
	u8 *page;			/* these three are the work's own */
	bool attended;			/* it has been given an attention ... */
	bool nagged;			/* ... or "LUNs have changed" without end */
};

struct mpath_scsi_lane {
	struct ib_mpath_lane *core;
	struct mpath_scsi_host *host;
	struct rcu_head rcu;
	spinlock_t lock;		/* slots, controls and the send queue */
	u8 free[MPATH_SCSI_DEPTH];	/* a ring of slots' numbers */
	u8 taken;
	u8 returned;
	u8 spare;			/* of those, kept for a query of ours */
	unsigned long kin;		/* lanes to the same peer and realm; under host->lock */
	unsigned long last_report;	/* the host's count at this lane's; under host->lock */
	struct ib_cqe unsignalled;
	u32 posted;			/* work requests of slots; of those, up to ... */
	u32 signalled;			/* ... the last that will be reported ... */
	u32 retired;			/* ... and the last that has been */
	struct mpath_chain chain;
	struct mpath_slot slots[MPATH_SCSI_SLOTS];
	struct mpath_control controls[MPATH_SCSI_CONTROLS];
	unsigned int controls_sent;
	unsigned int controls_done;
	atomic_t probes;		/* unanswered */
	int max_probes;
	struct mpath_buffer receives[MPATH_RECEIVES];
	size_t receive_size;
	const struct ib_wc *invalidation;	/* came with the message in hand */
	bool greeted;			/* written under the lock */
	struct mpath_greeting greeting;
	struct mpath_task abort;
	bool aborting;
	bool abort_waits;		/* for room */
	struct mpath_scsi_nexus nexus;
	u32 endpoint_key;

	struct mpath_checker checkers[MPATH_CHECKERS];
	struct mpath_checker *checker;	/* the one that goes on; these under host->lock */
	unsigned long overdue;		/* a mask of the others that still wait ... */
	unsigned long hung;		/* ... and of those, that have for MPATH_HUNG */
	struct mpath_lun *last_lun;
	unsigned long last_round;
	bool in_pass;
	bool round_due;
	bool inventory_due;
	unsigned long pause;		/* between looks at a LUN that is in flux */
	bool wants_more;		/* some LUN needs another look ... */
	unsigned long more_at;		/* ... then */
	struct mpath_recognition recognition;
	u64 state[];			/* the wire's */
};

struct mpath_scan {
	struct delayed_work work;
	bool asked;			/* these six under host->lock */
	bool answering;			/* that request */
	unsigned long last_arrival;	/* of a lane, or of an answer for its inventory */
	bool soon;
	bool running;
	unsigned long lanes_listed;
	atomic_long_t timeouts;		/* failures of probes that had lanes, and no answer */
	bool begun;			/* only the work writes these two */
	struct mpath_listing *listing;
};

struct mpath_scsi_host {
	struct ib_mpath_group *group;
	struct mpath_scsi_wire *wire;
	struct Scsi_Host *shost;
	struct list_head entry;		/* these two are the front end's */
	bool removing;
	char name[IB_MPATH_NAME_SIZE];
	bool readonly;

	spinlock_t lock;		/* the lists, the lanes and the flags below */
	struct list_head runnable;	/* queues that may need only room on a lane */
	bool any_runnable;		/* read without the lock */
	struct list_head blocked;	/* queues that need more */
	unsigned int waiting;		/* commands in all queues */
	bool lanes_changed;		/* since the timer last ran */
	unsigned long reports;		/* that LUNs have changed */
	struct list_head endpoints;
	struct list_head luns;
	struct mpath_scsi_lane *lanes[IB_MPATH_LANE_INDEXES];
	unsigned long connected;	/* a mask of those ... */
	unsigned long looking;		/* ... and of those that have been asked to look */
	bool closing;
	u32 stripe_kb;			/* as the disks were last told */
	u32 scan_mode;			/* as the timers were last set */
	u32 scan_interval;

	wait_queue_head_t looked;	/* woken after each look */
	struct delayed_work timer;	/* runs while anything is parked or held */
	struct mpath_scan scan;
	struct work_struct restripe;
	struct list_head claims;	/* under conflict.c's mutex */
	struct delayed_work reclaim;

	atomic_long_t replays;
	atomic_long_t holds;
	atomic_long_t failures;
};

#define mpath_warn(host, ...) dev_warn(ib_mpath_device((host)->group), __VA_ARGS__)

static inline struct mpath_lun *mpath_task_lun(const struct mpath_task *task)
{
	return task->scmd->device->hostdata;
}

static inline struct mpath_scsi_host *mpath_task_host(const struct mpath_task *task)
{
	return shost_priv(task->scmd->device->host);
}

/*
 * Under fence=range it has left a hold, and must not wait for that when the midlayer sends it
 * round again. The midlayer keeps this field over a requeueing, and clears it for a new request.
 */
static inline bool mpath_is_replay(const struct scsi_cmnd *scmd)
{
	return scmd->host_scribble;
}

static inline bool mpath_is_disk(const struct scsi_device *sdev)
{
	return sdev->type == TYPE_DISK || sdev->type == TYPE_RBC || sdev->type == TYPE_ROM;
}

static inline unsigned long mpath_lane_bit(const struct mpath_scsi_lane *lane)
{
	return BIT(lane->core->index);
}

/* Every lane says that the LUN's number names another disk, or none. */
static inline bool mpath_lun_gone(const struct mpath_scsi_host *host, const struct mpath_lun *lun)
{
	return host->connected && !(host->connected & ~lun->foreign);
}

/* No change has been reported since this lane, or its kin, last asked for the LUN's identity. */
static inline bool mpath_match_unchallenged(const struct mpath_lun *lun,
					    const struct mpath_scsi_lane *lane)
{
	return (long)(READ_ONCE(lun->matches[lane->core->index].reports) -
		      READ_ONCE(lane->last_report)) >= 0;
}

static inline unsigned long mpath_match_age(const struct mpath_lun *lun, unsigned int index)
{
	unsigned long at = READ_ONCE(lun->matches[index].at);

	return jiffies - at;
}

static inline bool mpath_match_holds(const struct mpath_lun *lun,
				     const struct mpath_scsi_lane *lane)
{
	return mpath_match_age(lun, lane->core->index) < MPATH_MATCH_LIFE &&
	       mpath_match_unchallenged(lun, lane);
}

static inline struct mpath_scsi_lane *mpath_cq_lane(const struct ib_cq *cq)
{
	const struct ib_mpath_lane *core = cq->cq_context;

	return core->context;
}

/* Until mpath_lane_unpin(), the lane's QP exists. Returns false if the lane is dead. */
static inline bool mpath_lane_pin(struct mpath_scsi_lane *lane)
{
	bool alive;

	rcu_read_lock();
	alive = ib_mpath_claim(lane->core, 0);
	if (alive)
		ib_mpath_done(lane->core, 0, false);
	return alive;
}

static inline void mpath_lane_unpin(void)
{
	rcu_read_unlock();
}

static inline bool mpath_lane_alive(struct mpath_scsi_lane *lane)
{
	bool alive = mpath_lane_pin(lane);

	mpath_lane_unpin();
	return alive;
}

/* Any failed work request is the end of the lane. */
static inline bool mpath_wc_failed(struct mpath_scsi_lane *lane, const struct ib_wc *wc)
{
	if (likely(wc->status == IB_WC_SUCCESS))
		return false;
	ib_mpath_lane_fail(lane->core, "its QP failed: %s", ib_wc_status_msg(wc->status));
	return true;
}

static inline int mpath_lane_send(struct mpath_scsi_lane *lane, const struct ib_send_wr *wr)
{
	int err = ib_post_send(lane->core->qp, wr, NULL);

	if (unlikely(err))
		ib_mpath_lane_fail(lane->core, "cannot post a send: error %d", err);
	return err;
}

static inline size_t mpath_slot_size(const struct mpath_scsi_wire *wire)
{
	return wire->message_size * (wire->max_parts ?: 1);
}

/* main.c */
extern struct ib_mpath_tunable mpath_scsi_tunables[MPATH_TUNABLES_END - MPATH_FENCE];
extern struct workqueue_struct *mpath_timer_wq;	/* never waits for the network */
extern struct workqueue_struct *mpath_check_wq;

/* sysfs.c */
extern const struct attribute_group mpath_scsi_attrs;
extern const struct attribute_group *mpath_disk_groups[];
extern const struct attribute_group *mpath_holds_groups[];

/* host.c */
void mpath_host_describe(struct mpath_scsi_wire *wire);
struct mpath_scsi_host *mpath_host_add(struct mpath_scsi_wire *wire, const char *name,
				       const struct ib_mpath_config *config, bool readonly);
void mpath_host_remove(struct mpath_scsi_host *host);
void mpath_host_free(struct mpath_scsi_host *host);
void mpath_host_changed(void *context);
bool mpath_host_may_remove(void *context, struct ib_mpath_why *why);

/* ops.c */
void mpath_ops_describe(struct mpath_scsi_wire *wire);

/* io.c */
int mpath_queuecommand(struct Scsi_Host *shost, struct scsi_cmnd *scmd);
unsigned long mpath_lanes_for(const struct mpath_task *task);
int mpath_dispatch(struct mpath_task *task, unsigned long lanes, bool checked);
int mpath_post(struct mpath_scsi_lane *lane, struct mpath_task *task, int slot);
struct mpath_slot *mpath_slot_of(struct mpath_scsi_lane *lane, u32 tag);
bool mpath_slot_aborted(struct mpath_scsi_lane *lane, struct mpath_slot *slot);
struct mpath_task *mpath_slot_release(struct mpath_scsi_lane *lane, struct mpath_slot *slot);
void mpath_slot_sent(struct ib_cq *cq, struct ib_wc *wc);
void mpath_ended(struct mpath_scsi_lane *lane, struct mpath_task *task);
void mpath_finish(struct mpath_task *task);
void mpath_complete(struct mpath_task *task);

/* park.c */
void mpath_park(struct mpath_task *task);
void mpath_dispatch_parked(struct mpath_scsi_host *host);
void mpath_queue_serve(struct mpath_scsi_host *host, struct mpath_lun *lun, unsigned long matched,
		       struct list_head *over);
void mpath_finish_all(struct list_head *over);
void mpath_queue_init(struct mpath_queue *queue);
void mpath_queue_wake(struct mpath_scsi_host *host, struct mpath_lun *lun);
void mpath_withhold(struct mpath_task *task);
bool mpath_recall(struct scsi_cmnd *scmd, bool held_too);
void mpath_fail(struct mpath_task *task);
void mpath_timer(struct work_struct *work);

/* There may be room. */
static inline void mpath_unpark(struct mpath_scsi_host *host)
{
	/* Pairs with mpath_park(): it sees the room, or we see that it is at work. */
	smp_mb();
	if (unlikely(READ_ONCE(host->any_runnable)))
		mpath_dispatch_parked(host);
}

static inline bool mpath_has_parked(const struct mpath_lun *lun)
{
	return !list_empty(&lun->queue.parked) || !list_empty(&lun->queue.special);
}

/* defer.c */
bool mpath_defer(struct mpath_task *task, enum mpath_wait wait);
void mpath_resume(struct mpath_queue *queue, enum mpath_wait wait);
void mpath_resume_work(struct work_struct *work);
int mpath_defer_init(void);
void mpath_defer_exit(void);

/* recheck.c */
int mpath_recheck_alloc(struct mpath_scsi_host *host, struct mpath_lun *lun);
void mpath_recheck_free(struct mpath_lun *lun);
void mpath_match_set(struct mpath_lun *lun, const struct mpath_scsi_lane *lane,
		     struct mpath_match match);
void mpath_match_renew(const struct mpath_scsi_lane *lane, const struct mpath_task *task);
unsigned long mpath_recheck_lanes(struct mpath_lun *lun, unsigned long lanes);
bool mpath_recheck_pending(const struct mpath_lun *lun);
bool mpath_recheck_counts(const struct mpath_lun *lun);
void mpath_recheck_watch(struct mpath_lun *lun);

/* readonly.c */
bool mpath_readonly_refuses(struct scsi_cmnd *scmd);
void mpath_readonly_show(struct scsi_cmnd *scmd);

/* lane.c */
int mpath_lane_prepare(void *context, struct ib_mpath_lane *core, struct ib_mpath_login *login,
		       struct ib_mpath_why *why);
int mpath_lane_connected(struct ib_mpath_lane *core, const void *data, size_t len,
			 struct ib_mpath_why *why);
int mpath_lane_start(struct mpath_scsi_lane *lane, struct ib_mpath_why *why);
void mpath_lane_leave(struct ib_mpath_lane *core);
void mpath_lane_dead(struct ib_mpath_lane *core);

/* message.c */
int mpath_buffer_alloc(struct mpath_scsi_lane *lane, struct mpath_buffer *buffer, size_t size,
		       enum dma_data_direction dir,
		       void (*done)(struct ib_cq *cq, struct ib_wc *wc));
void mpath_buffer_free(struct mpath_scsi_lane *lane, struct mpath_buffer *buffer, size_t size,
		       enum dma_data_direction dir);
int mpath_buffer_send(struct mpath_scsi_lane *lane, struct mpath_buffer *buffer,
		      const void *message, size_t len);
void mpath_buffer_post(struct mpath_scsi_lane *lane, struct mpath_buffer *buffer, size_t size);
void mpath_unsignalled_done(struct ib_cq *cq, struct ib_wc *wc);
void mpath_received(struct ib_cq *cq, struct ib_wc *wc);
void mpath_control_sent(struct ib_cq *cq, struct ib_wc *wc);
int mpath_lane_probe(struct ib_mpath_lane *core, bool urgent);

/* greeting.c */
void mpath_greeting_init(struct mpath_scsi_lane *lane);
void mpath_greeting_end(struct mpath_scsi_lane *lane);

/* timeout.c */
enum scsi_timeout_action mpath_timed_out(struct scsi_cmnd *scmd);
int mpath_eh_abort(struct scsi_cmnd *scmd);
int mpath_eh_reset_lun(struct scsi_cmnd *scmd);
void mpath_aborts_retry(struct mpath_scsi_host *host);
int mpath_timeout_result(const struct mpath_task *task, bool replayable);

/* A request of our own, for which someone waits. */
struct mpath_errand {
	struct mpath_task task;
	struct completion over;
};

/* How long a query has waited. */
enum mpath_delay {
	MPATH_LATE,			/* for a round trip */
	MPATH_HANGS,			/* for MPATH_HUNG more */
	MPATH_UNANSWERED,		/* for as long as any target may take, once again */
};

/* A command of our own. */
struct mpath_query {
	u64 lun;
	u8 cdb[MPATH_SCSI_MAX_CDB];
	u8 cdb_len;
	bool out;
	u8 *data;
	u32 len;
	/* With this, a query that only reads may hang without costing the lane. */
	void (*delayed)(void *context, enum mpath_delay delay);
	void *context;

	bool no_lane;			/* it has died; the rest is the answer */
	u32 got;
	u16 code;
	u8 sense[SCSI_SENSE_BUFFERSIZE];
};

/* errand.c */
bool mpath_on_its_lane(struct mpath_task *task,
		       void (*act)(struct mpath_scsi_lane *lane, struct mpath_task *task));
void mpath_give_up(struct mpath_scsi_lane *lane, struct mpath_task *task);
void mpath_uncount(struct mpath_scsi_lane *lane, struct mpath_task *task);
int mpath_post_own(struct mpath_scsi_lane *lane, struct mpath_task *task, int slot);
int mpath_errand_start(struct mpath_scsi_lane *lane, struct mpath_errand *errand, int slot);
void mpath_errand_wait(struct mpath_errand *errand, unsigned long timeout);
void mpath_query_prepare(struct mpath_query *query, struct mpath_task *task,
			 struct scatterlist *sg, void (*done)(struct mpath_task *task));
enum mpath_answer mpath_query(struct mpath_scsi_host *host, unsigned int index,
			      struct mpath_query *query);

/* lun.c */
void mpath_lun_update(struct mpath_scsi_host *host, struct mpath_lun *lun);
void mpath_lun_look(struct mpath_scsi_host *host, struct mpath_lun *lun, unsigned long lanes);
void mpath_lun_suspect(struct mpath_scsi_host *host, struct mpath_lun *lun, unsigned long lanes);
void mpath_lun_note_loss(struct mpath_scsi_host *host, struct mpath_lun *lun);
void mpath_luns_suspect(struct mpath_scsi_host *host, unsigned long lanes);
int mpath_lun_add(struct scsi_device *sdev);
void mpath_lun_remove(struct scsi_device *sdev);
void mpath_luns_join(struct mpath_scsi_lane *lane);
void mpath_luns_leave(struct mpath_scsi_lane *lane);

/* Takes the host's lock. Returns the LUN that is in hand, or NULL if it has gone. */
static inline struct mpath_lun *mpath_look_lock(struct mpath_checker *checker)
{
	spin_lock_irq(&checker->lane->host->lock);
	return checker->lun;
}

static inline void mpath_look_unlock(struct mpath_checker *checker)
{
	if (checker->lun)
		mpath_lun_update(checker->lane->host, checker->lun);
	spin_unlock_irq(&checker->lane->host->lock);
}

/* identify.c */
struct mpath_query mpath_identity_query(u64 number);
bool mpath_says_absent(enum mpath_answer answer, const u8 *page, size_t len);
u32 mpath_service_hash(const struct ib_mpath_endpoint *endpoint);
bool mpath_identify(const struct mpath_scsi_lane *lane, u64 number, enum mpath_answer answer,
		    const u8 *page, size_t len, struct mpath_identity *id);
u32 mpath_identity_hash(const struct mpath_identity *id);
const char *mpath_wwid(const struct mpath_identity *id, char text[MPATH_WWID_SIZE]);

/* look.c */
enum mpath_answer mpath_look_ask(struct mpath_checker *checker, struct mpath_query *query);
void mpath_look_at(struct mpath_checker *checker, bool first, bool measures);

/* checker.c */
int mpath_checkers_init(struct mpath_scsi_lane *lane);
void mpath_checkers_stop(struct mpath_scsi_lane *lane);
void mpath_checkers_free(struct mpath_scsi_lane *lane);
void mpath_checker_delayed(void *context, enum mpath_delay delay);
void mpath_look_reschedule(struct mpath_scsi_lane *lane);

/* endpoints.c */
int mpath_endpoint_add(struct mpath_scsi_host *host, const struct ib_mpath_endpoint *endpoint,
		       const char *target);
void mpath_endpoint_remove(struct mpath_scsi_host *host, const struct ib_mpath_endpoint *endpoint);
void mpath_endpoints_free(struct mpath_scsi_host *host);
bool mpath_endpoints_lead_to(struct mpath_scsi_host *host, const char *target);
bool mpath_endpoint_listed(const struct mpath_scsi_lane *lane);
void mpath_endpoint_join(struct mpath_scsi_lane *lane);
void mpath_endpoint_inventory(struct mpath_checker *checker);
unsigned long mpath_endpoints_awaited(const struct mpath_scsi_host *host);
unsigned long mpath_lanes_before(const struct mpath_scsi_lane *lane);
bool mpath_endpoints_agree(struct mpath_scsi_host *host, const struct mpath_lun *lun);

/* conflict.c */
int mpath_claim_lun(struct scsi_device *sdev);
void mpath_unclaim_lun(struct scsi_device *sdev);
void mpath_claims_prune(struct mpath_scsi_host *host, const struct mpath_listing *listing);
void mpath_claims_reconsider(struct mpath_scsi_host *host);
void mpath_reclaim(struct work_struct *work);
int mpath_show_conflicts(struct mpath_scsi_host *host, char *page);
int mpath_conflicts_init(void);
void mpath_conflicts_exit(void);

/* answer.c */
bool mpath_attention_seen(struct mpath_scsi_lane *lane, struct mpath_lun *lun, const u8 *sense,
			  u16 code, bool looking);
bool mpath_attention_give(struct mpath_scsi_host *host, struct mpath_task *task);
void mpath_consider(struct mpath_scsi_lane *lane, struct mpath_task *task);

/* pin.c */
unsigned long mpath_lanes_of(struct mpath_scsi_host *host, const struct mpath_scsi_nexus *nexus,
			     bool exactly);
unsigned long mpath_pinned_out(struct mpath_scsi_host *host, const struct mpath_lun *lun);
unsigned long mpath_pin_lanes(struct mpath_scsi_host *host, const struct mpath_lun *lun);
bool mpath_pin_is_sought(const struct mpath_task *task);
void mpath_pin_note(struct mpath_scsi_lane *lane, struct mpath_task *task);
void mpath_pin_tend(struct mpath_checker *checker);

/* scan.c */
void mpath_scan_soon(struct mpath_scsi_host *host);
void mpath_scan_if_asked(struct mpath_scsi_host *host);
void mpath_scan_request(struct mpath_scsi_host *host);
void mpath_scan(struct work_struct *work);
struct mpath_listing *mpath_list_luns(struct mpath_scsi_host *host, unsigned long lanes);
int mpath_listing_find(const struct mpath_listing *listing, u64 number);
int mpath_scan_lun(struct mpath_scsi_host *host, u64 number);

/* fence.c */
struct mpath_medium *mpath_medium_get(const struct mpath_identity *id);
void mpath_medium_put(struct mpath_medium *medium);
enum mpath_passage mpath_fence_search(const struct mpath_task *task, struct mpath_medium *medium);
enum mpath_passage mpath_fence_outcome(const struct mpath_task *task);
bool mpath_fence_doubt(struct mpath_slot *slot, struct ib_mpath_lane *dead, bool abort_ignored);
struct mpath_hold_count mpath_fence_count(struct mpath_scsi_host *host, bool release);
int mpath_fence_list(char *page);
int mpath_fence_release(const char *wwid);
void mpath_fence_exit(void);

static inline enum mpath_passage mpath_fence_check(const struct mpath_task *task)
{
	/* Pairs with adopt(). There is none yet for the scan's first INQUIRY. */
	struct mpath_medium *medium = smp_load_acquire(&mpath_task_lun(task)->medium);

	/* A hold that matters was added before its command completed, so this sees it. */
	if (likely(!medium || list_empty(&medium->holds)))
		return MPATH_PASS;
	return mpath_fence_search(task, medium);
}

#endif /* MPATH_SCSI_H */
