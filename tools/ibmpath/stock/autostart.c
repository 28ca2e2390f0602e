// SPDX-License-Identifier: GPL-2.0-only
/* Will a stock initiator log in to a target by itself? */
#include "../iscsi/iscsi.h"
#include "stock.h"

#define SRP_DAEMON_UNITS "/etc/systemd/system/*.wants/srp_daemon*.service"

bool srp_daemon_runs(void)
{
	for_each_word(name, find_files("/proc/[0-9]*/comm"))
		if (streq(read_line(name), "srp_daemon"))
			return true;
	return false;
}

/* It finds only what has a GID, and does not start with a bad file. */
bool srp_daemon_takes(const struct srp_target *target)
{
	FILE *file = fopen(RULES_FILE, "re");
	struct srp_rules rules = {};
	const struct srp_rule *rule;
	struct conf_error error;
	bool good = !file || rules_parse(file, &rules, &error);

	if (file)
		fclose(file);
	rule = rules_find(&rules, target);
	return good && target->has[SRP_DGID] && (!rule || rule->allow);
}

static void warn_of_srp_daemon(const struct boot_section *section)
{
	for_each(entry, section->entries) {
		if (!entry->srp.has[SRP_DGID] || !srp_daemon_takes(&entry->srp))
			continue;
		if (!find_files(SRP_DAEMON_UNITS).nr && !srp_daemon_runs())
			return;
		complain("srp_daemon also logs in to the target of [srp %s]", section->name);
		advise("Put the line 'd ioc_guid=%s' first in " RULES_FILE ", and restart it.",
		       srp_value(&entry->srp, SRP_IOC_GUID));
		return;
	}
}

static void warn_of_records(const char *target)
{
	for_each(each, records_load(target)) {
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
	if (streq(boot_value(section, "readonly"), "on"))
		return;
	warn_of_srp_daemon(section);
	for_each_word(target, boot_values(section, "target"))
		warn_of_records(target);
}
