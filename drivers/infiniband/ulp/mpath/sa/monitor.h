/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MPATH_SA_MONITOR_H
#define MPATH_SA_MONITOR_H

#include "client.h"

#define MPATH_CHECK_US (60 * USEC_PER_SEC)

/* When a port looks for changes that raise no event on it. Times are in microseconds. */
struct mpath_sa_monitor {
	u64 check_due;
	unsigned int checks;		/* of cached answers */
	bool retried;			/* the last check was of an unanswered query */
	unsigned int refreshes;		/* that are owed */
	u64 refresh_due;
	u64 refreshed;
	u32 hold;			/* the least wait for the next refresh */
	unsigned int links;		/* in the subnet, if known */
};

void mpath_monitor_start(struct mpath_sa_monitor *monitor, u64 now, u32 random);
void mpath_monitor_hint(struct mpath_sa_monitor *monitor, unsigned int refreshes, u64 now,
			u32 random);
bool mpath_monitor_refresh(struct mpath_sa_monitor *monitor, u64 now, u32 random);
const struct mpath_sa_query *mpath_monitor_check(struct mpath_sa_monitor *monitor,
						 struct mpath_sa_client *client,
						 struct list_head *cache, u64 port, u64 subnet,
						 u64 now);

static inline u64 mpath_monitor_due(const struct mpath_sa_monitor *monitor)
{
	return min(monitor->check_due, monitor->refreshes ? monitor->refresh_due : MPATH_SA_NEVER);
}

#endif /* MPATH_SA_MONITOR_H */
