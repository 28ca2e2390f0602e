// SPDX-License-Identifier: GPL-2.0-only
/*
 * Proof that a target has finished with a dead lane. The consumer vouches that
 * the target keeps the connection's cm_id until the lane's commands have ended.
 *
 *   this host, over a live lane's path   the target
 *   REJ                                  enters timewait, then closes the QP
 *   DREQ for the wrong QP                ignores it; commands are still running
 *                                        the last ends; destroys the cm_id
 *   DREQ for the wrong QP                DREP, as for any unknown connection
 *   probe on the live lane               acknowledges it
 *
 * That DREP goes to ib_cm, which delivers one, and only to a cm_id that is
 * disconnecting. So no true DREQ may be sent meanwhile.
 */
#include <linux/random.h>

#include "evidence.h"
#include "mpath.h"

/* An idle lane's path is known to work within a second; the rest is for the target's work. */
#define BUSY_AFTER	(3 * HZ)
#define SCOUT_PATIENCE	(2 * HZ)
#define FRESH		(2 * HZ)	/* polls are at most a second apart */

/**
 * ib_mpath_lane_provable() - vouch for the target at the end of a lane
 * @public: the lane
 *
 * The target must be a Linux host, which ends the connection on a REJ, and
 * destroys its cm_id only when it has finished all that the lane asked of it.
 */
void ib_mpath_lane_provable(struct ib_mpath_lane *public)
{
	if (!test_and_set_bit(MPATH_FACT_PROVABLE, &to_lane(public)->facts))
		mpath_wake(to_lane(public)->group);
}
EXPORT_SYMBOL_GPL(ib_mpath_lane_provable);

/* Returns NULL, or why this lane's death would have no proof. */
const char *mpath_proof_lacking(const struct mpath_lane *lane)
{
	static const char unknown[] = "the target is not known to give a proof";

	if (mpath_on_ethernet(lane->primary) && !lane->offered)
		return lane->group->ops->sessions ? unknown : "rdma_cm hides the connection's IDs";
	if (!mpath_tunable(lane->group, IB_MPATH_PROVE))
		return "prove is off";
	return test_bit_acquire(MPATH_FACT_PROVABLE, &lane->facts) ? NULL : unknown;
}

/**
 * ib_mpath_proof_get() - seek proof that the target has finished with a lane
 * @public: the lane; call this from &ib_mpath_ops.dead
 *
 * It is sought for as long as any reference is held, even after the group has
 * gone. &ib_mpath_ops.changed follows when it is given. This allocates nothing.
 *
 * Return: a reference, or NULL if no proof can be had.
 */
struct ib_mpath_proof *ib_mpath_proof_get(struct ib_mpath_lane *public)
{
	struct mpath_lane *lane = to_lane(public);
	struct ib_mpath_proof *proof;

	if (mpath_proof_lacking(lane))
		return NULL;
	proof = lane->offered ?: &lane->conn->proof;
	lane->awaited = lane->offered;
	if (!ib_mpath_proof_wanted(proof)) {
		proof->wanted_since = jiffies;
		proof->asked_at = jiffies - FRESH;
		proof->busy_at = jiffies - FRESH;
	}
	refcount_inc(&proof->users);
	return proof;
}
EXPORT_SYMBOL_GPL(ib_mpath_proof_get);

/**
 * ib_mpath_proof_put() - drop a reference, from any context
 * @proof: may be NULL
 */
void ib_mpath_proof_put(struct ib_mpath_proof *proof)
{
	if (!proof)
		return;
	if (refcount_dec_and_test(&proof->users))
		kfree_rcu(proof, rcu);
	else
		mpath_orphans_sweep();
}
EXPORT_SYMBOL_GPL(ib_mpath_proof_put);

/**
 * ib_mpath_proof_wanted() - whether anyone but its seeker holds a proof; from any context
 * @proof: may be NULL
 *
 * Return: true if so.
 */
bool ib_mpath_proof_wanted(const struct ib_mpath_proof *proof)
{
	return proof && refcount_read(&proof->users) > 1;
}
EXPORT_SYMBOL_GPL(ib_mpath_proof_wanted);

