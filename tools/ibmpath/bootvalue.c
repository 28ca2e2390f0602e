// SPDX-License-Identifier: GPL-2.0-only
/*
 * ibmpath.conf's values. They are checked here, though the kernel checks them too, so that a
 * mistake is found before the reboot, without the modules, and before anything is written.
 */
#include <ctype.h>
#include <stdint.h>

#include "address.h"
#include "boot.h"

#define MAX_PORTS	255
#define MAX_ADAPTER	63

/* A setting that is not here is left to the kernel. */
static const struct range {
	const char *key;
	long min, max;
	const char *words[4];
} ranges[] = {
	{ "lanes", 1, 16, { "auto" } },
	{ "policy", 0, 0, { "adaptive", "round-robin", "failover" } },
	{ "apm", 0, 1, { "on", "off", "force" } },
	{ "probe_ms", 1, 1000, {} },
	{ "stall_ms", 1, 10000, {} },
	{ "replay_ms", 10, 60000, {} },
	{ "failback_ms", 0, 3600000, {} },
	{ "stripe_kb", 4, 1024, { "off" } },
	{ "trace_routes", 0, 1, { "on", "off" } },
	{ "prove", 0, 1, { "on", "off" } },
	{ "fence", 0, 0, { "strict", "range" } },
	{ "fence_timeout", 1, 3600, {} },
	{ "no_path_timeout", 0, 86400, { "forever" } },
	{ "scan", 0, 0, { "auto", "manual" } },
	{ "scan_interval", 1, 86400, { "off" } },
	{ "duplicates", 0, 0, { "refuse", "allow" } },
};

static bool check_range(struct boot_entry *entry, const struct range *range,
			struct conf_error *error)
{
	bool powers = !strcmp(entry->key, "stripe_kb");
	const char *takes = "";
	long number;

	for (const char *const *word = range->words; *word; word++) {
		if (!strcasecmp(entry->value, *word)) {
			entry->value = *word;
			return true;
		}
		takes = format("%s%s%s", takes, *takes ? ", " : "", *word);
	}
	if (range->max && parse_number(entry->value, range->min, range->max, &number) &&
	    !(powers && number & (number - 1))) {
		entry->value = format("%ld", number);
		return true;
	}
	if (range->max)
		takes = format("%s%sa %s from %ld to %ld", takes, *takes ? " or " : "",
			       powers ? "power of two" : "number", range->min, range->max);
	return conf_refuse(error, "%s takes %s", entry->key, takes);
}

bool boot_check_seconds(struct boot_entry *entry, struct conf_error *error)
{
	return check_range(entry, &(struct range){ .max = 86400 }, error);
}

bool boot_check_switch(struct boot_entry *entry, struct conf_error *error)
{
	return check_range(entry, &(struct range){ .words = { "on", "off" } }, error);
}

bool boot_check_name(struct boot_entry *entry, struct conf_error *error)
{
	const char *name = entry->value;

	return (is_plain(name, MAX_NAME) && *name != '.' && !strpbrk(name, "/=")) ||
	       conf_refuse(error, "%s takes one word of up to %d ASCII characters, %s", entry->key,
			   MAX_NAME, "without any of , / =");
}

bool boot_check_path(struct boot_entry *entry, struct conf_error *error)
{
	return (*entry->value == '/' && is_plain(entry->value, CONF_MAX_LINE)) ||
	       conf_refuse(error, "%s takes an absolute path, in ASCII without blanks", entry->key);
}

/* The interface that a link-local address names may not be there yet. */
static char *without_scope(const char *text)
{
	size_t len = strcspn(text, "%");

	return format("%.*s%s", (int)len, text, text + len + strcspn(text + len, "]"));
}

bool boot_check_portal(struct boot_entry *entry, struct conf_error *error)
{
	struct portal portal;

	return (is_plain(entry->value, MAX_NAME) &&
		portal_parse(without_scope(entry->value), &portal)) ||
	       conf_refuse(error, "portal takes one HOST[:PORT], A.B.C.D[:PORT] or [IPV6][:PORT]");
}

static const char *with_port(const char *name, const char *rest)
{
	long port;

	if (!*rest)
		return name;
	return *rest == ':' && parse_number(rest + 1, 1, 255, &port) ?
	       format("%s:%ld", name, port) : NULL;
}

static const char *guid_name(const char *text)
{
	bool marked = !strncasecmp(text, "0x", 2);
	size_t len = strcspn(text, ":");
	uint64_t guid;

	if (!marked && len == 4)
		len = strnlen(text, strlen("0000:0000:0000:0000"));
	/* Anything shorter might be a name. */
	if ((!marked && len < 16) || !parse_hex(format("%.*s", (int)len, text), 16, &guid) || !guid)
		return NULL;
	return with_port(format("0x%016jx", (uintmax_t)guid), text + len);
}

static const char *adapter_name(const char *text)
{
	int len = 0;

	while (isalnum((unsigned char)text[len]) || (text[len] && strchr("_-.", text[len])))
		len++;
	if (!len || len > MAX_ADAPTER || !strncasecmp(text, "0x", 2) ||
	    (len == 3 && !strncmp(text, "all", 3)))
		return NULL;
	return with_port(format("%.*s", len, text), text + len);
}

/* As the kernel lists it; or NULL if that would refuse it. */
const char *boot_drain_name(const char *text)
{
	return strncasecmp(text, "0x", 2) ? adapter_name(text) : guid_name(text);
}

bool boot_check_guid(struct boot_entry *entry, struct conf_error *error)
{
	entry->value = guid_name(entry->value);
	return entry->value ||
	       conf_refuse(error, "drain takes 0xGUID[:PORT], since a switch's name is unknown %s",
			   "at boot; drain_local takes an adapter");
}

