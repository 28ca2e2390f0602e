// SPDX-License-Identifier: GPL-2.0-only
/* Connecting through rdma_cm, on RoCE and iWARP. It gives one path and no alternate. */
#include <linux/etherdevice.h>
#include <linux/kthread.h>
#include <linux/sched/mm.h>
#include <rdma/rdma_cm.h>

#include "lane.h"

/* Longer than the DREQs of rdma_cm, which does not always report their failure. */
#define LINGER_TIME (90 * HZ)

static int send_login(struct rdma_cm_id *id, struct mpath_lane *lane)
{
	struct rdma_conn_param param = {
		.private_data = lane->cm.login.data,
		.private_data_len = lane->cm.login.len,
		.responder_resources = mpath_responder_resources(id->device),
		.flow_control = 1,
		.retry_count = MPATH_QP_RETRIES,
		.rnr_retry_count = MPATH_QP_RETRIES,
		.qp_num = lane->cm.qp_num,
	};

	/* We read nothing, but on iWARP a target takes this for the READs that it may send. */
	if (lane->public.iwarp)
		param.initiator_depth = min_t(int, id->device->attrs.max_qp_init_rd_atom,
					      param.responder_resources);
	WRITE_ONCE(lane->cm.step, MPATH_LOGIN_SENT);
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
		mpath_lane_set_peer(lane, ether_addr_to_u64(id->route.addr.dev_addr.dst_dev_addr));
		if (id->device != port->device || id->port_num != port->num)
			mpath_lane_kill(lane, MPATH_BLAME_PATH, "its address is on another port");
		else
			err = rdma_resolve_route(id, MPATH_RESOLVE_MS);
		break;
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		if (READ_ONCE(lane->state) != MPATH_CONNECTING)
			break;
		if (lane->public.iwarp)
			wake_up_process(lane->cm.connect_task);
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
		mpath_lane_set_flag(lane, event->status ? MPATH_FLAG_CM_OVER : MPATH_FLAG_CM_FREED);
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
		mpath_lane_set_flag(lane, MPATH_FLAG_CM_OVER);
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
	lane->cm.rdma_id = id;
	return rdma_set_ack_timeout(id, lane->lifetime + 1) ?:
	       rdma_resolve_addr(id, &lane->cm.source.sa, &lane->cm.dest.sa, MPATH_RESOLVE_MS);
}

static int qp_attr(struct mpath_lane *lane, struct ib_qp_attr *attr, int *mask)
{
	return rdma_init_qp_attr(lane->cm.rdma_id, attr, mask);
}

static int confirm(struct mpath_lane *lane)
{
	int err;

	rdma_lock_handler(lane->cm.rdma_id);
	err = rdma_accept(lane->cm.rdma_id, NULL);
	rdma_unlock_handler(lane->cm.rdma_id);
	return err;
}

/*
 * The lane lingers while rdma_cm repeats the DREQ. On a port that is down, that waits:
 * it would be lost, and rxe never recovers from a MAD that it cannot send.
 */
static bool disconnect(struct mpath_lane *lane)
{
	if (!mpath_lane_connected(lane))
		return true;
	if (!lane->cm.dreq_sent) {
		if (!mpath_port_up(lane->primary->pair->port))
			return false;
		lane->cm.dreq_sent = true;
		lane->cm.linger_until = jiffies + LINGER_TIME;
		if (rdma_disconnect(lane->cm.rdma_id))
			return true;
	}
	return test_bit(MPATH_FLAG_CM_OVER, &lane->flags) ||
	       test_bit(MPATH_FLAG_CM_FREED, &lane->flags) ||
	       mpath_due(lane->group, lane->cm.linger_until);
}

static void close(struct mpath_lane *lane)
{
	if (lane->cm.rdma_id)
		rdma_destroy_id(lane->cm.rdma_id);
	lane->cm.rdma_id = NULL;
}

const struct mpath_connector mpath_roce_connector = {
	.connect = connect,
	.qp_attr = qp_attr,
	.confirm = confirm,
	.disconnect = disconnect,
	.close = close,
};

/* siw connects its socket there and then, and only a signal or kthread_stop() ends that wait. */
static int connect_thread(void *data)
{
	struct mpath_lane *lane = data;
	int err;

	memalloc_noio_save();
	err = send_login(lane->cm.rdma_id, lane);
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
	struct task_struct *connect_task;
	int err;

	err = ib_modify_qp(lane->public.qp, &attr, IB_QP_STATE | IB_QP_ACCESS_FLAGS | IB_QP_PORT);
	if (err)
		return err;
	connect_task = kthread_create(connect_thread, lane, "ib_mpath_dial");
	if (IS_ERR(connect_task))
		return PTR_ERR(connect_task);
	lane->cm.connect_task = get_task_struct(connect_task);
	return connect(lane);
}

/* The connection holds a reference to the QP, and so must go first. */
static void release_iwarp_qp(struct mpath_lane *lane)
{
	if (!lane->cm.connect_task)
		return;
	kthread_stop(lane->cm.connect_task);
	close(lane);
	put_task_struct(lane->cm.connect_task);
}

const struct mpath_connector mpath_iwarp_connector = {
	.connect = connect_iwarp,
	.release_qp = release_iwarp_qp,
	.close = close,
};
