// SPDX-License-Identifier: GPL-2.0-only
/* Memory regions, and the only code that touches a consumer's memory. */
#include "softib.h"

#define REMOTE_ACCESS	(IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE)

struct softib_mr {
	struct ib_mr ib;
	struct ib_pd *pd;
	u32 index;
	u32 max_pages;		/* 0: a DMA region, which covers all memory */
	u32 staged_pages;
	bool valid;
	u32 key;
	int access;
	u64 iova;
	u64 length;
	unsigned int page_shift;
	u64 *staged;		/* ib_map_mr_sg() fills it; IB_WR_REG_MR makes it live */
	u64 pages[];
};

#define to_mr(p)	container_of(p, struct softib_mr, ib)

/* One packet is under way at a time. */
struct softib_span softib_source, softib_sink;

static struct softib_mr *find(struct softib_qp *qp, u32 key)
{
	struct softib_mr *mr = xa_load(&qp->dev->mrs, key >> 8);

	return mr && mr->pd == qp->ib.pd ? mr : NULL;
}

static struct softib_mr *check(struct softib_qp *qp, u32 key, u64 addr, u32 length, int access)
{
	struct softib_mr *mr = find(qp, key);

	if (!mr || !mr->valid || mr->key != key || access & ~mr->access)
		return NULL;
	if (mr->max_pages &&
	    (addr < mr->iova || length > mr->length || addr - mr->iova > mr->length - length))
		return NULL;
	return mr;
}

/* An access of no bytes needs no key. */
bool softib_mr_allows(struct softib_qp *qp, u32 key, u64 addr, u32 length, int access)
{
	return !length || check(qp, key, addr, length, access);
}

static void append(struct softib_span *span, u64 addr, u32 length)
{
	/* The devices use virtual DMA: a bus address is a kernel address. */
	span->vec[span->count++] = (struct kvec){ (void *)(uintptr_t)addr, length };
}

static bool extend(struct softib_span *span, struct softib_qp *qp, u32 key, u64 addr, u32 length,
		   int access)
{
	struct softib_mr *mr = check(qp, key, addr, length, access);
	u64 mask, offset;

	if (!mr)
		return false;
	if (!mr->max_pages) {
		append(span, addr, length);
		return true;
	}

	mask = BIT_ULL(mr->page_shift) - 1;
	offset = addr - (mr->iova & ~mask);
	while (length) {
		u32 part = min_t(u64, length, mask + 1 - (offset & mask));

		append(span, mr->pages[offset >> mr->page_shift] + (offset & mask), part);
		offset += part;
		length -= part;
	}
	return true;
}

bool softib_span_key(struct softib_span *span, struct softib_qp *qp, u32 key, u64 addr,
		     u32 length, int access)
{
	span->count = 0;
	return !length || extend(span, qp, key, addr, length, access);
}

/* The caller has checked the range against the request's length. */
bool softib_span_wqe(struct softib_span *span, struct softib_qp *qp,
		     const struct softib_wqe *wqe, u32 offset, u32 length, int access)
{
	const struct ib_sge *sge;

	span->count = 0;
	for (sge = wqe->sge; length; sge++) {
		u32 part;

		if (offset >= sge->length) {
			offset -= sge->length;
			continue;
		}
		part = min(length, sge->length - offset);
		if (!extend(span, qp, sge->lkey, sge->addr + offset, part, access))
			return false;
		length -= part;
		offset = 0;
	}
	return true;
}

/* Fills @to; @from holds at least as much. */
void softib_copy(const struct softib_span *to, const struct kvec *from)
{
	size_t done, part, used = 0;
	unsigned int i;

	for (i = 0; i < to->count; i++) {
		for (done = 0; done < to->vec[i].iov_len; done += part) {
			if (used == from->iov_len) {
				from++;
				used = 0;
			}
			part = min(to->vec[i].iov_len - done, from->iov_len - used);
			memcpy(to->vec[i].iov_base + done, from->iov_base + used, part);
			used += part;
		}
	}
}

bool softib_scatter(struct softib_qp *qp, const struct softib_wqe *wqe, u32 offset,
		    const struct kvec *from, u32 length)
{
	if (!softib_span_wqe(&softib_sink, qp, wqe, offset, length, IB_ACCESS_LOCAL_WRITE))
		return false;
	softib_copy(&softib_sink, from);
	return true;
}

