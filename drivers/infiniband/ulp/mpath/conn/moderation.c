// SPDX-License-Identifier: GPL-2.0-only
/*
 * Interrupt moderation: how long a CQ may stay unarmed, so that one timer serves several replies.
 * Pure.
 *
 * An adapter's own moderation is set by a firmware command, and so would go on delaying a shallow
 * queue for a while after a deep one. This decides afresh after each poll.
 */
#include "cq.h"

#define DEPTH_SHARE 8

/*
 * How many replies are worth waiting for: the rest of a batch, or so small a share of the
 * requests that latency rises by a sixteenth.
 */
unsigned int mpath_moderation_count(unsigned int awaited, unsigned int batch)
{
	return min(awaited, max(batch, awaited / DEPTH_SHARE));
}

/* After a poll, with all the @replies so far. Returns nanoseconds, or 0 for an interrupt. */
u32 mpath_moderation_delay(struct mpath_moderation *m, u64 now, unsigned int replies,
			   unsigned int count)
{
	unsigned int fresh = replies - m->replies;
	u64 delay;

	if (m->since && fresh) {
		u32 gap = min_t(u64, div_u64(now - m->since, fresh), MPATH_MAX_DEFER_NS);

		m->gap = m->gap ? (3 * m->gap + gap) / 4 : gap;
	}
	/* Nothing came in that time, so the next reply is not in sight. */
	if (m->since && !fresh) {
		m->since = count > 1 ? m->since : 0;
		return 0;
	}
	m->since = count > 1 ? now : 0;
	m->replies = replies;

	/* A little short, or a wait that is too long would confirm itself. */
	delay = min_t(u64, (u64)m->gap * count * 7 / 8, MPATH_MAX_DEFER_NS);
	return count > 1 && delay >= max_t(u64, MPATH_MIN_DEFER_NS, m->gap * 3 / 2) ? delay : 0;
}
