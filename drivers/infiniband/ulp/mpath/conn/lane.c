// SPDX-License-Identifier: GPL-2.0-only
/* One lane from birth to death: how it is opened, and its verbs objects. */
#include <linux/delay.h>
#include <linux/sched/mm.h>

#include "../base/trace.h"
#include "lane.h"

static void qp_event(struct ib_event *event, void *context)
{
	struct mpath_lane *lane = context;

	switch (event->event) {
	case IB_EVENT_PATH_MIG:
		set_bit(MPATH_FLAG_PATH_MIG, &lane->flags);
		mpath_watchdog_wake(lane->group);
		break;
	case IB_EVENT_PATH_MIG_ERR:
		set_bit(MPATH_FLAG_PATH_MIG_ERR, &lane->flags);
		mpath_watchdog_wake(lane->group);
		break;
	case IB_EVENT_QP_FATAL:
	case IB_EVENT_QP_REQ_ERR:
	case IB_EVENT_QP_ACCESS_ERR:
	case IB_EVENT_DEVICE_FATAL:	/* cxgb4 gives this to the QP that met it */
		mpath_lane_kill(lane, MPATH_BLAME_OTHER, "%s", ib_event_msg(event->event));
		break;
	default:
		break;
	}
}

static bool number_taken(const struct mpath_lane *lane, u32 number)
{
	unsigned int i;

	for (i = 0; i < MPATH_TAKEN_NUMBERS && lane->cm.taken[i]; i++)
		if (lane->cm.taken[i] == number)
			return true;
	return false;
}

/* Adapters hand out the lowest free number, so a QP that will not do stays until one does. */
static struct ib_qp *create_fresh_qp(struct mpath_lane *lane, const struct ib_qp_init_attr *attr)
{
	struct ib_qp *qp, *unfit[MPATH_TAKEN_NUMBERS];
	unsigned int nr = 0;

	for (;;) {
		struct ib_qp_init_attr copy = *attr;

		qp = ib_create_qp(lane->public.pd, &copy);
		if (IS_ERR(qp) || nr == ARRAY_SIZE(unfit) || !number_taken(lane, qp->qp_num))
			break;
		unfit[nr++] = qp;
	}
	while (nr)
		ib_destroy_qp(unfit[--nr]);
	return qp;
}

/* The reaper undoes as much of this as was done. */
int mpath_lane_create_qp(struct mpath_lane *lane)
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
	struct ib_qp *qp;
	int err;

	/* For ib_drain_qp(). */
	attr.cap.max_send_wr++;
	attr.cap.max_recv_wr++;
	attr.cap.max_send_sge = min_t(u32, attr.cap.max_send_sge,
				      public->device->attrs.max_send_sge);

	pd = ib_alloc_pd(public->device, 0);
	if (IS_ERR(pd))
		return PTR_ERR(pd);
	public->pd = pd;

	err = mpath_cq_create(lane, attr.cap.max_send_wr + attr.cap.max_recv_wr);
	if (err)
		return err;

	attr.send_cq = lane->cq.ib;
	attr.recv_cq = lane->cq.ib;
	qp = create_fresh_qp(lane, &attr);
	if (IS_ERR(qp))
		return PTR_ERR(qp);
	public->qp = qp;
	lane->cm.qp_num = qp->qp_num;
	return 0;
}

/* With the reserves used up a driver fails a command, and its drain would leave the QP running. */
static void stop_qp(struct ib_qp *qp)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_ERR };

	while (ib_modify_qp(qp, &attr, IB_QP_STATE) == -ENOMEM)
		msleep(20);
	ib_drain_qp(qp);
}

/*
 * Unpublish, then drain. After the watchdog's round and a grace period, only
 * the lane's own completion handlers post to it, and they stop before its QP
 * goes. So the consumer gets back its commands when neither we nor the target
 * can touch their memory any more.
 */
static void take_down(struct mpath_lane *lane)
{
	struct ib_mpath_lane *public = &lane->public;
	struct ib_mpath_group *group = lane->group;

	scoped_guard(mutex, &group->watch_mutex)
		RCU_INIT_POINTER(to_lanes(group)->by_index[public->index], NULL);
	/* Its CPU may be spinning for a command that waits for the drain. */
	WRITE_ONCE(lane->cq.cpu, -1);
	mpath_verb_cancel(lane);
	/* A lane that failed has commands that wait for this. */
	if (READ_ONCE(lane->death.blame) == MPATH_BLAME_NOBODY)
		synchronize_rcu();
	else
		synchronize_rcu_expedited();

	mutex_lock(&lane->cm.mutex);
	if (mpath_lane_connected(lane) && READ_ONCE(lane->death.blame) == MPATH_BLAME_NOBODY &&
	    group->private->log_out)
		group->private->log_out(public);
	if (lane->cm.connector->release_qp)
		lane->cm.connector->release_qp(lane);
	if (mpath_lane_connected(lane))
		stop_qp(public->qp);
	mpath_cq_stop(lane);
	if (public->qp)
		ib_destroy_qp(public->qp);
	mpath_cq_destroy(lane);
	if (READ_ONCE(lane->cm.step) >= MPATH_PREPARED)
		group->ops->dead(public);
	mutex_unlock(&lane->cm.mutex);
}

