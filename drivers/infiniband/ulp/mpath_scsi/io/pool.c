// SPDX-License-Identifier: GPL-2.0-only
/*
 * A lane's memory regions follow its load. Each costs kilobytes and a firmware command, so a work
 * item keeps twice as many as have been in use of late, and the I/O path never makes one.
 */
#include <linux/random.h>
#include <linux/sched/mm.h>

#include "io.h"

#define REVIEW (10 * HZ)

static struct workqueue_struct *pool_wq;

static void unsignalled_done(struct ib_cq *cq, struct ib_wc *wc)
{
	mpath_wc_failed(mpath_cq_lane(cq), wc);
}

/* A list of segments may be slower than one of pages, but is faster than a second copy. */
static enum ib_mr_type mr_type(struct ib_device *device)
{
	bool swiotlb = !ib_uses_virt_dma(device) &&
		       dma_max_mapping_size(device->dma_device) != SIZE_MAX;

	return swiotlb && device->attrs.kernel_cap_flags & IBK_SG_GAPS_REG ? IB_MR_TYPE_SG_GAPS :
									     IB_MR_TYPE_MEM_REG;
}

/* The key goes first. The mapping is both ways, since the CPU clears a read's buffer. */
static void free_region(struct mpath_scsi_lane *lane, struct mpath_region *region)
{
	ib_dereg_mr(region->reg.mr);
	if (region->buffer)
		ib_dma_unmap_sg(lane->core->device, &region->sg, 1, DMA_BIDIRECTIONAL);
	kfree(region->buffer);
	kfree(region);
}

static void free_regions(struct mpath_scsi_lane *lane, struct mpath_region *region)
{
	struct mpath_region *next;

	for (; region; region = next) {
		next = region->next;
		free_region(lane, region);
	}
}

static int add_buffer(struct mpath_scsi_lane *lane, struct mpath_region *region, int access)
{
	void *buffer = kzalloc(MPATH_COPY_BYTES, GFP_KERNEL | __GFP_NOWARN);

	if (!buffer)
		return -ENOMEM;
	sg_init_one(&region->sg, buffer, MPATH_COPY_BYTES);
	if (ib_dma_map_sg_attrs(lane->core->device, &region->sg, 1, DMA_BIDIRECTIONAL,
				DMA_ATTR_NO_WARN) != 1) {
		kfree(buffer);
		return -ENOMEM;
	}
	region->buffer = buffer;
	region->canary = get_random_u64();
	region->reg.access = access;
	return ib_map_mr_sg(region->reg.mr, &region->sg, 1, NULL,
			    io_lane(lane)->pools.page_size) == 1 ? 0 : -ENOMEM;
}

/* Adds one for so many bytes, with a buffer if that has some @access. */
static int add_region(struct mpath_scsi_lane *lane, struct mpath_pool *pool, u32 bytes, int access)
{
	struct mpath_region *region = kzalloc(sizeof(*region), GFP_KERNEL | __GFP_NOWARN);
	struct mpath_pools *pools = &io_lane(lane)->pools;
	struct ib_mr *mr;

	if (!region)
		return -ENOMEM;
	mr = ib_alloc_mr(lane->core->pd, mr_type(lane->core->device),
			 DIV_ROUND_UP(bytes, pools->page_size) + 1);
	if (IS_ERR(mr)) {
		kfree(region);
		return PTR_ERR(mr);
	}
	region->pool = pool;
	region->reg.mr = mr;
	region->reg.wr.opcode = IB_WR_REG_MR;
	region->reg.wr.wr_cqe = &pools->unsignalled;
	if (access && add_buffer(lane, region, access)) {
		free_region(lane, region);
		return -ENOMEM;
	}

	spin_lock_irq(&lane->lock);
	region->position = READ_ONCE(lane->retired);
	pool->size++;
	if (access)
		mpath_pool_add_keyless(pools, region);
	else
		mpath_pool_add(region);
	spin_unlock_irq(&lane->lock);
	return 0;
}

