/* SPDX-License-Identifier: GPL-2.0-only */
/* What differs between the supported kernels. */
#ifndef SOFTIB_COMPAT_H
#define SOFTIB_COMPAT_H

#include <linux/version.h>

/* The type behind the last argument of ib_device_ops.create_cq. */
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 11, 0)
#define softib_cq_udata uverbs_attr_bundle
#else
#define softib_cq_udata ib_udata
#endif

#endif
