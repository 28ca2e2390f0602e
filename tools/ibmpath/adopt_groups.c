// SPDX-License-Identifier: GPL-2.0-only
/* adopt: which groups the stock sessions become, and how they are tried, listed and started. */
#include "adopt.h"
#include "iser.h"

#define COPY_FILE	"/run/ibmpath-adopt.conf"
#define TRIAL		"adopt-trial"
#define OUR_EXTENSION	"69625f6d70617468"

static json_object *session_of(json_object *stock, json_object *path)
{
	return find_item(field(stock, "sessions"), "id", text_of(path, "session"));
}

static bool is_same_lun(json_object *a, json_object *b)
{
	return a == b || (field(a, "wwid") && text_is(b, "wwid", text_of(a, "wwid")));
}

/* Puts a session in the group, and with it all that share its target or one of its LUNs. */
static void join(json_object *stock, json_object *session, json_object *group)
{
	json_object *other, *lun, *twin, *path;

	if (field(session, "group"))
		return;
	add_text(session, "group", text_of(group, "name"));
	append_once(field(group, "targets"), text_of(session, "target"));
	for_each(other, field(stock, "sessions"))
		if (text_is(other, "target", text_of(session, "target")))
			join(stock, other, group);
	for_each(lun, field(stock, "luns")) {
		if (!find_item(field(lun, "paths"), "session", text_of(session, "id")))
			continue;
		for_each(twin, field(stock, "luns"))
			for_each(path, is_same_lun(lun, twin) ? field(twin, "paths") : NULL)
				join(stock, session_of(stock, path), group);
	}
}

static void add_line(json_object *group, const char *key, const char *value)
{
	append_once(field(group, "lines"), format("%s = %s", key, value));
}

static void take_session(struct adoption *a, json_object *group, json_object *session)
{
	struct portal portal;

	json_object_array_add(a->sessions, json_object_get(session));
	if (!text_is(session, "protocol", text_of(group, "protocol")))
		append_once(a->obstacles,
			    format("%s has a LUN by both SRP and iSER, and a group takes only one",
				   text_of(group, "name")));
	if (text_is(session, "protocol", "srp")) {
		add_line(group, "endpoint", text_of(session, "endpoint"));
		return;
	}
	add_line(group, "target", text_of(session, "target"));
	/* A portal would be dialled for every target, so several go by their records. */
	if (length(field(group, "targets")) == 1 && field(session, "portal"))
		add_line(group, "portal",
			 text_of(session, portal_parse(text_of(session, "portal"), &portal) ?
					  "portal" : "dest"));
}

static void take_group(struct adoption *a, json_object *stock, json_object *group)
{
	const char *name = text_of(group, "name");
	json_object *item;
	long patience = 0;

	for_each(item, field(stock, "sessions"))
		if (text_is(item, "group", name))
			take_session(a, group, item);
	for_each(item, field(stock, "luns")) {
		if (!text_is(session_of(stock, at(field(item, "paths"), 0)), "group", name))
			continue;
		json_object_array_add(a->luns, json_object_get(item));
		if (field(item, "map"))
			patience = MAX(patience, map_patience(a, item));
	}
	if (a->ports)
		add_line(group, "ports", a->ports);
	/* Like a node record, a map may lengthen the wait and never shortens it. */
	if (patience > timeout_default())
		add_line(group, "no_path_timeout", timeout_text(patience));
}

static void start_group(struct adoption *a, json_object *stock, json_object *session)
{
	json_object *group = field(session, "group") ? NULL : append_object(a->groups);

	if (!group)
		return;
	add_text(group, "protocol", text_of(session, "protocol"));
	add_text(group, "name", text_of(session, "target"));
	add(group, "targets", json_object_new_array());
	add(group, "lines", json_object_new_array());
	join(stock, session, group);
	take_group(a, stock, group);
}

/* For the targets named, or with none for all. */
void choose_groups(struct adoption *a, const struct words *names)
{
	json_object *stock = gather_stock(), *sessions = field(stock, "sessions"), *session;

	if (!length(sessions))
		die("there is no session of ib_srp or ib_iser; ibmpath connect makes new ones");
	for (size_t i = 0; i < names->nr; i++) {
		session = find_item(sessions, "target", names->word[i]);
		if (!session)
			die("no stock session has the target %s; ibmpath adopt --json lists them",
			    names->word[i]);
		start_group(a, stock, session);
	}
	for_each(session, names->nr ? NULL : sessions)
		start_group(a, stock, session);
}

