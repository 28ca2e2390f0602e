// SPDX-License-Identifier: GPL-2.0-only
/* The host's list of switches, ports and adapters that are drained for maintenance. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <kunit/visibility.h>
#include <linux/ctype.h>

#include "plan.h"

#define MAX_DRAINS		32
#define SHOWN_DESCRIPTION	96	/* so that they all fit in a page */

static DEFINE_MUTEX(change_mutex);	/* one change at a time; taken outside a group's mutex */
static struct ib_mpath_why last_error;	/* under it */
static DEFINE_MUTEX(list_mutex);	/* inside both, outside mpath_ports_mutex */
static struct mpath_drain drains[MAX_DRAINS];	/* changed under both mutexes */
static unsigned int nr_drains;

static int parse_name(char *name, struct mpath_drain *drain)
{
	char *port = strchr(name, ':');
	const char *c;

	if (port) {
		*port++ = '\0';
		if (!isdigit(*port) || kstrtou8(port, 10, &drain->port) || !drain->port)
			return -EINVAL;
	}
	if (!strncasecmp(name, "0x", 2)) {
		if (kstrtou64(name, 16, &drain->guid) || !drain->guid)
			return -EINVAL;
		snprintf(drain->name, sizeof(drain->name), "0x%016llx", drain->guid);
		return 0;
	}
	for (c = name; *c; c++)
		if (!isascii(*c) || !(isalnum(*c) || strchr("_-.", *c)))
			return -EINVAL;
	return *name && strcmp(name, "all") && strscpy(drain->name, name, IB_DEVICE_NAME_MAX) > 0 ?
	       0 : -EINVAL;
}

/* Pure. */
int mpath_drain_parse(const char *text, struct mpath_drain *drain, struct ib_mpath_why *why)
{
	size_t len = strcspn(text, "\n"), end;
	char name[MPATH_DRAIN_NAME_SIZE] = "";

	memset(drain, 0, sizeof(*drain));
	if (len < sizeof(name) && !(text[len] && text[len + 1]))
		memcpy(name, text, len);
	if (parse_name(name, drain))
		return ib_mpath_refuse(why,
				       "a drain is 0xGUID[:PORT] or DEVICE[:PORT], not \"%*pE\"",
				       (int)min_t(size_t, len, 24), text);
	end = strlen(drain->name);
	if (drain->port)
		snprintf(drain->name + end, sizeof(drain->name) - end, ":%u", drain->port);
	return 0;
}
EXPORT_SYMBOL_IF_KUNIT(mpath_drain_parse);

/* @name has MPATH_DRAIN_NAME_SIZE bytes, which is room for any DEVICE:PORT. */
static void spell(const struct mpath_drain *drain, void (*respell)(char *name), char *name)
{
	if (drain->guid)
		strscpy(name, drain->name, MPATH_DRAIN_NAME_SIZE);
	else
		mpath_ports_respell(drain->name, respell, name, MPATH_DRAIN_NAME_SIZE);
}

/* Ties a local drain to the adapter that has its name now. */
static void bind(struct mpath_drain *drain)
{
	char name[MPATH_DRAIN_NAME_SIZE];

	spell(drain, mpath_to_lasting_name, name);
	strscpy(drain->name, name, sizeof(drain->name));
	spell(drain, mpath_to_present_name, name);
	if (strcmp(name, drain->name))
		strscpy(drain->last_name, name, sizeof(drain->last_name));
}

static const struct mpath_hop *hop_of_leg(const struct mpath_drain *drain,
					  const struct mpath_leg *leg)
{
	const struct mpath_hop *hop;

	for (hop = leg->hops; hop < leg->hops + leg->nr_hops; hop++)
		if (hop->node->guid == drain->guid &&
		    (!drain->port || drain->port == hop->in || drain->port == hop->out))
			return hop;
	return NULL;
}

/* Where a route meets it, in either direction; or NULL. Pure. */
const struct mpath_hop *mpath_drain_hop(const struct mpath_drain *drain,
					const struct mpath_route *route)
{
	return hop_of_leg(drain, &route->there) ?: hop_of_leg(drain, &route->back);
}
EXPORT_SYMBOL_IF_KUNIT(mpath_drain_hop);

static bool covers(const struct mpath_drain *drain, const struct mpath_path *path)
{
	const struct mpath_pair *pair = path->pair;
	const struct mpath_port *port = pair->port;
	u64 guid = drain->guid;

	if (!guid)
		return mpath_port_allowed(port, drain->name);
	if (guid == be64_to_cpu(port->device->node_guid))
		return !drain->port || drain->port == port->num;
	if (mpath_drain_hop(drain, &path->route))
		return true;
	return !drain->port && (guid == port->guid || guid == pair->target_guid ||
				guid == be64_to_cpu(pair->addrs.gid.global.interface_id));
}

/* Under its group's mutex. @name, unless it is NULL, gets the name of the drain. */
bool mpath_path_drained(const struct mpath_path *path, char *name)
{
	unsigned int i;

	guard(mutex)(&list_mutex);
	for (i = 0; i < nr_drains; i++) {
		if (!covers(&drains[i], path))
			continue;
		if (name)
			spell(&drains[i], mpath_to_present_name, name);
		return true;
	}
	return false;
}

/* Whether an untraced path could cross something that is drained. */
bool mpath_drains_need_routes(void)
{
	unsigned int i;

	guard(mutex)(&list_mutex);
	for (i = 0; i < nr_drains; i++)
		if (drains[i].guid)
			return true;
	return false;
}

