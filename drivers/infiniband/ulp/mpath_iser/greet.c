// SPDX-License-Identifier: GPL-2.0-only
/*
 * A lane's login; and the two by which envoys prove that a dead session is over.
 *
 *   this host                              the target
 *   adds a connection to the dead session  "too many": it has it, and is not closing it
 *   logs in with its ISID, to that peer    closes it, and waits for its commands
 *                                          accepts the login
 *   sends a command                        answers
 *
 * The second alone would prove nothing. An HA partner accepts it, as does another
 * portal group, and LIO passes over a session that it is closing already.
 */
#include "login.h"
#include "session.h"

#define BUSY_AFTER	(3 * HZ)
#define MAX_UNANSWERED	4		/* questions; then the answer is taken to be no */
#define MAX_UNASKED	16		/* PDUs that an envoy sits through */

static bool reinstates(const struct iser_lane *iser)
{
	return iser->core->envoy && !iser->asks;
}

static void report(struct iser_lane *iser, enum ib_mpath_finding finding)
{
	ib_mpath_proof_report(iser->session->proof, iser->core, finding);
}

/*
 * A reinstatement takes as long as the old commands do. Silence shows a busy target
 * only if the path has been seen to work meanwhile; on iWARP the carrier shows that.
 */
static int hear_patiently(struct mpath_scsi_lane *lane, struct iser_lane *iser, const void **pdu)
{
	unsigned long round_trip = mpath_scsi_round_trip(lane);
	int len = mpath_scsi_hear(lane, pdu, round_trip);
	unsigned int acks = READ_ONCE(iser->core->acks);

	while (len == -ETIMEDOUT) {
		len = mpath_scsi_hear(lane, pdu, BUSY_AFTER + round_trip);
		if (len == -ETIMEDOUT && (iser->core->iwarp || READ_ONCE(iser->core->acks) != acks))
			iser_sessions_busy(iser->core);
	}
	return len;
}

/*
 * Returns the length of the target's next PDU, or an errno. @message may be NULL.
 * The watchdog ends the wait: giving up before LIO's own timer does could wedge it.
 */
static int exchange(struct mpath_scsi_lane *lane, struct iser_lane *iser, const void *message,
		    size_t len, const void **pdu, struct ib_mpath_why *why)
{
	int ret = message ? mpath_scsi_say(lane, message, len) : 0;

	if (!ret && reinstates(iser))
		ret = hear_patiently(lane, iser, pdu);
	else if (!ret)
		ret = mpath_scsi_hear(lane, pdu, MAX_SCHEDULE_TIMEOUT);
	if (ret < 0)
		ib_mpath_refuse(why, "the target does not answer the login");
	return ret;
}

static enum iser_login_step log_in(struct mpath_scsi_lane *lane, struct iser_lane *iser,
				   struct iser_login *login)
{
	enum iser_login_step step = ISER_LOGIN_SEND;
	const void *pdu;
	int len = 0;

	login->target = iser->core->endpoint->data;
	login->asks_about = iser->asks ? iser->session->tsih : 0;
	login->in_two_steps = iser->asks && iser->session->on_lio && iser->session->loses_refusals;
	memcpy(login->isid, iser->session->isid, sizeof(login->isid));
	login->terms.signs = iser->terms.signs;
	iser_login_begin(login);
	WRITE_ONCE(iser->core->mid_login, login->stage == ISCSI_SECURITY_NEGOTIATION_STAGE);
	while (step == ISER_LOGIN_SEND) {
		/* Armed early, the rest of a CHAP login can migrate. */
		if (iser->core->loaded && !iser_traits(&login->terms)->objection)
			ib_mpath_lane_recognised(iser->core, NULL);
		len = exchange(lane, iser, &login->request, iser_login_request_len(login), &pdu,
			       &login->why);
		if (len >= 0)
			step = iser_login_take(login, pdu, len);
		else if (READ_ONCE(iser->core->hung_up))
			step = iser_login_hung_up(login);
		else
			step = ISER_LOGIN_FAILED;
	}
	if (len >= 0 && iser_login_abandon(login) &&
	    !mpath_scsi_say(lane, &login->request, iser_login_request_len(login)))
		mpath_scsi_hear(lane, &pdu, mpath_scsi_round_trip(lane));
	WRITE_ONCE(iser->core->mid_login, false);
	iser->terms = login->terms;
	iser->numbers = login->numbers;
	return step;
}

static int run_inquiry(struct mpath_scsi_lane *lane, struct iser_lane *iser,
		       struct ib_mpath_why *why)
{
	struct mpath_scsi_request inquiry = mpath_scsi_empty_inquiry(ISER_ENVOY_TAG);
	struct iser_message message;
	struct iser_pdu request;
	const char *trouble;
	unsigned int i;
	const void *pdu;
	int len;

	iser_encode(&inquiry, &iser->numbers, 0, &request);
	iser->numbers.cmdsn++;
	for (i = 0; i < MAX_UNASKED; i++) {
		len = exchange(lane, iser, i ? NULL : &request, sizeof(request), &pdu, why);
		if (len < 0)
			return len;
		trouble = iser_decode(pdu, len, &iser->numbers, &message);
		if (trouble)
			return ib_mpath_refuse(why, "%s", trouble);
		if (message.event == ISER_RESPONSE && message.reply.tag == ISER_ENVOY_TAG)
			return message.reply.failed ? ib_mpath_refuse(why, "a request failed") : 0;
	}
	return ib_mpath_refuse(why, "the target answers everything but our request");
}

