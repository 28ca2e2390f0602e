// SPDX-License-Identifier: GPL-2.0-only
/*
 * How a request's data reaches the target: inside its messages, through a buffer whose key
 * stands, or through its own pages, which are registered for it.
 *
 * A standing key covers one buffer, in one direction. It is used again only after a command that
 * succeeded and moved all its data. After any other the target may still be at work, so the key
 * is invalidated, and the command waits for that.
 *
 * A read's buffer is cleared first, since the target may leave any of it unwritten. Its last word
 * is a canary, which shows a target that reports success before it has sent the data.
 */
#include <linux/highmem.h>

#include "io.h"

static u64 *last_word(const struct mpath_region *region, u32 len)
{
	return region->buffer + len - sizeof(u64);
}

static void clear_for_read(struct mpath_region *region, u32 len)
{
	if (len == PAGE_SIZE)
		clear_page(region->buffer);
	else
		memset(region->buffer, 0, len);
	*last_word(region, len) = ++region->canary;
}

/* Returns the task's one page, mapped; or NULL if its data is anything else. */
static void *map_whole_page(const struct mpath_task *task)
{
	if (task->request.len != PAGE_SIZE || task->nents != 1 || offset_in_page(task->sg->offset))
		return NULL;
	return kmap_local_page(sg_page(task->sg) + (task->sg->offset >> PAGE_SHIFT));
}

static void copy_in(void *buffer, const struct mpath_task *task)
{
	void *page = map_whole_page(task);

	if (page) {
		copy_page(buffer, page);
		kunmap_local(page);
	} else {
		sg_copy_to_buffer(task->sg, task->nents, buffer, task->request.len);
	}
}

static void copy_out(void *buffer, const struct mpath_task *task)
{
	void *page = map_whole_page(task);

	if (page) {
		copy_page(page, buffer);
		kunmap_local(page);
		flush_dcache_page(sg_page(task->sg) + (task->sg->offset >> PAGE_SHIFT));
	} else {
		sg_copy_from_buffer(task->sg, task->nents, buffer, task->request.len);
	}
}

/* Passthrough commands often move less than they ask for, which would cost the key each time. */
static bool may_copy(const struct mpath_pools *pools, const struct mpath_task *task)
{
	return task->request.len <= MPATH_COPY_BYTES && task->plain && pools->copies &&
	       (task->request.dir == DMA_TO_DEVICE || IS_ALIGNED(task->request.len, SECTOR_SIZE));
}

static void use_buffer(struct mpath_scsi_lane *lane, struct mpath_slot *slot,
		       struct mpath_task *task, struct mpath_region *region)
{
	ib_dma_sync_single_for_cpu(lane->core->device, sg_dma_address(&region->sg),
				   task->request.len, DMA_BIDIRECTIONAL);
	if (task->request.dir == DMA_TO_DEVICE)
		copy_in(region->buffer, task);
	else
		clear_for_read(region, task->request.len);
	ib_dma_sync_single_for_device(lane->core->device, sg_dma_address(&region->sg),
				      task->request.len, DMA_BIDIRECTIONAL);
	slot->region = region;
	slot->mapping = MPATH_COPIED;
	task->request.addr = region->reg.mr->iova;
	task->request.rkey = region->reg.key;
}

/* A mapping fails while swiotlb or the IOMMU is full. Returns the segments, or 0. */
static int map_pages(struct mpath_scsi_lane *lane, struct mpath_slot *slot, struct mpath_task *task)
{
	int nents = ib_dma_map_sg_attrs(lane->core->device, task->sg, task->nents,
					task->request.dir, DMA_ATTR_NO_WARN);

	if (nents <= 0)
		return 0;
	slot->mapping = MPATH_MAPPED;
	return nents;
}

/* One MR covers the data. */
static int register_pages(struct mpath_scsi_lane *lane, struct mpath_slot *slot,
			  struct mpath_task *task)
{
	struct mpath_scsi_request *request = &task->request;
	struct mpath_pools *pools = &io_lane(lane)->pools;
	struct mpath_region *region = NULL;
	struct ib_mr *mr;
	int nents, err;

	if (unlikely(MPATH_SCSI_SLOT(request->tag) == MPATH_SLOT_QUERY))
		region = mpath_pool_take(pools, &pools->for_query);
	region = region ?: mpath_pool_take(pools, &pools->of[MPATH_FOR_PAGES]);
	slot->region = region;
	nents = region ? map_pages(lane, slot, task) : 0;
	if (unlikely(!nents))
		return -EBUSY;

	mr = region->reg.mr;
	mpath_region_change_key(region);
	if (unlikely(ib_map_mr_sg(mr, task->sg, nents, NULL, pools->page_size) != nents)) {
		err = mpath_bounce_map(lane, slot, task);
		if (err)
			return err;
	}
	if (mr->length < request->len)
		return -EINVAL;

	request->addr = mr->iova;
	request->rkey = mr->rkey;
	region->reg.access = request->dir == DMA_TO_DEVICE ? IB_ACCESS_REMOTE_READ :
			     IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE;
	return 0;
}

/* The block layer sees to this; the SGEs of immediate data would overflow if it ever did not. */
static bool in_whole_pages(const struct mpath_task *task)
{
	struct scatterlist *sg;
	int i;

	if (task->request.len > MPATH_SCSI_MAX_SENDS * MPATH_SCSI_MAX_IMM)
		return false;
	for_each_sg(task->sg, sg, task->nents - 1, i)
		if (i && sg->length < SZ_4K)
			return false;
	return true;
}

