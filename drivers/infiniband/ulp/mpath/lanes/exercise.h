/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MPATH_EXERCISE_H
#define MPATH_EXERCISE_H

#include <linux/types.h>

struct ib_mpath_group;
struct mpath_lane;

enum mpath_exercise_step {
	MPATH_EXERCISE_NONE,
	MPATH_EXERCISE_PASSED,
	MPATH_EXERCISE_SKIPPED,		/* the lane was left alone */
	MPATH_EXERCISE_REFUSED,		/* by the adapter */
	MPATH_EXERCISE_LOST,
	MPATH_EXERCISE_PINGING,		/* from here on it is under way */
	MPATH_EXERCISE_DUE,
	MPATH_EXERCISE_MIGRATED,
};

/* A group's latest. Under its watch_mutex. */
struct mpath_exercise {
	enum mpath_exercise_step step;	/* the worker peeks without */
	unsigned int lane_id;
	unsigned int probes;		/* that the lane had sent before */
	u64 began_ns;
	u64 modify_ns;
	u64 stall_ns;
};

/* Under the group's mutex. */
int mpath_exercise_begin(struct ib_mpath_group *group, const char *name);
void mpath_exercise_update(struct ib_mpath_group *group);
int mpath_show_exercise(struct ib_mpath_group *group, char *page);

/* For the watchdog. */
bool mpath_exercise_due(struct mpath_lane *lane);
int mpath_exercise_migrate(struct mpath_lane *lane);
bool mpath_exercise_awaited(struct mpath_lane *lane);

#endif /* MPATH_EXERCISE_H */
