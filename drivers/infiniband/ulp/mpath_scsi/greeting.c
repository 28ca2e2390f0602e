// SPDX-License-Identifier: GPL-2.0-only
/*
 * For a protocol that logs in over the connection: a work item in which the wire
 * exchanges large messages with the target, one at a time, before the lane starts.
 */
#include <linux/sched/mm.h>

#include "mpath_scsi.h"

static void said(struct ib_cq *cq, struct ib_wc *wc)
{
	struct mpath_scsi_lane *lane = mpath_cq_lane(cq);

	if (mpath_wc_failed(lane, wc))
		return;
	WRITE_ONCE(lane->greeting.sending, false);
	wake_up(&lane->greeting.wait);
}

static void heard(struct ib_cq *cq, struct ib_wc *wc)
{
	struct mpath_scsi_lane *lane = mpath_cq_lane(cq);

	if (mpath_wc_failed(lane, wc))
		return;
	ib_mpath_replied(lane->core);
	ib_dma_sync_single_for_cpu(lane->core->device, lane->greeting.in.dma,
				   lane->host->wire->greeting_size, DMA_FROM_DEVICE);
	/* Pairs with mpath_scsi_hear(). */
	smp_store_release(&lane->greeting.heard, wc->byte_len);
	wake_up(&lane->greeting.wait);
}

/* The watchdog ends this wait, if nothing else does. */
static bool await_sent(struct mpath_greeting *greeting)
{
	wait_event_idle(greeting->wait, !READ_ONCE(greeting->sending) || READ_ONCE(greeting->stop));
	return !READ_ONCE(greeting->sending);
}

/* Posts the receive if it is not there, and the message if there is one. */
static int post(struct mpath_scsi_lane *lane, const void *message, size_t len)
{
	struct mpath_greeting *greeting = &lane->greeting;
	int err = mpath_lane_pin(lane) ? 0 : -ENODEV;

	if (!err && !greeting->listening) {
		greeting->listening = true;
		greeting->heard = -1;
		mpath_buffer_post(lane, &greeting->in, lane->host->wire->greeting_size);
	}
	if (!err && message) {
		greeting->sending = true;
		err = mpath_buffer_send(lane, &greeting->out, message, len);
	}
	mpath_lane_unpin();
	return err;
}

/**
 * mpath_scsi_say() - send a message; from &mpath_scsi_wire.greet
 * @lane: on which
 * @message: it is copied
 * @len: at most &mpath_scsi_wire.greeting_size
 *
 * Return: 0, or an errno if the lane is dead.
 */
int mpath_scsi_say(struct mpath_scsi_lane *lane, const void *message, size_t len)
{
	return await_sent(&lane->greeting) ? post(lane, message, len) : -ENODEV;
}
EXPORT_SYMBOL_GPL(mpath_scsi_say);

/**
 * mpath_scsi_hear() - wait for a message; from &mpath_scsi_wire.greet
 * @lane: on which
 * @message: it stays there until the next call of this or of mpath_scsi_say()
 * @timeout: in jiffies
 *
 * Return: its length; -ETIMEDOUT; or -ENODEV if the lane has died without one.
 */
int mpath_scsi_hear(struct mpath_scsi_lane *lane, const void **message, unsigned long timeout)
{
	struct mpath_greeting *greeting = &lane->greeting;
	int len;

	if (!greeting->listening && post(lane, NULL, 0))
		return -ENODEV;
	wait_event_idle_timeout(greeting->wait, READ_ONCE(greeting->heard) >= 0 ||
				READ_ONCE(greeting->stop), timeout);
	/* Pairs with heard(). A target that refuses us hangs up at once, so look even then. */
	len = smp_load_acquire(&greeting->heard);
	if (len < 0)
		return READ_ONCE(greeting->stop) ? -ENODEV : -ETIMEDOUT;
	greeting->listening = false;
	*message = greeting->in.data;
	return len;
}
EXPORT_SYMBOL_GPL(mpath_scsi_hear);

static void free_buffers(struct mpath_scsi_lane *lane)
{
	size_t size = lane->host->wire->greeting_size;

	mpath_buffer_free(lane, &lane->greeting.out, size, DMA_TO_DEVICE);
	mpath_buffer_free(lane, &lane->greeting.in, size, DMA_FROM_DEVICE);
}

static int greet(struct mpath_scsi_lane *lane, struct ib_mpath_why *why)
{
	const struct mpath_scsi_wire *wire = lane->host->wire;
	struct mpath_greeting *greeting = &lane->greeting;
	int err;

	if (mpath_buffer_alloc(lane, &greeting->out, wire->greeting_size, DMA_TO_DEVICE, said) ||
	    mpath_buffer_alloc(lane, &greeting->in, wire->greeting_size, DMA_FROM_DEVICE, heard))
		return ib_mpath_refuse(why, "out of memory");
	err = wire->greet(lane, lane->state, why);
	if (err == MPATH_SCSI_NO_SESSION) {
		ib_mpath_lane_ready(lane->core);
		return 0;
	}
	err = err ?: mpath_lane_start(lane, why);
	if (!err && await_sent(greeting) && !greeting->listening)
		free_buffers(lane);
	return err;
}

static void greeting_work(struct work_struct *work)
{
	struct mpath_scsi_lane *lane = container_of(work, struct mpath_scsi_lane, greeting.work);
	unsigned int flags = memalloc_noio_save();
	struct ib_mpath_why why = {};

	if (greet(lane, &why))
		mpath_scsi_lane_fail(lane, why.text);
	memalloc_noio_restore(flags);
}

void mpath_greeting_init(struct mpath_scsi_lane *lane)
{
	INIT_WORK(&lane->greeting.work, greeting_work);
	init_waitqueue_head(&lane->greeting.wait);
}

/* For a dead lane, whose QP has gone. */
void mpath_greeting_end(struct mpath_scsi_lane *lane)
{
	WRITE_ONCE(lane->greeting.stop, true);
	wake_up(&lane->greeting.wait);
	cancel_work_sync(&lane->greeting.work);
	free_buffers(lane);
}
