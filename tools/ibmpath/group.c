// SPDX-License-Identifier: GPL-2.0-only
/* Questions about a group's status. */
#include "address.h"
#include "ibmpath.h"

/* An SRP group is named by its ioc_guid, which may be written in any way that connect takes. */
static bool has_guid_for_name(json_object *group, const char *text)
{
	uint64_t guid;

	return text_is(group, "protocol", "srp") && parse_hex(text, 16, &guid) &&
	       text_is(group, "name", format("%016llx", (unsigned long long)guid));
}

bool group_is_called(json_object *group, const char *name)
{
	return text_is(group, "id", name) || text_is(group, "name", name) ||
	       has_guid_for_name(group, name);
}

bool group_has_target(json_object *group, const char *target)
{
	json_object *endpoint;

	for_each(endpoint, field(group, "endpoints"))
		if (field(endpoint, "target") && !strcasecmp(text_of(endpoint, "target"), target))
			return true;
	return false;
}

/* By its ID, its name or a target's. Exits unless there is just one. */
json_object *find_group(const char *name)
{
	json_object *groups = field(gather_status(), "groups"), *group, *found = NULL;

	for_each(group, groups)
		if (text_is(group, "id", name))
			return group;
	for_each(group, groups) {
		if (!group_is_called(group, name) && !group_has_target(group, name))
			continue;
		if (found)
			die("both %s and %s could be meant; name one of them", text_of(found, "id"),
			    text_of(group, "id"));
		found = group;
	}
	if (!found)
		die("no group or connected target is called '%s'; see ibmpath status", name);
	return found;
}

bool group_has_lane(json_object *group, const struct address *dest, const char *state)
{
	json_object *lane;

	for_each(lane, field(group, "lanes"))
		if (text_is(lane, "state", state) &&
		    address_is(dest, text_of(field(lane, "primary"), "endpoint")))
			return true;
	return false;
}

/* Such a reason is "DEST: CAUSE" or "PORT to DEST: CAUSE". */
bool note_is_about(json_object *note, const struct address *dest)
{
	const char *reason = text_of(note, "reason"), *end = strstr(reason, ": "), *start;
	char *text;
	bool about;

	if (!end)
		return false;
	start = memrchr(reason, ' ', end - reason);
	start = start ? start + 1 : reason;
	text = format("%.*s", (int)(end - start), start);
	about = address_is(dest, text);
	free(text);
	return about;
}

/* The first with this code about dest, or NULL. */
json_object *group_note(json_object *group, const char *code, const struct address *dest)
{
	json_object *note;

	for_each(note, field(group, "notes"))
		if (text_is(note, "code", code) && note_is_about(note, dest))
			return note;
	return NULL;
}

bool note_is_refusal(json_object *note)
{
	return text_is(note, "code", "login-refused");
}

/* Returns a note that says why dest has no lane. One that only says "not yet" does not count. */
json_object *group_trouble(json_object *group, const struct address *dest)
{
	static const char *const codes[] = {
		"no-route", "no-path", "port-down", "no-login", "login-refused"
	};
	json_object *note;

	if (group_has_lane(group, dest, "active"))
		return NULL;
	for_each(note, field(group, "notes")) {
		const char *reason = text_of(note, "reason");

		if (!note_is_about(note, dest) || strstr(reason, ": resolving ") ||
		    strstr(reason, ": asking "))
			continue;
		for (size_t i = 0; i < ARRAY_SIZE(codes); i++)
			if (text_is(note, "code", codes[i]))
				return note;
	}
	return NULL;
}

bool returns_the_same_way(json_object *path)
{
	json_object *there = field(path, "there"), *back = field(path, "back");
	size_t hops = length(there);
	bool same = hops == length(back);

	for (size_t i = 0; same && i < hops; i++)
		same = !strcmp(text_of(at(there, i), "guid"),
			       text_of(at(back, hops - 1 - i), "guid"));
	return same;
}
