// SPDX-License-Identifier: GPL-2.0-only
/* apply --prune: removing what the configuration made and no longer lists, where that is safe. */
#include <errno.h>
#include <unistd.h>

#include "../block/block.h"
#include "apply.h"

/* How long an endpoint that was just added gets to take over from one that is to go. */
#define TAKEOVER_MS	10000
#define POLL_US		200000

/* The list of registrations has no RESERVE. */
static const char *why_reserved(const struct group *group)
{
	for_each_word(disk, group->disks)
		if (disk_is_pinned(disk))
			return format("this host has a reservation at %s", disk);
	return NULL;
}

/* It reads the group afresh, since an earlier step may have taken long. */
static const char *why_needed(const struct run *run, const struct group *group, bool root)
{
	const struct group *now = gather_group(group->id);
	const struct value *holds = now ? find_by(now->counters, name, "open_holds") : NULL;

	if (root || find_by(run->roots, name, group_label(group)))
		return "it has had root = on";
	if (!now || !applied_find(&run->applied, now))
		return "it was disconnected meanwhile";
	if (now->registrations.nr)
		return format("LUN %ld has the registration %s", now->registrations.item->lun,
			      now->registrations.item->key);
	if (!holds || strcmp(holds->text, "0"))
		return "a hold on a write in doubt is open; see ibmpath holds";
	return why_reserved(now);
}

static const char *why_in_use(const char *id)
{
	const struct group *now = gather_group(id);

	return now ? disks_use(now->disks) : NULL;
}

static const char *why_not_ours(const struct applied_group *noted)
{
	if (!noted)
		return APPLIED_FILE " does not say who made it; use ibmpath disconnect";
	if (!noted->made)
		return "it was live before the configuration listed it; use ibmpath disconnect";
	if (access(noted->origin, F_OK))
		return format("it came from %s, which is missing", noted->origin);
	return NULL;
}

static bool forget_group(const char *label)
{
	struct applied applied = applied_begin();
	size_t kept = 0;

	for_each(each, applied.groups)
		if (strcmp(each->label, label))
			applied.groups.item[kept++] = *each;
	applied.groups.nr = kept;
	return applied_commit(&applied) && statefile_change(STARTED_FILE, label, false);
}

static void prune_group(struct run *run, const struct group *group,
			const struct applied_group *noted)
{
	struct apply_step step = { .action = "disconnect", .group = group->name };
	const char *why;
	int err;

	if (!step_may_prune(run, step))
		return;
	why = why_not_ours(noted) ?: why_in_use(group->id) ?: why_needed(run, group, noted->root);
	if (why) {
		step_refuse(run, step, why);
		return;
	}
	if (!run->args->dry_run) {
		err = sysfs_delete(group->id, false);
		if (err)
			step.reason = err == EBUSY ? "it now has a registration" : strerror(err);
		else
			run->unmade |= !forget_group(group_label(group));
	}
	step_taken(run, step);
}

/* Did the configuration have it, as far as any file tells? */
static bool was_configured(const struct run *run, const struct group *group)
{
	const struct applied_group *noted = applied_find(&run->applied, group);
	const char *label = group_label(group);

	if (find_by(run->applied.groups, label, label))
		return noted && noted->origin;
	return find_by(run->started, name, label) || find_by(run->roots, name, label);
}

void prune_groups(struct run *run)
{
	for_each(group, run->live->groups) {
		bool listed = count_if(section, run->conf.groups,
				       streq(section->protocol, group->protocol) &&
				       streq(section->name, group->name));

		if (!listed && !group->dropin && was_configured(run, group))
			prune_group(run, group, applied_find(&run->applied, group));
	}
}

/* A node record that cannot be read looks like one that is gone, so these go with their target. */
static bool is_from_records(const struct boot_section *section, const struct endpoint *endpoint)
{
	return !boot_value(section, "portal") &&
	       count_if(entry, section->entries, streq(entry->key, "target") &&
			!strcasecmp(entry->value, endpoint->target));
}

static bool is_wanted(const struct wanted *wanted, const char *name)
{
	struct endpoint endpoint = endpoint_from_name(name);

	if (endpoint.srp)
		return find_by(wanted->endpoints, name, name);
	for_each(each, wanted->endpoints) {
		struct endpoint other = endpoint_from_name(each->name);

		if (endpoint_equal(&endpoint, &other))
			return true;
	}
	return is_from_records(wanted->section, &endpoint);
}

/* A lane that the target has redirected leads elsewhere, and may be of any endpoint. */
static bool goes_as_listed(const struct group *group, const struct lane *lane)
{
	for_each(listed, group->endpoints) {
		struct endpoint endpoint = endpoint_from_status(listed);

		if (address_is(&endpoint.dest, lane->primary.endpoint))
			return true;
	}
	return false;
}

