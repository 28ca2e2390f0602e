// SPDX-License-Identifier: GPL-2.0-only
/* Questions about a group's status. */
#include <limits.h>

#include "status.h"

/* An SRP group is named by its ioc_guid, which may be written in any way that connect takes. */
static bool has_guid_for_name(const struct group *group, const char *text)
{
	uint64_t guid;

	return streq(group->protocol, "srp") && parse_hex(text, 16, &guid) &&
	       streq(group->name, format("%016llx", (unsigned long long)guid));
}

bool group_is_called(const struct group *group, const char *name)
{
	return streq(group->id, name) || streq(group->name, name) || has_guid_for_name(group, name);
}

bool group_has_target(const struct group *group, const char *target)
{
	return count_if(endpoint, group->endpoints,
			endpoint->target && !strcasecmp(endpoint->target, target));
}

/* By its ID, its name or a target's. Exits unless there is just one. */
struct group *find_group(const char *name)
{
	struct groups groups = gather_status()->groups;
	struct group *found = find_by(groups, id, name);

	if (found)
		return found;
	for_each(group, groups) {
		if (!group_is_called(group, name) && !group_has_target(group, name))
			continue;
		if (found)
			die("both %s and %s could be meant; name one of them", found->id,
			    group->id);
		found = group;
	}
	if (!found)
		die("no group or connected target is called '%s'; see ibmpath status", name);
	return found;
}

bool group_has_lane(const struct group *group, const struct address *dest, const char *state)
{
	return count_if(lane, group->lanes,
			streq(lane->state, state) && address_is(dest, lane->primary.endpoint));
}

/* An endpoint, by its address. */
bool note_is_about(const struct note *note, const struct address *dest)
{
	return note->subject && address_is(dest, note->subject);
}

/* The first with this code about dest, or NULL. */
const struct note *group_note(const struct group *group, const char *code,
			      const struct address *dest)
{
	for_each(note, group->notes)
		if (streq(note->code, code) && note_is_about(note, dest))
			return note;
	return NULL;
}

/* Returns a note that says why dest has no lane. One that only says "not yet" does not count. */
const struct note *group_trouble(const struct group *group, const struct address *dest)
{
	static const char *const codes[] = {
		"no-route", "no-path", "port-down", "no-login", "login-refused"
	};

	if (group_has_lane(group, dest, "active"))
		return NULL;
	for_each(note, group->notes) {
		if (!note_is_about(note, dest) || streq(note->cause, "pending"))
			continue;
		for (size_t i = 0; i < ARRAY_SIZE(codes); i++)
			if (streq(note->code, codes[i]))
				return note;
	}
	return NULL;
}

/* Does it return through the same switches? */
bool path_is_symmetric(const struct path *path)
{
	size_t hops = path->there.nr;
	bool same = hops == path->back.nr;

	for (size_t i = 0; same && i < hops; i++)
		same = streq(path->there.item[i].guid, path->back.item[hops - 1 - i].guid);
	return same;
}

/* The status of the group with the first name; of all, if there is none. */
struct status *gather_named(const struct words *names)
{
	return names->nr ? gather_groups(find_group(names->word[0])->id) : gather_status();
}

/* Only the kernel gives names such as group0. */
bool is_group_id(const char *name)
{
	long number;

	return starts_with(name, "group") && parse_number(name + 5, 0, LONG_MAX, &number);
}

/* NULL if its consumer has no such setting. */
const char *group_setting(const struct group *group, const char *name)
{
	const struct value *setting = find_by(group->settings, name, name);

	return setting ? setting->text : NULL;
}

struct group *group_named(struct groups groups, const char *protocol, const char *name)
{
	for_each(group, groups)
		if (streq(group->protocol, protocol) && streq(group->name, name))
			return group;
	return NULL;
}
