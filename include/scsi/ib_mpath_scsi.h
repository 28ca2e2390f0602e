/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a SCSI protocol gives ib_mpath_scsi, and gets from it.
 *
 * The library has the Scsi_Host, the buffers, memory registration, replay, the
 * fence, LUNs and reservations. A wire module parses its add_target options, logs
 * in, encodes a request and decodes a reply.
 */
#ifndef IB_MPATH_SCSI_H
#define IB_MPATH_SCSI_H

#include <rdma/ib_mpath.h>
#include <scsi/scsi_host.h>
#include <scsi/scsi_proto.h>

#define MPATH_SCSI_DEPTH	64	/* commands on a lane */
#define MPATH_SCSI_RESERVED	3	/* requests of the library's own, on top */
#define MPATH_SCSI_SLOTS	(MPATH_SCSI_RESERVED + MPATH_SCSI_DEPTH)
#define MPATH_SCSI_CONTROLS	8	/* messages of the wire's own, on top */
#define MPATH_SCSI_PROBES	6	/* of those, unanswered; the last is for a migration */
#define MPATH_SCSI_MAX_PARTS	4	/* messages that one request may take ... */
#define MPATH_SCSI_MAX_PART	SZ_8K	/* ... and the data in each */
#define MPATH_SCSI_MAX_CDB	16
#define MPATH_SCSI_MAX_OPTIONS	32
#define MPATH_SCSI_WIRE_TAG	BIT(31)	/* no request's tag has this bit */

/* No two requests on a lane have the same. It is below MPATH_SCSI_SLOTS for a tag of ours. */
#define MPATH_SCSI_SLOT(tag)	((tag) % 256)

#define MPATH_SCSI_NO_SESSION	1	/* an envoy has done its errand without logging in */

struct mpath_scsi_lane;

enum mpath_scsi_function {
	MPATH_SCSI_COMMAND,
	MPATH_SCSI_ABORT_TASK,
	MPATH_SCSI_LUN_RESET,
};

/**
 * struct mpath_scsi_request - one thing to ask of the target
 * @function: what kind
 * @reserved: it is one of the library's own, and may use what commands must leave
 * @tag: comes back in the reply
 * @lun: the logical unit
 * @task_tag: the command to abort
 * @cdb: for a command
 * @cdb_len: at most MPATH_SCSI_MAX_CDB
 * @dir: of its data, or DMA_NONE
 * @len: of its data
 * @addr: where the data is registered
 * @rkey: its key
 * @part: if not 0, the data is not registered: this much follows each of its messages
 */
struct mpath_scsi_request {
	enum mpath_scsi_function function;
	bool reserved;
	u32 tag;
	u64 lun;
	u32 task_tag;
	const u8 *cdb;
	u8 cdb_len;
	enum dma_data_direction dir;
	u32 len;
	u64 addr;
	u32 rkey;
	u32 part;
};

/**
 * mpath_scsi_empty_inquiry() - a command that is answered for any LUN, and changes nothing
 * @tag: for the wire to know the reply by
 *
 * Return: the request. It has no data, and consumes no unit attention.
 */
static inline struct mpath_scsi_request mpath_scsi_empty_inquiry(u32 tag)
{
	static const u8 cdb[6] = { INQUIRY };

	return (struct mpath_scsi_request){
		.tag = tag, .cdb = cdb, .cdb_len = sizeof(cdb), .dir = DMA_NONE,
	};
}

/**
 * mpath_scsi_address() - write a command's LUN and CDB into its message
 * @request: the command
 * @lun: where its LUN goes
 * @cdb: MPATH_SCSI_MAX_CDB bytes, which are zero
 *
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

/**
 * struct mpath_scsi_reply - the target's answer to a request. It is checked against the request.
 * @tag: the request's
 * @kind: of the request, if the protocol names it
 * @failed: the protocol refused it, or the management function did not complete
 * @status: the SCSI status
 * @resid: bytes that were not transferred
 * @sense: sense data
 * @sense_len: how much
 */
struct mpath_scsi_reply {
	u32 tag;
	enum mpath_scsi_kind kind;
	bool failed;
	u8 status;
	u32 resid;
	const u8 *sense;
	u32 sense_len;
};

/**
 * struct mpath_scsi_nexus - who a lane is to the target. Lanes with the same share reservations.
 * @realm: stands for all of that which a login cannot choose
 * @port: the initiator port, if a login can choose it; or 0
 */
struct mpath_scsi_nexus {
	u32 realm;
	u64 port;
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
	MPATH_SIGNS		= BIT(9) - 1
};

/**
 * struct mpath_scsi_traits - what is known of one kind of target
 * @objection: why its lanes are not armed; NULL if it is known to bear a migration
 * @keeps_cm_id: until a channel's commands have ended, as ib_mpath_lane_provable() needs
 * @reinstates: it answers a question about a session, and waits for the commands of
 *	one that it reinstates
 * @misses_hang_up: it waits for a login that we give up, unless that ends with a
 *	malformed request. Other targets may crash on one
 * @hangs_in_abort: it may never close a session that ends during an ABORT TASK
 * @hangs_up_last: our QP must outlast its own after a logout
 */
struct mpath_scsi_traits {
	const char *objection;
	bool keeps_cm_id;
	bool reinstates;
	bool misses_hang_up;
	bool hangs_in_abort;
	bool hangs_up_last;
};

const struct mpath_scsi_traits *mpath_scsi_traits(unsigned int signs);

/**
 * struct mpath_scsi_options - an add_target string, split up
 * @nr: how many options it has
 * @option: each one's key and value; @option.key is NULL once it has been taken
 */
