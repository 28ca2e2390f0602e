/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MPATH_REGISTRATION_H
#define MPATH_REGISTRATION_H

#include <linux/types.h>
#include <scsi/scsi_proto.h>

#define MPATH_PR_LIST_SIZE 24

enum mpath_pr_in {
	MPATH_READ_KEYS,
	MPATH_READ_RESERVATION,
};

enum mpath_pr_out {
	MPATH_REGISTER,
	MPATH_RESERVE,
	MPATH_RELEASE,
	MPATH_CLEAR,
	MPATH_PREEMPT,
	MPATH_PREEMPT_AND_ABORT,
	MPATH_REGISTER_ANYWAY,
};

/* How often a key is registered, and at which generation. */
struct mpath_keys {
	u32 generation;
	unsigned int count;
};

/* What this host has at a LUN, by the commands that have passed through. */
struct mpath_registration {
	u64 key;			/* 0 if it is not registered */
	u8 flags;			/* APTPL and ALL_TG_PT */
	bool legacy;			/* it holds a RESERVE(6) or RESERVE(10) */
	bool strays;			/* a nexus that it has left may have the key too */
	u64 old_key;			/* a former key, which such a nexus still has */
	u8 borrowed;			/* keys that purges which were cut short may have left */
	bool unsure;			/* a move was cut short as it registered ... */
	struct mpath_keys before;	/* ... and this is what it had seen */
};

/*
 * One nexus. Its functions return 0 or a length; -EBUSY for a reservation
 * conflict; or another errno, and then the command may have been run or not.
 */
struct mpath_pr_channel {
	int (*in)(struct mpath_pr_channel *channel, enum mpath_pr_in action, const u8 **data);
	int (*out)(struct mpath_pr_channel *channel, enum mpath_pr_out action, u8 type,
		   const u8 *list);
};

static inline bool mpath_reserves(const u8 *cdb)
{
	return cdb[0] == PERSISTENT_RESERVE_OUT || cdb[0] == RESERVE || cdb[0] == RESERVE_10 ||
	       cdb[0] == RELEASE || cdb[0] == RELEASE_10;
}

/* A key that the target has, and that only this host could take away again; or 0. */
static inline u64 mpath_registered_key(const struct mpath_registration *reg)
{
	return reg->key ?: reg->old_key;
}

static inline bool mpath_needs_pin(const struct mpath_registration *reg)
{
	return mpath_registered_key(reg) || reg->legacy;
}

bool mpath_claims_a_key(const u8 *cdb, const u8 *list);
void mpath_registration_note(struct mpath_registration *reg, const u8 *cdb, const u8 *list,
			     bool certain);
int mpath_registration_verify(struct mpath_registration *reg, struct mpath_pr_channel *channel);
int mpath_registration_move(struct mpath_registration *reg, struct mpath_pr_channel *channel);
int mpath_registration_purge(struct mpath_registration *reg, struct mpath_pr_channel *channel);

#endif /* MPATH_REGISTRATION_H */
