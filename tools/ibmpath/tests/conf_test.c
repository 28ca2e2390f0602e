// SPDX-License-Identifier: GPL-2.0-only
/* Properties of the parser of our own file of credentials. */
#include "../iscsi/iscsi.h"
#include "test.h"

/* Every value begins with this, so that a message which quotes one is caught. */
#define MARK		"S3C"
#define MAX_LINES	24

struct sample {
	char text[(MAX_LINES + 2) * (CONF_MAX_LINE + 64)];
	size_t len;
	unsigned int lines;
	struct conf meant;
};

static void put_bytes(struct sample *s, const char *bytes, size_t len)
{
	check(s->len + len <= sizeof(s->text));
	memcpy(s->text + s->len, bytes, len);
	s->len += len;
}

static void put(struct sample *s, const char *text)
{
	put_bytes(s, text, strlen(text));
}

static void put_blanks(struct sample *s)
{
	for (int n = below(3); n; n--)
		put(s, below(2) ? " " : "\t");
}

static void end_line(struct sample *s)
{
	put(s, below(2) ? "\n" : "\r\n");
	s->lines++;
}

/* Any bytes that a line can hold, with no blank at the end. */
static const char *random_value(size_t len)
{
	static char value[CONF_MAX_LINE + 1];

	memcpy(value, MARK, strlen(MARK));
	for (size_t i = strlen(MARK); i < len; i++) {
		do
			value[i] = below(4) ? (char)(1 + below(255)) : "#= \t\"\\,"[below(7)];
		while (strchr(i == len - 1 ? "\r\n \t" : "\r\n", value[i]));
	}
	value[len] = '\0';
	return value;
}

static void put_setting(struct sample *s, const char *key, const char *suffix, const char *value)
{
	put_blanks(s);
	put(s, key);
	put(s, suffix);
	put_blanks(s);
	put(s, "=");
	put_blanks(s);
	put(s, *value || below(2) ? value : "<empty>");
	put_blanks(s);
	end_line(s);
}

/* A key that is there already is repeated with the same value. */
static void put_known(struct sample *s, enum conf_key key)
{
	size_t len = below(8) ? strlen(MARK) + below(20) : CONF_MAX_VALUE;

	if (!s->meant.line[key]) {
		s->meant.line[key] = s->lines + 1;
		if (below(6))
			memcpy(s->meant.value[key], random_value(len), len + 1);
	}
	put_setting(s, conf_names[key], "", s->meant.value[key]);
}

static void put_comment(struct sample *s, size_t len)
{
	put(s, "#");
	put(s, random_value(len - 1));
	end_line(s);
}

static void put_good_lines(struct sample *s)
{
	for (int n = below(MAX_LINES / 2); n; n--) {
		enum conf_key key = below(CONF_KEYS);

		switch (below(8)) {
		case 0:
			put_blanks(s);
			end_line(s);
			break;
		case 1:
			put_comment(s, s->lines && !below(8) ? CONF_MAX_LINE : 8);
			break;
		case 2:
			put(s, "#");
			put_setting(s, conf_names[key], "", random_value(8));
			break;
		case 3:
			put_setting(s, conf_names[key], "_length", random_value(4 + below(300)));
			break;
		default:
			put_known(s, key);
		}
	}
}

/* Returns what the message must hold. The bad line is the last. */
static const char *put_bad_line(struct sample *s)
{
	enum conf_key key = below(CONF_KEYS);

	switch (below(7)) {
	case 0:
		put_known(s, key);
		put_setting(s, conf_names[key], "", random_value(100));
		return "another value";
	case 1:
		put_setting(s, conf_names[key], "", random_value(CONF_MAX_VALUE + 1));
		return conf_names[key];
	case 2:
		put_comment(s, CONF_MAX_LINE + 1);
		return "line is longer";
	case 3:
		put_setting(s, "", "", random_value(8));
		return "KEY = VALUE";
	case 4:
		put(s, conf_names[key]);
		put(s, " " MARK);
		end_line(s);
		return "KEY = VALUE";
	case 5:
		put_bytes(s, "a\0=\0", 4);
		end_line(s);
		return "NUL";
	default:
		put(s, "# an old Mac's line\r");
		put_setting(s, conf_names[key], "", MARK);
		return "carriage return";
	}
}

static void begin(struct sample *s)
{
	s->len = 0;
	s->lines = 0;
	memset(&s->meant, 0, sizeof(s->meant));
	if (!below(4))
		put(s, "\xef\xbb\xbf");
	put_good_lines(s);
}

static bool parse(struct sample *s, struct conf *conf, struct conf_error *error)
{
	FILE *file = fmemopen(s->text, s->len, "r");
	bool parsed;

	check(file);
	parsed = conf_parse(file, conf, error);
	fclose(file);
	check(parsed || !strstr(error->text, MARK));
	return parsed;
}

static void good_files_read_back(struct sample *s)
{
	struct conf_error error;
	struct conf conf = {};

	begin(s);
	if (s->lines && below(2))
		s->len--;
	check(parse(s, &conf, &error));
	for (enum conf_key key = 0; key < CONF_KEYS; key++) {
		check(!strcmp(conf.value[key], s->meant.value[key]));
		check(conf.line[key] == s->meant.line[key]);
	}
}

static void a_bad_line_is_named(struct sample *s)
{
	struct conf_error error;
	struct conf conf = {};
	const char *message;
	unsigned int line;

	begin(s);
	message = put_bad_line(s);
	line = s->lines;
	put_good_lines(s);
	check(!parse(s, &conf, &error));
	check(error.line == line);
	check(strstr(error.text, message));
}

static void damage_invents_nothing(struct sample *s)
{
	struct conf_error error;
	struct conf conf = {};
	unsigned int lines = 1;

	begin(s);
	put_known(s, CONF_PASSWORD);
	for (int n = below(4); n; n--)
		s->text[below(s->len)] = below(2) ? (char)below(256) : "\n\r= #"[below(5)];
	s->len -= below(2) ? below(s->len) : 0;
	for (size_t i = 0; i < s->len; i++)
		lines += s->text[i] == '\n';

	if (!parse(s, &conf, &error)) {
		check(error.line >= 1 && error.line <= lines);
		return;
	}
	for (enum conf_key key = 0; key < CONF_KEYS; key++) {
		const char *value = conf.value[key];

		check(strnlen(value, CONF_MAX_VALUE + 1) <= CONF_MAX_VALUE);
		check(memmem(s->text, s->len, value, strlen(value)) && !strpbrk(value, "\r\n"));
		check(conf.line[key] <= lines && (conf.line[key] || !*value));
	}
}

void test_conf(void)
{
	static struct sample sample;

	good_files_read_back(&sample);
	a_bad_line_is_named(&sample);
	damage_invents_nothing(&sample);
}
