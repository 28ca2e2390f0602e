/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a SCSI protocol gives ib_mpath_scsi, and gets from it.
 *
 * The library has the Scsi_Host, the buffers, memory registration, replay, the
 * fence, LUNs and reservations. A transport module parses its add_target options, logs
 * in, encodes a request and decodes a reply.
 */
#ifndef IB_MPATH_SCSI_H
#define IB_MPATH_SCSI_H

#include <linux/sizes.h>
#include <linux/swab.h>
#include <scsi/ib_mpath_recovery.h>
#include <scsi/scsi_host.h>
#include <scsi/scsi_proto.h>

#define MPATH_SCSI_DEPTH	128	/* commands on a lane */
#define MPATH_SCSI_RESERVED	3	/* requests of the library's own, on top */
#define MPATH_SCSI_SLOTS	(MPATH_SCSI_RESERVED + MPATH_SCSI_DEPTH)
#define MPATH_SCSI_CONTROLS	8	/* messages of the transport's own, on top */
#define MPATH_SCSI_PROBES	6	/* of those, unanswered; the last is for a migration */
#define MPATH_SCSI_MAX_SENDS	4	/* messages that one write may take ... */
#define MPATH_SCSI_MAX_IMM	SZ_8K	/* ... and its data in each */
#define MPATH_SCSI_MAX_CDB	16
#define MPATH_SCSI_MAX_OPTIONS	32
#define MPATH_SCSI_CONTROL_TAG	BIT(31)	/* no request's tag has this bit */

/* No two requests on a lane have the same. It is below MPATH_SCSI_SLOTS for a tag of ours. */
#define MPATH_SCSI_SLOT(tag)	((tag) % 256)

#define MPATH_SCSI_NO_SESSION	1	/* a login phase is done, and leaves no session */

struct mpath_scsi_lane;

enum mpath_scsi_function {
	MPATH_SCSI_COMMAND,
	MPATH_SCSI_ABORT_TASK,
	MPATH_SCSI_LUN_RESET,
};

/* One thing to ask of the target. */
struct mpath_scsi_request {
	enum mpath_scsi_function function;
	bool reserved;			/* internal: it may use what commands must leave */
	u32 tag;			/* comes back in the reply */
	u64 lun;
	u32 task_tag;			/* the command to abort */
	const u8 *cdb;
	u8 cdb_len;			/* at most MPATH_SCSI_MAX_CDB */
	enum dma_data_direction dir;	/* of its data, or DMA_NONE */
	u32 len;
	u64 addr;			/* where the data is registered ... */
	u32 rkey;
	u32 imm_len;			/* ... or, if not 0, how much follows each message */
};

/* A command with no data that any LUN answers. It consumes no unit attention. */
static inline struct mpath_scsi_request mpath_scsi_empty_inquiry(u32 tag)
{
	static const u8 cdb[6] = { INQUIRY };

	return (struct mpath_scsi_request){
		.tag = tag, .cdb = cdb, .cdb_len = sizeof(cdb), .dir = DMA_NONE,
	};
}

/*
 * Writes a command's LUN and CDB into its message, where @cdb is MPATH_SCSI_MAX_CDB zeroes.
 * Calls of int_to_scsilun() and memcpy() would be half the cost of a message.
 */
static inline void mpath_scsi_address(const struct mpath_scsi_request *request,
				      struct scsi_lun *lun, u8 *cdb)
{
	__le32 levels[] = {
		cpu_to_le32(swahb32(request->lun)), cpu_to_le32(swahb32(request->lun >> 32))
	};

	memcpy(lun, levels, sizeof(*lun));
	if (request->cdb_len == 10)
		memcpy(cdb, request->cdb, 10);
	else if (request->cdb_len >= MPATH_SCSI_MAX_CDB)
		memcpy(cdb, request->cdb, MPATH_SCSI_MAX_CDB);
	else
		memcpy(cdb, request->cdb, request->cdb_len);
}

/* What a reply says that it answers. */
enum mpath_scsi_kind {
	MPATH_SCSI_TO_EITHER,
	MPATH_SCSI_TO_COMMAND,
	MPATH_SCSI_TO_FUNCTION,
};

/* The target's answer to a request. It is checked against the request. */
struct mpath_scsi_reply {
	u32 tag;
	enum mpath_scsi_kind kind;	/* of the request, if the protocol names it */
	bool failed;			/* the protocol refused it, or a TMF did not complete */
	u8 status;			/* SCSI's */
	u32 resid;			/* bytes that were not transferred */
	const u8 *sense;
	u32 sense_len;
};

/* Who a lane is to the target. Lanes with the same share reservations. */
struct mpath_scsi_nexus {
	u32 scope;			/* stands for all of that which a login cannot choose */
	u64 port;			/* the initiator port, if a login can choose it; or 0 */
	u32 channel;			/* the library's: not 0 if its siblings may share nothing */
};

