// SPDX-License-Identifier: GPL-2.0-only
/* The Scsi_Hosts that show a group's LUNs, and their disks. */
#include <linux/async.h>
#include <linux/cleanup.h>

#include "host.h"

#define QUEUE_DEPTH	512
#define MAX_AUTO_DEPTH	1024

/*
 * Chunks split ordinary I/O, and unlike max_sectors leave SG_IO alone. "Off" is a
 * huge chunk: the block layer divides by the size without a lock, so it may never be 0.
 */
static int set_stripe(struct mpath_scsi_host *host, struct scsi_device *sdev, bool in_use)
{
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
	return set_stripe(mpath_view_of(sdev)->host, sdev, false) ?: mpath_lun_add(sdev);
}

static void remove_device(struct scsi_device *sdev)
{
	/* The midlayer also comes here when add_device() has failed. */
	if (!sdev->hostdata)
		return;
	mpath_unclaim_lun(sdev);
	mpath_lun_remove(sdev);
}

/* Returns the first view with a higher @id, whose Scsi_Host must be put; or NULL. */
static struct mpath_scsi_view *get_next(struct mpath_scsi_host *host, u64 id)
{
	struct mpath_scsi_view *view, *next = NULL;

	spin_lock_irq(&host->lock);
	list_for_each_entry(view, &host->views, entry)
		if (!next && view->id > id && scsi_host_get(view->shost))
			next = view;
	spin_unlock_irq(&host->lock);
	return next;
}

void mpath_views_restripe(struct work_struct *work)
{
	struct mpath_scsi_host *host = &container_of(work, struct mpath_top_host, restripe)->base;
	struct mpath_scsi_view *view;
	struct scsi_device *sdev;
	u64 id = 0;

	while ((view = get_next(host, id))) {
		id = READ_ONCE(view->id);
		shost_for_each_device(sdev, view->shost)
			set_stripe(host, sdev, true);
		scsi_host_put(view->shost);
	}
}

/* Without this the midlayer would clear each task, which mpath_queuecommand() does anyway. */
static int leave_task_alone(struct Scsi_Host *shost, struct scsi_cmnd *scmd)
{
	return 0;
}

/* Each transport and drop-in has its own copy, so that an open disk pins its module. */
void mpath_view_describe(struct scsi_host_template *template, struct module *owner)
{
	*template = (struct scsi_host_template){
		.module = owner,
		.name = module_name(owner),
		.proc_name = module_name(owner),
		.queuecommand = mpath_queuecommand,
		.commit_rqs = mpath_commit,
		.mq_poll = mpath_poll,
		.map_queues = mpath_map_queues,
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
		.can_queue = QUEUE_DEPTH + MPATH_SPARE_TAGS,
		.cmd_per_lun = QUEUE_DEPTH,
		/* So deep a set for each CPU would take tens of megabytes for an idle disk. */
		.host_tagset = 1,
		.this_id = -1,
		.virt_boundary_mask = SZ_4K - 1,
		.max_segment_size = UINT_MAX,
		.skip_settle_delay = 1,
		.track_queue_depth = 1,
	};
}

/* Returns one that has yet to be added, or NULL. @dropin may be NULL. */
struct mpath_scsi_view *mpath_view_alloc(struct mpath_scsi_transport *transport,
					 struct mpath_scsi_dropin *dropin)
{
	unsigned int queues = num_online_cpus();
	struct mpath_scsi_view *view;
	struct Scsi_Host *shost;

	shost = scsi_host_alloc(dropin ? &dropin->template : &transport->template,
				sizeof(*view) + (dropin ? dropin->size : 0));
	if (!shost)
		return NULL;
	shost->max_id = 1;
	shost->max_lun = U64_MAX;
	shost->max_cmd_len = MPATH_SCSI_MAX_CDB;
	shost->max_sectors = MPATH_MAX_TRANSFER >> SECTOR_SHIFT;
	shost->sg_tablesize = MPATH_MAX_TRANSFER / SZ_4K + 1;
	shost->nr_hw_queues = queues + DIV_ROUND_UP(queues, MPATH_POLL_SHARE - 1);
	shost->nr_maps = HCTX_MAX_TYPES;
	if (dropin)
		shost->transportt = dropin->class;

	view = shost_priv(shost);
	view->shost = shost;
	view->dropin = dropin;
	mutex_init(&view->mutex);
	view->queues = kcalloc(shost->nr_hw_queues, sizeof(*view->queues), GFP_KERNEL);
	view->polled = alloc_percpu(unsigned long);
	if (view->queues && view->polled && !mpath_handler_watch(view))
		return view;
	free_percpu(view->polled);
	kfree(view->queues);
	scsi_host_put(shost);
	return NULL;
}

/* Before it is added: tags for so many @lanes, or if that is 0 for those that CPUs may get. */
void mpath_view_set_depth(struct mpath_scsi_view *view, unsigned int lanes, u32 limit)
{
	u32 depth = lanes * MPATH_SCSI_DEPTH ?:
		    min_t(u32, num_online_cpus() * MPATH_SCSI_DEPTH, MAX_AUTO_DEPTH);

	depth = max_t(u32, depth, QUEUE_DEPTH);
	view->shost->can_queue = depth + MPATH_SPARE_TAGS;
	view->shost->cmd_per_lun = min_not_zero(depth, limit);
}

/* Before it has a disk. */
void mpath_view_attach(struct mpath_scsi_view *view, struct mpath_scsi_host *host)
{
	static atomic64_t last_id;

	guard(mutex)(&view->mutex);
	view->host = host;
	view->shost->sg_tablesize = io_host(host)->max_bytes / SZ_4K + 1;
	spin_lock_irq(&host->lock);
	WRITE_ONCE(view->id, atomic64_inc_return(&last_id));
	view->shost->max_sectors = host->max_sectors;
	list_add_tail(&view->entry, &host->views);
	mpath_demand_changed(host);
	spin_unlock_irq(&host->lock);
}

/* Once it has no disk. */
void mpath_view_detach(struct mpath_scsi_view *view)
{
	struct mpath_scsi_host *host = view->host;

	mpath_claims_prune(view, NULL);
	guard(mutex)(&view->mutex);
	spin_lock_irq(&host->lock);
	list_del(&view->entry);
	mpath_demand_changed(host);
	spin_unlock_irq(&host->lock);
	view->host = NULL;
}

void mpath_view_free(struct mpath_scsi_view *view)
{
	mpath_handler_unwatch(view);
	free_percpu(view->polled);
	kfree(view->queues);
	kfree(view->link);
	kfree_sensitive(view->target);
	scsi_host_put(view->shost);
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
void mpath_view_unbind_disks(struct mpath_scsi_view *view)
{
	ASYNC_DOMAIN_EXCLUSIVE(domain);
	struct scsi_device *sdev;

	shost_for_each_device(sdev, view->shost)
		if (sdev->is_visible && cancel(sdev))
			async_schedule_domain(unbind, get_device(&sdev->sdev_gendev), &domain);
	async_synchronize_full_domain(&domain);
}
