// SPDX-License-Identifier: GPL-2.0-only
/* srp_daemon.conf: the first line that matches an endpoint allows or denies it. */
#include <errno.h>

#include "srp.h"

#define SEPARATORS	", \t"
#define HEX		"0123456789abcdefABCDEF"

/* An allow line may have these. They select nothing. */
static bool tunes_ib_srp(const char *option)
{
	static const char *const keys[] = {
		"allow_ext_sg", "ch_count", "cmd_sg_entries", "comp_vector", "max_cmd_per_lun",
		"max_sect", "queue_size", "sg_tablesize", "tl_retry_count",
	};

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (has_key(option, keys[i]))
			return true;
	return false;
}

/* For srp_daemon the last value counts, and an empty one matches anything. */
static const char *take_selector(struct srp_target *pattern, const char *option)
{
	const char *value = strchr(option, '=') + 1;
	enum srp_key key = srp_key_of(option);
	size_t len = strlen(value);
	bool digits = strspn(value, HEX) == len;

	pattern->has[key] = false;
	if (!len)
		return NULL;
	/* It keeps 16 bits of a P_Key, and divides a GID after 16 digits. */
	if (digits && key == SRP_PKEY && len > 4 && len <= 9)
		value += len - 4;
	if (digits && key == SRP_DGID && len < 32) {
		pattern->has[key] = true;
		pattern->prefix = strtoull(format("%.16s", value), NULL, 16);
		pattern->value[key] = strtoull(value + MIN(len, 16), NULL, 16);
		return NULL;
	}
	return srp_set(pattern, key, value);
}

static const char *take_option(struct srp_rule *rule, const char *option)
{
	const char *value = strchr(option, '=');

	if (srp_key_of(option) <= SRP_SERVICE_ID)
		return take_selector(&rule->pattern, option);
	if (!tunes_ib_srp(option))
		return format("'%.32s' is not id_ext=, ioc_guid=, dgid=, service_id= or pkey=",
			      option);
	if (!rule->allow)
		return format("'%.32s' has no meaning in a line that denies", option);
	if (value[1 + strspn(value + 1, "0123456789")])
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

/* srp_daemon does not start with a bad line, so there the whole file is refused too. */
bool rules_parse(FILE *file, struct srp_rules *rules, struct conf_error *error)
{
	struct lines lines = { .file = file };
	char *line;

	while ((line = lines_next(&lines))) {
		struct srp_rule rule = { .line = lines.number };
		const char *trouble = lines.whole || feof(file) ? take_rule(&rule, line) :
				      "the line is too long, or has a NUL byte";

		error->line = lines.number;
		if (trouble)
			return conf_refuse(error, "%s", trouble);
		*append(*rules) = rule;
	}
	error->line = lines.number;
	return !lines.err || conf_refuse(error, "%s", strerror(lines.err));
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
	for_each(rule, *rules)
		if (srp_matches(&rule->pattern, target))
			return rule;
	return NULL;
}
