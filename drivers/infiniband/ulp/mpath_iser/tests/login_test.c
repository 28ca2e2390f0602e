// SPDX-License-Identifier: GPL-2.0-only
/* A login's stages and statuses, and the logins that only ask about a session. */
#include "../login/login.c"
#include "dialogue.h"

#define PARAMS RDMA "ImmediateData=Yes|FirstBurstLength=4096|TargetAlias=LIO Target|"
#define ZEROES "00000000000000000000000000000000"

static void test_one_exchange_will_do(struct kunit *test)
{
	for_each_seed(6) {
		u32 counted = one_in(2);

		begin(test);
		KUNIT_ASSERT_EQ(test, request_flags(), TO_FULL_FEATURE);
		KUNIT_ASSERT_STREQ(test, said("InitiatorName"), "iqn.i");
		KUNIT_ASSERT_STREQ(test, said("TargetName"), "iqn.t");
		KUNIT_ASSERT_STREQ(test, said("SessionType"), "Normal");
		compose(TO_FULL_FEATURE, PARAMS, strlen(PARAMS));
		put32(response, 28, cmdsn + counted);
		ASSERT_STEP(test, deliver(test), DONE);
		KUNIT_ASSERT_EQ(test, login.tsih, TSIH);
		KUNIT_ASSERT_EQ(test, login.numbers.cmdsn, cmdsn);
		KUNIT_ASSERT_EQ(test, login.numbers.max_cmdsn, cmdsn + 9);
		KUNIT_ASSERT_EQ(test, login.numbers.exp_statsn, statsn + 1);
	}
}

/* COMSTAR stays in the stage if it has countered an offer, and then has nothing to add. */
static void test_a_target_that_wants_a_second_request(struct kunit *test)
{
	begin(test);
	ASSERT_STEP(test, answer(test, OPERATIONAL, "TargetAlias=a|TargetPortalGroupTag=1|" RDMA
				 "ImmediateData=No|InitialR2T=Yes|MaxRecvDataSegmentLength=32768|"),
		    SEND);
	KUNIT_ASSERT_EQ(test, request_flags(), TO_FULL_FEATURE);
	KUNIT_ASSERT_EQ(test, login.out.len, 0);
	ASSERT_STEP(test, answer(test, TO_FULL_FEATURE, ""), DONE);
	KUNIT_ASSERT_EQ(test, login.params.imm_len, 0);
}

static void test_text_continues_at_any_byte(struct kunit *test)
{
	for_each_seed(20) {
		unsigned int pieces = between(1, 4);
		const char *text = PARAMS;
		size_t len;

		begin(test);
		for (; pieces--; text += len) {
			len = between(0, strlen(text));
			compose(OPERATIONAL | CONTINUES, text, len);
			ASSERT_STEP(test, deliver(test), SEND);
			KUNIT_ASSERT_EQ(test, request_flags(), OPERATIONAL);
			KUNIT_ASSERT_EQ(test, get32(request(), 4), 0);
		}
		ASSERT_STEP(test, answer(test, OPERATIONAL, text), SEND);
		KUNIT_ASSERT_EQ(test, request_flags(), TO_FULL_FEATURE);
		ASSERT_STEP(test, answer(test, TO_FULL_FEATURE, ""), DONE);
		KUNIT_ASSERT_EQ(test, login.params.signs, MPATH_SIGN_LIO_ALIAS);
		KUNIT_ASSERT_EQ(test, login.params.imm_len, 4096);
	}
}

static void test_a_login_is_bounded(struct kunit *test)
{
	static char text[8193];
	unsigned int rounds;

	for_each_seed(2) {
		u8 flags = seeded.seed ? OPERATIONAL | CONTINUES : OPERATIONAL;

		begin(test);
		for (rounds = 0; rounds < 100; rounds++)
			if (answer(test, flags, "") != ISER_LOGIN_SEND)
				break;
		assert_mentions(test, login.why.text, "does not come to an end");
	}

	/* The text may fill its buffer, in one piece or two, and no more. */
	memset(text, '|', sizeof(text));
	memcpy(text, RDMA, strlen(RDMA));
	for_each_seed(4) {
		size_t first = seeded.seed & 2 ? 5000 : 0, excess = seeded.seed & 1;

		begin(test);
		compose(OPERATIONAL | CONTINUES, text, first);
		ASSERT_STEP(test, deliver(test), SEND);
		compose(TO_FULL_FEATURE, text + first, 8192 + excess - first);
		KUNIT_ASSERT_EQ(test, deliver(test), excess ? ISER_LOGIN_FAILED : ISER_LOGIN_DONE);
	}
}

