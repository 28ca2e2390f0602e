// SPDX-License-Identifier: GPL-2.0-only
/* What the core is told of a protocol. */
#include "mpath_scsi.h"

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
		.prepare = mpath_lane_prepare,
		.connected = mpath_lane_connected,
		.rejected = wire->rejected,
		.probe = mpath_lane_probe,
		.dead = mpath_lane_dead,
		.changed = mpath_host_changed,
		.leave = wire->leave ? mpath_lane_leave : NULL,
		.envoy_due = wire->envoy_due,
	};
}
