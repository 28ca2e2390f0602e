// SPDX-License-Identifier: GPL-2.0-only
/*
 * Trap 128, "a switch's link has changed state". The SA reports to the QP that subscribed.
 * On QP1 only one agent can have the Reports, so we leave those alone and use a QP of our own.
 */
#include <linux/random.h>

#include "agent.h"

#define RECEIVES	8
#define TRAP_LINK_STATE	128
#define ANY		0xffff
#define RESP_TIME	19	/* about 2 s */
#define NO_REPLY	-1
#define TRIES		3
#define SUBSCRIBE_WAIT	HZ	/* doubled with each try */
#define CANCEL_WAIT	(HZ / 10)

struct inform_info {
	u8 gid[16];
	__be16 first_lid;
	__be16 last_lid;
	__be16 reserved;
	u8 is_generic;
	u8 subscribe;
	__be16 type;
	__be16 trap;
	__be32 qpn_resp_time;
	__be32 producer;
} __packed;

struct datagram {
	struct ib_grh grh;
	struct ib_sa_mad mad;
} __packed;

/* A Report is acknowledged from the slot that received it. */
struct slot {
	struct ib_cqe cqe;
	struct datagram *datagram;
	u64 dma;
	struct ib_ah *ah;		/* while it is being sent */
};

struct mpath_traps {
	struct mpath_sa_agent *agent;
	struct ib_device *device;
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct ib_qp *qp;
	u16 pkey_index;
	bool known;			/* the SA may have a subscription */

	struct mutex mutex;		/* all below */
	bool closing;
	bool broken;			/* read without the mutex too */
	__be64 tid;
	int status;			/* of the reply; read without the mutex too */
	struct slot slots[RECEIVES + 1];	/* the last is for our requests */
};

static void received(struct ib_cq *cq, struct ib_wc *wc);

static int post_receive(struct mpath_traps *traps, struct slot *slot)
{
	struct ib_sge sge = { slot->dma, sizeof(struct datagram), traps->pd->local_dma_lkey };
	struct ib_recv_wr wr = { .wr_cqe = &slot->cqe, .sg_list = &sge, .num_sge = 1 };

	slot->cqe.done = received;
	ib_dma_sync_single_for_device(traps->device, slot->dma, sge.length, DMA_BIDIRECTIONAL);
	return ib_post_recv(traps->qp, &wr, NULL);
}

static void drop_ah(struct slot *slot)
{
	if (slot->ah)
		rdma_destroy_ah(slot->ah, RDMA_DESTROY_AH_SLEEPABLE);
	slot->ah = NULL;
}

/* After any error the QP may take no more, so the agent makes another. */
static bool succeeded(struct mpath_traps *traps, const struct ib_wc *wc)
{
	if (!traps->closing && !traps->broken && wc->status != IB_WC_SUCCESS) {
		WRITE_ONCE(traps->broken, true);
		WRITE_ONCE(traps->agent->traps_failed, 1);
		mpath_sa_kick(traps->agent);
	}
	return !traps->closing && wc->status == IB_WC_SUCCESS;
}

static void sent(struct ib_cq *cq, struct ib_wc *wc)
{
	struct slot *slot = container_of(wc->wr_cqe, struct slot, cqe);
	struct mpath_traps *traps = cq->cq_context;

	guard(mutex)(&traps->mutex);
	drop_ah(slot);
	if (succeeded(traps, wc) && slot != &traps->slots[RECEIVES])
		post_receive(traps, slot);
}

/* Takes over @ah, which may be an error pointer. */
static bool post_send(struct mpath_traps *traps, struct slot *slot, struct ib_ah *ah, u32 qpn)
{
	struct ib_sge sge = { slot->dma + offsetof(struct datagram, mad), sizeof(struct ib_sa_mad),
			      traps->pd->local_dma_lkey };
	struct ib_ud_wr wr = {
		.wr = { .wr_cqe = &slot->cqe, .sg_list = &sge, .num_sge = 1, .opcode = IB_WR_SEND },
		.ah = ah,
		.remote_qpn = qpn,
		.remote_qkey = IB_QP1_QKEY,
	};

	if (IS_ERR(ah))
		return false;
	slot->ah = ah;
	slot->cqe.done = sent;
	ib_dma_sync_single_for_device(traps->device, slot->dma, sizeof(struct datagram),
				      DMA_BIDIRECTIONAL);
	if (ib_post_send(traps->qp, &wr.wr, NULL))
		drop_ah(slot);
	return slot->ah;
}

