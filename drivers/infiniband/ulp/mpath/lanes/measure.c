// SPDX-License-Identifier: GPL-2.0-only
/* The watchdog's second job: it feeds weigh.c, and hands the picker its costs. */
#include <linux/random.h>

#include "mpath.h"
#include "trace.h"

#define MIN_WINDOW_US		(100 * USEC_PER_MSEC)
#define MIN_WINDOW_TICKS	40
#define PROBES_IN_WINDOW	8
#define PATIENCE_WINDOWS	20	/* to twice that, so that hosts do not all move at once */

static bool adaptive(const struct ib_mpath_group *group)
{
	return mpath_tunable(group, IB_MPATH_POLICY) == MPATH_ADAPTIVE;
}

static void sample(struct mpath_lane *lane, u64 us)
{
	const struct mpath_gauge *gauge = mpath_lane_gauge(lane);
	u64 moved = atomic64_read(&gauge->moved);

	mpath_meter_sample(&lane->meter, us, atomic_long_read(&gauge->load),
			   moved - lane->seen_moved);
	lane->seen_moved = moved;
	/* Pairs with ib_mpath_answered(). */
	if (!lane->timed_ns || (int)(smp_load_acquire(&lane->public.answers) - lane->timed) < 0)
		return;
	mpath_meter_probed(&lane->meter, READ_ONCE(lane->public.answered_ns) - lane->timed_ns);
	lane->timed_ns = 0;
}

static void publish(struct mpath_lane *lane, unsigned int patience)
{
	u32 drag = lane->meter.drag;

	if (drag != lane->drag) {
		WRITE_ONCE(lane->drag, drag);
		WRITE_ONCE(mpath_lane_gauge(lane)->cost, lane->meter.cost * drag / MPATH_NO_DRAG);
		trace_mpath_lane_weight(lane);
	}
	if (mpath_meter_hot(&lane->meter, patience))
		mpath_lane_record(lane, MPATH_FACT_HOT);
}

/* In each round, with the lanes that it watches. */
void mpath_measure(struct mpath_measure *m, struct mpath_lane *const *lanes, unsigned int nr,
		   u64 now, u64 tick)
{
	struct mpath_meter *meters[IB_MPATH_LANE_INDEXES];
	unsigned int i, nr_meters = 0;
	bool busy = false;

	for (i = 0; i < nr; i++) {
		struct mpath_lane *lane = lanes[i];

		/* After an idle spell, the load is no older than the wake-up. */
		sample(lane, min(now - m->sampled, 3 * tick));
		if (!adaptive(lane->group))
			mpath_meter_start(&lane->meter, lane->meter.cost);
		if (!mpath_lane_in(lane, MPATH_WORKING))
			continue;
		meters[nr_meters++] = &lane->meter;
		busy |= lane->meter.fresh;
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
bool mpath_measure_wants_probe(const struct mpath_measure *m, const struct mpath_lane *lane)
{
	return m->timing && lane->pulse.busy && !lane->pulse.backlog && !lane->pulse.unanswered &&
	       m->sampled - lane->pulse.probed >= m->window / PROBES_IN_WINDOW;
}

/* For a probe that was sent at that time. */
void mpath_measure_probed(const struct mpath_measure *m, struct mpath_lane *lane, u64 ns)
{
	if (!m->timing || lane->timed_ns || lane->pulse.backlog || !lane->pulse.busy)
		return;
	lane->timed = lane->probes;
	lane->timed_ns = ns;
}