/* For a drain that has just been bound. */
static const char *shown(const struct mpath_drain *drain)
{
	return *drain->last_name ? drain->last_name : drain->name;
}

/* Refuses to take a group's last way, and on the way learns a switch's description. */
static int check_group(struct ib_mpath_group *group, void *data)
{
	bool affected = false, left = false;
	struct mpath_drain *drain = data;
	const struct mpath_hop *hop;
	struct mpath_path *path;

	mpath_for_each_path(path, group) {
		hop = drain->guid ? mpath_drain_hop(drain, &path->route) : NULL;
		if (hop)
			strscpy(drain->description, hop->node->description,
				sizeof(drain->description));
		if (!mpath_path_eligible(path))
			continue;
		if (covers(drain, path))
			affected = true;
		else
			left |= !mpath_path_drained(path, NULL);
	}
	if (left || !affected)
		return 0;
	return ib_mpath_refuse(&last_error, "%s is the last way to %s, %s", shown(drain),
			       dev_name(&group->dev), group->name);
}

static int replan(struct ib_mpath_group *group, void *unused)
{
	group->replan = true;
	mpath_unsettle(group);
	return 0;
}

/* After a change to the list, or to what its names mean. */
void mpath_drains_apply(void)
{
	mpath_visit_groups(replan, NULL);
}

static struct mpath_drain *find(const struct mpath_drain *drain)
{
	unsigned int i;

	for (i = 0; i < nr_drains; i++)
		if (!strcmp(drains[i].name, drain->name))
			return &drains[i];
	return NULL;
}

static void unlist(struct mpath_drain *listed)
{
	lockdep_assert_held(&list_mutex);
	nr_drains--;
	memmove(listed, listed + 1, (drains + nr_drains - listed) * sizeof(*listed));
}

/* Two drains may turn out to be one. */
static void bind_listed(void)
{
	struct mpath_drain *drain = drains;

	guard(mutex)(&list_mutex);
	while (drain < drains + nr_drains) {
		bind(drain);
		if (find(drain) == drain)
			drain++;
		else
			unlist(drain);
	}
}

void mpath_drains_bind(void)
{
	guard(mutex)(&change_mutex);
	bind_listed();
}

static int add(struct mpath_drain *drain)
{
	if (find(drain))
		return 0;
	if (nr_drains == MAX_DRAINS)
		return ib_mpath_refuse(&last_error, "at most %d things can be drained", MAX_DRAINS);
	if (mpath_visit_groups(check_group, drain))
		return -EINVAL;

	scoped_guard(mutex, &list_mutex)
		drains[nr_drains++] = *drain;
	pr_info("draining %s\n", shown(drain));
	return 0;
}

static int remove(struct mpath_drain *drain)
{
	struct mpath_drain *listed = find(drain);
	unsigned int i;

	/* An adapter that is away can be undrained by the name that it had. */
	for (i = 0; !listed && i < nr_drains; i++)
		if (!strcmp(drains[i].last_name, shown(drain)))
			listed = &drains[i];
	if (!listed)
		return ib_mpath_refuse(&last_error, "%s is not drained", shown(drain));

	scoped_guard(mutex, &list_mutex)
		unlist(listed);
	pr_info("%s is no longer drained\n", shown(drain));
	return 0;
}

static ssize_t change_store(struct device *dev, struct device_attribute *attr, const char *text,
			    size_t len)
{
	struct mpath_drain drain;
	int err;

	if (mutex_lock_interruptible(&change_mutex))
		return -ERESTARTSYS;
	if (strlen(text) != len)
		err = ib_mpath_refuse(&last_error, "the name of a drain holds a NUL");
	else
		err = mpath_drain_parse(text, &drain, &last_error);
	if (!err) {
		bind_listed();
		bind(&drain);
		err = strcmp(attr->attr.name, "add") ? remove(&drain) : add(&drain);
	}
	if (err)
		pr_err("%s\n", last_error.text);
	else
		mpath_drains_apply();
	mutex_unlock(&change_mutex);
	return err ?: len;
}

static ssize_t list_show(struct device *dev, struct device_attribute *attr, char *page)
{
	char name[MPATH_DRAIN_NAME_SIZE];
	const struct mpath_drain *drain;
	int at = 0;

	guard(mutex)(&list_mutex);
	for (drain = drains; drain < drains + nr_drains; drain++) {
		const char *description = drain->description;

		spell(drain, mpath_to_present_name, name);
		if (!drain->guid && !strcmp(name, drain->name))
			description = drain->last_name;
		at += sysfs_emit_at(page, at, "%s", name);
		at += mpath_emit_description(page, at, description, SHOWN_DESCRIPTION);
	}
	return at;
}

static ssize_t last_error_show(struct device *dev, struct device_attribute *attr, char *page)
{
	int len;

	if (mutex_lock_interruptible(&change_mutex))
		return -ERESTARTSYS;
	len = sysfs_emit(page, "%s\n", last_error.text);
	mutex_unlock(&change_mutex);
	return len;
}

static struct attribute *drain_attrs[] = {
	IB_MPATH_ATTR(add, 0200, NULL, change_store),
	IB_MPATH_ATTR(remove, 0200, NULL, change_store),
	IB_MPATH_ATTR(list, 0444, list_show, NULL),
	IB_MPATH_ATTR(last_error, 0400, last_error_show, NULL),
	NULL
};

static const struct attribute_group drain_group = { .attrs = drain_attrs };
const struct attribute_group *mpath_drain_groups[] = { &drain_group, NULL };
