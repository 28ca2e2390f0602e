// SPDX-License-Identifier: GPL-2.0-only
/*
 * The proof through the connection manager. The protocol vouches that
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
#include <rdma/ib_mad.h>
#include <rdma/ibta_vol1_c12.h>

#include "recovery.h"

/* An idle lane's path is known to work within a second; the rest is for the target's work. */
#define BUSY_AFTER	(3 * HZ)
#define PROBE_PATIENCE	(2 * HZ)

/* Ends the connection with a REJ, which unlike a DREQ draws no DREP. */
static void send_rej(const struct mpath_connection *conn, struct mpath_path *path)
{
	struct ib_mad_send_buf *msg;
	struct cm_rej_msg *rej;

	mpath_cm_send_drep(conn, path);
	msg = mpath_cm_mad(path->pair->port, &path->record, CM_REJ_ATTR_ID, conn->local_id,
			   conn->remote_id);
	if (!msg)
		return;
	rej = msg->mad;
	IBA_SET(CM_REJ_MESSAGE_REJECTED, rej, 2);	/* neither a REQ nor a REP */
	IBA_SET(CM_REJ_REASON, rej, IB_CM_REJ_STALE_CONN);
	mpath_cm_post(msg);
}

/* A DREQ to ourselves, as if from the target. Until we answer it, the cm_id takes a DREP. */
static void send_loopback_dreq(const struct mpath_connection *conn, struct mpath_path *path)
{
	struct sa_path_rec loop = path->record;

	loop.dgid = loop.sgid;
	loop.ib.dlid = loop.ib.slid;
	mpath_cm_send_dreq(path->pair->port, &loop, conn->remote_id, conn->local_id,
			   conn->local_qpn, conn->own_tid);
}

/* Long enough for a message and its answer, on this group's idea of time. */
static unsigned long round_trip(const struct ib_mpath_group *group)
{
	return msecs_to_jiffies(50 + 2 * mpath_tunable(group, IB_MPATH_STALL_MS));
}

static void gather(struct ib_mpath_proof *proof, struct mpath_evidence *e)
{
	struct mpath_connection *conn = proof->conn;
	struct mpath_relay *relay = &proof->relay;
	struct mpath_lane *lane = relay->lane;

	/* A DREP comes before the timewait that it starts. */
	e->deaf = test_bit_acquire(MPATH_CM_DEAF, &conn->flags);
	e->answered = test_bit_acquire(MPATH_CM_DREP, &conn->flags);
	if (!lane)
		return;
	e->to_our_poll = e->answered && conn->drep_tid == relay->tid;

	/* Between the watchdog's rounds, a migration shows as its flag or as its result. */
	mutex_lock(&conn->group->watch_mutex);
	e->relay_heard = relay->asked && (int)(to_watched(lane)->seen_acks - relay->probes) > 0;
	e->relay_intact = mpath_lane_in(lane, MPATH_ALIVE) &&
			  !test_bit(MPATH_FLAG_PATH_MIG, &lane->flags) &&
			  mpath_lane_path(lane) == relay->path;
	if (e->answered && !relay->asked) {
		relay->asked = true;
		relay->probes = to_watched(lane)->sent;
	}
	mutex_unlock(&conn->group->watch_mutex);

	e->relay_active = mpath_lane_active(lane);
	e->relay_needed = time_before(jiffies, proof->next_round + round_trip(conn->group));
}

/* Keeps a relay lane that is being replaced from closing under us. */
static void keep_open(struct mpath_lane *lane)
{
	WRITE_ONCE(to_watched(lane)->needed_until, jiffies + 2 * round_trip(lane->group));
}

/* @lane may be NULL. */
static void set_relay(struct ib_mpath_proof *proof, struct mpath_lane *lane)
{
	proof->relay = (struct mpath_relay){
		.lane = lane,
		.path = lane ? mpath_lane_path(lane) : NULL,
		.tid = cpu_to_be64(get_random_u64() | 1),
		.since = jiffies,
	};
	proof->next_round = jiffies;
}

/*
 * Says whether the cm_id would deliver a DREP. A DREQ of our own that goes astray opens it too,
 * though only until ib_cm has run out of retries. That serves a limited member of a partition,
 * which cannot reach itself; and a host probe, since after the loopback the target's DREQ would
 * go unseen.
 */
static bool listen(struct ib_mpath_proof *proof, unsigned long age)
{
	struct mpath_connection *conn = proof->conn;

	if (!proof->probed_host && !test_bit(MPATH_CM_DREQ, &conn->flags))
		send_loopback_dreq(conn, proof->relay.path);
	if (test_bit(MPATH_CM_DREQ, &conn->flags) || proof->dreq_sent)
		return true;
	if (!proof->probed_host && age < round_trip(conn->group))
		return false;
	conn->cm_id->remote_cm_qpn = conn->remote_qpn;
	proof->dreq_sent = !ib_send_cm_dreq(conn->cm_id, NULL, 0);
	return proof->dreq_sent || test_bit(MPATH_CM_DREQ, &conn->flags);
}

static void poll(struct ib_mpath_proof *proof)
{
	struct mpath_connection *conn = proof->conn;
	struct mpath_relay *relay = &proof->relay;
	unsigned long age = jiffies - relay->since;
	struct mpath_lane *via = relay->lane;

	if (proof->probed_host)
		via = mpath_find_relay(conn->group, 0, proof->probed_host);
	if (via)
		send_rej(conn, mpath_lane_path(via));

	if (listen(proof, age)) {
		keep_open(relay->lane);
		/* For the wrong QP: ignored while the target knows the IDs, and answered after. */
		mpath_cm_send_dreq(relay->path->pair->port, &relay->path->record, conn->local_id,
				   conn->remote_id, conn->remote_qpn ^ 1, relay->tid);
		WRITE_ONCE(proof->asked_at, jiffies);
		if (age > BUSY_AFTER + 2 * proof->timewait + 2 * round_trip(conn->group))
			WRITE_ONCE(proof->busy_at, jiffies);
	}
	/* Often around the end of the timewait, and ever less often after. */
	age = age < proof->timewait ? (proof->timewait - age) / 2 : (age - proof->timewait) / 4;
	proof->next_round = jiffies + clamp_t(unsigned long, age, 1, HZ);
}

