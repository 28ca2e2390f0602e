/* SPDX-License-Identifier: GPL-2.0-only */
/* Messages, vectors, text and small files. */
#ifndef UTIL_H
#define UTIL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define EXIT_TROUBLE	1
#define EXIT_USAGE	2
#define EXIT_UNKNOWN	3	/* of a monitoring plugin */
#define EXIT_UNMADE	4	/* of start and check: a part is missing, and the rest stands */

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))

#define DECLARE_VECTOR(name, type)	struct { typeof(type) *item; size_t nr; } name
#define DEFINE_VECTOR_TYPE(name, type)	struct name { typeof(type) *item; size_t nr; }

/* The inner loop declares each, for one turn. A break leaves _in set, which ends the others. */
#define one_turn(each, value)	for (__auto_type each = (_in = true, value); _in; _in = false)
#define all_turns(each, list, value) \
	for (__auto_type _v = (list); !_in && _v.nr--;) \
		one_turn(each, value)
#define iterate(each, list, value) \
	for (bool _in = false, _once = true; _once; _once = false) \
		all_turns(each, list, value)

/* Declares each, a pointer to the item. The loop must not append to its own vector. */
#define for_each(each, vector) iterate(each, vector, _v.item++)

/* For how many items, each in turn, the test holds. */
#define count_if(each, vector, test) ({	\
	size_t _nr = 0;			\
	for_each(each, vector)		\
		_nr += !!(test);	\
	_nr;				\
})

/* Returns a new, zeroed item. The others may move. */
#define append(vector) ({						\
	__auto_type _a = &(vector);					\
	_a->item = grow(_a->item, _a->nr, sizeof(*_a->item));		\
	memset(&_a->item[_a->nr], 0, sizeof(*_a->item));		\
	&_a->item[_a->nr++];						\
})

/* The first item whose member is that string, or NULL. */
#define find_by(vector, member, text) ({					\
	__auto_type _f = (vector);						\
	(typeof(_f.item))find_text(_f.item, _f.nr, sizeof(*_f.item),		\
				   offsetof(typeof(*_f.item), member), text);	\
})

struct words {
	const char **word;
	size_t nr;
};

#define for_each_word(each, words) iterate(each, words, *_v.word++)

struct value {
	const char *name;
	const char *text;
};

DEFINE_VECTOR_TYPE(values, struct value);

/* util.c: messages go to standard error, with whatever is not printable as \xNN. */
void say(const char *prefix, char *text);
[[gnu::format(printf, 1, 2)]] char *format(const char *fmt, ...);
void complain_once(const char *text);
void *grow(void *array, size_t nr, size_t size);
void *zeroed(size_t size);
void *find_text(const void *items, size_t nr, size_t size, size_t offset, const char *text);
void add_word(struct words *words, const char *word);
void add_once(struct words *words, const char *word);
void add_words(struct words *words, struct words more);
bool is_among(struct words words, const char *word);
char *joined(struct words words, const char *separator);
bool streq(const char *a, const char *b);
bool starts_with(const char *text, const char *start);
char *text_before(const char *text, const char *ends);
const char *text_after(const char *text, char separator);
bool is_plain(const char *text, size_t max);
bool parse_number(const char *text, long min, long max, long *number);
bool parse_hex(const char *text, size_t digits, uint64_t *number);
bool parse_gid(const char *text, uint64_t *prefix, uint64_t *guid);
bool has_key(const char *option, const char *key);
char *guid_text(uint64_t guid);
char *printable(const char *bytes, size_t len);
long now_ms(void);

#define WORDS(...)	((const char *[]){ __VA_ARGS__ })
#define sentences(...) \
	joined((struct words){ WORDS(__VA_ARGS__), ARRAY_SIZE(WORDS(__VA_ARGS__)) }, " ")

/* A command whose exit status is a verdict has one for all failures of its own. */
extern int failure_status;

/* advise() adds a line to the last complaint. */
#define complain(...)	say("ibmpath: ", format(__VA_ARGS__))
#define advise(...)	say("  ", format(__VA_ARGS__))
#define die(...)	(complain(__VA_ARGS__), exit(failure_status ?: EXIT_TROUBLE))
#define die_usage(...)	(complain(__VA_ARGS__), exit(failure_status ?: EXIT_USAGE))

/* text.c */
const char *quoted(const char *text);
char *sed_script(const char *from, const char *to);
void put_quoted(const char *text);
void put_wrapped(const char *margin, const char *text);

/* terminal.c */
enum tone { TONE_GOOD, TONE_WARNING, TONE_BAD, TONE_HEADING };

const char *toned(enum tone tone, const char *text);
[[gnu::format(printf, 2, 3)]] void waiting_for(long since_ms, const char *fmt, ...);

/* files.c */
struct words find_files(const char *pattern);
struct words find_names(const char *pattern);
char *read_line(const char *path);
struct words file_lines(const char *path);
struct words lines_if_any(const char *path);

/* program.c */
int program_run(const char *const *argv, char **output);
#define program(output, ...) program_run((const char *[]){ __VA_ARGS__, NULL }, output)

/* statefile.c: files with a word on each line, and after a blank perhaps another name for it. */
bool statefile_read(const char *path, struct values *lines);
bool statefile_change(const char *path, const char *line, bool present);
const char *statefile_alias(const char *path, const char *word);

#endif /* UTIL_H */
