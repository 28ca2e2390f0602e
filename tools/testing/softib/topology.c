// SPDX-License-Identifier: GPL-2.0-only
/* Nodes and links, and what faults do to them. */
#include "softib.h"

LIST_HEAD(softib_nodes);
unsigned int softib_limited_links, softib_delayed_links;

struct softib_node *softib_node_alloc(bool is_switch, u8 nports)
{
	struct softib_node *node = kvzalloc(struct_size(node, ports, nports + 1), GFP_KERNEL);
	unsigned int num;

	if (!node)
		return NULL;
	if (is_switch) {
		node->sw = kvzalloc(sizeof(*node->sw), GFP_KERNEL);
		if (!node->sw) {
			kvfree(node);
			return NULL;
		}
		memset(node->sw->lft, 0xff, sizeof(node->sw->lft));
	}
	node->nports = nports;
	node->adapter = &softib_plain;
	memcpy(node->habits, softib_plain.habits, sizeof(node->habits));
	INIT_LIST_HEAD(&node->detained);
	for (num = 0; num <= nports; num++) {
		node->ports[num].node = node;
		node->ports[num].num = num;
		node->ports[num].mtu = SOFTIB_MTU;
		node->ports[num].state = num ? IB_PORT_DOWN : IB_PORT_ACTIVE;
		softib_sma_init_port(&node->ports[num]);
	}
	return node;
}

void softib_nodes_free(void)
{
	struct softib_node *node, *next;
	LIST_HEAD(nodes);

	list_for_each_entry(node, &softib_nodes, entry)
		softib_device_remove(node);
	softib_traps_stop();

	spin_lock_irq(&softib_lock);
	list_splice_init(&softib_nodes, &nodes);
	softib_limited_links = 0;
	softib_delayed_links = 0;
	softib_drop_delayed();
	spin_unlock_irq(&softib_lock);
	list_for_each_entry_safe(node, next, &nodes, entry) {
		softib_release(node, false);
		kvfree(node->sw);
		kvfree(node);
	}
}

u8 softib_phys_state(const struct softib_port *port)
{
	if (port->disabled)
		return IB_PORT_PHYS_STATE_DISABLED;
	return port->state == IB_PORT_DOWN ? IB_PORT_PHYS_STATE_POLLING :
					     IB_PORT_PHYS_STATE_LINK_UP;
}

void softib_port_set_state(struct softib_port *port, enum ib_port_state state)
{
	enum ib_port_state old = port->state;

	if (state == old)
		return;
	port->state = state;
	if (state == IB_PORT_ACTIVE)
		softib_port_event(port, IB_EVENT_PORT_ACTIVE);
	else if (old == IB_PORT_ACTIVE)
		softib_port_event(port, IB_EVENT_PORT_ERR);
	if (port->node->sw && (state == IB_PORT_DOWN || old == IB_PORT_DOWN))
		softib_trap_link_change(port->node);
}

static u8 faults(const struct softib_port *port)
{
	bool unplugged = port->node->name[0] && !port->node->registered;

	return port->faults | port->node->faults | (unplugged || port->disabled ? SOFTIB_CUT : 0);
}

static void update_end(struct softib_port *port)
{
	u8 near = faults(port), far = faults(port->peer);

	if (near)
		port->blame = port->node;
	else
		port->blame = far & ~SOFTIB_MUTE ? port->peer->node : NULL;

	if ((near | far) & SOFTIB_CUT)
		softib_port_set_state(port, IB_PORT_DOWN);
	else if (port->state == IB_PORT_DOWN)
		softib_port_set_state(port, IB_PORT_INIT);
}

/* Brings both ends of @port's link into line with the faults on them. */
void softib_link_update(struct softib_port *port)
{
	if (port->peer) {
		update_end(port);
		update_end(port->peer);
	}
}

void softib_link_retrain(struct softib_port *port)
{
	if (port->peer) {
		softib_port_set_state(port, IB_PORT_DOWN);
		softib_port_set_state(port->peer, IB_PORT_DOWN);
		softib_link_update(port);
	}
}

void softib_link_set_rate(struct softib_port *port, u32 mbit)
{
	if (!port->peer)
		return;
	softib_limited_links += !!mbit - !!port->mbit;
	port->mbit = mbit;
	port->busy_until = 0;
	port->peer->mbit = mbit;
	port->peer->busy_until = 0;
}

void softib_link_set_delay(struct softib_port *port, u32 us)
{
	if (!port->peer)
		return;
	softib_delayed_links += !!us - !!port->delay_us;
	port->delay_us = us;
	port->peer->delay_us = us;
}

/* The subnet manager reads a port's abilities when its link comes up. */
void softib_link_set_mtu(struct softib_port *port, enum ib_mtu mtu)
{
	if (!port->peer)
		return;
	port->mtu = ib_mtu_enum_to_int(mtu);
	port->peer->mtu = port->mtu;
	softib_link_retrain(port);
}

/*
 * For a node with one port. Both get @guid, since OpenSM crashes if a node that it
 * knows has a new port GUID. The link stays up, and a trap brings OpenSM to look.
 */
void softib_node_set_guid(struct softib_node *node, u64 guid)
{
	struct softib_port *port = &node->ports[1];

	node->guid = guid;
	port->guid = guid;
	softib_port_event(port, IB_EVENT_GID_CHANGE);
	if (port->peer && port->peer->node->sw)
		softib_trap_link_change(port->peer->node);
}

void softib_node_update(struct softib_node *node)
{
	unsigned int num;

	for (num = 1; num <= node->nports; num++)
		softib_link_update(&node->ports[num]);
}
