// SPDX-License-Identifier: GPL-2.0-only
/* adopt: what is mounted from the disks, and what fstab and crypttab say of them. */
#include <blkid/blkid.h>

#include "adopt.h"

#define FSTAB		"/etc/fstab"
#define CRYPTTAB	"/etc/crypttab"
#define TOO_LATE	"on these disks; they would come too late"

static const struct block *block_of(const struct adoption *a, const char *source)
{
	return find_by(a->blocks, name, block_named(source));
}

static const struct block *block_in(const struct adoption *a, const struct mount_line *line)
{
	return line->deviceless ? NULL : block_of(a, line->source);
}

/* What is mounted from the disks now, in the order of mounting. */
struct words list_mounts(const struct adoption *a, bool by_hand_too)
{
	struct words dirs = {};

	for_each(mount, mounts_read("/proc/self")) {
		const struct block *block = find_by(a->blocks, name, mount->block);

		if (block && (by_hand_too || !block->by_hand))
			add_word(&dirs, mount->dir);
	}
	return dirs;
}

static const char *plain_dir(const char *dir)
{
	return *dir == '/' ? realpath(dir, NULL) ?: dir : dir;
}

/* The number of the line that mount would use for the directory, or 0. */
static size_t find_line(const char *dir, struct mount_line *mount)
{
	struct words lines = file_lines(FSTAB);

	for (size_t i = 0; i < lines.nr; i++)
		if (fstab_parse(lines.word[i], mount) && !strcmp(plain_dir(mount->dir), dir))
			return i + 1;
	return 0;
}

/* fstab must have it, and each of the disks' filesystems that it lies in. */
bool can_remount(const struct adoption *a, const char *dir)
{
	struct words ours = list_mounts(a, false);
	struct mount_line mount;

	for_each_word(each, list_mounts(a, true))
		if (path_is_under(dir, each) && !(is_among(ours, each) && find_line(each, &mount)))
			return false;
	return true;
}

static bool needs_disks(const struct adoption *a, const char *path)
{
	for_each_word(dir, list_mounts(a, true))
		if (path_is_under(path, dir) || path_is_under(plain_dir(path), dir))
			return true;
	return false;
}

/* The unit runs after swap and its own files are there, and stops before they go. */
void require_late(struct adoption *a)
{
	const char *const early[] = {
		"/", "/usr", "/var", "/var/lib/ibmpath", "/etc/ibmpath", plain_dir("/proc/self/exe")
	};
	struct words swaps = swaps_read();
	struct mount_line line;

	for (size_t i = 0; i < ARRAY_SIZE(early); i++)
		if (needs_disks(a, early[i]))
			obstacle(a, "%s is " TOO_LATE, early[i]);
	for_each_word(entry, file_lines(FSTAB))
		if (fstab_parse(entry, &line) && line.swap)
			add_word(&swaps, line.source);
	for_each_word(swap, swaps)
		if (block_of(a, swap) || needs_disks(a, swap))
			obstacle(a, "swap is " TOO_LATE);
}

/* A line that has gone stale since the mount would fail, or mount something else. */
static void require_true_lines(struct adoption *a)
{
	struct mount_line line;

	for_each_word(dir, list_mounts(a, false)) {
		size_t number = find_line(dir, &line);

		if (number && !line.deviceless && !block_in(a, &line))
			obstacle(a, FSTAB ":%zu names %s, which is not mounted on %s", number,
				 line.source, dir);
	}
}

/* Will that name lead to the same blocks afterwards? */
static bool survives(const struct adoption *a, const struct block *block, const char *source)
{
	char *tag = NULL, *value = NULL;
	bool is_id = !blkid_parse_tag_string(source, &tag, &value) && streq(tag, "ID");

	if (!block->of_lun)
		return true;
	if (starts_with(source, "/dev/mapper/") || strstr(source, "/by-id/dm-") ||
	    (is_id && starts_with(value, "dm-")))
		return a->on_top;
	return *source != '/' || (starts_with(source, "/dev/disk/") &&
				  !strstr(source, "/by-path/") && !strstr(source, "/by-diskseq/"));
}

static void fix_line(struct adoption *a, struct step *step, const char *line, size_t number)
{
	const char *source = NULL, *fixed;
	struct mount_line mount;
	const struct block *block;

	if (!fstab_parse(line, &mount))
		return;
	block = block_in(a, &mount);
	if (!block && !is_among(list_mounts(a, true), plain_dir(mount.dir)))
		return;
	if (block && !survives(a, block, mount.source)) {
		source = block->stable;
		if (!source)
			obstacle(a, FSTAB ":%zu names a disk with no WWID; use UUID=", number);
	}
	fixed = fstab_rewrite(line, source);
	if (!strcmp(fixed, line))
		return;
	require_writable(a, FSTAB);
	if (source)
		require(a, format("grep -qxF -e %s " FSTAB, quoted(line)),
			FSTAB " has changed; run ibmpath adopt again.");
	step_do(step, SED " %s " FSTAB, quoted(sed_script(line, fixed)));
	step_undo(step, SED " %s " FSTAB, quoted(sed_script(fixed, line)));
}

/* For systemd it has two to four words: a name, the device, the key and the options. */
static void note_crypttab(const struct adoption *a, struct step *step)
{
	struct words lines = file_lines(CRYPTTAB);

	for (size_t i = 0; i < lines.nr; i++) {
		char *name, *device, *options = NULL;
		const struct block *block;

		if (sscanf(lines.word[i], "%ms %ms %*s %ms", &name, &device, &options) < 2 ||
		    *name == '#')
			continue;
		block = block_of(a, device);
		if (block && (!options_have(options, "_netdev") || !survives(a, block, device)))
			step_note(step, "By hand: " CRYPTTAB ":%zu needs UUID= and _netdev.",
				  i + 1);
	}
}

void step_fstab(struct adoption *a)
{
	struct step *step = add_step(a, "fstab", "Give " FSTAB " names that stay, and _netdev.");
	struct words lines = file_lines(FSTAB);

	require_true_lines(a);
	for (size_t i = 0; i < lines.nr; i++)
		fix_line(a, step, lines.word[i], i + 1);
	note_crypttab(a, step);
	if (!step->commands.nr) {
		step_note(step, "No line of it needs a change.");
		return;
	}
	step_do(step, "systemctl daemon-reload");
	step_undo(step, "systemctl daemon-reload");
}
