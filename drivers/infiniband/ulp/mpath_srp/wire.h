/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MPATH_SRP_WIRE_H
#define MPATH_SRP_WIRE_H

#include <scsi/ib_mpath_scsi.h>
#include <scsi/srp.h>

/* A command with one direct descriptor. No message is larger, but for its immediate data. */
#define MPATH_SRP_MESSAGE_SIZE	(sizeof(struct srp_cmd) + sizeof(struct srp_direct_buf))
/* Credits that commands leave alone. */
#define MPATH_SRP_RESERVE	(MPATH_SCSI_PROBES + MPATH_SCSI_RESERVED)

/* A message from the target, decoded. */
struct mpath_srp_message {
	u8 opcode;
	s32 credits;
	u64 tag;
	struct mpath_scsi_reply reply;	/* for SRP_RSP */
};

void mpath_srp_login(const struct ib_mpath_lane *lane, struct ib_mpath_login *login);
int mpath_srp_read_accept(const void *data, size_t len, int *credits, size_t *receive_size,
			  struct ib_mpath_why *why);
unsigned int mpath_srp_accept_signs(const void *data);
u32 mpath_srp_immediate_size(const void *data);
bool mpath_srp_rejected(struct ib_mpath_lane *lane, const void *data, size_t len,
			struct ib_mpath_why *why);
int mpath_srp_encode(const struct mpath_scsi_request *request, void *message);
const char *mpath_srp_decode(const void *data, size_t len, struct mpath_srp_message *message);

#endif /* MPATH_SRP_WIRE_H */
