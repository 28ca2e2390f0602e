// SPDX-License-Identifier: GPL-2.0-only
/* ibmpath start and check: from ibmpath.conf to drains and groups. */
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "autostart.h"
#include "iser.h"

#define POLL_US		200000

/* ibmpath.service tells these from EXIT_UNMADE. */
#define EXIT_LATE	3
#define EXIT_CONFLICT	5

static void load_conf(const char *path, struct boot_conf *conf)
{
	FILE *file = fopen(path, "re");
	struct conf_error error;

	if (!file)
		die("cannot read %s: %m", path);
	if (!boot_parse(file, conf, &error))
		die("%s:%u: %s", path, error.line, error.text);
	fclose(file);
}

static json_object *live_group(json_object *status, const struct boot_section *section)
{
	json_object *group;

	for_each(group, field(status, "groups"))
		if (text_is(group, "name", section->name) &&
		    text_is(group, "protocol", section->protocol))
			return group;
	return NULL;
}

static void append(struct words *words, struct words more)
{
	for (size_t i = 0; i < more.nr; i++)
		add_word(words, more.word[i]);
}

static struct arguments options_of(const struct boot_section *section)
{
	return (struct arguments){
		.portals = boot_values(section, "portal"),
		.group = section->name,
		.initiator = boot_value(section, "initiator"),
		.credentials = boot_value(section, "credentials"),
		.readonly = !strcmp(boot_value(section, "readonly") ?: "", "on"),
		.no_wait = true,
		.partial = true,
	};
}

static int connect_section(const struct boot_conf *conf, const struct boot_section *section)
{
	struct arguments args = options_of(section);

	add_word(&args.operands, section->protocol);
	append(&args.operands, boot_values(section, "endpoint"));
	append(&args.operands, boot_values(section, "target"));
	append(&args.operands, boot_settings(conf, section));
	return connect_command(&args);
}

/* Reads the records and the credentials that it would use. */
static int rehearse(const struct boot_conf *conf, const struct boot_section *section)
{
	struct words targets = boot_values(section, "target");
	struct arguments args = options_of(section);
	struct plan plan = {};

	args.operands = boot_settings(conf, section);
	prctl(PR_SET_DUMPABLE, 0);
	warn_of_autostart(section);
	if (targets.nr)
		plan_make(&plan, &targets, &args);
	return plan.incomplete ? EXIT_UNMADE : 0;
}

/* In a process of its own, since what ends one section must not keep the others' disks away. */
static int attempt(int (*act)(const struct boot_conf *, const struct boot_section *),
		   const char *path, const struct boot_conf *conf,
		   const struct boot_section *section)
{
	pid_t child = fork();
	int status;

	if (child < 0)
		die("cannot start a process: %m");
	if (!child)
		exit(act(conf, section));
	status = waitpid(child, &status, 0) == child && WIFEXITED(status) ? WEXITSTATUS(status) :
									    EXIT_TROUBLE;
	if (status)
		advise("That was for [%s %s], at %s:%u.", section->protocol, section->name, path,
		       section->line);
	return status;
}

/* They come before the groups, so that no lane starts on what is drained. */
static bool restore_drains(const struct boot_conf *conf)
{
	struct words drains;
	bool all = saved_read(DRAINS_FILE, &drains);

	append(&drains, boot_values(&conf->top, "drain"));
	append(&drains, boot_values(&conf->top, "drain_local"));
	for (size_t i = 0; i < drains.nr; i++) {
		int err = sysfs_write("drains", "add", keep_name(drains.word[i]));

		if (err)
			complain("cannot drain %s: %s", drains.word[i],
				 sysfs_refusal("drains", err));
		all &= !err;
	}
	return all;
}

static bool has_disk(json_object *group)
{
	json_object *disk = at(field(group, "disks"), 0);

	return disk && !access(json_object_get_string(disk), F_OK);
}

/* A LUN is missing, or has two writers, until the admin does something. */
bool fails_start(json_object *conflict)
{
	return text_is(conflict, "kind", "withheld") || text_is(conflict, "kind", "ambiguous") ||
	       text_is(conflict, "kind", "shared");
}

static bool has_conflict(json_object *group)
{
	json_object *conflict;

	for_each(conflict, field(group, "conflicts"))
		if (fails_start(conflict))
			return true;
	return false;
}

static bool has_answer(json_object *group, bool over)
{
	if (!over && flag_of(group, "scanning"))
		return false;
	return has_disk(group) || has_conflict(group);
}

