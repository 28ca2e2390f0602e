// SPDX-License-Identifier: GPL-2.0-only
/* One Scsi_Host for each group. It hangs on the group's device, since any adapter may leave. */
#include <linux/async.h>
#include <linux/cleanup.h>

#include "host.h"

#define MAX_TRANSFER	SZ_1M
#define QUEUE_DEPTH	128
/* So that a LUN whose commands cannot be deferred, as under dm-multipath, leaves the rest some. */
#define SPARE_TAGS	32

struct ib_mpath_tunable mpath_scsi_tunables[] = MPATH_SCSI_SETTINGS;

/*
 * Chunks split ordinary I/O, and unlike max_sectors leave SG_IO alone. "Off" is a
 * huge chunk: the block layer divides by the size without a lock, so it may never be 0.
 */
static int set_stripe(struct scsi_device *sdev, bool in_use)
{
	struct mpath_scsi_host *host = shost_priv(sdev->host);
	u32 sectors = 2 * ib_mpath_tunable(host->group, IB_MPATH_STRIPE_KB) ?: SZ_1G;
	struct request_queue *q = sdev->request_queue;
	struct queue_limits limits;
	int err;

	if (sectors == q->limits.chunk_sectors)
		return 0;
	limits = queue_limits_start_update(q);
	limits.chunk_sectors = sectors;
	/* So that no bio is split by two sets of limits. */
	if (in_use)
		blk_mq_freeze_queue(q);
	err = queue_limits_commit_update(q, &limits);
	if (in_use)
		blk_mq_unfreeze_queue(q);
	return err;
}

static int add_device(struct scsi_device *sdev)
{
	return set_stripe(sdev, false) ?: mpath_lun_add(sdev);
}

static void remove_device(struct scsi_device *sdev)
{
	/* The midlayer also comes here when add_device() has failed. */
	if (!sdev->hostdata)
		return;
	mpath_unclaim_lun(sdev);
	mpath_lun_remove(sdev);
}

static void restripe(struct work_struct *work)
{
	struct mpath_scsi_host *host = &container_of(work, struct mpath_top_host, restripe)->base;
	struct scsi_device *sdev;

	shost_for_each_device(sdev, host->shost)
		set_stripe(sdev, true);
}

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

/* Without this the midlayer would clear each task, which mpath_queuecommand() does anyway. */
static int leave_task_alone(struct Scsi_Host *shost, struct scsi_cmnd *scmd)
{
	return 0;
}

/* Each transport has its own copies, so that an open disk pins the transport's module. */
void mpath_host_describe(struct mpath_scsi_transport *transport)
{
	transport->template = (struct scsi_host_template){
		.module = transport->owner,
		.name = module_name(transport->owner),
		.proc_name = module_name(transport->owner),
		.queuecommand = mpath_queuecommand,
		.slave_alloc = add_device,
		.slave_configure = mpath_claim_lun,
		.slave_destroy = remove_device,
		.sdev_groups = mpath_disk_groups,
		.change_queue_depth = scsi_change_queue_depth,
		.eh_timed_out = mpath_timed_out,
		.eh_abort_handler = mpath_eh_abort,
		.eh_device_reset_handler = mpath_eh_reset_lun,
		.init_cmd_priv = leave_task_alone,
		.cmd_size = sizeof(struct mpath_task),
		.can_queue = QUEUE_DEPTH + SPARE_TAGS,
		.cmd_per_lun = QUEUE_DEPTH,
		.this_id = -1,
		.virt_boundary_mask = SZ_4K - 1,
		.max_segment_size = UINT_MAX,
		.skip_settle_delay = 1,
		.track_queue_depth = 1,
	};
	mpath_ops_describe(transport);
	transport->private_ops.tunables = mpath_scsi_tunables;
	transport->private_ops.nr_tunables = ARRAY_SIZE(mpath_scsi_tunables);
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

	mpath_claims_prune(host, NULL);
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
	scsi_host_put(host->shost);
}

struct mpath_top_host *mpath_host_add(struct mpath_scsi_transport *transport, const char *name,
				      const struct ib_mpath_config *config, bool readonly)
{
	size_t max_bytes = min_t(size_t, MAX_TRANSFER, ib_mpath_transfer_limit(config));
	struct ib_mpath_group *group;
	struct mpath_scsi_host *host;
	struct Scsi_Host *shost;
	int err;

	shost = scsi_host_alloc(&transport->template, sizeof(struct mpath_top_host));
	if (!shost)
		return ERR_PTR(-ENOMEM);
	shost->max_id = 1;
	shost->max_lun = U64_MAX;
	shost->max_cmd_len = MPATH_SCSI_MAX_CDB;
	shost->max_sectors = max_bytes >> SECTOR_SHIFT;
	shost->sg_tablesize = max_bytes / SZ_4K + 1;
	shost->nr_hw_queues = num_online_cpus();

	host = shost_priv(shost);
	host->shost = shost;
	host->transport = transport;
	host->readonly = readonly;
	strscpy(top_host(host)->name, name, sizeof(top_host(host)->name));
	spin_lock_init(&host->lock);
	INIT_LIST_HEAD(&lun_host(host)->runnable);
	INIT_LIST_HEAD(&io_host(host)->blocked);
	INIT_LIST_HEAD(&check_host(host)->endpoints);
	INIT_LIST_HEAD(&scan_host(host)->claims);
	init_waitqueue_head(&check_host(host)->checked);
	INIT_DELAYED_WORK(&scan_host(host)->reclaim, mpath_reclaim);
	INIT_LIST_HEAD(&lun_host(host)->luns);
	INIT_DELAYED_WORK(&io_host(host)->timer, mpath_timer);
	INIT_DELAYED_WORK(&lun_host(host)->scan.work, mpath_scan_work);
	INIT_WORK(&top_host(host)->restripe, restripe);

	group = ib_mpath_create(&transport->ops, host, name, config);
	if (IS_ERR(group)) {
		scsi_host_put(shost);
		return ERR_CAST(group);
	}
	/* Its sysfs files are live already, and a write to one calls us. */
	spin_lock_irq(&host->lock);
	host->group = group;
	spin_unlock_irq(&host->lock);

	err = scsi_add_host(shost, ib_mpath_device(group));
	if (!err)
		return top_host(host);
	begin_closing(host);
	destroy(host);
	mpath_host_free(host);
	return ERR_PTR(err);
}

static void unbind(void *dev, async_cookie_t cookie)
{
	device_release_driver(dev);
	put_device(dev);
}

/* From then on the midlayer passes no request to the disk's driver. */
static bool cancel(struct scsi_device *sdev)
{
	guard(mutex)(&sdev->state_mutex);
	return !scsi_device_set_state(sdev, SDEV_CANCEL);
}

/* A disk's removal is mostly waiting for grace periods, and the midlayer takes one at a time. */
static void unbind_disks(struct mpath_scsi_host *host)
{
	ASYNC_DOMAIN_EXCLUSIVE(domain);
	struct scsi_device *sdev;

	shost_for_each_device(sdev, host->shost)
		if (sdev->is_visible && cancel(sdev))
			async_schedule_domain(unbind, get_device(&sdev->sdev_gendev), &domain);
	async_synchronize_full_domain(&domain);
}

void mpath_host_remove(struct mpath_scsi_host *host)
{
	begin_closing(host);
	/* The lanes stay up for this, so that the disks' caches are flushed. */
	unbind_disks(host);
	scsi_remove_host(host->shost);
	destroy(host);
}