/* Says whether the slot is being sent back. A Report is only a hint, so any will do. */
static bool take(struct mpath_traps *traps, struct slot *slot, struct ib_wc *wc)
{
	struct datagram *datagram = slot->datagram;
	struct ib_sa_mad *mad = &datagram->mad;
	struct ib_grh grh = datagram->grh;

	if (wc->byte_len != sizeof(*datagram) || mad->mad_hdr.mgmt_class != IB_MGMT_CLASS_SUBN_ADM)
		return false;
	if (mad->mad_hdr.method == IB_MGMT_METHOD_GET_RESP && mad->mad_hdr.tid == traps->tid &&
	    !(be16_to_cpu(mad->mad_hdr.status) & IB_MGMT_MAD_STATUS_BUSY)) {
		WRITE_ONCE(traps->status, be16_to_cpu(mad->mad_hdr.status));
		wake_up_all(&mpath_sa_wait);
	}
	if (mad->mad_hdr.method != IB_MGMT_METHOD_REPORT)
		return false;

	atomic_inc(&traps->agent->new_traps);
	mpath_sa_kick(traps->agent);
	mad->mad_hdr.method = IB_MGMT_METHOD_REPORT_RESP;
	return post_send(traps, slot,
			 ib_create_ah_from_wc(traps->pd, wc, &grh, traps->agent->port->num),
			 wc->src_qp);
}

static void received(struct ib_cq *cq, struct ib_wc *wc)
{
	struct slot *slot = container_of(wc->wr_cqe, struct slot, cqe);
	struct mpath_traps *traps = cq->cq_context;

	guard(mutex)(&traps->mutex);
	if (!succeeded(traps, wc))
		return;
	ib_dma_sync_single_for_cpu(traps->device, slot->dma, sizeof(struct datagram),
				   DMA_BIDIRECTIONAL);
	if (!take(traps, slot, wc))
		post_receive(traps, slot);
}

static void write_request(struct mpath_traps *traps, struct ib_sa_mad *mad, bool subscribe)
{
	struct inform_info info = {
		.first_lid = cpu_to_be16(ANY),
		.is_generic = 1,
		.subscribe = subscribe,
		.type = cpu_to_be16(ANY),
		.trap = cpu_to_be16(TRAP_LINK_STATE),
		.qpn_resp_time = cpu_to_be32(traps->qp->qp_num << 8 | RESP_TIME),
		.producer = cpu_to_be32(RDMA_NODE_IB_SWITCH),
	};

	mad->mad_hdr.base_version = IB_MGMT_BASE_VERSION;
	mad->mad_hdr.mgmt_class = IB_MGMT_CLASS_SUBN_ADM;
	mad->mad_hdr.class_version = IB_SA_CLASS_VERSION;
	mad->mad_hdr.method = IB_MGMT_METHOD_SET;
	mad->mad_hdr.tid = traps->tid;
	mad->mad_hdr.attr_id = cpu_to_be16(IB_SA_ATTR_INFORM_INFO);
	memcpy(mad->data, &info, sizeof(info));
}

static bool request_over(struct mpath_traps *traps, bool subscribe)
{
	return READ_ONCE(traps->status) != NO_REPLY ||
	       (subscribe && !READ_ONCE(traps->agent->wants_traps));
}

/* Says whether the SA agreed. */
static bool request(struct mpath_traps *traps, bool subscribe, unsigned long wait)
{
	struct slot *slot = &traps->slots[RECEIVES];
	struct rdma_ah_attr to;
	unsigned long jittered;
	unsigned int try;
	u16 pkey;
	u32 qpn;

	mutex_lock(&traps->mutex);
	traps->tid = cpu_to_be64(get_random_u32());
	traps->status = NO_REPLY;
	mutex_unlock(&traps->mutex);

	for (try = 0; try < TRIES && !request_over(traps, subscribe); try++, wait *= 2) {
		scoped_guard(mutex, &mpath_sa_mutex) {
			if (mpath_sa_address(traps->agent, &to, &qpn, &pkey))
				return false;
			mpath_sa_counters[try ? MPATH_SA_RESENDS : MPATH_SA_QUERIES]++;
		}

		mutex_lock(&traps->mutex);
		if (!slot->ah) {
			write_request(traps, &slot->datagram->mad, subscribe);
			post_send(traps, slot,
				  rdma_create_ah(traps->pd, &to, RDMA_CREATE_AH_SLEEPABLE), qpn);
		}
		mutex_unlock(&traps->mutex);
		traps->known = true;
		jittered = wait + get_random_u32() % wait;
		wait_event_idle_timeout(mpath_sa_wait, request_over(traps, subscribe), jittered);
	}
	return !READ_ONCE(traps->status);
}

