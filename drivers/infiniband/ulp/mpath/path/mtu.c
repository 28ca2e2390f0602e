// SPDX-License-Identifier: GPL-2.0-only
/*
 * A RoCE path with a hop whose MTU is too small passes logins and probes, and loses all
 * data. No target lets us send it a full packet for nothing, so ICMP echoes stand in.
 */
#include <linux/icmp.h>
#include <linux/icmpv6.h>
#include <linux/ip.h>
#include <linux/random.h>
#include <net/sock.h>

#include "path.h"

#define ROCE_OVERHEAD	32	/* BTH, RETH and ICRC; an echo's header is as long as UDP's */
#define ROUNDS		3
#define PATIENCE	(HZ / 10)
#define FULL		0	/* an echo's sequence number; a small one has its round's */

struct pinger {
	struct socket *socket;
	bool v6;
	__be16 id;
	size_t full;
	struct icmphdr *packet;	/* ICMPv6 echoes have the same layout */
};

static int open_socket(struct pinger *p, const struct mpath_addrs *addrs)
{
	union ib_mpath_address source = addrs->source, dest = addrs->dest;
	int err, whole = p->v6 ? IPV6_PMTUDISC_PROBE : IP_PMTUDISC_PROBE;

	err = sock_create_kern(&init_net, dest.sa.sa_family, SOCK_RAW,
			       p->v6 ? IPPROTO_ICMPV6 : IPPROTO_ICMP, &p->socket);
	if (err)
		return err;
	/* Both families have the port here. */
	dest.in.sin_port = 0;
	err = p->socket->ops->setsockopt(p->socket, p->v6 ? SOL_IPV6 : SOL_IP,
					 p->v6 ? IPV6_MTU_DISCOVER : IP_MTU_DISCOVER,
					 KERNEL_SOCKPTR(&whole), sizeof(whole)) ?:
	      kernel_bind(p->socket, &source.sa, sizeof(source)) ?:
	      kernel_connect(p->socket, &dest.sa, sizeof(dest), 0);
	if (err)
		sock_release(p->socket);
	return err;
}

static bool send_echo(struct pinger *p, u16 sequence)
{
	struct kvec vec = { p->packet, sequence == FULL ? p->full : sizeof(*p->packet) };
	struct msghdr msg = { .msg_flags = MSG_DONTWAIT };

	*p->packet = (struct icmphdr){
		.type = p->v6 ? ICMPV6_ECHO_REQUEST : ICMP_ECHO,
		.un.echo = { p->id, htons(sequence) },
	};
	if (!p->v6)
		p->packet->checksum = ip_compute_csum(vec.iov_base, vec.iov_len);
	return kernel_sendmsg(p->socket, &msg, &vec, 1, vec.iov_len) > 0;
}

/* Returns the sequence number of the next reply to us, or -ETIMEDOUT. */
static int await_reply(struct pinger *p, unsigned long until)
{
	u8 head[15 * 4 + sizeof(struct icmphdr)] __aligned(4);
	const struct icmphdr *reply;
	long left;
	int len, at;

	while ((left = until - jiffies) > 0) {
		struct kvec vec = { head, sizeof(head) };
		struct msghdr msg = {};

		WRITE_ONCE(p->socket->sk->sk_rcvtimeo, left);
		len = kernel_recvmsg(p->socket, &msg, &vec, 1, sizeof(head), 0);
		at = len <= 0 || p->v6 ? 0 : ((struct iphdr *)head)->ihl * 4;
		reply = (void *)head + at;
		if (len >= at + (int)sizeof(*reply) && reply->un.echo.id == p->id &&
		    reply->type == (p->v6 ? ICMPV6_ECHO_REPLY : ICMP_ECHOREPLY))
			return ntohs(reply->un.echo.sequence);
	}
	return -ETIMEDOUT;
}

/* Each small echo follows a full one, so its reply shows that the other's is overdue. */
static enum mpath_mtu_check ping(struct pinger *p)
{
	unsigned long until;
	int round, answered;

	for (round = 1; round <= ROUNDS; round++) {
		if (!send_echo(p, FULL) || !send_echo(p, round))
			return MPATH_MTU_UNKNOWN;
		until = jiffies + PATIENCE;
		do {
			answered = await_reply(p, until);
			if (answered <= FULL)
				return answered == FULL ? MPATH_MTU_FULL : MPATH_MTU_UNKNOWN;
		} while (answered != round);
	}
	return await_reply(p, jiffies + PATIENCE) == FULL ? MPATH_MTU_FULL : MPATH_MTU_NARROW;
}

/* Sleeps for 0.4 s at most. */
enum mpath_mtu_check mpath_check_mtu(const struct mpath_addrs *addrs, enum ib_mtu mtu)
{
	struct pinger p = {
		.v6 = addrs->dest.sa.sa_family == AF_INET6,
		.id = htons(get_random_u16()),
		.full = sizeof(*p.packet) + ROCE_OVERHEAD + max(ib_mtu_enum_to_int(mtu), 0),
	};
	enum mpath_mtu_check result = MPATH_MTU_UNKNOWN;

	p.packet = kzalloc(p.full, GFP_KERNEL);
	if (p.packet && !open_socket(&p, addrs)) {
		result = ping(&p);
		sock_release(p.socket);
	}
	kfree(p.packet);
	return result;
}
