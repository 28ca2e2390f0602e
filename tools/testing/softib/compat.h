/* SPDX-License-Identifier: GPL-2.0-only */
/* What differs between the supported kernels. Kbuild does the probing. */
#ifndef SOFTIB_COMPAT_H
#define SOFTIB_COMPAT_H

/* The type behind the last argument of ib_device_ops.create_cq. */
#ifdef HAVE_CREATE_CQ_BUNDLE
#define softib_cq_udata uverbs_attr_bundle
#else
#define softib_cq_udata ib_udata
#endif

#endif
