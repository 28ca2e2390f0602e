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

#include "effect.h"
#include "identity.h"

#define MPATH_PART_SGES	(1 + MPATH_SCSI_MAX_PART / SZ_4K + 1)	/* a header, and pages */
#define MPATH_FOREVER	U32_MAX
/* One for each request and control, and some for what the target sends unasked. */
#define MPATH_RECEIVES	(MPATH_SCSI_SLOTS + MPATH_SCSI_CONTROLS + 4)

enum {
	MPATH_FENCE = IB_MPATH_CORE_TUNABLES,
	MPATH_FENCE_TIMEOUT,
	MPATH_NO_PATH_TIMEOUT,
	MPATH_TUNABLES_END
};

enum {
	MPATH_FENCE_STRICT,
	MPATH_FENCE_RANGE,
};

/* The reserved slots come first. */
enum {
	MPATH_SLOT_IDENTITY,
	MPATH_SLOT_ABORT,
	MPATH_SLOT_RESET,
	MPATH_SLOT_ANY = -1,
};

struct mpath_medium;

struct mpath_lun {
	struct list_head entry;		/* all written under host->lock */
	u64 number;
	u64 serial;			/* tells it from a later LUN of that number */
	struct mpath_medium *medium;	/* set by the first lane that checks */
	unsigned long allowed;		/* lanes on which its identity matched */
	unsigned long refused;		/* and did not */
	unsigned long checked;		/* those, less the refused that are due another look */
	bool lost;			/* no allowed lane is in the stripe set ... */
	unsigned long lost_since;	/* ... since then */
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
	u64 doubt;			/* under fence=strict, it waits for the holds so marked */
	bool expired;			/* it timed out on a lane, and is not replayed */
	u8 timeouts;			/* while it was parked with lanes in sight */
	u8 replays;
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
	struct list_head entry;
	struct mpath_task *task;
	u32 tag;
	struct ib_mr *mr;
	struct mpath_hold *hold;	/* ready, so that a lane's death needs no memory */
	bool mapped;
	bool answered;
	u8 sending;			/* signalled work requests that have yet to complete */
	bool abort_sent;
};

/* The work requests that send one request. On the stack they would be zeroed each time. */
struct mpath_chain {
	struct ib_reg_wr reg;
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

struct mpath_scsi_lane {
	struct ib_mpath_lane *core;
	struct mpath_scsi_host *host;
	struct rcu_head rcu;
	spinlock_t lock;		/* slots, controls and the send queue */
	struct list_head free;
	struct ib_cqe unsignalled;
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
	struct delayed_work check;
	u64 state[];			/* the wire's */
};

struct mpath_scsi_host {
	struct ib_mpath_group *group;
	struct mpath_scsi_wire *wire;
	struct Scsi_Host *shost;
	struct list_head entry;		/* the front end's */
	char name[IB_MPATH_NAME_SIZE];
	bool readonly;

	spinlock_t lock;		/* the lists, the lanes and the flags below */
	struct list_head parked;
	bool any_parked;		/* read without the lock */
	struct list_head held;
	struct list_head luns;
	u64 next_serial;
	struct mpath_scsi_lane *lanes[IB_MPATH_LANE_INDEXES];
	unsigned long connected;	/* a mask of those */
	bool closing;
	bool scan_wanted;
	u32 stripe_kb;			/* as the disks were last told */

	struct delayed_work timer;	/* runs while anything is parked or held */
	struct work_struct scan;
	struct work_struct restripe;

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

static inline bool mpath_is_disk(const struct scsi_device *sdev)
{
	return sdev->type == TYPE_DISK || sdev->type == TYPE_RBC || sdev->type == TYPE_ROM;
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

static inline size_t mpath_slot_size(const struct mpath_scsi_wire *wire)
{
	return wire->message_size * (wire->part ? MPATH_SCSI_MAX_PARTS : 1);
}

/* main.c */
extern struct ib_mpath_tunable mpath_scsi_tunables[MPATH_TUNABLES_END - MPATH_FENCE];
extern struct workqueue_struct *mpath_timer_wq;	/* never waits for the network */
extern struct workqueue_struct *mpath_check_wq;

/* sysfs.c */
extern const struct attribute_group mpath_scsi_attrs;

/* host.c */
void mpath_host_describe(struct mpath_scsi_wire *wire);
struct mpath_scsi_host *mpath_host_add(struct mpath_scsi_wire *wire, const char *name,
				       const struct ib_mpath_config *config, bool readonly);
void mpath_host_remove(struct mpath_scsi_host *host);
void mpath_host_changed(void *context);
void mpath_host_rescan(struct mpath_scsi_host *host);

/* io.c */
int mpath_queuecommand(struct Scsi_Host *shost, struct scsi_cmnd *scmd);
int mpath_dispatch(struct mpath_task *task);
int mpath_post(struct mpath_scsi_lane *lane, struct mpath_task *task, int slot);
struct mpath_slot *mpath_slot_of(struct mpath_scsi_lane *lane, u32 tag);
bool mpath_slot_answered(struct mpath_scsi_lane *lane, struct mpath_slot *slot,
			 const struct mpath_scsi_reply *reply, bool key_is_dead);
struct mpath_task *mpath_slot_release(struct mpath_scsi_lane *lane, struct mpath_slot *slot);
void mpath_slot_sent(struct ib_cq *cq, struct ib_wc *wc);
void mpath_finish(struct mpath_task *task);
void mpath_complete(struct mpath_task *task);

/* park.c */
void mpath_park(struct mpath_task *task);
void mpath_unpark(struct mpath_scsi_host *host);
void mpath_withhold(struct mpath_task *task);
bool mpath_recall(struct scsi_cmnd *scmd, bool held_too);
void mpath_fail(struct mpath_task *task);
void mpath_timer(struct work_struct *work);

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
bool mpath_wc_failed(struct mpath_scsi_lane *lane, const struct ib_wc *wc);
int mpath_lane_send(struct mpath_scsi_lane *lane, const struct ib_send_wr *wr);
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
int mpath_timeout_result(const struct mpath_task *task, bool replayable);

/* A request of our own, for which someone waits. */
struct mpath_errand {
	struct mpath_task task;
	struct completion over;
};

int mpath_errand_start(struct mpath_scsi_lane *lane, struct mpath_errand *errand, int slot);
void mpath_errand_wait(struct mpath_errand *errand);

/* lun.c */
int mpath_lun_add(struct scsi_device *sdev);
void mpath_lun_remove(struct scsi_device *sdev);
void mpath_luns_check(struct work_struct *work);
void mpath_luns_join(struct mpath_scsi_lane *lane);
void mpath_luns_leave(struct mpath_scsi_lane *lane);

/* fence.c */
struct mpath_medium *mpath_medium_get(const struct mpath_identity *id);
void mpath_medium_put(struct mpath_medium *medium);
enum mpath_passage mpath_fence_check(const struct mpath_task *task);
enum mpath_passage mpath_fence_outcome(const struct mpath_task *task);
bool mpath_fence_doubt(struct mpath_slot *slot, struct ib_mpath_lane *dead, bool abort_ignored);
unsigned int mpath_fence_lasting(struct mpath_scsi_host *host, bool release);
void mpath_fence_exit(void);

#endif /* MPATH_SCSI_H */
