// SPDX-License-Identifier: GPL-2.0-only
/* The SA client's decisions: what is sent and when, what is cached, and when to refresh. */
#include "../sa/cache.c"
#include "../sa/client.c"
#include "../sa/monitor.c"
#include "seeded.h"

#define SECOND	USEC_PER_SEC
#define WAITERS	8

static struct {
	struct mpath_sa_client client;
	u64 counters[MPATH_SA_COUNTERS];
	struct mpath_sa_request requests[2 * WAITERS];
	bool taken[2 * WAITERS];
	struct mpath_sa_waiter waiters[WAITERS];
	struct mpath_sa_answer answer;
	u64 now;
	u64 wake;
} rig;

static void start(void)
{
	memset(&rig, 0, sizeof(rig));
	rig.now = SECOND;
	mpath_client_init(&rig.client, rig.counters, any32());
}

static void ask(unsigned int waiter, u32 attribute, enum mpath_sa_rank rank)
{
	struct mpath_sa_query query = { .attribute = attribute };
	struct mpath_sa_request *done;
	unsigned int i = 0;

	while ((done = mpath_client_reap(&rig.client, rig.now)))
		rig.taken[done - rig.requests] = false;
	while (rig.taken[i])
		i++;
	rig.taken[i] = mpath_client_ask(&rig.client, &query, rank,
					rank == MPATH_SA_CHECK ? NULL : &rig.waiters[waiter],
					&rig.requests[i]);
}

static struct mpath_sa_request *send_now(void)
{
	return mpath_client_next(&rig.client, rig.now, &rig.wake);
}

/* Waits for as long as the client asks. */
static struct mpath_sa_request *send_next(struct kunit *test)
{
	struct mpath_sa_request *request;

	while (!(request = send_now())) {
		KUNIT_ASSERT_TRUE(test, rig.wake > rig.now && rig.wake != MPATH_SA_NEVER);
		rig.now = rig.wake;
	}
	return request;
}

static void time_out(struct mpath_sa_request *request)
{
	rig.now = max(rig.now, request->sent + request->timeout);
	mpath_client_silence(&rig.client, request, rig.now);
}

static bool answer(struct mpath_sa_request *request, u32 delay)
{
	rig.now += delay;
	return mpath_client_answered(&rig.client, request, &rig.answer, rig.now);
}

static void test_backoff_keeps_one_id(struct kunit *test)
{
	struct mpath_sa_request *request;
	u32 tid, try, least = U32_MAX, most = 0;

	for_each_seed(50) {
		start();
		tid = rig.client.next_tid;
		ask(0, 1, MPATH_SA_NORMAL);
		for (try = 0; try < MPATH_SA_TRIES; try++) {
			request = send_next(test);
			KUNIT_ASSERT_EQ(test, request->tid, tid);
			KUNIT_ASSERT_GE(test, request->timeout, SECOND << try);
			KUNIT_ASSERT_LE(test, request->timeout, 3 * SECOND / 2 << try);
			time_out(request);
		}
		least = min(least, request->timeout);
		most = max(most, request->timeout);
		KUNIT_ASSERT_EQ(test, rig.waiters[0].error, -ETIMEDOUT);

		rig.now += MPATH_SA_DORMANT_US - 1;
		ask(0, 1, MPATH_SA_NORMAL);
		request = send_next(test);
		KUNIT_ASSERT_EQ(test, request->tid, tid);
		KUNIT_ASSERT_GE(test, request->timeout, 4 * SECOND);
		KUNIT_ASSERT_TRUE(test, answer(request, 1));
		ask(0, 1, MPATH_SA_NORMAL);
		KUNIT_ASSERT_NE(test, send_next(test)->tid, tid);
	}
	KUNIT_EXPECT_GT(test, most - least, 2 * SECOND);
}

static void test_busy_pauses_the_port(struct kunit *test)
{
	struct mpath_sa_request *request;

	start();
	ask(0, 1, MPATH_SA_NORMAL);
	request = send_next(test);
	mpath_client_busy(&rig.client, request, rig.now);
	ask(1, 2, MPATH_SA_URGENT);
	KUNIT_EXPECT_NULL(test, send_now());
	KUNIT_EXPECT_GE(test, rig.wake, rig.now + SECOND);
	KUNIT_EXPECT_PTR_EQ(test, send_next(test), request);
}

