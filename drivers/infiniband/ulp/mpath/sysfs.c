// SPDX-License-Identifier: GPL-2.0-only
/* The files of groups and lanes. Documentation/ABI describes them. */
#include <linux/module.h>

#include "mpath.h"

static struct ib_mpath_group *to_group(struct device *dev)
{
	return container_of(dev, struct ib_mpath_group, dev);
}

/* A read-only file, shown under the group's mutex. */
struct group_file {
	struct device_attribute attr;
	int (*show)(struct ib_mpath_group *group, char *page);
};

static ssize_t group_file_show(struct device *dev, struct device_attribute *attr, char *page)
{
	struct ib_mpath_group *group = to_group(dev);
	int len;

	if (mutex_lock_interruptible(&group->mutex))
		return -ERESTARTSYS;
	len = container_of(attr, struct group_file, attr)->show(group, page);
	mutex_unlock(&group->mutex);
	return len;
}

static int show_name(struct ib_mpath_group *group, char *page)
{
	return sysfs_emit(page, "%s\n", group->name);
}

static int show_protocol(struct ib_mpath_group *group, char *page)
{
	return sysfs_emit(page, "%s\n", group->ops->name);
}

static int show_redundancy(struct ib_mpath_group *group, char *page)
{
	return sysfs_emit(page, "%s\n", mpath_redundancy_name(mpath_redundancy(group)));
}

static int show_notes(struct ib_mpath_group *group, char *page)
{
	return mpath_emit_candidate_notes(group, page, mpath_show_notes(group, page));
}

static int show_settled(struct ib_mpath_group *group, char *page)
{
	/* The watchdog may know of trouble that the worker has yet to see. */
	bool settled = group->settled;
	struct mpath_lane *lane;

	mpath_for_each_lane(lane, group)
		if (lane->planned)
			settled &= READ_ONCE(lane->state) == MPATH_ACTIVE &&
				   mpath_lane_has_future(lane);
	return sysfs_emit(page, "%d\n", settled);
}

static int show_migrations(struct ib_mpath_group *group, char *page)
{
	return sysfs_emit(page, "%ld\n", atomic_long_read(&group->migrations));
}

static int show_lanes_lost(struct ib_mpath_group *group, char *page)
{
	return sysfs_emit(page, "%lu\n", group->lanes_lost);
}

static int show_proofs(struct ib_mpath_group *group, char *page)
{
	return sysfs_emit(page, "%lu\n", group->proofs);
}

static int show_ports(struct ib_mpath_group *group, char *page)
{
	return mpath_ports_format(group->config.ports, page);
}

static int show_last_error(struct ib_mpath_group *group, char *page)
{
	return sysfs_emit(page, "%s\n", group->last_error.text);
}

static ssize_t setting_store(struct device *dev, struct device_attribute *attr, const char *text,
			     size_t len)
{
	struct ib_mpath_group *group = to_group(dev);
	struct ib_mpath_why *why = &group->last_error;
	const char *name = attr->attr.name;
	struct ib_mpath_config config;
	int err;

	if (mutex_lock_interruptible(&group->mutex))
		return -ERESTARTSYS;
	config = group->config;
	if (strlen(text) != len)
		err = ib_mpath_refuse(why, "the value of %s holds a NUL", name);
	else if (!strcmp(name, "set"))
		err = mpath_config_set_lines(&config, group->ops, text, why);
	else
		err = ib_mpath_config_set(&config, group->ops, name, text, why);
	if (err)
		dev_err(dev, "%s\n", why->text);
	else
		mpath_apply_config(group, &config);
	mutex_unlock(&group->mutex);
	return err ?: len;
}

static ssize_t tunable_show(struct device *dev, struct device_attribute *attr, char *page)
{
	unsigned int number = container_of(attr, struct mpath_tunable_file, attr)->number;
	struct ib_mpath_group *group = to_group(dev);

	return mpath_tunable_format(mpath_tunable_of(group->ops, number),
				    mpath_tunable(group, number), page);
}

static bool triggered(struct device *dev, struct device_attribute *attr, const char *text)
{
	if (sysfs_streq(text, "1"))
		return true;
	dev_err(dev, "%s takes only 1\n", attr->attr.name);
	return false;
}

