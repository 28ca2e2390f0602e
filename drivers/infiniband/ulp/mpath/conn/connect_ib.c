// SPDX-License-Identifier: GPL-2.0-only
/*
 * Connecting through ib_cm, and APM. The alternate travels in the REQ, and
 * stock targets load it into their QP without knowing. RoCE's connector uses most of this.
 */
#include <linux/random.h>

#include "cm.h"
#include "redirect.h"

#define CM_TIMEOUT	18	/* 1 s */
#define SEARCH_TIMEOUT	16	/* 0.25 s */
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
		set_bit(MPATH_CM_REP, &conn->flags);
		if (!lane)
			break;
		conn->local_id = cm_id->local_id;
		conn->remote_id = cm_id->remote_id;
		conn->remote_qpn = event->param.rep_rcvd.remote_qpn;
		conn->target_guid = be64_to_cpu(event->param.rep_rcvd.remote_ca_guid);
		mpath_lane_accepted(lane, event->private_data, IB_CM_REP_PRIVATE_DATA_SIZE);
		break;
	case IB_CM_REJ_RECEIVED:
		if (event_tid(event, IB_CM_REJ_PRIVATE_DATA_SIZE) != conn->own_tid)
			set_bit(MPATH_CM_TARGET_LEFT, &conn->flags);
		set_bit(MPATH_CM_DEAF, &conn->flags);
		if (lane)
			mpath_lane_rejected(lane, event);
		break;
	case IB_CM_REQ_ERROR:
		if (lane)
			mpath_lane_kill(lane, MPATH_BLAME_PATH,
					"the target did not answer the login");
		fallthrough;
	case IB_CM_TIMEWAIT_EXIT:
		set_bit(MPATH_CM_IDLE, &conn->flags);
		fallthrough;
	case IB_CM_DREQ_ERROR:
		set_bit(MPATH_CM_DEAF, &conn->flags);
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

