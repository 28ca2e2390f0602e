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

/* A lane that this misses gets its interrupts back within moments. */
int mpath_poll(struct Scsi_Host *shost, unsigned int queue)
{
	struct mpath_scsi_view *view = shost_priv(shost);
	unsigned long *polled = &view->queues[queue].polled, lanes, index;
	struct ib_mpath_lane *core;
	int done = 0;

	rcu_read_lock();
	for (lanes = READ_ONCE(*polled); lanes; lanes &= lanes - 1) {
		index = __ffs(lanes);
		core = ib_mpath_lane_at(view->host->group, index);
		if (core)
			done += ib_mpath_poll(core);
		if (core && READ_ONCE(io_lane(core->context)->polled))
			continue;
		clear_bit(index, polled);
		/* Pairs with note_polled(): it sees the bit clear, or we see its request. */
		smp_mb__after_atomic();
		if (core && READ_ONCE(io_lane(core->context)->polled))
			set_bit(index, polled);
	}
	rcu_read_unlock();
	return done;
}

/* Polled requests share the queues, as they do the lanes, and so take no memory of their own. */
void mpath_map_queues(struct Scsi_Host *shost)
{
	struct blk_mq_tag_set *set = &shost->tag_set;
	unsigned int type;

	for (type = 0; type < set->nr_maps; type++) {
		set->map[type].nr_queues = type == HCTX_TYPE_READ ? 0 : set->nr_hw_queues;
		if (set->map[type].nr_queues)
			blk_mq_map_queues(&set->map[type]);
	}
}
