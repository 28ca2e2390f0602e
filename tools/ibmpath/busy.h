/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BUSY_H
#define BUSY_H

#include "ibmpath.h"

/* blocks.c: each takes the kernel's name for a block device. */
struct words blocks_above(const char *name);
const char *block_uuid(const char *name);
const char *block_map_name(const char *name);
const char *block_partition(const char *name);
const char *block_volume_group(const char *name);

/* busy.c: as disk_use(), but mounts and holders do not count. */
char *disk_direct_use(const char *disk);

#endif /* BUSY_H */
