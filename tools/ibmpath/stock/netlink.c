// SPDX-License-Identifier: GPL-2.0-only
/* What sysfs does not say of a stock session by IP: its local port, and its target's GID. */
#include <libmnl/libmnl.h>
#include <linux/rtnetlink.h>
#include <rdma/rdma_netlink.h>
#include <unistd.h>

#include "stock.h"

#define IPOIB_ADDRESS_SIZE	20
#define NEIGHBOUR_WAIT_MS	2000
#define USABLE	(NUD_PERMANENT | NUD_REACHABLE | NUD_STALE | NUD_DELAY | NUD_PROBE)
#define NLDEV(command) RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, RDMA_NLDEV_CMD_##command)

struct request {
	struct nlmsghdr header;
	char payload[32];
};

static void dump(int bus, int type, struct nlmsghdr *request, mnl_cb_t take, void *data)
{
	struct mnl_socket *socket = mnl_socket_open2(bus, SOCK_CLOEXEC);
	struct nlmsghdr buffer[4096];
	ssize_t len;

	if (!socket)
		return;
	request->nlmsg_type = type;
	request->nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP;
	len = mnl_socket_sendto(socket, request, request->nlmsg_len);
	while (len > 0 && (len = mnl_socket_recvfrom(socket, buffer, sizeof(buffer))) > 0)
		len = mnl_cb_run(buffer, len, 0, 0, take, data);
	mnl_socket_close(socket);
}

/* Attributes by type. RDMA has more types than a neighbour. */
struct attributes {
	const struct nlattr *of[RDMA_NLDEV_ATTR_MAX];
};

static int index_attribute(const struct nlattr *attribute, void *data)
{
	struct attributes *all = data;

	if (mnl_attr_get_type(attribute) < ARRAY_SIZE(all->of))
		all->of[mnl_attr_get_type(attribute)] = attribute;
	return MNL_CB_OK;
}

/* NULL unless it is there, with at least that size. */
static const void *payload(const struct nlattr *attribute, size_t size)
{
	if (!attribute || mnl_attr_get_payload_len(attribute) < size)
		return NULL;
	return mnl_attr_get_payload(attribute);
}

static const char *name_in(const struct nlattr *attribute)
{
	return printable(mnl_attr_get_str(attribute), mnl_attr_get_payload_len(attribute));
}

static bool take_address(const struct nlattr *attribute, struct address *address)
{
	const struct sockaddr_in *in = payload(attribute, sizeof(struct sockaddr_storage));

	if (!in || (in->sin_family != AF_INET && in->sin_family != AF_INET6))
		return false;
	*address = address_of_socket((const struct sockaddr *)in, ntohs(in->sin_port));
	return true;
}

static int take_connections(const struct nlmsghdr *message, void *list)
{
	struct attributes all = {};
	const struct nlattr *each;

	mnl_attr_parse(message, 0, index_attribute, &all);
	if (!all.of[RDMA_NLDEV_ATTR_DEV_NAME] || !all.of[RDMA_NLDEV_ATTR_RES_CM_ID])
		return MNL_CB_OK;
	mnl_attr_for_each_nested(each, all.of[RDMA_NLDEV_ATTR_RES_CM_ID]) {
		struct connection connection = {};
		struct attributes entry = {};
		const uint32_t *port;

		mnl_attr_parse_nested(each, index_attribute, &entry);
		port = payload(entry.of[RDMA_NLDEV_ATTR_PORT_INDEX], sizeof(*port));
		if (!port || !entry.of[RDMA_NLDEV_ATTR_RES_KERN_NAME] ||
		    !take_address(entry.of[RDMA_NLDEV_ATTR_RES_SRC_ADDR], &connection.source) ||
		    !take_address(entry.of[RDMA_NLDEV_ATTR_RES_DST_ADDR], &connection.dest))
			continue;
		connection.source.port = 0;
		connection.module = name_in(entry.of[RDMA_NLDEV_ATTR_RES_KERN_NAME]);
		connection.port = format("%s:%u", name_in(all.of[RDMA_NLDEV_ATTR_DEV_NAME]), *port);
		*append(*(struct connections *)list) = connection;
	}
	return MNL_CB_OK;
}

static int take_device(const struct nlmsghdr *message, void *list)
{
	struct nlmsghdr *request = mnl_nlmsg_put_header(&(struct request){});
	struct attributes all = {};
	const uint32_t *index;

	mnl_attr_parse(message, 0, index_attribute, &all);
	index = payload(all.of[RDMA_NLDEV_ATTR_DEV_INDEX], sizeof(*index));
	if (index) {
		mnl_attr_put_u32(request, RDMA_NLDEV_ATTR_DEV_INDEX, *index);
		dump(NETLINK_RDMA, NLDEV(RES_CM_ID_GET), request, take_connections, list);
	}
	return MNL_CB_OK;
}

struct connections list_connections(void)
{
	struct connections list = {};

	dump(NETLINK_RDMA, NLDEV(GET), mnl_nlmsg_put_header(&(struct request){}), take_device,
	     &list);
	return list;
}

struct inquiry {
	const struct address *address;
	unsigned char *gid;
	unsigned int ifindex;
};

static int take_neighbour(const struct nlmsghdr *message, void *data)
{
	const struct ndmsg *neighbour = mnl_nlmsg_get_payload(message);
	struct inquiry *inquiry = data;
	size_t size = inquiry->address->family == AF_INET ? 4 : 16;
	struct attributes all = {};
	const char *link, *address;

	mnl_attr_parse(message, sizeof(*neighbour), index_attribute, &all);
	link = payload(all.of[NDA_LLADDR], IPOIB_ADDRESS_SIZE);
	address = payload(all.of[NDA_DST], size);
	if (link && address && !memcmp(address, inquiry->address->bytes, size) &&
	    neighbour->ndm_state & USABLE) {
		memcpy(inquiry->gid, link + IPOIB_ADDRESS_SIZE - 16, 16);
		inquiry->ifindex = neighbour->ndm_ifindex;
	}
	return MNL_CB_OK;
}

/* RDMA traffic keeps no neighbour entry alive. An empty datagram has the kernel make one. */
static void solicit(const struct address *address)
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
	struct nlmsghdr *request = mnl_nlmsg_put_header(&(struct request){});
	struct ndmsg *wanted = mnl_nlmsg_put_extra_header(request, sizeof(*wanted));
	struct inquiry inquiry = { .address = address, .gid = gid };
	long start = now_ms();

	wanted->ndm_family = address->family;
	for (bool first = true; now_ms() - start < NEIGHBOUR_WAIT_MS; first = false) {
		dump(NETLINK_ROUTE, RTM_GETNEIGH, request, take_neighbour, &inquiry);
		if (inquiry.ifindex)
			break;
		if (first)
			solicit(address);
		usleep(50000);
	}
	*ifindex = inquiry.ifindex;
	return inquiry.ifindex;
}
