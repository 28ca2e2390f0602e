// SPDX-License-Identifier: GPL-2.0-only
/* add_target and remove_target: each write is one endpoint. It joins the group of its name. */
#include <linux/cleanup.h>
#include <linux/module.h>

#include "host.h"

static LIST_HEAD(hosts);
static DEFINE_MUTEX(hosts_mutex);	/* before every other lock of this module */
static unsigned long removals;		/* that have ended; written under that mutex */
static DECLARE_WAIT_QUEUE_HEAD(removed);
static DEFINE_MUTEX(last_error_mutex);

struct target_spec {
	struct mpath_scsi_options options;
	struct mpath_scsi_target target;
	char target_name[IB_MPATH_NAME_SIZE];	/* whatever group it joins */
	struct ib_mpath_config config;
	int readonly;			/* -1 if it is not said */
	struct ib_mpath_why why;
	char text[];
};

static int parse(struct mpath_scsi_transport *transport, struct target_spec *spec)
{
	struct mpath_scsi_target *target = &spec->target;
	const char *name;
	int err;

	target->endpoint.data = target->data;
	err = mpath_scsi_split_options(spec->text, &spec->options, &spec->why) ?:
	      transport->parse(&spec->options, target, &spec->why) ?:
	      mpath_scsi_take_switch(&spec->options, "readonly", &spec->readonly, &spec->why);
	if (err)
		return err;

	strscpy(spec->target_name, target->name, sizeof(spec->target_name));
	name = mpath_scsi_take_option(&spec->options, "group");
	if (name && strscpy(target->name, name, sizeof(target->name)) < 0)
		return ib_mpath_refuse(&spec->why, "group takes at most %zu characters",
				       sizeof(target->name) - 1);
	return 0;
}

/* Whatever the transport has left must be tunables. */
static int configure(struct mpath_scsi_transport *transport, struct mpath_top_host *host,
		     struct target_spec *spec)
{
	struct mpath_scsi_options *options = &spec->options;
	unsigned int i;
	int err = 0;

	if (host)
		ib_mpath_get_config(host->base.group, &spec->config);
	else
		ib_mpath_config_init(&spec->config, &transport->ops);
	for (i = 0; !err && i < options->nr; i++)
		if (options->option[i].key)
			err = ib_mpath_config_set(&spec->config, &transport->ops,
						  options->option[i].key, options->option[i].value,
						  &spec->why);
	return err;
}

