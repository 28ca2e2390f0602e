// SPDX-License-Identifier: GPL-2.0-only
/* Properties of open-iscsi's files: they mean what they mean to iscsiadm and iscsid. */
#include "../iscsi/iscsi.h"
#include "test.h"

/* Every value begins with this, so that a message which quotes one is caught. */
#define MARK "S3C"

static struct conf parse(iscsi_parser *parser, const char *text, size_t len, size_t *warned)
{
	FILE *file = fmemopen((char *)text, len, "r");
	struct conf conf = { .path = "file" };
	struct words warnings = {};

	check(file && !parser(file, &conf, &warnings));
	fclose(file);
	for (size_t i = 0; i < warnings.nr; i++)
		check(!strstr(warnings.word[i], MARK));
	*warned = warnings.nr;
	return conf;
}

static const char *space(void)
{
	static const char *const spaces[] = { " ", "\t", "  ", " \f" };

	return spaces[below(ARRAY_SIZE(spaces))];
}

static char *good_line(const char *key, const char *value)
{
	return format("%s%s%s=%s%s%s", below(2) ? "" : space(), key, space(),
		      below(2) ? "" : space(), value, below(2) ? "\n" : " \r\n");
}

static char *ignored_line(const char *key, size_t *warnings)
{
	switch (below(8)) {
	case 0:
		return format("# %s = " MARK "\r%s = " MARK "\n", key, key);
	case 1:
		return format("%s_length = " MARK "\n", key);
	case 2:
		return format(MARK "%*s\n", (int)below(5000), "");
	case 3:
		++*warnings;
		return format("%s=" MARK "\n", key);
	case 4:
		++*warnings;
		return format("%s " MARK "\n", key);
	case 5:
		++*warnings;
		return format("%s =%s\n", key, space());
	case 6:
		++*warnings;
		return format("%s = " MARK "%0*d\n", key, CONF_MAX_VALUE + (int)below(3000), 0);
	default:
		return format("\n");
	}
}

static void the_last_good_line_counts(void)
{
	const char *text = "\n", *meant[3] = { "", "", "" };
	size_t warnings = 0, warned;
	struct conf conf;

	for (int n = below(16); n; n--) {
		unsigned int which = below(ARRAY_SIZE(meant));
		const char *key = conf_names[CONF_USERNAME + which];

		if (below(2)) {
			text = format("%s%s", text, ignored_line(key, &warnings));
			continue;
		}
		meant[which] = format(MARK " \"%u\" # =", below(1000));
		text = format("%s%s", text, good_line(key, meant[which]));
	}
	conf = parse(iscsi_parse, text, strlen(text), &warned);
	check(warned == warnings);
	for (size_t i = 0; i < ARRAY_SIZE(meant); i++)
		check(!strcmp(conf.value[CONF_USERNAME + i], meant[i]));
}

/* A full disk cuts a file short, and a crash leaves zeros in it. */
static void damage_yields_no_other_address(void)
{
	char *text = format("# BEGIN\n%s# END\n", good_line(conf_names[CONF_ADDRESS], "10.0.0.21"));
	size_t len = strlen(text), cut = 1 + below(len), warned;
	bool kept = cut > (size_t)(strstr(text, "\n# END") - text);
	struct conf conf;

	memset(text + cut, 0, len - cut);
	conf = parse(iscsi_parse, text, below(2) ? cut : len, &warned);
	check(!strcmp(conf.value[CONF_ADDRESS], kept ? "10.0.0.21" : ""));
}

static void numbers_end_at_the_first_other_byte(void)
{
	int number = (int)below(2000) - 1000;
	const char *text = good_line(conf_names[CONF_TIMEOUT],
				     format("%d%s", number, below(2) ? "s" : " # 7"));
	size_t warned;
	struct conf conf = parse(iscsi_parse, text, strlen(text), &warned);

	check(iscsi_number(&conf, CONF_TIMEOUT) == number);
}

static void the_first_name_counts(void)
{
	static const char *const noise[] = {
		"", "#InitiatorName=no\n", "x # InitiatorName=no\n", "InitiatorName=\n",
		"InitiatorName\n", "InitiatorAlias=no\n", "DO NOT EDIT\n",
	};
	const char *text = format("%s%sInitiatorName%s=%siqn.a%s", noise[below(ARRAY_SIZE(noise))],
				  below(2) ? "" : "export ", below(2) ? "" : space(),
				  below(2) ? "" : space(),
				  below(2) ? "" : "\r\nInitiatorName=no\n");
	size_t warned;

	check(!strcmp(parse(iscsi_parse_name, text, strlen(text),
			    &warned).value[CONF_INITIATOR_NAME], "iqn.a"));
}

static void a_password_means_chap(void)
{
	static const char *const methods[] = { "", "None", "CHAP", "Kerberos" };
	struct conf conf = { .path = "file" };
	bool password = below(2);

	sprintf(conf.value[CONF_AUTHMETHOD], "%s", methods[below(ARRAY_SIZE(methods))]);
	sprintf(conf.value[CONF_USERNAME], "u");
	sprintf(conf.value[CONF_PASSWORD], "%s", password ? "p" : "");
	sprintf(conf.value[CONF_CHAP_ALGS], "SHA512, SHA256,MD5 SHA256");
	check(!chap_fault(&conf));
	check(!strcmp(chap_options(&conf),
		      password ? ",username=u,secret=70,chap_algs=SHA256+MD5" : ""));
	sprintf(conf.value[CONF_USERNAME_IN + below(2)], "t");
	check(!chap_fault(&conf) == !password);
}

/* adopt puts the value in a script. */
static void a_startup_is_one_of_three(void)
{
	enum conf_key key = CONF_STARTUP + below(2);
	const char *text = format("%s%s", good_line(conf_names[key], "onboot"),
				  good_line(conf_names[key], "manual; " MARK));
	size_t warned;

	check(!strcmp(parse(iscsi_parse, text, strlen(text), &warned).value[key], "onboot"));
	check(warned == 1);
}

static void a_user_name_adds_no_option(void)
{
	struct conf conf = { .path = "file" };

	sprintf(conf.value[CONF_USERNAME], "u,apm=force \\");
	sprintf(conf.value[CONF_PASSWORD], ",");
	check(!strcmp(chap_options(&conf),
		      ",username=u\\x2capm=force\\x20\\x5c,secret=2c,chap_algs=MD5"));
}

void test_iscsi(void)
{
	the_last_good_line_counts();
	damage_yields_no_other_address();
	numbers_end_at_the_first_other_byte();
	the_first_name_counts();
	a_password_means_chap();
	a_startup_is_one_of_three();
	a_user_name_adds_no_option();
}
