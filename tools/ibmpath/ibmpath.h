/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBMPATH_H
#define IBMPATH_H

#include <json-c/json.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define CLASS_DIR "/sys/class/ib_mpath"
#define HOLDS_DIR CLASS_DIR "/holds"
#define MAX_SYSFS_WRITE 4095
#define MAX_NAME	223	/* of a target, an initiator or a group */

#define EXIT_TROUBLE	1
#define EXIT_USAGE	2
#define EXIT_UNKNOWN	3	/* of a monitoring plugin */
#define EXIT_UNMADE	4	/* of start and check: a part is missing, and the rest stands */

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))

struct words {
	const char **word;
	size_t nr;
};

/* The command line, after the command's name. */
struct arguments {
	struct words operands;
	struct words portals;
	const char *group;
	const char *initiator;
	const char *credentials;
	const char *timeout;
	const char *interval;
	const char *name_map;
	const char *rules;
	const char *ports;
	const char *multipathd;
	bool readonly;
	bool no_wait;
	bool check;
	bool force;
	bool json;
	bool undo;
	bool wait;
	bool watch;
	bool partial;			/* start's: go on without a portal that cannot be used */
};

/* The commands. Each returns its exit status. */
int discover_command(const struct arguments *args);
int connect_command(const struct arguments *args);
int disconnect_command(const struct arguments *args);
int set_command(const struct arguments *args);
int graph_command(const struct arguments *args);
int metrics_command(const struct arguments *args);
int holds_command(const struct arguments *args);
int watch_status(const struct arguments *args);
int doctor_command(const struct arguments *args);
int adopt_command(const struct arguments *args);
int vacancy_command(const struct arguments *args);
int exercise_command(const struct arguments *args);
int drain_command(const struct arguments *args);
int undrain_command(const struct arguments *args);
int check_command(const struct arguments *args);
int start_command(const struct arguments *args);
int stop_command(const struct arguments *args);
int prepare_shutdown_command(const struct arguments *args);
int modules_command(const struct arguments *args);

/* adapter.c: from one name of a local adapter or port to another. */
const char *lasting_name(const char *port);
const char *present_name(const char *port);
const char *recalled_name(const char *port);
const char *keep_name(const char *port);

/* busy.c: how the disk, or some disk of the group, is in use, or NULL. */
char *disk_use(const char *disk);
char *group_use(json_object *group);
struct words block_holders(const char *name);

/* conflict.c: a group's conflicts. */
void explain_conflict(json_object *conflict, const char *id);
bool conflict_is_of_volumes(json_object *conflict);
void render_conflicts(json_object *conflicts);
void complain_of_conflicts(json_object *conflicts);

/* gather.c: the status, as --json prints it. The first two exit without the modules. */
json_object *gather_status(void);
json_object *gather_groups(const char *pattern);
json_object *gather_if_loaded(void);
json_object *gather_holds(void);
extern const char *const setting_names[];

/* group.c: questions about a status. */
struct address;
json_object *find_group(const char *name);
bool group_is_called(json_object *group, const char *name);
bool group_has_target(json_object *group, const char *target);
bool group_has_lane(json_object *group, const struct address *dest, const char *state);
json_object *group_trouble(json_object *group, const struct address *dest);
json_object *group_note(json_object *group, const char *code, const struct address *dest);
bool note_is_about(json_object *note, const struct address *dest);
bool note_is_refusal(json_object *note);
bool returns_the_same_way(json_object *path);

/* holds.c */
json_object *holds_on(const struct words *wwids);
void render_holds(json_object *holds);
void advise_holds(json_object *holds);

/* json.c */
json_object *add(json_object *object, const char *key, json_object *value);
void add_text(json_object *object, const char *key, const char *text);
void add_flag(json_object *object, const char *key, bool flag);
void add_integer(json_object *object, const char *key, int64_t number);
json_object *append_object(json_object *array);
void append_text(json_object *array, const char *text);
void append_once(json_object *array, const char *text);
json_object *find_item(json_object *array, const char *key, const char *text);
uint64_t guid_of(json_object *object, const char *key);
char *joined(json_object *array, const char *separator);

