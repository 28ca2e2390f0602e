// SPDX-License-Identifier: GPL-2.0-only
/*
 * Who polls a lane's CQ, and when: a softirq on the CPU that the lane is assigned to, an
 * application, or the watchdog. ib_alloc_cq() would allow only one of them.
 *
 * Every softirq ends by arming the CQ or starting its timer, so nothing relies on the other two.
 */
#include "lane.h"

#define BUDGET		256
#define POLLER_NS	NSEC_PER_MSEC	/* after which an application must have polled again */

#define cq_lane(ptr, member) container_of(ptr, struct mpath_lane, cq.member)

static int reap(struct mpath_lane *lane)
{
	struct mpath_cq *cq = &lane->cq;
	int i, nr, done = 0;

	lockdep_assert_held(&cq->lock);
	if (unlikely(!cq->open))
		return 0;
	do {
		nr = ib_poll_cq(cq->ib, ARRAY_SIZE(cq->wcs), cq->wcs);
		if (nr <= 0)
			break;
		for (i = 0; i < nr; i++)
			if (likely(cq->wcs[i].wr_cqe))
				cq->wcs[i].wr_cqe->done(cq->ib, &cq->wcs[i]);
		if (cq->polled)
			cq->polled(&lane->public);
		done += nr;
	} while (nr == ARRAY_SIZE(cq->wcs) && done < BUDGET);
	/* The watchdog then sees what the handlers wrote. */
	smp_store_release(&cq->reaps, cq->reaps + 1);
	return done;
}

/* Returns the nanoseconds for which the CQ needs no interrupt. */
static u32 deferral(struct mpath_lane *lane)
{
	unsigned int awaited = READ_ONCE(lane->info.awaited), count;
	struct mpath_cq *cq = &lane->cq;
	bool has_poller = READ_ONCE(lane->info.has_poller);
	u32 delay;

	WRITE_ONCE(lane->info.has_poller, false);
	/* The watchdog times its probes. */
	if (unlikely(READ_ONCE(cq->probes) != lane->public.answers)) {
		cq->moderation.since = 0;
		return 0;
	}
	if (has_poller && !awaited) {
		WRITE_ONCE(lane->info.left_to_pollers, true);
		return POLLER_NS;
	}
	count = mpath_moderation_count(awaited, READ_ONCE(lane->info.batch));
	if (count < 2 && !cq->moderation.since)
		return 0;
	delay = mpath_moderation_delay(&cq->moderation, ktime_get_ns(), lane->public.replies,
				       count);
	/* An interrupt costs an idle CPU nothing. */
	return delay < hrtimer_resolution || is_idle_task(current) ? 0 : delay;
}

static void await_more(struct mpath_lane *lane)
{
	struct mpath_cq *cq = &lane->cq;
	u32 delay;

	WRITE_ONCE(lane->info.left_to_pollers, false);
	delay = deferral(lane);
	if (delay)
		hrtimer_start(&cq->timer, delay, HRTIMER_MODE_REL_PINNED);
	else if (ib_req_notify_cq(cq->ib, IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS) > 0)
		irq_poll_sched(&cq->poll);
}

static int poll_in_softirq(struct irq_poll *poll, int budget)
{
	struct mpath_lane *lane = cq_lane(poll, poll);
	struct mpath_cq *cq = &lane->cq;
	int done;

	spin_lock(&cq->lock);
	done = min(reap(lane), budget);
	if (done < budget) {
		irq_poll_complete(poll);
		if (likely(cq->open))
			await_more(lane);
	}
	spin_unlock(&cq->lock);
	return done;
}

static void forwarded(void *context)
{
	struct mpath_cq *cq = context;

	irq_poll_sched(&cq->poll);
	clear_bit_unlock(0, &cq->forwarding);
}

/* No driver says which CPU a vector has, and irqbalance may move it. */
static void schedule_poll(struct mpath_cq *cq)
{
	int cpu = READ_ONCE(cq->cpu);

	if (cpu >= 0 && cpu != raw_smp_processor_id() &&
	    !test_and_set_bit_lock(0, &cq->forwarding)) {
		if (!smp_call_function_single_async(cpu, &cq->call))
			return;
		clear_bit_unlock(0, &cq->forwarding);
	}
	irq_poll_sched(&cq->poll);
}

static void cq_interrupt(struct ib_cq *ib, void *context)
{
	struct mpath_cq *cq = &to_lane((struct ib_mpath_lane *)context)->cq;

	if (unlikely(READ_ONCE(cq->irq_cpu) != raw_smp_processor_id()))
		WRITE_ONCE(cq->irq_cpu, raw_smp_processor_id());
	schedule_poll(cq);
}

