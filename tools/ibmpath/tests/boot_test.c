// SPDX-License-Identifier: GPL-2.0-only
/* Seeded properties of ibmpath.conf's parser. */
#include <ctype.h>

#include "../config/config.h"
#include "test.h"

/* Bad values have this in them, so that a message which quotes one is caught. */
#define MARK	"S3C"

#define one_of(...) \
	(((const char *[]){ __VA_ARGS__ })[below(sizeof((const char *[]){ __VA_ARGS__ }) / \
						 sizeof(char *))])

/* A file as someone might write it, and what it means, as spell() puts that. */
struct sample {
	char *text;
	char *meant;
	unsigned int lines;
	unsigned int sections;
	bool srp;
};

static const char *blanks(void)
{
	return one_of("", "", " ", "\t", "  ");
}

static char *any_case(const char *text)
{
	char *copy = format("%s", text);

	for (char *c = copy; *c; c++)
		*c = below(2) ? toupper(*c) : *c;
	return copy;
}

static char *random_guid(void)
{
	return format("%04x%04x%04x%04x", below(2) * below(65536), below(65536), below(65536),
		      1 + below(65535));
}

static char *with_colons(const char *hex)
{
	return hex[4] ? format("%.4s:%s", hex, with_colons(hex + 4)) : format("%s", hex);
}

static char *bytewise(const char *hex)
{
	return hex[2] ? format("%.2s:%s", hex, bytewise(hex + 2)) : format("%s", hex);
}

static char *any_hex(const char *hex)
{
	if (strlen(hex) == 32 && !below(4))
		return any_case(bytewise(hex));
	return any_case(one_of(hex, with_colons(hex), format("0x%s", hex)));
}

static void put_line(struct sample *s, const char *line)
{
	s->text = format("%s%s%s%s%s%s", s->text, blanks(), line,
			 one_of("", "", " # lanes = 99", "\t#[x"), blanks(), one_of("\n", "\r\n"));
	s->lines++;
}

static void put_noise(struct sample *s)
{
	while (!below(3))
		put_line(s, one_of("", "# [srp old]", "; lanes = 3", "#", "# caf\xc3\xa9 = \"1\""));
}

static void put(struct sample *s, const char *key, const char *written, const char *meant)
{
	put_noise(s);
	s->meant = format("%s%u %s=%s\n", s->meant, s->lines + 1, key, meant);
	do {
		put_line(s, format("%s%s=%s%s", any_case(key), blanks(), blanks(), written));
	} while (!below(8));
	if (!below(8))
		put_line(s, "x-later = \"anything\"; at all");
}

static void put_settings(struct sample *s)
{
	const char *lanes = format("%u", 1 + below(16)), *stripe = format("%u", 4 << below(9));

	if (below(2))
		put(s, "lanes", lanes, lanes);
	if (below(2))
		put(s, "stripe_kb", stripe, stripe);
	if (below(2))
		put(s, "no_path_timeout", any_case("forever"), "forever");
	if (below(2))
		put(s, "ports", one_of("mlx5_0+Mlx:2", "mlx5_0,Mlx:02"), "mlx5_0+Mlx:2");
	else if (below(2))
		put(s, "ports", any_case("all"), "all");
}

static void put_endpoint(struct sample *s, const char *id)
{
	static const char *const keys[] = { "id_ext", "ioc_guid", "dgid", "pkey", "service_id" };
	const char *guid = random_guid(), *gid = format("fe80000000000000%s", guid);
	const char *written = "", *meant = "", *values[] = { id, id, gid, "ffff", random_guid() };
	unsigned int first = below(5);

	for (unsigned int n = 0; n < 5; n++) {
		unsigned int i = (first + n) % 5;
		const char *value = i == 2 && !below(4) ? format("FE80::%s", with_colons(guid)) :
							  any_hex(values[i]);

		written = format("%s%s%s%s=%s%s", written, n ? "," : "", blanks(),
				 any_case(keys[i]), value, blanks());
		meant = format("%s%s%s=%s", meant, n ? "," : "", keys[n], values[n]);
	}
	put(s, "endpoint", written, meant);
}