static u32 choose_imm_len(struct mpath_scsi_lane *lane, const struct mpath_task *task)
{
	u32 imm_len;

	if (!io_lane(lane)->takes_immediates)
		return 0;
	/* A backstore may fail such a write, and only a disk's can be sent again. */
	if (task->scmd && unlikely(READ_ONCE(io_lun(mpath_task_lun(task))->whole_pages) ||
				   !mpath_is_disk(task->scmd->device)))
		return 0;
	imm_len = lane->host->transport->imm_len(lane->state, task->request.len);
	return imm_len && in_whole_pages(task) ? imm_len : 0;
}

/* Its own pages would need a completion, and on an empty lane that is an interrupt of its own. */
static int map_immediate(struct mpath_scsi_lane *lane, struct mpath_slot *slot,
			 struct mpath_task *task)
{
	struct mpath_io_lane *io = io_lane(lane);
	struct ib_device *device = lane->core->device;

	if (ib_mpath_info(lane->core)->awaited || io->polled || !may_copy(&io->pools, task))
		return map_pages(lane, slot, task) ? 0 : -EBUSY;
	ib_dma_sync_single_for_cpu(device, io->staging.dma, task->request.len, DMA_TO_DEVICE);
	copy_in(io->staging.data, task);
	ib_dma_sync_single_for_device(device, io->staging.dma, task->request.len, DMA_TO_DEVICE);
	slot->mapping = MPATH_STAGED;
	return 0;
}

/* For a request with data. Returns as mpath_post() does, and needs mpath_data_unmap() anyway. */
int mpath_data_map(struct mpath_scsi_lane *lane, struct mpath_slot *slot, struct mpath_task *task)
{
	struct mpath_pools *pools = &io_lane(lane)->pools;
	struct mpath_pool *pool = &pools->of[MPATH_FOR_READS];
	struct mpath_region *region;

	if (task->request.dir == DMA_TO_DEVICE) {
		task->request.imm_len = choose_imm_len(lane, task);
		if (task->request.imm_len)
			return map_immediate(lane, slot, task);
		pool = &pools->of[MPATH_FOR_WRITES];
	} else if (unlikely(task->request.dir != DMA_FROM_DEVICE)) {
		return -EINVAL;
	}
	if (!may_copy(pools, task))
		return register_pages(lane, slot, task);

	region = mpath_pool_take(pools, pool);
	if (likely(region)) {
		use_buffer(lane, slot, task, region);
		return 0;
	}
	/* Its path may have died, and then a registration could hold up the probe. */
	if (pool->used >= MPATH_POOL_MIN && !READ_ONCE(pools->short_of_memory))
		return -EBUSY;
	return register_pages(lane, slot, task);
}

/* Gives the CPU a read's buffer. Says whether the target has written its end. */
static bool take_back(struct mpath_scsi_lane *lane, struct mpath_region *region, u32 len)
{
	ib_dma_sync_single_for_cpu(lane->core->device, sg_dma_address(&region->sg), len,
				   DMA_BIDIRECTIONAL);
	return *last_word(region, len) != region->canary;
}

static bool read_has_filled(struct mpath_scsi_lane *lane, struct mpath_slot *slot)
{
	slot->filled = take_back(lane, slot->region, slot->task->request.len);
	if (likely(slot->filled))
		return true;
	dev_warn_ratelimited(ib_mpath_device(lane->host->group),
			     "LUN %llu: the target ended a read as good without sending all its data\n",
			     slot->task->request.lun);
	slot->task->result = DID_ERROR << 16;
	return false;
}

/* The slot has a region, and its task a result. Says whether the key must be invalidated. */
bool mpath_data_answered(struct mpath_scsi_lane *lane, struct mpath_slot *slot, bool key_is_dead)
{
	struct mpath_task *task = slot->task;
	bool stands = slot->mapping == MPATH_COPIED && !task->result && !task->resid &&
		      (task->request.dir == DMA_TO_DEVICE || read_has_filled(lane, slot));

	/* It was asked not to. A copy and a registration together would be the worst of both. */
	if (unlikely(key_is_dead && slot->mapping == MPATH_COPIED))
		io_lane(lane)->pools.copies = false;
	slot->region->registered = stands && !key_is_dead;
	return !stands && !key_is_dead;
}

/* Once the target can no longer reach the data, or has said that it has finished with it. */
void mpath_data_unmap(struct mpath_scsi_lane *lane, struct mpath_slot *slot,
		      struct mpath_task *task)
{
	struct mpath_region *region = slot->region;

	if (slot->mapping == MPATH_MAPPED) {
		ib_dma_unmap_sg(lane->core->device, task->sg, task->nents, task->request.dir);
	} else if (slot->mapping == MPATH_BOUNCED) {
		mpath_bounce_unmap(lane, slot, task);
	} else if (slot->mapping == MPATH_COPIED && slot->answered &&
		   task->request.dir == DMA_FROM_DEVICE) {
		/* The midlayer may take the first blocks of a read that failed. */
		if (unlikely(!slot->filled) && !take_back(lane, region, task->request.len))
			*last_word(region, task->request.len) = 0;
		copy_out(region->buffer, task);
	}
	slot->mapping = MPATH_UNMAPPED;
	slot->region = NULL;
	if (region)
		mpath_pool_put(&io_lane(lane)->pools, region);
}