static void test_every_flag_byte(struct kunit *test)
{
	unsigned int flags;

	begin(test);
	mark();
	for (flags = 0; flags <= U8_MAX; flags++) {
		enum iser_login_step want = ISER_LOGIN_FAILED;

		if ((flags & 0xcf) == TO_FULL_FEATURE)
			want = ISER_LOGIN_DONE;
		else if ((flags & 0x8c) == OPERATIONAL)
			want = ISER_LOGIN_SEND;
		back_to_mark();
		compose(TO_FULL_FEATURE, RDMA, strlen(RDMA));
		response[BHS + 1] = flags;
		KUNIT_ASSERT_EQ_MSG(test, deliver(test), want, "%#x", flags);
	}
}

static void test_responses_that_are_not_ours(struct kunit *test)
{
	/* iSER's opcode and iSCSI's, the version, both lengths, the ISID and the tag. */
	static const u8 vital[] = {
		0, BHS, BHS + 3, BHS + 4, BHS + 5, BHS + 8, BHS + 13, BHS + 16, BHS + 19,
	};
	size_t i;

	begin(test);
	mark();
	for (i = 0; i < sizeof(vital); i++) {
		back_to_mark();
		compose(TO_FULL_FEATURE, RDMA, strlen(RDMA));
		response[vital[i]] ^= 0x10;
		ASSERT_STEP(test, deliver(test), FAILED);
	}
	for (i = 0; i < HEADERS + strlen(RDMA); i++) {
		back_to_mark();
		compose(TO_FULL_FEATURE, RDMA, strlen(RDMA));
		response_len = i;
		ASSERT_STEP(test, deliver(test), FAILED);
	}
	begin(test);
	compose(TO_FULL_FEATURE, RDMA, strlen(RDMA));
	put_unaligned_be16(0, response + BHS + 14);
	ASSERT_STEP(test, deliver(test), FAILED);
}

static enum iser_login_step meaning(u16 status, bool asks)
{
	if (status == 0x0301 || (status >= 0x0201 && status <= 0x0205))
		return ISER_LOGIN_REFUSED;
	if (status >> 8 != 2)
		return ISER_LOGIN_FAILED;
	if (!asks)
		return ISER_LOGIN_REFUSED;
	return status == 0x0206 ? ISER_LOGIN_PRESENT :
	       status == 0x020a ? ISER_LOGIN_ABSENT : ISER_LOGIN_UNCLEAR;
}

static void test_every_status(struct kunit *test)
{
	static const struct {
		u16 status;
		const char *word, *code;
	} causes[] = {
		{ 0x0201, "requires CHAP", "chap" }, { 0x0202, "initiator", "initiator" },
		{ 0x0203, "no target", "no-target" }, { 0x0204, "removed", "removed" },
		{ 0x0205, "version", "" }, { 0x0207, "0207", "" },
		{ 0x0301, "no target", "no-target" }, { 0x0302, "resources", "" },
	};
	unsigned int i;

	for_each_seed(2 * 3 * 16) {
		u16 status = (1 + seeded.seed / 32) << 8 | seeded.seed / 2 % 16;
		bool asks = seeded.seed % 2;

		begin_asking(test, asks ? TSIH : 0, false);
		KUNIT_ASSERT_EQ_MSG(test, refuse(test, status, ""), meaning(status, asks), "%04x",
				    status);
	}
	for (i = 0; i < ARRAY_SIZE(causes); i++) {
		begin(test);
		refuse(test, causes[i].status, "");
		assert_mentions(test, login.why.text, causes[i].word);
		KUNIT_EXPECT_STREQ(test, login.why.code, causes[i].code);
	}
}

