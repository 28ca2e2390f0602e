// SPDX-License-Identifier: GPL-2.0-only
/* ibmpath rescan: the kernel scans, and this compares the disks before and after. */
#include <errno.h>
#include <unistd.h>

#include "disks.h"

#define POLL_US 50000

struct scan {
	const struct group *before;
	struct disks old;
	const char *failure;		/* why its disks may be out of date, or NULL */
	struct conflicts diskless;
};

DEFINE_VECTOR_TYPE(scans, struct scan);

struct change {
	struct disk disk;
	const char *kind;		/* NULL if its scan has not ended and it seems the same */
	int64_t old_size;		/* -1 if it is new */
	bool removed;
};

DEFINE_VECTOR_TYPE(changes, struct change);

/* open-iscsi has its own rules on which of a session's LUNs get a disk. */
static const char *leave_to_iscsiadm(const char *id)
{
	struct words commands = {};

	for_each_word(session, find_names(format(CLASS_DIR "/%s/host*/session*", id)))
		add_word(&commands, format("iscsiadm -m session -r %s --rescan",
					   session + strlen("session")));
	return format("it belongs to open-iscsi; run %s", joined(commands, "; "));
}

/* Returns why it has not begun, or NULL. */
static const char *request_scan(const struct group *group)
{
	int err;

	if (streq(group->dropin, "iscsiadm"))
		return leave_to_iscsiadm(group->id);
	err = sysfs_write(group->id, "scan_luns", "keep-used");
	if (err == EACCES)
		die("cannot rescan %s: %s; run this as root", group->id, strerror(err));
	if (err == EINVAL)
		die("the loaded modules are older than this command; write 1 to %s/%s/scan_luns",
		    CLASS_DIR, group->id);
	return err ? strerror(err) : NULL;
}

/* Returns what the group's scan waits for, or NULL once it has ended. */
static const char *awaited(const char *id)
{
	if (streq(sysfs_read(id, "scanning"), "1")) {
		for_each_word(file, find_files(format(CLASS_DIR "/%s/lane[0-9]*/state", id)))
			if (streq(read_line(file), "active"))
				return "the target to answer for each LUN";
		return "a lane to the target";
	}
	for_each_word(dir, sysfs_disk_luns(id))
		if (access(format("%s/block", dir), F_OK))
			return format("sd_mod to make the disk of LUN %s", strrchr(dir, ':') + 1);
	return NULL;
}

static void await_scan(struct scan *scan, long start, long seconds)
{
	const char *id = scan->before->id, *what;

	while (!scan->failure && (what = awaited(id))) {
		if (now_ms() - start >= 1000 * seconds)
			scan->failure = format("after %ld s it still waits for %s", seconds, what);
		waiting_for(start, "%s, to rescan %s", what, id);
		usleep(scan->failure ? 0 : POLL_US);
	}
}

/* Another volume at the same number may even get the same name. */
static struct disk *find_same(struct disks disks, const struct disk *disk)
{
	for_each(each, disks)
		if (each->lun == disk->lun && streq(each->device, disk->device) &&
		    streq(each->wwid, disk->wwid))
			return each;
	return NULL;
}

static const char *kind_of(const struct scan *scan, const struct disk *old, const struct disk *now)
{
	if (streq(now->state, "vanished"))
		return "vanished";
	if (!old)
		return "new";
	if (old->size != now->size)
		return "resized";
	return scan->failure || !streq(now->state, "running") ? NULL : "unchanged";
}

static void compare(struct scan *scan, struct changes *changes)
{
	const struct group *group = gather_group(scan->before->id);
	struct disks now = {};

	if (!group || !streq(group->name, scan->before->name)) {
		scan->failure = "it was disconnected meanwhile";
		return;
	}
	disks_add(&now, group);
	for_each(old, scan->old)
		if (!find_same(now, old))
			*append(*changes) = (struct change){ *old, "vanished", old->size, true };
	for_each(disk, now) {
		const struct disk *old = find_same(scan->old, disk);

		*append(*changes) = (struct change){
			*disk, kind_of(scan, old, disk), old ? old->size : -1, false
		};
	}
	for_each(conflict, group->conflicts)
		if (conflict_is_diskless(conflict))
			*append(scan->diskless) = *conflict;
}

static void add_users(struct changes changes)
{
	struct disks disks = {};
	size_t i = 0;

	for_each(change, changes)
		if (!change->removed)
			*append(disks) = change->disk;
	find_users(disks);
	for_each(change, changes)
		if (!change->removed)
			change->disk = disks.item[i++];
}

static void change_to_json(json_object *object, const struct change *change)
{
	device_to_json(object, &change->disk);
	if (change->removed)
		add_text(object, "state", "removed");
	add_text(object, "change", change->kind);
	add(object, "old_size",
	    change->old_size < 0 ? NULL : json_object_new_int64(change->old_size));
}

