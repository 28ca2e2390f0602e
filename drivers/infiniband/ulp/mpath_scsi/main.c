// SPDX-License-Identifier: GPL-2.0-only
#include <linux/module.h>

#include "mpath_scsi.h"

#define TUNABLE(number) (&mpath_scsi_tunables[(number) - MPATH_FENCE])

struct workqueue_struct *mpath_timer_wq;
struct workqueue_struct *mpath_check_wq;
static struct device *holds;

static const struct ib_mpath_word fences[] = {
	{ "strict", MPATH_FENCE_STRICT },
	{ "range", MPATH_FENCE_RANGE },
	{}
};

static const struct ib_mpath_word scans[] = {
	{ "auto", MPATH_SCAN_AUTO },
	{ "manual", MPATH_SCAN_MANUAL },
	{}
};

static const struct ib_mpath_word off[] = { { "off", 0 }, {} };
static const struct ib_mpath_word refuse_allow[] = { { "refuse", 0 }, { "allow", 1 }, {} };
static const struct ib_mpath_word forever[] = { { "forever", MPATH_FOREVER }, {} };

struct ib_mpath_tunable mpath_scsi_tunables[] = {
	{ "fence", MPATH_FENCE_STRICT, .words = fences },
	{ "fence_timeout", 30, 1, 3600 },
	{ "no_path_timeout", 600, 0, 86400, .words = forever },
	{ "scan", MPATH_SCAN_AUTO, .words = scans },
	{ "scan_interval", 30, 1, 86400, .words = off },
	{ "duplicates", 0, .words = refuse_allow },
};

module_param_cb(fence, &ib_mpath_tunable_ops, TUNABLE(MPATH_FENCE), 0644);
MODULE_PARM_DESC(fence, "A write in doubt also withholds its completion (strict), or not (range)");
module_param_cb(fence_timeout, &ib_mpath_tunable_ops, TUNABLE(MPATH_FENCE_TIMEOUT), 0644);
MODULE_PARM_DESC(fence_timeout, "Seconds within which a target finishes a dead lane's commands");
module_param_cb(no_path_timeout, &ib_mpath_tunable_ops, TUNABLE(MPATH_NO_PATH_TIMEOUT), 0644);
MODULE_PARM_DESC(no_path_timeout, "Seconds that I/O waits when no lane is left, or forever");
module_param_cb(scan, &ib_mpath_tunable_ops, TUNABLE(MPATH_SCAN), 0644);
MODULE_PARM_DESC(scan, "Disks are added, removed and resized as LUNs are (auto), or on request (manual)");
module_param_cb(scan_interval, &ib_mpath_tunable_ops, TUNABLE(MPATH_SCAN_INTERVAL), 0644);
MODULE_PARM_DESC(scan_interval, "Seconds between looks for changes that the target has not announced, or off");
module_param_cb(duplicates, &ib_mpath_tunable_ops, TUNABLE(MPATH_DUPLICATES), 0644);
MODULE_PARM_DESC(duplicates, "Whether a LUN that this host reaches another way gets a disk (allow), or not (refuse)");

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
	err = mpath_conflicts_init();
	if (err)
		goto exit_defer;
	holds = ib_mpath_add_front_end("holds", mpath_holds_groups, NULL);
	err = PTR_ERR_OR_ZERO(holds);
	if (err)
		goto exit_conflicts;
	return 0;

exit_conflicts:
	mpath_conflicts_exit();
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
	mpath_conflicts_exit();
	mpath_defer_exit();
	destroy_workqueue(mpath_check_wq);
	destroy_workqueue(mpath_timer_wq);
}

module_init(mpath_scsi_init);
module_exit(mpath_scsi_exit);
MODULE_DESCRIPTION("One SCSI host over the lanes of an ib_mpath group");
MODULE_LICENSE("GPL");
