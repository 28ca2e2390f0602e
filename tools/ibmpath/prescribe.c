// SPDX-License-Identifier: GPL-2.0-only
/* A single point and its cure, in words. */
#include "mad.h"
#include "storage.h"

struct case_notes {
	const struct storage *storage;
	const char *ports;		/* the local ones that may be used */
	struct ends ends[SIDES];
	size_t used[SIDES];
};

static const char *const sides[SIDES] = { "host", "target" };

static const char *node_name(const struct node *node)
{
	return label_for(guid_text(node->guid), node->description);
}

static const char *port_name(const struct node *node, unsigned int number)
{
	return format("%s:%u", node_name(node), number);
}

static const char *end_name(const struct end *end, enum side side)
{
	struct local_port *port;

	for_each_local(port)
		if (side == HOST && port->guid == end->guid)
			return port->name;
	return port_name(end->node, end->number);
}

static size_t index_of(const struct ends *ends, const struct end *end)
{
	size_t i = 0;

	while (i < ends->nr && ends->end[i] != end)
		i++;
	return i;
}

static void add_end(struct ends *ends, const struct end *end)
{
	if (!end || index_of(ends, end) < ends->nr)
		return;
	ends->end = grow(ends->end, ends->nr, sizeof(end));
	ends->end[ends->nr++] = end;
}

static bool is_of_target(const struct case_notes *c, const struct end *end)
{
	for (size_t i = 0; i < c->used[TARGET]; i++) {
		const struct node *node = c->ends[TARGET].end[i]->node;

		if (end->node == node || (node->system && end->node->system == node->system))
			return true;
	}
	return false;
}

/* The ports in use, and the others that the host and the target have on the fabric. */
static void list_ends(struct case_notes *c)
{
	struct local_port *port;

	for (enum side side = 0; side < SIDES; side++) {
		for (size_t i = 0; i < c->storage->nr; i++)
			if (flag_of(at(field(c->storage->report, "paths"), i), "works"))
				add_end(&c->ends[side], c->storage->way[i].end[side]);
		c->used[side] = c->ends[side].nr;
	}
	for_each_local(port) {
		const struct end *end = port_is_among(port->name, c->ports) ? end_of_local(port) :
									      NULL;

		if (end && !is_of_target(c, end))
			add_end(&c->ends[HOST], end);
	}
	for (size_t h = 0; h < c->ends[HOST].nr; h++) {
		const struct subnet *subnet = c->ends[HOST].end[h]->subnet;

		for (size_t i = 0; i < subnet->nr_ends; i++)
			if (is_of_target(c, subnet->ends[i]))
				add_end(&c->ends[TARGET], subnet->ends[i]);
	}
}

/* What to cable on one side: a free port, one that shares the first's switch, or a new one. */
static const char *second_port(const struct case_notes *c, enum side side)
{
	const struct ends *ends = &c->ends[side];
	struct local_port *port;

	for_each_local(port)
		if (side == HOST && !port->active && port_is_among(port->name, c->ports))
			return format("the host's free port %s", port->name);
	for (size_t i = 0; side == TARGET && i < ends->nr; i++)
		if (free_port(ends->end[i]->node, 0))
			return format("the target's free port %s",
				      port_name(ends->end[i]->node,
						free_port(ends->end[i]->node, 0)));
	for (size_t i = 1; i < ends->nr; i++)
		if (switch_of(ends->end[i]) == switch_of(ends->end[0]))
			return format("the %s's port %s, in place of its present cable,",
				      sides[side], end_name(ends->end[i], side));
	return format("a new adapter in the %s", sides[side]);
}

static const char *with_room(const struct node *node)
{
	if (free_port(node, 0))
		return format("%s (port %u is free)", node_name(node), free_port(node, 0));
	return format("%s (which has no free port)", node_name(node));
}

static const char *use_path(const struct case_notes *c, const struct cure *cure)
{
	const struct end *host = cure->way.end[HOST], *target = cure->way.end[TARGET];
	const char *from = end_name(host, HOST), *to = end_name(target, TARGET);
	const char *move = "Move over to ib_mpath, as ibmpath adopt describes.";

	if (!c->storage->group && cure->kind == CURE_PAIR)
		return sentences(format("Log in from %s to the target's port %s (%s) too.", from,
					to, guid_text(target->guid)),
				 "Or move over to ib_mpath, which uses every port.");
	if (!c->storage->group)
		return sentences(format("Other LIDs of %s and %s lead round it.", from, to),
				 "A stock initiator takes only the first path.", move);
	if (index_of(&c->ends[TARGET], target) >= c->used[TARGET])
		return sentences(format("No lane goes to the target's port %s (%s).", to,
					guid_text(target->guid)),
				 "Serve the disk there, and add it with ibmpath connect.",
				 "If the group has that endpoint, see the notes.");
	return sentences(format("A path from %s to %s leads round it, and no lane has that.", from,
				to),
			 "See the notes and the drains, and set lanes=auto and apm=on.");
}

