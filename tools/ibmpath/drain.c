// SPDX-License-Identifier: GPL-2.0-only
/* drain and undrain, and the wait for lanes to leave. */
#include <unistd.h>

#include "boot.h"

#define POLL_US		50000
#define DEFAULT_SECONDS	60

static const char *operand(const struct arguments *args)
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
	const char *word = lasting_name(name);
	bool is_label = strncasecmp(text, "0x", 2) && strcmp(word, text);

	if (!saved_change(DRAINS_FILE, is_label ? format("%s %s", word, text) : word, true))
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
	return find_item(field(gather_if_loaded(), "drains"), "name", name);
}

/* Would start take this word of a file for that drain? */
static bool stands_for(const char *word, const char *name)
{
	return !strcmp(word, name) || !strcmp(recalled_name(word), lasting_name(name));
}

static bool is_configured(const char *name)
{
	struct boot_conf conf;

	if (!boot_peek(&conf))
		return false;
	for (size_t i = 0; i < conf.top.nr; i++)
		if (!strncmp(conf.top.entry[i].key, "drain", strlen("drain")) &&
		    stands_for(conf.top.entry[i].value, name))
			return true;
	return false;
}

/* Returns why it is too soon to take drained things down, or NULL. */
static char *still_in_use(void)
{
	json_object *status = gather_status(), *group, *note;
	char *cause = NULL;

	for_each(group, field(status, "groups"))
		for_each(note, field(group, "notes"))
			if (!cause && text_is(note, "code", "undrained"))
				cause = format("%s: %s", text_of(group, "id"),
					       text_of(note, "reason"));
	json_object_put(status);
	return cause;
}

int drain_command(const struct arguments *args)
{
	long seconds = DEFAULT_SECONDS, deadline;
	const char *name;
	char *cause;

	if (args->timeout && !parse_number(args->timeout, 1, 86400, &seconds))
		die_usage("--timeout takes 1 to 86400 seconds");
	name = listed_name(operand(args));
	change("add", name);
	save(name, operand(args));
	deadline = now_ms() + 1000 * seconds;
	while (!args->no_wait && (cause = still_in_use())) {
		if (now_ms() > deadline)
			die("%s is not free yet, and stays drained: %s", name, cause);
		free(cause);
		usleep(POLL_US);
	}
	if (args->json)
		render_json(gather_status());
	return 0;
}

/* The name that something was drained by may have passed to another drained adapter. */
static const char *undrain_name(const char *text)
{
	const char *saved = is_drained(text) ? NULL : saved_find(DRAINS_FILE, text);

	return saved ? present_name(recalled_name(saved)) : listed_name(text);
}

/* The words that the file has for it. */
static struct words saved_as(const char *name)
{
	struct words all, words = {};

	saved_read(DRAINS_FILE, &all);
	for (size_t i = 0; i < all.nr; i++)
		if (stands_for(all.word[i], name))
			add_word(&words, all.word[i]);
	return words;
}

int undrain_command(const struct arguments *args)
{
	const char *name = undrain_name(operand(args));
	struct words saved = saved_as(name);

	if (!saved.nr || is_drained(name))
		change("remove", name);
	for (size_t i = 0; i < saved.nr; i++)
		if (!saved_change(DRAINS_FILE, saved.word[i], false))
			die("%s will be drained again at the next start", name);
	if (is_configured(name))
		complain(BOOT_FILE " lists %s, so it will be drained again at the next start",
			 name);
	if (args->json)
		render_json(gather_status());
	return 0;
}