/* Some targets accept the login at once, and hold back its commands instead. */
static int finish_reinstating(struct mpath_scsi_lane *lane, struct iser_lane *iser,
			      struct iser_login *login)
{
	int err = run_inquiry(lane, iser, &login->why);
	struct iser_session *session = iser->session;

	/* A lasting hold needs a later envoy's word, which will be about the new session. */
	if (err && READ_ONCE(session->busy.nr)) {
		session->tsih = login->tsih;
		session->peer = iser->core->peer;
		return err;
	}
	/* A blind login speaks for this peer alone, so another that is busy must still be asked. */
	if (session->blind && !iser_session_not_at(session, iser->core->peer)) {
		iser->keeps_session = true;
		return 0;
	}
	report(iser, err || session->blind ? IB_MPATH_UNKNOWN : IB_MPATH_FINISHED);
	iser_session_logged_in(session, iser, login->tsih, NULL);
	return err;
}

static int run_errand(struct mpath_scsi_lane *lane, struct iser_lane *iser,
		      struct iser_login *login)
{
	unsigned long lasts = HZ + mpath_scsi_round_trip(lane);
	struct iser_session *session = iser->session;
	u64 peer = iser->core->peer;

	iser->asks = !iser_session_may_reinstate(session, peer);
	report(iser, IB_MPATH_ASKING);
	switch (log_in(lane, iser, login)) {
	case ISER_LOGIN_PRESENT:
		session->unanswered = 0;
		iser_session_allow(session, peer, lasts, false);
		return MPATH_SCSI_NO_SESSION;
	case ISER_LOGIN_UNANSWERED:
		session->loses_refusals = true;
		if (++session->unanswered < MAX_UNANSWERED)
			return MPATH_SCSI_NO_SESSION;
		session->unanswered = 0;
		fallthrough;
	case ISER_LOGIN_UNCLEAR:
	case ISER_LOGIN_REDIRECTED:
		/* That is too little to end a lasting hold. A login that gets through will do. */
		if (iser_session_busy_at(session, peer)) {
			iser_session_allow(session, peer, lasts, true);
			/* If this was that login, the next envoy must pause. */
			return iser->asks ? MPATH_SCSI_NO_SESSION : -EIO;
		}
		fallthrough;
	case ISER_LOGIN_ABSENT:
		if (iser_session_not_at(session, peer))
			report(iser, IB_MPATH_UNKNOWN);
		return MPATH_SCSI_NO_SESSION;
	case ISER_LOGIN_DONE:
		return finish_reinstating(lane, iser, login);
	case ISER_LOGIN_REFUSED:
		ib_mpath_lane_refused(iser->core, &login->why);
		return -EIO;
	default:
		return -EIO;
	}
}

static int start_session(struct iser_lane *iser, struct iser_login *login)
{
	const struct iser_target *target = login->target;
	struct iser_session *session = iser->session;
	bool provable = target->reinstates < 0 ? iser_traits(&iser->terms)->reinstates :
						 target->reinstates;
	struct ib_mpath_proof *proof;

	provable &= !session->has_namesake;
	proof = provable ? ib_mpath_proof_offer(iser->core, iser_realm(iser)) : NULL;
	iser_session_logged_in(session, iser, login->tsih, proof);
	return provable && !proof ? ib_mpath_refuse(&login->why, "out of memory") : 0;
}

static int run_login(struct mpath_scsi_lane *lane, struct iser_lane *iser, struct iser_login *login)
{
	struct iser_session *session;
	u64 isid;

	session = iser_session_begin(iser->core, mpath_scsi_orphan(lane, &isid) ? &isid : NULL);
	if (IS_ERR(session))
		return ib_mpath_refuse(&login->why, "cannot make a session: error %ld",
				       PTR_ERR(session));
	iser->session = session;
	switch (log_in(lane, iser, login)) {
	case ISER_LOGIN_DONE:
		/* For any target: it harms none, and LIO may go unrecognised. */
		iser_tags_init(&iser->tags, iser_window(&iser->numbers));
		/* One is kept for task management. */
		if (iser->terms.unexpected)
			mpath_scsi_limit_probes(lane, iser->terms.unexpected - 1);
		return start_session(iser, login);
	case ISER_LOGIN_REDIRECTED:
		ib_mpath_lane_redirect(iser->core, &login->redirect);
		break;
	case ISER_LOGIN_REFUSED:
		ib_mpath_lane_refused(iser->core, &login->why);
		break;
	default:
		break;
	}
	return -EIO;
}

int iser_greet(struct mpath_scsi_lane *lane, void *state, struct ib_mpath_why *why)
{
	struct iser_login *login = kvzalloc(sizeof(*login), GFP_KERNEL);
	struct iser_lane *iser = state;
	int err;

	if (!login)
		return ib_mpath_refuse(why, "out of memory");
	err = iser->core->envoy ? run_errand(lane, iser, login) : run_login(lane, iser, login);
	/* A reinstatement uses up the answer that allowed it. */
	if (reinstates(iser))
		iser->session->allowed_until = jiffies;
	*why = login->why;
	kvfree_sensitive(login, sizeof(*login));
	return err;
}
