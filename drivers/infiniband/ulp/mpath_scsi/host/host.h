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
	struct mpath_scsi_discovery *discovery;	/* likewise; or NULL */
	struct list_head entry;		/* these four under mpath_hosts_mutex */
	u64 id;
	bool removing;
	bool on_trial;			/* its one session has yet to show its LUNs */
	u32 stripe_kb;			/* under host->lock: as the disks were last told ... */
	u32 scan_mode;			/* ... and as the timers were last set */
	u32 scan_interval;
	struct work_struct restripe;
};

static_assert(!offsetof(struct mpath_scan_host, check.io.lun.base));

#define top_host(ptr) container_of(ptr, struct mpath_top_host, base)

/* An add_target string, and who has given it. */
struct mpath_spec {
	struct mpath_scsi_transport *transport;
	struct mpath_scsi_dropin *dropin;	/* or NULL; and these three are for one */
	struct mpath_scsi_limits limits;
	struct ib_device *device;	/* with its port, for lanes to use; or NULL */
	u32 port;
	bool for_session;		/* or for a discovery: the group has no view of its own */

	struct mpath_scsi_options options;
	struct mpath_scsi_target target;
	char target_name[IB_MPATH_NAME_SIZE];	/* whatever group it joins */
	struct ib_mpath_config config;
	int readonly;			/* -1 if it is not said */
	int create;			/* likewise */
	struct ib_mpath_why why;
	char text[];
};

/* sysfs.c */
extern const struct attribute_group mpath_scsi_attrs;
extern const struct attribute_group *mpath_disk_groups[];

/* view.c */
void mpath_view_describe(struct scsi_host_template *template, struct module *owner);
struct mpath_scsi_view *mpath_view_alloc(struct mpath_scsi_transport *transport,
					 struct mpath_scsi_dropin *dropin);
void mpath_view_set_depth(struct mpath_scsi_view *view, unsigned int lanes, u32 limit);
void mpath_view_attach(struct mpath_scsi_view *view, struct mpath_scsi_host *host);
void mpath_view_unbind_disks(struct mpath_scsi_view *view);
void mpath_view_detach(struct mpath_scsi_view *view);
void mpath_view_free(struct mpath_scsi_view *view);
void mpath_views_restripe(struct work_struct *work);

/* host.c */
extern struct ib_mpath_tunable mpath_scsi_tunables[];
void mpath_host_describe(struct mpath_scsi_transport *transport);
struct mpath_top_host *mpath_host_add(const struct mpath_spec *spec);
void mpath_host_remove(struct mpath_scsi_host *host);
void mpath_host_free(struct mpath_scsi_host *host);

/* targets.c: but for the first three, under the mutex, which they may drop meanwhile. */
extern struct list_head mpath_hosts;
extern struct mutex mpath_hosts_mutex;
struct mpath_spec *mpath_spec_alloc(struct mpath_scsi_transport *transport, const char *text,
				    size_t len);
int mpath_spec_parse(struct mpath_spec *spec, size_t len);
int mpath_spec_configure(struct mpath_top_host *host, struct mpath_spec *spec);
struct mpath_top_host *mpath_target_add(struct mpath_spec *spec);
int mpath_target_join(struct mpath_top_host *host, struct mpath_spec *spec);
int mpath_target_remove(struct mpath_spec *spec);
int mpath_target_drop(struct mpath_top_host *host, const struct ib_mpath_endpoint *endpoint,
		      struct ib_mpath_why *why);
void mpath_hosts_remove(struct mpath_top_host *host);

/* lane.c */
void mpath_ops_describe(struct mpath_scsi_transport *transport);

#endif /* MPATH_HOST_H */