/* The section's lines, as the operands of ibmpath connect. */
static const char *as_arguments(json_object *group)
{
	const char *text = text_of(group, "protocol");
	json_object *item;

	for_each(item, field(group, "lines")) {
		const char *line = json_object_get_string(item), *value = strchr(line, '=') + 2;

		if (!strncmp(line, "ports ", 6))
			text = format("%s ports=%s", text, quoted(value));
		else if (!strncmp(line, "portal ", 7))
			text = format("%s --portal %s", text, quoted(value));
		else if (strncmp(line, "no_path_timeout ", 16))
			text = format("%s \\\n\t%s", text, quoted(value));
	}
	return text;
}

void step_trial(struct adoption *a)
{
	json_object *step = add_step(a, "trial", "Check the host, and try the login read-only.");
	json_object *group, *session;

	for_each(session, a->sessions)
		if (lacks_address(session))
			step_note(step, "By hand: the address of %s at %s cannot be told. %s",
				  text_of(session, "target"), text_of(session, "port"),
				  sentences("Put it for ADDRESS:PORT, here and in the way back,",
					    "with an endpoint for each address that it has."));
	step_do(step, "ibmpath modules load");
	for_each(group, a->groups) {
		if (text_is(group, "protocol", "srp"))
			step_note(step, "%s",
				  sentences("Our initiator port ID is " OUR_EXTENSION,
					    "and then the local port's GUID.",
					    "If the target's ACLs name port IDs, add ours first."));
		step_do(step, "ibmpath connect %s --readonly --group " TRIAL "\n%s",
			as_arguments(group), "ibmpath disconnect " TRIAL);
	}
}

static bool section_has(const struct boot_section *section, const char *target)
{
	for (size_t i = 0; i < section->nr; i++) {
		const struct boot_entry *entry = &section->entry[i];

		if (!strcmp(entry->key, "target") && !strcasecmp(entry->value, target))
			return true;
		if (!strcmp(entry->key, "endpoint") &&
		    strstr(entry->value, format(",ioc_guid=%s,", target)))
			return true;
	}
	return false;
}

static void require_unlisted(struct adoption *a, json_object *group)
{
	const char *name = text_of(group, "name");
	struct boot_conf conf;
	json_object *item;

	if (!is_plain(name, MAX_NAME) || strpbrk(name, "/=[]\\*^$#'\""))
		append_text(a->obstacles, format("'%s' cannot be the name of a group", name));
	/* The script's own check names what is wrong with a file. */
	if (!boot_peek(&conf))
		return;
	for_each(item, field(group, "targets")) {
		const char *target = json_object_get_string(item);

		for (size_t i = 0; i < conf.nr; i++)
			if (section_has(&conf.group[i], target))
				append_once(a->obstacles,
					    format(BOOT_FILE " lists %s already", target));
	}
}

static char *first_mark(json_object *group)
{
	return format("# adopted: %s", text_of(group, "name"));
}

static char *last_mark(json_object *group)
{
	return format("# end of %s", text_of(group, "name"));
}

static char *heading(json_object *group)
{
	return format("[%s %s]", text_of(group, "protocol"), text_of(group, "name"));
}

/* These can be run twice, and after another target's script. */
static void add_sections(struct adoption *a, json_object *step, const char *file)
{
	json_object *group, *line;

	step_do(step, "touch %s\n" SED " '$a\\' %s", file, file);
	step_do(step, "grep -qi '^[^#;]*version' %s ||\n\techo 'version = 1' >>%s", file, file);
	for_each(group, a->groups) {
		const char *text = format("printf '%%s\\n' %s \\\n\t%s", quoted(first_mark(group)),
					  quoted(heading(group)));

		for_each(line, field(group, "lines"))
			text = format("%s \\\n\t%s", text, quoted(json_object_get_string(line)));
		step_do(step, "grep -qxF %s %s ||\n\t%s \\\n\t%s >>%s", quoted(first_mark(group)),
			file, text, quoted(last_mark(group)), file);
	}
}

