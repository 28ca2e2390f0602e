// SPDX-License-Identifier: GPL-2.0-only
/* A plain rdma_cm listener that sends every message back. It knows nothing of ib_mpath or APM. */
#include <linux/module.h>
#include <rdma/rdma_cm.h>

#define DEPTH	48
#define SIZE	4096

struct buffer {
	struct ib_cqe cqe;
	u64 addr;
	void *data;
};

struct session {
	struct list_head entry;
	struct rdma_cm_id *id;
	struct ib_pd *pd;
	struct ib_cq *cq;
	bool over;
	struct buffer buffers[DEPTH];
};

static ushort port = 7777;
module_param(port, ushort, 0444);

static struct rdma_cm_id *listener;
static LIST_HEAD(sessions);
static DEFINE_MUTEX(sessions_mutex);

static void received(struct ib_cq *cq, struct ib_wc *wc);

static int post_receive(struct session *s, struct buffer *buffer)
{
	struct ib_sge sge = { buffer->addr, SIZE, s->pd->local_dma_lkey };
	struct ib_recv_wr wr = { .wr_cqe = &buffer->cqe, .sg_list = &sge, .num_sge = 1 };

	buffer->cqe.done = received;
	return ib_post_recv(s->id->qp, &wr, NULL);
}

static void sent(struct ib_cq *cq, struct ib_wc *wc)
{
	if (wc->status == IB_WC_SUCCESS && !READ_ONCE(((struct session *)cq->cq_context)->over))
		post_receive(cq->cq_context, container_of(wc->wr_cqe, struct buffer, cqe));
}

static void received(struct ib_cq *cq, struct ib_wc *wc)
{
	struct buffer *buffer = container_of(wc->wr_cqe, struct buffer, cqe);
	struct session *s = cq->cq_context;
	struct ib_sge sge = { buffer->addr, wc->byte_len, s->pd->local_dma_lkey };
	struct ib_send_wr wr = {
		.wr_cqe = &buffer->cqe,
		.sg_list = &sge,
		.num_sge = !!wc->byte_len,
		.opcode = IB_WR_SEND,
		.send_flags = IB_SEND_SIGNALED,
	};

	buffer->cqe.done = sent;
	if (wc->status == IB_WC_SUCCESS && !READ_ONCE(s->over))
		ib_post_send(s->id->qp, &wr, NULL);
}

static int add_buffer(struct session *s, struct buffer *buffer)
{
	void *data = kzalloc(SIZE, GFP_KERNEL);

	if (!data)
		return -ENOMEM;
	buffer->addr = ib_dma_map_single(s->id->device, data, SIZE, DMA_BIDIRECTIONAL);
	if (ib_dma_mapping_error(s->id->device, buffer->addr)) {
		kfree(data);
		return -ENOMEM;
	}
	buffer->data = data;
	return post_receive(s, buffer);
}

static int accept(struct session *s)
{
	struct ib_qp_init_attr attr = {
		.cap = { DEPTH + 1, DEPTH + 1, 1, 1 },
		.qp_type = IB_QPT_RC,
	};
	struct rdma_conn_param param = { .rnr_retry_count = 7 };
	int err, i;

	s->pd = ib_alloc_pd(s->id->device, 0);
	s->cq = ib_alloc_cq_any(s->id->device, s, 2 * DEPTH + 2, IB_POLL_WORKQUEUE);
	attr.send_cq = s->cq;
	attr.recv_cq = s->cq;
	err = PTR_ERR_OR_ZERO(s->pd) ?: PTR_ERR_OR_ZERO(s->cq) ?:
	      rdma_create_qp(s->id, s->pd, &attr);
	for (i = 0; !err && i < DEPTH; i++)
		err = add_buffer(s, &s->buffers[i]);
	return err ?: rdma_accept(s->id, &param);
}

static void free_session(struct session *s)
{
	struct buffer *buffer;

	WRITE_ONCE(s->over, true);
	if (s->id->qp) {
		ib_drain_qp(s->id->qp);
		rdma_destroy_qp(s->id);
	}
	if (!IS_ERR(s->cq))
		ib_free_cq(s->cq);
	for (buffer = s->buffers; buffer < s->buffers + DEPTH && buffer->data; buffer++) {
		ib_dma_unmap_single(s->id->device, buffer->addr, SIZE, DMA_BIDIRECTIONAL);
		kfree(buffer->data);
	}
	if (!IS_ERR(s->pd))
		ib_dealloc_pd(s->pd);
	rdma_destroy_id(s->id);
	kfree(s);
}

/* A cm_id cannot be destroyed from its own handler. Without a listener, all sessions go. */
static void sweep(struct work_struct *work)
{
	struct session *s, *next;
	LIST_HEAD(gone);

	mutex_lock(&sessions_mutex);
	list_for_each_entry_safe(s, next, &sessions, entry)
		if (READ_ONCE(s->over) || !READ_ONCE(listener))
			list_move(&s->entry, &gone);
	mutex_unlock(&sessions_mutex);
	list_for_each_entry_safe(s, next, &gone, entry)
		free_session(s);
}

static DECLARE_WORK(sweeper, sweep);

static void end(struct session *s)
{
	WRITE_ONCE(s->over, true);
	schedule_work(&sweeper);
}

static int request(struct rdma_cm_id *id)
{
	struct session *s = kzalloc(sizeof(*s), GFP_KERNEL);

	if (!s)
		return -ENOMEM;
	s->id = id;
	id->context = s;
	mutex_lock(&sessions_mutex);
	list_add_tail(&s->entry, &sessions);
	if (accept(s))
		end(s);
	mutex_unlock(&sessions_mutex);
	return 0;
}

static int cm_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	if (event->event == RDMA_CM_EVENT_CONNECT_REQUEST)
		return request(id);
	if (id->context && event->event != RDMA_CM_EVENT_ESTABLISHED)
		end(id->context);
	return 0;
}

static int __init listener_init(void)
{
	struct sockaddr_in any = { .sin_family = AF_INET, .sin_port = htons(port) };
	int err;

	listener = rdma_create_id(&init_net, cm_event, NULL, RDMA_PS_TCP, IB_QPT_RC);
	if (IS_ERR(listener))
		return PTR_ERR(listener);
	err = rdma_bind_addr(listener, (struct sockaddr *)&any) ?: rdma_listen(listener, DEPTH);
	if (err)
		rdma_destroy_id(listener);
	return err;
}

static void __exit listener_exit(void)
{
	rdma_destroy_id(listener);
	WRITE_ONCE(listener, NULL);
	schedule_work(&sweeper);
	flush_work(&sweeper);
	cancel_work_sync(&sweeper);
}

module_init(listener_init);
module_exit(listener_exit);
MODULE_DESCRIPTION("An echo service for the example consumer of ib_mpath");
MODULE_LICENSE("GPL");
