// SPDX-License-Identifier: GPL-2.0-only
/* The worker's first step: act on what has been recorded about each lane. */
#include "mpath.h"

#define FIRST_LOGIN_PAUSE_MS		100
#define FIRST_REFUSAL_PAUSE_MS		2000
#define LAST_LOGIN_PAUSE_MS		10000
#define FIRST_ALTERNATE_PAUSE_MS	30000
#define LAST_ALTERNATE_PAUSE_MS		3600000
#define IP_LOGIN_PATIENCE		(10 * HZ)
#define ENVOY_PATIENCE			(5 * HZ)
#define LOGIN_TURN			HZ
#define WIDTH_INTERVAL			(5 * HZ)
#define PROOF_QUIET			(10 * HZ)

static void forgo_alternates(struct mpath_pair *pair, const char *cause)
{
	if (pair->no_alternate)
		return;
	pair->no_alternate = true;
	pair->group->replan = true;
	if (mpath_back_off(&pair->alternate, FIRST_ALTERNATE_PAUSE_MS, LAST_ALTERNATE_PAUSE_MS,
			   cause))
		mpath_warn(pair->group, "giving up alternates from %s: %s\n", pair->name, cause);
}

/* Of several lanes that were sent the same way, the first moves the endpoint. */
static bool follow_redirect(struct mpath_lane *lane)
{
	struct mpath_endpoint *endpoint = lane->primary->pair->endpoint;

	return !mpath_same_address(&lane->dest, &endpoint->dest) ||
	       mpath_endpoint_redirect(lane->group, endpoint, &lane->redirect);
}

static void note_death(struct mpath_lane *lane)
{
	struct mpath_pair *pair = lane->primary->pair;
	struct ib_mpath_group *group = lane->group;
	bool served = test_bit(MPATH_FACT_READY, &lane->facts);

	lane->death_seen = true;
	lane->died_at = jiffies;
	if (lane->public.envoy) {
		mpath_envoy_died(lane);
		return;
	}
	group->orphan_migrations += lane->migrations;
	lane->migrations = 0;
	if (lane->blame == MPATH_BLAME_OTHER && !served &&
	    test_bit(MPATH_FACT_SPARED, &lane->facts))
		WRITE_ONCE(lane->blame, MPATH_BLAME_PATH);
	if (lane->blame == MPATH_BLAME_NOBODY ||
	    (lane->blame == MPATH_BLAME_REDIRECT && follow_redirect(lane)))
		return;
	group->replan = true;
	if (lane->blame == MPATH_BLAME_ALTERNATE) {
		forgo_alternates(pair, lane->cause.text);
		return;
	}

	/* Refused without an alternate too, so that was not the reason. */
	if (!served && !lane->alternate) {
		pair->no_alternate = false;
		pair->alternate.ms = 0;
	}
	/* A path has its own hold-down, and the others should not suffer for it. */
	if (lane->blame == MPATH_BLAME_PATH && served)
		pair->login.ms = 0;
	pair->failing |= !served || !mpath_pair_lanes(pair, MPATH_WORKING);
	pair->refused = lane->blame == MPATH_BLAME_REFUSAL || lane->blame == MPATH_BLAME_REDIRECT;
	/* The address may have moved to another port. */
	pair->survey_wanted |= !served && mpath_by_ip(pair) && mpath_port_is_ib(pair->port);
	if (mpath_back_off(&pair->login,
			   pair->refused ? FIRST_REFUSAL_PAUSE_MS : FIRST_LOGIN_PAUSE_MS,
			   LAST_LOGIN_PAUSE_MS, lane->cause.text) || served)
		mpath_warn(group, "lane%u %s from %s: %s\n", lane->public.id,
			   served ? "lost" : "cannot connect", pair->name, lane->cause.text);

	group->lanes_lost += served;
	if (lane->blame == MPATH_BLAME_PATH)
		mpath_health_blame(mpath_lane_path(lane));
	if (served || lane->blame == MPATH_BLAME_PATH)
		mpath_health_sweep(group);
}

static void note_ready(struct mpath_lane *lane)
{
	struct mpath_path *primary = lane->primary, *alternate = lane->alternate;
	struct mpath_pair *pair = primary->pair;
	char detail[48] = "";

	if (!mpath_lane_event(lane, MPATH_READY))
		return;
	mpath_health_proven(primary);
	lane->group->replan |= pair->failing;
	pair->failing = false;
	pair->realm = lane->realm;
	pair->endpoint->redirects = 0;
	if (alternate)
		snprintf(detail, sizeof(detail), ": LIDs %u-%u, alternate %u-%u", primary->slid,
			 primary->dlid, alternate->slid, alternate->dlid);
	else if (!mpath_on_ethernet(primary))
		snprintf(detail, sizeof(detail), ": LIDs %u-%u, no alternate", primary->slid,
			 primary->dlid);
	mpath_info(lane->group, "lane%u up from %s%s\n", lane->public.id, pair->name, detail);
}

