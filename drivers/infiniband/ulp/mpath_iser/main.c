// SPDX-License-Identifier: GPL-2.0-only
/* iSER on a lane: each lane is an iSCSI session, with a command window of its own. */
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/unaligned.h>

#include "discovery/discovery.h"
#include "session.h"

/*
 * ib_isert has 128 receives for a session, whatever its window, and an RNR wait of 655 ms. Each
 * unanswered command holds one, Data-Outs use more, and each abort or failed burst loses some for
 * good. Probes and the library's own requests must always find one.
 */
#define RECEIVES	(128 - MPATH_SCSI_CONTROLS - MPATH_SCSI_RESERVED)
#define MAX_BURSTS	8
#define MAX_LEAKS	8

static int open(struct ib_mpath_lane *core, void *state, struct ib_mpath_why *why)
{
	struct iser_io *iser = state;

	iser->lane.conn.core = core;
	init_completion(&iser->answered);
	if (!ib_mpath_info(core)->recovery)
		return 0;
	iser->lane.session = iser_session_claim(core);
	if (iser->lane.session)
		return 0;
	return ib_mpath_refuse(why, "another recovery connection has seen to it");
}

static int connected(void *state, const void *data, size_t len, size_t *receive_size,
		     struct ib_mpath_why *why)
{
	struct iser_io *iser = state;

	iser_accepted(&iser->lane.conn, data, len);
	*receive_size = sizeof(struct iser_pdu) + ISER_RECEIVE_DATA;
	return 0;
}

static u32 imm_len(void *state, u32 len)
{
	const struct iser_io *iser = state;

	if (len > iser->lane.conn.params.burst ||
	    (len > iser->lane.conn.params.imm_len && iser->bursts >= MAX_BURSTS))
		return 0;
	return iser->lane.conn.params.imm_len;
}

/* Commands leave the last place in the window to an identity check, unless it is the only one. */
static int room(void *state)
{
	const struct iser_io *iser = state;
	unsigned int bursts = iser->bursts + min_t(unsigned int, iser->leaks, MAX_LEAKS);
	int receives = RECEIVES + 1 - iser->commands - MPATH_SCSI_MAX_SENDS * (bursts + 1);
	s32 window = clamp(iser_window(&iser->lane.conn.numbers), 0, MPATH_SCSI_SLOTS);

	return min(receives, window - !!iser->commands);
}

static bool has_room(struct iser_io *iser, bool reserved)
{
	return (reserved ? iser_window(&iser->lane.conn.numbers) : room(iser)) > 0;
}

static bool is_burst(const struct mpath_scsi_request *request)
{
	return request->imm_len && request->len > request->imm_len;
}

static bool is_fetched(const struct mpath_scsi_request *request)
{
	return request->dir == DMA_TO_DEVICE && !request->imm_len;
}

static int encode(void *state, const struct mpath_scsi_request *request, void *message)
{
	unsigned int slot = MPATH_SCSI_SLOT(request->tag);
	struct iser_io *iser = state;

	/* An abort waits for the disk, and ib_isert hangs if the connection ends meanwhile. */
	if (unlikely(request->function == MPATH_SCSI_ABORT_TASK) &&
	    iser_traits(&iser->lane.conn.params)->hangs_in_abort)
		return -EOPNOTSUPP;
	if (request->function == MPATH_SCSI_COMMAND && !has_room(iser, request->reserved))
		return -EBUSY;
	/* Only a fetch makes the limit matter. */
	if (is_fetched(request)) {
		iser_tags_widen(&iser->tags, iser_window(&iser->lane.conn.numbers));
		if (!iser_tags_can_fetch(&iser->tags, jiffies))
			return -EBUSY;
	}
	if (!iser_tags_take(&iser->tags, request->reserved ? ISER_FOR_RECOVERY : ISER_FOR_COMMAND,
			    jiffies))
		return -EBUSY;
	if (unlikely(request->function != MPATH_SCSI_COMMAND)) {
		iser_encode(request, &iser->lane.conn.numbers,
			    iser->cmdsn_of[MPATH_SCSI_SLOT(request->task_tag)], message);
		iser->functions++;
		return sizeof(struct iser_pdu);
	}
	iser_encode(request, &iser->lane.conn.numbers, 0, message);
	iser->cmdsn_of[slot] = iser->lane.conn.numbers.cmdsn;
	WRITE_ONCE(iser->lane.conn.numbers.cmdsn, iser->lane.conn.numbers.cmdsn + 1);
	iser->commands++;
	iser->bursts += is_burst(request);
	if (is_fetched(request))
		iser->fetch_of[slot] = iser_tags_fetch(&iser->tags, jiffies);
	return sizeof(struct iser_pdu);
}