static void test_first_lanes_go_first(struct kunit *test)
{
	struct mpath_sa_request *request;
	unsigned int i;

	start();
	for (i = 0; i < WAITERS - 1; i++)
		ask(i, i, MPATH_SA_NORMAL);
	/* The SA drops all of those. */
	for (i = 0; i < MPATH_SA_IN_FLIGHT - 1; i++) {
		time_out(send_next(test));
		time_out(send_next(test));
		KUNIT_ASSERT_EQ(test, send_next(test)->query.attribute, i);
	}
	KUNIT_EXPECT_NULL(test, send_now());
	ask(WAITERS - 1, 99, MPATH_SA_URGENT);
	request = send_now();
	KUNIT_ASSERT_NOT_NULL(test, request);
	KUNIT_EXPECT_EQ(test, request->query.attribute, 99);

	/* A slow answer brings a rest, and a longer one for routes. */
	start();
	ask(0, 1, MPATH_SA_NORMAL);
	ask(1, 2, MPATH_SA_URGENT);
	ask(2, 3, MPATH_SA_URGENT);
	answer(send_next(test), SECOND / 10);
	request = send_next(test);
	KUNIT_EXPECT_EQ(test, request->query.attribute, 3);
	KUNIT_EXPECT_GE(test, rig.now - rig.client.heard, SECOND / 10);
	answer(request, SECOND / 10);
	send_next(test);
	KUNIT_EXPECT_GE(test, rig.now - rig.client.heard, SECOND / 2);
}

static void test_redirection(struct kunit *test)
{
	struct mpath_sa_address there = { .lid = 7, .qpn = 9 };
	unsigned int i;

	start();
	ask(0, 1, MPATH_SA_NORMAL);
	mpath_client_redirected(&rig.client, send_next(test), &there, rig.now);
	answer(send_next(test), 1);
	KUNIT_EXPECT_EQ(test, rig.client.redirect.qpn, 9);

	ask(0, 2, MPATH_SA_NORMAL);
	time_out(send_next(test));
	KUNIT_EXPECT_EQ(test, rig.client.redirect.qpn, 0);

	for (i = 0; i <= MPATH_SA_REDIRECTS; i++)
		mpath_client_redirected(&rig.client, send_next(test), &there, rig.now);
	KUNIT_EXPECT_EQ(test, rig.waiters[0].error, -EMLINK);
	KUNIT_EXPECT_EQ(test, rig.client.redirect.qpn, 0);
}

static void befall(struct mpath_sa_request *request, bool hostile)
{
	struct mpath_sa_address there = { .qpn = 9 };

	switch (between(hostile, 4)) {
	case 0:
		answer(request, between(0, 30000));
		break;
	case 1:
		mpath_client_busy(&rig.client, request, rig.now);
		break;
	case 2:
		mpath_client_redirected(&rig.client, request, one_in(9) ? NULL : &there, rig.now);
		break;
	default:
		time_out(request);
	}
}

static void meddle(void)
{
	unsigned int i = between(0, WAITERS - 1);

	if (one_in(20))
		mpath_client_reset(&rig.client);
	else if (!rig.waiters[i].request)
		ask(i, between(0, WAITERS - 1), between(MPATH_SA_CHECK, MPATH_SA_URGENT));
	else if (one_in(4))
		mpath_client_leave(&rig.waiters[i], rig.now);
}

/* Whatever happens, few queries are in flight, no two are equal, and every wait ends. */
static void test_any_history(struct kunit *test)
{
	struct mpath_sa_request *flying[MPATH_SA_IN_FLIGHT], *request;
	unsigned int step, nr, i;

	for_each_seed(40) {
		start();
		for (step = 0, nr = 0; step < 100 || !mpath_client_idle(&rig.client); step++) {
			KUNIT_ASSERT_LT(test, step, 1000);
			if (step < 100)
				meddle();
			while ((request = send_now())) {
				KUNIT_ASSERT_LT(test, nr, MPATH_SA_IN_FLIGHT);
				for (i = 0; i < nr; i++)
					KUNIT_ASSERT_NE(test, flying[i]->query.attribute,
							request->query.attribute);
				flying[nr++] = request;
			}
			if (nr) {
				i = between(0, nr - 1);
				befall(flying[i], seeded.seed % 2);
				flying[i] = flying[--nr];
			} else if (!mpath_client_idle(&rig.client)) {
				KUNIT_ASSERT_NE(test, rig.wake, MPATH_SA_NEVER);
				rig.now = max(rig.wake, rig.now + SECOND);
			}
			while ((request = mpath_client_reap(&rig.client, rig.now)))
				rig.taken[request - rig.requests] = false;
		}
		for (i = 0; i < WAITERS; i++)
			KUNIT_ASSERT_NULL(test, rig.waiters[i].request);
	}
}

static void test_equal_queries_are_one(struct kunit *test)
{
	struct mpath_sa_request *request;
	unsigned int i;

	start();
	for (i = 0; i < 3; i++)
		ask(i, 1, MPATH_SA_NORMAL);
	request = send_next(test);
	mpath_client_leave(&rig.waiters[0], rig.now);
	answer(request, 1);
	KUNIT_EXPECT_NULL(test, send_now());
	KUNIT_EXPECT_EQ(test, rig.waiters[0].error, -ECANCELED);
	KUNIT_EXPECT_PTR_EQ(test, rig.waiters[2].answer, &rig.answer);
	KUNIT_EXPECT_EQ(test, rig.answer.holders, 2);
}

