// SPDX-License-Identifier: GPL-2.0-only
/* The survey of an endpoint that is an IP address: is this port the way to it? */
#include <rdma/rdma_cm.h>

#include "mpath.h"
#include "sa.h"

#define PENDING 1

static int resolved(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	int *result = id->context;

	/* Pairs with resolve(), for what the ID has been bound to. */
	smp_store_release(result, event->event == RDMA_CM_EVENT_ADDR_RESOLVED ? 0 : -EHOSTUNREACH);
	wake_up_all(&mpath_sa_wait);
	return 0;
}

static int resolve(struct mpath_pair *pair, struct rdma_cm_id *id)
{
	union ib_mpath_address source = pair->endpoint->source;
	int err, *result = id->context;

	err = rdma_resolve_addr(id, source.sa.sa_family ? &source.sa : NULL,
				&pair->endpoint->dest.sa, MPATH_RESOLVE_MS);
	if (err)
		return err == -ENOMEM ? err : -EADDRNOTAVAIL;
	/* Pairs with resolved(). */
	wait_event_idle(mpath_sa_wait, (err = smp_load_acquire(result)) != PENDING ||
			READ_ONCE(pair->survey.stop));
	return err == PENDING ? -ECANCELED : err;
}

static int port_mbps(const struct ib_port_attr *attr)
{
	/* By the bit of enum ib_port_speed. */
	static const int per_lane[] = { 2500, 5000, 10000, 10000, 14000, 25000, 50000, 100000 };
	unsigned int speed = min_t(unsigned int, __fls(attr->active_speed | 1),
				   ARRAY_SIZE(per_lane) - 1);

	return per_lane[speed] * ib_width_enum_to_int(attr->active_width);
}

static void add_path(struct mpath_findings *found, const struct mpath_port *port,
		     const struct ib_port_attr *attr, const struct rdma_cm_id *id)
{
	memcpy(&found->source, &id->route.addr.src_addr, sizeof(found->source));
	/* Both families have the port here. Each lane gets one of its own. */
	found->source.in.sin_port = 0;
	found->paths[0].record.sgid.global.interface_id = cpu_to_be64(port->guid);
	found->paths[0].mbps = port_mbps(attr);
	found->nr = 1;
}

/* Finds one path, or none if the kernel routes to the endpoint through another port. */
struct mpath_findings *mpath_resolve(struct mpath_pair *pair, const struct ib_port_attr *attr)
{
	const struct mpath_port *port = pair->port;
	struct mpath_findings *found;
	int err, result = PENDING;
	struct rdma_cm_id *id;

	id = rdma_create_id(&init_net, resolved, &result, RDMA_PS_TCP, IB_QPT_RC);
	if (IS_ERR(id))
		return ERR_CAST(id);
	err = resolve(pair, id);
	found = err ? NULL : kvzalloc(struct_size(found, paths, 1), GFP_KERNEL);
	if (found && id->device == port->device && id->port_num == port->num)
		add_path(found, port, attr, id);
	rdma_destroy_id(id);
	return found ?: ERR_PTR(err ?: -ENOMEM);
}