static void reap(struct work_struct *work)
{
	struct mpath_lane *lane = container_of(work, struct mpath_lane, reap);
	struct ib_mpath_lane *public = &lane->public;
	struct ib_mpath_group *group = lane->group;
	unsigned int flags = memalloc_noio_save(), reserves = 0;

	/* Drivers allocate for each command, and reclaim may be waiting for this lane's writes. */
	if (lane->death.strands_io)
		reserves = memalloc_noreclaim_save();
	take_down(lane);
	if (lane->death.strands_io)
		memalloc_noreclaim_restore(reserves);
	mpath_lane_event(lane, MPATH_REAPED);

	/* Each MR costs a firmware command, and the lane's proof is sought meanwhile. */
	if (READ_ONCE(lane->cm.step) >= MPATH_PREPARED && group->private->free)
		group->private->free(public);
	if (public->pd)
		ib_dealloc_pd(public->pd);
	memalloc_noio_restore(flags);
	mpath_lane_set_flag(lane, MPATH_FLAG_FREED);
}

/* For a zeroed lane. Nothing needs undoing until it is published. */
int mpath_lane_init(struct mpath_lane *lane, struct mpath_path *primary,
		    struct mpath_path *alternate)
{
	struct mpath_pair *pair = primary->pair;
	struct mpath_lanes *lanes = to_lanes(pair->group);

	lane->public = (struct ib_mpath_lane){
		.device = pair->port->device,
		.endpoint = &pair->endpoint->given,
		.index = find_first_zero_bit(&lanes->indexes, IB_MPATH_LANE_INDEXES),
		.id = lanes->next_id,
		.iwarp = rdma_protocol_iwarp(pair->port->device, pair->port->num),
	};
	lane->info.sgid = primary->record.sgid;
	lane->info.loaded = alternate;
	lane->info.ethernet = mpath_on_ethernet(primary);
	lane->info.port_guid = mpath_path_guid(primary);
	lane->group = pair->group;
	lane->primary = primary;
	lane->alternate = alternate;
	lane->lifetime = mpath_lifetime(primary, alternate);
	lane->apm = alternate ? MPATH_APM_LOADED : MPATH_APM_NONE;
	lane->cm.source = pair->addrs.source;
	lane->cm.dest = pair->addrs.dest;
	if (!lane->info.ethernet)
		lane->cm.connector = &mpath_ib_connector;
	else if (lane->public.iwarp)
		lane->cm.connector = &mpath_iwarp_connector;
	else
		lane->cm.connector = &mpath_roce_connector;
	mutex_init(&lane->cm.mutex);
	mpath_verb_init(lane);
	mpath_cq_init(lane);
	INIT_WORK(&lane->cm.setup, mpath_lane_set_up);
	INIT_WORK(&lane->reap, reap);
	return lane->public.index < IB_MPATH_LANE_INDEXES ? 0 : -ENOSPC;
}

void mpath_lane_publish(struct mpath_lane *lane)
{
	struct mpath_lanes *lanes = to_lanes(lane->group);

	lockdep_assert_held(&lane->group->mutex);
	lane->primary->users++;
	if (lane->alternate)
		lane->alternate->users++;
	lanes->next_id++;
	__set_bit(lane->public.index, &lanes->indexes);
	list_add_tail(&lane->entry, &lanes->list);
	rcu_assign_pointer(lanes->by_index[lane->public.index], lane);
	trace_mpath_lane_state(lane->group, lane->public.id, mpath_lane_state_names[lane->state]);
}

/* For a closed lane. */
void mpath_lane_release_index(struct mpath_lane *lane)
{
	cancel_work_sync(&lane->cm.setup);
	__clear_bit(lane->public.index, &to_lanes(lane->group)->indexes);
}

/* For a lane that has MPATH_FLAG_FREED, and is no longer listed. */
void mpath_lane_close(struct mpath_lane *lane)
{
	flush_work(&lane->reap);
	lane->cm.connector->close(lane);
	if (lane->group->hooks)
		lane->group->hooks->free(lane);
	lane->primary->users--;
	if (lane->alternate)
		lane->alternate->users--;
	lane->primary = NULL;
	lane->alternate = NULL;
}

void mpath_lanes_mark_paths(struct ib_mpath_group *group)
{
	struct mpath_lane *lane;
	struct mpath_path *path;

	lockdep_assert_held(&group->mutex);
	mpath_for_each_path(path, group) {
		path->carries_io = false;
		path->has_late_lane = false;
	}
	mpath_for_each_lane(lane, group) {
		path = mpath_lane_path(lane);
		path->carries_io |= mpath_lane_active(lane);
		path->has_late_lane |= READ_ONCE(lane->state) == MPATH_SUSPECT;
	}
	/* A login there does want to know whether the path is down. */
	mpath_for_each_lane(lane, group)
		if (READ_ONCE(lane->state) == MPATH_CONNECTING)
			lane->primary->has_late_lane = false;
	mpath_for_each_path(path, group)
		mpath_shared_count(path);
}

unsigned int mpath_pair_lanes(const struct mpath_pair *pair, unsigned long states)
{
	struct mpath_lane *lane;
	unsigned int count = 0;

	mpath_for_each_lane(lane, pair->group)
		count += lane->primary->pair == pair && mpath_lane_in(lane, states);
	return count;
}
EXPORT_SYMBOL_GPL(mpath_pair_lanes);

/* A pair that refuses us is left to a trial lane, so that it holds up no other. */
bool mpath_pair_eligible(const struct mpath_pair *pair)
{
	return pair->queried &&
	       (!mpath_pair_failing(pair) || mpath_pair_lanes(pair, MPATH_WORKING));
}

static bool any_routed(const struct mpath_pair *pair)
{
	const struct mpath_path *path;

	list_for_each_entry(path, &pair->paths, entry)
		if (mpath_route_has_legs(&path->route))
			return true;
	return false;
}

/* Whether a lane could be planned on it, were nothing drained. */
bool mpath_path_eligible(const struct mpath_path *path)
{
	return mpath_path_offered(path) && path->health != MPATH_DOWN &&
	       mpath_pair_eligible(path->pair) &&
	       mpath_route_has_legs(&path->route) == any_routed(path->pair);
}
