// SPDX-License-Identifier: GPL-2.0-only
/* CHAP, one way and mutual. */
#include <crypto/hash.h>
#include <linux/base64.h>

#include "../login/chap.c"
#include "dialogue.h"

#define CHALLENGE "CHAP_I=200|CHAP_C=0x00fbefbe0123456789abcdeffedcba98ff|"

static const struct iser_credentials ours = { "us", "our\0secret, 16 b", 16 };
static const struct iser_credentials its = { "it", "the target's own", 16 };

/* Our responses to CHALLENGE, by Python's hashlib. */
static const struct algorithm {
	u8 number;
	const char *driver;
	const char *response;
} algorithms[] = {
	{ 5, "md5", "0x2d95b753278c8d2483eb7f4df5a08912" },
	{ 6, "sha1", "0xa5acb38c451dca5f81876b9092489919eeb502b8" },
	{ 7, "sha256", "0xfd28c9a13845e279b5511f25de535a77db94a44c8ea11b1b78ace6cff62d7321" },
	{ 8, "sha3-256", "0x0639c841f1b61c7f467ef9c1c2ec3a92077e35fbbf41e2013e38347f46c41fdf" },
};

static const struct algorithm *algorithm;
static char text[2200];
static u8 digest[33];

static size_t hash(struct kunit *test, u8 id, const struct iser_credentials *who,
		   const u8 *challenge, size_t len)
{
	struct crypto_shash *tfm = crypto_alloc_shash(algorithm->driver, 0, 0);
	static u8 all[1 + 255 + 1024];
	size_t size;
	int err;

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, tfm);
	all[0] = id;
	memcpy(all + 1, who->secret, who->secret_len);
	memcpy(all + 1 + who->secret_len, challenge, len);
	err = crypto_shash_tfm_digest(tfm, all, 1 + who->secret_len + len, digest);
	size = crypto_shash_digestsize(tfm);
	crypto_free_shash(tfm);
	KUNIT_ASSERT_EQ(test, err, 0);
	return size;
}

/* Ends the text with a binary value, in either form. */
static void append(const u8 *bytes, size_t len)
{
	char *at = text + strlen(text);
	bool hex = one_in(2);

	at += sprintf(at, hex ? "0x" : "0b");
	at = hex ? bin2hex(at, bytes, len) : at + base64_encode(bytes, len, at);
	strscpy(at, "|", 2);
}

static void start(struct kunit *test, bool mutual)
{
	algorithm = &algorithms[seeded.seed % ARRAY_SIZE(algorithms)];
	target.ours = ours;
	target.its = its;
	target.its.secret_len *= mutual;
	memcpy(target.digests, "\7\10\6\5", 4);
	begin(test);
	KUNIT_ASSERT_EQ(test, request_flags(), mutual ? SECURITY : TO_OPERATIONAL);
	KUNIT_ASSERT_STREQ(test, said("AuthMethod"), mutual ? "CHAP" : "CHAP,None");
}

static void agree(struct kunit *test, bool mutual)
{
	start(test, mutual);
	ASSERT_STEP(test, answer(test, SECURITY, "AuthMethod=CHAP|"), SEND);
	KUNIT_ASSERT_EQ(test, request_flags(), SECURITY);
	KUNIT_ASSERT_STREQ(test, said("CHAP_A"), "7,8,6,5");
}

static void challenge_us(struct kunit *test, bool mutual, const char *challenge)
{
	agree(test, mutual);
	sprintf(text, "CHAP_A=%u|%s", algorithm->number, challenge);
	ASSERT_STEP(test, answer(test, SECURITY, text), SEND);
	KUNIT_ASSERT_EQ(test, request_flags(), TO_OPERATIONAL);
	KUNIT_ASSERT_STREQ(test, said("CHAP_N"), "us");
	KUNIT_ASSERT_STREQ(test, said("CHAP_R"), algorithm->response);
}

static void finish(struct kunit *test, const char *last_words)
{
	ASSERT_STEP(test, answer(test, TO_OPERATIONAL, last_words), SEND);
	KUNIT_ASSERT_EQ(test, request_flags(), TO_FULL_FEATURE);
	KUNIT_ASSERT_STREQ(test, said("RDMAExtensions"), "Yes");
	ASSERT_STEP(test, answer(test, TO_FULL_FEATURE, RDMA), DONE);
}

