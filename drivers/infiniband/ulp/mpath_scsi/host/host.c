// SPDX-License-Identifier: GPL-2.0-only
/* What this library keeps for each group. Its own view hangs on it, since any adapter may leave. */
#include "host.h"

struct ib_mpath_tunable mpath_scsi_tunables[] = MPATH_SCSI_SETTINGS;

static void follow_lanes_and_settings(struct mpath_scsi_host *host)
{
	struct mpath_top_host *top = top_host(host);
	u32 interval = ib_mpath_tunable(host->group, MPATH_SCAN_INTERVAL);
	u32 stripe_kb = ib_mpath_tunable(host->group, IB_MPATH_STRIPE_KB);
	u32 mode = ib_mpath_tunable(host->group, MPATH_SCAN);
	unsigned long index;

	lockdep_assert_held(&host->lock);
	if (stripe_kb != top->stripe_kb)
		queue_work(system_unbound_wq, &top->restripe);
	if (interval != top->scan_interval)
		for_each_set_bit(index, &host->connected, IB_MPATH_LANE_INDEXES)
			mpath_check_reschedule(host->lanes[index]);
	if (interval != top->scan_interval || mode != top->scan_mode ||
	    ib_mpath_stripe_set(host->group) & ~lun_host(host)->scan.lanes_listed)
		mpath_scan_soon(host);
	mpath_scan_if_asked(host);
	top->stripe_kb = stripe_kb;
	top->scan_interval = interval;
	top->scan_mode = mode;
}

/* The lanes or the settings have changed. */
static void host_changed(void *context)
{
	struct mpath_scsi_host *host = context;

	spin_lock_irq(&host->lock);
	io_host(host)->lanes_changed = true;
	if (host->group)
		mod_delayed_work(mpath_timer_wq, &io_host(host)->timer, 0);
	if (host->group && !host->closing)
		follow_lanes_and_settings(host);
	spin_unlock_irq(&host->lock);
}

/* A new group would not be the nexus that has the key, and so could not take it away. */
static bool may_remove(void *context, struct ib_mpath_why *why)
{
	struct mpath_scsi_host *host = context;
	struct mpath_lun *lun;
	u64 key = 0;

	if (!host->view) {
		ib_mpath_refuse(why, "it belongs to sessions: log them out with %s",
				host->dropin->tool);
		return false;
	}
	spin_lock_irq(&host->lock);
	list_for_each_entry(lun, &lun_host(host)->luns, entry) {
		key = mpath_registered_key(&lun->pin.reg);
		if (!key)
			continue;
		ib_mpath_refuse(why, "LUN %llu has our key %#llx: unregister first, or use force",
				lun->number, key);
		break;
	}
	spin_unlock_irq(&host->lock);
	return !key;
}

void mpath_host_describe(struct mpath_scsi_transport *transport)
{
	mpath_view_describe(&transport->template, transport->owner);
	mpath_ops_describe(transport);
	transport->private_ops.tunables = mpath_scsi_tunables;
	transport->private_ops.nr_tunables = ARRAY_SIZE(mpath_scsi_tunables);
	transport->private_ops.endpoint_bit = mpath_bit_of_endpoint;
	transport->private_ops.demand = mpath_demand;
	transport->ops.changed = host_changed;
	transport->ops.may_remove = may_remove;
}

/* From here on nothing waits long for a lane, or at all for the fence. */
static void begin_closing(struct mpath_scsi_host *host)
{
	spin_lock_irq(&host->lock);
	host->closing = true;
	spin_unlock_irq(&host->lock);
	cancel_delayed_work_sync(&lun_host(host)->scan.work);
	cancel_delayed_work_sync(&scan_host(host)->reclaim);
	cancel_work_sync(&top_host(host)->restripe);
}

/* Dying lanes start the timer, and the timer reads the group: hence the reference. */
static void destroy(struct mpath_scsi_host *host)
{
	struct ib_mpath_group *group = host->group;

	if (host->view)
		mpath_view_detach(host->view);
	get_device(ib_mpath_device(group));
	ib_mpath_destroy(group);
	cancel_delayed_work_sync(&io_host(host)->timer);
	put_device(ib_mpath_device(group));
}

