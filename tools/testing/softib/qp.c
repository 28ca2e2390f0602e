// SPDX-License-Identifier: GPL-2.0-only
/* Queue pairs: their life, states and attributes. */
#include "softib.h"

#define FIRST_REUSED_QPN	0x40

/* mlx5 builds a send queue of at most 32768 blocks. An RC request has room for a registration. */
#define MLX5_QUEUE_BLOCKS	32768
#define MLX5_BLOCK_BYTES	64
#define MLX5_RC_BYTES		132
#define MLX5_UD_BYTES		64
#define MLX5_SGE_BYTES		16

static bool is_mad_qp(const struct softib_qp *qp)
{
	return qp->ib.qp_type == IB_QPT_SMI || qp->ib.qp_type == IB_QPT_GSI;
}

static struct softib_qp **mad_slot(struct softib_qp *qp)
{
	return &qp->dev->node->ports[qp->ib.port].mad_qp[qp->ib.qp_num];
}

static int alloc_queue(struct softib_queue *queue, u32 depth, u32 sges)
{
	queue->stride = sizeof(struct softib_wqe) + sges * sizeof(struct ib_sge);
	queue->mask = roundup_pow_of_two(max(depth, 1U)) - 1;
	queue->ring = kvmalloc_array(queue->mask + 1, queue->stride, GFP_KERNEL);
	return queue->ring ? 0 : -ENOMEM;
}

static int publish_mad_qp(struct softib_qp *qp)
{
	int err = -EBUSY;

	if (!rdma_is_port_valid(qp->ib.device, qp->ib.port))
		return -EINVAL;
	qp->ib.qp_num = qp->ib.qp_type == IB_QPT_GSI;
	spin_lock_irq(&softib_lock);
	if (!*mad_slot(qp)) {
		*mad_slot(qp) = qp;
		err = 0;
	}
	spin_unlock_irq(&softib_lock);
	return err;
}

static int publish(struct softib_qp *qp)
{
	struct softib_dev *dev = qp->dev;
	int err;

	if (is_mad_qp(qp))
		return publish_mad_qp(qp);
	if (softib_habit(dev->node, SOFTIB_REUSE))
		err = xa_alloc(&dev->qps, &qp->ib.qp_num, qp,
			       XA_LIMIT(FIRST_REUSED_QPN, SOFTIB_MAX_ID), GFP_KERNEL);
	else
		err = xa_alloc_cyclic(&dev->qps, &qp->ib.qp_num, qp, XA_LIMIT(2, SOFTIB_MAX_ID),
				      &dev->next_qpn, GFP_KERNEL);
	if (err < 0)
		return err;
	if (qp->ib.qp_type == IB_QPT_RC) {
		spin_lock_irq(&softib_lock);
		list_add_tail(&qp->entry, &dev->rc_qps);
		to_cq(qp->ib.send_cq)->work = &dev->node->work;
		to_cq(qp->ib.recv_cq)->work = &dev->node->work;
		spin_unlock_irq(&softib_lock);
	}
	return 0;
}

static int check_size(struct ib_device *device, const struct ib_qp_init_attr *init)
{
	const struct ib_device_attr *limits = &device->attrs;
	const struct ib_qp_cap *cap = &init->cap;
	u32 bytes;

	if (cap->max_send_sge > limits->max_send_sge || cap->max_recv_sge > limits->max_recv_sge ||
	    cap->max_inline_data)
		return -EINVAL;
	if (to_dev(device)->node->adapter->driver != RDMA_DRIVER_MLX5)
		return max(cap->max_send_wr, cap->max_recv_wr) > limits->max_qp_wr ? -EINVAL : 0;

	if (max(cap->max_send_wr, cap->max_recv_wr) > MLX5_QUEUE_BLOCKS)
		return -EINVAL;
	bytes = (init->qp_type == IB_QPT_RC ? MLX5_RC_BYTES : MLX5_UD_BYTES) +
		cap->max_send_sge * MLX5_SGE_BYTES;
	return cap->max_send_wr * DIV_ROUND_UP(bytes, MLX5_BLOCK_BYTES) > MLX5_QUEUE_BLOCKS ?
	       -ENOMEM : 0;
}

