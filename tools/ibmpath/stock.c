// SPDX-License-Identifier: GPL-2.0-only
/* The sessions of ib_srp and ib_iser, their LUNs, and dm-multipath's maps, as sysfs has them. */
#include "netlink.h"
#include "srp.h"

#define HOSTS "/sys/class/scsi_host"

/* Someone else's text is in some of these. NULL if there is no such file. */
static char *read_first(const char *dir, const char *pattern)
{
	struct words files = find_files(format("%s/%s", dir, pattern));
	char *text = files.nr ? read_line(files.word[0]) : NULL;

	return text && strcmp(text, "(null)") ? printable(text, strlen(text)) : NULL;
}

static void add_connection(json_object *session, const struct connection *connection)
{
	add_text(session, "port", connection->port);
	add_text(session, "source", address_text(&connection->source));
	add_text(session, "dest", address_text(&connection->dest));
}

/* Nothing says which connections are whose, so this needs one target on the port. */
static void find_srp_dest(json_object *session, const struct connections *all)
{
	const struct connection *found = NULL;

	for (const struct connection *c = all->connection; c < all->connection + all->nr; c++) {
		if (strcmp(c->module, "ib_srp") || !text_is(session, "port", c->port))
			continue;
		if (found && !address_equal(&found->dest, &c->dest))
			return;
		found = c;
	}
	if (found)
		add_connection(session, found);
}

static void read_srp(json_object *session, const char *dir, const struct connections *all)
{
	static const char *const files[] = {
		"id_ext", "ioc_guid", "orig_dgid", "pkey", "service_id"
	};
	struct srp_target target = {};

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		const char *key = i == SRP_DGID ? "dgid" : files[i];
		const char *value = read_first(dir, files[i]);

		if (value)
			srp_take(&target, format("%s=%s", key, value));
	}
	add_text(session, "target", srp_value(&target, SRP_IOC_GUID));
	add_text(session, "port", format("%s:%s", read_first(dir, "local_ib_device") ?: "?",
					 read_first(dir, "local_ib_port") ?: "?"));
	if (target.has[SRP_DGID]) {
		add_text(session, "gid", read_first(dir, "dgid"));
		add_text(session, "pkey", srp_value(&target, SRP_PKEY));
		add_text(session, "endpoint", srp_text(&target));
		return;
	}
	find_srp_dest(session, all);
	add_text(session, "endpoint", format("%s,dest=%s", srp_text(&target),
					     field(session, "dest") ? text_of(session, "dest") :
								      "ADDRESS:PORT"));
}

/* The persistent one is as its node record spells it, which may be a host name. */
static bool read_portal(const char *dir, const char *prefix, struct portal *portal)
{
	const char *files = format("device/session*/connection*/iscsi_connection/*/%s", prefix);
	const char *host = read_first(dir, format("%saddress", files));
	long port;

	if (!host || !parse_number(read_first(dir, format("%sport", files)) ?: "", 1, 65535, &port))
		return false;
	*portal = (struct portal){ host, port };
	return true;
}

static void read_iser(json_object *session, const char *dir, struct connections *all)
{
	const char *files = format("%s/device/session*/iscsi_session/*", dir);
	struct words found = find_files(files);
	struct portal portal;
	struct address dest;

	add_text(session, "sid", found.nr ? basename(found.word[0]) + strlen("session") : NULL);
	add_text(session, "target", read_first(files, "targetname"));
	add_text(session, "initiator", read_first(files, "initiatorname"));
	add_text(session, "iface", read_first(files, "ifacename"));
	if (read_portal(dir, "persistent_", &portal))
		add_text(session, "portal", portal_text(&portal));
	if (!read_portal(dir, "", &portal) || !address_of_host(portal.host, portal.port, &dest))
		return;
	add_text(session, "dest", address_text(&dest));
	for (struct connection *c = all->connection; c < all->connection + all->nr; c++) {
		if (!c->taken && !strcmp(c->module, "ib_iser") &&
		    address_equal(&c->dest, &dest)) {
			c->taken = true;
			add_connection(session, c);
			return;
		}
	}
}

/* As multipath and udev spell it. */
static const char *read_wwid(const char *block)
{
	const char *text = read_first(block, "device/wwid") ?: "";

	if (!strncmp(text, "naa.", 4) || !strncmp(text, "eui.", 4))
		return format("%c%s", *text == 'n' ? '3' : '2', text + 4);
	return NULL;
}

/* A LUN is a map, or a disk that is in none. */
static void add_disk(json_object *luns, json_object *session, const char *block)
{
	const char *uuid = read_first(block, "holders/*/dm/uuid") ?: "";
	const char *disk = format("/dev/%s", basename(block)), *map = NULL, *device;
	json_object *lun, *path;

	if (!strncmp(uuid, "mpath-", 6))
		map = read_first(block, "holders/*/dm/name");
	device = map ? format("/dev/mapper/%s", map) : disk;
	lun = find_item(luns, "device", device);
	if (!lun) {
		lun = append_object(luns);
		add_text(lun, "device", device);
		add_text(lun, "map", map);
		add_text(lun, "block", basename(map ? find_files(format("%s/holders/*",
									block)).word[0] : block));
		add_text(lun, "wwid", map ? uuid + 6 : read_wwid(block));
		add(lun, "paths", json_object_new_array());
	}
	path = append_object(field(lun, "paths"));
	add_text(path, "disk", disk);
	add_text(path, "session", text_of(session, "id"));
	add_text(path, "state", read_first(block, "device/state"));
}

json_object *gather_stock(void)
{
	json_object *stock = json_object_new_object();
	json_object *sessions = add(stock, "sessions", json_object_new_array());
	json_object *luns = add(stock, "luns", json_object_new_array());
	struct connections connections = {};
	struct words hosts = find_files(HOSTS "/host*");

	for (size_t i = 0; i < hosts.nr; i++) {
		const char *dir = hosts.word[i], *driver = read_first(dir, "proc_name") ?: "";
		bool srp = !strcmp(driver, "ib_srp");
		json_object *session;
		struct words disks;

		if (!srp && strcmp(driver, "iscsi_iser"))
			continue;
		if (!length(sessions))
			connections = list_connections();
		session = append_object(sessions);
		add_text(session, "id", basename(dir));
		add_text(session, "protocol", srp ? "srp" : "iser");
		if (srp)
			read_srp(session, dir, &connections);
		else
			read_iser(session, dir, &connections);
		disks = find_files(format("/sys/class/scsi_disk/%s:*/device/block/*",
					  basename(dir) + strlen("host")));
		for (size_t n = 0; n < disks.nr; n++)
			add_disk(luns, session, disks.word[n]);
	}
	return stock;
}
