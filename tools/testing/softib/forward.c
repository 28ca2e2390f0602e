// SPDX-License-Identifier: GPL-2.0-only
/* Carries packets over links and through switches, by the subnet manager's tables. */
#include <linux/jhash.h>

#include "softib.h"

#define HEADER_BYTES	26	/* LRH, BTH and both CRCs */
/* How much idle time a link may make up for, since the engine's timer runs late. */
#define BURST_NS	(500 * NSEC_PER_USEC)

static u32 loss_seed = 1, rolls;
static struct timerqueue_head delayed;

void softib_seed(u32 seed)
{
	loss_seed = seed;
	rolls = 0;
}

/* The port by which @node sends to @dlid: 0 is the switch itself. */
static struct softib_port *lookup(struct softib_node *node, u16 dlid)
{
	u8 num;

	if (dlid > node->sw->lft_top)
		return NULL;
	num = node->sw->lft[dlid];
	return num <= node->nports ? &node->ports[num] : NULL;
}

static void count(struct softib_node *node, const struct softib_packet *pkt)
{
	if (pkt->dest_qpn > 1)
		node->bytes += pkt->length;
}

static bool loses(struct softib_port *end)
{
	u32 ppm = max(end->loss_ppm, end->node->ports[0].loss_ppm);

	if (!ppm || reciprocal_scale(jhash_1word(rolls++, loss_seed), SOFTIB_ALL_PPM) >= ppm)
		return false;
	end->node->drops++;
	return true;
}

/* Returns the far end of @out's link, or NULL if the packet is lost there. */
struct softib_port *softib_cross(struct softib_port *out, const struct softib_packet *pkt)
{
	if (out->blame || pkt->length > out->mtu) {
		if (pkt->op != SOFTIB_DATAGRAM)
			(out->blame ?: out->node)->drops++;
		return NULL;
	}
	if (out->state == IB_PORT_DOWN || !out->peer)
		return NULL;
	/* Until both ends are configured, a link carries only subnet management. */
	if (pkt->dest_qpn && (out->state != IB_PORT_ACTIVE || out->peer->state < IB_PORT_ARMED))
		return NULL;
	return loses(out) || loses(out->peer) ? NULL : out->peer;
}

/* Returns the port by which the packet enters the node that owns its DLID. */
struct softib_port *softib_route(struct softib_port *from, const struct softib_packet *pkt)
{
	struct softib_port *in, *out = from;
	int hops;

	if (softib_owns_lid(from, pkt->dlid))
		return from;
	if (from->node->sw)
		out = lookup(from->node, pkt->dlid);

	for (hops = 0; out && hops < SOFTIB_MAX_HOPS; hops++) {
		in = softib_cross(out, pkt);
		if (!in)
			break;
		if (!in->node->sw)
			return softib_owns_lid(in, pkt->dlid) ? in : NULL;
		out = lookup(in->node, pkt->dlid);
		if (out && !out->num)
			return softib_owns_lid(out, pkt->dlid) ? in : NULL;
		if (out && !out->blame)
			count(in->node, pkt);
	}
	return NULL;
}

static void flood_link(struct softib_port *out, const struct softib_packet *pkt, u64 serial,
		       struct list_head *switches)
{
	struct softib_port *in = softib_cross(out, pkt);
	struct softib_switch *sw;

	if (!in)
		return;
	sw = in->node->sw;
	if (!sw) {
		softib_ud_receive(in, pkt);
	} else if (sw->flood_seen != serial) {	/* half-written tables may loop */
		sw->flood_seen = serial;
		sw->flood_in = in;
		list_add_tail(&sw->flood_entry, switches);
	}
}

void softib_flood(struct softib_port *from, const struct softib_packet *pkt)
{
	unsigned int num, mlid = pkt->dlid - SOFTIB_LIDS;
	struct softib_switch *sw;
	LIST_HEAD(switches);
	static u64 serial;

	if (mlid >= SOFTIB_MLIDS)
		return;
	softib_ud_receive(from, pkt);
	flood_link(from, pkt, ++serial, &switches);
	list_for_each_entry(sw, &switches, flood_entry) {
		struct softib_node *node = sw->flood_in->node;

		count(node, pkt);
		for (num = 1; num <= node->nports; num++)
			if (num != sw->flood_in->num &&
			    be16_to_cpu(sw->mft[mlid][num / 16]) & BIT(num % 16))
				flood_link(&node->ports[num], pkt, serial, &switches);
	}
}

