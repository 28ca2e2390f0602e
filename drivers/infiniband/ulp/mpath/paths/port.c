// SPDX-License-Identifier: GPL-2.0-only
/* The ib_client: local ports as they come and go, their events and their MAD agents. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/dma-mapping.h>
#include <rdma/ib_cache.h>
#include <rdma/ib_sa.h>

#include "drain.h"
#include "mpath.h"
#include "sa/sa.h"

LIST_HEAD(mpath_ports);
DEFINE_MUTEX(mpath_ports_mutex);	/* the list, and updates of each port's state */

/* Not in the port, which may be freed as soon as its last user has let go. */
static DECLARE_WAIT_QUEUE_HEAD(port_released);

void mpath_port_put(struct mpath_port *port)
{
	if (atomic_dec_and_test(&port->users))
		wake_up_all(&port_released);
}

bool mpath_port_allowed(const struct mpath_port *port, const char *ports)
{
	return mpath_ports_match(ports, port->lasting_name, port->num) ||
	       mpath_ports_match(ports, port->name, port->num) ||
	       mpath_ports_match(ports, port->former_name, port->num);
}

static bool has_twin(const struct mpath_port *port)
{
	struct mpath_port *other;

	list_for_each_entry(other, &mpath_ports, entry)
		if (other->device != port->device &&
		    other->device->node_guid == port->device->node_guid)
			return true;
	return false;
}

/* A virtual function's GUID may be 0, and software adapters on one NIC share theirs. */
static void respell(char *name, bool lasting)
{
	struct mpath_port *port;

	mutex_lock(&mpath_ports_mutex);
	list_for_each_entry(port, &mpath_ports, entry) {
		if (lasting ? strcmp(name, port->name) && strcmp(name, port->former_name) :
			      strcmp(name, port->lasting_name))
			continue;
		if (port->device->node_guid && !has_twin(port) && lasting)
			strscpy(name, port->lasting_name, IB_DEVICE_NAME_MAX);
		else if (lasting || !has_twin(port))
			strscpy(name, port->name, IB_DEVICE_NAME_MAX);
		break;
	}
	mutex_unlock(&mpath_ports_mutex);
}

/* These two take IB_DEVICE_NAME_MAX bytes, and change only the name of an adapter that is there. */
void mpath_to_lasting_name(char *name)
{
	respell(name, true);
}

void mpath_to_present_name(char *name)
{
	respell(name, false);
}

bool mpath_any_port_allowed(const char *ports)
{
	struct mpath_port *port;
	bool any = false;

	mutex_lock(&mpath_ports_mutex);
	list_for_each_entry(port, &mpath_ports, entry)
		any |= mpath_port_allowed(port, ports);
	mutex_unlock(&mpath_ports_mutex);
	return any;
}

/**
 * ib_mpath_adapter_limit() - the most that one MR of 4 KiB pages maps, at any alignment
 * @device: the adapter
 *
 * Return: bytes; 0 if the adapter has no fast registration.
 */
size_t ib_mpath_adapter_limit(struct ib_device *device)
{
	const struct ib_device_attr *attrs = &device->attrs;
	size_t limit;

	if (!(attrs->device_cap_flags & IB_DEVICE_MEM_MGT_EXTENSIONS) ||
	    !(attrs->page_size_cap & SZ_4K) || !attrs->max_fast_reg_page_list_len)
		return 0;

	limit = min_t(size_t, attrs->max_fast_reg_page_list_len - 1, SZ_256K) * SZ_4K;
	if (!ib_uses_virt_dma(device))
		limit = min(limit, dma_max_mapping_size(device->dma_device));
	return limit;
}
EXPORT_SYMBOL_GPL(ib_mpath_adapter_limit);

/**
 * ib_mpath_transfer_limit() - the least ib_mpath_adapter_limit() that a group would meet today
 * @config: the group's settings
 *
 * Return: bytes; SIZE_MAX if it has no adapter with fast registration.
 */
size_t ib_mpath_transfer_limit(const struct ib_mpath_config *config)
{
	struct mpath_port *port;
	size_t limit = SIZE_MAX;

	mutex_lock(&mpath_ports_mutex);
	list_for_each_entry(port, &mpath_ports, entry)
		if (mpath_port_allowed(port, config->ports))
			limit = min_not_zero(limit, ib_mpath_adapter_limit(port->device));
	mutex_unlock(&mpath_ports_mutex);
	return limit;
}
EXPORT_SYMBOL_GPL(ib_mpath_transfer_limit);

