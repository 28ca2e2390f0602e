/* SPDX-License-Identifier: GPL-2.0-only */
/* The pure part: the cache, a port's queries and its watch for change. Times are microseconds. */
#ifndef MPATH_SA_CLIENT_H
#define MPATH_SA_CLIENT_H

#include <linux/limits.h>
#include <linux/list.h>
#include <linux/string.h>
#include <linux/time64.h>
#include <rdma/ib_mad.h>

#define MPATH_SA_IN_FLIGHT	4
#define MPATH_SA_TRIES		4
#define MPATH_SA_REDIRECTS	4	/* in a row */
#define MPATH_SA_DORMANT_US	(60 * USEC_PER_SEC)
#define MPATH_SA_NEVER		U64_MAX

/* Compared as bytes, so it has no padding. */
struct mpath_sa_query {
	u64 scope;			/* who gets the same answer: one port, or a subnet */
	ib_sa_comp_mask mask;
	u16 attribute;
	u16 size;			/* the least that a record of the answer may have */
	u8 record[64];
	u32 if_routed;			/* a switch's LID: ask only while it is routed */
};

struct mpath_sa_table {
	void *records;
	unsigned int stride;
	unsigned int nr;
};

/* Whether idle checks ask again, and in which turn. */
enum mpath_sa_watch {
	MPATH_SA_UNWATCHED,
	MPATH_SA_WATCH_ROUTES,
	MPATH_SA_WATCH_OTHER,
};

/* What the SA said, if only a refusal. Its holders read the table without a lock. */
struct mpath_sa_answer {
	struct list_head entry;		/* in the cache, until the SA says something else */
	unsigned int holders;
	struct mpath_sa_query query;
	u64 asked;			/* it was true at some time after this; in microseconds */
	u64 checked;
	enum mpath_sa_watch watch;
	int error;
	u32 digest;
	struct mpath_sa_table table;
};

static inline bool mpath_sa_same_query(const struct mpath_sa_query *a,
				       const struct mpath_sa_query *b)
{
	return !memcmp(a, b, sizeof(*a));
}

struct mpath_sa_answer *mpath_cache_get(struct list_head *cache, const struct mpath_sa_query *query,
					u64 not_before);
struct mpath_sa_answer *mpath_cache_store(struct list_head *cache, struct mpath_sa_answer *new,
					  bool *news);
bool mpath_cache_put(struct mpath_sa_answer *answer);
const struct mpath_sa_query *mpath_cache_next_check(struct list_head *cache, u64 port, u64 subnet,
						    enum mpath_sa_watch turn, u64 now);

enum mpath_sa_counter {
	MPATH_SA_QUERIES,
	MPATH_SA_RESENDS,
	MPATH_SA_ANSWERS,
	MPATH_SA_BYTES,
	MPATH_SA_TIMEOUTS,
	MPATH_SA_BUSY,
	MPATH_SA_REDIRECTED,
	MPATH_SA_REDIRECTS_DROPPED,
	MPATH_SA_FAILURES,
	MPATH_SA_REFUSED,
	MPATH_SA_MALFORMED,
	MPATH_SA_COALESCED,
	MPATH_SA_CACHE_HITS,
	MPATH_SA_CHECKS,
	MPATH_SA_CHANGES,
	MPATH_SA_TRAPS,
	MPATH_SA_COUNTERS,
};

/* Where a ClassPortInfo sends us. */
struct mpath_sa_address {
	u8 gid[16];			/* zero for no GRH */
	u32 flow_label;
	u32 qpn;			/* 0 for none: the SM's own port is asked */
	u16 lid;			/* 0 for the SM's */
	u16 pkey;
	u8 sl;
	u8 traffic_class;
};

enum mpath_sa_rank {
	MPATH_SA_CHECK,			/* nobody waits for it, and it gets one try */
	MPATH_SA_NORMAL,
	MPATH_SA_URGENT,		/* a pair has no path yet */
};

