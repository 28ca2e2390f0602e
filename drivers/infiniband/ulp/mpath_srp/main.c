// SPDX-License-Identifier: GPL-2.0-only
/* SRP on a lane: each lane is a channel, with credits of its own. */
#include <linux/jhash.h>
#include <linux/module.h>

#include "receives.h"
#include "srp.h"

#define AUTO (-1)

static int use_imm_data = AUTO;

static int set_imm_data(const char *text, const struct kernel_param *param)
{
	if (!text || !sysfs_streq(text, "auto"))
		return param_set_bint(text, param);
	WRITE_ONCE(use_imm_data, AUTO);
	return 0;
}

static int get_imm_data(char *page, const struct kernel_param *param)
{
	int value = READ_ONCE(use_imm_data);

	return sysfs_emit(page, "%s\n", value == AUTO ? "auto" : value ? "Y" : "N");
}

static const struct kernel_param_ops imm_data_ops = {
	.flags = KERNEL_PARAM_OPS_FL_NOARG,
	.set = set_imm_data,
	.get = get_imm_data,
};

module_param_cb(use_imm_data, &imm_data_ops, &use_imm_data, 0644);
MODULE_PARM_DESC(use_imm_data, "Whether new lanes send small writes as immediate data: where that is safe (auto), Y or N");

/* Senders hold the lane's lock and only lower the credits; the receiver adds without it. */
struct channel {
	struct ib_mpath_lane_info *info;
	atomic_t credits;
	int reserve;			/* that commands leave */
	u32 next_probe;
	unsigned int signs;
	bool uses_immediates;
	u32 immediate_size;
	struct mpath_srp_receives receives;
};

static bool take_credit(struct channel *channel, int leave)
{
	if (atomic_read(&channel->credits) <= leave)
		return false;
	atomic_dec(&channel->credits);
	return true;
}

static int open(struct ib_mpath_lane *lane, void *state, struct ib_mpath_why *why)
{
	int setting = READ_ONCE(use_imm_data);
	struct channel *channel = state;

	channel->info = ib_mpath_info(lane);
	channel->uses_immediates = setting == AUTO ? mpath_srp_bears_immediates(lane) : setting;
	return 0;
}

static int connected(void *state, const void *data, size_t len, size_t *receive_size,
		     struct ib_mpath_why *why)
{
	struct channel *channel = state;
	int credits, err;

	err = mpath_srp_read_accept(data, len, &credits, receive_size, why);
	if (err)
		return err;
	atomic_set(&channel->credits, credits);
	channel->reserve = mpath_srp_reserve(credits);
	channel->info->may_need_aliases = mpath_srp_may_need_aliases(data);
	channel->signs = mpath_srp_accept_signs(data);
	channel->immediate_size = channel->uses_immediates ? mpath_srp_immediate_size(data) : 0;
	channel->receives.limit = (credits - channel->reserve) / 2;
	return 0;
}

static u32 imm_len(void *state, u32 len)
{
	const struct channel *channel = state;

	return len <= channel->immediate_size && mpath_srp_may_hold(&channel->receives) ? len : 0;
}

static enum mpath_srp_use use_of(const struct channel *channel,
				 const struct mpath_scsi_request *request)
{
	if (request->imm_len)
		return MPATH_SRP_IMMEDIATE;
	return request->dir == DMA_TO_DEVICE && request->len > channel->immediate_size ?
	       MPATH_SRP_FETCH : MPATH_SRP_OTHER;
}

static int room(void *state)
{
	const struct channel *channel = state;

	return atomic_read(&channel->credits) - channel->reserve -
	       mpath_srp_held(&channel->receives);
}

static int encode(void *state, const struct mpath_scsi_request *request, void *message)
{
	struct channel *channel = state;

	if (!take_credit(channel, request->reserved ? 1 :
			 channel->reserve + mpath_srp_held(&channel->receives)))
		return -EBUSY;
	mpath_srp_sent(&channel->receives, MPATH_SCSI_SLOT(request->tag), use_of(channel, request));
	return mpath_srp_encode(request, message);
}