static enum hrtimer_restart cq_timer_expired(struct hrtimer *timer)
{
	schedule_poll(&cq_lane(timer, timer)->cq);
	return HRTIMER_NORESTART;
}

/* Returns how many completions there were, or -EBUSY if another CPU is polling. */
static int try_to_reap(struct mpath_lane *lane)
{
	int done;

	if (!spin_trylock_bh(&lane->cq.lock))
		return -EBUSY;
	done = reap(lane);
	spin_unlock_bh(&lane->cq.lock);
	return done;
}

/* For an application that waits by polling. Under RCU. Returns how many completions there were. */
int ib_mpath_poll(struct ib_mpath_lane *lane)
{
	ib_mpath_expect_poller(lane);
	return max(try_to_reap(to_lane(lane)), 0);
}
EXPORT_SYMBOL_GPL(ib_mpath_poll);

/* The slow half of ib_mpath_await(). */
void ib_mpath_resume_interrupts(struct ib_mpath_lane *lane)
{
	WRITE_ONCE(ib_mpath_info(lane)->left_to_pollers, false);
	schedule_poll(&to_lane(lane)->cq);
}
EXPORT_SYMBOL_GPL(ib_mpath_resume_interrupts);

/* The watchdog has sent a probe, whose completions must not wait for the timer. */
void mpath_cq_probed(struct mpath_lane *lane)
{
	WRITE_ONCE(lane->cq.probes, lane->cq.probes + 1);
	if (!hrtimer_active(&lane->cq.timer))
		return;
	local_bh_disable();
	schedule_poll(&lane->cq);
	local_bh_enable();
}

/* A lane is also silent while its CPU is stalled. Says whether all that had come is handled. */
bool mpath_cq_flush(struct mpath_lane *lane)
{
	lockdep_assert_held(&lane->group->watch_mutex);
	return try_to_reap(lane) >= 0;
}

void mpath_cq_init(struct mpath_lane *lane)
{
	struct mpath_cq *cq = &lane->cq;

	cq->cpu = -1;
	cq->polled = lane->group->private->polled;
	spin_lock_init(&cq->lock);
	INIT_CSD(&cq->call, forwarded, cq);
	irq_poll_init(&cq->poll, BUDGET, poll_in_softirq);
	hrtimer_init(&cq->timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED);
	cq->timer.function = cq_timer_expired;
}

/* Most drivers give their vectors to CPUs in the order of cpumask_local_spread(). */
static int choose_vector(struct ib_device *device, int cpu)
{
	int vector, nr = clamp_t(int, device->num_comp_vectors, 1, num_online_cpus());
	static atomic_t next;

	for (vector = 0; cpu >= 0 && vector < nr; vector++)
		if (cpumask_local_spread(vector, ibdev_to_node(device)) == cpu)
			return vector;
	return (unsigned int)atomic_inc_return(&next) % nr;
}

int mpath_cq_create(struct mpath_lane *lane, int entries)
{
	struct ib_device *device = lane->public.device;
	struct mpath_cq *cq = &lane->cq;
	struct ib_cq_init_attr attr = {
		.cqe = entries,
		.comp_vector = choose_vector(device, READ_ONCE(cq->irq_cpu)),
	};
	struct ib_cq *ib = ib_create_cq(device, cq_interrupt, NULL, &lane->public, &attr);

	if (IS_ERR(ib))
		return PTR_ERR(ib);
	spin_lock_bh(&cq->lock);
	cq->ib = ib;
	cq->open = true;
	spin_unlock_bh(&cq->lock);
	return min(ib_req_notify_cq(ib, IB_CQ_NEXT_COMP), 0);
}

/* No handler runs after this, so the QP may go. */
void mpath_cq_stop(struct mpath_lane *lane)
{
	spin_lock_bh(&lane->cq.lock);
	lane->cq.open = false;
	spin_unlock_bh(&lane->cq.lock);
}

/* After that, once it has no QP. Each step ends what could start the next again. */
void mpath_cq_destroy(struct mpath_lane *lane)
{
	struct mpath_cq *cq = &lane->cq;

	if (!cq->ib)
		return;
	ib_destroy_cq(cq->ib);
	hrtimer_cancel(&cq->timer);
	while (test_and_set_bit_lock(0, &cq->forwarding))
		schedule_timeout_idle(1);
	irq_poll_disable(&cq->poll);
	/* The last softirq has the lock for a moment longer. */
	mpath_cq_stop(lane);
}
