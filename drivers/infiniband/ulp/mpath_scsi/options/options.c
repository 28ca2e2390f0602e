// SPDX-License-Identifier: GPL-2.0-only
/* Splitting add_target strings: KEY=VALUE, separated by commas or newlines. Pure. */
#include <linux/ctype.h>
#include <scsi/ib_mpath_scsi.h>

/* A mistyped option may hold a secret, which is hex. */
static bool may_show(const char *token)
{
	return !strstr(token, "secret") && !strpbrk(token, "0123456789");
}

/* In place. Keys and values are printable ASCII without spaces. Returns 0 or -EINVAL. */
int mpath_scsi_split_options(char *text, struct mpath_scsi_options *options,
			     struct ib_mpath_why *why)
{
	bool after_secret = false;
	char *key, *value;
	unsigned int i;

	options->nr = 0;
	while ((key = strsep(&text, ",\n"))) {
		key = strim(key);
		if (!*key)
			continue;
		for (value = key; *value; value++)
			if (!isascii(*value) || !isgraph(*value))
				return ib_mpath_refuse(why, "option %u holds the character %#04x",
						       options->nr + 1, (u8)*value);

		value = strchr(key, '=');
		if (!value || value == key || !value[1])
			return ib_mpath_refuse(why, "\"%.32s\" is not KEY=VALUE",
					       may_show(key) && !after_secret ? key : "...");
		*value++ = '\0';
		if (strstr(value, "secret="))
			return ib_mpath_refuse(why, "option %u lacks the comma before a secret",
					       options->nr + 1);
		/* What follows may be the rest of one that has a comma in it. */
		after_secret |= !!strstr(key, "secret");
		for (i = 0; i < options->nr; i++)
			if (!strcmp(options->option[i].key, key))
				return ib_mpath_refuse(why, "%.32s is given twice", key);
		if (options->nr == MPATH_SCSI_MAX_OPTIONS)
			return ib_mpath_refuse(why, "more than %d options", MPATH_SCSI_MAX_OPTIONS);

		options->option[options->nr].key = key;
		options->option[options->nr++].value = value;
	}
	return 0;
}
EXPORT_SYMBOL_GPL(mpath_scsi_split_options);

/* Takes one option out. Returns its value, or NULL if it is not there. */
const char *mpath_scsi_take_option(struct mpath_scsi_options *options, const char *key)
{
	unsigned int i;

	for (i = 0; i < options->nr; i++) {
		if (options->option[i].key && !strcmp(options->option[i].key, key)) {
			options->option[i].key = NULL;
			return options->option[i].value;
		}
	}
	return NULL;
}
EXPORT_SYMBOL_GPL(mpath_scsi_take_option);

/* Takes out an option that is on (1) or off (0), or not there (-1). Returns 0 or -EINVAL. */
int mpath_scsi_take_switch(struct mpath_scsi_options *options, const char *key, int *value,
			   struct ib_mpath_why *why)
{
	const char *text = mpath_scsi_take_option(options, key);

	*value = text ? !strcmp(text, "on") : -1;
	if (!*value && strcmp(text, "off"))
		return ib_mpath_refuse(why, "%s takes on or off, not \"%.32s\"", key, text);
	return 0;
}
EXPORT_SYMBOL_GPL(mpath_scsi_take_switch);
