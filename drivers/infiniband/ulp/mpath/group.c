// SPDX-License-Identifier: GPL-2.0-only
/* A group's life and its settings, as the consumer drives them. */
#include <linux/idr.h>

#include "mpath.h"

static DEFINE_IDA(group_ids);
static LIST_HEAD(groups);
static DEFINE_MUTEX(groups_mutex);

/* Something happened to a local port. */
void mpath_wake_all(void)
{
	struct ib_mpath_group *group;

	mutex_lock(&groups_mutex);
	list_for_each_entry(group, &groups, entry) {
		mpath_watchdog_wake(group);
		mpath_wake(group);
	}
	mutex_unlock(&groups_mutex);
}

static void release_group(struct device *dev)
{
	struct ib_mpath_group *group = container_of(dev, struct ib_mpath_group, dev);

	mpath_endpoints_free(group);
	free_percpu(group->cursors);
	ida_free(&group_ids, dev->id);
	kfree(group);
}

struct visit {
	int (*visit)(struct ib_mpath_group *group, void *data);
	void *data;
};

static int visit_device(struct device *dev, void *data)
{
	struct ib_mpath_group *group = container_of(dev, struct ib_mpath_group, dev);
	struct visit *v = data;
	int err;

	if (dev->release != release_group)
		return 0;
	mutex_lock(&group->mutex);
	err = group->closing ? 0 : v->visit(group, v->data);
	mutex_unlock(&group->mutex);
	return err;
}

/*
 * Visits each group under its mutex, until one gives an error. Port events take
 * groups_mutex and must not wait for a worker, so this goes by the class.
 */
int mpath_visit_groups(int (*visit)(struct ib_mpath_group *group, void *data), void *data)
{
	struct visit v = { visit, data };

	return class_for_each_device(mpath_class, NULL, &v, visit_device);
}

/* Lets the worker take everything down. */
static void stop_worker(struct ib_mpath_group *group)
{
	mutex_lock(&group->mutex);
	group->closing = true;
	mutex_unlock(&group->mutex);
	mpath_wake(group);
	wait_for_completion(&group->closed);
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

	if (IB_MPATH_CORE_TUNABLES + ops->nr_tunables > IB_MPATH_MAX_TUNABLES ||
	    strlen(name) >= sizeof(group->name))
		return ERR_PTR(-EINVAL);
	group = kzalloc(sizeof(*group), GFP_KERNEL);
	id = group ? ida_alloc(&group_ids, GFP_KERNEL) : -ENOMEM;
	if (id < 0) {
		kfree(group);
		return ERR_PTR(id);
	}

	group->ops = ops;
	group->context = context;
	group->config = *config;
	strscpy(group->name, name, sizeof(group->name));
	spin_lock_init(&group->lock);
	mutex_init(&group->mutex);
	mutex_init(&group->watch_mutex);
	INIT_LIST_HEAD(&group->endpoints);
	INIT_LIST_HEAD(&group->pairs);
	INIT_LIST_HEAD(&group->lanes);
	INIT_LIST_HEAD(&group->remains);
	INIT_DELAYED_WORK(&group->worker, mpath_worker);
	init_completion(&group->closed);
	mpath_surveys_init(group);
	mpath_purge_init(group);

	device_initialize(&group->dev);
	group->dev.id = id;
	group->dev.class = mpath_class;
	group->dev.release = release_group;
	dev_set_drvdata(&group->dev, context);
	mpath_sysfs_prepare(group);

	group->cursors = alloc_percpu(struct mpath_cursor);
	err = group->cursors ? dev_set_name(&group->dev, "group%d", id) : -ENOMEM;
	err = err ?: mpath_watchdog_start(group);
	if (err)
		goto put;
	err = device_add(&group->dev);
	if (err)
		goto stop;

	mutex_lock(&groups_mutex);
	list_add_tail(&group->entry, &groups);
	mutex_unlock(&groups_mutex);
	return group;

stop:
	cancel_delayed_work_sync(&group->worker);
	mpath_watchdog_stop(group);
put:
	put_device(&group->dev);
	return ERR_PTR(err);
}
EXPORT_SYMBOL_GPL(ib_mpath_create);

/**
 * ib_mpath_destroy() - kill a group's lanes and free it
 * @group: on which the consumer no longer picks
 *
 * It waits for the network only with &ib_mpath_ops.leave or &ib_mpath_ops.sessions,
 * and then for a bounded time.
 */
void ib_mpath_destroy(struct ib_mpath_group *group)
{
	/* It stays listed meanwhile, so that it hears of an adapter that wants to leave. */
	stop_worker(group);

	/* Only port events and sysfs can still wake it. */
	mutex_lock(&groups_mutex);
	list_del(&group->entry);
	mutex_unlock(&groups_mutex);
	device_del(&group->dev);
	mpath_watchdog_stop(group);
	cancel_delayed_work_sync(&group->worker);
	put_device(&group->dev);
}
EXPORT_SYMBOL_GPL(ib_mpath_destroy);

/**
 * ib_mpath_get_config() - copy a group's settings
 * @group: whose
 * @config: to here
 */
void ib_mpath_get_config(struct ib_mpath_group *group, struct ib_mpath_config *config)
{
	mutex_lock(&group->mutex);
	*config = group->config;
	mutex_unlock(&group->mutex);
}
EXPORT_SYMBOL_GPL(ib_mpath_get_config);

void mpath_apply_config(struct ib_mpath_group *group, const struct ib_mpath_config *config)
{
	unsigned int i;

	lockdep_assert_held(&group->mutex);
	if (group->closing || !memcmp(config, &group->config, sizeof(*config)))
		return;

	if (config->value[IB_MPATH_TRACE_ROUTES] != group->config.value[IB_MPATH_TRACE_ROUTES])
		mpath_surveys_repeat(group);
	for (i = 0; i < IB_MPATH_MAX_TUNABLES; i++)
		WRITE_ONCE(group->config.value[i], config->value[i]);
	memcpy(group->config.ports, config->ports, sizeof(config->ports));

	group->replan = true;
	group->settled = false;
	group->ops->changed(group->context);
	mpath_wake(group);
}

/**
 * ib_mpath_set_config() - change a group's settings, live
 * @group: whose
 * @config: from ib_mpath_get_config() and ib_mpath_config_set()
 */
void ib_mpath_set_config(struct ib_mpath_group *group, const struct ib_mpath_config *config)
{
	mutex_lock(&group->mutex);
	mpath_apply_config(group, config);
	mutex_unlock(&group->mutex);
}
EXPORT_SYMBOL_GPL(ib_mpath_set_config);

/**
 * ib_mpath_tunable() - read one setting, from any context
 * @group: whose
 * @tunable: its number
 *
 * Return: its value.
 */
u32 ib_mpath_tunable(const struct ib_mpath_group *group, unsigned int tunable)
{
	return mpath_tunable(group, tunable);
}
EXPORT_SYMBOL_GPL(ib_mpath_tunable);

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
