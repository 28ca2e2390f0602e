// SPDX-License-Identifier: GPL-2.0-only
/* ibmpath stop and prepare-shutdown. Neither ever takes away a disk that is in use. */
#include <errno.h>
#include <unistd.h>

#include "boot.h"

/* A shutdown goes on whatever the file has come to hold. */
static long shutdown_seconds(void)
{
	struct boot_conf conf;

	return boot_peek(&conf) ? boot_seconds(&conf, "shutdown_timeout", BOOT_SHUTDOWN_S) :
				  BOOT_SHUTDOWN_S;
}

static bool limit_wait(json_object *group, long limit)
{
	const char *id = text_of(group, "id");
	const char *now = text_of(field(group, "settings"), "no_path_timeout");
	long seconds;
	int err;

	if (strcmp(now, "forever") && !parse_number(now, limit + 1, 86400, &seconds))
		return true;
	err = sysfs_write(id, "no_path_timeout", format("%ld", limit));
	if (err)
		complain("cannot limit the wait of %s: %s", id, sysfs_refusal(id, err));
	return !err;
}

int prepare_shutdown_command(const struct arguments *args)
{
	json_object *groups, *group;
	long limit = shutdown_seconds();
	bool done = true;

	(void)args;
	if (access(CLASS_DIR, F_OK))
		return 0;
	groups = field(gather_status(), "groups");
	for_each(group, groups)
		done &= limit_wait(group, limit);
	done &= saved_change(SHUTDOWN_FILE, "yes", true);
	done &= limit_queueing(groups, limit);
	return done ? 0 : EXIT_TROUBLE;
}

/*
 * Takes down the volumes, arrays and maps on a block device, as far as they are not open.
 * blkdeactivate passes over a plain disk and LVM's hidden volumes, so each holder is named,
 * from the top. One can go with another.
 */
static void deactivate_holders(const char *name)
{
	struct words holders = block_holders(name);
	char *said;

	for (size_t i = 0; i < holders.nr; i++) {
		const char *holder = holders.word[i];

		deactivate_holders(holder);
		if (!access(format("/sys/block/%s", holder), F_OK) &&
		    program(&said, "blkdeactivate", format("/dev/%s", holder)))
			complain("blkdeactivate failed for %s: %s", holder, said);
	}
}

static void report_keys(json_object *group)
{
	json_object *item;

	for_each(item, field(group, "registrations"))
		complain("%s leaves the key %s at LUN %s; another host may have to preempt it",
			 text_of(group, "name"), text_of(item, "key"), text_of(item, "lun"));
}

static bool remove_unused(json_object *group)
{
	const char *id = text_of(group, "id"), *use;
	bool shutdown = !access(SHUTDOWN_FILE, F_OK);
	json_object *disk;
	int err;

	sysfs_need(id, "delete");
	use = group_use(group);
	if (use && shutdown) {
		for_each(disk, field(group, "disks"))
			deactivate_holders(basename(json_object_get_string(disk)));
		use = group_use(group);
	}
	if (use) {
		complain("%s stays connected, since it is in use: %s", text_of(group, "name"), use);
		return false;
	}
	err = sysfs_delete(id, shutdown);
	if (err == EBUSY) {
		complain("%s stays connected: %s", text_of(group, "name"),
			 sysfs_read(id, "last_error") ?: strerror(err));
		advise("Remove the registration, or run ibmpath disconnect --force %s.", id);
	} else if (err) {
		complain("cannot disconnect %s: %s", text_of(group, "name"), strerror(err));
	} else {
		report_keys(group);
	}
	return !err;
}

static bool stop_one(const char *started)
{
	json_object *groups = field(gather_if_loaded(), "groups"), *group;

	for_each(group, groups) {
		char *label = format("%s:%s", text_of(group, "protocol"), text_of(group, "name"));

		if (!strcmp(label, started) && !remove_unused(group))
			return false;
	}
	return saved_change(STARTED_FILE, started, false);
}

/* It goes by what start has made, since the file may have changed since. */
int stop_command(const struct arguments *args)
{
	struct words started;
	bool all = saved_read(STARTED_FILE, &started);
	json_object *holds;

	(void)args;
	while (started.nr)
		all &= stop_one(started.word[--started.nr]);
	holds = holds_on(NULL);
	if (length(holds)) {
		complain("holds on writes in doubt stay open");
		advise_holds(holds);
		advise("ibmpath holds --wait returns when they have.");
	}
	return all ? 0 : EXIT_TROUBLE;
}
