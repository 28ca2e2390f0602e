/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What is known of each LUN, and so which lanes may carry it. All is written under host->lock.
 * It tells the folders above only by recording a fact and waking them: mpath_queue_wake() for
 * io/, mpath_check_reschedule() for check/, and mpath_scan_soon() for scan/.
 */
#ifndef MPATH_LUN_H
#define MPATH_LUN_H

#include <scsi/scsi_device.h>

#include "../fence/fence.h"
#include "../lane/lane.h"

/* For this long after a good answer, a LUN's number is taken to name the same disk. */
#define MPATH_MATCH_LIFE (HZ / 10)

/* For a pin's nexus: which of the channels with its ports has the key is yet to be found. */
#define MPATH_SOME_CHANNEL U32_MAX

struct mpath_pin {
	struct mpath_registration reg;
	struct mpath_scsi_nexus nexus;	/* which has it */
	unsigned long tried;		/* lanes that the target has not let have it */
	bool taken;			/* by a reservation command, or by a checker */
	bool moving;			/* or must: no lane can be its nexus again */
	bool stuck;			/* and the log has said so */
	u64 former_key;			/* before the application last changed it ... */
	u64 changed_by;			/* ... through the view with this ID ... */
	u64 changed_at;			/* ... at these 64-bit jiffies */
};

/* How recently a lane has had reason to believe in a LUN's identity. */
struct mpath_match {
	unsigned long at;		/* it matched; or, while that lasted, a command succeeded */
	unsigned long reports;		/* the host's count, when the identity was asked for */
};

/* What one lane has found of a LUN's identity. It is kept as masks, for sets of lanes. */
enum mpath_id_state {
	MPATH_ID_UNCHECKED,
	MPATH_ID_MATCHED,
	MPATH_ID_STALE,			/* it matched, and must again before the next command */
	MPATH_ID_UNREADABLE,
	MPATH_ID_DIFFERENT,		/* another disk, or none */
};

/* A LUN's commands that wait for a lane. */
struct mpath_queue {
	struct list_head entry;		/* in the host's runnable or blocked, or in none */
	bool runnable;
	struct list_head parked;	/* if the first cannot go, none can */
	struct list_head special;	/* parked too, but each has lanes of its own */
	bool wanted;			/* one of the parked has come since the LUN was stranded */
};

/* A LUN has one in each view that shows it. Those are siblings. */
struct mpath_disk {
	struct list_head entry;
	struct scsi_device *sdev;
};

/* Each unsigned long but a time is a mask of lanes. */
struct mpath_lun {
	struct mpath_scsi_host *host;
	struct mpath_choice lanes;	/* the I/O path reads these two without the lock */
	struct mpath_volume *volume;	/* set by the first lane that checks it */
	struct mpath_match matches[IB_MPATH_LANE_INDEXES];	/* replies renew these unlocked */
	struct list_head entry;
	struct list_head disks;
	u64 number;
	u32 home;			/* the endpoint that gives its identity, by key; or 0 */
	bool for_access;		/* an array's, such as "Universal Xport": it has no data */
	struct mpath_queue queue;

	struct mpath_lun_state on;
	unsigned long refused;		/* its identity did not match there ... */
	unsigned long different;	/* ... and not for want of an answer */
	unsigned long due;		/* for a check */
	unsigned long checking;		/* in the middle of one */
	unsigned long serving;		/* allowed, once no UA waits; read unlocked */
	unsigned long unusable;		/* waiting will not help: the target must change */
	unsigned long limited;		/* as the core was told */
	bool stranded;			/* no lane's port is active or in transition ... */
	unsigned long stranded_since;	/* ... since then, or since the last takeover */
	unsigned long taking_over;	/* the lane that moves the LUN to its own port */
	bool lost;			/* no serving lane is in the stripe set ... */
	unsigned long lost_since;	/* ... since then */
	bool reached;			/* as its volume has been told */

	bool holds_module;		/* for its registration's sake */
	bool resized;
	struct mpath_pin pin;
	struct mpath_ua_queue uas;
	struct mpath_identity id;	/* set with the volume */
};

struct mpath_lun_lane {
	unsigned long peer_lanes;	/* to the same peer and nexus scope; read unlocked */
	unsigned long last_report;	/* the host's count at this lane's; read unlocked */
	struct delayed_work *check_work;	/* of the checker that goes on */
	bool round_due;			/* a check of every LUN */
	unsigned long pause;		/* between checks of a LUN that is in flux */
	struct mpath_scsi_lane base;
};