/* lookup.c: the name that a drain has in sysfs. Exits if there is no such thing. */
const char *drain_name(const char *text);

/* names.c: the node-name map; NULL is the system's. */
void names_load(const char *path);
const char *label_for(const char *guid, const char *description);
void add_description(json_object *object, const char *guid, const char *description);

/* remedy.c: what to do about a note of the kernel's, or a single point of failure. */
const char *remedy_for(const char *code, const char *reason);

/* render.c: a status, for a person or for a program. */
void render_status(json_object *status);
void render_path(const char *role, json_object *path);
void advise_notes(json_object *group);
void render_drains(json_object *status);
void render_heading(json_object *group);
void render_json(json_object *status);
void put_quoted(const char *text);
void put_wrapped(const char *margin, const char *text);

/* saved.c: what follows the word on its line, or NULL. */
const char *saved_other_name(const char *path, const char *word);

/* stock.c: the sessions and LUNs of ib_srp and ib_iser. */
json_object *gather_stock(void);

/* sysfs.c: files in general, local ports, and the files in a directory of CLASS_DIR. */
struct words find_files(const char *pattern);
char *read_line(const char *path);
bool is_local_port(const char *name);
void check_port_list(const char *ports);
bool port_is_among(const char *port, const char *ports);
void need_modules(void);
char *sysfs_read(const char *dir, const char *name);
int sysfs_write(const char *dir, const char *name, const char *text);
int sysfs_delete(const char *id, bool force);
void sysfs_need(const char *dir, const char *name);
char *sysfs_refusal(const char *dir, int err);

/* util.c: messages go to standard error, with whatever is not printable as \xNN. */
[[gnu::format(printf, 1, 2)]] void complain(const char *fmt, ...);
[[gnu::format(printf, 1, 2)]] void advise(const char *fmt, ...);
[[gnu::format(printf, 1, 2)]] char *format(const char *fmt, ...);
char *join_sentences(const char *const *sentence);
void *grow(void *array, size_t nr, size_t size);
void *zeroed(size_t size);
void add_word(struct words *words, const char *word);
bool is_plain(const char *text, size_t max);
bool parse_number(const char *text, long min, long max, long *number);
bool parse_hex(const char *text, size_t digits, uint64_t *number);
bool parse_gid(const char *text, uint64_t *prefix, uint64_t *guid);
bool has_key(const char *option, const char *key);
char *guid_text(uint64_t guid);
char *printable(const char *bytes, size_t len);
long now_ms(void);

#define sentences(...) join_sentences((const char *[]){ __VA_ARGS__, NULL })

/* A command whose exit status is a verdict has one for all failures of its own. */
extern int failure_status;

#define die(...)	(complain(__VA_ARGS__), exit(failure_status ?: EXIT_TROUBLE))
#define die_usage(...)	(complain(__VA_ARGS__), exit(failure_status ?: EXIT_USAGE))

static inline json_object *field(json_object *object, const char *key)
{
	return json_object_object_get(object, key);
}

static inline const char *text_of(json_object *object, const char *key)
{
	return json_object_get_string(field(object, key)) ?: "?";
}

static inline bool text_is(json_object *object, const char *key, const char *text)
{
	return !strcmp(text_of(object, key), text);
}

static inline double number_of(json_object *object, const char *key)
{
	return json_object_get_double(field(object, key));
}

static inline bool flag_of(json_object *object, const char *key)
{
	return json_object_get_boolean(field(object, key));
}

static inline size_t length(json_object *array)
{
	return array ? json_object_array_length(array) : 0;
}

static inline json_object *at(json_object *array, size_t i)
{
	return i < length(array) ? json_object_array_get_idx(array, i) : NULL;
}

#define for_each(item, array) \
	for (size_t _i = 0; ((item) = at(array, _i)); _i++)

#endif /* IBMPATH_H */
