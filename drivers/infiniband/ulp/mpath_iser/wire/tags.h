/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ISER_TAGS_H
#define ISER_TAGS_H

#include <scsi/ib_mpath_scsi.h>

#define ISER_FETCHES 128

/* What a PDU is for. Each may take a few tags more than the one before. */
enum iser_need {
	ISER_FOR_COMMAND,
	ISER_FOR_PROBE,
	ISER_FOR_RECOVERY,
};

/* An upper bound on the target's tags in use. All but @answered is under the lane's lock. */
struct iser_tags {
	u32 limit;
	u32 sent;
	u32 head;			/* of the fetches that may be under way */
	u32 tail;
	struct {
		u32 answered;		/* as it was sent */
		u32 at;			/* in jiffies */
		bool cancelled;
	} fetches[ISER_FETCHES];
	u32 answered;			/* the receiver's */
	u32 fetched;			/* all before this one are over */
};

void iser_tags_init(struct iser_tags *tags, u32 window);
bool iser_tags_can_fetch(struct iser_tags *tags, u32 now);
bool iser_tags_take(struct iser_tags *tags, enum iser_need need, u32 now);
u32 iser_tags_fetch(struct iser_tags *tags, u32 now);
void iser_tags_fetch_over(struct iser_tags *tags, u32 fetch, bool fetched);

/* The PDU that has just taken a tag could not be sent. */
static inline void iser_tags_untake(struct iser_tags *tags)
{
	tags->sent--;
}

static inline void iser_tags_answered(struct iser_tags *tags)
{
	WRITE_ONCE(tags->answered, tags->answered + 1);
}

#endif /* ISER_TAGS_H */
