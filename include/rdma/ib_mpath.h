/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The consumer API of ib_mpath.
 *
 * A consumer makes a group and adds endpoints to it. The core finds paths,
 * connects lanes, watches them and migrates them. It owns each lane's PD, CQ
 * and QP; the consumer owns buffers and MRs, and posts directly.
 */
#ifndef IB_MPATH_H
#define IB_MPATH_H

#include <linux/in.h>
#include <linux/in6.h>
#include <rdma/ib_cm.h>
#include <rdma/ib_verbs.h>

#define IB_MPATH_MAX_LANES	16
/* Make-before-break needs room for a successor to every lane. */
#define IB_MPATH_LANE_INDEXES	(2 * IB_MPATH_MAX_LANES)
#define IB_MPATH_MAX_ENDPOINTS	16
#define IB_MPATH_MAX_TUNABLES	20
#define IB_MPATH_NAME_SIZE	224
#define IB_MPATH_PORTS_SIZE	512

struct ib_mpath_group;
struct ib_mpath_private_ops;

/**
 * struct ib_mpath_why - the cause of a refusal, for a person to read
 * @text: one line, without its newline
 * @code: a word for programs, or empty. ib_mpath_refuse() clears it
 * @status: the protocol's own number for the cause, or 0; likewise
 */
struct ib_mpath_why {
	char text[160];
	char code[16];
	u16 status;
};

__printf(2, 3) int ib_mpath_refuse(struct ib_mpath_why *why, const char *fmt, ...);

/**
 * struct ib_mpath_config - all the settings of a group
 * @value: by tunable number
 * @ports: the local ports that it may use
 */
struct ib_mpath_config {
	u32 value[IB_MPATH_MAX_TUNABLES];
	char ports[IB_MPATH_PORTS_SIZE];
};

/**
 * union ib_mpath_address - an IP address and port. Its unused bytes are zero.
 * @sa: its family is AF_UNSPEC if there is no address
 * @in: for AF_INET
 * @in6: for AF_INET6
 */
union ib_mpath_address {
	struct sockaddr sa;
	struct sockaddr_in in;
	struct sockaddr_in6 in6;
};

/**
 * struct ib_mpath_endpoint - one way into a target: by GID, or by IP to an rdma_cm listener
 * @gid: the target's port. Beside a @dest, that address as rdma_ip2gid() gives it
 * @service_id: the service that listens there
 * @pkey: the partition
 * @data: what else the consumer needs to log in; the core keeps a copy
 * @data_len: its size
 * @dest: the target's IP address and port, if it goes by one. Logins then have 56 bytes
 * @source: the local address to use for that; without one, every port that reaches it is used
 * @label: what @data leads to, as printable text. If there is one, it tells endpoints
 *	apart in place of @data, which can then be changed and may be secret
 */
struct ib_mpath_endpoint {
	union ib_gid gid;
	__be64 service_id;
	u16 pkey;
	const void *data;
	size_t data_len;
	union ib_mpath_address dest;
	union ib_mpath_address source;
	char label[2 * IB_MPATH_NAME_SIZE];
};

/**
 * struct ib_mpath_lane - one RC connection, as its consumer sees it
 * @device: the adapter
 * @pd: the lane's own protection domain, so that its keys die with it
 * @qp: its queue pair. Both queues share one CQ, which has this structure as its
 *	cq_context. Its handlers run one at a time, with softirqs off
 * @context: for the consumer
 * @endpoint: where it leads
 * @index: its bit in lane masks; used again after &ib_mpath_ops.dead
 * @id: its number in logs and sysfs; never used again
 * @iwarp: it runs over TCP, where a send's completion does not show that it arrived
 */
struct ib_mpath_lane {
	struct ib_device *device;
	struct ib_pd *pd;
	struct ib_qp *qp;
	void *context;
	const struct ib_mpath_endpoint *endpoint;
	unsigned int index;
	unsigned int id;
	bool iwarp;
	/* private: written by the lane's completion handlers, read by the watchdog */
	unsigned int replies;
	unsigned int acks;
	unsigned int answers;
	u64 acked_ns;
	u64 answered_ns;
};

/**
 * struct ib_mpath_login - the private data of a connection request
 * @data: its bytes
 * @len: how many
 */
struct ib_mpath_login {
	u8 data[IB_CM_REQ_PRIVATE_DATA_SIZE] __aligned(8);
	u8 len;
};

