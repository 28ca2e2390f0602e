// SPDX-License-Identifier: GPL-2.0-only
/* ibmpath holds: writes in doubt, which no other initiator knows to wait for. */
#include <stdio.h>
#include <unistd.h>

#include "ibmpath.h"

#define POLL_US 200000

#define NO_WRITER "No other initiator, on this host or another, may write there until they end."
#define RELEASE	  "If the target has been recovered or restarted, end them with: echo %s >%s"

/* The kernel spells any other kind of WWID in hex, so one of those might be any hold's. */
static bool is_comparable(const char *wwid)
{
	return !strncasecmp(wwid, "naa.", 4) || !strncasecmp(wwid, "eui.", 4) ||
	       !strncasecmp(wwid, "lun.", 4);
}

/* The LUNs that do not fit in the kernel's list share its last line. */
static bool is_rest(json_object *hold)
{
	return text_is(hold, "wwid", "*");
}

static bool is_among(json_object *hold, const struct words *wwids)
{
	for (size_t i = 0; i < wwids->nr; i++)
		if (!is_comparable(wwids->word[i]) ||
		    !strcasecmp(text_of(hold, "wwid"), wwids->word[i]))
			return true;
	return false;
}

/* The open holds on these LUNs, or with NULL on all. */
json_object *holds_on(const struct words *wwids)
{
	json_object *all = gather_holds(), *found = json_object_new_array(), *hold;

	for_each(hold, all)
		if (!wwids || is_rest(hold) || is_among(hold, wwids))
			json_object_array_add(found, json_object_get(hold));
	json_object_put(all);
	return found;
}

static char *describe(json_object *hold)
{
	const char *wwid = is_rest(hold) ? "further LUNs" : text_of(hold, "wwid");
	const char *open = text_of(hold, "open");

	if (number_of(hold, "lasting"))
		return format("%s: %s open, of which %s will not end by the clock", wwid, open,
			      text_of(hold, "lasting"));
	return format("%s: %s open, for at most %s s", wwid, open, text_of(hold, "seconds"));
}

void render_holds(json_object *holds)
{
	json_object *hold;

	if (!length(holds))
		return;
	puts("holds on writes in doubt");
	for_each(hold, holds) {
		printf("  %s\n", describe(hold));
		if (number_of(hold, "lasting") && !is_rest(hold))
			printf("    " RELEASE "\n", text_of(hold, "wwid"), HOLDS_DIR "/release");
	}
	puts("  " NO_WRITER);
}

/* As further lines of a complaint. */
void advise_holds(json_object *holds)
{
	json_object *hold;

	for_each(hold, holds) {
		advise("%s", describe(hold));
		if (number_of(hold, "lasting") && !is_rest(hold))
			advise("  " RELEASE, text_of(hold, "wwid"), HOLDS_DIR "/release");
	}
	advise(NO_WRITER);
}

static bool any_lasts(json_object *holds)
{
	json_object *hold;

	for_each(hold, holds)
		if (number_of(hold, "lasting"))
			return true;
	return false;
}

/* A WWID that is mistyped has no holds either. */
static void check_wwid(const char *wwid)
{
	const char *rest = strchr(wwid, '.');

	if (!rest || !*++rest ||
	    (is_comparable(wwid) && rest[strspn(rest, "0123456789abcdefABCDEF")]))
		die_usage("'%s' is not a WWID, as in /sys/block/DISK/device/wwid", wwid);
}

int holds_command(const struct arguments *args)
{
	const struct words *wwids = args->operands.nr ? &args->operands : NULL;
	json_object *holds, *report = json_object_new_object();

	for (size_t i = 0; i < args->operands.nr; i++)
		check_wwid(args->operands.word[i]);
	if (!access("/sys/module/ib_mpath_scsi", F_OK) && access(HOLDS_DIR, F_OK))
		die("the loaded modules are older than this command, and do not show their holds");
	holds = holds_on(wwids);
	if (args->wait && length(holds) && !any_lasts(holds)) {
		complain("waiting for the holds on writes in doubt to end");
		advise_holds(holds);
	}
	while (args->wait && length(holds) && !any_lasts(holds)) {
		json_object_put(holds);
		usleep(POLL_US);
		holds = holds_on(wwids);
	}

	add(report, "holds", holds);
	if (args->json)
		render_json(report);
	if (args->wait && length(holds)) {
		complain("the target has shown that it may still carry out a write in doubt");
		advise_holds(holds);
		return EXIT_TROUBLE;
	}
	if (!args->json && !args->wait) {
		render_holds(holds);
		if (!length(holds))
			puts("No hold is open.");
	}
	return 0;
}
