// SPDX-License-Identifier: GPL-2.0-only
/* /sys/class/ib_mpath/sa. Documentation/ABI describes the files. */
#include "agent.h"

static ssize_t counter_show(struct device *dev, struct device_attribute *attr, char *page);

#define COUNTER(name) __ATTR(name, 0444, counter_show, NULL)

static struct device_attribute counter_files[MPATH_SA_COUNTERS] = {
	[MPATH_SA_QUERIES] = COUNTER(queries),
	[MPATH_SA_RESENDS] = COUNTER(resends),
	[MPATH_SA_ANSWERS] = COUNTER(answers),
	[MPATH_SA_BYTES] = COUNTER(bytes),
	[MPATH_SA_TIMEOUTS] = COUNTER(timeouts),
	[MPATH_SA_BUSY] = COUNTER(busy),
	[MPATH_SA_REDIRECTED] = COUNTER(redirects),
	[MPATH_SA_REDIRECTS_DROPPED] = COUNTER(redirects_dropped),
	[MPATH_SA_FAILURES] = COUNTER(failures),
	[MPATH_SA_REFUSED] = COUNTER(refused),
	[MPATH_SA_MALFORMED] = COUNTER(malformed),
	[MPATH_SA_COALESCED] = COUNTER(coalesced),
	[MPATH_SA_CACHE_HITS] = COUNTER(cache_hits),
	[MPATH_SA_CHECKS] = COUNTER(checks),
	[MPATH_SA_CHANGES] = COUNTER(changes),
	[MPATH_SA_TRAPS] = COUNTER(traps),
};

static ssize_t counter_show(struct device *dev, struct device_attribute *attr, char *page)
{
	guard(mutex)(&mpath_sa_mutex);
	return sysfs_emit(page, "%llu\n", mpath_sa_counters[attr - counter_files]);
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

static DEVICE_ATTR_RO(ports);

struct device *mpath_sa_add_device(void)
{
	static struct attribute *attrs[MPATH_SA_COUNTERS + 2] = { &dev_attr_ports.attr };
	static const struct attribute_group group = { .attrs = attrs };
	static const struct attribute_group *groups[] = { &group, NULL };
	unsigned int i;

	for (i = 0; i < MPATH_SA_COUNTERS; i++)
		attrs[i + 1] = &counter_files[i].attr;
	return ib_mpath_add_front_end("sa", groups, NULL);
}
