// SPDX-License-Identifier: GPL-2.0-only
/*
 * Noticing change. Pure. A check asks one cached query again, at most once a minute. A
 * trap, or an answer that differs from the cached one, is a rumour. It leads to a look,
 * in which all groups survey the port afresh.
 *
 * Every host hears the same rumours, so looks are spread over a time that grows with the
 * subnet, and with each look until the rumours have stopped.
 */
#include <linux/minmax.h>
#include <rdma/ib_mpath_compat.h>

#include "vigil.h"

#define MIN_HOLD_US	USEC_PER_SEC
#define MAX_HOLD_US	(30 * USEC_PER_SEC)
#define US_PER_LINK	USEC_PER_MSEC
#define CALM_US		(2 * MAX_HOLD_US)

static void plan_check(struct mpath_vigil *vigil, u64 now, u32 random)
{
	vigil->check_due = now + MPATH_CHECK_US + random % (MPATH_CHECK_US / 4);
}

void mpath_vigil_start(struct mpath_vigil *vigil, u64 now, u32 random)
{
	memset(vigil, 0, sizeof(*vigil));
	plan_check(vigil, now, random);
}
EXPORT_SYMBOL_IF_KUNIT(mpath_vigil_start);

static void plan_look(struct mpath_vigil *vigil, u64 now, u32 random)
{
	u64 hold = max_t(u64, vigil->hold, (u64)vigil->links * US_PER_LINK);

	vigil->hold = clamp_t(u64, hold, MIN_HOLD_US, MAX_HOLD_US);
	vigil->look_due = now + vigil->hold + random % vigil->hold;
}

void mpath_vigil_rumour(struct mpath_vigil *vigil, unsigned int looks, u64 now, u32 random)
{
	if (!vigil->looks) {
		if (now - vigil->looked > CALM_US)
			vigil->hold = 0;
		plan_look(vigil, now, random);
	}
	vigil->looks = max(vigil->looks, looks);
}
EXPORT_SYMBOL_IF_KUNIT(mpath_vigil_rumour);

/* Says whether to look now. */
bool mpath_vigil_look(struct mpath_vigil *vigil, u64 now, u32 random)
{
	if (!vigil->looks || now < vigil->look_due)
		return false;
	vigil->looks--;
	vigil->looked = now;
	vigil->hold *= 4;
	plan_look(vigil, now, random);
	return true;
}
EXPORT_SYMBOL_IF_KUNIT(mpath_vigil_look);

/*
 * Returns the query to ask now, or NULL. One that went unanswered has every other turn,
 * and forwarding tables have every other of the rest.
 */
const struct mpath_sa_query *mpath_vigil_check(struct mpath_vigil *vigil,
					       struct mpath_sa_client *client,
					       struct list_head *cache, u64 port, u64 subnet,
					       u64 now)
{
	enum mpath_sa_watch turn = vigil->checks % 2 ? MPATH_SA_WATCH_OTHER : MPATH_SA_WATCH_ROUTES;
	const struct mpath_sa_query *query = NULL;

	if (now < vigil->check_due)
		return NULL;
	plan_check(vigil, now, mpath_client_random(client));
	/* The look will do. */
	if (vigil->looks)
		return NULL;
	if (!client->trouble || vigil->retried)
		query = mpath_cache_next_check(cache, port, subnet, turn, now);
	vigil->checks += !!query;
	vigil->retried = !query;
	if (!query && client->trouble)
		query = &client->unanswered;
	/* Its preface takes the next turn's place. */
	if (query && query->if_routed)
		vigil->check_due += MPATH_CHECK_US;
	return query;
}
EXPORT_SYMBOL_IF_KUNIT(mpath_vigil_check);
