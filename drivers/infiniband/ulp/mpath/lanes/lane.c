// SPDX-License-Identifier: GPL-2.0-only
/* One lane from birth to death: its verbs objects and its changes of state. */
#include <linux/sched/mm.h>

#include "mpath.h"
#include "trace.h"

#define SLOWEST_MBPS 2500

/* Every change of state goes through here. */
static bool change_state(struct mpath_lane *lane, enum mpath_lane_event event)
{
	enum mpath_lane_state next = mpath_lane_next(lane->state, event);
	struct ib_mpath_group *group = lane->group;
	unsigned long bit = BIT(lane->public.index);

	lockdep_assert_held(&group->lock);
	if (next == lane->state)
		return false;

	if (next == MPATH_ACTIVE || lane->state == MPATH_ACTIVE)
		WRITE_ONCE(group->stripe_set, group->stripe_set ^ bit);
	/* The watchdog's acquire then sees the lane as it was set up. */
	smp_store_release(&lane->state, next);
	trace_mpath_lane_state(lane, mpath_lane_state_name(next));
	if (next == MPATH_DEAD)
		queue_work(mpath_reap_wq, &lane->reap);
	mpath_wake(group);
	return true;
}

/* Says whether the event changed anything. May sleep. */
bool mpath_lane_event(struct mpath_lane *lane, enum mpath_lane_event event)
{
	struct ib_mpath_group *group = lane->group;
	bool changed;

	spin_lock_irq(&group->lock);
	changed = change_state(lane, event);
	spin_unlock_irq(&group->lock);
	if (changed)
		group->ops->changed(group->context);
	return changed;
}

/* For the worker, from any context. */
void mpath_lane_record(struct mpath_lane *lane, unsigned int fact)
{
	/* Pairs with the worker's test_bit_acquire(), for lane->answer. */
	smp_mb__before_atomic();
	set_bit(fact, &lane->facts);
	mpath_wake(lane->group);
}

/* A target that refuses a login hangs up at once, and we may see that before its reason. */
static bool overrules(const struct mpath_lane *lane, enum mpath_blame blame)
{
	return lane->state == MPATH_DEAD && lane->cause_pending &&
	       (blame == MPATH_BLAME_REFUSAL || blame == MPATH_BLAME_REDIRECT);
}

/* From any context. The first cause is the one that is kept. */
void mpath_lane_kill(struct mpath_lane *lane, enum mpath_blame blame, const char *fmt, ...)
{
	unsigned long flags;
	va_list args;

	spin_lock_irqsave(&lane->group->lock, flags);
	if (lane->state < MPATH_DEAD || overrules(lane, blame)) {
		va_start(args, fmt);
		vsnprintf(lane->cause.text, sizeof(lane->cause.text), fmt, args);
		va_end(args);
		if (lane->state == MPATH_CHECKING && blame != MPATH_BLAME_NOBODY)
			WRITE_ONCE(lane->cause_pending, lane->group->ops->sessions);
		WRITE_ONCE(lane->blame, blame);
		change_state(lane, MPATH_KILL);
	}
	spin_unlock_irqrestore(&lane->group->lock, flags);
}

/**
 * ib_mpath_lane_fail() - kill a lane, from any context
 * @public: the lane; nothing happens if it is dead already
 * @fmt: the cause, as for printf
 */
void ib_mpath_lane_fail(struct ib_mpath_lane *public, const char *fmt, ...)
{
	va_list args;
	struct va_format cause = { .fmt = fmt, .va = &args };

	va_start(args, fmt);
	mpath_lane_kill(to_lane(public), MPATH_BLAME_OTHER, "%pV", &cause);
	va_end(args);
}
EXPORT_SYMBOL_GPL(ib_mpath_lane_fail);

/**
 * ib_mpath_lane_refused() - kill a lane whose login the target will go on refusing
 * @public: the lane
 * @why: the cause, which the status shows
 */
void ib_mpath_lane_refused(struct ib_mpath_lane *public, const struct ib_mpath_why *why)
{
	mpath_lane_kill(to_lane(public), MPATH_BLAME_REFUSAL, "%s", why->text);
}
EXPORT_SYMBOL_GPL(ib_mpath_lane_refused);

/**
 * ib_mpath_lane_redirect() - kill a lane whose target says to log in elsewhere
 * @public: the lane, to an endpoint by IP
 * @dest: serves in place of the endpoint's own for as long as it has lanes
 */
void ib_mpath_lane_redirect(struct ib_mpath_lane *public, const union ib_mpath_address *dest)
{
	to_lane(public)->redirect = *dest;
	mpath_lane_kill(to_lane(public), MPATH_BLAME_REDIRECT, "the target redirects in circles");
}
EXPORT_SYMBOL_GPL(ib_mpath_lane_redirect);

/**
 * ib_mpath_lane_renew() - have a lane replaced, make-before-break; from any context
 * @public: the lane
 */
