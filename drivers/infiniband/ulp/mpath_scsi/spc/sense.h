/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MPATH_SENSE_H
#define MPATH_SENSE_H

#include <linux/types.h>

#define MPATH_SENSE_SIZE	96
#define MPATH_MAX_UAS	8

/* A sense code and its qualifier. */
#define MPATH_COMMUNICATION_FAILURE	0x0800
#define MPATH_POWER_ON_OR_RESET		0x2900
#define MPATH_POWER_ON			0x2901
#define MPATH_NEXUS_LOST		0x2907
#define MPATH_RESERVATIONS_PREEMPTED	0x2a03
#define MPATH_RESERVATIONS_RELEASED	0x2a04
#define MPATH_REGISTRATIONS_PREEMPTED	0x2a05
#define MPATH_CAPACITY_CHANGED		0x2a09
#define MPATH_INQUIRY_CHANGED		0x3f03
#define MPATH_LUNS_CHANGED		0x3f0e

/* What a reply says. From MPATH_UA on, the command was not run, and the lane is why. */
enum mpath_answer {
	MPATH_GOOD,
	MPATH_ERROR,
	MPATH_ILLEGAL,
	MPATH_UA,
	MPATH_CONFLICT,
	MPATH_NO_SUCH_LUN,
	MPATH_PORT_IN_TRANSITION,
	MPATH_PORT_DORMANT,
};

/* Unit attentions that the SCSI layer has yet to see: the oldest first, and no two alike. */
struct mpath_ua_queue {
	unsigned int nr;
	u16 codes[MPATH_MAX_UAS];
	u8 sense[MPATH_MAX_UAS][MPATH_SENSE_SIZE];
};

enum mpath_answer mpath_answer_of(int result, const u8 *sense, u16 *code);
int mpath_ua_add(struct mpath_ua_queue *uas, u16 code, const u8 *sense);
void mpath_ua_take(struct mpath_ua_queue *uas, u8 *sense);

#endif /* MPATH_SENSE_H */
