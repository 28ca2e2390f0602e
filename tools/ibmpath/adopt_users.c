// SPDX-License-Identifier: GPL-2.0-only
/* adopt: what stands on the disks, and must let go of them and find them again. */
#include "adopt.h"

#define FSTAB		"/etc/fstab"
#define MAX_DEPTH	16

static char *block_file(const char *block, const char *name)
{
	return read_line(format("/sys/class/block/%s/%s", block, name));
}

/* LVM doubles the hyphens in names, and puts a single one between them. */
static char *volume_group(const char *name)
{
	char *text = format("%s", name), *to = text;

	for (; *name && (*name != '-' || name[1] == '-'); name += 1 + (*name == '-'))
		*to++ = *name;
	*to = '\0';
	return text;
}

static void add_block(struct adoption *a, json_object *lun, const char *name, int depth)
{
	const char *uuid = block_file(name, "dm/uuid") ?: "", *part = block_file(name, "partition");
	struct words above = find_files(format("/sys/class/block/%s/holders/*", name));
	struct words parts = find_files(format("/sys/class/block/%s/%s*", name, name));
	json_object *block;

	if (depth > MAX_DEPTH || find_item(a->blocks, "name", name))
		return;
	if (!strncmp(uuid, "part", 4) && strstr(uuid, "-mpath-"))
		part = format("%ld", strtol(uuid + 4, NULL, 10));
	block = append_object(a->blocks);
	add_text(block, "name", name);
	if (!depth || (depth == 1 && part))
		add_text(block, "stable", !field(lun, "wwid") ? NULL :
			 format(STABLE_NAME "%s%s%s", text_of(lun, "wwid"), part ? "-part" : "",
				part ?: ""));
	else if (!strncmp(uuid, "LVM-", 4))
		add_text(block, "vg", volume_group(block_file(name, "dm/name") ?: ""));
	else if (!part)
		add_text(block, "other", block_file(name, "dm/name") ?: name);

	for (size_t i = 0; i < parts.nr; i++)
		add_block(a, lun, basename(parts.word[i]), depth + 1);
	for (size_t i = 0; i < above.nr; i++)
		add_block(a, lun, basename(above.word[i]), depth + 1);
}

void list_blocks(struct adoption *a)
{
	json_object *lun, *path;

	for_each(lun, a->luns) {
		add_block(a, lun, text_of(lun, "block"), 0);
		for_each(path, field(lun, "paths"))
			add_block(a, lun, basename(text_of(path, "disk")), 0);
	}
}

static json_object *block_of(const struct adoption *a, const char *source)
{
	static const char *const tags[][2] = {
		{ "UUID", "uuid" }, { "LABEL", "label" }, { "PARTUUID", "partuuid" },
		{ "PARTLABEL", "partlabel" }, { "ID", "id" },
	};
	const char *path = source;

	for (size_t i = 0; i < ARRAY_SIZE(tags); i++) {
		const char *value = has_key(source, tags[i][0]) ? strchr(source, '=') + 1 : NULL;

		if (value)
			path = format("/dev/disk/by-%s/%.*s", tags[i][1],
				      (int)strcspn(value + (*value == '"'), "\""),
				      value + (*value == '"'));
	}
	path = strncmp(path, "/dev/", 5) ? NULL : realpath(path, NULL);
	return path ? find_item(a->blocks, "name", basename(path)) : NULL;
}

/* What is mounted from the disks now, in the order of mounting. */
static struct words list_mounts(const struct adoption *a)
{
	struct words lines = file_lines("/proc/self/mounts"), dirs = {};
	struct mount_line mount;

	for (size_t i = 0; i < lines.nr; i++)
		if (fstab_parse(lines.word[i], &mount) && block_of(a, mount.source))
			add_word(&dirs, mount.dir);
	return dirs;
}

static bool is_among(struct words words, const char *word)
{
	for (size_t i = 0; i < words.nr; i++)
		if (!strcmp(words.word[i], word))
			return true;
	return false;
}

static const char *plain_dir(const char *dir)
{
	return *dir == '/' ? realpath(dir, NULL) ?: dir : dir;
}

static bool is_in_fstab(const char *dir)
{
	struct words lines = file_lines(FSTAB);
	struct mount_line mount;

	for (size_t i = 0; i < lines.nr; i++)
		if (fstab_parse(lines.word[i], &mount) && !strcmp(plain_dir(mount.dir), dir))
			return true;
	return false;
}

typedef void writer(json_object *step, const char *fmt, ...);

/* On the way back, only what the script itself has started is known to be there. */
static void write_release(const struct adoption *a, json_object *step, writer *write)
{
	struct words dirs = list_mounts(a);
	json_object *block;

	for (size_t i = dirs.nr; i--;)
		if (write == step_do || is_in_fstab(dirs.word[i]))
			write(step, "umount %s", quoted(dirs.word[i]));
	for (size_t i = length(a->blocks); i--;) {
		block = at(a->blocks, i);
		if (field(block, "vg"))
			write(step, "vgchange -an %s", quoted(text_of(block, "vg")));
		else if (field(block, "other") && write == step_do)
			write(step, "test ! -e /sys/class/block/%s", text_of(block, "name"));
	}
}

