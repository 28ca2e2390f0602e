// SPDX-License-Identifier: GPL-2.0-only
/*
 * Data that one MR cannot cover goes through a copy in whole pages. The queue's virtual boundary
 * leaves no gaps at 4 KiB, but swiotlb moves a segment within its page, and an adapter's pages
 * may be larger. Whole pages stay aligned under any mapping.
 *
 * Nothing here waits. The reserve is enough for the largest request, and only a request that has
 * been sent keeps any of it, so writeback goes on when memory has run out.
 */
#include <linux/mempool.h>

#include "io.h"

#define MAX_PAGES	(MPATH_MAX_TRANSFER / PAGE_SIZE)
#define GFP_BOUNCE	(GFP_NOWAIT | __GFP_NOWARN)

static mempool_t lists, pages;

static unsigned int pages_of(const struct mpath_task *task)
{
	return DIV_ROUND_UP(task->request.len, PAGE_SIZE);
}

static void free_copy(struct scatterlist *copy, unsigned int nr)
{
	while (nr--)
		mempool_free(sg_page(&copy[nr]), &pages);
	mempool_free(copy, &lists);
}

static struct scatterlist *alloc_copy(unsigned int nr)
{
	struct scatterlist *copy = mempool_alloc(&lists, GFP_BOUNCE);
	struct page *page;
	unsigned int i;

	if (!copy)
		return NULL;
	sg_init_table(copy, nr);
	for (i = 0; i < nr; i++) {
		page = mempool_alloc(&pages, GFP_BOUNCE);
		if (!page) {
			free_copy(copy, i);
			return NULL;
		}
		sg_set_page(&copy[i], page, PAGE_SIZE, 0);
	}
	return copy;
}

/* For a read too, whose target may leave some of it unwritten. */
static void copy_in(struct scatterlist *copy, const struct mpath_task *task)
{
	unsigned int i;
	size_t len;

	for (i = 0; i < pages_of(task); i++) {
		len = sg_pcopy_to_buffer(task->sg, task->nents, sg_virt(&copy[i]), PAGE_SIZE,
					 i * PAGE_SIZE);
		memset(sg_virt(&copy[i]) + len, 0, PAGE_SIZE - len);
	}
}

static void copy_out(struct scatterlist *copy, const struct mpath_task *task)
{
	unsigned int i;

	for (i = 0; i < pages_of(task); i++)
		sg_pcopy_from_buffer(task->sg, task->nents, sg_virt(&copy[i]), PAGE_SIZE,
				     i * PAGE_SIZE);
}

/* Maps a copy in place of the task's own data, into the slot's MR. Returns as mpath_post() does. */
int mpath_bounce_map(struct mpath_scsi_lane *lane, struct mpath_slot *slot, struct mpath_task *task)
{
	enum dma_data_direction dir = task->request.dir;
	struct ib_device *device = lane->core->device;
	unsigned int nr = pages_of(task);
	struct scatterlist *copy;
	int nents;

	ib_dma_unmap_sg_attrs(device, task->sg, task->nents, dir, DMA_ATTR_SKIP_CPU_SYNC);
	slot->mapping = MPATH_UNMAPPED;
	if (nr > MAX_PAGES)
		return -EINVAL;
	copy = alloc_copy(nr);
	if (!copy)
		return -EBUSY;
	copy_in(copy, task);
	nents = ib_dma_map_sg_attrs(device, copy, nr, dir, DMA_ATTR_NO_WARN);
	if (nents <= 0) {
		free_copy(copy, nr);
		return -EBUSY;
	}
	slot->copy = copy;
	slot->mapping = MPATH_BOUNCED;
	dev_info_once(ib_mpath_device(lane->host->group),
		      "requests that %s cannot register in one piece are copied\n",
		      dev_name(&device->dev));

	/* They fit, so the driver lacks memory of its own, as hns may. */
	if (ib_map_mr_sg(slot->region->reg.mr, copy, nents, NULL, io_lane(lane)->pools.page_size) !=
	    nents)
		return -EBUSY;
	return 0;
}

void mpath_bounce_unmap(struct mpath_scsi_lane *lane, struct mpath_slot *slot,
			struct mpath_task *task)
{
	ib_dma_unmap_sg(lane->core->device, slot->copy, pages_of(task), task->request.dir);
	if (task->request.dir == DMA_FROM_DEVICE)
		copy_out(slot->copy, task);
	free_copy(slot->copy, pages_of(task));
}

int mpath_bounce_init(void)
{
	int err = mempool_init_kmalloc_pool(&lists, 1, MAX_PAGES * sizeof(struct scatterlist));

	if (err)
		return err;
	err = mempool_init_page_pool(&pages, MAX_PAGES, 0);
	if (err)
		mempool_exit(&lists);
	return err;
}

void mpath_bounce_exit(void)
{
	mempool_exit(&pages);
	mempool_exit(&lists);
}
