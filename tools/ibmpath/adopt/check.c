// SPDX-License-Identifier: GPL-2.0-only
/* adopt --check: will the disks be free, once the script has released what it means to? */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "adopt.h"

struct release {
	struct words dirs;		/* these two are what the script will release */
	struct words vgs;
	struct words blocks;		/* the disks, and all that stands on them */
	struct mounts own;		/* all in this namespace */
	struct mounts going;		/* those of the blocks, in any namespace */
};

static void check_block(struct release *r, const char *name, const char *label);

static void check_holder(struct release *r, const char *holder, const char *label)
{
	const char *vg = block_volume_group(holder);

	if (!block_partition(holder) && !(vg && is_among(r->vgs, vg)))
		die("%s is in use: it is held by %s", label, block_map_name(holder) ?: holder);
	check_block(r, holder, label);
}

/* Only a device that nothing stands on can be opened exclusively. */
static void check_block(struct release *r, const char *name, const char *label)
{
	struct words above = blocks_above(name);
	const char *use, *disk = format("/dev/%s", name);

	if (is_among(r->blocks, name))
		return;
	add_word(&r->blocks, name);
	use = above.nr || find_by(r->own, block, name) ? disk_direct_use(disk) : disk_use(disk);
	if (use)
		die("%s is in use: %s", label, use);
	for_each_word(upper, above)
		check_holder(r, upper, label);
}

static void check_disk(struct release *r, const char *path)
{
	if (access(path, R_OK))
		die("cannot read %s: %m", path);
	if (!*block_named(path))
		die("%s is not a disk", path);
	check_block(r, block_named(path), path);
}

static const struct mount *going_with_id(const struct release *r, int id)
{
	for_each(mount, r->going)
		if (mount->id == id)
			return mount;
	return NULL;
}

/* An unmount spreads to its copies in other namespaces, such as systemd gives its services. */
static bool is_copy(const struct mount *mount, const struct mount *own)
{
	return own->shared && (own->shared == mount->shared || own->shared == mount->master);
}

static bool will_go(const struct release *r, const struct mount *mount)
{
	return count_if(own, r->own,
			is_among(r->dirs, own->dir) && !strcmp(own->dir, mount->dir) &&
			(own->id == mount->id || is_copy(mount, own)));
}

static void check_mounts(struct release *r, const struct mounts *mounts, const char *where)
{
	for_each(mount, *mounts) {
		if (!is_among(r->blocks, mount->block))
			continue;
		if (!will_go(r, mount))
			die("/dev/%s is mounted on %s%s; unmount it", mount->block, mount->dir,
			    where);
		*append(r->going) = *mount;
	}
	for_each(mount, *mounts) {
		const struct mount *parent = going_with_id(r, mount->parent);

		if (parent && (!going_with_id(r, mount->id) || !strcmp(parent->dir, mount->dir)))
			die("%s is in use: %s is mounted on top of it%s", parent->dir, mount->dir,
			    where);
	}
}

static void check_namespaces(struct release *r)
{
	struct words seen = {};
	struct stat info;

	check_mounts(r, &r->own, "");
	if (!stat("/proc/self/ns/mnt", &info))
		add_word(&seen, format("%ju", (uintmax_t)info.st_ino));
	for_each_word(link, find_files("/proc/[0-9]*/ns/mnt")) {
		long pid = strtol(link + strlen("/proc/"), NULL, 10);
		struct mounts theirs;

		if (stat(link, &info) || is_among(seen, format("%ju", (uintmax_t)info.st_ino)))
			continue;
		add_word(&seen, format("%ju", (uintmax_t)info.st_ino));
		theirs = mounts_read(format("/proc/%ld", pid));
		check_mounts(r, &theirs, format(" in the namespace of process %ld", pid));
	}
}

/* Without AT_STATX_DONT_SYNC, a file of a dead server could hang this. */
static void check_links(const struct release *r, const char *pattern)
{
	for_each_word(link, find_files(format("/proc/[0-9]*/%s", pattern))) {
		long pid = strtol(link + strlen("/proc/"), NULL, 10);
		const struct mount *mount;
		struct statx info;

		if (statx(AT_FDCWD, link, AT_STATX_DONT_SYNC, STATX_MNT_ID, &info))
			continue;
		mount = going_with_id(r, info.stx_mnt_id);
		if (mount)
			die("%s is in use by process %ld (%s)", mount->dir, pid,
			    read_line(format("/proc/%ld/comm", pid)) ?: "?");
	}
}

static void check_files(const struct release *r)
{
	static const char *const links[] = { "cwd", "root", "fd/*", "map_files/*" };

	for (size_t i = 0; i < ARRAY_SIZE(links); i++)
		check_links(r, links[i]);
	for_each_word(loop, find_files("/sys/block/loop*/loop/backing_file")) {
		const char *file = read_line(loop) ?: "";

		for_each(mount, r->going)
			if (path_is_under(file, mount->dir))
				die("%s is in use: a loop device has %s", mount->dir, file);
	}
}

int adopt_check(const struct words *operands)
{
	struct release r = { .own = mounts_read("/proc/self") };
	struct words disks = {};

	for_each_word(word, *operands) {
		if (has_key(word, "mount"))
			add_word(&r.dirs, strchr(word, '=') + 1);
		else if (has_key(word, "vg"))
			add_word(&r.vgs, strchr(word, '=') + 1);
		else
			add_word(&disks, word);
	}
	for_each_word(disk, disks)
		check_disk(&r, disk);
	for_each_word(vg, r.vgs)
		for_each_word(volume, lvm_volumes(vg))
			check_block(&r, volume, vg);
	check_namespaces(&r);
	if (r.going.nr)
		check_files(&r);
	return 0;
}
