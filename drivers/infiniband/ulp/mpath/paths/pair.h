/* SPDX-License-Identifier: GPL-2.0-only */
/* A group's paths. All of this is the worker's, unless it says otherwise. */
#ifndef MPATH_PAIR_H
#define MPATH_PAIR_H

#include <rdma/ib_sa.h>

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

/* What a survey learnt from the SA, or from the routing table. */
struct mpath_findings {
	struct mpath_map *map;		/* that the routes point into, or NULL */
	u64 target_guid;		/* of its adapter; 0 if unknown */
	u8 lmc;
	union ib_mpath_address source;
	int trace_error;
	unsigned int nr;
	struct {
		struct sa_path_rec record;
		struct mpath_route route;
		int mbps;
	} paths[];
};

/* One local port and one endpoint. */
struct mpath_pair {
	struct list_head entry;
	struct ib_mpath_group *group;
	struct mpath_port *port;
	const struct ib_mpath_endpoint *endpoint;
	char to[64];			/* the endpoint, for printing */
	char name[IB_DEVICE_NAME_MAX + 80];	/* the port and that */
	struct list_head paths;
	bool wanted;
	int port_changes;		/* that the last survey saw */

	struct {
		struct work_struct work;
		bool running;
		/* Set before it starts. */
		unsigned long not_before;
		bool trace;
		bool hurry;		/* hand over the path records before tracing */
		/* Shared with it. */
		bool stop;
		bool over;
		int error;
		struct mpath_findings *findings;
	} survey;
	bool survey_wanted;
	bool outdated;			/* and it is no mere routine */
	bool surveyed;
	int error;			/* of the last survey */
	int trace_error;
	struct mpath_map *map;
	u64 target_guid;
	u8 lmc;
	union ib_mpath_address source;	/* for an endpoint by IP */

	bool answers_pings;
	bool logged_in;			/* ever */
	struct mpath_backoff login;
	bool failing;			/* no lane has come up since one last failed */
	struct mpath_backoff alternate;	/* the target will not take one */
	bool no_alternate;		/* that pause is running */

	/* By lane ID: which may have left litter on the target, and which a first login cleared. */
	unsigned int litter_below;
	unsigned int clean_below;
	bool purging;
};

enum mpath_health {
	MPATH_UP,
	MPATH_HELD,			/* works again; may be an alternate, not yet a primary */
	MPATH_DOWN,
};

struct mpath_path {
	struct list_head entry;
	struct mpath_pair *pair;
	u16 slid;
	u16 dlid;
	struct sa_path_rec record;
	struct mpath_route route;
	int mbps;
	unsigned int users;		/* lanes, and the plan */
	bool listed;			/* in the SA's last answer */

	enum mpath_health health;	/* the watchdog reads this too */
	unsigned int flaps;
	unsigned long since;		/* its health last changed */

	struct ib_mad_send_buf *ping;	/* in flight */
	unsigned long ping_due;
	bool ping_wanted;
	bool in_sweep;
	bool ping_answered;		/* these two under group->lock */
	bool ping_over;
};

#define mpath_for_each_pair(pair, group) list_for_each_entry(pair, &(group)->pairs, entry)

/* Such a path has no LIDs, route or alternate, and only a login shows whether it works. */
static inline bool mpath_by_ip(const struct mpath_path *path)
{
	return ib_mpath_by_ip(path->pair->endpoint);
}

/* Endpoints that differ only in partition or service may be one and the same to the target. */
static inline bool mpath_same_ports(const struct mpath_pair *a, const struct mpath_pair *b)
{
	return a->port == b->port &&
	       !memcmp(&a->endpoint->gid, &b->endpoint->gid, sizeof(a->endpoint->gid));
}

static inline bool mpath_path_offered(const struct mpath_path *path)
{
	return path->listed && path->pair->wanted && mpath_port_up(path->pair->port);
}

/* survey.c */
void mpath_survey(struct work_struct *work);
bool mpath_record_usable(const struct sa_path_rec *record, const union ib_gid *sgid,
			 const struct ib_mpath_endpoint *endpoint, u16 lid, u8 lmc);
void mpath_findings_free(struct mpath_findings *findings);

/* resolve.c */
struct mpath_findings *mpath_resolve(struct mpath_pair *pair, const struct ib_port_attr *attr);

/* pair.c */
void mpath_pairs_update(struct ib_mpath_group *group);
void mpath_pairs_prune(struct ib_mpath_group *group);
void mpath_surveys_init(struct ib_mpath_group *group);
void mpath_surveys_hasten(struct ib_mpath_group *group);
void mpath_surveys_repeat(struct ib_mpath_group *group);
void mpath_path_parts(const struct mpath_path *path, struct mpath_parts *parts);

/* health.c */
void mpath_health_update(struct ib_mpath_group *group);
void mpath_health_blame(struct mpath_path *path);
void mpath_health_proven(struct mpath_path *path);
void mpath_health_doubt(struct mpath_path *path);
void mpath_health_sweep(struct ib_mpath_group *group);
unsigned int mpath_health_count(struct ib_mpath_group *group, enum mpath_health health);
bool mpath_health_all_down(struct ib_mpath_group *group);
bool mpath_health_releasing(struct ib_mpath_group *group);
bool mpath_health_sweeping(struct ib_mpath_group *group);
const char *mpath_health_name(enum mpath_health health);
void mpath_ping_sent(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc);
void mpath_ping_received(struct ib_mad_agent *agent, struct ib_mad_send_buf *msg,
			 struct ib_mad_recv_wc *wc);

/* plan.c */
void mpath_plan_update(struct ib_mpath_group *group);

#endif /* MPATH_PAIR_H */
