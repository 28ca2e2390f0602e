// SPDX-License-Identifier: GPL-2.0-only
/* What a target sends once we are logged in, sound or not. */
#include "bytes.h"

#define TAG		0x1234
#define TROUBLE		(-1)

static struct iser_numbers numbers;
static struct iser_message message;
static u8 pdu[HEADERS + 128];
static const u8 *copy;

/* Returns the event, or TROUBLE. Whatever the bytes are, what comes out is safe to use. */
static int decode_copy(struct kunit *test, const void *data, size_t len)
{
	const struct mpath_scsi_reply *reply = &message.reply;
	struct iser_numbers before = numbers;

	copy = data;
	memset(&message, 0xa5, sizeof(message));
	if (iser_decode(copy, len, &numbers, &message)) {
		KUNIT_ASSERT_MEMEQ(test, &numbers, &before, sizeof(before));
		return TROUBLE;
	}
	KUNIT_ASSERT_EQ(test, numbers.cmdsn, before.cmdsn);
	KUNIT_ASSERT_GE(test, (s32)(numbers.max_cmdsn - before.max_cmdsn), 0);
	if (reply->sense_len)
		KUNIT_ASSERT_TRUE(test, reply->sense >= copy + HEADERS &&
				  reply->sense + reply->sense_len <= copy + len);
	return message.event;
}

static int decode(struct kunit *test, size_t len)
{
	return decode_copy(test, exact(test, pdu, len), len);
}

static size_t make_response(u16 sense_len)
{
	u32 data_len = sense_len ? 2 + sense_len : 0;

	begin_pdu(pdu, 0x21, 0x80, TAG, data_len);
	put_unaligned_be16(sense_len, pdu + HEADERS);
	return HEADERS + data_len;
}

static void test_responses(struct kunit *test)
{
	for_each_seed(200) {
		static const u8 flags[] = { 0, 0x02, 0x04 };
		u32 sense_len = one_in(2) ? between(1, 96) : 0, residual = any32();
		size_t len = make_response(sense_len);
		u8 flag = flags[between(0, 2)], status = any32();

		pdu[BHS + 1] |= flag;
		pdu[BHS + 3] = status;
		put32(pdu, 44, residual);
		KUNIT_ASSERT_EQ(test, decode(test, len + between(0, 3)), ISER_RESPONSE);
		KUNIT_ASSERT_EQ(test, message.reply.tag, TAG);
		KUNIT_ASSERT_EQ(test, message.reply.kind, MPATH_SCSI_TO_COMMAND);
		KUNIT_ASSERT_FALSE(test, message.reply.failed);
		KUNIT_ASSERT_EQ(test, message.reply.status, status);
		KUNIT_ASSERT_EQ(test, message.reply.resid, flag == 0x02 ? residual : 0);
		KUNIT_ASSERT_EQ(test, message.reply.sense_len, sense_len);
		KUNIT_ASSERT_TRUE(test, !sense_len || message.reply.sense == copy + HEADERS + 2);

		pdu[BHS + 2] = between(1, 255);
		KUNIT_ASSERT_EQ(test, decode(test, len), ISER_RESPONSE);
		KUNIT_ASSERT_TRUE(test, message.reply.failed);
	}
}

static void test_lengths_that_do_not_fit(struct kunit *test)
{
	static const u32 data_lens[] = { 1, 2, 19, 21, 0x10014, 0xffffff, 0x1000014 };
	size_t cut, len = make_response(18);
	unsigned int i;

	for (cut = 0; cut < len; cut++)
		KUNIT_ASSERT_EQ_MSG(test, decode(test, cut), TROUBLE, "%zu", cut);
	for (i = 0; i < ARRAY_SIZE(data_lens); i++) {
		put32(pdu, 4, data_lens[i]);
		KUNIT_ASSERT_EQ_MSG(test, decode(test, len), TROUBLE, "%#x", data_lens[i]);
	}
	make_response(18);
	KUNIT_ASSERT_EQ(test, decode(test, len), ISER_RESPONSE);
	put_unaligned_be16(0xffff, pdu + HEADERS);
	KUNIT_EXPECT_EQ(test, decode(test, len), TROUBLE);
}

/* Data-In and R2T do not exist in iSER, and the login is over. */
static void test_every_opcode(struct kunit *test)
{
	unsigned int code;

	for (code = 0; code < 64; code++) {
		begin_pdu(pdu, code, 0x80, TAG, 0);
		KUNIT_ASSERT_EQ_MSG(test, decode(test, HEADERS),
				    code == 0x21 ? ISER_RESPONSE :
				    code == 0x22 ? ISER_FUNCTION_RESPONSE :
				    code == 0x32 ? ISER_NOTHING : TROUBLE, "%#x", code);
	}
	make_response(0);
	for (code = 0; code < 16; code++) {
		pdu[0] = code << 4;
		KUNIT_ASSERT_EQ(test, decode(test, HEADERS), code == 1 ? ISER_RESPONSE : TROUBLE);
	}
}

