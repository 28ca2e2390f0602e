// SPDX-License-Identifier: GPL-2.0-only
/* Each kind of target: the signs that show it, and all that is known of it. Pure. */
#include <linux/export.h>
#include <scsi/ib_mpath_scsi.h>

#define UNKNOWN "the target is not known to bear a migration"

/* The first that fits counts. A guess adds only restraints, which harm no target. */
static const struct kind {
	unsigned int all;		/* it has shown all of these ... */
	unsigned int any;		/* ... and one of these, if there are any */
	struct mpath_scsi_traits traits;
} kinds[] = {
	{	/* LIO's iSER */
		.all = MPATH_SIGN_LIO_KEYS,
		.any = MPATH_SIGN_ISERT_ACCEPT | MPATH_SIGN_ISER_ACCEPT | MPATH_SIGN_LIO_ALIAS,
		.traits = {
			.keeps_cm_id = IB_MPATH_KEEPS,
			.reinstates = true,
			.misses_hang_up = true,
			.hangs_in_abort = true,
			.hangs_up_last = true,
		},
	}, {	/* LIO's SRP */
		.all = MPATH_SIGN_LIO_PORT,
		.traits = { .keeps_cm_id = IB_MPATH_KEEPS, .shares_nexus = true },
	}, {	/* the same on RoCE, or with only pass-through LUNs, which do not name its port */
		.all = MPATH_SIGN_SRPT_ACCEPT | MPATH_SIGN_LIO_CREDITS | MPATH_SIGN_LIO_REFUSAL,
		.traits = { .keeps_cm_id = IB_MPATH_KEEPS, .shares_nexus = true },
	}, {	/* SCST's SRP */
		.all = MPATH_SIGN_SRPT_ACCEPT | MPATH_SIGN_SCST,
		.traits = { .keeps_cm_id = IB_MPATH_KEEPS },
	}, {	/* SCST's iSER */
		.all = MPATH_SIGN_ISER | MPATH_SIGN_SCST,
		.traits = {
			.objection = "the target is SCST, whose iSER crashes in a migration",
			.objection_code = "crashes",
			.keeps_cm_id = IB_MPATH_KEEPS,
			.reinstates_once = true,
		},
	}, {	/* tgt, whose handler only logs a migration */
		.all = MPATH_SIGN_ISER | MPATH_SIGN_TGT,
		.traits = { .keeps_cm_id = IB_MPATH_KEEPS_MOSTLY, .max_transfer = SZ_512K },
	}, {	/* a guess: it might be LIO's iSER */
		.any = MPATH_SIGN_LIO_KEYS | MPATH_SIGN_ISERT_ACCEPT | MPATH_SIGN_LIO_ALIAS,
		.traits = { .objection = UNKNOWN, .hangs_in_abort = true, .hangs_up_last = true },
	}, {	/* any other */
		.traits = { .objection = UNKNOWN },
	},
};

/* From any context. Never NULL. */
const struct mpath_scsi_traits *mpath_scsi_traits(unsigned int signs)
{
	const struct kind *kind = kinds;

	while (kind->all & ~signs || (kind->any && !(kind->any & signs)))
		kind++;
	return &kind->traits;
}
EXPORT_SYMBOL_GPL(mpath_scsi_traits);
