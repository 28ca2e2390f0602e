/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A task is in one place at a time: in a slot on a lane, parked for want of
 * one, or held by the fence. Whoever takes it from there owns it.
 */
#ifndef MPATH_IO_H
#define MPATH_IO_H

#include <linux/blk-mq.h>
#include <scsi/scsi_cmnd.h>

#include "../lun/lun.h"
#include "../spc/transfer.h"
#include "pool.h"

#define MPATH_MAX_TRANSFER SZ_1M
#define MPATH_IMM_SGES	(1 + MPATH_SCSI_MAX_IMM / SZ_4K + 1)	/* a header, and pages */
/* Work requests that a send queue may hold before it takes no further command. */
#define MPATH_BACKLOG	(3 * MPATH_SCSI_DEPTH / 2)
/* What one doorbell is for, at most. A larger batch goes on to another lane. */
#define MPATH_BATCH	8
#define MPATH_BATCH_BYTES SZ_64K
#define MPATH_BATCH_SENDS (MPATH_BATCH - 1 + MPATH_SCSI_MAX_SENDS)
#define MPATH_POLL_SHARE 5		/* one of so many hardware queues is for polling */
/* So that a LUN whose commands cannot be deferred, as under dm-multipath, leaves the rest some. */
#define MPATH_SPARE_TAGS 32
/* The first commands on a lane are not counted, so that CPUs share no counter at a light load. */
#define MPATH_UNCOUNTED	8
#define MPATH_ID_SIZE	SZ_1K		/* of the data for VPD page 0x83 */
#define MPATH_TICK	(HZ / 10)	/* of the host's timer */
#define MPATH_HUNG	(2 * HZ)	/* a query of ours that is late by this much hangs */
/* For each request and control, those not yet posted again, and what the target sends unasked. */
#define MPATH_RECEIVES	(MPATH_SCSI_SLOTS + MPATH_SCSI_CONTROLS + IB_MPATH_POLL_BATCH + 4)

/* The reserved slots come first. */
enum {
	MPATH_SLOT_QUERY,
	MPATH_SLOT_ABORT,
	MPATH_SLOT_RESET,
	MPATH_SLOT_ANY = -1,
};

enum mpath_wait {
	MPATH_NOT_WAITING,
	MPATH_FOR_A_LANE,		/* it is parked */
	MPATH_FOR_THE_FENCE,		/* it is held */
} __packed;

/* A SCSI command, or an internal one. Unless a field says otherwise, it is its owner's. */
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
	unsigned long began;		/* in queuecommand */
	unsigned long sent;
	struct list_head entry;
	unsigned long waiting_since;
	enum mpath_wait waits;		/* under host->lock; see enlist() and unlist() */
	bool ours;			/* from queuecommand to scsi_done() */
	bool polled;			/* its application polls for it */
	bool plain;			/* it is the disk driver's, and no passthrough */
	bool finished;			/* only the fence keeps it */
	bool uncounted;			/* the core no longer counts it; under its lane's lock */
	u64 doubt;			/* under fence=strict, it waits for the holds so marked */
	bool expired;			/* it timed out on a lane, and is not replayed */
	u8 timeouts;			/* while it was parked with lanes in sight */
	u8 replays;
	u8 resends;			/* times that it was sent again for its answer ... */
	u8 conflicts;			/* ... and for this one */
	bool too_long;			/* the target has refused it at a greater length */
	u8 short_cdb[MPATH_SCSI_MAX_CDB];	/* the request's, if it is only a first part */
};

enum mpath_mapping {
	MPATH_UNMAPPED,
	MPATH_MAPPED,			/* the adapter has the task's own data */
	MPATH_BOUNCED,			/* it has the slot's copy */
	MPATH_COPIED,			/* it has the buffer of the slot's region */
	MPATH_STAGED,			/* it has the lane's, for immediate data */
} __packed;

/* How a slot's command counts against the room that LUNs share. */
enum mpath_share {
	MPATH_SHARE_NONE,
	MPATH_SHARE_COUNTED,		/* in its view */
	MPATH_SHARE_MARGIN,		/* in its LUN's margins */
};

struct mpath_slot {
	struct mpath_buffer message;	/* its cqe is for the slot's signalled work requests */
	struct mpath_task *task;
	u32 tag;
	u32 position;			/* of its send in the queue, if that is one */
	struct mpath_slot *covers;	/* one before it, whose send's completion is left out */
	struct mpath_region *region;	/* that its data is registered in or copied to, or NULL */
	struct mpath_hold *hold;	/* ready, so that a lane's death needs no memory */
	struct scatterlist *copy;
	enum mpath_mapping mapping;
	bool answered;
	bool filled;			/* the target has written all of that buffer */
	u8 sending;			/* signalled work requests that have yet to complete */
	bool abort_sent;
	u8 share;			/* enum mpath_share */
};

