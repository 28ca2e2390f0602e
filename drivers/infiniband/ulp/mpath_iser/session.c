// SPDX-License-Identifier: GPL-2.0-only
/*
 * The sessions that targets may have of ours. LIO never pings an iSER session, so one
 * whose lane has died stays on this list, across a disconnect too, until an envoy has
 * dealt with it or a new lane has taken over its ISID.
 */
#include <linux/jhash.h>

#include "session.h"

#define ISID_RANDOM	0x80		/* its format; open-iscsi uses another */
#define ISID_STEM	5		/* bytes; the last tells a pair's sessions apart */
#define MAX_SESSIONS	4096
#define NEVER		MAX_JIFFY_OFFSET

static LIST_HEAD(sessions);		/* the oldest first */
static DEFINE_MUTEX(sessions_mutex);
static unsigned int nr_sessions;

/* Returns its place, or the number of peers. */
static unsigned int find_peer(const struct iser_peers *peers, u64 peer)
{
	unsigned int i = 0;

	while (i < peers->nr && peers->peer[i] != peer)
		i++;
	return i;
}

static bool has_peer(const struct iser_peers *peers, u64 peer)
{
	return find_peer(peers, peer) < peers->nr;
}

/* Returns false if there is no room. */
static bool add_peer(struct iser_peers *peers, u64 peer)
{
	if (peers->nr == ARRAY_SIZE(peers->peer))
		return false;
	peers->peer[peers->nr] = peer;
	WRITE_ONCE(peers->nr, peers->nr + 1);
	return true;
}

static void remove_peer(struct iser_peers *peers, u64 peer)
{
	unsigned int i = find_peer(peers, peer);

	if (i < peers->nr)
		peers->peer[i] = peers->peer[--peers->nr];
}

static void forget(struct iser_session *session)
{
	list_del(&session->entry);
	nr_sessions--;
	ib_mpath_proof_put(session->proof);
	kfree(session);
}

/* Reinstating it would hold up all logins until its writes had ended, and prove nothing. */
static unsigned long hold_left(const struct iser_session *session)
{
	unsigned long now = jiffies;

	return session->held && time_before(now, session->held_until) ? session->held_until - now :
									0;
}

static bool expendable(const struct iser_session *session)
{
	return !session->claimed && !session->shunned && !ib_mpath_proof_wanted(session->proof) &&
	       !hold_left(session);
}

/* A target that denies a session may yet have its writes, so its ISID stays taken for the hold. */
static void forget_the_gone(void)
{
	struct iser_session *session, *next;

	list_for_each_entry_safe(session, next, &sessions, entry)
		if (expendable(session) && !session->tsih)
			forget(session);
}

/* By the latest login there. An envoy asks for a connection that the session does not allow. */
static bool bars_envoys(const struct ib_mpath_lane *lane)
{
	struct iser_session *session;

	list_for_each_entry_reverse(session, &sessions, entry)
		if (session->peer == lane->peer && !strcmp(session->label, lane->endpoint->label))
			return !session->takes_envoys;
	return false;
}

/* And an envoy could ask for it there. */
static bool might_be_at(const struct iser_session *session, const struct ib_mpath_lane *lane)
{
	return session->tsih && session->takes_envoys &&
	       !has_peer(&session->strangers, lane->peer) &&
	       !strcmp(session->label, lane->endpoint->label) && !bars_envoys(lane);
}

/* A login from this lane with its ISID would not end it. */
static bool out_of_reach(const struct iser_session *session, const struct ib_mpath_lane *lane)
{
	return session->tsih && session->peer != lane->peer;
}

static void forget_replaced(const struct iser_session *new, const struct ib_mpath_lane *lane)
{
	struct iser_session *session, *next;

	list_for_each_entry_safe(session, next, &sessions, entry)
		if (expendable(session) && (nr_sessions >= MAX_SESSIONS ||
					    (!memcmp(session->isid, new->isid, sizeof(new->isid)) &&
					     !out_of_reach(session, lane))))
			forget(session);
}

/*
 * Returns 0 once the fence has done with the ISID's sessions, and envoys with those that
 * this peer may have; -EPERM if that will never be; or else -EBUSY.
 */
