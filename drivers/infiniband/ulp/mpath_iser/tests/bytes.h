/* SPDX-License-Identifier: GPL-2.0-only */
/* PDUs as bytes. The tests give offsets and codes by number, as RFC 7143 and RFC 7145 have them. */
#ifndef ISER_TEST_BYTES_H
#define ISER_TEST_BYTES_H

#include <linux/unaligned.h>

#include "../../mpath/tests/seeded.h"
#include "../wire/wire.h"

#define BHS	28		/* where the iSCSI header begins, after iSER's */
#define HEADERS	(BHS + 48)
#define NONE	0xffffffffU

static inline void put32(u8 *pdu, unsigned int at, u32 value)
{
	put_unaligned_be32(value, pdu + BHS + at);
}

static inline u32 get32(const u8 *pdu, unsigned int at)
{
	return get_unaligned_be32(pdu + BHS + at);
}

/* A tag is opaque to the target, and travels in the host's byte order. */
static inline void begin_pdu(u8 *pdu, u8 opcode, u8 flags, u32 tag, u32 data_len)
{
	memset(pdu, 0, HEADERS);
	pdu[0] = 0x10;
	pdu[BHS] = opcode;
	pdu[BHS + 1] = flags;
	put32(pdu, 4, data_len);
	memcpy(pdu + BHS + 16, &tag, sizeof(tag));
}

/* Often close to where serial numbers wrap, or change sign. */
static inline u32 any_serial(void)
{
	return one_in(3) ? any32() : (u32)one_in(2) * BIT(31) + between(0, 32) - 16;
}

#endif /* ISER_TEST_BYTES_H */
