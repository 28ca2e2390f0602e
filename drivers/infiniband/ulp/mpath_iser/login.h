/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ISER_LOGIN_H
#define ISER_LOGIN_H

#include "mpath_iser.h"

#define ISER_MAX_DIGEST		32
#define ISER_LOGIN_SIZE		(sizeof(struct iser_pdu) + MAX_KEY_VALUE_PAIRS)

/* KEY=VALUE pairs, each ended by a NUL. */
struct iser_text {
	size_t len;
	bool overflowed;
	char *bytes;			/* room for MAX_KEY_VALUE_PAIRS */
};

/* The operational keys that we offer. */
#define ISER_KEYS 16

struct iser_negotiation {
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

struct iser_login {
	/* Given. */
	const struct iser_target *target;
	u8 isid[6];
	u16 asks_about;			/* a TSIH; 0 for a login of its own */
	bool in_two_steps;		/* it asks LIO, and its last refusal was lost */

	/* Results. @terms.signs begins as what the accept has shown. */
	u16 tsih;
	struct iser_terms terms;
	struct iser_numbers numbers;
	union ib_mpath_address redirect;
	struct ib_mpath_why why;

	u8 stage;
	bool transit;			/* we have asked to leave it */
	unsigned int responses;
	bool expected;			/* the target waits for our next request */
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

/* keys.c */
__printf(2, 3) void iser_text_add(struct iser_text *text, const char *fmt, ...);
const char *iser_text_next(const struct iser_text *text, const char *pair);
const char *iser_text_check(const struct iser_text *text);
const char *iser_text_find(const struct iser_text *text, const char *key);
void iser_keys_offer(struct iser_negotiation *negotiation, struct iser_text *out);
int iser_keys_take(struct iser_login *login);
int iser_keys_conclude(struct iser_login *login);

/* signs.c */
unsigned int iser_accept_signs(const void *data, size_t len);
void iser_signs_take(struct iser_login *login);

/* chap.c */
const struct iser_digest *iser_digest_named(const char *name, size_t len);
bool iser_digest_available(const struct iser_digest *digest);
void iser_chap_offer(struct iser_login *login);
enum iser_login_step iser_chap_take(struct iser_login *login, bool transits);

/* login.c */
void iser_login_begin(struct iser_login *login);
enum iser_login_step iser_login_take(struct iser_login *login, const void *data, size_t len);
bool iser_login_abandon(struct iser_login *login);
enum iser_login_step iser_login_hung_up(struct iser_login *login);

#endif /* ISER_LOGIN_H */
