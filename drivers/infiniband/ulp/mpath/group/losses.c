// SPDX-License-Identifier: GPL-2.0-only
/*
 * What a group has had, and lacks now. A port that is down may never have been cabled, and an
 * adapter that has gone leaves no pair behind, so the present state cannot tell. All under the
 * group's mutex.
 */
#include "group.h"

/* A local port that has had a path to an endpoint. It outlasts the port and its pair. */
struct mpath_reach {
	struct hlist_node entry;
	u32 endpoint;			/* by key_of() */
	u32 device;			/* its index */
	u32 num;
	char name[IB_DEVICE_NAME_MAX];
	char lasting_name[MPATH_LASTING_SIZE];
};

#define for_each_reach(reach, group) hlist_for_each_entry(reach, &to_group(group)->reaches, entry)

/* By address, since a new secret makes a new endpoint. */
static u32 key_of(const struct mpath_endpoint *endpoint)
{
	const struct ib_mpath_endpoint *given = &endpoint->given;

	return jhash(&given->gid, sizeof(given->gid), jhash(&given->dest, sizeof(given->dest), 0));
}

static bool is_from(const struct mpath_reach *reach, const struct mpath_port *port)
{
	return reach->device == port->device->index && reach->num == port->num;
}

static void set_port(struct mpath_reach *reach, const struct mpath_port *port)
{
	reach->device = port->device->index;
	reach->num = port->num;
	strscpy(reach->name, port->name, sizeof(reach->name));
	strscpy(reach->lasting_name, port->lasting_name, sizeof(reach->lasting_name));
}

/* NULL if it has gone. A reloaded adapter keeps its GUID, and a replaced one often its name. */
static const struct mpath_port *port_of(struct ib_mpath_group *group,
					const struct mpath_reach *reach)
{
	const struct mpath_port *heir = NULL;
	const struct mpath_pair *pair;

	mpath_for_each_pair(pair, group) {
		const struct mpath_port *port = pair->port;

		if (is_from(reach, port))
			return port;
		if (reach->num == port->num && (!strcmp(reach->name, port->name) ||
						!strcmp(reach->lasting_name, port->lasting_name)))
			heir = port;
	}
	return heir;
}

static bool is_lost(struct ib_mpath_group *group, const struct mpath_reach *reach)
{
	const struct mpath_port *port = port_of(group, reach);

	return !port || !mpath_port_up(port);
}

static bool is_among(const struct mpath_reach *reach, const char *ports)
{
	return mpath_ports_match(ports, reach->lasting_name, reach->num) ||
	       mpath_ports_match(ports, reach->name, reach->num);
}

static bool is_wanted(struct ib_mpath_group *group, const struct mpath_reach *reach)
{
	const struct mpath_endpoint *endpoint;

	mpath_for_each_endpoint(endpoint, group)
		if (!endpoint->removed && key_of(endpoint) == reach->endpoint)
			return is_among(reach, group->config.ports);
	return false;
}

bool mpath_pair_has_reached(const struct mpath_pair *pair)
{
	u32 endpoint = key_of(pair->endpoint);
	const struct mpath_reach *reach;

	for_each_reach(reach, pair->group)
		if (reach->endpoint == endpoint && is_from(reach, pair->port))
			return true;
	return false;
}

/* Naming an adapter with two ports does not say that both are cabled. */
static bool is_named(struct ib_mpath_group *group, const struct mpath_port *port)
{
	const char *ports = group->config.ports;

	return strcmp(ports, "all") &&
	       (port->device->phys_port_cnt == 1 ||
		!(mpath_ports_match(ports, port->lasting_name, 0) ||
		  mpath_ports_match(ports, port->name, 0)));
}

/* Of a wanted pair's port: whether it has worked, or the admin says that it should. */
bool mpath_port_counts(struct ib_mpath_group *group, const struct mpath_port *port)
{
	const struct mpath_reach *reach;

	for_each_reach(reach, group)
		if (is_from(reach, port))
			return true;
	return is_named(group, port);
}

static void forget(struct mpath_reach *reach)
{
	hlist_del(&reach->entry);
	kfree(reach);
}

void mpath_losses_accept(struct ib_mpath_group *group)
{
	struct mpath_reach *reach;
	struct hlist_node *next;

	hlist_for_each_entry_safe(reach, next, &to_group(group)->reaches, entry)
		forget(reach);
	to_group(group)->best = MPATH_REDUNDANCY_NONE;
	mpath_cables_accept(group);
}

/* What other settings or endpoints once gave is no measure for these. */
static void update_best(struct ib_mpath_group *group, enum mpath_redundancy now)
{
	static const u8 shaping[] = {
		IB_MPATH_LANES, IB_MPATH_APM, IB_MPATH_TRACE_ROUTES, IB_MPATH_SL
	};
	u32 key = jhash(group->config.ports, strlen(group->config.ports), 0);
	struct mpath_group *whole = to_group(group);
	const struct mpath_endpoint *endpoint;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(shaping); i++)
		key = jhash_1word(mpath_tunable(group, shaping[i]), key);
	mpath_for_each_endpoint(endpoint, group)
		if (!endpoint->removed && !endpoint->replaces)
			key += key_of(endpoint);
	if (key != whole->best_key)
		whole->best = MPATH_REDUNDANCY_NONE;
	whole->best_key = key;
	if (group->settled)
		whole->best = max(whole->best, now);
}

