// SPDX-License-Identifier: GPL-2.0-only
/* Making and freeing a whole lane, and its files. Documentation/ABI describes them. */
#include "plan.h"

static int emit_leg(char *page, int at, const char *name, const struct mpath_leg *leg)
{
	const struct mpath_hop *hop;

	for (hop = leg->hops; hop < leg->hops + leg->nr_hops; hop++) {
		at += sysfs_emit_at(page, at, "%s 0x%016llx %u %u", name, hop->node->guid, hop->in,
				    hop->out);
		at += mpath_emit_description(page, at, hop->node->description, SIZE_MAX);
	}
	return at;
}

static int show_path(const struct mpath_path *path, char *page)
{
	const struct mpath_pair *pair = path->pair;
	enum mpath_health health = mpath_port_up(pair->port) ? path->health : MPATH_DOWN;
	int at;

	at = sysfs_emit(page, "port %s:%u\n", dev_name(&pair->port->device->dev), pair->port->num);
	if (mpath_by_ip(pair))
		at += sysfs_emit_at(page, at, "endpoint %s\nsource %pISc\n", pair->to,
				    &pair->addrs.source);
	else
		at += sysfs_emit_at(page, at, "endpoint %pI6\n", &pair->addrs.gid);
	at += sysfs_emit_at(page, at, "slid %u\ndlid %u\nhealth %s\n", path->slid, path->dlid,
			    mpath_health_names[health]);
	if (!path->route.traced)
		return at;
	at += sysfs_emit_at(page, at, "age_ms %u\n",
			    jiffies_to_msecs(jiffies - mpath_map_birth(pair->map)));
	at = emit_leg(page, at, "there", &path->route.there);
	return emit_leg(page, at, "back", &path->route.back);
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
	bool armed = apm == MPATH_APM_ARMED;

	if (attr == &lane_state)
		return sysfs_emit(page, "%s\n", mpath_lane_state_names[READ_ONCE(lane->state)]);
	if (mpath_lane_released(lane))
		return -ENODEV;
	if (attr == &lane_apm)
		return sysfs_emit(page, "%s\n", armed ? "armed" :
				  apm == MPATH_APM_MIGRATED ? "migrated" : "none");
	if (attr == &lane_migrations)
		return sysfs_emit(page, "%u\n", to_managed(lane)->migrations +
				  (apm == MPATH_APM_MIGRATED && !to_managed(lane)->migration));
	if (attr == &lane_bytes)
		return sysfs_emit(page, "%lld\n", atomic64_read(&mpath_lane_load(lane)->moved));
	if (attr == &lane_weight)
		return sysfs_emit(page, "%u\n", mpath_lane_weight(lane));
	if (attr == &lane_primary)
		return show_path(mpath_lane_path(lane), page);
	return armed ? show_path(lane->alternate, page) : 0;
}

static ssize_t lane_file_show(struct kobject *kobj, struct attribute *attr, char *page)
{
	struct mpath_lane *lane = &container_of(kobj, struct mpath_managed, kobj)->watched.lane;
	int len;

	if (mutex_lock_interruptible(&lane->group->mutex))
		return -ERESTARTSYS;
	len = show_lane(lane, attr, page);
	mutex_unlock(&lane->group->mutex);
	return len;
}

static void release_lane(struct kobject *kobj)
{
	kfree(container_of(kobj, struct mpath_managed, kobj));
}

static struct attribute *lane_attrs[] = {
	&lane_state, &lane_apm, &lane_migrations, &lane_bytes, &lane_weight, &lane_primary,
	&lane_alternate, NULL
};
ATTRIBUTE_GROUPS(lane);

static const struct sysfs_ops lane_sysfs_ops = { .show = lane_file_show };

static const struct kobj_type lane_ktype = {
	.release = release_lane,
	.sysfs_ops = &lane_sysfs_ops,
	.default_groups = lane_groups,
};

/* Returns a lane for mpath_lane_add(); or NULL, and then the worker runs again. */
struct mpath_lane *mpath_lane_create(struct mpath_path *primary, struct mpath_path *alternate)
{
	struct ib_mpath_group *group = primary->pair->group;
	const struct mpath_hooks *hooks = group->hooks;
	struct mpath_managed *m;
	struct mpath_lane *lane;

	mpath_wake_at(group, jiffies + HZ);
	m = kzalloc(struct_size(m, hook_data, hooks ? hooks->lane_size : 0), GFP_KERNEL);
	if (!m)
		return NULL;
	lane = &m->watched.lane;
	lane->hook_data = m->hook_data;
	if (mpath_lane_init(lane, primary, alternate) || (hooks && hooks->open(lane))) {
		kfree(m);
		return NULL;
	}
	lane->cq.irq_cpu = mpath_cpu_for_new_lane(group, lane->public.device);
	m->opened = jiffies;
	m->next_check = jiffies + HZ;
	m->watched.needed_until = jiffies;
	kobject_init(&m->kobj, &lane_ktype);
	mpath_measure_start(&m->watched);
	mpath_lane_publish(lane);
	mpath_end_turn(group);
	return lane;
}
EXPORT_SYMBOL_GPL(mpath_lane_create);

/* Failure shows as its death. */
void mpath_lane_add(struct mpath_lane *lane)
{
	int err = kobject_add(&to_managed(lane)->kobj, &lane->group->dev.kobj, "lane%u",
			      lane->public.id);

	if (err)
		mpath_lane_kill(lane, MPATH_BLAME_OTHER, "cannot make its files: error %d", err);
	else
		mpath_lane_connect(lane);
}
EXPORT_SYMBOL_GPL(mpath_lane_add);

void mpath_lane_open(struct mpath_path *primary, struct mpath_path *alternate)
{
	struct mpath_lane *lane = mpath_lane_create(primary, alternate);

	if (lane)
		mpath_lane_add(lane);
}
EXPORT_SYMBOL_GPL(mpath_lane_open);

/* After mpath_lane_close(), and outside the group's mutex, which the lane's files take. */
void mpath_lane_free(struct mpath_lane *lane)
{
	struct kobject *kobj = &to_managed(lane)->kobj;

	if (kobj->state_in_sysfs)
		kobject_del(kobj);
	kobject_put(kobj);
}