static void test_cache(struct kunit *test)
{
	struct mpath_sa_answer first = { .asked = 10, .digest = 1, .watch = MPATH_SA_WATCH_ROUTES };
	struct mpath_sa_answer same = { .asked = 20, .digest = 1 };
	struct mpath_sa_answer other = { .asked = 30, .digest = 2 };
	struct mpath_sa_query elsewhere = { .scope = 1 };
	LIST_HEAD(cache);
	bool news;

	KUNIT_EXPECT_PTR_EQ(test, mpath_cache_store(&cache, &first, &news), &first);
	KUNIT_EXPECT_NULL(test, mpath_cache_get(&cache, &elsewhere, 0));
	KUNIT_EXPECT_NULL(test, mpath_cache_get(&cache, &first.query, 11));
	KUNIT_EXPECT_PTR_EQ(test, mpath_cache_store(&cache, &same, &news), &first);
	KUNIT_EXPECT_FALSE(test, news);
	KUNIT_EXPECT_PTR_EQ(test, mpath_cache_get(&cache, &first.query, 20), &first);

	KUNIT_EXPECT_PTR_EQ(test, mpath_cache_store(&cache, &other, &news), &other);
	KUNIT_EXPECT_TRUE(test, news);
	KUNIT_EXPECT_TRUE(test, mpath_cache_put(&other));
	KUNIT_EXPECT_NULL(test, mpath_cache_get(&cache, &first.query, 0));
	KUNIT_EXPECT_FALSE(test, mpath_cache_put(&first));
	KUNIT_EXPECT_FALSE(test, mpath_cache_put(&first));
	KUNIT_EXPECT_TRUE(test, mpath_cache_put(&first));
}

static void test_checks_take_turns(struct kunit *test)
{
	static const u32 calm[] = { 0, 1, 0, 2, 0, 1 }, troubled[] = { 9, 0, 9, 2, 9, 0 };
	struct mpath_sa_answer answers[4] = {
		{ .query = { 1, 0, 0 }, .watch = MPATH_SA_WATCH_ROUTES },
		{ .query = { 2, 0, 1 }, .watch = MPATH_SA_WATCH_OTHER },
		{ .query = { 2, 0, 2 }, .watch = MPATH_SA_WATCH_OTHER },
		{ .query = { 3, 0, 3 }, .watch = MPATH_SA_WATCH_OTHER },
	};
	const struct mpath_sa_query *query;
	struct mpath_sa_monitor monitor;
	LIST_HEAD(cache);
	unsigned int i;
	bool news;

	start();
	for (i = 0; i < ARRAY_SIZE(answers); i++)
		mpath_cache_store(&cache, &answers[i], &news);
	mpath_monitor_start(&monitor, rig.now, any32());
	rig.client.unanswered.attribute = 9;
	for (i = 0; i < 12; i++) {
		rig.client.trouble = i < 6 ? 0 : -ETIMEDOUT;
		rig.now += MPATH_CHECK_US - 1;
		KUNIT_ASSERT_NULL(test, mpath_monitor_check(&monitor, &rig.client, &cache, 2, 1,
							    rig.now));
		rig.now = mpath_monitor_due(&monitor);
		query = mpath_monitor_check(&monitor, &rig.client, &cache, 2, 1, rig.now);
		KUNIT_ASSERT_NOT_NULL(test, query);
		KUNIT_EXPECT_EQ(test, query->attribute, i < 6 ? calm[i] : troubled[i - 6]);
	}
}

/* Counts the refreshes in ten minutes, with a trap in each of the first @noisy seconds. */
static unsigned int refreshes(struct mpath_sa_monitor *monitor, unsigned int noisy, u64 *first)
{
	unsigned int second, count = 0;

	for (second = 0; second < 600; second++, rig.now += SECOND) {
		if (second < noisy)
			mpath_monitor_hint(monitor, 2, rig.now, any32());
		if (mpath_monitor_refresh(monitor, rig.now, any32()) && !count++)
			*first = second;
	}
	return count;
}

static void test_a_storm_of_traps_is_damped(struct kunit *test)
{
	struct mpath_sa_monitor monitor;
	u64 first = 0;

	for_each_seed(5) {
		start();
		mpath_monitor_start(&monitor, rig.now, any32());
		KUNIT_ASSERT_LE(test, refreshes(&monitor, 300, &first), 15);
		KUNIT_ASSERT_EQ(test, refreshes(&monitor, 1, &first), 2);
		KUNIT_ASSERT_LE(test, first, 2);
		monitor.links = 20000;
		KUNIT_ASSERT_EQ(test, refreshes(&monitor, 1, &first), 2);
		KUNIT_ASSERT_GE(test, first, 20);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(test_backoff_keeps_one_id),
	KUNIT_CASE(test_busy_pauses_the_port),
	KUNIT_CASE(test_first_lanes_go_first),
	KUNIT_CASE(test_redirection),
	KUNIT_CASE(test_any_history),
	KUNIT_CASE(test_equal_queries_are_one),
	KUNIT_CASE(test_cache),
	KUNIT_CASE(test_checks_take_turns),
	KUNIT_CASE(test_a_storm_of_traps_is_damped),
	{}
};

static struct kunit_suite suite = {
	.name = "mpath_sa_client",
	.init = seeded_init,
	.exit = seeded_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
