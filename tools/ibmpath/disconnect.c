// SPDX-License-Identifier: GPL-2.0-only
/* ibmpath disconnect: a whole group, or some of its portals. */
#include <errno.h>

#include "iser.h"

static void require_unused(json_object *group, const char *also)
{
	char *use = group_use(group);

	if (!use)
		return;
	complain("%s is in use%s: %s", text_of(group, "id"), also, use);
	advise("End that first. With --force, its I/O fails instead.");
	exit(EXIT_TROUBLE);
}

/* Files in the directories of a group's SCSI devices. */
static struct words find_in_luns(const char *id, const char *lun, const char *pattern)
{
	return find_files(format(CLASS_DIR "/%s/host*/target*/*:%s/%s", id, lun, pattern));
}

static void report_registrations(const char *id)
{
	json_object *group = at(field(gather_groups(id), "groups"), 0), *item;

	complain("cannot disconnect %s: %s", id, sysfs_read(id, "last_error") ?: strerror(EBUSY));
	for_each(item, field(group, "registrations")) {
		struct words disks = find_in_luns(id, text_of(item, "lun"), "block/*");

		advise("Release LUN %s with: sg_persist --out --register --param-rk=%s %s",
		       text_of(item, "lun"), text_of(item, "key"),
		       disks.nr ? format("/dev/%s", basename(disks.word[0])) : "DEVICE");
	}
	advise("With --force the key stays, and another host may have to preempt it.");
	exit(EXIT_TROUBLE);
}

/* A LUN whose WWID cannot be read has an empty one, which might be any. */
static struct words wwids_of(const char *id)
{
	struct words wwids = find_in_luns(id, "*", "wwid");

	for (size_t i = 0; i < wwids.nr; i++)
		wwids.word[i] = read_line(wwids.word[i]) ?: "";
	return wwids;
}

static void report_holds(const char *id, const struct words *wwids)
{
	json_object *holds = holds_on(wwids);

	if (!length(holds))
		return;
	complain("%s is disconnected, and leaves holds on writes in doubt", id);
	advise_holds(holds);
	advise("ibmpath holds --wait returns when they have.");
}

static void remove_group(json_object *group, bool force)
{
	const char *id = text_of(group, "id");
	struct words wwids = wwids_of(id);
	int err;

	sysfs_need(id, "delete");
	if (!force)
		require_unused(group, "");
	err = sysfs_delete(id, force);
	if (err == EBUSY)
		report_registrations(id);
	if (err)
		die("cannot disconnect %s: %s", id, strerror(err));
	report_holds(id, &wwids);
}

/* Marks the endpoints at a portal: those of one target, or with NULL of all. */
static void mark_portal(json_object *group, const char *target, const char *text, bool *doomed)
{
	json_object *endpoints = field(group, "endpoints");
	struct portal portal = portal_option(text);
	struct addresses found = {};
	const char *trouble = portal_resolve(&portal, &found);
	bool any = false;

	if (trouble)
		die("cannot use the portal %s: %s", text, trouble);
	for (size_t i = 0; i < length(endpoints); i++) {
		struct endpoint endpoint = endpoint_from_status(at(endpoints, i));

		if (target && strcasecmp(endpoint.target, target))
			continue;
		for (size_t n = 0; n < found.nr; n++) {
			if (address_equal(&endpoint.dest, &found.address[n])) {
				doomed[i] = true;
				any = true;
			}
		}
	}
	if (!any)
		die("%s has no portal %s; see ibmpath status", target ?: text_of(group, "id"),
		    text);
}

static void remove_portals(json_object *group, const char *name, const struct arguments *args)
{
	const char *target = group_has_target(group, name) ? name : NULL;
	json_object *endpoints = field(group, "endpoints");
	bool doomed[length(endpoints) + 1], any_left = false, any_works = false;

	if (!text_is(group, "protocol", "iser"))
		die("--portal is for iSER, and %s is %s", text_of(group, "id"),
		    text_of(group, "protocol"));
	memset(doomed, 0, sizeof(doomed));
	for (size_t i = 0; i < args->portals.nr; i++)
		mark_portal(group, target, args->portals.word[i], doomed);
	for (size_t i = 0; i < length(endpoints); i++) {
		struct endpoint endpoint = endpoint_from_status(at(endpoints, i));

		any_left |= !doomed[i];
		any_works |= !doomed[i] && !group_trouble(group, &endpoint.dest);
	}
	if (!any_left)
		die("%s would have no portal left; without --portal, all of it is disconnected",
		    text_of(group, "id"));
	sysfs_need("iser", "remove_target");
	if (!any_works && !args->force)
		require_unused(group, ", and none of its other portals works");

	for (size_t i = 0; i < length(endpoints); i++) {
		struct endpoint endpoint = endpoint_from_status(at(endpoints, i));
		int err;

		if (!doomed[i])
			continue;
		err = sysfs_write("iser", "remove_target", endpoint_name(&endpoint));
		if (err)
			die("cannot remove %s of %s: %s", address_text(&endpoint.dest),
			    endpoint.target, sysfs_refusal("iser", err));
	}
}

int disconnect_command(const struct arguments *args)
{
	json_object *group;

	if (args->operands.nr != 1)
		die_usage("disconnect takes one name: a group's or a target's");
	for (size_t i = 0; i < args->portals.nr; i++)
		portal_option(args->portals.word[i]);
	group = find_group(args->operands.word[0]);
	if (args->portals.nr)
		remove_portals(group, args->operands.word[0], args);
	else
		remove_group(group, args->force);
	if (args->json)
		render_json(gather_status());
	return 0;
}
