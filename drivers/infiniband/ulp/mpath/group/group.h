/* SPDX-License-Identifier: GPL-2.0-only */
/* A whole group, as the consumer and the admin see it. */
#ifndef MPATH_GROUP_H
#define MPATH_GROUP_H

#include "../plan/plan.h"

enum mpath_redundancy {
	MPATH_REDUNDANCY_NONE,
	MPATH_REDUNDANCY_UNVERIFIED,
	MPATH_REDUNDANCY_PARTIAL,
	MPATH_REDUNDANCY_FULL,
};

struct mpath_group {
	struct mpath_plan plan;
	struct completion closed;

	/* These never change. */
	struct device_attribute tunable_files[IB_MPATH_MAX_TUNABLES];
	struct attribute *tunable_attrs[IB_MPATH_MAX_TUNABLES + 1];
	struct attribute_group tunable_group;
	const struct attribute_group *attr_groups[5];

	/* Under the mutex. */
	struct mpath_parts single_points;	/* as mpath_redundancy() last found them */
	enum mpath_redundancy reported;
	bool redundancy_differs;
	unsigned long differs_since;
	struct hlist_head reaches;	/* losses.c keeps these three */
	enum mpath_redundancy best;
	u32 best_key;			/* of the settings and endpoints that gave it */

	u8 hook_data[] __aligned(8);
};

#define to_group(ptr) container_of(ptr, struct mpath_group, plan.monitor.stripe.lanes.paths.group)

/* config.c */
int mpath_config_set_lines(struct ib_mpath_config *config, const struct ib_mpath_ops *ops,
			   const char *text, struct ib_mpath_why *why);
void mpath_apply_config(struct ib_mpath_group *group, const struct ib_mpath_config *config);
void mpath_ports_bind_all(void);

/* endpoint.c */
void mpath_endpoints_update(struct ib_mpath_group *group);
void mpath_endpoints_free(struct ib_mpath_group *group);
int mpath_show_endpoints(struct ib_mpath_group *group, char *page);
void mpath_note_candidates(struct ib_mpath_group *group, struct mpath_notes *notes);

/* redundancy.c */
extern const char *const mpath_redundancy_names[];

enum mpath_redundancy mpath_redundancy(struct ib_mpath_group *group);
void mpath_report_redundancy(struct ib_mpath_group *group);
int mpath_show_single_points(struct ib_mpath_group *group, char *page);

/* losses.c */
void mpath_losses_update(struct ib_mpath_group *group, enum mpath_redundancy now);
void mpath_losses_accept(struct ib_mpath_group *group);
bool mpath_pair_has_reached(const struct mpath_pair *pair);
bool mpath_port_counts(struct ib_mpath_group *group, const struct mpath_port *port);
int mpath_show_losses(struct ib_mpath_group *group, char *page);

/* notes.c */
int mpath_show_notes(struct ib_mpath_group *group, char *page, bool fields);

/* sysfs.c */
void mpath_sysfs_prepare(struct ib_mpath_group *group);

/* worker.c */
void mpath_worker(struct work_struct *work);

#endif /* MPATH_GROUP_H */
