// SPDX-License-Identifier: GPL-2.0-only
/* ibmpath discover iser: the targets that some portals offer this host, and how to connect them. */
#include <sys/prctl.h>

#include "../iscsi/iscsi.h"
#include "../status/status.h"
#include "../util/json.h"
#include "discover.h"

#define DEFAULT_TIMEOUT_S	30
#define MAX_PORTALS		16
#define MAX_PORTS_TEXT		255

struct search {
	const struct arguments *args;
	DECLARE_VECTOR(portals, struct portal);
	long timeout_s;
	const char *initiator;
	const struct conf *chap_from;
	const char *chap;		/* options for the kernel, with the secrets */
	bool session_credentials;	/* --credentials is of use to connect too */
	bool answered_by[2];		/* IPv4 and IPv6 */
	struct offers offers;
	struct words troubles;
};

/* Each holds one target's. */
DEFINE_VECTOR_TYPE(targets, struct offers);

static void take_portal(struct search *search, const char *text)
{
	struct portal *portal = append(search->portals);

	if (strchr(text, '='))
		die_usage("discover takes no settings; give CHAP settings by --credentials");
	if (!portal_parse(text, portal))
		die_usage("a portal is HOST[:PORT], A.B.C.D[:PORT] or [IPV6][:PORT], not '%s'",
			  text);
	portal->port = portal->port ?: ISCSI_PORT;
}

static void take_arguments(struct search *search, const struct arguments *args)
{
	if (args->rules)
		die_usage("--rules is for SRP");
	if (args->operands.nr < 2)
		die_usage("discover iser needs a portal: one of the target's IP addresses");
	if (args->operands.nr > 1 + MAX_PORTALS)
		die_usage("discover iser takes %d portals at most", MAX_PORTALS);
	for (size_t i = 1; i < args->operands.nr; i++)
		take_portal(search, args->operands.word[i]);
	if (args->initiator && !is_plain(args->initiator, MAX_NAME))
		die_usage("--initiator-name takes 1 to %d ASCII characters, %s", MAX_NAME,
			  "without spaces or commas");
	search->timeout_s = timeout_option(args, DEFAULT_TIMEOUT_S);
	if (args->ports && !is_plain(args->ports, MAX_PORTS_TEXT))
		die_usage("--ports takes local adapters or ports, joined by +");
	check_port_list(args->ports ?: "all");
}

static void take_identity(struct search *search, const struct arguments *args)
{
	search->initiator = args->initiator ?: host_initiator_name();
	if (args->credentials)
		search->chap_from = credentials_for_discovery(args->credentials,
							      &search->session_credentials);
	else
		search->chap_from = iscsi_load(DEFAULTS_FILE, iscsi_parse_discovery);
	if (chap_fault(search->chap_from))
		die("%s", chap_fault(search->chap_from));
	search->chap = chap_options(search->chap_from);
}

static void trouble(struct search *search, const char *text)
{
	complain("%s", text);
	add_word(&search->troubles, text);
}

static void advise_on_refusal(const struct search *search, const char *code)
{
	const struct conf *from = search->chap_from;

	if (*search->chap)
		advise("It was asked as %s, with the %s.auth keys in %s.", search->initiator,
		       from->discovery ? "discovery.sendtargets" : "node.session", from->path);
	else
		advise("It was asked as %s, without CHAP.", search->initiator);

	if (streq(code, "chap") && !*search->chap)
		advise("Set discovery.sendtargets.auth.username and .password in %s.", from->path);
	else if (streq(code, "chap"))
		advise("Check them against the target's user and secret for discovery.");
	else if (streq(code, "no-chap") && !from->discovery)
		advise("If it has none for discovery, add %s = None.",
		       "discovery.sendtargets.auth.authmethod");
	else if (*remedy_for("", code))
		advise("%s", remedy_for("", code));
}

static void explain(struct search *search, const char *dest, const struct reply *reply)
{
	const char *text = printable(reply->text, strlen(reply->text));

	/* That is the RDMA CM's answer for a port on which nothing listens. */
	if (strstr(text, "invalid service ID")) {
		trouble(search, format("nothing listens for iSER at %s (%s)", dest, text));
		advise("Check the port, and that the target runs and has iSER enabled there.");
	} else if (streq(reply->outcome, "refused")) {
		trouble(search, format("%s refuses the discovery: %s", dest, text));
		advise_on_refusal(search, reply->code);
	} else if (streq(reply->outcome, "timeout")) {
		trouble(search, format("no answer from %s in %ld s", dest, search->timeout_s));
		advise("Check that an RDMA port of this host is up, and that the target runs.");
	} else if (streq(reply->outcome, "unreachable")) {
		trouble(search, format("cannot reach %s over RDMA: %s", dest, text));
		advise("Check the address, and that ping reaches it over IPoIB or RoCE.");
	} else {
		trouble(search, format("cannot ask %s: %s", dest, text));
	}
}

static void take_answer(struct search *search, const struct portal *portal,
			const struct reply *reply)
{
	struct words troubles = {};
	size_t before = search->offers.nr;

	offers_parse(reply->answer, reply->len, portal, &search->offers, &troubles);
	for_each_word(each, troubles)
		trouble(search, each);
	if (search->offers.nr > before || troubles.nr)
		return;
	trouble(search,
		format("%s lists no target for %s", portal_text(portal), search->initiator));
	advise("Check that a target is enabled there with iSER, and that its ACLs have this name.");
}

