/* SPDX-License-Identifier: GPL-2.0-only */
/* What the modules show in sysfs. Words of theirs stay strings, since more may come. */
#ifndef STATUS_H
#define STATUS_H

#include "../util/address.h"
#include "../util/args.h"

#include <rdma/ib_mpath_settings.h>

#define CLASS_DIR "/sys/class/ib_mpath"
#define HOLDS_DIR CLASS_DIR "/holds"
#define ALL_GROUPS "group[0-9]*"
#define ADAPTERS_FILE "/var/lib/ibmpath/adapters"
#define MAX_SYSFS_WRITE 4095
#define MAX_NAME	223	/* of a target, an initiator or a group */

struct path_hop {
	const char *guid;
	long in, out;
	const char *description;
	const char *label;		/* from the node-name map, or else the description */
};

DEFINE_VECTOR_TYPE(path_hops, struct path_hop);

struct path {
	bool exists;
	const char *port;
	const char *endpoint;
	const char *source;		/* NULL unless it is by IP */
	const char *health;
	long slid, dlid;
	bool traced;
	long age_ms;			/* -1 unless the kernel has traced it */
	struct path_hops there, back;
	struct words switches;		/* their GUIDs, once each */
};

struct lane {
	const char *id;
	const char *state;
	const char *apm;
	int64_t migrations, bytes;
	long weight;
	struct path primary, alternate;
	int64_t rate;			/* bytes a second, for --watch; otherwise -1 */
};

struct note {
	const char *code;
	const char *cause;		/* these two may be NULL */
	const char *subject;
	const char *reason;
	const char *remedy;
};

struct conflict {
	long lun;
	const char *kind;
	const char *other;		/* may be NULL */
	const char *reason;
	const char *remedy;
};

struct single_point {
	const char *kind;
	const char *guid;
	long port;
	const char *description, *label;
	const char *remedy;
};

struct registration {
	long lun;
	const char *key;
};

/* What it lacks is NULL. */
struct group_endpoint {
	const char *dest, *src;
	const char *target, *initiator;
};

DEFINE_VECTOR_TYPE(notes, struct note);
DEFINE_VECTOR_TYPE(conflicts, struct conflict);

struct group {
	const char *id;
	const char *name;
	const char *protocol;
	const char *redundancy;
	const char *fence_proof;
	const char *dropin;		/* the tool that drives it, or NULL */
	bool readonly, scanning, settled;
	struct words disks;
	struct conflicts conflicts;
	struct notes notes;
	struct notes losses;		/* what it has had, and lacks now */
	struct values counters, settings;
	DECLARE_VECTOR(registrations, struct registration);
	DECLARE_VECTOR(endpoints, struct group_endpoint);
	DECLARE_VECTOR(single_points, struct single_point);
	DECLARE_VECTOR(lanes, struct lane);
};

struct drain {
	const char *name;
	const char *description, *label;
};

struct hold {
	const char *wwid;
	long open, lasting, seconds;
};

DEFINE_VECTOR_TYPE(groups, struct group);
DEFINE_VECTOR_TYPE(holds, struct hold);

struct status {
	struct groups groups;
	DECLARE_VECTOR(drains, struct drain);
	struct holds holds;
	bool groups_only;
	DECLARE_VECTOR(memory, void *);		/* all that the above point to */
};

/* The commands. */
int status_command(const struct arguments *args);
int watch_status(const struct arguments *args);
int graph_command(const struct arguments *args);
int holds_command(const struct arguments *args);

/* adapter.c: from one name of a local adapter or port to another. */
const char *persistent_name(const char *port);
const char *current_name(const char *port);
const char *recorded_name(const char *port);
const char *record_name(const char *port);
bool is_local_port(const char *name);
void check_port_list(const char *ports);
bool port_is_among(const char *port, const char *ports);

/* conflict.c */
void explain_conflict(struct conflict *conflict, const char *id);
bool conflict_is_of_volumes(const struct conflict *conflict);
bool conflict_is_diskless(const struct conflict *conflict);
bool fails_start(const struct conflict *conflict);
void render_conflicts(struct conflicts conflicts);
void complain_of_conflicts(struct conflicts conflicts);

