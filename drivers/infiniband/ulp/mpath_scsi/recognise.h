/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MPATH_RECOGNISE_H
#define MPATH_RECOGNISE_H

#include <linux/types.h>

struct mpath_scsi_lane;

/* What a lane has seen of its target. Only the lane's check work touches it. */
struct mpath_recognition {
	bool provable;
};

void mpath_recognise_target(struct mpath_scsi_lane *lane, u64 lun, const u8 *page, size_t len);

#endif /* MPATH_RECOGNISE_H */
