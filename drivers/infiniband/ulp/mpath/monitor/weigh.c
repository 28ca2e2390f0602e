// SPDX-License-Identifier: GPL-2.0-only
/*
 * Stripe weights. Pure.
 *
 * A lane's cost factor follows what it moves while it is busy, against the best lane. That
 * alone would feed on itself: where the disk or a shared link is the limit, a lane that
 * is given less moves less. So the factor aims a little below what is measured, and fades
 * unless the lane's requests wait longer too. And it rises only if probes, which touch
 * no storage, show that the time goes on the path.
 */
#include "monitor.h"

#define MIN_PROBES	3
#define REST_WINDOWS	100

void mpath_meter_start(struct mpath_meter *meter, u32 cost)
{
	*meter = (struct mpath_meter){ .cost = cost, .factor = MPATH_FACTOR_ONE };
}

/* Effort counts once it has moved something, or a long request would look like a stall. */
void mpath_meter_sample(struct mpath_meter *meter, u64 us, u64 load, u64 moved)
{
	meter->pending.busy += load ? us : 0;
	meter->pending.queued += load * us;
	if (moved) {
		meter->effort.busy += meter->pending.busy;
		meter->effort.queued += meter->pending.queued;
		meter->moved += moved;
		meter->fresh = true;
	}
	if (moved || !load)
		meter->pending = (struct mpath_effort){};
}

void mpath_meter_probed(struct mpath_meter *meter, u64 ns)
{
	meter->probe_ns += ns;
	meter->probes++;
}

/* Says, once in a while, that its path has been slow for that many windows. */
bool mpath_meter_hot(struct mpath_meter *meter, unsigned int patience)
{
	if (meter->slow_windows < patience)
		return false;
	meter->slow_windows = 0;
	meter->rest = REST_WINDOWS;
	return true;
}

/* Its time for a byte, against the nominal one. Only ratios of these matter. */
static u64 slowness(const struct mpath_meter *meter, u64 margin)
{
	return div_u64(div64_u64((meter->effort.busy + margin) << 32, meter->moved), meter->cost);
}

/* Load is sampled, so a lane that is seldom busy may seem faster than it is. */
static u64 slowness_at_most(const struct mpath_meter *meter, u64 window)
{
	return slowness(meter, window / 8) ?: 1;
}

/* How long a byte waits for its completion, by Little's law. */
static u64 wait_ns(const struct mpath_meter *meter)
{
	return div64_u64(meter->effort.queued, meter->moved / 1000 + 1);
}

static u64 probe_ns(const struct mpath_meter *meter)
{
	return div_u64(meter->probe_ns, meter->probes);
}

/* A reply queues behind the data of reads. Under writes it meets only the switches' queues. */
static bool path_is_to_blame(const struct mpath_meter *meter, const struct mpath_meter *best)
{
	return probe_ns(meter) >= wait_ns(meter) / 4 ||
	       (best->probes && probe_ns(meter) >= 2 * probe_ns(best));
}

static u32 relaxed(u32 factor)
{
	return max_t(u32, factor * 15 / 16, MPATH_FACTOR_ONE);
}

/* Says whether probes should be timed. */
static bool weigh_lane(struct mpath_meter *meter, const struct mpath_meter *best, u64 window)
{
	u64 ratio = div64_u64(slowness(meter, 0) * MPATH_FACTOR_ONE,
			      slowness_at_most(best, window));
	u32 aim = clamp_t(u64, ratio * 7 / 8, MPATH_FACTOR_ONE, MPATH_FACTOR_MAX);
	/* A lane that has only the small requests moves little too, but they do not wait. */
	bool waits = wait_ns(meter) > wait_ns(best) * 9 / 8;
	bool lags = waits && aim > meter->factor * 9 / 8 && meter->effort.busy >= window;
	bool slow = min(aim, meter->factor) >= MPATH_FACTOR_SLOW && !meter->rest;
	bool timed = meter->probes >= MIN_PROBES;
	bool blamed = timed && path_is_to_blame(meter, best);

	if (aim < meter->factor || (lags && blamed))
		meter->factor = (meter->factor + aim) / 2;
	else if (!waits)
		meter->factor = relaxed(meter->factor);
	if (slow && blamed)
		meter->slow_windows++;
	else if (meter->slow_windows && (timed || !slow))
		meter->slow_windows--;
	return lags || slow;
}

static u64 fade(u64 sum)
{
	return sum * 5 / 8;
}

static void end_window(struct mpath_meter *meter, bool timing)
{
	meter->rest -= !!meter->rest;
	if (!timing) {
		meter->probe_ns = 0;
		meter->probes = 0;
	} else if (meter->probes > 2 * MIN_PROBES) {
		meter->probe_ns = probe_ns(meter) * MIN_PROBES;
		meter->probes = MIN_PROBES;
	}
	if (!meter->fresh && meter->pending.busy)
		return;
	/* It gets no work, so it cannot show that it has recovered. */
	if (!meter->fresh)
		meter->factor = relaxed(meter->factor);
	meter->effort.busy = fade(meter->effort.busy);
	meter->effort.queued = fade(meter->effort.queued);
	meter->moved = fade(meter->moved);
	meter->fresh = false;
}

/* Ends a window of that many microseconds. Says whether probes should be timed in the next. */
bool mpath_weigh(struct mpath_meter *const *meters, unsigned int nr, u64 window)
{
	const struct mpath_meter *best = NULL;
	u32 least = MPATH_FACTOR_MAX;
	bool timing = false;
	unsigned int i;

	for (i = 0; i < nr; i++)
		if (meters[i]->moved &&
		    (!best || slowness_at_most(meters[i], window) < slowness_at_most(best, window)))
			best = meters[i];
	for (i = 0; i < nr; i++) {
		if (meters[i]->fresh)
			timing |= weigh_lane(meters[i], best, window);
		/* Its request outlasts the window, and its probes are yet to be judged. */
		else if (meters[i]->pending.busy && meters[i]->probes)
			timing = true;
	}
	for (i = 0; i < nr; i++) {
		end_window(meters[i], timing);
		least = min(least, meters[i]->factor);
	}
	/* The best lane may have left. */
	for (i = 0; i < nr; i++)
		meters[i]->factor = meters[i]->factor * MPATH_FACTOR_ONE / least;
	return timing;
}
