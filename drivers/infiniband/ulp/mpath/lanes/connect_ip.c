// SPDX-License-Identifier: GPL-2.0-only
/* Connecting through rdma_cm, on RoCE and iWARP. It gives one path and no alternate. */
#include <linux/etherdevice.h>
#include <linux/kthread.h>
#include <linux/sched/mm.h>
#include <rdma/rdma_cm.h>

#include "mpath.h"

/* Longer than the DREQs of rdma_cm, which does not always report their failure. */
#define LINGER_TIME (90 * HZ)

static int send_login(struct rdma_cm_id *id, struct mpath_lane *lane)
{
	struct rdma_conn_param param = {
		.private_data = lane->login.data,
		.private_data_len = lane->login.len,
		.responder_resources = mpath_responder_resources(id->device),
		.flow_control = 1,
		.retry_count = MPATH_QP_RETRIES,
		.rnr_retry_count = MPATH_QP_RETRIES,
		.qp_num = lane->qp_num,
	};

	/* We read nothing, but on iWARP ib_isert takes this for the READs that it may send. */
	if (lane->public.iwarp)
		param.initiator_depth = min_t(int, id->device->attrs.max_qp_init_rd_atom,
					      param.responder_resources);
	WRITE_ONCE(lane->login_sent, true);
	return lane->public.iwarp ? rdma_connect(id, &param) : rdma_connect_locked(id, &param);
}

/* rdma_destroy_id() waits for this. */
static int cm_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	const struct rdma_conn_param *param = &event->param.conn;
	struct mpath_lane *lane = id->context;
	const struct mpath_port *port = lane->primary->pair->port;
	int err = 0;

	switch (event->event) {
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		mpath_lane_met(lane, ether_addr_to_u64(id->route.addr.dev_addr.dst_dev_addr));
		if (id->device != port->device || id->port_num != port->num)
			mpath_lane_kill(lane, MPATH_BLAME_PATH, "its address is on another port");
		else
			err = rdma_resolve_route(id, MPATH_RESOLVE_MS);
		break;
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		if (READ_ONCE(lane->state) != MPATH_CONNECTING)
			break;
		if (lane->public.iwarp)
			wake_up_process(lane->dialler);
		else
			err = send_login(id, lane);
		break;
	case RDMA_CM_EVENT_CONNECT_RESPONSE:
	case RDMA_CM_EVENT_ESTABLISHED:
		mpath_lane_accepted(lane, param->private_data, param->private_data_len);
		break;
	case RDMA_CM_EVENT_REJECTED:
		mpath_lane_refused(lane,
				   lane->public.iwarp ? IB_CM_REJ_CONSUMER_DEFINED : event->status,
				   param->private_data, param->private_data_len);
		break;
	case RDMA_CM_EVENT_DISCONNECTED:
		mpath_lane_hung_up(lane);
		mpath_lane_record(lane, event->status ? MPATH_FACT_CM_OVER : MPATH_FACT_CM_FREED);
		break;
	case RDMA_CM_EVENT_ADDR_ERROR:
	case RDMA_CM_EVENT_ROUTE_ERROR:
	case RDMA_CM_EVENT_UNREACHABLE:
		mpath_lane_kill(lane, MPATH_BLAME_PATH, "the target does not answer");
		break;
	case RDMA_CM_EVENT_TIMEWAIT_EXIT:
		break;
	default:
		mpath_lane_kill(lane, MPATH_BLAME_OTHER, "%s", rdma_event_msg(event->event));
		mpath_lane_record(lane, MPATH_FACT_CM_OVER);
		break;
	}
	if (err)
		mpath_lane_kill(lane, MPATH_BLAME_OTHER, "cannot send the login: error %d", err);
	return 0;
}