/* Says whether there are any. */
static bool report_conflicts(const struct boot_conf *conf)
{
	json_object *status = gather_status();
	bool any = false;

	for (size_t i = 0; i < conf->nr; i++) {
		json_object *group = live_group(status, &conf->group[i]);

		if (!has_conflict(group))
			continue;
		complain("[%s %s] has a LUN in conflict", conf->group[i].protocol,
			 conf->group[i].name);
		complain_of_conflicts(field(group, "conflicts"));
		warn_of_autostart(&conf->group[i]);
		any = true;
	}
	return any;
}

static void report_late(json_object *group, long seconds)
{
	complain("%s has no disk after %ld s; it stays, and connects when it can",
		 text_of(group, "name"), seconds);
	advise_notes(group);
}

static bool await_disks(const struct boot_conf *conf)
{
	long seconds = boot_seconds(conf, "wait", BOOT_WAIT_S), start = now_ms();

	for (;; usleep(POLL_US)) {
		bool over = now_ms() - start >= 1000 * seconds, all = true;
		json_object *status = gather_status();

		for (size_t i = 0; i < conf->nr; i++) {
			json_object *group = live_group(status, &conf->group[i]);

			if (!group || has_answer(group, over))
				continue;
			all = false;
			if (over)
				report_late(group, seconds);
		}
		json_object_put(status);
		if (all || over)
			return all;
	}
}

static const char *path_from(const struct arguments *args)
{
	if (args->operands.nr > 1)
		die_usage("name one file at most");
	return args->operands.nr ? args->operands.word[0] : BOOT_FILE;
}

int start_command(const struct arguments *args)
{
	const char *path = path_from(args);
	struct boot_conf conf;
	bool made, punctual, conflict;

	load_conf(path, &conf);
	if (!modules_load())
		return EXIT_TROUBLE;
	sysfs_need("drains", "add");
	unlink(SHUTDOWN_FILE);
	made = restore_drains(&conf);
	for (size_t i = 0; i < conf.nr; i++) {
		const struct boot_section *section = &conf.group[i];
		char *label = format("%s:%s", section->protocol, section->name);
		int status = attempt(connect_section, path, &conf, section);

		made &= !status;
		if (!status || status == EXIT_UNMADE)
			made &= saved_change(STARTED_FILE, label, true);
	}
	punctual = args->no_wait || await_disks(&conf);
	conflict = report_conflicts(&conf);
	if (args->json)
		render_json(gather_status());
	return !made ? EXIT_UNMADE : conflict ? EXIT_CONFLICT : punctual ? 0 : EXIT_LATE;
}

/* Each key has the list of its values. */
static void add_keys(json_object *object, const struct boot_section *section)
{
	json_object *keys = add(object, "keys", json_object_new_object());

	for (size_t i = 0; i < section->nr; i++) {
		const char *key = section->entry[i].key;

		append_text(field(keys, key) ?: add(keys, key, json_object_new_array()),
			    section->entry[i].value);
	}
}

static void print_json(const struct boot_conf *conf)
{
	json_object *all = json_object_new_object(), *groups;

	add_integer(all, "version", BOOT_VERSION);
	add_keys(all, &conf->top);
	groups = add(all, "groups", json_object_new_array());
	for (size_t i = 0; i < conf->nr; i++) {
		json_object *group = append_object(groups);

		add_text(group, "protocol", conf->group[i].protocol);
		add_text(group, "name", conf->group[i].name);
		add_keys(group, &conf->group[i]);
	}
	render_json(all);
}

static void print_section(const struct boot_section *section)
{
	if (section->protocol)
		printf("\n[%s %s]\n", section->protocol, section->name);
	else
		printf("version = %d\n", BOOT_VERSION);
	for (size_t i = 0; i < section->nr; i++)
		printf("%s = %s\n", section->entry[i].key, section->entry[i].value);
}

int check_command(const struct arguments *args)
{
	const char *path = path_from(args);
	struct boot_conf conf;
	bool usable = true;

	load_conf(path, &conf);
	for (size_t i = 0; i < conf.nr; i++)
		usable &= !attempt(rehearse, path, &conf, &conf.group[i]);
	if (args->json) {
		print_json(&conf);
	} else {
		print_section(&conf.top);
		for (size_t i = 0; i < conf.nr; i++)
			print_section(&conf.group[i]);
	}
	return usable ? 0 : EXIT_UNMADE;
}