static void test_redirects(struct kunit *test)
{
	static const char *const redirects[][2] = {
		{ "TargetAddress=192.0.2.7:860,1|", "192.0.2.7:860" },
		{ "A=b|TargetAddress=192.0.2.7,1|", "192.0.2.7:3260" },
		{ "TargetAddress=192.0.2.7|||", "192.0.2.7:3260" },
		{ "TargetAddress=[2001:db8::7]:860,65535|", "[2001:db8::7]:860" },
		{ "TargetAddress=[2001:db8::7]|", "[2001:db8::7]:3260" },
		{ "TargetAddress=storage.example:3260,1|" },
		{ "TargetAddress=0.0.0.0|" },
		{ "TargetAddress=192.0.2.7:65536|" },
		{ "TargetAddress=\n\033|" },
		{ "TargetAddress=|" },
		{ "TargetAddress=192.0.2.7:" ZEROES ZEROES "860|" },
	};
	char where[64];
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(redirects); i++) {
		begin(test);
		KUNIT_ASSERT_EQ_MSG(test, refuse(test, 0x0101 + i % 2, redirects[i][0]),
				    redirects[i][1] ? ISER_LOGIN_REDIRECTED : ISER_LOGIN_REFUSED,
				    "%s", redirects[i][0]);
		snprintf(where, sizeof(where), "%pISpc", &login.redirect);
		if (redirects[i][1])
			KUNIT_EXPECT_STREQ(test, where, redirects[i][1]);
	}
	begin(test);
	ASSERT_STEP(test, refuse(test, 0x0101, "TargetAddress=192.0.2.7"), FAILED);
}

/* It must never become a session, whatever the target does. */
static void test_a_question_goes_no_further(struct kunit *test)
{
	begin_asking(test, TSIH, false);
	KUNIT_EXPECT_EQ(test, request_flags(), OPERATIONAL);
	KUNIT_EXPECT_STREQ(test, said("RDMAExtensions"), "(none)");
	ASSERT_STEP(test, answer(test, OPERATIONAL, RDMA), UNCLEAR);
	begin_asking(test, TSIH, false);
	ASSERT_STEP(test, answer(test, TO_FULL_FEATURE, RDMA), FAILED);

	begin_asking(test, TSIH, true);
	KUNIT_EXPECT_EQ(test, request_flags(), TO_OPERATIONAL);
	KUNIT_EXPECT_STREQ(test, said("AuthMethod"), "None");
	ASSERT_STEP(test, answer(test, TO_OPERATIONAL, "AuthMethod=None|"), SEND);
	KUNIT_EXPECT_EQ(test, request_flags(), OPERATIONAL);
	ASSERT_STEP(test, refuse(test, 0x0206, ""), PRESENT);
}

static void test_hanging_up(struct kunit *test)
{
	begin(test);
	ASSERT_STEP(test, iser_login_hung_up(&login), REFUSED);
	assert_mentions(test, login.why.text, "gave no reason");
	KUNIT_EXPECT_STREQ(test, login.why.code, "");

	/* Only LIO's first answer shows that it has found the session. */
	begin_asking(test, TSIH, false);
	ASSERT_STEP(test, answer(test, OPERATIONAL | CONTINUES, ""), SEND);
	ASSERT_STEP(test, iser_login_hung_up(&login), UNANSWERED);
	begin_asking(test, TSIH, true);
	ASSERT_STEP(test, iser_login_hung_up(&login), UNANSWERED);
	begin_asking(test, TSIH, true);
	ASSERT_STEP(test, answer(test, TO_OPERATIONAL, "AuthMethod=None|"), SEND);
	ASSERT_STEP(test, iser_login_hung_up(&login), PRESENT);
}

#define LIO "MaxConnections=1|TargetAlias=LIO Target|TargetPortalGroupTag=1|"

