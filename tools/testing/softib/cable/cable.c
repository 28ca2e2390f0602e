// SPDX-License-Identifier: GPL-2.0-only
/*
 * Takes a network interface's carrier away, for the RoCE links. veth loses its
 * carrier only when an end is set down, and rxe then kills even its QP1 for good.
 */
#include <linux/module.h>
#include <linux/netdevice.h>
#include <linux/rtnetlink.h>

static int set_carrier(const char *name, void (*change)(struct net_device *dev))
{
	struct net_device *dev;

	rtnl_lock();
	dev = __dev_get_by_name(&init_net, name);
	if (dev)
		change(dev);
	rtnl_unlock();
	return dev ? 0 : -ENODEV;
}

static int pull(const char *name, const struct kernel_param *param)
{
	return set_carrier(name, netif_carrier_off);
}

static int plug(const char *name, const struct kernel_param *param)
{
	return set_carrier(name, netif_carrier_on);
}

module_param_call(pull, pull, NULL, NULL, 0200);
MODULE_PARM_DESC(pull, "the interface that loses its carrier");
module_param_call(plug, plug, NULL, NULL, 0200);
MODULE_PARM_DESC(plug, "the interface that gets it back");
MODULE_DESCRIPTION("Pulls the cable of a network interface, for tests");
MODULE_LICENSE("GPL");
