/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MPATH_RECOGNISE_H
#define MPATH_RECOGNISE_H

#include "sense.h"

#define MPATH_INQUIRY_SIZE 36

struct mpath_checker;
struct mpath_scsi_lane;

/* What a lane has seen of its target. */
struct mpath_recognition {
	unsigned long steps;		/* a bit for each that some checker has begun */
	unsigned int signs;		/* written under host->lock */
};

/* recognise.c */
void mpath_recognise_first(struct mpath_checker *checker);
void mpath_recognise_end(struct mpath_scsi_lane *lane);
void mpath_recognise_target(struct mpath_scsi_lane *lane, u64 lun, const u8 *page, size_t len);

/* traits.c */
unsigned int mpath_absent_lun_signs(enum mpath_answer answer, const u8 *data, size_t len);

#endif /* MPATH_RECOGNISE_H */