static int softib_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init,
			    struct ib_udata *udata)
{
	const struct ib_qp_cap *cap = &init->cap;
	struct softib_qp *qp = to_qp(ibqp);
	int err;

	if (init->create_flags || init->srq ||
	    (init->qp_type != IB_QPT_RC && init->qp_type != IB_QPT_UD && !is_mad_qp(qp)))
		return -EOPNOTSUPP;
	if (!init->send_cq || !init->recv_cq)
		return -EINVAL;
	err = check_size(ibqp->device, init);
	if (err)
		return err;

	softib_numbering_command(ibqp->device);
	qp->dev = to_dev(ibqp->device);
	qp->cap = *cap;
	qp->signal_all = init->sq_sig_type == IB_SIGNAL_ALL_WR;
	INIT_LIST_HEAD(&qp->entry);
	INIT_LIST_HEAD(&qp->ready_entry);
	INIT_LIST_HEAD(&qp->event_entry);
	INIT_LIST_HEAD(&qp->established_entry);
	timerqueue_init(&qp->timer);

	err = alloc_queue(&qp->sq, cap->max_send_wr, cap->max_send_sge) ?:
	      alloc_queue(&qp->rq, cap->max_recv_wr, cap->max_recv_sge) ?: publish(qp);
	if (err) {
		kvfree(qp->rq.ring);
		kvfree(qp->sq.ring);
	}
	return err;
}

static void empty_queue(struct softib_queue *queue)
{
	queue->head = 0;
	queue->tail = 0;
	queue->polled = 0;
}

static void reset(struct softib_qp *qp)
{
	softib_engine_forget(qp);
	softib_cq_purge(qp->ib.send_cq, qp);
	softib_cq_purge(qp->ib.recv_cq, qp);
	empty_queue(&qp->sq);
	empty_queue(&qp->rq);
	memset(&qp->context, 0, sizeof(qp->context));
}

static int softib_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct softib_qp *qp = to_qp(ibqp);

	softib_command(ibqp->device);
	if (!is_mad_qp(qp))
		xa_erase(&qp->dev->qps, ibqp->qp_num);
	spin_lock_irq(&softib_lock);
	if (is_mad_qp(qp))
		*mad_slot(qp) = NULL;
	list_del(&qp->entry);
	softib_leave_groups(qp);
	reset(qp);
	spin_unlock_irq(&softib_lock);

	softib_wait_handler(&qp->in_handler);
	kvfree(qp->rq.ring);
	kvfree(qp->sq.ring);
	return 0;
}

static bool alternate_valid(struct softib_qp *qp, const struct ib_qp_attr *attr)
{
	return !qp->dev->node->no_apm && softib_av_valid(qp->dev, &attr->alt_ah_attr) &&
	       attr->alt_port_num == rdma_ah_get_port_num(&attr->alt_ah_attr) &&
	       attr->alt_pkey_index < SOFTIB_PKEYS && attr->alt_timeout < 32;
}

static bool mig_state_valid(struct softib_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	if (attr->path_mig_state == IB_MIG_REARM)
		return qp->alt.port || mask & IB_QP_ALT_PATH;
	/* Only the adapter can arm a QP, and only an armed QP can migrate. */
	return attr->path_mig_state == IB_MIG_MIGRATED && qp->mig_state != IB_MIG_REARM;
}

