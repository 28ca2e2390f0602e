/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MPATH_ISER_H
#define MPATH_ISER_H

#include <rdma/ib_mpath_compat.h>
#include <scsi/ib_mpath_scsi.h>
#include <scsi/iscsi_proto.h>
#include <scsi/iser.h>

#include "tags.h"

#define ISER_DIGESTS		4
#define ISER_RECEIVE_DATA	ISCSI_MIN_MAX_RECV_SEG_LEN	/* sense data is the most */

/* Tags of our own. The low bits tell one probe from the next. */
#define ISER_PROBE_TAG		MPATH_SCSI_WIRE_TAG
#define ISER_PROBE_NUMBERS	BIT(24)
#define ISER_LOGIN_TAG		(MPATH_SCSI_WIRE_TAG | ISER_PROBE_NUMBERS)
#define ISER_LOGOUT_TAG		(ISER_LOGIN_TAG + 1)
#define ISER_ENVOY_TAG		(ISER_LOGIN_TAG + 2)

/* How every message begins. Its data segment follows. */
struct iser_pdu {
	struct iser_ctrl ctrl;
	union {
		struct iscsi_hdr hdr;
		struct iscsi_scsi_req command;
		struct iscsi_scsi_rsp response;
		struct iscsi_data data_out;
		struct iscsi_tm function;
		struct iscsi_tm_rsp function_response;
		struct iscsi_nopout nop_out;
		struct iscsi_nopin nop_in;
		struct iscsi_async async;
		struct iscsi_reject reject;
		struct iscsi_login_req login;
		struct iscsi_login_rsp login_response;
		struct iscsi_logout logout;
		struct iscsi_logout_rsp logout_response;
	};
};

static_assert(sizeof(struct iser_pdu) == 28 + 48);

struct iser_credentials {
	char name[VALUE_MAXLEN + 1];
	u8 secret[VALUE_MAXLEN];
	u8 secret_len;			/* 0 if there are none */
};

/* An endpoint's data. It is compared as bytes, so it has no padding. */
struct iser_target {
	char name[ISCSI_NAME_LEN];
	char initiator[ISCSI_NAME_LEN];
	struct iser_credentials ours;
	struct iser_credentials its;	/* for mutual CHAP */
	u8 digests[ISER_DIGESTS];	/* CHAP's numbers, the preferred first; then zeroes */
	s8 reinstates;			/* the admin's word, or -1 */
};

/* What a login has settled. */
struct iser_terms {
	u32 part;			/* data in one PDU to the target; 0 without ImmediateData */
	u32 burst;			/* data that may go to it unasked, in all */
	u32 unexpected;			/* immediate PDUs that it takes at once; 0 is any number */
	int portal_group;		/* -1 if it has not said */
	unsigned int signs;		/* of what the target is */
};

static inline const struct mpath_scsi_traits *iser_traits(const struct iser_terms *terms)
{
	return mpath_scsi_traits(terms->signs);
}

/* A session's sequence numbers. Senders write the first, and the receiver the others. */
struct iser_numbers {
	u32 cmdsn;			/* of the next command */
	u32 max_cmdsn;
	u32 exp_statsn;
};

enum iser_event {
	ISER_NOTHING,			/* but the numbers */
	ISER_RESPONSE,
	ISER_FUNCTION_RESPONSE,
	ISER_PROBE_ANSWER,
	ISER_PING,
	ISER_LOGGED_OUT,
	ISER_LOGOUT_WANTED,
};

/* A PDU from the target after the login, decoded. */
struct iser_message {
	enum iser_event event;
	struct mpath_scsi_reply reply;	/* for the two responses */
};

/* target.c */
int iser_parse(struct mpath_scsi_options *options, struct mpath_scsi_target *target,
	       struct ib_mpath_why *why);

/* pdu.c */
void iser_pdu_begin(struct iser_pdu *pdu, u8 opcode, u32 tag, const struct iser_numbers *numbers);
const char *iser_pdu_check(const void *data, size_t len, u32 *data_len);
void iser_encode(const struct mpath_scsi_request *request, const struct iser_numbers *numbers,
		 u32 task_cmdsn, struct iser_pdu *pdus);
void iser_encode_probe(u32 number, const struct iser_numbers *numbers, struct iser_pdu *pdu);
void iser_encode_pong(const struct iser_pdu *ping, const struct iser_numbers *numbers,
		      struct iser_pdu *pdu);
void iser_encode_logout(const struct iser_numbers *numbers, struct iser_pdu *pdu);
const char *iser_decode(const void *data, size_t len, struct iser_numbers *numbers,
			struct iser_message *message);

static inline u32 iser_tag_of(const struct iscsi_hdr *hdr)
{
	return (__force u32)hdr->itt;
}

/* How many more commands the target will take. */
static inline s32 iser_window(const struct iser_numbers *numbers)
{
	return READ_ONCE(numbers->max_cmdsn) - numbers->cmdsn + 1;
}

struct iser_session;

/* The wire's state for a lane, which is one session. */
struct iser_lane {
	struct ib_mpath_lane *core;
	struct iser_session *session;	/* its own, or the dead one that an envoy is about */
	bool asks;			/* an envoy that finds out whether that is still there */
	struct iser_terms terms;
	struct iser_numbers numbers;
	struct iser_tags tags;

	/* Under the lane's lock: requests that have yet to end, and then two things by slot. */
	unsigned int commands;
	unsigned int functions;
	unsigned int bursts;		/* commands with Data-Out PDUs */
	u32 fetch_of[MPATH_SCSI_SLOTS];
	u32 cmdsn_of[MPATH_SCSI_SLOTS];

	u32 next_probe;
	unsigned int wear;
	bool keeps_session;		/* the record is left for another peer's envoy */
	bool leaving;
	struct completion answered;	/* as it leaves: its last probe, then its logout */
};

/* greet.c */
int iser_greet(struct mpath_scsi_lane *lane, void *state, struct ib_mpath_why *why);

#endif /* MPATH_ISER_H */
