// SPDX-License-Identifier: GPL-2.0-only
/* Commands that move less than their data, and transfers that come after their command's end. */
#include "scripted_srp.h"

static unsigned int flawed;
module_param(flawed, uint, 0644);
MODULE_PARM_DESC(flawed, "how many of the next READs and WRITEs have the following flaws");

static unsigned int sends;
module_param(sends, uint, 0644);
MODULE_PARM_DESC(sends, "such a READ sends only so many bytes");

static bool admits;
module_param(admits, bool, 0644);
MODULE_PARM_DESC(admits, "it reports the rest as its residual");

static unsigned int sense;
module_param(sense, uint, 0644);
MODULE_PARM_DESC(sense, "either ends with this key, ASC and ASCQ, unless it is 0");

static char *outcome = "none";
module_param(outcome, charp, 0444);
MODULE_PARM_DESC(outcome, "of the last late transfer: none, done or refused");

/* Of the last command that had a flaw. */
static struct srp_direct_buf remote;
static u32 qp_num;

/* For a command that has been executed. Returns how many bytes of a READ to send. */
u32 add_flaws(struct command *command)
{
	u32 len = command->moved;

	if (!flawed || (command->cdb[0] != READ_10 && command->cdb[0] != WRITE_10))
		return len;
	flawed--;
	remote = command->remote;
	qp_num = command->channel->qp->qp_num;
	len = min(len, sends);
	if (admits)
		command->moved = len;
	if (sense) {
		command->status = SAM_STAT_CHECK_CONDITION;
		command->sense = sense;
	}
	return len;
}

static void late_done(struct ib_cq *cq, struct ib_wc *wc)
{
	outcome = wc->status == IB_WC_SUCCESS ? "done" :
		  wc->status == IB_WC_REM_ACCESS_ERR ? "refused" : "failed";
}

static int set_late(const char *text, const struct kernel_param *param)
{
	static struct ib_cqe cqe = { late_done };
	struct ib_rdma_wr rdma = { .wr.wr_cqe = &cqe };
	static u8 data[SZ_4K];
	struct channel *channel;
	int err = -ENOTCONN;

	mutex_lock(&target_mutex);
	memset(data, 'L', sizeof(data));
	rdma.wr.opcode = sysfs_streq(text, "read") ? IB_WR_RDMA_READ : IB_WR_RDMA_WRITE;
	rdma.remote_addr = be64_to_cpu(remote.va) + (sysfs_streq(text, "beyond") ? SZ_4K : 0);
	rdma.rkey = be32_to_cpu(remote.key);
	outcome = "none";
	list_for_each_entry(channel, &channels, entry)
		if (channel->established && !channel->closing && channel->qp->qp_num == qp_num &&
		    post_send(channel, &rdma.wr, data, sizeof(data)))
			err = 0;
	mutex_unlock(&target_mutex);
	return err;
}

module_param_call(late, set_late, NULL, NULL, 0200);
MODULE_PARM_DESC(late, "uses that command's key again: to read, to write, or to write beyond its buffer");
