// SPDX-License-Identifier: GPL-2.0-only
/* RC delivery, and recovery from loss. */
#include "rig.h"

static void large_transfers(struct end *a, struct end *b)
{
	a->attr.path_mtu = IB_MTU_1024;
	b->attr.path_mtu = IB_MTU_1024;
	connect(a, b);
	expose(b, BUFFER, REMOTE);
	CHECK(!post_rdma(a, IB_WR_RDMA_READ, b->mr->rkey, b->mr->iova + 7, BUFFER - 7));
	CHECK(sent(a) == IB_WC_SUCCESS && !memcmp(a->buffer, b->buffer + 7, BUFFER - 7));
	CHECK(rdma(a, b, IB_WR_RDMA_WRITE, BUFFER) == IB_WC_SUCCESS);
	CHECK(!memcmp(a->buffer, b->buffer, BUFFER));
}

static void immediate_data(struct end *a, struct end *b)
{
	struct ib_rdma_wr wr = { .wr.opcode = IB_WR_SEND_WITH_IMM };
	struct ib_wc wc;

	connect(a, b);
	expose(b, SZ_8K, REMOTE);
	wr.wr.ex.imm_data = cpu_to_be32(42);
	CHECK(!post_recv(b, SZ_16K) && !post(a, &wr.wr, a->pd->local_dma_lkey, 9000));
	CHECK(next_wc(b->recv_cq, &wc) == IB_WC_SUCCESS && wc.byte_len == 9000 &&
	      wc.wc_flags & IB_WC_WITH_IMM && wc.ex.imm_data == cpu_to_be32(42));
	CHECK(!memcmp(a->buffer, b->buffer, 9000) && a->buffer[9007] != b->buffer[9007]);

	wr.wr.opcode = IB_WR_RDMA_WRITE_WITH_IMM;
	wr.rkey = b->mr->rkey;
	wr.remote_addr = b->mr->iova;
	CHECK(!post_recv(b, 0) && !post(a, &wr.wr, a->pd->local_dma_lkey, SZ_8K));
	CHECK(next_wc(b->recv_cq, &wc) == IB_WC_SUCCESS && wc.byte_len == SZ_8K &&
	      wc.opcode == IB_WC_RECV_RDMA_WITH_IMM);
}

static void rnr_waits(struct end *a, struct end *b)
{
	connect(a, b);
	CHECK(!post_send(a, 8));
	settle(a);
	CHECK(quiet(a->send_cq) && !post_recv(b, 8));
	CHECK(received(b) == IB_WC_SUCCESS && sent(a) == IB_WC_SUCCESS);
}

static void rnr_exhausted(struct end *a, struct end *b)
{
	a->attr.rnr_retry = 2;
	connect(a, b);
	CHECK(!post_send(a, 8) && sent(a) == IB_WC_RNR_RETRY_EXC_ERR);
	CHECK(query(b)->qp_state == IB_QPS_RTS);
}

static void retries_exhausted(struct end *a, struct end *b)
{
	a->attr.timeout = SHORT_TIMEOUT;
	connect(a, b);
	fabric("mute target");
	CHECK(!post_recv(b, 8) && !post_recv(b, 8) && !post_send(a, 8));
	CHECK(sent(a) == IB_WC_RETRY_EXC_ERR);
	/* It arrived eight times, and was executed once. */
	CHECK(received(b) == IB_WC_SUCCESS && quiet(b->recv_cq));
	fabric("restore target");
}

static void lose_send(struct end *a, const char *fault)
{
	fabric(fault);
	CHECK(!post_send(a, 8));
	settle(a);
	fabric("restore sw0:1");
	fabric("restore sw0:2");
}

static void gap_is_naked(struct end *a, struct end *b)
{
	connect(a, b);
	CHECK(!post_recv(b, 8) && !post_recv(b, 8));
	lose_send(a, "blackhole sw0:1");
	CHECK(quiet(b->recv_cq) && !post_send(a, 8));
	CHECK(sent(a) == IB_WC_SUCCESS && sent(a) == IB_WC_SUCCESS);
}

static void one_nak_per_gap(struct end *a, struct end *b)
{
	connect(a, b);
	CHECK(!post_recv(b, 8));
	lose_send(a, "blackhole sw0:1");
	lose_send(a, "mute target:1");
	CHECK(!post_send(a, 8));
	settle(a);
	CHECK(quiet(b->recv_cq) && quiet(a->send_cq));
}

static void lost_read_data(struct end *a, struct end *b)
{
	connect(a, b);
	expose(b, SZ_16K, REMOTE);
	fabric("mute target");
	CHECK(!post_rdma(a, IB_WR_RDMA_READ, b->mr->rkey, b->mr->iova, SZ_16K));
	settle(a);
	fabric("restore target");
	/* The ACK of a later request gives the loss away. */
	CHECK(quiet(a->send_cq) && !post_rdma(a, IB_WR_RDMA_WRITE, 0, 0, 0));
	CHECK(sent(a) == IB_WC_SUCCESS && sent(a) == IB_WC_SUCCESS);
	CHECK(!memcmp(a->buffer, b->buffer, SZ_16K));
}

static void read_limit_stalls(struct end *a, struct end *b)
{
	int i;

	connect(a, b);
	expose(b, SZ_4K, REMOTE);
	fabric("mute target");
	CHECK(!post_recv(b, 8) && !post_recv(b, 8));
	for (i = 0; i < 3; i++) {
		CHECK(!post_rdma(a, IB_WR_RDMA_READ, b->mr->rkey, b->mr->iova, 8));
		CHECK(!i || !post_send(a, 8));
	}
	/* The SEND behind the second READ passes; that behind the third does not. */
	CHECK(received(b) == IB_WC_SUCCESS);
	settle(a);
	CHECK(quiet(b->recv_cq));
	fabric("restore target");
}

const struct test transport_tests[] = {
	{ "large READs and WRITEs", large_transfers },
	{ "immediate data", immediate_data },
	{ "RNR waits for a receive", rnr_waits },
	{ "RNR retries run out", rnr_exhausted },
	{ "retries run out", retries_exhausted },
	{ "a gap brings a NAK", gap_is_naked },
	{ "one NAK per gap", one_nak_per_gap },
	{ "lost READ data is asked for again", lost_read_data },
	{ "the READ limit stalls the send queue", read_limit_stalls },
	{}
};