/* gather.c: the first five exit without the modules. */
struct status *gather_status(void);
struct status *gather_status_of(const char *pattern);
struct status *gather_groups(const char *pattern);
struct groups gather_outlines(void);
struct group *gather_group(const char *id);
struct status *gather_if_loaded(void);
struct status *gather_holds(void);
void status_free(struct status *status);

/* group.c */
struct group *find_group(const char *name);
struct words disks_not_named(const struct group *group, const char *name);
[[gnu::noreturn]] void die_unknown_name(const char *name, struct words disks);
struct group *group_named(struct groups groups, const char *protocol, const char *name);
const char *group_pattern(const struct words *names);
struct status *gather_named(const struct words *names);
bool is_group_id(const char *name);
const char *group_setting(const struct group *group, const char *name);
bool group_is_called(const struct group *group, const char *name);
bool group_has_target(const struct group *group, const char *target);
bool group_has_lane(const struct group *group, const struct address *dest, const char *state);
const struct note *group_trouble(const struct group *group, const struct address *dest);
const struct note *group_note(const struct group *group, const char *code,
			      const struct address *dest);
bool note_is_about(const struct note *note, const struct address *dest);
bool path_is_symmetric(const struct path *path);

/* health.c */
enum level { LEVEL_STOPPED, LEVEL_NONE, LEVEL_UNVERIFIED, LEVEL_PARTIAL, LEVEL_FULL, LEVELS };
enum note_class { NOTE_FACT, NOTE_PASSING, NOTE_TROUBLE };

extern const char *const level_names[LEVELS];

enum level level_named(const char *name);
enum note_class class_of(const struct note *note);
const struct note *first_failure(const struct group *group, bool unused);
bool lacks_disks(const struct group *group);

/* holds.c */
void render_holds(struct holds holds);
bool complain_of_holds(const struct words *wwids, const char *complaint);

/* names.c: the node-name map; NULL is the system's. */
void names_load(const char *path);
const char *label_for(const char *guid, const char *description);
char *with_labels(const char *text, struct values *switches);

/* remedy.c: what to do about a note, or a kind of single point. The cause may be NULL. */
const char *remedy_for(const char *code, const char *cause);

/* render.c: for a person. */
void render_path(const char *role, const struct path *path);
void render_drains(const struct status *status);
void render_heading(const struct group *group);
void render_first_steps(void);
void advise_notes(const struct group *group);

/* serialize.c: for --json. Each adds its keys to an object. */
struct json_object;
void route_to_json(struct json_object *object, const struct path *path);
void path_to_json(struct json_object *object, const struct path *path);
void paths_to_json(struct json_object *object, const struct lane *lane);
void note_to_json(struct json_object *object, const struct note *note);
void conflict_to_json(struct json_object *object, const struct conflict *conflict);
void point_to_json(struct json_object *object, const struct single_point *point);
void drain_to_json(struct json_object *object, const struct drain *drain);
void hold_to_json(struct json_object *object, const struct hold *hold);
struct json_object *values_json(struct values values);
void print_status_json(const struct status *status);
struct json_object *status_json(const struct status *status);

/* settings.c: both return NULL if there is no such setting. */
const struct ib_mpath_tunable *setting_at(size_t i);
const struct ib_mpath_tunable *setting_named(const char *name);

/* summary.c */
enum tone redundancy_tone(const struct group *group);
struct words summary_lines(const struct status *status);

/* sysfs.c: the files in a directory of CLASS_DIR. */
void need_modules(void);
char *sysfs_read(const char *dir, const char *name);
struct words sysfs_disk_luns(const char *id);
int sysfs_write(const char *dir, const char *name, const char *text);
int sysfs_delete(const char *id, bool force);
void sysfs_need(const char *dir, const char *name);
char *sysfs_refusal(const char *dir, int err);

#endif /* STATUS_H */
