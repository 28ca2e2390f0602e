// SPDX-License-Identifier: GPL-2.0-only
/* The receiving half of an RC QP: executes requests in PSN order, and answers them. */
#include "softib.h"

static struct softib_read *read_at(struct softib_responder *resp, u32 index)
{
	return &resp->reads[index % SOFTIB_MAX_READS];
}

/* The QP fails as soon as its NAK is out. */
static bool doomed(const struct softib_responder *resp)
{
	return resp->answer_due && resp->answer >= SOFTIB_NAK_INVALID;
}

static void owe(struct softib_qp *qp, enum softib_op answer)
{
	qp->resp.answer = answer;
	qp->resp.answer_due = softib_now;
	softib_wake(qp);
}

static void owe_ack(struct softib_qp *qp, bool asked)
{
	struct softib_responder *resp = &qp->resp;

	resp->answer = SOFTIB_ACK;
	if (asked) {
		owe(qp, SOFTIB_ACK);
	} else if (!resp->answer_due) {
		resp->answer_due = softib_now + SOFTIB_ACK_DELAY_NS;
		softib_wake_at(qp, resp->answer_due);
	}
}

static void send_answer(struct softib_qp *qp, enum softib_op answer, u32 psn)
{
	struct softib_packet pkt = { .op = answer, .psn = psn, .rnr_timer = qp->min_rnr_timer };

	qp->resp.answer_due = 0;
	softib_rc_transmit(qp, &pkt);
	if (answer < SOFTIB_NAK_INVALID)
		return;
	softib_qp_event(qp, answer == SOFTIB_NAK_INVALID ? IB_EVENT_QP_REQ_ERR :
			    answer == SOFTIB_NAK_ACCESS ? IB_EVENT_QP_ACCESS_ERR :
							  IB_EVENT_QP_FATAL);
	softib_qp_fail(qp);
}

/* Sends the ACK or NAK that is owed, if it is due or wanted @early. */
void softib_answer(struct softib_qp *qp, bool early)
{
	struct softib_responder *resp = &qp->resp;

	/* An answer must not overtake the data of an earlier READ. */
	if (!resp->answer_due || resp->read_head != resp->read_tail || qp->state == IB_QPS_ERR)
		return;
	if (resp->answer_due > softib_now && !early)
		softib_wake_at(qp, resp->answer_due);
	else
		send_answer(qp, resp->answer,
			    psn_add(resp->psn, resp->answer == SOFTIB_ACK ? -1 : 0));
}

bool softib_send_read_data(struct softib_qp *qp)
{
	struct softib_responder *resp = &qp->resp;
	struct softib_read *read = read_at(resp, resp->read_tail);
	struct softib_packet pkt;
	u32 length;

	if (resp->read_head == resp->read_tail || qp->state == IB_QPS_ERR)
		return false;
	length = min(read->length, qp->mtu);
	if (!softib_pace(qp, &qp->path.av, length))
		return false;
	if (!softib_span_key(&softib_source, qp, read->key, read->addr, length,
			     IB_ACCESS_REMOTE_READ)) {
		send_answer(qp, SOFTIB_NAK_ACCESS, read->psn);
		return false;
	}

	pkt = (struct softib_packet){
		.op = SOFTIB_READ_DATA,
		.psn = read->psn,
		.length = length,
		.data = softib_source.vec,
	};
	read->psn = psn_add(read->psn, 1);
	read->addr += length;
	read->length -= length;
	if (!read->length)
		resp->read_tail++;
	softib_rc_transmit(qp, &pkt);
	return true;
}

static bool may_access(struct softib_qp *qp, const struct softib_packet *pkt, int access)
{
	return qp->access & access &&
	       softib_mr_allows(qp, pkt->key, pkt->addr, pkt->dma_length, access);
}

static void queue_read(struct softib_qp *qp, const struct softib_packet *pkt)
{
	*read_at(&qp->resp, qp->resp.read_head++) = (struct softib_read){
		.addr = pkt->addr,
		.key = pkt->key,
		.length = pkt->dma_length,
		.psn = pkt->psn,
	};
	softib_wake(qp);
}

static bool reads_full(const struct softib_qp *qp)
{
	return qp->resp.read_head - qp->resp.read_tail >= qp->max_dest_rd_atomic;
}

static enum softib_op execute_read(struct softib_qp *qp, const struct softib_packet *pkt)
{
	if (!may_access(qp, pkt, IB_ACCESS_REMOTE_READ))
		return SOFTIB_NAK_ACCESS;
	if (reads_full(qp))
		return SOFTIB_NAK_INVALID;
	queue_read(qp, pkt);
	return SOFTIB_READ_DATA;
}

static void complete_message(struct softib_qp *qp, const struct softib_packet *pkt,
			     enum ib_wc_opcode opcode)
{
	struct ib_wc wc = {
		.opcode = opcode,
		.byte_len = qp->resp.offset + pkt->length,
		.wc_flags = pkt->wc_flags,
		.src_qp = qp->dest_qpn,
		.slid = pkt->slid,
		.sl = pkt->sl,
		.port_num = qp->path.port->num,
	};

