// SPDX-License-Identifier: GPL-2.0-only
/* Waiting for what the kernel makes of new endpoints: a disk, a refusal or nothing. */
#include <signal.h>
#include <unistd.h>

#include "connect.h"

#define POLL_MS		50
/* LUNs appear one by one, and so do logins. */
#define QUIET_MS	200
/* How long logins that hang may keep a disk that works from being announced. */
#define GRACE_MS	3000

static sigset_t endings;

/* They are taken only between two polls, so that the caller can undo its work. */
void await_catch_signals(void)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP };
	struct sigaction action;

	sigemptyset(&endings);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		if (!sigaction(signals[i], NULL, &action) && action.sa_handler != SIG_IGN)
			sigaddset(&endings, signals[i]);
	sigprocmask(SIG_BLOCK, &endings, NULL);
	signal(SIGPIPE, SIG_IGN);
}

static bool pause_poll(void)
{
	return sigtimedwait(&endings, NULL, &(struct timespec){ .tv_nsec = POLL_MS * 1000000 }) < 0;
}

static bool has_refusal(const struct group *group, const struct address *dest)
{
	return group && group_note(group, "login-refused", dest);
}

/* After a redirect, a note names an address that is no endpoint's. */
static bool is_redirected(const struct group *group, const struct note *note)
{
	for_each(listed, group->endpoints) {
		struct endpoint endpoint = endpoint_from_status(listed);

		if (note_is_about(note, &endpoint.dest))
			return false;
	}
	return true;
}

static void describe_login(const struct endpoint *endpoint)
{
	const struct conf *from = endpoint->chap_from;

	if (endpoint->srp)
		advise("It was to %s.", endpoint->srp);
	else if (*endpoint->chap)
		advise("It was to %s as %s, with the CHAP settings in %s.", endpoint->target,
		       endpoint->initiator, from->path);
	else
		advise("It was to %s as %s, without CHAP, following %s%s.", endpoint->target,
		       endpoint->initiator, from->path, *from->value[CONF_PASSWORD] ?
		       ", which has a password but no user name" : "");
}

/* A note names only the portal, so every target that was written for it is a suspect. */
static bool report_refusal(const struct group *group, const struct note *note,
			   const struct plan *plan, const struct group *stale)
{
	bool ours = false, known = false, redirected = is_redirected(group, note);

	for_each(endpoint, plan->endpoints) {
		if (!endpoint->written || has_refusal(stale, &endpoint->dest))
			continue;
		if (redirected ? ours : !note_is_about(note, &endpoint->dest))
			continue;
		if (!ours)
			complain("login refused: %s", note->reason);
		describe_login(endpoint);
		ours = true;
		known |= endpoint->known;
	}
	if (ours)
		advise("%s", note->remedy);
	if (known)
		advise("The group had this portal already, and keeps its earlier settings. %s",
		       "It tries these again if the target refuses those.");
	return ours;
}

/* Refusals that are also in the status stale do not count. */
static bool is_refused(const struct group *group, const struct plan *plan,
		       const struct group *stale)
{
	for_each(note, group->notes)
		if (streq(note->code, "login-refused") && report_refusal(group, note, plan, stale))
			return true;
	return false;
}

/* A LUN that was withheld gets its disk within seconds of duplicates=allow. */
static bool disks_may_come(const struct group *group)
{
	return group->scanning || (streq(group_setting(group, "duplicates"), "allow") &&
				   find_by(group->conflicts, kind, "withheld"));
}

/* Have the new endpoints brought a second volume, or has no LUN been given a disk? */
static bool conflicted(const struct group *group, const struct plan *plan,
		       const struct group *before)
{
	bool no_disk = !group->disks.nr && !disks_may_come(group) && !sysfs_disk_luns(group->id).nr;
	bool adds = count_if(each, plan->endpoints, each->written && !each->known);

	for_each(conflict, group->conflicts) {
		bool is_old = before && count_if(old, before->conflicts,
						 conflict_is_of_volumes(old) &&
						 old->lun == conflict->lun);

		if ((no_disk && conflict_is_diskless(conflict)) ||
		    (conflict_is_of_volumes(conflict) && adds && !is_old)) {
			complain_of_conflicts(group->conflicts);
			return true;
		}
	}
	return false;
}

static size_t count_disks(const struct group *group)
{
	for_each_word(disk, group->disks)
		if (access(disk, F_OK))
			return 0;
	return group->disks.nr;
}

/* Has one of the target's new portals taken a login, or have all of them failed? */
static bool target_has_answered(const struct group *group, const struct plan *plan,
				const char *target)
{
	bool all_failed = true;

	for_each(endpoint, plan->endpoints) {
		if (!endpoint->written || strcmp(endpoint->target, target))
			continue;
		if (group_has_lane(group, &endpoint->dest, "active"))
			return true;
		all_failed &= !!group_trouble(group, &endpoint->dest);
	}
	return all_failed;
}

