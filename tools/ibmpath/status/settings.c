// SPDX-License-Identifier: GPL-2.0-only
/* A group's settings, from the kernel's own tables. */
#include <stdbool.h>
#include <scsi/ib_mpath_scsi_settings.h>

#include "status.h"

static const struct ib_mpath_tunable core[] = IB_MPATH_CORE_SETTINGS;
static const struct ib_mpath_tunable scsi[] = MPATH_SCSI_SETTINGS;
/* It takes a list of names, so it is in neither table. */
static const struct ib_mpath_tunable ports = { .name = "ports" };

const struct ib_mpath_tunable *setting_at(size_t i)
{
	if (i <= ARRAY_SIZE(core))
		return i < ARRAY_SIZE(core) ? &core[i] : &ports;
	i -= ARRAY_SIZE(core) + 1;
	return i < ARRAY_SIZE(scsi) ? &scsi[i] : NULL;
}

const struct ib_mpath_tunable *setting_named(const char *name)
{
	size_t i = 0;

	while (setting_at(i) && strcmp(setting_at(i)->name, name))
		i++;
	return setting_at(i);
}
