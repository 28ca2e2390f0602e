/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MPATH_ENDPOINT_H
#define MPATH_ENDPOINT_H

#include <rdma/ib_mpath.h>

/* A group's copy of an endpoint. All under the group's mutex; what was given never changes. */
struct mpath_endpoint {
	struct ib_mpath_endpoint given;
	struct list_head entry;
	bool removed;			/* it gets no lane, and goes with its last pair */
	union ib_mpath_address dest;	/* as given, or where the target has sent us */
	unsigned int redirects;		/* since a lane last came up */
	unsigned long last_used;

	/* For a candidate: other data under one label. It stays even while it is removed. */
	struct mpath_endpoint *replaces;	/* once the target has accepted it */
	struct ib_mpath_why refusal;		/* the last, if there has been one */
	unsigned long needed_at;		/* it was given, or the other was last refused */

	u8 data[] __aligned(8);
};

#define mpath_for_each_endpoint(endpoint, group) \
	list_for_each_entry(endpoint, &(group)->endpoints, entry)

static inline bool mpath_same_address(const union ib_mpath_address *a,
				      const union ib_mpath_address *b)
{
	return !memcmp(a, b, sizeof(*a));
}

bool mpath_endpoint_redirect(struct ib_mpath_group *group, struct mpath_endpoint *endpoint,
			     const union ib_mpath_address *dest);
void mpath_endpoints_update(struct ib_mpath_group *group);
void mpath_endpoints_free(struct ib_mpath_group *group);
int mpath_show_endpoints(struct ib_mpath_group *group, char *page);
int mpath_emit_candidate_notes(struct ib_mpath_group *group, char *page, int at);

#endif /* MPATH_ENDPOINT_H */
