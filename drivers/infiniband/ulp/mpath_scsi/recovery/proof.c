// SPDX-License-Identifier: GPL-2.0-only
/*
 * A proof's life, whoever seeks it. One that is still sought through the CM when its group
 * goes is an orphan, and waits for the next group that reaches its target.
 */
#include <kunit/visibility.h>

#include "recovery.h"

#define FRESH (2 * HZ)	/* polls are at most a second apart */

static void sweep_orphans(struct work_struct *work);

static LIST_HEAD(orphans);
static DEFINE_MUTEX(orphans_mutex);	/* taken inside a group's mutex */
static DECLARE_WORK(sweeper, sweep_orphans);

/*
 * Vouches for the target. It must be a Linux host, which ends the connection on a REJ, and
 * destroys its cm_id only when it has finished all that the lane asked of it. From any context.
 */
void ib_mpath_lane_provable(struct ib_mpath_lane *public)
{
	if (!test_and_set_bit(MPATH_PROVABLE, &lane_recovery(to_lane(public))->flags))
		mpath_wake(to_lane(public)->group);
}
EXPORT_SYMBOL_IF_KUNIT(ib_mpath_lane_provable);

/*
 * The protocol undertakes to seek the lane's proof, which recovery connections can be expected
 * to give only beside lanes of the same @scope. Call this once, before the lane is ready.
 * Returns a reference, to be kept until the lane is dead at least.
 */
struct ib_mpath_proof *ib_mpath_proof_offer(struct ib_mpath_lane *public, u32 scope)
{
	struct recovery_lane *rl = lane_recovery(to_lane(public));

	rl->scope = scope;
	set_bit(MPATH_OFFERED, &rl->flags);
	ib_mpath_lane_provable(public);
	return rl->proof;
}
EXPORT_SYMBOL_GPL(ib_mpath_proof_offer);

/* Returns NULL, or why this lane's death would have no proof. */
const char *mpath_proof_lacking(const struct mpath_lane *lane)
{
	static const char unknown[] = "the target is not known to give a proof";

	if (lane->info.ethernet && !mpath_proof_offered(lane))
		return lane->group->private->login_phase ? unknown :
							   "rdma_cm hides the connection's IDs";
	if (!mpath_tunable(lane->group, IB_MPATH_PROVE))
		return "prove is off";
	return test_bit_acquire(MPATH_PROVABLE, &lane_recovery(lane)->flags) ? NULL : unknown;
}

/*
 * From &ib_mpath_ops.dead; returns NULL if no proof can be had. It is sought for as long as any
 * reference is held, even after the group has gone, and &ib_mpath_ops.changed follows it.
 */
struct ib_mpath_proof *ib_mpath_proof_get(struct ib_mpath_lane *public)
{
	struct mpath_lane *lane = to_lane(public);
	struct ib_mpath_proof *proof = lane_recovery(lane)->proof;

	if (mpath_proof_lacking(lane))
		return NULL;
	assign_bit(MPATH_AWAITED, &lane_recovery(lane)->flags, mpath_proof_offered(lane));
	if (!ib_mpath_proof_wanted(proof)) {
		proof->wanted_since = jiffies;
		proof->asked_at = jiffies - FRESH;
		proof->busy_at = jiffies - FRESH;
	}
	refcount_inc(&proof->users);
	return proof;
}
EXPORT_SYMBOL_IF_KUNIT(ib_mpath_proof_get);

/* These three are for any context, and @proof may be NULL. */
void ib_mpath_proof_put(struct ib_mpath_proof *proof)
{
	if (!proof)
		return;
	if (refcount_dec_and_test(&proof->users))
		kfree_rcu(proof, rcu);
	else
		queue_work(system_unbound_wq, &sweeper);
}
EXPORT_SYMBOL_GPL(ib_mpath_proof_put);

/* Whether anyone but its seeker holds it. */
bool ib_mpath_proof_wanted(const struct ib_mpath_proof *proof)
{
	return proof && refcount_read(&proof->users) > 1;
}
EXPORT_SYMBOL_GPL(ib_mpath_proof_wanted);

