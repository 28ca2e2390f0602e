/* SPDX-License-Identifier: GPL-2.0-only */
/* Which paths exist, and which work. Under the group's mutex, unless a field says otherwise. */
#ifndef MPATH_PATH_H
#define MPATH_PATH_H

#include <linux/jhash.h>

#include "../sa/sa.h"

#define MPATH_PATHS_PER_PAIR	64
#define MPATH_RESOLVE_MS	2000

struct mpath_paths {
	struct ib_mpath_group group;
	struct list_head endpoints;
	struct list_head pairs;
	struct list_head paths;		/* of all pairs */
	size_t pair_size;		/* higher folders wrap each pair */
	unsigned long query_due;	/* for all pairs */
	unsigned int query_ms;		/* the interval; it grows while nothing changes */
	u64 not_before;			/* older answers may be out of date; by mpath_sa_now() */
	bool in_need;			/* I/O would wait for want of a lane; as each run begins */
};

/* A group's copy of an endpoint. What was given never changes. */
struct mpath_endpoint {
	struct ib_mpath_endpoint given;
	struct list_head entry;
	bool removed;			/* it gets no lane, and goes with its last pair */
	bool served;			/* a lane to it has been ready */
	union ib_mpath_address dest;	/* as given, or where the target has sent us */
	unsigned int redirects;		/* since a lane last came up */
	unsigned long last_used;

	/* For a candidate: other data under one label. It stays even while it is removed. */
	struct mpath_endpoint *replaces;	/* once the target has accepted it */
	struct ib_mpath_why refusal;		/* the last, if there has been one */
	unsigned long needed_at;		/* it was given, or the other was last refused */

	u8 data[] __aligned(8);
};

/* Where a REJ has sent a pair; all zero if none has. Compared as bytes, so it has no padding. */
struct mpath_redirect {
	union ib_gid gid;		/* zero if only the LID is known */
	u16 lid;			/* the only one to use, or 0 */
	u16 pkey;			/* never 0 */
	u32 qpn;			/* of the CM there, or 0 */
};

/* Where an endpoint is, seen from one port. */
struct mpath_addrs {
	union ib_mpath_address dest;
	union ib_mpath_address source;
	union ib_gid gid;		/* zero until an address has been resolved */
	u16 pkey;
	struct mpath_redirect redirect;
};

/* Whether a path passes packets of its port's MTU. */
enum mpath_mtu_check { MPATH_MTU_UNKNOWN, MPATH_MTU_FULL, MPATH_MTU_NARROW };

/* What a path query learnt from the SA, or from the routing table. */
struct mpath_result {
	struct mpath_map *map;		/* that the routes point into, or NULL */
	u64 target_guid;		/* of its adapter; 0 if unknown */
	u64 target_card;
	u16 tos;
	u8 lmc;
	struct mpath_addrs addrs;
	int trace_error;		/* -EINPROGRESS if another result will follow */
	enum mpath_mtu_check mtu_check;
	bool mtus_checked;		/* against the way back */
	unsigned int nr;
	struct {
		struct sa_path_rec record;
		struct mpath_route route;
		int mbps;
	} paths[];
};

/* Each leads to the next. The worker leaves the first and last, the work item the others. */
enum mpath_query_state {
	MPATH_QUERY_IDLE,
	MPATH_QUERY_RESOLVING,
	MPATH_QUERY_ASKING,
	MPATH_QUERY_TRACING,
	MPATH_QUERY_DONE,
};

/* Each outranks those before. */
enum mpath_query_kind {
	MPATH_QUERY_NONE,
	MPATH_QUERY_ROUTINE,		/* the cache should serve it */
	MPATH_QUERY_FRESH,
};

/* One pair's path query. Its work item owns it from its start until it is done. */
struct mpath_query {
	struct work_struct work;
	enum mpath_query_state state;	/* becomes DONE under the group's lock */
	bool stop;			/* the worker sets this meanwhile ... */
	struct mpath_result *result;	/* ... and takes this, with xchg() */

	enum mpath_query_kind kind;
	struct mpath_addrs addrs;
	unsigned long began;
	u64 not_before;
	u8 trace;			/* these three are the settings */
	u16 tos;
	u16 sl;
	bool urgent;			/* the pair has no path yet */
	bool early;			/* hand over the path records before tracing */
	bool listed;			/* the worker has taken those ... */
	unsigned long listed_at;	/* ... since then; both are its own */
	int error;
	struct mpath_map *map;		/* all that it read */
};

struct mpath_outage {
	bool seen_up;
	bool on;
	unsigned long since;
};

/* One local port and one endpoint. */
struct mpath_pair {
	struct list_head entry;
	struct ib_mpath_group *group;
	struct mpath_port *port;
	struct mpath_endpoint *endpoint;
	struct mpath_addrs addrs;
	char to[64];			/* the endpoint, for printing */
	char name[IB_DEVICE_NAME_MAX + 80];	/* the port and that */
	struct list_head paths;
	bool wanted;
	int port_changes;		/* that the last query saw */
	int port_refreshes;