/* Of a name's addresses, the first that answers speaks for all. */
static void ask_portal(struct search *search, const struct portal *portal)
{
	const char *ports = search->args->ports, *fault;
	const char *options = format(",initiator=%s%s%s%s", search->initiator, search->chap,
				     ports ? ",ports=" : "", ports ?: "");
	struct addresses found = {};

	fault = portal_resolve(portal, &found);
	if (fault)
		trouble(search, format("cannot resolve %s: %s", portal->host, fault));
	for_each(dest, found) {
		struct reply reply;

		if (address_fault(dest)) {
			trouble(search, format("%s %s", address_text(dest), address_fault(dest)));
			continue;
		}
		reply = ask(dest, options, search->timeout_s);
		if (streq(reply.outcome, "ok")) {
			search->answered_by[dest->family == AF_INET6] = true;
			take_answer(search, portal, &reply);
			return;
		}
		explain(search, address_text(dest), &reply);
	}
}

/* For sorted offers. */
static struct targets by_target(struct offers offers)
{
	struct targets targets = {};

	for_each(offer, offers) {
		if (offer == offers.item || strcmp(offer[-1].target, offer->target))
			append(targets)->item = offer;
		targets.item[targets.nr - 1].nr++;
	}
	return targets;
}

/* The same links often have addresses of both families, and this host may have only one. */
static bool is_of_known_family(const struct search *search, const struct offer *offer)
{
	struct address address;

	return !address_parse(offer->portal, &address) ||
	       search->answered_by[address.family == AF_INET6];
}

/* Otherwise connect would refuse it, or take it for an option or a setting. */
static bool can_connect(const char *name)
{
	return is_plain(name, MAX_NAME) && !strchr("-.", *name) && !strpbrk(name, "=/");
}

/* For a shell, or NULL. A group takes no more portals than can be asked. */
static const char *connect_line(const struct search *search, struct offers target)
{
	bool any = count_if(offer, target, is_of_known_family(search, offer));
	const struct arguments *args = search->args;
	const char *line = target.item->target;
	size_t portals = 0;

	if (!can_connect(line))
		return NULL;
	line = format("ibmpath connect iser %s", quoted(line));
	for_each(offer, target)
		if ((!any || is_of_known_family(search, offer)) && portals++ < MAX_PORTALS)
			line = format("%s --portal %s", line, quoted(offer->portal));
	if (args->initiator)
		line = format("%s --initiator-name %s", line, quoted(args->initiator));
	if (search->session_credentials)
		line = format("%s --credentials %s", line, quoted(args->credentials));
	if (args->ports)
		line = format("%s ports=%s", line, quoted(args->ports));
	return format("%s --save", line);
}

static const char *name_of(const struct offers *target)
{
	return printable(target->item->target, MAX_NAME);
}

static void print_targets_json(const struct search *search, struct targets targets)
{
	json_object *all = json_object_new_object(), *array = add_array(all, "targets");

	for_each(target, targets) {
		json_object *object = append_object(array), *tags = json_object_new_object();
		struct words portals = {};

		for_each(offer, *target) {
			add_word(&portals, offer->portal);
			add(tags, offer->portal,
			    offer->tag < 0 ? NULL : json_object_new_int64(offer->tag));
		}
		add_text(object, "name", name_of(target));
		add_texts(object, "portals", portals);
		add(object, "portal_groups", tags);
		add_text(object, "connect", connect_line(search, *target));
	}
	add_text(all, "initiator", search->initiator);
	add_texts(all, "troubles", search->troubles);
	print_json(all);
}

static void render_targets(const struct search *search, struct targets targets)
{
	for_each(target, targets) {
		puts(toned(TONE_HEADING, name_of(target)));
		for_each(offer, *target)
			printf("  %s%s\n", offer->portal,
			       offer->tag < 0 ? "" : format("  portal group %ld", offer->tag));
		if (!can_connect(target->item->target))
			puts("  That is no iSCSI name, so it cannot be connected.");
	}
	if (!count_if(target, targets, can_connect(target->item->target)))
		return;
	if (search->portals.nr == 1 && !count_if(target, targets, target->nr > 1))
		puts("\nSome targets, such as tgt, list only the portal that was asked. If there\n"
		     "are others, give them all to this command, for a path to each.");
	puts("\nTo connect, now and at every boot:");
	for_each(target, targets)
		if (can_connect(target->item->target))
			printf("  %s\n", connect_line(search, *target));
}

int discover_iser(const struct arguments *args)
{
	struct search search = { .args = args };

	/* A core dump would hold the secrets. */
	prctl(PR_SET_DUMPABLE, 0);
	take_arguments(&search, args);
	ask_need_module();
	take_identity(&search, args);
	for_each(portal, search.portals)
		ask_portal(&search, portal);
	offers_sort(&search.offers);
	(args->json ? print_targets_json : render_targets)(&search, by_target(search.offers));
	return search.troubles.nr ? EXIT_TROUBLE : 0;
}
