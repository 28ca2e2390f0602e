// SPDX-License-Identifier: GPL-2.0-only
/*
 * An endpoint that is an IP address: from which local address does this port reach
 * it, and on InfiniBand, which GID has it now?
 */
#include <linux/inetdevice.h>
#include <net/addrconf.h>
#include <net/arp.h>
#include <net/ip6_route.h>
#include <net/route.h>
#include <rdma/rdma_cm.h>

#include "path.h"

#define PENDING		1
#define MAX_SOURCES	16

struct sources {
	unsigned int nr;
	union ib_mpath_address address[MAX_SOURCES];
};

/* Two ports are often on one subnet, and the routing table names only the first. */
static bool source_v4(struct net_device *dev, __be32 dest, struct sockaddr_in *source)
{
	struct in_device *in_dev = __in_dev_get_rcu(dev);
	struct flowi4 flow = { .daddr = dest };
	const struct in_ifaddr *ifa;
	struct rtable *route;
	bool routed;

	if (!in_dev)
		return false;
	source->sin_family = AF_INET;
	in_dev_for_each_ifa_rcu(ifa, in_dev) {
		source->sin_addr.s_addr = ifa->ifa_local;
		if (ifa->ifa_local != dest && inet_ifa_match(dest, ifa))
			return true;
		flow.saddr = flow.saddr ?: ifa->ifa_local;
	}
	source->sin_addr.s_addr = flow.saddr;
	route = flow.saddr ? ip_route_output_key(&init_net, &flow) : NULL;
	if (IS_ERR_OR_NULL(route))
		return false;
	routed = route->dst.dev == dev;
	ip_rt_put(route);
	return routed;
}

static bool source_v6(struct net_device *dev, const struct sockaddr_in6 *dest,
		      struct sockaddr_in6 *source)
{
	struct flowi6 flow = { .daddr = dest->sin6_addr };
	struct dst_entry *route;
	bool routed;

	if ((dest->sin6_scope_id && dest->sin6_scope_id != dev->ifindex) ||
	    ipv6_dev_get_saddr(&init_net, dev, &flow.daddr, 0, &flow.saddr) ||
	    !ipv6_chk_addr(&init_net, &flow.saddr, dev, true) ||
	    ipv6_addr_equal(&flow.saddr, &flow.daddr))
		return false;
	source->sin6_family = AF_INET6;
	source->sin6_addr = flow.saddr;
	source->sin6_scope_id = dest->sin6_scope_id;
	if (ipv6_chk_prefix(&flow.daddr, dev))
		return true;
	route = ip6_route_output(&init_net, NULL, &flow);
	routed = !route->error && route->dev == dev;
	dst_release(route);
	return routed;
}

/* An address of each interface that leads there. With none, the kernel is left to choose. */
static void find_sources(const union ib_mpath_address *dest, struct sources *sources)
{
	struct net_device *dev;

	rcu_read_lock();
	for_each_netdev_rcu(&init_net, dev) {
		union ib_mpath_address source = {};

		if (sources->nr == MAX_SOURCES || !netif_running(dev))
			continue;
		if (dest->sa.sa_family == AF_INET ?
		    source_v4(dev, dest->in.sin_addr.s_addr, &source.in) :
		    IS_ENABLED(CONFIG_IPV6) && source_v6(dev, &dest->in6, &source.in6))
			sources->address[sources->nr++] = source;
	}
	rcu_read_unlock();
	sources->nr = sources->nr ?: 1;
}

/* rdma_cm trusts a stale neighbour for ever, and would miss an address that moved unannounced. */
static void confirm_neighbour(int ifindex, const union ib_mpath_address *dest)
{
	struct net_device *dev = dev_get_by_index(&init_net, ifindex);
	struct neighbour *neighbour = NULL;

	if (!dev)
		return;
	if (dest->sa.sa_family == AF_INET)
		neighbour = neigh_lookup(&arp_tbl, &dest->in.sin_addr, dev);
	else if (IS_ENABLED(CONFIG_IPV6))
		neighbour = neigh_lookup(&nd_tbl, &dest->in6.sin6_addr, dev);
	if (neighbour) {
		neigh_event_send(neighbour, NULL);
		neigh_release(neighbour);
	}
	dev_put(dev);
}

