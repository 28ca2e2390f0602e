// SPDX-License-Identifier: GPL-2.0-only
/* Asking which disk a LUN is, and what the answer means. */
#include <linux/jhash.h>
#include <linux/unaligned.h>

#include "io.h"

struct mpath_query mpath_identity_query(u64 number)
{
	return (struct mpath_query){
		.lun = number,
		.cdb = { INQUIRY, 1, 0x83, MPATH_ID_SIZE >> 8 },
		.cdb_len = 6,
		.len = MPATH_ID_SIZE,
	};
}

/* Whether the target says that no LUN has this number. */
bool mpath_says_absent(enum mpath_answer answer, const u8 *page, size_t len)
{
	return answer == MPATH_NO_SUCH_LUN || (answer == MPATH_GOOD && len && page[0] >> 5);
}

/* Tells apart the targets behind one port. A label stands for data that may change. */
u32 mpath_service_hash(const struct ib_mpath_endpoint *endpoint)
{
	u32 hash = jhash(&endpoint->service_id, sizeof(endpoint->service_id), 0);

	hash = jhash(&endpoint->dest, sizeof(endpoint->dest), hash);
	if (*endpoint->label)
		return jhash(endpoint->label, strlen(endpoint->label), hash);
	return jhash(endpoint->data, endpoint->data_len, hash);
}

/* With nothing to compare, only lanes to this same endpoint will match. */
static void name_by_address(const struct ib_mpath_endpoint *endpoint, u64 number, bool absent,
			    struct mpath_identity *id)
{
	u8 *next = id->bytes;

	put_unaligned_be64(number, next);
	next += sizeof(number);
	memcpy(next, &endpoint->gid, sizeof(endpoint->gid));
	next += sizeof(endpoint->gid);
	put_unaligned_be32(mpath_service_hash(endpoint), next);
	next += sizeof(u32);
	*next++ = absent;
	id->type = MPATH_BY_ADDRESS;
	id->len = next - id->bytes;
}

/* Returns false for any answer that is neither an identity nor a clear "none". */
bool mpath_identify(const struct mpath_scsi_lane *lane, u64 number, enum mpath_answer answer,
		    const u8 *page, size_t len, struct mpath_identity *id)
{
	if (answer != MPATH_GOOD && answer != MPATH_ILLEGAL && answer != MPATH_NO_SUCH_LUN)
		return false;
	if (answer != MPATH_GOOD || !mpath_identity_parse(page, len, id))
		name_by_address(lane->core->endpoint, number, mpath_says_absent(answer, page, len),
				id);
	return true;
}
