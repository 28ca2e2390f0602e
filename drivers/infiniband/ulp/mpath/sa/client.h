/* SPDX-License-Identifier: GPL-2.0-only */
/* One port's queries. Times are in microseconds. */
#ifndef MPATH_SA_CLIENT_H
#define MPATH_SA_CLIENT_H

#include <linux/limits.h>
#include <linux/time64.h>

#include "cache.h"

#define MPATH_SA_IN_FLIGHT	4
#define MPATH_SA_TRIES		4
#define MPATH_SA_REDIRECTS	4	/* in a row */
#define MPATH_SA_DORMANT_US	(60 * USEC_PER_SEC)
#define MPATH_SA_NEVER		U64_MAX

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

#endif /* MPATH_SA_CLIENT_H */
