// SPDX-License-Identifier: GPL-2.0-only
/* Work queues: posting, completing and flushing. */
#include "softib.h"

static enum ib_wc_opcode wc_opcode(enum ib_wr_opcode opcode)
{
	switch (opcode) {
	case IB_WR_RDMA_WRITE:
	case IB_WR_RDMA_WRITE_WITH_IMM:
		return IB_WC_RDMA_WRITE;
	case IB_WR_RDMA_READ:
		return IB_WC_RDMA_READ;
	case IB_WR_REG_MR:
		return IB_WC_REG_MR;
	case IB_WR_LOCAL_INV:
		return IB_WC_LOCAL_INV;
	default:
		return IB_WC_SEND;
	}
}

void softib_complete_send(struct softib_qp *qp, enum ib_wc_status status)
{
	struct softib_wqe *wqe = softib_wqe(&qp->sq, qp->sq.tail);

	if (status || wqe->flags & IB_SEND_SIGNALED) {
		struct ib_wc wc = { .wr_id = wqe->wr_id, .status = status, .qp = &qp->ib };

		/* A failed completion defines nothing more. */
		if (!status) {
			wc.opcode = wc_opcode(wqe->opcode);
			wc.byte_len = wqe->length;
		}
		softib_cq_push(qp->ib.send_cq, &qp->sq, &wc, false);
	}
	qp->sq.tail++;
}

void softib_complete_recv(struct softib_qp *qp, struct ib_wc *wc, bool solicited)
{
	wc->wr_id = softib_wqe(&qp->rq, qp->rq.tail)->wr_id;
	wc->qp = &qp->ib;
	softib_cq_push(qp->ib.recv_cq, &qp->rq, wc, solicited);
	qp->rq.tail++;
}

void softib_fail_recv(struct softib_qp *qp, enum ib_wc_status status)
{
	struct ib_wc wc = { .status = status };

	softib_complete_recv(qp, &wc, false);
}

/* For a QP in the error state, or in SQE, which spares the receive queue. */
void softib_flush(struct softib_qp *qp)
{
	while (qp->sq.tail != qp->sq.head)
		softib_complete_send(qp, IB_WC_WR_FLUSH_ERR);
	qp->req.next = qp->sq.head;
	while (qp->state == IB_QPS_ERR && qp->rq.tail != qp->rq.head)
		softib_fail_recv(qp, IB_WC_WR_FLUSH_ERR);
}

void softib_qp_fail(struct softib_qp *qp)
{
	qp->state = IB_QPS_ERR;
	softib_flush(qp);
}

static int set_sges(struct softib_wqe *wqe, const struct ib_sge *sge, unsigned int count, u32 max)
{
	u64 length = 0;
	unsigned int i;

	if (count > max)
		return -EINVAL;
	for (i = 0; i < count; i++) {
		wqe->sge[i] = sge[i];
		length += sge[i].length;
	}
	wqe->length = length;
	return length > SOFTIB_MAX_MSG ? -EINVAL : 0;
}

static int prepare_ud(struct softib_qp *qp, struct softib_wqe *wqe, const struct ib_send_wr *wr)
{
	const struct ib_ud_wr *ud = ud_wr(wr);

	if ((wr->opcode != IB_WR_SEND && wr->opcode != IB_WR_SEND_WITH_IMM) || !ud->ah)
		return -EINVAL;
	wqe->ud.av = to_ah(ud->ah)->attr;
	wqe->ud.qpn = ud->remote_qpn;
	wqe->ud.qkey = ud->remote_qkey & BIT(31) ? qp->qkey : ud->remote_qkey;
	wqe->ud.pkey_index = qp->ib.qp_type == IB_QPT_GSI ? ud->pkey_index : qp->path.pkey_index;
	if (wqe->ud.pkey_index >= SOFTIB_PKEYS)
		return -EINVAL;
	return set_sges(wqe, wr->sg_list, wr->num_sge, qp->cap.max_send_sge);
}

static int prepare_reg(struct softib_wqe *wqe, const struct ib_reg_wr *wr)
{
	if (wr->key >> 8 != wr->mr->lkey >> 8)
		return -EINVAL;
	wqe->key = wr->key;
	wqe->addr = wr->mr->iova;
	wqe->reg.length = wr->mr->length;
	wqe->reg.page_size = wr->mr->page_size;
	wqe->reg.access = wr->access;
	return 0;
}

