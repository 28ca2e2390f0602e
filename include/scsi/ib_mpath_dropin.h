/* SPDX-License-Identifier: GPL-2.0-only */
/* What a module that takes a stock initiator's place gives ib_mpath_scsi, and gets from it. */
#ifndef IB_MPATH_DROPIN_H
#define IB_MPATH_DROPIN_H

#include <linux/notifier.h>
#include <scsi/ib_mpath_scsi.h>

struct mpath_scsi_host;

/* The library's, for each of a view's hardware queues. */
struct mpath_scsi_queue {
	unsigned long unrung;		/* lanes where its requests may wait for a doorbell */
} ____cacheline_aligned_in_smp;

/*
 * A Scsi_Host that shows a group's LUNs, and its private data. A group has either one view of
 * its own, which it scans itself, or one for each session, which others scan.
 */
struct mpath_scsi_view {
	struct Scsi_Host *shost;
	struct mpath_scsi_dropin *dropin;	/* or NULL */

	/* The drop-in's to set. */
	const int *no_path_timeout;	/* seconds or -1, in place of the setting; or NULL */
	struct work_struct *logout;	/* it removes all disks; or NULL */
	char *link;			/* for by-path, before the LUN; freed with the view */
	bool cancelled;			/* it is to go */

	/* private: the library's */
	struct mpath_scsi_host *host;	/* NULL for a session that has not joined a group */
	struct mpath_scsi_target *target;	/* a session's ... */
	u32 endpoint;			/* ... and the key of that; or 0 */
	struct mpath_scsi_queue *queues;
	unsigned long __percpu *polled;	/* lanes where a CPU may have polled requests */
	struct mutex mutex;		/* keeps the host for those who have no disk */
	struct list_head entry;		/* these two under the host's lock */
	u64 id;				/* never 0, and higher for a later one */
	struct notifier_block watcher;	/* of the SCSI bus */
	atomic_t counted;		/* commands, for the margin; far from what I/O reads */
	u64 data[];			/* the drop-in's */
};

/**
 * struct mpath_scsi_dropin - a stock initiator's interface
 * @tool: the program that drives it
 * @owner: its module
 * @transport: its protocol
 * @class: its SCSI transport class
 * @size: of its data in each view
 * @added: a group's own view has been added. Optional, together with the next
 * @removing: and is about to be removed
 * @template: from mpath_scsi_dropin_init(), after which the names may be changed
 */
struct mpath_scsi_dropin {
	const char *tool;
	struct module *owner;
	struct mpath_scsi_transport *transport;
	struct scsi_transport_template *class;
	size_t size;
	int (*added)(struct mpath_scsi_view *view, const struct mpath_scsi_target *target);
	void (*removing)(struct mpath_scsi_view *view);
	struct scsi_host_template template;
};

/* For a new group's own view; 0 leaves either as it is. */
struct mpath_scsi_limits {
	u32 max_sectors;
	u32 queue_depth;
};

extern const struct attribute_group mpath_scsi_view_attrs;

void mpath_scsi_dropin_init(struct mpath_scsi_dropin *dropin);

int mpath_scsi_dropin_add(struct mpath_scsi_dropin *dropin, const char *text,
			  struct ib_device *device, u32 port, struct mpath_scsi_limits limits,
			  struct ib_mpath_why *why);
void mpath_scsi_dropin_remove(struct mpath_scsi_dropin *dropin, bool all);

struct mpath_scsi_view *mpath_scsi_session_alloc(struct mpath_scsi_dropin *dropin);
int mpath_scsi_session_join(struct mpath_scsi_view *view, const char *text, int *portal_group,
			    struct ib_mpath_why *why);
void mpath_scsi_session_free(struct mpath_scsi_view *view);

#endif /* IB_MPATH_DROPIN_H */
