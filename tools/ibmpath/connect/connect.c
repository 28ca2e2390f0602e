// SPDX-License-Identifier: GPL-2.0-only
/* ibmpath connect: check everything, write the endpoints, and take them back if that fails. */
#include <sys/prctl.h>
#include <unistd.h>

#include "job.h"

#define DEFAULT_TIMEOUT_S	60
#define MAX_SETTING		255

/* Its value, or NULL. */
const char *job_setting(const struct job *job, const char *key)
{
	for_each_word(setting, job->settings)
		if (has_key(setting, key))
			return setting + strlen(key) + 1;
	return NULL;
}

/* udev may rename an adapter before start runs, or after. */
static const char *record_ports(const char *setting)
{
	char *rest = format("%s", setting + strlen("ports=")), *kept = format("ports");

	for (char before = '='; rest; before = '+')
		kept = format("%s%c%s", kept, before, record_name(strsep(&rest, "+")));
	return kept;
}

/* The kernel checks the value, before it changes anything. */
static void take_setting(struct job *job, const char *setting)
{
	const char *key = text_before(setting, "=");

	if (strcasestr(key, "secret") || strcasestr(key, "pass") || strcasestr(key, "user") ||
	    strcasestr(key, "chap") || strcasestr(key, "auth"))
		die_usage("anyone can read a command line; give CHAP settings by --credentials");
	if (!setting_named(key) && (job->srp || strcmp(key, "reinstates")))
		die_usage("unknown setting '%s'", key);
	if (job_setting(job, key))
		die_usage("%s is given twice", key);
	if (!is_plain(setting + strlen(key) + 1, MAX_SETTING))
		die_usage("%s takes one word, without commas", key);
	if (job->args->partial && !strcmp(key, "ports"))
		setting = record_ports(setting);
	add_word(&job->settings, setting);
}

static void check_name(const char *what, const char *name)
{
	if (name && !is_plain(name, MAX_NAME))
		die_usage("%s takes 1 to %d ASCII characters, without spaces or commas", what,
			  MAX_NAME);
}

static void take_protocol(struct job *job, const struct arguments *args)
{
	job->protocol = args->operands.nr ? args->operands.word[0] : "";
	job->srp = !strcmp(job->protocol, "srp");
	if (!job->srp && strcmp(job->protocol, "iser"))
		die_usage("connect takes the protocol, iser or srp, and then the target's name");
	if (job->srp && (args->portals.nr || args->initiator || args->credentials))
		die_usage("--portal, --initiator-name and --credentials are for iSER");
	if (!job->srp && (args->rules || args->discover))
		die_usage("%s is for SRP", args->rules ? "--rules" : "--discover");
}

static void take_arguments(struct job *job, const struct arguments *args)
{
	take_protocol(job, args);
	for (size_t i = 1; i < args->operands.nr; i++) {
		const char *word = args->operands.word[i];

		if (job->srp && (!strchr(word, '=') || is_srp_endpoint(word) ||
				 has_key(word, "initiator_ext"))) {
			add_word(&job->targets, word);
			continue;
		}
		if (strchr(word, '=')) {
			take_setting(job, word);
			continue;
		}
		check_name("a target's name", word);
		/* It also names a directory of records. */
		if (*word == '.' || strchr(word, '/'))
			die_usage("'%s' is not an iSCSI name", word);
		add_word(&job->targets, word);
	}
	if (!job->targets.nr && !job->srp)
		die_usage("connect needs a target's name; ibmpath discover iser lists them");
	check_name("--group", args->group);
	check_name("--initiator-name", args->initiator);
	for (size_t i = 0; !args->partial && i < args->portals.nr; i++)
		portal_option(args->portals.word[i]);
	job->timeout_s = timeout_option(args, DEFAULT_TIMEOUT_S);
	if (args->timeout && args->no_wait)
		die_usage("--timeout and --no-wait contradict each other");
}

static bool is_meant(const struct job *job, const struct group *group)
{
	bool meant = group_is_called(group, job->name);

	for (size_t i = 0; !job->args->group && i < job->targets.nr; i++)
		meant |= group_has_target(group, job->targets.word[i]);
	return meant && streq(group->protocol, job->protocol);
}

