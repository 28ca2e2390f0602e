/* SPDX-License-Identifier: GPL-2.0-only */
/* Which SRP target an endpoint leads to. */
#ifndef MPATH_SRP_TARGET_H
#define MPATH_SRP_TARGET_H

#include <scsi/ib_mpath_scsi.h>

/* An endpoint's data. It is compared as bytes, so it has no padding. */
struct mpath_srp_target {
	u64 id_ext;
	u64 ioc_guid;
	u64 initiator_ext;
	u64 io_class;
};

int mpath_srp_parse(struct mpath_scsi_options *options, struct mpath_scsi_target *target,
		    struct ib_mpath_why *why);
bool mpath_srp_lio_port(const struct ib_mpath_lane *lane, u8 protocol, const char *name);
bool mpath_srp_bears_immediates(const struct ib_mpath_lane *lane);

#endif /* MPATH_SRP_TARGET_H */
