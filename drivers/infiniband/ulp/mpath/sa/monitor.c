// SPDX-License-Identifier: GPL-2.0-only
/*
 * Noticing change. Pure. A check asks one cached query again, at most once a minute. A
 * trap, or an answer that differs from the cached one, is a hint. It leads to a refresh,
 * in which all groups query the port afresh.
 *
 * Every host hears the same hints, so refreshes are spread over a time that grows with the
 * subnet, and with each refresh until the hints have stopped.
 */
#include <linux/minmax.h>

#include "client.h"

#define MIN_HOLD_US	USEC_PER_SEC
#define MAX_HOLD_US	(30 * USEC_PER_SEC)
#define US_PER_LINK	USEC_PER_MSEC
#define CALM_US		(2 * MAX_HOLD_US)

static void plan_check(struct mpath_sa_monitor *monitor, u64 now, u32 random)
{
	monitor->check_due = now + MPATH_CHECK_US + random % (MPATH_CHECK_US / 4);
}

void mpath_monitor_start(struct mpath_sa_monitor *monitor, u64 now, u32 random)
{
	memset(monitor, 0, sizeof(*monitor));
	plan_check(monitor, now, random);
}

static void plan_refresh(struct mpath_sa_monitor *monitor, u64 now, u32 random)
{
	u64 hold = max_t(u64, monitor->hold, (u64)monitor->links * US_PER_LINK);

	monitor->hold = clamp_t(u64, hold, MIN_HOLD_US, MAX_HOLD_US);
	monitor->refresh_due = now + monitor->hold + random % monitor->hold;
}

void mpath_monitor_hint(struct mpath_sa_monitor *monitor, unsigned int refreshes, u64 now,
			u32 random)
{
	if (!monitor->refreshes) {
		if (now - monitor->refreshed > CALM_US)
			monitor->hold = 0;
		plan_refresh(monitor, now, random);
	}
	monitor->refreshes = max(monitor->refreshes, refreshes);
}

/* Says whether to refresh now. */
bool mpath_monitor_refresh(struct mpath_sa_monitor *monitor, u64 now, u32 random)
{
	if (!monitor->refreshes || now < monitor->refresh_due)
		return false;
	monitor->refreshes--;
	monitor->refreshed = now;
	monitor->hold *= 4;
	plan_refresh(monitor, now, random);
	return true;
}

/*
 * Returns the query to ask now, or NULL. One that went unanswered has every other turn,
 * and forwarding tables have every other of the rest.
 */
const struct mpath_sa_query *mpath_monitor_check(struct mpath_sa_monitor *monitor,
						 struct mpath_sa_client *client,
						 struct list_head *cache, u64 port, u64 subnet,
						 u64 now)
{
	enum mpath_sa_watch turn = monitor->checks % 2 ? MPATH_SA_WATCH_OTHER :
							 MPATH_SA_WATCH_ROUTES;
	const struct mpath_sa_query *query = NULL;

	if (now < monitor->check_due)
		return NULL;
	plan_check(monitor, now, mpath_client_random(client));
	/* The refresh will do. */
	if (monitor->refreshes)
		return NULL;
	if (!client->trouble || monitor->retried)
		query = mpath_cache_next_check(cache, port, subnet, turn, now);
	monitor->checks += !!query;
	monitor->retried = !query;
	if (!query && client->trouble)
		query = &client->unanswered;
	/* Its precheck takes the next turn's place. */
	if (query && query->if_routed)
		monitor->check_due += MPATH_CHECK_US;
	return query;
}
