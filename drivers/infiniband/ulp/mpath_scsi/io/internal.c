// SPDX-License-Identifier: GPL-2.0-only
/* Requests of our own, each on one lane and in a reserved slot. */
#include <linux/delay.h>
#include <scsi/scsi_common.h>

#include "io.h"

/* Longer than the watchdog waits for a target that has paused. */
#define QUERY_TIMEOUT	(90 * HZ)
#define ROOM_TIMEOUT	(2 * HZ)

/* Acts on a task while it is on a lane, which cannot finish dying meanwhile. */
bool mpath_on_its_lane(struct mpath_task *task,
		       void (*act)(struct mpath_scsi_lane *lane, struct mpath_task *task))
{
	struct mpath_scsi_lane *lane;
	unsigned long flags;

	rcu_read_lock();
	lane = READ_ONCE(task->lane);
	if (lane) {
		spin_lock_irqsave(&lane->lock, flags);
		if (task->lane == lane)
			act(lane, task);
		spin_unlock_irqrestore(&lane->lock, flags);
	}
	rcu_read_unlock();
	return lane;
}

void mpath_give_up(struct mpath_scsi_lane *lane, struct mpath_task *task)
{
	mpath_scsi_lane_fail(lane, "the target left a request unanswered");
}

/* A request that only reads, and hangs, must not keep its lane from closing or from resting. */
void mpath_uncount(struct mpath_scsi_lane *lane, struct mpath_task *task)
{
	lockdep_assert_held(&lane->lock);
	if (!task->uncounted)
		ib_mpath_done(lane->core, task->request.len, false);
	task->uncounted = true;
}

/* Sends a request of our own on one lane. Under RCU and the lane's lock. */
int mpath_post_internal(struct mpath_scsi_lane *lane, struct mpath_task *task, int slot)
{
	int err;

	lockdep_assert_held(&lane->lock);
	if (!ib_mpath_claim(lane->core, task->request.len))
		return -ENODEV;
	err = mpath_post(lane, task, slot);
	if (err)
		ib_mpath_done(lane->core, task->request.len, false);
	return err;
}

static void internal_done(struct mpath_task *task)
{
	complete(&container_of(task, struct mpath_internal_cmd, task)->over);
}

/* Returns 0, -ENODEV if the lane is dead, or as mpath_post() does. */
int mpath_internal_start(struct mpath_scsi_lane *lane, struct mpath_internal_cmd *cmd, int slot)
{
	unsigned long flags;
	int err;

	cmd->task.done = internal_done;
	init_completion(&cmd->over);
	rcu_read_lock();
	spin_lock_irqsave(&lane->lock, flags);
	err = mpath_post_internal(lane, &cmd->task, slot);
	spin_unlock_irqrestore(&lane->lock, flags);
	rcu_read_unlock();
	return err;
}

/* An internal command ends with its answer, or with its lane. */
void mpath_internal_wait(struct mpath_internal_cmd *cmd, unsigned long timeout)
{
	if (wait_for_completion_timeout(&cmd->over, timeout))
		return;
	mpath_on_its_lane(&cmd->task, mpath_give_up);
	wait_for_completion(&cmd->over);
}

/* One LUN that hangs is no reason to give up a lane that serves the others. */
static void await_query(struct mpath_internal_cmd *cmd, struct mpath_query *query,
			unsigned long round_trip)
{
	if (query->delayed) {
		if (wait_for_completion_timeout(&cmd->over, round_trip))
			return;
		query->delayed(query->context, MPATH_LATE);
	}
	if (!query->delayed || query->out) {
		mpath_internal_wait(cmd, QUERY_TIMEOUT);
		return;
	}
	if (wait_for_completion_timeout(&cmd->over, MPATH_HUNG))
		return;
	mpath_on_its_lane(&cmd->task, mpath_uncount);
	query->delayed(query->context, MPATH_HANGS);
	while (!wait_for_completion_timeout(&cmd->over, QUERY_TIMEOUT))
		query->delayed(query->context, MPATH_UNANSWERED);
}

static int start_query(struct mpath_scsi_host *host, unsigned int index,
		       struct mpath_internal_cmd *cmd, unsigned long *round_trip)
{
	int err = -ENODEV;

	spin_lock_irq(&host->lock);
	if (host->connected & BIT(index)) {
		*round_trip = mpath_scsi_round_trip(host->lanes[index]);
		err = mpath_internal_start(host->lanes[index], cmd, MPATH_SLOT_QUERY);
	}
	spin_unlock_irq(&host->lock);
	return err;
}

/* Makes the task that sends the query, and clears the room for its answer. */
void mpath_query_prepare(struct mpath_query *query, struct mpath_task *task,
			 struct scatterlist *sg, void (*done)(struct mpath_task *task))
{
	enum dma_data_direction dir = query->out ? DMA_TO_DEVICE : DMA_FROM_DEVICE;

	*task = (struct mpath_task){
		.request = {
			.lun = query->lun,
			.cdb = query->cdb,
			.cdb_len = COMMAND_SIZE(query->cdb[0]),
			.dir = query->len ? dir : DMA_NONE,
			.len = query->len,
		},
		.sg = sg,
		.nents = 1,
		.sense = query->sense,
		.done = done,
	};
	memset(query->sense, 0, sizeof(query->sense));
	if (!query->out)
		memset(query->data, 0, query->len);
	sg_init_one(sg, query->data, query->len);
}

/* Sends a command on the lane with that index, in the stripe set or not, and waits. */
enum mpath_answer mpath_query(struct mpath_scsi_host *host, unsigned int index,
			      struct mpath_query *query)
{
	unsigned long until = jiffies + ROOM_TIMEOUT, round_trip;
	struct mpath_internal_cmd cmd;
	struct scatterlist sg;
	int err;

	mpath_query_prepare(query, &cmd.task, &sg, internal_done);
	while ((err = start_query(host, index, &cmd, &round_trip)) == -EBUSY &&
	       time_before(jiffies, until))
		usleep_range(USEC_PER_MSEC, 2 * USEC_PER_MSEC);
	query->no_lane = err == -ENODEV;
	if (err)
		return MPATH_ERROR;

	await_query(&cmd, query, round_trip);
	query->no_lane = cmd.task.result == DID_NO_CONNECT << 16;
	query->got = query->len - cmd.task.resid;
	return mpath_answer_of(cmd.task.result, query->sense, &query->code);
}
