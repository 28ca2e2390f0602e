// SPDX-License-Identifier: GPL-2.0-only
/* add_target and remove_target: each write is one endpoint. It joins the group of its name. */
#include <linux/module.h>

#include "mpath_scsi.h"

static LIST_HEAD(hosts);
static DEFINE_MUTEX(hosts_mutex);
static unsigned long removals;		/* that have ended; written under that mutex */
static DECLARE_WAIT_QUEUE_HEAD(removed);
static DEFINE_MUTEX(last_error_mutex);

struct wish {
	struct mpath_scsi_options options;
	struct mpath_scsi_target target;
	char target_name[IB_MPATH_NAME_SIZE];	/* whatever group it joins */
	struct ib_mpath_config config;
	int readonly;			/* -1 if it is not said */
	struct ib_mpath_why why;
	char text[];
};

static int parse(struct mpath_scsi_wire *wire, struct wish *wish)
{
	struct mpath_scsi_target *target = &wish->target;
	const char *name;
	int err;

	target->endpoint.data = target->data;
	err = mpath_scsi_split_options(wish->text, &wish->options, &wish->why) ?:
	      wire->parse(&wish->options, target, &wish->why) ?:
	      mpath_scsi_take_switch(&wish->options, "readonly", &wish->readonly, &wish->why);
	if (err)
		return err;

	strscpy(wish->target_name, target->name, sizeof(wish->target_name));
	name = mpath_scsi_take_option(&wish->options, "group");
	if (name && strscpy(target->name, name, sizeof(target->name)) < 0)
		return ib_mpath_refuse(&wish->why, "group takes at most %zu characters",
				       sizeof(target->name) - 1);
	return 0;
}

/* Whatever the wire has left must be tunables. */
static int configure(struct mpath_scsi_wire *wire, struct mpath_scsi_host *host, struct wish *wish)
{
	struct mpath_scsi_options *options = &wish->options;
	unsigned int i;
	int err = 0;

	if (host)
		ib_mpath_get_config(host->group, &wish->config);
	else
		ib_mpath_config_init(&wish->config, &wire->ops);
	for (i = 0; !err && i < options->nr; i++)
		if (options->option[i].key)
			err = ib_mpath_config_set(&wish->config, &wire->ops, options->option[i].key,
						  options->option[i].value, &wish->why);
	return err;
}

/* A removal takes as long as the target does, so this drops the mutex meanwhile. */
static void remove_listed(struct mpath_scsi_host *host)
{
	host->removing = true;
	mutex_unlock(&hosts_mutex);
	mpath_host_remove(host);
	mutex_lock(&hosts_mutex);
	list_del(&host->entry);
	mpath_host_free(host);
	WRITE_ONCE(removals, removals + 1);
	wake_up_all(&removed);
}

/* Drops the mutex meanwhile. Returns 0, or an errno after a signal. */
static int await_removal(void)
{
	unsigned long before = removals;
	int err;

	mutex_unlock(&hosts_mutex);
	err = wait_event_interruptible(removed, READ_ONCE(removals) != before);
	mutex_lock(&hosts_mutex);
	return err;
}

/* A new group's first login would end the lanes over which the old one flushes its disks. */
static bool must_wait(const struct mpath_scsi_wire *wire, const struct wish *wish)
{
	struct mpath_scsi_host *host;

	list_for_each_entry(host, &hosts, entry)
		if (host->wire == wire && host->removing &&
		    (!strcmp(host->name, wish->target.name) ||
		     mpath_endpoints_lead_to(host, wish->target_name)))
			return true;
	return false;
}

/* The core may still have it, with other data. */
static void forget_endpoint(struct mpath_scsi_host *host, const struct ib_mpath_endpoint *endpoint)
{
	if (ib_mpath_has_endpoint(host->group, endpoint))
		return;
	mpath_endpoint_remove(host, endpoint);
	mpath_claims_reconsider(host);
}

static int add_endpoint(struct mpath_scsi_host *host, struct wish *wish)
{
	const struct ib_mpath_endpoint *endpoint = &wish->target.endpoint;
	int err = mpath_endpoint_add(host, endpoint, wish->target_name);

	if (err) {
		ib_mpath_refuse(&wish->why, "out of memory");
		return err;
	}
	err = ib_mpath_add_endpoint(host->group, endpoint, &wish->why);
	if (err)
		forget_endpoint(host, endpoint);
	return err;
}

static int add_target(struct mpath_scsi_wire *wire, struct wish *wish)
{
	const struct ib_mpath_endpoint *endpoint = &wish->target.endpoint;
	struct mpath_scsi_host *other, *host = NULL;
	bool fresh;
	int err;

	while (must_wait(wire, wish)) {
		if (await_removal()) {
			ib_mpath_refuse(&wish->why, "interrupted while its last group was closing");
			return -EINTR;
		}
	}
	list_for_each_entry(other, &hosts, entry) {
		if (other->wire != wire || other->removing)
			continue;
		if (!strcmp(other->name, wish->target.name))
			host = other;
		else if (ib_mpath_has_endpoint(other->group, endpoint))
			return ib_mpath_refuse(&wish->why, "%s has this endpoint already",
					       dev_name(ib_mpath_device(other->group)));
	}
	if (host && wish->readonly >= 0 && wish->readonly != host->readonly)
		return ib_mpath_refuse(&wish->why, "readonly is %s for %s, and cannot be changed",
				       host->readonly ? "on" : "off",
				       dev_name(ib_mpath_device(host->group)));
	err = configure(wire, host, wish);
	if (err)
		return err;

	fresh = !host;
	if (fresh)
		host = mpath_host_add(wire, wish->target.name, &wish->config, wish->readonly > 0);
	if (IS_ERR(host)) {
		ib_mpath_refuse(&wish->why, "cannot make a SCSI host: error %ld", PTR_ERR(host));
		return PTR_ERR(host);
	}

	if (fresh)
		list_add_tail(&host->entry, &hosts);
	err = add_endpoint(host, wish);
	if (err) {
		if (fresh)
			remove_listed(host);
		return err;
	}
	if (fresh)
		mpath_scan_request(host);
	ib_mpath_set_config(host->group, &wish->config);
	return 0;
}

