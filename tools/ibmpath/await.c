// SPDX-License-Identifier: GPL-2.0-only
/* Waiting for what the kernel makes of new endpoints: a disk, a refusal or nothing. */
#include <signal.h>
#include <unistd.h>

#include "iser.h"

#define POLL_MS		50
/* LUNs appear one by one, and so do logins. */
#define QUIET_MS	200
/* How long logins that hang may keep a disk that works from being announced. */
#define GRACE_MS	3000

static sigset_t endings;

/* They are taken only between two looks, so that the caller can undo its work. */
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

static bool nap(void)
{
	return sigtimedwait(&endings, NULL, &(struct timespec){ .tv_nsec = POLL_MS * 1000000 }) < 0;
}

static bool has_refusal(json_object *group, const struct address *dest)
{
	return group_note(group, "login-refused", dest);
}

/* After a redirect, a note names an address that is no endpoint's. */
static bool is_redirected(json_object *group, json_object *note)
{
	json_object *listed;

	for_each(listed, field(group, "endpoints")) {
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
static bool report_refusal(json_object *group, json_object *note, const struct plan *plan,
			   json_object *stale)
{
	bool ours = false, known = false, redirected = is_redirected(group, note);
	const struct endpoint *endpoint;

	for_each_endpoint(endpoint, plan) {
		if (!endpoint->written || has_refusal(stale, &endpoint->dest))
			continue;
		if (redirected ? ours : !note_is_about(note, &endpoint->dest))
			continue;
		if (!ours)
			complain("login refused: %s", text_of(note, "reason"));
		describe_login(endpoint);
		ours = true;
		known |= endpoint->known;
	}
	if (ours)
		advise("%s", text_of(note, "remedy"));
	if (known)
		advise("The group had this portal already, and keeps its earlier settings. %s",
		       "It tries these again if the target refuses those.");
	return ours;
}

/* Refusals that are also in the status stale do not count. */
static bool refused(json_object *group, const struct plan *plan, json_object *stale)
{
	json_object *note;

	for_each(note, field(group, "notes"))
		if (note_is_refusal(note) && report_refusal(group, note, plan, stale))
			return true;
	return false;
}

static bool had_conflict(json_object *before, json_object *conflict)
{
	json_object *old;

	for_each(old, field(before, "conflicts"))
		if (conflict_is_of_volumes(old) && text_is(old, "lun", text_of(conflict, "lun")))
			return true;
	return false;
}

static bool adds_any(const struct plan *plan)
{
	const struct endpoint *endpoint;

	for_each_endpoint(endpoint, plan)
		if (endpoint->written && !endpoint->known)
			return true;
	return false;
}

/* A LUN that was withheld gets its disk within seconds of duplicates=allow. */
static bool disks_may_come(json_object *group)
{
	return flag_of(group, "scanning") ||
	       (text_is(field(group, "settings"), "duplicates", "allow") &&
		find_item(field(group, "conflicts"), "kind", "withheld"));
}

/* Have the new endpoints brought a second volume, or has no LUN been given a disk? */
static bool conflicted(json_object *group, const struct plan *plan, json_object *before)
{
	bool barren = !length(field(group, "disks")) && !disks_may_come(group);
	json_object *conflict;

	for_each(conflict, field(group, "conflicts")) {
		bool diskless = text_is(conflict, "kind", "withheld") ||
				text_is(conflict, "kind", "ambiguous");

		if ((barren && diskless) || (conflict_is_of_volumes(conflict) && adds_any(plan) &&
					     !had_conflict(before, conflict))) {
			complain_of_conflicts(field(group, "conflicts"));
			return true;
		}
	}
	return false;
}

static size_t count_disks(json_object *group)
{
	json_object *disk;

	for_each(disk, field(group, "disks"))
		if (access(json_object_get_string(disk), F_OK))
			return 0;
	return length(field(group, "disks"));
}

/* Has one of the target's new portals taken a login, or have all of them failed? */
static bool target_has_answered(json_object *group, const struct plan *plan, const char *target)
{
	const struct endpoint *endpoint;
	bool all_failed = true;

	for_each_endpoint(endpoint, plan) {
		if (!endpoint->written || strcmp(endpoint->target, target))
			continue;
		if (group_has_lane(group, &endpoint->dest, "active"))
			return true;
		all_failed &= !!group_trouble(group, &endpoint->dest);
	}
	return all_failed;
}

/* Portals whose addresses are still being resolved are not waited for. */
static bool refusal_may_come(json_object *group, const struct plan *plan)
{
	const struct endpoint *endpoint;

	for_each_endpoint(endpoint, plan) {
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
static bool verdict_is_due(json_object *group, const struct plan *plan)
{
	const struct endpoint *endpoint;

	for_each_endpoint(endpoint, plan)
		if (endpoint->written && group_note(group, "untried", &endpoint->dest) &&
		    group_has_lane(group, &endpoint->dest, "active"))
			return true;
	return false;
}

static void report_timeout(json_object *group, const struct plan *plan, long timeout_s)
{
	const struct endpoint *endpoint;
	bool logged_in = false;

	complain("no disk appeared within %ld s", timeout_s);
	for_each_endpoint(endpoint, plan)
		logged_in |= group_has_lane(group, &endpoint->dest, "active");
	if (length(field(group, "conflicts"))) {
		complain_of_conflicts(field(group, "conflicts"));
		return;
	}
	if (logged_in) {
		advise("The login worked. Check that the target maps a disk to this initiator.");
		return;
	}
	advise_notes(group);
	advise("With --no-wait the group stays, and connects when it can.");
}

/*
 * Returns false, having said why, if the endpoints written so far should be taken back.
 * A refusal that the group had before is given time to go: its cause may have been mended.
 */
bool await_logins(const char *id, const struct plan *plan, json_object *before, long timeout_s)
{
	long start = now_ms(), changed = start, unsure = start;
	size_t disks = 0;

	while (nap()) {
		json_object *status = gather_groups(id), *group = at(field(status, "groups"), 0);
		long now = now_ms();
		bool late = now - start >= timeout_s * 1000;

		if (!group) {
			complain("%s was disconnected meanwhile", id);
			return false;
		}
		if (refused(group, plan, now - start < GRACE_MS ? before : NULL) ||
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
		json_object_put(status);
	}
	complain("interrupted");
	return false;
}