	/* conn/redirect.c keeps these. */
	unsigned int redirects;
	bool astray;			/* nothing has worked where it was sent ... */
	unsigned long astray_since;	/* ... since then */

	struct mpath_query query;
	enum mpath_query_kind next_query;
	bool outdated;			/* the group is unsettled until that has ended */

	/* What queries have found. */
	bool queried;			/* the plan may use it, though its routes may be to come */
	int error;
	int trace_error;
	struct mpath_map *map;		/* that the routes point into */
	struct mpath_map *last_map;	/* keeps even a failed query's answers in the cache */
	u64 target_guid;
	u64 target_card;
	u8 lmc;
	bool narrow;			/* it is used only for want of another */
	bool answers_pings;

	/* Lanes that left a path which was back at once. The watchdog reads the count too. */
	unsigned int needless;
	unsigned long needless_at;

	/* What made one of its paths too slow to use, if anything; plan/hotspot.c keeps these. */
	struct ib_mpath_why suspect;
	unsigned long suspect_until;

	/* For the event log; plan/history.c keeps these. */
	bool new_map;
	struct mpath_outage port_outage;
	struct mpath_outage endpoint_outage;
};

enum mpath_health {
	MPATH_UP,
	MPATH_HELD,			/* works again; may be an alternate, not yet a primary */
	MPATH_DOWN,
};

/* What all groups have seen of one path. Any of them reads these, and writes the first three. */
struct mpath_shared_path {
	atomic_t carriers;		/* groups that have an active lane on it */
	atomic_t answers;		/* to pings */
	unsigned int heard;		/* it changes whenever a lane there is heard */
	unsigned int doubts;		/* times that a lane's silence there was news */
};

struct mpath_path {
	struct list_head entry;
	struct list_head group_entry;
	struct mpath_pair *pair;
	struct mpath_shared_path *shared;
	u16 slid;
	u16 dlid;
	u16 pkey_index;
	u16 tos;			/* on Ethernet; or IB_MPATH_AUTO_CLASS */
	struct sa_path_rec record;
	struct mpath_route route;
	int mbps;
	bool listed;			/* in the SA's last answer */

	/* Higher folders keep these. */
	unsigned int users;		/* lanes, and the plan */
	u64 bytes;			/* that lanes have moved on it */
	bool carries_io;		/* an active lane takes it, as of this run of the worker */
	bool has_late_lane;		/* or a suspect one, for whose sake it is pinged */
	bool hot;			/* it crosses what made a lane slow ... */
	bool crawls;			/* ... or far too slow to use */
	unsigned long hot_until;

	enum mpath_health health;	/* the watchdog reads this too */
	unsigned int flaps;
	unsigned long since;		/* its health last changed */
	bool left;			/* it is down because a lane left it for its silence */
	bool counted;			/* among the shared path's carriers */

	struct ib_mad_send_buf *ping;	/* in flight ... */
	int ping_result;		/* ... while this is -EINPROGRESS; under the group's lock */
	u32 ping_ms;			/* its timeout */
	u64 ping_sent;			/* by ktime_get_ns(), as is the next */
	u64 ping_since;			/* any group's ping will do that was sent from then on */
	struct list_head waiter;	/* for such a one; under shared.c's lock */
	unsigned long ping_due;
	bool ping_wanted;
	bool in_sweep;
};

#define to_paths(ptr) container_of(ptr, struct mpath_paths, group)
#define mpath_for_each_endpoint(endpoint, group) \
	list_for_each_entry(endpoint, &to_paths(group)->endpoints, entry)
#define mpath_for_each_pair(pair, group) list_for_each_entry(pair, &to_paths(group)->pairs, entry)
#define mpath_for_each_path(path, group) \
	list_for_each_entry(path, &to_paths(group)->paths, group_entry)

static inline bool mpath_same_address(const union ib_mpath_address *a,
				      const union ib_mpath_address *b)
{
	return !memcmp(a, b, sizeof(*a));
}

static inline bool mpath_by_ip(const struct mpath_pair *pair)
{
	return ib_mpath_by_ip(&pair->endpoint->given);
}

static inline bool mpath_pair_redirected(const struct mpath_pair *pair)
{
	return pair->addrs.redirect.pkey;
}

/* Endpoints that differ only in partition or service may be one and the same to the target. */
static inline bool mpath_same_ports(const struct mpath_pair *a, const struct mpath_pair *b)
{
	return a->port == b->port && !memcmp(&a->addrs.gid, &b->addrs.gid, sizeof(a->addrs.gid));
}

