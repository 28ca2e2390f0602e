// SPDX-License-Identifier: GPL-2.0-only
/* What this library adds to a group's directory. Documentation/ABI describes it. */
#include "mpath_scsi.h"

static ssize_t readonly_show(struct device *dev, struct device_attribute *attr, char *page)
{
	struct mpath_scsi_host *host = dev_get_drvdata(dev);

	return sysfs_emit(page, "%s\n", host->readonly ? "on" : "off");
}

static ssize_t replays_show(struct device *dev, struct device_attribute *attr, char *page)
{
	struct mpath_scsi_host *host = dev_get_drvdata(dev);

	return sysfs_emit(page, "%ld\n", atomic_long_read(&host->replays));
}

static ssize_t holds_show(struct device *dev, struct device_attribute *attr, char *page)
{
	struct mpath_scsi_host *host = dev_get_drvdata(dev);

	return sysfs_emit(page, "%ld\n", atomic_long_read(&host->holds));
}

static ssize_t failures_show(struct device *dev, struct device_attribute *attr, char *page)
{
	struct mpath_scsi_host *host = dev_get_drvdata(dev);

	return sysfs_emit(page, "%ld\n", atomic_long_read(&host->failures));
}

static ssize_t lasting_holds_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%u\n", mpath_fence_lasting(dev_get_drvdata(dev), false));
}

static ssize_t release_holds_store(struct device *dev, struct device_attribute *attr,
				   const char *text, size_t len)
{
	if (!sysfs_streq(text, "1")) {
		dev_err(dev, "release_holds takes only 1\n");
		return -EINVAL;
	}
	dev_info(dev, "released %u lasting holds\n",
		 mpath_fence_lasting(dev_get_drvdata(dev), true));
	return len;
}

static DEVICE_ATTR_RO(readonly);
static DEVICE_ATTR_RO(replays);
static DEVICE_ATTR_RO(holds);
static DEVICE_ATTR_RO(failures);
static DEVICE_ATTR_RO(lasting_holds);
static DEVICE_ATTR_WO(release_holds);

static struct attribute *attrs[] = {
	&dev_attr_readonly.attr,
	&dev_attr_replays.attr,
	&dev_attr_holds.attr,
	&dev_attr_failures.attr,
	&dev_attr_lasting_holds.attr,
	&dev_attr_release_holds.attr,
	NULL
};

const struct attribute_group mpath_scsi_attrs = { .attrs = attrs };
