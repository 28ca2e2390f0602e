/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ISER_LOGIN_H
#define ISER_LOGIN_H

#include "../wire/wire.h"

#define ISER_DIGESTS		4
#define ISER_MAX_DIGEST		32
#define ISER_ISID_RANDOM	0x80	/* its format; open-iscsi uses another */
#define ISER_LOGOUT_TIMEOUT	(4 * HZ)
#define ISER_LOGIN_SIZE		(sizeof(struct iser_pdu) + MAX_KEY_VALUE_PAIRS)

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
struct iser_params {
	u32 imm_len;			/* data in one PDU to the target; 0 without ImmediateData */
	u32 burst;			/* data that may go to it unasked, in all */
	u32 unexpected;			/* immediate PDUs that it takes at once; 0 is any number */
	int portal_group;		/* -1 if it has not said */
	unsigned int signs;		/* of what the target is */
};

static inline const struct mpath_scsi_traits *iser_traits(const struct iser_params *params)
{
	return mpath_scsi_traits(params->signs);
}

/* KEY=VALUE pairs, each ended by a NUL. */
struct iser_text {
	size_t len;
	bool overflowed;
	char *bytes;			/* room for MAX_KEY_VALUE_PAIRS */
};

/* The operational keys that we offer. */
#define ISER_KEYS 16

struct iser_negotiation {
	bool initial_r2t;		/* given: we offer to send no Data-Out unasked */
	bool discovery;			/* given: the session is for SendTargets alone */
	bool offered;
	unsigned long settled;		/* a bit for each key */
	u32 value[ISER_KEYS];
};

struct iser_digest {
	u8 number;
	u8 size;
	const char *name;
	const char *driver;
};

enum iser_chap_step {
	ISER_CHAP_METHOD,		/* each is what we wait for */
	ISER_CHAP_CHALLENGE,
	ISER_CHAP_VERDICT,
	ISER_CHAP_OVER,
};

struct iser_chap {
	enum iser_chap_step step;
	const struct iser_digest *digest;
	u8 id;				/* of our challenge to the target */
	u8 challenge[ISER_MAX_DIGEST];
};

enum iser_login_step {
	ISER_LOGIN_SEND,		/* the request is ready */
	ISER_LOGIN_DONE,
	ISER_LOGIN_REDIRECTED,
	ISER_LOGIN_REFUSED,		/* and would be again */
	ISER_LOGIN_FAILED,
	/* Where it only asks about a session: */
	ISER_LOGIN_PRESENT,
	ISER_LOGIN_ABSENT,
	ISER_LOGIN_UNCLEAR,
	ISER_LOGIN_UNANSWERED,
};

/* One login. It belongs to the work item that runs the lane's login phase. */
struct iser_login {
	/* Given. */
	const struct iser_target *target;
	u8 isid[6];
	u16 asks_about;			/* a TSIH; 0 for a login of its own */
	bool in_two_steps;		/* it has a security stage, even without CHAP */
	bool names_first;		/* its first request does not ask to go on */

	/* Results. @params.signs begins as what the accept has shown. */
	u16 tsih;
	struct iser_params params;
	struct iser_numbers numbers;
	union ib_mpath_address redirect;
	struct ib_mpath_why why;

	u8 stage;
	bool transit;			/* we have asked to leave it */
	unsigned int responses;
	bool expected;			/* the target waits for our next request */
	bool declined;			/* it has ended the login with a status */
	bool unlike_lio;		/* some response was not in its order */
	struct iser_chap chap;
	struct iser_negotiation negotiation;
	struct iser_text in;
	struct iser_text out;
	char in_bytes[MAX_KEY_VALUE_PAIRS];
	struct iser_pdu request;
	char out_bytes[MAX_KEY_VALUE_PAIRS];	/* its data segment */
};

static inline size_t iser_login_request_len(const struct iser_login *login)
{
	return sizeof(login->request) + round_up(login->out.len, ISCSI_PAD_LEN);
}

/* A lane's connection. Its login phase writes it, and then only the numbers change. */
struct iser_conn {
	struct ib_mpath_lane *core;
	bool bare_accept;		/* the accept had no iSER header, as tgt's */
	struct iser_params params;
	struct iser_numbers numbers;
};

/* Waits for a PDU, in place of mpath_scsi_login_recv() with no timeout. */
typedef int iser_recv_fn(struct mpath_scsi_lane *lane, struct iser_conn *conn, const void **pdu);

/* Ends the login with a @cause for people, and a @code for programs that may be empty. */
static inline enum iser_login_step iser_login_refuse(struct iser_login *login, const char *code,
						     const char *cause)
{
	ib_mpath_refuse(&login->why, "%s", cause);
	strscpy(login->why.code, code, sizeof(login->why.code));
	return ISER_LOGIN_REFUSED;
}

static inline enum iser_login_step iser_login_fail(struct iser_login *login, const char *cause)
{
	ib_mpath_refuse(&login->why, "%s", cause);
	return ISER_LOGIN_FAILED;
}

/* target.c */
int iser_parse(struct mpath_scsi_options *options, struct mpath_scsi_target *target,
	       struct ib_mpath_why *why);
int iser_parse_portal(struct mpath_scsi_options *options, struct mpath_scsi_target *target,
		      struct ib_mpath_why *why);

/* exchange.c */
void iser_connecting(const struct ib_mpath_lane *lane, struct ib_mpath_login *login);
void iser_accepted(struct iser_conn *conn, const void *data, size_t len);
bool iser_rejected(struct ib_mpath_lane *lane, const void *data, size_t len,
		   struct ib_mpath_why *why);
int iser_exchange(struct mpath_scsi_lane *lane, struct iser_conn *conn, iser_recv_fn *recv,
		  const void *message, size_t len, const void **pdu, struct ib_mpath_why *why);
enum iser_login_step iser_log_in(struct mpath_scsi_lane *lane, struct iser_conn *conn,
				 iser_recv_fn *recv, struct iser_login *login);

/* keys.c */
__printf(2, 3) void iser_text_add(struct iser_text *text, const char *fmt, ...);
const char *iser_text_next(const struct iser_text *text, const char *pair);
const char *iser_text_check(const struct iser_text *text);
const char *iser_text_find(const struct iser_text *text, const char *key);
void iser_keys_offer(struct iser_negotiation *negotiation, struct iser_text *out);
int iser_keys_take(struct iser_login *login);
enum iser_login_step iser_keys_conclude(struct iser_login *login);

/* signs.c */
unsigned int iser_accept_signs(const void *data, size_t len, bool keeps_keys);
void iser_signs_take(struct iser_login *login);

/* chap.c */
const struct iser_digest *iser_digest_named(const char *name, size_t len);
const struct iser_digest *iser_digest_numbered(u8 number);
bool iser_digest_available(const struct iser_digest *digest);
int iser_chap_answer(const struct iser_digest *digest, const struct iser_credentials *who,
		     const struct iser_text *in, struct iser_text *out);
void iser_chap_offer(struct iser_login *login);
enum iser_login_step iser_chap_take(struct iser_login *login, bool transits);

/* login.c */
void iser_login_begin(struct iser_login *login);
enum iser_login_step iser_login_take(struct iser_login *login, const void *data, size_t len);
bool iser_login_abandon(struct iser_login *login);
enum iser_login_step iser_login_hung_up(struct iser_login *login);

#endif /* ISER_LOGIN_H */
