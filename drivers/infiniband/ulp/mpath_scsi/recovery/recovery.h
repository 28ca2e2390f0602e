/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Recovery's part of each group, pair and lane. It runs in the core's worker, through the hooks,
 * and so is under the group's mutex unless a field says otherwise.
 */
#ifndef MPATH_RECOVERY_H
#define MPATH_RECOVERY_H

#include <scsi/ib_mpath_recovery.h>

#include "../../mpath/conn/cm.h"
#include "../../mpath/plan/plan.h"

#define MPATH_REMOVAL_GRACE	(2 * HZ)	/* that an adapter's removal waits for proofs */
#define MPATH_LOGIN_QUIET	(16 * HZ)	/* LIO's own timer for a login takes 15 s */
#define MPATH_RESET_PAUSE	(10 * HZ)	/* between channel resets */

/* The active lane whose path a proof's polls take. */
struct mpath_relay {
	struct mpath_lane *lane;
	struct mpath_path *path;
	__be64 tid;			/* of every poll on this path */
	unsigned long since;
	bool asked;			/* for a probe that comes after ... */
	unsigned int probes;		/* ... this many */
};

/* One for each lane, made with it, so that its death allocates nothing. */
struct ib_mpath_proof {
	refcount_t users;		/* whoever seeks it, and the fence's holds */
	struct rcu_head rcu;
	int reported;			/* an ib_mpath_finding; see mpath_proof_set() */
	/* In jiffies. The first hold sets them, then whoever seeks it; anyone reads them. */
	unsigned long wanted_since;
	unsigned long asked_at;
	unsigned long busy_at;		/* the target last showed that it still has the lane */

	/* While it is sought through the CM. An orphan's are under orphans_mutex. */
	struct list_head entry;
	struct mpath_connection *conn;
	u64 probed_host;		/* for a host probe, the host that may be the same */
	unsigned long timewait;		/* the target's, in jiffies */
	struct mpath_relay relay;
	bool dreq_sent;			/* astray, so that the cm_id would deliver a DREP */
	unsigned long closed_at;
	unsigned long next_round;
	bool grace_running;		/* its adapter is leaving, and waits ... */
	unsigned long grace_ends;	/* ... until then */
};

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

/* Bits of recovery_lane.flags, which anyone sets. */
enum {
	MPATH_PROVABLE,
	MPATH_OFFERED,			/* the protocol seeks its proof, and has the reference */
	MPATH_AWAITED,			/* it died with that proof wanted */
	MPATH_PROVED,			/* this recovery connection has given one */
};

struct recovery_lane {
	unsigned long flags;
	struct ib_mpath_proof *proof;	/* NULL once it is sought through the CM */
	u32 scope;			/* set before PROVABLE */
	unsigned long proved_since;	/* that proof was wanted since then; set before PROVED */
	u64 probed_host;		/* if it is a host probe */
};

struct recovery_pair {
	u32 scope;			/* of its last lane that offered a proof, or 0 */
	/* By lane ID: which may have left a stale channel, and which a first login cleared. */
	unsigned int stale_below;
	unsigned int clean_below;
	bool resetting;
};

struct recovery_group {
	struct list_head proofs;	/* that are sought through the CM, the oldest first */
	unsigned long nr_given;
	u64 newest_host;
	struct mpath_backoff probe_pause;
	unsigned long reset_began;	/* read without the mutex */
};

static inline struct recovery_lane *lane_recovery(const struct mpath_lane *lane)
{
	return lane->hook_data;
}

static inline struct recovery_pair *pair_recovery(const struct mpath_pair *pair)
{
	return (void *)to_logins(pair)->hook_data;
}

static inline struct recovery_group *group_recovery(const struct ib_mpath_group *group)
{
	return group->hook_data;
}

static inline bool mpath_proof_offered(const struct mpath_lane *lane)
{
	return test_bit(MPATH_OFFERED, &lane_recovery(lane)->flags);
}

#define mpath_for_each_proof(proof, group) \
	list_for_each_entry(proof, &group_recovery(group)->proofs, entry)

/* proof.c */
const char *mpath_proof_lacking(const struct mpath_lane *lane);
void mpath_proof_set(struct ib_mpath_proof *proof, enum ib_mpath_finding finding);
void mpath_proof_count(struct ib_mpath_group *group, unsigned long since);
void mpath_proof_orphan(struct ib_mpath_proof *proof);
void mpath_proofs_adopt(struct ib_mpath_group *group);

/* cm_proof.c */
void mpath_cm_proof_begin(struct mpath_lane *lane);
void mpath_cm_proofs_update(struct ib_mpath_group *group);

/* host_probe.c */
void mpath_host_probe_follow(struct mpath_lane *lane);
struct mpath_lane *mpath_host_probe_relay(struct mpath_lane *probe, u64 host);
void mpath_hosts_merge(struct ib_mpath_proof *probe);
bool mpath_host_probe_send(struct ib_mpath_group *group);

/* channels.c */
bool mpath_first_login(const struct mpath_pair *pair);
void mpath_channel_follow(const struct mpath_lane *lane);
void mpath_channel_closed(const struct mpath_lane *lane);
bool mpath_channel_reset_begin(struct ib_mpath_group *group);
bool mpath_channel_reset_continue(struct ib_mpath_group *group);

/* sessions.c */
bool mpath_login_may_confirm(struct mpath_lane *lane);
bool mpath_login_may_end(struct mpath_lane *lane);
bool mpath_session_needs_quiet(struct mpath_lane *lane);
void mpath_recovery_send(struct ib_mpath_group *group);
void mpath_recovery_follow(struct mpath_lane *lane);
void mpath_recovery_died(struct mpath_lane *lane);

#endif /* MPATH_RECOVERY_H */
