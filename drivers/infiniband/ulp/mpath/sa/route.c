// SPDX-License-Identifier: GPL-2.0-only
/* Routes: following the forwarding tables, and listing what a path depends on. Pure. */
#include "route.h"

#define NO_ROUTE 0xff

static int trace_leg(struct mpath_topology *topology, u16 from, u16 to, u16 dlid,
		     struct mpath_leg *leg)
{
	struct mpath_hop hop = {};
	int err;

	for (leg->nr_hops = 0;; leg->hops[leg->nr_hops++] = hop) {
		err = topology->follow(topology, from, hop.out, &hop);
		if (err)
			return err;
		if (!hop.node->is_switch)
			return hop.node->lid == to ? 0 : -EHOSTUNREACH;
		if (leg->nr_hops == MPATH_MAX_HOPS)
			return -ELOOP;

		from = hop.node->lid;
		err = topology->forward(topology, from, dlid, &hop.out);
		if (err)
			return err;
		if (!hop.out || hop.out == NO_ROUTE)
			return -EHOSTUNREACH;
	}
}

/* The DLID picks the way there and the SLID the way back, and the two often differ. */
int mpath_route_trace(struct mpath_topology *topology, u16 local_lid, u16 target_lid, u16 slid,
		      u16 dlid, struct mpath_route *route)
{
	int err = trace_leg(topology, local_lid, target_lid, dlid, &route->there) ?:
		  trace_leg(topology, target_lid, local_lid, slid, &route->back);

	if (err)
		memset(route, 0, sizeof(*route));
	route->traced = !err;
	return err;
}

static bool leg_equal(const struct mpath_leg *a, const struct mpath_leg *b)
{
	unsigned int i;

	if (a->nr_hops != b->nr_hops)
		return false;
	for (i = 0; i < a->nr_hops; i++)
		if (a->hops[i].node->guid != b->hops[i].node->guid ||
		    a->hops[i].out != b->hops[i].out)
			return false;
	return true;
}

bool mpath_route_equal(const struct mpath_route *a, const struct mpath_route *b)
{
	return a->traced == b->traced && leg_equal(&a->there, &b->there) &&
	       leg_equal(&a->back, &b->back);
}

bool mpath_parts_contain(const struct mpath_parts *parts, const struct mpath_part *part)
{
	unsigned int i;

	for (i = 0; i < parts->nr; i++)
		if (mpath_part_equal(&parts->part[i], part))
			return true;
	return false;
}

static void add_part(struct mpath_parts *parts, enum mpath_part_kind kind, u64 guid, u8 port,
		     const struct mpath_node *node)
{
	struct mpath_part part = { .guid = guid, .kind = kind, .port = port, .node = node };

	if (!mpath_parts_contain(parts, &part))
		parts->part[parts->nr++] = part;
}

static void add_leg(struct mpath_parts *parts, const struct mpath_leg *leg)
{
	const struct mpath_hop *hop;

	for (hop = leg->hops; hop < leg->hops + leg->nr_hops; hop++) {
		add_part(parts, MPATH_SWITCH, hop->node->guid, 0, hop->node);
		if (hop == leg->hops)
			continue;
		if (hop[-1].node->guid < hop->node->guid)
			add_part(parts, MPATH_LINK, hop[-1].node->guid, hop[-1].out, hop[-1].node);
		else
			add_part(parts, MPATH_LINK, hop->node->guid, hop->in, hop->node);
	}
}

void mpath_route_parts(const struct mpath_route *route, const struct mpath_ends *ends,
		       struct mpath_parts *parts)
{
	unsigned int end;

	parts->nr = 0;
	for (end = 0; end < 2; end++)
		add_part(parts, MPATH_ADAPTER, ends->adapter[end], end, NULL);
	for (end = 0; end < 2; end++) {
		add_part(parts, MPATH_PORT, ends->port[end], end, NULL);
		/* Without a route, guess that each LID has a switch of its own. */
		if (!route->traced)
			add_part(parts, MPATH_SWITCH, ends->port[end], (u8)ends->lid[end], NULL);
	}
	add_leg(parts, &route->there);
	add_leg(parts, &route->back);
}

/* Drops from @common what @other lacks, and says whether the two differed. */
bool mpath_parts_intersect(struct mpath_parts *common, const struct mpath_parts *other)
{
	unsigned int i, before = common->nr;

	common->nr = 0;
	for (i = 0; i < before; i++)
		if (mpath_parts_contain(other, &common->part[i]))
			common->part[common->nr++] = common->part[i];
	return common->nr != before || common->nr != other->nr;
}
