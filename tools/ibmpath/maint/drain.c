// SPDX-License-Identifier: GPL-2.0-only
/* drain and undrain, and the wait for lanes to leave. */
#include <unistd.h>

#include "../config/config.h"
#include "../status/status.h"
#include "maint.h"

#define POLL_US		50000
#define DEFAULT_SECONDS	60

const char *drain_operand(const struct arguments *args)
{
	if (args->operands.nr != 1)
		die_usage("name one switch, port or adapter");
	return args->operands.word[0];
}

/* As the kernel lists it, if that would take it. */
static const char *listed_name(const char *text)
{
	const char *name = drain_name(text);

	return boot_drain_name(name) ?: name;
}

/* After a reboot no lane has crossed a drained switch, so only this recalls what it is called. */
static void save(const char *name, const char *text)
{
	const char *word = persistent_name(name);
	bool is_label = strncasecmp(text, "0x", 2) && strcmp(word, text);

	if (!statefile_change(DRAINS_FILE, is_label ? format("%s %s", word, text) : word, true))
		advise("%s is drained, but only until the next reboot.", name);
}

static void change(const char *file, const char *name)
{
	int err;

	sysfs_need("drains", file);
	err = sysfs_write("drains", file, name);
	if (err)
		die("%s", sysfs_refusal("drains", err));
}

static bool is_drained(const char *name)
{
	return find_by(gather_if_loaded()->drains, name, name);
}

/* Would start take this word of a file for that drain? */
static bool stands_for(const char *word, const char *name)
{
	return !strcmp(word, name) || !strcmp(recorded_name(word), persistent_name(name));
}

static bool is_configured(const char *name)
{
	struct boot_conf conf;

	if (!boot_peek(&conf))
		return false;
	return count_if(entry, conf.top.entries,
			starts_with(entry->key, "drain") && stands_for(entry->value, name));
}

/* Returns why it is too soon to take drained things down, or NULL. */
static char *still_in_use(void)
{
	struct status *status = gather_status();
	char *cause = NULL;

	for_each(group, status->groups)
		for_each(note, group->notes)
			if (!cause && streq(note->code, "undrained"))
				cause = format("%s: %s", group->id, note->reason);
	status_free(status);
	return cause;
}

int drain_command(const struct arguments *args)
{
	long seconds = timeout_option(args, DEFAULT_SECONDS), start;
	const char *name = listed_name(drain_operand(args));
	char *cause;

	change("add", name);
	save(name, drain_operand(args));
	start = now_ms();
	while (!args->no_wait && (cause = still_in_use())) {
		if (now_ms() > start + 1000 * seconds)
			die("%s is not free yet, and stays drained: %s", name, cause);
		waiting_for(start, "the lanes to leave: %s", cause);
		free(cause);
		usleep(POLL_US);
	}
	if (args->json)
		print_status_json(gather_status());
	return 0;
}

/* The name that something was drained by may have passed to another drained adapter. */
static const char *undrain_name(const char *text)
{
	struct values saved = {};

	if (!is_drained(text))
		statefile_read(DRAINS_FILE, &saved);
	for_each(line, saved)
		if (streq(line->name, text) || streq(line->text, text))
			return current_name(recorded_name(line->name));
	return listed_name(text);
}

/* The words that the file has for it. */
static struct words saved_as(const char *name)
{
	struct words words = {};
	struct values all;

	statefile_read(DRAINS_FILE, &all);
	for_each(line, all)
		if (stands_for(line->name, name))
			add_word(&words, line->name);
	return words;
}

int undrain_command(const struct arguments *args)
{
	const char *name = undrain_name(drain_operand(args));
	struct words saved = saved_as(name);

	if (!saved.nr || is_drained(name))
		change("remove", name);
	for_each_word(word, saved)
		if (!statefile_change(DRAINS_FILE, word, false))
			die("%s will be drained again at the next start", name);
	if (is_configured(name))
		complain("%s is in the configuration, and will be drained again at the next start",
			 name);
	if (args->json)
		print_status_json(gather_status());
	return 0;
}
