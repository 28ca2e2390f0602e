// SPDX-License-Identifier: GPL-2.0-only
/* adopt: what stands on the disks, and must let go of them and find them again. */
#include "adopt.h"

#define MAX_DEPTH	16

/* The script knows partitions and LVM. Anything else is the admin's, with all above it. */
static void add_block(struct adoption *a, const struct lun *lun, const char *name, int depth,
		      bool by_hand)
{
	const char *vg = block_volume_group(name), *part = block_partition(name);
	struct words above = blocks_above(name), volumes = {};
	struct block block = { .name = name, .partition = part };

	if (depth > MAX_DEPTH || find_by(a->blocks, name, name))
		return;
	block.of_lun = !depth || (depth == 1 && part);
	if (block.of_lun) {
		if (lun->wwid)
			block.stable = format(STABLE_NAME "%s%s%s", lun->wwid, part ? "-part" : "",
					      part ?: "");
	} else if (vg && !by_hand) {
		block.vg = vg;
		volumes = lvm_volumes(vg);
	} else if (!part && !by_hand) {
		block.other = block_map_name(name) ?: name;
		by_hand = true;
	}
	block.by_hand = by_hand;
	for_each_word(upper, above)
		block.has_volumes |= !!block_volume_group(upper);
	*append(a->blocks) = block;

	for_each_word(upper, above)
		add_block(a, lun, upper, depth + 1, by_hand);
	/* vgchange takes the whole group, also what it has on other disks. */
	for_each_word(volume, volumes)
		add_block(a, lun, volume, depth, by_hand);
}

void list_blocks(struct adoption *a)
{
	for_each(lun, a->luns) {
		add_block(a, lun, lun->block, 0, false);
		for_each(path, lun->paths)
			add_block(a, lun, basename(path->disk), 0, false);
	}
}

/* On the way back, only what the script itself has mounted is known to be there. */
static struct words mounts_to_release(const struct adoption *a, bool back)
{
	struct words dirs = {};

	for_each_word(each, list_mounts(a, false))
		if (!back || can_remount(a, each))
			add_word(&dirs, each);
	return dirs;
}

static struct words list_volume_groups(const struct adoption *a)
{
	struct words vgs = {};

	for_each(block, a->blocks)
		if (block->vg)
			add_once(&vgs, block->vg);
	return vgs;
}

/* What the LUN is called before the move, or after it. NULL if that is not known. */
static const char *lun_name(const struct adoption *a, const struct lun *lun, bool moved)
{
	if (!moved || (a->on_top && lun->map))
		return lun->device;
	return lun->wwid ? format(STABLE_NAME "%s", lun->wwid) : NULL;
}

/* The way back must also work where ib_mpath has brought no disk. */
static void write_check(const struct adoption *a, struct words *script, bool back)
{
	const char *disks = "", *rest = "";

	for_each(lun, a->luns)
		if (lun_name(a, lun, back))
			disks = format("%s \\\n\t%s", disks, quoted(lun_name(a, lun, back)));
	for_each_word(dir, mounts_to_release(a, back))
		rest = format("%s \\\n\t%s", rest, quoted(format("mount=%s", dir)));
	for_each_word(vg, list_volume_groups(a))
		rest = format("%s \\\n\t%s", rest, quoted(format("vg=%s", vg)));
	if (!*disks)
		return;
	if (back)
		emit(script, "disks=$(realpath -eq%s) || true\n%s%s", disks,
		     "test -z \"$disks\" || ibmpath adopt --check $disks", rest);
	else
		emit(script, "ibmpath adopt --check%s%s", disks, rest);
}

/* systemd may have been quicker with a mount. */
static struct words resume_commands(const struct adoption *a)
{
	struct words commands = {};

	add_word(&commands, "udevadm settle");
	for_each_word(vg, list_volume_groups(a))
		add_word(&commands, format("vgchange -ay %s", quoted(vg)));
	for_each_word(dir, mounts_to_release(a, true))
		add_once(&commands, format("mountpoint -q %s || mount %s || mountpoint -q %s",
					   quoted(dir), quoted(dir), quoted(dir)));
	return commands;
}

/* The check cannot see every user, such as an NFS export, so a failure puts all back. */
static void write_release(const struct adoption *a, struct words *script, bool back)
{
	struct words dirs = mounts_to_release(a, back), vgs = list_volume_groups(a);
	const char *body = "";

	write_check(a, script, back);
	if (!dirs.nr && !vgs.nr)
		return;
	for_each_word(command, resume_commands(a))
		body = format("%s\t%s\n", body, command);
	emit(script, "put_back() {\n\tset +e\n%s}\ntrap put_back EXIT", body);
	for (size_t i = dirs.nr; i--;)
		emit(script, "! mountpoint -q %s || umount %s", quoted(dirs.word[i]),
		     quoted(dirs.word[i]));
	for (size_t i = vgs.nr; i--;)
		emit(script, "%svgchange -an %s",
		     back ? format("! vgs %s >/dev/null || ", quoted(vgs.word[i])) : "",
		     quoted(vgs.word[i]));
	emit(script, "trap - EXIT");
}

void step_release(struct adoption *a)
{
	struct step *step = add_step(a, "release", "Let go of the disks.");

	require_late(a);
	if (list_volume_groups(a).nr)
		require_program(a, "vgchange");
	step_note(step, "By hand: stop the programs that use them.");
	for_each(block, a->blocks)
		if (block->other)
			step_note(step, "By hand: take %s down first, with all that is on it. %s",
				  block->other, "Bring it up at the end.");
	write_release(a, &step->commands, false);

	for_each(lun, a->luns) {
		if (lun->map)
			step_undo(step, WAIT " %s", quoted(lun->device));
		else if (lun->wwid)
			step_undo(step, WAIT " " STABLE_NAME "%s", quoted(lun->wwid));
	}
	add_words(&step->undo, resume_commands(a));
}

void step_resume(struct adoption *a)
{
	struct step *step = add_step(a, "resume", "Use the disks again.");

	for_each_word(dir, list_mounts(a, false))
		if (!can_remount(a, dir))
			step_note(step, "By hand: mount %s, which fstab alone cannot.", dir);
	step_note(step, "Then ibmpath doctor and ibmpath exercise show what they can survive.");
	for_each(block, a->blocks)
		if (block->has_volumes && block->stable && !(a->on_top && *block_uuid(block->name)))
			lvm_admit(a, step, block);
	add_words(&step->commands, resume_commands(a));
	write_release(a, &step->undo, true);
}
