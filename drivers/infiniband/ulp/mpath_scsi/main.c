// SPDX-License-Identifier: GPL-2.0-only
#include <linux/module.h>

#include "host/host.h"

#define TUNABLE(number) (&mpath_scsi_tunables[(number) - MPATH_FENCE])

static struct device *holds;

ib_mpath_tunable_param(fence, TUNABLE(MPATH_FENCE));
MODULE_PARM_DESC(fence, "A write in doubt also withholds its completion (strict), or not (range)");
ib_mpath_tunable_param(fence_timeout, TUNABLE(MPATH_FENCE_TIMEOUT));
MODULE_PARM_DESC(fence_timeout, "Seconds within which a target finishes a dead lane's commands");
ib_mpath_tunable_param(no_path_timeout, TUNABLE(MPATH_NO_PATH_TIMEOUT));
MODULE_PARM_DESC(no_path_timeout, "Seconds that I/O waits when no lane is left, or forever");
ib_mpath_tunable_param(scan, TUNABLE(MPATH_SCAN));
MODULE_PARM_DESC(scan, "Disks are added, removed and resized as LUNs are (auto), or on request (manual)");
ib_mpath_tunable_param(scan_interval, TUNABLE(MPATH_SCAN_INTERVAL));
MODULE_PARM_DESC(scan_interval, "Seconds between checks for changes that the target has not announced, or off");
ib_mpath_tunable_param(duplicates, TUNABLE(MPATH_DUPLICATES));
MODULE_PARM_DESC(duplicates, "Whether a LUN that this host reaches another way gets a disk (allow), or not (refuse)");
ib_mpath_tunable_param(copy, TUNABLE(MPATH_COPY));
MODULE_PARM_DESC(copy, "New lanes copy requests of up to 4 KiB through buffers that stay registered: on or off");

static int __init mpath_scsi_init(void)
{
	int err = -ENOMEM;

	mpath_timer_wq = alloc_workqueue("ib_mpath_timer", WQ_UNBOUND | WQ_HIGHPRI | WQ_MEM_RECLAIM,
					 0);
	if (!mpath_timer_wq)
		return err;
	mpath_check_wq = alloc_workqueue("ib_mpath_check", WQ_UNBOUND | WQ_MEM_RECLAIM, 0);
	if (!mpath_check_wq)
		goto destroy_timer_wq;
	err = mpath_defer_init();
	if (err)
		goto destroy_check_wq;
	err = mpath_bounce_init();
	if (err)
		goto exit_defer;
	err = mpath_pools_module_init();
	if (err)
		goto exit_bounce;
	err = mpath_handler_init();
	if (err)
		goto exit_pools;
	err = scsi_register_interface(&mpath_all_devices);
	if (err)
		goto exit_handler;
	holds = ib_mpath_add_front_end("holds", mpath_holds_groups, NULL);
	err = PTR_ERR_OR_ZERO(holds);
	if (err)
		goto unregister;
	mpath_recovery_init();
	return 0;

unregister:
	scsi_unregister_interface(&mpath_all_devices);
exit_handler:
	mpath_handler_exit();
exit_pools:
	mpath_pools_module_exit();
exit_bounce:
	mpath_bounce_exit();
exit_defer:
	mpath_defer_exit();
destroy_check_wq:
	destroy_workqueue(mpath_check_wq);
destroy_timer_wq:
	destroy_workqueue(mpath_timer_wq);
	return err;
}

static void __exit mpath_scsi_exit(void)
{
	mpath_fence_exit();
	device_unregister(holds);
	scsi_unregister_interface(&mpath_all_devices);
	mpath_handler_exit();
	mpath_pools_module_exit();
	mpath_bounce_exit();
	mpath_defer_exit();
	destroy_workqueue(mpath_check_wq);
	destroy_workqueue(mpath_timer_wq);
	mpath_recovery_exit();
}

module_init(mpath_scsi_init);
module_exit(mpath_scsi_exit);
MODULE_DESCRIPTION("One SCSI host over the lanes of an ib_mpath group");
MODULE_LICENSE("GPL");
