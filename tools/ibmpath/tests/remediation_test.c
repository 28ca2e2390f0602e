// SPDX-License-Identifier: GPL-2.0-only
/*
 * Properties of doctor's verdicts, on random fabrics. The oracle breaks each part in turn
 * and sends packets; then it does what the remediation says, and looks for a way round.
 */
#include "../fabric/fabric.h"
#include "test.h"

#define MAX_SWITCHES	8
#define MAX_ENDS	3		/* on a side, with the one that a remediation adds */
#define NR_PORTS	12
#define NOWHERE		100

struct world {
	struct subnet subnet;
	bool alike;			/* it routes all of a port's LIDs the same way */
	unsigned int salt;
	struct node node[MAX_SWITCHES + SIDES * MAX_ENDS];
	struct cable cables[MAX_SWITCHES + SIDES * MAX_ENDS][NR_PORTS + 1];
	size_t nr_nodes;
	struct node *switches[MAX_SWITCHES];
	struct end end[SIDES * MAX_ENDS];
	struct end *all_ends[SIDES * MAX_ENDS];
	const struct end *side[SIDES][MAX_ENDS];
	struct ends ends[SIDES];
};

static struct node *add_node(struct world *w, bool is_switch)
{
	struct node *node = &w->node[w->nr_nodes];

	*node = (struct node){
		.guid = (1 + below(9)) << 8 | w->nr_nodes,
		.is_switch = is_switch,
		.nr_ports = is_switch ? NR_PORTS : 2,
		.cable = w->cables[w->nr_nodes],
	};
	w->nr_nodes++;
	if (is_switch)
		w->switches[w->subnet.nr_switches++] = node;
	return node;
}

static void plug(const struct node *a, const struct node *b)
{
	unsigned int at_a = free_port(a, 0), at_b = free_port(b, 0);

	check(a != b && at_a && at_b);
	a->cable[at_a] = (struct cable){ (struct node *)b, at_b };
	b->cable[at_b] = (struct cable){ (struct node *)a, at_a };
}

static void add_end(struct world *w, enum side which, const struct node *to, bool new_adapter)
{
	struct node *node = w->ends[which].nr ? w->side[which][0]->node : NULL;
	size_t n = w->subnet.nr_ends++;

	if (!node || new_adapter || !free_port(node, 0))
		node = add_node(w, false);
	w->end[n] = (struct end){ node, free_port(node, 0), 0x10000 + n, 8 + 4 * n, &w->subnet };
	plug(node, to);
	w->all_ends[n] = &w->end[n];
	w->side[which][w->ends[which].nr++] = &w->end[n];
}

static bool is_broken(const struct part *broken, const struct node *node, unsigned int port)
{
	return broken && broken->guid == node->guid &&
	       (broken->kind != PART_LINK || broken->port == port);
}

static bool can_cross(const struct part *broken, const struct node *node, unsigned int port)
{
	const struct cable *cable = &node->cable[port];

	return cable->peer && !is_broken(broken, node, port) &&
	       !is_broken(broken, cable->peer, cable->peer_port);
}

/* By relaxation, unlike the product. */
static unsigned int hops(const struct world *w, const struct node *from, const struct node *to,
			 const struct part *broken)
{
	unsigned int cost[ARRAY_SIZE(w->node)];

	for (size_t i = 0; i < w->nr_nodes; i++)
		cost[i] = &w->node[i] == to ? 0 : NOWHERE;
	for (bool lowered = true; lowered;) {
		lowered = false;
		for (size_t i = 0; i < w->nr_nodes * NR_PORTS; i++) {
			const struct node *node = &w->node[i / NR_PORTS];
			unsigned int port = 1 + i % NR_PORTS;

			if (node->is_switch && can_cross(broken, node, port) &&
			    cost[node->cable[port].peer - w->node] + 1 < cost[node - w->node]) {
				cost[node - w->node] = cost[node->cable[port].peer - w->node] + 1;
				lowered = true;
			}
		}
	}
	return cost[from - w->node];
}

