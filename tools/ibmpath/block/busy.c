// SPDX-License-Identifier: GPL-2.0-only
/* Is a disk, or one of its partitions, mounted, held by another device, or open? */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <unistd.h>

#include "block.h"

/* udev opens a disk for a moment after each change. */
#define BUSY_WAIT_MS 1000

/* sda1 is a part of sda, but dm-10 is none of dm-1. */
static bool is_part_of(const char *path, const char *disk)
{
	size_t len = strlen(disk);

	if (strncmp(path, disk, len))
		return false;
	return !path[len + (isdigit((unsigned char)disk[len - 1]) ? 0 :
			    strspn(path + len, "0123456789"))];
}

static char *find_mount(const char *disk)
{
	for_each(mount, mounts_read("/proc/self"))
		if (is_part_of(mount->block, basename(disk)))
			return format("/dev/%s is mounted on %s", mount->block, mount->dir);
	return NULL;
}

static char *find_holder(const char *disk)
{
	struct words holders = block_holders(basename(disk));

	return holders.nr ? format("%s is held by %s", disk, holders.word[0]) : NULL;
}

/* A loop device is no holder, and makes no claim. */
static char *find_loop(const char *disk)
{
	for_each_word(file, find_files("/sys/block/loop*/loop/backing_file")) {
		const char *name = file + strlen("/sys/block/");

		if (is_part_of(read_line(file) ?: "", disk))
			return format("%s is held by %.*s", disk, (int)strcspn(name, "/"), name);
	}
	return NULL;
}

/* It goes by name: a stat() of every open file could hang on a dead file server. */
static char *find_opener(const char *disk)
{
	char *use = NULL, path[PATH_MAX];
	glob_t found;

	if (glob("/proc/[0-9]*/fd/*", GLOB_NOSORT, NULL, &found))
		return NULL;
	for (size_t i = 0; !use && i < found.gl_pathc; i++) {
		ssize_t len = readlink(found.gl_pathv[i], path, sizeof(path) - 1);

		path[len < 0 ? 0 : len] = '\0';
		if (is_part_of(path, disk))
			use = format("%s is open in process %ld", path,
				     atol(found.gl_pathv[i] + strlen("/proc/")));
	}
	globfree(&found);
	return use;
}

/* This finds swap, and mounts in other namespaces or under other names. */
static char *find_claim(const char *disk)
{
	int fd = open(disk, O_RDONLY | O_EXCL | O_NONBLOCK | O_CLOEXEC);

	if (fd >= 0)
		close(fd);
	return fd < 0 && errno == EBUSY ? format("%s is mounted or claimed", disk) : NULL;
}

static char *find_user(const char *disk, bool claims)
{
	char *use = find_loop(disk);
	long start = now_ms();

	if (use)
		return use;
	for (;;) {
		use = find_opener(disk) ?: claims ? find_claim(disk) : NULL;
		if (!use || now_ms() - start >= BUSY_WAIT_MS)
			return use;
		usleep(100000);
	}
}

char *disk_direct_use(const char *disk)
{
	return find_user(disk, false);
}

/* As when it is passed through to a virtual machine. */
static char *find_generic_user(const char *disk)
{
	struct words names = find_names(format("/sys/block/%s/device/scsi_generic/*",
					       basename(disk)));

	return names.nr ? disk_direct_use(format("/dev/%s", names.word[0])) : NULL;
}

char *disk_use(const char *disk)
{
	return find_mount(disk) ?: find_holder(disk) ?: find_user(disk, true) ?:
	       find_generic_user(disk);
}

/* Has this host a reservation or a registration at one of ib_mpath's disks? */
bool disk_is_pinned(const char *disk)
{
	struct lun_lanes lanes = disk_lanes(disk, file_lines);

	return find_by(lanes, role, "pinned");
}

char *disks_use(struct words disks)
{
	char *use = NULL;

	for (size_t i = 0; !use && i < disks.nr; i++)
		use = disk_use(disks.word[i]);
	return use;
}
