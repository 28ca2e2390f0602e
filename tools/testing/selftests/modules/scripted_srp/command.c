// SPDX-License-Identifier: GPL-2.0-only
/* A command from its message to its response, and what the target sends unasked. */
#include "scripted_srp.h"

#define SENSE_SIZE 18

static unsigned int hold;
module_param(hold, uint, 0644);
MODULE_PARM_DESC(hold, "how many of the next writes stick in the disk, once their data is here");

static unsigned int nr_held;
module_param_named(held, nr_held, uint, 0444);
MODULE_PARM_DESC(held, "how many are stuck now");

static bool hangs_up;
module_param(hangs_up, bool, 0644);
MODULE_PARM_DESC(hangs_up, "a command above max_transfer ends its channel, instead of failing");

static unsigned int oversized;
module_param(oversized, uint, 0444);
MODULE_PARM_DESC(oversized, "how many such commands have come");

static unsigned int aborts;
module_param(aborts, uint, 0444);
MODULE_PARM_DESC(aborts, "how many ABORT TASKs have come");

static unsigned int answers;
module_param(answers, uint, 0444);
MODULE_PARM_DESC(answers, "how many SRP_CRED_RSPs and SRP_AER_RSPs have come");

static unsigned int violations;
module_param(violations, uint, 0444);
MODULE_PARM_DESC(violations, "how often the initiator has broken the protocol; the log says how");

static LIST_HEAD(held);

static void violation(const char *what)
{
	pr_err(KBUILD_MODNAME ": %s\n", what);
	violations++;
}

static struct command *new_command(struct channel *channel, u64 tag)
{
	struct command *command = kzalloc(sizeof(*command), GFP_KERNEL | __GFP_NOFAIL);

	command->channel = channel;
	command->tag = tag;
	return command;
}

static void free_command(struct command *command)
{
	kfree(command->data);
	kfree(command);
}

static void sent(struct ib_cq *cq, struct ib_wc *wc)
{
	free_command(container_of(wc->wr_cqe, struct command, cqe));
}

static void send_response(struct command *command, size_t len)
{
	struct ib_send_wr wr = { .wr_cqe = &command->cqe, .opcode = IB_WR_SEND };

	command->cqe.done = sent;
	if (!post_send(command->channel, &wr, command->response, len))
		free_command(command);
}

static void respond(struct command *command)
{
	struct srp_rsp *rsp = (void *)command->response;
	u32 residual = command->len - command->moved;

	/* COMSTAR reports each direction's residual as the other's. */
	if (residual && command->writes != comstar) {
		rsp->flags = SRP_RSP_FLAG_DOUNDER;
		rsp->data_out_res_cnt = cpu_to_be32(residual);
	} else if (residual) {
		rsp->flags = SRP_RSP_FLAG_DIUNDER;
		rsp->data_in_res_cnt = cpu_to_be32(residual);
	}
	if (command->sense) {
		const u8 sense[SENSE_SIZE] = {
			0x70, 0, command->sense >> 16, [7] = SENSE_SIZE - 8,
			[12] = command->sense >> 8, command->sense
		};

		memcpy(command->response + offsetof(struct srp_rsp, data), sense, SENSE_SIZE);
		rsp->flags |= SRP_RSP_FLAG_SNSVALID;
		rsp->sense_data_len = cpu_to_be32(SENSE_SIZE);
	}
	rsp->opcode = SRP_RSP;
	rsp->tag = command->tag;
	rsp->status = command->status;
	rsp->req_lim_delta = cpu_to_be32(1 + command->extra_credits);
	command->channel->credits += 1 + command->extra_credits;
	send_response(command, offsetof(struct srp_rsp, data) + (command->sense ? SENSE_SIZE : 0));
}

static bool transfer(struct command *command, enum ib_wr_opcode opcode, struct ib_cqe *cqe, u32 len)
{
	struct ib_rdma_wr rdma = {
		.wr = { .wr_cqe = cqe, .opcode = opcode },
		.remote_addr = be64_to_cpu(command->remote.va),
		.rkey = be32_to_cpu(command->remote.key),
	};

	return post_send(command->channel, &rdma.wr, command->data, len);
}

static void written(struct ib_cq *cq, struct ib_wc *wc)
{
}

static void finish(struct command *command)
{
	static struct ib_cqe cqe = { written };
	u32 len;

	execute(command);
	command->moved = min(command->moved, command->len);
	if (command->abort)
		respond(command->abort);
	if (command->aborted) {
		free_command(command);
		return;
	}
	len = add_flaws(command);
	if (len && !command->writes)
		transfer(command, IB_WR_RDMA_WRITE, &cqe, len);
	respond(command);
}