/* The requests that wait for a lane's doorbell. It is stale unless lane->unsent is set. */
struct mpath_batch {
	unsigned int requests;
	unsigned int bytes;
	unsigned int nr_sends;
	struct mpath_slot *signalled;	/* the last that wants a completion, or NULL ... */
	struct ib_send_wr *signal;	/* ... and its send */
	struct mpath_send {
		struct ib_send_wr wr;
		struct ib_sge sges[MPATH_IMM_SGES];
	} sends[MPATH_BATCH_SENDS];
};

enum mpath_abort_state {
	MPATH_ABORT_IDLE,
	MPATH_ABORT_NO_ROOM,		/* the host's timer tries again */
	MPATH_ABORT_SENT,
};

/* Under lane->lock, with its slots, but for what is the completion handlers'. */
struct mpath_io_lane {
	u8 free[MPATH_SCSI_DEPTH];	/* a ring of slots' numbers */
	u8 taken;
	u8 returned;
	u8 spare;			/* of those, kept for a query; under host->lock */
	bool takes_immediates;		/* set once */
	unsigned int polled;		/* requests; pollers peek without the lock */
	u32 signalled;			/* the last work request that will be reported */
	struct ib_send_wr invalidate;
	struct mpath_batch batch;
	struct mpath_pools pools;
	struct mpath_buffer staging;	/* for a write that finds the lane empty; or no data */
	struct mpath_slot slots[MPATH_SCSI_SLOTS];
	struct mpath_receive receives[MPATH_RECEIVES];	/* these three are the handlers' */
	struct ib_recv_wr *received;	/* a chain, to be posted again */
	const struct ib_wc *invalidation;	/* came with the message in hand */
	u32 carried[2];			/* the most bytes in a command, in and out; the handlers' */
	struct mpath_task abort;
	enum mpath_abort_state abort_state;
	bool unfetched_doubt;		/* a write in doubt can run with no RDMA READ */
	struct mpath_lun_lane lun;
};

/* Under host->lock. */
struct mpath_io_lun {
	struct mpath_lun base;
	bool whole_pages;		/* it must fetch its writes; read without the lock */
	u32 accepted;			/* bytes, when it had refused more; or 0. Likewise */
	unsigned long accepted_at;
	struct mpath_recheck *recheck;
	unsigned long margins;		/* lanes where it has a slot in the margin; atomic */
	struct list_head held;
	unsigned long dispatched;	/* a parked command last got a lane; read unlocked */
	bool stalled;			/* the parked wait for the LUN or for lanes ... */
	unsigned long stalled_since;	/* ... since then */
	struct bio_list deferred[2];	/* for a lane, and for the fence */
	struct bio_list resumed;
	struct work_struct resume;
	struct mpath_scsi_nexus selector;	/* of the last MODE SELECT */
	unsigned long sticky_ua;	/* lanes where "LUNs have changed" never clears */
	unsigned long ua_unchecked;	/* lanes that may have the same UAs ... */
	unsigned long ua_since;		/* ... as were first seen then */
};

/* Under host->lock, but for the counters. */
struct mpath_io_host {
	struct mpath_lun_host lun;
	struct list_head blocked;	/* queues that need more than room on a lane */
	unsigned int waiting;		/* commands in all queues */
	u32 max_bytes;			/* of a request to any of its disks; set once */
	struct mpath_transfer_limit limit;
	bool lanes_changed;		/* since the timer last ran */
	struct delayed_work timer;	/* runs while anything is parked or held */
	atomic_long_t replays;
	atomic_long_t holds;
	atomic_long_t failures;
	atomic_long_t probe_timeouts;	/* those of a scan that had lanes, and no answer */
};

