// SPDX-License-Identifier: GPL-2.0-only
/* add_target strings: KEY=VALUE, separated by commas or newlines; src and dest as for ib_srp. */
#include <linux/ctype.h>
#include <linux/inet.h>
#include <net/ipv6.h>
#include <rdma/ib_addr.h>
#include <scsi/ib_mpath_scsi.h>

/* A mistyped option may hold a secret, which is hex. */
static bool may_show(const char *token)
{
	return !strstr(token, "secret") && !strpbrk(token, "0123456789");
}

/* In place. Keys and values are printable ASCII without spaces. Returns 0 or -EINVAL. */
int mpath_scsi_split_options(char *text, struct mpath_scsi_options *options,
			     struct ib_mpath_why *why)
{
	bool after_secret = false;
	char *key, *value;
	unsigned int i;

	options->nr = 0;
	while ((key = strsep(&text, ",\n"))) {
		key = strim(key);
		if (!*key)
			continue;
		for (value = key; *value; value++)
			if (!isascii(*value) || !isgraph(*value))
				return ib_mpath_refuse(why, "option %u holds the character %#04x",
						       options->nr + 1, (u8)*value);

		value = strchr(key, '=');
		if (!value || value == key || !value[1])
			return ib_mpath_refuse(why, "\"%.32s\" is not KEY=VALUE",
					       may_show(key) && !after_secret ? key : "...");
		*value++ = '\0';
		if (strstr(value, "secret="))
			return ib_mpath_refuse(why, "option %u lacks the comma before a secret",
					       options->nr + 1);
		/* What follows may be the rest of one that has a comma in it. */
		after_secret |= !!strstr(key, "secret");
		for (i = 0; i < options->nr; i++)
			if (!strcmp(options->option[i].key, key))
				return ib_mpath_refuse(why, "%.32s is given twice", key);
		if (options->nr == MPATH_SCSI_MAX_OPTIONS)
			return ib_mpath_refuse(why, "more than %d options", MPATH_SCSI_MAX_OPTIONS);

		options->option[options->nr].key = key;
		options->option[options->nr++].value = value;
	}
	return 0;
}
EXPORT_SYMBOL_GPL(mpath_scsi_split_options);

/* Takes one option out. Returns its value, or NULL if it is not there. */
const char *mpath_scsi_take_option(struct mpath_scsi_options *options, const char *key)
{
	unsigned int i;

	for (i = 0; i < options->nr; i++) {
		if (options->option[i].key && !strcmp(options->option[i].key, key)) {
			options->option[i].key = NULL;
			return options->option[i].value;
		}
	}
	return NULL;
}
EXPORT_SYMBOL_GPL(mpath_scsi_take_option);

/* Takes out an option that is on (1) or off (0), or not there (-1). Returns 0 or -EINVAL. */
int mpath_scsi_take_switch(struct mpath_scsi_options *options, const char *key, int *value,
			   struct ib_mpath_why *why)
{
	const char *text = mpath_scsi_take_option(options, key);

	*value = text ? !strcmp(text, "on") : -1;
	if (!*value && strcmp(text, "off"))
		return ib_mpath_refuse(why, "%s takes on or off, not \"%.32s\"", key, text);
	return 0;
}
EXPORT_SYMBOL_GPL(mpath_scsi_take_switch);

/* Returns false unless @text is A.B.C.D or [IPV6], and then perhaps :PORT. */
static bool parse_ip(const char *text, union ib_mpath_address *address)
{
	bool v6 = *text == '[';
	size_t len = strcspn(text + v6, v6 ? "]" : ":");
	char host[INET6_ADDRSTRLEN + IFNAMSIZ];
	struct sockaddr_storage storage = {};
	const char *rest = text + v6 + len;
	u16 port = 0;

	if (!len || len >= sizeof(host) || (v6 && *rest++ != ']'))
		return false;
	if (*rest && (*rest != ':' || !isdigit(rest[1]) || kstrtou16(rest + 1, 10, &port)))
		return false;
	memcpy_and_pad(host, sizeof(host), text + v6, len, 0);
	if (inet_pton_with_scope(&init_net, v6 ? AF_INET6 : AF_INET, host, NULL, &storage))
		return false;

	memcpy(address, &storage, sizeof(*address));
	/* That ignores a scope where none belongs. */
	if (strchr(host, '%') && !address->in6.sin6_scope_id)
		return false;
	/* Both families have the port here. */
	address->in.sin_port = htons(port);
	return true;
}

/* Returns NULL, or what is wrong with it. */
static const char *fault(const union ib_mpath_address *address)
{
	int type;

	if (address->sa.sa_family == AF_INET) {
		__be32 ip = address->in.sin_addr.s_addr;

		return !ip || ipv4_is_multicast(ip) || ipv4_is_lbcast(ip) ? "names no host" : NULL;
	}
	type = ipv6_addr_type(&address->in6.sin6_addr);
	if (type & IPV6_ADDR_MAPPED)
		return "is an IPv4 address: write it as one";
	if (!(type & IPV6_ADDR_UNICAST))
		return "names no host";
	return type & IPV6_ADDR_LINKLOCAL && !address->in6.sin6_scope_id ?
	       "is link-local, and needs a %INTERFACE" : NULL;
}

/* Says whether @text is the address of a host, as for parse_ip(). Its port is 0 if it has none. */
bool mpath_scsi_parse_address(const char *text, union ib_mpath_address *address)
{
	return parse_ip(text, address) && !fault(address);
}
EXPORT_SYMBOL_GPL(mpath_scsi_parse_address);

static int take_ip(struct mpath_scsi_options *options, const char *key,
		   union ib_mpath_address *address, struct ib_mpath_why *why)
{
	const char *text = mpath_scsi_take_option(options, key);

	memset(address, 0, sizeof(*address));
	if (!text)
		return 0;
	if (!parse_ip(text, address))
		return ib_mpath_refuse(why, "%s takes A.B.C.D:PORT or [IPV6]:PORT, not \"%.64s\"",
				       key, text);
	if (fault(address))
		return ib_mpath_refuse(why, "%s %.64s %s", key, text, fault(address));
	return 0;
}

/* Takes out src and dest, if they are there. With dest, the endpoint goes by IP. 0 or -EINVAL. */
int mpath_scsi_take_addresses(struct mpath_scsi_options *options,
			      struct ib_mpath_endpoint *endpoint, struct ib_mpath_why *why)
{
	union ib_mpath_address *source = &endpoint->source, *dest = &endpoint->dest;
	int err = take_ip(options, "src", source, why) ?: take_ip(options, "dest", dest, why);

	if (err)
		return err;
	if (!dest->sa.sa_family)
		return source->sa.sa_family ? ib_mpath_refuse(why, "src needs a dest") : 0;
	if (!dest->in.sin_port)
		return ib_mpath_refuse(why, "dest needs a port");
	if (source->sa.sa_family && source->sa.sa_family != dest->sa.sa_family)
		return ib_mpath_refuse(why, "src and dest are of different families");
	if (source->in.sin_port)
		return ib_mpath_refuse(why, "src takes no port, since each lane needs its own");
	return rdma_ip2gid(&dest->sa, &endpoint->gid);
}
EXPORT_SYMBOL_GPL(mpath_scsi_take_addresses);