/* It has had a reply, so the target's CM counts it as established. */
static void dismiss_scout(struct mpath_lane *lane)
{
	if (!mpath_proof_lacking(lane))
		lane->conn->scouted_host = lane->scouted_host;
	mpath_lane_kill(lane, MPATH_BLAME_NOBODY, "it was a scout");
}

/* The plan stops waiting for it, but it goes on: ib_srpt never frees a login given up half way. */
static void follow_ip_login(struct mpath_lane *lane)
{
	struct mpath_pair *pair = lane->primary->pair;

	if (pair->failing || !mpath_due(lane->group, lane->opened + IP_LOGIN_PATIENCE))
		return;
	pair->failing = true;
	pair->refused = false;
	ib_mpath_refuse(&pair->login.why, "the target does not answer");
	mpath_health_blame(lane->primary);
}

/* As the target sees it: the lane may have died meanwhile. */
static bool logging_in(struct mpath_lane *lane)
{
	return lane->group->ops->sessions && !test_bit(MPATH_FACT_READY, &lane->facts) &&
	       (READ_ONCE(lane->state) == MPATH_CHECKING || READ_ONCE(lane->cause_pending));
}

static bool mid_login(struct mpath_lane *lane)
{
	return logging_in(lane) && mpath_lane_in(lane, MPATH_ALIVE);
}

/*
 * If LIO hears of a disconnect in a login that it then completes, it can never close that
 * session, and the next login with its ISID hangs the portal group.
 */
static bool login_may_complete(struct mpath_lane *lane)
{
	return logging_in(lane) && !READ_ONCE(lane->public.hung_up) &&
	       !mpath_due(lane->group, lane->connected_at + MPATH_LOGIN_QUIET);
}

/*
 * On iWARP nothing else shows that the path of a waiting envoy has died. But there it may
 * be connected before we know, and LIO would wait for its login, so it gets some time.
 */
static bool envoy_is_stranded(struct mpath_lane *lane)
{
	bool connecting = READ_ONCE(lane->state) == MPATH_CONNECTING;

	if (!lane->public.iwarp)
		return connecting && !mpath_carries_active_lane(lane->primary);
	return (connecting || mid_login(lane)) && !lane->group->closing &&
	       !mpath_pair_lanes(lane->primary->pair, MPATH_WORKING) &&
	       mpath_due(lane->group, lane->opened + ENVOY_PATIENCE);
}

/*
 * LIO takes one login at a time, and waits long for one whose path has died. So a
 * lane confirms its connection only when no other is part of the way through.
 */
static bool must_wait_turn(struct mpath_lane *lane)
{
	struct mpath_lane *other;

	if (lane->public.envoy || lane->public.iwarp)
		return false;
	mpath_for_each_lane(other, lane->group)
		if (mid_login(other) && !mpath_due(lane->group, other->connected_at + LOGIN_TURN))
			return true;
	return false;
}

/* A target that hears of the death closes the session, and then has no proof to give. */
static bool proof_needs_quiet(struct mpath_lane *lane)
{
	if (!lane->awaited)
		return false;
	if (lane->primary->pair->wanted)
		return !mpath_due(lane->group, lane->died_at + PROOF_QUIET);
	return !mpath_due(lane->group, lane->died_at + MPATH_REMOVAL_GRACE) &&
	       mpath_envoys_busy(lane->group);
}

static void follow_login(struct mpath_lane *lane)
{
	if (test_bit_acquire(MPATH_FACT_REJ, &lane->facts)) {
		mpath_lane_answered(lane);
	} else if (test_bit_acquire(MPATH_FACT_REP, &lane->facts)) {
		if (!must_wait_turn(lane))
			mpath_lane_answered(lane);
	} else if (!mpath_path_offered(lane->primary)) {
		mpath_lane_kill(lane, MPATH_BLAME_NOBODY, "its path has gone");
	} else if (lane->public.envoy) {
		/* Its carrier speaks for the path. */
		return;
	} else if (mpath_on_ethernet(lane->primary)) {
		follow_ip_login(lane);
	} else if (lane->primary->health == MPATH_DOWN && !mpath_health_all_down(lane->group)) {
		mpath_lane_kill(lane, MPATH_BLAME_NOBODY, "its path is down");
	} else if (mpath_due(lane->group, lane->next_doubt)) {
		/* A ping tells a dead path from a slow target long before ib_cm gives up. */
		mpath_health_doubt(lane->primary);
		lane->next_doubt = jiffies + HZ;
		mpath_wake_at(lane->group, lane->next_doubt);
	}
}

/*
 * A lane that stays late, or does not drain, may be on a path that loses its data and
 * acknowledges its probes.
 */
