// SPDX-License-Identifier: GPL-2.0-only
/* What the core is told of a protocol. */
#include "mpath_scsi.h"

static void check(struct work_struct *work)
{
	struct mpath_checker *checker = container_of(work, struct mpath_checker, work.work);

	mpath_recognise_first(checker);
	checker->lane->recognition.checker_work(work);
}

static int prepare(void *context, struct ib_mpath_lane *core, struct ib_mpath_login *login,
		   struct ib_mpath_why *why)
{
	int i, err = mpath_lane_prepare(context, core, login, why);
	struct mpath_scsi_lane *lane = core->context;

	for (i = 0; !err && i < MPATH_CHECKERS; i++) {
		lane->recognition.checker_work = lane->checkers[i].work.work.func;
		INIT_DELAYED_WORK(&lane->checkers[i].work, check);
	}
	return err;
}

void mpath_ops_describe(struct mpath_scsi_wire *wire)
{
	wire->ops = (struct ib_mpath_ops){
		.name = wire->name,
		.owner = wire->owner,
		.cap = {
			/* After the last command come our own requests, and invalidations. */
			.max_send_wr = MPATH_BACKLOG + MPATH_SCSI_MAX_PARTS +
				       3 * MPATH_SCSI_RESERVED + MPATH_SCSI_SLOTS +
				       MPATH_SCSI_CONTROLS + 1,
			.max_recv_wr = MPATH_RECEIVES,
			.max_send_sge = wire->part ? MPATH_PART_SGES : 1,
			.max_recv_sge = 1,
		},
		.tunables = mpath_scsi_tunables,
		.nr_tunables = ARRAY_SIZE(mpath_scsi_tunables),
		.attrs = &mpath_scsi_attrs,
		.sessions = wire->greet,
		.recognises = true,
		.prepare = prepare,
		.connected = mpath_lane_connected,
		.rejected = wire->rejected,
		.probe = mpath_lane_probe,
		.dead = mpath_lane_dead,
		.changed = mpath_host_changed,
		.leave = wire->leave ? mpath_lane_leave : NULL,
		.envoy_due = wire->envoy_due,
	};
}
