// SPDX-License-Identifier: GPL-2.0-only
/* Properties of srp_daemon.conf: however it is spelt, the first line that matches decides. */
#include <ctype.h>

#include "../srp/srp.h"
#include "test.h"

#define NR_SELECTORS	(SRP_SERVICE_ID + 1)
#define MAX_RULES	6

static const char *const names[] = { "id_ext", "ioc_guid", "dgid", "pkey", "service_id" };

/* Each selector has two values, so that rules often match. */
struct sample {
	uint64_t value[NR_SELECTORS][2];
	int choice[MAX_RULES][NR_SELECTORS];	/* -1 if the rule leaves it open */
	bool allow[MAX_RULES];
	unsigned int line[MAX_RULES];
	unsigned int nr;
	unsigned int lines;
	char *text;
};

static char *in_any_case(char *text)
{
	for (char *c = text; *c; c++)
		*c = below(2) ? toupper(*c) : *c;
	return text;
}

static char *grouped(uint64_t n)
{
	return format("%04x:%04x:%04x:%04x", (int)(n >> 48), (int)(n >> 32 & 0xffff),
		      (int)(n >> 16 & 0xffff), (int)(n & 0xffff));
}

/* The two GIDs differ only in their prefix or only in their GUID. */
static void gid_of(const struct sample *s, int choice, uint64_t *prefix, uint64_t *guid)
{
	bool by_prefix = s->value[SRP_DGID][0] & 1;

	*prefix = 0xfe80000000000000 + (by_prefix ? choice : 0);
	*guid = s->value[SRP_DGID][by_prefix ? 0 : choice];
}

static char *spell(const struct sample *s, int key, int choice)
{
	uint64_t prefix, value = s->value[key][choice];

	if (key == SRP_DGID) {
		gid_of(s, choice, &prefix, &value);
		return below(2) ? format("%016jx%0*jx", (uintmax_t)prefix, below(2) ? 1 : 16,
					 (uintmax_t)value) :
				  format("%s:%s", grouped(prefix), grouped(value));
	}
	if (key == SRP_PKEY && !below(4))
		return format("%x%04jx", below(1 << 20), (uintmax_t)value);
	if (key != SRP_PKEY && !below(4))
		return grouped(value);
	return format("%s%0*jx", below(2) ? "0x" : "",
		      below(2) ? 1 : key == SRP_PKEY ? 4 : 16, (uintmax_t)value);
}

static void put_line(struct sample *s, const char *line)
{
	s->text = format("%s%s%s", s->text, line, below(2) ? "\n" : "\r\n");
	s->lines++;
}

static void put_rule(struct sample *s)
{
	static const char *const separators[] = { ",", ", ", " ", "\t" };
	const char *line, *before = below(2) ? "\t" : "  ";
	int first = below(NR_SELECTORS);

	while (!below(3))
		put_line(s, below(2) ? "#\rd" : " ");
	s->allow[s->nr] = below(2);
	line = in_any_case(format("%s", s->allow[s->nr] ? "a" : "d"));
	for (int i = 0; i < NR_SELECTORS; i++) {
		int key = (first + i) % NR_SELECTORS, choice = below(3) ? -1 : (int)below(2);

		s->choice[s->nr][key] = choice;
		if (choice < 0 && below(4))
			continue;
		/* The last value counts, and an empty one leaves the selector open. */
		if (!below(4))
			before = format("%s%s=%s,", before, names[key], spell(s, key, below(2)));
		line = format("%s%s%s=%s", line, before, names[key],
			      choice < 0 ? "" : in_any_case(spell(s, key, choice)));
		before = separators[below(ARRAY_SIZE(separators))];
	}
	if (s->allow[s->nr] && below(2))
		line = format("%s%s%s", line, before, below(2) ? "queue_size=128" : "ch_count=");
	put_line(s, line);
	s->line[s->nr++] = s->lines;
}

static void make_sample(struct sample *s)
{
	*s = (struct sample){ .text = format("%s", below(4) ? "" : "\xef\xbb\xbf") };
	for (int key = 0; key < NR_SELECTORS; key++) {
		s->value[key][0] = any_number() >> (key == SRP_PKEY ? 48 : below(32));
		s->value[key][1] = s->value[key][0] ^ 1ULL << below(key == SRP_PKEY ? 16 : 64);
	}
	for (int n = 1 + below(MAX_RULES); n; n--)
		put_rule(s);
}

static bool parse(const struct sample *s, struct srp_rules *rules, struct conf_error *error)
{
	FILE *file = fmemopen(s->text, strlen(s->text), "r");
	bool good = rules_parse(file, rules, error);

	fclose(file);
	return good;
}

static int first_match(const struct sample *s, unsigned int choices)
{
	for (unsigned int i = 0; i < s->nr; i++) {
		bool match = true;

		for (int key = 0; key < NR_SELECTORS; key++)
			match &= s->choice[i][key] != !(choices >> key & 1);
		if (match)
			return i;
	}
	return -1;
}

static void the_first_match_decides(const struct sample *s)
{
	struct srp_rules rules = {};
	struct conf_error error;

	check(parse(s, &rules, &error));
	for (unsigned int choices = 0; choices < 1 << NR_SELECTORS; choices++) {
		int meant = first_match(s, choices);
		struct srp_target target = {};
		const struct srp_rule *rule;

		for (int key = 0; key < NR_SELECTORS; key++)
			target.value[key] = s->value[key][choices >> key & 1];
		gid_of(s, choices >> SRP_DGID & 1, &target.prefix, &target.value[SRP_DGID]);
		rule = rules_find(&rules, &target);
		check(!rule == (meant < 0));
		check(!rule || (rule->line == s->line[meant] && rule->allow == s->allow[meant]));
	}
}

static void a_doubtful_line_is_named(struct sample *s)
{
	static const char *const bad[] = {
		"x", "allow", "deny ioc_guid=1", "d ioc_guid", "d ioc_guid=0x", "d ioc_guid=12g",
		"d ioc_guid=-1", "d ioc_guid=10000000000000000", "d pkey=1000000000",
		"d ioc_guid=2:c903:0:70", "d dgid=fe80::1::2", "d guid=1",
		"d dgid=fe800000000000000x02c90300000071", "d queue_size=1",
		"a queue_size=many", "a io_class=100", "a ioc_guid=1 # a comment",
	};
	struct srp_rules rules = {};
	struct conf_error error;
	unsigned int line;

	put_line(s, bad[below(ARRAY_SIZE(bad))]);
	line = s->lines;
	put_line(s, "a");
	check(!parse(s, &rules, &error));
	check(error.line == line && *error.text);
}

void test_rules(void)
{
	struct sample sample;

	make_sample(&sample);
	the_first_match_decides(&sample);
	a_doubtful_line_is_named(&sample);
}
