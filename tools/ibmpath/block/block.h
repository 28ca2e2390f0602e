/* SPDX-License-Identifier: GPL-2.0-only */
/* Block devices: what stands on them, and who uses them. */
#ifndef BLOCK_H
#define BLOCK_H

#include "../util/util.h"

struct mount {
	const char *dir;
	const char *block;		/* the kernel's name for its device; "" if it has none */
	int id;
	int parent;
	long shared;			/* the peer groups of propagation; 0 for none */
	long master;
	bool btrfs;
};

DEFINE_VECTOR_TYPE(mounts, struct mount);

struct mount_line {
	const char *source;		/* these two with their escapes undone */
	const char *dir;
	bool waits;			/* it has _netdev */
	bool swap;
	bool deviceless;		/* a bind mount, or a filesystem that needs no disk */
};

struct lun_lane {
	const char *id;
	const char *standing;
	const char *role;
};

DEFINE_VECTOR_TYPE(lun_lanes, struct lun_lane);

/* mounts.c */
const char *block_named(const char *spec);
struct mounts mounts_read(const char *process);
struct words swaps_read(void);
bool fstab_parse(const char *line, struct mount_line *mount);
char *fstab_rewrite(const char *line, const char *source);
bool options_have(const char *options, const char *name);
bool path_is_under(const char *path, const char *dir);

/* holders.c: each takes the kernel's name for a block device. */
struct words blocks_above(const char *name);
struct words block_holders(const char *name);
const char *block_uuid(const char *name);
const char *block_map_name(const char *name);
const char *block_partition(const char *name);
const char *block_volume_group(const char *name);

/* names.c: none of these sends I/O to a disk, or touches its filesystem. */
struct words disks_named(const char *name);
struct words disks_below(const char *block);
struct words disks_of_mount(const struct mount *mount);
const char *disk_wwid(const char *disk);

/* lanes.c */
struct lun_lanes disk_lanes(const char *disk, struct words (*reader)(const char *path));

/* wwid.c */
const char *wwid_canonical(const char *text);

/* busy.c: how it is in use, or NULL. Mounts and holders are no direct use. */
char *disk_use(const char *disk);
char *disks_use(struct words disks);
char *disk_direct_use(const char *disk);
bool disk_is_pinned(const char *disk);

/* multipath.c */
const char *multipath_setting(const char *name);
const char *multipathd_maps(void);
long multipathd_queue_seconds(const char *maps, const char *block);

#endif /* BLOCK_H */
