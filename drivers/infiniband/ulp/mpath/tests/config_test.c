// SPDX-License-Identifier: GPL-2.0-only
/* The parsers of tunables and of port lists. */
#include "../port/port.h"
#include "seeded.h"

static const struct ib_mpath_tunable own_tunable = { "depth", 7, 2, 9 };
static const struct ib_mpath_private_ops private = { .tunables = &own_tunable, .nr_tunables = 1 };
static const struct ib_mpath_ops ops = { .private = &private };

/* Sets one of the defaults. A refusal must name the setting and change nothing. */
static bool set(struct kunit *test, struct ib_mpath_config *config, const char *name,
		const char *text)
{
	struct ib_mpath_config before;
	struct ib_mpath_why why = {};
	int err;

	ib_mpath_config_init(config, &ops);
	before = *config;
	err = ib_mpath_config_set(config, &ops, name, text, &why);
	if (!err)
		return true;
	KUNIT_ASSERT_EQ(test, err, -EINVAL);
	KUNIT_ASSERT_MEMEQ(test, config, &before, sizeof(before));
	assert_mentions(test, why.text, name);
	KUNIT_ASSERT_NULL(test, strchr(why.text, '\n'));
	return false;
}

static void test_values(struct kunit *test)
{
	static const struct {
		const char *name, *text;
		unsigned int number;
		u32 value;
	} good[] = {
		{ "lanes", "auto", IB_MPATH_LANES, 0 },
		{ "lanes", "16\n", IB_MPATH_LANES, 16 },
		{ "lanes", "010", IB_MPATH_LANES, 10 },
		{ "policy", "round-robin\n", IB_MPATH_POLICY, MPATH_ROUND_ROBIN },
		{ "policy", "failover", IB_MPATH_POLICY, MPATH_FAILOVER },
		{ "apm", "off", IB_MPATH_APM, 0 },
		{ "failback_ms", "0", IB_MPATH_FAILBACK_MS, 0 },
		{ "stripe_kb", "off", IB_MPATH_STRIPE_KB, 0 },
		{ "stripe_kb", "64", IB_MPATH_STRIPE_KB, 64 },
		{ "depth", "9", IB_MPATH_CORE_TUNABLES, 9 },
	};
	struct ib_mpath_config config, expected;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(good); i++) {
		ib_mpath_config_init(&expected, &ops);
		expected.value[good[i].number] = good[i].value;
		KUNIT_EXPECT_TRUE(test, set(test, &config, good[i].name,
					    exact_text(test, good[i].text)));
		KUNIT_EXPECT_MEMEQ(test, &config, &expected, sizeof(config));
	}
}

static void test_refusals(struct kunit *test)
{
	static const char *const bad[][2] = {
		{ "lanes", "" }, { "lanes", "0" }, { "lanes", "17" }, { "lanes", "-1" },
		{ "lanes", "0x2" }, { "lanes", "2 " }, { "lanes", "2\n3" }, { "lanes", "aut" },
		{ "lanes", "autos" }, { "lanes", "4294967298" }, { "policy", "0" },
		{ "stripe_kb", "48" }, { "stripe_kb", "2" }, { "probe_ms", "0" }, { "apm", "2" },
		{ "depth", "10" }, { "colour", "1" }, { "ports", "a:0" },
		{ "ports", "no_such_hca" },
	};
	char *huge = kunit_kzalloc(test, PAGE_SIZE, GFP_KERNEL);
	struct ib_mpath_config config;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(bad); i++)
		KUNIT_EXPECT_FALSE_MSG(test, set(test, &config, bad[i][0],
						 exact_text(test, bad[i][1])), "case %u", i);
	KUNIT_ASSERT_NOT_NULL(test, huge);
	memset(huge, '9', PAGE_SIZE - 1);
	KUNIT_EXPECT_FALSE(test, set(test, &config, "lanes", huge));
	KUNIT_EXPECT_FALSE(test, set(test, &config, "ports", huge));
}

static bool legal(const struct ib_mpath_tunable *t, u32 value)
{
	const struct ib_mpath_word *w;

	for (w = t->words; w->word; w++)
		if (w->value == value)
			return true;
	return t->max && value >= t->min && value <= t->max &&
	       (!t->power_of_two || hweight32(value) == 1);
}

static void test_round_trips_and_mutations(struct kunit *test)
{
	char *page = kunit_kzalloc(test, PAGE_SIZE, GFP_KERNEL);
	struct ib_mpath_why why;

	KUNIT_ASSERT_NOT_NULL(test, page);
	KUNIT_ASSERT_NULL(test, mpath_tunable_of(&ops, IB_MPATH_CORE_TUNABLES + 1));
	for_each_seed(600) {
		const struct ib_mpath_tunable *t =
			mpath_tunable_of(&ops, between(0, IB_MPATH_CORE_TUNABLES));
		u32 edges[] = { t->value, t->min - 1, t->min, t->max, t->max + 1, between(0, 70) };
		u32 value = edges[between(0, ARRAY_SIZE(edges) - 1)], got = 0xdeadbeef;

		mpath_tunable_format(t, value, page);
		KUNIT_ASSERT_EQ(test, mpath_tunable_parse(t, exact_text(test, page), &got, &why),
				legal(t, value) ? 0 : -EINVAL);
		KUNIT_ASSERT_EQ(test, got, legal(t, value) ? value : 0xdeadbeef);

		got = 0xdeadbeef;
		if (mpath_tunable_parse(t, mutated_text(test, page), &got, &why)) {
			KUNIT_ASSERT_EQ(test, got, 0xdeadbeef);
			assert_mentions(test, why.text, t->name);
		} else {
			KUNIT_ASSERT_TRUE(test, legal(t, got));
		}
	}
}