/* Only LIO, and only while it waits for a request, is sent one to refuse. */
static void test_abandoning(struct kunit *test)
{
	begin(test);
	ASSERT_STEP(test, answer(test, TO_FULL_FEATURE, LIO), REFUSED);
	KUNIT_EXPECT_FALSE(test, iser_login_abandon(&login));
	begin(test);
	ASSERT_STEP(test, answer(test, OPERATIONAL, LIO), SEND);
	ASSERT_STEP(test, refuse(test, 0x0200, ""), REFUSED);
	KUNIT_EXPECT_FALSE(test, iser_login_abandon(&login));
	begin(test);
	ASSERT_STEP(test, answer(test, OPERATIONAL, "TargetAlias=LIO Target|InitialR2T=Perhaps|"),
		    FAILED);
	KUNIT_EXPECT_TRUE(test, login.expected && !iser_login_abandon(&login));

	begin(test);
	ASSERT_STEP(test, answer(test, OPERATIONAL, LIO "InitialR2T=Perhaps|"), FAILED);
	KUNIT_EXPECT_TRUE(test, iser_login_abandon(&login));
	check_request(test, statsn + 1);
	KUNIT_EXPECT_EQ(test, request_flags(), OPERATIONAL);
	KUNIT_EXPECT_TRUE(test, get32(request(), 4) &&
			  !memchr(request() + HEADERS, '=', get32(request(), 4)));
}

#define SEGMENTS "InitiatorRecvDataSegmentLength=262144|TargetRecvDataSegmentLength=8192|"

/* LIO accepts it if the session's connection has just closed, and then waits for more. */
static void test_abandoning_an_accepted_question(struct kunit *test)
{
	static const struct {
		const char *text;
		unsigned int accept;
		bool is_lio;
	} answers[] = {
		{ "TargetPortalGroupTag=1|" SEGMENTS, MPATH_SIGN_ISERT_ACCEPT, true },
		{ "TargetPortalGroupTag=1|" SEGMENTS, MPATH_SIGN_ISER_ACCEPT, true },
		{ "TargetPortalGroupTag=1|" SEGMENTS, 0 },
		{ "TargetPortalGroupTag=1|", MPATH_SIGN_ISER_ACCEPT },
		{ SEGMENTS "TargetPortalGroupTag=1|", MPATH_SIGN_ISER_ACCEPT },
	};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(answers); i++) {
		begin_asking(test, TSIH, false);
		login.params.signs = answers[i].accept;
		ASSERT_STEP(test, answer(test, OPERATIONAL, answers[i].text), UNCLEAR);
		KUNIT_EXPECT_EQ_MSG(test, iser_login_abandon(&login), answers[i].is_lio, "%u", i);
	}
}

static void test_mutated_responses(struct kunit *test)
{
	unsigned int done = 0;

	begin(test);
	mark();
	for_each_seed(200) {
		const void *damaged;

		back_to_mark();
		compose(one_in(3) ? OPERATIONAL : TO_FULL_FEATURE, PARAMS, strlen(PARAMS));
		damaged = mutated(test, response, &response_len);
		if (deliver_copy(test, damaged, response_len) != ISER_LOGIN_DONE)
			continue;
		done++;
		KUNIT_ASSERT_TRUE(test, login.tsih && login.params.imm_len <= MPATH_SCSI_MAX_IMM);
	}
	KUNIT_EXPECT_GT(test, done, 10);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(test_one_exchange_will_do),
	KUNIT_CASE(test_a_target_that_wants_a_second_request),
	KUNIT_CASE(test_text_continues_at_any_byte),
	KUNIT_CASE(test_a_login_is_bounded),
	KUNIT_CASE(test_every_flag_byte),
	KUNIT_CASE(test_responses_that_are_not_ours),
	KUNIT_CASE(test_every_status),
	KUNIT_CASE(test_redirects),
	KUNIT_CASE(test_a_question_goes_no_further),
	KUNIT_CASE(test_hanging_up),
	KUNIT_CASE(test_abandoning),
	KUNIT_CASE(test_abandoning_an_accepted_question),
	KUNIT_CASE(test_mutated_responses),
	{}
};

static struct kunit_suite suite = {
	.name = "mpath_iser_login",
	.init = dialogue_init,
	.exit = seeded_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