/* Books time on each limited link of a route. Returns when the last booking ends. */
static u64 reserve(struct softib_port *out, u16 dlid, u32 bytes)
{
	u64 end = 0;
	int hops;

	if (softib_owns_lid(out, dlid))
		return 0;
	for (hops = 0; out && out->peer && hops < SOFTIB_MAX_HOPS; hops++) {
		if (out->mbit) {
			out->busy_until = max(out->busy_until, softib_now - BURST_NS) +
					  bytes * 8000 / out->mbit;
			end = max(end, out->busy_until);
		}
		if (out->blame || !out->peer->node->sw)
			break;
		out = lookup(out->peer->node, dlid);
	}
	return end;
}

/*
 * May @qp send @length bytes now? If not, it is woken when it may. Waiting at
 * the source loses nothing, and one booking per QP shares a link evenly.
 */
bool softib_pace(struct softib_qp *qp, const struct rdma_ah_attr *av, u32 length)
{
	if (!softib_limited_links)
		return true;

	length += HEADER_BYTES;
	if (qp->paid < length && qp->paid_at <= softib_now) {
		qp->paid_at = reserve(qp->path.port, rdma_ah_get_dlid(av), length - qp->paid);
		qp->paid = length;
	}
	if (qp->paid_at > softib_now) {
		softib_wake_at(qp, qp->paid_at);
		return false;
	}
	qp->paid -= length;
	return true;
}

static void rc_receive(struct softib_port *port, const struct softib_packet *pkt)
{
	struct softib_qp *qp = xa_load(&port->node->dev->qps, pkt->dest_qpn);

	if (!qp || qp->ib.qp_type != IB_QPT_RC ||
	    (qp->state != IB_QPS_RTR && qp->state != IB_QPS_RTS) ||
	    !softib_gid_accepts(port, pkt) || !softib_path_accepts(qp, port, pkt))
		return;

	if (qp->state == IB_QPS_RTR && !qp->established) {
		qp->established = true;
		softib_qp_event(qp, IB_EVENT_COMM_EST);
	}
	if (pkt->op <= SOFTIB_READ)
		softib_responder_receive(qp, pkt);
	else if (qp->state == IB_QPS_RTS)
		softib_requester_receive(qp, pkt);
}

static void rc_send(struct softib_port *from, const struct softib_packet *pkt)
{
	struct softib_port *port = softib_route(from, pkt);

	if (port && port->node->dev)
		rc_receive(port, pkt);
}

/* It owns its payload, since its sender may be gone before it arrives. */
struct packet_copy {
	union {
		struct list_head entry;		/* detained */
		struct timerqueue_node timer;	/* delayed */
	};
	struct softib_port *port;		/* where it waits */
	struct softib_packet pkt;
	struct ib_grh grh;
	struct kvec vec;
	u8 payload[];
};

static struct packet_copy *copy_packet(struct softib_port *port, const struct softib_packet *pkt)
{
	struct packet_copy *copy = kmalloc(struct_size(copy, payload, pkt->length),
					   GFP_ATOMIC | __GFP_NOWARN);
	const struct kvec *vec = pkt->data;
	size_t at, part;

	if (!copy)
		return NULL;
	for (at = 0; at < pkt->length; at += part, vec++) {
		part = min_t(size_t, vec->iov_len, pkt->length - at);
		memcpy(copy->payload + at, vec->iov_base, part);
	}
	copy->port = port;
	copy->vec = (struct kvec){ copy->payload, pkt->length };
	copy->pkt = *pkt;
	copy->pkt.data = &copy->vec;
	if (pkt->grh) {
		copy->grh = *pkt->grh;
		copy->pkt.grh = &copy->grh;
	}
	return copy;
}