static void fetched(struct ib_cq *cq, struct ib_wc *wc)
{
	struct command *command = container_of(wc->wr_cqe, struct command, cqe);

	mutex_lock(&target_mutex);
	if (wc->status != IB_WC_SUCCESS || command->channel->over) {
		free_command(command);
	} else if (hold && command->cdb[0] == WRITE_10) {
		list_add_tail(&command->entry, &held);
		command->channel->held++;
		nr_held++;
		hold--;
	} else {
		finish(command);
	}
	mutex_unlock(&target_mutex);
}

/* They land, whatever has become of their channels. */
void release_writes(void)
{
	struct command *command, *next;

	list_for_each_entry_safe(command, next, &held, entry) {
		struct channel *channel = command->channel;

		list_del(&command->entry);
		finish(command);
		nr_held--;
		channel->held--;
		release_if_idle(channel);
	}
}

static void take_command(struct channel *channel, const struct srp_cmd *cmd)
{
	struct command *command = new_command(channel, cmd->tag);

	command->lun_0 = !memchr_inv(&cmd->lun, 0, sizeof(cmd->lun));
	memcpy(command->cdb, cmd->cdb, sizeof(command->cdb));
	command->writes = cmd->buf_fmt == SRP_DATA_DESC_DIRECT << 4;
	if (command->writes || cmd->buf_fmt == SRP_DATA_DESC_DIRECT)
		memcpy(&command->remote, cmd->add_data, sizeof(command->remote));
	else if (cmd->buf_fmt)
		violation("a command has other than one direct descriptor");
	command->len = be32_to_cpu(command->remote.len);

	if (too_large(command)) {
		oversized++;
		if (hangs_up) {
			disconnect(channel);
			free_command(command);
			return;
		}
		refuse(command, 0x24);
		respond(command);
		return;
	}
	command->data = kzalloc(max_t(u32, command->len, MIN_BUFFER), GFP_KERNEL | __GFP_NOWARN);
	command->cqe.done = fetched;
	if (!command->data) {
		command->status = SAM_STAT_BUSY;
		respond(command);
	} else if (!command->writes) {
		finish(command);
	} else if (!transfer(command, IB_WR_RDMA_READ, &command->cqe, command->len)) {
		free_command(command);
	}
}

/* No abort stops a write that is in the disk. COMSTAR says at once that it has; others wait. */
static void take_function(struct channel *channel, const struct srp_tsk_mgmt *tsk)
{
	struct command *function = new_command(channel, tsk->tag), *command;

	aborts += tsk->tsk_mgmt_func == SRP_TSK_ABORT_TASK;
	list_for_each_entry(command, &held, entry) {
		if (tsk->tsk_mgmt_func != SRP_TSK_ABORT_TASK || command->channel != channel ||
		    command->tag != tsk->task_tag || command->aborted)
			continue;
		command->aborted = true;
		function->extra_credits = 1;
		if (comstar)
			break;
		command->abort = function;
		return;
	}
	respond(function);
}

void take_message(struct channel *channel, const void *message)
{
	const u8 *opcode = message;

	if (*opcode == SRP_CRED_RSP || *opcode == SRP_AER_RSP) {
		answers++;
		return;
	}
	if (--channel->credits < 0)
		violation("a request came without a credit");
	if (*opcode == SRP_CMD)
		take_command(channel, message);
	else if (*opcode == SRP_TSK_MGMT)
		take_function(channel, message);
	else
		violation("a message has an unknown opcode");
}

static int set_release(const char *text, const struct kernel_param *param)
{
	mutex_lock(&target_mutex);
	release_writes();
	mutex_unlock(&target_mutex);
	return 0;
}

module_param_call(release, set_release, NULL, NULL, 0200);
MODULE_PARM_DESC(release, "write anything, and the held writes land");

/* The second word is the credits of a request, and the reason of a logout. */
static int set_send(const char *text, const struct kernel_param *param)
{
	struct channel *channel;
	unsigned int opcode;
	int word;

	if (sscanf(text, "%x %d", &opcode, &word) != 2)
		return -EINVAL;
	mutex_lock(&target_mutex);
	list_for_each_entry(channel, &channels, entry) {
		struct srp_cred_req *req;
		struct command *command;

		if (!channel->established || channel->closing)
			continue;
		command = new_command(channel, 0);
		req = (void *)command->response;
		req->opcode = opcode;
		req->req_lim_delta = cpu_to_be32(word);
		if (opcode != SRP_T_LOGOUT)
			channel->credits += word;
		send_response(command, opcode == SRP_AER_REQ ? sizeof(struct srp_aer_req) :
							       sizeof(*req));
	}
	mutex_unlock(&target_mutex);
	return 0;
}

module_param_call(send, set_send, NULL, NULL, 0200);
MODULE_PARM_DESC(send, "OPCODE WORD: every channel gets a logout (80) or a request (81 or 82)");
