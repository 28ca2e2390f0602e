// SPDX-License-Identifier: GPL-2.0-only
/*
 * What to send the SA, where and when. Pure: the caller has the clock, the lock, the
 * memory and the wire.
 *
 * A slow SA has a long queue, in which a retry is only more work. So while answers are
 * slow a port has one query out, and rests after each for about as long as it took.
 * That keeps the SA busy, and shortens its queue for everybody.
 */
#include <linux/errno.h>
#include <linux/minmax.h>

#include "client.h"

#define OVERDUE_TRIES	2	/* then it may never be answered, and others go ahead */
#define QUICK_US	(20 * USEC_PER_MSEC)
#define MAX_GAP_US	(2 * USEC_PER_SEC)
#define MIN_TIMEOUT_US	USEC_PER_SEC
#define MAX_TIMEOUT_US	(16 * USEC_PER_SEC)

#define for_each_request(request, client) list_for_each_entry(request, &(client)->requests, entry)

void mpath_client_init(struct mpath_sa_client *client, u64 *counters, u32 seed)
{
	*client = (struct mpath_sa_client){ .random = seed, .next_tid = seed, .window = 1 };
	client->counters = counters;
	INIT_LIST_HEAD(&client->requests);
}

/* Good enough to keep hosts that saw one event from asking in step. */
u32 mpath_client_random(struct mpath_sa_client *client)
{
	client->random = client->random * 1664525 + 1013904223;
	return client->random ^ client->random >> 16;
}

/* From @us to half as much again. */
static u32 jittered(struct mpath_sa_client *client, u32 us)
{
	return us + mpath_client_random(client) % (us / 2 + 1);
}

static struct mpath_sa_request *find(struct mpath_sa_client *client,
				     const struct mpath_sa_query *query)
{
	struct mpath_sa_request *request;

	for_each_request(request, client)
		if (request->state != MPATH_SA_DONE && mpath_sa_same_query(&request->query, query))
			return request;
	return NULL;
}

/* Joins an equal request if there is one. Says whether it has kept @spare instead. */
bool mpath_client_ask(struct mpath_sa_client *client, const struct mpath_sa_query *query,
		      enum mpath_sa_rank rank, struct mpath_sa_waiter *waiter,
		      struct mpath_sa_request *spare)
{
	struct mpath_sa_request *request = find(client, query);

	if (!request) {
		request = spare;
		*request = (struct mpath_sa_request){ .query = *query, .tid = client->next_tid++ };
		INIT_LIST_HEAD(&request->waiters);
		list_add_tail(&request->entry, &client->requests);
	} else if (request->state == MPATH_SA_DORMANT) {
		/* The backoff goes on from near where it ended. */
		request->tries = min_t(unsigned int, request->tries, MPATH_SA_TRIES - 2);
		request->state = MPATH_SA_QUEUED;
		request->rank = rank;
	} else {
		client->counters[MPATH_SA_COALESCED]++;
	}

	request->rank = max(request->rank, rank);
	if (waiter) {
		*waiter = (struct mpath_sa_waiter){ .request = request };
		list_add_tail(&waiter->entry, &request->waiters);
	}
	return request == spare;
}

static void shelve(struct mpath_sa_request *request, u64 now)
{
	request->state = request->ever_sent ? MPATH_SA_DORMANT : MPATH_SA_DONE;
	request->due = now + MPATH_SA_DORMANT_US;
	request->redirects = 0;
}

/* A try that has left runs its course, so whoever asks next can still have its answer. */
void mpath_client_leave(struct mpath_sa_waiter *waiter, u64 now)
{
	struct mpath_sa_request *request = waiter->request;

	if (!request)
		return;
	list_del(&waiter->entry);
	waiter->request = NULL;
	waiter->error = -ECANCELED;
	if (list_empty(&request->waiters) && request->state != MPATH_SA_SENT)
		shelve(request, now);
}