/* A target that ends a host probe for reasons of its own shows nothing about the other host. */
static bool probe_may_go_on(struct ib_mpath_proof *proof)
{
	struct ib_mpath_group *group = proof->conn->group;

	return !test_bit(MPATH_CM_TARGET_LEFT, &proof->conn->flags) &&
	       !mpath_due(group, proof->closed_at + PROBE_PATIENCE + 2 * proof->timewait +
				 2 * round_trip(group));
}

/* Takes the next step. Returns false once the proof is given, or cannot be. */
static bool advance(struct ib_mpath_proof *proof)
{
	struct mpath_connection *conn = proof->conn;
	struct ib_mpath_group *group = conn->group;
	struct mpath_evidence evidence = {};

	gather(proof, &evidence);
	if (proof->probed_host && !probe_may_go_on(proof))
		return false;

	switch (mpath_weigh_evidence(&evidence)) {
	case MPATH_PROOF_NEW_RELAY:
		if (proof->probed_host)
			return false;
		set_relay(proof, mpath_find_relay(group, conn->target_guid, conn->host));
		if (!proof->relay.lane)
			return true;
		fallthrough;
	case MPATH_PROOF_POLL:
		if (time_after_eq(jiffies, proof->next_round))
			poll(proof);
		mpath_wake_at(group, proof->next_round);
		return true;
	case MPATH_PROOF_WAIT:
		mpath_wake_at(group, proof->next_round + round_trip(group));
		return true;
	case MPATH_PROOF_CONFIRM:
		keep_open(proof->relay.lane);
		mpath_watchdog_ask(proof->relay.lane, proof->relay.probes);
		return true;
	case MPATH_PROOF_GIVEN:
		mpath_proof_set(proof, IB_MPATH_FINISHED);
		if (proof->probed_host) {
			mpath_hosts_merge(proof);
		} else {
			group->ops->changed(group->context);
			mpath_proof_count(group, proof->closed_at);
		}
		return false;
	default:
		return false;
	}
}

/* The cm_id cannot outlive its adapter. */
static bool out_of_grace(struct ib_mpath_proof *proof)
{
	struct ib_mpath_group *group = proof->conn->group;

	if (!READ_ONCE(proof->conn->port->leaving))
		return false;
	if (!proof->grace_running)
		proof->grace_ends = jiffies + MPATH_REMOVAL_GRACE +
				    min_t(long, proof->timewait, 2 * HZ);
	proof->grace_running = true;
	return !ib_mpath_stripe_set(group) || mpath_due(group, proof->grace_ends);
}

/* Unless the proof was given, the core then disconnects in the ordinary way. */
static void finish(struct ib_mpath_proof *proof, struct ib_mpath_group *group)
{
	enum ib_mpath_finding finding = ib_mpath_proof_finding(proof, jiffies);
	struct mpath_connection *conn = proof->conn;
	bool busy = finding == IB_MPATH_BUSY && !test_bit(MPATH_CM_DREP, &conn->flags);

	list_del(&proof->entry);
	if (finding == IB_MPATH_FINISHED || group->closing) {
		mpath_connection_end(conn);
	} else {
		if (ib_mpath_proof_wanted(proof)) {
			mpath_proof_set(proof, busy ? IB_MPATH_BUSY : IB_MPATH_UNKNOWN);
			mpath_warn(group, "the proof for a dead lane is lost%s\n",
				   busy ? ", and the target was still busy with it" : "");
		}
		/* Whatever has been heard was no answer to a true DREQ. */
		mpath_connection_drop_id(conn);
		conn->flags = 0;
		mpath_connection_close(conn, group, 0);
	}
	ib_mpath_proof_put(proof);
}

/* Takes the proof and the connection of a closed lane. */
void mpath_cm_proof_begin(struct mpath_lane *lane)
{
	struct ib_mpath_proof *proof = lane_recovery(lane)->proof;
	struct mpath_path *path = mpath_lane_path(lane);

	lane_recovery(lane)->proof = NULL;
	swap(proof->conn, lane->cm.conn);
	mpath_connection_assign(proof->conn, lane->group);
	proof->timewait = usecs_to_jiffies(8U << lane->lifetime);
	proof->closed_at = jiffies;
	list_add_tail(&proof->entry, &group_recovery(lane->group)->proofs);

	if (proof->probed_host)
		set_relay(proof, mpath_host_probe_relay(lane, proof->conn->host));
	/* A target that is shutting down waits for this, and leaves us no relay lane. */
	else if (mpath_port_up(path->pair->port))
		send_rej(proof->conn, path);
}

void mpath_cm_proofs_update(struct ib_mpath_group *group)
{
	struct ib_mpath_proof *proof, *next;

	lockdep_assert_held(&group->mutex);
	if (!group->closing)
		mpath_proofs_adopt(group);
	list_for_each_entry_safe_reverse(proof, next, &group_recovery(group)->proofs, entry) {
		bool wanted = ib_mpath_proof_wanted(proof);

		if (group->closing && wanted)
			mpath_proof_orphan(proof);
		else if (group->closing || !(wanted || proof->probed_host) || !advance(proof) ||
			 out_of_grace(proof))
			finish(proof, group);
	}
}