/* Without the last mark, sed would delete to the end of the file. */
static void remove_section(struct adoption *a, json_object *step, json_object *group)
{
	const char *first = first_mark(group), *last = last_mark(group);
	const char *pattern = format("^[^#;]*\\[\\s*%s\\s\\+%s\\s*]", text_of(group, "protocol"),
				     text_of(group, "name"));
	const char *marked = format("sed -n %s " BOOT_FILE " |\n\tgrep -qxF %s",
				    quoted(format("/^%s$/,$p", first)), quoted(last));
	const char *gone = format("! grep -qi %s " BOOT_FILE, quoted(pattern));
	const char *advice = format("Delete %s from " BOOT_FILE " by hand.", heading(group));

	require_back(a, format("%s ||\n\t%s", marked, gone), advice);
	step_undo(step, "%s &&\n\t" SED " %s " BOOT_FILE, marked,
		  quoted(format("/^%s$/,/^%s$/d", first, last)));
	step_undo(step, "%s", or_stop(gone, advice));
}

/* The file itself must not have them while a reboot would bring the stock paths back. */
void step_configure(struct adoption *a)
{
	json_object *step = add_step(a, "configuration", "Try the sections on a copy of the file.");
	json_object *group;

	for_each(group, a->groups) {
		if (text_is(group, "protocol", "iser"))
			step_note(step, "The node records stay, for their names and secrets.");
		require_unlisted(a, group);
	}
	step_do(step, "rm -f " COPY_FILE);
	step_do(step, "test ! -e " BOOT_FILE " || cp " BOOT_FILE " " COPY_FILE);
	add_sections(a, step, COPY_FILE);
	/* It would warn of the autostart that a later step ends. */
	step_do(step, "ibmpath check " COPY_FILE " >/dev/null 2>&1 ||\n\t%s",
		"ibmpath check " COPY_FILE " >/dev/null");
	step_do(step, "rm " COPY_FILE);
}

static void require_startable(struct adoption *a)
{
	json_object *groups = field(gather_if_loaded(), "groups"), *group, *conflict;

	for_each(group, groups)
		for_each(conflict, field(group, "conflicts"))
			if (fails_start(conflict))
				append_once(a->obstacles, format("ibmpath.service would fail: %s",
								 text_of(conflict, "reason")));
	require(a, "udevadm wait --help >/dev/null", "This needs udevadm of systemd 251 or later.");
	require_both(a, "systemctl daemon-reload", "This needs systemd.");
	require(a, format("! LC_ALL=C systemctl is-enabled ibmpath 2>&1 |\n\t%s",
			  "grep -E 'masked|not-found|No such'"),
		"ibmpath.service is masked, or not installed.");
	require_writable(a, BOOT_FILE);
}

/* A registration would refuse the disconnect, and shut the stock sessions' identities out. */
static void require_unregistered(struct adoption *a, json_object *group)
{
	const char *name = text_of(group, "name");

	require_back(a, format("! grep -lsxF %s " CLASS_DIR "/group*/name |\n\t%s", quoted(name),
			       "sed 's/name$/registrations/' | xargs -r cat | grep ."),
		     format("%s has a registration at these LUNs, with these keys. %s", name,
			    "Remove each with sg_persist --out --register --param-rk=KEY DISK."));
}

void step_start(struct adoption *a)
{
	json_object *step = add_step(a, "start", "List the targets in " BOOT_FILE ", and connect.");
	json_object *item;

	require_startable(a);
	require_logged_out(a, step);
	step_do(step, "mkdir -p /etc/ibmpath");
	add_sections(a, step, BOOT_FILE);
	step_do(step, "systemctl enable ibmpath\nsystemctl reload-or-restart ibmpath");
	for_each(item, a->luns) {
		const char *device = quoted(text_of(item, "device"));

		if (a->on_top && field(item, "map")) {
			step_do(step, WAIT " %s", device);
			step_undo(step, "test ! -e %s || multipath -f %s", device,
				  quoted(text_of(item, "map")));
		} else if (field(item, "wwid")) {
			step_do(step, WAIT " " STABLE_NAME "%s", quoted(text_of(item, "wwid")));
		}
	}
	/* The section goes first, or a unit that is retrying would connect again. */
	for_each(item, a->groups) {
		const char *name = quoted(text_of(item, "name"));

		require_unregistered(a, item);
		remove_section(a, step, item);
		step_undo(step, "! grep -qsxF %s " CLASS_DIR "/group*/name ||\n\t%s %s", name,
			  "ibmpath disconnect", name);
	}
	step_undo(step, HAS_SECTION " || systemctl disable --now ibmpath");
	/* Of every LUN, since the target may have gained some. The first finds those that last. */
	require_back(a, "ibmpath holds --wait", "No stock initiator may log in yet.");
	step_undo(step, "# The stock initiators know nothing of writes in doubt.\n%s",
		  "ibmpath holds --wait");
}