static int vacancy(const struct ib_mpath_lane *lane, u64 isid, bool *has_namesake)
{
	struct iser_session *session;
	int err = 0;

	*has_namesake = false;
	list_for_each_entry(session, &sessions, entry) {
		if (get_unaligned_be48(session->isid) != isid)
			continue;
		if (!session->claimed && session->shunned)
			return -EPERM;
		if (!expendable(session) ||
		    (out_of_reach(session, lane) && might_be_at(session, lane)))
			err = -EBUSY;
		*has_namesake |= out_of_reach(session, lane);
	}
	return err;
}

int iser_isid_vacancy(const struct ib_mpath_lane *lane, u64 isid)
{
	bool has_namesake;
	int err;

	mutex_lock(&sessions_mutex);
	err = vacancy(lane, isid, &has_namesake);
	mutex_unlock(&sessions_mutex);
	return err;
}

/* A registration belongs to an ISID, which so has to outlive its ports. */
static bool inherit_isid(struct iser_session *new, const struct ib_mpath_lane *lane, u64 isid)
{
	bool has_namesake;

	if (vacancy(lane, isid, &has_namesake))
		return false;
	put_unaligned_be48(isid, new->isid);
	new->has_namesake = has_namesake;
	return true;
}

/*
 * The same between the same two ports, so that a login clears what a crash left; and
 * different for each peer, so that an HA partner has no session to mistake for this one.
 */
static bool choose_isid(struct iser_session *new, const struct ib_mpath_lane *lane)
{
	u64 ends[] = { be64_to_cpu(lane->sgid.global.interface_id), lane->peer };
	DECLARE_BITMAP(taken, U8_MAX + 1) = {};
	struct iser_session *session;
	unsigned int number;

	new->isid[0] = ISID_RANDOM;
	put_unaligned_be32(jhash(ends, sizeof(ends), jhash(new->label, strlen(new->label), 0)),
			   new->isid + 1);
	list_for_each_entry(session, &sessions, entry)
		if (!memcmp(session->isid, new->isid, ISID_STEM) &&
		    (!expendable(session) || out_of_reach(session, lane)))
			__set_bit(session->isid[ISID_STEM], taken);
	number = find_first_zero_bit(taken, U8_MAX + 1);
	new->isid[ISID_STEM] = number;
	return number <= U8_MAX;
}

/*
 * For a lane that is about to log in, with the @wanted ISID if there is one and it is
 * vacant. Returns a claimed session, or an error pointer.
 */
struct iser_session *iser_session_begin(const struct ib_mpath_lane *lane, const u64 *wanted)
{
	struct iser_session *session = kzalloc(sizeof(*session), GFP_KERNEL);
	bool chosen;

	if (!session)
		return ERR_PTR(-ENOMEM);
	session->claimed = true;
	strscpy(session->label, lane->endpoint->label, sizeof(session->label));

	mutex_lock(&sessions_mutex);
	chosen = (wanted && inherit_isid(session, lane, *wanted)) || choose_isid(session, lane);
	if (chosen) {
		forget_replaced(session, lane);
		list_add_tail(&session->entry, &sessions);
		nr_sessions++;
	}
	mutex_unlock(&sessions_mutex);
	if (chosen)
		return session;
	kfree(session);
	return ERR_PTR(-ENOSPC);
}

/* Whatever had this ISID before is gone. The session takes over @proof, which may be NULL. */
void iser_session_logged_in(struct iser_session *session, const struct iser_lane *iser, u16 tsih,
			    struct ib_mpath_proof *proof)
{
	const struct iser_target *target = iser->core->endpoint->data;

	mutex_lock(&sessions_mutex);
	ib_mpath_proof_put(session->proof);
	session->proof = proof;
	session->held = false;
	session->allowed = false;
	session->blind = false;
	session->busy.nr = 0;
	session->strangers.nr = 0;
	session->peer = iser->core->peer;
	session->tsih = tsih;
	session->on_lio = iser_traits(&iser->terms)->reinstates;
	session->takes_envoys = session->on_lio || target->reinstates > 0;
	mutex_unlock(&sessions_mutex);
}

