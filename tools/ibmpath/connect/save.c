// SPDX-License-Identifier: GPL-2.0-only
/*
 * connect --save: the group as a file of conf.d. The text is made and checked before anything is
 * connected, and written after. It describes the group as this call will leave it.
 */
#include <unistd.h>

#include "../stock/stock.h"
#include "job.h"

#define UNIT_LINKS "/etc/systemd/system/*.wants/ibmpath.service"

struct draft {
	const struct job *job;
	struct boot_conf others;
	struct boot_section earlier;	/* what was saved of this live group; else it is empty */
	struct words lines;
	struct saving saving;
};

static void put(struct draft *d, const char *key, const char *value)
{
	if (value)
		add_once(&d->lines, format("%s = %s", key, value));
}

/* Returns its text, or NULL if it is absent. */
static char *require_ours(const char *path)
{
	char *body = NULL;
	enum seal seal = sealed_read(path, &body);

	if (seal == SEAL_UNREADABLE)
		die("cannot read %s: %m", path);
	if (seal != SEAL_BROKEN)
		return body;
	complain("--save will not replace %s: it did not write that, or it has been edited", path);
	advise("Change that file and run ibmpath apply, or remove it and save again.");
	exit(EXIT_TROUBLE);
}

static bool parse_text(char *text, struct boot_conf *conf, struct conf_error *error)
{
	FILE *file = fmemopen(text, strlen(text), "r");
	bool parsed;

	if (!file)
		die("out of memory");
	parsed = boot_parse_part(file, conf, error);
	fclose(file);
	return parsed;
}

static bool is_planned(const struct job *job, const struct endpoint *endpoint)
{
	return count_if(each, job->plan.endpoints, endpoint_equal(each, endpoint));
}

/* The live group's endpoints that this call does not name. */
static struct plan unnamed_endpoints(const struct job *job)
{
	struct plan unnamed = {};

	for (size_t i = 0; job->before && i < job->before->endpoints.nr; i++) {
		struct endpoint endpoint = endpoint_from_status(&job->before->endpoints.item[i]);

		if (!is_planned(job, &endpoint))
			*append(unnamed.endpoints) = endpoint;
	}
	return unnamed;
}

/* A section has one initiator, and connects each of its targets at each of its portals. */
static bool fits_a_section(const struct plan *all)
{
	for_each(a, all->endpoints)
		for_each(b, all->endpoints)
			if (strcasecmp(a->initiator, b->initiator) ||
			    !count_if(each, all->endpoints, !strcasecmp(each->target, a->target) &&
				      address_equal(&each->dest, &b->dest)))
				return false;
	return true;
}

static void put_unnamed(struct draft *d, struct plan all)
{
	const struct job *job = d->job;

	for_each(endpoint, all.endpoints) {
		put(d, "target", endpoint->target);
		if (!count_if(each, job->plan.endpoints,
			      address_equal(&each->dest, &endpoint->dest)))
			put(d, "portal", address_text(&endpoint->dest));
	}
	for_each(endpoint, job->plan.endpoints) {
		if (!job->args->portals.nr)
			put(d, "portal", address_text(&endpoint->dest));
		*append(all.endpoints) = *endpoint;
	}
	if (!fits_a_section(&all))
		die("cannot save %s: a section has one initiator name, and %s", job->name,
		    "the same portals for all of its targets");
}

/* Only a file in /etc is sure to be there at boot. Of any other, or of a pipe, it makes a copy. */
static const char *keep_credentials(struct draft *d)
{
	const struct conf *conf = d->job->plan.endpoints.item->chap_from;
	const char *given = d->job->args->credentials, *real = realpath(given, NULL), *text = "";

	if (real && starts_with(real, "/etc/") && is_plain(real, MAX_NAME) &&
	    !starts_with(given, "/dev/") && !starts_with(given, "/proc/"))
		return starts_with(given, "/etc/") ? given : real;
	require_ours(d->saving.chap_path);
	for (enum conf_key key = CONF_AUTHMETHOD; key <= CONF_CHAP_ALGS; key++)
		if (*conf->value[key])
			text = format("%s%s = %s\n", text, conf_names[key], conf->value[key]);
	d->saving.chap_text = text;
	return d->saving.chap_path;
}

static void put_iser(struct draft *d)
{
	const struct job *job = d->job;
	struct plan unnamed = unnamed_endpoints(job);

	for_each_word(target, job->targets)
		put(d, "target", target);
	for_each_word(portal, job->args->portals)
		put(d, "portal", portal);
	if (unnamed.endpoints.nr)
		put_unnamed(d, unnamed);
	put(d, "initiator", job->args->initiator);
	if (job->args->credentials)
		put(d, "credentials", keep_credentials(d));
	else if (boot_value(&d->earlier, "credentials"))
		die("%s is saved with a secret; give --credentials %s, or another file", job->name,
		    boot_value(&d->earlier, "credentials"));
	put(d, "reinstates", job_setting(job, "reinstates"));
}