static void detain(struct softib_port *from, const struct softib_packet *pkt)
{
	struct packet_copy *copy = copy_packet(from, pkt);

	from->node->drops++;
	if (copy)
		list_add_tail(&copy->entry, &from->node->detained);
}

void softib_release(struct softib_node *node, bool deliver)
{
	struct packet_copy *copy, *next;

	node->detains = false;
	list_for_each_entry_safe(copy, next, &node->detained, entry) {
		if (deliver)
			rc_send(copy->port, &copy->pkt);
		kfree(copy);
	}
	INIT_LIST_HEAD(&node->detained);
}

static u64 route_delay_ns(struct softib_port *out, u16 dlid)
{
	u64 us = 0;
	int hops;

	if (softib_owns_lid(out, dlid))
		return 0;
	for (hops = 0; out && out->peer && hops < SOFTIB_MAX_HOPS; hops++) {
		us += out->delay_us;
		if (!out->peer->node->sw)
			break;
		out = lookup(out->peer->node, dlid);
	}
	return us * NSEC_PER_USEC;
}

/* The packet meets its route's faults now, and then waits at the last port. */
static void rc_send_delayed(struct softib_qp *qp, const struct softib_packet *pkt)
{
	u64 delay = route_delay_ns(qp->path.port, pkt->dlid);
	struct softib_port *port;
	struct packet_copy *copy;

	if (!delay && qp->last_arrival <= softib_now) {
		rc_send(qp->path.port, pkt);
		return;
	}
	port = softib_route(qp->path.port, pkt);
	if (!port)
		return;
	copy = copy_packet(port, pkt);
	if (!copy) {
		port->node->drops++;
		return;
	}
	/* A delay that shrinks lets no packet overtake another. */
	qp->last_arrival = max(qp->last_arrival, ktime_get_ns() + delay);
	timerqueue_init(&copy->timer);
	copy->timer.expires = qp->last_arrival;
	timerqueue_add(&delayed, &copy->timer);
}

/* U64_MAX if no packet is delayed. */
u64 softib_next_arrival(void)
{
	struct timerqueue_node *timer = timerqueue_getnext(&delayed);

	return timer ? timer->expires : U64_MAX;
}

static struct packet_copy *take_delayed(u64 until)
{
	struct timerqueue_node *timer = timerqueue_getnext(&delayed);

	if (!timer || timer->expires > until)
		return NULL;
	timerqueue_del(&delayed, timer);
	return container_of(timer, struct packet_copy, timer);
}

/* All that are due, since a packet with no delay may come next. */
void softib_deliver_delayed(void)
{
	struct packet_copy *copy;

	while ((copy = take_delayed(softib_now))) {
		if (copy->port->state != IB_PORT_DOWN && copy->port->node->dev)
			rc_receive(copy->port, &copy->pkt);
		kfree(copy);
	}
}

void softib_drop_delayed(void)
{
	struct packet_copy *copy;

	while ((copy = take_delayed(U64_MAX)))
		kfree(copy);
}

/* Addresses @pkt by @qp's current path, and sends it. */
void softib_rc_transmit(struct softib_qp *qp, struct softib_packet *pkt)
{
	struct softib_port *port = qp->path.port;
	struct ib_grh grh;

	softib_add_grh(pkt, &grh, port, &qp->path.av);
	pkt->slid = softib_slid(port, &qp->path.av);
	pkt->dlid = rdma_ah_get_dlid(&qp->path.av);
	pkt->sl = rdma_ah_get_sl(&qp->path.av);
	pkt->pkey = be16_to_cpu(port->pkeys[qp->path.pkey_index]);
	pkt->dest_qpn = qp->dest_qpn;
	pkt->mig_req = qp->mig_state == IB_MIG_MIGRATED && !qp->claimed.port;
	pkt->mismatch = port->node->mismatch;

	if (port->node->detains)
		detain(port, pkt);
	else if (softib_delayed_links || qp->last_arrival > softib_now)
		rc_send_delayed(qp, pkt);
	else
		rc_send(port, pkt);
	pkt->grh = NULL;
}