static void test_every_response_code_and_event(struct kunit *test)
{
	unsigned int code;

	for (code = 0; code <= U8_MAX; code++) {
		begin_pdu(pdu, 0x22, 0x80, TAG, 0);
		pdu[BHS + 2] = code;
		KUNIT_ASSERT_EQ(test, decode(test, HEADERS), ISER_FUNCTION_RESPONSE);
		KUNIT_ASSERT_EQ(test, message.reply.failed, code != 0);

		begin_pdu(pdu, 0x26, 0x80, ISER_LOGOUT_TAG, 0);
		pdu[BHS + 2] = code;
		KUNIT_ASSERT_EQ(test, decode(test, HEADERS), ISER_LOGGED_OUT);
		KUNIT_ASSERT_EQ(test, message.reply.failed, code != 0);

		begin_pdu(pdu, 0x32, 0x80, NONE, 0);
		pdu[BHS + 36] = code;
		KUNIT_ASSERT_EQ(test, decode(test, HEADERS),
				code == 1 || code == 4 ? ISER_LOGOUT_WANTED :
				code == 2 || code == 3 ? TROUBLE : ISER_NOTHING);
	}
}

static void test_nop_ins_and_rejects(struct kunit *test)
{
	static const struct {
		u8 opcode;
		u32 tag;
		int event;
	} rejected[] = {
		{ 0x01, TAG, TROUBLE }, { 0x05, TAG, TROUBLE }, { 0x46, ISER_LOGOUT_TAG, TROUBLE },
		{ 0x40, ISER_PROBE_TAG, ISER_PROBE_ANSWER }, { 0x40, NONE, ISER_NOTHING },
		{ 0x42, TAG, ISER_FUNCTION_RESPONSE },
	};
	unsigned int i;

	begin_pdu(pdu, 0x20, 0x80, ISER_LOGIN_TAG, 0);
	KUNIT_EXPECT_EQ(test, decode(test, HEADERS), TROUBLE);
	begin_pdu(pdu, 0x20, 0x80, NONE, 0);
	KUNIT_EXPECT_EQ(test, decode(test, HEADERS), ISER_PING);
	put32(pdu, 20, NONE);
	KUNIT_EXPECT_EQ(test, decode(test, HEADERS), ISER_NOTHING);

	for (i = 0; i < ARRAY_SIZE(rejected); i++) {
		begin_pdu(pdu + 48, rejected[i].opcode, 0x80, rejected[i].tag, 0);
		begin_pdu(pdu, 0x3f, 0x80, NONE, 47);
		KUNIT_ASSERT_EQ(test, decode(test, HEADERS + 47), TROUBLE);
		put32(pdu, 4, 48);
		KUNIT_ASSERT_EQ(test, decode(test, HEADERS + 48), rejected[i].event);
	}
	KUNIT_EXPECT_TRUE(test, message.reply.failed && message.reply.tag == TAG);
	KUNIT_EXPECT_EQ(test, message.reply.kind, MPATH_SCSI_TO_FUNCTION);
}

/* The model counts from 0 and never wraps. Replies overtake each other, and some are nonsense. */
static void test_numbers_across_the_wrap(struct kunit *test)
{
	for_each_seed(30) {
		u32 first_cmdsn = any_serial(), first_statsn = any_serial();
		int step, sent = 0, granted = 0, acknowledged = 0;

		numbers = (struct iser_numbers){ first_cmdsn, first_cmdsn - 1, first_statsn };
		for (step = 0; step < 30; step++) {
			int statsn = acknowledged + (int)between(0, 5) - 3;
			int limit = granted + (int)between(0, 6) - 3;
			int expected = one_in(6) ? limit + 1 : min(sent, limit);
			bool numbered = !one_in(4);

			begin_pdu(pdu, numbered ? 0x21 : 0x20, 0x80, numbered ? TAG : NONE, 0);
			put32(pdu, 24, first_statsn + statsn);
			put32(pdu, 28, first_cmdsn + expected);
			put32(pdu, 32, first_cmdsn + limit - 1);
			KUNIT_ASSERT_NE(test, decode(test, HEADERS), TROUBLE);
			if (numbered)
				acknowledged = max(acknowledged, statsn + 1);
			if (expected <= limit)
				granted = max(granted, limit);
			KUNIT_ASSERT_EQ(test, numbers.exp_statsn, first_statsn + acknowledged);
			KUNIT_ASSERT_EQ(test, iser_window(&numbers), granted - sent);

			sent += between(0, granted - sent);
			numbers.cmdsn = first_cmdsn + sent;
		}
	}
}

static void test_mutated_pdus(struct kunit *test)
{
	static const u8 opcodes[] = { 0x20, 0x21, 0x21, 0x22, 0x26, 0x32, 0x3f };
	unsigned int taken = 0;

	for_each_seed(1500) {
		size_t len = make_response(between(0, 60));
		const void *damaged;

		pdu[BHS] = opcodes[between(0, sizeof(opcodes) - 1)];
		damaged = mutated(test, pdu, &len);
		taken += decode_copy(test, damaged, len) != TROUBLE;
	}
	KUNIT_EXPECT_GT(test, taken, 250);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(test_responses),
	KUNIT_CASE(test_lengths_that_do_not_fit),
	KUNIT_CASE(test_every_opcode),
	KUNIT_CASE(test_every_response_code_and_event),
	KUNIT_CASE(test_nop_ins_and_rejects),
	KUNIT_CASE(test_numbers_across_the_wrap),
	KUNIT_CASE(test_mutated_pdus),
	{}
};

static struct kunit_suite suite = {
	.name = "mpath_iser_decode",
	.init = seeded_init,
	.exit = seeded_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
