// SPDX-License-Identifier: GPL-2.0-only
/* The replay verdict. Opcodes and fields are given by number, as SPC and SBC have them. */
#include <linux/unaligned.h>

#include "../../mpath/tests/seeded.h"
#include "../spc/effect.c"

#define OP_WRITE_6		0x0a
#define OP_START_STOP		0x1b
#define OP_PREVENT_REMOVAL	0x1e
#define OP_UNMAP		0x42
#define OP_COMPARE_AND_WRITE	0x89
#define OP_ORWRITE		0x8b

static const u8 enquiries[] = { 0x00, 0x03, 0x12, 0x1a, 0x1c, 0x4d, 0x5a, 0x5e, 0xa0, 0xa3 };
static const u8 reservations[] = { 0x16, 0x17, 0x56, 0x57, 0x5f };
static const u8 harmless_on_disk[] = {
	0x08, 0x28, 0xa8, 0x88, 0x2f, 0xaf, 0x8f, 0x25, 0x9e, 0x37, 0x35, 0x91, 0x1b, 0x1e,
	0x34, 0x90,
};

static const struct layout {
	u8 opcode;
	u8 lba_at, lba_bits;
	u8 count_at, count_bits;
} layouts[] = {
	{ OP_WRITE_6, 1, 21, 4, 8 },
	{ 0x2a, 2, 32, 7, 16 }, { 0x2e, 2, 32, 7, 16 }, { 0x41, 2, 32, 7, 16 },
	{ 0xaa, 2, 32, 6, 32 }, { 0xae, 2, 32, 6, 32 },
	{ 0x8a, 2, 64, 10, 32 }, { 0x8e, 2, 64, 10, 32 }, { 0x93, 2, 64, 10, 32 },
	{ 0x9a, 2, 64, 12, 16 }, { 0x9c, 2, 64, 12, 16 },
	{ OP_COMPARE_AND_WRITE, 2, 64, 13, 8 }, { OP_ORWRITE, 2, 64, 10, 32 },
};

static bool has_range(u8 opcode)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(layouts); i++)
		if (layouts[i].opcode == opcode)
			return true;
	return opcode == OP_UNMAP;
}

static bool covers_lun(struct mpath_effect effect)
{
	return effect.writes && !effect.first && effect.last == U64_MAX;
}

static void check_opcode(struct kunit *test, u8 op, bool disk)
{
	struct mpath_effect effect;
	bool right;
	u8 cdb[16];

	any_bytes(cdb, sizeof(cdb));
	cdb[0] = op;
	effect = mpath_effect_of(exact(test, cdb, sizeof(cdb)), disk, NULL, 0);

	if (memchr(enquiries, op, sizeof(enquiries)) ||
	    (disk && memchr(harmless_on_disk, op, sizeof(harmless_on_disk))))
		right = effect.replayable && !effect.writes;
	else if (memchr(reservations, op, sizeof(reservations)))
		right = !effect.replayable && !effect.writes;
	else if (disk && has_range(op))
		right = effect.writes &&
			effect.replayable == (op != OP_COMPARE_AND_WRITE && op != OP_ORWRITE);
	else
		right = !effect.replayable && covers_lun(effect);
	KUNIT_EXPECT_TRUE_MSG(test, right, "opcode %#04x", op);
}

static void test_every_opcode_on_a_disk(struct kunit *test)
{
	unsigned int op;

	for (op = 0; op <= U8_MAX; op++)
		check_opcode(test, op, true);
}

static void test_every_opcode_on_other_devices(struct kunit *test)
{
	unsigned int op;

	for (op = 0; op <= U8_MAX; op++)
		check_opcode(test, op, false);
}

/* Stopping or locking a disk can be repeated, but other hosts would notice. */
static void test_what_only_reads(struct kunit *test)
{
	u8 cdb[16];

	for_each_seed(2 * 256) {
		bool disk = seeded.seed / 256, reads;
		u8 op = seeded.seed % 256;

		any_bytes(cdb, sizeof(cdb));
		cdb[0] = op;
		reads = memchr(enquiries, op, sizeof(enquiries)) ||
			(disk && memchr(harmless_on_disk, op, sizeof(harmless_on_disk)) &&
			 op != OP_START_STOP && op != OP_PREVENT_REMOVAL);
		KUNIT_ASSERT_EQ_MSG(test, mpath_only_reads(exact(test, cdb, sizeof(cdb)), disk),
				    reads, "opcode %#04x", op);
	}
}

