// SPDX-License-Identifier: GPL-2.0-only
/* An endpoint's name, and what tells one of iSER from another: target, initiator, dest and src. */
#include "connect.h"

/* As remove_target takes it, and as an add_target string begins. */
char *endpoint_name(const struct endpoint *endpoint)
{
	bool bound = endpoint->src.family;

	if (endpoint->srp)
		return format("%s", endpoint->srp);
	return format("target=%s,initiator=%s,dest=%s%s%s", endpoint->target, endpoint->initiator,
		      address_text(&endpoint->dest), bound ? ",src=" : "",
		      bound ? address_text(&endpoint->src) : "");
}

/* It lives as long as the status does. */
struct endpoint endpoint_from_status(const struct group_endpoint *listed)
{
	struct endpoint endpoint = {
		.target = listed->target ?: "?",
		.initiator = listed->initiator ?: "?",
	};

	address_parse(listed->dest ?: "?", &endpoint.dest);
	address_parse(listed->src ?: "?", &endpoint.src);
	return endpoint;
}

bool endpoint_equal(const struct endpoint *a, const struct endpoint *b)
{
	return !strcasecmp(a->target, b->target) && !strcasecmp(a->initiator, b->initiator) &&
	       address_equal(&a->dest, &b->dest) && address_equal(&a->src, &b->src);
}

bool group_has_endpoint(const struct group *group, const struct endpoint *endpoint)
{
	for_each(listed, group->endpoints) {
		struct endpoint other = endpoint_from_status(listed);

		if (endpoint_equal(endpoint, &other))
			return true;
	}
	return false;
}
