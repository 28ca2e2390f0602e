// SPDX-License-Identifier: GPL-2.0-only
/* Each kind of target: the signs that show it, and all that is known of it. Pure. */
#include <rdma/ib_mpath_compat.h>
#include <scsi/ib_mpath_scsi.h>

#include "recognise.h"

#define UNKNOWN "the target is not known to bear a migration"

/* The first that fits counts. A guess adds only restraints, which harm no target. */
static const struct kind {
	unsigned int all;		/* it has shown all of these ... */
	unsigned int any;		/* ... and one of these, if there are any */
	struct mpath_scsi_traits traits;
} kinds[] = {
	{	/* LIO's iSER */
		.all = MPATH_SIGN_LIO_KEYS,
		.any = MPATH_SIGN_ISERT_ACCEPT | MPATH_SIGN_LIO_ALIAS,
		.traits = {
			.reinstates = true,
			.misses_hang_up = true,
			.hangs_in_abort = true,
			.hangs_up_last = true,
		},
	}, {	/* LIO's SRP */
		.all = MPATH_SIGN_LIO_PORT,
		.traits = { .keeps_cm_id = true },
	}, {	/* the same with only pass-through LUNs, which do not name its port */
		.all = MPATH_SIGN_SRPT_ACCEPT | MPATH_SIGN_LIO_CREDITS | MPATH_SIGN_LIO_REFUSAL,
	}, {	/* SCST's SRP */
		.all = MPATH_SIGN_SRPT_ACCEPT | MPATH_SIGN_SCST,
	}, {	/* SCST's iSER */
		.all = MPATH_SIGN_SCST,
		.traits = { .objection = "the target is SCST, whose iSER crashes in a migration" },
	}, {	/* tgt */
		.all = MPATH_SIGN_TGT,
		.traits = { .objection = UNKNOWN ": it is tgt" },
	}, {	/* a guess: it might be LIO's iSER */
		.any = MPATH_SIGN_LIO_KEYS | MPATH_SIGN_ISERT_ACCEPT | MPATH_SIGN_LIO_ALIAS,
		.traits = { .objection = UNKNOWN, .hangs_in_abort = true, .hangs_up_last = true },
	}, {	/* any other */
		.traits = { .objection = UNKNOWN },
	},
};

/**
 * mpath_scsi_traits() - what is known of a target; from any context
 * @signs: the MPATH_SIGN_* that it has shown
 *
 * Return: its traits, never NULL.
 */
const struct mpath_scsi_traits *mpath_scsi_traits(unsigned int signs)
{
	const struct kind *kind = kinds;

	while (kind->all & ~signs || (kind->any && !(kind->any & signs)))
		kind++;
	return &kind->traits;
}
EXPORT_SYMBOL_GPL(mpath_scsi_traits);

#define NO_LUN		0x7f	/* the peripheral qualifier and type */
#define VENDOR		8
#define VENDOR_LEN	8

/*
 * The signs in the answer to a standard INQUIRY for a LUN that does not exist. It comes from
 * the target itself, so neither a disk's settings nor a pass-through device can change it.
 */
unsigned int mpath_absent_lun_signs(enum mpath_answer answer, const u8 *data, size_t len)
{
	/* SPC has a target answer even then. */
	if (answer == MPATH_NO_SUCH_LUN)
		return MPATH_SIGN_LIO_REFUSAL;
	if (answer != MPATH_GOOD || len < MPATH_INQUIRY_SIZE || data[0] != NO_LUN)
		return 0;
	if (!memcmp(data + VENDOR, "IET     ", VENDOR_LEN))
		return MPATH_SIGN_TGT;
	if (!memcmp(data + VENDOR, "SCST    ", VENDOR_LEN))
		return MPATH_SIGN_SCST;
	/* Older versions give no name at all, and an additional length that is one too large. */
	if (data[4] == MPATH_INQUIRY_SIZE - 4 && !memchr_inv(data + 5, 0, MPATH_INQUIRY_SIZE - 5))
		return MPATH_SIGN_SCST;
	return 0;
}
EXPORT_SYMBOL_IF_KUNIT(mpath_absent_lun_signs);
