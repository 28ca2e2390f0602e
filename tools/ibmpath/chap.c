// SPDX-License-Identifier: GPL-2.0-only
/* A file's CHAP settings, as options for add_target. Messages here quote no value. */
#include <ctype.h>

#include "iser.h"

static const char *const digests[] = { "MD5", "SHA1", "SHA256", "SHA3-256" };

static bool has(const struct conf *conf, enum conf_key key)
{
	return *conf->value[key];
}

static void require(const struct conf *conf, enum conf_key key, enum conf_key needed)
{
	if (has(conf, key) && !has(conf, needed))
		die("%s needs %s", conf_place(conf, key), conf_names[needed]);
}

static void put_user(FILE *out, const char *prefix, const char *name, const char *secret)
{
	fprintf(out, ",%susername=", prefix);
	for (const unsigned char *c = (const void *)name; *c; c++)
		fprintf(out, isgraph(*c) && !strchr(",\\", *c) ? "%c" : "\\x%02x", *c);
	fprintf(out, ",%ssecret=", prefix);
	for (const unsigned char *c = (const void *)secret; *c; c++)
		fprintf(out, "%02x", *c);
}

static void put_digests(FILE *out, const struct conf *conf)
{
	char *list = format("%s", *conf->value[CONF_CHAP_ALGS] ? conf->value[CONF_CHAP_ALGS] :
								 digests[0]);
	unsigned int seen = 0;

	for (char *name = strtok(list, ", \t"); name; name = strtok(NULL, ", \t")) {
		size_t i = 0;

		while (strcasecmp(name, digests[i]))
			if (++i == ARRAY_SIZE(digests))
				die("%s takes a list of MD5, SHA1, SHA256 and SHA3-256",
				    conf_place(conf, CONF_CHAP_ALGS));
		if (!(seen & 1 << i))
			fprintf(out, "%s%s", seen ? "+" : ",chap_algs=", digests[i]);
		seen |= 1 << i;
	}
	free(list);
}

static bool wants_chap(const struct conf *conf)
{
	const char *method = conf->value[CONF_AUTHMETHOD];

	if (!*method)
		return has(conf, CONF_USERNAME) || has(conf, CONF_PASSWORD) ||
		       has(conf, CONF_USERNAME_IN) || has(conf, CONF_PASSWORD_IN);
	if (!strcasecmp(method, "CHAP"))
		return true;
	if (strcasecmp(method, "None"))
		die("%s takes None or CHAP", conf_place(conf, CONF_AUTHMETHOD));
	/* Someone expects the target to prove itself, and it would not be asked to. */
	if (has(conf, CONF_PASSWORD_IN))
		die("%s is None, but line %u asks for mutual CHAP",
		    conf_place(conf, CONF_AUTHMETHOD), conf->line[CONF_PASSWORD_IN]);
	return false;
}

/* Each option begins with its comma. There are none without CHAP. */
const char *chap_options(const struct conf *conf)
{
	char *options;
	size_t len;
	FILE *out;

	if (!wants_chap(conf))
		return "";
	require(conf, CONF_AUTHMETHOD, CONF_USERNAME);
	require(conf, CONF_USERNAME, CONF_PASSWORD);
	require(conf, CONF_PASSWORD, CONF_USERNAME);
	require(conf, CONF_USERNAME_IN, CONF_PASSWORD_IN);
	require(conf, CONF_PASSWORD_IN, CONF_USERNAME_IN);
	require(conf, CONF_PASSWORD_IN, CONF_PASSWORD);
	/* RFC 7143 forbids it, since a false target could have us answer our own challenge. */
	if (!strcmp(conf->value[CONF_PASSWORD], conf->value[CONF_PASSWORD_IN]))
		die("%s must differ from the password", conf_place(conf, CONF_PASSWORD_IN));

	out = open_memstream(&options, &len);
	if (!out)
		die("out of memory");
	put_user(out, "", conf->value[CONF_USERNAME], conf->value[CONF_PASSWORD]);
	if (has(conf, CONF_PASSWORD_IN))
		put_user(out, "target_", conf->value[CONF_USERNAME_IN],
			 conf->value[CONF_PASSWORD_IN]);
	put_digests(out, conf);
	if (fclose(out))
		die("out of memory");
	return options;
}