static void test_known_answers(struct kunit *test)
{
	static const char *const spellings[] = {
		CHALLENGE,
		"CHAP_C=0X0FBEFBE0123456789ABCDEFFEDCBA98FF|CHAP_I=0xc8|",
		"CHAP_I=200|CHAP_C=0bAPvvvgEjRWeJq83v/ty6mP8=|",
		"CHAP_I=200|CHAP_C=0BAPvvvgEjRWeJq83v/ty6mP8|",
	};

	for_each_seed(ARRAY_SIZE(spellings)) {
		challenge_us(test, false, spellings[seeded.seed]);
		KUNIT_ASSERT_STREQ(test, said("CHAP_C"), "(none)");
		finish(test, "");
	}
}

static void test_challenges_of_any_length(struct kunit *test)
{
	static u8 challenge[1025];

	for_each_seed(16) {
		size_t len = seeded.seed < 2 ? 1024 + seeded.seed : between(1, 70);
		u8 id = any32();

		agree(test, false);
		any_bytes(challenge, len);
		sprintf(text, "CHAP_A=%u|CHAP_I=%u|CHAP_C=", algorithm->number, id);
		append(challenge, len);
		KUNIT_ASSERT_EQ(test, answer(test, SECURITY, text),
				len <= 1024 ? ISER_LOGIN_SEND : ISER_LOGIN_FAILED);
		if (len > 1024)
			continue;
		sprintf(text, "0x%*phN", (int)hash(test, id, &ours, challenge, len), digest);
		KUNIT_ASSERT_STREQ(test, said("CHAP_R"), text);
	}
}

static void test_bad_challenges(struct kunit *test)
{
	static const char *const malformed[] = {
		"CHAP_I=1|", "CHAP_C=0x01|", "CHAP_I=256|CHAP_C=0x01|", "CHAP_I=|CHAP_C=0x01|",
		"CHAP_I=1|CHAP_C=|", "CHAP_I=1|CHAP_C=0x|", "CHAP_I=1|CHAP_C=0b=|",
		"CHAP_I=1|CHAP_C=1234|", "CHAP_I=1|CHAP_C=0x0g|", "CHAP_I=1|CHAP_C=0bAA=A|",
		"CHAP_I=1|CHAP_C=0bAA-A|",
	};
	static const char *const unoffered[] = { "", "CHAP_A=5|", "CHAP_A=0|", "CHAP_A=Reject|" };

	for_each_seed(ARRAY_SIZE(malformed)) {
		agree(test, false);
		sprintf(text, "CHAP_A=5|%s", malformed[seeded.seed]);
		ASSERT_STEP(test, answer(test, SECURITY, text), FAILED);
	}
	for_each_seed(ARRAY_SIZE(unoffered)) {
		agree(test, false);
		target.digests[3] = 0;
		sprintf(text, "%s" CHALLENGE, unoffered[seeded.seed]);
		ASSERT_STEP(test, answer(test, SECURITY, text), REFUSED);
		assert_mentions(test, login.why.text, "chap_algs");
		KUNIT_ASSERT_STREQ(test, login.why.code, "chap-algs");
	}
}

static void test_one_way_verdicts(struct kunit *test)
{
	start(test, false);
	finish(test, "AuthMethod=None|");
	start(test, false);
	ASSERT_STEP(test, answer(test, SECURITY, "AuthMethod=None|"), SEND);
	finish(test, "");
	start(test, false);
	ASSERT_STEP(test, answer(test, SECURITY, "AuthMethod=Reject|"), REFUSED);
	KUNIT_EXPECT_STREQ(test, login.why.code, "no-chap");

	challenge_us(test, false, CHALLENGE);
	ASSERT_STEP(test, refuse(test, 0x0201, ""), REFUSED);
	assert_mentions(test, login.why.text, "does not accept this CHAP name and secret");
	KUNIT_EXPECT_STREQ(test, login.why.code, "chap");
	challenge_us(test, false, CHALLENGE);
	ASSERT_STEP(test, iser_login_hung_up(&login), REFUSED);
	assert_mentions(test, login.why.text, "authentication failed");
	KUNIT_EXPECT_STREQ(test, login.why.code, "chap");
}

/* Sets digest to the answer to the request's challenge, and returns its size. */
static size_t prove(struct kunit *test, const struct iser_credentials *who, u8 id_error)
{
	const char *hex = said("CHAP_C");
	size_t len = strlen(hex) / 2 - 1;
	static u8 last[16];
	u8 id, challenge[64];

	KUNIT_ASSERT_TRUE(test, str_has_prefix(hex, "0x") && len >= 16 && len <= 64);
	KUNIT_ASSERT_EQ(test, hex2bin(challenge, hex + 2, len), 0);
	KUNIT_ASSERT_EQ(test, kstrtou8(said("CHAP_I"), 10, &id), 0);
	KUNIT_ASSERT_MEMNEQ(test, challenge, last, sizeof(last));
	memcpy(last, challenge, sizeof(last));
	return hash(test, id + id_error, who, challenge, len);
}

