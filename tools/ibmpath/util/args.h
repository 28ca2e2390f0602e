/* SPDX-License-Identifier: GPL-2.0-only */
/* What main.c gives a command, which returns its exit status. */
#ifndef ARGS_H
#define ARGS_H

#include "util.h"

#define MAX_TIMEOUT 86400

/* The command line, after the command's name. */
struct arguments {
	struct words operands;
	struct words portals;
	const char *group;
	const char *initiator;
	const char *credentials;
	const char *timeout;
	const char *interval;
	const char *name_map;
	const char *rules;
	const char *ports;
	const char *multipathd;
	const char *expect;
	const char *since;
	const char *output;
	bool readonly;
	bool no_wait;
	bool check;
	bool discover;
	bool dry_run;
	bool force;
	bool json;
	bool prune;
	bool root;
	bool save;
	bool static_routes;
	bool undo;
	bool verbose;
	bool wait;
	bool watch;
	bool partial;			/* start's: go on without a portal that cannot be used */
};

/* Each folder's commands.c has a table of these, which ends with an empty row. */
struct command {
	const char *name;
	int (*run)(const struct arguments *args);
	const char *options;		/* by their letters in main.c */
	bool operands;
	const char *summary;
	const char *usage;		/* these three are whole lines */
	const char *help;		/* may be NULL; main.c explains the common options */
	const char *examples;
};

extern const struct command adopt_commands[], boot_commands[], connect_commands[];
extern const struct command discover_commands[], doctor_commands[], dropin_commands[];
extern const struct command maint_commands[], monitor_commands[], qualify_commands[];
extern const struct command disks_commands[], status_commands[];

long timeout_option(const struct arguments *args, long otherwise);

#endif /* ARGS_H */
