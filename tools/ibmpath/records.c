// SPDX-License-Identifier: GPL-2.0-only
/* A target's node records: TARGET/ADDRESS,PORT,TPGT/IFACE, or the older TARGET/ADDRESS,PORT. */
#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

#include "iser.h"

static const char *const roots[] = { "/etc/iscsi/nodes", "/var/lib/iscsi/nodes" };

/* An optional file that is absent reads as an empty one. */
const struct conf *conf_load(const char *path, bool optional)
{
	struct conf *conf = grow(NULL, 0, sizeof(*conf));
	FILE *file = fopen(path, "re");
	struct conf_error error;

	*conf = (struct conf){ .path = path };
	if (!file && optional && errno == ENOENT)
		return conf;
	if (!file)
		die("cannot read %s: %m", path);
	if (!conf_parse(file, conf, &error))
		die("%s:%u: %s", path, error.line, error.text);
	fclose(file);
	return conf;
}

/* "FILE:LINE: KEY", to begin a message with. */
char *conf_place(const struct conf *conf, enum conf_key key)
{
	if (!conf->line[key])
		return format("%s: %s", conf->path, conf_names[key]);
	return format("%s:%u: %s", conf->path, conf->line[key], conf_names[key]);
}

static void load_record(struct records *records, const char *path, const char *target)
{
	const struct conf *conf = conf_load(path, false);
	const char *transport = conf->value[CONF_TRANSPORT], *port = conf->value[CONF_PORT];
	struct record record = { .conf = conf, .iser = !strcmp(transport, "iser") };
	long number = ISCSI_PORT;

	/* The others are offload engines, whose addresses are not this host's. */
	if (*transport && !record.iser && strcmp(transport, "tcp")) {
		complain("%s is neither iser nor tcp; leaving this record out",
			 conf_place(conf, CONF_TRANSPORT));
		return;
	}
	if (*conf->value[CONF_TARGET] && strcasecmp(conf->value[CONF_TARGET], target))
		die("%s is not %s", conf_place(conf, CONF_TARGET), target);
	if (!*conf->value[CONF_ADDRESS])
		die("%s is missing", conf_place(conf, CONF_ADDRESS));
	if (!portal_parse(conf->value[CONF_ADDRESS], &record.portal) || record.portal.port)
		die("%s takes an IP address or a host name, not '%s'",
		    conf_place(conf, CONF_ADDRESS), conf->value[CONF_ADDRESS]);
	if (*port && !parse_number(port, 1, 65535, &number))
		die("%s takes a number from 1 to 65535, not '%s'", conf_place(conf, CONF_PORT),
		    port);
	record.portal.port = number;

	records->record = grow(records->record, records->nr, sizeof(record));
	records->record[records->nr++] = record;
}

/* Editors leave hidden files and backups. */
static int is_wanted(const struct dirent *entry)
{
	return *entry->d_name != '.' && entry->d_name[strlen(entry->d_name) - 1] != '~';
}

static void load_dir(struct records *records, const char *dir, const char *target, bool top)
{
	struct dirent **entries;
	int nr = scandir(dir, &entries, is_wanted, versionsort);

	if (nr < 0 && errno != ENOENT)
		die("cannot read %s: %m%s", dir, errno == EACCES ? "; run this as root" : "");
	for (int i = 0; i < nr; i++) {
		char *path = format("%s/%s", dir, entries[i]->d_name);
		struct stat info;

		if (stat(path, &info))
			die("cannot read %s: %m", path);
		if (S_ISREG(info.st_mode))
			load_record(records, path, target);
		else if (S_ISDIR(info.st_mode) && top)
			load_dir(records, path, target, false);
	}
}

struct records records_load(const char *target)
{
	struct records records = {};

	for (size_t i = 0; i < ARRAY_SIZE(roots); i++)
		load_dir(&records, format("%s/%s", roots[i], target), target, true);
	return records;
}
