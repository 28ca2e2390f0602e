// SPDX-License-Identifier: GPL-2.0-only
/* adopt: what stands on the disks, and must let go of them and find them again. */
#include "adopt.h"

#define MAX_DEPTH	16

/* The script knows partitions and LVM. Anything else is the admin's, with all above it. */
static void add_block(struct adoption *a, json_object *lun, const char *name, int depth,
		      bool by_hand)
{
	const char *vg = block_volume_group(name), *part = block_partition(name);
	struct words above = blocks_above(name), volumes = {};
	json_object *block;

	if (depth > MAX_DEPTH || find_item(a->blocks, "name", name))
		return;
	block = append_object(a->blocks);
	add_text(block, "name", name);
	if (!depth || (depth == 1 && part)) {
		add_text(block, "stable", !field(lun, "wwid") ? NULL :
			 format(STABLE_NAME "%s%s%s", text_of(lun, "wwid"), part ? "-part" : "",
				part ?: ""));
	} else if (vg && !by_hand) {
		add_text(block, "vg", vg);
		volumes = lvm_volumes(vg);
	} else if (!part && !by_hand) {
		add_text(block, "other", block_map_name(name) ?: name);
		by_hand = true;
	}
	add_flag(block, "by_hand", by_hand);

	for (size_t i = 0; i < above.nr; i++) {
		if (block_volume_group(above.word[i]))
			add_flag(block, "has_volumes", true);
		add_block(a, lun, above.word[i], depth + 1, by_hand);
	}
	/* vgchange takes the whole group, also what it has on other disks. */
	for (size_t i = 0; i < volumes.nr; i++)
		add_block(a, lun, volumes.word[i], depth, by_hand);
}

void list_blocks(struct adoption *a)
{
	json_object *lun, *path;

	for_each(lun, a->luns) {
		add_block(a, lun, text_of(lun, "block"), 0, false);
		for_each(path, field(lun, "paths"))
			add_block(a, lun, basename(text_of(path, "disk")), 0, false);
	}
}

typedef void writer(json_object *step, const char *fmt, ...);

/* On the way back, only what the script itself has mounted is known to be there. */
static struct words mounts_to_release(const struct adoption *a, bool back)
{
	struct words all = list_mounts(a, false), dirs = {};

	for (size_t i = 0; i < all.nr; i++)
		if (!back || can_remount(a, all.word[i]))
			add_word(&dirs, all.word[i]);
	return dirs;
}

static struct words list_volume_groups(const struct adoption *a)
{
	struct words vgs = {};
	json_object *block;

	for_each(block, a->blocks)
		if (field(block, "vg") && !is_among(vgs, text_of(block, "vg")))
			add_word(&vgs, text_of(block, "vg"));
	return vgs;
}

/* What the LUN is called before the move, or after it. NULL if that is not known. */
static const char *lun_name(const struct adoption *a, json_object *lun, bool moved)
{
	if (!moved || (a->on_top && field(lun, "map")))
		return text_of(lun, "device");
	return field(lun, "wwid") ? format(STABLE_NAME "%s", text_of(lun, "wwid")) : NULL;
}

/* The way back must also work where ib_mpath has brought no disk. */
static void write_check(const struct adoption *a, json_object *step, writer *write, bool back)
{
	struct words dirs = mounts_to_release(a, back), vgs = list_volume_groups(a);
	const char *disks = "", *rest = "";
	json_object *lun;

	for_each(lun, a->luns)
		if (lun_name(a, lun, back))
			disks = format("%s \\\n\t%s", disks, quoted(lun_name(a, lun, back)));
	for (size_t i = 0; i < dirs.nr; i++)
		rest = format("%s \\\n\t%s", rest, quoted(format("mount=%s", dirs.word[i])));
	for (size_t i = 0; i < vgs.nr; i++)
		rest = format("%s \\\n\t%s", rest, quoted(format("vg=%s", vgs.word[i])));
	if (!*disks)
		return;
	if (back)
		write(step, "disks=$(realpath -eq%s) || true\n%s%s", disks,
		      "test -z \"$disks\" || ibmpath adopt --check $disks", rest);
	else
		write(step, "ibmpath adopt --check%s%s", disks, rest);
}

