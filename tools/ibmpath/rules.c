// SPDX-License-Identifier: GPL-2.0-only
/* srp_daemon.conf: the first line that matches an endpoint allows or denies it. */
#include <errno.h>

#include "srp.h"

#define SEPARATORS	", \t"
#define MAX_RULES	4096

/* An allow line may have these. They select nothing. */
static bool tunes_ib_srp(const char *option)
{
	static const char *const keys[] = {
		"allow_ext_sg", "cmd_sg_entries", "comp_vector", "max_cmd_per_lun", "max_sect",
		"queue_size", "sg_tablesize", "tl_retry_count",
	};

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (has_key(option, keys[i]))
			return true;
	return false;
}

static const char *take_option(struct srp_rule *rule, const char *option)
{
	long number;

	if (srp_key_of(option) <= SRP_SERVICE_ID)
		return srp_take(&rule->pattern, option);
	if (!tunes_ib_srp(option))
		return format("'%.32s' is not id_ext=, ioc_guid=, dgid=, service_id= or pkey=",
			      option);
	if (!rule->allow)
		return format("'%.32s' has no meaning in a line that denies", option);
	if (!parse_number(strchr(option, '=') + 1, 0, INT32_MAX, &number))
		return format("'%.32s' needs a number", option);
	return NULL;
}

static const char *take_rule(struct srp_rule *rule, char *line)
{
	const char *trouble = NULL;
	char *option, *rest;

	if (!strchr("aAdD", *line))
		return "the line begins with neither a, to allow, nor d, to deny";
	rule->allow = strchr("aA", *line);
	for (option = strtok_r(line + 1, SEPARATORS, &rest); option && !trouble;
	     option = strtok_r(NULL, SEPARATORS, &rest))
		trouble = take_option(rule, option);
	return trouble;
}

static bool parse_rule(char *line, void *data, struct conf_error *error)
{
	struct srp_rule rule = { .line = error->line };
	const char *trouble = take_rule(&rule, line);
	struct srp_rules *rules = data;

	if (!trouble && rules->nr == MAX_RULES)
		trouble = format("there are more than %d rules", MAX_RULES);
	if (trouble)
		return conf_refuse(error, "%s", trouble);
	rules->rule = grow(rules->rule, rules->nr, sizeof(rule));
	rules->rule[rules->nr++] = rule;
	return true;
}

bool rules_parse(FILE *file, struct srp_rules *rules, struct conf_error *error)
{
	return conf_read_lines(file, parse_rule, rules, error);
}

/* NULL is the system's file, which need not exist. A bad file might hide a denial, so it exits. */
struct srp_rules rules_load(const char *path)
{
	struct srp_rules rules = { .path = path ?: RULES_FILE };
	FILE *file = fopen(rules.path, "re");
	struct conf_error error;

	if (!file && !path && errno == ENOENT)
		return rules;
	if (!file)
		die("cannot read %s: %m", rules.path);
	if (!rules_parse(file, &rules, &error))
		die("%s:%u: %s", rules.path, error.line, error.text);
	fclose(file);
	return rules;
}

/* With no rule, an endpoint is allowed. */
const struct srp_rule *rules_find(const struct srp_rules *rules, const struct srp_target *target)
{
	for (size_t i = 0; i < rules->nr; i++)
		if (srp_matches(&rules->rule[i].pattern, target))
			return &rules->rule[i];
	return NULL;
}
