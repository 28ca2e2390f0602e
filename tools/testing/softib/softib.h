/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * softib: a software InfiniBand fabric, for tests.
 *
 * Unless it is detained or delayed, a packet points into its sender's memory, crosses
 * the fabric in one call, and is copied once, into its receiver's memory. A
 * receiver never answers from inside that call: it notes what it owes and
 * waits for its turn in the engine.
 *
 * softib_lock guards every field here that changes. Functions expect it held,
 * except verbs and those marked "sleeps".
 */
#ifndef SOFTIB_H
#define SOFTIB_H

#include <linux/timerqueue.h>
#include <linux/uio.h>
#include <linux/xarray.h>
#include <rdma/ib_mad.h>
#include <rdma/ib_smi.h>
#include <rdma/ib_verbs.h>

#include "compat.h"

#define SOFTIB_MAX_PORTS	254
#define SOFTIB_MAX_HOPS		64
#define SOFTIB_LIDS		0xc000	/* unicast; multicast LIDs follow */
#define SOFTIB_MLIDS		512
#define SOFTIB_PKEYS		32
#define SOFTIB_MTU		4096
#define SOFTIB_MAX_MSG		BIT(30)
#define SOFTIB_MAX_READ_SGE	30
#define SOFTIB_MAX_CQE		(BIT(22) - 1)
#define SOFTIB_MAX_READS	16
#define SOFTIB_MAX_ID		0xfffffe	/* of a QP or an MR */
#define SOFTIB_RESERVED_LKEY	0x100		/* with IBK_LOCAL_DMA_LKEY */
#define SOFTIB_ALL_PPM		1000000
#define SOFTIB_MAX_DELAY_US	1000000

/* An ACK that was not asked for waits this long, to cover later packets too. */
#define SOFTIB_ACK_DELAY_NS	(250 * NSEC_PER_USEC)

enum softib_habit {
	SOFTIB_ACK_DELAY,	/* as advertised: 4.096 us times two to this power */
	SOFTIB_ACK_FLOOR_MS,
	SOFTIB_AFFINITY,	/* a mask of the CPUs for its next CQs; 0: all */
	SOFTIB_COMMAND_MS,
	SOFTIB_DMA,		/* its next device maps through the DMA API */
	SOFTIB_FENCE,
	SOFTIB_HANG,
	SOFTIB_MIGRATION,
	SOFTIB_PATH_BITS,	/* query_ah() returns them */
	SOFTIB_REFUSALS,	/* this many more changes of a QP find the reserves empty */
	SOFTIB_REUSE,		/* a new QP or MR gets the lowest free number */
	SOFTIB_VIRTUAL,		/* its next device is a virtual function */
	SOFTIB_HABITS
};

/* Which requests wait until all before them are complete. */
enum { SOFTIB_FENCE_NONE, SOFTIB_FENCE_REG, SOFTIB_FENCE_ALL };

enum { SOFTIB_MIGRATES, SOFTIB_CLAIMS_TO_MIGRATE, SOFTIB_IGNORES_MIGRATION };

struct softib_adapter {
	const char *name;
	const char *board_id;
	enum rdma_driver_id driver;
	struct ib_device_attr limits;	/* those that differ between kinds */
	u32 habits[SOFTIB_HABITS];
};

enum softib_fault {
	SOFTIB_CUT		= BIT(0),
	SOFTIB_BLACKHOLE	= BIT(1),
	SOFTIB_MUTE		= BIT(2),	/* loses only what it sends */
};

struct softib_port {
	struct softib_node *node;
	struct softib_port *peer;
	struct softib_node *blame;	/* whose fault loses what is sent here */
	enum ib_port_state state;
	u16 lid;
	u8 lmc;
	u8 num;
	u8 faults;
	bool disabled;			/* by a management datagram */
	u32 loss_ppm;			/* put on this port; on port 0, on the node */
	u32 mtu;			/* of its link, in bytes */
	u32 mbit;			/* 0: unlimited */
	u32 delay_us;
	u64 busy_until;
	u64 guid;
	struct softib_qp *mad_qp[2];
	struct ib_port_info info;	/* but for state, lid and lmc */
	__be16 pkeys[SOFTIB_PKEYS];
};

