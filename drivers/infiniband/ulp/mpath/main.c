// SPDX-License-Identifier: GPL-2.0-only
#include <linux/module.h>

#include "mpath.h"
#include "paths/drain.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

struct class *mpath_class;
struct workqueue_struct *mpath_wq;
struct workqueue_struct *mpath_survey_wq;
struct workqueue_struct *mpath_reap_wq;

/**
 * ib_mpath_add_front_end() - make a protocol's directory under /sys/class/ib_mpath
 * @name: the protocol
 * @groups: its files
 * @drvdata: for their handlers
 *
 * Return: a device for device_unregister(), or an error pointer.
 */
struct device *ib_mpath_add_front_end(const char *name, const struct attribute_group **groups,
				      void *drvdata)
{
	return device_create_with_groups(mpath_class, NULL, 0, drvdata, groups, "%s", name);
}
EXPORT_SYMBOL_GPL(ib_mpath_add_front_end);

static int __init mpath_init(void)
{
	int err = -ENOMEM;

	/* Writeback may wait for a hold, and so for the worker, which seeks the proof. */
	mpath_wq = alloc_workqueue("ib_mpath", WQ_UNBOUND | WQ_MEM_RECLAIM, 0);
	if (!mpath_wq)
		return err;
	/* These wait for ib_addr, which has no rescuer; and the worker never waits for them. */
	mpath_survey_wq = alloc_workqueue("ib_mpath_survey", WQ_UNBOUND, WQ_MAX_ACTIVE);
	if (!mpath_survey_wq)
		goto destroy_wq;
	mpath_reap_wq = alloc_workqueue("ib_mpath_reap", WQ_UNBOUND | WQ_HIGHPRI | WQ_MEM_RECLAIM,
					0);
	if (!mpath_reap_wq)
		goto destroy_survey_wq;
	mpath_class = mpath_class_create(KBUILD_MODNAME);
	err = PTR_ERR_OR_ZERO(mpath_class);
	if (err)
		goto destroy_reap_wq;
	err = mpath_drains_init();
	if (err)
		goto destroy_class;
	err = mpath_ports_init();
	if (err)
		goto exit_drains;
	return 0;

exit_drains:
	mpath_drains_exit();
destroy_class:
	class_destroy(mpath_class);
destroy_reap_wq:
	destroy_workqueue(mpath_reap_wq);
destroy_survey_wq:
	destroy_workqueue(mpath_survey_wq);
destroy_wq:
	destroy_workqueue(mpath_wq);
	return err;
}

static void __exit mpath_exit(void)
{
	mpath_ports_exit();
	mpath_drains_exit();
	class_destroy(mpath_class);
	destroy_workqueue(mpath_reap_wq);
	destroy_workqueue(mpath_survey_wq);
	destroy_workqueue(mpath_wq);
}

module_init(mpath_init);
module_exit(mpath_exit);
MODULE_DESCRIPTION("RDMA connections striped over disjoint paths, with path migration");
MODULE_LICENSE("GPL");
