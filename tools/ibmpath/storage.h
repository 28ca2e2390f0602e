/* SPDX-License-Identifier: GPL-2.0-only */
/* Disks and the ways to them, whichever initiator drives them. */
#ifndef STORAGE_H
#define STORAGE_H

#include "fabric.h"

/* One of our groups, or the stock LUNs that have the same sessions. */
struct storage {
	json_object *report;		/* id, driver, disks, paths, notes and conflicts */
	json_object *group;		/* NULL if it is not ours */
	struct way *way;		/* one for each of the paths */
	size_t nr;
};

struct storages {
	struct storage *storage;
	size_t nr;
};

static inline struct storage *storage_at(const struct storages *all, size_t i)
{
	return i < all->nr ? &all->storage[i] : NULL;
}

#define for_each_storage(each, all) \
	for (size_t _s = 0; ((each) = storage_at(all, _s)); _s++)

/* storage.c */
struct storages list_storage(json_object *status);

/* prescribe.c */
void prescribe(const struct storage *storage, const char *ports, const struct parts *points,
	       size_t which, json_object *report);

#endif /* STORAGE_H */
