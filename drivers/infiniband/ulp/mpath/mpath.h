/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The core's own view of a group.
 *
 * Three actors touch one. The worker, under group->mutex, is the only writer of
 * its pairs, paths, plan and list of lanes; events record a fact and wake it.
 * The watchdog suspects, migrates and kills lanes. The I/O path reads the
 * stripe set under RCU.
 *
 * Lock order: group->mutex; then lane->setup, group->watch_mutex or
 * mpath_ports_mutex; then a connection's lock; then group->lock.
 */
#ifndef MPATH_H
#define MPATH_H

#include <rdma/ib_mpath.h>
#include <rdma/ib_mpath_compat.h>

#include "lanes/connection.h"
#include "lanes/exercise.h"
#include "lanes/lane.h"
#include "paths/path.h"
#include "stripe.h"

enum mpath_redundancy {
	MPATH_REDUNDANCY_NONE,
	MPATH_REDUNDANCY_UNVERIFIED,
	MPATH_REDUNDANCY_PARTIAL,
	MPATH_REDUNDANCY_FULL,
};

/* One of the lanes that should exist. It holds its paths. */
struct mpath_planned {
	struct mpath_path *primary;
	struct mpath_path *alternate;
};

/* A tunable's sysfs file. */
struct mpath_tunable_file {
	struct device_attribute attr;
	unsigned int number;
};

struct ib_mpath_group {
	/* The I/O path. */
	struct mpath_gauge gauges[IB_MPATH_LANE_INDEXES];
	struct mpath_lane __rcu *by_index[IB_MPATH_LANE_INDEXES];
	unsigned long stripe_set;	/* written under the lock */
	struct mpath_cursor __percpu *cursors;
	bool watchdog_idle;		/* a new command must wake it; it alone writes this */
	bool watchdog_called;		/* since its round began */
	struct ib_mpath_config config;	/* written under the mutex; values are read without */

	const struct ib_mpath_ops *ops;
	void *context;
	char name[IB_MPATH_NAME_SIZE];
	struct list_head entry;		/* in the list of all groups */
	struct device dev;
	struct mpath_tunable_file tunable_files[IB_MPATH_MAX_TUNABLES];
	struct attribute *tunable_attrs[IB_MPATH_MAX_TUNABLES + 1];
	struct attribute_group tunable_group;
	const struct attribute_group *attr_groups[4];

	spinlock_t lock;		/* lane states, the stripe set, ping results */

	struct task_struct *watchdog;
	struct mutex watch_mutex;	/* held through a round of the watchdog */
	bool quiet;			/* its last rounds saw no command; it alone writes this */
	atomic_long_t migrations;
	struct mpath_exercise exercise;

	struct mutex mutex;		/* all below */
	struct delayed_work worker;
	unsigned long next_run;
	struct list_head endpoints;
	struct list_head pairs;
	struct list_head lanes;		/* the oldest first */
	unsigned long indexes;		/* that lanes have */
	unsigned int next_lane_id;
	unsigned int orphan_migrations;	/* of closed lanes, until one inherits them */
	unsigned long lanes_lost;
	struct list_head remains;	/* connections of closed lanes, the oldest first */
	unsigned long proofs;
	struct mpath_backoff scouts;
	unsigned long purge_began;	/* read without the mutex */

	struct mpath_planned plan[IB_MPATH_MAX_LANES];
	unsigned int nr_planned;
	bool replan;
	bool all_late;
	unsigned long all_late_since;

	struct mpath_surveys surveys;
	struct mpath_backoff heat;	/* how long slow paths are avoided */

	struct mpath_parts single_points;	/* as mpath_redundancy() last found them */
	struct mpath_parts parts;		/* scratch; too large for the stack */
	struct mpath_parts suspects;		/* the same, for heat.c */
	enum mpath_redundancy reported;
	bool redundancy_differs;
	unsigned long differs_since;
	struct ib_mpath_why last_error;
	bool settled;
	bool closing;
	struct completion closed;
};

#define mpath_info(group, ...) dev_info(&(group)->dev, __VA_ARGS__)
#define mpath_warn(group, ...) dev_warn(&(group)->dev, __VA_ARGS__)

static inline u32 mpath_tunable(const struct ib_mpath_group *group, unsigned int tunable)
{
	return READ_ONCE(group->config.value[tunable]);
}

static inline struct mpath_gauge *mpath_lane_gauge(const struct mpath_lane *lane)
{
	return &lane->group->gauges[lane->public.index];
}

/* main.c */
extern struct class *mpath_class;
extern struct workqueue_struct *mpath_wq;	/* workers, which never wait for the network */
extern struct workqueue_struct *mpath_survey_wq;
extern struct workqueue_struct *mpath_reap_wq;	/* dead lanes; runs under memory pressure */

/* config.c */
const struct ib_mpath_tunable *mpath_tunable_of(const struct ib_mpath_ops *ops,
						unsigned int number);
int mpath_tunable_parse(const struct ib_mpath_tunable *tunable, const char *text, u32 *value,
			struct ib_mpath_why *why);
int mpath_tunable_format(const struct ib_mpath_tunable *tunable, u32 value, char *page);
int mpath_config_set_lines(struct ib_mpath_config *config, const struct ib_mpath_ops *ops,
			   const char *text, struct ib_mpath_why *why);
int mpath_ports_parse(const char *text, char *ports, struct ib_mpath_why *why);
bool mpath_ports_match(const char *ports, const char *device, u32 port);

/* group.c */
void mpath_wake_all(void);
int mpath_visit_groups(int (*visit)(struct ib_mpath_group *group, void *data), void *data);
void mpath_apply_config(struct ib_mpath_group *group, const struct ib_mpath_config *config);

/* worker.c */
void mpath_worker(struct work_struct *work);
void mpath_wake(struct ib_mpath_group *group);
void mpath_wake_at(struct ib_mpath_group *group, unsigned long when);
bool mpath_due(struct ib_mpath_group *group, unsigned long when);
bool mpath_back_off(struct mpath_backoff *pause, unsigned int first_ms, unsigned int last_ms,
		    const char *cause);
bool mpath_may_log_in(struct mpath_pair *pair);

/* status.c */
enum mpath_redundancy mpath_redundancy(struct ib_mpath_group *group);
const char *mpath_redundancy_name(enum mpath_redundancy redundancy);
void mpath_report_redundancy(struct ib_mpath_group *group);
int mpath_emit_description(char *page, int at, const char *description, size_t max);
int mpath_show_single_points(struct ib_mpath_group *group, char *page);
int mpath_show_path(const struct mpath_path *path, char *page);

/* notes.c */
int mpath_show_fence_proof(struct ib_mpath_group *group, char *page);
int mpath_show_notes(struct ib_mpath_group *group, char *page);

/* sysfs.c */
extern const struct kobj_type mpath_lane_ktype;
void mpath_sysfs_prepare(struct ib_mpath_group *group);

#endif /* MPATH_H */
