// SPDX-License-Identifier: GPL-2.0-only
/* What the SA sends: table headers, laid out here by byte offset, and path records. */
#include "../path/path.h"
#include "seeded.h"

#define HEADER		56
#define AT_METHOD	3
#define AT_STATUS	4
#define AT_ATTRIBUTE	16
#define AT_RMPP_FLAGS	26
#define AT_STRIDE	44	/* in units of 8 bytes */

static const struct mpath_sa_query query = { .attribute = 0x35, .size = 64 };
static const u8 sound[HEADER] = {
	[AT_METHOD] = 0x92, [AT_ATTRIBUTE + 1] = 0x35, [AT_RMPP_FLAGS] = 3, [AT_STRIDE + 1] = 8,
};

/* Returns the number of records, or an errno, for an answer with one byte changed. */
static int records(struct kunit *test, int bytes, unsigned int at, u8 value)
{
	struct mpath_sa_table table = { .nr = 99 };
	u8 *mad = exact(test, sound, HEADER);
	int err;

	mad[at] = value;
	err = mpath_sa_check_answer((void *)mad, HEADER + bytes, &query, &table);
	if (err)
		KUNIT_ASSERT_EQ(test, table.nr, 0);
	return err ?: table.nr;
}

static void test_table_shapes(struct kunit *test)
{
	int bytes;

	for (bytes = -HEADER; bytes <= 1024; bytes++)
		KUNIT_ASSERT_EQ_MSG(test, records(test, bytes, 0, 1),
				    bytes < 0 || bytes % 64 ? -EPROTO : bytes / 64, "%d", bytes);
	KUNIT_EXPECT_EQ(test, records(test, 144, AT_STRIDE + 1, 9), 2);
	KUNIT_EXPECT_EQ(test, records(test, 112, AT_STRIDE + 1, 7), -EPROTO);
	KUNIT_EXPECT_EQ(test, records(test, 64, AT_STRIDE + 1, 0), -EPROTO);
	KUNIT_EXPECT_EQ(test, records(test, 0, AT_STRIDE + 1, 0), 0);
	KUNIT_EXPECT_EQ(test, records(test, SZ_1G, 0, 1), -EPROTO);
}

static void test_status_and_kind(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, records(test, 64, AT_STATUS + 1, 1), -EBUSY);
	KUNIT_EXPECT_EQ(test, records(test, 64, AT_STATUS, 1), -EBUSY);
	KUNIT_EXPECT_EQ(test, records(test, 64, AT_STATUS + 1, 2), -EMLINK);
	KUNIT_EXPECT_EQ(test, records(test, 64, AT_STATUS, 3), 0);
	KUNIT_EXPECT_EQ(test, records(test, 64, AT_STATUS, 7), -EREMOTEIO);
	KUNIT_EXPECT_EQ(test, records(test, 64, AT_STATUS + 1, 0x0c), -EREMOTEIO);
	KUNIT_EXPECT_EQ(test, records(test, 64, AT_METHOD, 0x81), -EPROTO);
	KUNIT_EXPECT_EQ(test, records(test, 64, AT_ATTRIBUTE + 1, 0x11), -EPROTO);
	KUNIT_EXPECT_EQ(test, records(test, 64, AT_RMPP_FLAGS, 2), -EPROTO);
}

static void test_mutated_answers_stay_in_bounds(struct kunit *test)
{
	unsigned int taken = 0;

	for_each_seed(2000) {
		int bytes = one_in(2) ? 64 * between(0, 9) : 8 * between(0, 80) - HEADER;
		u8 *mad = exact(test, sound, HEADER);
		struct mpath_sa_table table;

		mad[between(0, HEADER - 1)] = any32();
		if (one_in(2))
			mad[AT_STRIDE + 1] = between(0, 16);
		if (mpath_sa_check_answer((void *)mad, HEADER + bytes, &query, &table) || !table.nr)
			continue;
		KUNIT_ASSERT_GE(test, table.stride, query.size);
		KUNIT_ASSERT_EQ(test, (s64)table.nr * table.stride, bytes);
		taken++;
	}
	KUNIT_EXPECT_GT(test, taken, 100);
}

#define INFO		72
#define AT_DGID		(HEADER + 8)
#define AT_FLOW		(HEADER + 24)
#define AT_LID		(HEADER + 28)
#define AT_PKEY		(HEADER + 30)
#define AT_QP		(HEADER + 32)
#define AT_QKEY		(HEADER + 36)

