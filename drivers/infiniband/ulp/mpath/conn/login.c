// SPDX-License-Identifier: GPL-2.0-only
/* A lane's login, through any connector. */
#include "lane.h"

/*
 * The packet lifetime in our REQ sets the ACK timeout at both ends, to
 * 4.096 us << (lifetime + 1). A target that is stalled on its RDMA READs resends
 * only when that timer fires, so on an armed path it should fire within
 * stall_ms. Running out of retries there only migrates the QP; anywhere else it
 * breaks it, so congestion is given longer. But the primary's lifetime is also the
 * target's timewait, which a proof through the CM must sit out.
 */
#define PATIENCE		6	/* doublings */
#define PATIENCE_WITH_PROOF	4

static u8 lifetime(const struct mpath_path *path, unsigned int doublings)
{
	u64 stall_ns = (u64)mpath_tunable(path->pair->group, IB_MPATH_STALL_MS) * NSEC_PER_MSEC;
	u8 wish = ilog2(stall_ns >> 13) + doublings;

	return min(wish, path->record.packet_life_time ?: wish);
}

u8 mpath_lifetime(const struct mpath_path *path, bool armed)
{
	if (armed)
		return lifetime(path, 0);
	return lifetime(path, mpath_by_ip(path->pair) ? PATIENCE : PATIENCE_WITH_PROOF);
}

u8 mpath_alternate_lifetime(const struct mpath_path *path)
{
	return lifetime(path, PATIENCE);
}

static enum mpath_blame blame_for(const struct mpath_lane *lane, int err)
{
	return lane->alternate && err != -ENOMEM ? MPATH_BLAME_ALTERNATE : MPATH_BLAME_OTHER;
}

/* Failure shows as its death. */
void mpath_lane_connect(struct mpath_lane *lane)
{
	struct ib_mpath_group *group = lane->group;
	struct ib_mpath_why why = {};
	int err;

	guard(mutex)(&lane->cm.mutex);
	err = mpath_lane_create_qp(lane);
	if (err) {
		mpath_lane_kill(lane, MPATH_BLAME_OTHER, "cannot make a QP: error %d", err);
		return;
	}
	if (group->ops->prepare(group->context, &lane->public, &lane->cm.login, &why)) {
		mpath_lane_kill_for(lane, MPATH_BLAME_OTHER, &why);
		return;
	}
	WRITE_ONCE(lane->cm.step, MPATH_PREPARED);
	err = lane->cm.connector->connect(lane);
	if (err)
		mpath_lane_kill(lane, blame_for(lane, err), "cannot send the login: error %d", err);
}

/* From a connector, which has found the GUID or MAC address that the lane leads to. */
void mpath_lane_set_peer(struct mpath_lane *lane, u64 hardware)
{
	u64 peer = mpath_peer_id(hardware, &lane->cm.dest);

	if (!lane->info.recovery)
		lane->info.peer = peer;
	else if (peer != lane->info.peer)
		mpath_lane_kill(lane, MPATH_BLAME_OTHER, "the target's address has moved");
}

/* These three are for a connector's event handler. */
void mpath_lane_accepted(struct mpath_lane *lane, const void *data, size_t len)
{
	memcpy(lane->cm.answer, data, min(len, sizeof(lane->cm.answer)));
	mpath_lane_set_flag(lane, MPATH_FLAG_REP);
}

void mpath_lane_refused(struct mpath_lane *lane, int reason, const void *data, size_t len)
{
	if (test_bit(MPATH_FLAG_REP, &lane->flags)) {
		mpath_lane_kill(lane, MPATH_BLAME_OTHER, "the target withdrew its accept");
		mpath_lane_set_flag(lane, MPATH_FLAG_CM_OVER);
		return;
	}
	lane->cm.reject_reason = reason;
	memcpy(lane->cm.answer, data, min(len, sizeof(lane->cm.answer)));
	mpath_lane_set_flag(lane, MPATH_FLAG_REJ);
}

void mpath_lane_hung_up(struct mpath_lane *lane)
{
	WRITE_ONCE(lane->info.hung_up, true);
	mpath_lane_kill(lane, MPATH_BLAME_OTHER, "the target disconnected");
}

/*
 * Targets do not say when it is the alternate that they dislike, so suspect it of most things.
 * The primary's GID or LID is refused by a port that has been given the target's old LIDs.
 */
static void take_rejection(struct mpath_lane *lane)
{
	enum ib_cm_rej_reason reason = lane->cm.reject_reason;
	bool may_be_alternate = reason != IB_CM_REJ_STALE_CONN &&
				reason != IB_CM_REJ_INVALID_SERVICE_ID &&
				reason != IB_CM_REJ_INVALID_GID && reason != IB_CM_REJ_INVALID_LID;
	struct ib_mpath_why why = {}, cause;

	if (reason == IB_CM_REJ_CONSUMER_DEFINED)
		may_be_alternate = lane->group->ops->rejected(&lane->public, lane->cm.answer,
							      IB_CM_REJ_PRIVATE_DATA_SIZE, &why);
	else
		ib_mpath_refuse(&why, "%s", ibcm_reject_msg(reason));

	ib_mpath_refuse(&cause, "login rejected: %s", why.text);
	strscpy(cause.code, why.code, sizeof(cause.code));
	mpath_lane_kill_for(lane, may_be_alternate ? blame_for(lane, 0) : MPATH_BLAME_OTHER,
			    &cause);
}

static int move_qp(struct mpath_lane *lane, enum ib_qp_state state)
{
	struct ib_qp_attr attr = { .qp_state = state };
	int mask;

	return lane->cm.connector->qp_attr(lane, &attr, &mask) ?:
	       ib_modify_qp(lane->public.qp, &attr, mask);
}

static void take_accept(struct mpath_lane *lane)
{
	struct ib_mpath_why why = {};
	int err = 0;

	if (lane->cm.connector->confirm)
		err = move_qp(lane, IB_QPS_INIT) ?: move_qp(lane, IB_QPS_RTR) ?:
		      move_qp(lane, IB_QPS_RTS) ?: lane->cm.connector->confirm(lane);
	if (err) {
		mpath_lane_kill(lane, blame_for(lane, err),
				"this host's adapter refused the path: error %d", err);
		return;
	}
	WRITE_ONCE(lane->cm.step, MPATH_ESTABLISHED);
	lane->cm.connected_at = jiffies;
	to_logins(lane->primary->pair)->ever = true;
	if (lane->group->ops->connected(&lane->public, lane->cm.answer, sizeof(lane->cm.answer),
					&why)) {
		mpath_lane_kill_for(lane, MPATH_BLAME_OTHER, &why);
		return;
	}
	mpath_lane_event(lane, MPATH_CONNECTED);
	mpath_watchdog_wake(lane->group);
}

/* For the worker: the target has answered the login, one way or the other. */
void mpath_lane_answered(struct mpath_lane *lane)
{
	guard(mutex)(&lane->cm.mutex);
	if (READ_ONCE(lane->state) != MPATH_CONNECTING)
		return;
	if (test_bit(MPATH_FLAG_REJ, &lane->flags))
		take_rejection(lane);
	else
		take_accept(lane);
}
