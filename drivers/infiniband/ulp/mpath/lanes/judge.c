// SPDX-License-Identifier: GPL-2.0-only
/*
 * When to probe a lane, and which rung of the recovery ladder it is on. Pure.
 *
 * A probe gives two signs. Its acknowledgment comes from the target's adapter,
 * so it judges the path, whatever the target's CPUs and disks are doing. Its
 * reply shows that the target can send, which after a migration can take until
 * the target's own ACK timer fires.
 */
#include <linux/minmax.h>
#include <rdma/ib_mpath_compat.h>

#include "judge.h"

#define MIN_SLOW_US (5 * USEC_PER_SEC)

void mpath_pulse_start(struct mpath_pulse *pulse, u64 now)
{
	*pulse = (struct mpath_pulse){ .heard = now, .replied = now };
}
EXPORT_SYMBOL_IF_KUNIT(mpath_pulse_start);

void mpath_pulse_observe(struct mpath_pulse *pulse, const struct mpath_times *t, unsigned int acks,
			 bool replied, bool busy)
{
	if (acks && pulse->unacked) {
		u64 took = t->now - pulse->waiting_since;

		if (!pulse->mending)
			pulse->ack_time = (3 * pulse->ack_time + took - min(took, t->probe)) / 4;
		pulse->unacked -= min(acks, pulse->unacked);
	}
	if (acks || replied) {
		pulse->heard = t->now;
		pulse->waiting_since = t->now;
	}
	if (replied) {
		pulse->replied = t->now;
		pulse->unanswered = 0;
		pulse->mending = false;
	}
	if (busy && !pulse->busy)
		pulse->busy_since = t->now;
	pulse->busy = busy;
}
EXPORT_SYMBOL_IF_KUNIT(mpath_pulse_observe);

/* A probe was due. Even if there was no room for it, a reply is now owed. */
void mpath_pulse_asked(struct mpath_pulse *pulse, u64 now)
{
	if (!pulse->unanswered++)
		pulse->asking_since = now;
	pulse->probed = now;
}
EXPORT_SYMBOL_IF_KUNIT(mpath_pulse_asked);

void mpath_pulse_probed(struct mpath_pulse *pulse, u64 now)
{
	if (!pulse->unacked++)
		pulse->waiting_since = now;
	mpath_pulse_asked(pulse, now);
}
EXPORT_SYMBOL_IF_KUNIT(mpath_pulse_probed);

/* The new path starts with a clean record. */
void mpath_pulse_migrated(struct mpath_pulse *pulse, u64 now)
{
	pulse->mending = true;
	pulse->waiting_since = now;
	pulse->asking_since = now;
}
EXPORT_SYMBOL_IF_KUNIT(mpath_pulse_migrated);

/* Late enough that its siblings should show whether they are alive. */
bool mpath_pulse_overdue(const struct mpath_pulse *pulse, const struct mpath_times *t)
{
	return (pulse->unacked && t->now - pulse->waiting_since >= t->stall / 4) ||
	       (pulse->unanswered && t->now - pulse->asking_since >= t->replay / 4 &&
		t->now - pulse->asking_since <= t->replay);
}
EXPORT_SYMBOL_IF_KUNIT(mpath_pulse_overdue);

/* Each unanswered probe holds one of the target's receives, so the next waits longer. */
static u64 probe_spacing(const struct mpath_times *t, unsigned int probes)
{
	return t->probe << min(2 * probes - 1, 20U);
}

bool mpath_wants_probe(const struct mpath_pulse *pulse, const struct mpath_times *t, bool curious)
{
	u64 quiet = t->now - pulse->replied;

	if (pulse->unanswered)
		return t->now - pulse->probed >= probe_spacing(t, pulse->unanswered);
	/* Replies come, but slowly, and earlier probes are still queued among the commands. */
	if (pulse->backlog)
		return quiet >= probe_spacing(t, pulse->backlog);
	if (curious || pulse->mending)
		return quiet >= t->probe / 2;
	if (pulse->busy)
		return quiet >= t->probe && t->now - pulse->busy_since >= t->probe;
	return quiet >= MPATH_IDLE_PROBE_US;
}
EXPORT_SYMBOL_IF_KUNIT(mpath_wants_probe);

/* For when no sibling shows that giving up would help. */
static u64 slow_timer(const struct mpath_times *t)
{
	return max_t(u64, MIN_SLOW_US, 4 * t->replay);
}

static enum mpath_verdict judge_path(const struct mpath_pulse *pulse, const struct mpath_times *t,
				     const struct mpath_scene *scene)
{
	u64 deadline = t->stall + scene->queue_time + 2 * pulse->ack_time;
	u64 since = pulse->waiting_since, late = t->now - since;

	if (!pulse->unacked || late < deadline / 2)
		return MPATH_FINE;
	if (late < deadline)
		return MPATH_AVOID;

	/* When all are late together, one at a time finds out whether migrating helps. */
	if (scene->can_migrate)
		return scene->sibling_heard >= since + deadline / 2 ||
		       t->now - scene->last_migration >= deadline ? MPATH_MIGRATE : MPATH_AVOID;

	if (scene->sibling_heard >= since + deadline + t->replay / 2)
		return late >= deadline + t->replay ? MPATH_REPLAY : MPATH_AVOID;
	return late >= deadline + slow_timer(t) ? MPATH_REPLAY : MPATH_AVOID;
}

static enum mpath_verdict judge_target(const struct mpath_pulse *pulse, const struct mpath_times *t,
				       const struct mpath_scene *scene)
{
	u64 since = pulse->asking_since, silent = t->now - since;

	if (!pulse->unanswered && !pulse->mending)
		return MPATH_FINE;
	if (silent >= max_t(u64, MPATH_SILENCE_LIMIT_US, slow_timer(t)))
		return MPATH_REPLAY;
	if (pulse->mending)
		return silent >= slow_timer(t) &&
		       scene->sibling_replied >= since + slow_timer(t) / 2 ? MPATH_REPLAY :
									     MPATH_AVOID;
	return silent >= t->replay && scene->sibling_replied >= since + t->replay / 2 ?
	       MPATH_AVOID : MPATH_FINE;
}

enum mpath_verdict mpath_judge(const struct mpath_pulse *pulse, const struct mpath_times *t,
			       const struct mpath_scene *scene)
{
	if (scene->port_down)
		return scene->can_migrate ? MPATH_MIGRATE : MPATH_REPLAY;
	return max(judge_path(pulse, t, scene), judge_target(pulse, t, scene));
}
EXPORT_SYMBOL_IF_KUNIT(mpath_judge);