void ib_mpath_lane_renew(struct ib_mpath_lane *public)
{
	mpath_lane_record(to_lane(public), MPATH_FACT_SPENT);
}
EXPORT_SYMBOL_GPL(ib_mpath_lane_renew);

/**
 * ib_mpath_lane_ready() - let a connected lane join the stripe set
 * @public: the lane
 */
void ib_mpath_lane_ready(struct ib_mpath_lane *public)
{
	if (!test_and_set_bit(MPATH_FACT_READY, &to_lane(public)->facts))
		mpath_wake(to_lane(public)->group);
}
EXPORT_SYMBOL_GPL(ib_mpath_lane_ready);

/**
 * ib_mpath_lane_limit() - say whether a lane is of no use for some of the consumer's work
 * @public: the lane
 * @limited: if so, it does not count towards the group's redundancy
 */
void ib_mpath_lane_limit(struct ib_mpath_lane *public, bool limited)
{
	assign_bit(MPATH_FACT_LIMITED, &to_lane(public)->facts, limited);
	mpath_wake(to_lane(public)->group);
}
EXPORT_SYMBOL_GPL(ib_mpath_lane_limit);

static void qp_event(struct ib_event *event, void *context)
{
	struct mpath_lane *lane = context;

	switch (event->event) {
	case IB_EVENT_PATH_MIG:
		set_bit(MPATH_FACT_PATH_MIG, &lane->facts);
		mpath_watchdog_wake(lane->group);
		break;
	case IB_EVENT_PATH_MIG_ERR:
		set_bit(MPATH_FACT_PATH_MIG_ERR, &lane->facts);
		mpath_watchdog_wake(lane->group);
		break;
	case IB_EVENT_QP_FATAL:
	case IB_EVENT_QP_REQ_ERR:
	case IB_EVENT_QP_ACCESS_ERR:
		mpath_lane_kill(lane, MPATH_BLAME_OTHER, "%s", ib_event_msg(event->event));
		break;
	default:
		break;
	}
}

/* The reaper undoes as much of this as was done. */
static int create_qp(struct mpath_lane *lane)
{
	struct ib_mpath_lane *public = &lane->public;
	struct ib_qp_init_attr attr = {
		.event_handler = qp_event,
		.qp_context = lane,
		.cap = lane->group->ops->cap,
		.sq_sig_type = IB_SIGNAL_REQ_WR,
		.qp_type = IB_QPT_RC,
	};
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct ib_qp *qp;

	/* For ib_drain_qp(). */
	attr.cap.max_send_wr++;
	attr.cap.max_recv_wr++;
	attr.cap.max_send_sge = min_t(u32, attr.cap.max_send_sge,
				      public->device->attrs.max_send_sge);

	pd = ib_alloc_pd(public->device, 0);
	if (IS_ERR(pd))
		return PTR_ERR(pd);
	public->pd = pd;

	cq = ib_alloc_cq_any(public->device, public, attr.cap.max_send_wr + attr.cap.max_recv_wr,
			     IB_POLL_SOFTIRQ);
	if (IS_ERR(cq))
		return PTR_ERR(cq);
	lane->cq = cq;

	attr.send_cq = cq;
	attr.recv_cq = cq;
	qp = ib_create_qp(pd, &attr);
	if (IS_ERR(qp))
		return PTR_ERR(qp);
	public->qp = qp;
	lane->qp_num = qp->qp_num;
	return 0;
}

/*
 * Unpublish, then drain. After the watchdog's round and a grace period, only
 * the lane's own completion handlers post to it, and only on success; the drain
 * comes behind the last of those. So the consumer gets back its commands when
 * neither we nor the target can touch their memory any more.
 */
static void reap(struct work_struct *work)
{
	struct mpath_lane *lane = container_of(work, struct mpath_lane, reap);
	struct ib_mpath_lane *public = &lane->public;
	struct ib_mpath_group *group = lane->group;
	unsigned int flags = memalloc_noio_save();

	mutex_lock(&group->watch_mutex);
	RCU_INIT_POINTER(group->by_index[public->index], NULL);
	mutex_unlock(&group->watch_mutex);
	synchronize_rcu();

	mutex_lock(&lane->setup);
	if (lane->posted && READ_ONCE(lane->blame) == MPATH_BLAME_NOBODY && group->ops->leave)
		group->ops->leave(public);
	if (lane->connector->release_qp)
		lane->connector->release_qp(lane);
	if (lane->posted)
		ib_drain_qp(public->qp);
	if (public->qp)
		ib_destroy_qp(public->qp);
	if (lane->cq)
		ib_free_cq(lane->cq);
	if (lane->prepared)
		group->ops->dead(public);
	if (public->pd)
		ib_dealloc_pd(public->pd);
	mutex_unlock(&lane->setup);

	memalloc_noio_restore(flags);
	mpath_lane_event(lane, MPATH_REAPED);
}

