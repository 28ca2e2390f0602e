// SPDX-License-Identifier: GPL-2.0-only
/*
 * Connecting through ib_cm, and APM. The alternate travels in the REQ, and
 * stock targets load it into their QP without knowing.
 */
#include <linux/random.h>

#include "cm.h"

#define CM_TIMEOUT	18	/* 1 s */
#define CM_RETRIES	15

/* What a listener on rdma_cm expects at the head of a REQ's private data. */
struct ip_header {
	u8 version;
	u8 ip_version;			/* in the upper half */
	__be16 source_port;
	struct in6_addr source;		/* an IPv4 address is the last word */
	struct in6_addr dest;
};

/* An event's private data is the end of the MAD as it arrived. */
static __be64 event_tid(const struct ib_cm_event *event, size_t private_data_size)
{
	const struct ib_mad *mad = event->private_data + private_data_size - sizeof(*mad);

	return mad->mad_hdr.tid;
}

/* Once the lane has closed, only the connection hears of its events. */
static void handle_event(struct mpath_connection *conn, const struct ib_cm_id *cm_id,
			 const struct ib_cm_event *event)
{
	struct mpath_lane *lane = conn->lane;

	switch (event->event) {
	case IB_CM_REP_RECEIVED:
		conn->local_id = cm_id->local_id;
		conn->remote_id = cm_id->remote_id;
		conn->remote_qpn = event->param.rep_rcvd.remote_qpn;
		conn->target_guid = be64_to_cpu(event->param.rep_rcvd.remote_ca_guid);
		if (lane)
			mpath_lane_accepted(lane, event->private_data, IB_CM_REP_PRIVATE_DATA_SIZE);
		break;
	case IB_CM_REJ_RECEIVED:
		set_bit(MPATH_CM_TARGET_LEFT, &conn->flags);
		set_bit(MPATH_CM_DEAF, &conn->flags);
		if (lane)
			mpath_lane_refused(lane, event->param.rej_rcvd.reason, event->private_data,
					   IB_CM_REJ_PRIVATE_DATA_SIZE);
		break;
	case IB_CM_REQ_ERROR:
		if (lane)
			mpath_lane_kill(lane, MPATH_BLAME_PATH,
					"the target did not answer the login");
		break;
	case IB_CM_DREQ_RECEIVED:
		if (event_tid(event, IB_CM_DREQ_PRIVATE_DATA_SIZE) != conn->own_tid)
			set_bit(MPATH_CM_TARGET_LEFT, &conn->flags);
		set_bit(MPATH_CM_DREQ, &conn->flags);
		if (lane)
			mpath_lane_hung_up(lane);
		break;
	case IB_CM_DREP_RECEIVED:
		conn->drep_tid = event_tid(event, IB_CM_DREP_PRIVATE_DATA_SIZE);
		/* Pairs with the test_bit_acquire() of whoever reads the ID. */
		smp_mb__before_atomic();
		set_bit(MPATH_CM_DREP, &conn->flags);
		break;
	case IB_CM_DREQ_ERROR:
	case IB_CM_TIMEWAIT_EXIT:
		set_bit(MPATH_CM_DEAF, &conn->flags);
		break;
	default:
		break;
	}
}

/* ib_destroy_cm_id() does not wait for the handler of a timeout; the lock and RCU do. */
static int cm_event(struct ib_cm_id *cm_id, const struct ib_cm_event *event)
{
	struct mpath_connection *conn;
	unsigned long flags;

	rcu_read_lock();
	conn = cm_id->context;
	spin_lock_irqsave(&conn->lock, flags);
	handle_event(conn, cm_id, event);
	if (conn->group)
		mpath_wake(conn->group);
	spin_unlock_irqrestore(&conn->lock, flags);
	rcu_read_unlock();
	return 0;
}

static int create_connection(struct mpath_lane *lane)
{
	struct mpath_connection *conn __free(kfree) = kzalloc(sizeof(*conn), GFP_KERNEL);

	if (!conn)
		return -ENOMEM;
	conn->cm_id = ib_create_cm_id(lane->public.device, cm_event, conn);
	if (IS_ERR(conn->cm_id))
		return PTR_ERR(conn->cm_id);
	spin_lock_init(&conn->lock);
	conn->port = lane->primary->pair->port;
	mpath_port_get(conn->port);
	conn->own_tid = cpu_to_be64(get_random_u64() | 1);
	conn->lane = lane;
	conn->local_qpn = lane->cm.qp_num;
	lane->cm.conn = no_free_ptr(conn);
	return 0;
}

static void put_address(struct in6_addr *field, const union ib_mpath_address *address)
{
	if (address->sa.sa_family == AF_INET6)
		*field = address->in6.sin6_addr;
	else
		field->s6_addr32[3] = address->in.sin_addr.s_addr;
}

/* rdma_cm has no way to give an alternate, so we speak for it. */
static int add_ip_header(struct mpath_lane *lane)
{
	struct ib_mpath_login *login = &lane->cm.login;
	struct ip_header header = {
		.ip_version = (lane->cm.dest.sa.sa_family == AF_INET6 ? 6 : 4) << 4,
		/* Only the target's log shows it. */
		.source_port = htons(0x8000 | lane->public.id),
	};

	if (login->len > sizeof(login->data) - sizeof(header))
		return -EMSGSIZE;
	put_address(&header.source, &lane->cm.source);
	put_address(&header.dest, &lane->cm.dest);
	memmove(login->data + sizeof(header), login->data, login->len);
	memcpy(login->data, &header, sizeof(header));
	login->len += sizeof(header);
	return 0;
}