	if (pkt->wc_flags & IB_WC_WITH_INVALIDATE)
		wc.ex.invalidate_rkey = pkt->key;
	else
		wc.ex.imm_data = pkt->imm;
	softib_complete_recv(qp, &wc, pkt->solicited);
}

static enum softib_op execute_write(struct softib_qp *qp, const struct softib_packet *pkt)
{
	struct softib_responder *resp = &qp->resp;
	bool imm = pkt->last && pkt->wc_flags & IB_WC_WITH_IMM;

	if (pkt->first) {
		if (!may_access(qp, pkt, IB_ACCESS_REMOTE_WRITE))
			return SOFTIB_NAK_ACCESS;
		resp->addr = pkt->addr;
		resp->key = pkt->key;
		resp->length = pkt->dma_length;
	}
	if (pkt->length > resp->length - resp->offset)
		return SOFTIB_NAK_INVALID;
	if (imm && qp->rq.tail == qp->rq.head)
		return SOFTIB_NAK_RNR;
	/* The key may have been invalidated since the first packet. */
	if (!softib_span_key(&softib_sink, qp, resp->key, resp->addr + resp->offset, pkt->length,
			     IB_ACCESS_REMOTE_WRITE))
		return SOFTIB_NAK_ACCESS;
	softib_copy(&softib_sink, pkt->data);
	if (imm)
		complete_message(qp, pkt, IB_WC_RECV_RDMA_WITH_IMM);
	return SOFTIB_ACK;
}

static enum softib_op execute_send(struct softib_qp *qp, const struct softib_packet *pkt)
{
	struct softib_wqe *wqe = softib_wqe(&qp->rq, qp->rq.tail);

	if (qp->rq.tail == qp->rq.head)
		return SOFTIB_NAK_RNR;
	if (pkt->length > wqe->length - qp->resp.offset) {
		softib_fail_recv(qp, IB_WC_LOC_LEN_ERR);
		return SOFTIB_NAK_INVALID;
	}
	if (!softib_scatter(qp, wqe, qp->resp.offset, pkt->data, pkt->length)) {
		softib_fail_recv(qp, IB_WC_LOC_PROT_ERR);
		return SOFTIB_NAK_OPERATION;
	}
	if (!pkt->last)
		return SOFTIB_ACK;
	if (pkt->wc_flags & IB_WC_WITH_INVALIDATE && !softib_mr_invalidate(qp, pkt->key, true))
		return SOFTIB_NAK_ACCESS;
	complete_message(qp, pkt, IB_WC_RECV);
	return SOFTIB_ACK;
}

/* Returns the answer that the request has earned. */
static enum softib_op execute(struct softib_qp *qp, const struct softib_packet *pkt)
{
	struct softib_responder *resp = &qp->resp;

	if (pkt->first == resp->in_message || (!pkt->first && pkt->op != resp->op) ||
	    pkt->length > qp->mtu || (!pkt->last && pkt->length != qp->mtu))
		return SOFTIB_NAK_INVALID;
	if (pkt->op == SOFTIB_READ)
		return execute_read(qp, pkt);
	return pkt->op == SOFTIB_WRITE ? execute_write(qp, pkt) : execute_send(qp, pkt);
}

/* Only a READ is executed again. It replaces the READs from its PSN on. */
static void receive_duplicate(struct softib_qp *qp, const struct softib_packet *pkt)
{
	struct softib_responder *resp = &qp->resp;

	if (pkt->op != SOFTIB_READ) {
		if (!resp->answer_due || resp->answer == SOFTIB_ACK)
			owe_ack(qp, pkt->ack_req);
		return;
	}

	while (resp->read_head != resp->read_tail) {
		struct softib_read *read = read_at(resp, resp->read_head - 1);

		if (psn_diff(pkt->psn, read->psn) >= (s32)softib_packets(qp, read->length))
			break;
		resp->read_head--;
	}
	if (qp->access & IB_ACCESS_REMOTE_READ && !reads_full(qp))
		queue_read(qp, pkt);
}

void softib_responder_receive(struct softib_qp *qp, const struct softib_packet *pkt)
{
	struct softib_responder *resp = &qp->resp;
	s32 ahead = psn_diff(pkt->psn, resp->psn);
	enum softib_op answer;

	if (doomed(resp))
		return;
	if (ahead < 0) {
		receive_duplicate(qp, pkt);
		return;
	}
	if (ahead) {
		/* One NAK per gap: if it is lost, only the requester's timer helps. */
		if (!resp->gap_told)
			owe(qp, SOFTIB_NAK_SEQUENCE);
		resp->gap_told = true;
		return;
	}

	answer = execute(qp, pkt);
	resp->gap_told = answer > SOFTIB_ACK;
	if (answer == SOFTIB_READ_DATA) {
		resp->psn = psn_add(resp->psn, softib_packets(qp, pkt->dma_length));
		resp->answer_due = 0;	/* the data acknowledges all before it */
	} else if (answer == SOFTIB_ACK) {
		resp->psn = psn_add(resp->psn, 1);
		resp->op = pkt->op;
		resp->in_message = !pkt->last;
		resp->offset = pkt->last ? 0 : resp->offset + pkt->length;
		owe_ack(qp, pkt->ack_req);
	} else {
		owe(qp, answer);
	}
}
