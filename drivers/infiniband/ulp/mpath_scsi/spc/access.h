/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MPATH_ACCESS_H
#define MPATH_ACCESS_H

#include <linux/types.h>

/* What a target port does for a LUN. One without ALUA is optimised. */
enum mpath_access {
	MPATH_OPTIMISED,
	MPATH_NOT_OPTIMISED,
	MPATH_IN_TRANSITION,
	MPATH_DORMANT,			/* standby, unavailable or offline */
};

/* What is known of a LUN on each lane, as masks of lanes. */
struct mpath_lun_state {
	unsigned long matched;		/* its identity did */
	unsigned long stale;		/* and must do so again before the next command */
	unsigned long active;
	unsigned long optimised;	/* of those */
	unsigned long dormant;
	unsigned long conflicted;	/* a reservation turned a command away */
	unsigned long pinned_out;	/* they are not the nexus that it is pinned to */
};

/* The lanes for a LUN's commands. Each mask holds the one before. */
struct mpath_choice {
	unsigned long best;
	unsigned long allowed;		/* if none of the best is in the stripe set */
	unsigned long reachable;	/* for commands that any port answers */
};

static inline void mpath_assign(unsigned long *mask, unsigned long lanes, bool value)
{
	*mask = value ? *mask | lanes : *mask & ~lanes;
}

int mpath_access_parse(const u8 *data, size_t len, u16 port_group);
void mpath_access_set(struct mpath_lun_state *state, unsigned long lane,
		      enum mpath_access access);
struct mpath_choice mpath_choose(const struct mpath_lun_state *state);
bool mpath_any_port_answers(const u8 *cdb);

#endif /* MPATH_ACCESS_H */
