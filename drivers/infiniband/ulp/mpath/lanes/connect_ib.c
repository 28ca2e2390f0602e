// SPDX-License-Identifier: GPL-2.0-only
/*
 * Connecting through ib_cm, and APM. The alternate travels in the REQ, and
 * stock targets load it into their QP without knowing.
 */
#include <linux/random.h>

#include "mpath.h"

#define CM_TIMEOUT	18	/* 1 s */
#define CM_RETRIES	15
#define QP_RETRIES	7
#define PATIENCE	6	/* doublings of the ACK timeout with no alternate to go to */

/*
 * The packet lifetime in our REQ sets the ACK timeout at both ends, to
 * 4.096 us << (lifetime + 1). A target that is stalled on its RDMA READs resends
 * only when that timer fires, so on an armed path it should fire within
 * stall_ms. Running out of retries there only migrates the QP; anywhere else it
 * breaks it, so congestion is given longer.
 */
u8 mpath_ib_lifetime(const struct ib_mpath_group *group, const struct mpath_path *path, bool armed)
{
	u64 stall_ns = (u64)mpath_tunable(group, IB_MPATH_STALL_MS) * NSEC_PER_MSEC;
	u8 lifetime = ilog2(stall_ns >> 13) + (armed ? 0 : PATIENCE);

	return min(lifetime, path->record.packet_life_time ?: lifetime);
}

/*
 * ib_destroy_cm_id() does not wait for the handler of a timeout. So this, or a
 * kill, is a handler's last use of the lane, and mpath_lane_close() takes the lock.
 */
static void record(struct mpath_lane *lane, unsigned int fact)
{
	struct ib_mpath_group *group = lane->group;
	unsigned long flags;

	spin_lock_irqsave(&group->lock, flags);
	/* Pairs with the worker's test_bit_acquire(), for lane->answer. */
	smp_mb__before_atomic();
	set_bit(fact, &lane->facts);
	mpath_wake(group);
	spin_unlock_irqrestore(&group->lock, flags);
}

static int cm_event(struct ib_cm_id *cm_id, const struct ib_cm_event *event)
{
	struct mpath_lane *lane = cm_id->context;

	switch (event->event) {
	case IB_CM_REP_RECEIVED:
		memcpy(lane->answer, event->private_data, IB_CM_REP_PRIVATE_DATA_SIZE);
		record(lane, MPATH_FACT_REP);
		break;
	case IB_CM_REJ_RECEIVED:
		if (test_bit(MPATH_FACT_REP, &lane->facts)) {
			mpath_lane_kill(lane, MPATH_BLAME_OTHER, "the target withdrew its accept");
			record(lane, MPATH_FACT_CM_OVER);
			break;
		}
		lane->reject_reason = event->param.rej_rcvd.reason;
		memcpy(lane->answer, event->private_data, IB_CM_REJ_PRIVATE_DATA_SIZE);
		record(lane, MPATH_FACT_REJ);
		break;
	case IB_CM_REQ_ERROR:
		mpath_lane_kill(lane, MPATH_BLAME_PATH, "the target did not answer the login");
		break;
	case IB_CM_DREQ_RECEIVED:
		mpath_lane_kill(lane, MPATH_BLAME_OTHER, "the target disconnected");
		ib_send_cm_drep(cm_id, NULL, 0);
		fallthrough;
	case IB_CM_DREP_RECEIVED:
	case IB_CM_DREQ_ERROR:
	case IB_CM_TIMEWAIT_EXIT:
		record(lane, MPATH_FACT_CM_OVER);
		break;
	default:
		break;
	}
	return 0;
}

