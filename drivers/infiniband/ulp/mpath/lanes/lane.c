// SPDX-License-Identifier: GPL-2.0-only
/* One lane from birth to death: how it is opened, and its verbs objects. */
#include <linux/sched/mm.h>

#include "mpath.h"
#include "trace.h"

#define SLOWEST_MBPS 2500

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
		.loaded = alternate,
		.ethernet = mpath_on_ethernet(primary),
		.iwarp = rdma_protocol_iwarp(pair->port->device, pair->port->num),
		.port_guid = mpath_path_guid(primary),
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
	mpath_meter_start(&lane->meter, max(BITS_PER_BYTE * USEC_PER_SEC / mbps, 1L));
	lane->drag = lane->meter.drag;
	WRITE_ONCE(group->gauges[index].cost, lane->meter.cost);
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
