// SPDX-License-Identifier: GPL-2.0-only
/* adopt: what is mounted from the disks, and what fstab and crypttab say of them. */
#include <stdio.h>

#include "adopt.h"

#define FSTAB		"/etc/fstab"
#define CRYPTTAB	"/etc/crypttab"

static json_object *block_of(const struct adoption *a, const char *source)
{
	return find_item(a->blocks, "name", block_named(source));
}

static json_object *block_in(const struct adoption *a, const struct mount_line *line)
{
	return line->deviceless ? NULL : block_of(a, line->source);
}

/* What is mounted from the disks now, in the order of mounting. */
struct words list_mounts(const struct adoption *a, bool by_hand_too)
{
	struct mounts mounts = mounts_read("/proc/self");
	const struct mount *mount;
	struct words dirs = {};

	for_each_mount(mount, &mounts) {
		json_object *block = find_item(a->blocks, "name", mount->block);

		if (block && (by_hand_too || !flag_of(block, "by_hand")))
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
	struct words dirs = list_mounts(a, true), ours = list_mounts(a, false);
	struct mount_line mount;

	for (size_t i = 0; i < dirs.nr; i++)
		if (path_is_under(dir, dirs.word[i]) &&
		    !(is_among(ours, dirs.word[i]) && find_line(dirs.word[i], &mount)))
			return false;
	return true;
}

static bool needs_disks(const struct adoption *a, const char *path)
{
	struct words dirs = list_mounts(a, true);

	for (size_t i = 0; i < dirs.nr; i++)
		if (path_is_under(path, dirs.word[i]) ||
		    path_is_under(plain_dir(path), dirs.word[i]))
			return true;
	return false;
}

static void refuse_early(struct adoption *a, const char *what)
{
	append_once(a->obstacles, format("%s is on these disks; they would come too late", what));
}

/* The unit runs after swap and its own files are there, and stops before they go. */
void require_late(struct adoption *a)
{
	const char *const early[] = {
		"/", "/usr", "/var", "/var/lib/ibmpath", "/etc/ibmpath", plain_dir("/proc/self/exe")
	};
	struct words swaps = swaps_read(), fstab = file_lines(FSTAB);
	struct mount_line line;

	for (size_t i = 0; i < ARRAY_SIZE(early); i++)
		if (needs_disks(a, early[i]))
			refuse_early(a, early[i]);
	for (size_t i = 0; i < fstab.nr; i++)
		if (fstab_parse(fstab.word[i], &line) && line.swap)
			add_word(&swaps, line.source);
	for (size_t i = 0; i < swaps.nr; i++)
		if (block_of(a, swaps.word[i]) || needs_disks(a, swaps.word[i]))
			refuse_early(a, "swap");
}

/* A line that has gone stale since the mount would fail, or mount something else. */
static void require_true_lines(struct adoption *a)
{
	struct words dirs = list_mounts(a, false);
	struct mount_line line;

	for (size_t i = 0; i < dirs.nr; i++) {
		size_t number = find_line(dirs.word[i], &line);

		if (number && !line.deviceless && !block_in(a, &line))
			append_once(a->obstacles,
				    format(FSTAB ":%zu names %s, which is not mounted on %s",
					   number, line.source, dirs.word[i]));
	}
}

static bool begins(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

/* Will that name lead to the same blocks afterwards? */
static bool survives(const struct adoption *a, json_object *block, const char *source)
{
	const char *id = has_key(source, "ID") ? source + strlen("ID=") + (source[3] == '"') : "";

	if (!json_object_object_get_ex(block, "stable", NULL))
		return true;
	if (begins(source, "/dev/mapper/") || strstr(source, "/by-id/dm-") || begins(id, "dm-"))
		return a->on_top;
	return *source != '/' || (begins(source, "/dev/disk/") && !strstr(source, "/by-path/") &&
				  !strstr(source, "/by-diskseq/"));
}

static void mend_line(struct adoption *a, json_object *step, const char *line, size_t number)
{
	const char *source = NULL, *mended;
	struct mount_line mount;
	json_object *block;

	if (!fstab_parse(line, &mount))
		return;
	block = block_in(a, &mount);
	if (!block && !is_among(list_mounts(a, true), plain_dir(mount.dir)))
		return;
	if (block && !survives(a, block, mount.source)) {
		source = field(block, "stable") ? text_of(block, "stable") : NULL;
		if (!source)
			append_text(a->obstacles,
				    format(FSTAB ":%zu names a disk with no WWID; use UUID=",
					   number));
	}
	mended = fstab_rewrite(line, source);
	if (!strcmp(mended, line))
		return;
	require_writable(a, FSTAB);
	if (source)
		require(a, format("grep -qxF -e %s " FSTAB, quoted(line)),
			FSTAB " has changed; run ibmpath adopt again.");
	step_do(step, SED " %s " FSTAB, quoted(sed_script(line, mended)));
	step_undo(step, SED " %s " FSTAB, quoted(sed_script(mended, line)));
}

/* For systemd it has two to four words: a name, the device, the key and the options. */
static void note_crypttab(const struct adoption *a, json_object *step)
{
	struct words lines = file_lines(CRYPTTAB);

	for (size_t i = 0; i < lines.nr; i++) {
		char *name, *device, *options = NULL;
		json_object *block;

		if (sscanf(lines.word[i], "%ms %ms %*s %ms", &name, &device, &options) < 2 ||
		    *name == '#')
			continue;
		block = block_of(a, device);
		if (block && (!strstr(format(",%s,", options ?: ""), ",_netdev,") ||
			      !survives(a, block, device)))
			step_note(step, "By hand: " CRYPTTAB ":%zu needs UUID= and _netdev.",
				  i + 1);
	}
}

void step_fstab(struct adoption *a)
{
	json_object *step = add_step(a, "fstab", "Give " FSTAB " names that stay, and _netdev.");
	struct words lines = file_lines(FSTAB);

	require_true_lines(a);
	for (size_t i = 0; i < lines.nr; i++)
		mend_line(a, step, lines.word[i], i + 1);
	note_crypttab(a, step);
	if (!length(field(step, "commands"))) {
		step_note(step, "No line of it needs a change.");
		return;
	}
	step_do(step, "systemctl daemon-reload");
	step_undo(step, "systemctl daemon-reload");
}
