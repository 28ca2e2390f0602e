// SPDX-License-Identifier: GPL-2.0-only
/*
 * The names of local adapters. udev changes them, at a time of its own, so what must outlast a
 * boot goes by the lasting name that the kernel takes too: guid- and the node GUID.
 */
#include "boot.h"

#define ADAPTERS_DIR	"/sys/class/infiniband"
#define ADAPTERS_FILE	"/var/lib/ibmpath/adapters"

static char *device_of(const char *port)
{
	return format("%.*s", (int)strcspn(port, ":"), port);
}

static char *on_device(const char *port, const char *device)
{
	return format("%s%s", device, port + strcspn(port, ":"));
}

static const char *guid_name(const char *device)
{
	uint64_t guid;

	if (strchr(device, '/') ||
	    !parse_hex(read_line(format(ADAPTERS_DIR "/%s/node_guid", device)) ?: "", 16, &guid))
		return "";
	return guid ? format("guid-%016llx", (unsigned long long)guid) : "";
}

/* NULL unless just one adapter has it: software adapters on one NIC share their GUID. */
static const char *owner_of(const char *lasting)
{
	const char *owner = NULL;
	struct words devices;

	if (strncmp(lasting, "guid-", strlen("guid-")))
		return NULL;
	devices = find_files(ADAPTERS_DIR "/*");
	for (size_t i = 0; i < devices.nr; i++) {
		if (strcmp(guid_name(basename(devices.word[i])), lasting))
			continue;
		if (owner)
			return NULL;
		owner = basename(devices.word[i]);
	}
	return owner;
}

/* These three take DEVICE[:PORT]. The first two change it only for an adapter that is there. */
const char *lasting_name(const char *port)
{
	const char *lasting = guid_name(device_of(port));

	return owner_of(lasting) ? on_device(port, lasting) : port;
}

const char *present_name(const char *port)
{
	const char *owner = owner_of(device_of(port));

	return owner ? on_device(port, owner) : port;
}

/* What a name in a file means: the adapter that had it at an earlier start, while that is there. */
const char *recalled_name(const char *port)
{
	const char *lasting = saved_other_name(ADAPTERS_FILE, device_of(port));

	return lasting && owner_of(lasting) ? on_device(port, lasting) : lasting_name(port);
}

/* The same, for start, which makes a note of the adapter for the next time. */
const char *keep_name(const char *port)
{
	const char *meant = recalled_name(port), *device = device_of(port);

	if (!strcmp(meant, port))
		return port;
	if (strcmp(present_name(meant), port))
		complain("%s means %s, which had that name before; see " ADAPTERS_FILE, port,
			 present_name(meant));
	else if (strcmp(saved_other_name(ADAPTERS_FILE, device) ?: "", device_of(meant)))
		saved_change(ADAPTERS_FILE, format("%s %s", device, device_of(meant)), true);
	return meant;
}
