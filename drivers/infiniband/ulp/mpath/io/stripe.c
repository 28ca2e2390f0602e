// SPDX-License-Identifier: GPL-2.0-only
/* The I/O path: which lane gets a request. It takes no lock and allocates nothing. */
#include <kunit/visibility.h>

#include "stripe.h"

/* Makes a command without data count, both as work and as a reason to watch. */
#define COMMAND_CHARGE 512

/* Pure, given the loads. @lanes is not empty. */
unsigned int mpath_stripe_choose(enum mpath_policy policy, const struct mpath_load *loads,
				 unsigned long lanes, struct mpath_cursor *cursor, u32 bytes)
{
	unsigned long onward = cursor->own < BITS_PER_LONG ? lanes & ~0UL << cursor->own : 0;
	unsigned int index, best, left, own = __ffs(onward ?: lanes);
	u64 finish, soonest = U64_MAX;

	if (policy == MPATH_FAILOVER)
		return __ffs(lanes);

	cursor->bytes += bytes;
	if (policy == MPATH_ROUND_ROBIN || cursor->bytes >= MPATH_TURN_BYTES) {
		cursor->own = own + 1;
		cursor->bytes = 0;
	}
	if (policy == MPATH_ROUND_ROBIN)
		return own;

	/* Its own lane and the next few: each is a cache line that others may write. */
	best = own;
	onward = lanes & ~0UL << own;
	for (left = MPATH_CHOICES; left && lanes; left--) {
		index = __ffs(onward ?: lanes);
		onward &= onward - 1;
		lanes &= ~BIT(index);
		finish = ((u64)atomic_long_read(&loads[index].pending) + bytes) *
			 READ_ONCE(loads[index].cost);
		if (finish < soonest) {
			soonest = finish;
			best = index;
		}
	}
	return best;
}
EXPORT_SYMBOL_IF_KUNIT(mpath_stripe_choose);

/*
 * The addition is a full barrier, so either this side sees a lane leave the
 * stripe set, or the watchdog sees its load and lets it drain. The same holds
 * for a watchdog that is about to go idle.
 */
static void charge(struct mpath_stripe *stripe, unsigned int index, u32 bytes)
{
	atomic_long_add_return((long)bytes + COMMAND_CHARGE, &stripe->loads[index].pending);
	if (unlikely(READ_ONCE(stripe->watchdog_idle)))
		mpath_watchdog_wake(&stripe->lanes.paths.group);
}

static void discharge(struct mpath_stripe *stripe, unsigned int index, u32 bytes)
{
	atomic_long_sub_return((long)bytes + COMMAND_CHARGE, &stripe->loads[index].pending);
}

/* The lanes that take new requests, as a mask of their indexes. */
unsigned long ib_mpath_stripe_set(const struct ib_mpath_group *group)
{
	return READ_ONCE(to_lanes(group)->stripe_set);
}
EXPORT_SYMBOL_GPL(ib_mpath_stripe_set);

/* The lane with that index, if it is connected and alive; or NULL. Under RCU, as for a pick. */
struct ib_mpath_lane *ib_mpath_lane_at(struct ib_mpath_group *group, unsigned int index)
{
	struct mpath_lane *lane = rcu_dereference(to_lanes(group)->by_index[index]);

	/* Pairs with change_state(). */
	return lane && mpath_state_watched(smp_load_acquire(&lane->state)) ? &lane->public : NULL;
}
EXPORT_SYMBOL_GPL(ib_mpath_lane_at);

/* The last request may overshoot, so that no size of request waits for smaller ones. */
static bool has_room(struct mpath_load *load)
{
	if (likely(atomic_long_read(&load->pending) <
		   atomic64_read(&load->moved) + atomic64_read(&load->credit)))
		return true;
	WRITE_ONCE(load->limited, true);
	return false;
}