/* A sound redirection with one word changed. */
static bool redirects(struct kunit *test, unsigned int at, u32 word, struct mpath_sa_address *to)
{
	u8 mad[sizeof(struct ib_sa_mad)] = {
		[AT_DGID] = 0xfe, [AT_LID + 1] = 9, [AT_PKEY] = 0x7f, [AT_QP + 3] = 5,
		[AT_QKEY] = 0x80, [AT_QKEY + 1] = 1,
	};

	put_unaligned_be32(word, mad + at);
	KUNIT_EXPECT_FALSE(test, mpath_sa_read_redirect((void *)mad, HEADER + INFO - 1, to));
	return mpath_sa_read_redirect((void *)mad, HEADER + INFO, to);
}

static void test_redirections(struct kunit *test)
{
	struct mpath_sa_address to;

	KUNIT_ASSERT_TRUE(test, redirects(test, AT_FLOW, 0x12345678, &to));
	KUNIT_EXPECT_TRUE(test, to.gid[0] == 0xfe && to.lid == 9 && to.pkey == 0x7f00);
	KUNIT_EXPECT_TRUE(test, to.traffic_class == 0x12 && to.sl == 3 && to.flow_label == 0x45678);
	KUNIT_ASSERT_TRUE(test, redirects(test, AT_QP, 0xff000007, &to));
	KUNIT_EXPECT_EQ(test, to.qpn, 7);

	KUNIT_EXPECT_FALSE(test, redirects(test, AT_QP, 0, &to));
	KUNIT_EXPECT_FALSE(test, redirects(test, AT_QP, 0xffffff, &to));
	KUNIT_EXPECT_FALSE(test, redirects(test, AT_QKEY, 0x1234, &to));
	KUNIT_EXPECT_FALSE(test, redirects(test, AT_DGID, 0xff120000, &to));
	KUNIT_EXPECT_FALSE(test, redirects(test, AT_LID, 0xc000ffff, &to));
	KUNIT_EXPECT_FALSE(test, redirects(test, AT_LID, 0x0000ffff, &to));
	KUNIT_EXPECT_FALSE(test, redirects(test, AT_LID, 0x00098000, &to));
}

/* Returns false once there is no such fault. */
static bool spoil(struct sa_path_rec *record, unsigned int fault, u16 lid, u8 lmc)
{
	switch (fault) {
	case 0:
		record->sgid.raw[between(0, 15)] ^= BIT(between(0, 7));
		return true;
	case 1:
		record->dgid.raw[between(0, 15)] ^= BIT(between(0, 7));
		return true;
	case 2:
		record->pkey ^= cpu_to_be16(BIT(between(0, 14)));
		return true;
	case 3:
		record->ib.slid = cpu_to_be16(one_in(2) ? lid - 1 : lid + (1 << lmc));
		return true;
	case 4:
		record->ib.dlid = cpu_to_be16(one_in(2) ? 0 : 0xc000 + one_in(2) * 0x3fff);
		return true;
	case 5:
		record->reversible = 0;
		return true;
	case 6:
		record->mtu = one_in(2) ? 0 : between(6, 63);
		return true;
	default:
		return false;
	}
}

static void test_path_records(struct kunit *test)
{
	for_each_seed(200) {
		struct sa_path_rec good = { .reversible = 1, .mtu = between(1, 5) }, bad;
		struct sa_path_rec want = { .pkey = cpu_to_be16(between(1, 0xffff)) };
		u8 lmc = between(0, 7), fault;
		u16 lid = between(1, 300) << lmc;

		any_bytes(&good.sgid, sizeof(good.sgid));
		any_bytes(&good.dgid, sizeof(good.dgid));
		want.sgid = good.sgid;
		want.dgid = good.dgid;
		/* Membership, the top bit, is the SA's to say. */
		good.pkey = want.pkey ^ cpu_to_be16(one_in(2) << 15);
		good.ib.slid = cpu_to_be16(lid + between(0, (1 << lmc) - 1));
		good.ib.dlid = cpu_to_be16(one_in(4) ? 0xbfff : between(1, 0xbfff));
		KUNIT_ASSERT_TRUE(test, mpath_record_usable(&good, &want, lid, lmc));

		for (fault = 0, bad = good; spoil(&bad, fault, lid, lmc); fault++, bad = good)
			KUNIT_ASSERT_FALSE_MSG(test, mpath_record_usable(&bad, &want, lid, lmc),
					       "%u", fault);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(test_table_shapes),
	KUNIT_CASE(test_status_and_kind),
	KUNIT_CASE(test_mutated_answers_stay_in_bounds),
	KUNIT_CASE(test_redirections),
	KUNIT_CASE(test_path_records),
	{}
};

static struct kunit_suite suite = {
	.name = "mpath_sa",
	.init = seeded_init,
	.exit = seeded_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