/* Waits for the SA for 1.4 s at most, and never for the adapter. */
void mpath_traps_close(struct mpath_sa_agent *agent)
{
	struct mpath_traps *traps = agent->traps;
	struct slot *slot;

	if (!traps)
		return;
	agent->traps = NULL;
	if (traps->known)
		request(traps, false, CANCEL_WAIT);
	scoped_guard(mutex, &traps->mutex)
		traps->closing = true;

	if (!IS_ERR_OR_NULL(traps->qp))
		ib_destroy_qp(traps->qp);
	if (!IS_ERR_OR_NULL(traps->cq))
		ib_free_cq(traps->cq);
	for (slot = traps->slots; slot <= &traps->slots[RECEIVES] && slot->datagram; slot++) {
		drop_ah(slot);
		ib_dma_unmap_single(traps->device, slot->dma, sizeof(struct datagram),
				    DMA_BIDIRECTIONAL);
		kfree(slot->datagram);
	}
	if (!IS_ERR_OR_NULL(traps->pd))
		ib_dealloc_pd(traps->pd);
	kfree(traps);
}

static int make_qp(struct mpath_traps *traps)
{
	struct ib_qp_init_attr init = {
		.cap = { RECEIVES + 1, RECEIVES, 1, 1 },
		.sq_sig_type = IB_SIGNAL_ALL_WR,
		.qp_type = IB_QPT_UD,
	};
	struct ib_qp_attr attr = {
		.qp_state = IB_QPS_INIT,
		.pkey_index = traps->pkey_index,
		.port_num = traps->agent->port->num,
		.qkey = IB_QP1_QKEY,
	};
	int err;

	traps->pd = ib_alloc_pd(traps->device, 0);
	if (IS_ERR(traps->pd))
		return PTR_ERR(traps->pd);
	traps->cq = ib_alloc_cq_any(traps->device, traps, RECEIVES + 1, IB_POLL_UNBOUND_WORKQUEUE);
	if (IS_ERR(traps->cq))
		return PTR_ERR(traps->cq);
	init.send_cq = traps->cq;
	init.recv_cq = traps->cq;
	traps->qp = ib_create_qp(traps->pd, &init);
	if (IS_ERR(traps->qp))
		return PTR_ERR(traps->qp);

	err = ib_modify_qp(traps->qp, &attr,
			   IB_QP_STATE | IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_QKEY);
	attr.qp_state = IB_QPS_RTR;
	err = err ?: ib_modify_qp(traps->qp, &attr, IB_QP_STATE);
	attr.qp_state = IB_QPS_RTS;
	return err ?: ib_modify_qp(traps->qp, &attr, IB_QP_STATE | IB_QP_SQ_PSN);
}

static int make_slot(struct mpath_traps *traps, struct slot *slot)
{
	struct datagram *datagram = kzalloc(sizeof(*datagram), GFP_KERNEL);

	if (!datagram)
		return -ENOMEM;
	slot->dma = ib_dma_map_single(traps->device, datagram, sizeof(*datagram),
				      DMA_BIDIRECTIONAL);
	if (ib_dma_mapping_error(traps->device, slot->dma)) {
		kfree(datagram);
		return -ENOMEM;
	}
	slot->datagram = datagram;
	return slot == &traps->slots[RECEIVES] ? 0 : post_receive(traps, slot);
}

/* Leaves the agent without a QP on failure. */
static void open_traps(struct mpath_sa_agent *agent, u16 pkey_index)
{
	struct mpath_traps *traps = kzalloc(sizeof(*traps), GFP_KERNEL);
	unsigned int i;
	int err;

	if (!traps)
		return;
	agent->traps = traps;
	traps->agent = agent;
	traps->device = agent->port->device;
	traps->pkey_index = pkey_index;
	mutex_init(&traps->mutex);

	err = make_qp(traps);
	for (i = 0; !err && i < ARRAY_SIZE(traps->slots); i++)
		err = make_slot(traps, &traps->slots[i]);
	if (err)
		mpath_traps_close(agent);
}

/* Says whether the SA agreed. The agent keeps its QP while that works in the default partition. */
bool mpath_traps_subscribe(struct mpath_sa_agent *agent)
{
	const struct mpath_traps *old = agent->traps;
	const struct mpath_port *port = agent->port;
	u16 index;

	if (!ib_find_cached_pkey(port->device, port->num, IB_DEFAULT_PKEY_FULL, &index) &&
	    (!old || old->pkey_index != index || READ_ONCE(old->broken))) {
		mpath_traps_close(agent);
		open_traps(agent, index);
	}
	return agent->traps && request(agent->traps, true, SUBSCRIBE_WAIT);
}
