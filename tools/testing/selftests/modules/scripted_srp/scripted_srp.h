/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An SRP target that takes on the habits of others than LIO. It listens through ib_cm on the
 * adapters named tgt*. It is for software adapters, whose bus addresses are kernel addresses.
 */
#ifndef SCRIPTED_SRP_H
#define SCRIPTED_SRP_H

#include <linux/module.h>
#include <rdma/ib_cm.h>
#include <scsi/scsi.h>
#include <scsi/srp.h>

#define TARGET_ID	0x5c	/* its id_ext, ioc_guid and service_id */
#define DISK_SIZE	SZ_4M
#define MAX_CREDITS	128
#define RECEIVES	(MAX_CREDITS + 8)
#define MESSAGE_SIZE	256
#define MIN_BUFFER	512

struct receive {
	struct ib_cqe cqe;
	u8 message[MESSAGE_SIZE];
};

/* Who a channel says that it is, and where it came in. */
struct ports {
	u8 initiator[16];
	u64 target;			/* its GUID; 0 if all ports count as one */
};

struct channel {
	struct list_head entry;
	struct work_struct release;
	struct ib_device *device;
	struct ib_cm_id *id;		/* NULL once it and the verbs objects have gone */
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct ib_qp *qp;
	struct ports ports;
	bool blind;			/* it sees no LUN */
	bool established;
	bool closing;			/* a DREQ or a REJ has gone one way or the other */
	bool over;			/* its QP has been stopped */
	int credits;			/* that the initiator has */
	unsigned int held;		/* writes */
	struct receive receives[RECEIVES];
};

/* Freed once its response has been sent. */
struct command {
	struct ib_cqe cqe;
	struct list_head entry;		/* while it is held */
	struct channel *channel;
	struct command *abort;		/* the ABORT TASK that waits for it */
	bool aborted;
	u8 extra_credits;		/* an ABORT TASK returns its victim's */
	u64 tag;
	bool lun_0;
	u8 cdb[16];
	struct srp_direct_buf remote;
	bool writes;
	u8 *data;			/* at least MIN_BUFFER bytes, zeroed unless it writes */
	u32 len;			/* of the initiator's buffer */
	u32 moved;
	u8 status;
	u32 sense;			/* key, ASC and ASCQ */
	u8 response[64] __aligned(8);
};

/* All that follows is used with this held. */
extern struct mutex target_mutex;
extern struct list_head channels;

/* channel.c */
bool post_send(struct channel *channel, struct ib_send_wr *wr, void *data, u32 len);
void disconnect(struct channel *channel);
void release_if_idle(struct channel *channel);

/* login.c */
extern bool scst, comstar;

bool same_ports(const struct ports *a, const struct ports *b);
bool admit(struct ib_cm_id *id, const struct ib_cm_event *event, struct channel *channel,
	   struct srp_login_rsp *rsp);

/* command.c */
void take_message(struct channel *channel, const void *message);
void release_writes(void);

/* disk.c */
extern u8 *disk;

bool too_large(const struct command *command);
void execute(struct command *command);

/* flaws.c */
u32 add_flaws(struct command *command);

/* reserve.c */
void reservations_join(struct channel *channel);
void reservations_leave(struct channel *channel);
bool reservations_take(struct command *command);

static inline void refuse(struct command *command, u8 code)
{
	command->status = SAM_STAT_CHECK_CONDITION;
	command->sense = ILLEGAL_REQUEST << 16 | code << 8;
}

#endif /* SCRIPTED_SRP_H */