/**
 * struct ib_mpath_ops - what a consumer supplies. Every callback may sleep.
 * @name: the protocol
 * @owner: the module that holds the callbacks
 * @cap: the size of each lane's queues. An adapter may give fewer SGEs
 * @attrs: more files for the group's directory; the device's drvdata is the context
 * @recognises: not every target bears a migration, so the consumer calls
 *	ib_mpath_lane_recognised() for each lane. Otherwise all lanes are armed
 * @prepare: a lane has its QP: allocate for it and fill in the login. Like @dead,
 *	it may run beside other lanes' callbacks
 * @connected: the target accepted, with this private data: post receives, and
 *	call ib_mpath_lane_ready() once the lane may carry I/O
 * @rejected: the target refused, with this private data: say why, and return
 *	whether an alternate that the target cannot load could be the cause
 * @probe: send something that the target answers without touching storage. Call
 *	ib_mpath_acked() when the send completes, and ib_mpath_answered() for the
 *	reply. Keep room for one probe that is @urgent, and return -EBUSY when
 *	there is no room; or -EAGAIN, for seconds at most, if that is not the target's fault
 * @dead: follows each @prepare that succeeded. The QP and CQ are gone, and no
 *	completion handler or picker still uses the lane. Call ib_mpath_done() for
 *	all that it had outstanding, and free what hangs on its PD
 * @changed: the stripe set or a setting has changed
 * @remove: the admin deleted the group: finish up and call ib_mpath_destroy()
 * @may_remove: before @remove, unless the admin forces it: return false, and say why, if
 *	something would be lost. Optional
 */
struct ib_mpath_ops {
	const char *name;
	struct module *owner;
	struct ib_qp_cap cap;
	const struct attribute_group *attrs;
	bool recognises;

	int (*prepare)(void *context, struct ib_mpath_lane *lane, struct ib_mpath_login *login,
		       struct ib_mpath_why *why);
	int (*connected)(struct ib_mpath_lane *lane, const void *data, size_t len,
			 struct ib_mpath_why *why);
	bool (*rejected)(struct ib_mpath_lane *lane, const void *data, size_t len,
			 struct ib_mpath_why *why);
	int (*probe)(struct ib_mpath_lane *lane, bool urgent);
	void (*dead)(struct ib_mpath_lane *lane);
	void (*changed)(void *context);
	void (*remove)(void *context);
	bool (*may_remove)(void *context, struct ib_mpath_why *why);

	/* private: for ib_mpath's own modules */
	const struct ib_mpath_private_ops *private;
};

void ib_mpath_config_init(struct ib_mpath_config *config, const struct ib_mpath_ops *ops);
int ib_mpath_config_set(struct ib_mpath_config *config, const struct ib_mpath_ops *ops,
			const char *name, const char *text, struct ib_mpath_why *why);

struct ib_mpath_group *ib_mpath_create(const struct ib_mpath_ops *ops, void *context,
				       const char *name, const struct ib_mpath_config *config);
void ib_mpath_destroy(struct ib_mpath_group *group);
int ib_mpath_add_endpoint(struct ib_mpath_group *group, const struct ib_mpath_endpoint *endpoint,
			  struct ib_mpath_why *why);
int ib_mpath_remove_endpoint(struct ib_mpath_group *group, const struct ib_mpath_endpoint *endpoint,
			     struct ib_mpath_why *why);
struct device *ib_mpath_device(struct ib_mpath_group *group);

struct ib_mpath_lane *ib_mpath_pick(struct ib_mpath_group *group, unsigned long allowed, u32 bytes);
bool ib_mpath_claim(struct ib_mpath_lane *lane, u32 bytes);
void ib_mpath_done(struct ib_mpath_lane *lane, u32 bytes, bool moved);

void ib_mpath_lane_recognised(struct ib_mpath_lane *lane, const char *objection);
void ib_mpath_lane_ready(struct ib_mpath_lane *lane);
__printf(2, 3) void ib_mpath_lane_fail(struct ib_mpath_lane *lane, const char *fmt, ...);

/**
 * ib_mpath_replied() - note a message from the target; from a completion handler
 * @lane: where it arrived
 */
static inline void ib_mpath_replied(struct ib_mpath_lane *lane)
{
	WRITE_ONCE(lane->replies, lane->replies + 1);
}

/**
 * ib_mpath_acked() - note that a probe's send completed; from a completion handler
 * @lane: where it was sent
 */
static inline void ib_mpath_acked(struct ib_mpath_lane *lane)
{
	WRITE_ONCE(lane->acked_ns, ktime_get_ns());
	WRITE_ONCE(lane->acks, lane->acks + 1);
}

/**
 * ib_mpath_answered() - note that a reply was to a probe; from a completion handler
 * @lane: where it arrived
 */
static inline void ib_mpath_answered(struct ib_mpath_lane *lane)
{
	WRITE_ONCE(lane->answered_ns, ktime_get_ns());
	/* Pairs with the watchdog, which reads the time. */
	smp_store_release(&lane->answers, lane->answers + 1);
}

#endif /* IB_MPATH_H */