static ssize_t rescan_store(struct device *dev, struct device_attribute *attr, const char *text,
			    size_t len)
{
	struct ib_mpath_group *group = to_group(dev);
	struct mpath_pair *pair;

	if (!triggered(dev, attr, text))
		return -EINVAL;
	if (mutex_lock_interruptible(&group->mutex))
		return -ERESTARTSYS;
	mpath_for_each_pair(pair, group) {
		pair->login.until = jiffies;
		pair->alternate.until = jiffies;
		pair->envoys.until = jiffies;
	}
	group->scouts.ms = 0;
	mpath_surveys_repeat(group);
	group->settled = false;
	mpath_wake(group);
	mutex_unlock(&group->mutex);
	return len;
}

static ssize_t exercise_store(struct device *dev, struct device_attribute *attr, const char *text,
			      size_t len)
{
	struct ib_mpath_group *group = to_group(dev);
	int err;

	if (mutex_lock_interruptible(&group->mutex))
		return -ERESTARTSYS;
	err = mpath_exercise_begin(group, text);
	if (err == -EINVAL)
		dev_err(dev, "%s\n", group->last_error.text);
	mutex_unlock(&group->mutex);
	return err ?: len;
}

static bool may_delete(struct ib_mpath_group *group)
{
	struct ib_mpath_why why;

	if (!group->ops->may_remove || group->ops->may_remove(group->context, &why))
		return true;
	dev_err(&group->dev, "%s\n", why.text);
	mutex_lock(&group->mutex);
	group->last_error = why;
	mutex_unlock(&group->mutex);
	return false;
}

static ssize_t delete_store(struct device *dev, struct device_attribute *attr, const char *text,
			    size_t len)
{
	const struct ib_mpath_ops *ops = to_group(dev)->ops;
	void *context = to_group(dev)->context;

	if (!sysfs_streq(text, "force")) {
		if (!triggered(dev, attr, text))
			return -EINVAL;
		if (!may_delete(to_group(dev)))
			return -EBUSY;
	}
	/* A consumer that is unloading removes its groups itself. */
	if (!try_module_get(ops->owner))
		return -ENODEV;
	get_device(dev);
	/* Of several writers one gets true; the others wait for it. */
	if (device_remove_file_self(dev, attr))
		ops->remove(context);
	put_device(dev);
	module_put(ops->owner);
	return len;
}

static DEVICE_ATTR_WO(rescan);
static DEVICE_ATTR_WO(delete);

static struct group_file group_files[] = {
	{ __ATTR(name, 0444, group_file_show, NULL), show_name },
	{ __ATTR(protocol, 0444, group_file_show, NULL), show_protocol },
	{ __ATTR(endpoints, 0444, group_file_show, NULL), mpath_show_endpoints },
	{ __ATTR(redundancy, 0444, group_file_show, NULL), show_redundancy },
	{ __ATTR(single_points, 0444, group_file_show, NULL), mpath_show_single_points },
	{ __ATTR(notes, 0444, group_file_show, NULL), show_notes },
	{ __ATTR(settled, 0444, group_file_show, NULL), show_settled },
	{ __ATTR(migrations, 0444, group_file_show, NULL), show_migrations },
	{ __ATTR(lanes_lost, 0444, group_file_show, NULL), show_lanes_lost },
	{ __ATTR(fence_proof, 0444, group_file_show, NULL), mpath_show_fence_proof },
	{ __ATTR(proofs, 0444, group_file_show, NULL), show_proofs },
	{ __ATTR(ports, 0644, group_file_show, setting_store), show_ports },
	{ __ATTR(set, 0200, NULL, setting_store) },
	{ __ATTR(last_error, 0444, group_file_show, NULL), show_last_error },
	{ __ATTR(exercise, 0644, group_file_show, exercise_store), mpath_show_exercise },
};

static struct attribute *group_attrs[] = {
	&group_files[0].attr.attr, &group_files[1].attr.attr, &group_files[2].attr.attr,
	&group_files[3].attr.attr, &group_files[4].attr.attr, &group_files[5].attr.attr,
	&group_files[6].attr.attr, &group_files[7].attr.attr, &group_files[8].attr.attr,
	&group_files[9].attr.attr, &group_files[10].attr.attr, &group_files[11].attr.attr,
	&group_files[12].attr.attr, &group_files[13].attr.attr, &group_files[14].attr.attr,
	&dev_attr_rescan.attr, &dev_attr_delete.attr, NULL
};

