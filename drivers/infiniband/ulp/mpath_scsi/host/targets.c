// SPDX-License-Identifier: GPL-2.0-only
/* The list of hosts. Each add_target string is one endpoint, and joins the group of its name. */
#include "host.h"

LIST_HEAD(mpath_hosts);
DEFINE_MUTEX(mpath_hosts_mutex);	/* before every other lock of this module */
static unsigned long removals;		/* that have ended; written under that mutex */
static DECLARE_WAIT_QUEUE_HEAD(removed);

/* It is for kfree_sensitive(). */
struct mpath_spec *mpath_spec_alloc(struct mpath_scsi_transport *transport, const char *text,
				    size_t len)
{
	struct mpath_spec *spec = kzalloc(struct_size(spec, text, len + 1), GFP_KERNEL);

	if (spec) {
		spec->transport = transport;
		memcpy(spec->text, text, len);
	}
	return spec;
}

int mpath_spec_parse(struct mpath_spec *spec, size_t len)
{
	struct mpath_scsi_target *target = &spec->target;
	const char *name;
	int err;

	/* sysfs cuts a longer write at a page, and the rest would come as a second string. */
	if (len >= PAGE_SIZE)
		return ib_mpath_refuse(&spec->why, "longer than %lu characters", PAGE_SIZE - 1);
	if (strlen(spec->text) != len)
		return ib_mpath_refuse(&spec->why, "the string holds a NUL");

	target->endpoint.data = target->data;
	err = mpath_scsi_split_options(spec->text, &spec->options, &spec->why) ?:
	      spec->transport->parse(&spec->options, target, &spec->why) ?:
	      mpath_scsi_take_switch(&spec->options, "readonly", &spec->readonly, &spec->why) ?:
	      mpath_scsi_take_switch(&spec->options, "create", &spec->create, &spec->why);
	if (err)
		return err;

	strscpy(spec->target_name, target->name, sizeof(spec->target_name));
	name = mpath_scsi_take_option(&spec->options, "group");
	if (name && strscpy(target->name, name, sizeof(target->name)) < 0)
		return ib_mpath_refuse(&spec->why, "group takes at most %zu characters",
				       sizeof(target->name) - 1);
	return 0;
}

/* Whatever the transport has left must be tunables. @host is NULL for a new group. */
int mpath_spec_configure(struct mpath_top_host *host, struct mpath_spec *spec)
{
	struct mpath_scsi_transport *transport = spec->transport;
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
	if (err || !spec->device)
		return err;
	return ib_mpath_config_add_port(&spec->config, spec->device, spec->port, !host, &spec->why);
}

/* A removal takes as long as the target does, so this drops the mutex meanwhile. */
void mpath_hosts_remove(struct mpath_top_host *host)
{
	host->removing = true;
	mutex_unlock(&mpath_hosts_mutex);
	mpath_host_remove(&host->base);
	mutex_lock(&mpath_hosts_mutex);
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

	mutex_unlock(&mpath_hosts_mutex);
	err = wait_event_interruptible(removed, READ_ONCE(removals) != before);
	mutex_lock(&mpath_hosts_mutex);
	return err;
}

static bool is_going(const struct mpath_top_host *host)
{
	return host->removing || (host->base.view && READ_ONCE(host->base.view->cancelled));
}

