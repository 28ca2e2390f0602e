/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MPATH_SA_CACHE_H
#define MPATH_SA_CACHE_H

#include <linux/list.h>
#include <linux/string.h>
#include <rdma/ib_mad.h>

/* Compared as bytes, so it has no padding. */
struct mpath_sa_query {
	u64 scope;			/* who gets the same answer: one port, or a subnet */
	ib_sa_comp_mask mask;
	u16 attribute;
	u16 size;			/* the least that a record of the answer may have */
	u8 record[64];
	u32 if_routed;			/* a switch's LID: ask only while it is routed */
};

struct mpath_sa_table {
	void *records;
	unsigned int stride;
	unsigned int nr;
};

/* Whether idle checks ask again, and in which turn. */
enum mpath_sa_watch {
	MPATH_SA_UNWATCHED,
	MPATH_SA_WATCH_ROUTES,
	MPATH_SA_WATCH_OTHER,
};

/* What the SA said, if only a refusal. Its holders read the table without a lock. */
struct mpath_sa_answer {
	struct list_head entry;		/* in the cache, until the SA says something else */
	unsigned int holders;
	struct mpath_sa_query query;
	u64 asked;			/* it was true at some time after this; in microseconds */
	u64 checked;
	enum mpath_sa_watch watch;
	int error;
	u32 digest;
	struct mpath_sa_table table;
};

static inline bool mpath_sa_same_query(const struct mpath_sa_query *a,
				       const struct mpath_sa_query *b)
{
	return !memcmp(a, b, sizeof(*a));
}

struct mpath_sa_answer *mpath_cache_get(struct list_head *cache, const struct mpath_sa_query *query,
					u64 not_before);
struct mpath_sa_answer *mpath_cache_store(struct list_head *cache, struct mpath_sa_answer *new,
					  bool *news);
bool mpath_cache_put(struct mpath_sa_answer *answer);
const struct mpath_sa_query *mpath_cache_next_check(struct list_head *cache, u64 port, u64 subnet,
						    enum mpath_sa_watch turn, u64 now);

#endif /* MPATH_SA_CACHE_H */