/* There may be another SA now. The caller should cut short the tries in flight. */
void mpath_client_reset(struct mpath_sa_client *client)
{
	struct mpath_sa_request *request;

	memset(&client->redirect, 0, sizeof(client->redirect));
	client->window = 1;
	client->patience = 0;
	memset(client->gap, 0, sizeof(client->gap));
	client->paused_until = 0;
	client->trouble = 0;
	for_each_request(request, client) {
		request->tries = 0;
		request->obsolete = request->state == MPATH_SA_SENT;
		if (request->state == MPATH_SA_AGAIN)
			request->state = MPATH_SA_QUEUED;
	}
}

bool mpath_client_idle(const struct mpath_sa_client *client)
{
	const struct mpath_sa_request *request;

	for_each_request(request, client)
		if (request->state != MPATH_SA_DORMANT && request->state != MPATH_SA_DONE)
			return false;
	return true;
}

static struct mpath_sa_request *launch(struct mpath_sa_client *client,
				       struct mpath_sa_request *request, u64 now)
{
	u32 base = max_t(u32, client->patience, MIN_TIMEOUT_US);

	client->counters[request->ever_sent ? MPATH_SA_RESENDS : MPATH_SA_QUERIES]++;
	if (!request->ever_sent)
		request->asked = now;
	request->ever_sent = true;
	request->obsolete = false;
	request->sent = now;
	request->state = MPATH_SA_SENT;
	request->timeout = jittered(client, min_t(u32, base << request->tries, MAX_TIMEOUT_US));
	return request;
}

/* Returns a request to send now. If there is none, *@wake is when to call again unprompted. */
struct mpath_sa_request *mpath_client_next(struct mpath_sa_client *client, u64 now, u64 *wake)
{
	unsigned int flying = 0, recent = 0, urgent_recent = 0;
	struct mpath_sa_request *request, *best = NULL;
	bool urgent;
	u64 due;

	*wake = MPATH_SA_NEVER;
	for_each_request(request, client) {
		if (request->state == MPATH_SA_AGAIN && request->due <= now)
			return launch(client, request, now);
		if (request->state == MPATH_SA_AGAIN || request->state == MPATH_SA_DORMANT)
			*wake = min(*wake, request->due);
		if (request->state == MPATH_SA_QUEUED && (!best || request->rank > best->rank))
			best = request;
		if (request->state != MPATH_SA_SENT && request->state != MPATH_SA_AGAIN)
			continue;
		flying++;
		if (request->tries >= OVERDUE_TRIES)
			continue;
		recent++;
		urgent_recent += request->rank == MPATH_SA_URGENT;
	}
	if (!best)
		return NULL;

	/* Some SAs drop queries for routes in silence. Those must never hold up a first lane. */
	urgent = best->rank == MPATH_SA_URGENT;
	if (flying >= MPATH_SA_IN_FLIGHT - !urgent ||
	    (urgent ? urgent_recent : recent) >= client->window)
		return NULL;
	due = max(client->paused_until, client->heard + client->gap[urgent]);
	if (due <= now)
		return launch(client, best, now);
	*wake = min(*wake, due);
	return NULL;
}

/* Returns a request for the caller to free, or NULL. */
struct mpath_sa_request *mpath_client_reap(struct mpath_sa_client *client, u64 now)
{
	struct mpath_sa_request *request;

	for_each_request(request, client) {
		if (request->state == MPATH_SA_DONE ||
		    (request->state == MPATH_SA_DORMANT && request->due <= now)) {
			list_del(&request->entry);
			return request;
		}
	}
	return NULL;
}

static void end_waits(struct mpath_sa_request *request, struct mpath_sa_answer *answer, int error)
{
	struct mpath_sa_waiter *waiter;

	list_for_each_entry(waiter, &request->waiters, entry) {
		waiter->request = NULL;
		waiter->answer = answer;
		waiter->error = error;
		if (answer)
			answer->holders++;
	}
	INIT_LIST_HEAD(&request->waiters);
}

static void set_pace(struct mpath_sa_client *client, u32 delay)
{
	client->patience = 3 * delay;
	if (delay < QUICK_US) {
		client->window = min_t(unsigned int, client->window + 1, MPATH_SA_IN_FLIGHT);
		delay = 0;
	} else {
		client->window = 1;
	}
	client->gap[true] = jittered(client, min_t(u32, delay, MAX_GAP_US));
	/* That leaves the SA to other hosts' first lanes. */
	client->gap[false] = jittered(client, min_t(u32, 8 * delay, MAX_GAP_US));
}

