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
#include "state.h"

enum mpath_lane_state mpath_lane_next(enum mpath_lane_state state, enum mpath_lane_event event)
{
	switch (event) {
	case MPATH_CONNECTED:
		return state == MPATH_CONNECTING ? MPATH_CHECKING : state;
	case MPATH_READY:
		return state == MPATH_CHECKING ? MPATH_ACTIVE : state;
	case MPATH_LATE:
		return state == MPATH_ACTIVE ? MPATH_SUSPECT : state;
	case MPATH_HEARD:
		return state == MPATH_SUSPECT ? MPATH_ACTIVE : state;
	case MPATH_RETIRE:
		return state == MPATH_ACTIVE || state == MPATH_SUSPECT ? MPATH_DRAINING : state;
	case MPATH_KILL:
		return state < MPATH_DEAD ? MPATH_DEAD : state;
	case MPATH_REAPED:
		return state == MPATH_DEAD ? MPATH_CLOSED : state;
	default:
		return state;
	}
}

const char *mpath_lane_state_name(enum mpath_lane_state state)
{
	static const char *const names[MPATH_LANE_STATES] = {
		[MPATH_CONNECTING] = "connecting",
		[MPATH_CHECKING] = "checking",
		[MPATH_ACTIVE] = "active",
		[MPATH_SUSPECT] = "suspect",
		[MPATH_DRAINING] = "draining",
		[MPATH_DEAD] = "dead",
		[MPATH_CLOSED] = "closed",
	};

	return names[state];
}
