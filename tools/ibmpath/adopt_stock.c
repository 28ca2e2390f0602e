// SPDX-License-Identifier: GPL-2.0-only
/* adopt: getting the stock initiators and multipathd off the LUNs, for good. */
#include <unistd.h>

#include "adopt.h"
#include "iser.h"
#include "srp.h"

#define HOSTS		"/sys/class/scsi_host"

static char *node_command(const char *target, const char *portal, const char *iface)
{
	return format("iscsiadm -m node -T %s -p %s -I %s", quoted(target), quoted(portal),
		      quoted(iface));
}

static const char *iface_of(const struct record *record)
{
	return *record->conf->value[CONF_IFACE] ? record->conf->value[CONF_IFACE] : "default";
}

/* iscsiadm writes a record to the file that its contents name, and not where it read it. */
static bool is_stray(const struct record *record)
{
	const char *name = basename(record->conf->path);

	return !strchr(name, ',') && strcmp(name, iface_of(record));
}

/* It refuses a record whose iface has been deleted. */
static void require_record(struct adoption *a, const char *command, const struct record *record)
{
	require_both(a, format("%s >/dev/null", command),
		     format("iscsiadm cannot use %s.", record->conf->path));
}

/* A record by TCP would log in to the same LUNs. */
static void quieten_record(struct adoption *a, json_object *step, const char *target,
			   const struct record *record)
{
	const char *path = record->conf->path;
	const char *command = node_command(target, portal_text(&record->portal), iface_of(record));

	if (is_stray(record))
		append_once(a->obstacles,
			    format("open-iscsi takes %s for a node record; move it away", path));
	for (enum conf_key key = CONF_STARTUP; key <= CONF_CONN_STARTUP; key++) {
		if (!record_autostarts(record, key))
			continue;
		require_record(a, command, record);
		step_do(step, "%s \\\n\t-o update -n %s -v manual", command,
			quoted(conf_names[key]));
		step_undo(step, "%s \\\n\t-o update -n %s -v %s", command, quoted(conf_names[key]),
			  record->conf->value[key]);
	}
}

static void quieten_iser(struct adoption *a, json_object *step, const char *target)
{
	struct record defaults = { .conf = iscsi_load(DEFAULTS_FILE, iscsi_parse) };
	struct records records = records_load(target);

	for (size_t i = 0; i < records.nr; i++)
		quieten_record(a, step, target, &records.record[i]);
	if (!length(field(step, "commands")))
		step_note(step, "No node record of %s logs in at boot.", target);
	for (enum conf_key key = CONF_STARTUP; key <= CONF_CONN_STARTUP; key++)
		if (record_autostarts(&defaults, key))
			step_note(step, "%s is %s, so another discovery would undo this.",
				  conf_place(defaults.conf, key), defaults.conf->value[key]);
}

static void quieten_srp(struct adoption *a, json_object *step, const char *guid)
{
	const char *rule = format("d ioc_guid=%s", guid);

	if (!srp_daemon_runs())
		step_note(step, "%s", sentences("srp_daemon is not running.",
						"If a script writes ib_srp's add_target at boot,",
						"take these targets out of it."));
	if (access(RULES_FILE, F_OK) && !srp_daemon_runs())
		return;
	step_note(step, "The first rule that matches decides. ibmpath.conf is not bound by them.");
	require_writable(a, RULES_FILE);
	if (file_lines(RULES_FILE).nr)
		step_do(step, SED " '1i %s' " RULES_FILE, rule);
	else
		step_do(step, "echo '%s' >>" RULES_FILE, rule);
	step_undo(step, SED " '0,/^%s$/{//d}' " RULES_FILE, rule);
}

void step_autostart(struct adoption *a)
{
	json_object *step = add_step(a, "autostart", "Keep the stock initiators from coming back.");
	json_object *group, *target;

	for_each(group, a->groups) {
		for_each(target, field(group, "targets")) {
			if (text_is(group, "protocol", "srp"))
				quieten_srp(a, step, json_object_get_string(target));
			else
				quieten_iser(a, step, json_object_get_string(target));
		}
	}
	if (find_item(a->groups, "protocol", "srp") && srp_daemon_runs()) {
		require_both(a, "systemctl -q is-active srp_daemon",
			     "srp_daemon must run under systemd, to be restarted.");
		step_do(step, "systemctl try-restart srp_daemon");
		step_undo(step, "systemctl try-restart srp_daemon");
	}
}

