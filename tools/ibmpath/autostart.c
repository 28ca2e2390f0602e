// SPDX-License-Identifier: GPL-2.0-only
/* Will a stock initiator log in to a target by itself? */
#include "adopt.h"
#include "iser.h"
#include "srp.h"

bool srp_daemon_runs(void)
{
	struct words names = find_files("/proc/[0-9]*/comm");

	for (size_t i = 0; i < names.nr; i++)
		if (!strcmp(read_line(names.word[i]) ?: "", "srp_daemon"))
			return true;
	return false;
}

static bool srp_daemon_is_enabled(void)
{
	return find_files("/etc/systemd/system/*.wants/srp_daemon*.service").nr;
}

/* It finds only what has a GID, and does not start with a bad file. */
bool srp_daemon_takes(const char *endpoint)
{
	char *rest = format("%s", endpoint), *option;
	FILE *file = fopen(RULES_FILE, "re");
	struct srp_target target = {};
	struct srp_rules rules = {};
	const struct srp_rule *rule;
	struct conf_error error;
	bool good = !file || rules_parse(file, &rules, &error);

	if (file)
		fclose(file);
	while ((option = strsep(&rest, ",")))
		if (srp_key_of(option) < SRP_KEYS)
			srp_take(&target, option);
	rule = rules_find(&rules, &target);
	return good && target.has[SRP_DGID] && (!rule || rule->allow);
}

static void warn_of_srp_daemon(const struct boot_section *section)
{
	struct words endpoints = boot_values(section, "endpoint");

	for (size_t i = 0; i < endpoints.nr; i++) {
		const char *guid = strstr(endpoints.word[i], "ioc_guid=");

		if (!srp_daemon_takes(endpoints.word[i]))
			continue;
		if (!srp_daemon_is_enabled() && !srp_daemon_runs())
			return;
		complain("srp_daemon also logs in to the target of [srp %s]", section->name);
		advise("Put the line 'd %.*s' first in " RULES_FILE ", and restart it.",
		       (int)strcspn(guid, ","), guid);
		return;
	}
}

static void warn_of_records(const char *target)
{
	struct records records = records_load(target);

	for (struct record *each = records.record; each < records.record + records.nr; each++) {
		for (enum conf_key key = CONF_STARTUP; key <= CONF_CONN_STARTUP; key++) {
			if (!record_autostarts(each, key))
				continue;
			complain("%s is %s, so open-iscsi also logs in to %s",
				 conf_place(each->conf, key), each->conf->value[key], target);
			advise("Run: iscsiadm -m node -T %s -o update -n '%s' -v manual",
			       quoted(target), conf_names[key]);
		}
	}
}

/* A trial is meant to stand beside the stock session. */
void warn_of_autostart(const struct boot_section *section)
{
	struct words targets = boot_values(section, "target");

	if (!strcmp(boot_value(section, "readonly") ?: "", "on"))
		return;
	warn_of_srp_daemon(section);
	for (size_t i = 0; i < targets.nr; i++)
		warn_of_records(targets.word[i]);
}
