/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NETLINK_H
#define NETLINK_H

#include "address.h"
#include "ibmpath.h"

/* A connection that a kernel module has made through rdma_cm. */
struct connection {
	const char *module;
	const char *port;		/* DEVICE:NUMBER */
	struct address source;
	struct address dest;
	bool taken;			/* for the caller */
};

struct connections {
	struct connection *connection;
	size_t nr;
};

struct connections list_connections(void);
bool resolve_ipoib(const struct address *address, unsigned char gid[16], unsigned int *ifindex);

#endif /* NETLINK_H */
