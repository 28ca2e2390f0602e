// SPDX-License-Identifier: GPL-2.0-only
/* The PDUs of a session that has logged in. Pure, and nothing that the target sends is trusted. */
#include <linux/unaligned.h>
#include <scsi/scsi_common.h>

#include "wire.h"

/* All that we send has its tag and numbers in the same places. */
void iser_pdu_begin(struct iser_pdu *pdu, u8 opcode, u32 tag, const struct iser_numbers *numbers)
{
	memset(pdu, 0, sizeof(*pdu));
	pdu->ctrl.flags = ISCSI_CTRL;
	pdu->command.opcode = opcode;
	pdu->command.flags = ISCSI_FLAG_CMD_FINAL;
	pdu->command.itt = (__force itt_t)tag;
	pdu->command.cmdsn = cpu_to_be32(READ_ONCE(numbers->cmdsn));
	pdu->command.exp_statsn = cpu_to_be32(READ_ONCE(numbers->exp_statsn));
}

static void encode_function(const struct mpath_scsi_request *request,
			    const struct iser_numbers *numbers, u32 task_cmdsn,
			    struct iser_pdu *pdu)
{
	bool aborts = request->function == MPATH_SCSI_ABORT_TASK;

	iser_pdu_begin(pdu, ISCSI_OP_SCSI_TMFUNC | ISCSI_OP_IMMEDIATE, request->tag, numbers);
	pdu->function.flags |= aborts ? ISCSI_TM_FUNC_ABORT_TASK : ISCSI_TM_FUNC_LOGICAL_UNIT_RESET;
	int_to_scsilun(request->lun, &pdu->function.lun);
	pdu->function.rtt = (__force itt_t)(aborts ? request->task_tag : ISCSI_RESERVED_TAG);
	pdu->function.refcmdsn = cpu_to_be32(aborts ? task_cmdsn : 0);
}

/* The first segment is the command's immediate data, and each other is an unsolicited Data-Out. */
static void encode_unsolicited(const struct mpath_scsi_request *request,
			       const struct iser_numbers *numbers, struct iser_pdu *pdu)
{
	u32 offset, datasn = 0;

	put_unaligned_be24(min(request->len, request->imm_len), pdu->hdr.dlength);
	for (offset = request->imm_len; offset < request->len; offset += request->imm_len) {
		pdu->hdr.flags &= ~ISCSI_FLAG_CMD_FINAL;
		iser_pdu_begin(++pdu, ISCSI_OP_SCSI_DATA_OUT, request->tag, numbers);
		put_unaligned_be24(min(request->len - offset, request->imm_len), pdu->hdr.dlength);
		pdu->data_out.ttt = cpu_to_be32(ISCSI_RESERVED_TAG);
		pdu->data_out.rsvd4 = 0;
		pdu->data_out.datasn = cpu_to_be32(datasn++);
		pdu->data_out.offset = cpu_to_be32(offset);
	}
}

/*
 * A write's data goes either all unasked or all by RDMA READ. Linux and RFC 7145
 * disagree on what the advertised address means when it is some of each.
 */
void iser_encode(const struct mpath_scsi_request *request, const struct iser_numbers *numbers,
		 u32 task_cmdsn, struct iser_pdu *pdu)
{
	struct iscsi_scsi_req *command = &pdu->command;

	if (request->function != MPATH_SCSI_COMMAND) {
		encode_function(request, numbers, task_cmdsn, pdu);
		return;
	}
	iser_pdu_begin(pdu, ISCSI_OP_SCSI_CMD, request->tag, numbers);
	command->flags |= ISCSI_ATTR_SIMPLE;
	command->data_length = cpu_to_be32(request->len);
	mpath_scsi_address(request, &command->lun, command->cdb);

	if (request->dir == DMA_FROM_DEVICE) {
		command->flags |= ISCSI_FLAG_CMD_READ;
		pdu->ctrl.flags |= ISER_RSV;
		pdu->ctrl.read_stag = cpu_to_be32(request->rkey);
		pdu->ctrl.read_va = cpu_to_be64(request->addr);
	} else if (request->dir == DMA_TO_DEVICE && request->imm_len) {
		command->flags |= ISCSI_FLAG_CMD_WRITE;
		encode_unsolicited(request, numbers, pdu);
	} else if (request->dir == DMA_TO_DEVICE) {
		command->flags |= ISCSI_FLAG_CMD_WRITE;
		pdu->ctrl.flags |= ISER_WSV;
		pdu->ctrl.write_stag = cpu_to_be32(request->rkey);
		pdu->ctrl.write_va = cpu_to_be64(request->addr);
	}
}