/* Like minhop: the LIDs of a port take the shortest routes in turn. */
static unsigned int forward(struct subnet *subnet, const struct node *node, unsigned int lid)
{
	const struct world *w = (struct world *)subnet;
	const struct end *end = &w->end[(lid - 8) / 4];
	const struct cable *last = &end->node->cable[end->number];
	unsigned int ports[NR_PORTS], nr = 0, own = hops(w, node, last->peer, NULL);

	if (last->peer == node)
		return last->peer_port;
	for (unsigned int port = 1; port <= NR_PORTS; port++)
		if (node->cable[port].peer &&
		    hops(w, node->cable[port].peer, last->peer, NULL) < own)
			ports[nr++] = port;
	return ports[(w->salt + lid / 4 + (w->alike ? 0 : lid % 4)) % nr];
}

static void make_world(struct world *w)
{
	size_t nr = 1 + below(MAX_SWITCHES - 2);

	*w = (struct world){
		.subnet = { below(3), w->switches, 0, w->all_ends, 0, forward },
		.alike = !below(4),
		.salt = below(12),
		.ends = { { w->side[HOST], 0 }, { w->side[TARGET], 0 } },
	};
	add_node(w, true);
	for (size_t i = 1; i < nr; i++)
		plug(add_node(w, true), w->switches[i - 1 - below(MIN(i, 2))]);
	for (int n = nr > 1 ? below(4) : 0; n; n--) {
		size_t a = below(nr);

		plug(w->switches[a], w->switches[(a + 1 + below(nr - 1)) % nr]);
	}
	for (enum side side = 0; side < SIDES; side++)
		for (int n = 1 + below(2); n; n--)
			add_end(w, side, w->switches[below(2) ? below(nr) : side * (nr - 1)],
				below(2));
}

static bool end_works(const struct end *end, const struct part *broken)
{
	return end->guid != broken->guid && can_cross(broken, end->node, end->number);
}

static bool delivers(struct world *w, const struct end *from, unsigned int lid,
		     const struct part *broken)
{
	const struct node *node = from->node->cable[from->number].peer;

	if (!end_works(from, broken))
		return false;
	while (node->is_switch) {
		unsigned int port = forward(&w->subnet, node, lid);

		if (!can_cross(broken, node, port))
			return false;
		node = node->cable[port].peer;
	}
	return true;
}

static bool survives(struct world *w, const struct route *route, const struct part *broken)
{
	return delivers(w, route->end[HOST], route->lid[TARGET], broken) &&
	       delivers(w, route->end[TARGET], route->lid[HOST], broken);
}

/* Numbers every path between the sides. Returns false after the last. */
static bool nth_path(const struct world *w, size_t n, struct route *route)
{
	*route = (struct route){};
	for (enum side side = 0; side < SIDES; side++) {
		route_set_end(route, side, w->side[side][n % w->ends[side].nr]);
		n /= w->ends[side].nr;
		route->lid[side] = route->end[side]->lid + n % (1 << w->subnet.lmc);
		n >>= w->subnet.lmc;
	}
	return !n;
}

static bool has_short_detour(const struct world *w, const struct part *broken)
{
	for (size_t n = 0; n < w->ends[HOST].nr * w->ends[TARGET].nr; n++) {
		const struct end *host = w->side[HOST][n % w->ends[HOST].nr];
		const struct end *target = w->side[TARGET][n / w->ends[HOST].nr];

		if (end_works(host, broken) && end_works(target, broken) &&
		    hops(w, switch_of(host), switch_of(target), broken) ==
		    hops(w, switch_of(host), switch_of(target), NULL))
			return true;
	}
	return false;
}