bool iser_session_busy_at(const struct iser_session *session, u64 peer)
{
	bool busy;

	mutex_lock(&sessions_mutex);
	busy = has_peer(&session->busy, peer);
	mutex_unlock(&sessions_mutex);
	return busy;
}

void iser_session_allow(struct iser_session *session, u64 peer, unsigned long lasts, bool blind)
{
	session->allowed = true;
	session->allowed_at = peer;
	session->allowed_until = jiffies + lasts;
	session->blind |= blind;
}

static bool allowed_now(const struct iser_session *session)
{
	return session->allowed && time_before(jiffies, session->allowed_until);
}

/* Only on the heels of the answer, and where it came from. Anywhere else, an envoy asks. */
bool iser_session_may_reinstate(const struct iser_session *session, u64 peer)
{
	return allowed_now(session) && session->allowed_at == peer;
}

/*
 * A session never comes back, so no peer is asked twice. Returns false if another
 * peer has been busy with it: each speaks only for itself.
 */
bool iser_session_not_at(struct iser_session *session, u64 peer)
{
	bool clear;

	mutex_lock(&sessions_mutex);
	remove_peer(&session->busy, peer);
	clear = !session->busy.nr;
	if (clear && (peer == session->peer || (session->allowed && peer == session->allowed_at)))
		session->tsih = 0;
	else if (!add_peer(&session->strangers, peer))
		session->tsih = 0;
	mutex_unlock(&sessions_mutex);
	return clear;
}

/* While one reinstatement waits, no other session can be asked about, and any may be stuck too. */
void iser_sessions_busy(struct ib_mpath_lane *envoy)
{
	struct iser_session *session;

	mutex_lock(&sessions_mutex);
	list_for_each_entry(session, &sessions, entry) {
		if (has_peer(&session->busy, envoy->peer) || session->shunned ||
		    !ib_mpath_proof_wanted(session->proof) || !might_be_at(session, envoy))
			continue;
		add_peer(&session->busy, envoy->peer);
		ib_mpath_proof_report(session->proof, envoy, IB_MPATH_BUSY);
	}
	mutex_unlock(&sessions_mutex);
}

/* @doubt is for how many jiffies its writes are held. */
void iser_session_release(struct iser_session *session, unsigned long doubt)
{
	mutex_lock(&sessions_mutex);
	session->claimed = false;
	if (doubt) {
		session->held = true;
		session->held_until = jiffies + doubt;
	}
	forget_the_gone();
	mutex_unlock(&sessions_mutex);
}

/* In how many jiffies an envoy to this lane's peer would have business with the session. */
static unsigned long due(const struct iser_session *session, const struct ib_mpath_lane *lane)
{
	if (session->claimed || session->shunned || !might_be_at(session, lane))
		return NEVER;
	if (allowed_now(session) && session->allowed_at != lane->peer)
		return session->allowed_until - jiffies + 1;
	return ib_mpath_proof_wanted(session->proof) ? 0 : hold_left(session);
}

unsigned long iser_envoy_due(struct ib_mpath_lane *carrier)
{
	struct iser_session *session;
	unsigned long wait = NEVER;

	mutex_lock(&sessions_mutex);
	forget_the_gone();
	list_for_each_entry(session, &sessions, entry)
		wait = min(wait, due(session, carrier));
	mutex_unlock(&sessions_mutex);
	return wait;
}

static unsigned int urgency(const struct iser_session *session)
{
	return 2 * ib_mpath_proof_wanted(session->proof) + allowed_now(session);
}

/* The dead session that an envoy is to deal with, or NULL. */
struct iser_session *iser_session_claim(const struct ib_mpath_lane *envoy)
{
	struct iser_session *session, *best = NULL;

	mutex_lock(&sessions_mutex);
	list_for_each_entry(session, &sessions, entry)
		if (!due(session, envoy) && (!best || urgency(session) > urgency(best)))
			best = session;
	if (best)
		best->claimed = true;
	mutex_unlock(&sessions_mutex);
	return best;
}

void iser_sessions_exit(void)
{
	while (!list_empty(&sessions))
		forget(list_first_entry(&sessions, struct iser_session, entry));
}
