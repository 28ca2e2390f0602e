// SPDX-License-Identifier: GPL-2.0-only
/* The src and dest of an add_target string, as ib_srp spells them. */
#include <linux/ctype.h>
#include <linux/inet.h>
#include <net/ipv6.h>
#include <rdma/ib_addr.h>
#include <scsi/ib_mpath_scsi.h>

/* Returns false unless @text is A.B.C.D or [IPV6], and then perhaps :PORT. */
static bool parse(const char *text, union ib_mpath_address *address)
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

/* Says whether @text is the address of a host, as for parse(). The port is 0 if none is given. */
bool mpath_scsi_parse_address(const char *text, union ib_mpath_address *address)
{
	return parse(text, address) && !fault(address);
}
EXPORT_SYMBOL_GPL(mpath_scsi_parse_address);

static int take(struct mpath_scsi_options *options, const char *key,
		union ib_mpath_address *address, struct ib_mpath_why *why)
{
	const char *text = mpath_scsi_take_option(options, key);

	memset(address, 0, sizeof(*address));
	if (!text)
		return 0;
	if (!parse(text, address))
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
	int err = take(options, "src", source, why) ?: take(options, "dest", dest, why);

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
