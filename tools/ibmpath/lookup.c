// SPDX-License-Identifier: GPL-2.0-only
/* From the admin's name for a switch, port or adapter to the kernel's. */
#include "fabric.h"
#include "mad.h"

/* What a name stands for, so far. */
struct search {
	const char *name;
	const char *guid;
};

static void consider(struct search *search, json_object *node, const char *guid)
{
	if (!text_is(node, "label", search->name) && !text_is(node, "description", search->name))
		return;
	guid = format("%.*s", (int)strcspn(guid, ":"), guid);
	if (search->guid && strcmp(search->guid, guid))
		die("both %s and %s are called '%s'; give the GUID", search->guid, guid,
		    search->name);
	search->guid = guid;
}

static void search_path(struct search *search, json_object *path)
{
	json_object *hop;

	for_each(hop, field(path, "there"))
		consider(search, hop, text_of(hop, "guid"));
	for_each(hop, field(path, "back"))
		consider(search, hop, text_of(hop, "guid"));
}

/* The GUID of the switch with that name, among those in use or drained; or NULL. */
static const char *find_switch(json_object *status, const char *name)
{
	struct search search = { .name = name };
	json_object *group, *lane, *drain;

	for_each(drain, field(status, "drains"))
		consider(&search, drain, text_of(drain, "name"));
	for_each(group, field(status, "groups")) {
		for_each(lane, field(group, "lanes")) {
			search_path(&search, field(lane, "primary"));
			search_path(&search, field(lane, "alternate"));
		}
	}
	return *name ? search.guid : NULL;
}

/* The same, among all that the subnet administrators list. */
static const char *ask_fabric(const char *name)
{
	json_object *node = json_object_new_object();
	struct search search = { .name = name };
	struct local_port *port;

	for_each_local(port) {
		const struct end *end = *name ? end_of_local(port) : NULL;

		for (size_t i = 0; end && i < end->subnet->nr_switches; i++) {
			const char *guid = guid_text(end->subnet->switches[i]->guid);

			add_description(node, guid, end->subnet->switches[i]->description);
			consider(&search, node, guid);
		}
	}
	return search.guid;
}

/* A description may have colons of its own, so the whole is tried first. */
const char *drain_name(const char *text)
{
	const char *port = strrchr(text, ':') ?: "", *guid;
	const char *name = format("%.*s", (int)(strlen(text) - strlen(port)), text);
	json_object *status = gather_if_loaded();
	json_object *absent = find_item(field(status, "drains"), "description", text);

	if (is_local_port(present_name(text)))
		return present_name(text);
	if (!strncasecmp(text, "0x", 2) || find_item(field(status, "drains"), "name", text))
		return text;
	/* The kernel describes a drained adapter that is away by the name that it had. */
	if (absent && strncasecmp(text_of(absent, "name"), "0x", 2))
		return text_of(absent, "name");
	guid = find_switch(status, text);
	if (guid)
		return guid;
	guid = find_switch(status, name);
	if (!guid && ask_fabric(text))
		return ask_fabric(text);
	guid = guid ?: ask_fabric(name);
	if (!guid && length(fabric_troubles()))
		die("'%s' is no local adapter or port, and no switch in use; give its GUID (%s)",
		    text, json_object_get_string(at(fabric_troubles(), 0)));
	if (!guid)
		die("'%s' is no local adapter or port, and no switch in use or on the fabric",
		    text);
	return format("%s%s", guid, port);
}