static void choose_group(struct job *job, struct groups groups)
{
	job->name = job->args->group ?: job->plan.endpoints.item->target;
	for_each(group, groups) {
		if (!is_meant(job, group))
			continue;
		if (job->before)
			die("both %s and %s could be meant; choose one with --group", job->id,
			    group->id);
		job->before = group;
		job->id = group->id;
	}
	if (job->before)
		job->name = job->before->name;
	else if (is_group_id(job->name))
		die("there is no %s group %s, and only the kernel gives such names",
		    job->srp ? "SRP" : "iSER", job->name);
}

static void check_fit(struct job *job, struct groups groups)
{
	size_t total = job->before ? job->before->endpoints.nr : 0;

	if (job->before && job->before->readonly != job->args->readonly)
		die("%s is %s until it is disconnected; %s --readonly to add to it", job->id,
		    job->args->readonly ? "writable" : "read-only",
		    job->args->readonly ? "leave out" : "give");
	/* The status shows too little of an SRP endpoint to tell it by, so the kernel checks. */
	if (job->srp)
		return;
	for_each(endpoint, job->plan.endpoints) {
		for_each(group, groups)
			if (group != job->before && group_has_endpoint(group, endpoint))
				die("%s has the portal %s of %s already", group->id,
				    address_text(&endpoint->dest), endpoint->target);
		endpoint->known = job->before && group_has_endpoint(job->before, endpoint);
		total += !endpoint->known;
	}
	if (total > MAX_ENDPOINTS)
		die("%s would have %zu endpoints, and takes %d", job->id, total, MAX_ENDPOINTS);
}

static char *add_target_string(const struct job *job, const struct endpoint *endpoint)
{
	char *text = format("%s,group=%s%s%s", endpoint_name(endpoint), job->name,
			    job->args->readonly ? ",readonly=on" : "", endpoint->chap);

	for_each_word(setting, job->settings)
		text = format("%s,%s", text, setting);
	return text;
}

static void find_id(struct job *job)
{
	const struct group *group = group_named(gather_status()->groups, job->protocol, job->name);

	if (!group)
		die("%s was disconnected meanwhile", job->name);
	job->id = group->id;
}

/* How many SRP endpoints of the group are at the same place as this one. */
static size_t count_alike(const struct job *job, const struct endpoint *endpoint)
{
	const struct group *group = gather_group(job->id);

	if (!group)
		return 0;
	return count_if(each, group->endpoints, address_is(&endpoint->dest, each->dest));
}

static bool write_endpoints(struct job *job, bool known)
{
	for_each(endpoint, job->plan.endpoints) {
		size_t alike;
		int err;

		if (endpoint->known != known || endpoint->written)
			continue;
		alike = job->srp ? count_alike(job, endpoint) : 0;
		err = sysfs_write(job->protocol, "add_target", add_target_string(job, endpoint));
		if (err) {
			complain("cannot add %s of %s: %s", address_text(&endpoint->dest),
				 endpoint->target, sysfs_refusal(job->protocol, err));
			return false;
		}
		endpoint->written = true;
		if (!job->id)
			find_id(job);
		if (alike)
			endpoint->known = count_alike(job, endpoint) <= alike;
	}
	return true;
}

static bool await(const struct job *job)
{
	/* A refused login is otherwise repeated only after a long pause. */
	if (job->before && find_by(job->before->notes, code, "login-refused"))
		sysfs_write(job->id, "rescan", "1");
	return job->args->no_wait || await_logins(job->id, &job->plan, job->before, job->timeout_s);
}

/*
 * The kernel never gives a secret back, so a known endpoint's new one cannot be withdrawn.
 * If the group has a disk, the new endpoints have their answer first.
 */
static bool apply(struct job *job)
{
	size_t known = count_if(endpoint, job->plan.endpoints, endpoint->known);

	if (!write_endpoints(job, false))
		return false;
	if (known && known < job->plan.endpoints.nr && job->before && job->before->disks.nr &&
	    !await(job))
		return false;
	return write_endpoints(job, true) && await(job);
}

static bool is_added(const struct endpoint *endpoint)
{
	return endpoint->written && !endpoint->known;
}

