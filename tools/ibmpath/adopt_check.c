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

static bool is_mounted(const struct release *r, const char *name)
{
	const struct mount *mount;

	for_each_mount(mount, &r->own)
		if (!strcmp(mount->block, name))
			return true;
	return false;
}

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
	use = above.nr || is_mounted(r, name) ? disk_direct_use(disk) : disk_use(disk);
	if (use)
		die("%s is in use: %s", label, use);
	for (size_t i = 0; i < above.nr; i++)
		check_holder(r, above.word[i], label);
}

static void check_disk(struct release *r, const char *path)
{
	if (access(path, R_OK))
		die("cannot read %s: %m", path);
	if (!*block_named(path))
		die("%s is not a disk", path);
	check_block(r, block_named(path), path);
}

static void check_volumes(struct release *r, const char *vg)
{
	struct words volumes = lvm_volumes(vg);

	for (size_t i = 0; i < volumes.nr; i++)
		check_block(r, volumes.word[i], vg);
}

static const struct mount *going_with_id(const struct release *r, int id)
{
	const struct mount *mount;

	for_each_mount(mount, &r->going)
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
	const struct mount *own;

	for_each_mount(own, &r->own)
		if (is_among(r->dirs, own->dir) && !strcmp(own->dir, mount->dir) &&
		    (own->id == mount->id || is_copy(mount, own)))
			return true;
	return false;
}

static void check_mounts(struct release *r, const struct mounts *mounts, const char *where)
{
	const struct mount *mount;

	for_each_mount(mount, mounts) {
		if (!is_among(r->blocks, mount->block))
			continue;
		if (!will_go(r, mount))
			die("/dev/%s is mounted on %s%s; unmount it", mount->block, mount->dir,
			    where);
		r->going.mount = grow(r->going.mount, r->going.nr, sizeof(*mount));
		r->going.mount[r->going.nr++] = *mount;
	}
	for_each_mount(mount, mounts) {
		const struct mount *parent = going_with_id(r, mount->parent);

		if (parent && (!going_with_id(r, mount->id) || !strcmp(parent->dir, mount->dir)))
			die("%s is in use: %s is mounted on top of it%s", parent->dir, mount->dir,
			    where);
	}
}

static void check_namespaces(struct release *r)
{
	struct words links = find_files("/proc/[0-9]*/ns/mnt"), seen = {};
	struct stat info;

	check_mounts(r, &r->own, "");
	if (!stat("/proc/self/ns/mnt", &info))
		add_word(&seen, format("%ju", (uintmax_t)info.st_ino));
	for (size_t i = 0; i < links.nr; i++) {
		long pid = strtol(links.word[i] + strlen("/proc/"), NULL, 10);
		struct mounts theirs;

		if (stat(links.word[i], &info) ||
		    is_among(seen, format("%ju", (uintmax_t)info.st_ino)))
			continue;
		add_word(&seen, format("%ju", (uintmax_t)info.st_ino));
		theirs = mounts_read(format("/proc/%ld", pid));
		check_mounts(r, &theirs, format(" in the namespace of process %ld", pid));
	}
}

/* Without AT_STATX_DONT_SYNC, a file of a dead server could hang this. */
static void check_links(const struct release *r, const char *pattern)
{
	struct words links = find_files(format("/proc/[0-9]*/%s", pattern));

	for (size_t i = 0; i < links.nr; i++) {
		long pid = strtol(links.word[i] + strlen("/proc/"), NULL, 10);
		const struct mount *mount;
		struct statx info;

		if (statx(AT_FDCWD, links.word[i], AT_STATX_DONT_SYNC, STATX_MNT_ID, &info))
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
	struct words loops = find_files("/sys/block/loop*/loop/backing_file");
	const struct mount *mount;

	for (size_t i = 0; i < ARRAY_SIZE(links); i++)
		check_links(r, links[i]);
	for (size_t i = 0; i < loops.nr; i++) {
		const char *file = read_line(loops.word[i]) ?: "";

		for_each_mount(mount, &r->going)
			if (path_is_under(file, mount->dir))
				die("%s is in use: a loop device has %s", mount->dir, file);
	}
}

int adopt_check(const struct words *operands)
{
	struct release r = { .own = mounts_read("/proc/self") };
	struct words disks = {};

	for (size_t i = 0; i < operands->nr; i++) {
		const char *word = operands->word[i];

		if (has_key(word, "mount"))
			add_word(&r.dirs, strchr(word, '=') + 1);
		else if (has_key(word, "vg"))
			add_word(&r.vgs, strchr(word, '=') + 1);
		else
			add_word(&disks, word);
	}
	for (size_t i = 0; i < disks.nr; i++)
		check_disk(&r, disks.word[i]);
	for (size_t i = 0; i < r.vgs.nr; i++)
		check_volumes(&r, r.vgs.word[i]);
	check_namespaces(&r);
	if (r.going.nr)
		check_files(&r);
	return 0;
}