struct softib_switch {
	u16 lft_top;
	u8 life_time;
	bool port_changed;
	bool trap_pending;
	u64 trap_tid;
	u64 flood_seen;			/* the last multicast that came by */
	struct softib_port *flood_in;
	struct list_head flood_entry;
	__be16 mft[SOFTIB_MLIDS][16];
	u8 lft[SOFTIB_LIDS];
};

/* What a real adapter would be busy with, on RC QPs and their CQs. */
struct softib_work {
	u64 send_wrs;
	u64 send_doorbells;
	u64 recv_doorbells;
	u64 completions;
	u64 interrupts;
	u64 registrations;
	u64 invalidations;
};

struct softib_node {
	struct list_head entry;
	struct softib_switch *sw;	/* NULL on an adapter */
	struct softib_dev *dev;		/* from before registration to after its end */
	u64 guid;
	u64 sys_guid;
	u64 card_guid;			/* not 0: the node is one port of that card */
	u8 card_port;
	const struct softib_adapter *adapter;
	u32 habits[SOFTIB_HABITS];	/* verbs read them without the lock */
	atomic_t hung;			/* commands that wait for a hang to end */
	u32 vendor_id;
	u16 device_id;
	u8 nports;
	u8 faults;
	bool registered;
	bool no_apm;
	bool mismatch;
	bool detains;
	struct list_head detained;	/* the RC packets that it has sent meanwhile */
	u32 spoil;			/* one in so many posts and mappings fails; 0: none */
	u32 unspoiled;
	u64 bytes;
	u64 drops;
	struct softib_work work;
	char name[16];			/* of its device; empty if it has none */
	char desc[IB_DEVICE_NODE_DESC_MAX + 1];
	struct softib_port ports[];	/* by number; 0 is a switch's own */
};

struct softib_dev {
	struct ib_device ib;
	struct softib_node *node;
	struct platform_device *bus;	/* NULL: a bus address is a kernel address */
	bool virtual;
	struct xarray qps;
	struct xarray mrs;
	u32 next_qpn;
	u32 next_mr;
	u8 next_variant;		/* the low byte of a reused key */
	struct list_head rc_qps;
	struct list_head memberships;
	struct list_head translations;	/* of an mlx4 virtual function's connection IDs */
	u32 last_wire_id;
	bool paused;
	struct list_head paused_cqs;	/* their interrupts wait for the pause to end */
};

struct softib_pd {
	struct ib_pd ib;
};

struct softib_ah {
	struct ib_ah ib;
	struct rdma_ah_attr attr;
};

struct softib_cqe {
	struct ib_wc wc;
	struct softib_queue *queue;
	u32 index;
};

struct softib_cq {
	struct ib_cq ib;
	struct softib_cqe *ring;
	u32 mask;
	u32 head;
	u32 tail;
	u32 vector;
	enum ib_cq_notify_flags armed;
	struct softib_work *work;	/* NULL until an RC QP uses it */
	bool overrun;
	bool overrun_told;
	unsigned int in_handler;
	struct list_head irq_entry;
};

struct softib_wqe {
	u64 wr_id;
	enum ib_wr_opcode opcode;
	enum ib_wc_status status;	/* a local error, reported in order */
	u32 length;
	u32 psn;
	u32 packets;			/* 0 for a memory operation */
	u8 flags;
	bool executed;			/* memory operations are not retried */
	__be32 imm;
	u32 key;			/* to access, register or invalidate */
	u64 addr;
	union {
		struct {
			u64 length;
			u32 page_size;
			int access;
		} reg;
		struct {
			struct rdma_ah_attr av;
			u32 qpn;
			u32 qkey;
			u16 pkey_index;
		} ud;
	};
	struct ib_sge sge[];
};

/* As on an adapter, a slot is free only once a completion has been polled. */
struct softib_queue {
	void *ring;
	u32 stride;
	u32 mask;
	u32 head;			/* next to post */
	u32 tail;			/* next to complete */
	u32 polled;
};

struct softib_path {
	struct rdma_ah_attr av;
	struct softib_port *port;	/* NULL: not loaded */
	u16 pkey_index;
	u8 timeout;
};

