// SPDX-License-Identifier: GPL-2.0-only
/* A LUN's identity, from its Device Identification page (VPD 0x83). Pure. */
#include <rdma/ib_mpath_compat.h>

#include "identity.h"

#define HEADER		4	/* of the page, and of each designator */
#define T10_VENDOR_ID	0x1
#define VENDOR_LEN	8

/* By designator type; 0 for those that do not name a logical unit for the whole world. */
static const u8 rank[16] = {
	[T10_VENDOR_ID] = 1,
	[0x8] = 2,	/* SCSI name string */
	[0xa] = 3,	/* UUID */
	[0x2] = 4,	/* EUI-64 */
	[0x3] = 5,	/* NAA */
};

/* LIO gives every disk without a serial number the same T10 ID: the vendor's name alone. */
static bool names_a_disk(u8 type, const u8 *bytes, u8 len)
{
	unsigned int i;

	if (type != T10_VENDOR_ID)
		return rank[type] && len;
	for (i = VENDOR_LEN; i < len; i++)
		if (bytes[i] && bytes[i] != ' ')
			return true;
	return false;
}

/* A total order, so that the choice does not depend on the order in the page. */
static int compare(u8 type, const u8 *bytes, u8 len, const struct mpath_identity *id)
{
	return rank[type] - rank[id->type] ?: len - id->len ?: memcmp(bytes, id->bytes, len);
}

/* Returns false if the page names no logical unit. */
bool mpath_identity_parse(const u8 *page, size_t len, struct mpath_identity *id)
{
	const u8 *d, *end;

	id->type = 0;
	id->len = 0;
	/* A peripheral qualifier other than 0 says that nothing is there. */
	if (len < HEADER || page[0] >> 5 || page[1] != 0x83)
		return false;

	end = page + min_t(size_t, len, HEADER + get_unaligned_be16(page + 2));
	for (d = page + HEADER; end - d >= HEADER && end - d >= HEADER + d[3]; d += HEADER + d[3]) {
		u8 association = d[1] >> 4 & 3, type = d[1] & 0xf;

		if (association || !names_a_disk(type, d + HEADER, d[3]) ||
		    compare(type, d + HEADER, d[3], id) <= 0)
			continue;
		id->type = type;
		id->len = d[3];
		memcpy(id->bytes, d + HEADER, id->len);
	}
	return id->len;
}
EXPORT_SYMBOL_IF_KUNIT(mpath_identity_parse);