/* A request with its address, class and transaction ID. */
struct ib_mad_send_buf *mpath_port_qp_mad(struct mpath_port *port, struct ib_mad_agent *agent,
					  u16 pkey, struct rdma_ah_attr *to, u32 qpn, u8 class)
{
	int header = ib_get_mad_data_offset(class);
	struct ib_mad_send_buf *msg;
	struct ib_mad_hdr *hdr;
	struct ib_ah *ah;
	u16 pkey_index;

	if (ib_find_cached_pkey(port->device, port->num, pkey, &pkey_index))
		return ERR_PTR(-ENOKEY);
	ah = rdma_create_ah(agent->qp->pd, to, RDMA_CREATE_AH_SLEEPABLE);
	if (IS_ERR(ah))
		return ERR_CAST(ah);
	msg = ib_create_send_mad(agent, qpn, pkey_index, 0, header, sizeof(struct ib_mad) - header,
				 GFP_KERNEL, IB_MGMT_BASE_VERSION);
	if (IS_ERR(msg)) {
		rdma_destroy_ah(ah, RDMA_DESTROY_AH_SLEEPABLE);
		return msg;
	}

	msg->ah = ah;
	hdr = msg->mad;
	hdr->base_version = IB_MGMT_BASE_VERSION;
	hdr->mgmt_class = class;
	hdr->tid = cpu_to_be64((u64)agent->hi_tid << 32 | (u32)atomic_inc_return(&port->next_tid));
	return msg;
}

/* The same, to the far end of a path. */
struct ib_mad_send_buf *mpath_port_path_mad(struct mpath_port *port, struct ib_mad_agent *agent,
					    struct sa_path_rec *record, u8 class)
{
	struct ib_mad_send_buf *msg;
	struct rdma_ah_attr to;
	int err;

	err = ib_init_ah_attr_from_path(port->device, port->num, record, &to, NULL);
	if (err)
		return ERR_PTR(err);
	msg = mpath_port_qp_mad(port, agent, be16_to_cpu(record->pkey), &to, 1, class);
	rdma_destroy_ah_attr(&to);
	return msg;
}

void mpath_port_free_mad(struct ib_mad_send_buf *msg)
{
	rdma_destroy_ah(msg->ah, RDMA_DESTROY_AH_SLEEPABLE);
	ib_free_send_mad(msg);
}

static void read_state(struct mpath_port *port)
{
	enum ib_port_state state = IB_PORT_DOWN;

	ib_get_cached_port_state(port->device, port->num, &state);
	WRITE_ONCE(port->active, state == IB_PORT_ACTIVE);
}

static void port_event(struct ib_event_handler *handler, struct ib_event *event)
{
	struct mpath_port *port = container_of(handler, struct mpath_port, events);

	switch (event->event) {
	case IB_EVENT_PORT_ACTIVE:
	case IB_EVENT_PORT_ERR:
	case IB_EVENT_LID_CHANGE:
	case IB_EVENT_GID_CHANGE:
	case IB_EVENT_PKEY_CHANGE:
	case IB_EVENT_SM_CHANGE:
	case IB_EVENT_CLIENT_REREGISTER:
		if (event->element.port_num != port->num)
			return;
		break;
	case IB_EVENT_DEVICE_FATAL:
		break;
	default:
		return;
	}

	mutex_lock(&mpath_ports_mutex);
	/* A dead adapter's cached state may still say "active". */
	if (event->event == IB_EVENT_DEVICE_FATAL)
		WRITE_ONCE(port->active, false);
	else
		read_state(port);
	mutex_unlock(&mpath_ports_mutex);
	mpath_sa_port_changed(port);
	atomic_inc(&port->changes);
	mpath_wake_all();
}

static void free_when_sent(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	mpath_port_free_mad(wc->send_buf);
}

static int add_agent(struct mpath_port *port, struct ib_mad_agent **place, u8 rmpp,
		     ib_mad_send_handler sent, ib_mad_recv_handler received)
{
	struct ib_mad_agent *agent = ib_register_mad_agent(port->device, port->num, IB_QPT_GSI,
							   NULL, rmpp, sent, received, port, 0);

	if (!IS_ERR(agent))
		*place = agent;
	return PTR_ERR_OR_ZERO(agent);
}

/* An agent that takes RMPP may send only classes that have it. */
static int add_agents(struct mpath_port *port)
{
	return mpath_sa_add_port(port) ?:
	       add_agent(port, &port->sa_agent, IB_MGMT_RMPP_VERSION, mpath_sa_sent,
			 mpath_sa_received) ?:
	       add_agent(port, &port->ping_agent, 0, mpath_ping_sent, mpath_ping_received) ?:
	       add_agent(port, &port->cm_agent, 0, free_when_sent, NULL);
}

