// SPDX-License-Identifier: GPL-2.0-only
/*
 * The lane state machine. Pure. An event that does not apply changes nothing.
 *
 *   connecting -> checking -> active <-> suspect
 *                                \        /
 *                                 draining
 *
 *   any of those -> dead -> closed
 */
#include "lane.h"

static const struct {
	unsigned long from;
	enum mpath_lane_state to;
} transitions[MPATH_LANE_EVENTS] = {
	[MPATH_CONNECTED] = { BIT(MPATH_CONNECTING), MPATH_CHECKING },
	[MPATH_READY] = { BIT(MPATH_CHECKING), MPATH_ACTIVE },
	[MPATH_LATE] = { BIT(MPATH_ACTIVE), MPATH_SUSPECT },
	[MPATH_HEARD] = { BIT(MPATH_SUSPECT), MPATH_ACTIVE },
	[MPATH_RETIRE] = { MPATH_WORKING, MPATH_DRAINING },
	[MPATH_KILL] = { MPATH_ALIVE, MPATH_DEAD },
	[MPATH_REAPED] = { BIT(MPATH_DEAD), MPATH_CLOSED },
};

enum mpath_lane_state mpath_lane_next(enum mpath_lane_state state, enum mpath_lane_event event)
{
	if (event < MPATH_LANE_EVENTS && BIT(state) & transitions[event].from)
		return transitions[event].to;
	return state;
}

const char *const mpath_lane_state_names[MPATH_LANE_STATES] = {
	[MPATH_CONNECTING] = "connecting",
	[MPATH_CHECKING] = "checking",
	[MPATH_ACTIVE] = "active",
	[MPATH_SUSPECT] = "suspect",
	[MPATH_DRAINING] = "draining",
	[MPATH_DEAD] = "dead",
	[MPATH_CLOSED] = "closed",
};
