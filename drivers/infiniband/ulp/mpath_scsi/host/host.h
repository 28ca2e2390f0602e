/* SPDX-License-Identifier: GPL-2.0-only */
/* The making and the end of hosts and lanes, and what the core and the admin call. */
#ifndef MPATH_HOST_H
#define MPATH_HOST_H

#include "../scan/scan.h"

/* The exchange of messages that comes before any request. The flags are the handlers'. */
struct mpath_login_phase {
	struct work_struct work;
	wait_queue_head_t wait;
	struct mpath_buffer out;
	struct mpath_buffer in;
	bool listening;			/* the work's own */
	bool sending;
	int received;			/* a length, or -1 */
	bool stop;
};

struct mpath_top_lane {
	struct rcu_head rcu;
	struct mpath_login_phase login;
	struct mpath_check_lane check;
};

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
#define top_lane(ptr) container_of(ptr, struct mpath_top_lane, check.io.lun.base)

/* sysfs.c */
extern const struct attribute_group mpath_scsi_attrs;
extern const struct attribute_group *mpath_disk_groups[];
extern const struct attribute_group *mpath_holds_groups[];

/* host.c */
extern struct ib_mpath_tunable mpath_scsi_tunables[];
void mpath_ops_describe(struct mpath_scsi_transport *transport);
void mpath_host_describe(struct mpath_scsi_transport *transport);
struct mpath_top_host *mpath_host_add(struct mpath_scsi_transport *transport, const char *name,
				      const struct ib_mpath_config *config, bool readonly);
void mpath_host_remove(struct mpath_scsi_host *host);
void mpath_host_free(struct mpath_scsi_host *host);

/* lane.c */
int mpath_lane_prepare(void *context, struct ib_mpath_lane *core, struct ib_mpath_login *login,
		       struct ib_mpath_why *why);
int mpath_lane_connected(struct ib_mpath_lane *core, const void *data, size_t len,
			 struct ib_mpath_why *why);
int mpath_lane_start(struct mpath_scsi_lane *lane, struct ib_mpath_why *why);
void mpath_lane_log_out(struct ib_mpath_lane *core);
void mpath_lane_dead(struct ib_mpath_lane *core);

/* login.c */
void mpath_login_init(struct mpath_scsi_lane *lane);
void mpath_login_end(struct mpath_scsi_lane *lane);

#endif /* MPATH_HOST_H */