static void apply(struct world *w, const struct remediation *fix)
{
	const struct node *added;

	if (fix->kind == FIX_ADAPTER) {
		add_end(w, fix->side, switch_of(w->side[fix->side][0]), true);
	} else if (fix->kind == FIX_END_CABLE) {
		add_end(w, fix->side, fix->to, false);
	} else if (fix->kind == FIX_BOTH_CABLES) {
		added = fix->to ?: add_node(w, true);
		add_end(w, HOST, added, false);
		add_end(w, TARGET, added, false);
	} else if (fix->kind == FIX_PARALLEL_CABLE) {
		plug(fix->between[0], fix->between[1]);
	} else if (fix->kind == FIX_TWIN_SWITCH) {
		added = add_node(w, true);
		plug(added, fix->between[0]);
		plug(added, fix->between[1]);
	}
}

static void the_remediation_is_the_cheapest_that_works(struct world *w, const struct parts *points,
						       size_t which)
{
	struct remediation fix = find_remediation(w->ends, points, which);
	const struct part *point = &points->part[which];
	struct world before = *w;
	bool exists = false;
	struct route route;

	for (size_t n = 0; !exists && nth_path(w, n, &route); n++)
		exists = survives(w, &route, point);
	check(exists == (fix.kind == FIX_PAIR || fix.kind == FIX_LIDS));
	if (exists) {
		check(survives(w, &fix.route, point));
		check((fix.kind == FIX_PAIR) ==
		      !((fix.route.lid[HOST] | fix.route.lid[TARGET]) % 4));
		return;
	}
	check(has_short_detour(w, point) == (fix.kind == FIX_LMC || fix.kind == FIX_ROUTING));
	check(fix.kind != FIX_LMC || fix.lmc > w->subnet.lmc);
	check(fix.kind < FIX_PARALLEL_CABLE || fix.lmc || w->subnet.lmc);
	apply(w, &fix);
	check(has_short_detour(w, point));
	*w = before;
}

static size_t count_if_fatal(struct world *w, const struct route *routes, size_t nr,
			     struct part part, const struct parts *found)
{
	for (size_t i = 0; i < nr; i++)
		if (survives(w, &routes[i], &part))
			return 0;
	for (const struct part *each = found->part; each < found->part + found->nr; each++)
		if (each->kind == part.kind && each->guid == part.guid && each->port == part.port)
			return 1;
	check(!"a fatal part is listed");
	return 0;
}

static void the_points_are_what_stops_all_routes(struct world *w, const struct route *routes,
						 size_t nr, const struct parts *found,
						 const char *redundancy)
{
	size_t fatal = 0, adapters = 0;

	for (const struct node *node = w->node; node->is_switch; node++) {
		fatal += count_if_fatal(w, routes, nr, (struct part){ PART_SWITCH, node->guid, 0 },
					found);
		for (unsigned int port = 1; port <= NR_PORTS; port++) {
			const struct node *peer = node->cable[port].peer;
			struct part link = { PART_LINK, node->guid, port };

			if (peer && peer->is_switch && node->guid < peer->guid)
				fatal += count_if_fatal(w, routes, nr, link, found);
		}
	}
	for (enum side side = 0; side < SIDES; side++) {
		struct part adapter = { PART_ADAPTER, routes->end[side]->node->guid, side };
		struct part port = { PART_PORT, routes->end[side]->guid, side };

		adapters += count_if_fatal(w, routes, nr, adapter, found);
		fatal += count_if_fatal(w, routes, nr, port, found);
	}
	check(fatal + adapters == found->nr);
	check(!fatal == !strcmp(redundancy, "full"));
	check(nr > 1 || !strcmp(redundancy, "none"));
}

void test_remediations(void)
{
	static struct world w;
	size_t nr = 1 + below(3);
	const char *redundancy;
	struct parts points;
	struct route routes[3];

	make_world(&w);
	for (size_t i = 0; i < nr; i++) {
		nth_path(&w, below(64), &routes[i]);
		check(route_trace(&routes[i]));
	}
	redundancy = single_points(routes, nr, &points);
	the_points_are_what_stops_all_routes(&w, routes, nr, &points, redundancy);
	for (size_t i = 0; i < points.nr; i++)
		the_remediation_is_the_cheapest_that_works(&w, &points, i);
}
