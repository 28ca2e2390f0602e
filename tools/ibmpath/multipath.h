/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MULTIPATH_H
#define MULTIPATH_H

const char *multipath_setting(const char *name);
const char *multipathd_maps(void);
long multipathd_patience(const char *maps, const char *block);

#endif /* MULTIPATH_H */