int mpath_ib_connect(struct mpath_lane *lane, const struct ib_mpath_login *login)
{
	struct ib_mpath_lane *public = &lane->public;
	struct sa_path_rec primary = lane->primary->record, alternate;
	struct ib_cm_req_param req = {
		.primary_path = &primary,
		.service_id = public->endpoint->service_id,
		.qp_num = public->qp->qp_num,
		.qp_type = IB_QPT_RC,
		.starting_psn = get_random_u32() & 0xffffff,
		.private_data = login->data,
		.private_data_len = login->len,
		.responder_resources = min(public->device->attrs.max_qp_rd_atom, 16),
		.flow_control = 1,
		.remote_cm_response_timeout = CM_TIMEOUT,
		.local_cm_response_timeout = CM_TIMEOUT,
		.max_cm_retries = CM_RETRIES,
		.retry_count = QP_RETRIES,
		.rnr_retry_count = QP_RETRIES,
	};
	struct ib_cm_id *cm_id;

	primary.packet_life_time = lane->lifetime;
	if (lane->alternate) {
		alternate = lane->alternate->record;
		alternate.packet_life_time = mpath_ib_lifetime(lane->group, lane->alternate, false);
		req.alternate_path = &alternate;
		lane->has_grh = alternate.hop_limit || primary.hop_limit;
	}

	cm_id = ib_create_cm_id(public->device, cm_event, lane);
	if (IS_ERR(cm_id))
		return PTR_ERR(cm_id);
	lane->cm_id = cm_id;
	return ib_send_cm_req(cm_id, &req);
}

static int move_qp(struct mpath_lane *lane, enum ib_qp_state state)
{
	struct ib_qp_attr attr = { .qp_state = state };
	int mask;

	return ib_cm_init_qp_attr(lane->cm_id, &attr, &mask) ?:
	       ib_modify_qp(lane->public.qp, &attr, mask);
}

int mpath_ib_establish(struct mpath_lane *lane)
{
	return move_qp(lane, IB_QPS_INIT) ?: move_qp(lane, IB_QPS_RTR) ?:
	       move_qp(lane, IB_QPS_RTS) ?: ib_send_cm_rtu(lane->cm_id, NULL, 0);
}

/* Targets do not say when it is the alternate that they dislike, so suspect it of most things. */
void mpath_ib_rejected(struct mpath_lane *lane)
{
	enum ib_cm_rej_reason reason = lane->reject_reason;
	bool may_be_alternate = reason != IB_CM_REJ_STALE_CONN &&
				reason != IB_CM_REJ_INVALID_SERVICE_ID;
	struct ib_mpath_why why;

	if (reason == IB_CM_REJ_CONSUMER_DEFINED)
		may_be_alternate = lane->group->ops->rejected(&lane->public, lane->answer,
							      IB_CM_REJ_PRIVATE_DATA_SIZE, &why);
	else
		ib_mpath_refuse(&why, "%s", ibcm_reject_msg(reason));

	mpath_lane_kill(lane, lane->alternate && may_be_alternate ? MPATH_BLAME_ALTERNATE :
								    MPATH_BLAME_OTHER,
			"login rejected: %s", why.text);
}

/* Capability bits and the REP both lie about APM; only the QP knows. */
bool mpath_ib_armed(struct mpath_lane *lane)
{
	struct ib_qp_init_attr init_attr;
	struct ib_qp_attr attr = {};

	return !ib_query_qp(lane->public.qp, &attr, IB_QP_PATH_MIG_STATE, &init_attr) &&
	       attr.path_mig_state == IB_MIG_ARMED;
}

/* This resends nothing: the caller follows it with a probe, whose PSN shows both ends the gap. */
int mpath_ib_migrate(struct mpath_lane *lane)
{
	struct ib_qp_attr attr = { .path_mig_state = IB_MIG_MIGRATED };

	return ib_modify_qp(lane->public.qp, &attr, IB_QP_PATH_MIG_STATE);
}

/* Sends our DREQ down the new path. ib_cm would copy a GRH's address without a reference. */
void mpath_ib_migrated(struct mpath_lane *lane)
{
	if (!lane->has_grh)
		ib_cm_notify(lane->cm_id, IB_EVENT_PATH_MIG);
}

/* Nothing waits for the answer: after a migration, the first one takes the dead path. */
void mpath_ib_disconnect(struct mpath_lane *lane)
{
	if (!lane->cm_id || ib_send_cm_dreq(lane->cm_id, NULL, 0))
		set_bit(MPATH_FACT_CM_OVER, &lane->facts);
}