static void write_resume(const struct adoption *a, json_object *step, writer *write)
{
	struct words dirs = list_mounts(a);
	json_object *block;

	write(step, "udevadm settle");
	for_each(block, a->blocks)
		if (field(block, "vg"))
			write(step, "vgchange -ay %s", quoted(text_of(block, "vg")));
	/* systemd may have been quicker. */
	for (size_t i = 0; i < dirs.nr; i++)
		if (is_in_fstab(dirs.word[i]))
			write(step, "mount %s || mountpoint -q %s", quoted(dirs.word[i]),
			      quoted(dirs.word[i]));
}

static bool begins(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

static bool is_under(const char *path, const char *dir)
{
	return !strcmp(dir, "/") || begins(format("%s/", path), format("%s/", dir));
}

static bool needs_disks(const struct adoption *a, const char *path)
{
	struct words dirs = list_mounts(a);

	for (size_t i = 0; i < dirs.nr; i++)
		if (is_under(path, dirs.word[i]) || is_under(plain_dir(path), dirs.word[i]))
			return true;
	return false;
}

static void refuse_early(struct adoption *a, const char *what)
{
	append_once(a->obstacles, format("%s is on these disks; they would come too late", what));
}

/* The unit runs after swap and its own files are there, and stops before they go. */
static void require_late(struct adoption *a)
{
	const char *const early[] = {
		"/", "/usr", "/var", "/var/lib/ibmpath", "/etc/ibmpath", plain_dir("/proc/self/exe")
	};
	struct words swaps = file_lines("/proc/swaps"), fstab = file_lines(FSTAB);
	struct mount_line line;

	for (size_t i = 0; i < ARRAY_SIZE(early); i++)
		if (needs_disks(a, early[i]))
			refuse_early(a, early[i]);
	for (size_t i = 0; i < swaps.nr; i++)
		if (fstab_parse(swaps.word[i], &line) && *line.source == '/' &&
		    (block_of(a, line.source) || needs_disks(a, line.source)))
			refuse_early(a, "swap");
	/* Only swap has no mount point. */
	for (size_t i = 0; i < fstab.nr; i++)
		if (fstab_parse(fstab.word[i], &line) && *line.dir != '/' &&
		    (block_of(a, line.source) || needs_disks(a, line.source)))
			refuse_early(a, "swap");
}

void step_release(struct adoption *a)
{
	json_object *step = add_step(a, "release", "Let go of the disks."), *item;

	require_late(a);
	step_note(step, "By hand: stop the programs that use them.");
	for_each(item, a->blocks)
		if (field(item, "other"))
			step_note(step, "By hand: take %s down, and bring it up at the end.",
				  text_of(item, "other"));
	write_release(a, step, step_do);

	for_each(item, a->luns) {
		if (field(item, "map"))
			step_undo(step, WAIT " %s", quoted(text_of(item, "device")));
		else if (field(item, "wwid"))
			step_undo(step, WAIT " " STABLE_NAME "%s", quoted(text_of(item, "wwid")));
	}
	write_resume(a, step, step_undo);
}

/* Will that name lead to the same blocks afterwards? */
static bool survives(const struct adoption *a, json_object *block, const char *source)
{
	bool of_map = begins(source, "/dev/mapper/") || strstr(source, "/by-id/dm-") ||
		      begins(source, "ID=dm-");

	if (!json_object_object_get_ex(block, "stable", NULL))
		return true;
	if (of_map)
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
	block = block_of(a, mount.source);
	if (!block && !is_among(list_mounts(a), plain_dir(mount.dir)))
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
	step_do(step, "sed -i %s " FSTAB, quoted(sed_script(line, mended)));
	step_undo(step, "sed -i %s " FSTAB, quoted(sed_script(mended, line)));
}

static void note_crypttab(const struct adoption *a, json_object *step)
{
	struct words lines = file_lines("/etc/crypttab");
	struct mount_line entry;

	/* Its second field is the device. */
	for (size_t i = 0; i < lines.nr; i++) {
		json_object *block;

		fstab_parse(lines.word[i], &entry);
		block = *entry.source == '#' ? NULL : block_of(a, entry.dir);
		if (block && (!entry.waits || !survives(a, block, entry.dir)))
			step_note(step, "By hand: /etc/crypttab:%zu needs UUID= and _netdev.",
				  i + 1);
	}
}

void step_fstab(struct adoption *a)
{
	json_object *step = add_step(a, "fstab", "Give " FSTAB " names that stay, and _netdev.");
	struct words lines = file_lines(FSTAB);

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

void step_resume(struct adoption *a)
{
	json_object *step = add_step(a, "resume", "Use the disks again.");
	struct words dirs = list_mounts(a);

	for (size_t i = 0; i < dirs.nr; i++)
		if (!is_in_fstab(dirs.word[i]))
			step_note(step, "By hand: mount %s, which fstab does not have.",
				  dirs.word[i]);
	step_note(step, "Then ibmpath doctor and ibmpath exercise show what they can survive.");
	write_resume(a, step, step_do);
	write_release(a, step, step_undo);
}
