// SPDX-License-Identifier: GPL-2.0-only
/* The block layer's hardware queues: the end of a batch, and polling. Any may use any lane. */
#include "io.h"

/*
 * The midlayer can drop the last command of a batch without calling this. Then the lane's next
 * send rings the doorbell, which is at the latest the watchdog's probe.
 */
void mpath_commit(struct Scsi_Host *shost, u16 queue)
{
	struct mpath_scsi_view *view = shost_priv(shost);
	unsigned long lanes = xchg(&view->queues[queue].unrung, 0), index, flags;
	struct mpath_scsi_lane *lane;
	struct ib_mpath_lane *core;

	rcu_read_lock();
	for_each_set_bit(index, &lanes, IB_MPATH_LANE_INDEXES) {
		core = ib_mpath_lane_at(view->host->group, index);
		if (!core)
			continue;
		lane = core->context;
		spin_lock_irqsave(&lane->lock, flags);
		if (lane->unsent)
			mpath_batch_ring(lane);
		spin_unlock_irqrestore(&lane->lock, flags);
	}
	rcu_read_unlock();
}

/* Returns how many completions there were. Leaves in @lanes those with polled requests. */
static int poll_lanes(struct ib_mpath_group *group, unsigned long *lanes)
{
	struct ib_mpath_lane *core;
	unsigned long left;
	int done = 0;

	for (left = *lanes; left; left &= left - 1) {
		core = ib_mpath_lane_at(group, __ffs(left));
		if (core && READ_ONCE(io_lane(core->context)->polled))
			done += ib_mpath_poll(core);
		else
			__clear_bit(__ffs(left), lanes);
	}
	return done;
}

/* CPUs share a queue, and poll only their own lanes. One that this misses gets interrupts again. */
int mpath_poll(struct Scsi_Host *shost, unsigned int queue)
{
	struct mpath_scsi_view *view = shost_priv(shost);
	unsigned long *own = raw_cpu_ptr(view->polled), before = READ_ONCE(*own), lanes = before;
	struct mpath_scsi_host *host = view->host;
	int done;

	rcu_read_lock();
	done = poll_lanes(host->group, &lanes);
	if (lanes != before)
		cmpxchg(own, before, lanes);
	/* The application may have moved to this CPU. */
	if (!lanes) {
		lanes = READ_ONCE(host->connected);
		done = poll_lanes(host->group, &lanes);
	}
	rcu_read_unlock();
	return done;
}

/* The block layer polls only queues that are for nothing else. A kdump kernel has one queue. */
void mpath_map_queues(struct Scsi_Host *shost)
{
	struct blk_mq_tag_set *set = &shost->tag_set;
	struct blk_mq_queue_map *plain = &set->map[HCTX_TYPE_DEFAULT];
	struct blk_mq_queue_map *polled = &set->map[HCTX_TYPE_POLL];

	if (set->nr_hw_queues > 1) {
		polled->nr_queues = DIV_ROUND_UP(set->nr_hw_queues, MPATH_POLL_SHARE);
		polled->queue_offset = set->nr_hw_queues - polled->nr_queues;
		blk_mq_map_queues(polled);
	} else {
		polled->nr_queues = 0;
	}
	/*
	 * Shared tags would get mq-deadline, whose lock all CPUs take. But shallow disks need it:
	 * without a scheduler, requests beyond the depth hold tags where we cannot see them.
	 */
	if (shost->cmd_per_lun + MPATH_SPARE_TAGS >= shost->can_queue)
		set->flags |= BLK_MQ_F_NO_SCHED_BY_DEFAULT;
	set->map[HCTX_TYPE_READ].nr_queues = 0;
	plain->nr_queues = set->nr_hw_queues - polled->nr_queues;
	blk_mq_map_queues(plain);
}
