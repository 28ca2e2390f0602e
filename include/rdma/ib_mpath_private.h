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

#define IB_MPATH_MAX_NEEDS 32
#define IB_MPATH_POLL_BATCH 16

/* Some of the consumer's work can use only certain endpoints. Both are masks of those. */
struct ib_mpath_need {
	unsigned long best;
	unsigned long usable;		/* if none of the best can have a lane */
};

/* Where the consumer wants lanes. The plan meets every need, even with more than "lanes". */
struct ib_mpath_demand {
	unsigned long survey;		/* endpoints that it must see through a lane to know */
	unsigned int nr_needs;
	struct ib_mpath_need needs[IB_MPATH_MAX_NEEDS];
};

/* What giving up a silent lane would gain and cost. */
enum ib_mpath_price {
	IB_MPATH_NO_GAIN,	/* nothing waits for the lane */
	IB_MPATH_CHEAP,		/* what does would go on at once, on another */
	IB_MPATH_COSTLY,	/* a command would fail or wait long, or a reservation would move */
};

struct ib_mpath_private_ops {
	const struct ib_mpath_tunable *tunables;	/* the consumer's own settings */
	unsigned int nr_tunables;
	bool login_phase;		/* it logs in over the connection, once that is up */
	/*
	 * The group only asks the target a question, in a login phase. It has one lane at a time,
	 * until one is refused or is ready, which ends that lane. The admin's tools pass it over.
	 */
	bool discovery;
	/* Log out of a working lane, in bounded time. Nobody else posts to it. Optional. */
	void (*log_out)(struct ib_mpath_lane *lane);
	/* Follows "dead", and frees what hangs on the PD, so that no proof waits. Optional. */
	void (*free)(struct ib_mpath_lane *lane);
	/* Follows the handlers of up to IB_MPATH_POLL_BATCH completions, like one. Optional. */
	void (*polled)(struct ib_mpath_lane *lane);
	/* For the watchdog. Without it, a lane with requests is cheap. Optional. */
	enum ib_mpath_price (*price)(struct ib_mpath_lane *lane);
	/* Whether closing this working lane would disturb a reservation. Under RCU. Optional. */
	bool (*pinned)(struct ib_mpath_lane *lane);
	const struct mpath_hooks *hooks;	/* see the core's base/base.h. Optional */
	/*
	 * For the hooks: in how many jiffies it wants a recovery connection beside this active
	 * lane, or MAX_JIFFY_OFFSET. ib_mpath_lane_ready() ends one; after any other end the next
	 * is delayed. The lane may die meanwhile, so use nothing that "dead" frees. Optional.
	 */
	unsigned long (*recovery_due)(struct ib_mpath_lane *relay);
	/* The endpoint's bit in masks, or 0. Optional, together with the next. */
	unsigned long (*endpoint_bit)(void *context, const struct ib_mpath_endpoint *endpoint);
	/*
	 * In each run of the worker: bring @demand up to date, and say whether it has changed.
	 * Endpoints are @reachable unless every way there is down, or failed its last login.
	 */
	bool (*demand)(void *context, unsigned long reachable, struct ib_mpath_demand *demand);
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
	bool alias_refused;		/* it rejected the login, perhaps for that reason */

	/* Set by the hooks, before the lane is prepared. */
	bool first;			/* whatever else the target has from this port is stale */
	u8 alias;			/* which initiator port ID it has; 0 is the endpoint's */
	bool recovery;			/* a recovery connection, with its relay lane's peer */

	/* Set by the consumer. */
	u8 aliases;			/* it was rejected as a second channel; so many IDs exist */
	bool may_need_aliases;		/* its accept is like that of such a target */
	bool mid_login;			/* a login left half done would harm the target */
	bool awaits_disk;		/* its login lasts as long as the target's older commands */
	bool turned_away;		/* its login is over, and leaves no session to keep */
	const char *objection_code;	/* as &ib_mpath_why.code, for ib_mpath_lane_recognised() */
	bool keeps_keys;		/* the target should not invalidate any */
	unsigned int sends;		/* see ib_mpath_sent() */
	unsigned int awaited;		/* see ib_mpath_await() */
	unsigned int batch;		/* requests that its last doorbell was for */

