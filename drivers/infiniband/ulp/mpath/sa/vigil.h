/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MPATH_SA_VIGIL_H
#define MPATH_SA_VIGIL_H

#include "client.h"

#define MPATH_CHECK_US (60 * USEC_PER_SEC)

/* When a port looks for changes that raise no event on it. Times are in microseconds. */
struct mpath_vigil {
	u64 check_due;
	unsigned int checks;		/* of cached answers */
	bool retried;			/* the last check was of an unanswered query */
	unsigned int looks;		/* that are owed */
	u64 look_due;
	u64 looked;
	u32 hold;			/* the least wait for the next look */
	unsigned int links;		/* in the subnet, if known */
};

void mpath_vigil_start(struct mpath_vigil *vigil, u64 now, u32 random);
void mpath_vigil_rumour(struct mpath_vigil *vigil, unsigned int looks, u64 now, u32 random);
bool mpath_vigil_look(struct mpath_vigil *vigil, u64 now, u32 random);
const struct mpath_sa_query *mpath_vigil_check(struct mpath_vigil *vigil,
					       struct mpath_sa_client *client,
					       struct list_head *cache, u64 port, u64 subnet,
					       u64 now);

static inline u64 mpath_vigil_due(const struct mpath_vigil *vigil)
{
	return vigil->looks && vigil->look_due < vigil->check_due ? vigil->look_due :
								    vigil->check_due;
}

#endif /* MPATH_SA_VIGIL_H */