/* For a host that has been removed. Until then its name and its endpoints can be read. */
void mpath_host_free(struct mpath_scsi_host *host)
{
	mpath_endpoint_ids_free(host);
	kvfree(scan_host(host)->listing);
	if (host->view)
		mpath_view_free(host->view);
	kfree(top_host(host));
}

static struct mpath_scsi_host *alloc_host(const struct mpath_spec *spec)
{
	u32 max_bytes = min_t(size_t, MPATH_MAX_TRANSFER, ib_mpath_transfer_limit(&spec->config));
	u64 given = round_down((u64)spec->limits.max_sectors << SECTOR_SHIFT, PAGE_SIZE);
	struct mpath_top_host *top = kzalloc(sizeof(*top), GFP_KERNEL);
	struct mpath_scsi_host *host;

	if (!top)
		return NULL;
	if (spec->limits.max_sectors)
		max_bytes = clamp_t(u64, given, PAGE_SIZE, max_bytes);
	host = &top->base;
	host->transport = spec->transport;
	host->dropin = spec->dropin;
	host->readonly = spec->readonly > 0;
	mpath_limit_init(host, max_bytes);
	strscpy(top->name, spec->target.name, sizeof(top->name));
	spin_lock_init(&host->lock);
	INIT_LIST_HEAD(&host->views);
	INIT_LIST_HEAD(&lun_host(host)->runnable);
	INIT_LIST_HEAD(&io_host(host)->blocked);
	INIT_LIST_HEAD(&check_host(host)->endpoints);
	INIT_LIST_HEAD(&scan_host(host)->claims);
	init_waitqueue_head(&check_host(host)->checked);
	INIT_DELAYED_WORK(&scan_host(host)->reclaim, mpath_reclaim);
	INIT_LIST_HEAD(&lun_host(host)->luns);
	INIT_DELAYED_WORK(&io_host(host)->timer, mpath_timer);
	INIT_DELAYED_WORK(&lun_host(host)->scan.work, mpath_scan_work);
	INIT_WORK(&top->restripe, mpath_views_restripe);
	return host;
}

static int add_own_view(struct mpath_scsi_host *host, const struct mpath_spec *spec)
{
	struct mpath_scsi_view *view = host->view;
	struct Scsi_Host *shost = view->shost;
	int err;

	mpath_view_set_depth(view, spec->config.value[IB_MPATH_LANES], spec->limits.queue_depth);
	/* A read-only disk is a second copy of one in use, and nothing may link to it. */
	if (!host->readonly) {
		view->link = kasprintf(GFP_KERNEL, "ib_mpath-%s-%s", host->transport->name,
				       spec->target.name);
		if (!view->link)
			return -ENOMEM;
	}
	err = scsi_add_host(shost, ib_mpath_device(host->group));
	if (err || !host->dropin)
		return err;
	err = host->dropin->added(view, &spec->target);
	if (err)
		scsi_remove_host(shost);
	return err;
}

struct mpath_top_host *mpath_host_add(const struct mpath_spec *spec)
{
	struct mpath_scsi_host *host = alloc_host(spec);
	struct ib_mpath_group *group = ERR_PTR(-ENOMEM);
	int err;

	if (!host)
		return ERR_PTR(-ENOMEM);
	if (spec->for_session)
		lun_host(host)->scan.begun = true;
	else
		host->view = mpath_view_alloc(spec->transport, spec->dropin);
	if (host->view || spec->for_session)
		group = ib_mpath_create(&spec->transport->ops, host, spec->target.name,
					&spec->config);
	if (IS_ERR(group)) {
		mpath_host_free(host);
		return ERR_CAST(group);
	}
	/* Its sysfs files are live already, and a write to one calls us. */
	spin_lock_irq(&host->lock);
	host->group = group;
	spin_unlock_irq(&host->lock);
	if (!host->view)
		return top_host(host);

	mpath_view_attach(host->view, host);
	err = add_own_view(host, spec);
	if (!err)
		return top_host(host);
	begin_closing(host);
	destroy(host);
	mpath_host_free(host);
	return ERR_PTR(err);
}

/* For one that has no session left. */
void mpath_host_remove(struct mpath_scsi_host *host)
{
	begin_closing(host);
	if (host->view) {
		/* The lanes stay up for this, so that the disks' caches are flushed. */
		mpath_view_unbind_disks(host->view);
		if (host->dropin)
			host->dropin->removing(host->view);
		scsi_remove_host(host->view->shost);
	}
	destroy(host);
}
