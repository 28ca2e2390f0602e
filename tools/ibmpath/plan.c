// SPDX-License-Identifier: GPL-2.0-only
/* Which endpoints to connect, and with what names and secrets. */
#include <limits.h>
#include <net/if.h>
#include <sys/stat.h>

#include "iser.h"

struct planner {
	struct plan *plan;
	const struct arguments *args;
	const struct conf *credentials;
	const char *target;
	size_t endpoints;		/* of this target */
};

/* open-iscsi has two ways to say that an iface leaves something open. */
static const char *iface_value(const struct conf *conf, enum conf_key key)
{
	return *conf->value[key] && strcasecmp(conf->value[key], "default") ? conf->value[key] :
									      NULL;
}

static const char *initiator_for(const struct planner *p, const struct conf *conf)
{
	enum conf_key key = CONF_IFACE_INITIATOR;
	static const struct conf *host;

	if (p->args->initiator)
		return p->args->initiator;
	if (!iface_value(conf, key)) {
		host = host ?: conf_load(INITIATOR_FILE, true);
		conf = host;
		key = CONF_INITIATOR_NAME;
	}
	if (!*conf->value[key])
		die("%s is missing; set it, or give --initiator-name", conf_place(conf, key));
	if (!is_plain(conf->value[key], MAX_NAME))
		die("%s is not an iSCSI name: '%s'", conf_place(conf, key), conf->value[key]);
	return conf->value[key];
}

/* A group has one timeout. The longest fails no I/O that some record would have kept. */
static void take_timeout(struct plan *plan, const struct conf *conf)
{
	const char *text = conf->value[CONF_TIMEOUT];
	long seconds;

	if (!*text)
		return;
	if (!parse_number(text, LONG_MIN, LONG_MAX, &seconds))
		die("%s takes a number, not '%s'", conf_place(conf, CONF_TIMEOUT), text);
	if (seconds < 0 || seconds > MAX_TIMEOUT)
		seconds = LONG_MAX;
	if (seconds > plan->timeout)
		plan->timeout = seconds;
	plan->has_timeout = true;
}

/* Sets src if the iface is bound. Returns NULL, or why the binding is of no use at present. */
static const char *bind_source(const struct conf *conf, struct endpoint *endpoint)
{
	const char *hwaddress = iface_value(conf, CONF_IFACE_HWADDRESS);
	const char *address = iface_value(conf, CONF_IFACE_ADDRESS);
	const char *netdev = iface_value(conf, CONF_IFACE_NETDEV);
	struct address *src = &endpoint->src, *dest = &endpoint->dest;
	enum conf_key key = netdev ? CONF_IFACE_NETDEV : CONF_IFACE_HWADDRESS;

	if (address && (!address_parse(address, src) || src->port))
		die("%s takes an IP address, not '%s'", conf_place(conf, CONF_IFACE_ADDRESS),
		    address);
	/* An unspecified address binds nothing. */
	if (address && address_fault(src) && !address_is_link_local(src))
		*src = (struct address){};
	if (!netdev && hwaddress)
		netdev = netdev_with_hwaddress(hwaddress);

	if (src->family && src->family != dest->family)
		return format("%s is of another family", conf_place(conf, CONF_IFACE_ADDRESS));
	if (!src->family && (netdev || hwaddress) && !(netdev && netdev_address(netdev, dest, src)))
		return format("%s names no interface with an IPv%d address", conf_place(conf, key),
			      dest->family == AF_INET ? 4 : 6);

	if (address_is_link_local(src) && !src->scope)
		src->scope = netdev ? if_nametoindex(netdev) : dest->scope;
	if (address_is_link_local(dest) && !dest->scope)
		dest->scope = src->scope;
	return NULL;
}

static void die_of_conflict(const struct conf *a, const struct conf *b, enum conf_key key,
			    const char *remedy)
{
	complain("%s conflicts with %s", conf_place(a, key), conf_place(b, key));
	advise("%s", remedy);
	exit(EXIT_TROUBLE);
}

static void require_same_chap(const struct conf *a, const struct conf *b)
{
	enum conf_key key = CONF_AUTHMETHOD;

	if (!strcmp(chap_options(a), chap_options(b)))
		return;
	while (key < CONF_CHAP_ALGS && !strcmp(a->value[key], b->value[key]))
		key++;
	die_of_conflict(a, b, key, "Make the records agree, or give --credentials.");
}

/* Returns NULL, or why the address cannot be used. */
static const char *add_endpoint(struct planner *p, const struct conf *conf,
				const struct address *dest, bool bound)
{
	struct endpoint *other, endpoint = {
		.target = p->target,
		.initiator = initiator_for(p, conf),
		.dest = *dest,
		.chap_from = p->credentials ?: conf,
		.chap = chap_options(p->credentials ?: conf),
	};
	const char *trouble = bound ? bind_source(conf, &endpoint) : NULL;

	if (trouble)
		return trouble;
	if (address_fault(&endpoint.dest))
		return format("it %s", address_fault(&endpoint.dest));
	take_timeout(p->plan, conf);
	p->endpoints++;

	for_each_endpoint(other, p->plan) {
		if (endpoint_equal(other, &endpoint)) {
			require_same_chap(endpoint.chap_from, other->chap_from);
			return NULL;
		}
	}
	if (p->plan->nr == MAX_ENDPOINTS)
		die("a group takes %d endpoints at most; choose some with --portal", MAX_ENDPOINTS);
	p->plan->endpoint[p->plan->nr++] = endpoint;
	return NULL;
}

