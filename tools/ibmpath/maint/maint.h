/* SPDX-License-Identifier: GPL-2.0-only */
/* Maintenance: taking a switch, port or adapter out of use, and trying the alternates. */
#ifndef MAINT_H
#define MAINT_H

#include "../util/args.h"

int drain_command(const struct arguments *args);
int drain_check_command(const struct arguments *args);
int undrain_command(const struct arguments *args);
int exercise_command(const struct arguments *args);

/* lookup.c: the name that a drain has in sysfs. Exits if there is no such thing. */
const char *drain_name(const char *text);

/* drain.c: exits on bad usage. */
const char *drain_operand(const struct arguments *args);

#endif /* MAINT_H */
