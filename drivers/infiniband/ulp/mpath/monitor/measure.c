// SPDX-License-Identifier: GPL-2.0-only
/* The watchdog's second job: it feeds weigh.c, and hands the picker its costs. */
#include <linux/random.h>

#include "../base/trace.h"
#include "monitor.h"

#define SLOWEST_MBPS		2500
#define MIN_WINDOW_US		(100 * USEC_PER_MSEC)
#define MIN_WINDOW_TICKS	40
#define PROBES_IN_WINDOW	8
#define PATIENCE_WINDOWS	20	/* to twice that, so that hosts do not all move at once */

/* Before the lane is published. */
void mpath_measure_start(struct mpath_watched *w)
{
	int mbps = max(w->lane.primary->mbps, SLOWEST_MBPS);
	struct mpath_load *load = mpath_lane_load(&w->lane);

	mpath_meter_start(&w->meter, max(BITS_PER_BYTE * USEC_PER_SEC / mbps, 1L));
	w->factor = w->meter.factor;
	atomic64_set(&load->moved, 0);
	WRITE_ONCE(load->cost, w->meter.cost);
}

static void sample(struct mpath_watched *w, u64 us)
{
	const struct mpath_load *load = mpath_lane_load(&w->lane);
	u64 moved = atomic64_read(&load->moved);

	mpath_meter_sample(&w->meter, us, atomic_long_read(&load->pending),
			   moved - w->seen_moved);
	w->seen_moved = moved;
	/* Pairs with ib_mpath_answered(). */
	if (!w->timed_ns || (int)(smp_load_acquire(&w->lane.public.answers) - w->timed) < 0)
		return;
	mpath_meter_probed(&w->meter, READ_ONCE(w->lane.public.answered_ns) - w->timed_ns);
	w->timed_ns = 0;
}

static void publish(struct mpath_watched *w, unsigned int patience)
{
	u32 factor = w->meter.factor;

	if (factor != w->factor) {
		WRITE_ONCE(w->factor, factor);
		WRITE_ONCE(mpath_lane_load(&w->lane)->cost,
			   w->meter.cost * factor / MPATH_FACTOR_ONE);
		trace_mpath_lane_weight(w->lane.group, w->lane.public.id,
					mpath_lane_weight(&w->lane));
	}
	if (mpath_meter_hot(&w->meter, patience))
		mpath_lane_set_flag(&w->lane, MPATH_FLAG_HOT);
}

/* In each round, with the lanes that it watches. */
void mpath_measure(struct mpath_measure *m, struct mpath_watched *const *lanes, unsigned int nr,
		   u64 now, u64 tick)
{
	struct mpath_meter *meters[IB_MPATH_LANE_INDEXES];
	unsigned int i, nr_meters = 0;
	bool busy = false;

	for (i = 0; i < nr; i++) {
		struct mpath_watched *w = lanes[i];

		/* After an idle spell, the load is no older than the wake-up. */
		sample(w, min(now - m->sampled, 3 * tick));
		if (mpath_tunable(w->lane.group, IB_MPATH_POLICY) != MPATH_ADAPTIVE)
			mpath_meter_start(&w->meter, w->meter.cost);
		if (!mpath_lane_in(&w->lane, MPATH_WORKING))
			continue;
		meters[nr_meters++] = &w->meter;
		busy |= w->meter.fresh;
	}
	m->sampled = now;
	if (now - m->window_began < m->window)
		return;

	m->timing = busy && mpath_weigh(meters, nr_meters, m->window);
	m->window_began = now;
	m->window = max_t(u64, MIN_WINDOW_US, MIN_WINDOW_TICKS * tick);
	m->patience = m->patience ?: PATIENCE_WINDOWS + get_random_u32() % PATIENCE_WINDOWS;
	for (i = 0; i < nr; i++)
		publish(lanes[i], m->patience);
}

/* Says whether a probe is wanted of the lane, so as to time it. */
bool mpath_measure_wants_probe(const struct mpath_measure *m, const struct mpath_watched *w)
{
	return m->timing && w->probes.busy && !w->probes.backlog && !w->probes.unanswered &&
	       m->sampled - w->probes.probed >= m->window / PROBES_IN_WINDOW;
}

/* For a probe that was sent at that time. */
void mpath_measure_probed(const struct mpath_measure *m, struct mpath_watched *w, u64 ns)
{
	if (!m->timing || w->timed_ns || w->probes.backlog || !w->probes.busy)
		return;
	w->timed = w->sent;
	w->timed_ns = ns;
}
