/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ADDRESS_H
#define ADDRESS_H

#include <netinet/in.h>

#include "util.h"

#define ISCSI_PORT 3260

struct address {
	int family;		/* 0 for no address */
	unsigned char bytes[16];
	unsigned int scope;
	unsigned int port;	/* 0 for a local address */
};

DEFINE_VECTOR_TYPE(addresses, struct address);

/* A portal as it was written. */
struct portal {
	const char *host;
	unsigned int port;	/* 0 if none was given */
};

bool portal_parse(const char *text, struct portal *portal);
struct portal portal_option(const char *text);
char *portal_text(const struct portal *portal);
const char *portal_resolve(const struct portal *portal, struct addresses *found);

struct address address_of_socket(const struct sockaddr *socket, unsigned int port);
bool address_of_host(const char *host, unsigned int port, struct address *address);
bool address_parse(const char *text, struct address *address);
bool address_equal(const struct address *a, const struct address *b);
bool address_is(const struct address *address, const char *text);
bool address_is_link_local(const struct address *address);
const char *address_fault(const struct address *address);
char *address_text(const struct address *address);

bool netdev_address(const char *netdev, const struct address *dest, struct address *src);
char *netdev_with_hwaddress(const char *hwaddress);

#endif /* ADDRESS_H */