struct mpath_scsi_options {
	unsigned int nr;
	struct {
		const char *key;
		const char *value;
	} option[MPATH_SCSI_MAX_OPTIONS];
};

/**
 * struct mpath_scsi_target - what an add_target string asks for
 * @endpoint: the way in; its data points to @data
 * @name: of the group to join, unless the string names another
 * @data: room for the endpoint's data
 */
struct mpath_scsi_target {
	struct ib_mpath_endpoint endpoint;
	char name[IB_MPATH_NAME_SIZE];
	u8 data[2048] __aligned(8);
};

/**
 * struct mpath_scsi_wire - a protocol
 * @name: its directory under /sys/class/ib_mpath
 * @owner: its module
 * @lane_size: of its state for each lane, which starts zeroed
 * @message_size: of the largest message that it sends
 * @greeting_size: of the largest message of @greet, either way
 * @max_parts: how many messages @part may make of a request
 * @invalidates: its targets may invalidate a request's key with their reply
 * @parse: take its own options from an add_target string
 * @login: fill in a lane's login
 * @connected: read the target's accept, and say how large its messages may be
 * @rejected: as &ib_mpath_ops.rejected
 * @encode: write a request's message and return its length, or -EBUSY if the
 *	target has no room. Called with the lane locked. A request in several
 *	parts has as many messages, one after the other and each of that length
 * @probe: as &ib_mpath_ops.probe, but called with the lane locked, and only while
 *	fewer than MPATH_SCSI_PROBES are unanswered. -EAGAIN says that the target must
 *	not be asked for now, and has the path alone probed
 * @receive: a message has arrived; softirq context, one at a time on a lane
 * @nexus: name the nexus of a lane that has logged in
 * @vacancy: return 0 if a login to this lane's peer could now be that initiator port, -EBUSY
 *	if later, and -EPERM if never; see mpath_scsi_orphan(). May sleep. Optional
 * @signs: return the MPATH_SIGN_* that the login has shown
 * @lio_port: say whether the protocol and name that VPD page 0x83 gives for the target
 *	port are LIO's for this lane's. Optional, where the login is enough to know LIO by
 * @part: say whether this much data may travel to the target inside messages: how
 *	much in each, or 0. Called with the lane locked. Optional
 * @ended: a request that @encode took has this reply, which fits it; or NULL, if it was
 *	aborted. Called with the lane locked, in turn with @receive. Optional
 * @open: a lane begins. Optional, like the rest, which serve a protocol that logs
 *	in over the connection. All may sleep
 * @greet: log in, with mpath_scsi_say() and mpath_scsi_hear(). An error ends the
 *	lane. An envoy ends in any case: by @leave, unless it returns MPATH_SCSI_NO_SESSION
 * @leave: log out of a lane that has no request left
 * @close: follows each @open that succeeded, and all else. Writes that the lane left in
 *	doubt have their timed hold for this many jiffies; 0 if there are none
 * @envoy_due: as &ib_mpath_ops.envoy_due
 */
struct mpath_scsi_wire {
	const char *name;
	struct module *owner;
	size_t lane_size;
	size_t message_size;
	size_t greeting_size;
	unsigned int max_parts;
	bool invalidates;

	int (*parse)(struct mpath_scsi_options *options, struct mpath_scsi_target *target,
		     struct ib_mpath_why *why);
	void (*login)(const struct ib_mpath_lane *lane, struct ib_mpath_login *login);
	int (*connected)(void *state, const void *data, size_t len, size_t *receive_size,
			 struct ib_mpath_why *why);
	bool (*rejected)(struct ib_mpath_lane *lane, const void *data, size_t len,
			 struct ib_mpath_why *why);
	int (*encode)(void *state, const struct mpath_scsi_request *request, void *message);
	int (*probe)(struct mpath_scsi_lane *lane, void *state, bool urgent);
	void (*receive)(struct mpath_scsi_lane *lane, void *state, const void *message, size_t len);
	void (*nexus)(const struct ib_mpath_lane *lane, void *state,
		      struct mpath_scsi_nexus *nexus);
	int (*vacancy)(void *state, u64 port);
	unsigned int (*signs)(const void *state);
	bool (*lio_port)(const struct ib_mpath_lane *lane, u8 protocol, const char *name);
	u32 (*part)(void *state, u32 len);
	void (*ended)(void *state, const struct mpath_scsi_request *request,
		      const struct mpath_scsi_reply *reply);
	int (*open)(struct ib_mpath_lane *lane, void *state, struct ib_mpath_why *why);
	int (*greet)(struct mpath_scsi_lane *lane, void *state, struct ib_mpath_why *why);
	void (*leave)(struct mpath_scsi_lane *lane, void *state);
	void (*close)(void *state, unsigned long doubt);
	unsigned long (*envoy_due)(struct ib_mpath_lane *carrier);

	/* private: the library's */
	struct ib_mpath_ops ops;
	struct scsi_host_template template;
	struct device *front_end;
	struct ib_mpath_why last_error;
};

int mpath_scsi_register(struct mpath_scsi_wire *wire);
void mpath_scsi_unregister(struct mpath_scsi_wire *wire);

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

bool mpath_scsi_orphan(struct mpath_scsi_lane *lane, u64 *port);
int mpath_scsi_say(struct mpath_scsi_lane *lane, const void *message, size_t len);
int mpath_scsi_hear(struct mpath_scsi_lane *lane, const void **message, unsigned long timeout);

#endif /* IB_MPATH_SCSI_H */
