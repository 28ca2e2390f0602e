// SPDX-License-Identifier: GPL-2.0-only
/* Completion queues. */
#include "softib.h"

/* Reports the request at @queue's tail. */
void softib_cq_push(struct ib_cq *ibcq, struct softib_queue *queue, const struct ib_wc *wc,
		    bool solicited)
{
	struct softib_cq *cq = to_cq(ibcq);
	struct softib_cqe *cqe;

	if (cq->overrun)
		return;
	if (cq->head - cq->tail == ibcq->cqe) {
		/* Few consumers listen for the event, and a test must not miss this. */
		WARN(!ibcq->event_handler, "softib: %s: a CQ of %d entries overran\n",
		     dev_name(&ibcq->device->dev), ibcq->cqe);
		cq->overrun = true;
		softib_interrupt(cq);
		return;
	}

	cqe = &cq->ring[cq->head++ & cq->mask];
	cqe->wc = *wc;
	cqe->queue = queue;
	cqe->index = queue->tail;
	if (cq->work)
		cq->work->completions++;
	if (cq->armed & IB_CQ_NEXT_COMP || (cq->armed && (solicited || wc->status))) {
		cq->armed = 0;
		softib_interrupt(cq);
	}
}

void softib_cq_purge(struct ib_cq *ibcq, const struct softib_qp *qp)
{
	struct softib_cq *cq = to_cq(ibcq);
	u32 from, to = cq->tail;

	for (from = cq->tail; from != cq->head; from++)
		if (cq->ring[from & cq->mask].wc.qp != &qp->ib)
			cq->ring[to++ & cq->mask] = cq->ring[from & cq->mask];
	cq->head = to;
}

static int softib_poll_cq(struct ib_cq *ibcq, int budget, struct ib_wc *wc)
{
	struct softib_cq *cq = to_cq(ibcq);
	unsigned long flags;
	int n;

	spin_lock_irqsave(&softib_lock, flags);
	for (n = 0; n < budget && cq->tail != cq->head; n++) {
		struct softib_cqe *cqe = &cq->ring[cq->tail++ & cq->mask];

		wc[n] = cqe->wc;
		cqe->queue->polled = cqe->index + 1;
	}
	spin_unlock_irqrestore(&softib_lock, flags);
	return n;
}

static int softib_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags notify)
{
	struct softib_cq *cq = to_cq(ibcq);
	unsigned long flags;
	int missed;

	spin_lock_irqsave(&softib_lock, flags);
	cq->armed |= notify & IB_CQ_SOLICITED_MASK;
	missed = notify & IB_CQ_REPORT_MISSED_EVENTS && cq->tail != cq->head;
	spin_unlock_irqrestore(&softib_lock, flags);
	return missed;
}

static unsigned int vector_cpu(struct ib_device *device, unsigned int vector)
{
	unsigned long cpus = softib_habit(to_dev(device)->node, SOFTIB_AFFINITY) &
			     cpumask_bits(cpu_online_mask)[0];

	return cpus ? find_nth_bit(&cpus, BITS_PER_LONG, vector % hweight_long(cpus)) :
		      cpumask_local_spread(vector, NUMA_NO_NODE);
}

static int softib_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
			    struct softib_cq_udata *udata)
{
	struct softib_cq *cq = to_cq(ibcq);

	if (attr->flags)
		return -EOPNOTSUPP;
	if (!attr->cqe || attr->cqe > SOFTIB_MAX_CQE ||
	    attr->comp_vector >= ibcq->device->num_comp_vectors)
		return -EINVAL;

	softib_command(ibcq->device);
	cq->mask = roundup_pow_of_two(attr->cqe) - 1;
	cq->ring = kvmalloc_array(cq->mask + 1, sizeof(*cq->ring), GFP_KERNEL);
	if (!cq->ring)
		return -ENOMEM;
	cq->vector = vector_cpu(ibcq->device, attr->comp_vector);
	INIT_LIST_HEAD(&cq->irq_entry);
	ibcq->cqe = attr->cqe;
	return 0;
}

static int softib_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	struct softib_cq *cq = to_cq(ibcq);

	softib_command(ibcq->device);
	spin_lock_irq(&softib_lock);
	list_del_init(&cq->irq_entry);
	spin_unlock_irq(&softib_lock);
	softib_wait_handler(&cq->in_handler);
	kvfree(cq->ring);
	return 0;
}

const struct ib_device_ops softib_cq_ops = {
	.create_cq = softib_create_cq,
	.destroy_cq = softib_destroy_cq,
	.poll_cq = softib_poll_cq,
	.req_notify_cq = softib_req_notify_cq,
	INIT_RDMA_OBJ_SIZE(ib_cq, softib_cq, ib),
};