static int connect(struct mpath_lane *lane)
{
	struct rdma_cm_id *id = rdma_create_id(&init_net, cm_event, lane, RDMA_PS_TCP, IB_QPT_RC);

	if (IS_ERR(id))
		return PTR_ERR(id);
	lane->rdma_id = id;
	return rdma_set_ack_timeout(id, lane->lifetime + 1) ?:
	       rdma_resolve_addr(id, &lane->source.sa, &lane->dest.sa, MPATH_RESOLVE_MS);
}

static int qp_attr(struct mpath_lane *lane, struct ib_qp_attr *attr, int *mask)
{
	return rdma_init_qp_attr(lane->rdma_id, attr, mask);
}

static int confirm(struct mpath_lane *lane)
{
	int err;

	rdma_lock_handler(lane->rdma_id);
	err = rdma_accept(lane->rdma_id, NULL);
	rdma_unlock_handler(lane->rdma_id);
	return err;
}

/*
 * The lane lingers while rdma_cm repeats the DREQ. On a port that is down, that waits:
 * it would be lost, and rxe never recovers from a MAD that it cannot send.
 */
static bool disconnect(struct mpath_lane *lane)
{
	struct ib_mpath_group *group = lane->group;

	if (!lane->posted)
		return true;
	if (!lane->dreq_sent) {
		if (!mpath_port_up(lane->primary->pair->port))
			return false;
		lane->dreq_sent = true;
		lane->linger_until = jiffies + LINGER_TIME;
		if (rdma_disconnect(lane->rdma_id))
			return true;
	}
	return test_bit(MPATH_FACT_CM_OVER, &lane->facts) ||
	       test_bit(MPATH_FACT_CM_FREED, &lane->facts) || mpath_due(group, lane->linger_until);
}

static void close(struct mpath_lane *lane)
{
	if (lane->rdma_id)
		rdma_destroy_id(lane->rdma_id);
	if (lane->posted && !test_bit(MPATH_FACT_CM_FREED, &lane->facts))
		mpath_note_litter(lane);
}

const struct mpath_connector mpath_roce_connector = {
	.connect = connect,
	.qp_attr = qp_attr,
	.confirm = confirm,
	.disconnect = disconnect,
	.close = close,
};

/* siw connects its socket there and then, and only a signal or kthread_stop() ends that wait. */
static int dial(void *data)
{
	struct mpath_lane *lane = data;
	int err;

	memalloc_noio_save();
	err = send_login(lane->rdma_id, lane);
	if (err == -ECONNREFUSED)
		mpath_lane_kill(lane, MPATH_BLAME_OTHER, "nothing listens at that address");
	else if (err)
		mpath_lane_kill(lane, MPATH_BLAME_PATH, "cannot reach the target: error %d", err);
	return 0;
}

/* The driver takes the QP on from here. */
static int connect_iwarp(struct mpath_lane *lane)
{
	struct ib_qp_attr attr = {
		.qp_state = IB_QPS_INIT,
		.qp_access_flags = IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE,
		.port_num = lane->primary->pair->port->num,
	};
	struct task_struct *dialler;
	int err;

	err = ib_modify_qp(lane->public.qp, &attr, IB_QP_STATE | IB_QP_ACCESS_FLAGS | IB_QP_PORT);
	if (err)
		return err;
	dialler = kthread_create(dial, lane, "ib_mpath_dial");
	if (IS_ERR(dialler))
		return PTR_ERR(dialler);
	lane->dialler = get_task_struct(dialler);
	return connect(lane);
}

/* The connection holds a reference to the QP, and so must go first. */
static void release_iwarp_qp(struct mpath_lane *lane)
{
	if (!lane->dialler)
		return;
	kthread_stop(lane->dialler);
	if (lane->rdma_id)
		rdma_destroy_id(lane->rdma_id);
	lane->rdma_id = NULL;
	put_task_struct(lane->dialler);
}

static bool disconnected_already(struct mpath_lane *lane)
{
	return true;
}

const struct mpath_connector mpath_iwarp_connector = {
	.connect = connect_iwarp,
	.release_qp = release_iwarp_qp,
	.disconnect = disconnected_already,
	.close = close,
};
