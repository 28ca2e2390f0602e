// SPDX-License-Identifier: GPL-2.0-only
/* A LUN's identity and its port's name and group, from VPD page 0x83. Pure. */
#include <rdma/ib_mpath_compat.h>

#include "identity.h"

#define HEADER		4	/* of the page, and of each designator */
#define T10_VENDOR_ID	0x1
#define NAME_STRING	0x8
#define VENDOR_LEN	8
/* A designator's second byte: its protocol is valid, and it names the target port. */
#define PORT_NAME	(0x80 | 0x10 | NAME_STRING)
/* Its low six bits: the target port's group. */
#define PORT_GROUP	(0x10 | 0x5)

/* By designator type; 0 for those that do not name a logical unit for the whole world. */
static const u8 rank[16] = {
	[T10_VENDOR_ID] = 1,
	[NAME_STRING] = 2,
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

/* The whole designator after @d, or the first if that is NULL; NULL after the last. */
static const u8 *next_designator(const u8 *page, size_t len, const u8 *d)
{
	const u8 *end;

	if (len < HEADER || page[1] != 0x83)
		return NULL;
	end = page + min_t(size_t, len, HEADER + get_unaligned_be16(page + 2));
	d = d ? d + HEADER + d[3] : page + HEADER;
	return end - d >= HEADER && end - d >= HEADER + d[3] ? d : NULL;
}

/* A peripheral qualifier other than 0 says that no logical unit is there. */
static const u8 *next_of_unit(const u8 *page, size_t len, const u8 *d)
{
	return len && page[0] >> 5 ? NULL : next_designator(page, len, d);
}

/* Returns false if the page names no logical unit. */
bool mpath_identity_parse(const u8 *page, size_t len, struct mpath_identity *id)
{
	const u8 *d = NULL;

	id->type = 0;
	id->len = 0;
	while ((d = next_of_unit(page, len, d))) {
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

/* Returns false if the page does not name the port that it came through. */
bool mpath_port_name_parse(const u8 *page, size_t len, u8 *protocol, char *name)
{
	const u8 *d = NULL;

	while ((d = next_designator(page, len, d))) {
		if (d[1] != PORT_NAME)
			continue;
		*protocol = d[0] >> 4;
		memcpy_and_pad(name, MPATH_PORT_NAME_SIZE, d + HEADER, d[3], 0);
		return true;
	}
	return false;
}
EXPORT_SYMBOL_IF_KUNIT(mpath_port_name_parse);

/* Returns the ALUA group of the port that the page came through, or -1. */
int mpath_port_group_parse(const u8 *page, size_t len)
{
	const u8 *d = NULL;

	while ((d = next_of_unit(page, len, d)))
		if ((d[1] & 0x3f) == PORT_GROUP && d[3] >= 4)
			return get_unaligned_be16(d + HEADER + 2);
	return -1;
}
EXPORT_SYMBOL_IF_KUNIT(mpath_port_group_parse);
