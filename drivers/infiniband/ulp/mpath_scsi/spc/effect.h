/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MPATH_EFFECT_H
#define MPATH_EFFECT_H

#include <linux/types.h>

/* An UNMAP with a longer parameter list counts as covering the LUN. */
#define MPATH_UNMAP_LIST_SIZE (8 + 8 * 16)

/* What a command would do if the target ran it late, or twice. */
struct mpath_effect {
	bool replayable;
	bool writes;
	u64 first;			/* the blocks that it may change, if it writes */
	u64 last;
};

struct mpath_effect mpath_effect_of(const u8 *cdb, bool is_disk, const u8 *data, size_t data_len);
bool mpath_only_reads(const u8 *cdb, bool is_disk);

#endif /* MPATH_EFFECT_H */
