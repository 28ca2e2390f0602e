/* SPDX-License-Identifier: GPL-2.0-only */
/* What is mounted, and what fstab would mount, as libmount reads them. */
#ifndef MOUNTS_H
#define MOUNTS_H

#include "ibmpath.h"

struct mount {
	const char *dir;
	const char *block;		/* the kernel's name for its device; "" if it has none */
	int id;
	int parent;
	long shared;			/* the peer groups of propagation; 0 for none */
	long master;
};

struct mounts {
	struct mount *mount;
	size_t nr;
};

static inline const struct mount *mount_at(const struct mounts *mounts, size_t i)
{
	return i < mounts->nr ? &mounts->mount[i] : NULL;
}

#define for_each_mount(each, mounts) for (size_t _m = 0; ((each) = mount_at(mounts, _m)); _m++)

struct mount_line {
	const char *source;		/* these two with their escapes undone */
	const char *dir;
	bool waits;			/* it has _netdev */
	bool swap;
	bool deviceless;		/* a bind mount, or a filesystem that needs no disk */
};

const char *block_named(const char *spec);
struct mounts mounts_read(const char *process);
struct words swaps_read(void);
bool fstab_parse(const char *line, struct mount_line *mount);
bool path_is_under(const char *path, const char *dir);

#endif /* MOUNTS_H */