static bool attr_valid(struct softib_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	return !((mask & IB_QP_CUR_STATE && attr->cur_qp_state != qp->state) ||
		 (mask & IB_QP_PORT && !rdma_is_port_valid(qp->ib.device, attr->port_num)) ||
		 (mask & IB_QP_PKEY_INDEX && attr->pkey_index >= SOFTIB_PKEYS) ||
		 (mask & IB_QP_AV && !softib_av_valid(qp->dev, &attr->ah_attr)) ||
		 (mask & IB_QP_ALT_PATH && !alternate_valid(qp, attr)) ||
		 (mask & IB_QP_PATH_MIG_STATE && !mig_state_valid(qp, attr, mask)) ||
		 (mask & IB_QP_PATH_MTU && ib_mtu_enum_to_int(attr->path_mtu) < 0) ||
		 (mask & IB_QP_DEST_QPN && attr->dest_qp_num > SOFTIB_MAX_ID) ||
		 (mask & IB_QP_TIMEOUT && attr->timeout > 31) ||
		 (mask & IB_QP_MIN_RNR_TIMER && attr->min_rnr_timer > 31) ||
		 (mask & IB_QP_RETRY_CNT && attr->retry_cnt > 7) ||
		 (mask & IB_QP_RNR_RETRY && attr->rnr_retry > 7) ||
		 (mask & IB_QP_MAX_QP_RD_ATOMIC &&
		  attr->max_rd_atomic > qp->ib.device->attrs.max_qp_init_rd_atom) ||
		 (mask & IB_QP_MAX_DEST_RD_ATOMIC && attr->max_dest_rd_atomic > SOFTIB_MAX_READS));
}

static void load_av(struct softib_qp *qp, struct softib_path *path, const struct rdma_ah_attr *av)
{
	path->av = *av;
	path->av.grh.sgid_attr = NULL;	/* the reference is the core's */
	path->port = &qp->dev->node->ports[rdma_ah_get_port_num(av)];
}

static void set_paths(struct softib_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	if (is_mad_qp(qp))
		qp->path.port = &qp->dev->node->ports[qp->ib.port];
	else if (mask & IB_QP_PORT)
		qp->path.port = &qp->dev->node->ports[attr->port_num];
	if (mask & IB_QP_PKEY_INDEX)
		qp->path.pkey_index = attr->pkey_index;
	if (mask & IB_QP_AV)
		load_av(qp, &qp->path, &attr->ah_attr);
	if (mask & IB_QP_TIMEOUT)
		qp->path.timeout = attr->timeout;

	if (mask & IB_QP_PATH_MIG_STATE) {
		if (attr->path_mig_state == IB_MIG_REARM)
			qp->mig_state = IB_MIG_REARM;
		else if (qp->mig_state == IB_MIG_ARMED)
			softib_migrate(qp);
	}
	if (mask & IB_QP_ALT_PATH) {
		load_av(qp, &qp->alt, &attr->alt_ah_attr);
		qp->alt.pkey_index = attr->alt_pkey_index;
		qp->alt.timeout = attr->alt_timeout;
	}
}

static void set_transport(struct softib_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	if (mask & IB_QP_ACCESS_FLAGS)
		qp->access = attr->qp_access_flags;
	if (mask & IB_QP_QKEY)
		qp->qkey = attr->qkey;
	if (mask & IB_QP_DEST_QPN)
		qp->dest_qpn = attr->dest_qp_num;
	if (mask & IB_QP_PATH_MTU) {
		qp->path_mtu = attr->path_mtu;
		qp->mtu = ib_mtu_enum_to_int(attr->path_mtu);
	}
	if (mask & IB_QP_RQ_PSN)
		qp->resp.psn = psn_add(attr->rq_psn, 0);
	if (mask & IB_QP_SQ_PSN) {
		qp->req.post_psn = psn_add(attr->sq_psn, 0);
		qp->req.send_psn = qp->req.post_psn;
		qp->req.fresh_psn = qp->req.post_psn;
		qp->req.unacked_psn = qp->req.post_psn;
	}
	if (mask & IB_QP_RETRY_CNT) {
		qp->retry_cnt = attr->retry_cnt;
		qp->req.retries = attr->retry_cnt;
	}
	if (mask & IB_QP_RNR_RETRY) {
		qp->rnr_retry = attr->rnr_retry;
		qp->req.rnr_retries = attr->rnr_retry;
	}
	if (mask & IB_QP_MIN_RNR_TIMER)
		qp->min_rnr_timer = attr->min_rnr_timer;
	if (mask & IB_QP_MAX_QP_RD_ATOMIC)
		qp->max_rd_atomic = attr->max_rd_atomic;
	if (mask & IB_QP_MAX_DEST_RD_ATOMIC)
		qp->max_dest_rd_atomic = attr->max_dest_rd_atomic;
}

