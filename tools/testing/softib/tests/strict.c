// SPDX-License-Identifier: GPL-2.0-only
/* What an adapter must refuse. */
#include "rig.h"

static void check_refused(struct end *a, struct end *b, enum ib_wr_opcode opcode, u32 rkey,
			  int offset, u32 length)
{
	CHECK(!post_rdma(a, opcode, rkey, b->mr->iova + offset, length));
	CHECK(sent(a) == IB_WC_REM_ACCESS_ERR);
	AWAIT(events(b, IB_EVENT_QP_ACCESS_ERR) == 1);
	CHECK(query(a)->qp_state == IB_QPS_ERR && query(b)->qp_state == IB_QPS_ERR);
	CHECK(memcmp(a->buffer, b->buffer + max(offset, 0), 8));
}

static void wrong_rkey(struct end *a, struct end *b)
{
	connect(a, b);
	expose(b, SZ_8K, REMOTE);
	check_refused(a, b, IB_WR_RDMA_WRITE, b->mr->rkey ^ 1, 0, 8);
}

static void past_the_end(struct end *a, struct end *b)
{
	connect(a, b);
	expose(b, SZ_8K, REMOTE);
	check_refused(a, b, IB_WR_RDMA_WRITE, b->mr->rkey, 0, SZ_8K + 1);
}

static void before_the_start(struct end *a, struct end *b)
{
	connect(a, b);
	expose(b, SZ_8K, REMOTE);
	check_refused(a, b, IB_WR_RDMA_READ, b->mr->rkey, -1, 16);
}

static void read_only_region(struct end *a, struct end *b)
{
	connect(a, b);
	expose(b, SZ_8K, IB_ACCESS_REMOTE_READ);
	check_refused(a, b, IB_WR_RDMA_WRITE, b->mr->rkey, 0, 8);
}

static void closed_qp(struct end *a, struct end *b)
{
	b->attr.qp_access_flags = 0;
	connect(a, b);
	check_refused(a, b, IB_WR_RDMA_WRITE, 0, 0, 0);
}

static void other_pd(struct end *a, struct end *b)
{
	struct ib_pd *pd = ib_alloc_pd(a->dev, 0);
	struct ib_send_wr wr = { .opcode = IB_WR_SEND };

	CHECK(!IS_ERR(pd));
	if (IS_ERR(pd))
		return;
	connect(a, b);
	CHECK(!post_recv(b, 8) && !post(a, &wr, pd->local_dma_lkey, 8));
	CHECK(sent(a) == IB_WC_LOC_PROT_ERR && quiet(b->recv_cq));
	ib_dealloc_pd(pd);
}

static void invalidated_locally(struct end *a, struct end *b)
{
	struct ib_send_wr wr = { .opcode = IB_WR_LOCAL_INV };

	connect(a, b);
	expose(b, SZ_8K, REMOTE);
	wr.ex.invalidate_rkey = b->mr->rkey;
	CHECK(!post(b, &wr, 0, 0) && sent(b) == IB_WC_SUCCESS);
	check_refused(a, b, IB_WR_RDMA_READ, b->mr->rkey, 0, 8);
}

static void invalidated_remotely(struct end *a, struct end *b)
{
	struct ib_send_wr wr = { .opcode = IB_WR_SEND_WITH_INV };
	struct ib_wc wc;

	connect(a, b);
	expose(b, SZ_8K, REMOTE);
	wr.ex.invalidate_rkey = b->mr->rkey;
	CHECK(!post_recv(b, 8) && !post(a, &wr, 0, 0) && sent(a) == IB_WC_SUCCESS);
	CHECK(next_wc(b->recv_cq, &wc) == IB_WC_SUCCESS && wc.wc_flags & IB_WC_WITH_INVALIDATE &&
	      wc.ex.invalidate_rkey == b->mr->rkey);
	check_refused(a, b, IB_WR_RDMA_WRITE, b->mr->rkey, 0, 8);
}

static void registered_twice(struct end *a, struct end *b)
{
	connect(a, b);
	expose(b, SZ_8K, REMOTE);
	CHECK(!post_reg(b, SZ_8K, REMOTE) && sent(b) == IB_WC_MW_BIND_ERR);
}

static void receive_too_short(struct end *a, struct end *b)
{
	connect(a, b);
	CHECK(!post_recv(b, 8) && !post_recv(b, 8) && !post_send(a, 9));
	CHECK(received(b) == IB_WC_LOC_LEN_ERR && received(b) == IB_WC_WR_FLUSH_ERR);
	CHECK(sent(a) == IB_WC_REM_INV_REQ_ERR);
}

static void queue_depths(struct end *a, struct end *b)
{
	int i;

	connect(a, b);
	for (i = 0; i < DEPTH; i++)
		CHECK(!post_recv(b, 8) && !post_send(a, 8));
	settle(a);
	/* All are done, but no completion has been polled. */
	CHECK(post_send(a, 8) == -ENOMEM && post_recv(b, 8) == -ENOMEM);
	CHECK(sent(a) == IB_WC_SUCCESS && received(b) == IB_WC_SUCCESS);
	CHECK(!post_recv(b, 8) && !post_send(a, 8));
}

static void qp_states(struct end *a, struct end *b)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_RTS };

	CHECK(post_send(a, 8) == -EINVAL && post_recv(a, 8) == -EINVAL);
	CHECK(ib_modify_qp(a->qp, &attr, IB_QP_STATE) == -EINVAL);
	connect(a, b);
	attr.qp_state = IB_QPS_ERR;
	CHECK(!post_recv(a, 8) && !ib_modify_qp(a->qp, &attr, IB_QP_STATE));
	CHECK(received(a) == IB_WC_WR_FLUSH_ERR);
	CHECK(!post_send(a, 8) && sent(a) == IB_WC_WR_FLUSH_ERR);
}

static void wrong_pkey(struct end *a, struct end *b)
{
	a->attr.pkey_index = 1;
	a->attr.timeout = SHORT_TIMEOUT;
	connect(a, b);
	CHECK(!post_recv(b, 8) && !post_send(a, 8));
	CHECK(sent(a) == IB_WC_RETRY_EXC_ERR && quiet(b->recv_cq));
}

const struct test strict_tests[] = {
	{ "a wrong R_Key", wrong_rkey },
	{ "a write past a region's end", past_the_end },
	{ "a read before a region's start", before_the_start },
	{ "a write to a read-only region", read_only_region },
	{ "an empty write to a QP without remote access", closed_qp },
	{ "an L_Key of another PD", other_pd },
	{ "a key invalidated locally", invalidated_locally },
	{ "a key invalidated by a SEND", invalidated_remotely },
	{ "a region registered twice", registered_twice },
	{ "a receive that is too short", receive_too_short },
	{ "full queues", queue_depths },
	{ "QP states", qp_states },
	{ "a wrong P_Key", wrong_pkey },
	{}
};
