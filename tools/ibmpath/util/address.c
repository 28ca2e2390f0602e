// SPDX-License-Identifier: GPL-2.0-only
/* IP addresses: from people, records, the resolver and the kernel, and back to text. */
#include <arpa/inet.h>
#include <ifaddrs.h>
#include <netdb.h>

#include "address.h"

struct address address_of_socket(const struct sockaddr *socket, unsigned int port)
{
	const struct sockaddr_in6 *in6 = (const void *)socket;
	const struct sockaddr_in *in = (const void *)socket;
	struct address address = { .family = AF_INET, .port = port };

	if (socket->sa_family == AF_INET) {
		memcpy(address.bytes, &in->sin_addr, 4);
	} else if (IN6_IS_ADDR_V4MAPPED(&in6->sin6_addr)) {
		memcpy(address.bytes, in6->sin6_addr.s6_addr + 12, 4);
	} else {
		address.family = AF_INET6;
		address.scope = in6->sin6_scope_id;
		memcpy(address.bytes, &in6->sin6_addr, 16);
	}
	return address;
}

/* The resolver would take 10.1 for 10.0.0.1, and 010 for 8. */
static bool is_sloppy(const char *host)
{
	struct in_addr in;

	return (inet_aton(host, &in) || !host[strspn(host, "0123456789.")]) &&
	       inet_pton(AF_INET, host, &in) != 1;
}

/* Only for a numeric host, so it never waits. */
bool address_of_host(const char *host, unsigned int port, struct address *address)
{
	struct addrinfo hints = { .ai_flags = AI_NUMERICHOST }, *info;

	if (is_sloppy(host) || getaddrinfo(host, NULL, &hints, &info))
		return false;
	*address = address_of_socket(info->ai_addr, port);
	freeaddrinfo(info);
	return true;
}

/* HOST, HOST:PORT, IPV6, [IPV6] or [IPV6]:PORT. The host is for free(). */
bool portal_parse(const char *text, struct portal *portal)
{
	bool bracket = *text == '[', bare = strchr(text, ':') != strrchr(text, ':');
	size_t len = strcspn(text + bracket, bracket ? "]" : bare ? "" : ":");
	const char *rest = text + bracket + len;
	struct address address;
	long port = 0;
	char *host;

	if (!is_plain(text, NI_MAXHOST) || (bracket && *rest++ != ']'))
		return false;
	if (*rest && (*rest != ':' || !parse_number(rest + 1, 1, 65535, &port)))
		return false;
	host = format("%.*s", (int)len, text + bracket);
	if (bracket || bare ? !address_of_host(host, 0, &address) : is_sloppy(host)) {
		free(host);
		return false;
	}
	*portal = (struct portal){ host, port };
	return true;
}

struct portal portal_option(const char *text)
{
	struct portal portal;

	if (!portal_parse(text, &portal))
		die_usage("--portal takes HOST[:PORT], A.B.C.D[:PORT] or [IPV6][:PORT], not '%s'",
			  text);
	portal.port = portal.port ?: ISCSI_PORT;
	return portal;
}

char *portal_text(const struct portal *portal)
{
	return format(strchr(portal->host, ':') ? "[%s]:%u" : "%s:%u", portal->host, portal->port);
}

/* Adds every address of the host to found. Returns NULL, or why it has none. */
const char *portal_resolve(const struct portal *portal, struct addresses *found)
{
	struct addrinfo hints = { .ai_socktype = SOCK_STREAM }, *all;
	int err = getaddrinfo(portal->host, NULL, &hints, &all);

	if (err)
		return gai_strerror(err);
	for (struct addrinfo *info = all; info; info = info->ai_next)
		*append(*found) = address_of_socket(info->ai_addr, portal->port);
	freeaddrinfo(all);
	return NULL;
}

/* A numeric address, with or without a port. */
bool address_parse(const char *text, struct address *address)
{
	struct portal portal;
	bool valid;

	if (!portal_parse(text, &portal))
		return false;
	valid = address_of_host(portal.host, portal.port, address);
	free((char *)portal.host);
	return valid;
}

/* The kernel does not print scopes everywhere, so a missing one matches any. */
bool address_equal(const struct address *a, const struct address *b)
{
	return a->family == b->family && !memcmp(a->bytes, b->bytes, sizeof(a->bytes)) &&
	       a->port == b->port && (!a->scope || !b->scope || a->scope == b->scope);
}

/* NULL stands for no address. */
bool address_is(const struct address *address, const char *text)
{
	struct address other = {};

	return (!text || address_parse(text, &other)) && address_equal(address, &other);
}

bool address_is_link_local(const struct address *address)
{
	return address->family == AF_INET6 && address->bytes[0] == 0xfe &&
	       (address->bytes[1] & 0xc0) == 0x80;
}

/* Returns NULL, or why it cannot be an end of a lane. */
const char *address_fault(const struct address *address)
{
	static const unsigned char zeros[sizeof(address->bytes)];

	if (!memcmp(address->bytes, zeros, sizeof(zeros)) ||
	    address->bytes[0] >= (address->family == AF_INET ? 224 : 255))
		return "names no host";
	if (address_is_link_local(address) && !address->scope)
		return "is link-local, and needs a %INTERFACE";
	return NULL;
}

/* As add_target takes it. */
char *address_text(const struct address *address)
{
	char host[INET6_ADDRSTRLEN], scope[16] = "", port[16] = "";

	inet_ntop(address->family, address->bytes, host, sizeof(host));
	if (address->scope)
		snprintf(scope, sizeof(scope), "%%%u", address->scope);
	if (address->port)
		snprintf(port, sizeof(port), ":%u", address->port);
	return format(address->family == AF_INET ? "%s%s%s" : "[%s%s]%s", host, scope, port);
}

static int common_bits(const struct address *a, const struct address *b)
{
	int bits = 0;

	while (bits < 128 && !((a->bytes[bits / 8] ^ b->bytes[bits / 8]) & 0x80 >> bits % 8))
		bits++;
	return bits;
}

/* Finds the interface's address that is most like dest. */
bool netdev_address(const char *netdev, const struct address *dest, struct address *src)
{
	size_t len = strlen(netdev);
	struct ifaddrs *all;
	int best = -1;

	if (getifaddrs(&all))
		die("cannot list this host's addresses: %m");
	for (struct ifaddrs *each = all; each; each = each->ifa_next) {
		struct address address;

		/* An IPv4 address may have a label, as in ib0:1. */
		if (strncmp(each->ifa_name, netdev, len) || !strchr(":", each->ifa_name[len]) ||
		    !each->ifa_addr || each->ifa_addr->sa_family != dest->family)
			continue;
		address = address_of_socket(each->ifa_addr, 0);
		if (address_is_link_local(&address) == address_is_link_local(dest) &&
		    common_bits(&address, dest) > best) {
			best = common_bits(&address, dest);
			*src = address;
		}
	}
	freeifaddrs(all);
	return best >= 0;
}

char *netdev_with_hwaddress(const char *hwaddress)
{
	for_each_word(file, find_files("/sys/class/net/*/address"))
		if (!strcasecmp(read_line(file) ?: "", hwaddress))
			return text_before(file + strlen("/sys/class/net/"), "/");
	return NULL;
}