static void connect(struct mpath_lane *lane)
{
	int err;

	mutex_lock(&lane->setup);
	err = kobject_add(&lane->kobj, &lane->group->dev.kobj, "lane%u", lane->public.id) ?:
	      create_qp(lane);
	if (err)
		mpath_lane_kill(lane, MPATH_BLAME_OTHER, "cannot make a QP: error %d", err);
	else
		mpath_lane_log_in(lane);
	mutex_unlock(&lane->setup);
}

static const struct mpath_connector *connector_for(const struct mpath_port *port)
{
	if (mpath_port_is_ib(port))
		return &mpath_ib_connector;
	return rdma_protocol_iwarp(port->device, port->num) ? &mpath_iwarp_connector :
							      &mpath_roce_connector;
}

static struct mpath_lane *make_lane(struct ib_mpath_group *group, struct mpath_path *primary,
				    struct mpath_path *alternate)
{
	unsigned int index = find_first_zero_bit(&group->indexes, IB_MPATH_LANE_INDEXES);
	int mbps = max(primary->mbps, SLOWEST_MBPS);
	struct mpath_pair *pair = primary->pair;
	struct mpath_lane *lane;

	lane = index < IB_MPATH_LANE_INDEXES ? kzalloc(sizeof(*lane), GFP_KERNEL) : NULL;
	if (!lane) {
		mpath_wake_at(group, jiffies + HZ);
		return NULL;
	}

	lane->public = (struct ib_mpath_lane){
		.device = pair->port->device,
		.endpoint = &pair->endpoint->given,
		.sgid = primary->record.sgid,
		.index = index,
		.id = group->next_lane_id++,
		.first = mpath_first_login(pair),
	};
	lane->group = group;
	lane->primary = primary;
	lane->alternate = alternate;
	lane->source = pair->way.source;
	lane->dest = pair->way.dest;
	lane->connector = connector_for(pair->port);
	lane->lifetime = mpath_lifetime(primary, alternate);
	lane->apm = alternate ? MPATH_APM_LOADED : MPATH_APM_NONE;
	lane->opened = jiffies;
	lane->next_doubt = jiffies + HZ;
	lane->needed_until = jiffies;
	lane->has_index = true;
	mutex_init(&lane->setup);
	INIT_WORK(&lane->reap, reap);
	kobject_init(&lane->kobj, &mpath_lane_ktype);

	primary->users++;
	if (alternate)
		alternate->users++;
	__set_bit(index, &group->indexes);
	atomic64_set(&group->gauges[index].moved, 0);
	group->gauges[index].cost = BITS_PER_BYTE * USEC_PER_SEC / mbps;
	list_add_tail(&lane->entry, &group->lanes);
	rcu_assign_pointer(group->by_index[index], lane);
	trace_mpath_lane_state(lane, mpath_lane_state_name(lane->state));
	mpath_wake_at(group, lane->next_doubt);
	return lane;
}

/* Starts a lane. Failure shows as its death, or, without memory, as its absence. */
struct mpath_lane *mpath_lane_open(struct ib_mpath_group *group, struct mpath_path *primary,
				   struct mpath_path *alternate)
{
	struct mpath_lane *lane = make_lane(group, primary, alternate);

	if (lane)
		connect(lane);
	return lane;
}

/* To where the carrier leads, by the path that it takes. */
void mpath_lane_open_envoy(const struct mpath_lane *carrier)
{
	struct mpath_lane *lane = make_lane(carrier->group, mpath_lane_path(carrier), NULL);

	if (!lane)
		return;
	lane->public.envoy = true;
	lane->public.peer = carrier->public.peer;
	lane->source = carrier->source;
	lane->dest = carrier->dest;
	connect(lane);
}

/* For a closed lane. */
void mpath_lane_release_index(struct mpath_lane *lane)
{
	flush_work(&lane->reap);
	__clear_bit(lane->public.index, &lane->group->indexes);
	lane->has_index = false;
}

/* The caller then drops the kobject, outside the mutex, which the lane's files take. */
void mpath_lane_close(struct mpath_lane *lane)
{
	lane->connector->close(lane);
	mpath_remains_take(lane);
	/* A target that never heard from the lane may keep it in a state that no DREQ ends. */
	if (lane->login_sent && !test_bit(MPATH_FACT_REJ, &lane->facts) && !lane->public.acks &&
	    !lane->public.replies && (!lane->posted || lane->blame != MPATH_BLAME_NOBODY))
		mpath_note_litter(lane);

	lane->primary->users--;
	if (lane->alternate)
		lane->alternate->users--;
	lane->primary = NULL;
	lane->alternate = NULL;
}

unsigned int mpath_pair_lanes(const struct mpath_pair *pair, unsigned long states)
{
	struct mpath_lane *lane;
	unsigned int count = 0;

	mpath_for_each_lane(lane, pair->group)
		count += lane->primary->pair == pair && mpath_lane_in(lane, states);
	return count;
}
