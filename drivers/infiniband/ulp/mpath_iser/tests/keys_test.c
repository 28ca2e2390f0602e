// SPDX-License-Identifier: GPL-2.0-only
/* The negotiation of operational keys. */
#include "../login/keys.c"
#include "dialogue.h"

static char text[8192];

static enum iser_login_step log_in_with(struct kunit *test, const char *answers)
{
	begin(test);
	return answer(test, TO_FULL_FEATURE, answers);
}

static void test_our_offer(struct kunit *test)
{
	static const char *const offers[][2] = {
		{ "RDMAExtensions", "Yes" }, { "HeaderDigest", "None" }, { "DataDigest", "None" },
		{ "ErrorRecoveryLevel", "0" }, { "MaxConnections", "1" }, { "InitialR2T", "No" },
		{ "ImmediateData", "Yes" }, { "DefaultTime2Retain", "20" },
		{ "InitiatorRecvDataSegmentLength", "512" },
	};
	unsigned int i;

	begin(test);
	for (i = 0; i < ARRAY_SIZE(offers); i++)
		KUNIT_EXPECT_STREQ(test, said(offers[i][0]), offers[i][1]);
}

static u32 any_length(void)
{
	return one_in(2) ? 512 << between(0, 9) : between(512, 70000);
}

/* We never send more than either side allows, and do use what both allow. */
static void test_unasked_data_keeps_to_the_params(struct kunit *test)
{
	for_each_seed(60) {
		u32 burst = any_length(), segment = any_length(), imm_len;
		bool immediate = !one_in(4), initial_r2t = one_in(3);

		sprintf(text, one_in(2) ?
			RDMA "FirstBurstLength=%u|TargetRecvDataSegmentLength=0x%x|" :
			"FirstBurstLength=0X%X|TargetRecvDataSegmentLength=0%u|" RDMA,
			burst, segment);
		strcat(text, immediate ? "ImmediateData=Yes|" : "ImmediateData=No|");
		strcat(text, initial_r2t ? "InitialR2T=Yes|" : "InitialR2T=No|");
		ASSERT_STEP(test, log_in_with(test, text), DONE);

		imm_len = immediate ? min3(burst, segment, 8192U) : 0;
		KUNIT_ASSERT_EQ(test, login.params.imm_len, imm_len);
		KUNIT_ASSERT_EQ(test, login.params.burst,
				initial_r2t || imm_len % 4096 ? imm_len : min(burst, 4 * imm_len));
	}
}

static void test_silence_grants_nothing(struct kunit *test)
{
	ASSERT_STEP(test, log_in_with(test, RDMA), DONE);
	KUNIT_EXPECT_TRUE(test,
			  !login.params.imm_len && !login.params.burst && !login.params.signs);
	KUNIT_EXPECT_EQ(test, login.params.portal_group, -1);
	ASSERT_STEP(test, log_in_with(test, RDMA "ImmediateData=Reject|InitialR2T=No|"), DONE);
	KUNIT_EXPECT_EQ(test, login.params.burst, 0);
	ASSERT_STEP(test, log_in_with(test, RDMA "ImmediateData=Yes|FirstBurstLength=Irrelevant|"),
		    DONE);
	KUNIT_EXPECT_EQ(test, login.params.burst, 512);

	ASSERT_STEP(test, log_in_with(test, ""), REFUSED);
	ASSERT_STEP(test, log_in_with(test, "RDMAExtensions=No|"), REFUSED);
	ASSERT_STEP(test, log_in_with(test, "RDMAExtensions=NotUnderstood|"), REFUSED);
	assert_mentions(test, login.why.text, "iSER");
	KUNIT_EXPECT_STREQ(test, login.why.code, "no-iser");
}

static void test_declarations(struct kunit *test)
{
	ASSERT_STEP(test, log_in_with(test, RDMA "MaxOutstandingUnexpectedPDUs=3|"), DONE);
	KUNIT_EXPECT_EQ(test, login.params.unexpected, 3);
	log_in_with(test, "TargetPortalGroupTag=65535|TargetAlias=LIO Target|");
	KUNIT_EXPECT_EQ(test, login.params.portal_group, 65535);
	KUNIT_EXPECT_EQ(test, login.params.signs, MPATH_SIGN_LIO_ALIAS);
	log_in_with(test, "TargetPortalGroupTag=65536|TargetAlias=LIO Target2|");
	KUNIT_EXPECT_EQ(test, login.params.portal_group, -1);
	KUNIT_EXPECT_EQ(test, login.params.signs, 0);
}