/* A removal takes as long as the target does, so this drops the mutex meanwhile. */
static void remove_listed(struct mpath_top_host *host)
{
	host->removing = true;
	mutex_unlock(&hosts_mutex);
	mpath_host_remove(&host->base);
	mutex_lock(&hosts_mutex);
	list_del(&host->entry);
	mpath_host_free(&host->base);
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
static bool must_wait(const struct mpath_scsi_transport *transport, const struct target_spec *spec)
{
	struct mpath_top_host *host;

	list_for_each_entry(host, &hosts, entry)
		if (host->base.transport == transport && host->removing &&
		    (!strcmp(host->name, spec->target.name) ||
		     mpath_endpoints_lead_to(&host->base, spec->target_name)))
			return true;
	return false;
}

/* The core may still have it, with other data. */
static void forget_endpoint(struct mpath_top_host *host, const struct ib_mpath_endpoint *endpoint)
{
	if (ib_mpath_has_endpoint(host->base.group, endpoint))
		return;
	mpath_endpoint_remove(&host->base, endpoint);
	mpath_claims_reconsider(&host->base);
}

static int add_endpoint(struct mpath_top_host *host, struct target_spec *spec)
{
	const struct ib_mpath_endpoint *endpoint = &spec->target.endpoint;
	int err = mpath_endpoint_add(&host->base, endpoint, spec->target_name);

	if (err) {
		ib_mpath_refuse(&spec->why, "out of memory");
		return err;
	}
	err = ib_mpath_add_endpoint(host->base.group, endpoint, &spec->why);
	if (err)
		forget_endpoint(host, endpoint);
	return err;
}

static int add_target(struct mpath_scsi_transport *transport, struct target_spec *spec)
{
	const struct ib_mpath_endpoint *endpoint = &spec->target.endpoint;
	struct mpath_top_host *other, *host = NULL;
	bool fresh;
	int err;

	while (must_wait(transport, spec)) {
		if (await_removal()) {
			ib_mpath_refuse(&spec->why, "interrupted while its last group was closing");
			return -EINTR;
		}
	}
	list_for_each_entry(other, &hosts, entry) {
		if (other->base.transport != transport || other->removing)
			continue;
		if (!strcmp(other->name, spec->target.name))
			host = other;
		else if (ib_mpath_has_endpoint(other->base.group, endpoint))
			return ib_mpath_refuse(&spec->why, "%s has this endpoint already",
					       dev_name(ib_mpath_device(other->base.group)));
	}
	if (host && spec->readonly >= 0 && spec->readonly != host->base.readonly)
		return ib_mpath_refuse(&spec->why, "readonly is %s for %s, and cannot be changed",
				       host->base.readonly ? "on" : "off",
				       dev_name(ib_mpath_device(host->base.group)));
	err = configure(transport, host, spec);
	if (err)
		return err;

	fresh = !host;
	if (fresh) {
		host = mpath_host_add(transport, spec->target.name, &spec->config,
				      spec->readonly > 0);
		if (IS_ERR(host)) {
			err = PTR_ERR(host);
			ib_mpath_refuse(&spec->why, "cannot make a SCSI host: error %d", err);
			return err;
		}
		list_add_tail(&host->entry, &hosts);
	}
	err = add_endpoint(host, spec);
	if (err) {
		if (fresh)
			remove_listed(host);
		return err;
	}
	if (fresh)
		mpath_scan_request(&host->base);
	ib_mpath_set_config(host->base.group, &spec->config);
	return 0;
}

static int remove_target(struct mpath_scsi_transport *transport, struct target_spec *spec)
{
	const struct ib_mpath_endpoint *endpoint = &spec->target.endpoint;
	struct mpath_top_host *host;
	int err;

	list_for_each_entry(host, &hosts, entry) {
		if (host->base.transport != transport || host->removing ||
		    !ib_mpath_has_endpoint(host->base.group, endpoint))
			continue;
		err = configure(transport, host, spec) ?:
		      ib_mpath_remove_endpoint(host->base.group, endpoint, &spec->why);
		forget_endpoint(host, endpoint);
		return err;
	}
	return ib_mpath_refuse(&spec->why, "no group has this endpoint");
}

static ssize_t target_store(struct device *dev, struct device_attribute *attr, const char *text,
			    size_t len)
{
	struct mpath_scsi_transport *transport = dev_get_drvdata(dev);
	struct target_spec *spec = kzalloc(struct_size(spec, text, len + 1), GFP_KERNEL);
	int err;

	if (!spec)
		return -ENOMEM;
	memcpy(spec->text, text, len);

	/* sysfs cuts a longer write at a page, and the rest would come as a second string. */
	if (len >= PAGE_SIZE)
		err = ib_mpath_refuse(&spec->why, "longer than %lu characters", PAGE_SIZE - 1);
	else if (strlen(spec->text) != len)
		err = ib_mpath_refuse(&spec->why, "the string holds a NUL");
	else
		err = parse(transport, spec);
	if (!err) {
		guard(mutex)(&hosts_mutex);
		err = strcmp(attr->attr.name, "add_target") ? remove_target(transport, spec) :
							      add_target(transport, spec);
	}
	if (err) {
		dev_err(dev, "%s: %s\n", attr->attr.name, spec->why.text);
		scoped_guard(mutex, &last_error_mutex)
			transport->last_error = spec->why;
	}
	kfree_sensitive(spec);
	return err ?: len;
}

static ssize_t last_error_show(struct device *dev, struct device_attribute *attr, char *page)
{
	struct mpath_scsi_transport *transport = dev_get_drvdata(dev);

	guard(mutex)(&last_error_mutex);
	return sysfs_emit(page, "%s\n", transport->last_error.text);
}

static struct attribute *front_end_attrs[] = {
	IB_MPATH_ATTR(add_target, 0200, NULL, target_store),
	IB_MPATH_ATTR(remove_target, 0200, NULL, target_store),
	IB_MPATH_ATTR(last_error, 0400, last_error_show, NULL),
	NULL
};
ATTRIBUTE_GROUPS(front_end);

static struct mpath_top_host *find_host(const struct mpath_scsi_transport *transport,
					const void *context)
{
	struct mpath_top_host *host;

	list_for_each_entry(host, &hosts, entry)
		if (!host->removing &&
		    (host->base.transport == transport || &host->base == context))
			return host;
	return NULL;
}

/*
 * Only the list says that a host exists: its creation may have failed since the admin saw it.
 * Whoever else is removing one holds the transport's module, or its add_target file.
 */
static void remove_hosts(const struct mpath_scsi_transport *transport, const void *context)
{
	struct mpath_top_host *host;

	guard(mutex)(&hosts_mutex);
	while ((host = find_host(transport, context)))
		remove_listed(host);
}

static void remove_host(void *context)
{
	remove_hosts(NULL, context);
}

/* Offers a protocol's add_target file. Returns 0 or an errno. */
int mpath_scsi_register(struct mpath_scsi_transport *transport)
{
	mpath_host_describe(transport);
	transport->ops.remove = remove_host;
	transport->front_end = ib_mpath_add_front_end(transport->name, front_end_groups, transport);
	return PTR_ERR_OR_ZERO(transport->front_end);
}
EXPORT_SYMBOL_GPL(mpath_scsi_register);

/* Withdraws a protocol, and disconnects all of its groups. */
void mpath_scsi_unregister(struct mpath_scsi_transport *transport)
{
	device_unregister(transport->front_end);
	remove_hosts(transport, NULL);
}
EXPORT_SYMBOL_GPL(mpath_scsi_unregister);