/* Requests come first. */
enum softib_op {
	SOFTIB_SEND,
	SOFTIB_WRITE,
	SOFTIB_READ,
	SOFTIB_READ_DATA,
	SOFTIB_ACK,
	SOFTIB_NAK_SEQUENCE,
	SOFTIB_NAK_RNR,
	SOFTIB_NAK_INVALID,
	SOFTIB_NAK_ACCESS,
	SOFTIB_NAK_OPERATION,
	SOFTIB_DATAGRAM,
};

struct softib_requester {
	u32 next;			/* index of the request being sent */
	u32 post_psn;			/* for the next request posted */
	u32 send_psn;
	u32 fresh_psn;			/* the first never sent */
	u32 unacked_psn;
	u8 reads;			/* between sq.tail and next */
	u8 retries;
	u8 rnr_retries;
	bool rewound;			/* and nothing was acknowledged since */
	bool overdue;
	u64 ack_deadline;		/* 0: none */
	u64 rnr_until;
};

struct softib_read {
	u64 addr;
	u32 key;
	u32 length;
	u32 psn;
};

struct softib_responder {
	u32 psn;			/* expected next */
	bool gap_told;
	bool in_message;
	enum softib_op op;		/* of that message */
	u32 offset;
	u32 length;
	u32 key;
	u64 addr;
	enum softib_op answer;		/* owed at answer_due */
	u64 answer_due;			/* 0: nothing is owed */
	u32 read_head;
	u32 read_tail;
	struct softib_read reads[SOFTIB_MAX_READS];
};

struct softib_qp {
	struct ib_qp ib;
	struct softib_dev *dev;
	struct list_head entry;		/* in dev->rc_qps */
	struct ib_qp_cap cap;
	bool signal_all;
	struct softib_queue sq;
	struct softib_queue rq;

	struct list_head ready_entry;
	struct list_head event_entry;
	struct list_head established_entry;
	struct timerqueue_node timer;
	u64 last_arrival;		/* of its delayed packets */
	unsigned long events;
	unsigned int in_handler;

	struct_group(context,		/* cleared by a reset */
		enum ib_qp_state state;
		enum ib_mig_state mig_state;
		struct softib_path path;
		struct softib_path alt;
		struct softib_path claimed;	/* by a migration that moved nothing */
		enum ib_mtu path_mtu;
		u32 mtu;
		u32 dest_qpn;
		u32 qkey;
		int access;
		u8 max_rd_atomic;
		u8 max_dest_rd_atomic;
		u8 retry_cnt;
		u8 rnr_retry;
		u8 min_rnr_timer;
		bool established;
		bool mig_error_told;
		bool reads_first;
		u32 paid;		/* bytes of link time reserved */
		u64 paid_at;		/* when that time is over */
		struct softib_requester req;
		struct softib_responder resp;
	);
};

/* At most an MTU of memory. A region with gaps may give each byte its own piece. */
struct softib_span {
	unsigned int count;
	struct kvec vec[SOFTIB_MTU];
};

struct softib_packet {
	enum softib_op op;
	u16 slid;
	u16 dlid;
	u16 pkey;
	u8 sl;
	u8 rnr_timer;
	u32 src_qpn;
	u32 dest_qpn;
	u32 psn;
	bool first;
	bool last;
	bool ack_req;
	bool solicited;
	bool mig_req;
	bool mismatch;			/* fails the receiver's check of its alternate */
	u8 wc_flags;			/* IB_WC_WITH_IMM, IB_WC_WITH_INVALIDATE */
	__be32 imm;
	u32 key;			/* R_Key or Q_Key */
	u32 dma_length;
	u64 addr;
	struct ib_grh *grh;
	u32 length;
	const struct kvec *data;
};

#define to_dev(p)	container_of(p, struct softib_dev, ib)
#define to_ah(p)	container_of(p, struct softib_ah, ib)
#define to_cq(p)	container_of(p, struct softib_cq, ib)
#define to_qp(p)	container_of(p, struct softib_qp, ib)