static int grow(struct mpath_scsi_lane *lane, enum mpath_pool_kind kind)
{
	static const int access[MPATH_POOLS] = {
		[MPATH_FOR_READS] = IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE,
		[MPATH_FOR_WRITES] = IB_ACCESS_REMOTE_READ,
	};

	return add_region(lane, &io_lane(lane)->pools.of[kind],
			  access[kind] ? MPATH_COPY_BYTES : io_host(lane->host)->max_bytes,
			  access[kind]);
}

static void registered(struct ib_cq *cq, struct ib_wc *wc)
{
	struct mpath_scsi_lane *lane = mpath_cq_lane(cq);

	if (mpath_wc_failed(lane, wc))
		return;
	WRITE_ONCE(lane->retired, io_lane(lane)->pools.position);
	io_lane(lane)->pools.registering = false;
}

/*
 * For a completion handler. Some adapters stop the send queue at a registration until all before
 * it is acknowledged, so the time for one is just after the target has been heard.
 */
void mpath_pools_register(struct mpath_scsi_lane *lane)
{
	struct mpath_pools *pools = &io_lane(lane)->pools;
	struct ib_send_wr *wr = NULL;
	struct mpath_region *region;
	unsigned long flags;

	if (pools->registering)
		return;
	spin_lock_irqsave(&lane->lock, flags);
	while ((region = pools->keyless) && lane->posted - lane->retired < MPATH_BACKLOG) {
		WRITE_ONCE(pools->keyless, region->next);
		mpath_region_change_key(region);
		region->registered = true;
		region->position = ++lane->posted;
		wr = &region->reg.wr;
		wr->wr_cqe = &pools->unsignalled;
		wr->send_flags = 0;
		mpath_lane_queue(lane, wr);
		mpath_pool_add(region);
	}
	if (wr) {
		pools->registering = true;
		pools->position = lane->posted;
		wr->wr_cqe = &pools->registered;
		wr->send_flags = IB_SEND_SIGNALED;
		mpath_lane_ring(lane);
	}
	spin_unlock_irqrestore(&lane->lock, flags);
}

static unsigned int size_for(const struct mpath_pools *pools, const struct mpath_pool *pool)
{
	if (!pool->peak && pool != &pools->of[MPATH_FOR_PAGES])
		return 0;
	return clamp_t(unsigned int, round_up(2 * pool->peak, MPATH_POOL_MIN), MPATH_POOL_MIN,
		       MPATH_SCSI_DEPTH);
}

/* The slow half of mpath_pool_take(). */
void mpath_pool_note_peak(struct mpath_pools *pools, struct mpath_pool *pool)
{
	pool->peak = pool->used + 1;
	if (pool == &pools->for_query || size_for(pools, pool) <= pool->wanted || pools->closed)
		return;
	WRITE_ONCE(pool->wanted, size_for(pools, pool));
	mod_delayed_work(pool_wq, &pools->work, 0);
}

/* A region may go only once the adapter has carried out all work requests that name it. */
static struct mpath_region *take_surplus(struct mpath_scsi_lane *lane, struct mpath_pool *pool)
{
	struct mpath_region *region, *surplus = NULL;

	while (pool->size > pool->wanted && (region = pool->first) &&
	       lane->posted - region->position >= lane->posted - READ_ONCE(lane->retired)) {
		pool->first = region->next;
		pool->size--;
		region->next = surplus;
		surplus = region;
	}
	return surplus;
}

static void review(struct mpath_scsi_lane *lane, struct mpath_pool *pool)
{
	struct mpath_pools *pools = &io_lane(lane)->pools;
	struct mpath_region *surplus;

	spin_lock_irq(&lane->lock);
	WRITE_ONCE(pool->wanted, size_for(pools, pool));
	pool->peak = pool->used;
	surplus = take_surplus(lane, pool);
	spin_unlock_irq(&lane->lock);
	free_regions(lane, surplus);
}