static bool ports_taken(struct kunit *test, const char *text)
{
	char ports[IB_MPATH_PORTS_SIZE] = "before";
	struct ib_mpath_why why;

	if (mpath_ports_parse(text, ports, &why)) {
		KUNIT_ASSERT_STREQ(test, ports, "before");
		assert_mentions(test, why.text, "ports");
		return false;
	}
	KUNIT_ASSERT_TRUE(test, sysfs_streq(text, ports) && !strchr(ports, '\n'));
	/* A miss reads the whole list. */
	KUNIT_ASSERT_EQ(test, mpath_ports_match(exact_text(test, ports), "?", 1),
			!strcmp(ports, "all"));
	return true;
}

static void test_port_lists(struct kunit *test)
{
	static const char *const good[] = { "all\n", "mlx5_0", "a:255", "a:1+b,c.d-e:2 f\n" };
	static const char *const bad[] = {
		"", "\n", "+", "a+", "+a", "a++b", ":1", "a:", "a:0", "a:256", "a:4294967297",
		"a:1:2", "a:1x", "a/b", "a\nb", "a\n\n", "\xe9",
	};
	char text[IB_MPATH_PORTS_SIZE + 1] = {};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(good); i++)
		KUNIT_EXPECT_TRUE_MSG(test, ports_taken(test, exact_text(test, good[i])), "%u", i);
	for (i = 0; i < ARRAY_SIZE(bad); i++)
		KUNIT_EXPECT_FALSE_MSG(test, ports_taken(test, exact_text(test, bad[i])), "%u", i);

	memset(text, 'a', IB_DEVICE_NAME_MAX - 1);
	KUNIT_EXPECT_TRUE(test, ports_taken(test, text));
	memset(text, 'a', IB_DEVICE_NAME_MAX);
	KUNIT_EXPECT_FALSE(test, ports_taken(test, text));
	for (i = 0; i < IB_MPATH_PORTS_SIZE - 1; i++)
		text[i] = i % 2 ? '+' : 'a';
	KUNIT_EXPECT_TRUE(test, ports_taken(test, text));
	text[i] = 'a';
	KUNIT_EXPECT_FALSE(test, ports_taken(test, text));
}

static void test_mutated_port_lists(struct kunit *test)
{
	unsigned int taken = 0;

	for_each_seed(500)
		taken += ports_taken(test, mutated_text(test, "mlx5_0:1+mlx5_1,qib0:12\n"));
	KUNIT_EXPECT_TRUE(test, taken > 50 && taken < 450);
}

static void test_port_matching(struct kunit *test)
{
	const char *ports = exact_text(test, "mlx5_1:2+mlx5_10,qib0:1 qib0:12");

	KUNIT_EXPECT_TRUE(test, mpath_ports_match(ports, "mlx5_1", 2));
	KUNIT_EXPECT_TRUE(test, mpath_ports_match(ports, "mlx5_10", 7));
	KUNIT_EXPECT_TRUE(test, mpath_ports_match(ports, "qib0", 12));
	KUNIT_EXPECT_FALSE(test, mpath_ports_match(ports, "mlx5_1", 1));
	KUNIT_EXPECT_FALSE(test, mpath_ports_match(ports, "mlx5_100", 1));
	KUNIT_EXPECT_FALSE(test, mpath_ports_match(ports, "qib0", 2));
}

static void keep_name(char *name)
{
}

static void rename_one(char *name)
{
	if (!strcmp(name, "mlx5_1"))
		strscpy(name, "ibp3s0f1", IB_DEVICE_NAME_MAX);
}

/* Only the one name changes, and a copy that lacks a byte is refused. */
static void test_respelt_port_lists(struct kunit *test)
{
	char ports[IB_MPATH_PORTS_SIZE], text[IB_MPATH_PORTS_SIZE];
	unsigned int renamed = 0;
	struct ib_mpath_why why;
	ssize_t len;
	u32 port;

	for_each_seed(500) {
		if (mpath_ports_parse(mutated_text(test, "mlx5_1:2+mlx5_10,mlx5_1 a"), ports, &why))
			continue;
		KUNIT_ASSERT_EQ(test, mpath_ports_respell(ports, keep_name, text, sizeof(text)),
				strlen(ports));
		KUNIT_ASSERT_STREQ(test, text, ports);

		len = mpath_ports_respell(ports, rename_one, text, sizeof(text));
		KUNIT_ASSERT_EQ(test, len, strlen(text));
		renamed += len != strlen(ports);
		port = between(1, 3);
		KUNIT_ASSERT_FALSE(test, mpath_ports_match(text, "mlx5_1", port));
		KUNIT_ASSERT_EQ(test, mpath_ports_match(text, "ibp3s0f1", port),
				mpath_ports_match(ports, "mlx5_1", port));
		KUNIT_ASSERT_EQ(test, mpath_ports_match(text, "mlx5_10", port),
				mpath_ports_match(ports, "mlx5_10", port));
		KUNIT_ASSERT_EQ(test, mpath_ports_respell(ports, rename_one, text, len), -E2BIG);
	}
	KUNIT_EXPECT_GT(test, renamed, 50);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(test_values),
	KUNIT_CASE(test_refusals),
	KUNIT_CASE(test_round_trips_and_mutations),
	KUNIT_CASE(test_port_lists),
	KUNIT_CASE(test_mutated_port_lists),
	KUNIT_CASE(test_port_matching),
	KUNIT_CASE(test_respelt_port_lists),
	{}
};

static struct kunit_suite suite = {
	.name = "mpath_config",
	.init = seeded_init,
	.exit = seeded_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