/* It always asks for a reply: ib_isert never gets back the receive of one that does not. */
void iser_encode_probe(u32 number, const struct iser_numbers *numbers, struct iser_pdu *pdu)
{
	iser_pdu_begin(pdu, ISCSI_OP_NOOP_OUT | ISCSI_OP_IMMEDIATE,
		       ISER_PROBE_TAG | number % ISER_PROBE_NUMBERS, numbers);
	pdu->nop_out.ttt = cpu_to_be32(ISCSI_RESERVED_TAG);
}

void iser_encode_pong(const struct iser_pdu *ping, const struct iser_numbers *numbers,
		      struct iser_pdu *pdu)
{
	iser_pdu_begin(pdu, ISCSI_OP_NOOP_OUT | ISCSI_OP_IMMEDIATE, ISCSI_RESERVED_TAG, numbers);
	pdu->nop_out.lun = ping->nop_in.lun;
	pdu->nop_out.ttt = ping->nop_in.ttt;
}

void iser_encode_logout(const struct iser_numbers *numbers, struct iser_pdu *pdu)
{
	iser_pdu_begin(pdu, ISCSI_OP_LOGOUT | ISCSI_OP_IMMEDIATE, ISER_LOGOUT_TAG, numbers);
	pdu->logout.flags |= ISCSI_LOGOUT_REASON_CLOSE_SESSION;
}

/* Returns NULL if the message is one iSCSI PDU, whose data segment has that length. */
const char *iser_pdu_check(const void *data, size_t len, u32 *data_len)
{
	const struct iser_pdu *pdu = data;

	if (len < sizeof(*pdu))
		return "a PDU is truncated";
	if ((pdu->ctrl.flags & 0xf0) != ISCSI_CTRL)
		return "a message has an unknown iSER opcode";
	*data_len = get_unaligned_be24(pdu->hdr.dlength);
	if (pdu->hdr.hlength || *data_len > len - sizeof(*pdu))
		return "a PDU's lengths do not fit it";
	return NULL;
}

static const char *decode_response(const struct iser_pdu *pdu, u32 data_len,
				   struct mpath_scsi_reply *reply)
{
	const struct iscsi_scsi_rsp *response = &pdu->response;
	const u8 *data = (const u8 *)(pdu + 1);

	reply->failed = response->response != ISCSI_STATUS_CMD_COMPLETED;
	if (reply->failed)
		return NULL;
	reply->status = response->cmd_status;
	if (response->flags & ISCSI_FLAG_CMD_UNDERFLOW)
		reply->resid = be32_to_cpu(response->residual_count);
	if (!data_len)
		return NULL;
	if (data_len < 2 || get_unaligned_be16(data) > data_len - 2)
		return "a reply's sense data does not fit it";
	reply->sense = data + 2;
	reply->sense_len = get_unaligned_be16(data);
	return NULL;
}

static bool is_probe(u32 tag)
{
	return tag - ISER_PROBE_TAG < ISER_PROBE_NUMBERS;
}

static const char *decode_nop(const struct iser_pdu *pdu, struct iser_message *message)
{
	if (is_probe(message->reply.tag))
		message->event = ISER_PROBE_ANSWER;
	else if (message->reply.tag != ISCSI_RESERVED_TAG)
		return "a NOP-In has a tag that we never sent";
	else if (pdu->nop_in.ttt != cpu_to_be32(ISCSI_RESERVED_TAG))
		message->event = ISER_PING;
	return NULL;
}

static const char *decode_async(const struct iser_pdu *pdu, struct iser_message *message)
{
	switch (pdu->async.async_event) {
	case ISCSI_ASYNC_MSG_REQUEST_LOGOUT:
	case ISCSI_ASYNC_MSG_PARAM_NEGOTIATION:	/* which a new login satisfies too */
		message->event = ISER_LOGOUT_WANTED;
		return NULL;
	case ISCSI_ASYNC_MSG_DROPPING_CONNECTION:
	case ISCSI_ASYNC_MSG_DROPPING_ALL_CONNECTIONS:
		return "the target is dropping the connection";
	default:
		return NULL;
	}
}