/* A request of our own, for which someone waits. */
struct mpath_internal_cmd {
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
	bool out;
	bool once;			/* it is not sent again after a unit attention */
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

#define io_host(ptr) container_of(ptr, struct mpath_io_host, lun.base)
#define io_lane(ptr) container_of(ptr, struct mpath_io_lane, lun.base)
#define io_lun(ptr) container_of(ptr, struct mpath_io_lun, base)

static inline struct mpath_lun *mpath_task_lun(const struct mpath_task *task)
{
	return task->scmd->device->hostdata;
}

static inline struct mpath_scsi_host *mpath_task_host(const struct mpath_task *task)
{
	return mpath_task_lun(task)->host;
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

static inline bool mpath_selects_mode(const u8 *cdb)
{
	return cdb[0] == MODE_SELECT || cdb[0] == MODE_SELECT_10;
}

/* It matters afterwards which nexus the command went by. */
static inline bool mpath_ties_to_nexus(const u8 *cdb)
{
	return mpath_reserves(cdb) || mpath_selects_mode(cdb);
}

static inline size_t mpath_slot_size(const struct mpath_scsi_transport *transport)
{
	return transport->message_size * (transport->max_sends ?: 1);
}

/* If this fails the lane dies, and gives its tasks back like any others. */
static inline void mpath_batch_ring(struct mpath_scsi_lane *lane)
{
	WRITE_ONCE(ib_mpath_info(lane->core)->batch, io_lane(lane)->batch.requests);
	mpath_lane_ring(lane);
}

/* io.c */
int mpath_queuecommand(struct Scsi_Host *shost, struct scsi_cmnd *scmd);
unsigned long mpath_lanes_for(const struct mpath_task *task);
int mpath_dispatch(struct mpath_task *task, unsigned long lanes);
void mpath_polled(struct ib_mpath_lane *core);
int mpath_post(struct mpath_scsi_lane *lane, struct mpath_task *task, int slot);
struct mpath_slot *mpath_slot_of(struct mpath_scsi_lane *lane, u32 tag);
bool mpath_slot_aborted(struct mpath_scsi_lane *lane, struct mpath_slot *slot);
struct mpath_task *mpath_slot_release(struct mpath_scsi_lane *lane, struct mpath_slot *slot);
void mpath_received(struct ib_cq *cq, struct ib_wc *wc);
void mpath_slot_sent(struct ib_cq *cq, struct ib_wc *wc);
void mpath_ended(struct mpath_scsi_lane *lane, struct mpath_task *task);
void mpath_finish(struct mpath_task *task);
void mpath_complete(struct mpath_task *task);

/* data.c */
int mpath_data_map(struct mpath_scsi_lane *lane, struct mpath_slot *slot, struct mpath_task *task);
bool mpath_data_answered(struct mpath_scsi_lane *lane, struct mpath_slot *slot, bool key_is_dead);
void mpath_data_unmap(struct mpath_scsi_lane *lane, struct mpath_slot *slot,
		      struct mpath_task *task);

/* queue.c */
void mpath_commit(struct Scsi_Host *shost, u16 queue);
int mpath_poll(struct Scsi_Host *shost, unsigned int queue);
void mpath_map_queues(struct Scsi_Host *shost);

/* bounce.c */
int mpath_bounce_map(struct mpath_scsi_lane *lane, struct mpath_slot *slot,
		     struct mpath_task *task);
void mpath_bounce_unmap(struct mpath_scsi_lane *lane, struct mpath_slot *slot,
			struct mpath_task *task);
int mpath_bounce_init(void);
void mpath_bounce_exit(void);

/* limit.c */
void mpath_limit_init(struct mpath_scsi_host *host, u32 max_bytes);
void mpath_limit_transfers(struct mpath_scsi_host *host, u32 bytes);
bool mpath_make_fit(struct mpath_task *task);
void mpath_learn_limit(struct mpath_scsi_lane *lane);
bool mpath_may_pass_if_shorter(struct mpath_task *task, enum mpath_answer answer, u16 code);
void mpath_note_size(struct mpath_scsi_lane *lane, const struct mpath_task *task);

/* Says whether the target takes the command, which this may shorten. */
static inline bool mpath_fits(struct mpath_task *task)
{
	return likely(task->request.len <= READ_ONCE(io_host(mpath_task_host(task))->limit.guess) &&
		      !READ_ONCE(io_lun(mpath_task_lun(task))->accepted)) || mpath_make_fit(task);
}

static inline void mpath_note_success(struct mpath_scsi_lane *lane, const struct mpath_task *task)
{
	if (unlikely(task->too_long || task->request.len >
		     io_lane(lane)->carried[task->request.dir == DMA_TO_DEVICE]))
		mpath_note_size(lane, task);
}

/* park.c */
void mpath_park(struct mpath_task *task);
void mpath_dispatch_parked(struct mpath_scsi_host *host);
void mpath_queue_serve(struct mpath_scsi_host *host, struct mpath_lun *lun, unsigned long matched,
		       struct list_head *over);
void mpath_finish_all(struct list_head *over);
void mpath_withhold(struct mpath_task *task);
bool mpath_recall(struct scsi_cmnd *scmd, bool held_too);
void mpath_fail(struct mpath_task *task);
void mpath_timer(struct work_struct *work);

/* There may be room. */
static inline void mpath_unpark(struct mpath_scsi_host *host)
{
	/* Pairs with mpath_park(): it sees the room, or we see that it is at work. */
	smp_mb();
	if (unlikely(READ_ONCE(lun_host(host)->any_runnable)))
		mpath_dispatch_parked(host);
}

/* margin.c */
int mpath_margin_check(struct mpath_scsi_lane *lane, const struct mpath_task *task, int used);
void mpath_margin_take(struct mpath_scsi_lane *lane, const struct mpath_slot *slot);
void mpath_margin_release(struct mpath_scsi_lane *lane, const struct mpath_slot *slot);

/* defer.c */
bool mpath_can_defer(const struct mpath_task *task);
void mpath_defer(struct mpath_task *task, enum mpath_wait wait);
void mpath_resume(struct mpath_lun *lun, enum mpath_wait wait);
void mpath_resume_work(struct work_struct *work);
int mpath_defer_init(void);
void mpath_defer_exit(void);

/* recheck.c */
struct mpath_query mpath_identity_query(u64 number);
bool mpath_says_absent(enum mpath_answer answer, const u8 *page, size_t len);
u32 mpath_service_hash(const struct ib_mpath_endpoint *endpoint);
bool mpath_identify(const struct mpath_scsi_lane *lane, u64 number, enum mpath_answer answer,
		    const u8 *page, size_t len, struct mpath_identity *id);
int mpath_recheck_alloc(struct mpath_scsi_host *host, struct mpath_lun *lun);
void mpath_recheck_free(struct mpath_lun *lun);
void mpath_match_renew(const struct mpath_scsi_lane *lane, const struct mpath_task *task);
unsigned long mpath_recheck_lanes(struct mpath_lun *lun, unsigned long lanes);
bool mpath_recheck_pending(const struct mpath_lun *lun);
bool mpath_recheck_counts(const struct mpath_lun *lun);
void mpath_recheck_watch(struct mpath_lun *lun);

/* readonly.c */
bool mpath_readonly_refuses(struct scsi_cmnd *scmd);
void mpath_readonly_show(struct scsi_cmnd *scmd);

/* timeout.c */
enum scsi_timeout_action mpath_timed_out(struct scsi_cmnd *scmd);
int mpath_eh_abort(struct scsi_cmnd *scmd);
int mpath_eh_reset_lun(struct scsi_cmnd *scmd);
void mpath_aborts_retry(struct mpath_scsi_host *host);
int mpath_timeout_result(const struct mpath_task *task, bool replayable);

/* internal.c */
bool mpath_on_its_lane(struct mpath_task *task,
		       void (*act)(struct mpath_scsi_lane *lane, struct mpath_task *task));
void mpath_give_up(struct mpath_scsi_lane *lane, struct mpath_task *task);
void mpath_uncount(struct mpath_scsi_lane *lane, struct mpath_task *task);
int mpath_post_internal(struct mpath_scsi_lane *lane, struct mpath_task *task, int slot);
int mpath_internal_start(struct mpath_scsi_lane *lane, struct mpath_internal_cmd *cmd, int slot);
void mpath_internal_wait(struct mpath_internal_cmd *cmd, unsigned long timeout);
void mpath_query_prepare(struct mpath_query *query, struct mpath_task *task,
			 struct scatterlist *sg, void (*done)(struct mpath_task *task));
enum mpath_answer mpath_query(struct mpath_scsi_host *host, unsigned int index,
			      struct mpath_query *query);

/* disposition.c */
bool mpath_ua_seen(struct mpath_scsi_lane *lane, struct mpath_lun *lun, const u8 *sense,
		   u16 code, bool checking);
bool mpath_sibling_has_registered(const struct mpath_task *task);
bool mpath_ua_deliver(struct mpath_scsi_host *host, struct mpath_task *task);
void mpath_decide_disposition(struct mpath_scsi_lane *lane, struct mpath_task *task);

/* doubt.c */
enum mpath_fencing mpath_fence_search(const struct mpath_task *task, struct mpath_volume *volume);
enum mpath_fencing mpath_fence_outcome(const struct mpath_task *task);
bool mpath_fence_doubt(struct mpath_slot *slot, struct ib_mpath_lane *lane, bool abort_ignored);
enum ib_mpath_price mpath_lane_price(struct ib_mpath_lane *core);
bool mpath_lane_pinned(struct ib_mpath_lane *core);

static inline enum mpath_fencing mpath_fence_check(const struct mpath_task *task)
{
	/* Pairs with adopt(). There is none yet for the scan's first INQUIRY. */
	struct mpath_volume *volume = smp_load_acquire(&mpath_task_lun(task)->volume);

	/* A hold that matters was added before its command completed, so this sees it. */
	if (likely(!volume || list_empty(&volume->holds)))
		return MPATH_PASS;
	return mpath_fence_search(task, volume);
}

#endif /* MPATH_IO_H */
