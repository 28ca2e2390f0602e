// SPDX-License-Identifier: GPL-2.0-only
/* ibmpath connect: check everything, write the endpoints, and take them back if that fails. */
#include <limits.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "iser.h"

#define DEFAULT_TIMEOUT_S	60
#define MAX_SETTING		255

struct job {
	const struct arguments *args;
	const char *protocol;
	bool srp;
	struct words targets;
	struct words settings;		/* KEY=VALUE */
	long timeout_s;
	struct plan plan;
	json_object *before;		/* the group's status; NULL if this call makes it */
	const char *name;
	const char *id;			/* NULL until the group exists */
};

static char *key_of(const char *setting)
{
	return format("%.*s", (int)strcspn(setting, "="), setting);
}

/* Its value, or NULL. */
static const char *given(const struct job *job, const char *key)
{
	for (size_t i = 0; i < job->settings.nr; i++)
		if (has_key(job->settings.word[i], key))
			return job->settings.word[i] + strlen(key) + 1;
	return NULL;
}

/* udev may rename an adapter before start runs, or after. */
static const char *keep_ports(const char *setting)
{
	char *rest = format("%s", setting + strlen("ports=")), *kept = format("ports");

	for (char before = '='; rest; before = '+')
		kept = format("%s%c%s", kept, before, keep_name(strsep(&rest, "+")));
	return kept;
}

/* The kernel checks the value, before it changes anything. */
static void take_setting(struct job *job, const char *setting)
{
	const char *key = key_of(setting), *const *name = setting_names;

	if (strcasestr(key, "secret") || strcasestr(key, "pass") || strcasestr(key, "user") ||
	    strcasestr(key, "chap") || strcasestr(key, "auth"))
		die_usage("anyone can read a command line; give CHAP settings by --credentials");
	while (*name && strcmp(*name, key))
		name++;
	if (!*name && (job->srp || strcmp(key, "reinstates")))
		die_usage("unknown setting '%s'", key);
	if (given(job, key))
		die_usage("%s is given twice", key);
	if (!is_plain(setting + strlen(key) + 1, MAX_SETTING))
		die_usage("%s takes one word, without commas", key);
	if (job->args->partial && !strcmp(key, "ports"))
		setting = keep_ports(setting);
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
	if (!job->srp && args->rules)
		die_usage("--rules is for SRP");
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
		die_usage("connect needs a target's name; iscsiadm -m node lists them");
	check_name("--group", args->group);
	check_name("--initiator-name", args->initiator);
	for (size_t i = 0; !args->partial && i < args->portals.nr; i++)
		portal_option(args->portals.word[i]);
	if (args->timeout && !parse_number(args->timeout, 1, MAX_TIMEOUT, &job->timeout_s))
		die_usage("--timeout takes a number of seconds from 1 to %d", MAX_TIMEOUT);
	if (args->timeout && args->no_wait)
		die_usage("--timeout and --no-wait contradict each other");
}

static bool is_meant(const struct job *job, json_object *group)
{
	bool meant = group_is_called(group, job->name);

	for (size_t i = 0; !job->args->group && i < job->targets.nr; i++)
		meant |= group_has_target(group, job->targets.word[i]);
	return meant && text_is(group, "protocol", job->protocol);
}

static bool looks_like_id(const char *name)
{
	long number;

	return !strncmp(name, "group", 5) && parse_number(name + 5, 0, LONG_MAX, &number);
}

static void choose_group(struct job *job, json_object *groups)
{
	json_object *group;

	job->name = job->args->group ?: job->plan.endpoint->target;
	for_each(group, groups) {
		if (!is_meant(job, group))
			continue;
		if (job->before)
			die("both %s and %s could be meant; choose one with --group", job->id,
			    text_of(group, "id"));
		job->before = group;
		job->id = text_of(group, "id");
	}
	if (job->before)
		job->name = text_of(job->before, "name");
	else if (looks_like_id(job->name))
		die("there is no %s group %s, and only the kernel gives such names",
		    job->srp ? "SRP" : "iSER", job->name);
}

static void check_fit(struct job *job, json_object *groups)
{
	size_t total = length(field(job->before, "endpoints"));
	struct endpoint *endpoint;
	json_object *group;

	if (job->before && flag_of(job->before, "readonly") != job->args->readonly)
		die("%s is %s until it is disconnected; %s --readonly to add to it", job->id,
		    job->args->readonly ? "writable" : "read-only",
		    job->args->readonly ? "leave out" : "give");
	/* The status shows too little of an SRP endpoint to tell it by, so the kernel checks. */
	if (job->srp)
		return;
	for_each_endpoint(endpoint, &job->plan) {
		for_each(group, groups)
			if (group != job->before && group_has_endpoint(group, endpoint))
				die("%s has the portal %s of %s already", text_of(group, "id"),
				    address_text(&endpoint->dest), endpoint->target);
		endpoint->known = group_has_endpoint(job->before, endpoint);
		total += !endpoint->known;
	}
	if (total > MAX_ENDPOINTS)
		die("%s would have %zu endpoints, and takes %d", job->id, total, MAX_ENDPOINTS);
}

static char *add_target_string(const struct job *job, const struct endpoint *endpoint)
{
	char *text = format("%s,group=%s%s%s", endpoint_name(endpoint), job->name,
			    job->args->readonly ? ",readonly=on" : "", endpoint->chap);

	for (size_t i = 0; i < job->settings.nr; i++)
		text = format("%s,%s", text, job->settings.word[i]);
	return text;
}

