// SPDX-License-Identifier: GPL-2.0-only
/*
 * A consumer of ib_mpath that is not storage. It stripes numbered messages over
 * all lanes to a listener that sends each one back, and checks what returns.
 * A migration does not concern it. What a dead lane carried is sent again.
 */
#include <linux/inet.h>
#include <linux/module.h>
#include <rdma/ib_mpath.h>

#define WINDOW		16		/* messages under way */
#define PROBES		4		/* on one lane; they are empty */
#define DEPTH		(WINDOW + PROBES)
#define SIZE		4096

struct buffer {
	struct ib_cqe cqe;
	struct ib_sge sge;
	u64 *words;
};

/* Ours of each lane. Message i is always sent from out[i]. */
struct link {
	struct buffer out[WINDOW];
	struct buffer in[DEPTH];
	struct ib_cqe probe;
	atomic_t probe_events;		/* two are awaited for each probe */
};

struct message {
	u64 number;			/* modulo WINDOW, its place */
	struct ib_mpath_lane *lane;	/* NULL while it waits for one */
	bool sent;
	bool echoed;
};

static char *dest = "";
module_param(dest, charp, 0444);
MODULE_PARM_DESC(dest, "the listener's A.B.C.D:PORT");

static DEFINE_SPINLOCK(lock);		/* all of these */
static struct ib_mpath_group *group;
static struct message messages[WINDOW];
static u64 echoed, resent, damaged;

static int post_send(struct ib_mpath_lane *lane, struct ib_cqe *cqe, struct ib_sge *sge)
{
	struct ib_send_wr wr = {
		.wr_cqe = cqe,
		.sg_list = sge,
		.num_sge = !!sge,
		.opcode = IB_WR_SEND,
		.send_flags = IB_SEND_SIGNALED,
	};

	return ib_post_send(lane->qp, &wr, NULL);
}

static void post_receive(struct ib_mpath_lane *lane, struct buffer *in)
{
	struct ib_recv_wr wr = { .wr_cqe = &in->cqe, .sg_list = &in->sge, .num_sge = 1 };

	ib_dma_sync_single_for_device(lane->device, in->sge.addr, SIZE, DMA_BIDIRECTIONAL);
	if (ib_post_recv(lane->qp, &wr, NULL))
		ib_mpath_lane_fail(lane, "cannot post a receive");
}

static u64 word(u64 number, unsigned int i)
{
	return number ^ (u64)i << 48;
}

static void send(struct message *message, struct ib_mpath_lane *lane)
{
	struct link *link = lane->context;
	struct buffer *out = &link->out[message - messages];
	unsigned int i;

	*message = (struct message){ .number = message->number, .lane = lane };
	ib_dma_sync_single_for_cpu(lane->device, out->sge.addr, SIZE, DMA_BIDIRECTIONAL);
	for (i = 0; i < SIZE / sizeof(u64); i++)
		out->words[i] = word(message->number, i);
	ib_dma_sync_single_for_device(lane->device, out->sge.addr, SIZE, DMA_BIDIRECTIONAL);
	/* Then dead() gets the message back. */
	if (post_send(lane, &out->cqe, &out->sge))
		ib_mpath_lane_fail(lane, "cannot post a message");
}

static void send_waiting(void)
{
	struct ib_mpath_lane *lane;
	struct message *message;

	lockdep_assert_held(&lock);
	rcu_read_lock();
	for (message = messages; group && message < messages + WINDOW; message++) {
		lane = message->lane ? NULL : ib_mpath_pick(group, ~0UL, SIZE);
		if (lane)
			send(message, lane);
	}
	rcu_read_unlock();
}

/* An echo can overtake the send's completion, which frees the place in the queue. */
static void finish(struct message *message)
{
	if (!message->sent || !message->echoed)
		return;
	ib_mpath_done(message->lane, SIZE, true);
	*message = (struct message){ .number = message->number + WINDOW };
	echoed++;
	send_waiting();
}