/* What the scan is asked for, and how far it is. Only its work writes the last two. */
struct mpath_scan {
	struct delayed_work work;
	bool asked;
	bool removes_used;		/* that scan removes vanished disks that are in use ... */
	bool removing;			/* ... and the running one does */
	bool soon;
	unsigned long lanes_listed;
	enum { MPATH_SCAN_IDLE, MPATH_SCAN_BY_ITSELF, MPATH_SCAN_ON_REQUEST } state;
	bool begun;			/* written without the lock */
};

struct mpath_lun_host {
	struct mpath_scsi_host base;
	struct list_head luns;
	struct list_head runnable;	/* queues that may need only room on a lane */
	bool any_runnable;		/* read without the lock */
	unsigned long reports;		/* that LUNs have changed */
	unsigned long checking;		/* the lanes that have been asked to check */
	bool demand_stale;		/* the core has yet to hear of a change */
	struct mpath_scan scan;
};

extern struct workqueue_struct *mpath_check_wq;

#define lun_host(ptr) container_of(ptr, struct mpath_lun_host, base)
#define lun_lane(ptr) container_of(ptr, struct mpath_lun_lane, base)

static inline struct mpath_scsi_view *mpath_view_of(const struct scsi_device *sdev)
{
	return shost_priv(sdev->host);
}

/* Every lane says that the LUN's number names another disk, or none. */
static inline bool mpath_lun_gone(const struct mpath_scsi_host *host, const struct mpath_lun *lun)
{
	return host->connected && !(host->connected & ~lun->different);
}

/* No change has been reported since one of its peer lanes last asked for the LUN's identity. */
static inline bool mpath_match_unchallenged(const struct mpath_lun *lun,
					    const struct mpath_scsi_lane *lane)
{
	return (long)(READ_ONCE(lun->matches[lane->core->index].reports) -
		      READ_ONCE(lun_lane(lane)->last_report)) >= 0;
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

static inline bool mpath_has_parked(const struct mpath_lun *lun)
{
	return !list_empty(&lun->queue.parked) || !list_empty(&lun->queue.special);
}

static inline bool mpath_same_nexus(const struct mpath_scsi_nexus *a,
				    const struct mpath_scsi_nexus *b)
{
	return a->scope == b->scope && a->port == b->port && a->channel == b->channel;
}

static inline bool mpath_scan_is_auto(const struct mpath_scsi_host *host)
{
	return ib_mpath_tunable(host->group, MPATH_SCAN) == MPATH_SCAN_AUTO;
}

/* lun.c */
void mpath_lun_set_identity(struct mpath_lun *lun, unsigned long lanes, enum mpath_id_state state);
void mpath_match_set(struct mpath_lun *lun, const struct mpath_scsi_lane *lane,
		     struct mpath_match match);
void mpath_check_reschedule(struct mpath_scsi_lane *lane);
void mpath_scan_soon(struct mpath_scsi_host *host);
void mpath_demand_changed(struct mpath_scsi_host *host);
void mpath_queue_set_runnable(struct mpath_scsi_host *host, struct mpath_queue *queue);
void mpath_queue_wake(struct mpath_scsi_host *host, struct mpath_lun *lun);
void mpath_lun_update(struct mpath_scsi_host *host, struct mpath_lun *lun);
void mpath_lun_check(struct mpath_scsi_host *host, struct mpath_lun *lun, unsigned long lanes);
void mpath_lun_suspect(struct mpath_scsi_host *host, struct mpath_lun *lun, unsigned long lanes);
void mpath_lun_note_loss(struct mpath_scsi_host *host, struct mpath_lun *lun);
void mpath_luns_suspect(struct mpath_scsi_host *host, unsigned long lanes);
void mpath_lun_unlink(struct mpath_scsi_host *host, struct mpath_lun *lun);

/* pin.c */
unsigned long mpath_lanes_of(struct mpath_scsi_host *host, const struct mpath_scsi_nexus *nexus,
			     bool exactly);
unsigned long mpath_siblings_of(struct mpath_scsi_host *host, const struct mpath_scsi_nexus *nexus);
unsigned long mpath_oldest_lane(struct mpath_scsi_host *host, unsigned long lanes);
unsigned long mpath_pin_lanes(struct mpath_scsi_host *host, const struct mpath_lun *lun);
unsigned long mpath_pinned_by_others(struct mpath_scsi_host *host, const struct mpath_lun *lun);
unsigned long mpath_best_pin_lane(struct mpath_scsi_host *host, const struct mpath_lun *lun,
				  unsigned long lanes);

#endif /* MPATH_LUN_H */