static void free_port(struct mpath_port *port)
{
	if (port->cm_agent)
		ib_unregister_mad_agent(port->cm_agent);
	if (port->ping_agent)
		ib_unregister_mad_agent(port->ping_agent);
	if (port->sa)
		mpath_sa_remove_port(port);
	kfree(port);
}

static int add_port(struct ib_device *device, u32 num)
{
	struct mpath_port *port = kzalloc(sizeof(*port), GFP_KERNEL);
	union ib_gid gid;
	int err;

	if (!port)
		return -ENOMEM;
	port->device = device;
	port->num = num;
	strscpy(port->name, dev_name(&device->dev), sizeof(port->name));
	snprintf(port->lasting_name, sizeof(port->lasting_name), MPATH_LASTING_PREFIX "%016llx",
		 be64_to_cpu(device->node_guid));
	/* A RoCE port in a bond may have no GID, and an iWARP port's has no GUID in it. */
	if (rdma_protocol_iwarp(device, num) || rdma_query_gid(device, num, 0, &gid))
		port->guid = be64_to_cpu(device->node_guid) + num;
	else
		port->guid = be64_to_cpu(gid.global.interface_id);

	err = rdma_protocol_ib(device, num) ? add_agents(port) : 0;
	if (err) {
		free_port(port);
		return err;
	}

	INIT_IB_EVENT_HANDLER(&port->events, device, port_event);
	ib_register_event_handler(&port->events);
	mutex_lock(&mpath_ports_mutex);
	read_state(port);
	list_add_tail(&port->entry, &mpath_ports);
	mutex_unlock(&mpath_ports_mutex);
	return 0;
}

static int add_adapter(struct ib_device *device)
{
	unsigned int num;
	int err;

	rdma_for_each_port(device, num) {
		if (!(rdma_ib_or_roce(device, num) || rdma_protocol_iwarp(device, num)) ||
		    rdma_cap_opa_mad(device, num) || rdma_cap_ib_switch(device))
			continue;
		err = add_port(device, num);
		if (err)
			pr_warn("cannot use %s:%u: error %d\n", dev_name(&device->dev), num, err);
	}
	mpath_wake_all();
	return 0;
}

/* Before an adapter loses its name: that may have been given while the adapter was away. */
static void bind_names(void)
{
	mpath_ports_bind_all();
	mpath_drains_bind();
}

static void set_name(struct ib_device *device, const char *name)
{
	struct mpath_port *port;

	mutex_lock(&mpath_ports_mutex);
	list_for_each_entry(port, &mpath_ports, entry) {
		if (port->device != device)
			continue;
		strscpy(port->former_name, name ? port->name : "", sizeof(port->former_name));
		if (name)
			strscpy(port->name, name, sizeof(port->name));
	}
	mutex_unlock(&mpath_ports_mutex);
}

/* It answers to both names until no list has the old one. */
static void rename_adapter(struct ib_device *device, void *unused)
{
	set_name(device, dev_name(&device->dev));
	bind_names();
	set_name(device, NULL);
	mpath_drains_apply();
}

static void remove_adapter(struct ib_device *device, void *unused)
{
	struct mpath_port *port, *next;
	LIST_HEAD(leaving);

	bind_names();
	mutex_lock(&mpath_ports_mutex);
	list_for_each_entry_safe(port, next, &mpath_ports, entry) {
		if (port->device != device)
			continue;
		WRITE_ONCE(port->leaving, true);
		list_move(&port->entry, &leaving);
	}
	mutex_unlock(&mpath_ports_mutex);
	mpath_wake_all();
	mpath_orphans_sweep();

	list_for_each_entry_safe(port, next, &leaving, entry) {
		wait_event(port_released, !atomic_read(&port->users));
		ib_unregister_event_handler(&port->events);
		free_port(port);
	}
}

static struct ib_client client = {
	.name = KBUILD_MODNAME,
	.add = add_adapter,
	.remove = remove_adapter,
	.rename = rename_adapter,
};

int mpath_ports_init(void)
{
	int err = mpath_sa_init();

	if (err)
		return err;
	err = ib_register_client(&client);
	if (err)
		mpath_sa_exit();
	return err;
}

void mpath_ports_exit(void)
{
	ib_unregister_client(&client);
	mpath_sa_exit();
}