/* Is a lane that leads to none of these endpoints able to carry the disk's I/O? */
static bool has_other_lane(const struct group *group, const char *disk, struct words leaving)
{
	for_each(line, disk_lanes(disk, file_lines)) {
		const struct lane *lane = find_by(group->lanes, id, line->id);
		bool stays = lane && streq(lane->state, "active") && goes_as_listed(group, lane) &&
			     (streq(line->standing, "optimised") ||
			      streq(line->standing, "active"));

		for_each_word(name, leaving) {
			struct endpoint endpoint = endpoint_from_name(name);

			stays = stays && !address_is(&endpoint.dest, lane->primary.endpoint);
		}
		if (stays)
			return true;
	}
	return false;
}

static const char *why_only_way(const char *id, struct words leaving)
{
	const struct group *now = gather_group(id);

	for (size_t i = 0; now && i < now->disks.nr; i++) {
		const char *disk = now->disks.word[i];
		const char *use = has_other_lane(now, disk, leaving) ? NULL : disk_use(disk);

		if (use)
			return format("%s, and no other endpoint has a lane to it", use);
	}
	return NULL;
}

static const char *await_takeover(const struct run *run, const struct group *group,
				  struct words leaving, bool grown)
{
	long start = now_ms();
	const char *why;

	/* A dry run has not added them, and takes it that they will work. */
	if (grown && run->args->dry_run)
		return NULL;
	while ((why = why_only_way(group->id, leaving)) && grown &&
	       now_ms() - start < TAKEOVER_MS) {
		waiting_for(start, "the new endpoints of %s to take over", group->name);
		usleep(POLL_US);
	}
	return why;
}

/* Returns NULL, or why it failed. */
static const char *remove_endpoint(struct run *run, const struct group *group, const char *name)
{
	int err = sysfs_write(group->protocol, "remove_target", name);
	struct applied_group *noted;
	struct applied applied;
	size_t kept = 0;

	if (err)
		return sysfs_refusal(group->protocol, err);
	applied = applied_begin();
	noted = applied_find(&applied, group) ?: &(struct applied_group){};
	for_each(each, noted->endpoints)
		if (strcmp(each->name, name))
			noted->endpoints.item[kept++] = *each;
	noted->endpoints.nr = kept;
	run->unmade |= !applied_commit(&applied);
	return NULL;
}

/* @grown: this run has added endpoints to it. */
void prune_endpoints(struct run *run, const struct wanted *wanted, const struct group *group,
		     bool grown)
{
	const struct applied_group *noted = applied_find(&run->applied, group);
	struct apply_step step = { .action = "remove-endpoint", .group = group->name };
	struct words leaving = {};
	const char *why;

	for (size_t i = 0; noted && i < noted->endpoints.nr; i++) {
		const struct applied_endpoint *each = &noted->endpoints.item[i];
		struct endpoint endpoint = endpoint_from_name(each->name);

		step.subject = each->name;
		if (each->made && !is_wanted(wanted, each->name) &&
		    group_has_endpoint(group, &endpoint) && step_may_prune(run, step))
			add_word(&leaving, each->name);
	}
	if (!leaving.nr)
		return;
	why = await_takeover(run, group, leaving, grown) ?:
	      why_needed(run, group, boot_is_root(wanted->section));
	for_each_word(name, leaving) {
		step.subject = name;
		if (why) {
			step_refuse(run, step, why);
			continue;
		}
		step.reason = run->args->dry_run ? NULL : remove_endpoint(run, group, name);
		step_taken(run, step);
	}
	if (!why && !run->args->dry_run && is_among(noted->keys, "discover"))
		run->unmade |= !follow_only(group->id, boot_values(wanted->section, "endpoint"));
}

static bool is_drain_wanted(const struct run *run, const char *shown)
{
	for_each_word(drain, configured_drains(&run->conf))
		if (streq(drain_shown(drain), shown))
			return true;
	return count_if(line, run->saved_drains, streq(drain_shown(line->name), shown));
}

void prune_drains(struct run *run)
{
	for_each_word(drain, run->applied.drains) {
		struct apply_step step = { .action = "undrain", .subject = current_name(drain) };
		struct applied applied;
		int err = 0;

		if (is_drain_wanted(run, step.subject))
			continue;
		if (find_by(run->live->drains, name, step.subject)) {
			if (!step_may_prune(run, step))
				continue;
			if (!run->args->dry_run)
				err = sysfs_write("drains", "remove", drain);
			step.reason = err ? sysfs_refusal("drains", err) : NULL;
			step_taken(run, step);
		}
		if (err || run->args->dry_run)
			continue;
		applied = applied_begin();
		applied.drains = words_without(applied.drains, drain);
		run->unmade |= !applied_commit(&applied);
	}
}