static inline struct softib_wqe *softib_wqe(const struct softib_queue *q, u32 index)
{
	return q->ring + (size_t)(index & q->mask) * q->stride;
}

static inline u32 softib_habit(const struct softib_node *node, enum softib_habit habit)
{
	return READ_ONCE(node->habits[habit]);
}

static inline u32 psn_add(u32 psn, u32 n)
{
	return (psn + n) & 0xffffff;
}

static inline s32 psn_diff(u32 a, u32 b)
{
	return sign_extend32(a - b, 23);
}

static inline u32 softib_packets(const struct softib_qp *qp, u32 length)
{
	return length ? DIV_ROUND_UP(length, qp->mtu) : 1;
}

static inline u8 softib_path_bits(const struct softib_port *port, u16 lid)
{
	return lid & (BIT(port->lmc) - 1);
}

static inline bool softib_owns_lid(const struct softib_port *port, u16 lid)
{
	return port->lid && lid >> port->lmc == port->lid >> port->lmc;
}

static inline u16 softib_slid(const struct softib_port *port, const struct rdma_ah_attr *av)
{
	return port->lid | softib_path_bits(port, rdma_ah_get_path_bits(av));
}

/* The same partition, and not two limited members. */
static inline bool softib_pkey_match(u16 a, u16 b)
{
	return (a & 0x7fff) && !((a ^ b) & 0x7fff) && ((a | b) & 0x8000);
}

/* adapter.c */
extern const struct softib_adapter softib_plain;
extern const struct ib_device_ops softib_card_ops;
bool softib_set_adapter(struct softib_node *node, const char *name);

/* apm.c */
void softib_migrate(struct softib_qp *qp);
void softib_migrate_all(struct softib_dev *dev);
bool softib_path_accepts(struct softib_qp *qp, struct softib_port *port,
			 const struct softib_packet *pkt);

/* cq.c */
extern const struct ib_device_ops softib_cq_ops;
void softib_cq_push(struct ib_cq *ibcq, struct softib_queue *queue, const struct ib_wc *wc,
		    bool solicited);
void softib_cq_purge(struct ib_cq *ibcq, const struct softib_qp *qp);

/* device.c */
extern unsigned int softib_virtual_devices;
int softib_device_add(struct softib_node *node);	/* sleeps */
int softib_device_remove(struct softib_node *node);	/* sleeps */
void softib_port_event(struct softib_port *port, enum ib_event_type type);
bool softib_av_valid(struct softib_dev *dev, const struct rdma_ah_attr *av);

/* engine.c */
extern spinlock_t softib_lock;
extern u64 softib_now;			/* when the engine's slice began */
void softib_wake(struct softib_qp *qp);
void softib_wake_at(struct softib_qp *qp, u64 when);
void softib_qp_event(struct softib_qp *qp, enum ib_event_type type);
void softib_interrupt(struct softib_cq *cq);
void softib_pause(struct softib_dev *dev, bool paused);
void softib_engine_forget(struct softib_qp *qp);
void softib_wait_handler(const unsigned int *in_handler);	/* sleeps */
void softib_engine_init(void);		/* sleeps */
void softib_engine_exit(void);		/* sleeps */

/* forward.c */
void softib_seed(u32 seed);
struct softib_port *softib_cross(struct softib_port *out, const struct softib_packet *pkt);
struct softib_port *softib_route(struct softib_port *from, const struct softib_packet *pkt);
void softib_flood(struct softib_port *from, const struct softib_packet *pkt);
bool softib_pace(struct softib_qp *qp, const struct rdma_ah_attr *av, u32 length);
void softib_release(struct softib_node *node, bool deliver);
u64 softib_next_arrival(void);
void softib_deliver_delayed(void);
void softib_drop_delayed(void);
void softib_rc_transmit(struct softib_qp *qp, struct softib_packet *pkt);

/* global.c */
void softib_add_grh(struct softib_packet *pkt, struct ib_grh *grh, const struct softib_port *port,
		    const struct rdma_ah_attr *av);
bool softib_gid_accepts(const struct softib_port *port, const struct softib_packet *pkt);
bool softib_grh_matches(const struct rdma_ah_attr *av, const struct softib_packet *pkt);
void softib_mark_virtual_paths(struct ib_sa_mad *mad);

