/* SPDX-License-Identifier: GPL-2.0-only */
/* Our own files of lines, and the settings that we take from open-iscsi's. */
#ifndef CONF_H
#define CONF_H

#include <stdbool.h>
#include <stdio.h>

#define CONF_MAX_LINE	2047	/* bytes, without the line's end */
#define CONF_MAX_VALUE	255

#define BOM	"\xef\xbb\xbf"
#define SPACES	" \t\r\v\f"

/* The keys that matter here. Others are passed over. */
enum conf_key {
	CONF_INITIATOR_NAME,
	CONF_TARGET,
	CONF_ADDRESS,
	CONF_PORT,
	CONF_STARTUP,
	CONF_CONN_STARTUP,
	CONF_TRANSPORT,
	CONF_IFACE,
	CONF_IFACE_INITIATOR,
	CONF_IFACE_ADDRESS,
	CONF_IFACE_NETDEV,
	CONF_IFACE_HWADDRESS,
	CONF_AUTHMETHOD,
	CONF_USERNAME,
	CONF_PASSWORD,
	CONF_USERNAME_IN,
	CONF_PASSWORD_IN,
	CONF_CHAP_ALGS,
	CONF_TIMEOUT,
	CONF_KEYS
};

struct conf {
	const char *path;
	char value[CONF_KEYS][CONF_MAX_VALUE + 1];	/* empty if it is absent or <empty> */
	unsigned int line[CONF_KEYS];			/* 0 if it is absent */
};

/* It quotes no value from a file that might hold a secret. */
struct conf_error {
	unsigned int line;
	char text[128];
};

#define conf_refuse(error, ...) \
	(snprintf((error)->text, sizeof((error)->text), __VA_ARGS__), false)

extern const char *const conf_names[CONF_KEYS];

typedef bool conf_line_parser(char *line, void *data, struct conf_error *error);

bool conf_read_lines(FILE *file, conf_line_parser *parse, void *data, struct conf_error *error);
bool conf_parse(FILE *file, struct conf *conf, struct conf_error *error);
char *conf_place(const struct conf *conf, enum conf_key key);
void complain_once(const char *text);

#endif /* CONF_H */