/* A rejected command leaves a gap in the numbers, which only a new session closes. */
static const char *decode_reject(const struct iser_pdu *pdu, u32 data_len,
				 struct iser_message *message)
{
	const struct iscsi_hdr *rejected = (const struct iscsi_hdr *)(pdu + 1);

	if (data_len < sizeof(*rejected))
		return "a Reject is truncated";
	message->reply.tag = iser_tag_of(rejected);
	switch (rejected->opcode & ISCSI_OPCODE_MASK) {
	case ISCSI_OP_NOOP_OUT:
		message->event = is_probe(message->reply.tag) ? ISER_PROBE_ANSWER : ISER_NOTHING;
		return NULL;
	case ISCSI_OP_SCSI_TMFUNC:
		message->event = ISER_FUNCTION_RESPONSE;
		message->reply.kind = MPATH_SCSI_TO_FUNCTION;
		message->reply.failed = true;
		return NULL;
	default:
		return pdu->reject.reason == ISCSI_REASON_PROTOCOL_ERROR ?
		       "the target rejected a PDU as a protocol error" :
		       "the target rejected a PDU";
	}
}

static const char *decode_body(const struct iser_pdu *pdu, u32 data_len,
			       struct iser_message *message)
{
	switch (pdu->hdr.opcode & ISCSI_OPCODE_MASK) {
	case ISCSI_OP_SCSI_CMD_RSP:
		message->event = ISER_RESPONSE;
		message->reply.kind = MPATH_SCSI_TO_COMMAND;
		return decode_response(pdu, data_len, &message->reply);
	case ISCSI_OP_SCSI_TMFUNC_RSP:
		message->event = ISER_FUNCTION_RESPONSE;
		message->reply.kind = MPATH_SCSI_TO_FUNCTION;
		message->reply.failed = pdu->function_response.response != ISCSI_TMF_RSP_COMPLETE;
		return NULL;
	case ISCSI_OP_NOOP_IN:
		return decode_nop(pdu, message);
	case ISCSI_OP_LOGOUT_RSP:
		message->event = ISER_LOGGED_OUT;
		message->reply.failed = pdu->logout_response.response != ISCSI_LOGOUT_SUCCESS;
		return message->reply.tag == ISER_LOGOUT_TAG ? NULL :
		       "a logout response has a tag that we never sent";
	case ISCSI_OP_ASYNC_EVENT:
		return decode_async(pdu, message);
	case ISCSI_OP_REJECT:
		return decode_reject(pdu, data_len, message);
	default:
		return "a PDU has an opcode that does not belong here";
	}
}

/* ib_isert numbers its replies on several CPUs, so they may come a little out of order. */
static void take_numbers(const struct iser_pdu *pdu, struct iser_numbers *numbers)
{
	u32 statsn = be32_to_cpu(pdu->response.statsn);
	u32 exp_cmdsn = be32_to_cpu(pdu->response.exp_cmdsn);
	u32 max_cmdsn = be32_to_cpu(pdu->response.max_cmdsn);
	bool unnumbered = (pdu->hdr.opcode & ISCSI_OPCODE_MASK) == ISCSI_OP_NOOP_IN &&
			  iser_tag_of(&pdu->hdr) == ISCSI_RESERVED_TAG;

	if (!unnumbered && iscsi_sna_gte(statsn, numbers->exp_statsn))
		WRITE_ONCE(numbers->exp_statsn, statsn + 1);
	if (iscsi_sna_gte(max_cmdsn, exp_cmdsn - 1) && iscsi_sna_gt(max_cmdsn, numbers->max_cmdsn))
		WRITE_ONCE(numbers->max_cmdsn, max_cmdsn);
}

/* Returns NULL, or why the lane cannot go on. */
const char *iser_decode(const void *data, size_t len, struct iser_numbers *numbers,
			struct iser_message *message)
{
	const struct iser_pdu *pdu = data;
	const char *error;
	u32 data_len;

	error = iser_pdu_check(data, len, &data_len);
	if (unlikely(error))
		return error;
	*message = (struct iser_message){ .reply.tag = iser_tag_of(&pdu->hdr) };
	error = decode_body(pdu, data_len, message);
	if (likely(!error))
		take_numbers(pdu, numbers);
	return error;
}
