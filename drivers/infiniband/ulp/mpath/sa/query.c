// SPDX-License-Identifier: GPL-2.0-only
/* The SA client: GetTable, which ib_sa lacks, with one transaction ID across retries. */
#include <linux/random.h>
#include <rdma/ib_mpath_compat.h>

#include "sa.h"

#define ATTEMPTS		4
#define FIRST_TIMEOUT_MS	500
#define MAX_TABLE_BYTES		SZ_4M
#define STATUS_NO_RECORDS	0x0300

DECLARE_WAIT_QUEUE_HEAD(mpath_sa_wait);

struct attempt {
	struct ib_mad_recv_wc *answer;
	struct completion over;
};

const char *mpath_sa_trouble(int err)
{
	switch (err) {
	case -ENXIO:
		return "the SA knows no path";
	case -ETIMEDOUT:
		return "the SA does not answer";
	case -EBUSY:
		return "the SA is busy";
	case -EREMOTEIO:
		return "the SA refused the query";
	case -ENODATA:
		return "the SA withholds its records";
	case -EPROTO:
		return "the SA's answer is malformed";
	case -EHOSTUNREACH:
		return "a forwarding table leads nowhere";
	case -ELOOP:
		return "a route loops, or has more than " __stringify(MPATH_MAX_HOPS) " hops";
	case -ENOKEY:
		return "the port is not in the default partition";
	default:
		return "the query failed on this host";
	}
}

void mpath_sa_received(struct ib_mad_agent *agent, struct ib_mad_send_buf *msg,
		       struct ib_mad_recv_wc *wc)
{
	struct attempt *attempt = msg ? msg->context[0] : NULL;

	if (attempt && !attempt->answer)
		attempt->answer = wc;
	else
		ib_free_recv_mad(wc);
}

/* Comes once for each attempt, after its answer if it has one. */
void mpath_sa_sent(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	struct attempt *attempt = wc->send_buf->context[0];

	complete(&attempt->over);
	wake_up_all(&mpath_sa_wait);
}

/* Fills in the table's shape from the first segment. -EBUSY asks for a retry. */
int mpath_sa_check_answer(const struct ib_sa_mad *mad, int mad_len,
			  const struct mpath_sa_query *query, struct mpath_sa_table *table)
{
	u16 status = be16_to_cpu(mad->mad_hdr.status);
	int bytes = mad_len - IB_MGMT_SA_HDR;

	table->nr = 0;
	table->stride = be16_to_cpu(mad->sa_hdr.attr_offset) * 8;

	if (status & IB_MGMT_MAD_STATUS_BUSY)
		return -EBUSY;
	if (status == STATUS_NO_RECORDS)
		return 0;
	if (status)
		return -EREMOTEIO;
	if (mad->mad_hdr.method != IB_SA_METHOD_GET_TABLE_RESP ||
	    be16_to_cpu(mad->mad_hdr.attr_id) != query->attribute ||
	    !(mad->rmpp_hdr.rmpp_rtime_flags & IB_MGMT_RMPP_FLAG_ACTIVE) ||
	    bytes < 0 || bytes > MAX_TABLE_BYTES)
		return -EPROTO;
	if (!bytes)
		return 0;
	if (table->stride < query->size || bytes % table->stride)
		return -EPROTO;

	table->nr = bytes / table->stride;
	return 0;
}
EXPORT_SYMBOL_IF_KUNIT(mpath_sa_check_answer);

/* Records straddle segments, so join those first. */
static int read_answer(struct ib_mad_recv_wc *answer, const struct mpath_sa_query *query,
		       struct mpath_sa_table *table)
{
	struct ib_mad_recv_buf *segment;
	size_t size, done = 0;
	int err;

	err = mpath_sa_check_answer((void *)answer->recv_buf.mad, answer->mad_len, query, table);
	if (err || !table->nr)
		return err;

	size = table->nr * table->stride;
	table->records = kvzalloc(size, GFP_KERNEL);
	if (!table->records)
		return -ENOMEM;
	list_for_each_entry(segment, &answer->rmpp_list, list) {
		size_t chunk = min_t(size_t, size - done, IB_MGMT_SA_DATA);

		memcpy(table->records + done, ((struct ib_sa_mad *)segment->mad)->data, chunk);
		done += chunk;
	}
	return 0;
}

static int try_once(const struct mpath_sa *sa, struct ib_mad_send_buf *msg,
		    const struct mpath_sa_query *query, struct mpath_sa_table *table)
{
	struct attempt attempt = {};
	int err;

	init_completion(&attempt.over);
	msg->context[0] = &attempt;
	err = ib_post_send_mad(msg, NULL);
	if (err)
		return err;

	wait_event_idle(mpath_sa_wait, completion_done(&attempt.over) || READ_ONCE(*sa->stop));
	if (!completion_done(&attempt.over))
		ib_cancel_mad(msg);
	wait_for_completion(&attempt.over);

	if (!attempt.answer)
		return -ETIMEDOUT;
	err = read_answer(attempt.answer, query, table);
	ib_free_recv_mad(attempt.answer);
	return err;
}

static struct ib_mad_send_buf *make_request(const struct mpath_sa *sa,
					    const struct mpath_sa_query *query)
{
	struct mpath_port *port = sa->port;
	struct rdma_ah_attr to = { .type = RDMA_AH_ATTR_TYPE_IB };
	struct ib_mad_send_buf *msg;
	struct ib_sa_mad *mad;

	rdma_ah_set_port_num(&to, port->num);
	rdma_ah_set_dlid(&to, sa->attr.sm_lid);
	rdma_ah_set_sl(&to, sa->attr.sm_sl);
	if (rdma_is_grh_required(port->device, port->num)) {
		rdma_ah_set_ah_flags(&to, IB_AH_GRH);
		rdma_ah_set_subnet_prefix(&to, cpu_to_be64(sa->attr.subnet_prefix));
		rdma_ah_set_interface_id(&to, cpu_to_be64(IB_SA_WELL_KNOWN_GUID));
	}

	msg = mpath_port_mad(port, port->sa_agent, IB_DEFAULT_PKEY_FULL, &to,
			     IB_MGMT_CLASS_SUBN_ADM);
	if (IS_ERR(msg))
		return msg;

	mad = msg->mad;
	mad->mad_hdr.class_version = IB_SA_CLASS_VERSION;
	mad->mad_hdr.method = IB_SA_METHOD_GET_TABLE;
	mad->mad_hdr.attr_id = cpu_to_be16(query->attribute);
	mad->sa_hdr.comp_mask = query->mask;
	memcpy(mad->data, query->record, query->size);
	return msg;
}

int mpath_sa_get_table(const struct mpath_sa *sa, const struct mpath_sa_query *query,
		       struct mpath_sa_table *table)
{
	struct ib_mad_send_buf *msg = make_request(sa, query);
	unsigned int attempt, ms;
	int err = -ECANCELED;

	memset(table, 0, sizeof(*table));
	if (IS_ERR(msg))
		return PTR_ERR(msg);

	for (attempt = 0; attempt < ATTEMPTS && !READ_ONCE(*sa->stop); attempt++) {
		/* The jitter keeps hosts that saw one event from asking in step. */
		ms = FIRST_TIMEOUT_MS << attempt;
		ms += get_random_u32() % ms;
		msg->timeout_ms = ms;

		err = try_once(sa, msg, query, table);
		if (err == -EBUSY)
			wait_event_idle_timeout(mpath_sa_wait, READ_ONCE(*sa->stop),
						msecs_to_jiffies(ms));
		else if (err != -ETIMEDOUT)
			break;
	}
	mpath_port_free_mad(msg);
	return err;
}