static void doubt_width(struct mpath_lane *lane)
{
	enum mpath_lane_state state = READ_ONCE(lane->state);
	struct mpath_pair *pair = lane->primary->pair;
	bool was_late = lane->late;

	lane->late = state == MPATH_SUSPECT || state == MPATH_DRAINING;
	if (!lane->late)
		return;
	if (!was_late) {
		lane->late_since = jiffies;
		lane->next_doubt = jiffies + HZ;
	}
	if (pair->narrow && ib_mpath_stripe_set(lane->group) &&
	    (state == MPATH_SUSPECT || mpath_due(lane->group, lane->late_since + HZ))) {
		mpath_lane_kill(lane, MPATH_BLAME_PATH, "only small packets get through");
	} else if (mpath_due(lane->group, lane->next_doubt)) {
		pair->survey_wanted = true;
		lane->next_doubt = jiffies + WIDTH_INTERVAL;
		mpath_wake(lane->group);
	}
}

/* Acts on what has been recorded about a lane. Says whether it can be freed. */
static bool follow_lane(struct mpath_lane *lane)
{
	struct mpath_pair *pair = lane->primary->pair;
	struct ib_mpath_group *group = lane->group;
	enum mpath_lane_state state;

	if (group->closing && !login_may_complete(lane))
		mpath_lane_kill(lane, MPATH_BLAME_NOBODY, "disconnecting");
	else if (READ_ONCE(pair->port->leaving))
		mpath_lane_kill(lane, MPATH_BLAME_OTHER, "its adapter is being removed");

	if (READ_ONCE(lane->state) == MPATH_CONNECTING)
		follow_login(lane);
	else if (lane->connector == &mpath_roce_connector)
		doubt_width(lane);
	if (lane->public.envoy && envoy_is_stranded(lane))
		mpath_lane_kill(lane, MPATH_BLAME_NOBODY, "its carrier has gone");
	if (test_and_clear_bit(MPATH_FACT_RECOGNISED, &lane->facts))
		mpath_peer_remember(lane);
	if (READ_ONCE(lane->state) == MPATH_CHECKING && test_bit(MPATH_FACT_READY, &lane->facts)) {
		if (lane->scouted_host)
			dismiss_scout(lane);
		else if (lane->public.envoy)
			mpath_lane_kill(lane, MPATH_BLAME_NOBODY, "it was an envoy");
		else
			note_ready(lane);
	}
	if (test_and_clear_bit(MPATH_FACT_PROVED, &lane->facts))
		mpath_proof_count(group, lane->proved_since);
	if (test_and_clear_bit(MPATH_FACT_UNARMABLE, &lane->facts))
		forgo_alternates(pair, "the QP took the alternate and did not arm");

	/* Pairs with change_state(), for the cause of death. */
	state = smp_load_acquire(&lane->state);
	if (READ_ONCE(lane->apm) == MPATH_APM_MIGRATED && !lane->migration_seen) {
		lane->migration_seen = true;
		lane->migrations++;
		if (!test_bit(MPATH_FACT_EXERCISED, &lane->facts)) {
			mpath_health_blame(lane->primary);
			mpath_health_sweep(group);
		}
	}
	if (state >= MPATH_DEAD && !lane->death_seen &&
	    (state == MPATH_CLOSED || !lane->cause_pending))
		note_death(lane);
	if (state != MPATH_CLOSED)
		return false;

	if (lane->has_index)
		mpath_lane_release_index(lane);
	if (proof_needs_quiet(lane) ||
	    (!READ_ONCE(pair->port->leaving) && login_may_complete(lane)))
		return false;
	return lane->connector->disconnect(lane) || !pair->wanted;
}

/* A pause stops doubling only once its trouble has stayed away. */
static void follow_pauses(struct mpath_pair *pair)
{
	struct ib_mpath_group *group = pair->group;

	if (!pair->no_alternate && group->settled) {
		pair->alternate.ms = 0;
	} else if (pair->no_alternate && mpath_due(group, pair->alternate.until)) {
		pair->no_alternate = false;
		group->replan = true;
	}
	if (pair->login.ms && mpath_pair_lanes(pair, MPATH_WORKING) &&
	    mpath_due(group, pair->login.until + msecs_to_jiffies(LAST_LOGIN_PAUSE_MS))) {
		pair->login.ms = 0;
		pair->failing = false;
	}
}

/* Moves the lanes that are finished with to @gone. */
void mpath_lanes_follow(struct ib_mpath_group *group, struct list_head *gone)
{
	struct mpath_lane *lane, *next, *heir = NULL;
	struct mpath_pair *pair;

	list_for_each_entry_safe(lane, next, &group->lanes, entry) {
		if (follow_lane(lane)) {
			list_move(&lane->entry, gone);
			mpath_lane_close(lane);
		} else if (mpath_lane_in(lane, MPATH_WORKING)) {
			heir = lane;
		}
	}
	if (heir) {
		heir->migrations += group->orphan_migrations;
		group->orphan_migrations = 0;
	}

	mpath_for_each_pair(pair, group)
		follow_pauses(pair);
}
