// SPDX-License-Identifier: GPL-2.0-only
/* Splitting add_target strings. */
#include <scsi/ib_mpath_scsi.h>

#include "../../mpath/tests/seeded.h"

static struct mpath_scsi_options options;
static struct ib_mpath_why why;

static int split(struct kunit *test, const char *text)
{
	why.text[0] = '\0';
	return mpath_scsi_split_options(exact_text(test, text), &options, &why);
}

static void test_round_trips_up_to_the_limit(struct kunit *test)
{
	static const char *const gaps[] = { ",", "\n", ",,", " , ", "\r\n" };
	char text[500], key[8], value[8];
	unsigned int nr, i, len;

	for_each_seed(100) {
		nr = seeded.seed % (MPATH_SCSI_MAX_OPTIONS + 2);
		text[0] = '\0';
		for (i = 0, len = 0; i < nr; i++)
			len += scnprintf(text + len, sizeof(text) - len, "k%u=v=%u%s", i, i,
					 gaps[between(0, ARRAY_SIZE(gaps) - 1)]);
		if (nr > MPATH_SCSI_MAX_OPTIONS) {
			KUNIT_ASSERT_EQ(test, split(test, text), -EINVAL);
			assert_mentions(test, why.text, "more than");
			continue;
		}
		KUNIT_ASSERT_EQ(test, split(test, text), 0);
		KUNIT_ASSERT_EQ(test, options.nr, nr);
		while (nr--) {
			snprintf(key, sizeof(key), "k%u", (u8)nr);
			snprintf(value, sizeof(value), "v=%u", (u8)nr);
			KUNIT_ASSERT_STREQ(test, value,
					   mpath_scsi_take_option(&options, key) ?: "");
			KUNIT_ASSERT_NULL(test, mpath_scsi_take_option(&options, key));
		}
	}
}

static void test_refusals(struct kunit *test)
{
	static const char *const bad[][2] = {
		{ "a=1,lanes", "lanes" }, { "lanes=", "lanes" }, { "=1", "KEY=VALUE" },
		{ "dgid=1\nb=2,dgid=1", "dgid" }, { "a=1,b=2 3", "option 2" },
		{ "a=\x1b[m", "0x1b" }, { "a=\xe9", "0xe9" },
	};
	char *huge = kunit_kzalloc(test, PAGE_SIZE, GFP_KERNEL);
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(bad); i++) {
		KUNIT_ASSERT_EQ_MSG(test, split(test, bad[i][0]), -EINVAL, "case %u", i);
		assert_mentions(test, why.text, bad[i][1]);
	}
	KUNIT_ASSERT_NOT_NULL(test, huge);
	memset(huge, 'x', PAGE_SIZE - 1);
	KUNIT_ASSERT_EQ(test, split(test, huge), -EINVAL);
	assert_mentions(test, why.text, "KEY=VALUE");
}

static void assert_printable(struct kunit *test, const char *text, char lowest)
{
	KUNIT_ASSERT_NE(test, *text, 0);
	while (*text >= lowest && *text <= '~')
		text++;
	KUNIT_ASSERT_EQ(test, *text, 0);
}

/* Both what is taken and what is refused end up in the log. */
static void test_mutations_yield_only_clean_text(struct kunit *test)
{
	unsigned int i, taken = 0;

	for_each_seed(600) {
		char *text = mutated_text(test, "id_ext=12,pkey=ffff,a=1,c=2,group=iqn.x:y\n");

		why.text[0] = '\0';
		if (mpath_scsi_split_options(text, &options, &why)) {
			assert_printable(test, why.text, ' ');
			continue;
		}
		for (i = 0; i < options.nr; i++) {
			assert_printable(test, options.option[i].key, '!');
			assert_printable(test, options.option[i].value, '!');
			KUNIT_ASSERT_NULL(test, strpbrk(options.option[i].key, "=,"));
		}
		taken++;
	}
	KUNIT_EXPECT_TRUE(test, taken > 50 && taken < 550);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(test_round_trips_up_to_the_limit),
	KUNIT_CASE(test_refusals),
	KUNIT_CASE(test_mutations_yield_only_clean_text),
	{}
};

static struct kunit_suite suite = {
	.name = "mpath_scsi_options",
	.init = seeded_init,
	.exit = seeded_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