/* What a target has shown of itself. */
enum {
	MPATH_SIGN_LIO_KEYS	= BIT(0),	/* its login text is in LIO's own order */
	MPATH_SIGN_LIO_ALIAS	= BIT(1),	/* its TargetAlias is LIO's default */
	MPATH_SIGN_ISERT_ACCEPT	= BIT(2),	/* its accept is as ib_isert's */
	MPATH_SIGN_SRPT_ACCEPT	= BIT(3),	/* its accept is as either ib_srpt's ... */
	MPATH_SIGN_LIO_CREDITS	= BIT(4),	/* ... and grants what LIO's does */
	MPATH_SIGN_LIO_PORT	= BIT(5),	/* VPD page 0x83 names this port as LIO does */
	/* By its answer to an INQUIRY for a LUN that it does not have: */
	MPATH_SIGN_LIO_REFUSAL	= BIT(6),
	MPATH_SIGN_SCST		= BIT(7),
	MPATH_SIGN_TGT		= BIT(8),
	MPATH_SIGN_ISER		= BIT(9),	/* it speaks iSER */
	MPATH_SIGN_ISER_ACCEPT	= BIT(10),	/* its accept is as ib_isert's, and SCST's too */
	MPATH_SIGNS		= BIT(11) - 1
};

/* What is known of one kind of target. */
struct mpath_scsi_traits {
	/* Why its lanes are not armed; NULL if it is known to bear a migration. */
	const char *objection;
	const char *objection_code;	/* the same for programs, or NULL */
	enum ib_mpath_keeping keeps_cm_id;
	/* It says whether it has a session, and waits for its commands as it reinstates it. */
	bool reinstates;
	/* The same, but only the first time, and only for the commands that it has read. */
	bool reinstates_once;
	/*
	 * It waits for a login that we give up, unless that ends with a malformed request.
	 * Other targets may crash on one.
	 */
	bool misses_hang_up;
	bool hangs_in_abort;		/* it may never close a session that ends in ABORT TASK */
	bool shares_nexus;		/* channels with the same ports share reservations */
	bool hangs_up_last;		/* our QP must outlast its own after a logout */
	u32 max_transfer;		/* in bytes, if it has a limit and does not announce it */
};

const struct mpath_scsi_traits *mpath_scsi_traits(unsigned int signs);

/* An add_target string, split up. */
struct mpath_scsi_options {
	unsigned int nr;
	struct {
		const char *key;	/* NULL once it has been taken */
		const char *value;
	} option[MPATH_SCSI_MAX_OPTIONS];
};

/* What an add_target string asks for. */
struct mpath_scsi_target {
	struct ib_mpath_endpoint endpoint;
	char name[IB_MPATH_NAME_SIZE];	/* of the group to join, unless the string names another */
	u8 data[2048] __aligned(8);	/* the endpoint's data points here */
};

/**
 * struct mpath_scsi_transport - a protocol
 * @name: its directory under /sys/class/ib_mpath
 * @owner: its module
 * @lane_size: of its state for each lane, which starts zeroed
 * @message_size: of the largest message that it sends
 * @login_size: of the largest message of @log_in, either way
 * @max_sends: how many messages @imm_len may make of a request
 * @invalidates: its targets may invalidate a request's key with their reply
 * @parse: take its own options from an add_target string
 * @login: fill in a lane's login
 * @connected: read the target's accept, and say how large its messages may be
 * @rejected: as &ib_mpath_ops.rejected
 * @encode: write a request's message and return its length, or -EBUSY if the
 *	target has no room. Called with the lane locked. Immediate data may take
 *	several messages, one after the other and each of that length
 * @room: how many more commands the target has room for. Called with the lane locked
 * @probe: as &ib_mpath_ops.probe, but called with the lane locked, and only while
 *	fewer than MPATH_SCSI_PROBES are unanswered. -EAGAIN says that the target must
 *	not be asked for now, and has the path alone probed
 * @receive: a message has arrived; softirqs are off, and a lane has one at a time
 * @describe: name the nexus of a lane that has logged in, and return the MPATH_SIGN_* it has shown
 * @portal_group: the tag that a lane's login was given, or -1. Optional
 * @check_port: return 0 if a login to this lane's peer could now be that initiator port, -EBUSY
 *	if later, and -EPERM if never; see mpath_scsi_wanted_port(). May sleep. Optional
 * @lio_port: say whether the protocol and name that VPD page 0x83 gives for the target
 *	port are LIO's for this lane's. Optional, where the login is enough to know LIO by
 * @imm_len: say whether this much data may travel to the target inside messages: how
 *	much in each, or 0. Called with the lane locked. Optional
 * @ended: a request that @encode took has this reply, which fits it; or NULL, if it was
 *	aborted. Called with the lane locked, in turn with @receive. Optional
 * @open: a lane begins. Optional, like the rest, which serve a protocol that logs
 *	in over the connection. All may sleep
 * @log_in: log in, with mpath_scsi_login_send() and mpath_scsi_login_recv(). An error ends the
 *	lane. A recovery connection ends in any case: by @log_out, unless this returns
 *	MPATH_SCSI_NO_SESSION
 * @log_out: log out of a lane that has no request left
 * @close: follows each @open that succeeded, and all else. Writes that the lane left in
 *	doubt have their timed hold for this many jiffies; 0 if there are none. With @shortcut,
 *	the first reinstatement of its session would prove that they are over
 * @recovery_due: as &ib_mpath_private_ops.recovery_due
 */
