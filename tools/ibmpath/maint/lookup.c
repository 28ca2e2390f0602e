// SPDX-License-Identifier: GPL-2.0-only
/* From the admin's name for a switch, port or adapter to the kernel's. */
#include "../fabric/fabric.h"
#include "../fabric/mad.h"
#include "../status/status.h"
#include "maint.h"

/* What a name stands for, so far. */
struct search {
	const char *name;
	const char *guid;
};

static void consider(struct search *search, const char *guid, const char *description)
{
	if (strcmp(label_for(guid, description), search->name) && strcmp(description, search->name))
		return;
	guid = text_before(guid, ":");
	if (search->guid && strcmp(search->guid, guid))
		die("both %s and %s are called '%s'; give the GUID", search->guid, guid,
		    search->name);
	search->guid = guid;
}

static void search_path(struct search *search, const struct path *path)
{
	for_each(hop, path->there)
		consider(search, hop->guid, hop->description);
	for_each(hop, path->back)
		consider(search, hop->guid, hop->description);
}

/* The GUID of the switch with that name, among those in use or drained; or NULL. */
static const char *find_switch(const struct status *status, const char *name)
{
	struct search search = { .name = name };

	for_each(drain, status->drains)
		consider(&search, drain->name, drain->description);
	for_each(group, status->groups) {
		for_each(lane, group->lanes) {
			search_path(&search, &lane->primary);
			search_path(&search, &lane->alternate);
		}
	}
	return *name ? search.guid : NULL;
}

/* The same, among all that the subnet administrators list. */
static const char *ask_fabric(const char *name)
{
	struct search search = { .name = name };

	for_each_local(port) {
		const struct end *end = *name ? end_of_local(port) : NULL;

		for (size_t i = 0; end && i < end->subnet->nr_switches; i++)
			consider(&search, guid_text(end->subnet->switches[i]->guid),
				 end->subnet->switches[i]->description);
	}
	return search.guid;
}

/* A description may have colons of its own, so the whole is tried first. */
const char *drain_name(const char *text)
{
	const char *port = strrchr(text, ':') ?: "", *guid;
	const char *name = format("%.*s", (int)(strlen(text) - strlen(port)), text);
	const struct status *status = gather_if_loaded();
	const struct drain *absent = find_by(status->drains, description, text);

	if (is_local_port(current_name(text)))
		return current_name(text);
	if (!strncasecmp(text, "0x", 2) || find_by(status->drains, name, text))
		return text;
	/* The kernel describes a drained adapter that is away by the name that it had. */
	if (absent && strncasecmp(absent->name, "0x", 2))
		return absent->name;
	guid = find_switch(status, text);
	if (guid)
		return guid;
	guid = find_switch(status, name);
	if (!guid && ask_fabric(text))
		return ask_fabric(text);
	guid = guid ?: ask_fabric(name);
	if (!guid && fabric_troubles().nr)
		die("'%s' is no local adapter or port, and no switch in use; give its GUID (%s)",
		    text, fabric_troubles().word[0]);
	if (!guid)
		die("'%s' is no local adapter or port, and no switch in use or on the fabric",
		    text);
	return format("%s%s", guid, port);
}
