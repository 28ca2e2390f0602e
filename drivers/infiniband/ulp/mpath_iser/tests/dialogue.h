/* SPDX-License-Identifier: GPL-2.0-only */
/* A target's side of a login. In text, | stands for NUL. */
#ifndef ISER_TEST_DIALOGUE_H
#define ISER_TEST_DIALOGUE_H

#include "../login/login.h"
#include "bytes.h"

/* A login PDU's flags. */
#define SECURITY	0x00
#define TO_OPERATIONAL	0x81
#define OPERATIONAL	0x04
#define TO_FULL_FEATURE	0x87
#define CONTINUES	0x40

#define ISID		"\x80isid!"
#define TSIH		0x0708
#define RDMA		"RDMAExtensions=Yes|"

static struct iser_target target;
static struct iser_login login;
static u8 response[HEADERS + 2 * MAX_KEY_VALUE_PAIRS];
static size_t response_len;
static u32 statsn, cmdsn;
/* A login without its buffers, which are slow to clear under emulation. */
static u8 marked[offsetof(struct iser_login, in_bytes)];

#define ASSERT_STEP(test, step, want) \
	KUNIT_ASSERT_EQ_MSG(test, step, ISER_LOGIN_##want, "cause: %s", login.why.text)

static inline const u8 *request(void)
{
	return (const u8 *)&login + offsetof(struct iser_login, request);
}

static inline u8 request_flags(void)
{
	return request()[BHS + 1];
}

/* The value that the request gives a key; or "(none)", or "(twice)". */
static inline const char *said(const char *key)
{
	const char *pair = (const char *)request() + HEADERS, *end = pair + get32(request(), 4);
	const char *value = NULL;

	for (; pair < end; pair += strlen(pair) + 1)
		if (!strncmp(pair, key, strlen(key)) && pair[strlen(key)] == '=')
			value = value ? "(twice)" : pair + strlen(key) + 1;
	return value ?: "(none)";
}

static inline void check_request(struct kunit *test, u32 exp_statsn)
{
	size_t len = get32(request(), 4), padded = iser_login_request_len(&login) - HEADERS;
	const u8 *text = request() + HEADERS;
	u8 want[HEADERS];

	begin_pdu(want, 0x43, request_flags(), ISER_LOGIN_TAG, len);
	memcpy(want + BHS + 8, ISID, 6);
	put_unaligned_be16(login.asks_about, want + BHS + 14);
	/* With the session's own connection number, a question would close it. */
	want[BHS + 21] = !!login.asks_about;
	put32(want, 24, cmdsn);
	put32(want, 28, exp_statsn);
	KUNIT_ASSERT_MEMEQ(test, request(), want, HEADERS);
	KUNIT_ASSERT_TRUE(test, padded == round_up(len, 4) && padded <= 8192);
	KUNIT_ASSERT_TRUE(test, !len || !memchr_inv(text + len - 1, 0, padded - len + 1));
}

static inline void begin_asking(struct kunit *test, u16 asks_about, bool in_two_steps)
{
	memset(&login, 0, sizeof(marked));
	login.target = &target;
	login.asks_about = asks_about;
	login.in_two_steps = in_two_steps;
	memcpy(login.isid, ISID, 6);
	iser_login_begin(&login);
	statsn = any_serial();
	cmdsn = get32(request(), 24);
	check_request(test, 0);
}

static inline void begin(struct kunit *test)
{
	begin_asking(test, 0, false);
}

/* To try many responses at one point of a login, without going there each time. */
static inline void mark(void)
{
	memcpy(marked, &login, sizeof(marked));
}

static inline void back_to_mark(void)
{
	memcpy(&login, marked, sizeof(marked));
}

static inline void compose(u8 flags, const char *text, size_t len)
{
	size_t i;

	begin_pdu(response, 0x23, flags, ISER_LOGIN_TAG, len);
	memcpy(response + BHS + 8, ISID, 6);
	put_unaligned_be16(flags == TO_FULL_FEATURE ? TSIH : 0, response + BHS + 14);
	put32(response, 24, ++statsn);
	put32(response, 28, cmdsn);
	put32(response, 32, cmdsn + 9);
	for (i = 0; i < len; i++)
		response[HEADERS + i] = text[i] == '|' ? '\0' : text[i];
	response_len = HEADERS + len;
}

/* Whatever the bytes are, there is a sound request next, or else a cause fit for the log. */
static inline enum iser_login_step deliver_copy(struct kunit *test, const u8 *copy, size_t len)
{
	enum iser_login_step step = iser_login_take(&login, copy, len);
	const char *c;

	if (step == ISER_LOGIN_SEND)
		check_request(test, get32(copy, 24) + 1);
	if (step == ISER_LOGIN_FAILED || step == ISER_LOGIN_REFUSED)
		KUNIT_ASSERT_NE(test, login.why.text[0], 0);
	for (c = login.why.text; *c >= ' ' && *c != 0x7f; c++)
		;
	KUNIT_ASSERT_EQ(test, *c, 0);
	return step;
}

static inline enum iser_login_step deliver(struct kunit *test)
{
	return deliver_copy(test, exact(test, response, response_len), response_len);
}

static inline enum iser_login_step answer(struct kunit *test, u8 flags, const char *text)
{
	compose(flags, text, strlen(text));
	return deliver(test);
}

static inline enum iser_login_step refuse(struct kunit *test, u16 status, const char *text)
{
	compose(0, text, strlen(text));
	put_unaligned_be16(status, response + BHS + 36);
	return deliver(test);
}

static inline int dialogue_init(struct kunit *test)
{
	target = (struct iser_target){ .name = "iqn.t", .initiator = "iqn.i", .digests = { 5 } };
	return seeded_init(test);
}

#endif /* ISER_TEST_DIALOGUE_H */
