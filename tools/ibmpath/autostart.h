/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef AUTOSTART_H
#define AUTOSTART_H

#include "boot.h"

bool srp_daemon_runs(void);
bool srp_daemon_takes(const char *endpoint);
void warn_of_autostart(const struct boot_section *section);

#endif /* AUTOSTART_H */
