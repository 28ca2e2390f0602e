/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Settling dead lanes with the target: proofs, and the clearing of what it has left of them.
 * A proof is sought through the target's connection manager, or by the protocol itself over a
 * recovery connection: a short extra lane on the path of an active one, its relay lane.
 */
#ifndef IB_MPATH_RECOVERY_H
#define IB_MPATH_RECOVERY_H

#include <rdma/ib_mpath_private.h>

struct ib_mpath_proof;

/* What is known of the commands that a dead lane sent. */
enum ib_mpath_finding {
	IB_MPATH_UNKNOWN,	/* nothing; the target cannot be asked */
	IB_MPATH_ASKING,	/* within seconds it will show one of the next two */
	IB_MPATH_BUSY,		/* it still has the lane */
	IB_MPATH_FINISHED,	/* it has finished with all of them, for certain */
};

extern const struct mpath_hooks mpath_recovery_hooks;

void mpath_recovery_init(void);
void mpath_recovery_exit(void);
bool ib_mpath_renewing(const struct ib_mpath_group *group);

/* For the fence. */
struct ib_mpath_proof *ib_mpath_proof_get(struct ib_mpath_lane *lane);
void ib_mpath_proof_put(struct ib_mpath_proof *proof);
enum ib_mpath_finding ib_mpath_proof_finding(const struct ib_mpath_proof *proof,
					     unsigned long when);

/* For the protocols. */
void ib_mpath_lane_provable(struct ib_mpath_lane *lane);
struct ib_mpath_proof *ib_mpath_proof_offer(struct ib_mpath_lane *lane, u32 scope);
bool ib_mpath_proof_wanted(const struct ib_mpath_proof *proof);
void ib_mpath_proof_report(struct ib_mpath_proof *proof, struct ib_mpath_lane *recovery,
			   enum ib_mpath_finding finding);

#endif /* IB_MPATH_RECOVERY_H */
