// SPDX-License-Identifier: GPL-2.0-only
/* The count of ib_srpt's receives, against a model of its send queue. */
#include "../../mpath/tests/seeded.h"
#include "../receives.h"

#define RECEIVES	24
#define LIMIT		16
#define STEPS		3000

static struct mpath_srp_receives r;
static struct {
	enum { FREE, FETCHING, READY } state[RECEIVES];
	enum mpath_srp_use use[RECEIVES];
	int queue[2 * STEPS];	/* its work requests, which complete in order */
	unsigned int head, tail;
	int unanswered;
	int lingering;		/* receives whose writes have been answered */
} target;

enum { REPLY = -1, REPLY_WITH_RECEIVE = -2 };	/* or the slot of a fetch */

static void complete_one(void)
{
	int done = target.queue[target.head++];

	target.lingering -= done == REPLY_WITH_RECEIVE;
	if (done >= 0)
		target.state[done] = READY;
}

static void send(unsigned int slot, enum mpath_srp_use use)
{
	if (target.unanswered + mpath_srp_held(&r) >= RECEIVES)
		return;
	if (use == MPATH_SRP_IMMEDIATE && !mpath_srp_may_hold(&r))
		use = MPATH_SRP_OTHER;
	/* A command acknowledges the replies that came before it. */
	while (target.head != target.tail && target.queue[target.head] < 0)
		complete_one();
	mpath_srp_sent(&r, slot, use);
	target.unanswered++;
	target.use[slot] = use;
	target.state[slot] = use == MPATH_SRP_FETCH ? FETCHING : READY;
	if (use == MPATH_SRP_FETCH)
		target.queue[target.tail++] = slot;
}

static void answer(unsigned int slot)
{
	bool immediate = target.use[slot] == MPATH_SRP_IMMEDIATE;

	target.queue[target.tail++] = immediate ? REPLY_WITH_RECEIVE : REPLY;
	target.lingering += immediate;
	target.unanswered--;
	target.state[slot] = FREE;
	mpath_srp_ended(&r, slot, target.use[slot], true);
}

static void drain(void)
{
	unsigned int slot;

	while (target.head != target.tail)
		complete_one();
	for (slot = 0; slot < RECEIVES; slot++)
		if (target.state[slot] == READY)
			answer(slot);
}

static void test_receives_never_run_out(struct kunit *test)
{
	unsigned int step, slot, fetch_odds, most = 0;

	for_each_seed(20) {
		u32 start = -between(0, 100);

		memset(&target, 0, sizeof(target));
		r = (struct mpath_srp_receives){ LIMIT, start, start, start };
		fetch_odds = between(5, 200);
		for (step = 0; step < STEPS; step++) {
			slot = between(0, RECEIVES - 1);
			if (target.state[slot] == READY)
				answer(slot);
			else if (target.state[slot] == FREE)
				send(slot, one_in(fetch_odds) ? MPATH_SRP_FETCH :
					   MPATH_SRP_IMMEDIATE);
			else if (one_in(8))
				complete_one();
			KUNIT_ASSERT_LE(test, target.lingering, mpath_srp_held(&r));
			KUNIT_ASSERT_LE(test, mpath_srp_held(&r), LIMIT);
			most = max_t(unsigned int, most, target.lingering);
		}
		drain();
		send(0, MPATH_SRP_OTHER);
		answer(0);
		KUNIT_ASSERT_EQ(test, mpath_srp_held(&r), 0);
	}
	KUNIT_EXPECT_GT(test, most, LIMIT / 4);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(test_receives_never_run_out),
	{}
};

static struct kunit_suite suite = {
	.name = "mpath_srp_receives",
	.init = seeded_init,
	.exit = seeded_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
