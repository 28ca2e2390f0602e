// SPDX-License-Identifier: GPL-2.0-only
/*
 * For a protocol that logs in over the connection: a work item in which the transport
 * exchanges large messages with the target, one at a time, before the lane starts.
 */
#include <linux/sched/mm.h>

#include "host.h"

static void send_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct mpath_scsi_lane *lane = mpath_cq_lane(cq);

	if (mpath_wc_failed(lane, wc))
		return;
	WRITE_ONCE(top_lane(lane)->login.sending, false);
	wake_up(&top_lane(lane)->login.wait);
}

static void recv_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct mpath_scsi_lane *lane = mpath_cq_lane(cq);

	if (mpath_wc_failed(lane, wc))
		return;
	ib_mpath_replied(lane->core);
	ib_dma_sync_single_for_cpu(lane->core->device, top_lane(lane)->login.in.dma,
				   lane->host->transport->login_size, DMA_FROM_DEVICE);
	/* Pairs with mpath_scsi_login_recv(). */
	smp_store_release(&top_lane(lane)->login.received, wc->byte_len);
	wake_up(&top_lane(lane)->login.wait);
}

/* The watchdog ends this wait, if nothing else does. */
static bool await_sent(struct mpath_login_phase *login)
{
	wait_event_idle(login->wait, !READ_ONCE(login->sending) || READ_ONCE(login->stop));
	return !READ_ONCE(login->sending);
}

/* Posts the receive if it is not there, and the message if there is one. */
static int post(struct mpath_scsi_lane *lane, const void *message, size_t len)
{
	struct mpath_login_phase *login = &top_lane(lane)->login;
	int err = mpath_lane_enter(lane) ? 0 : -ENODEV;

	if (!err && !login->listening) {
		login->listening = true;
		login->received = -1;
		mpath_buffer_post(lane, &login->in, lane->host->transport->login_size);
	}
	if (!err && message) {
		login->sending = true;
		err = mpath_buffer_send(lane, &login->out, message, len);
	}
	mpath_lane_exit();
	return err;
}

/*
 * From &mpath_scsi_transport.log_in: sends a copy of at most login_size bytes. Returns 0, or an
 * errno if the lane is dead.
 */
int mpath_scsi_login_send(struct mpath_scsi_lane *lane, const void *message, size_t len)
{
	return await_sent(&top_lane(lane)->login) ? post(lane, message, len) : -ENODEV;
}
EXPORT_SYMBOL_GPL(mpath_scsi_login_send);

/*
 * From &mpath_scsi_transport.log_in: waits @timeout jiffies for a message, which stays there
 * until the next call of this or of mpath_scsi_login_send(). Returns its length; -ETIMEDOUT; or
 * -ENODEV if the lane has died without one.
 */
int mpath_scsi_login_recv(struct mpath_scsi_lane *lane, const void **message, unsigned long timeout)
{
	struct mpath_login_phase *login = &top_lane(lane)->login;
	int len;

	if (!login->listening && post(lane, NULL, 0))
		return -ENODEV;
	wait_event_idle_timeout(login->wait, READ_ONCE(login->received) >= 0 ||
				READ_ONCE(login->stop), timeout);
	/* Pairs with recv_done(). A target that refuses us hangs up at once, so look even then. */
	len = smp_load_acquire(&login->received);
	if (len < 0)
		return READ_ONCE(login->stop) ? -ENODEV : -ETIMEDOUT;
	login->listening = false;
	*message = login->in.data;
	return len;
}
EXPORT_SYMBOL_GPL(mpath_scsi_login_recv);

static void free_buffers(struct mpath_scsi_lane *lane)
{
	size_t size = lane->host->transport->login_size;

	mpath_buffer_free(lane, &top_lane(lane)->login.out, size, DMA_TO_DEVICE);
	mpath_buffer_free(lane, &top_lane(lane)->login.in, size, DMA_FROM_DEVICE);
}

static int log_in(struct mpath_scsi_lane *lane, struct ib_mpath_why *why)
{
	const struct mpath_scsi_transport *transport = lane->host->transport;
	struct mpath_login_phase *login = &top_lane(lane)->login;
	int err;

	if (mpath_buffer_alloc(lane, &login->out, transport->login_size, DMA_TO_DEVICE,
			       send_done) ||
	    mpath_buffer_alloc(lane, &login->in, transport->login_size, DMA_FROM_DEVICE, recv_done))
		return ib_mpath_refuse(why, "out of memory");
	err = transport->log_in(lane, lane->state, why);
	if (err == MPATH_SCSI_NO_SESSION) {
		ib_mpath_lane_ready(lane->core);
		return 0;
	}
	err = err ?: mpath_lane_start(lane, why);
	if (!err && await_sent(login) && !login->listening)
		free_buffers(lane);
	return err;
}

static void login_work(struct work_struct *work)
{
	struct mpath_scsi_lane *lane =
		&container_of(work, struct mpath_top_lane, login.work)->check.io.lun.base;
	unsigned int flags = memalloc_noio_save();
	struct ib_mpath_why why = {};

	if (log_in(lane, &why))
		mpath_scsi_lane_fail(lane, why.text);
	memalloc_noio_restore(flags);
}

void mpath_login_init(struct mpath_scsi_lane *lane)
{
	INIT_WORK(&top_lane(lane)->login.work, login_work);
	init_waitqueue_head(&top_lane(lane)->login.wait);
}

/* For a dead lane, whose QP has gone. */
void mpath_login_end(struct mpath_scsi_lane *lane)
{
	WRITE_ONCE(top_lane(lane)->login.stop, true);
	wake_up(&top_lane(lane)->login.wait);
	cancel_work_sync(&top_lane(lane)->login.work);
	free_buffers(lane);
}
