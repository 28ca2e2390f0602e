// SPDX-License-Identifier: GPL-2.0-only
/*
 * When to probe a lane, and which rung of the recovery ladder it is on. Pure.
 *
 * A probe gives two signs. Its acknowledgment comes from the target's adapter,
 * so it judges the path, whatever the target's CPUs and disks are doing. Its
 * reply shows that the target can send, which after a migration can take until
 * the target's own ACK timer fires.
 */
#include "monitor.h"

#define MIN_SLOW_US (5 * USEC_PER_SEC)

void mpath_probes_start(struct mpath_probes *probes, u64 now)
{
	*probes = (struct mpath_probes){ .heard = now, .replied = now };
}

void mpath_probes_observe(struct mpath_probes *probes, const struct mpath_times *t,
			  unsigned int acks, bool replied, bool busy)
{
	if (acks && probes->unacked) {
		u64 took = t->now - probes->waiting_since;

		if (!probes->migrated)
			probes->ack_time = (3 * probes->ack_time + took - min(took, t->probe)) / 4;
		probes->unacked -= min(acks, probes->unacked);
	}
	if (acks || replied) {
		probes->heard = t->now;
		probes->waiting_since = t->now;
	}
	if (replied) {
		probes->replied = t->now;
		probes->unanswered = 0;
		probes->migrated = false;
	}
	if (busy && !probes->busy)
		probes->busy_since = t->now;
	probes->busy = busy;
}

/* A probe was due. Even if there was no room for it, a reply is now owed. */
void mpath_probes_asked(struct mpath_probes *probes, u64 now)
{
	if (!probes->unanswered++)
		probes->asking_since = now;
	probes->probed = now;
}

void mpath_probes_probed(struct mpath_probes *probes, u64 now)
{
	if (!probes->unacked++)
		probes->waiting_since = now;
	mpath_probes_asked(probes, now);
}

/* The new path starts with a clean record. */
void mpath_probes_migrated(struct mpath_probes *probes, u64 now)
{
	probes->migrated = true;
	probes->waiting_since = now;
	probes->asking_since = now;
}

/* Late enough that its siblings should show whether they are alive. */
bool mpath_probes_overdue(const struct mpath_probes *probes, const struct mpath_times *t)
{
	return (probes->unacked && t->now - probes->waiting_since >= t->stall / 4) ||
	       (probes->unanswered && t->now - probes->asking_since >= t->replay / 4 &&
		t->now - probes->asking_since <= t->replay);
}

/* Each unanswered probe holds one of the target's receives, so the next waits longer. */
static u64 probe_spacing(const struct mpath_times *t, unsigned int nr)
{
	return t->probe << min(2 * nr - 1, 20U);
}

bool mpath_wants_probe(const struct mpath_probes *probes, const struct mpath_times *t,
		       bool probe_soon)
{
	u64 quiet = t->now - probes->replied;

	if (probes->unanswered)
		return t->now - probes->probed >= probe_spacing(t, probes->unanswered);
	/* Replies come, but slowly, and earlier probes are still queued among the commands. */
	if (probes->backlog)
		return quiet >= probe_spacing(t, probes->backlog);
	if (probe_soon || probes->migrated)
		return quiet >= t->probe / 2;
	if (probes->busy)
		return quiet >= t->probe && t->now - probes->busy_since >= t->probe;
	return quiet >= MPATH_IDLE_PROBE_US;
}

/* For when no sibling shows that giving up would help. */
static u64 slow_timer(const struct mpath_times *t)
{
	return max_t(u64, MIN_SLOW_US, 4 * t->replay);
}

static enum mpath_verdict judge_path(const struct mpath_probes *probes, const struct mpath_times *t,
				     const struct mpath_facts *facts)
{
	u64 deadline = t->stall + facts->queue_time + 2 * probes->ack_time;
	u64 since = probes->waiting_since, late = t->now - since;

	if (!probes->unacked || late < deadline / 2)
		return MPATH_FINE;
	if (late < deadline)
		return MPATH_AVOID;

	/* When all are late together, one at a time finds out whether migrating helps. */
	if (facts->can_migrate)
		return facts->sibling_heard >= since + deadline / 2 ||
		       t->now - facts->last_migration >= deadline ? MPATH_MIGRATE : MPATH_AVOID;

	if (facts->sibling_heard >= since + deadline + t->replay / 2)
		return late >= deadline + t->replay ? MPATH_REPLAY : MPATH_AVOID;
	return late >= deadline + slow_timer(t) ? MPATH_REPLAY : MPATH_AVOID;
}

static enum mpath_verdict judge_target(const struct mpath_probes *probes,
				       const struct mpath_times *t, const struct mpath_facts *facts)
{
	u64 since = probes->asking_since, silent = t->now - since;

	if (!probes->unanswered && !probes->migrated)
		return MPATH_FINE;
	if (silent >= max_t(u64, MPATH_SILENCE_LIMIT_US, slow_timer(t)))
		return MPATH_REPLAY;
	if (probes->migrated)
		return silent >= slow_timer(t) &&
		       facts->sibling_replied >= since + slow_timer(t) / 2 ? MPATH_REPLAY :
									     MPATH_AVOID;
	return silent >= t->replay && facts->sibling_replied >= since + t->replay / 2 ?
	       MPATH_AVOID : MPATH_FINE;
}

enum mpath_verdict mpath_judge(const struct mpath_probes *probes, const struct mpath_times *t,
			       const struct mpath_facts *facts)
{
	if (facts->port_down)
		return facts->can_migrate ? MPATH_MIGRATE : MPATH_REPLAY;
	return max(judge_path(probes, t, facts), judge_target(probes, t, facts));
}
