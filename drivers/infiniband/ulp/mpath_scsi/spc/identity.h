/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MPATH_IDENTITY_H
#define MPATH_IDENTITY_H

#include <linux/limits.h>
#include <linux/string.h>
#include <linux/types.h>

#include "sense.h"

/* Not a designator type: a LUN that has no designator goes by its number and endpoint. */
#define MPATH_BY_ADDRESS 0xff

#define MPATH_PORT_NAME_SIZE	256
#define MPATH_INQUIRY_SIZE	36
#define MPATH_WWID_SIZE		(sizeof("name.") + 2 * U8_MAX)

struct mpath_identity {
	u8 type;
	u8 len;
	u8 bytes[255];
};

static inline bool mpath_identity_equal(const struct mpath_identity *a,
					const struct mpath_identity *b)
{
	return a->type == b->type && a->len == b->len && !memcmp(a->bytes, b->bytes, a->len);
}

bool mpath_identity_parse(const u8 *page, size_t len, struct mpath_identity *id);
bool mpath_port_name_parse(const u8 *page, size_t len, u8 *protocol, char *name);
int mpath_port_group_parse(const u8 *page, size_t len);
u32 mpath_identity_hash(const struct mpath_identity *id);
const char *mpath_wwid(const struct mpath_identity *id, char text[MPATH_WWID_SIZE]);
unsigned int mpath_absent_lun_signs(enum mpath_answer answer, const u8 *data, size_t len);

#endif /* MPATH_IDENTITY_H */
