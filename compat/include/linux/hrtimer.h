/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IB_MPATH_COMPAT_HRTIMER_H
#define IB_MPATH_COMPAT_HRTIMER_H

#include_next <linux/hrtimer.h>
#include <probed.h>

#ifdef NO_HRTIMER_INIT
#define hrtimer_init(timer, clock, mode) hrtimer_setup(timer, hrtimer_dummy_timeout, clock, mode)
#endif

#endif
