// SPDX-License-Identifier: GPL-2.0-only
#include <linux/module.h>

MODULE_DESCRIPTION("KUnit tests of ib_mpath_iser");
MODULE_LICENSE("GPL");