/* Writes a big-endian field with a value that is often at an edge, and returns the value. */
static u64 fill(u8 *field, unsigned int bits)
{
	u64 value = one_in(2) ? any64() : between(0, 8) - 4ULL;
	unsigned int bit;

	for (bit = 0; bit < bits; bit++) {
		u8 *byte = field + (bits - 1) / 8 - bit / 8;

		*byte = (*byte & ~BIT(bit % 8)) | (value >> bit & 1) << bit % 8;
	}
	return value & GENMASK_ULL(bits - 1, 0);
}

/* A count of 0 runs to the end, and so does one that would wrap. */
static u64 last_block(u64 lba, u64 count)
{
	return count && count - 1 <= U64_MAX - lba ? lba + count - 1 : U64_MAX;
}

static void test_write_ranges(struct kunit *test)
{
	for_each_seed(1000) {
		const struct layout *l = &layouts[seeded.seed % ARRAY_SIZE(layouts)];
		struct mpath_effect effect;
		u64 lba, count;
		u8 cdb[16];

		any_bytes(cdb, sizeof(cdb));
		cdb[0] = l->opcode;
		lba = fill(cdb + l->lba_at, l->lba_bits);
		count = fill(cdb + l->count_at, l->count_bits);
		if (l->opcode == OP_WRITE_6 && !count)
			count = 256;
		effect = mpath_effect_of(exact(test, cdb, sizeof(cdb)), true, NULL, 0);
		KUNIT_ASSERT_EQ(test, effect.first, lba);
		KUNIT_ASSERT_EQ(test, effect.last, last_block(lba, count));
	}
}

static struct mpath_effect unmap(struct kunit *test, u8 *list, size_t len)
{
	u8 cdb[16] = { OP_UNMAP };

	put_unaligned_be16(len, cdb + 7);
	put_unaligned_be16(len - 2, list);
	put_unaligned_be16(len - 8, list + 2);
	return mpath_effect_of(cdb, true,
			       exact(test, list, min_t(size_t, len, MPATH_UNMAP_LIST_SIZE)), len);
}

static void test_unmap_spans_its_descriptors(struct kunit *test)
{
	u8 list[MPATH_UNMAP_LIST_SIZE] = {};

	for_each_seed(300) {
		size_t len = 8 + 16 * between(1, sizeof(list) / 16), at;
		u64 first = U64_MAX, last = 0;
		struct mpath_effect effect;

		for (at = 8; at < len; at += 16) {
			u64 lba = one_in(8) ? fill(list + at, 64) : any64() >> 20;
			u32 count = one_in(8) ? fill(list + at + 8, 32) : between(1, 9999);

			put_unaligned_be64(lba, list + at);
			put_unaligned_be32(count, list + at + 8);
			first = min(first, lba);
			last = max(last, last_block(lba, count));
		}
		effect = unmap(test, list, len);
		KUNIT_ASSERT_TRUE(test, effect.writes && effect.replayable);
		KUNIT_ASSERT_EQ(test, effect.first, first);
		KUNIT_ASSERT_EQ(test, effect.last, last);
	}
}

static void test_odd_or_long_unmap_covers_the_lun(struct kunit *test)
{
	u8 list[MPATH_UNMAP_LIST_SIZE];
	size_t len;

	memset(list, 1, sizeof(list));
	for (len = 0; len <= 2 * sizeof(list); len++)
		KUNIT_ASSERT_EQ_MSG(test, covers_lun(unmap(test, list, len)),
				    len < 24 || len > sizeof(list) || (len - 8) % 16, "%zu", len);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(test_every_opcode_on_a_disk),
	KUNIT_CASE(test_every_opcode_on_other_devices),
	KUNIT_CASE(test_what_only_reads),
	KUNIT_CASE(test_write_ranges),
	KUNIT_CASE(test_unmap_spans_its_descriptors),
	KUNIT_CASE(test_odd_or_long_unmap_covers_the_lun),
	{}
};

static struct kunit_suite suite = {
	.name = "mpath_scsi_effect",
	.init = seeded_init,
	.exit = seeded_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
