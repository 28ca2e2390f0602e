/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ISER_SESSION_H
#define ISER_SESSION_H

#include <linux/jhash.h>

#include "mpath_iser.h"

struct iser_peers {
	u64 peer[IB_MPATH_MAX_ENDPOINTS];
	unsigned int nr;
};

/* A session that a target may have. One that a lane has claimed is that lane's alone. */
struct iser_session {
	struct list_head entry;		/* these two under the list's mutex */
	bool claimed;
	char label[sizeof_field(struct ib_mpath_endpoint, label)];
	u8 isid[6];
	u16 tsih;			/* 0 if the target is not known to have it */
	bool on_lio;
	bool takes_envoys;		/* its target is known to, or the admin vouches for it */
	u64 peer;
	bool has_namesake;		/* another peer may have a session with this ISID */

	/* Once its lane is dead. */
	struct ib_mpath_proof *proof;
	unsigned long held_until;	/* its writes in doubt have their timed hold */
	bool held;
	bool shunned;			/* it died in task management: LIO may never close it */
	bool allowed;			/* an envoy may reinstate it ... */
	u64 allowed_at;			/* ... at this peer ... */
	unsigned long allowed_until;	/* ... until then */
	bool blind;			/* though it was not found there, so that proves nothing */
	struct iser_peers busy;		/* with it, perhaps; always under the list's mutex */
	bool loses_refusals;		/* the target has hung up on a question ... */
	unsigned int unanswered;	/* ... and on this many in a row */
	struct iser_peers strangers;	/* they do not have it */
};

/* Stands for the initiator's name, the target's, and the portal group. */
static inline u32 iser_realm(const struct iser_lane *iser)
{
	const char *names = iser->session->label;

	return jhash(names, strlen(names), iser->terms.portal_group);
}

struct iser_session *iser_session_begin(const struct ib_mpath_lane *lane, const u64 *wanted);
int iser_isid_vacancy(const struct ib_mpath_lane *lane, u64 isid);
struct iser_session *iser_session_claim(const struct ib_mpath_lane *envoy);
void iser_session_logged_in(struct iser_session *session, const struct iser_lane *iser, u16 tsih,
			    struct ib_mpath_proof *proof);
bool iser_session_busy_at(const struct iser_session *session, u64 peer);
void iser_session_allow(struct iser_session *session, u64 peer, unsigned long lasts, bool blind);
bool iser_session_may_reinstate(const struct iser_session *session, u64 peer);
bool iser_session_not_at(struct iser_session *session, u64 peer);
void iser_sessions_busy(struct ib_mpath_lane *envoy);
void iser_session_release(struct iser_session *session, unsigned long doubt);
unsigned long iser_envoy_due(struct ib_mpath_lane *carrier);
void iser_sessions_exit(void);

#endif /* ISER_SESSION_H */