bool boot_check_adapter(struct boot_entry *entry, struct conf_error *error)
{
	entry->value = adapter_name(entry->value);
	return entry->value || conf_refuse(error, "drain_local takes DEVICE[:PORT]");
}

static bool check_ports(struct boot_entry *entry, struct conf_error *error)
{
	char *rest = format("%s", entry->value), *ports = NULL;

	if (!strcasecmp(rest, "all")) {
		entry->value = "all";
		return true;
	}
	while (rest) {
		const char *port = adapter_name(strsep(&rest, "+,"));

		if (!port)
			return conf_refuse(error, "ports takes all, or DEVICE[:PORT] joined by +");
		ports = ports ? format("%s+%s", ports, port) : format("%s", port);
	}
	entry->value = ports;
	return strlen(ports) <= MAX_PORTS ||
	       conf_refuse(error, "ports takes at most %d characters", MAX_PORTS);
}

bool boot_check_setting(struct boot_entry *entry, struct conf_error *error)
{
	for (size_t i = 0; i < ARRAY_SIZE(ranges); i++)
		if (!strcmp(entry->key, ranges[i].key))
			return check_range(entry, &ranges[i], error);
	return strcmp(entry->key, "ports") ? boot_check_name(entry, error) :
					     check_ports(entry, error);
}

static const char *spell_hex(const char *text, int digits)
{
	uint64_t value;

	return parse_hex(text, digits, &value) ? format("%0*jx", digits, (uintmax_t)value) : NULL;
}

static const char *spell_id(const char *text)
{
	return spell_hex(text, 16);
}

static const char *spell_pkey(const char *text)
{
	text = spell_hex(text, 4);
	return text && strtoul(text, NULL, 16) & 0x7fff ? text : NULL;
}

static const char *spell_class(const char *text)
{
	text = spell_hex(text, 4);
	return text && (!strcmp(text, "0100") || !strcmp(text, "ff00")) ? text : NULL;
}

static const char *spell_gid(const char *text)
{
	uint64_t prefix, guid;

	return parse_gid(text, &prefix, &guid) && guid && prefix >> 56 != 0xff ?
	       format("%016jx%016jx", (uintmax_t)prefix, (uintmax_t)guid) : NULL;
}

static const char *spell_address(const char *text, bool has_port)
{
	struct address address;

	return is_plain(text, MAX_NAME) && address_parse(without_scope(text), &address) &&
	       !address.port == !has_port ? text : NULL;
}

static const char *spell_dest(const char *text)
{
	return spell_address(text, true);
}

static const char *spell_src(const char *text)
{
	return spell_address(text, false);
}

enum need { NEVER, ALWAYS, BY_GID, BY_IP, ONLY_BY_IP };

static const struct part {
	const char *key;
	enum need need;
	const char *(*spell)(const char *text);
	const char *takes;
} parts[] = {
	{ "id_ext", ALWAYS, spell_id, "up to 16 hex digits" },
	{ "ioc_guid", ALWAYS, spell_id, "up to 16 hex digits" },
	{ "dgid", BY_GID, spell_gid, "a port's GID: 32 hex digits, with or without colons" },
	{ "pkey", BY_GID, spell_pkey, "a partition's key, of up to 4 hex digits" },
	{ "service_id", BY_GID, spell_id, "up to 16 hex digits" },
	{ "dest", BY_IP, spell_dest, "A.B.C.D:PORT or [IPV6]:PORT" },
	{ "src", ONLY_BY_IP, spell_src, "an IP address" },
	{ "io_class", NEVER, spell_class, "0100 or ff00" },
	{ "initiator_ext", NEVER, spell_id, "up to 16 hex digits" },
};

static char *trimmed(char *text)
{
	char *end = text + strlen(text);

	while (end > text && isblank((unsigned char)end[-1]))
		*--end = '\0';
	return text + strspn(text, " \t");
}

static bool take_part(char *text, const char **values, struct conf_error *error)
{
	const char *key = trimmed(strsep(&text, "="));

	for (size_t i = 0; text && i < ARRAY_SIZE(parts); i++) {
		if (strcasecmp(key, parts[i].key))
			continue;
		if (values[i])
			return conf_refuse(error, "%s is given twice", parts[i].key);
		values[i] = parts[i].spell(trimmed(text));
		return values[i] || conf_refuse(error, "%s takes %s", parts[i].key, parts[i].takes);
	}
	return conf_refuse(error, "endpoint takes a line of ibsrpdm -c; %s",
			   "settings have lines of their own, and ib_srp's are not taken");
}

/* The result begins with id_ext and ioc_guid, which name the target. */
bool boot_check_endpoint(struct boot_entry *entry, struct conf_error *error)
{
	const char *values[ARRAY_SIZE(parts)] = {}, *text = "";
	char *rest = format("%s", entry->value);
	bool by_ip = false;

	while (rest)
		if (!take_part(strsep(&rest, ","), values, error))
			return false;
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		by_ip |= values[i] && parts[i].need == BY_IP;

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		enum need need = parts[i].need;

		if (!values[i] && (need == ALWAYS || (need == BY_GID && !by_ip)))
			return conf_refuse(error, "the endpoint lacks %s", parts[i].key);
		if (values[i] && need == (by_ip ? BY_GID : ONLY_BY_IP))
			return conf_refuse(error, "%s has no meaning %s dest", parts[i].key,
					   by_ip ? "beside" : "without");
		if (values[i])
			text = format("%s%s%s=%s", text, *text ? "," : "", parts[i].key, values[i]);
	}
	entry->value = text;
	return true;
}