static int resolved(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	int *result = id->context;

	/* Pairs with resolve(), for what the ID has been bound to. */
	smp_store_release(result, event->event == RDMA_CM_EVENT_ADDR_RESOLVED ? 0 : -EHOSTUNREACH);
	wake_up_all(&mpath_sa_wait);
	return 0;
}

static bool suits(const struct rdma_cm_id *id, const struct mpath_port *port, bool own)
{
	return own ? id->device == port->device && id->port_num == port->num :
		     id->device && rdma_protocol_ib(id->device, id->port_num);
}

static int resolve(struct mpath_pair *pair, struct rdma_cm_id *id, union ib_mpath_address *source,
		   const union ib_mpath_address *dest, bool own)
{
	int err, *result = id->context;

	if (source->sa.sa_family) {
		err = rdma_bind_addr(id, &source->sa);
		if (err)
			return err == -ENOMEM ? err : -EADDRNOTAVAIL;
		if (!suits(id, pair->port, own))
			return -ENETUNREACH;
	}
	err = rdma_resolve_addr(id, NULL, &dest->sa, MPATH_RESOLVE_MS);
	if (err)
		return err == -ENOMEM ? err : -EADDRNOTAVAIL;
	/* Pairs with resolved(). */
	wait_event_idle(mpath_sa_wait, (err = smp_load_acquire(result)) != PENDING ||
			READ_ONCE(pair->query.stop));
	if (err)
		return err == PENDING ? -ECANCELED : err;
	return suits(id, pair->port, own) ? 0 : -ENETUNREACH;
}

static void read_addrs(struct rdma_cm_id *id, struct mpath_addrs *addrs)
{
	struct rdma_dev_addr *hardware = &id->route.addr.dev_addr;

	memcpy(&addrs->source, &id->route.addr.src_addr, sizeof(addrs->source));
	/* Both families have the port here. Each lane gets one of its own. */
	addrs->source.in.sin_port = 0;
	if (rdma_protocol_ib(id->device, id->port_num)) {
		rdma_addr_get_dgid(hardware, &addrs->gid);
		addrs->pkey = ib_addr_get_pkey(hardware);
	} else {
		rdma_ip2gid(&addrs->dest.sa, &addrs->gid);
	}
	confirm_neighbour(hardware->bound_dev_if, &addrs->dest);
}

/* Through the pair's @own port, or through any InfiniBand port. */
static int resolve_any(struct mpath_pair *pair, struct sources *sources, struct mpath_addrs *addrs,
		       bool own)
{
	int err = -ENETUNREACH, one, result;
	struct rdma_cm_id *id;
	unsigned int i;

	for (i = 0; err && i < sources->nr && !READ_ONCE(pair->query.stop); i++) {
		result = PENDING;
		id = rdma_create_id(&init_net, resolved, &result, RDMA_PS_TCP, IB_QPT_RC);
		if (IS_ERR(id))
			return PTR_ERR(id);
		one = resolve(pair, id, &sources->address[i], &addrs->dest, own);
		if (!one)
			read_addrs(id, addrs);
		rdma_destroy_id(id);
		err = one == -ENETUNREACH ? err : one;
	}
	return err && READ_ONCE(pair->query.stop) ? -ECANCELED : err;
}

/*
 * Returns -ENETUNREACH if this port is not the way there. An InfiniBand port needs no
 * address of its own: the target checks only that it has a route back to the one we name.
 */
int mpath_resolve(struct mpath_pair *pair, struct mpath_addrs *addrs)
{
	const union ib_mpath_address *given = &pair->endpoint->given.source;
	struct sources sources = { .address[0] = *given };
	int err;

	if (given->sa.sa_family) {
		sources.nr = 1;
		return resolve_any(pair, &sources, addrs, true);
	}
	find_sources(&addrs->dest, &sources);
	err = resolve_any(pair, &sources, addrs, true);
	if (err && mpath_port_is_ib(pair->port))
		err = resolve_any(pair, &sources, addrs, false);
	return err == -EADDRNOTAVAIL ? -EHOSTUNREACH : err;
}