void mpath_losses_update(struct ib_mpath_group *group, enum mpath_redundancy now)
{
	const struct mpath_pair *pair;
	const struct mpath_port *port;
	struct mpath_reach *reach;
	struct hlist_node *next;

	lockdep_assert_held(&group->mutex);
	if (group->closing) {
		mpath_losses_accept(group);
		return;
	}
	hlist_for_each_entry_safe(reach, next, &to_group(group)->reaches, entry) {
		port = port_of(group, reach);
		if (port)
			set_port(reach, port);
		if (!is_wanted(group, reach))
			forget(reach);
	}
	mpath_for_each_pair(pair, group) {
		if (!mpath_pair_reaches(pair) || mpath_pair_has_reached(pair))
			continue;
		/* The worker must not wait for memory, and its next run tries again. */
		reach = kzalloc(sizeof(*reach), GFP_NOWAIT | __GFP_NOWARN);
		if (!reach)
			break;
		reach->endpoint = key_of(pair->endpoint);
		set_port(reach, pair->port);
		hlist_add_head(&reach->entry, &to_group(group)->reaches);
	}
	update_best(group, now);
}

static bool is_first_from_port(const struct mpath_pair *pair)
{
	const struct mpath_pair *other;

	mpath_for_each_pair(other, pair->group)
		if (other->wanted && other->port == pair->port)
			return other == pair;
	return false;
}

static bool is_first_from_gone(struct ib_mpath_group *group, const struct mpath_reach *reach)
{
	const struct mpath_reach *other;

	for_each_reach(other, group)
		if (other->device == reach->device && other->num == reach->num)
			break;
	return other == reach && !port_of(group, reach);
}

static bool names_a_reach(struct ib_mpath_group *group, const char *name)
{
	const struct mpath_reach *reach;

	for_each_reach(reach, group)
		if (is_among(reach, name))
			return true;
	return false;
}

static void note_ports(struct ib_mpath_group *group, struct mpath_notes *notes)
{
	char ports[IB_MPATH_PORTS_SIZE], *rest = ports, *name;
	const struct mpath_reach *reach;
	const struct mpath_pair *pair;

	mpath_for_each_pair(pair, group)
		if (is_first_from_port(pair) && !mpath_port_up(pair->port) &&
		    mpath_port_counts(group, pair->port))
			mpath_note(notes, "port-down", NULL, NULL, "%s:%u is not active",
				   pair->port->name, pair->port->num);
	for_each_reach(reach, group)
		if (is_first_from_gone(group, reach))
			mpath_note(notes, "port-gone", NULL, NULL, "%s:%u has gone", reach->name,
				   reach->num);

	strscpy(ports, group->config.ports, sizeof(ports));
	while ((name = strsep(&rest, "+, ")))
		if (strcmp(name, "all") && !mpath_any_port_allowed(name) &&
		    !names_a_reach(group, name))
			mpath_note(notes, "port-gone", NULL, NULL, "%s is not there", name);
}

/* Only ports that are lost have reached it, so the target is not to blame. */
static bool is_cut_off(const struct mpath_pair *pair)
{
	u32 endpoint = key_of(pair->endpoint);
	const struct mpath_reach *reach;
	bool any = false;

	for_each_reach(reach, pair->group) {
		if (reach->endpoint != endpoint)
			continue;
		if (!is_lost(pair->group, reach))
			return false;
		any = true;
	}
	return any;
}

static bool is_first_to_endpoint(const struct mpath_pair *pair)
{
	const struct mpath_pair *other;

	mpath_for_each_pair(other, pair->group)
		if (other->wanted && other->endpoint == pair->endpoint)
			return other == pair;
	return false;
}

static void note_drained(struct ib_mpath_group *group, struct mpath_notes *notes)
{
	unsigned int all = 0, drained = 0;
	const struct mpath_path *path;

	mpath_for_each_path(path, group) {
		all += mpath_path_offered(path);
		drained += mpath_path_offered(path) && mpath_path_drained(path, NULL);
	}
	if (drained)
		mpath_note(notes, "drained", NULL, NULL, "%u of %u paths are drained", drained,
			   all);
}

int mpath_show_losses(struct ib_mpath_group *group, char *page)
{
	struct mpath_notes notes = { .page = page, .fields = true };
	const struct mpath_group *whole = to_group(group);
	const struct mpath_pair *pair;

	note_ports(group, &notes);
	mpath_for_each_pair(pair, group)
		if (is_first_to_endpoint(pair) && is_cut_off(pair))
			mpath_note(&notes, "cut-off", NULL, pair->to,
				   "only ports that are lost have reached it");
	note_drained(group, &notes);
	if (max(whole->reported, mpath_redundancy(group)) < whole->best)
		mpath_note(&notes, "degraded", NULL, mpath_redundancy_names[whole->best],
			   "redundancy has been %s", mpath_redundancy_names[whole->best]);
	mpath_cables_note(group, &notes);
	return notes.len;
}
