// SPDX-License-Identifier: GPL-2.0-only
/* From lanes and stock sessions to ways. The kernel has traced the first; the SA is asked here. */
#include <net/if.h>

#include "mad.h"
#include "netlink.h"
#include "storage.h"

static const char *const legs[SIDES] = { "there", "back" };

static struct storage *add_storage(struct storages *all, const char *id, const char *driver)
{
	struct storage *storage;

	all->storage = grow(all->storage, all->nr, sizeof(*storage));
	storage = &all->storage[all->nr++];
	*storage = (struct storage){ .report = json_object_new_object() };
	add_text(storage->report, "id", id);
	add_text(storage->report, "driver", driver);
	add(storage->report, "disks", json_object_new_array());
	add(storage->report, "paths", json_object_new_array());
	add(storage->report, "notes", json_object_new_array());
	add(storage->report, "conflicts", json_object_new_array());
	return storage;
}

static void add_way(struct storage *storage, json_object *path, const struct way *way)
{
	json_object_array_add(field(storage->report, "paths"), json_object_get(path));
	storage->way = grow(storage->way, storage->nr, sizeof(*way));
	storage->way[storage->nr++] = *way;
}

/* sysfs names a local port on any fabric, and with no SA. */
static struct way way_from(const char *port)
{
	const char *number = strrchr(port, ':') ?: ":";
	char *device = format("/sys/class/infiniband/%.*s", (int)strcspn(port, ":"), port);
	struct way way = {};
	uint64_t prefix;

	parse_hex(read_line(format("%s/node_guid", device)) ?: "", 16, &way.adapter[HOST]);
	parse_gid(read_line(format("%s/ports/%s/gids/0", device, number + 1)) ?: "", &prefix,
		  &way.port[HOST]);
	way_set_end(&way, HOST, end_of_local(local_port_called(port)));
	return way;
}

static void find_target(struct way *way)
{
	if (way->end[HOST])
		way_set_end(way, TARGET, end_with_lid(way->end[HOST]->subnet, way->lid[TARGET]));
}

static void add_lane_path(struct storage *storage, json_object *lane, const char *role)
{
	json_object *path = field(lane, role), *hop;
	struct way way;
	uint64_t prefix;

	if (!path || text_is(lane, "state", "dead") || text_is(lane, "state", "closed"))
		return;
	add_text(path, "id", text_of(lane, "id"));
	add_text(path, "role", role);
	add_flag(path, "works", text_is(lane, "state", "active") &&
		 (!strcmp(role, "primary") || !text_is(path, "health", "down")));

	way = way_from(text_of(path, "port"));
	way.lid[HOST] = number_of(path, "slid");
	way.lid[TARGET] = number_of(path, "dlid");
	parse_gid(text_of(path, "endpoint"), &prefix, &way.port[TARGET]);
	find_target(&way);
	way.traced = flag_of(path, "traced");
	for (enum side side = 0; side < SIDES; side++) {
		json_object *hops = field(path, legs[side]);
		struct leg *leg = &way.from[side];

		for (; leg->nr < MAX_HOPS && (hop = at(hops, leg->nr)); leg->nr++)
			leg->hop[leg->nr] = (struct hop){
				guid_of(hop, "guid"), number_of(hop, "in"), number_of(hop, "out")
			};
	}
	add_way(storage, path, &way);
}

static void add_group(struct storages *all, json_object *group)
{
	struct storage *storage = add_storage(all, text_of(group, "id"), "ib_mpath");
	json_object *lane;

	storage->group = group;
	add(storage->report, "disks", json_object_get(field(group, "disks")));
	add(storage->report, "notes", json_object_get(field(group, "notes")));
	add(storage->report, "conflicts", json_object_get(field(group, "conflicts")));
	for_each(lane, field(group, "lanes")) {
		add_lane_path(storage, lane, "primary");
		add_lane_path(storage, lane, "alternate");
	}
}

static void add_note(struct storage *storage, const char *code, const char *reason)
{
	json_object *notes = field(storage->report, "notes"), *note;

	if (find_item(notes, "reason", reason))
		return;
	note = append_object(notes);
	add_text(note, "code", code);
	add_text(note, "reason", reason);
	add_text(note, "remedy", remedy_for(code, reason));
}

/* Fills in the GID and partition that the session's path record is for. */
static const char *find_gid(json_object *session, struct path_record *record)
{
	const char *pkey = text_of(session, "pkey");
	char netdev[IF_NAMESIZE] = "";
	struct address dest;
	unsigned int index;
	uint64_t number;

	if (field(session, "gid")) {
		inet_pton(AF_INET6, text_of(session, "gid"), record->dgid.raw);
	} else if (!address_parse(text_of(session, "dest"), &dest)) {
		return "its target's address is unknown";
	} else if (resolve_ipoib(&dest, record->dgid.raw, &index)) {
		if_indextoname(index, netdev);
		pkey = read_line(format("/sys/class/net/%s/pkey", netdev)) ?: "";
	} else {
		return "its target's address does not resolve";
	}
	record->pkey = htobe16(parse_hex(pkey, 4, &number) ? number : 0xffff);
	return NULL;
}

