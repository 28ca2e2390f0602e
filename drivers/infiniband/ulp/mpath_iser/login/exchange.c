// SPDX-License-Identifier: GPL-2.0-only
/* Carries a login's PDUs to the target and back. */
#include <linux/delay.h>

#include "login.h"

/*
 * tgt's login goes on to its next state only when its response has been acknowledged. On a PDU that
 * overtakes that, it hangs up after the last response, and falls silent or crashes after another.
 */
#define ACK_DELAY_US 2000
/* Time for a few resends. LIO's refusal or hang-up ends the wait. */
#define ABANDON_TIMEOUT (5 * HZ)

/* These three are for the connection's request, and its two answers. */
void iser_connecting(const struct ib_mpath_lane *lane, struct ib_mpath_login *login)
{
	u8 declined = ib_mpath_info(lane)->keeps_keys ? ISER_SEND_W_INV_NOT_SUP : 0;

	*(struct iser_cm_hdr *)login->data = (struct iser_cm_hdr){ ISER_ZBVA_NOT_SUP | declined };
	login->len = sizeof(struct iser_cm_hdr);
}

/* Older targets send no private data, and no other answer would change the protocol. */
void iser_accepted(struct iser_conn *conn, const void *data, size_t len)
{
	conn->params.signs = iser_accept_signs(data, len, ib_mpath_info(conn->core)->keeps_keys);
	conn->bare_accept = !memchr_inv(data, 0, min(len, sizeof(struct iser_cm_hdr)));
}

bool iser_rejected(struct ib_mpath_lane *lane, const void *data, size_t len,
		   struct ib_mpath_why *why)
{
	ib_mpath_refuse(why, "the portal is disabled, or the target lacks resources");
	return true;
}

/*
 * Returns the length of the target's next PDU, or an errno. @recv and @message may be NULL.
 * The watchdog ends the wait: giving up before LIO's own timer does could wedge it.
 */
int iser_exchange(struct mpath_scsi_lane *lane, struct iser_conn *conn, iser_recv_fn *recv,
		  const void *message, size_t len, const void **pdu, struct ib_mpath_why *why)
{
	int ret = message ? mpath_scsi_login_send(lane, message, len) : 0;

	if (!ret && recv)
		ret = recv(lane, conn, pdu);
	else if (!ret)
		ret = mpath_scsi_login_recv(lane, pdu, MAX_SCHEDULE_TIMEOUT);
	if (ret < 0)
		ib_mpath_refuse(why, "the target does not answer the login");
	return ret;
}

static void abandon(struct mpath_scsi_lane *lane, struct iser_conn *conn, struct iser_login *login)
{
	const void *pdu;

	WRITE_ONCE(ib_mpath_info(conn->core)->mid_login, true);
	if (!mpath_scsi_login_send(lane, &login->request, iser_login_request_len(login)))
		mpath_scsi_login_recv(lane, &pdu, ABANDON_TIMEOUT + mpath_scsi_round_trip(lane));
}

/*
 * For a @login that has its ISID and knows what it asks about; its target may be left out.
 * Only a reinstatement has a @recv.
 */
enum iser_login_step iser_log_in(struct mpath_scsi_lane *lane, struct iser_conn *conn,
				 iser_recv_fn *recv, struct iser_login *login)
{
	struct ib_mpath_lane_info *info = ib_mpath_info(conn->core);
	enum iser_login_step step = ISER_LOGIN_SEND;
	const void *pdu;
	int len = 0;

	login->target = login->target ?: conn->core->endpoint->data;
	login->params.signs = conn->params.signs;
	/* With InitialR2T=No, tgt waits for a first burst of every write, even after the F bit. */
	login->negotiation.initial_r2t = conn->bare_accept;
	iser_login_begin(login);
	WRITE_ONCE(info->mid_login, login->stage == ISCSI_SECURITY_NEGOTIATION_STAGE);
	while (step == ISER_LOGIN_SEND) {
		/* Armed early, the rest of a CHAP login can migrate. */
		if (info->loaded && !iser_traits(&login->params)->objection)
			ib_mpath_lane_recognised(conn->core, NULL);
		/* LIO reinstates between two PDUs, and on Linux 6.1 then waits for ever. */
		WRITE_ONCE(info->awaits_disk,
			   recv && login->expected && iser_traits(&login->params)->misses_hang_up);
		len = iser_exchange(lane, conn, recv, &login->request,
				    iser_login_request_len(login), &pdu, &login->why);
		if (len >= 0)
			step = iser_login_take(login, pdu, len);
		else if (READ_ONCE(info->hung_up))
			step = iser_login_hung_up(login);
		else
			step = ISER_LOGIN_FAILED;
		if (conn->bare_accept && (step == ISER_LOGIN_SEND || step == ISER_LOGIN_DONE))
			fsleep(ACK_DELAY_US);
	}
	WRITE_ONCE(info->awaits_disk, false);
	if (len >= 0 && iser_login_abandon(login))
		abandon(lane, conn, login);
	WRITE_ONCE(info->mid_login, false);
	WRITE_ONCE(info->turned_away, len >= 0 && (login->declined || login->expected));
	conn->params = login->params;
	conn->numbers = login->numbers;
	return step;
}
