/* SPDX-License-Identifier: GPL-2.0-only */
/* A group's pairs. All of this is the worker's, unless it says otherwise. */
#ifndef MPATH_PAIR_H
#define MPATH_PAIR_H

#include <rdma/ib_cache.h>
#include <rdma/ib_sa.h>

#include "endpoint.h"
#include "port.h"
#include "route.h"

#define MPATH_PATHS_PER_PAIR	64
#define MPATH_RESOLVE_MS	2000

/* A pause that doubles each time it is needed. */
struct mpath_backoff {
	unsigned int ms;		/* 0 when all is well */
	unsigned long until;
	struct ib_mpath_why why;
};

/* Where an endpoint is, seen from one port. */
struct mpath_way {
	union ib_mpath_address dest;
	union ib_mpath_address source;
	union ib_gid gid;		/* zero until an address has been resolved */
	u16 pkey;
};

/* Whether a path passes packets of its port's MTU. */
enum mpath_width { MPATH_WIDTH_UNKNOWN, MPATH_WIDE, MPATH_NARROW };

/* What a survey learnt from the SA, or from the routing table. */
struct mpath_findings {
	struct mpath_map *map;		/* that the routes point into, or NULL */
	u64 target_guid;		/* of its adapter; 0 if unknown */
	u8 lmc;
	struct mpath_way way;
	int trace_error;
	enum mpath_width width;
	bool mtus_checked;		/* against the way back */
	unsigned int nr;
	struct {
		struct sa_path_rec record;
		struct mpath_route route;
		int mbps;
	} paths[];
};

/* What the consumer last made of the target behind an endpoint. */
struct mpath_peer {
	u64 id;				/* as ib_mpath_lane.peer; 0 if none has been met */
	const char *objection;		/* to arming, or NULL */
};

/* When a group's pairs are surveyed. */
struct mpath_surveys {
	unsigned long due;
	u64 not_before;			/* older answers may be out of date; by mpath_sa_now() */
	unsigned int ms;		/* the interval; it grows while nothing changes */
};

/* One local port and one endpoint. */
struct mpath_pair {
	struct list_head entry;
	struct ib_mpath_group *group;
	struct mpath_port *port;
	struct mpath_endpoint *endpoint;
	struct mpath_way way;
	char to[64];			/* the endpoint, for printing */
	char name[IB_DEVICE_NAME_MAX + 80];	/* the port and that */
	struct list_head paths;
	bool wanted;
	int port_changes;		/* that the last survey saw */
	int port_looks;

	struct {
		struct work_struct work;
		bool running;
		/* Set before it starts. */
		struct mpath_way way;
		unsigned long began;
		u64 not_before;
		bool routine;
		bool trace;
		bool hurry;		/* hand over the path records before tracing */
		/* Shared with it. */
		bool stop;
		bool resolving;
		bool over;		/* under the group's lock */
		int error;
		struct mpath_findings *findings;
		struct mpath_map *map;	/* all that it read */
	} survey;
	bool routine_wanted;		/* a survey that the cache should serve */
	bool survey_wanted;
	bool outdated;			/* and the group is unsettled until then */
	bool surveyed;
	int error;			/* of the last survey */
	int trace_error;
	struct mpath_map *map;		/* that the routes point into */
	struct mpath_map *last_map;	/* keeps even a failed survey's answers in the cache */
	u64 target_guid;
	u8 lmc;

	bool narrow;			/* it is used only for want of another */
	bool answers_pings;
	bool logged_in;			/* ever */
	struct mpath_backoff login;
	bool failing;			/* no lane has come up since one last failed */
	bool refused;			/* and the target said no to that one */
	struct mpath_backoff envoys;
	bool envoy_refused;		/* the last one */
	u32 realm;			/* of its last lane that offered a proof, or 0 */
	struct mpath_backoff alternate;	/* the target will not take one */
	bool no_alternate;		/* that pause is running */
	struct mpath_peer peer;

	/* By lane ID: which may have left litter on the target, and which a first login cleared. */
	unsigned int litter_below;
	unsigned int clean_below;
	bool purging;
};

#define mpath_for_each_pair(pair, group) list_for_each_entry(pair, &(group)->pairs, entry)

static inline bool mpath_by_ip(const struct mpath_pair *pair)
{
	return ib_mpath_by_ip(&pair->endpoint->given);
}

static inline bool mpath_way_known(const struct mpath_way *way)
{
	return !rdma_is_zero_gid(&way->gid);
}

/* Endpoints that differ only in partition or service may be one and the same to the target. */
static inline bool mpath_same_ports(const struct mpath_pair *a, const struct mpath_pair *b)
{
	return a->port == b->port && !memcmp(&a->way.gid, &b->way.gid, sizeof(a->way.gid));
}

/* survey.c */
void mpath_survey(struct work_struct *work);
bool mpath_record_usable(const struct sa_path_rec *record, const struct sa_path_rec *want, u16 lid,
			 u8 lmc);
__be64 mpath_service_id(const struct mpath_endpoint *endpoint, const union ib_mpath_address *dest);
void mpath_findings_free(struct mpath_findings *findings);

/* resolve.c */
int mpath_resolve(struct mpath_pair *pair, struct mpath_way *way);

/* width.c */
enum mpath_width mpath_measure_width(const struct mpath_way *way, enum ib_mtu mtu);

/* pair.c */
void mpath_pairs_update(struct ib_mpath_group *group);
void mpath_pairs_prune(struct ib_mpath_group *group);
void mpath_surveys_init(struct ib_mpath_group *group);
void mpath_surveys_hasten(struct ib_mpath_group *group);
void mpath_surveys_await(struct ib_mpath_group *group);
void mpath_surveys_repeat(struct ib_mpath_group *group);

#endif /* MPATH_PAIR_H */
