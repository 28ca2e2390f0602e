/* SPDX-License-Identifier: GPL-2.0-only */
/* A model of a subnet. It names what can fail by bits, and so owes nothing to route.c. */
#ifndef MPATH_TEST_FABRIC_H
#define MPATH_TEST_FABRIC_H

#include "../sa/route.h"
#include "seeded.h"

/* Nodes 0 and 1 are the initiator's ports, 2 and 3 the target's; switches follow. */
#define TARGET		2
#define HOSTS		4
#define NODES		16
#define NODE_PORTS	16
#define NODE_LIDS	4

/* A node's bit is its number. */
#define PORT_BITS	GENMASK_ULL(HOSTS - 1, 0)
#define SWITCH_BITS	GENMASK_ULL(NODES - 1, HOSTS)
#define ADAPTER_BITS	GENMASK_ULL(NODES + HOSTS - 1, NODES)
#define LINK_BITS	GENMASK_ULL(63, NODES + HOSTS)

struct far_end {
	u8 node;
	u8 port;
	bool cabled;
	u64 bit;
};

struct fabric {
	struct mpath_topology topology;
	unsigned int nr_nodes;
	unsigned int nr_links;
	struct mpath_node nodes[NODES];
	u8 nr_ports[NODES];
	struct far_end far[NODES][NODE_PORTS];
	u8 table[NODES][HOSTS * NODE_LIDS];
	u8 adapter[HOSTS];
	unsigned int questions;
	unsigned int failing_question;	/* counted from 1 */
};

static inline u16 lid_of(unsigned int node)
{
	return (node + 1) * NODE_LIDS;
}

static inline int fabric_follow(struct mpath_topology *topology, u16 lid, u8 port,
				struct mpath_hop *to)
{
	struct fabric *f = container_of(topology, struct fabric, topology);
	const struct far_end *far;

	if (++f->questions == f->failing_question)
		return -ETIMEDOUT;
	if (lid % NODE_LIDS || port >= NODE_PORTS)
		return -EINVAL;
	far = &f->far[lid / NODE_LIDS - 1][port];
	if (!far->cabled)
		return -ENOLINK;
	to->node = &f->nodes[far->node];
	to->in = far->port;
	return 0;
}

static inline int fabric_forward(struct mpath_topology *topology, u16 lid, u16 dlid, u8 *port)
{
	struct fabric *f = container_of(topology, struct fabric, topology);

	if (++f->questions == f->failing_question)
		return -ETIMEDOUT;
	*port = f->table[lid / NODE_LIDS - 1][dlid - NODE_LIDS];
	return 0;
}

/* Switches, with GUIDs in no order, and no cable yet. */
static inline void fabric_init(struct fabric *f, unsigned int switches)
{
	unsigned int n;

	memset(f, 0, sizeof(*f));
	f->topology.follow = fabric_follow;
	f->topology.forward = fabric_forward;
	f->nr_nodes = HOSTS + switches;
	for (n = 0; n < f->nr_nodes; n++) {
		f->nodes[n].guid = any64() << 8 | n;
		f->nodes[n].lid = lid_of(n);
		f->nodes[n].is_switch = n >= HOSTS;
	}
	f->adapter[TARGET] = TARGET;
	f->adapter[TARGET + 1] = TARGET;
}

static inline void cable(struct fabric *f, u8 a, u8 b)
{
	u8 port_a = a < HOSTS ? 0 : ++f->nr_ports[a], port_b = b < HOSTS ? 0 : ++f->nr_ports[b];
	u64 bit = port_a && port_b ? BIT_ULL(NODES + HOSTS + f->nr_links++) : 0;

	f->far[a][port_a] = (struct far_end){ b, port_b, true, bit };
	f->far[b][port_b] = (struct far_end){ a, port_a, true, bit };
}

static inline bool plugged(const struct fabric *f, unsigned int host)
{
	return f->far[host][0].cabled;
}

/* Shortest ways to @host. Among equal ports a switch draws lots, or else deals LIDs in turn. */
static inline void program_host(struct fabric *f, unsigned int host, bool random)
{
	u8 distance[NODES] = {}, queue[NODES] = { host }, ways[NODE_PORTS];
	unsigned int head, tail = 1, port, nr, lid;

	distance[host] = 1;
	for (head = 0; head < tail; head++) {
		unsigned int n = queue[head];

		for (nr = 0, port = 0; port <= f->nr_ports[n]; port++) {
			const struct far_end *far = &f->far[n][port];

			if (!far->cabled)
				continue;
			if (!distance[far->node] && far->node >= HOSTS) {
				distance[far->node] = distance[n] + 1;
				queue[tail++] = far->node;
			} else if (distance[far->node] && distance[far->node] < distance[n]) {
				ways[nr++] = port;
			}
		}
		for (lid = 0; nr && lid < NODE_LIDS; lid++)
			f->table[n][host * NODE_LIDS + lid] = ways[(random ? any32() : lid) % nr];
	}
}

static inline void program(struct fabric *f, bool random)
{
	unsigned int host;

	for (host = 0; host < HOSTS; host++)
		program_host(f, host, random);
}

/* What a packet meets on its way from one host to one LID of another. */
static inline u64 walk(const struct fabric *f, unsigned int from, unsigned int to, unsigned int lid)
{
	const struct far_end *far = &f->far[from][0];
	u64 met = BIT_ULL(to) | BIT_ULL(NODES + f->adapter[to]);

	for (; far->node != to; far = &f->far[far->node][f->table[far->node][to * NODE_LIDS + lid]])
		met |= BIT_ULL(far->node) | far->bit;
	return met;
}

static inline void cable_all(struct fabric *f, u8 a, u8 nr_a, u8 b, u8 nr_b, u8 most)
{
	unsigned int i, n;

	for (i = 0; i < nr_a * nr_b; i++)
		for (n = between(1, most); n; n--)
			cable(f, a + i / nr_b, b + i % nr_b);
}

/* Four leaves under spines, or under two pods and a core; each end has one port or two. */
static inline void random_tree(struct fabric *f)
{
	unsigned int top = between(1, 3), parallel = between(1, 2), host;
	const u8 leaf = HOSTS, above = HOSTS + 4;

	if (one_in(2)) {
		fabric_init(f, 4 + top);
		cable_all(f, leaf, 4, above, top, parallel);
	} else {
		fabric_init(f, 8 + top);
		cable_all(f, leaf, 2, above, 2, parallel);
		cable_all(f, leaf + 2, 2, above + 2, 2, parallel);
		cable_all(f, above, 4, above + 4, top, parallel);
	}
	for (host = 0; host < HOSTS; host++) {
		if (host % 2 && one_in(3))
			continue;
		cable(f, host,
		      leaf + (one_in(8) ? between(0, 3) : (host & TARGET) + between(0, 1)));
		f->adapter[host] = one_in(2) ? host : host & TARGET;
	}
	program(f, true);
}

static inline struct mpath_ends ends_of(const struct fabric *f, u8 from, u8 to, u8 slid, u8 dlid)
{
	return (struct mpath_ends){
		.adapter = { 0xa0 + f->adapter[from], 0xa0 + f->adapter[to] },
		.port = { 0xb0 + from, 0xb0 + to },
		.lid = { lid_of(from) + slid, lid_of(to) + dlid },
	};
}

static inline int fabric_trace(struct fabric *f, u8 from, u8 to, u8 slid, u8 dlid,
			       struct mpath_route *route)
{
	return mpath_route_trace(&f->topology, lid_of(from), lid_of(to), lid_of(from) + slid,
				 lid_of(to) + dlid, route);
}

#endif /* MPATH_TEST_FABRIC_H */