/* systemd may have been quicker with a mount. */
static struct words resume_commands(const struct adoption *a)
{
	struct words dirs = mounts_to_release(a, true), vgs = list_volume_groups(a), commands = {};

	add_word(&commands, "udevadm settle");
	for (size_t i = 0; i < vgs.nr; i++)
		add_word(&commands, format("vgchange -ay %s", quoted(vgs.word[i])));
	for (size_t i = 0; i < dirs.nr; i++)
		add_word(&commands, format("mountpoint -q %s || mount %s || mountpoint -q %s",
					   quoted(dirs.word[i]), quoted(dirs.word[i]),
					   quoted(dirs.word[i])));
	return commands;
}

static void write_resume(const struct adoption *a, json_object *step, writer *write)
{
	struct words commands = resume_commands(a);

	for (size_t i = 0; i < commands.nr; i++)
		write(step, "%s", commands.word[i]);
}

/* The check cannot see every user, such as an NFS export, so a failure puts all back. */
static void write_release(const struct adoption *a, json_object *step, writer *write, bool back)
{
	struct words dirs = mounts_to_release(a, back), vgs = list_volume_groups(a);
	struct words commands = resume_commands(a);
	const char *body = "";

	write_check(a, step, write, back);
	if (!dirs.nr && !vgs.nr)
		return;
	for (size_t i = 0; i < commands.nr; i++)
		body = format("%s\t%s\n", body, commands.word[i]);
	write(step, "put_back() {\n\tset +e\n%s}\ntrap put_back EXIT", body);
	for (size_t i = dirs.nr; i--;)
		write(step, "! mountpoint -q %s || umount %s", quoted(dirs.word[i]),
		      quoted(dirs.word[i]));
	for (size_t i = vgs.nr; i--;)
		write(step, "%svgchange -an %s",
		      back ? format("! vgs %s >/dev/null || ", quoted(vgs.word[i])) : "",
		      quoted(vgs.word[i]));
	write(step, "trap - EXIT");
}

void step_release(struct adoption *a)
{
	json_object *step = add_step(a, "release", "Let go of the disks."), *item;

	require_late(a);
	if (list_volume_groups(a).nr)
		require_program(a, "vgchange");
	step_note(step, "By hand: stop the programs that use them.");
	for_each(item, a->blocks)
		if (field(item, "other"))
			step_note(step, "By hand: take %s down first, with all that is on it. %s",
				  text_of(item, "other"), "Bring it up at the end.");
	write_release(a, step, step_do, false);

	for_each(item, a->luns) {
		if (field(item, "map"))
			step_undo(step, WAIT " %s", quoted(text_of(item, "device")));
		else if (field(item, "wwid"))
			step_undo(step, WAIT " " STABLE_NAME "%s", quoted(text_of(item, "wwid")));
	}
	write_resume(a, step, step_undo);
}

void step_resume(struct adoption *a)
{
	json_object *step = add_step(a, "resume", "Use the disks again."), *block;
	struct words dirs = list_mounts(a, false);

	for (size_t i = 0; i < dirs.nr; i++)
		if (!can_remount(a, dirs.word[i]))
			step_note(step, "By hand: mount %s, which fstab alone cannot.",
				  dirs.word[i]);
	step_note(step, "Then ibmpath doctor and ibmpath exercise show what they can survive.");
	for_each(block, a->blocks)
		if (flag_of(block, "has_volumes") && field(block, "stable") &&
		    !(a->on_top && *block_uuid(text_of(block, "name"))))
			lvm_admit(a, step, block);
	write_resume(a, step, step_do);
	write_release(a, step, step_undo, true);
}
