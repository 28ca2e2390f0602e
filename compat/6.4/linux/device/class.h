/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IB_MPATH_COMPAT_CLASS_H
#define IB_MPATH_COMPAT_CLASS_H

#include_next <linux/device/class.h>

#undef class_create
#define class_create(name) ({				\
	static struct lock_class_key __key;		\
	__class_create(THIS_MODULE, name, &__key);	\
})

#endif