bool softib_mr_register(struct softib_qp *qp, const struct softib_wqe *wqe)
{
	struct softib_mr *mr = find(qp, wqe->key);
	u32 page_size = wqe->reg.page_size;
	int access = wqe->reg.access;

	if (!mr || mr->valid || page_size < SZ_4K || !is_power_of_2(page_size))
		return false;
	if (access & IB_ACCESS_REMOTE_WRITE && !(access & IB_ACCESS_LOCAL_WRITE))
		return false;
	if ((wqe->addr & (page_size - 1)) + wqe->reg.length > (u64)mr->staged_pages * page_size)
		return false;

	memcpy(mr->pages, mr->staged, mr->staged_pages * sizeof(*mr->pages));
	mr->page_shift = ilog2(page_size);
	mr->iova = wqe->addr;
	mr->length = wqe->reg.length;
	mr->access = access;
	mr->key = wqe->key;
	mr->valid = true;
	return true;
}

bool softib_mr_invalidate(struct softib_qp *qp, u32 key, bool remote)
{
	struct softib_mr *mr = find(qp, key);

	if (!mr || !mr->max_pages || ((mr->valid || remote) && mr->key != key))
		return false;
	if (remote && !(mr->access & REMOTE_ACCESS))
		return false;
	mr->valid = false;
	return true;
}

static struct ib_mr *create(struct ib_pd *pd, u32 max_pages, int access)
{
	struct softib_dev *dev = to_dev(pd->device);
	struct softib_mr *mr;
	int err;

	mr = kzalloc(struct_size(mr, pages, 2 * max_pages), GFP_KERNEL);
	if (!mr)
		return ERR_PTR(-ENOMEM);
	err = xa_alloc_cyclic(&dev->mrs, &mr->index, mr, XA_LIMIT(1, SOFTIB_MAX_ID), &dev->next_mr,
			      GFP_KERNEL);
	if (err < 0) {
		kfree(mr);
		return ERR_PTR(err);
	}

	spin_lock_irq(&softib_lock);
	mr->pd = pd;
	mr->max_pages = max_pages;
	mr->staged = mr->pages + max_pages;
	mr->access = access;
	mr->valid = !max_pages;
	mr->key = mr->index << 8;
	mr->ib.lkey = mr->key;
	mr->ib.rkey = mr->key;
	spin_unlock_irq(&softib_lock);
	return &mr->ib;
}

static struct ib_mr *softib_get_dma_mr(struct ib_pd *pd, int access)
{
	return create(pd, 0, access);
}

static struct ib_mr *softib_alloc_mr(struct ib_pd *pd, enum ib_mr_type type, u32 max_pages)
{
	if (type != IB_MR_TYPE_MEM_REG || !max_pages || max_pages > SOFTIB_MAX_MR_PAGES)
		return ERR_PTR(-EINVAL);
	return create(pd, max_pages, 0);
}

/* The core ignores a device without this verb. */
static struct ib_mr *softib_reg_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 iova,
					int access, struct ib_udata *udata)
{
	return ERR_PTR(-EOPNOTSUPP);
}

static int softib_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata)
{
	struct softib_mr *mr = to_mr(ibmr);

	xa_erase(&to_dev(ibmr->device)->mrs, mr->index);
	/* The engine keeps no pointer to a region once it drops the lock. */
	spin_lock_irq(&softib_lock);
	spin_unlock_irq(&softib_lock);
	kfree(mr);
	return 0;
}

static int stage_page(struct ib_mr *ibmr, u64 addr)
{
	struct softib_mr *mr = to_mr(ibmr);

	if (mr->staged_pages == mr->max_pages)
		return -ENOMEM;
	mr->staged[mr->staged_pages++] = addr;
	return 0;
}

static int softib_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int nents,
			    unsigned int *offset)
{
	to_mr(ibmr)->staged_pages = 0;
	if (softib_spoils(ibmr->device))
		return -ENOMEM;
	return ib_sg_to_pages(ibmr, sg, nents, offset, stage_page);
}

const struct ib_device_ops softib_mr_ops = {
	.alloc_mr = softib_alloc_mr,
	.dereg_mr = softib_dereg_mr,
	.get_dma_mr = softib_get_dma_mr,
	.map_mr_sg = softib_map_mr_sg,
	.reg_user_mr = softib_reg_user_mr,
};
