/* SPDX-License-Identifier: GPL-2.0-only */
/* The making and the end of hosts and lanes, and what the core and the admin call. */
#ifndef MPATH_HOST_H
#define MPATH_HOST_H

#include "../scan/scan.h"

struct mpath_top_host {
	union {
		struct mpath_scan_host scan;
		struct mpath_scsi_host base;	/* with which that begins */
	};
	char name[IB_MPATH_NAME_SIZE];	/* set once */
	struct list_head entry;		/* these two under front_end.c's mutex */
	bool removing;
	u32 stripe_kb;			/* under host->lock: as the disks were last told ... */
	u32 scan_mode;			/* ... and as the timers were last set */
	u32 scan_interval;
	struct work_struct restripe;
};

static_assert(!offsetof(struct mpath_scan_host, check.io.lun.base));

#define top_host(ptr) container_of(ptr, struct mpath_top_host, base)

/* sysfs.c */
extern const struct attribute_group mpath_scsi_attrs;
extern const struct attribute_group *mpath_disk_groups[];

/* host.c */
extern struct ib_mpath_tunable mpath_scsi_tunables[];
void mpath_host_describe(struct mpath_scsi_transport *transport);
struct mpath_top_host *mpath_host_add(struct mpath_scsi_transport *transport, const char *name,
				      const struct ib_mpath_config *config, bool readonly);
void mpath_host_remove(struct mpath_scsi_host *host);
void mpath_host_free(struct mpath_scsi_host *host);

/* lane.c */
void mpath_ops_describe(struct mpath_scsi_transport *transport);

#endif /* MPATH_HOST_H */