static void scan_to_json(json_object *object, const struct scan *scan)
{
	add_text(object, "id", scan->before->id);
	add_flag(object, "scanned", !scan->failure);
	add_text(object, "reason", scan->failure);
	add_objects(object, "withheld", scan->diskless, conflict_to_json);
}

static bool lingers(const struct change *change)
{
	return streq(change->kind, "vanished") && !change->removed;
}

static void add_change(struct cells *cells, const struct change *change)
{
	if (change->removed)
		table_add_toned(cells, TONE_WARNING, "vanished; its disk was removed");
	else if (lingers(change))
		table_add_toned(cells, TONE_BAD, "vanished; still in use");
	else if (streq(change->kind, "resized"))
		table_add_toned(cells, TONE_GOOD,
				format("resized from %s", size_text(change->old_size)));
	else if (streq(change->kind, "new"))
		table_add_toned(cells, TONE_GOOD, "new");
	else if (change->kind)
		table_add(cells, "unchanged");
	else
		table_add_toned(cells, TONE_WARNING, "not checked");
}

static void render_table(struct changes changes)
{
	static const char *const headings[] = {
		"DEVICE", "WWID", "GROUP", "LUN", "SIZE NOW", "BYTES", "CHANGE"
	};
	struct cells cells = table_begin(headings, ARRAY_SIZE(headings));

	for_each(change, changes) {
		const struct disk *disk = &change->disk;
		bool vanished = streq(change->kind, "vanished");

		/* A new disk may have that name now. */
		table_add(&cells, change->removed ? format("was %s", basename(disk->device)) :
						    disk->device);
		table_add(&cells, wwid_text(disk));
		table_add(&cells, disk->group->id);
		table_add(&cells, format("%llu", (unsigned long long)disk->lun));
		table_add(&cells, vanished ? "" : size_text(disk->size));
		table_add(&cells, vanished ? "" : format("%lld", (long long)disk->size));
		add_change(&cells, change);
	}
	table_print(cells, ARRAY_SIZE(headings));
}

static void explain_lingering(const struct disk *disk)
{
	const char *dir = disk->mounts.nr ? disk->mounts.word[0] : NULL;

	printf("%s has lost its LUN, and stays because it %s%s.\n", disk->device,
	       dir ? "is mounted on " : "is open or has a registration",
	       dir ? printable(dir, strlen(dir)) : "");
	printf("  Its I/O waits for no_path_timeout, and goes on if the LUN is mapped again.\n"
	       "  If the LUN is gone for good, end that use and run: ibmpath remove %s\n",
	       disk->device);
}

static size_t count_kind(struct changes changes, const char *kind)
{
	return count_if(change, changes, streq(change->kind, kind));
}

static void render_report(struct scans scans, struct changes changes)
{
	size_t withheld = 0;

	if (changes.nr)
		render_table(changes);
	for_each(scan, scans)
		withheld += scan->diskless.nr;
	printf("%zu new, %zu resized, %zu vanished, %zu withheld.\n", count_kind(changes, "new"),
	       count_kind(changes, "resized"), count_kind(changes, "vanished"), withheld);
	if (changes.nr && !count_kind(changes, NULL) && !count_if(scan, scans, scan->failure))
		puts("The sizes are current, and include what the kernel had already followed.");
	for_each(scan, scans)
		render_conflicts(scan->diskless);
	for_each(change, changes)
		if (lingers(change))
			explain_lingering(&change->disk);
}

int rescan_command(const struct arguments *args)
{
	long seconds = timeout_option(args, DISKS_SECONDS), start;
	struct changes changes = {};
	struct scans scans = {};

	if (args->operands.nr > 1)
		die_usage("rescan takes at most one name: a group's, a target's or a disk's");
	for_each(group, gather_named(&args->operands)->groups) {
		struct scan *scan = append(scans);

		scan->before = group;
		disks_add(&scan->old, group);
	}
	/* The groups scan at the same time, and share the timeout. */
	start = now_ms();
	for_each(scan, scans)
		scan->failure = request_scan(scan->before);
	for_each(scan, scans)
		await_scan(scan, start, seconds);
	for_each(scan, scans)
		compare(scan, &changes);
	add_users(changes);

	if (args->json) {
		json_object *object = json_object_new_object();

		add_objects(object, "disks", changes, change_to_json);
		add_objects(object, "groups", scans, scan_to_json);
		print_json(object);
	} else if (scans.nr) {
		render_report(scans, changes);
	} else {
		puts("No groups.");
		render_first_steps();
	}
	fflush(stdout);
	for_each(scan, scans)
		if (scan->failure)
			complain("%s is not rescanned: %s", scan->before->id, scan->failure);
	return count_if(scan, scans, scan->failure) ? EXIT_TROUBLE : 0;
}
