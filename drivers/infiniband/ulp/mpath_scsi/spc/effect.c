// SPDX-License-Identifier: GPL-2.0-only
/* The replay verdict: what a command may do to the medium, and whether to send it again. Pure. */
#include <linux/minmax.h>
#include <linux/overflow.h>
#include <linux/unaligned.h>

#include "spc.h"

/* Opcodes that not every kernel has a name for. */
enum {
	OP_ORWRITE_16		= 0x8b,
	OP_PRE_FETCH_16		= 0x90,
	OP_WRITE_STREAM_16	= 0x9a,
	OP_WRITE_ATOMIC_16	= 0x9c,
};

static const struct mpath_effect harmless = { .replayable = true };
static const struct mpath_effect once_only;
static const struct mpath_effect unknown = { .writes = true, .last = U64_MAX };

/* A count of 0 means "to the end" for WRITE SAME, and covers at least enough for the rest. */
static struct mpath_effect writes(u64 lba, u64 count, bool replayable)
{
	struct mpath_effect effect = { .replayable = replayable, .writes = true, .first = lba };

	if (!count || check_add_overflow(lba, count - 1, &effect.last))
		effect.last = U64_MAX;
	return effect;
}

/* One range round all of its descriptors. */
static struct mpath_effect unmaps(const u8 *list, size_t len)
{
	struct mpath_effect all = writes(0, 0, true), one;
	size_t at;

	if (len > MPATH_UNMAP_LIST_SIZE || len % 16 != 8)
		return all;
	for (at = 8; at < len; at += 16) {
		one = writes(get_unaligned_be64(list + at), get_unaligned_be32(list + at + 8),
			     true);
		all.first = at == 8 ? one.first : min(all.first, one.first);
		all.last = at == 8 ? one.last : max(all.last, one.last);
	}
	return all;
}

static struct mpath_effect effect_on_disk(const u8 *cdb, const u8 *data, size_t data_len)
{
	switch (cdb[0]) {
	case READ_6:
	case READ_10:
	case READ_12:
	case READ_16:
	case VERIFY:
	case VERIFY_12:
	case VERIFY_16:
	case PRE_FETCH:
	case OP_PRE_FETCH_16:
	case READ_CAPACITY:
	case SERVICE_ACTION_IN_16:
	case READ_DEFECT_DATA:
	case SYNCHRONIZE_CACHE:
	case SYNCHRONIZE_CACHE_16:
	case START_STOP:
	case ALLOW_MEDIUM_REMOVAL:
		return harmless;
	case WRITE_6:
		return writes(get_unaligned_be24(cdb + 1) & 0x1fffff, cdb[4] ?: 256, true);
	case WRITE_10:
	case WRITE_VERIFY:
	case WRITE_SAME:
		return writes(get_unaligned_be32(cdb + 2), get_unaligned_be16(cdb + 7), true);
	case WRITE_12:
	case WRITE_VERIFY_12:
		return writes(get_unaligned_be32(cdb + 2), get_unaligned_be32(cdb + 6), true);
	case WRITE_16:
	case WRITE_VERIFY_16:
	case WRITE_SAME_16:
		return writes(get_unaligned_be64(cdb + 2), get_unaligned_be32(cdb + 10), true);
	case OP_WRITE_ATOMIC_16:
	case OP_WRITE_STREAM_16:
		return writes(get_unaligned_be64(cdb + 2), get_unaligned_be16(cdb + 12), true);
	case OP_ORWRITE_16:
		return writes(get_unaligned_be64(cdb + 2), get_unaligned_be32(cdb + 10), false);
	case COMPARE_AND_WRITE:
		return writes(get_unaligned_be64(cdb + 2), cdb[13], false);
	case UNMAP:
		return unmaps(data, data_len);
	default:
		return unknown;
	}
}

/*
 * @cdb has 16 bytes. @data_len is the length of the command's data, and @data
 * holds as much of an UNMAP's as MPATH_UNMAP_LIST_SIZE allows.
 */
struct mpath_effect mpath_effect_of(const u8 *cdb, bool is_disk, const u8 *data, size_t data_len)
{
	switch (cdb[0]) {
	case TEST_UNIT_READY:
	case REQUEST_SENSE:
	case INQUIRY:
	case REPORT_LUNS:
	case MODE_SENSE:
	case MODE_SENSE_10:
	case LOG_SENSE:
	case RECEIVE_DIAGNOSTIC:
	case MAINTENANCE_IN:
	case PERSISTENT_RESERVE_IN:
		return harmless;
	case PERSISTENT_RESERVE_OUT:
	case RESERVE:
	case RESERVE_10:
	case RELEASE:
	case RELEASE_10:
		return once_only;
	default:
		/* On a tape, even a read moves the medium. */
		return is_disk ? effect_on_disk(cdb, data, data_len) : unknown;
	}
}

/* Whether the command leaves the LUN as it was, for every host. */
bool mpath_only_reads(const u8 *cdb, bool is_disk)
{
	struct mpath_effect effect = mpath_effect_of(cdb, is_disk, NULL, 0);

	return effect.replayable && !effect.writes && cdb[0] != START_STOP &&
	       cdb[0] != ALLOW_MEDIUM_REMOVAL;
}
