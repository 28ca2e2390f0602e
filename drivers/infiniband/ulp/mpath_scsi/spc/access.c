// SPDX-License-Identifier: GPL-2.0-only
/* ALUA states, and which lanes a LUN's commands may take. Pure. */
#include <linux/errno.h>
#include <linux/minmax.h>
#include <linux/unaligned.h>

#include "spc.h"

#define HEADER		4
#define DESCRIPTOR	8	/* and then 4 bytes for each port */

static enum mpath_access access_of(u8 state)
{
	switch (state) {
	case SCSI_ACCESS_STATE_OPTIMAL:
		return MPATH_OPTIMISED;
	case SCSI_ACCESS_STATE_TRANSITIONING:
		return MPATH_IN_TRANSITION;
	case SCSI_ACCESS_STATE_STANDBY:
	case SCSI_ACCESS_STATE_UNAVAILABLE:
	case SCSI_ACCESS_STATE_OFFLINE:
		return MPATH_DORMANT;
	default:
		/* Where it depends on the block, or is unknown to us, a command finds out. */
		return MPATH_NOT_OPTIMISED;
	}
}

/* Returns a group's access from the answer to REPORT TARGET PORT GROUPS, or -ENOENT. */
int mpath_access_parse(const u8 *data, size_t len, u16 port_group)
{
	size_t at;

	if (len < HEADER)
		return -ENOENT;
	len = HEADER + min_t(size_t, len - HEADER, get_unaligned_be32(data));
	for (at = HEADER; at + DESCRIPTOR <= len; at += DESCRIPTOR + 4 * data[at + 7])
		if (get_unaligned_be16(data + at + 2) == port_group)
			return access_of(data[at] & SCSI_ACCESS_STATE_MASK);
	return -ENOENT;
}

void mpath_access_set(struct mpath_lun_state *state, unsigned long lane, enum mpath_access access)
{
	mpath_assign(&state->optimised, lane, access == MPATH_OPTIMISED);
	mpath_assign(&state->active, lane, access <= MPATH_NOT_OPTIMISED);
	mpath_assign(&state->dormant, lane, access == MPATH_DORMANT);
}

struct mpath_choice mpath_choose(const struct mpath_lun_state *state)
{
	struct mpath_choice choice = { .reachable = state->matched & ~state->stale };

	choice.allowed = choice.reachable & state->active & ~state->pinned_out;
	/* Where every lane conflicts, the application must hear of it. */
	choice.allowed = choice.allowed & ~state->conflicted ?: choice.allowed;
	choice.best = choice.allowed & state->optimised ?: choice.allowed;
	return choice;
}

/* These need no active port and no registration, and an admin needs them when there is neither. */
bool mpath_any_port_answers(const u8 *cdb)
{
	switch (cdb[0]) {
	case INQUIRY:
	case REPORT_LUNS:
	case REQUEST_SENSE:
		return true;
	case MAINTENANCE_IN:
		return (cdb[1] & 0x1f) == MI_REPORT_TARGET_PGS;
	case MAINTENANCE_OUT:
		return (cdb[1] & 0x1f) == MO_SET_TARGET_PGS;
	default:
		return false;
	}
}
