// SPDX-License-Identifier: GPL-2.0-only
#include <rdma/rdma_cm.h>

#include "echo.h"

struct session {
	struct list_head entry;
	struct rdma_cm_id *id;
	struct ib_pd *pd;
	struct ib_cq *cq;
	bool open;
};

static struct rdma_cm_id *listener;
static LIST_HEAD(sessions);
static DEFINE_MUTEX(sessions_mutex);

int echo_post_receive(struct ib_qp *qp, struct ib_cqe *cqe)
{
	struct ib_recv_wr wr = { .wr_cqe = cqe };

	return ib_post_recv(qp, &wr, NULL);
}

int echo_post_send(struct ib_qp *qp, struct ib_cqe *cqe)
{
	struct ib_send_wr wr = {
		.wr_cqe = cqe,
		.opcode = IB_WR_SEND,
		.send_flags = IB_SEND_SIGNALED,
	};

	return ib_post_send(qp, &wr, NULL);
}

static void sent(struct ib_cq *cq, struct ib_wc *wc)
{
}

static struct ib_cqe send_cqe = { sent };

static void received(struct ib_cq *cq, struct ib_wc *wc)
{
	if (wc->status == IB_WC_SUCCESS && !echo_post_receive(wc->qp, wc->wr_cqe))
		echo_post_send(wc->qp, &send_cqe);
}

static struct ib_cqe receive_cqe = { received };

static int accept(struct session *s)
{
	struct ib_qp_init_attr attr = {
		.cap = { ECHO_DEPTH + 1, ECHO_DEPTH + 1, 1, 1 },
		.qp_type = IB_QPT_RC,
	};
	struct rdma_conn_param param = {
		.private_data = &(u8){ ECHO_WELCOME },
		.private_data_len = 1,
		.rnr_retry_count = 7,
	};
	int err, i;

	s->pd = ib_alloc_pd(s->id->device, 0);
	s->cq = ib_alloc_cq_any(s->id->device, s, 2 * ECHO_DEPTH + 2, IB_POLL_WORKQUEUE);
	attr.send_cq = s->cq;
	attr.recv_cq = s->cq;
	err = PTR_ERR_OR_ZERO(s->pd) ?: PTR_ERR_OR_ZERO(s->cq) ?:
	      rdma_create_qp(s->id, s->pd, &attr);
	for (i = 0; !err && i < ECHO_DEPTH; i++)
		err = echo_post_receive(s->id->qp, &receive_cqe);
	return err ?: rdma_accept(s->id, &param);
}

static int request(struct rdma_cm_id *id, const u8 *login)
{
	struct session *s = *login == ECHO_HELLO ? kzalloc(sizeof(*s), GFP_KERNEL) : NULL;

	if (!s) {
		rdma_reject(id, &(u8){ ECHO_GO_AWAY }, 1, IB_CM_REJ_CONSUMER_DEFINED);
		return -EACCES;
	}
	s->id = id;
	id->context = s;
	mutex_lock(&sessions_mutex);
	s->open = !accept(s);
	list_add_tail(&s->entry, &sessions);
	mutex_unlock(&sessions_mutex);
	return 0;
}

static int cm_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct session *s = id->context;

	if (event->event == RDMA_CM_EVENT_CONNECT_REQUEST)
		return request(id, event->param.conn.private_data);
	if (event->event == RDMA_CM_EVENT_DISCONNECTED) {
		rdma_disconnect(id);
		WRITE_ONCE(s->open, false);
	}
	return 0;
}

int echo_start(union ib_mpath_address *address)
{
	struct rdma_cm_id *id = rdma_create_id(&init_net, cm_event, NULL, RDMA_PS_TCP, IB_QPT_RC);

	if (IS_ERR(id))
		return PTR_ERR(id);
	listener = id;
	return rdma_bind_addr(id, &address->sa) ?: rdma_listen(id, ECHO_DEPTH);
}

void echo_stop(void)
{
	struct session *s, *next;

	if (listener)
		rdma_destroy_id(listener);
	listener = NULL;
	list_for_each_entry_safe(s, next, &sessions, entry) {
		if (s->id->qp) {
			ib_drain_qp(s->id->qp);
			rdma_destroy_qp(s->id);
		}
		if (!IS_ERR(s->cq))
			ib_free_cq(s->cq);
		if (!IS_ERR(s->pd))
			ib_dealloc_pd(s->pd);
		rdma_destroy_id(s->id);
		list_del(&s->entry);
		kfree(s);
	}
}

/* Counts the open sessions, and acts on the oldest. */
static unsigned int visit(void (*act)(struct session *s))
{
	unsigned int count = 0;
	struct session *s;

	mutex_lock(&sessions_mutex);
	list_for_each_entry(s, &sessions, entry)
		if (READ_ONCE(s->open) && !count++ && act)
			act(s);
	mutex_unlock(&sessions_mutex);
	return count;
}

unsigned int echo_sessions(void)
{
	return visit(NULL);
}

static void fall_silent(struct session *s)
{
	ib_drain_qp(s->id->qp);
}

/* The oldest session's QP drops everything, and tells nobody. */
void echo_fall_silent(void)
{
	visit(fall_silent);
}

static void hang_up(struct session *s)
{
	rdma_disconnect(s->id);
}

void echo_hang_up(void)
{
	visit(hang_up);
}
