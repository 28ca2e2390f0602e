/* SPDX-License-Identifier: GPL-2.0-only */
/* Disks and the routes to them, whichever initiator drives them. */
#ifndef DOCTOR_H
#define DOCTOR_H

#include "../fabric/fabric.h"
#include "../status/status.h"

/* The exit status of a monitoring plugin. */
enum verdict { OK, WARNING, CRITICAL, UNKNOWN };

/* A lane's primary or alternate, or a stock session. */
struct storage_path {
	const char *id;
	const char *role;		/* NULL for a session */
	bool works;
	struct path path;
	struct route route;
};

struct finding {
	struct single_point point;
	const char *name;
	const char *remediation;	/* its kind; NULL if the fabric is unknown */
	unsigned int lmc;		/* to set, at this cost; or 0 */
	const char *cost;
};

/* One of our groups, or the stock LUNs that have the same sessions. */
struct storage {
	const char *id;
	const char *driver;
	const struct group *group;	/* NULL if it is not ours */
	const char *sessions;		/* what stock LUNs must share to be one storage */
	bool dm_multipath;
	struct words disks;
	DECLARE_VECTOR(paths, struct storage_path);
	struct notes notes;
	struct conflicts conflicts;

	/* What judge() goes by, besides. */
	const char *redundancy;
	const char *expect;
	DECLARE_VECTOR(findings, struct finding);
	struct notes losses;		/* what a group has had, and lacks now */
	bool works;			/* some path can carry I/O */
	bool lacks_lun;			/* an endpoint refuses one of its LUNs, or none serves it */

	/* What it finds. */
	enum verdict verdict;
	bool has_failure;
	bool drained;
};

DEFINE_VECTOR_TYPE(storages, struct storage);

/* Among equal verdicts, causes come before what may follow from them. */
enum problem_kind {
	PROBLEM_CONFLICT,
	PROBLEM_UNLOADED,
	PROBLEM_SWITCH,
	PROBLEM_CABLE,
	PROBLEM_PORT_GONE,
	PROBLEM_PORT_DOWN,
	PROBLEM_REFUSED,
	PROBLEM_TARGET,
	PROBLEM_ENDPOINT,
	PROBLEM_SA,
	PROBLEM_SESSION,
	PROBLEM_PAIR,
	PROBLEM_PATHS,
	PROBLEM_NO_PATH,
	PROBLEM_RECOVERING,
	PROBLEM_DEGRADED,
	PROBLEM_CONFIG,
	PROBLEM_ABSENT,
	PROBLEM_UNUSED,
	PROBLEM_NO_DISK,
	PROBLEM_HOLD,
	PROBLEM_NOTE,
	PROBLEM_DRAINED,
	PROBLEM_EXPECTED,
	PROBLEM_EXPOSED,
	PROBLEM_UNTRACED,
	PROBLEM_KINDS
};

/* One thing that is wrong, however many disks have it. */
struct problem {
	enum problem_kind kind;
	enum verdict verdict;
	const char *key;		/* tells it from others of its kind; may be NULL */
	const char *action;		/* NULL for that of its kind */
	struct words subjects;		/* what has failed */
	struct words signs;		/* in the kernel's words */
	struct words ids;		/* of the storage that has it ... */
	struct words ids_at[LEVELS];	/* ... by what is left of that */
};

DEFINE_VECTOR_TYPE(problems, struct problem);

struct report {
	const struct status *status;
	struct storages storages;
	struct problems problems;	/* the gravest first */
	enum verdict verdict;
	bool has_failure;		/* anywhere on this host */
};

int doctor_command(const struct arguments *args);
int accept_command(const struct arguments *args);

/* group.c: the verdict needs neither root nor the SA, and knows nothing of ibmpath.conf. */
enum verdict group_verdict(const struct group *group);
void read_group_state(struct storage *storage, const struct group *group);

/* judge.c: pure. */
enum verdict graver(enum verdict a, enum verdict b);
bool is_exposed(const struct storage *storage);
struct problem *add_problem(struct problems *all, enum problem_kind kind, const char *key,
			    const char *subject);
void judge(struct storage *storage, struct problems *all);
void sort_problems(struct problems *all);

/* configured.c: with a name, only the section that has it. Returns the expect at the top. */
const char *check_configured(const struct status *status, const char *name, struct problems *all);

/* explain.c */
struct explanation {
	const char *kind;
	const char *headline;		/* a clause, for the first line ... */
	const char *problem;		/* ... and whole sentences */
	const char *effect;
	const char *action;
};

struct explanation explain(const struct problem *problem);
const char *abridged(struct words words);

/* report.c */
void print_report(const struct report *report, bool verbose);
void print_report_json(const struct report *report);

/* storage.c */
struct storages list_storage(const struct status *status);

/* advice.c */
const char *point_name(const struct storage *storage, const struct part *point, const char *label);
void advise_on(struct storage *storage, const char *ports, const struct parts *points,
	       size_t which);

#endif /* DOCTOR_H */
