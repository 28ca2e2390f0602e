// SPDX-License-Identifier: GPL-2.0-only
/* A group's life, as the consumer drives it. */
#include <linux/idr.h>

#include "group.h"

static DEFINE_IDA(group_ids);

static void release_group(struct device *dev)
{
	struct ib_mpath_group *group = dev_to_group(dev);

	mpath_endpoints_free(group);
	mpath_cables_free(group);
	free_percpu(to_stripe(group)->cursors);
	ida_free(&group_ids, dev->id);
	kfree(to_group(group));
}

static struct ib_mpath_group *alloc_group(const struct ib_mpath_ops *ops)
{
	static const struct ib_mpath_private_ops none;
	const struct mpath_hooks *hooks = ops->private ? ops->private->hooks : NULL;
	struct ib_mpath_group *group;
	struct mpath_group *whole;

	whole = kzalloc(struct_size(whole, hook_data, hooks ? hooks->group_size : 0), GFP_KERNEL);
	if (!whole)
		return NULL;
	group = &whole->plan.monitor.stripe.lanes.paths.group;
	group->ops = ops;
	group->private = ops->private ?: &none;
	group->hooks = hooks;
	group->hook_data = whole->hook_data;
	spin_lock_init(&group->lock);
	mutex_init(&group->mutex);
	mutex_init(&group->watch_mutex);
	INIT_DELAYED_WORK(&group->worker, mpath_worker);
	mpath_paths_init(group, sizeof(struct mpath_logins) + (hooks ? hooks->pair_size : 0));
	INIT_LIST_HEAD(&to_lanes(group)->list);
	INIT_LIST_HEAD(&to_lanes(group)->connections);
	INIT_LIST_HEAD(&to_lanes(group)->closing);
	INIT_LIST_HEAD(&whole->plan.history.crossed);
	INIT_LIST_HEAD(&whole->plan.claim.entry);
	mpath_stalls_init(group);
	init_completion(&whole->closed);
	if (hooks)
		hooks->init(group);
	return group;
}

/**
 * ib_mpath_create() - make a group, with no endpoints yet
 * @ops: the consumer
 * @context: for its callbacks
 * @name: what the admin calls the target
 * @config: its settings
 *
 * Return: the group, or an error pointer.
 */
struct ib_mpath_group *ib_mpath_create(const struct ib_mpath_ops *ops, void *context,
				       const char *name, const struct ib_mpath_config *config)
{
	struct ib_mpath_group *group;
	int err, id;

	if (mpath_tunable_of(ops, IB_MPATH_MAX_TUNABLES) || strlen(name) >= sizeof(group->name))
		return ERR_PTR(-EINVAL);
	id = ida_alloc(&group_ids, GFP_KERNEL);
	if (id < 0)
		return ERR_PTR(id);
	group = alloc_group(ops);
	if (!group) {
		ida_free(&group_ids, id);
		return ERR_PTR(-ENOMEM);
	}

	group->context = context;
	group->config = *config;
	strscpy(group->name, name, sizeof(group->name));
	device_initialize(&group->dev);
	group->dev.id = id;
	group->dev.release = release_group;
	dev_set_drvdata(&group->dev, context);
	mpath_sysfs_prepare(group);

	to_stripe(group)->cursors = alloc_percpu(struct mpath_cursor);
	err = to_stripe(group)->cursors ? 0 : -ENOMEM;
	err = err ?: dev_set_name(&group->dev, "%s%d",
				  group->private->discovery ? "discovery" : "group", id);
	err = err ?: mpath_watchdog_start(group);
	if (err)
		goto put;
	err = mpath_group_add(group);
	if (!err)
		return group;

	cancel_delayed_work_sync(&group->worker);
	mpath_watchdog_stop(group);
	mpath_budget_release(group);
put:
	put_device(&group->dev);
	return ERR_PTR(err);
}
EXPORT_SYMBOL_GPL(ib_mpath_create);

/**
 * ib_mpath_destroy() - kill a group's lanes and free it
 * @group: on which the consumer no longer picks
 *
 * It does not wait for the network, except for a bounded time in our own modules' logins
 * and logouts.
 */
void ib_mpath_destroy(struct ib_mpath_group *group)
{
	/* It stays listed meanwhile, so that it hears of an adapter that wants to leave. */
	scoped_guard(mutex, &group->mutex)
		group->closing = true;
	mpath_wake(group);
	wait_for_completion(&to_group(group)->closed);
	if (to_plan(group)->history.connected)
		mpath_event(group, MPATH_EVENT_DISCONNECTED, 0, "the group is disconnected");

	mpath_group_del(group);
	mpath_watchdog_stop(group);
	cancel_delayed_work_sync(&group->worker);
	mpath_budget_release(group);
	put_device(&group->dev);
}
EXPORT_SYMBOL_GPL(ib_mpath_destroy);

/**
 * ib_mpath_device() - a group's virtual device: a parent that outlives any adapter
 * @group: whose
 *
 * Return: the device.
 */
struct device *ib_mpath_device(struct ib_mpath_group *group)
{
	return &group->dev;
}
EXPORT_SYMBOL_GPL(ib_mpath_device);
