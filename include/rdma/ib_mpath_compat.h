/* SPDX-License-Identifier: GPL-2.0-only */
/* Everything that differs between Linux 6.1 and 6.12. */
#ifndef IB_MPATH_COMPAT_H
#define IB_MPATH_COMPAT_H

#include <linux/blk-mq.h>
#include <linux/blkdev.h>
#include <linux/device.h>
#include <linux/version.h>

#if KERNEL_VERSION(6, 12, 0) > LINUX_VERSION_CODE
#include <asm/unaligned.h>
#else
#include <linux/unaligned.h>
#endif

#if KERNEL_VERSION(6, 2, 0) > LINUX_VERSION_CODE
#define scsi_timeout_action blk_eh_timer_return
#define SCSI_EH_RESET_TIMER BLK_EH_RESET_TIMER
#define EXPORT_SYMBOL_IF_KUNIT(...)
#else
#include <kunit/visibility.h>
#endif

static inline struct class *mpath_class_create(const char *name)
{
#if KERNEL_VERSION(6, 4, 0) > LINUX_VERSION_CODE
	return class_create(THIS_MODULE, name);
#else
	return class_create(name);
#endif
}

#if KERNEL_VERSION(6, 4, 0) > LINUX_VERSION_CODE
#define MPATH_CLASS_INTERFACE_ARGS struct device *dev, struct class_interface *unused
#else
#define MPATH_CLASS_INTERFACE_ARGS struct device *dev
#endif

/* A queue that is @in_use is frozen meanwhile, so that no bio is split by two sets of limits. */
static inline int mpath_set_chunk_sectors(struct request_queue *q, unsigned int sectors,
					  bool in_use)
{
	int err = 0;
#if KERNEL_VERSION(6, 9, 0) <= LINUX_VERSION_CODE
	struct queue_limits limits = queue_limits_start_update(q);

	limits.chunk_sectors = sectors;
#endif

	if (in_use)
		blk_mq_freeze_queue(q);
#if KERNEL_VERSION(6, 9, 0) > LINUX_VERSION_CODE
	blk_queue_chunk_sectors(q, sectors);
#else
	err = queue_limits_commit_update(q, &limits);
#endif
	if (in_use)
		blk_mq_unfreeze_queue(q);
	return err;
}

#endif /* IB_MPATH_COMPAT_H */