static void undo(const struct job *job)
{
	const struct group *group = gather_group(job->id);
	size_t added = count_if(endpoint, job->plan.endpoints, is_added(endpoint));
	int err;

	if (!group)
		return;
	/* Another call may have joined the group that this one made. */
	if (!job->before && group->endpoints.nr <= added) {
		err = sysfs_delete(job->id, true);
		if (err)
			complain("cannot remove %s again: %s", job->id, strerror(err));
		return;
	}

	for_each(endpoint, job->plan.endpoints) {
		if (!is_added(endpoint))
			continue;
		err = sysfs_write(job->protocol, "remove_target", endpoint_name(endpoint));
		if (err)
			complain("cannot remove %s again: %s", address_text(&endpoint->dest),
				 sysfs_refusal(job->protocol, err));
	}
	for (size_t i = 0; job->before && i < job->settings.nr; i++) {
		const char *key = text_before(job->settings.word[i], "=");
		const char *old = group_setting(job->before, key);

		err = old ? sysfs_write(job->id, key, old) : 0;
		if (err)
			complain("cannot restore %s: %s", key, strerror(err));
	}
}

static void report_group(const struct job *job, const struct group *group)
{
	const struct note *note;

	for_each(endpoint, job->plan.endpoints) {
		note = job->args->no_wait ? NULL : group_trouble(group, &endpoint->dest);
		if (note)
			complain("no lane yet, and it is retried: %s", note->reason);
		note = job->args->no_wait ? NULL : group_note(group, "untried", &endpoint->dest);
		if (note)
			complain("%s", note->reason);
	}
	complain_of_conflicts(group->conflicts);
	if (job->args->json || job->args->no_wait || job->args->partial)
		return;
	for_each_word(disk, group->disks)
		puts(disk);
}

static int carry_out(struct job *job)
{
	const struct arguments *args = job->args;
	struct saving saving = {};
	const struct status *status;
	struct groups groups;

	/* A core dump would hold the secrets. */
	prctl(PR_SET_DUMPABLE, 0);
	take_arguments(job, args);
	if (!job->srp)
		plan_iser(&job->plan, &job->targets, args);
	if (access(format(CLASS_DIR "/%s", job->protocol), F_OK))
		die("the module ib_mpath_%s is not loaded; run modprobe ib_mpath_%s",
		    job->protocol, job->protocol);
	sysfs_need(job->protocol, "add_target");
	if (args->save && !applied_lock(true))
		return EXIT_TROUBLE;
	if (job->srp)
		plan_srp(&job->plan, &job->targets, args, job_setting(job, "ports") ?: "all",
			 args->no_wait ? 0 : job->timeout_s);
	groups = gather_status()->groups;
	choose_group(job, groups);
	check_fit(job, groups);
	if (args->save)
		saving = save_prepare(job);
	/* A live group keeps its own, which an admin may have changed. */
	if (!job->before && job->plan.has_timeout)
		add_word(&job->settings,
			 format("no_path_timeout=%s", timeout_text(job->plan.timeout)));
	for_each(endpoint, job->plan.endpoints)
		if (strlen(add_target_string(job, endpoint)) >= (size_t)getpagesize())
			die("the names, secrets and settings for %s exceed the kernel's %d bytes",
			    endpoint->target, getpagesize() - 1);

	await_catch_signals();
	if (!apply(job)) {
		undo(job);
		return EXIT_TROUBLE;
	}
	if (job->srp && !follow_record(job->id, &job->plan, args->rules))
		advise("So %s will not join new ports.", job->id);
	if (args->save && !save_commit(job, &saving))
		job->plan.incomplete = true;
	if (!remember(job))
		job->plan.incomplete = true;
	status = gather_groups(job->id);
	if (status->groups.nr)
		report_group(job, status->groups.item);
	if (args->json)
		print_status_json(status);
	return job->plan.incomplete ? EXIT_UNMADE : 0;
}

/* For start and apply, which have the section's words as arguments. */
int connect_configured(const struct arguments *args, const struct boot_section *section)
{
	return carry_out(&(struct job){ .args = args, .section = section });
}

int connect_command(const struct arguments *args)
{
	return connect_configured(args, NULL);
}