static void put_srp(struct draft *d)
{
	const struct job *job = d->job;
	bool discover = job->plan.followed.nr || boot_value(&d->earlier, "discover");
	struct plan all = {};

	for_each_word(name, boot_values(&d->earlier, "endpoint")) {
		struct endpoint endpoint = endpoint_from_name(name);

		if (group_has_endpoint(job->before, &endpoint))
			*append(all.endpoints) = endpoint;
	}
	for (size_t i = 0; i < job->plan.endpoints.nr; i++)
		*append(all.endpoints) = job->plan.endpoints.item[i];
	for_each(endpoint, all.endpoints)
		put(d, "endpoint", endpoint->srp);
	if (discover && (job->args->rules || count_if(each, all.endpoints, each->dest.port)))
		complain("after a reboot %s will join no new ports: a section %s", job->name,
			 "cannot discover with --rules, or beside an endpoint with dest");
	else if (discover)
		put(d, "discover", "on");
	for (size_t i = 0; job->before && i < job->before->endpoints.nr; i++) {
		const char *dest = job->before->endpoints.item[i].dest ?: "?";

		if (!count_if(each, all.endpoints, address_is(&each->dest, dest)))
			complain("the endpoint at %s is not saved; to save it, name it too", dest);
	}
}

/* Those that are given, and those that the live group has and would not get by default. */
static void put_settings(struct draft *d)
{
	for (size_t i = 0; setting_at(i); i++) {
		const char *key = setting_at(i)->name, *value = job_setting(d->job, key);
		const char *live = d->job->before ? group_setting(d->job->before, key) : NULL;
		const char *common = boot_value(&d->others.top, key);
		const char *unsaid = common ? boot_shown_value(key, common) : setting_default(key);

		if (!value && (boot_value(&d->earlier, key) || !streq(live, unsaid)))
			value = live;
		put(d, key, value);
	}
}

static void read_earlier(struct draft *d)
{
	const char *fault = boot_read(&d->others, d->saving.path);
	char *text = require_ours(d->saving.path);
	struct conf_error error;
	struct boot_conf conf;

	if (fault)
		die("cannot save, since the configuration is wrong: %s", fault);
	if (!text || !parse_text(text, &conf, &error) || !conf.groups.nr)
		return;
	if (strcmp(conf.groups.item->protocol, d->job->protocol))
		die("%s has a group of the other protocol; choose another name with --group",
		    d->saving.path);
	if (d->job->before)
		d->earlier = *conf.groups.item;
}

/* What is saved must read back, and must not stop the next boot by a clash with another file. */
static void check_text(struct draft *d)
{
	char *text = format("version = %d\n\n[%s %s]\n%s\n", BOOT_VERSION, d->job->protocol,
			    d->job->name, joined(d->lines, "\n"));
	struct conf_error error;
	struct boot_conf conf;
	const char *fault;

	if (!parse_text(text, &conf, &error))
		die("cannot save %s: %s", d->job->name, error.text);
	fault = boot_merge(&d->others, &conf, d->saving.path);
	if (fault) {
		/* It begins with a place in a file that does not exist. */
		complain("cannot save %s:%s", d->job->name,
			 strchr(fault + strlen(d->saving.path), ' '));
		advise("Change that file and run ibmpath apply, or connect without --save.");
		exit(EXIT_TROUBLE);
	}
	d->saving.text = text;
	d->saving.section = conf.groups.item;
}

struct saving save_prepare(struct job *job)
{
	struct draft d = { .job = job };

	d.saving.path = format(BOOT_DIR "/%s.conf", job->name);
	d.saving.chap_path = format(BOOT_DIR "/%s.chap", job->name);
	if (strchr(job->name, '/') || !boot_is_part_name(basename(d.saving.path)))
		die("'%s' cannot name a file; choose another name with --group", job->name);
	read_earlier(&d);
	/* It goes with each endpoint, so those that this call names would lose it. */
	if (!job_setting(job, "reinstates") && boot_value(&d.earlier, "reinstates"))
		add_word(&job->settings,
			 format("reinstates=%s", boot_value(&d.earlier, "reinstates")));
	(job->srp ? put_srp : put_iser)(&d);
	put(&d, "readonly", job->args->readonly ? "on" : NULL);
	put_settings(&d);
	check_text(&d);
	/* A new group begins with the settings that it will have after a reboot. */
	for_each_word(setting, boot_settings(&d.others, d.saving.section))
		if (!job->before && !job_setting(job, text_before(setting, "=")))
			add_word(&job->settings, setting);
	job->plan.has_timeout &= !job_setting(job, "no_path_timeout");
	return d.saving;
}

/* Someone may have written it while the connect waited. */
static bool replace(const char *path, mode_t mode, const char *text)
{
	char *old;
	enum seal seal = sealed_read(path, &old);

	if (seal == SEAL_ABSENT || seal == SEAL_INTACT)
		return sealed_write(path, mode, text);
	complain("%s has been changed meanwhile", path);
	return false;
}

bool save_commit(struct job *job, const struct saving *saving)
{
	if ((saving->chap_text && !replace(saving->chap_path, 0600, saving->chap_text)) ||
	    !replace(saving->path, 0644, saving->text)) {
		advise("%s is connected, but it is not saved.", job->name);
		return false;
	}
	job->section = saving->section;
	complain("saved %s in %s", job->name, saving->path);
	if (saving->chap_text)
		advise("Its CHAP settings are copied to %s, which only root can read.",
		       saving->chap_path);
	if (access("/run/systemd/system", F_OK) && !find_files(UNIT_LINKS).nr)
		advise("For it to return after a reboot, have the init system run: ibmpath start");
	else if (!find_files(UNIT_LINKS).nr)
		advise("For it to return after a reboot, run: systemctl enable --now ibmpath");
	warn_of_autostart(saving->section);
	return statefile_change(STARTED_FILE, boot_label(saving->section), true);
}
