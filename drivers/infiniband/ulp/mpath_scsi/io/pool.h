/* SPDX-License-Identifier: GPL-2.0-only */
/* A lane's memory regions. All is under its lock. */
#ifndef MPATH_POOL_H
#define MPATH_POOL_H

#include "../lane/lane.h"

#define MPATH_COPY_BYTES	SZ_4K
#define MPATH_POOL_MIN		16

enum mpath_pool_kind {
	MPATH_FOR_PAGES,		/* registered for each request, over its own pages */
	MPATH_FOR_READS,		/* with a standing key, to write the region's buffer */
	MPATH_FOR_WRITES,		/* with one to read it */
	MPATH_POOLS
};

struct mpath_region {
	struct mpath_region *next;
	struct mpath_pool *pool;
	struct ib_reg_wr reg;
	u32 position;			/* of its last work request in the send queue */
	bool registered;		/* the target can use its key */
	void *buffer;			/* of MPATH_COPY_BYTES, or NULL */
	struct scatterlist sg;		/* of that */
	u64 canary;			/* in that, where the target has yet to write */
};

/* First in, first out, so that a key comes round again as late as it can. */
struct mpath_pool {
	struct mpath_region *first;
	struct mpath_region *last;
	unsigned int size;		/* its regions, wherever they are */
	unsigned int used;		/* of those, by requests */
	unsigned int peak;		/* of the demand since the last review */
	unsigned int wanted;
};

struct mpath_pools {
	struct mpath_pool of[MPATH_POOLS];
	struct mpath_pool for_query;	/* one, so that stuck commands cannot keep a check out */
	struct mpath_region *keyless;	/* with buffers, to be registered */
	bool registering;		/* some are under way; these three are the handlers' */
	u32 position;			/* of the last, which is signalled */
	struct ib_cqe registered;
	bool copies;			/* it uses buffers */
	bool short_of_memory;
	bool closed;
	u32 page_size;			/* set once, as is the next */
	struct ib_cqe unsignalled;
	unsigned long reviewed;		/* the work's own */
	struct delayed_work work;
};

void mpath_pools_init(struct mpath_scsi_lane *lane);
int mpath_pools_fill(struct mpath_scsi_lane *lane, u32 query_bytes);
void mpath_pools_free(struct mpath_scsi_lane *lane);
void mpath_pool_note_peak(struct mpath_pools *pools, struct mpath_pool *pool);
void mpath_pools_register(struct mpath_scsi_lane *lane);
int mpath_pools_module_init(void);
void mpath_pools_module_exit(void);

/* Returns NULL if it is empty. It then grows, unless it is as large as a lane is deep. */
static inline struct mpath_region *mpath_pool_take(struct mpath_pools *pools,
						   struct mpath_pool *pool)
{
	struct mpath_region *region = pool->first;

	if (unlikely(pool->used >= pool->peak))
		mpath_pool_note_peak(pools, pool);
	if (unlikely(!region))
		return NULL;
	pool->first = region->next;
	pool->used++;
	return region;
}

static inline void mpath_region_change_key(struct mpath_region *region)
{
	ib_update_fast_reg_key(region->reg.mr, ib_inc_rkey(region->reg.mr->rkey));
	region->reg.key = region->reg.mr->rkey;
}

/* The region is ready for a request. */
static inline void mpath_pool_add(struct mpath_region *region)
{
	struct mpath_pool *pool = region->pool;

	region->next = NULL;
	if (pool->first)
		pool->last->next = region;
	else
		pool->first = region;
	pool->last = region;
}

/* For a region with a buffer, whose key has been invalidated or never was registered. */
static inline void mpath_pool_add_keyless(struct mpath_pools *pools, struct mpath_region *region)
{
	region->next = pools->keyless;
	WRITE_ONCE(pools->keyless, region);
}

/* Undoes mpath_pool_take(). */
static inline void mpath_pool_put(struct mpath_pools *pools, struct mpath_region *region)
{
	region->pool->used--;
	if (likely(region->registered || !region->buffer))
		mpath_pool_add(region);
	else
		mpath_pool_add_keyless(pools, region);
}

#endif /* MPATH_POOL_H */