static bool record_is_at(const struct record *record, const struct portal *portal,
			 const struct address *address)
{
	struct address own;

	if (address_of_host(record->portal.host, record->portal.port, &own))
		return address_equal(&own, address);
	return !strcasecmp(record->portal.host, portal->host) &&
	       record->portal.port == portal->port;
}

/* Drops the tcp records of each portal that has an iser one. */
static struct records prefer_iser(struct records all)
{
	struct records kept = { grow(NULL, all.nr, sizeof(struct record)), 0 };

	for (struct record *record = all.record; record < all.record + all.nr; record++) {
		struct address address = {};
		bool beaten = false;

		address_of_host(record->portal.host, record->portal.port, &address);
		for (struct record *other = all.record; other < all.record + all.nr; other++)
			beaten |= other->iser && record_is_at(other, &record->portal, &address);
		if (record->iser || !beaten)
			kept.record[kept.nr++] = *record;
	}
	return kept;
}

/* A dead adapter or name server must not keep the other portals from being used. */
static void add_recorded(struct planner *p, const struct record *record)
{
	struct addresses found = {};
	const char *trouble = portal_resolve(&record->portal, &found);

	if (trouble)
		complain("%s: leaving out %s: %s", conf_place(record->conf, CONF_ADDRESS),
			 record->portal.host, trouble);
	for (size_t i = 0; i < found.nr; i++) {
		trouble = add_endpoint(p, record->conf, &found.address[i], true);
		if (trouble)
			complain("leaving out %s of %s: %s", address_text(&found.address[i]),
				 p->target, trouble);
	}
}

/* For a portal that has no record: the target's other records, if they agree. */
static const struct conf *common_conf(const struct planner *p, struct records records)
{
	const struct conf *first = NULL;
	bool any_iser = false;

	if (!records.nr)
		return conf_load(DEFAULTS_FILE, true);
	for (size_t i = 0; i < records.nr; i++)
		any_iser |= records.record[i].iser;
	for (size_t i = 0; i < records.nr; i++) {
		const struct conf *conf = records.record[i].conf;

		if (records.record[i].iser != any_iser)
			continue;
		first = first ?: conf;
		if (!p->credentials)
			require_same_chap(conf, first);
		if (strcasecmp(initiator_for(p, conf), initiator_for(p, first)))
			die_of_conflict(conf, first, CONF_IFACE_INITIATOR,
					"Choose one with --initiator-name.");
	}
	return first;
}

/* At boot nobody is there to mend it, and the other portals can bring the disks. */
static void miss_portal(struct planner *p, const char *text, const char *trouble)
{
	if (!trouble)
		return;
	if (!p->args->partial)
		die("cannot use the portal %s: %s", text, trouble);
	complain("leaving out the portal %s of %s: %s", text, p->target, trouble);
	p->plan->incomplete = true;
}

static void add_by_hand(struct planner *p, const char *text, struct records records)
{
	struct addresses found = {};
	struct portal portal;

	/* ibmpath.conf has checked all but the scope. */
	if (p->args->partial && !portal_parse(text, &portal)) {
		miss_portal(p, text, "its interface is not there");
		return;
	}
	portal = portal_option(text);
	miss_portal(p, text, portal_resolve(&portal, &found));
	for (size_t i = 0; i < found.nr; i++) {
		struct address *dest = &found.address[i];
		bool recorded = false;

		for (size_t n = 0; n < records.nr; n++) {
			if (!record_is_at(&records.record[n], &portal, dest))
				continue;
			miss_portal(p, text, add_endpoint(p, records.record[n].conf, dest, true));
			recorded = true;
		}
		if (!recorded)
			miss_portal(p, text, add_endpoint(p, common_conf(p, records), dest, false));
	}
}

static const struct conf *load_credentials(const char *path)
{
	const struct conf *conf = conf_load(path, false);
	struct stat info;

	if (!*chap_options(conf) && !*conf->value[CONF_AUTHMETHOD])
		die("%s sets neither %s nor %s", path, conf_names[CONF_USERNAME],
		    conf_names[CONF_AUTHMETHOD]);
	if (*chap_options(conf) && !stat(path, &info) && S_ISREG(info.st_mode) && info.st_mode & 04)
		complain("every user can read the secrets in %s", path);
	return conf;
}

void plan_make(struct plan *plan, const struct words *targets, const struct arguments *args)
{
	struct planner p = { .plan = plan, .args = args };

	if (args->credentials)
		p.credentials = load_credentials(args->credentials);
	for (size_t t = 0; t < targets->nr; t++) {
		struct records records = prefer_iser(records_load(targets->word[t]));

		p.target = targets->word[t];
		p.endpoints = 0;
		for (size_t i = 0; i < args->portals.nr; i++)
			add_by_hand(&p, args->portals.word[i], records);
		for (size_t i = 0; !args->portals.nr && i < records.nr; i++)
			add_recorded(&p, &records.record[i]);
		if (!p.endpoints && !plan->incomplete) {
			complain("open-iscsi has no %snode record of %s",
				 records.nr ? "usable " : "", p.target);
			advise("Run iscsiadm -m discovery -t st -p ADDRESS, or give --portal.");
			exit(EXIT_TROUBLE);
		}
	}
	if (!plan->nr)
		die("none of the portals can be used");
}