/**
 * ib_mpath_proof_finding() - what the search for a proof has shown; from any context
 * @proof: may be NULL
 * @when: in jiffies. A target that was busy well before that may have finished since
 *
 * Return: the finding.
 */
enum ib_mpath_finding ib_mpath_proof_finding(const struct ib_mpath_proof *proof,
					     unsigned long when)
{
	if (!proof)
		return IB_MPATH_UNKNOWN;
	if (READ_ONCE(proof->given))
		return IB_MPATH_FINISHED;
	if (READ_ONCE(proof->left_busy) || time_after(READ_ONCE(proof->busy_at), when - FRESH))
		return IB_MPATH_BUSY;
	if (READ_ONCE(proof->asking) || time_after(READ_ONCE(proof->asked_at), jiffies - FRESH))
		return IB_MPATH_ASKING;
	return IB_MPATH_UNKNOWN;
}
EXPORT_SYMBOL_GPL(ib_mpath_proof_finding);

/* Long enough for a message and its answer, on this group's idea of time. */
static unsigned long round_trip(const struct ib_mpath_group *group)
{
	return msecs_to_jiffies(50 + 2 * mpath_tunable(group, IB_MPATH_STALL_MS));
}

static void gather(struct mpath_connection *conn, struct mpath_evidence *e)
{
	struct mpath_carrier *carrier = &conn->carrier;
	struct mpath_lane *lane = carrier->lane;

	/* A DREP comes before the timewait that it starts. */
	e->deaf = test_bit_acquire(MPATH_CM_DEAF, &conn->facts);
	e->answered = test_bit_acquire(MPATH_CM_DREP, &conn->facts);
	if (!lane)
		return;
	e->to_our_poll = e->answered && conn->drep_tid == carrier->tid;

	/* Between the watchdog's rounds, a migration shows as its fact or as its result. */
	mutex_lock(&conn->group->watch_mutex);
	e->carrier_heard = carrier->asked && (int)(lane->seen_acks - carrier->probes) > 0;
	e->carrier_intact = mpath_lane_in(lane, MPATH_ALIVE) &&
			    !test_bit(MPATH_FACT_PATH_MIG, &lane->facts) &&
			    mpath_lane_path(lane) == carrier->path;
	if (e->answered && !carrier->asked) {
		carrier->asked = true;
		carrier->probes = lane->probes;
	}
	mutex_unlock(&conn->group->watch_mutex);

	e->carrier_active = READ_ONCE(lane->state) == MPATH_ACTIVE;
	e->carrier_needed = time_before(jiffies, conn->next_round + round_trip(conn->group));
}

/* Keeps a carrier that is being replaced from closing under us. */
static void need(struct mpath_lane *lane)
{
	WRITE_ONCE(lane->needed_until, jiffies + 2 * round_trip(lane->group));
}

/* @lane may be NULL. */
void mpath_proof_carry(struct mpath_connection *conn, struct mpath_lane *lane)
{
	conn->carrier = (struct mpath_carrier){
		.lane = lane,
		.path = lane ? mpath_lane_path(lane) : NULL,
		.tid = cpu_to_be64(get_random_u64() | 1),
		.since = jiffies,
	};
	conn->next_round = jiffies;
}

/*
 * A DREQ of our own that goes astray opens the cm_id too, though only until ib_cm
 * has run out of retries. It serves a limited member of a partition, which cannot
 * reach itself; and a scout, since after a knock the target's DREQ would go unseen.
 */
static void listen(struct mpath_connection *conn, unsigned long age)
{
	if (!conn->scouted_host && !test_bit(MPATH_CM_KNOCKED, &conn->facts))
		mpath_cm_knock(conn, conn->carrier.path);
	if (test_bit(MPATH_CM_LISTENING, &conn->facts) ||
	    (!conn->scouted_host && age < round_trip(conn->group)))
		return;
	conn->cm_id->remote_cm_qpn = conn->remote_qpn;
	if (!ib_send_cm_dreq(conn->cm_id, NULL, 0))
		set_bit(MPATH_CM_LISTENING, &conn->facts);
}

