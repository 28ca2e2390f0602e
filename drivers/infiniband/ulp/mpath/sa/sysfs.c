// SPDX-License-Identifier: GPL-2.0-only
/* /sys/class/ib_mpath/sa. Documentation/ABI describes the files. */
#include "agent.h"

static ssize_t counter_show(struct device *dev, struct device_attribute *attr, char *page)
{
	const u64 *counter = container_of(attr, struct dev_ext_attribute, attr)->var;

	guard(mutex)(&mpath_sa_mutex);
	return sysfs_emit(page, "%llu\n", *counter);
}

static ssize_t ports_show(struct device *dev, struct device_attribute *attr, char *page)
{
	const struct mpath_sa_address *redirect;
	struct mpath_sa_agent *agent;
	int at = 0;

	guard(mutex)(&mpath_sa_mutex);
	list_for_each_entry(agent, &mpath_sa_agents, entry) {
		if (!agent->pairs)
			continue;
		redirect = &agent->client.redirect;
		at += sysfs_emit_at(page, at, "%s:%u %s ", dev_name(&agent->port->device->dev),
				    agent->port->num, agent->subscribed ? "traps" : "no-traps");
		if (redirect->qpn)
			at += sysfs_emit_at(page, at, "%u:%u\n", redirect->lid, redirect->qpn);
		else
			at += sysfs_emit_at(page, at, "sm\n");
	}
	return at;
}

#define COUNTER(name, number) (&((struct dev_ext_attribute){ \
	__ATTR(name, 0444, counter_show, NULL), &mpath_sa_counters[number] }).attr.attr)

static struct attribute *sa_attrs[] = {
	IB_MPATH_ATTR(ports, 0444, ports_show, NULL),
	COUNTER(queries, MPATH_SA_QUERIES),
	COUNTER(resends, MPATH_SA_RESENDS),
	COUNTER(answers, MPATH_SA_ANSWERS),
	COUNTER(bytes, MPATH_SA_BYTES),
	COUNTER(timeouts, MPATH_SA_TIMEOUTS),
	COUNTER(busy, MPATH_SA_BUSY),
	COUNTER(redirects, MPATH_SA_REDIRECTED),
	COUNTER(redirects_dropped, MPATH_SA_REDIRECTS_DROPPED),
	COUNTER(failures, MPATH_SA_FAILURES),
	COUNTER(refused, MPATH_SA_REFUSED),
	COUNTER(malformed, MPATH_SA_MALFORMED),
	COUNTER(coalesced, MPATH_SA_COALESCED),
	COUNTER(cache_hits, MPATH_SA_CACHE_HITS),
	COUNTER(checks, MPATH_SA_CHECKS),
	COUNTER(changes, MPATH_SA_CHANGES),
	COUNTER(traps, MPATH_SA_TRAPS),
	NULL
};

static const struct attribute_group sa_group = { .attrs = sa_attrs };
const struct attribute_group *mpath_sa_groups[] = { &sa_group, NULL };