/* Sessions between a port and a target need different ones. srp_daemon takes the port's GUID. */
static const char *extension_for(const struct adoption *a, json_object *session)
{
	uint64_t prefix, guid = 0, twins = 0;
	bool shared = false, earlier = true;
	json_object *other;

	for_each(other, a->sessions) {
		earlier &= other != session;
		if (other == session || !text_is(other, "port", text_of(session, "port")) ||
		    !text_is(other, "target", text_of(session, "target")))
			continue;
		shared = true;
		twins += earlier && text_is(other, "gid", text_of(session, "gid"));
	}
	parse_gid(text_of(session, "gid"), &prefix, &guid);
	return shared ? format(",initiator_ext=%016jx", (uintmax_t)(guid + twins)) : "";
}

/* Of SRP through rdma_cm, where a port has connections to several. */
bool lacks_address(json_object *session)
{
	return text_is(session, "protocol", "srp") && !field(session, "gid") &&
	       !field(session, "dest");
}

/* After a reconnection, the number may be another array's. */
static void delete_host(json_object *step, json_object *session)
{
	const char *host = text_of(session, "id"), *target = text_of(session, "target");

	step_do(step, "%s", or_stop(format("grep -qsx 0x%s " HOSTS "/%s/ioc_guid", target, host),
				    format("%s is no longer a session of %s.", host, target)));
	step_do(step, "echo 1 >/sys/class/srp_remote_ports/port-%s:1/delete",
		host + strlen("host"));
	step_do(step, WAIT " --removed " HOSTS "/%s", host);
}

/* A path that is down, or is there already, must not keep the disks away. They are waited for. */
static void log_back_in(json_object *step, const char *command)
{
	step_undo(step, "%s ||\n\techo 'No new session on that path; going on.' >&2", command);
}

static void log_out_srp(struct adoption *a, json_object *step, json_object *session)
{
	char *port = format("%s", text_of(session, "port"));
	const char *source = field(session, "source") ? text_of(session, "source") : NULL;

	delete_host(step, session);
	if (srp_daemon_runs() && srp_daemon_takes(text_of(session, "endpoint")))
		return;
	require_back(a, "modprobe -n ib_srp", "This kernel has no ib_srp.");
	require_back(a, format("test -e /sys/class/infiniband/%s",
			       quoted(format("%.*s", (int)strcspn(port, ":"), port))),
		     format("The port %s is gone or renamed; mend its name here.", port));
	*strrchr(port, ':') = '-';
	step_note(step, "%s", sentences("sysfs does not show ib_srp's initiator_ext or tuning.",
					"Put your own in the way back, if an ACL needs it."));
	if (lacks_address(session))
		require_back(a, "false",
			     "By hand: put the target's address for ADDRESS:PORT; delete this test.");
	step_undo(step, "modprobe ib_srp");
	log_back_in(step, format("echo %s%s%s%s \\\n\t>/sys/class/infiniband_srp/srp-%s/add_target",
				 quoted(text_of(session, "endpoint")), extension_for(a, session),
				 source ? ",src=" : "", source ? quoted(source) : "",
				 quoted(port)));
}

static const char *iface_used(json_object *session)
{
	return field(session, "iface") ? text_of(session, "iface") : "default";
}

static const struct record *record_of(json_object *session)
{
	struct records records = records_load(text_of(session, "target"));

	for (struct record *each = records.record; each < records.record + records.nr; each++)
		if (text_is(session, "portal", portal_text(&each->portal)) &&
		    !strcmp(iface_of(each), iface_used(session)))
			return each;
	return NULL;
}

