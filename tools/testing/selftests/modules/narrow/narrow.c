// SPDX-License-Identifier: GPL-2.0-only
/* Makes one adapter report that it registers less memory at once than it can. */
#include <linux/module.h>
#include <rdma/ib_verbs.h>

static char *adapter = "";
module_param(adapter, charp, 0444);
MODULE_PARM_DESC(adapter, "Its name");

static unsigned int pages = 33;
module_param(pages, uint, 0444);
MODULE_PARM_DESC(pages, "In one memory region");

static int add(struct ib_device *device)
{
	if (!strcmp(dev_name(&device->dev), adapter))
		device->attrs.max_fast_reg_page_list_len = pages;
	return 0;
}

static struct ib_client client = { .name = "narrow", .add = add };

module_driver(client, ib_register_client, ib_unregister_client);
MODULE_DESCRIPTION("An adapter with a small registration limit, for tests");
MODULE_LICENSE("GPL");