static int remove_target(struct mpath_scsi_wire *wire, struct wish *wish)
{
	const struct ib_mpath_endpoint *endpoint = &wish->target.endpoint;
	struct mpath_scsi_host *host;
	int err;

	list_for_each_entry(host, &hosts, entry) {
		if (host->wire != wire || host->removing ||
		    !ib_mpath_has_endpoint(host->group, endpoint))
			continue;
		err = configure(wire, host, wish) ?:
		      ib_mpath_remove_endpoint(host->group, endpoint, &wish->why);
		forget_endpoint(host, endpoint);
		return err;
	}
	return ib_mpath_refuse(&wish->why, "no group has this endpoint");
}

static ssize_t grant(struct device *dev, struct device_attribute *attr, const char *text,
		     size_t len, int (*act)(struct mpath_scsi_wire *wire, struct wish *wish))
{
	struct mpath_scsi_wire *wire = dev_get_drvdata(dev);
	struct wish *wish = kzalloc(struct_size(wish, text, len + 1), GFP_KERNEL);
	int err;

	if (!wish)
		return -ENOMEM;
	memcpy(wish->text, text, len);

	/* sysfs cuts a longer write at a page, and the rest would come as a second string. */
	if (len >= PAGE_SIZE)
		err = ib_mpath_refuse(&wish->why, "longer than %lu characters", PAGE_SIZE - 1);
	else if (strlen(wish->text) != len)
		err = ib_mpath_refuse(&wish->why, "the string holds a NUL");
	else
		err = parse(wire, wish);
	if (!err) {
		mutex_lock(&hosts_mutex);
		err = act(wire, wish);
		mutex_unlock(&hosts_mutex);
	}
	if (err) {
		dev_err(dev, "%s: %s\n", attr->attr.name, wish->why.text);
		mutex_lock(&last_error_mutex);
		wire->last_error = wish->why;
		mutex_unlock(&last_error_mutex);
	}
	kfree_sensitive(wish);
	return err ?: len;
}

static ssize_t add_target_store(struct device *dev, struct device_attribute *attr, const char *text,
				size_t len)
{
	return grant(dev, attr, text, len, add_target);
}

static ssize_t remove_target_store(struct device *dev, struct device_attribute *attr,
				   const char *text, size_t len)
{
	return grant(dev, attr, text, len, remove_target);
}

static ssize_t last_error_show(struct device *dev, struct device_attribute *attr, char *page)
{
	struct mpath_scsi_wire *wire = dev_get_drvdata(dev);
	int len;

	mutex_lock(&last_error_mutex);
	len = sysfs_emit(page, "%s\n", wire->last_error.text);
	mutex_unlock(&last_error_mutex);
	return len;
}

static DEVICE_ATTR_WO(add_target);
static DEVICE_ATTR_WO(remove_target);
static DEVICE_ATTR_ADMIN_RO(last_error);

static struct attribute *front_end_attrs[] = {
	&dev_attr_add_target.attr, &dev_attr_remove_target.attr, &dev_attr_last_error.attr, NULL
};
ATTRIBUTE_GROUPS(front_end);

static struct mpath_scsi_host *find_host(const struct mpath_scsi_wire *wire, const void *context)
{
	struct mpath_scsi_host *host;

	list_for_each_entry(host, &hosts, entry)
		if (!host->removing && (host->wire == wire || host == context))
			return host;
	return NULL;
}

/*
 * Only the list says that a host exists: its creation may have failed since the admin saw it.
 * Whoever else is removing one holds the wire's module, or its add_target file.
 */
static void remove_hosts(const struct mpath_scsi_wire *wire, const void *context)
{
	struct mpath_scsi_host *host;

	mutex_lock(&hosts_mutex);
	while ((host = find_host(wire, context)))
		remove_listed(host);
	mutex_unlock(&hosts_mutex);
}

static void remove_host(void *context)
{
	remove_hosts(NULL, context);
}

/**
 * mpath_scsi_register() - offer a protocol's add_target file
 * @wire: the protocol
 *
 * Return: 0 or an errno.
 */
int mpath_scsi_register(struct mpath_scsi_wire *wire)
{
	mpath_host_describe(wire);
	mpath_ops_describe(wire);
	wire->ops.may_remove = mpath_host_may_remove;
	wire->ops.remove = remove_host;
	wire->front_end = ib_mpath_add_front_end(wire->name, front_end_groups, wire);
	return PTR_ERR_OR_ZERO(wire->front_end);
}
EXPORT_SYMBOL_GPL(mpath_scsi_register);

/**
 * mpath_scsi_unregister() - withdraw a protocol, and disconnect all of its groups
 * @wire: the protocol
 */
void mpath_scsi_unregister(struct mpath_scsi_wire *wire)
{
	device_unregister(wire->front_end);
	remove_hosts(wire, NULL);
}
EXPORT_SYMBOL_GPL(mpath_scsi_unregister);
