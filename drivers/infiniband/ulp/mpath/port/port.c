// SPDX-License-Identifier: GPL-2.0-only
/* The local ports, and their names. */
#include <linux/dma-mapping.h>

#include "port.h"

LIST_HEAD(mpath_ports);
DEFINE_MUTEX(mpath_ports_mutex);	/* the list, and updates of each port's state */
BLOCKING_NOTIFIER_HEAD(mpath_ports_leaving);
EXPORT_SYMBOL_GPL(mpath_ports_leaving);

/* Not in the port, which may be freed as soon as its last user has let go. */
static DECLARE_WAIT_QUEUE_HEAD(port_released);

void mpath_port_put(struct mpath_port *port)
{
	if (atomic_dec_and_test(&port->users))
		wake_up_all(&port_released);
}

void mpath_port_await_users(struct mpath_port *port)
{
	wait_event(port_released, !atomic_read(&port->users));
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

/* The bytes that one MR of 4 KiB pages maps, at any alignment; 0 without fast registration. */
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

/* The least such limit that a group would meet today; SIZE_MAX if there is none. */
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
