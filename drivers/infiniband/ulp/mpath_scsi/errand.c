// SPDX-License-Identifier: GPL-2.0-only
/* Requests of our own, each on one lane and in a reserved slot. */
#include <linux/delay.h>

#include "mpath_scsi.h"

/* Longer than the watchdog waits for a target that has paused. */
#define QUERY_TIMEOUT	(90 * HZ)
#define ROOM_TIMEOUT	(2 * HZ)

/* Acts on a task while it is on a lane, which cannot finish dying meanwhile. */
bool mpath_on_its_lane(struct mpath_task *task,
		       void (*act)(struct mpath_scsi_lane *lane, struct mpath_task *task))
{
	struct mpath_scsi_lane *lane;

	rcu_read_lock();
	lane = READ_ONCE(task->lane);
	if (lane) {
		spin_lock_irq(&lane->lock);
		if (task->lane == lane)
			act(lane, task);
		spin_unlock_irq(&lane->lock);
	}
	rcu_read_unlock();
	return lane;
}

void mpath_give_up(struct mpath_scsi_lane *lane, struct mpath_task *task)
{
	mpath_scsi_lane_fail(lane, "the target left a request unanswered");
}

/* Sends a request of our own on one lane. Under RCU and the lane's lock. */
int mpath_post_own(struct mpath_scsi_lane *lane, struct mpath_task *task, int slot)
{
	int err;

	if (!ib_mpath_claim(lane->core, task->request.len))
		return -ENODEV;
	err = mpath_post(lane, task, slot);
	if (err)
		ib_mpath_done(lane->core, task->request.len, false);
	return err;
}

static void errand_done(struct mpath_task *task)
{
	complete(&container_of(task, struct mpath_errand, task)->over);
}

/* Returns 0, -ENODEV if the lane is dead, or as mpath_post() does. */
int mpath_errand_start(struct mpath_scsi_lane *lane, struct mpath_errand *errand, int slot)
{
	int err;

	errand->task.done = errand_done;
	init_completion(&errand->over);
	rcu_read_lock();
	spin_lock_irq(&lane->lock);
	err = mpath_post_own(lane, &errand->task, slot);
	spin_unlock_irq(&lane->lock);
	rcu_read_unlock();
	return err;
}

/* An errand ends with its answer, or with its lane. */
void mpath_errand_wait(struct mpath_errand *errand, unsigned long timeout)
{
	if (wait_for_completion_timeout(&errand->over, timeout))
		return;
	mpath_on_its_lane(&errand->task, mpath_give_up);
	wait_for_completion(&errand->over);
}

static int start_query(struct mpath_scsi_host *host, unsigned int index,
		       struct mpath_errand *errand)
{
	struct mpath_scsi_lane *lane;
	int err = -ENODEV;

	rcu_read_lock();
	spin_lock_irq(&host->lock);
	if (host->connected & BIT(index)) {
		lane = host->lanes[index];
		spin_lock(&lane->lock);
		err = mpath_post_own(lane, &errand->task, MPATH_SLOT_QUERY);
		spin_unlock(&lane->lock);
	}
	spin_unlock_irq(&host->lock);
	rcu_read_unlock();
	return err;
}

/* Sends a command on the lane with that index, in the stripe set or not, and waits. */
enum mpath_answer mpath_query(struct mpath_scsi_host *host, unsigned int index,
			      struct mpath_query *query)
{
	enum dma_data_direction dir = query->out ? DMA_TO_DEVICE : DMA_FROM_DEVICE;
	unsigned long until = jiffies + ROOM_TIMEOUT;
	struct scatterlist sg;
	struct mpath_errand errand = {
		.task = {
			.request = {
				.lun = query->lun,
				.cdb = query->cdb,
				.cdb_len = query->cdb_len,
				.dir = query->len ? dir : DMA_NONE,
				.len = query->len,
			},
			.sg = &sg,
			.nents = 1,
			.sense = query->sense,
			.done = errand_done,
		},
	};
	int err;

	memset(query->sense, 0, sizeof(query->sense));
	if (!query->out)
		memset(query->data, 0, query->len);
	sg_init_one(&sg, query->data, query->len);
	init_completion(&errand.over);
	while ((err = start_query(host, index, &errand)) == -EBUSY && time_before(jiffies, until))
		usleep_range(USEC_PER_MSEC, 2 * USEC_PER_MSEC);
	query->no_lane = err == -ENODEV;
	if (err)
		return MPATH_ERROR;

	mpath_errand_wait(&errand, QUERY_TIMEOUT);
	query->no_lane = errand.task.result == DID_NO_CONNECT << 16;
	query->got = query->len - errand.task.resid;
	return mpath_answer_of(errand.task.result, query->sense, &query->code);
}
