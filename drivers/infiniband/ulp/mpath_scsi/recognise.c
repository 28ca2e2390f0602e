// SPDX-License-Identifier: GPL-2.0-only
/* Which kind of target a lane leads to. */
#include "mpath_scsi.h"

/* The lane has read this LUN's VPD page 0x83. */
void mpath_recognise_target(struct mpath_scsi_lane *lane, u64 lun, const u8 *page, size_t len)
{
	const struct mpath_scsi_wire *wire = lane->host->wire;
	char name[MPATH_PORT_NAME_SIZE];
	u8 protocol;

	if (!lane->recognition.provable && wire->provable &&
	    mpath_port_name_parse(page, len, &protocol, name) &&
	    wire->provable(lane->core->endpoint, protocol, name)) {
		lane->recognition.provable = true;
		ib_mpath_lane_provable(lane->core);
	}
}