/* RoCE or iWARP. It has no LIDs, route or alternate, and only a login shows whether it works. */
static inline bool mpath_on_ethernet(const struct mpath_path *path)
{
	return !mpath_port_is_ib(path->pair->port);
}

/* It leaves the subnet, so its LIDs mean nothing to the target. */
static inline bool mpath_path_routed(const struct mpath_path *path)
{
	return !mpath_on_ethernet(path) &&
	       path->record.sgid.global.subnet_prefix != path->record.dgid.global.subnet_prefix;
}

/* Of the target's port; 0 on Ethernet. */
static inline u64 mpath_path_guid(const struct mpath_path *path)
{
	return mpath_on_ethernet(path) ? 0 : be64_to_cpu(path->record.dgid.global.interface_id);
}

static inline bool mpath_path_offered(const struct mpath_path *path)
{
	return path->listed && path->pair->wanted && mpath_port_up(path->pair->port);
}

static inline bool mpath_pair_has_paths(const struct mpath_pair *pair)
{
	const struct mpath_path *path;

	list_for_each_entry(path, &pair->paths, entry)
		if (mpath_path_offered(path))
			return true;
	return false;
}

/* A pair may keep its paths after a query has failed. */
static inline bool mpath_pair_reaches(const struct mpath_pair *pair)
{
	return !pair->error && mpath_pair_has_paths(pair);
}

/* Breaks ties, so that hosts do not all choose alike. */
static inline u32 mpath_path_hash(const struct mpath_path *path)
{
	u64 guid = path->pair->port->guid;

	return jhash_3words(path->slid << 16 | path->dlid, guid, guid >> 32, 0);
}

/* local.c */
extern struct notifier_block mpath_netdev_notifier;

void mpath_port_follow(struct mpath_port *port);
void mpath_port_unfollow(struct mpath_port *port);
void mpath_port_follow_guid(struct mpath_port *port);
void mpath_port_doubt_state(struct mpath_port *port);
bool mpath_port_state_usable(const struct mpath_port *port, enum ib_port_state state);

/* resolve.c */
int mpath_resolve(struct mpath_pair *pair, struct mpath_addrs *addrs);

/* mtu.c */
enum mpath_mtu_check mpath_check_mtu(const struct mpath_addrs *addrs, enum ib_mtu mtu);

/* query.c */
void mpath_query_paths(struct work_struct *work);
bool mpath_record_usable(const struct sa_path_rec *record, const struct sa_path_rec *want, u16 lid,
			 u8 lmc);
__be64 mpath_service_id(const struct mpath_endpoint *endpoint, const union ib_mpath_address *dest);
void mpath_result_free(struct mpath_result *result);

/* pair.c */
void mpath_paths_init(struct ib_mpath_group *group, size_t pair_size);
bool mpath_pairs_update(struct ib_mpath_group *group, bool has_lanes, bool need_routes);
void mpath_pair_redirect(struct mpath_pair *pair, const struct mpath_redirect *to);
void mpath_pairs_prune(struct ib_mpath_group *group);
void mpath_queries_hasten(struct ib_mpath_group *group);
void mpath_queries_repeat(struct ib_mpath_group *group);

/* cards.c */
bool mpath_same_devices(const struct mpath_pair *a, const struct mpath_pair *b);
bool mpath_same_cards(const struct mpath_pair *a, const struct mpath_pair *b);
void mpath_path_parts(const struct mpath_path *path, struct mpath_parts *parts);

/* shared.c */
int mpath_shared_join(struct mpath_path *path);
void mpath_shared_leave(struct mpath_path *path);
void mpath_shared_count(struct mpath_path *path);
bool mpath_shared_doubt(const struct mpath_path *path);
u64 mpath_shared_trouble_began(const struct mpath_path *path);
int mpath_shared_ping_result(struct mpath_path *path, u32 timeout_ms);
void mpath_shared_ping_over(struct mpath_path *path, int result);
bool mpath_shared_ping_awaited(const struct mpath_path *path);

/* health.c */
extern const char *const mpath_health_names[];

void mpath_health_update(struct ib_mpath_group *group);
void mpath_health_blame(struct mpath_path *path, bool left);
void mpath_health_proven(struct mpath_path *path);
void mpath_health_ping(struct mpath_path *path);
void mpath_health_sweep(struct ib_mpath_group *group, const struct mpath_path *troubled);
unsigned int mpath_health_count(struct ib_mpath_group *group, enum mpath_health health);
bool mpath_health_all_down(struct ib_mpath_group *group);
bool mpath_health_releasing(struct ib_mpath_group *group);
bool mpath_health_sweeping(struct ib_mpath_group *group);
void mpath_ping_sent(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc);
void mpath_ping_received(struct ib_mad_agent *agent, struct ib_mad_send_buf *msg,
			 struct ib_mad_recv_wc *wc);

#endif /* MPATH_PATH_H */