static void message_sent(struct ib_cq *cq, struct ib_wc *wc)
{
	struct ib_mpath_lane *lane = cq->cq_context;
	struct link *link = lane->context;
	struct message *message = &messages[container_of(wc->wr_cqe, struct buffer, cqe) -
					    link->out];

	if (wc->status != IB_WC_SUCCESS) {
		ib_mpath_lane_fail(lane, "send: %s", ib_wc_status_msg(wc->status));
		return;
	}
	spin_lock_bh(&lock);
	message->sent = true;
	finish(message);
	spin_unlock_bh(&lock);
}

static void take_echo(struct ib_mpath_lane *lane, const u64 *words, u32 len)
{
	struct message *message = &messages[words[0] % WINDOW];
	unsigned int i;
	bool good;

	spin_lock_bh(&lock);
	good = len == SIZE && message->lane == lane && !message->echoed;
	for (i = 0; good && i < SIZE / sizeof(u64); i++)
		good = words[i] == word(message->number, i);
	if (good) {
		message->echoed = true;
		finish(message);
	} else {
		damaged++;
		ib_mpath_lane_fail(lane, "the echo is of no message of this lane");
	}
	spin_unlock_bh(&lock);
}

static void received(struct ib_cq *cq, struct ib_wc *wc)
{
	struct buffer *in = container_of(wc->wr_cqe, struct buffer, cqe);
	struct ib_mpath_lane *lane = cq->cq_context;
	struct link *link = lane->context;

	if (wc->status != IB_WC_SUCCESS) {
		ib_mpath_lane_fail(lane, "receive: %s", ib_wc_status_msg(wc->status));
		return;
	}
	ib_mpath_replied(lane);
	ib_dma_sync_single_for_cpu(lane->device, in->sge.addr, SIZE, DMA_BIDIRECTIONAL);
	if (wc->byte_len)
		take_echo(lane, in->words, wc->byte_len);
	else if (atomic_add_unless(&link->probe_events, -1, 0))
		ib_mpath_answered(lane);
	post_receive(lane, in);
}

static void probe_sent(struct ib_cq *cq, struct ib_wc *wc)
{
	struct ib_mpath_lane *lane = cq->cq_context;
	struct link *link = lane->context;

	if (wc->status != IB_WC_SUCCESS) {
		ib_mpath_lane_fail(lane, "probe: %s", ib_wc_status_msg(wc->status));
		return;
	}
	atomic_dec(&link->probe_events);
	ib_mpath_acked(lane);
}

static int probe(struct ib_mpath_lane *lane, bool urgent)
{
	struct link *link = lane->context;

	/* At worst, each awaited event belongs to a probe of its own. */
	if (atomic_read(&link->probe_events) >= PROBES - !urgent * 2)
		return -EBUSY;
	atomic_add(2, &link->probe_events);
	return post_send(lane, &link->probe, NULL);
}

static void free_buffers(struct ib_mpath_lane *lane, struct buffer *buffer, unsigned int count)
{
	for (; count--; buffer++) {
		if (buffer->sge.length)
			ib_dma_unmap_single(lane->device, buffer->sge.addr, SIZE,
					    DMA_BIDIRECTIONAL);
		kfree(buffer->words);
	}
}

static bool make_buffers(struct ib_mpath_lane *lane, struct buffer *buffer, unsigned int count,
			 void (*done)(struct ib_cq *cq, struct ib_wc *wc))
{
	u64 addr;

	for (; count--; buffer++) {
		buffer->cqe.done = done;
		buffer->words = kzalloc(SIZE, GFP_KERNEL);
		if (!buffer->words)
			return false;
		addr = ib_dma_map_single(lane->device, buffer->words, SIZE, DMA_BIDIRECTIONAL);
		if (ib_dma_mapping_error(lane->device, addr))
			return false;
		buffer->sge = (struct ib_sge){ addr, SIZE, lane->pd->local_dma_lkey };
	}
	return true;
}

static void free_link(struct ib_mpath_lane *lane)
{
	struct link *link = lane->context;

	free_buffers(lane, link->out, WINDOW);
	free_buffers(lane, link->in, DEPTH);
	kfree(link);
}

static int prepare(void *context, struct ib_mpath_lane *lane, struct ib_mpath_login *login,
		   struct ib_mpath_why *why)
{
	struct link *link = kzalloc(sizeof(*link), GFP_KERNEL);