/* Portals whose addresses are still being resolved are not waited for. */
static bool refusal_may_come(const struct group *group, const struct plan *plan)
{
	for_each(endpoint, plan->endpoints) {
		if (!endpoint->written)
			continue;
		if (!target_has_answered(group, plan, endpoint->target) ||
		    has_refusal(group, &endpoint->dest) ||
		    group_note(group, "untried", &endpoint->dest))
			return true;
		if (group_has_lane(group, &endpoint->dest, "connecting") &&
		    !group_trouble(group, &endpoint->dest))
			return true;
	}
	return false;
}

/* A portal that has lanes with the old secret is there to say what it makes of the new. */
static bool verdict_is_due(const struct group *group, const struct plan *plan)
{
	return count_if(endpoint, plan->endpoints,
			endpoint->written && group_note(group, "untried", &endpoint->dest) &&
			group_has_lane(group, &endpoint->dest, "active"));
}

/* Other notes are about redundancy, which is of no interest before the first login. */
static bool bars_login(const struct note *note)
{
	static const char * const codes[] = {
		"no-port", "port-down", "no-path", "no-route", "no-login", "login-refused",
		"paths-down", "paths-held"
	};

	for (size_t i = 0; i < ARRAY_SIZE(codes); i++)
		if (streq(note->code, codes[i]))
			return true;
	return false;
}

/* For a group that has no active lane: which endpoint it waits for, and why. */
static char *awaited_login(const struct group *group)
{
	const char *first = group->endpoints.nr ? group->endpoints.item->dest : NULL;
	const char *reason = "there is no answer yet";

	for_each(note, group->notes) {
		if (bars_login(note) && note->subject)
			return format("%s to log in to %s: %s", group->name, note->subject,
				      note->reason);
		if (bars_login(note))
			reason = note->reason;
	}
	return format("%s to log in to %s%s: %s", group->name, first ?: "its target",
		      group->endpoints.nr > 1 ? " or another endpoint" : "", reason);
}

/* As further lines of a complaint that a group has no disk. */
void await_explain(const struct group *group)
{
	if (find_by(group->lanes, state, "active")) {
		advise_notes(group);
		return;
	}
	if (!count_if(note, group->notes, bars_login(note)))
		advise("It was waiting for %s.", awaited_login(group));
	for_each(note, group->notes) {
		if (!bars_login(note))
			continue;
		advise("%s: %s", note->code, note->reason);
		advise("  %s", note->remedy);
	}
}

static void report_timeout(const struct group *group, const struct plan *plan, long timeout_s)
{
	complain("no disk appeared within %ld s", timeout_s);
	if (group->conflicts.nr) {
		complain_of_conflicts(group->conflicts);
	} else if (count_if(each, plan->endpoints, group_has_lane(group, &each->dest, "active"))) {
		advise("The login worked. Check that the target maps a disk to this initiator.");
	} else {
		await_explain(group);
		advise("With --no-wait the group stays, and connects when it can.");
	}
}

/* For each turn of a wait for a group's disks. */
void await_tell(const struct group *group, long since_ms)
{
	bool logged_in = find_by(group->lanes, state, "active");
	const struct note *untried = find_by(group->notes, code, "untried");
	char *what;

	if (untried)
		what = format("%s to try its new login settings at %s", group->name,
			      untried->subject ?: "its target");
	else if (logged_in && group->scanning)
		what = format("the LUNs of %s: the login worked, and the scan goes on",
			      group->name);
	else if (logged_in && !group->disks.nr)
		what = format("a disk of %s: the login worked, but no LUN has given a disk",
			      group->name);
	else if (logged_in)
		what = format("the other logins of %s, and its device files", group->name);
	else
		what = awaited_login(group);
	waiting_for(since_ms, "%s", what);
	free(what);
}

/*
 * Returns false, having said why, if the endpoints written so far should be taken back.
 * A refusal that the group had before is given time to go: its cause may have been fixed.
 */
bool await_logins(const char *id, const struct plan *plan, const struct group *before,
		  long timeout_s)
{
	long start = now_ms(), changed = start, unsure = start;
	size_t disks = 0;

	while (pause_poll()) {
		struct status *status = gather_groups(id);
		const struct group *group = status->groups.item;
		long now = now_ms();
		bool late = now - start >= timeout_s * 1000;

		if (!group) {
			complain("%s was disconnected meanwhile", id);
			return false;
		}
		if (is_refused(group, plan, now - start < GRACE_MS ? before : NULL) ||
		    conflicted(group, plan, before))
			return false;
		if (count_disks(group) != disks || disks_may_come(group)) {
			disks = count_disks(group);
			changed = now;
		}
		if (changed == now || refusal_may_come(group, plan))
			unsure = now;
		if (disks && (now - unsure >= QUIET_MS || now - changed >= GRACE_MS) &&
		    (late || !verdict_is_due(group, plan)))
			return true;
		if (!disks && late) {
			report_timeout(group, plan, timeout_s);
			return false;
		}
		if (disks_may_come(group) && late) {
			complain("the scan goes on after %ld s, so more disks may come", timeout_s);
			return true;
		}
		await_tell(group, start);
		status_free(status);
	}
	complain("interrupted");
	return false;
}