/* A stock initiator takes the SA's first path record, so this asks for the same. */
static const char *trace_session(json_object *session, struct local_port *port, struct way *way)
{
	struct path_record record = {};
	const char *trouble = find_gid(session, &record);

	if (trouble)
		return trouble;
	way->port[TARGET] = be64toh(record.dgid.global.interface_id);
	trouble = sa_get_path(port, &record);
	if (trouble || !record.dlid)
		return trouble ?: "the subnet administrator knows no path";
	way->lid[HOST] = be16toh(record.slid);
	way->lid[TARGET] = be16toh(record.dlid);
	find_target(way);
	return way_trace(way) ? NULL : "the subnet administrator's records give no route";
}

static void describe_way(json_object *path, const struct way *way)
{
	add_integer(path, "slid", way->lid[HOST]);
	add_integer(path, "dlid", way->lid[TARGET]);
	add_flag(path, "traced", way->traced);
	for (enum side side = 0; side < SIDES; side++) {
		json_object *hops = add(path, legs[side], json_object_new_array());
		const struct leg *leg = &way->from[side];

		for (const struct hop *hop = leg->hop; hop < leg->hop + leg->nr; hop++) {
			json_object *entry = append_object(hops);

			add_text(entry, "guid", guid_text(hop->guid));
			add_integer(entry, "in", hop->in);
			add_integer(entry, "out", hop->out);
			add_description(entry, guid_text(hop->guid),
					node_with_guid(hop->guid)->description);
		}
	}
}

static void add_session(struct storage *storage, json_object *session, const char *state)
{
	struct local_port *port = local_port_called(text_of(session, "port"));
	struct way way = way_from(text_of(session, "port"));
	json_object *path = json_object_new_object();
	const char *id = text_of(session, "id"), *trouble = NULL;
	bool works = !strcmp(state, "running") && (!port || port->active);

	if (!works)
		add_note(storage, "session-down", format("%s has no working connection", id));
	else if (!field(session, "port"))
		trouble = "its local port is unknown";
	else if (!port)
		add_note(storage, "ethernet", "routes on Ethernet are unknown");
	else
		trouble = trace_session(session, port, &way);
	if (trouble)
		add_note(storage, "session-untraced", format("%s: %s", id, trouble));

	add_text(path, "id", id);
	add_text(path, "port", text_of(session, "port"));
	add_text(path, "endpoint", text_of(session, field(session, "gid") ? "gid" : "dest"));
	if (field(session, "source"))
		add_text(path, "source", text_of(session, "source"));
	add_text(path, "health", works ? "up" : "down");
	add_flag(path, "works", works);
	describe_way(path, &way);
	add_way(storage, path, &way);
}

static const char *signature(json_object *lun)
{
	const char *text = field(lun, "map") ? "map" : "disk";
	json_object *path;

	for_each(path, field(lun, "paths"))
		text = format("%s %s %s", text, text_of(path, "session"), text_of(path, "state"));
	return text;
}

static void add_stock(struct storages *all, json_object *stock, json_object *lun)
{
	struct storage *storage = NULL;
	json_object *path;

	for_each(path, field(lun, "paths")) {
		json_object *session = find_item(field(stock, "sessions"), "id",
						 text_of(path, "session"));

		storage = storage ?: add_storage(all, text_of(lun, "device"),
						 format("ib_%s", text_of(session, "protocol")));
		add_session(storage, session, text_of(path, "state"));
	}
	add_flag(storage->report, "dm_multipath", field(lun, "map"));
}

static void note_twin(struct storage *storage, json_object *luns, json_object *lun)
{
	json_object *other;

	for_each(other, luns) {
		if (other != lun && field(lun, "wwid") &&
		    text_is(other, "wwid", text_of(lun, "wwid"))) {
			add_note(storage, "no-map", format("%s is the same LUN as %s",
							   text_of(lun, "device"),
							   text_of(other, "device")));
			return;
		}
	}
}

/* A LUN with two writers is the stock disk's trouble too. */
static void note_sharing(struct storage *storage, json_object *groups, json_object *lun)
{
	json_object *path, *group, *conflict;

	for_each(path, field(lun, "paths")) {
		for_each(group, groups) {
			conflict = find_item(field(group, "conflicts"), "other",
					     basename(text_of(path, "disk")));
			if (text_is(conflict, "kind", "shared"))
				json_object_array_add(field(storage->report, "conflicts"),
						      json_object_get(conflict));
		}
	}
}

/* The groups in the status, and then the stock initiators' disks. */
struct storages list_storage(json_object *status)
{
	json_object *stock = gather_stock(), *indexes = json_object_new_object(), *item;
	struct storages all = {};

	for_each(item, field(status, "groups"))
		add_group(&all, item);
	for_each(item, field(stock, "luns")) {
		const char *key = signature(item);
		struct storage *storage;

		if (!field(indexes, key)) {
			add_integer(indexes, key, all.nr);
			add_stock(&all, stock, item);
		}
		storage = &all.storage[(size_t)number_of(indexes, key)];
		append_text(field(storage->report, "disks"), text_of(item, "device"));
		note_twin(storage, field(stock, "luns"), item);
		note_sharing(storage, field(status, "groups"), item);
	}
	return all;
}
