/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SIM_H
#define SIM_H

#include "client.h"

#define TARGETS 8

/* One thing that a host wants to know, however often it asks. */
struct question {
	void (*answered)(struct question *question, u32 tid);
	void *asker;
	bool served;
};

struct tally {
	unsigned int lanes;		/* targets that have their path records */
	unsigned int traced;
	u64 lanes_at;			/* when each of those two last rose */
	u64 traced_at;
	u64 served;
	u64 duplicates;
	u64 longest_wait;
};

/* world.c */
extern u64 now;
extern struct tally tally;

void *allocate(size_t size);
u32 any(u32 below);
void at(u64 time, void (*call)(void *), void *argument);
void send_to_sa(struct question *question, u32 tid);

/* hosts.c */
void boot_mpath_host(void *unused);
void boot_fixed_host(void *unused);
void ask_stock_query(void *unused);

#endif /* SIM_H */
