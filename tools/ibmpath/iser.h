/* SPDX-License-Identifier: GPL-2.0-only */
/* The endpoints that connect writes, for SRP too. Bad input ends the command, before any write. */
#ifndef ISER_H
#define ISER_H

#include "address.h"
#include "conf.h"
#include "ibmpath.h"

#define MAX_ENDPOINTS	16
#define MAX_TIMEOUT	86400

#define INITIATOR_FILE	"/etc/iscsi/initiatorname.iscsi"
#define DEFAULTS_FILE	"/etc/iscsi/iscsid.conf"

struct record {
	const struct conf *conf;
	struct portal portal;
	bool iser;
	bool offloaded;			/* to an adapter whose addresses are not this host's */
};

struct records {
	struct record *record;
	size_t nr;
};

struct endpoint {
	const char *target;		/* an IQN or an ioc_guid */
	const char *initiator;
	const char *srp;		/* all of its name; NULL for iSER */
	struct address dest;		/* a GID is an IPv6 address with no port */
	struct address src;
	const char *chap;		/* options for add_target; they hold the secrets */
	const struct conf *chap_from;
	bool known;			/* the group had it before this call */
	bool written;
};

struct plan {
	struct endpoint endpoint[MAX_ENDPOINTS];
	size_t nr;
	bool incomplete;		/* a portal that was given is left out */
	bool has_timeout;
	long timeout;			/* LONG_MAX is forever */
};

static inline struct endpoint *endpoint_at(const struct plan *plan, size_t i)
{
	return i < plan->nr ? (struct endpoint *)&plan->endpoint[i] : NULL;
}

#define for_each_endpoint(each, plan) \
	for (size_t _e = 0; ((each) = endpoint_at(plan, _e)); _e++)

/* iscsi_conf.c */
typedef int iscsi_parser(FILE *file, struct conf *conf, struct words *warnings);
iscsi_parser iscsi_parse, iscsi_parse_name;
int iscsi_number(const struct conf *conf, enum conf_key key);

/* records.c */
const struct conf *iscsi_load(const char *path, iscsi_parser *parse);
struct records records_load(const char *target);
void record_leave_out(const char *fault);
bool record_autostarts(const struct record *record, enum conf_key key);
bool record_is_at(const struct record *record, const struct portal *portal,
		  const struct address *address);

/* chap.c */
const char *chap_fault(const struct conf *conf);
const char *chap_options(const struct conf *conf);
const struct conf *credentials_load(const char *path);

/* timeout.c */
struct timeouts {
	const struct conf *shortest;
	long longest;
};

long timeout_default(void);
const char *timeout_text(long seconds);
void timeouts_take(struct timeouts *timeouts, const struct conf *conf);
void timeouts_settle(const struct timeouts *timeouts, struct plan *plan);

/* plan.c */
void plan_make(struct plan *plan, const struct words *targets, const struct arguments *args);

/* plan_srp.c */
bool is_srp_endpoint(const char *word);
void plan_srp(struct plan *plan, const struct words *words, const struct arguments *args,
	      const char *ports, long timeout_s);

/* endpoint.c */
char *endpoint_name(const struct endpoint *endpoint);
struct endpoint endpoint_from_status(json_object *listed);
bool endpoint_equal(const struct endpoint *a, const struct endpoint *b);
bool group_has_endpoint(json_object *group, const struct endpoint *endpoint);

/* await.c */
void await_catch_signals(void);
bool await_logins(const char *id, const struct plan *plan, json_object *before, long timeout_s);

#endif /* ISER_H */