static void poll(struct mpath_connection *conn)
{
	struct mpath_carrier *carrier = &conn->carrier;
	unsigned long age = jiffies - carrier->since;
	struct mpath_lane *teller = carrier->lane;

	if (conn->scouted_host)
		teller = mpath_find_carrier(conn->group, 0, conn->scouted_host);
	if (teller)
		mpath_cm_dismiss(conn, mpath_lane_path(teller));

	listen(conn, age);
	if (test_bit(MPATH_CM_LISTENING, &conn->facts)) {
		need(carrier->lane);
		mpath_cm_poll(conn, carrier->path, carrier->tid);
		WRITE_ONCE(conn->proof.asked_at, jiffies);
		if (age > BUSY_AFTER + 2 * conn->timewait + 2 * round_trip(conn->group))
			WRITE_ONCE(conn->proof.busy_at, jiffies);
	}
	/* Often around the end of the timewait, and ever less often after. */
	age = age < conn->timewait ? (conn->timewait - age) / 2 : (age - conn->timewait) / 4;
	conn->next_round = jiffies + clamp_t(unsigned long, age, 1, HZ);
}

void mpath_proof_count(struct ib_mpath_group *group, unsigned long since)
{
	group->proofs++;
	mpath_info(group, "the target has finished with a dead lane, after %u ms\n",
		   jiffies_to_msecs(jiffies - since));
}

static void give(struct mpath_connection *conn)
{
	struct ib_mpath_group *group = conn->group;

	WRITE_ONCE(conn->proof.given, true);
	if (conn->scouted_host) {
		mpath_scout_succeeded(conn);
		return;
	}
	group->ops->changed(group->context);
	mpath_proof_count(group, conn->closed_at);
}

/* For a proof that is still wanted, and can no longer be had. */
void mpath_proof_abandon(struct mpath_connection *conn)
{
	bool busy = !test_bit(MPATH_CM_DREP, &conn->facts) &&
		    ib_mpath_proof_finding(&conn->proof, jiffies) == IB_MPATH_BUSY;

	WRITE_ONCE(conn->proof.left_busy, busy);
	mpath_warn(conn->group, "the proof for a dead lane is lost%s\n",
		   busy ? ", and the target was still busy with it" : "");
}

/* A target that ends a scout for reasons of its own shows nothing about the other host. */
static bool scout_may_go_on(struct mpath_connection *conn)
{
	return !test_bit(MPATH_CM_TARGET_LEFT, &conn->facts) &&
	       !mpath_due(conn->group, conn->closed_at + SCOUT_PATIENCE + 2 * conn->timewait +
				       2 * round_trip(conn->group));
}

/* Takes the next step. Returns false once the proof is given, or cannot be. */
bool mpath_proof_advance(struct mpath_connection *conn)
{
	struct ib_mpath_group *group = conn->group;
	struct mpath_evidence evidence = {};

	gather(conn, &evidence);
	if (conn->scouted_host && !scout_may_go_on(conn))
		return false;

	switch (mpath_weigh_evidence(&evidence)) {
	case MPATH_PROOF_NEW_CARRIER:
		if (conn->scouted_host)
			return false;
		mpath_proof_carry(conn, mpath_find_carrier(group, conn->target_guid, conn->host));
		if (!conn->carrier.lane)
			return true;
		fallthrough;
	case MPATH_PROOF_POLL:
		if (time_after_eq(jiffies, conn->next_round))
			poll(conn);
		mpath_wake_at(group, conn->next_round);
		return true;
	case MPATH_PROOF_WAIT:
		mpath_wake_at(group, conn->next_round + round_trip(group));
		return true;
	case MPATH_PROOF_CONFIRM:
		need(conn->carrier.lane);
		mpath_watchdog_ask(conn->carrier.lane, conn->carrier.probes);
		return true;
	case MPATH_PROOF_GIVEN:
		give(conn);
		return false;
	default:
		return false;
	}
}
