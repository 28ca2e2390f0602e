// SPDX-License-Identifier: GPL-2.0-only
/* What a login shows of the target. */
#include "../login/signs.c"
#include "dialogue.h"

static const char *const lio[] = {
	"HeaderDigest=None|", "DataDigest=None|", "MaxConnections=1|", "TargetAlias=Array|",
	"TargetPortalGroupTag=1|", "InitialR2T=Yes|", "ImmediateData=Yes|",
	"MaxBurstLength=262144|", "FirstBurstLength=32768|", "DefaultTime2Wait=2|",
	"DefaultTime2Retain=20|", "MaxOutstandingR2T=1|", "DataPDUInOrder=Yes|",
	"DataSequenceInOrder=Yes|", "ErrorRecoveryLevel=0|", RDMA,
	"InitiatorRecvDataSegmentLength=512|", "TargetRecvDataSegmentLength=8192|",
};

static bool keys_are_lios(void)
{
	return login.params.signs & MPATH_SIGN_LIO_KEYS;
}

static void test_any_other_order_is_not_lios(struct kunit *test)
{
	unsigned int same = 0;
	static char text[512];

	for_each_seed(100) {
		unsigned int a = between(0, ARRAY_SIZE(lio) - 1), i;
		unsigned int b = one_in(8) ? a : between(0, ARRAY_SIZE(lio) - 1);

		text[0] = '\0';
		for (i = 0; i < ARRAY_SIZE(lio); i++)
			strcat(text, lio[i == a ? b : i == b ? a : i]);
		begin(test);
		ASSERT_STEP(test, answer(test, TO_FULL_FEATURE, text), DONE);
		KUNIT_ASSERT_EQ(test, keys_are_lios(), a == b);
		same += a == b;
	}
	KUNIT_EXPECT_GT(test, same, 0);
}

static void test_first_responses_with_chap(struct kunit *test)
{
	static const char *const others[] = {
		"", "AuthMethod=CHAP|", "TargetPortalGroupTag=1|AuthMethod=CHAP|",
		"TargetPortalGroupTag=1|TargetAlias=LIO Target|AuthMethod=CHAP|",
		"TargetAlias=a|TargetPortalGroupTag=1|AuthMethod=CHAP|",
		"AuthMethod=CHAP|TargetPortalGroupTag=1|", "TargetAlias=a|TargetPortalGroupTag=1|",
	};
	unsigned int i;

	target.ours = (struct iser_credentials){ "u", "s", 1 };
	for (i = 0; i < ARRAY_SIZE(others); i++) {
		begin(test);
		answer(test, SECURITY, others[i]);
		KUNIT_EXPECT_FALSE_MSG(test, keys_are_lios(), "%s", others[i]);
	}
	begin(test);
	answer(test, SECURITY, "AuthMethod=CHAP|TargetAlias=|TargetPortalGroupTag=1|");
	KUNIT_EXPECT_TRUE(test, keys_are_lios());
	begin_asking(test, TSIH, false);
	answer(test, SECURITY, "AuthMethod=CHAP|TargetPortalGroupTag=1|");
	KUNIT_EXPECT_TRUE(test, keys_are_lios());
}

static void test_a_later_response_can_refute(struct kunit *test)
{
	target.ours = (struct iser_credentials){ "u", "s", 1 };
	begin(test);
	ASSERT_STEP(test, answer(test, TO_OPERATIONAL,
				 "AuthMethod=None|TargetAlias=a|TargetPortalGroupTag=1|"), SEND);
	KUNIT_EXPECT_TRUE(test, keys_are_lios());
	ASSERT_STEP(test, answer(test, TO_FULL_FEATURE, RDMA "HeaderDigest=None|"), DONE);
	KUNIT_EXPECT_FALSE(test, keys_are_lios());
}

static void test_accepts(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, iser_accept_signs("\x80\0\0", 4, false), MPATH_SIGN_ISERT_ACCEPT);
	KUNIT_EXPECT_EQ(test, iser_accept_signs("\xc0\0\0", 4, false), MPATH_SIGN_ISER_ACCEPT);
	KUNIT_EXPECT_EQ(test, iser_accept_signs("\0\0\0", 4, false), 0);
	KUNIT_EXPECT_EQ(test, iser_accept_signs(exact(test, "\x80\0", 3), 3, false), 0);
	KUNIT_EXPECT_EQ(test, iser_accept_signs("\xc0\0\0", 4, true), MPATH_SIGN_ISER_ACCEPT);
	KUNIT_EXPECT_EQ(test, iser_accept_signs("\x80\0\0", 4, true), 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(test_any_other_order_is_not_lios),
	KUNIT_CASE(test_first_responses_with_chap),
	KUNIT_CASE(test_a_later_response_can_refute),
	KUNIT_CASE(test_accepts),
	{}
};

static struct kunit_suite suite = {
	.name = "mpath_iser_signs",
	.init = dialogue_init,
	.exit = seeded_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
