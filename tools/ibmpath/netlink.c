// SPDX-License-Identifier: GPL-2.0-only
/* What sysfs does not say of a stock session by IP: its local port, and its target's GID. */
#include <linux/neighbour.h>
#include <linux/rtnetlink.h>
#include <rdma/rdma_netlink.h>
#include <sys/socket.h>
#include <unistd.h>

#include "netlink.h"

#define IPOIB_ADDRESS_SIZE	20
#define NEIGHBOUR_PATIENCE_MS	2000
#define USABLE	(NUD_PERMANENT | NUD_REACHABLE | NUD_STALE | NUD_DELAY | NUD_PROBE)

struct attributes {
	const void *first;
	int len;
};

typedef void message_handler(const void *payload, int len, void *data);

static void dump(int family, int type, const void *payload, size_t size, message_handler *handle,
		 void *data)
{
	int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, family), len;
	struct nlmsghdr buffer[4096], *message;

	if (fd < 0)
		return;
	buffer[0] = (struct nlmsghdr){ NLMSG_LENGTH(size), type, NLM_F_REQUEST | NLM_F_DUMP, 0, 0 };
	memcpy(NLMSG_DATA(buffer), payload, size);
	len = send(fd, buffer, buffer->nlmsg_len, 0);
	while (len >= 0 && (len = recv(fd, buffer, sizeof(buffer), 0)) > 0) {
		for (message = buffer; NLMSG_OK(message, len); message = NLMSG_NEXT(message, len)) {
			if (message->nlmsg_type == NLMSG_DONE || message->nlmsg_type == NLMSG_ERROR)
				goto out;
			handle(NLMSG_DATA(message), NLMSG_PAYLOAD(message, 0), data);
		}
	}
out:
	close(fd);
}

/* The payload of the attribute of that type, if it has at least that size; or none. */
static struct attributes find(struct attributes in, int type, size_t size)
{
	for (const struct rtattr *each = in.first; RTA_OK(each, in.len);
	     each = RTA_NEXT(each, in.len))
		if ((each->rta_type & NLA_TYPE_MASK) == type && RTA_PAYLOAD(each) >= size)
			return (struct attributes){ RTA_DATA(each), RTA_PAYLOAD(each) };
	return (struct attributes){};
}

static bool find_address(struct attributes in, int type, struct address *address)
{
	struct attributes found = find(in, type, sizeof(struct sockaddr_storage));
	struct sockaddr_storage socket = {};

	if (found.first)
		memcpy(&socket, found.first, sizeof(socket));
	if (socket.ss_family != AF_INET && socket.ss_family != AF_INET6)
		return false;
	*address = address_of_socket((struct sockaddr *)&socket,
				     ntohs(((struct sockaddr_in *)&socket)->sin_port));
	return true;
}

static void take_connections(const void *payload, int len, void *data)
{
	struct attributes all = { payload, len }, table = find(all, RDMA_NLDEV_ATTR_RES_CM_ID, 0);
	struct attributes device = find(all, RDMA_NLDEV_ATTR_DEV_NAME, 1);
	struct connections *list = data;

	for (const struct rtattr *each = table.first; device.first && RTA_OK(each, table.len);
	     each = RTA_NEXT(each, table.len)) {
		struct attributes entry = { RTA_DATA(each), RTA_PAYLOAD(each) };
		struct attributes module = find(entry, RDMA_NLDEV_ATTR_RES_KERN_NAME, 1);
		const uint32_t *port = find(entry, RDMA_NLDEV_ATTR_PORT_INDEX, 4).first;
		struct connection connection = {};

		if (!module.first || !port ||
		    !find_address(entry, RDMA_NLDEV_ATTR_RES_SRC_ADDR, &connection.source) ||
		    !find_address(entry, RDMA_NLDEV_ATTR_RES_DST_ADDR, &connection.dest))
			continue;
		connection.source.port = 0;
		connection.module = printable(module.first, module.len);
		connection.port = format("%s:%u", printable(device.first, device.len), *port);
		list->connection = grow(list->connection, list->nr, sizeof(connection));
		list->connection[list->nr++] = connection;
	}
}

static void take_device(const void *payload, int len, void *list)
{
	const uint32_t *index = find((struct attributes){ payload, len }, RDMA_NLDEV_ATTR_DEV_INDEX,
				     sizeof(*index)).first;
	struct {
		struct rtattr header;
		uint32_t index;
	} request = { { sizeof(request), RDMA_NLDEV_ATTR_DEV_INDEX }, index ? *index : 0 };

	if (index)
		dump(NETLINK_RDMA, RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, RDMA_NLDEV_CMD_RES_CM_ID_GET),
		     &request, sizeof(request), take_connections, list);
}

struct connections list_connections(void)
{
	struct connections list = {};

	dump(NETLINK_RDMA, RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, RDMA_NLDEV_CMD_GET), "", 0, take_device,
	     &list);
	return list;
}

struct inquiry {
	const struct address *address;
	unsigned char *gid;
	unsigned int ifindex;
};

static void take_neighbour(const void *payload, int len, void *data)
{
	const struct ndmsg *neighbour = payload;
	struct attributes all = { neighbour + 1, len - (int)sizeof(*neighbour) };
	struct inquiry *inquiry = data;
	size_t size = inquiry->address->family == AF_INET ? 4 : 16;
	const char *link = find(all, NDA_LLADDR, IPOIB_ADDRESS_SIZE).first;
	const void *address = find(all, NDA_DST, size).first;

	if (!link || !address || memcmp(address, inquiry->address->bytes, size) ||
	    !(neighbour->ndm_state & USABLE))
		return;
	memcpy(inquiry->gid, link + IPOIB_ADDRESS_SIZE - 16, 16);
	inquiry->ifindex = neighbour->ndm_ifindex;
}

/* RDMA traffic keeps no neighbour entry alive. An empty datagram has the kernel make one. */
static void nudge(const struct address *address)
{
	struct sockaddr_in6 six = {
		.sin6_family = AF_INET6,
		.sin6_port = htons(address->port),
		.sin6_scope_id = address->scope,
	};
	struct sockaddr_in four = { .sin_family = AF_INET, .sin_port = six.sin6_port };
	int fd = socket(address->family, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	if (fd < 0)
		return;
	memcpy(&six.sin6_addr, address->bytes, sizeof(six.sin6_addr));
	memcpy(&four.sin_addr, address->bytes, sizeof(four.sin_addr));
	if (address->family == AF_INET)
		sendto(fd, "", 0, MSG_DONTWAIT, (struct sockaddr *)&four, sizeof(four));
	else
		sendto(fd, "", 0, MSG_DONTWAIT, (struct sockaddr *)&six, sizeof(six));
	close(fd);
}

bool resolve_ipoib(const struct address *address, unsigned char gid[16], unsigned int *ifindex)
{
	struct ndmsg request = { .ndm_family = address->family };
	struct inquiry inquiry = { .address = address, .gid = gid };
	long start = now_ms();

	for (bool first = true; now_ms() - start < NEIGHBOUR_PATIENCE_MS; first = false) {
		dump(NETLINK_ROUTE, RTM_GETNEIGH, &request, sizeof(request), take_neighbour,
		     &inquiry);
		if (inquiry.ifindex)
			break;
		if (first)
			nudge(address);
		usleep(50000);
	}
	*ifindex = inquiry.ifindex;
	return inquiry.ifindex;
}
