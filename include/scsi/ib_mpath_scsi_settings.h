/* SPDX-License-Identifier: GPL-2.0-only */
/* The settings of SCSI groups. The ibmpath command checks its files against this table too. */
#ifndef IB_MPATH_SCSI_SETTINGS_H
#define IB_MPATH_SCSI_SETTINGS_H

#include <rdma/ib_mpath_settings.h>

/* In the order of the table. */
enum {
	MPATH_FENCE = IB_MPATH_CORE_TUNABLES,
	MPATH_FENCE_TIMEOUT,
	MPATH_NO_PATH_TIMEOUT,
	MPATH_SCAN,
	MPATH_SCAN_INTERVAL,
	MPATH_DUPLICATES,
	MPATH_COPY,
};

enum { MPATH_FENCE_STRICT, MPATH_FENCE_RANGE };
enum { MPATH_SCAN_AUTO, MPATH_SCAN_MANUAL };

#define MPATH_FOREVER (~0U)

#define MPATH_SCSI_SETTINGS {									\
	{ "fence", MPATH_FENCE_STRICT,								\
	  .words = { { "strict", MPATH_FENCE_STRICT }, { "range", MPATH_FENCE_RANGE } } },	\
	{ "fence_timeout", 30, 1, .max = 3600 },						\
	{ "no_path_timeout", 600, 0, 86400, .words = { { "forever", MPATH_FOREVER } } },	\
	{ "scan", MPATH_SCAN_AUTO,								\
	  .words = { { "auto", MPATH_SCAN_AUTO }, { "manual", MPATH_SCAN_MANUAL } } },		\
	{ "scan_interval", 30, 1, 86400, .words = { { "off", 0 } } },				\
	{ "duplicates", 0, .words = { { "refuse", 0 }, { "allow", 1 } } },			\
	{ "copy", 1, 0, 1, .words = { { "on", 1 }, { "off", 0 } } },				\
}

#endif /* IB_MPATH_SCSI_SETTINGS_H */