/* A target that was busy well before @when, in jiffies, may have finished since. */
enum ib_mpath_finding ib_mpath_proof_finding(const struct ib_mpath_proof *proof,
					     unsigned long when)
{
	enum ib_mpath_finding reported = proof ? READ_ONCE(proof->reported) : IB_MPATH_UNKNOWN;

	if (!proof || reported >= IB_MPATH_BUSY)
		return reported;
	if (time_after(READ_ONCE(proof->busy_at), when - FRESH))
		return IB_MPATH_BUSY;
	return time_after(READ_ONCE(proof->asked_at), jiffies - FRESH) ? IB_MPATH_ASKING : reported;
}

/* A finding stands until the next. Nothing undoes FINISHED, and ASKING does not undo BUSY. */
void mpath_proof_set(struct ib_mpath_proof *proof, enum ib_mpath_finding finding)
{
	int old = READ_ONCE(proof->reported);

	do {
		if (old == IB_MPATH_FINISHED ||
		    (old == IB_MPATH_BUSY && finding == IB_MPATH_ASKING))
			return;
	} while (!try_cmpxchg(&proof->reported, &old, finding));
}

/* What a recovery connection has found out about an offered proof, if any. May sleep. */
void ib_mpath_proof_report(struct ib_mpath_proof *proof, struct ib_mpath_lane *recovery,
			   enum ib_mpath_finding finding)
{
	struct mpath_lane *lane = to_lane(recovery);

	if (!ib_mpath_proof_wanted(proof))
		return;
	mpath_proof_set(proof, finding);
	if (finding == IB_MPATH_FINISHED) {
		lane_recovery(lane)->proved_since = proof->wanted_since;
		/* Pairs with the worker's test_and_clear_bit(). */
		smp_mb__before_atomic();
		set_bit(MPATH_PROVED, &lane_recovery(lane)->flags);
		mpath_wake(lane->group);
	}
	lane->group->ops->changed(lane->group->context);
}
EXPORT_SYMBOL_GPL(ib_mpath_proof_report);

void mpath_proof_count(struct ib_mpath_group *group, unsigned long since)
{
	group_recovery(group)->nr_given++;
	mpath_info(group, "the target has finished with a dead lane, after %u ms\n",
		   jiffies_to_msecs(jiffies - since));
}

/* An orphan may have lost its last hold, or its adapter. */
static void sweep_orphans(struct work_struct *work)
{
	struct ib_mpath_proof *proof, *next;

	guard(mutex)(&orphans_mutex);
	list_for_each_entry_safe(proof, next, &orphans, entry) {
		if (ib_mpath_proof_wanted(proof) && !READ_ONCE(proof->conn->port->leaving))
			continue;
		list_del(&proof->entry);
		mpath_connection_end(proof->conn);
		ib_mpath_proof_put(proof);
	}
}

void mpath_proof_orphan(struct ib_mpath_proof *proof)
{
	proof->relay.lane = NULL;
	mpath_connection_assign(proof->conn, NULL);
	scoped_guard(mutex, &orphans_mutex)
		list_move_tail(&proof->entry, &orphans);
	queue_work(system_unbound_wq, &sweeper);
}

void mpath_proofs_adopt(struct ib_mpath_group *group)
{
	struct ib_mpath_proof *proof, *next;

	guard(mutex)(&orphans_mutex);
	list_for_each_entry_safe(proof, next, &orphans, entry) {
		if (!mpath_find_relay(group, proof->conn->target_guid, proof->conn->host))
			continue;
		mpath_connection_assign(proof->conn, group);
		list_move_tail(&proof->entry, &group_recovery(group)->proofs);
	}
}

static int port_leaving(struct notifier_block *block, unsigned long action, void *unused)
{
	queue_work(system_unbound_wq, &sweeper);
	return NOTIFY_OK;
}

static struct notifier_block port_notifier = { .notifier_call = port_leaving };

void mpath_recovery_init(void)
{
	blocking_notifier_chain_register(&mpath_ports_leaving, &port_notifier);
}

/* No group and no hold is left, so one sweep ends all orphans. */
void mpath_recovery_exit(void)
{
	blocking_notifier_chain_unregister(&mpath_ports_leaving, &port_notifier);
	cancel_work_sync(&sweeper);
	sweep_orphans(NULL);
}