struct mpath_scsi_transport {
	const char *name;
	struct module *owner;
	size_t lane_size;
	size_t message_size;
	size_t login_size;
	unsigned int max_sends;
	bool invalidates;

	int (*parse)(struct mpath_scsi_options *options, struct mpath_scsi_target *target,
		     struct ib_mpath_why *why);
	void (*login)(const struct ib_mpath_lane *lane, struct ib_mpath_login *login);
	int (*connected)(void *state, const void *data, size_t len, size_t *receive_size,
			 struct ib_mpath_why *why);
	bool (*rejected)(struct ib_mpath_lane *lane, const void *data, size_t len,
			 struct ib_mpath_why *why);
	int (*encode)(void *state, const struct mpath_scsi_request *request, void *message);
	int (*room)(void *state);
	int (*probe)(struct mpath_scsi_lane *lane, void *state, bool urgent);
	void (*receive)(struct mpath_scsi_lane *lane, void *state, const void *message, size_t len);
	unsigned int (*describe)(const struct ib_mpath_lane *lane, void *state,
				 struct mpath_scsi_nexus *nexus);
	int (*portal_group)(void *state);
	int (*check_port)(void *state, u64 port);
	bool (*lio_port)(const struct ib_mpath_lane *lane, u8 protocol, const char *name);
	u32 (*imm_len)(void *state, u32 len);
	void (*ended)(void *state, const struct mpath_scsi_request *request,
		      const struct mpath_scsi_reply *reply);
	int (*open)(struct ib_mpath_lane *lane, void *state, struct ib_mpath_why *why);
	int (*log_in)(struct mpath_scsi_lane *lane, void *state, struct ib_mpath_why *why);
	void (*log_out)(struct mpath_scsi_lane *lane, void *state);
	void (*close)(void *state, unsigned long doubt, bool shortcut);
	unsigned long (*recovery_due)(struct ib_mpath_lane *relay);

	/* private: the library's */
	struct ib_mpath_ops ops;
	struct ib_mpath_private_ops private_ops;
	struct scsi_host_template template;
	struct device *front_end;
	struct ib_mpath_why last_error;	/* under front_end.c's last_error_mutex */
};

int mpath_scsi_register(struct mpath_scsi_transport *transport);
void mpath_scsi_unregister(struct mpath_scsi_transport *transport);

/* A question to a target. Its transport has no requests, and @log_in does all. */
struct mpath_scsi_discovery {
	const char *text;		/* where to ask, as for add_target */
	const bool *cancelled;
	struct ib_mpath_why why;	/* the cause of a failure */
};

void mpath_scsi_discovery_init(struct mpath_scsi_transport *transport);
int mpath_scsi_discover(struct mpath_scsi_transport *transport,
			struct mpath_scsi_discovery *discovery);
struct mpath_scsi_discovery *mpath_scsi_discovery_of(const struct mpath_scsi_lane *lane);

int mpath_scsi_split_options(char *text, struct mpath_scsi_options *options,
			     struct ib_mpath_why *why);
const char *mpath_scsi_take_option(struct mpath_scsi_options *options, const char *key);
bool mpath_scsi_parse_address(const char *text, union ib_mpath_address *address);
int mpath_scsi_take_switch(struct mpath_scsi_options *options, const char *key, int *value,
			   struct ib_mpath_why *why);
int mpath_scsi_take_addresses(struct mpath_scsi_options *options,
			      struct ib_mpath_endpoint *endpoint, struct ib_mpath_why *why);

void mpath_scsi_replied(struct mpath_scsi_lane *lane, const struct mpath_scsi_reply *reply);
int mpath_scsi_send_control(struct mpath_scsi_lane *lane, const void *message, size_t len,
			    bool is_probe);
void mpath_scsi_limit_probes(struct mpath_scsi_lane *lane, unsigned int limit);
void mpath_scsi_probe_answered(struct mpath_scsi_lane *lane);
void mpath_scsi_lane_fail(struct mpath_scsi_lane *lane, const char *cause);
unsigned long mpath_scsi_round_trip(const struct mpath_scsi_lane *lane);

bool mpath_scsi_wanted_port(struct mpath_scsi_lane *lane, u64 *port);
int mpath_scsi_login_send(struct mpath_scsi_lane *lane, const void *message, size_t len);
int mpath_scsi_login_recv(struct mpath_scsi_lane *lane, const void **message,
			  unsigned long timeout);

#endif /* IB_MPATH_SCSI_H */