static __always_inline struct ib_mpath_lane *pick(struct ib_mpath_group *group,
						  unsigned long allowed, unsigned long preferred,
						  u32 bytes, bool bounded)
{
	enum mpath_policy policy = mpath_tunable(group, IB_MPATH_POLICY);
	struct mpath_stripe *stripe = to_stripe(group);
	struct mpath_lane *lane;
	unsigned int index;

	for (; (allowed &= READ_ONCE(to_lanes(group)->stripe_set)); allowed &= ~BIT(index)) {
		/* An interrupt or a move to another CPU may disturb it: it is only a preference. */
		struct mpath_cursor *cursor = raw_cpu_ptr(stripe->cursors);
		unsigned long lanes = allowed;

		if (bytes <= MPATH_SMALL_BYTES && policy == MPATH_ADAPTIVE) {
			WRITE_ONCE(cursor->requests, cursor->requests + 1);
			lanes = allowed & READ_ONCE(cursor->lanes) ?: allowed;
			lanes = lanes & preferred ?: lanes;
		}
		index = mpath_stripe_choose(policy, stripe->loads, lanes, cursor, bytes);

		if (bounded && !has_room(&stripe->loads[index])) {
			/* A window opens within moments, which is no reason to use a standby. */
			if (policy == MPATH_FAILOVER)
				break;
			continue;
		}
		charge(stripe, index, bytes);
		lane = rcu_dereference(to_lanes(group)->by_index[index]);
		if (likely(lane && READ_ONCE(lane->state) == MPATH_ACTIVE))
			return &lane->public;
		discharge(stripe, index, bytes);
	}
	return NULL;
}

/**
 * ib_mpath_pick() - choose a lane for a request, and count the request against it
 * @group: whose lanes
 * @allowed: a mask of the lane indexes that will do
 * @bytes: the request's data
 *
 * Call this, and post to the lane, within one RCU read-side section.
 *
 * Return: the lane, which is owed an ib_mpath_done(); or NULL if none will do.
 */
struct ib_mpath_lane *ib_mpath_pick(struct ib_mpath_group *group, unsigned long allowed, u32 bytes)
{
	return pick(group, allowed, 0, bytes, false);
}
EXPORT_SYMBOL_GPL(ib_mpath_pick);

/*
 * The same, among the lanes whose windows have room. A small request takes a @preferred one if its
 * CPU has any. After NULL the caller keeps the request, and tries again when another has ended and
 * at &ib_mpath_ops.changed.
 */
struct ib_mpath_lane *ib_mpath_pick_room(struct ib_mpath_group *group, unsigned long allowed,
					 unsigned long preferred, u32 bytes)
{
	return pick(group, allowed, preferred, bytes, true);
}
EXPORT_SYMBOL_GPL(ib_mpath_pick_room);

/**
 * ib_mpath_claim() - count a request against one lane, in the stripe set or not
 * @public: the lane
 * @bytes: the request's data
 *
 * Call this, and post to the lane, within one RCU read-side section.
 *
 * Return: true if the lane is alive, and is now owed an ib_mpath_done().
 */
bool ib_mpath_claim(struct ib_mpath_lane *public, u32 bytes)
{
	struct mpath_lane *lane = to_lane(public);

	if (READ_ONCE(lane->state) >= MPATH_DEAD)
		return false;
	charge(to_stripe(lane->group), public->index, bytes);
	return true;
}
EXPORT_SYMBOL_GPL(ib_mpath_claim);

/**
 * ib_mpath_done() - a request has left its lane. This is a full memory barrier.
 * @public: the lane
 * @bytes: as when it was picked or claimed
 * @moved: the target answered it
 */
void ib_mpath_done(struct ib_mpath_lane *public, u32 bytes, bool moved)
{
	struct mpath_stripe *stripe = to_stripe(to_lane(public)->group);

	if (moved)
		atomic64_add(bytes, &stripe->loads[public->index].moved);
	discharge(stripe, public->index, bytes);
}
EXPORT_SYMBOL_GPL(ib_mpath_done);
