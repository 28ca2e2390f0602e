// SPDX-License-Identifier: GPL-2.0-only
/*
 * The engine stands in for every adapter's silicon. It runs in hard interrupt
 * context, where no load in the guest can starve it, on one CPU at a time.
 * QPs with work take short turns, round robin. After a slice of turns the
 * engine rests, so that it cannot starve the guest either.
 */
#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/smp.h>
#include <linux/workqueue.h>

#include "softib.h"

#define TURN_PACKETS	4
#define SLICE_PACKETS	32
#define MIN_REST_NS	(10 * NSEC_PER_USEC)
#define MAX_REST_NS	NSEC_PER_MSEC

/* A completion vector: its CQs' handlers run on one CPU. */
struct vector {
	call_single_data_t csd;
	struct list_head cqs;
	bool raised;
};

DEFINE_SPINLOCK(softib_lock);
u64 softib_now;

static DEFINE_PER_CPU_ALIGNED(struct vector, vectors);
static LIST_HEAD(ready_qps);
static LIST_HEAD(event_qps);
static LIST_HEAD(established_qps);
static struct timerqueue_head timers;
static struct irq_work slice;
static struct hrtimer alarm;
static u64 alarm_at = U64_MAX;
static enum { IDLE, RUNNING, RESTING, STOPPED } state;

static void kick(void)
{
	lockdep_assert_held(&softib_lock);
	if (state == IDLE) {
		state = RUNNING;
		irq_work_queue(&slice);
	}
}

void softib_wake(struct softib_qp *qp)
{
	if (list_empty(&qp->ready_entry))
		list_add_tail(&qp->ready_entry, &ready_qps);
	kick();
}

/*
 * Only from inside the engine. A timer is never put off or cancelled: an idle
 * turn costs less than that would on every packet.
 */
void softib_wake_at(struct softib_qp *qp, u64 when)
{
	if (!RB_EMPTY_NODE(&qp->timer.node)) {
		if (qp->timer.expires <= when)
			return;
		timerqueue_del(&timers, &qp->timer);
	}
	qp->timer.expires = when;
	timerqueue_add(&timers, &qp->timer);
}

/* Drops the lock around the handler. */
static void deliver_event(struct softib_qp *qp, enum ib_event_type type)
	__must_hold(&softib_lock)
{
	struct ib_event event = { .device = qp->ib.device, .element.qp = &qp->ib, .event = type };

	qp->in_handler++;
	spin_unlock(&softib_lock);
	if (qp->ib.event_handler)
		qp->ib.event_handler(&event, qp->ib.qp_context);
	spin_lock(&softib_lock);
	qp->in_handler--;
}

/* Targets pass this event to ib_cm_notify(), whose locks are not safe in an interrupt. */
static void deliver_established(struct work_struct *work)
{
	struct softib_qp *qp;

	spin_lock_irq(&softib_lock);
	while ((qp = list_first_entry_or_null(&established_qps, struct softib_qp,
					      established_entry))) {
		list_del_init(&qp->established_entry);
		/* Later than that, its cm_id may have gone. */
		if (qp->state == IB_QPS_RTR)
			deliver_event(qp, IB_EVENT_COMM_EST);
	}
	spin_unlock_irq(&softib_lock);
}

static DECLARE_WORK(established_work, deliver_established);

void softib_qp_event(struct softib_qp *qp, enum ib_event_type type)
{
	if (type == IB_EVENT_COMM_EST) {
		list_move_tail(&qp->established_entry, &established_qps);
		queue_work(system_highpri_wq, &established_work);
		return;
	}
	__set_bit(type, &qp->events);
	if (list_empty(&qp->event_entry))
		list_add_tail(&qp->event_entry, &event_qps);
	kick();
}

void softib_interrupt(struct softib_cq *cq)
{
	struct softib_dev *dev = container_of(cq->ib.device, struct softib_dev, ib);

	if (list_empty(&cq->irq_entry))
		list_add_tail(&cq->irq_entry,
			      dev->paused ? &dev->paused_cqs : &per_cpu(vectors, cq->vector).cqs);
	kick();
}

/* A paused host takes no completion interrupts, while its adapter goes on working. */
void softib_pause(struct softib_dev *dev, bool paused)
{
	struct softib_cq *cq, *next;

	dev->paused = paused;
	if (paused)
		return;
	list_for_each_entry_safe(cq, next, &dev->paused_cqs, irq_entry) {
		list_del_init(&cq->irq_entry);
		softib_interrupt(cq);
	}
}

void softib_engine_forget(struct softib_qp *qp)
{
	list_del_init(&qp->ready_entry);
	list_del_init(&qp->event_entry);
	list_del_init(&qp->established_entry);
	qp->events = 0;
	if (!RB_EMPTY_NODE(&qp->timer.node))
		timerqueue_del(&timers, &qp->timer);
}

/* The handler is running on another CPU with interrupts off, so not for long. */
void softib_wait_handler(const unsigned int *in_handler)
{
	spin_lock_irq(&softib_lock);
	while (*in_handler) {
		spin_unlock_irq(&softib_lock);
		cpu_relax();
		spin_lock_irq(&softib_lock);
	}
	spin_unlock_irq(&softib_lock);
}