struct mpath_sa_request {
	struct list_head entry;
	struct list_head waiters;
	struct mpath_sa_query query;
	enum {
		MPATH_SA_QUEUED,
		MPATH_SA_SENT,
		MPATH_SA_AGAIN,		/* when due; it keeps its place in flight */
		MPATH_SA_DORMANT,	/* given up; its ID stays until due: the SA may have it */
		MPATH_SA_DONE,
	} state;
	enum mpath_sa_rank rank;
	u32 tid;
	u32 timeout;			/* of the try to send */
	unsigned int tries;		/* that have failed */
	unsigned int redirects;
	bool ever_sent;
	bool obsolete;			/* the port has changed since this try left */
	u64 asked;			/* its first try left */
	u64 sent;
	u64 due;
};

struct mpath_sa_waiter {
	struct list_head entry;
	struct mpath_sa_request *request;	/* NULL once the wait is over */
	struct mpath_sa_answer *answer;		/* held, or NULL with an error */
	int error;
};

struct mpath_sa_client {
	struct list_head requests;	/* the oldest first */
	u64 *counters;
	u32 random;
	u32 next_tid;
	unsigned int window;		/* in flight and not overdue */
	u64 heard;
	u32 patience;			/* for a first try */
	u32 gap[2];			/* from the last answer to the next query; if urgent */
	u64 paused_until;
	struct mpath_sa_address redirect;
	int trouble;			/* why this query went unanswered, or 0 */
	struct mpath_sa_query unanswered;
};

void mpath_client_init(struct mpath_sa_client *client, u64 *counters, u32 seed);
u32 mpath_client_random(struct mpath_sa_client *client);
bool mpath_client_ask(struct mpath_sa_client *client, const struct mpath_sa_query *query,
		      enum mpath_sa_rank rank, struct mpath_sa_waiter *waiter,
		      struct mpath_sa_request *spare);
void mpath_client_leave(struct mpath_sa_waiter *waiter, u64 now);
void mpath_client_reset(struct mpath_sa_client *client);
bool mpath_client_idle(const struct mpath_sa_client *client);

struct mpath_sa_request *mpath_client_next(struct mpath_sa_client *client, u64 now, u64 *wake);
struct mpath_sa_request *mpath_client_reap(struct mpath_sa_client *client, u64 now);

/* Each request that mpath_client_next() returns must come to one of these. */
bool mpath_client_answered(struct mpath_sa_client *client, struct mpath_sa_request *request,
			   struct mpath_sa_answer *answer, u64 now);
void mpath_client_silence(struct mpath_sa_client *client, struct mpath_sa_request *request,
			  u64 now);
void mpath_client_busy(struct mpath_sa_client *client, struct mpath_sa_request *request, u64 now);
void mpath_client_redirected(struct mpath_sa_client *client, struct mpath_sa_request *request,
			     const struct mpath_sa_address *to, u64 now);
void mpath_client_fail(struct mpath_sa_client *client, struct mpath_sa_request *request, int error,
		       u64 now);

#define MPATH_CHECK_US (60 * USEC_PER_SEC)

/* When a port looks for changes that raise no event on it. */
struct mpath_sa_monitor {
	u64 check_due;
	unsigned int checks;		/* of cached answers */
	bool retried;			/* the last check was of an unanswered query */
	unsigned int refreshes;		/* that are owed */
	u64 refresh_due;
	u64 refreshed;
	u32 hold;			/* the least wait for the next refresh */
	unsigned int links;		/* in the subnet, if known */
};

void mpath_monitor_start(struct mpath_sa_monitor *monitor, u64 now, u32 random);
void mpath_monitor_hint(struct mpath_sa_monitor *monitor, unsigned int refreshes, u64 now,
			u32 random);
bool mpath_monitor_refresh(struct mpath_sa_monitor *monitor, u64 now, u32 random);
const struct mpath_sa_query *mpath_monitor_check(struct mpath_sa_monitor *monitor,
						 struct mpath_sa_client *client,
						 struct list_head *cache, u64 port, u64 subnet,
						 u64 now);

static inline u64 mpath_monitor_due(const struct mpath_sa_monitor *monitor)
{
	return min(monitor->check_due, monitor->refreshes ? monitor->refresh_due : MPATH_SA_NEVER);
}

#endif /* MPATH_SA_CLIENT_H */
