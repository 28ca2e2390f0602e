// SPDX-License-Identifier: GPL-2.0-only
/* iSER's add_target options. */
#include "../../mpath/tests/seeded.h"
#include "../login/target.c"

#define NAMES	"target=iqn.t,initiator=iqn.i,"
#define PORTAL	NAMES "dest=192.0.2.1:3260,"
#define SECRET	"5ec2e75ec2e75ec2e7"
#define OTHER	"07be207be207be2007"

static struct mpath_scsi_options options;
static struct mpath_scsi_target target;
static struct iser_target *const iser = (struct iser_target *)target.data;
static struct ib_mpath_why why;
static char text[4096];

static int parse_copy(char *copy)
{
	memset(&target, 0, sizeof(target));
	why.text[0] = '\0';
	return mpath_scsi_split_options(copy, &options, &why) ?:
	       iser_parse(&options, &target, &why);
}

static __printf(2, 3) int parse(struct kunit *test, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	return parse_copy(exact_text(test, text));
}

static void test_defaults(struct kunit *test)
{
	KUNIT_ASSERT_EQ(test, parse(test, PORTAL "lanes=2"), 0);
	KUNIT_EXPECT_STREQ(test, iser->name, "iqn.t");
	KUNIT_EXPECT_STREQ(test, iser->initiator, "iqn.i");
	KUNIT_EXPECT_STREQ(test, target.name, "iqn.t");
	KUNIT_EXPECT_STREQ(test, target.endpoint.label, "iqn.t iqn.i");
	KUNIT_EXPECT_EQ(test, target.endpoint.data_len, sizeof(*iser));
	KUNIT_EXPECT_EQ(test, ntohs(target.endpoint.dest.in.sin_port), 3260);
	KUNIT_EXPECT_EQ(test, iser->ours.secret_len + iser->its.secret_len, 0);
	KUNIT_EXPECT_MEMEQ(test, iser->digests, "\5\0\0", 4);
	KUNIT_EXPECT_EQ(test, iser->reinstates, -1);
	KUNIT_EXPECT_NOT_NULL(test, mpath_scsi_take_option(&options, "lanes"));
}

static void test_digests_and_the_switch(struct kunit *test)
{
	KUNIT_ASSERT_EQ(test, parse(test, PORTAL "chap_algs=SHA3-256+md5+SHA256+SHA1"), 0);
	KUNIT_EXPECT_MEMEQ(test, iser->digests, "\10\5\7\6", 4);
	KUNIT_ASSERT_EQ(test, parse(test, PORTAL "reinstates=on"), 0);
	KUNIT_EXPECT_EQ(test, iser->reinstates, 1);
	KUNIT_ASSERT_EQ(test, parse(test, PORTAL "reinstates=off"), 0);
	KUNIT_EXPECT_EQ(test, iser->reinstates, 0);
}

static char *any_credentials(char *at, const char *prefix, struct iser_credentials *want)
{
	unsigned int i, len = one_in(4) ? 255 : between(1, 30);

	memset(want, 0, sizeof(*want));
	at += sprintf(at, ",%susername=", prefix);
	for (i = 0; i < len; i++) {
		u8 c = between(1, 255);

		want->name[i] = c;
		at += sprintf(at, c <= ' ' || c > '~' || strchr(",\\", c) || one_in(4) ?
			      "\\x%02x" : "%c", c);
	}
	want->secret_len = one_in(4) ? 255 : between(8, 40);
	any_bytes(want->secret, want->secret_len);
	at += sprintf(at, ",%ssecret=", prefix);
	return bin2hex(at, want->secret, want->secret_len);
}

static void test_credentials_round_trip(struct kunit *test)
{
	static struct iser_credentials ours, its;

	for_each_seed(8) {
		char *at = text + sprintf(text, PORTAL);

		*any_credentials(any_credentials(at, "", &ours), "target_", &its) = '\0';
		KUNIT_ASSERT_EQ_MSG(test, parse_copy(exact_text(test, text)), 0, "%s", why.text);
		KUNIT_ASSERT_MEMEQ(test, &iser->ours, &ours, sizeof(ours));
		KUNIT_ASSERT_MEMEQ(test, &iser->its, &its, sizeof(its));
		KUNIT_ASSERT_STREQ(test, target.endpoint.label, "iqn.t iqn.i");
	}
}

