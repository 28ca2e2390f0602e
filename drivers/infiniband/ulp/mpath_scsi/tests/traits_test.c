// SPDX-License-Identifier: GPL-2.0-only
/* The table of targets, over every set of signs. */
#include <kunit/test.h>
#include <scsi/ib_mpath_scsi.h>

#include "../spc/spc.h"

#define LIKE_LIO (MPATH_SIGN_LIO_KEYS | MPATH_SIGN_LIO_ALIAS | MPATH_SIGN_ISERT_ACCEPT)

static bool is_trusted(const struct mpath_scsi_traits *traits)
{
	return !traits->objection || traits->keeps_cm_id || traits->reinstates ||
	       traits->misses_hang_up;
}

static void test_known_targets(struct kunit *test)
{
	static const struct {
		const char *name;
		unsigned int signs;
		bool armed, proves;
	} known[] = {
		{ "LIO iSER", LIKE_LIO, true, true },
		{ "LIO iSER, renamed", LIKE_LIO & ~MPATH_SIGN_LIO_ALIAS, true, true },
		{ "LIO iSER, renamed, with our keys kept",
		  MPATH_SIGN_LIO_KEYS | MPATH_SIGN_ISER_ACCEPT, true, true },
		{ "LIO SRP", MPATH_SIGN_SRPT_ACCEPT | MPATH_SIGN_LIO_PORT, true, true },
		{ "LIO SRP, on RoCE or pass-through",
		  MPATH_SIGN_SRPT_ACCEPT | MPATH_SIGN_LIO_CREDITS | MPATH_SIGN_LIO_REFUSAL,
		  true, true },
		{ "SCST SRP", MPATH_SIGN_SRPT_ACCEPT | MPATH_SIGN_SCST, true, true },
		{ "SCST behind another SRP driver", MPATH_SIGN_SCST },
		{ "SCST iSER", MPATH_SIGN_ISER | MPATH_SIGN_SCST, false, true },
		{ "SCST iSER, with LIO's alias",
		  MPATH_SIGN_ISER | MPATH_SIGN_SCST | MPATH_SIGN_LIO_ALIAS, false, true },
		{ "tgt", MPATH_SIGN_ISER | MPATH_SIGN_TGT, true, true },
		{ "an SRP array", MPATH_SIGN_SRPT_ACCEPT | MPATH_SIGN_LIO_REFUSAL },
		{ "any other", 0 },
	};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(known); i++) {
		const struct mpath_scsi_traits *traits = mpath_scsi_traits(known[i].signs);

		KUNIT_EXPECT_EQ_MSG(test, !traits->objection, known[i].armed, "%s", known[i].name);
		KUNIT_EXPECT_EQ_MSG(test, traits->keeps_cm_id || traits->reinstates,
				    known[i].proves, "%s", known[i].name);
		KUNIT_EXPECT_STREQ(test, traits->objection_code ?: "",
				   str_has_prefix(known[i].name, "SCST iSER") ? "crashes" : "");
	}
}

/* The port's name is the exception: it holds the GUID of this very port. */
static void test_one_sign_is_a_guess(struct kunit *test)
{
	unsigned int sign;

	for (sign = 1; sign < MPATH_SIGNS; sign <<= 1)
		KUNIT_EXPECT_EQ_MSG(test, is_trusted(mpath_scsi_traits(sign)),
				    sign == MPATH_SIGN_LIO_PORT, "sign %#x", sign);
}

/* An alias can be set on any target, and so never stands in for LIO's order of keys. */
static void test_only_lio_gets_its_messages(struct kunit *test)
{
	unsigned int signs;

	for (signs = 0; signs <= MPATH_SIGNS; signs++) {
		const struct mpath_scsi_traits *traits = mpath_scsi_traits(signs);

		if (!(signs & MPATH_SIGN_LIO_KEYS))
			KUNIT_ASSERT_FALSE(test, traits->misses_hang_up || traits->reinstates);
		if (!(signs & (MPATH_SIGN_LIO_KEYS | MPATH_SIGN_LIO_PORT | MPATH_SIGN_LIO_REFUSAL |
			       MPATH_SIGN_SCST | MPATH_SIGN_TGT)))
			KUNIT_ASSERT_FALSE(test, traits->keeps_cm_id);
	}
}

static void test_what_might_be_lio_is_spared(struct kunit *test)
{
	unsigned int signs;

	for (signs = 0; signs <= MPATH_SIGNS; signs++) {
		const struct mpath_scsi_traits *traits = mpath_scsi_traits(signs);

		if (!(signs & ~LIKE_LIO))
			KUNIT_ASSERT_EQ(test, traits->hangs_in_abort && traits->hangs_up_last,
					!!signs);
	}
}

static unsigned int signs_of(const u8 *data)
{
	return mpath_absent_lun_signs(MPATH_GOOD, data, MPATH_INQUIRY_SIZE);
}

static void test_answers_for_an_absent_lun(struct kunit *test)
{
	static const u8 scst[MPATH_INQUIRY_SIZE] = "\177\0\6\0\40\0\0\0SCST    ";
	static const u8 old_scst[MPATH_INQUIRY_SIZE] = "\177\0\6\0\40";
	static const u8 tgt[MPATH_INQUIRY_SIZE] = "\177\0\5\22\75\0\0\2IET     Controller";
	static const u8 nameless[MPATH_INQUIRY_SIZE] = "\177\0\6\0\37";
	static const u8 disk[MPATH_INQUIRY_SIZE] = "\0\0\6\0\40\0\0\0SCST    ";
	size_t len;

	KUNIT_EXPECT_EQ(test, signs_of(scst), MPATH_SIGN_SCST);
	KUNIT_EXPECT_EQ(test, signs_of(old_scst), MPATH_SIGN_SCST);
	KUNIT_EXPECT_EQ(test, signs_of(tgt), MPATH_SIGN_TGT);
	KUNIT_EXPECT_EQ(test, signs_of(nameless), 0);
	KUNIT_EXPECT_EQ(test, signs_of(disk), 0);
	for (len = 0; len < sizeof(scst); len++)
		KUNIT_EXPECT_EQ(test, mpath_absent_lun_signs(MPATH_GOOD, scst, len), 0);
	KUNIT_EXPECT_EQ(test, mpath_absent_lun_signs(MPATH_ERROR, scst, sizeof(scst)), 0);
	KUNIT_EXPECT_EQ(test, mpath_absent_lun_signs(MPATH_NO_SUCH_LUN, NULL, 0),
			MPATH_SIGN_LIO_REFUSAL);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(test_known_targets),
	KUNIT_CASE(test_one_sign_is_a_guess),
	KUNIT_CASE(test_only_lio_gets_its_messages),
	KUNIT_CASE(test_what_might_be_lio_is_spared),
	KUNIT_CASE(test_answers_for_an_absent_lun),
	{}
};

static struct kunit_suite suite = {
	.name = "mpath_scsi_traits",
	.test_cases = cases,
};

kunit_test_suite(suite);