	bool has_poller;		/* see ib_mpath_expect_poller(); the core clears it */
	bool left_to_pollers;		/* the core's: its CQ raises no interrupt */
};

static inline struct ib_mpath_lane_info *ib_mpath_info(const struct ib_mpath_lane *lane)
{
	return container_of(lane, struct ib_mpath_lane_info, lane);
}

/* From a completion handler: a request's SEND has completed, which shows life except on iWARP. */
static inline void ib_mpath_sent(struct ib_mpath_lane *lane)
{
	WRITE_ONCE(ib_mpath_info(lane)->sends, ib_mpath_info(lane)->sends + !lane->iwarp);
}

void ib_mpath_resume_interrupts(struct ib_mpath_lane *lane);

/* The lane has one more or one fewer request that nobody polls for. One caller at a time. */
static inline void ib_mpath_await(struct ib_mpath_lane *lane, int change)
{
	struct ib_mpath_lane_info *info = ib_mpath_info(lane);

	WRITE_ONCE(info->awaited, info->awaited + change);
	/* If we miss that, the request waits for the CQ's timer. */
	if (change > 0 && unlikely(READ_ONCE(info->left_to_pollers)))
		ib_mpath_resume_interrupts(lane);
}

/* An application is about to poll the lane, which for a moment needs no interrupt. */
static inline void ib_mpath_expect_poller(struct ib_mpath_lane *lane)
{
	WRITE_ONCE(ib_mpath_info(lane)->has_poller, true);
}

static inline bool ib_mpath_by_ip(const struct ib_mpath_endpoint *endpoint)
{
	return endpoint->dest.sa.sa_family != AF_UNSPEC;
}

struct device *ib_mpath_add_front_end(const char *name, const struct attribute_group **groups,
				      void *drvdata);
u32 ib_mpath_mr_page_size(struct ib_device *device);
size_t ib_mpath_adapter_limit(struct ib_device *device);
size_t ib_mpath_transfer_limit(const struct ib_mpath_config *config);

bool ib_mpath_has_endpoint(struct ib_mpath_group *group, const struct ib_mpath_endpoint *endpoint);
int ib_mpath_endpoint_outcome(struct ib_mpath_group *group,
			      const struct ib_mpath_endpoint *endpoint, struct ib_mpath_why *why);
int ib_mpath_config_add_port(struct ib_mpath_config *config, struct ib_device *device, u32 port,
			     bool only, struct ib_mpath_why *why);
void ib_mpath_get_config(struct ib_mpath_group *group, struct ib_mpath_config *config);
void ib_mpath_set_config(struct ib_mpath_group *group, const struct ib_mpath_config *config);
u32 ib_mpath_tunable(const struct ib_mpath_group *group, unsigned int tunable);
unsigned long ib_mpath_stripe_set(const struct ib_mpath_group *group);
void ib_mpath_set_starved(struct ib_mpath_group *group, bool starved);
void ib_mpath_set_provisional(struct ib_mpath_group *group, bool provisional);
void ib_mpath_mark_trouble(struct ib_mpath_group *group);
void ib_mpath_request_ended(struct ib_mpath_group *group, unsigned long began, bool failed);
struct ib_mpath_lane *ib_mpath_pick_room(struct ib_mpath_group *group, unsigned long allowed,
					 unsigned long preferred, u32 bytes);
struct ib_mpath_lane *ib_mpath_lane_at(struct ib_mpath_group *group, unsigned int index);
int ib_mpath_poll(struct ib_mpath_lane *lane);

/* The time in which a healthy target's software answers. An adapter acknowledges far sooner. */
static inline u32 ib_mpath_answer_ms(const struct ib_mpath_group *group)
{
	return max(ib_mpath_tunable(group, IB_MPATH_REPLAY_MS), 150U);
}

void ib_mpath_demand_changed(struct ib_mpath_group *group);
void ib_mpath_lane_limit(struct ib_mpath_lane *lane, bool limited);
void ib_mpath_lane_refused(struct ib_mpath_lane *lane, const struct ib_mpath_why *why);
void ib_mpath_lane_redirect(struct ib_mpath_lane *lane, const union ib_mpath_address *dest);
void ib_mpath_lane_renew(struct ib_mpath_lane *lane);

#endif /* IB_MPATH_PRIVATE_H */
