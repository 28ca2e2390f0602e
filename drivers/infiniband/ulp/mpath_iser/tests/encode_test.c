// SPDX-License-Identifier: GPL-2.0-only
/* What we send once logged in, byte for byte. */
#include "../wire/pdu.c"
#include "bytes.h"

static struct iser_numbers numbers;
static struct mpath_scsi_request request;
static u8 want[HEADERS], cdb[16];

static void any_request(struct kunit *test)
{
	numbers = (struct iser_numbers){ any_serial(), any_serial(), any_serial() };
	any_bytes(cdb, sizeof(cdb));
	request = (struct mpath_scsi_request){
		.tag = any32() >> 1,
		.lun = between(0, 0xffff),
		.cdb_len = between(6, 16),
		.dir = DMA_NONE,
	};
	request.cdb = exact(test, cdb, request.cdb_len);
}

/* Just enough, and dirty. */
static void *room_for(struct kunit *test, unsigned int pdus)
{
	static u8 dirt[MPATH_SCSI_MAX_SENDS * HEADERS];

	return exact(test, memset(dirt, 0xa5, sizeof(dirt)), pdus * HEADERS);
}

static void want_pdu(u8 opcode, u8 flags, u32 tag, u32 data_len)
{
	begin_pdu(want, opcode, flags, tag, data_len);
	put32(want, 24, numbers.cmdsn);
	put32(want, 28, numbers.exp_statsn);
}

static void want_command(u8 flags, u32 immediate)
{
	want_pdu(0x01, flags | 0x01, request.tag, immediate);
	put32(want, 8, request.lun << 16);
	put32(want, 20, request.len);
	memcpy(want + BHS + 32, cdb, request.cdb_len);
}

static void test_commands(struct kunit *test)
{
	for_each_seed(150) {
		bool writes = one_in(2);
		void *got = room_for(test, 1);

		any_request(test);
		if (one_in(3)) {
			want_command(0x80, 0);
		} else {
			request.dir = writes ? DMA_TO_DEVICE : DMA_FROM_DEVICE;
			request.len = between(1, SZ_1M);
			request.addr = any64();
			request.rkey = any32();
			want_command(writes ? 0xa0 : 0xc0, 0);
			want[0] |= writes ? 0x08 : 0x04;
			put_unaligned_be32(request.rkey, want + (writes ? 4 : 16));
			put_unaligned_be64(request.addr, want + (writes ? 8 : 20));
		}
		iser_encode(&request, &numbers, any32(), got);
		KUNIT_ASSERT_MEMEQ(test, got, want, HEADERS);
	}
}

static void test_pdus_cover_the_data_exactly(struct kunit *test)
{
	for_each_seed(300) {
		u32 imm_len = one_in(2) ? SZ_4K * between(1, 2) : between(512, MPATH_SCSI_MAX_IMM);
		u32 last = one_in(3) ? imm_len : one_in(3) ? 1 : between(1, imm_len);
		unsigned int i, pdus = between(1, MPATH_SCSI_MAX_SENDS);
		u8 *got = room_for(test, pdus);

		any_request(test);
		request.dir = DMA_TO_DEVICE;
		request.imm_len = imm_len;
		request.len = (pdus - 1) * imm_len + last;
		iser_encode(&request, &numbers, 0, (struct iser_pdu *)got);

		want_command(pdus == 1 ? 0xa0 : 0x20, pdus == 1 ? last : imm_len);
		KUNIT_ASSERT_MEMEQ(test, got, want, HEADERS);
		for (i = 1; i < pdus; i++) {
			bool final = i == pdus - 1;

			begin_pdu(want, 0x05, final ? 0x80 : 0, request.tag,
				  final ? last : imm_len);
			put32(want, 20, NONE);
			put32(want, 28, numbers.exp_statsn);
			put32(want, 36, i - 1);
			put32(want, 40, i * imm_len);
			KUNIT_ASSERT_MEMEQ(test, got + i * HEADERS, want, HEADERS);
		}
	}
}

static void test_task_management(struct kunit *test)
{
	for_each_seed(50) {
		void *got = room_for(test, 1);
		u32 task_cmdsn = any_serial();
		bool aborts = one_in(2);

		any_request(test);
		request.function = aborts ? MPATH_SCSI_ABORT_TASK : MPATH_SCSI_LUN_RESET;
		request.task_tag = any32() >> 1;
		want_pdu(0x42, aborts ? 0x81 : 0x85, request.tag, 0);
		put32(want, 8, request.lun << 16);
		put_unaligned(aborts ? request.task_tag : NONE, (u32 *)(want + BHS + 20));
		put32(want, 32, aborts ? task_cmdsn : 0);
		iser_encode(&request, &numbers, task_cmdsn, got);
		KUNIT_ASSERT_MEMEQ(test, got, want, HEADERS);
	}
}

/* Whatever its number, a probe's tag is no request's, and its answer is known for one. */
static void test_probes(struct kunit *test)
{
	struct iser_message message;

	for_each_seed(100) {
		struct iser_pdu *got = room_for(test, 1);
		u32 tag;

		any_request(test);
		iser_encode_probe(any_serial(), &numbers, got);
		tag = iser_tag_of(&got->hdr);
		KUNIT_ASSERT_TRUE(test, tag & MPATH_SCSI_CONTROL_TAG && tag != NONE);
		want_pdu(0x40, 0x80, tag, 0);
		put32(want, 20, NONE);
		KUNIT_ASSERT_MEMEQ(test, got, want, HEADERS);

		want[BHS] = 0x20;
		KUNIT_ASSERT_NULL(test, iser_decode(want, HEADERS, &numbers, &message));
		KUNIT_ASSERT_EQ(test, message.event, ISER_PROBE_ANSWER);
	}
}

static void test_pong_and_logout(struct kunit *test)
{
	void *got = room_for(test, 1);
	struct iser_pdu ping;

	any_request(test);
	any_bytes(&ping, sizeof(ping));
	want_pdu(0x40, 0x80, NONE, 0);
	memcpy(want + BHS + 8, (u8 *)&ping + BHS + 8, 8);
	put32(want, 20, get32((u8 *)&ping, 20));
	iser_encode_pong(&ping, &numbers, got);
	KUNIT_EXPECT_MEMEQ(test, got, want, HEADERS);

	want_pdu(0x46, 0x80, ISER_LOGOUT_TAG, 0);
	iser_encode_logout(&numbers, got);
	KUNIT_EXPECT_MEMEQ(test, got, want, HEADERS);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(test_commands),
	KUNIT_CASE(test_pdus_cover_the_data_exactly),
	KUNIT_CASE(test_task_management),
	KUNIT_CASE(test_probes),
	KUNIT_CASE(test_pong_and_logout),
	{}
};

static struct kunit_suite suite = {
	.name = "mpath_iser_encode",
	.init = seeded_init,
	.exit = seeded_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