static void log_out_iser(struct adoption *a, json_object *step, json_object *session)
{
	const char *target = text_of(session, "target"), *portal = text_of(session, "portal");
	const char *command = node_command(target, portal, iface_used(session));
	const struct record *record = record_of(session);

	if (!record) {
		append_once(a->obstacles,
			    format("the session of %s at %s has no node record, and so no way back",
				   target, portal));
		return;
	}
	require_record(a, command, record);
	/* Only iscsid can give the statistics, or log out. */
	require(a, format("iscsiadm -m session -r %s -s >/dev/null", text_of(session, "sid")),
		"iscsid does not answer.");
	require_back(a, "modprobe -n ib_iser", "This kernel has no ib_iser.");
	step_do(step, "%s --logout", command);
	log_back_in(step, format("%s --login", command));
}

static void require_moving(struct adoption *a, json_object *lun, const char *name)
{
	json_object *other;

	for_each(other, a->luns)
		if (find_item(field(other, "paths"), "disk", format("/dev/%s", name)))
			return;
	append_once(a->obstacles, format("%s also has the path %s, which would stay logged in",
					 text_of(lun, "device"), name));
}

static const char *raw_wwid(const char *disk)
{
	return read_line(format("/sys/block/%s/device/wwid", basename(disk))) ?: "";
}

/* A path by TCP or Fibre Channel would go on writing, past the fence, in a map or not. */
static void require_only_rdma(struct adoption *a, json_object *lun)
{
	struct words slaves = find_files(format("/sys/block/%s/slaves/*", text_of(lun, "block")));
	struct words disks = find_files("/sys/class/scsi_disk/*/device/block/*");
	const char *wwid = raw_wwid(text_of(at(field(lun, "paths"), 0), "disk"));

	for (size_t i = 0; i < slaves.nr; i++)
		require_moving(a, lun, basename(slaves.word[i]));
	for (size_t i = 0; *wwid && i < disks.nr; i++)
		if (!strcmp(raw_wwid(disks.word[i]), wwid))
			require_moving(a, lun, basename(disks.word[i]));
}

static void require_no_session(json_object *step, json_object *group)
{
	bool srp = text_is(group, "protocol", "srp");
	json_object *item;

	for_each(item, field(group, "targets")) {
		const char *target = json_object_get_string(item);
		const char *test = format("! grep -qsixF %s%s %s", srp ? "0x" : "", quoted(target),
					  srp ? HOSTS "/*/ioc_guid" :
						"/sys/class/iscsi_session/*/targetname");

		step_do(step, "%s", or_stop(test, format("%s still has a stock session.", target)));
	}
}

/* For a session or a path that has come while the script ran. */
void require_logged_out(const struct adoption *a, json_object *step)
{
	json_object *item;

	for_each(item, a->groups)
		require_no_session(step, item);
	for_each(item, a->luns) {
		const char *wwid = raw_wwid(text_of(at(field(item, "paths"), 0), "disk"));
		const char *test = format("! grep -lsxF %s %s |\n\t%s", quoted(wwid),
					  "/sys/class/scsi_disk/*/device/wwid",
					  "xargs -r realpath | grep -v /ib_mpath/");

		if (*wwid)
			step_do(step, "%s", or_stop(test, "That is another path to a LUN."));
	}
}

void step_log_out(struct adoption *a)
{
	json_object *step = add_step(a, "log-out", "Log the stock initiators out."), *item, *path;

	step_note(step, "No stock path may outlast this: its writes would pass no fence.");
	/* multipath refuses to remove a map in use; nothing would refuse for a bare disk. */
	for_each(item, a->luns) {
		require_only_rdma(a, item);
		if (!field(item, "map"))
			step_do(step, "ibmpath adopt --check %s", text_of(item, "device"));
	}
	for_each(item, a->luns)
		if (field(item, "map"))
			step_do(step, "multipath -f %s", quoted(text_of(item, "map")));
	for_each(item, a->sessions) {
		if (text_is(item, "protocol", "srp"))
			log_out_srp(a, step, item);
		else
			log_out_iser(a, step, item);
	}
	for_each(item, a->luns)
		for_each(path, field(item, "paths"))
			step_do(step, WAIT " --removed %s", text_of(path, "disk"));
}