static_assert(ARRAY_SIZE(group_attrs) == ARRAY_SIZE(group_files) + 3);

static const struct attribute_group group_group = { .attrs = group_attrs };

void mpath_sysfs_prepare(struct ib_mpath_group *group)
{
	unsigned int i;

	for (i = 0; mpath_tunable_of(group->ops, i); i++) {
		struct mpath_tunable_file *file = &group->tunable_files[i];

		sysfs_attr_init(&file->attr.attr);
		file->attr.attr.name = mpath_tunable_of(group->ops, i)->name;
		file->attr.attr.mode = 0644;
		file->attr.show = tunable_show;
		file->attr.store = setting_store;
		file->number = i;
		group->tunable_attrs[i] = &file->attr.attr;
	}
	group->tunable_group.attrs = group->tunable_attrs;
	group->attr_groups[0] = &group_group;
	group->attr_groups[1] = &group->tunable_group;
	group->attr_groups[2] = group->ops->attrs;
	group->dev.groups = group->attr_groups;
}

static struct attribute lane_state = { .name = "state", .mode = 0444 };
static struct attribute lane_apm = { .name = "apm", .mode = 0444 };
static struct attribute lane_migrations = { .name = "migrations", .mode = 0444 };
static struct attribute lane_bytes = { .name = "bytes", .mode = 0444 };
static struct attribute lane_weight = { .name = "weight", .mode = 0444 };
static struct attribute lane_primary = { .name = "primary", .mode = 0444 };
static struct attribute lane_alternate = { .name = "alternate", .mode = 0444 };

static int show_lane(struct mpath_lane *lane, struct attribute *attr, char *page)
{
	enum mpath_apm apm = READ_ONCE(lane->apm);
	bool armed = apm == MPATH_APM_ARMED && !READ_ONCE(lane->stuck);

	if (attr == &lane_state)
		return sysfs_emit(page, "%s\n", mpath_lane_state_name(READ_ONCE(lane->state)));
	if (!lane->has_index)
		return -ENODEV;
	if (attr == &lane_apm)
		return sysfs_emit(page, "%s\n", armed ? "armed" :
				  apm == MPATH_APM_MIGRATED ? "migrated" : "none");
	if (attr == &lane_migrations)
		return sysfs_emit(page, "%u\n", lane->migrations +
				  (apm == MPATH_APM_MIGRATED && !lane->migration_seen));
	if (attr == &lane_bytes)
		return sysfs_emit(page, "%lld\n", atomic64_read(&mpath_lane_gauge(lane)->moved));
	if (attr == &lane_weight)
		return sysfs_emit(page, "%u\n", mpath_lane_weight(lane));
	if (attr == &lane_primary)
		return mpath_show_path(mpath_lane_path(lane), page);
	return armed ? mpath_show_path(lane->alternate, page) : 0;
}

static ssize_t lane_file_show(struct kobject *kobj, struct attribute *attr, char *page)
{
	struct mpath_lane *lane = container_of(kobj, struct mpath_lane, kobj);
	int len;

	if (mutex_lock_interruptible(&lane->group->mutex))
		return -ERESTARTSYS;
	len = show_lane(lane, attr, page);
	mutex_unlock(&lane->group->mutex);
	return len;
}

static void release_lane(struct kobject *kobj)
{
	kfree(container_of(kobj, struct mpath_lane, kobj));
}

static struct attribute *lane_attrs[] = {
	&lane_state, &lane_apm, &lane_migrations, &lane_bytes, &lane_weight, &lane_primary,
	&lane_alternate, NULL
};
ATTRIBUTE_GROUPS(lane);

static const struct sysfs_ops lane_sysfs_ops = { .show = lane_file_show };

const struct kobj_type mpath_lane_ktype = {
	.release = release_lane,
	.sysfs_ops = &lane_sysfs_ops,
	.default_groups = lane_groups,
};