	if (!link)
		return ib_mpath_refuse(why, "out of memory");
	lane->context = link;
	link->probe.done = probe_sent;
	if (make_buffers(lane, link->out, WINDOW, message_sent) &&
	    make_buffers(lane, link->in, DEPTH, received))
		return 0;
	free_link(lane);
	return ib_mpath_refuse(why, "out of memory");
}

static int connected(struct ib_mpath_lane *lane, const void *data, size_t len,
		     struct ib_mpath_why *why)
{
	struct link *link = lane->context;
	unsigned int i;

	for (i = 0; i < DEPTH; i++)
		post_receive(lane, &link->in[i]);
	ib_mpath_lane_ready(lane);
	return 0;
}

static bool rejected(struct ib_mpath_lane *lane, const void *data, size_t len,
		     struct ib_mpath_why *why)
{
	ib_mpath_refuse(why, "the listener refused");
	return true;
}

/* The listener may have had these already. A real protocol would tell by their numbers. */
static void dead(struct ib_mpath_lane *lane)
{
	struct message *message;

	spin_lock_bh(&lock);
	for (message = messages; message < messages + WINDOW; message++) {
		if (message->lane != lane)
			continue;
		ib_mpath_done(lane, SIZE, false);
		message->lane = NULL;
		resent++;
	}
	send_waiting();
	spin_unlock_bh(&lock);
	free_link(lane);
}

static void changed(void *context)
{
	spin_lock_bh(&lock);
	send_waiting();
	spin_unlock_bh(&lock);
}

static void stop(void *context)
{
	struct ib_mpath_group *last;

	spin_lock_bh(&lock);
	last = group;
	group = NULL;
	spin_unlock_bh(&lock);
	if (last)
		ib_mpath_destroy(last);
}

static ssize_t messages_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%llu echoed %llu resent %llu damaged\n", READ_ONCE(echoed),
			  READ_ONCE(resent), READ_ONCE(damaged));
}
static DEVICE_ATTR_RO(messages);

static const struct attribute_group attrs = {
	.attrs = (struct attribute *[]){ &dev_attr_messages.attr, NULL },
};

static const struct ib_mpath_ops ops = {
	.name = "example",
	.owner = THIS_MODULE,
	.cap = { .max_send_wr = DEPTH, .max_recv_wr = DEPTH, .max_send_sge = 1,
		 .max_recv_sge = 1 },
	.attrs = &attrs,
	.prepare = prepare,
	.connected = connected,
	.rejected = rejected,
	.probe = probe,
	.dead = dead,
	.changed = changed,
	.remove = stop,
};

static int parse_dest(struct ib_mpath_endpoint *endpoint, struct ib_mpath_why *why)
{
	struct sockaddr_in *in = &endpoint->dest.in;
	const char *end;
	u16 port;

	if (!in4_pton(dest, -1, (u8 *)&in->sin_addr, ':', &end) || *end != ':' ||
	    kstrtou16(end + 1, 10, &port))
		return ib_mpath_refuse(why, "dest takes A.B.C.D:PORT");
	in->sin_family = AF_INET;
	in->sin_port = htons(port);
	return rdma_ip2gid(&endpoint->dest.sa, &endpoint->gid);
}

static int __init sender_init(void)
{
	static struct ib_mpath_endpoint endpoint = { .data = "" };
	struct ib_mpath_config config;
	struct ib_mpath_group *new;
	struct ib_mpath_why why;
	int err, i;

	for (i = 0; i < WINDOW; i++)
		messages[i].number = i;
	ib_mpath_config_init(&config, &ops);
	new = ib_mpath_create(&ops, NULL, "example", &config);
	if (IS_ERR(new))
		return PTR_ERR(new);
	spin_lock_bh(&lock);
	group = new;
	spin_unlock_bh(&lock);

	err = parse_dest(&endpoint, &why) ?: ib_mpath_add_endpoint(new, &endpoint, &why);
	if (err) {
		pr_err("example_sender: %s\n", why.text);
		stop(NULL);
	}
	return err;
}

static void __exit sender_exit(void)
{
	stop(NULL);
}

module_init(sender_init);
module_exit(sender_exit);
MODULE_DESCRIPTION("An example consumer of ib_mpath");
MODULE_LICENSE("GPL");
