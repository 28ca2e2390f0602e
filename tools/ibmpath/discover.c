// SPDX-License-Identifier: GPL-2.0-only
/* ibmpath discover: the SRP targets that this host can reach. */
#include "mad.h"
#include "srp.h"

static json_object *describe(const struct srp_find *find, const struct srp_rules *rules)
{
	json_object *endpoint = json_object_new_object(), *from = json_object_new_array();

	add_text(endpoint, "endpoint", srp_text(&find->target));
	add_text(endpoint, "id_ext", srp_value(&find->target, SRP_ID_EXT));
	add_text(endpoint, "dgid", srp_value(&find->target, SRP_DGID));
	add_text(endpoint, "pkey", srp_value(&find->target, SRP_PKEY));
	add_text(endpoint, "service_id", srp_value(&find->target, SRP_SERVICE_ID));
	for (size_t i = 0; i < local_ports()->nr; i++)
		if (find->from >> i & 1)
			append_text(from, local_ports()->port[i].name);
	add(endpoint, "from", from);
	add_flag(endpoint, "allowed", find->allowed);
	add_text(endpoint, "rule",
		 find->rule ? format("%s:%u", rules->path, find->rule->line) : NULL);
	return endpoint;
}

static json_object *list_targets(const struct srp_finds *finds, const struct srp_rules *rules)
{
	json_object *targets = json_object_new_array(), *target = NULL;

	for (const struct srp_find *find = finds->find; find < finds->find + finds->nr; find++) {
		const char *guid = srp_value(&find->target, SRP_IOC_GUID);

		if (!text_is(target, "ioc_guid", guid)) {
			target = append_object(targets);
			add_text(target, "ioc_guid", guid);
			add_text(target, "description", find->description);
			add(target, "endpoints", json_object_new_array());
		}
		json_object_array_add(field(target, "endpoints"), describe(find, rules));
	}
	return targets;
}

static void render_target(json_object *target)
{
	json_object *endpoint;

	printf("%s  %s\n", text_of(target, "ioc_guid"), text_of(target, "description"));
	for_each(endpoint, field(target, "endpoints")) {
		printf("  %s\n    from %s", text_of(endpoint, "endpoint"),
		       joined(field(endpoint, "from"), ", "));
		if (field(endpoint, "rule"))
			printf("; %s by %s", flag_of(endpoint, "allowed") ? "allowed" : "denied",
			       text_of(endpoint, "rule"));
		putchar('\n');
	}
}

int discover_command(const struct arguments *args)
{
	struct srp_rules rules = rules_load(args->rules);
	json_object *report = json_object_new_object(), *target, *troubles;
	struct srp_finds finds;

	check_port_list(args->ports ?: "all");
	finds = srp_search(&rules, args->ports ?: "all");
	add(report, "targets", list_targets(&finds, &rules));
	troubles = add(report, "troubles", json_object_new_array());
	for (size_t i = 0; i < finds.troubles.nr; i++) {
		complain("%s", finds.troubles.word[i]);
		append_text(troubles, finds.troubles.word[i]);
	}
	if (args->json)
		render_json(report);
	else
		for_each(target, field(report, "targets"))
			render_target(target);
	if (!finds.nr && !finds.troubles.nr)
		die("no SRP target answers; check that one runs, in a partition of this host's");
	return finds.troubles.nr ? EXIT_TROUBLE : 0;
}