static int prepare_rc(struct softib_qp *qp, struct softib_wqe *wqe, const struct ib_send_wr *wr)
{
	struct softib_work *work = &qp->dev->node->work;
	int err;

	work->send_wrs++;
	wqe->psn = qp->req.post_psn;
	switch (wr->opcode) {
	case IB_WR_REG_MR:
		work->registrations++;
		return prepare_reg(wqe, reg_wr(wr));
	case IB_WR_LOCAL_INV:
		work->invalidations++;
		wqe->key = wr->ex.invalidate_rkey;
		return 0;
	case IB_WR_SEND_WITH_INV:
		wqe->key = wr->ex.invalidate_rkey;
		break;
	case IB_WR_SEND:
	case IB_WR_SEND_WITH_IMM:
		break;
	case IB_WR_RDMA_READ:
		if (!qp->max_rd_atomic && qp->state == IB_QPS_RTS)
			return -EINVAL;
		if (wr->num_sge > SOFTIB_MAX_READ_SGE)
			return -EINVAL;
		fallthrough;
	case IB_WR_RDMA_WRITE:
	case IB_WR_RDMA_WRITE_WITH_IMM:
		wqe->key = rdma_wr(wr)->rkey;
		wqe->addr = rdma_wr(wr)->remote_addr;
		break;
	default:
		return -EINVAL;
	}

	err = set_sges(wqe, wr->sg_list, wr->num_sge, qp->cap.max_send_sge);
	if (err || qp->state != IB_QPS_RTS)
		return err;
	wqe->packets = softib_packets(qp, wqe->length);
	qp->req.post_psn = psn_add(wqe->psn, wqe->packets);
	return 0;
}

static int post_one_send(struct softib_qp *qp, const struct ib_send_wr *wr)
{
	struct softib_wqe *wqe = softib_wqe(&qp->sq, qp->sq.head);
	int err = 0;

	if (qp->state < IB_QPS_RTS || wr->send_flags & IB_SEND_INLINE)
		return -EINVAL;
	if (qp->ib.qp_type == IB_QPT_SMI && qp->dev->virtual)
		return -EPERM;
	if (qp->sq.head - qp->sq.polled >= qp->cap.max_send_wr)
		return -ENOMEM;

	memset(wqe, 0, offsetof(struct softib_wqe, reg));
	wqe->wr_id = wr->wr_id;
	wqe->opcode = wr->opcode;
	wqe->flags = wr->send_flags | (qp->signal_all ? IB_SEND_SIGNALED : 0);
	wqe->imm = wr->ex.imm_data;
	if (qp->ib.qp_type == IB_QPT_RC)
		err = prepare_rc(qp, wqe, wr);
	else if (qp->state == IB_QPS_RTS)	/* ib_drain_sq() brings no address */
		err = prepare_ud(qp, wqe, wr);
	if (!err)
		qp->sq.head++;
	return err;
}

bool softib_spoils(struct ib_device *device)
{
	struct softib_node *node = to_dev(device)->node;
	u32 spoil = READ_ONCE(node->spoil);

	/* The count needs no lock: a lost step only puts a failure off. */
	return unlikely(spoil) && data_race(++node->unspoiled) % spoil == 0;
}

static bool spoiled(const struct softib_qp *qp)
{
	return qp->ib.qp_type == IB_QPT_RC && qp->state == IB_QPS_RTS &&
	       softib_spoils(qp->ib.device);
}

static int softib_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
			    const struct ib_send_wr **bad_wr)
{
	struct softib_qp *qp = to_qp(ibqp);
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(&softib_lock, flags);
	qp->dev->node->work.send_doorbells += ibqp->qp_type == IB_QPT_RC;
	for (; wr; wr = wr->next) {
		err = spoiled(qp) ? -ENOMEM : post_one_send(qp, wr);
		if (err) {
			*bad_wr = wr;
			break;
		}
	}
	if (qp->state == IB_QPS_RTS)
		softib_wake(qp);
	else if (qp->state > IB_QPS_RTS)
		softib_flush(qp);
	spin_unlock_irqrestore(&softib_lock, flags);
	return err;
}

static int post_one_recv(struct softib_qp *qp, const struct ib_recv_wr *wr)
{
	struct softib_wqe *wqe = softib_wqe(&qp->rq, qp->rq.head);
	int err;

	if (qp->state == IB_QPS_RESET)
		return -EINVAL;
	if (qp->rq.head - qp->rq.polled >= qp->cap.max_recv_wr)
		return -ENOMEM;
	wqe->wr_id = wr->wr_id;
	err = set_sges(wqe, wr->sg_list, wr->num_sge, qp->cap.max_recv_sge);
	if (!err)
		qp->rq.head++;
	return err;
}

static int softib_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
			    const struct ib_recv_wr **bad_wr)
{
	struct softib_qp *qp = to_qp(ibqp);
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(&softib_lock, flags);
	qp->dev->node->work.recv_doorbells += ibqp->qp_type == IB_QPT_RC;
	for (; wr; wr = wr->next) {
		err = post_one_recv(qp, wr);
		if (err) {
			*bad_wr = wr;
			break;
		}
	}
	if (qp->state == IB_QPS_ERR)
		softib_flush(qp);
	spin_unlock_irqrestore(&softib_lock, flags);
	return err;
}

const struct ib_device_ops softib_post_ops = {
	.post_recv = softib_post_recv,
	.post_send = softib_post_send,
};
