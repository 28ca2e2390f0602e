// SPDX-License-Identifier: GPL-2.0-only
/* The lane state machine: every event in every state. */
#include <kunit/test.h>

#include "../conn/state.c"

static const struct {
	enum mpath_lane_state from;
	enum mpath_lane_event event;
	enum mpath_lane_state to;
} edges[] = {
	{ MPATH_CONNECTING, MPATH_CONNECTED, MPATH_CHECKING },
	{ MPATH_CONNECTING, MPATH_KILL, MPATH_DEAD },
	{ MPATH_CHECKING, MPATH_READY, MPATH_ACTIVE },
	{ MPATH_CHECKING, MPATH_KILL, MPATH_DEAD },
	{ MPATH_ACTIVE, MPATH_LATE, MPATH_SUSPECT },
	{ MPATH_ACTIVE, MPATH_RETIRE, MPATH_DRAINING },
	{ MPATH_ACTIVE, MPATH_KILL, MPATH_DEAD },
	{ MPATH_SUSPECT, MPATH_HEARD, MPATH_ACTIVE },
	{ MPATH_SUSPECT, MPATH_RETIRE, MPATH_DRAINING },
	{ MPATH_SUSPECT, MPATH_KILL, MPATH_DEAD },
	{ MPATH_DRAINING, MPATH_KILL, MPATH_DEAD },
	{ MPATH_DEAD, MPATH_REAPED, MPATH_CLOSED },
};

static void test_only_the_listed_edges(struct kunit *test)
{
	unsigned int state, event, to, i;

	for (state = 0; state < MPATH_LANE_STATES; state++) {
		for (event = 0; event <= MPATH_LANE_EVENTS; event++) {
			to = state;
			for (i = 0; i < ARRAY_SIZE(edges); i++)
				if (edges[i].from == state && edges[i].event == event)
					to = edges[i].to;
			KUNIT_EXPECT_EQ_MSG(test, mpath_lane_next(state, event), to,
					    "state %u, event %u", state, event);
		}
	}
}

static void test_watched_states(struct kunit *test)
{
	unsigned long watched = 0;
	unsigned int state;

	for (state = 0; state < MPATH_LANE_STATES; state++)
		watched |= mpath_state_watched(state) ? BIT(state) : 0;
	KUNIT_EXPECT_EQ(test, watched, BIT(MPATH_CHECKING) | BIT(MPATH_ACTIVE) |
			BIT(MPATH_SUSPECT) | BIT(MPATH_DRAINING));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(test_only_the_listed_edges),
	KUNIT_CASE(test_watched_states),
	{}
};

static struct kunit_suite suite = {
	.name = "mpath_state",
	.test_cases = cases,
};

kunit_test_suite(suite);