static int connect(struct mpath_lane *lane)
{
	struct ib_mpath_lane *public = &lane->public;
	struct sa_path_rec primary = lane->primary->record, alternate;
	struct ib_cm_req_param req = {
		.primary_path = &primary,
		.service_id = mpath_service_id(lane->primary->pair->endpoint, &lane->cm.dest),
		.qp_num = lane->cm.qp_num,
		.qp_type = IB_QPT_RC,
		.starting_psn = get_random_u32() & 0xffffff,
		.private_data = lane->cm.login.data,
		.responder_resources = mpath_responder_resources(public->device),
		.flow_control = 1,
		.remote_cm_response_timeout = CM_TIMEOUT,
		.local_cm_response_timeout = CM_TIMEOUT,
		.max_cm_retries = CM_RETRIES,
		.retry_count = MPATH_QP_RETRIES,
		.rnr_retry_count = MPATH_QP_RETRIES,
	};
	int err;

	mpath_lane_set_peer(lane, lane->info.port_guid);
	err = ib_mpath_by_ip(public->endpoint) ? add_ip_header(lane) : 0;
	if (err || READ_ONCE(lane->state) != MPATH_CONNECTING)
		return err;
	req.private_data_len = lane->cm.login.len;
	primary.packet_life_time = lane->lifetime;
	if (lane->alternate) {
		alternate = lane->alternate->record;
		alternate.packet_life_time = mpath_alternate_lifetime(lane->alternate);
		/* A QP has one MTU, and the REQ one P_Key, whichever membership the SA named. */
		primary.mtu = min(primary.mtu, alternate.mtu);
		alternate.mtu = primary.mtu;
		alternate.pkey = primary.pkey;
		req.alternate_path = &alternate;
		lane->cm.has_grh = alternate.hop_limit || primary.hop_limit;
	}
	err = create_connection(lane) ?: ib_send_cm_req(lane->cm.conn->cm_id, &req);
	if (!err)
		WRITE_ONCE(lane->cm.step, MPATH_LOGIN_SENT);
	return err;
}

/* Neither end arms until the watchdog rearms the QP, so no adapter can begin a migration. */
static int qp_attr(struct mpath_lane *lane, struct ib_qp_attr *attr, int *mask)
{
	int err = ib_cm_init_qp_attr(lane->cm.conn->cm_id, attr, mask);

	if (!err)
		*mask &= ~IB_QP_PATH_MIG_STATE;
	return err;
}

/* An adapter whose lanes had all gone may have moved to another host. */
static u64 host_of(const struct mpath_lane *lane)
{
	u64 guid = lane->cm.conn->target_guid;
	static atomic64_t last_host;
	struct mpath_lane *other;

	mpath_for_each_lane(other, lane->group)
		if (other != lane && mpath_state_watched(READ_ONCE(other->state)) && guid &&
		    other->cm.conn && other->cm.conn->target_guid == guid)
			return other->cm.conn->host;
	return atomic64_inc_return(&last_host);
}

static int confirm(struct mpath_lane *lane)
{
	int err = ib_send_cm_rtu(lane->cm.conn->cm_id, NULL, 0);

	if (!err)
		lane->cm.conn->host = host_of(lane);
	return err;
}

/* Nothing waits for an answer: closing.c sees to the rest. */
static bool disconnect(struct mpath_lane *lane)
{
	struct mpath_connection *conn = lane->cm.conn;

	if (!conn)
		return true;
	/* For any other reason, a target may keep the connection that it has offered. */
	if (!mpath_lane_connected(lane) && test_bit(MPATH_FLAG_REP, &lane->flags))
		ib_send_cm_rej(conn->cm_id, IB_CM_REJ_STALE_CONN, NULL, 0, NULL, 0);
	if (ib_send_cm_dreq(conn->cm_id, NULL, 0))
		set_bit(MPATH_CM_DEAF, &conn->flags);
	return true;
}

static void close(struct mpath_lane *lane)
{
	if (lane->cm.conn)
		mpath_connection_close(lane->cm.conn, lane->group, HZ / 4);
	lane->cm.conn = NULL;
}

const struct mpath_connector mpath_ib_connector = {
	.connect = connect,
	.qp_attr = qp_attr,
	.confirm = confirm,
	.disconnect = disconnect,
	.close = close,
};

/*
 * A failure to rearm shows as a QP that does not arm. A migration resends nothing: the caller
 * follows it with a probe, whose PSN shows both ends the gap.
 */
int mpath_ib_set_mig_state(struct mpath_lane *lane, enum ib_mig_state state)
{
	struct ib_qp_attr attr = { .path_mig_state = state };

	return ib_modify_qp(lane->public.qp, &attr, IB_QP_PATH_MIG_STATE);
}

/* Capability bits and the REP both lie about APM; only the QP knows. */
bool mpath_ib_armed(struct mpath_lane *lane)
{
	struct ib_qp_init_attr init_attr;
	struct ib_qp_attr attr = {};

	return !ib_query_qp(lane->public.qp, &attr, IB_QP_PATH_MIG_STATE, &init_attr) &&
	       attr.path_mig_state == IB_MIG_ARMED;
}

/* Sends our DREQ down the new path. ib_cm would copy a GRH's address without a reference. */
void mpath_ib_migrated(struct mpath_lane *lane)
{
	if (!lane->cm.has_grh)
		ib_cm_notify(lane->cm.conn->cm_id, IB_EVENT_PATH_MIG);
}
