/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MPATH_EVIDENCE_H
#define MPATH_EVIDENCE_H

#include <linux/types.h>

/* What is known while a proof is sought. */
struct mpath_evidence {
	bool deaf;		/* no DREP can be delivered any more */
	bool answered;		/* one has been */
	bool to_our_poll;	/* and it answers a poll on the relay lane's path */
	bool relay_intact;	/* it is alive, and still on that path */
	bool relay_active;
	bool relay_needed;	/* an answer to the last poll may be on its way */
	bool relay_heard;	/* a probe sent after the answer has been acknowledged */
};

enum mpath_proof_step {
	MPATH_PROOF_POLL,
	MPATH_PROOF_WAIT,
	MPATH_PROOF_NEW_RELAY,
	MPATH_PROOF_CONFIRM,
	MPATH_PROOF_GIVEN,
	MPATH_PROOF_LOST,
};

/*
 * Pure. Any Linux host that never had the connection answers a poll at once. So an
 * answer counts only when the relay lane's QP shows afterwards that its LID still
 * belongs to the target.
 */
static inline enum mpath_proof_step mpath_weigh_evidence(const struct mpath_evidence *e)
{
	if (e->answered) {
		if (!e->to_our_poll || !e->relay_intact)
			return MPATH_PROOF_LOST;
		return e->relay_heard ? MPATH_PROOF_GIVEN : MPATH_PROOF_CONFIRM;
	}
	if (e->deaf)
		return MPATH_PROOF_LOST;
	if (e->relay_intact && e->relay_active)
		return MPATH_PROOF_POLL;
	return e->relay_intact && e->relay_needed ? MPATH_PROOF_WAIT : MPATH_PROOF_NEW_RELAY;
}

#endif /* MPATH_EVIDENCE_H */
