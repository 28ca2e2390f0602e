/* SPDX-License-Identifier: GPL-2.0-only */
/* What the core offers to ib_mpath's own modules, beyond the consumer API. It changes freely. */
#ifndef IB_MPATH_PRIVATE_H
#define IB_MPATH_PRIVATE_H

#include <linux/moduleparam.h>
#include <rdma/ib_mpath.h>
#include <rdma/ib_mpath_settings.h>

extern const struct kernel_param_ops ib_mpath_tunable_ops;

#define ib_mpath_tunable_param(name, tunable) \
	module_param_cb(name, &ib_mpath_tunable_ops, tunable, 0644)

/* A device's file, for a list of attributes. */
#define IB_MPATH_ATTR(name, mode, show, store) \
	(&((struct device_attribute)__ATTR(name, mode, show, store)).attr)

/* For a file that only starts something. Says whether @text is what it takes. */
bool ib_mpath_triggered(struct device *dev, struct device_attribute *attr, const char *text);

struct ib_mpath_private_ops {
	const struct ib_mpath_tunable *tunables;	/* the consumer's own settings */
	unsigned int nr_tunables;
	bool login_phase;		/* it logs in over the connection, once that is up */
	/* Log out of a working lane, in bounded time. Nobody else posts to it. Optional. */
	void (*log_out)(struct ib_mpath_lane *lane);
	const struct mpath_hooks *hooks;	/* see the core's base/base.h. Optional */
	/*
	 * For the hooks: in how many jiffies it wants a recovery connection beside this active
	 * lane, or MAX_JIFFY_OFFSET. ib_mpath_lane_ready() ends one; after any other end the next
	 * is delayed. The lane may die meanwhile, so use nothing that "dead" frees. Optional.
	 */
	unsigned long (*recovery_due)(struct ib_mpath_lane *relay);
};

/* Every struct ib_mpath_lane is part of one of these. */
struct ib_mpath_lane_info {
	struct ib_mpath_lane lane;
	union ib_gid sgid;		/* the local port that it logs in from */
	u64 port_guid;			/* of the port at its far end; 0 on Ethernet */
	u64 peer;			/* the hardware and IP address there, once connected */
	bool ethernet;			/* it runs over RoCE or iWARP */
	bool loaded;			/* it has an alternate path */
	bool hung_up;			/* the target has disconnected it */

	/* Set by the hooks, before the lane is prepared. */
	bool first;			/* whatever else the target has from this port is stale */
	bool recovery;			/* a recovery connection, with its relay lane's peer */

	/* Set by the consumer. */
	bool mid_login;			/* a login left half done would harm the target */
	const char *objection_code;	/* as &ib_mpath_why.code, for ib_mpath_lane_recognised() */
};

static inline struct ib_mpath_lane_info *ib_mpath_info(const struct ib_mpath_lane *lane)
{
	return container_of(lane, struct ib_mpath_lane_info, lane);
}

static inline bool ib_mpath_by_ip(const struct ib_mpath_endpoint *endpoint)
{
	return endpoint->dest.sa.sa_family != AF_UNSPEC;
}

struct device *ib_mpath_add_front_end(const char *name, const struct attribute_group **groups,
				      void *drvdata);
size_t ib_mpath_adapter_limit(struct ib_device *device);
size_t ib_mpath_transfer_limit(const struct ib_mpath_config *config);

bool ib_mpath_has_endpoint(struct ib_mpath_group *group, const struct ib_mpath_endpoint *endpoint);
void ib_mpath_get_config(struct ib_mpath_group *group, struct ib_mpath_config *config);
void ib_mpath_set_config(struct ib_mpath_group *group, const struct ib_mpath_config *config);
u32 ib_mpath_tunable(const struct ib_mpath_group *group, unsigned int tunable);
unsigned long ib_mpath_stripe_set(const struct ib_mpath_group *group);

void ib_mpath_lane_limit(struct ib_mpath_lane *lane, bool limited);
void ib_mpath_lane_refused(struct ib_mpath_lane *lane, const struct ib_mpath_why *why);
void ib_mpath_lane_redirect(struct ib_mpath_lane *lane, const union ib_mpath_address *dest);
void ib_mpath_lane_renew(struct ib_mpath_lane *lane);

#endif /* IB_MPATH_PRIVATE_H */