static void test_bad_text(struct kunit *test)
{
	static const char *const bad[][2] = {
		{ "ImmediateData=Yes", "cut short" },
		{ "ImmediateData|", "KEY=VALUE" },
		{ "=Yes|", "KEY=VALUE" },
		{ "A\nB=1|", "KEY=VALUE" },
		{ "X-34567890123456789012345678901234567890123456789012345678901234=1|",
		  "KEY=VALUE" },
		{ RDMA, "twice" },
		{ "ImmediateData=yes|", "ImmediateData" },
		{ "InitialR2T=|", "InitialR2T" },
		{ "InitialR2T=\n\033[2J|", "InitialR2T" },
		{ "HeaderDigest=CRC32C|", "HeaderDigest" },
		{ "FirstBurstLength=511|", "FirstBurstLength" },
		{ "FirstBurstLength=-512|", "FirstBurstLength" },
		{ "FirstBurstLength=4294967808|", "FirstBurstLength" },
		{ "FirstBurstLength=0x|", "FirstBurstLength" },
		{ "TargetRecvDataSegmentLength=0|", "TargetRecvDataSegmentLength" },
	};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(bad); i++) {
		sprintf(text, RDMA "%s", bad[i][0]);
		KUNIT_ASSERT_EQ_MSG(test, log_in_with(test, text), ISER_LOGIN_FAILED, "%s", text);
		assert_mentions(test, login.why.text, bad[i][1]);
	}
}

static void test_proposals_are_answered_and_answers_are_not(struct kunit *test)
{
	static const char pairs[] = RDMA "X-a.b=1|OFMarker=Yes|InitialR2Tx=No|X-c=NotUnderstood|";
	static const char want[] = "X-a.b=NotUnderstood\0OFMarker=No\0InitialR2Tx=NotUnderstood";

	begin(test);
	sprintf(text, "%sMaxRecvDataSegmentLength=512|TargetAlias=a|", pairs);
	ASSERT_STEP(test, answer(test, OPERATIONAL, text), SEND);
	KUNIT_ASSERT_EQ(test, get32(request(), 4), sizeof(want));
	KUNIT_EXPECT_MEMEQ(test, request() + HEADERS, want, sizeof(want));
	ASSERT_STEP(test, answer(test, TO_FULL_FEATURE, RDMA), FAILED);
}

static void test_keys_that_the_target_offers_first(struct kunit *test)
{
	target.ours.secret_len = 12;
	begin(test);
	sprintf(text, "ErrorRecoveryLevel=2|FirstBurstLength=1024|DataDigest=CRC32C,None|");
	ASSERT_STEP(test, answer(test, TO_OPERATIONAL, text), SEND);
	KUNIT_EXPECT_STREQ(test, said("ErrorRecoveryLevel"), "0");
	KUNIT_EXPECT_STREQ(test, said("FirstBurstLength"), "1024");
	KUNIT_EXPECT_STREQ(test, said("DataDigest"), "None");
	ASSERT_STEP(test, answer(test, TO_FULL_FEATURE, RDMA "ImmediateData=Yes|"), DONE);
	KUNIT_EXPECT_EQ(test, login.params.imm_len, 1024);
}

/* Each answer takes 16 bytes, so 512 fill a request. */
static void test_more_proposals_than_fit(struct kunit *test)
{
	unsigned int i, count;

	for (count = 512; count <= 513; count++) {
		for (i = 0; i < count; i++)
			strscpy(text + 4 * i, "X=1|", 5);
		begin(test);
		KUNIT_ASSERT_EQ(test, answer(test, OPERATIONAL, text),
				count <= 512 ? ISER_LOGIN_SEND : ISER_LOGIN_FAILED);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(test_our_offer),
	KUNIT_CASE(test_unasked_data_keeps_to_the_params),
	KUNIT_CASE(test_silence_grants_nothing),
	KUNIT_CASE(test_declarations),
	KUNIT_CASE(test_bad_text),
	KUNIT_CASE(test_proposals_are_answered_and_answers_are_not),
	KUNIT_CASE(test_keys_that_the_target_offers_first),
	KUNIT_CASE(test_more_proposals_than_fit),
	{}
};

static struct kunit_suite suite = {
	.name = "mpath_iser_keys",
	.init = dialogue_init,
	.exit = seeded_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
