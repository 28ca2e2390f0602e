/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MPATH_HOOKS_H
#define MPATH_HOOKS_H

#include "base.h"

struct mpath_lane;

/*
 * How a library takes part in the worker's steps, to settle dead lanes in ways that only some
 * protocols and targets need. All are called under the group's mutex, and none is optional.
 */
struct mpath_hooks {
	size_t group_size;		/* of the hook_data of each, which starts zeroed */
	size_t pair_size;
	size_t lane_size;
	unsigned long login_grace;	/* for which a lane in mid-login outlives a silent path */
	const struct attribute_group *attrs;

	void (*init)(struct ib_mpath_group *group);	/* before anyone else knows the group */
	/* Before the plan is followed. Returns true if that must wait. */
	bool (*update)(struct ib_mpath_group *group);
	/* After that. Returns whether the group has settled. */
	bool (*settle)(struct ib_mpath_group *group, bool as_planned);
	void (*rescan)(struct ib_mpath_group *group);
	void (*notes)(struct ib_mpath_group *group, struct mpath_notes *notes);

	int (*open)(struct mpath_lane *lane);		/* before it is listed */
	bool (*may_confirm)(struct mpath_lane *lane);	/* the target has accepted it */
	bool (*may_kill)(struct mpath_lane *lane);	/* its group is closing */
	void (*follow)(struct mpath_lane *lane);	/* in each run; ends a transient lane */
	void (*recovery_died)(struct mpath_lane *lane);
	/* A closed lane is disconnected once this returns true. It may take lane->cm.conn. */
	bool (*release)(struct mpath_lane *lane);
	void (*free)(struct mpath_lane *lane);
};

#endif /* MPATH_HOOKS_H */