/* Says whether this ends a silence, during which anything may have changed. */
bool mpath_client_answered(struct mpath_sa_client *client, struct mpath_sa_request *request,
			   struct mpath_sa_answer *answer, u64 now)
{
	bool back = client->trouble && mpath_sa_same_query(&client->unanswered, &request->query);

	client->counters[MPATH_SA_ANSWERS]++;
	client->heard = now;
	set_pace(client, min_t(u64, now - request->sent, MAX_TIMEOUT_US));
	if (back)
		client->trouble = 0;
	end_waits(request, answer, 0);
	request->state = MPATH_SA_DONE;
	return back;
}

void mpath_client_fail(struct mpath_sa_client *client, struct mpath_sa_request *request, int error,
		       u64 now)
{
	client->counters[MPATH_SA_FAILURES]++;
	end_waits(request, NULL, error);
	shelve(request, now);
}

static void give_up(struct mpath_sa_client *client, struct mpath_sa_request *request, int error,
		    u64 now)
{
	client->trouble = error;
	client->unanswered = request->query;
	mpath_client_fail(client, request, error, now);
}

static void try_again(struct mpath_sa_client *client, struct mpath_sa_request *request, int error,
		      u64 now, u64 due)
{
	client->window = 1;
	request->redirects = 0;
	if (++request->tries == MPATH_SA_TRIES || request->rank == MPATH_SA_CHECK) {
		give_up(client, request, error, now);
	} else if (list_empty(&request->waiters)) {
		shelve(request, now);
	} else {
		request->state = MPATH_SA_AGAIN;
		request->due = due;
	}
}

/* What became of a try to the former SA says nothing of the present one. */
static bool start_over(struct mpath_sa_request *request, u64 now)
{
	if (!request->obsolete)
		return false;
	if (list_empty(&request->waiters))
		shelve(request, now);
	else
		request->state = MPATH_SA_QUEUED;
	return true;
}

static void drop_redirect(struct mpath_sa_client *client)
{
	client->counters[MPATH_SA_REDIRECTS_DROPPED] += !!client->redirect.qpn;
	memset(&client->redirect, 0, sizeof(client->redirect));
}

void mpath_client_silence(struct mpath_sa_client *client, struct mpath_sa_request *request, u64 now)
{
	struct mpath_sa_request *other;

	if (start_over(request, now))
		return;
	client->counters[MPATH_SA_TIMEOUTS]++;
	if (client->heard <= request->sent)
		drop_redirect(client);
	try_again(client, request, -ETIMEDOUT, now, now);

	/* The SA has gone, and the queue need not find that out a few at a time. */
	if (request->tries == MPATH_SA_TRIES && client->heard <= request->sent)
		for_each_request(other, client)
			if (other->state == MPATH_SA_QUEUED && other->rank <= request->rank)
				mpath_client_fail(client, other, -ETIMEDOUT, now);
}

/* The whole port pauses, for as long as this try would have waited. */
void mpath_client_busy(struct mpath_sa_client *client, struct mpath_sa_request *request, u64 now)
{
	if (start_over(request, now))
		return;
	client->counters[MPATH_SA_BUSY]++;
	client->heard = now;
	client->paused_until = max(client->paused_until, now + request->timeout);
	try_again(client, request, -EBUSY, now, now + request->timeout);
}

/* @to is NULL if we cannot send there. */
void mpath_client_redirected(struct mpath_sa_client *client, struct mpath_sa_request *request,
			     const struct mpath_sa_address *to, u64 now)
{
	if (start_over(request, now))
		return;
	client->counters[MPATH_SA_REDIRECTED]++;
	client->heard = now;
	if (!to || ++request->redirects > MPATH_SA_REDIRECTS) {
		drop_redirect(client);
		give_up(client, request, -EMLINK, now);
		return;
	}
	client->redirect = *to;
	request->state = MPATH_SA_AGAIN;
	request->due = now;
}