static void find_id(struct job *job)
{
	json_object *groups = field(gather_status(), "groups"), *group;

	for_each(group, groups)
		if (text_is(group, "protocol", job->protocol) && text_is(group, "name", job->name))
			job->id = text_of(group, "id");
	if (!job->id)
		die("%s was disconnected meanwhile", job->name);
}

/* How many SRP endpoints of the group are at the same place as this one. */
static size_t count_alike(const struct job *job, const struct endpoint *endpoint)
{
	json_object *group = job->id ? at(field(gather_groups(job->id), "groups"), 0) : NULL, *item;
	size_t nr = 0;

	for_each(item, field(group, "endpoints"))
		nr += address_is(&endpoint->dest, text_of(item, "dest"));
	return nr;
}

static bool write_endpoints(struct job *job, bool known)
{
	struct endpoint *endpoint;

	for_each_endpoint(endpoint, &job->plan) {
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
	json_object *note;

	/* A refused login is otherwise repeated only after a long pause. */
	for_each(note, field(job->before, "notes")) {
		if (note_is_refusal(note)) {
			sysfs_write(job->id, "rescan", "1");
			break;
		}
	}
	return job->args->no_wait || await_logins(job->id, &job->plan, job->before, job->timeout_s);
}

/*
 * The kernel never gives a secret back, so a known endpoint's new one cannot be withdrawn.
 * If the group has a disk, the new endpoints have their answer first.
 */
static bool apply(struct job *job)
{
	const struct endpoint *endpoint;
	size_t known = 0;

	for_each_endpoint(endpoint, &job->plan)
		known += endpoint->known;
	if (!write_endpoints(job, false))
		return false;
	if (known && known < job->plan.nr && length(field(job->before, "disks")) && !await(job))
		return false;
	return write_endpoints(job, true) && await(job);
}

static bool is_added(const struct endpoint *endpoint)
{
	return endpoint->written && !endpoint->known;
}

static void undo(const struct job *job)
{
	json_object *group = job->id ? at(field(gather_groups(job->id), "groups"), 0) : NULL;
	const struct endpoint *endpoint;
	size_t added = 0;
	int err;

	if (!group)
		return;
	for_each_endpoint(endpoint, &job->plan)
		added += is_added(endpoint);
	/* Another call may have joined the group that this one made. */
	if (!job->before && length(field(group, "endpoints")) <= added) {
		err = sysfs_delete(job->id, true);
		if (err)
			complain("cannot remove %s again: %s", job->id, strerror(err));
		return;
	}

	for_each_endpoint(endpoint, &job->plan) {
		if (!is_added(endpoint))
			continue;
		err = sysfs_write(job->protocol, "remove_target", endpoint_name(endpoint));
		if (err)
			complain("cannot remove %s again: %s", address_text(&endpoint->dest),
				 sysfs_refusal(job->protocol, err));
	}
	for (size_t i = 0; job->before && i < job->settings.nr; i++) {
		const char *key = key_of(job->settings.word[i]);
		json_object *old = field(field(job->before, "settings"), key);

		err = old ? sysfs_write(job->id, key, json_object_get_string(old)) : 0;
		if (err)
			complain("cannot restore %s: %s", key, strerror(err));
	}
}

static void report(const struct job *job)
{
	json_object *status = gather_groups(job->id), *item;
	json_object *group = at(field(status, "groups"), 0);
	const struct endpoint *endpoint;

	for_each_endpoint(endpoint, &job->plan) {
		item = job->args->no_wait ? NULL : group_trouble(group, &endpoint->dest);
		if (item)
			complain("no lane yet, and it is retried: %s", text_of(item, "reason"));
		item = job->args->no_wait ? NULL : group_note(group, "untried", &endpoint->dest);
		if (item)
			complain("%s", text_of(item, "reason"));
	}
	complain_of_conflicts(field(group, "conflicts"));
	if (job->args->json) {
		render_json(status);
	} else if (!job->args->no_wait) {
		for_each(item, field(group, "disks"))
			puts(json_object_get_string(item));
	}
}

int connect_command(const struct arguments *args)
{
	struct job job = { .args = args, .timeout_s = DEFAULT_TIMEOUT_S };
	const struct endpoint *endpoint;
	json_object *groups;

	/* A core dump would hold the secrets. */
	prctl(PR_SET_DUMPABLE, 0);
	take_arguments(&job, args);
	if (!job.srp)
		plan_make(&job.plan, &job.targets, args);
	if (access(format(CLASS_DIR "/%s", job.protocol), F_OK))
		die("the module ib_mpath_%s is not loaded; run modprobe ib_mpath_%s", job.protocol,
		    job.protocol);
	sysfs_need(job.protocol, "add_target");
	if (job.srp)
		plan_srp(&job.plan, &job.targets, args, given(&job, "ports") ?: "all",
			 args->no_wait ? 0 : job.timeout_s);
	groups = field(gather_status(), "groups");
	choose_group(&job, groups);
	check_fit(&job, groups);
	/* A live group keeps its own, which an admin may have changed. */
	if (!job.before && job.plan.has_timeout)
		add_word(&job.settings,
			 format("no_path_timeout=%s", timeout_text(job.plan.timeout)));
	for_each_endpoint(endpoint, &job.plan)
		if (strlen(add_target_string(&job, endpoint)) >= (size_t)getpagesize())
			die("the names, secrets and settings for %s exceed the kernel's %d bytes",
			    endpoint->target, getpagesize() - 1);

	await_catch_signals();
	if (!apply(&job)) {
		undo(&job);
		return EXIT_TROUBLE;
	}
	report(&job);
	return job.plan.incomplete ? EXIT_UNMADE : 0;
}
