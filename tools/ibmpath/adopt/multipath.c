// SPDX-License-Identifier: GPL-2.0-only
/* adopt: whether dm-multipath stays on top of the disks. */
#include <limits.h>
#include <unistd.h>

#include "adopt.h"

#define WWIDS_FILE	"/etc/multipath/wwids"

/* For how many seconds the LUN's map queues with no path. LONG_MAX is forever. */
long map_queue_seconds(struct adoption *a, const struct lun *lun)
{
	static const char *maps;
	long seconds;

	maps = maps ?: multipathd_maps();
	seconds = multipathd_queue_seconds(maps, lun->block);
	if (seconds < 0)
		obstacle(a, "multipathd does not answer for %s; start it", lun->device);
	return seconds;
}

static const char *wwids_file(void)
{
	return multipath_setting("wwids_file") ?: WWIDS_FILE;
}

static bool is_claimed(const char *wwid)
{
	const char *entry = format("/%s/", wwid);

	for_each_word(line, file_lines(wwids_file()))
		if (starts_with(line, entry))
			return true;
	return false;
}

static void change_claim(struct adoption *a, struct step *step, const struct lun *lun)
{
	bool wanted = a->on_top && lun->map;

	if (!lun->wwid || is_claimed(lun->wwid) == wanted)
		return;
	if (!wanted)
		step_note(step, "LVM ignores a disk that %s lists. %s", wwids_file(),
			  "An initramfs may have a copy: rebuild that.");
	require_program(a, "multipath");
	require_writable(a, wwids_file());
	step_do(step, "multipath %s %s", wanted ? "-a" : "-w", quoted(lun->wwid));
	step_undo(step, "multipath %s %s", wanted ? "-w" : "-a", quoted(lun->wwid));
}

static void note_map(struct adoption *a, struct step *step, const struct lun *lun)
{
	if (!a->on_top)
		step_note(step, "%s becomes " STABLE_NAME "%s.", lun->device, lun->wwid ?: "?");
	else if (map_queue_seconds(a, lun) != LONG_MAX)
		step_note(step, "%s keeps its own limit on queueing. %s", lun->device,
			  "For it to wait as long as ib_mpath does, give it no_path_retry queue.");
}

void step_multipathd(struct adoption *a)
{
	struct step *step = add_step(a, "multipathd",
				     a->on_top ? "Keep multipathd on top." :
						 "Keep multipathd off the disks.");
	bool mapped = false;

	if (a->on_top != !access(ON_TOP_FILE, F_OK)) {
		step_note(step, "This choice holds for every disk of ib_mpath on the host.");
		step_do(step, "%s " ON_TOP_FILE,
			a->on_top ? "mkdir -p /etc/ibmpath\ntouch" : "rm -f");
		/* A target that was adopted since relies on it. */
		step_undo(step, HAS_SECTION " ||\n\t%s " ON_TOP_FILE,
			  a->on_top ? "rm -f" : "touch");
	}
	for_each(lun, a->luns) {
		mapped |= !!lun->map;
		if (lun->map)
			note_map(a, step, lun);
		change_claim(a, step, lun);
	}
	if (!mapped)
		return;
	if (!a->on_top)
		step_note(step, "To keep the names, run ibmpath adopt --multipathd on-top.");
	require_back(a, "multipathd show daemon >/dev/null", "multipathd does not answer.");
	step_do(step, "multipathd reconfigure");
}