static void ended(void *state, const struct mpath_scsi_request *request,
		  const struct mpath_scsi_reply *reply)
{
	struct channel *channel = state;

	mpath_srp_ended(&channel->receives, MPATH_SCSI_SLOT(request->tag), use_of(channel, request),
			reply && !reply->failed && !reply->status);
}

/* The target's QP allows no remote access, so an empty RDMA WRITE will not do. */
static int probe(struct mpath_scsi_lane *lane, void *state, bool urgent)
{
	struct channel *channel = state;
	struct mpath_scsi_request request =
		mpath_scsi_empty_inquiry(MPATH_SCSI_CONTROL_TAG | channel->next_probe++);
	u8 message[MPATH_SRP_MESSAGE_SIZE] __aligned(8);
	int err;

	if (!take_credit(channel, !urgent))
		return -EBUSY;
	err = mpath_scsi_send_control(lane, message, mpath_srp_encode(&request, message), true);
	if (err)
		atomic_inc(&channel->credits);
	return err;
}

/* The answers to SRP_CRED_REQ and SRP_AER_REQ differ only in their opcode. */
static void acknowledge(struct mpath_scsi_lane *lane, const struct mpath_srp_message *message)
{
	struct srp_cred_rsp rsp = {
		.opcode = message->opcode == SRP_CRED_REQ ? SRP_CRED_RSP : SRP_AER_RSP,
		.tag = message->tag,
	};

	mpath_scsi_send_control(lane, &rsp, sizeof(rsp), false);
}

static void receive(struct mpath_scsi_lane *lane, void *state, const void *data, size_t len)
{
	struct channel *channel = state;
	struct mpath_srp_message message;
	const char *error;

	error = mpath_srp_decode(data, len, &message);
	if (unlikely(error)) {
		mpath_scsi_lane_fail(lane, error);
		return;
	}
	atomic_add(message.credits, &channel->credits);
	if (message.opcode != SRP_RSP)
		acknowledge(lane, &message);
	else if (message.tag & MPATH_SCSI_CONTROL_TAG)
		mpath_scsi_probe_answered(lane);
	else
		mpath_scsi_replied(lane, &message.reply);
}

/*
 * All channels with one alias between two ports are one nexus, wherever APM takes them afterwards.
 * The target may show each alias other LUNs, so that is part of the scope.
 */
static unsigned int describe(const struct ib_mpath_lane *lane, void *state,
			     struct mpath_scsi_nexus *nexus)
{
	const struct ib_mpath_endpoint *endpoint = lane->endpoint;
	u32 scope = jhash(endpoint->data, endpoint->data_len, ib_mpath_info(lane)->alias);
	/* A redirect may have led to another port than the endpoint's. */
	__be64 port = ib_mpath_by_ip(endpoint) ? endpoint->gid.global.interface_id :
						 cpu_to_be64(ib_mpath_info(lane)->port_guid);
	const struct channel *channel = state;

	scope = jhash(&port, sizeof(port), scope);
	nexus->scope = jhash(&ib_mpath_info(lane)->sgid.global.interface_id, sizeof(u64), scope);
	return channel->signs;
}

struct mpath_scsi_transport mpath_srp_transport = {
	.name = "srp",
	.owner = THIS_MODULE,
	.lane_size = sizeof(struct channel),
	.message_size = MPATH_SRP_MESSAGE_SIZE,
	.max_sends = 1,
	.parse = mpath_srp_parse,
	.open = open,
	.login = mpath_srp_login,
	.connected = connected,
	.rejected = mpath_srp_rejected,
	.imm_len = imm_len,
	.encode = encode,
	.room = room,
	.ended = ended,
	.probe = probe,
	.receive = receive,
	.describe = describe,
	.lio_port = mpath_srp_lio_port,
};
EXPORT_SYMBOL_GPL(mpath_srp_transport);

module_driver(mpath_srp_transport, mpath_scsi_register, mpath_scsi_unregister);
MODULE_DESCRIPTION("An SRP initiator over ib_mpath");
MODULE_LICENSE("GPL");