static void test_mutual(struct kunit *test)
{
	for_each_seed(8) {
		challenge_us(test, true, CHALLENGE);
		sprintf(text, "CHAP_N=it|CHAP_R=");
		append(digest, prove(test, &its, 0));
		if (one_in(2)) {
			ASSERT_STEP(test, answer(test, SECURITY, text), SEND);
			text[0] = '\0';
		}
		finish(test, text);
	}
}

enum flaw {
	OUR_SECRET, WRONG_ID, ONE_BIT, SHORTER, LONGER, EMPTY, WRONG_NAME, NO_NAME, NO_RESPONSE,
	FLAWS
};

static void test_a_target_that_fails_mutual_chap(struct kunit *test)
{
	for_each_seed(2 * FLAWS) {
		enum flaw flaw = seeded.seed / 2;
		size_t len;

		challenge_us(test, true, CHALLENGE);
		len = prove(test, flaw == OUR_SECRET ? &ours : &its, flaw == WRONG_ID);
		if (flaw == ONE_BIT)
			digest[one_in(2) ? len - 1 : 0] ^= BIT(between(0, 7));
		sprintf(text, "%s%s=", flaw == NO_NAME ? "" :
			flaw == WRONG_NAME ? "CHAP_N=it2|" : "CHAP_N=it|",
			flaw == NO_RESPONSE ? "CHAP_C" : "CHAP_R");
		append(digest, flaw == EMPTY ? 0 : len - (flaw == SHORTER) + (flaw == LONGER));
		ASSERT_STEP(test, answer(test, one_in(2) ? SECURITY : TO_OPERATIONAL, text),
			    REFUSED);
		assert_mentions(test, login.why.text, "mutual");
		KUNIT_ASSERT_STREQ(test, login.why.code, "mutual-chap");
	}
}

/* At each point of a mutual login, a target without the secret tries everything else. */
static void test_a_target_cannot_skip_mutual_chap(struct kunit *test)
{
	static const u8 flags[] = { SECURITY, TO_OPERATIONAL, 0x83, OPERATIONAL, TO_FULL_FEATURE };
	static const char *const texts[] = {
		"AuthMethod=CHAP|", "CHAP_A=5|" CHALLENGE, "", "AuthMethod=None|", RDMA,
		"CHAP_N=it|CHAP_R=0x2d95b753278c8d2483eb7f4df5a08912|",
	};
	enum iser_login_step step;
	unsigned int point, i;

	start(test, true);
	for (point = 0; point < 3; point++) {
		if (point)
			ASSERT_STEP(test, answer(test, SECURITY, texts[point - 1]), SEND);
		mark();
		for_each_seed(2 * sizeof(flags) * ARRAY_SIZE(texts)) {
			u8 flag = flags[seeded.seed / 2 % sizeof(flags)];

			i = seeded.seed / 2 / sizeof(flags);
			if (flag == SECURITY && i == point && point < 2)
				continue;
			if (seeded.seed % 2)
				ASSERT_STEP(test, answer(test, SECURITY | CONTINUES, ""), SEND);
			step = answer(test, flag, texts[i]);
			KUNIT_ASSERT_TRUE_MSG(test, step == ISER_LOGIN_REFUSED ||
					      step == ISER_LOGIN_FAILED, "at point %u", point);
			back_to_mark();
		}
	}
}

static void test_a_question_authenticates_too(struct kunit *test)
{
	target.ours = ours;
	begin_asking(test, TSIH, false);
	ASSERT_STEP(test, answer(test, SECURITY, "AuthMethod=CHAP|"), SEND);
	ASSERT_STEP(test, answer(test, SECURITY, "CHAP_A=5|" CHALLENGE), SEND);
	KUNIT_EXPECT_STREQ(test, said("CHAP_R"), algorithms[0].response);
	ASSERT_STEP(test, answer(test, TO_OPERATIONAL, ""), SEND);
	KUNIT_EXPECT_EQ(test, request_flags(), OPERATIONAL);
	ASSERT_STEP(test, refuse(test, 0x0206, ""), PRESENT);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(test_known_answers),
	KUNIT_CASE(test_challenges_of_any_length),
	KUNIT_CASE(test_bad_challenges),
	KUNIT_CASE(test_one_way_verdicts),
	KUNIT_CASE(test_mutual),
	KUNIT_CASE(test_a_target_that_fails_mutual_chap),
	KUNIT_CASE(test_a_target_cannot_skip_mutual_chap),
	KUNIT_CASE(test_a_question_authenticates_too),
	{}
};

static struct kunit_suite suite = {
	.name = "mpath_iser_chap",
	.init = dialogue_init,
	.exit = seeded_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
