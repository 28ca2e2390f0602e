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
	const char *redundancy;		/* doctor fills in these three */
	DECLARE_VECTOR(findings, struct finding);
	enum verdict verdict;
};

DEFINE_VECTOR_TYPE(storages, struct storage);

int doctor_command(const struct arguments *args);

/* storage.c */
struct storages list_storage(const struct status *status);

/* advice.c */
void advise_on(struct storage *storage, const char *ports, const struct parts *points,
	       size_t which);

#endif /* DOCTOR_H */
