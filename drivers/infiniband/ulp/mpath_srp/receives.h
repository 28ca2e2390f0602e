/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Keeps ib_srpt from running out of receives, which would stall us for 655 ms. Pure.
 *
 * It returns the credit for immediate data with its reply, but holds the receive until the send
 * of that reply completes, behind any RDMA READ that fetches another write's data. So such a
 * credit counts only once a later request has been answered that cannot have passed a fetch.
 */
#ifndef MPATH_SRP_RECEIVES_H
#define MPATH_SRP_RECEIVES_H

#include <scsi/ib_mpath_scsi.h>

enum mpath_srp_use { MPATH_SRP_IMMEDIATE, MPATH_SRP_FETCH, MPATH_SRP_OTHER };

/* Under the lane's lock. */
struct mpath_srp_receives {
	int limit;			/* of those with immediate data; half, so others go on */
	u32 sent;			/* writes with immediate data ... */
	u32 answered;
	u32 released;			/* ... of which so many surely hold no receive */
	unsigned int fetches;		/* unanswered */
	u32 releases[MPATH_SCSI_SLOTS];	/* what each request's success will show */
};

/* Credits that have come back without their receives. */
static inline int mpath_srp_held(const struct mpath_srp_receives *r)
{
	return r->answered - r->released;
}

/* Says whether another write may have immediate data. */
static inline bool mpath_srp_may_hold(const struct mpath_srp_receives *r)
{
	return !r->fetches && (int)(r->sent - r->released) < r->limit;
}

static inline void mpath_srp_sent(struct mpath_srp_receives *r, unsigned int slot,
				  enum mpath_srp_use use)
{
	r->releases[slot] = use == MPATH_SRP_FETCH || !r->fetches ? r->answered : r->released;
	r->sent += use == MPATH_SRP_IMMEDIATE;
	r->fetches += use == MPATH_SRP_FETCH;
}

/* A write that failed may never have been fetched. */
static inline void mpath_srp_ended(struct mpath_srp_receives *r, unsigned int slot,
				   enum mpath_srp_use use, bool succeeded)
{
	if (succeeded && (int)(r->releases[slot] - r->released) > 0)
		r->released = r->releases[slot];
	r->answered += use == MPATH_SRP_IMMEDIATE;
	r->fetches -= use == MPATH_SRP_FETCH;
}

#endif /* MPATH_SRP_RECEIVES_H */