static const char *remedy(const struct case_notes *c, const struct cure *cure)
{
	const char *unrouted = "The cables for a way round are there, but no LID takes them.";

	switch (cure->kind) {
	case CURE_PAIR:
	case CURE_LIDS:
		return use_path(c, cure);
	case CURE_LMC:
		return unrouted;
	case CURE_ROUTING:
		return sentences(unrouted, "Route with minhop or updn in place of lash or dor.",
				 "With parallel cables, dfsssp needs LMC 3.");
	case CURE_ADAPTER:
		return sentences(format("Only a second adapter in the %s removes this one.",
					sides[cure->side]),
				 "Full redundancy does not need it.");
	case CURE_END_CABLE:
		return format("Cable %s to %s.", second_port(c, cure->side), with_room(cure->to));
	case CURE_BOTH_CABLES:
		return format("Cable %s and %s to %s.", second_port(c, HOST),
			      second_port(c, TARGET), cure->to ? with_room(cure->to) :
			      "a new switch, and that to the rest of the subnet");
	case CURE_PARALLEL_CABLE:
		return format("Add a second cable between %s and %s.", with_room(cure->between[0]),
			      with_room(cure->between[1]));
	default:
		return format("Add a switch, with a cable to %s and one to %s.",
			      with_room(cure->between[0]), with_room(cure->between[1]));
	}
}

static void add_cure(const struct case_notes *c, const struct cure *cure, json_object *report)
{
	static const char *const names[] = {
		"pair", "lids", "lmc", "routing", "adapter", "end-cable", "both-cables",
		"parallel-cable", "twin-switch"
	};
	const char *text = remedy(c, cure);

	if (cure->lmc)
		text = sentences(text, format("%s lmc %u in opensm.conf%s.",
					      cure->kind == CURE_LMC ? "Set" : "Then set",
					      cure->lmc, c->storage->group ? "" :
					      ", and move over to ib_mpath, which can use that"));
	if (cure->detour && cure->kind > CURE_ROUTING)
		text = sentences(text, "A longer way exists, which a reroute would take.");
	add_text(report, "cure", names[cure->kind]);
	add_text(report, "remedy", text);
	if (!cure->lmc)
		return;
	add_integer(report, "lmc", cure->lmc);
	add_text(report, "cost",
		 sentences("The subnet manager must be restarted.",
			   "Ports get new LIDs, which breaks every connection on the subnet once.",
			   format("It then takes about %zu of its %u LIDs.", cure->lids, MAX_LID),
			   "The routing engine ftree falls back to minhop."));
}

static const char *end_point_name(const struct storage *storage, const struct part *point)
{
	const char *kind = point->kind == PART_PORT ? "port" : "adapter", *name = "";
	enum side side = point->port;

	for (size_t i = 0; !*name && i < storage->nr; i++) {
		const char *port = text_of(at(field(storage->report, "paths"), i), "port");
		const struct way *way = &storage->way[i];

		if (point->guid != (point->kind == PART_PORT ? way->port : way->adapter)[side])
			continue;
		if (side == HOST)
			name = point->kind == PART_PORT ? port :
			       format("%.*s", (int)strcspn(port, ":"), port);
		else if (way->end[side])
			name = point->kind == PART_PORT ? end_name(way->end[side], side) :
							  node_name(way->end[side]->node);
	}
	return format("%s %s %s", sides[side], kind, *name ? name : guid_text(point->guid));
}

static const char *point_name(const struct storage *storage, const struct part *point,
			      const char *label)
{
	const struct node *node = node_with_guid(point->guid);
	const struct cable *cable;

	if (point->kind < PART_SWITCH)
		return end_point_name(storage, point);
	if (point->kind == PART_SWITCH)
		return format("switch %s", label);
	cable = node && point->port <= node->nr_ports ? &node->cable[point->port] : NULL;
	if (!cable || !cable->peer)
		return format("cable at %s:%u", label, point->port);
	return format("cable %s:%u to %s", label, point->port,
		      port_name(cable->peer, cable->peer_port));
}

/* Adds to a single point's report. Where the fabric is unknown, its general remedy stays. */
void prescribe(const struct storage *storage, const char *ports, const struct parts *points,
	       size_t which, json_object *report)
{
	const struct part *point = &points->part[which];
	struct case_notes c = { .storage = storage, .ports = ports };
	struct cure cure;

	add_text(report, "name", point_name(storage, point, text_of(report, "label")));
	add_text(report, "cure", NULL);
	for (size_t i = 0; i < storage->nr; i++)
		if (flag_of(at(field(storage->report, "paths"), i), "works") &&
		    (!storage->way[i].traced || !storage->way[i].end[TARGET]))
			return;
	list_ends(&c);
	if (!c.used[HOST] || !c.used[TARGET])
		return;
	cure = find_cure(c.ends, points, which);
	add_cure(&c, &cure, report);
}
