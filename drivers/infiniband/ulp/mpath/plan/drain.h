/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MPATH_DRAIN_H
#define MPATH_DRAIN_H

#include <rdma/ib_mpath.h>

#include "../sa/route.h"

#define MPATH_DRAIN_NAME_SIZE (IB_DEVICE_NAME_MAX + sizeof(":255"))

struct mpath_path;

/* Something that lanes keep away from: GUID, SWITCH-GUID:PORT, DEVICE or DEVICE:PORT. */
struct mpath_drain {
	char name[MPATH_DRAIN_NAME_SIZE];	/* in one spelling; a lasting name, once known */
	u64 guid;				/* 0 for a local device */
	u8 port;				/* 0 for all */
	char description[IB_DEVICE_NODE_DESC_MAX + 1];	/* untrusted; empty if unknown */
	char last_name[MPATH_DRAIN_NAME_SIZE];	/* of a local device, when it was last there */
};

int mpath_drain_parse(const char *text, struct mpath_drain *drain, struct ib_mpath_why *why);
const struct mpath_hop *mpath_drain_hop(const struct mpath_drain *drain,
					const struct mpath_route *route);
bool mpath_path_drained(const struct mpath_path *path, char *name);
bool mpath_drains_need_routes(void);
void mpath_drains_bind(void);
void mpath_drains_apply(void);
int mpath_drains_init(void);
void mpath_drains_exit(void);

#endif /* MPATH_DRAIN_H */