static int modify(struct softib_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	enum ib_qp_state state = mask & IB_QP_STATE ? attr->qp_state : qp->state;

	if (state > IB_QPS_ERR || !ib_modify_qp_is_ok(qp->state, state, qp->ib.qp_type, mask) ||
	    !attr_valid(qp, attr, mask))
		return -EINVAL;
	if (state == IB_QPS_SQD)
		return -EOPNOTSUPP;

	set_transport(qp, attr, mask);
	set_paths(qp, attr, mask);
	qp->state = state;
	if (state == IB_QPS_RESET)
		reset(qp);
	else if (state == IB_QPS_ERR)
		softib_flush(qp);
	return 0;
}

static int softib_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
			    struct ib_udata *udata)
{
	u32 *refusals = &to_dev(ibqp->device)->node->habits[SOFTIB_REFUSALS];
	unsigned long flags;
	int err = -ENOMEM;

	softib_command(ibqp->device);
	if (mask & ~IB_QP_ATTR_STANDARD_BITS)
		return -EOPNOTSUPP;
	spin_lock_irqsave(&softib_lock, flags);
	if (*refusals && current->flags & PF_MEMALLOC)
		--*refusals;
	else
		err = modify(to_qp(ibqp), attr, mask);
	spin_unlock_irqrestore(&softib_lock, flags);
	return err;
}

static int softib_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
			   struct ib_qp_init_attr *init)
{
	struct softib_qp *qp = to_qp(ibqp);
	const struct softib_path *path;
	unsigned long flags;

	softib_command(ibqp->device);
	spin_lock_irqsave(&softib_lock, flags);
	path = qp->claimed.port ? &qp->claimed : &qp->path;
	*attr = (struct ib_qp_attr){
		.qp_state = qp->state,
		.cur_qp_state = qp->state,
		.path_mtu = qp->path_mtu,
		.path_mig_state = qp->mig_state,
		.qkey = qp->qkey,
		.rq_psn = qp->resp.psn,
		.sq_psn = qp->req.fresh_psn,
		.dest_qp_num = qp->dest_qpn,
		.qp_access_flags = qp->access,
		.cap = qp->cap,
		.ah_attr = path->av,
		.pkey_index = path->pkey_index,
		.port_num = path->port ? path->port->num : 0,
		.timeout = path->timeout,
		.alt_ah_attr = qp->alt.av,
		.alt_pkey_index = qp->alt.pkey_index,
		.alt_port_num = qp->alt.port ? qp->alt.port->num : 0,
		.alt_timeout = qp->alt.timeout,
		.max_rd_atomic = qp->max_rd_atomic,
		.max_dest_rd_atomic = qp->max_dest_rd_atomic,
		.min_rnr_timer = qp->min_rnr_timer,
		.retry_cnt = qp->retry_cnt,
		.rnr_retry = qp->rnr_retry,
	};
	spin_unlock_irqrestore(&softib_lock, flags);

	*init = (struct ib_qp_init_attr){
		.qp_context = ibqp->qp_context,
		.send_cq = ibqp->send_cq,
		.recv_cq = ibqp->recv_cq,
		.cap = qp->cap,
		.sq_sig_type = qp->signal_all ? IB_SIGNAL_ALL_WR : IB_SIGNAL_REQ_WR,
		.qp_type = ibqp->qp_type,
		.port_num = attr->port_num,
	};
	return 0;
}

const struct ib_device_ops softib_qp_ops = {
	.create_qp = softib_create_qp,
	.destroy_qp = softib_destroy_qp,
	.modify_qp = softib_modify_qp,
	.query_qp = softib_query_qp,
	INIT_RDMA_OBJ_SIZE(ib_qp, softib_qp, ib),
};