/* habit.c */
int softib_parse_habit(const char *name, const char *word, u32 *value);
void softib_set_habit(struct softib_node *node, enum softib_habit habit, u32 value);
void softib_show_habits(struct seq_file *m, const struct softib_node *node);
void softib_command(struct ib_device *device);			/* sleeps */
void softib_numbering_command(struct ib_device *device);	/* sleeps */

/* mr.c */
extern const struct ib_device_ops softib_mr_ops;
bool softib_mr_allows(struct softib_qp *qp, u32 key, u64 addr, u32 length, int access);
bool softib_span_key(struct softib_span *span, struct softib_qp *qp, u32 key, u64 addr,
		     u32 length, int access);
bool softib_span_wqe(struct softib_span *span, struct softib_qp *qp,
		     const struct softib_wqe *wqe, u32 offset, u32 length, int access);
void softib_copy(const struct softib_span *to, const struct kvec *from);
bool softib_scatter(struct softib_qp *qp, const struct softib_wqe *wqe, u32 offset,
		    const struct kvec *from, u32 length);
bool softib_mr_register(struct softib_qp *qp, const struct softib_wqe *wqe);
bool softib_mr_invalidate(struct softib_qp *qp, u32 key, bool remote);
extern struct softib_span softib_source, softib_sink;

/* post.c */
bool softib_spoils(struct ib_device *device);
extern const struct ib_device_ops softib_post_ops;
void softib_complete_send(struct softib_qp *qp, enum ib_wc_status status);
void softib_complete_recv(struct softib_qp *qp, struct ib_wc *wc, bool solicited);
void softib_fail_recv(struct softib_qp *qp, enum ib_wc_status status);
void softib_flush(struct softib_qp *qp);
void softib_qp_fail(struct softib_qp *qp);

/* qp.c */
extern const struct ib_device_ops softib_qp_ops;

/* requester.c */
bool softib_request(struct softib_qp *qp);
void softib_requester_timers(struct softib_qp *qp);
void softib_requester_receive(struct softib_qp *qp, const struct softib_packet *pkt);

/* responder.c */
bool softib_send_read_data(struct softib_qp *qp);
void softib_answer(struct softib_qp *qp, bool early);
void softib_responder_receive(struct softib_qp *qp, const struct softib_packet *pkt);

/* sma.c */
void softib_sma_init_port(struct softib_port *port);
bool softib_sma(struct softib_port *in, struct ib_smp *smp);

/* smp.c */
void softib_smp_send(struct softib_port *from, u16 slid, u16 dlid, struct ib_smp *smp);
void softib_trap_link_change(struct softib_node *node);
void softib_traps_stop(void);		/* sleeps */

/* topology.c; the list changes under softib_lock and control.c's semaphore */
extern struct list_head softib_nodes;
extern unsigned int softib_limited_links, softib_delayed_links;
struct softib_node *softib_node_alloc(bool is_switch, u8 nports);	/* sleeps */
void softib_nodes_free(void);		/* sleeps */
void softib_port_set_state(struct softib_port *port, enum ib_port_state state);
u8 softib_phys_state(const struct softib_port *port);
void softib_link_update(struct softib_port *port);
void softib_link_retrain(struct softib_port *port);
void softib_link_set_rate(struct softib_port *port, u32 mbit);
void softib_link_set_delay(struct softib_port *port, u32 us);
void softib_link_set_mtu(struct softib_port *port, enum ib_mtu mtu);
void softib_node_set_guid(struct softib_node *node, u64 guid);
void softib_node_update(struct softib_node *node);

/* tunnel.c */
bool softib_tunnel(struct softib_dev *dev, struct ib_mad_hdr *mad, bool sending);
void softib_tunnel_close(struct softib_dev *dev);

/* ud.c */
extern const struct ib_device_ops softib_ud_ops;
bool softib_ud_send(struct softib_qp *qp);
void softib_leave_groups(struct softib_qp *qp);
void softib_ud_receive(struct softib_port *port, const struct softib_packet *pkt);

/* user.c */
void softib_offer_user_verbs(struct ib_device *ibdev);

#endif
