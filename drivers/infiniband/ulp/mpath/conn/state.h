/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MPATH_STATE_H
#define MPATH_STATE_H

#include <linux/bits.h>
#include <linux/types.h>

enum mpath_lane_state {
	MPATH_CONNECTING,	/* the REQ is out */
	MPATH_CHECKING,		/* connected; the consumer makes sure of the far end */
	MPATH_ACTIVE,		/* in the stripe set */
	MPATH_SUSPECT,		/* late: it gets no new command */
	MPATH_DRAINING,		/* replaced: it finishes what it has */
	MPATH_DEAD,		/* its QP is being drained */
	MPATH_CLOSED,		/* only its connection is left */
	MPATH_LANE_STATES
};

/* Masks of states. */
#define MPATH_WORKING	(BIT(MPATH_ACTIVE) | BIT(MPATH_SUSPECT))
#define MPATH_ALIVE	(BIT(MPATH_DEAD) - 1)

extern const char *const mpath_lane_state_names[MPATH_LANE_STATES];

enum mpath_lane_event {
	MPATH_CONNECTED,
	MPATH_READY,
	MPATH_LATE,
	MPATH_HEARD,
	MPATH_RETIRE,
	MPATH_KILL,
	MPATH_REAPED,
	MPATH_LANE_EVENTS
};

/* It only advances. */
enum mpath_apm {
	MPATH_APM_NONE,
	MPATH_APM_LOADED,	/* the QP has an alternate */
	MPATH_APM_ARMING,	/* it has been told to arm, and does not yet say "armed" */
	MPATH_APM_ARMED,
	MPATH_APM_FAILED,	/* we cannot migrate it, though an adapter still might */
	MPATH_APM_MIGRATED,
};

enum mpath_lane_state mpath_lane_next(enum mpath_lane_state state, enum mpath_lane_event event);

/* Connected and not dead: the watchdog looks after it. */
static inline bool mpath_state_watched(enum mpath_lane_state state)
{
	return state > MPATH_CONNECTING && state < MPATH_DEAD;
}

#endif /* MPATH_STATE_H */