int mpath_connection_create(struct mpath_lane *lane)
{
	struct mpath_connection *conn __free(kfree) = kzalloc(sizeof(*conn), GFP_KERNEL);

	if (!conn)
		return -ENOMEM;
	conn->cm_id = ib_create_cm_id(lane->public.device, cm_event, conn);
	if (IS_ERR(conn->cm_id))
		return PTR_ERR(conn->cm_id);
	conn->cm_id->remote_cm_qpn = lane->primary->pair->addrs.redirect.qpn ?: 1;
	spin_lock_init(&conn->lock);
	conn->port = lane->primary->pair->port;
	mpath_port_get(conn->port);
	conn->own_tid = cpu_to_be64(get_random_u64() | 1);
	conn->lane = lane;
	conn->local_guid = lane->public.device->node_guid;
	conn->translated = mpath_port_translates_cm(conn->port);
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

/* rdma_cm takes no alternate and hides the connection's IDs, so we speak for it. */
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

/* For a @req that has its paths. */
int mpath_connection_request(struct mpath_lane *lane, struct ib_cm_req_param *req)
{
	int err = ib_mpath_by_ip(lane->public.endpoint) ? add_ip_header(lane) : 0;

	if (err || READ_ONCE(lane->state) != MPATH_CONNECTING)
		return err;
	req->service_id = mpath_service_id(lane->primary->pair->endpoint, &lane->cm.dest);
	req->qp_num = lane->cm.qp_num;
	req->qp_type = IB_QPT_RC;
	req->starting_psn = get_random_u32() & 0xffffff;
	req->private_data = lane->cm.login.data;
	req->private_data_len = lane->cm.login.len;
	req->responder_resources = mpath_responder_resources(lane->public.device);
	req->flow_control = 1;
	/*
	 * A REQ on a path that is down is there to find its return, so it is repeated often. A
	 * listener on rdma_cm that is merely slow answers a repeat with an MRA.
	 */
	req->remote_cm_response_timeout =
		READ_ONCE(lane->primary->health) == MPATH_DOWN ? SEARCH_TIMEOUT : CM_TIMEOUT;
	req->local_cm_response_timeout = CM_TIMEOUT;
	req->max_cm_retries = CM_RETRIES;
	req->retry_count = MPATH_QP_RETRIES;
	req->rnr_retry_count = MPATH_QP_RETRIES;

	/* The answer may come before this returns. */
	WRITE_ONCE(lane->cm.step, MPATH_LOGIN_SENT);
	return ib_send_cm_req(lane->cm.conn->cm_id, req);
}

/*
 * Above a hop limit of 1, as virtual functions get, ib_cm leaves the LIDs out of the REQ. The
 * target then fills in the primary's for the alternate too. A limit of 1 keeps the GRH.
 */
static struct sa_path_rec record_for_req(const struct mpath_path *path, u8 lifetime)
{
	struct sa_path_rec record = path->record;

	record.packet_life_time = lifetime;
	if (!mpath_path_routed(path))
		record.hop_limit = min_t(u8, record.hop_limit, 1);
	return record;
}

static int connect(struct mpath_lane *lane)
{
	struct sa_path_rec primary = record_for_req(lane->primary, lane->lifetime), alternate;
	struct ib_cm_req_param req = { .primary_path = &primary };

	mpath_lane_set_peer(lane, lane->info.port_guid);
	if (lane->alternate) {
		alternate = record_for_req(lane->alternate, mpath_lifetime(lane->alternate, false));
		/* A QP has one MTU, and the REQ one P_Key, whichever membership the SA named. */
		primary.mtu = min(primary.mtu, alternate.mtu);
		alternate.mtu = primary.mtu;
		alternate.pkey = primary.pkey;
		req.alternate_path = &alternate;
		lane->cm.has_grh = alternate.hop_limit || primary.hop_limit;
	}
	return mpath_connection_create(lane) ?: mpath_connection_request(lane, &req);
}

int mpath_connection_qp_attr(struct mpath_lane *lane, struct ib_qp_attr *attr, int *mask)
{
	int err = ib_cm_init_qp_attr(lane->cm.conn->cm_id, attr, mask);

	if (err)
		return err;
	/* Neither end arms until the watchdog rearms the QP, so none can begin a migration. */
	*mask &= ~IB_QP_PATH_MIG_STATE;
	/* mpath_lifetime() counts on this adapter's delay, and ib_cm added only the target's. */
	if (*mask & IB_QP_TIMEOUT) {
		attr->timeout = max(attr->timeout, mpath_ack_delay(lane->public.device));
		lane->cm.ack_timeout = attr->timeout;
	}
	return 0;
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

int mpath_connection_confirm(struct mpath_lane *lane)
{
	int err = ib_send_cm_rtu(lane->cm.conn->cm_id, NULL, 0);

	if (!err)
		lane->cm.conn->host = host_of(lane);
	return err;
}

/* Gives up the cm_id, as closing.c explains, and sends the DREQ that this takes astray. */
void mpath_connection_linger(struct mpath_lane *lane)
{
	struct mpath_connection *conn = lane->cm.conn;

	if (!conn || !conn->cm_id || !mpath_lane_connected(lane) ||
	    !mpath_connection_may_send(conn))
		return;
	mpath_connection_misdirect(conn);
	mpath_connection_drop_id(conn);
}

/* Nothing waits for an answer: closing.c sees to the rest. */
void mpath_connection_disconnect(struct mpath_lane *lane)
{
	struct mpath_connection *conn = lane->cm.conn;

	if (!conn)
		return;
	if (lane->cm.quiet_for) {
		mpath_connection_linger(lane);
	} else if (!conn->cm_id) {
		mpath_cm_send_dreq(conn, lane);
	} else if (mpath_connection_may_send(conn)) {
		/* For any other reason, a target may keep the connection that it has offered. */
		if (!mpath_lane_connected(lane) && test_bit(MPATH_FLAG_REP, &lane->flags))
			ib_send_cm_rej(conn->cm_id, IB_CM_REJ_STALE_CONN, NULL, 0, NULL, 0);
		if (ib_send_cm_dreq(conn->cm_id, NULL, 0))
			set_bit(MPATH_CM_DEAF, &conn->flags);
	}
}

/*
 * ib_cm withdraws an unanswered REQ with a REJ, as its cm_id is destroyed. That makes the accept
 * fail in a target that is still preparing it, and tgtd then aborts. The kind of target is not yet
 * known, so no iSER target gets that REJ: each finds out when its REP has gone unanswered.
 */
static void withdraw_silently(struct mpath_lane *lane)
{
	struct mpath_connection *conn = lane->cm.conn;

	if (lane->group->private->login_phase && !test_bit(MPATH_CM_REP, &conn->flags))
		mpath_connection_misdirect(conn);
}

/* The target's DREP takes the primary, so it is awaited only if that is thought to work. */
void mpath_connection_leave(struct mpath_lane *lane)
{
	bool orderly = lane->death.blame == MPATH_BLAME_NOBODY && !lane->death.suspect &&
		       mpath_lane_path(lane) == lane->primary;

	if (!lane->cm.conn)
		return;
	withdraw_silently(lane);
	lane->cm.conn->orderly = orderly && lane->group->closing;
	mpath_connection_close(mpath_connection_take(lane),
			       lane->cm.quiet_for ?: orderly ? HZ / 4 : 0);
}

const struct mpath_connector mpath_ib_connector = {
	.connect = connect,
	.qp_attr = mpath_connection_qp_attr,
	.confirm = mpath_connection_confirm,
	.linger = mpath_connection_linger,
	.disconnect = mpath_connection_disconnect,
	.close = mpath_connection_leave,
};

/* Sends our DREQ down the new path. ib_cm would copy a GRH's address without a reference. */
void mpath_ib_migrated(struct mpath_lane *lane)
{
	if (!lane->cm.has_grh)
		ib_cm_notify(lane->cm.conn->cm_id, IB_EVENT_PATH_MIG);
}