/* Adds a region to each pool that lacks one. Says whether there was any. */
static bool grow_all(struct mpath_scsi_lane *lane)
{
	struct mpath_pools *pools = &io_lane(lane)->pools;
	enum mpath_pool_kind kind;
	bool grown = false;
	int err = 0;

	for (kind = 0; !err && kind < MPATH_POOLS; kind++) {
		if (pools->of[kind].size >= READ_ONCE(pools->of[kind].wanted))
			continue;
		err = grow(lane, kind);
		grown = !err;
	}
	WRITE_ONCE(pools->short_of_memory, !!err);
	return grown;
}

static void resize(struct work_struct *work)
{
	struct mpath_pools *pools = container_of(work, struct mpath_pools, work.work);
	struct mpath_scsi_lane *lane = &container_of(pools, struct mpath_io_lane, pools)->lun.base;
	unsigned int flags = memalloc_noio_save(), size = 0;
	struct mpath_pool *pool;

	if (time_after_eq(jiffies, pools->reviewed + REVIEW)) {
		pools->reviewed = jiffies;
		for (pool = pools->of; pool < pools->of + MPATH_POOLS; pool++)
			review(lane, pool);
	}
	while (mpath_lane_alive(lane) && grow_all(lane))
		mpath_unpark(lane->host);
	memalloc_noio_restore(flags);

	spin_lock_irq(&lane->lock);
	for (pool = pools->of; pool < pools->of + MPATH_POOLS; pool++)
		size += max(pool->size, pool->wanted);
	if (size > MPATH_POOL_MIN && !pools->closed)
		queue_delayed_work(pool_wq, &pools->work, pools->short_of_memory ? HZ : REVIEW);
	spin_unlock_irq(&lane->lock);
}

/* mpath_pools_free() undoes this, and whatever follows. */
void mpath_pools_init(struct mpath_scsi_lane *lane)
{
	struct mpath_pools *pools = &io_lane(lane)->pools;

	pools->page_size = ib_mpath_mr_page_size(lane->core->device);
	pools->unsignalled.done = unsignalled_done;
	pools->registered.done = registered;
	pools->reviewed = jiffies;
	INIT_DELAYED_WORK(&pools->work, resize);
}

/* These register at less cost than a copy, and rxe stops its queue at our own invalidations. */
static bool copy_pays(const struct ib_device *device)
{
	return device->ops.driver_id != RDMA_DRIVER_RXE && device->ops.driver_id != RDMA_DRIVER_SIW;
}

/* Makes the regions that a lane always has, so that it needs no memory to carry I/O. */
int mpath_pools_fill(struct mpath_scsi_lane *lane, u32 query_bytes)
{
	struct mpath_pools *pools = &io_lane(lane)->pools;
	int err = add_region(lane, &pools->for_query,
			     min(query_bytes, io_host(lane->host)->max_bytes), 0);

	pools->copies = ib_mpath_tunable(lane->host->group, MPATH_COPY) &&
			copy_pays(lane->core->device);
	ib_mpath_info(lane->core)->keeps_keys = pools->copies;
	pools->of[MPATH_FOR_PAGES].wanted = MPATH_POOL_MIN;
	while (!err && pools->of[MPATH_FOR_PAGES].size < MPATH_POOL_MIN)
		err = grow(lane, MPATH_FOR_PAGES);
	return err;
}

/* For a lane that has no QP and no request. */
void mpath_pools_free(struct mpath_scsi_lane *lane)
{
	struct mpath_pools *pools = &io_lane(lane)->pools;
	enum mpath_pool_kind kind;

	spin_lock_irq(&lane->lock);
	pools->closed = true;
	spin_unlock_irq(&lane->lock);
	cancel_delayed_work_sync(&pools->work);
	for (kind = 0; kind < MPATH_POOLS; kind++)
		free_regions(lane, pools->of[kind].first);
	free_regions(lane, pools->for_query.first);
	free_regions(lane, pools->keyless);
}

/* Nothing waits for its work but a lane's reaper, which needs it to have a rescuer. */
int mpath_pools_module_init(void)
{
	pool_wq = alloc_workqueue("ib_mpath_pool", WQ_UNBOUND | WQ_MEM_RECLAIM, 0);
	return pool_wq ? 0 : -ENOMEM;
}

void mpath_pools_module_exit(void)
{
	destroy_workqueue(pool_wq);
}