static void put_section(struct sample *s)
{
	const char *id = random_guid(), *iqn = format("iqn.2003-01.org.example:%s", id);
	const char *portal = one_of("10.0.0.2", "[fe80::2%late0]:3261", "fd00::2", "array:3260");
	const char *protocol = one_of("srp", "iser");

	put_noise(s);
	s->srp = *protocol == 's';
	put_line(s, format("[%s%s %sArray%u%s]", blanks(), any_case(protocol), blanks(),
			   ++s->sections, blanks()));
	s->meant = format("%s%u [%s Array%u]\n", s->meant, s->lines, protocol, s->sections);
	for (unsigned int n = s->srp ? 1 + below(3) : 0; n; n--)
		put_endpoint(s, id);
	if (!s->srp) {
		put(s, "target", iqn, iqn);
		put(s, "portal", portal, portal);
	}
	put_settings(s);
}

static struct sample good_sample(unsigned int sections)
{
	struct sample s = { format("%s", one_of("", "\xef\xbb\xbf")), format("%s", ""), 0, 0, 0 };

	put_noise(&s);
	put_line(&s, format("version%s=%s1", blanks(), blanks()));
	for (int n = below(3); n; n--) {
		const char *guid = random_guid(), *port = one_of("", ":7");

		put(&s, "drain", format("%s%s", any_hex(guid), port), format("0x%s%s", guid, port));
	}
	put_settings(&s);
	while (sections--)
		put_section(&s);
	return s;
}

static char *spell(const struct boot_conf *conf, bool as_file)
{
	char *text = format("%s", as_file ? "version=1\n" : "");

	for (size_t i = 0; i <= conf->groups.nr; i++) {
		const struct boot_section *section = i ? &conf->groups.item[i - 1] : &conf->top;

		if (i)
			text = format("%s%s[%s %s]\n", text,
				      as_file ? "" : format("%u ", section->line),
				      section->protocol, section->name);
		for (size_t n = 0; n < section->entries.nr; n++)
			text = format("%s%s%s=%s\n", text,
				      as_file ? "" : format("%u ", section->entries.item[n].line),
				      section->entries.item[n].key, section->entries.item[n].value);
	}
	return text;
}

static bool parse(char *text, size_t len, struct boot_conf *conf, struct conf_error *error)
{
	FILE *file = fmemopen(text, len, "r");
	bool parsed;

	check(file);
	parsed = boot_parse(file, conf, error);
	fclose(file);
	check(parsed || !strstr(error->text, MARK));
	return parsed;
}

static void any_spelling_means_the_same(void)
{
	struct sample s = good_sample(below(4));
	struct conf_error error;
	struct boot_conf conf;

	check(parse(s.text, strlen(s.text) - below(2), &conf, &error));
	check(!strcmp(spell(&conf, false), s.meant));
}

#define IDS "endpoint = id_ext=1,ioc_guid=1,"