static void ended(void *state, const struct mpath_scsi_request *request,
		  const struct mpath_scsi_reply *reply)
{
	bool succeeded = reply && !reply->failed && !reply->status;
	struct iser_io *iser = state;

	iser_tags_answered(&iser->tags);
	if (unlikely(request->function != MPATH_SCSI_COMMAND)) {
		iser->functions--;
		return;
	}
	iser->commands--;
	iser->bursts -= is_burst(request);
	if (is_fetched(request))
		iser_tags_fetch_over(&iser->tags, iser->fetch_of[MPATH_SCSI_SLOT(request->tag)],
				     succeeded);
	if (unlikely(!succeeded) && (!reply || is_burst(request)) && ++iser->leaks == MAX_LEAKS)
		ib_mpath_lane_renew(iser->lane.conn.core);
}

static int probe(struct mpath_scsi_lane *lane, void *state, bool urgent)
{
	struct iser_io *iser = state;
	struct iser_pdu pdu;
	int err;

	if (!iser_tags_take(&iser->tags, urgent ? ISER_FOR_RECOVERY : ISER_FOR_PROBE, jiffies))
		return -EAGAIN;
	iser_encode_probe(iser->next_probe++, &iser->lane.conn.numbers, &pdu);
	err = mpath_scsi_send_control(lane, &pdu, sizeof(pdu), true);
	if (err)
		iser_tags_untake(&iser->tags);
	return err;
}

static const char *act(struct mpath_scsi_lane *lane, struct iser_io *iser,
		       const struct iser_message *message, const struct iser_pdu *pdu)
{
	const struct mpath_scsi_reply *reply = &message->reply;
	struct iser_pdu pong;

	switch (message->event) {
	case ISER_RESPONSE:
	case ISER_FUNCTION_RESPONSE:
		mpath_scsi_replied(lane, reply);
		break;
	case ISER_PROBE_ANSWER:
		iser_tags_answered(&iser->tags);
		if (!READ_ONCE(iser->logging_out))
			mpath_scsi_probe_answered(lane);
		else if (reply->tag == (ISER_PROBE_TAG | iser->next_probe % ISER_PROBE_NUMBERS))
			complete(&iser->answered);
		break;
	case ISER_PING:
		iser_encode_pong(pdu, &iser->lane.conn.numbers, &pong);
		mpath_scsi_send_control(lane, &pong, sizeof(pong), false);
		break;
	case ISER_LOGGED_OUT:
		if (!READ_ONCE(iser->logging_out))
			return "the target answers a logout that we never sent";
		if (!reply->failed)
			complete(&iser->answered);
		break;
	case ISER_LOGOUT_WANTED:
		ib_mpath_lane_renew(iser->lane.conn.core);
		break;
	default:
		break;
	}
	return NULL;
}

static void receive(struct mpath_scsi_lane *lane, void *state, const void *data, size_t len)
{
	struct iser_io *iser = state;
	struct iser_message message;
	const char *error;

	error = iser_decode(data, len, &iser->lane.conn.numbers, &message) ?:
		  act(lane, iser, &message, data);
	if (unlikely(error))
		mpath_scsi_lane_fail(lane, error);
}

static unsigned int describe(const struct ib_mpath_lane *lane, void *state,
			     struct mpath_scsi_nexus *nexus)
{
	const struct iser_io *iser = state;

