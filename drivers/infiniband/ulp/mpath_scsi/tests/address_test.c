// SPDX-License-Identifier: GPL-2.0-only
/* The options src and dest. */
#include <scsi/ib_mpath_scsi.h>

#include "../../mpath/tests/seeded.h"

static struct ib_mpath_endpoint endpoint;
static struct ib_mpath_why why;

static int parse(const char *source, const char *dest)
{
	struct mpath_scsi_options options = {
		.nr = 2,
		.option = { { source ? "src" : NULL, source }, { dest ? "dest" : NULL, dest } },
	};

	memset(&endpoint, 0xa5, sizeof(endpoint));
	why.text[0] = '\0';
	return mpath_scsi_take_addresses(&options, &endpoint, &why);
}

static void any_address(union ib_mpath_address *address, bool v6, u16 port)
{
	memset(address, 0, sizeof(*address));
	address->sa.sa_family = v6 ? AF_INET6 : AF_INET;
	address->in.sin_port = htons(port);
	if (v6) {
		any_bytes(&address->in6.sin6_addr, sizeof(address->in6.sin6_addr));
		memset(address->in6.sin6_addr.s6_addr + 2, 0, 2 * between(0, 6));
		address->in6.sin6_addr.s6_addr[0] = 0xfd;
	} else {
		address->in.sin_addr.s_addr = htonl(between(1 << 24, (224U << 24) - 1));
	}
}

static void test_round_trips(struct kunit *test)
{
	union ib_mpath_address source, dest;
	char from[64], to[64];

	for_each_seed(200) {
		bool v6 = one_in(2);

		any_address(&source, v6, 0);
		any_address(&dest, v6, between(1, U16_MAX));
		snprintf(from, sizeof(from), v6 ? "[%pISc]" : "%pISc", &source);
		snprintf(to, sizeof(to), "%pISpc", &dest);
		if (one_in(3))
			memset(&source, 0, sizeof(source));

		KUNIT_ASSERT_EQ_MSG(test, parse(source.sa.sa_family ? from : NULL,
						exact_text(test, to)), 0, "%s", why.text);
		KUNIT_ASSERT_TRUE(test, ib_mpath_by_ip(&endpoint));
		KUNIT_ASSERT_MEMEQ(test, &endpoint.source, &source, sizeof(source));
		KUNIT_ASSERT_MEMEQ(test, &endpoint.dest, &dest, sizeof(dest));
	}
	KUNIT_ASSERT_EQ(test, parse(NULL, NULL), 0);
	KUNIT_EXPECT_FALSE(test, ib_mpath_by_ip(&endpoint));
	KUNIT_ASSERT_EQ(test, parse("10.0.0.1:0", "10.0.0.2:1"), 0);
	KUNIT_ASSERT_EQ(test, parse(NULL, "[fe80::2%7]:1"), 0);
	KUNIT_EXPECT_EQ(test, endpoint.dest.in6.sin6_scope_id, 7);
}

static void test_refusals_name_the_cause(struct kunit *test)
{
	static const char *const bad[][3] = {
		{ "10.0.0.1", NULL, "src needs a dest" },
		{ NULL, "10.0.0.2", "needs a port" },
		{ NULL, "10.0.0.2:0", "needs a port" },
		{ NULL, "10.0.0.2:65536", "dest takes" },
		{ NULL, "10.0.0.2:+5", "dest takes" },
		{ NULL, "10.0.0.2:", "dest takes" },
		{ NULL, "10.0.0.256:5", "dest takes" },
		{ NULL, "10.0.0.2x:5", "dest takes" },
		{ NULL, "storage:5", "dest takes" },
		{ NULL, "fd00::2:5", "dest takes" },
		{ NULL, "[fd00::2:5", "dest takes" },
		{ NULL, "[fd00::2]5", "dest takes" },
		{ NULL, "[fd00::2%1]:5", "dest takes" },
		{ NULL, "[]:5", "dest takes" },
		{ NULL, "0.0.0.0:5", "names no host" },
		{ NULL, "224.0.0.1:5", "names no host" },
		{ NULL, "[::]:5", "names no host" },
		{ NULL, "[ff02::1]:5", "names no host" },
		{ NULL, "[fe80::1]:5", "link-local" },
		{ NULL, "[::ffff:10.0.0.2]:5", "IPv4" },
		{ "[fd00::1]", "10.0.0.2:5", "families" },
		{ "10.0.0.1:9", "10.0.0.2:5", "src takes no port" },
		{ "10.0.1", "10.0.0.2:5", "src takes" },
	};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(bad); i++) {
		KUNIT_EXPECT_EQ_MSG(test, parse(bad[i][0], bad[i][1]), -EINVAL, "row %u", i);
		assert_mentions(test, why.text, bad[i][2]);
	}
}

static void test_mutations(struct kunit *test)
{
	unsigned int taken = 0;

	for_each_seed(1000) {
		const char *text = mutated_text(test, one_in(2) ? "192.168.10.20:5555" :
								  "[fd00:1::20]:5555");

		/* The splitter lets no white space through. */
		if (strchr(text, '\n'))
			continue;
		if (parse(NULL, text)) {
			assert_mentions(test, why.text, "dest");
			continue;
		}
		KUNIT_ASSERT_EQ_MSG(test, strspn(text, "0123456789abcdefABCDEF:.[]"), strlen(text),
				    "%s", text);
		KUNIT_ASSERT_NE(test, ntohs(endpoint.dest.in.sin_port), 0);
		taken++;
	}
	KUNIT_EXPECT_TRUE(test, taken > 20 && taken < 900);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(test_round_trips),
	KUNIT_CASE(test_refusals_name_the_cause),
	KUNIT_CASE(test_mutations),
	{}
};

static struct kunit_suite suite = {
	.name = "mpath_scsi_address",
	.init = seeded_init,
	.exit = seeded_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
