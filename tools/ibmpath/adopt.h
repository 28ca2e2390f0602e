/* SPDX-License-Identifier: GPL-2.0-only */
/* ibmpath adopt: the steps from stock sessions to groups, each with its undoing. */
#ifndef ADOPT_H
#define ADOPT_H

#include "autostart.h"
#include "busy.h"
#include "mounts.h"

#define ON_TOP_FILE	"/etc/ibmpath/multipathd-on-top"
#define STABLE_NAME	"/dev/disk/by-id/scsi-"
#define WAIT		"udevadm wait --timeout=120"
#define SED		"sed -i --follow-symlinks"
#define HAS_SECTION	"grep -qs '^[[:blank:]]*\\[' " BOOT_FILE

struct adoption {
	json_object *groups;		/* protocol, name, targets, and the lines of a section */
	json_object *sessions;		/* these two as gather_stock() has them */
	json_object *luns;
	json_object *blocks;		/* the LUNs' block devices, and all above them */
	json_object *steps;
	json_object *obstacles;
	json_object *checks;		/* commands that come before any change */
	json_object *checks_back;
	const char *ports;
	bool on_top;
};

/* step.c */
json_object *add_step(struct adoption *a, const char *id, const char *title);
[[gnu::format(printf, 2, 3)]] void step_note(json_object *step, const char *fmt, ...);
[[gnu::format(printf, 2, 3)]] void step_do(json_object *step, const char *fmt, ...);
[[gnu::format(printf, 2, 3)]] void step_undo(json_object *step, const char *fmt, ...);
char *or_stop(const char *test, const char *message);
void require(struct adoption *a, const char *test, const char *message);
void require_back(struct adoption *a, const char *test, const char *message);
void require_both(struct adoption *a, const char *test, const char *message);
void require_program(struct adoption *a, const char *name);
void require_writable(struct adoption *a, const char *path);
void place_checks(struct adoption *a);
void render_steps(json_object *steps, bool back);

/* text.c */
struct words file_lines(const char *path);
bool is_among(struct words words, const char *word);
const char *quoted(const char *text);
char *sed_script(const char *from, const char *to);
char *fstab_rewrite(const char *line, const char *source);

/* adopt_groups.c */
void choose_groups(struct adoption *a, const struct words *names);
void step_trial(struct adoption *a);
void step_configure(struct adoption *a);
void step_start(struct adoption *a);

/* adopt_stock.c */
bool lacks_address(json_object *session);
void step_autostart(struct adoption *a);
void require_logged_out(const struct adoption *a, json_object *step);
void step_log_out(struct adoption *a);

/* adopt_multipath.c */
long map_patience(struct adoption *a, json_object *lun);
void step_multipathd(struct adoption *a);

/* adopt_lvm.c */
struct words lvm_volumes(const char *vg);
void lvm_admit(struct adoption *a, json_object *step, json_object *block);

/* adopt_check.c: exits, saying why, unless the disks will be free. */
int adopt_check(const struct words *operands);

/* adopt_users.c */
void list_blocks(struct adoption *a);
void step_release(struct adoption *a);
void step_resume(struct adoption *a);

/* adopt_fstab.c */
struct words list_mounts(const struct adoption *a, bool by_hand_too);
bool can_remount(const struct adoption *a, const char *dir);
void require_late(struct adoption *a);
void step_fstab(struct adoption *a);

#endif /* ADOPT_H */
