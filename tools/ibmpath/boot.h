/* SPDX-License-Identifier: GPL-2.0-only */
/* What outlasts a reboot: ibmpath.conf, the saved drains, and the modules themselves. */
#ifndef BOOT_H
#define BOOT_H

#include "conf.h"
#include "ibmpath.h"

#define BOOT_FILE	"/etc/ibmpath/ibmpath.conf"
#define BOOT_VERSION	1
#define DRAINS_FILE	"/var/lib/ibmpath/drains"
#define STARTED_FILE	"/run/ibmpath/groups"
#define SHUTDOWN_FILE	"/run/ibmpath/shutdown"

#define BOOT_MAX_GROUPS	256
#define BOOT_MAX_DRAINS	32
#define BOOT_MAX_LIST	16	/* endpoints, targets or portals in a section */
#define BOOT_WAIT_S	60
#define BOOT_SHUTDOWN_S	60

/* One KEY = VALUE, in the one spelling that the kernel is given. */
struct boot_entry {
	const char *key;
	const char *value;
	unsigned int line;
	bool is_setting;
};

struct boot_section {
	const char *protocol;		/* NULL for the lines before the first heading */
	const char *name;
	unsigned int line;
	struct boot_entry *entry;
	size_t nr;
};

struct boot_conf {
	struct boot_section top;
	struct boot_section *group;
	size_t nr;
};

/* bootfile.c */
bool boot_parse(FILE *file, struct boot_conf *conf, struct conf_error *error);
bool boot_peek(struct boot_conf *conf);
const char *boot_value(const struct boot_section *section, const char *key);
struct words boot_values(const struct boot_section *section, const char *key);
struct words boot_settings(const struct boot_conf *conf, const struct boot_section *group);
long boot_seconds(const struct boot_conf *conf, const char *key, long otherwise);

/* bootvalue.c: each checks an entry's value, and respells it. */
typedef bool boot_checker(struct boot_entry *entry, struct conf_error *error);
boot_checker boot_check_setting, boot_check_seconds, boot_check_switch, boot_check_name;
boot_checker boot_check_path, boot_check_portal, boot_check_endpoint;
boot_checker boot_check_guid, boot_check_adapter;
const char *boot_drain_name(const char *text);

/* modules.c: says why, if it cannot. */
bool modules_load(void);

/* program.c */
int program_run(const char *const *argv, char **output);
#define program(output, ...) program_run((const char *[]){ __VA_ARGS__, NULL }, output)

/* queueing.c */
bool limit_queueing(json_object *groups, long limit_s);

/* start.c */
bool fails_start(json_object *conflict);

/* saved.c: files with a word on each line, and after a blank perhaps another name for it. */
bool saved_read(const char *path, struct words *words);
const char *saved_find(const char *path, const char *name);
bool saved_change(const char *path, const char *line, bool present);

#endif /* BOOT_H */