static void test_longest_values(struct kunit *test)
{
	static const struct {
		const char *before;
		int longest;
		const char *key;
	} limits[] = {
		{ "initiator=i,target=", 223, "target" },
		{ "target=t,initiator=", 223, "initiator" },
		{ NAMES "secret=01,username=", 255, "username" },
		{ NAMES "username=u,secret=", 510, "secret" },
	};
	static char value[513];
	unsigned int i, extra;

	memset(value, 'a', sizeof(value) - 1);
	for (i = 0; i < ARRAY_SIZE(limits); i++) {
		for (extra = 0; extra <= 2; extra++)
			KUNIT_ASSERT_EQ(test, parse(test, "dest=192.0.2.1:1,%s%.*s",
						    limits[i].before, limits[i].longest + extra,
						    value), extra ? -EINVAL : 0);
		assert_mentions(test, why.text, limits[i].key);
	}
	KUNIT_ASSERT_EQ(test, parse(test, "dest=192.0.2.1:1,target=%.223s,initiator=%.223s", value,
				    value), 0);
	KUNIT_EXPECT_EQ(test, strlen(target.endpoint.label), 2 * 223 + 1);
}

static void assert_no_secret(struct kunit *test)
{
	KUNIT_ASSERT_FALSE_MSG(test, strstr(why.text, "5ec2") || strstr(why.text, "7be2"), "%s",
			       why.text);
}

static void test_refusals_name_their_cause(struct kunit *test)
{
	static const char *const bad[][2] = {
		{ "initiator=i,dest=192.0.2.1:1", "target is missing" },
		{ "target=t,dest=192.0.2.1:1", "initiator is missing" },
		{ NAMES, "dest is missing" },
		{ NAMES "dest=192.0.2.1", "port" },
		{ PORTAL "username=u", "go together" },
		{ PORTAL "secret=" SECRET, "go together" },
		{ PORTAL "username=u,secret=" SECRET ",target_secret=" OTHER, "go together" },
		{ PORTAL "target_username=u,target_secret=" OTHER, "mutual" },
		{ PORTAL "username=u,secret=" SECRET ",target_username=v,target_secret=" SECRET,
		  "must differ" },
		{ PORTAL "username=u,secret=" SECRET "1", "hex" },
		{ PORTAL "username=u,secret=0x" SECRET, "hex" },
		{ PORTAL "username=u,secret=" SECRET ",secret=" OTHER, "twice" },
		{ PORTAL "username=u,secret=" SECRET "," OTHER, "KEY=VALUE" },
		{ PORTAL "secret=01,username=a\\", "\\xNN" },
		{ PORTAL "secret=01,username=a\\x", "\\xNN" },
		{ PORTAL "secret=01,username=a\\x4", "\\xNN" },
		{ PORTAL "secret=01,username=a\\x00b", "\\xNN" },
		{ PORTAL "secret=01,username=a\\y41", "\\xNN" },
		{ PORTAL "chap_algs=MD4", "chap_algs" },
		{ PORTAL "chap_algs=SHA", "chap_algs" },
		{ PORTAL "chap_algs=MD5+", "chap_algs" },
		{ PORTAL "chap_algs=+MD5", "chap_algs" },
		{ PORTAL "chap_algs=MD5+SHA1+SHA256+SHA3-256+MD5", "chap_algs" },
		{ PORTAL "reinstates=yes", "on or off" },
	};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(bad); i++) {
		KUNIT_ASSERT_EQ_MSG(test, parse(test, "%s", bad[i][0]), -EINVAL, "%s", bad[i][0]);
		assert_mentions(test, why.text, bad[i][1]);
		assert_no_secret(test);
	}
}

#define SOUND	PORTAL "username=a\\x2cb,secret=" SECRET \
	",target_username=t,target_secret=" OTHER ",reinstates=on"

/* Each character in turn is left out, or another takes its place. */
static void test_no_slip_shows_a_secret(struct kunit *test)
{
	unsigned int at, refused = 0;
	const char *slip;

	for (at = 0; at < strlen(SOUND); at++) {
		for (slip = ",=:"; slip; slip = *slip ? slip + 1 : NULL) {
			refused += !!parse(test, "%.*s%.1s%s", at, SOUND, slip, &SOUND[at + 1]);
			assert_no_secret(test);
		}
	}
	KUNIT_EXPECT_GT(test, refused, 100);
}

static void test_mutated_strings(struct kunit *test)
{
	for_each_seed(100) {
		if (parse_copy(mutated_text(test, SOUND))) {
			KUNIT_ASSERT_NE(test, why.text[0], 0);
			continue;
		}
		KUNIT_ASSERT_TRUE(test, iser->name[0] && iser->initiator[0] && iser->digests[0]);
		KUNIT_ASSERT_EQ(test, !iser->ours.name[0], !iser->ours.secret_len);
		KUNIT_ASSERT_TRUE(test, iser->ours.secret_len || !iser->its.secret_len);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(test_defaults),
	KUNIT_CASE(test_digests_and_the_switch),
	KUNIT_CASE(test_credentials_round_trip),
	KUNIT_CASE(test_longest_values),
	KUNIT_CASE(test_refusals_name_their_cause),
	KUNIT_CASE(test_no_slip_shows_a_secret),
	KUNIT_CASE(test_mutated_strings),
	{}
};

static struct kunit_suite suite = {
	.name = "mpath_iser_target",
	.init = seeded_init,
	.exit = seeded_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