/* Lines that are wrong at the end of an SRP section, and what the message must hold. */
static const char *const bad_lines[][2] = {
	{ "lanes = 17", "from 1 to 16" }, { "lanes = 2 " MARK, "from 1 to 16" },
	{ "stripe_kb = 48", "power of two" }, { "lanes =", "no value" },
	{ "lanes = \"2\"", "quotes" }, { "lanes = 2#" MARK, "comment" },
	{ "lane = " MARK, "unknown key 'lane'" }, { "password = " MARK, "credentials" },
	{ MARK, "KEY = VALUE" }, { "ports = a++" MARK, "joined by" },
	{ "wait = 5", "before the first" }, { "portal = " MARK, "[iser NAME]" },
	{ "version = 1", "already" }, { "[srp]", "heading" }, { "[nvme a]", "heading" },
	{ "[srp a", "heading" }, { "[", "heading" }, { "[iser array1]", "this name too" },
	{ "[srp group3]", "only the kernel" }, { "[srp empty]", "no endpoint" },
	{ IDS "pkey=ffff,service_id=1", "lacks dgid" }, { IDS "id_ext=1", "twice" },
	{ IDS "dgid=fe80" MARK, "32 hex digits" }, { IDS "dgid=fe80::", "32 hex digits" },
	{ IDS "dgid=00:02:c9:03:00:00:00:71", "32 hex digits" },
	{ IDS "pkey=8000", "partition" }, { IDS "service_id=0002:c903:71", "16 hex digits" },
	{ IDS "service_id=10000000000000000", "16 hex digits" },
	{ IDS "dest=10.0.0.2", "A.B.C.D:PORT" }, { IDS "dest=10.2:5555", "A.B.C.D:PORT" },
	{ IDS "dest=10.0.0.2:5555,pkey=ffff", "beside dest" }, { IDS "queue_size=1", "ib_srp" },
};

static void a_bad_line_is_named(void)
{
	const char *const *bad = bad_lines[below(ARRAY_SIZE(bad_lines))];
	struct sample s = good_sample(1);
	struct conf_error error;
	struct boot_conf conf;
	unsigned int line;

	while (!s.srp)
		put_section(&s);
	put_line(&s, bad[0]);
	line = s.lines;
	if (below(2))
		put_section(&s);
	check(!parse(s.text, strlen(s.text), &conf, &error));
	check(error.line == line);
	check(strstr(error.text, bad[1]));
}

/* Whatever a damaged file is taken for is well formed: written out, it reads the same. */
static void damage_is_refused_or_harmless(void)
{
	struct sample s = good_sample(1 + below(2));
	struct boot_conf conf, again;
	size_t len = strlen(s.text);
	struct conf_error error;
	char *text;

	for (int n = 1 + below(2); n; n--)
		s.text[below(len)] = below(2) ? (char)below(256) : "\n\r= #:,[]0"[below(10)];
	if (!parse(s.text, below(2) ? len : 1 + below(len), &conf, &error)) {
		check(error.line >= 1 && error.line <= s.lines + 3 && *error.text);
		return;
	}
	text = spell(&conf, true);
	check(parse(text, strlen(text), &again, &error));
	check(!strcmp(spell(&again, true), text));
}

static void refused(const char *text, unsigned int line, const char *message)
{
	struct conf_error error;
	struct boot_conf conf;

	check(!parse(format("%s", text), strlen(text), &conf, &error));
	check(error.line == line && strstr(error.text, message));
}

static void conflicts_and_limits(void)
{
	const char *text = "version=1\ndrain_local=a\n";

	refused("\nlanes=2\n", 2, "begin with version");
	refused("# nothing else\n", 1, "empty");
	refused("version=\xc2\xa0 1\n", 1, "not ASCII");
	refused("version=2\nwhatever comes later\n", 1, "newer ibmpath");
	refused("version=1\nlanes=2\nlanes=3\n", 3, "another value on line 2");
	refused("version=1\ndrain=spine1\n", 2, "switch's name");
	refused("version=1\ndrain=face\n", 2, "switch's name");
	refused("version=1\n[iser a]\ntarget=t\n[iser b]\ntarget=T\n", 5, "line 3 has this target");
	refused("version=1\n[srp a]\n" IDS "dest=10.0.0.2:1\n[srp b]\n" IDS "dest=10.0.0.3:1\n", 5,
		"line 3 has this target");
	for (int i = 1; i <= BOOT_MAX_DRAINS; i++)
		text = format("%sdrain=0x%x\n", text, i);
	refused(text, BOOT_MAX_DRAINS + 2, "more than 32");
}

void test_boot(void)
{
	if (!below(16))
		conflicts_and_limits();
	any_spelling_means_the_same();
	a_bad_line_is_named();
	damage_is_refused_or_harmless();
}
