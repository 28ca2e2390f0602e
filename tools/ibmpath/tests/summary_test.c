// SPDX-License-Identifier: GPL-2.0-only
/* Properties of the summary of a status: it fits a screen, and hides no group in trouble. */
#include "../status/status.h"
#include "test.h"

#define ANY(...) (WORDS(__VA_ARGS__)[below(ARRAY_SIZE(WORDS(__VA_ARGS__)))])

static const char *any_text(void)
{
	return format("%0*d", below(200), 0);
}

static void add_note(struct notes *notes, const char *code, const char *cause)
{
	*append(*notes) = (struct note){ code, cause, NULL, any_text(), any_text() };
}

/* What it has is no trouble. */
static void make_sound(struct group *group, size_t number)
{
	bool stated = below(2);

	group->id = format("group%zu", number);
	group->redundancy = stated ? ANY("none", "partial", "full") : ANY("unverified", "full");
	*append(group->settings) = (struct value){ "expect", stated ? group->redundancy : "auto" };
	*append(group->settings) = (struct value){ "scan", "auto" };
	append(group->lanes)->state = "active";
	add_word(&group->disks, "/dev/sda");
	add_note(&group->notes, ANY("by-ip", "lmc-zero", "apm-off"), NULL);
	add_note(&group->notes, ANY("port-down", "no-path"), ANY("unused", "pending"));
	if (below(2))
		append(group->conflicts)->kind = "allowed";
}

static void spoil(struct group *group)
{
	switch (below(5)) {
	case 0:
		group->lanes.item->state = "connecting";
		break;
	case 1:
		group->disks.nr = 0;
		group->conflicts.nr = 0;
		break;
	case 2:
		group->redundancy = ANY("none", "partial");
		group->settings.item->text = ANY("auto", "full");
		break;
	case 3:
		*append(group->conflicts) = (struct conflict){
			.kind = ANY("shared", "withheld", "ambiguous", "differs"),
			.reason = any_text(), .remedy = any_text(),
		};
		break;
	default:
		add_note(below(2) ? &group->notes : &group->losses,
			 ANY("port-gone", "no-login", "degraded", "alternate-refused"), NULL);
	}
}

void test_summary(void)
{
	size_t nr = 1 + below(below(4) ? 5 : 150), odds = below(4), troubled = 0, shared = 0;
	struct status status = {};
	struct words lines;
	const char *all;

	for (size_t i = 0; i < nr; i++) {
		struct group *group = append(status.groups);
		size_t faults = below(3) < odds ? 1 + below(2) : 0;

		make_sound(group, i);
		troubled += !!faults;
		while (faults--)
			spoil(group);
		shared += !!find_by(group->conflicts, kind, "shared");
	}
	for (size_t i = below(30); i; i--)
		*append(status.drains) = (struct drain){ "0x1", "", any_text() };
	if (below(2))
		append(status.holds)->lasting = below(2);

	setenv("NO_COLOR", "1", 1);
	lines = summary_lines(&status);
	check(lines.nr <= 21);
	for_each_word(line, lines)
		check(strlen(line) <= 80);
	all = joined(lines, "\n");
	check(!strstr(all, "No group needs attention") == (troubled || status.holds.nr));
	if (troubled)
		check(strstr(all, format("\n%zu group%s attention:\n", troubled,
					 troubled == 1 ? " needs" : "s need")));
	if (shared)
		check(strstr(all, format("attention:\nCRITICAL: two writers in %zu ", shared)));
}