/* A new group's first login would end the lanes over which the old one flushes its disks. */
static bool must_wait(const struct mpath_spec *spec)
{
	struct mpath_top_host *host;

	list_for_each_entry(host, &mpath_hosts, entry)
		if (host->base.transport == spec->transport && is_going(host) &&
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

int mpath_target_join(struct mpath_top_host *host, struct mpath_spec *spec)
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

/* Returns the group that the string names, NULL if there is none, or an error. */
static struct mpath_top_host *find_named(struct mpath_spec *spec)
{
	struct mpath_top_host *other, *host = NULL;
	const char *group;

	list_for_each_entry(other, &mpath_hosts, entry) {
		if (other->base.transport != spec->transport || other->removing)
			continue;
		group = dev_name(ib_mpath_device(other->base.group));
		if (!strcmp(other->name, spec->target.name) && other->base.dropin != spec->dropin)
			return ERR_PTR(ib_mpath_refuse(&spec->why,
						       "%s has that name, and belongs to %s", group,
						       other->base.dropin ?
						       other->base.dropin->tool : "ibmpath"));
		if (!strcmp(other->name, spec->target.name))
			host = other;
		else if (ib_mpath_has_endpoint(other->base.group, &spec->target.endpoint))
			return ERR_PTR(ib_mpath_refuse(&spec->why, "%s has this endpoint already",
						       group));
	}
	return host;
}

static int check_switches(const struct mpath_top_host *host, struct mpath_spec *spec)
{
	if (!host && !spec->create)
		return ib_mpath_refuse(&spec->why, "create is off, and there is no such group");
	if (host && spec->readonly >= 0 && spec->readonly != host->base.readonly)
		return ib_mpath_refuse(&spec->why, "readonly is %s for %s, and cannot be changed",
				       host->base.readonly ? "on" : "off",
				       dev_name(ib_mpath_device(host->base.group)));
	return 0;
}

static struct mpath_top_host *create(struct mpath_spec *spec)
{
	struct mpath_top_host *host = mpath_host_add(spec);
	static u64 last_id;
	int err;

	if (IS_ERR(host)) {
		ib_mpath_refuse(&spec->why, "cannot make a SCSI host: error %ld", PTR_ERR(host));
		return host;
	}
	host->id = ++last_id;
	host->on_trial = spec->for_session;
	ib_mpath_set_provisional(host->base.group, host->on_trial);
	list_add_tail(&host->entry, &mpath_hosts);
	err = mpath_target_join(host, spec);
	if (err) {
		mpath_hosts_remove(host);
		return ERR_PTR(err);
	}
	if (host->base.view)
		mpath_scan_request_keep_used(&host->base);
	return host;
}

/* Returns the group that has the endpoint now, or an error. A session always gets a new one. */
struct mpath_top_host *mpath_target_add(struct mpath_spec *spec)
{
	struct mpath_top_host *host;
	int err;

	while (must_wait(spec)) {
		if (await_removal()) {
			ib_mpath_refuse(&spec->why, "interrupted while its last group was closing");
			return ERR_PTR(-EINTR);
		}
	}
	host = spec->for_session ? NULL : find_named(spec);
	err = PTR_ERR_OR_ZERO(host) ?: check_switches(host, spec) ?:
	      mpath_spec_configure(host, spec);
	if (err)
		return ERR_PTR(err);
	if (!host)
		return create(spec);
	err = mpath_target_join(host, spec);
	if (err)
		return ERR_PTR(err);
	ib_mpath_set_config(host->base.group, &spec->config);
	return host;
}

/* Fails for the group's last endpoint. */
int mpath_target_drop(struct mpath_top_host *host, const struct ib_mpath_endpoint *endpoint,
		      struct ib_mpath_why *why)
{
	int err = ib_mpath_remove_endpoint(host->base.group, endpoint, why);

	forget_endpoint(host, endpoint);
	return err;
}

int mpath_target_remove(struct mpath_spec *spec)
{
	const struct ib_mpath_endpoint *endpoint = &spec->target.endpoint;
	struct mpath_top_host *host;

	list_for_each_entry(host, &mpath_hosts, entry) {
		if (host->base.transport != spec->transport || host->removing ||
		    !ib_mpath_has_endpoint(host->base.group, endpoint))
			continue;
		if (!host->base.view)
			return ib_mpath_refuse(&spec->why, "that is a session: log it out with %s",
					       host->base.dropin->tool);
		return mpath_spec_configure(host, spec) ?:
		       mpath_target_drop(host, endpoint, &spec->why);
	}
	return ib_mpath_refuse(&spec->why, "no group has this endpoint");
}
