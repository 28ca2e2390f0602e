/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MPATH_SA_H
#define MPATH_SA_H

#include <rdma/ib_sa.h>

#include "paths/port.h"
#include "paths/route.h"

/* One survey's way to the SA. Queries sleep, and end early when *stop is set. */
struct mpath_sa {
	struct mpath_port *port;
	struct ib_port_attr attr;
	const bool *stop;
};

struct mpath_sa_query {
	u16 attribute;
	ib_sa_comp_mask mask;
	void *record;
	size_t size;			/* of the record here, and the least in the answer */
};

struct mpath_sa_table {
	void *records;			/* for kvfree() */
	unsigned int stride;
	unsigned int nr;
};

/* Whoever sets a stop flag wakes this. */
extern wait_queue_head_t mpath_sa_wait;

const char *mpath_sa_trouble(int err);
int mpath_sa_get_table(const struct mpath_sa *sa, const struct mpath_sa_query *query,
		       struct mpath_sa_table *table);
int mpath_sa_check_answer(const struct ib_sa_mad *mad, int mad_len,
			  const struct mpath_sa_query *query, struct mpath_sa_table *table);
void mpath_sa_sent(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc);
void mpath_sa_received(struct ib_mad_agent *agent, struct ib_mad_send_buf *msg,
		       struct ib_mad_recv_wc *wc);

struct mpath_map;

struct mpath_map *mpath_map_open(const struct mpath_sa *sa, unsigned long not_before);
void mpath_map_close(struct mpath_map *map);
void mpath_map_put(struct mpath_map *map);
unsigned long mpath_map_birth(const struct mpath_map *map);
const struct mpath_node *mpath_map_node(struct mpath_map *map, u16 lid);
struct mpath_atlas *mpath_map_atlas(struct mpath_map *map);

#endif /* MPATH_SA_H */