	nexus->scope = iser_nexus_scope(&iser->lane);
	nexus->port = get_unaligned_be48(iser->lane.session->isid);
	return iser->lane.conn.params.signs | MPATH_SIGN_ISER;
}

static int check_port(void *state, u64 port)
{
	const struct iser_io *iser = state;

	return iser_check_isid(iser->lane.conn.core, port);
}

static bool call(struct mpath_scsi_lane *lane, struct iser_io *iser, const struct iser_pdu *pdu,
		 unsigned long timeout)
{
	return !mpath_scsi_send_control(lane, pdu, sizeof(*pdu), false) &&
	       wait_for_completion_timeout(&iser->answered, timeout);
}

/*
 * ib_isert frees a logout twice if its response is lost. So first see that the path works,
 * and then give a slow target time.
 */
static void log_out(struct mpath_scsi_lane *lane, void *state)
{
	struct iser_io *iser = state;
	struct iser_pdu pdu;
	unsigned long until;

	WRITE_ONCE(iser->logging_out, true);
	iser_encode_probe(iser->next_probe, &iser->lane.conn.numbers, &pdu);
	if (!call(lane, iser, &pdu, min(mpath_scsi_round_trip(lane), 2UL * HZ)))
		return;
	until = jiffies + ISER_LOGOUT_TIMEOUT;
	iser_encode_logout(&iser->lane.conn.numbers, &pdu);
	if (!call(lane, iser, &pdu, ISER_LOGOUT_TIMEOUT))
		return;
	if (!iser->lane.keeps_session)
		iser->lane.session->tsih = 0;

	/* LIO hangs up once its response has been acknowledged, and our QP must last until then. */
	while (iser_traits(&iser->lane.conn.params)->hangs_up_last &&
	       !READ_ONCE(ib_mpath_info(iser->lane.conn.core)->hung_up) &&
	       time_before(jiffies, until))
		usleep_range(USEC_PER_MSEC, 2 * USEC_PER_MSEC);
}

static void close(void *state, unsigned long doubt, bool shortcut)
{
	struct iser_io *iser = state;

	if (!iser->lane.session)
		return;
	iser->lane.session->died_in_tmf |= iser->functions > 0;
	if (shortcut)
		iser_session_offer_shortcut(&iser->lane);
	iser_session_release(iser->lane.session, doubt);
}

static int portal_group(void *state)
{
	return ((struct iser_io *)state)->lane.conn.params.portal_group;
}

struct mpath_scsi_transport mpath_iser_transport = {
	.name = "iser",
	.owner = THIS_MODULE,
	.lane_size = sizeof(struct iser_io),
	.message_size = sizeof(struct iser_pdu),
	.login_size = ISER_LOGIN_SIZE,
	.max_sends = MPATH_SCSI_MAX_SENDS,
	.invalidates = true,
	.parse = iser_parse,
	.open = open,
	.login = iser_connecting,
	.connected = connected,
	.rejected = iser_rejected,
	.log_in = iser_login_phase,
	.imm_len = imm_len,
	.encode = encode,
	.room = room,
	.ended = ended,
	.probe = probe,
	.receive = receive,
	.describe = describe,
	.portal_group = portal_group,
	.check_port = check_port,
	.log_out = log_out,
	.close = close,
	.recovery_due = iser_recovery_due,
};
EXPORT_SYMBOL_GPL(mpath_iser_transport);

static int __init mpath_iser_init(void)
{
	int err;

	iser_discovery_init();
	err = mpath_scsi_register(&mpath_iser_transport);
	if (err)
		return err;
	/* Last, since a file that is open cannot be taken back. */
	err = iser_discovery_device_add();
	if (err) {
		mpath_scsi_unregister(&mpath_iser_transport);
		iser_sessions_exit();
	}
	return err;
}

static void __exit mpath_iser_exit(void)
{
	iser_discovery_device_remove();
	mpath_scsi_unregister(&mpath_iser_transport);
	iser_sessions_exit();
}

module_init(mpath_iser_init);
module_exit(mpath_iser_exit);
MODULE_DESCRIPTION("An iSER initiator over ib_mpath");
MODULE_LICENSE("GPL");
