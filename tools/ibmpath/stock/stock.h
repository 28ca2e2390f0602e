/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's own initiators, ib_srp and ib_iser, and dm-multipath's maps over them. */
#ifndef STOCK_H
#define STOCK_H

#include "../config/config.h"
#include "../util/address.h"

#define HOSTS		"/sys/class/scsi_host"
#define UNREADABLE	"?"

/* What it lacks is NULL; but a target, a sid or a state is UNREADABLE. */
struct session {
	const char *id;			/* hostN */
	const char *protocol;
	const char *target;
	const char *port;
	const char *source, *dest;	/* of one by IP */
	struct srp_target srp;
	const char *endpoint, *gid, *pkey;		/* SRP's */
	const char *sid, *initiator, *iface, *portal;	/* iSER's */
	const char *group;		/* the one that adopt puts it in */
};

struct lun_path {
	const char *disk;
	const char *session;
	const char *state;
};

/* A map, or a disk that is in none. */
struct lun {
	const char *device;
	const char *block;		/* the kernel's name */
	const char *map, *wwid;		/* may be NULL */
	DECLARE_VECTOR(paths, struct lun_path);
};

DEFINE_VECTOR_TYPE(sessions, struct session);
DEFINE_VECTOR_TYPE(luns, struct lun);

struct stock {
	struct sessions sessions;
	struct luns luns;
};

/* sessions.c */
struct stock gather_stock(void);

/* autostart.c */
bool srp_daemon_runs(void);
bool srp_daemon_takes(const struct srp_target *target);
void warn_of_autostart(const struct boot_section *section);

/* A connection that a kernel module has made through rdma_cm. */
struct connection {
	const char *module;
	const char *port;		/* DEVICE:NUMBER */
	struct address source;
	struct address dest;
	bool taken;			/* for the caller */
};

DEFINE_VECTOR_TYPE(connections, struct connection);

/* netlink.c */
struct connections list_connections(void);
bool resolve_ipoib(const struct address *address, unsigned char gid[16], unsigned int *ifindex);

#endif /* STOCK_H */
