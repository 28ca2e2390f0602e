/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a SCSI protocol gives ib_mpath_scsi, and gets from it.
 *
 * The library has the Scsi_Host, the buffers, memory registration, replay, the
 * fence and LUN identity. A wire module parses its add_target options, logs in,
 * encodes a request and decodes a reply.
 */
#ifndef IB_MPATH_SCSI_H
#define IB_MPATH_SCSI_H

#include <rdma/ib_mpath.h>
#include <scsi/scsi_host.h>

#define MPATH_SCSI_DEPTH	64	/* commands on a lane */
#define MPATH_SCSI_RESERVED	3	/* requests of the library's own, on top */
#define MPATH_SCSI_CONTROLS	8	/* messages of the wire's own, on top */
#define MPATH_SCSI_MAX_CDB	16
#define MPATH_SCSI_MAX_OPTIONS	32
#define MPATH_SCSI_WIRE_TAG	BIT(31)	/* no request's tag has this bit */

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
};

/**
 * struct mpath_scsi_reply - the target's answer to a request. It is checked against the request.
 * @tag: the request's
 * @failed: the protocol refused it, or the management function did not complete
 * @status: the SCSI status
 * @resid: bytes that were not transferred
 * @sense: sense data
 * @sense_len: how much
 */
struct mpath_scsi_reply {
	u32 tag;
	bool failed;
	u8 status;
	u32 resid;
	const u8 *sense;
	u32 sense_len;
};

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
	u8 data[64] __aligned(8);
};

/**
 * struct mpath_scsi_wire - a protocol
 * @name: its directory under /sys/class/ib_mpath
 * @owner: its module
 * @lane_size: of its state for each lane, which starts zeroed
 * @message_size: of the largest message that it sends
 * @parse: take its own options from an add_target string
 * @login: fill in a lane's login
 * @connected: read the target's accept, and say how large its messages may be
 * @rejected: as &ib_mpath_ops.rejected
 * @encode: write a request's message and return its length, or -EBUSY if the
 *	target has no room. Called with the lane locked
 * @probe: as &ib_mpath_ops.probe, but called with the lane locked
 * @receive: a message has arrived; softirq context, one at a time on a lane
 * @provable: say, from the protocol and name that VPD page 0x83 gives for the
 *	target port, whether ib_mpath_lane_provable() applies. Optional
 */
struct mpath_scsi_wire {
	const char *name;
	struct module *owner;
	size_t lane_size;
	size_t message_size;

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
	bool (*provable)(const struct ib_mpath_endpoint *endpoint, u8 protocol, const char *name);

	/* private: the library's */
	struct ib_mpath_ops ops;
	struct scsi_host_template template;
	struct device *front_end;
};

int mpath_scsi_register(struct mpath_scsi_wire *wire);
void mpath_scsi_unregister(struct mpath_scsi_wire *wire);

int mpath_scsi_split_options(char *text, struct mpath_scsi_options *options,
			     struct ib_mpath_why *why);
const char *mpath_scsi_take_option(struct mpath_scsi_options *options, const char *key);
int mpath_scsi_take_addresses(struct mpath_scsi_options *options,
			      struct ib_mpath_endpoint *endpoint, struct ib_mpath_why *why);

void mpath_scsi_replied(struct mpath_scsi_lane *lane, const struct mpath_scsi_reply *reply);
int mpath_scsi_send_control(struct mpath_scsi_lane *lane, const void *message, size_t len,
			    bool is_probe);
void mpath_scsi_probe_answered(struct mpath_scsi_lane *lane);
void mpath_scsi_lane_fail(struct mpath_scsi_lane *lane, const char *cause);

#endif /* IB_MPATH_SCSI_H */
