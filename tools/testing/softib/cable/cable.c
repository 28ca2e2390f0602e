// SPDX-License-Identifier: GPL-2.0-only
/*
 * Takes a network interface's carrier away, for the RoCE links. veth loses its
 * carrier only when an end is set down, and rxe then kills even its QP1 for good.
 */
#include <linux/module.h>
#include <linux/netdevice.h>
#include <linux/rtnetlink.h>

/* netif_carrier_off() would also make sends fail, which kills QP1 too. */
static int set_carrier(const char *name, bool on)
{
	struct net_device *dev;

	rtnl_lock();
	dev = __dev_get_by_name(&init_net, name);
	if (dev && netif_carrier_ok(dev) != on) {
		change_bit(__LINK_STATE_NOCARRIER, &dev->state);
		netdev_state_change(dev);
	}
	rtnl_unlock();
	return dev ? 0 : -ENODEV;
}

static int pull(const char *name, const struct kernel_param *param)
{
	return set_carrier(name, false);
}

static int plug(const char *name, const struct kernel_param *param)
{
	return set_carrier(name, true);
}

module_param_call(pull, pull, NULL, NULL, 0200);
MODULE_PARM_DESC(pull, "the interface that loses its carrier");
module_param_call(plug, plug, NULL, NULL, 0200);
MODULE_PARM_DESC(plug, "the interface that gets it back");
MODULE_DESCRIPTION("Pulls the cable of a network interface, for tests");
MODULE_LICENSE("GPL");