static void run_vector(void *arg)
{
	struct vector *vector = arg;
	struct softib_cq *cq;

	spin_lock(&softib_lock);
	vector->raised = false;
	while ((cq = list_first_entry_or_null(&vector->cqs, struct softib_cq, irq_entry))) {
		bool tell_overrun = cq->overrun && !cq->overrun_told;

		list_del_init(&cq->irq_entry);
		cq->overrun_told = cq->overrun;
		if (cq->work)
			cq->work->interrupts++;
		cq->in_handler++;
		spin_unlock(&softib_lock);

		if (cq->ib.comp_handler)
			cq->ib.comp_handler(&cq->ib, cq->ib.cq_context);
		if (tell_overrun && cq->ib.event_handler) {
			struct ib_event event = {
				.device = cq->ib.device,
				.element.cq = &cq->ib,
				.event = IB_EVENT_CQ_ERR,
			};

			cq->ib.event_handler(&event, cq->ib.cq_context);
		}

		spin_lock(&softib_lock);
		cq->in_handler--;
	}
	spin_unlock(&softib_lock);
}

/* Drops the lock around each handler. */
static void raise_vectors(void)
	__must_hold(&softib_lock)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct vector *vector = &per_cpu(vectors, cpu);

		if (vector->raised || list_empty(&vector->cqs))
			continue;
		vector->raised = true;
		spin_unlock(&softib_lock);
		if (cpu == smp_processor_id() || smp_call_function_single_async(cpu, &vector->csd))
			run_vector(vector);
		spin_lock(&softib_lock);
	}
}

static bool vectors_waiting(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		if (!per_cpu(vectors, cpu).raised && !list_empty(&per_cpu(vectors, cpu).cqs))
			return true;
	return false;
}

/* Drops the lock around each handler. */
static void deliver_events(void)
	__must_hold(&softib_lock)
{
	struct softib_qp *qp;

	while ((qp = list_first_entry_or_null(&event_qps, struct softib_qp, event_entry))) {
		enum ib_event_type type = __ffs(qp->events);

		__clear_bit(type, &qp->events);
		if (!qp->events)
			list_del_init(&qp->event_entry);
		deliver_event(qp, type);
	}
}

/* A QP's requests and its answers to RDMA READs share the wire evenly. */
static bool rc_send(struct softib_qp *qp)
{
	bool sent;

	if (qp->reads_first)
		sent = softib_send_read_data(qp) || softib_request(qp);
	else
		sent = softib_request(qp) || softib_send_read_data(qp);
	qp->reads_first ^= sent;
	return sent;
}

static unsigned int take_turn(struct softib_qp *qp)
{
	bool rc = qp->ib.qp_type == IB_QPT_RC;
	unsigned int sent = 0;

	if (rc)
		softib_answer(qp, qp->req.next != qp->sq.head);
	while (sent < TURN_PACKETS && (rc ? rc_send(qp) : softib_ud_send(qp)))
		sent++;
	if (rc) {
		softib_answer(qp, false);
		softib_requester_timers(qp);
	}
	if (sent == TURN_PACKETS)
		softib_wake(qp);
	return max(sent, 1U);
}

static void expire_timers(void)
{
	struct timerqueue_node *timer;

	while ((timer = timerqueue_getnext(&timers)) && timer->expires <= softib_now) {
		timerqueue_del(&timers, timer);
		softib_wake(container_of(timer, struct softib_qp, timer));
	}
}

static void plan_next_slice(void)
{
	struct timerqueue_node *timer = timerqueue_getnext(&timers);
	bool more = !list_empty(&ready_qps) || !list_empty(&event_qps) || vectors_waiting();
	u64 now, when, next = softib_next_arrival();

	if (timer)
		next = min_t(u64, next, timer->expires);
	state = more ? RESTING : IDLE;
	if (!more && next >= alarm_at)
		return;

	now = ktime_get_ns();
	when = now + clamp_t(u64, (now - softib_now) / 2, MIN_REST_NS, MAX_REST_NS);
	if (!more)
		when = max(when, next);
	alarm_at = when;
	hrtimer_start(&alarm, when, HRTIMER_MODE_ABS_PINNED);
}

static void run_slice(struct irq_work *work)
{
	unsigned int packets = 0;
	struct softib_qp *qp;

	spin_lock(&softib_lock);
	softib_now = ktime_get_ns();
	softib_deliver_delayed();
	expire_timers();
	while (packets < SLICE_PACKETS && !list_empty(&ready_qps)) {
		qp = list_first_entry(&ready_qps, struct softib_qp, ready_entry);
		list_del_init(&qp->ready_entry);
		packets += take_turn(qp);

		/* Let the other CPUs post and poll. */
		spin_unlock(&softib_lock);
		spin_lock(&softib_lock);
	}
	deliver_events();
	raise_vectors();
	if (state != STOPPED)
		plan_next_slice();
	spin_unlock(&softib_lock);
}

/* The slice runs elsewhere: in here it would look like a hung timer interrupt. */
static enum hrtimer_restart ring_alarm(struct hrtimer *timer)
{
	spin_lock(&softib_lock);
	alarm_at = U64_MAX;
	if (state == RESTING)
		state = IDLE;
	kick();
	spin_unlock(&softib_lock);
	return HRTIMER_NORESTART;
}

void softib_engine_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct vector *vector = &per_cpu(vectors, cpu);

		INIT_CSD(&vector->csd, run_vector, vector);
		INIT_LIST_HEAD(&vector->cqs);
	}
	timerqueue_init_head(&timers);
	init_irq_work(&slice, run_slice);
	hrtimer_init(&alarm, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_PINNED);
	alarm.function = ring_alarm;
}

void softib_engine_exit(void)
{
	spin_lock_irq(&softib_lock);
	state = STOPPED;
	spin_unlock_irq(&softib_lock);
	hrtimer_cancel(&alarm);
	irq_work_sync(&slice);
	cancel_work_sync(&established_work);
	/* Queues behind any vector still raised, then outlasts its handler. */
	kick_all_cpus_sync();
	synchronize_rcu();
}
