// SPDX-License-Identifier: GPL-2.0-only
/* adopt: getting the stock initiators and multipathd off the LUNs, for good. */
#include <unistd.h>

#include "../iscsi/iscsi.h"
#include "adopt.h"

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
static void disable_record(struct adoption *a, struct step *step, const char *target,
			   const struct record *record)
{
	const char *path = record->conf->path;
	const char *command = node_command(target, portal_text(&record->portal), iface_of(record));

	if (is_stray(record))
		obstacle(a, "open-iscsi takes %s for a node record; move it away", path);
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

static void disable_iser(struct adoption *a, struct step *step, const char *target)
{
	struct record defaults = { .conf = iscsi_load(DEFAULTS_FILE, iscsi_parse) };
	struct records records = records_load(target);

	for_each(record, records)
		disable_record(a, step, target, record);
	if (!step->commands.nr)
		step_note(step, "No node record of %s logs in at boot.", target);
	for (enum conf_key key = CONF_STARTUP; key <= CONF_CONN_STARTUP; key++)
		if (record_autostarts(&defaults, key))
			step_note(step, "%s is %s, so another discovery would undo this.",
				  conf_place(defaults.conf, key), defaults.conf->value[key]);
}

static void disable_srp(struct adoption *a, struct step *step, const char *guid)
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
	struct step *step = add_step(a, "autostart", "Keep the stock initiators from coming back.");

	for_each(group, a->groups) {
		for_each_word(target, group->targets) {
			if (streq(group->protocol, "srp"))
				disable_srp(a, step, target);
			else
				disable_iser(a, step, target);
		}
	}
	if (find_by(a->groups, protocol, "srp") && srp_daemon_runs()) {
		require_both(a, "systemctl -q is-active srp_daemon",
			     "srp_daemon must run under systemd, to be restarted.");
		step_do(step, "systemctl try-restart srp_daemon");
		step_undo(step, "systemctl try-restart srp_daemon");
	}
}

/* Sessions between a port and a target need different ones. srp_daemon takes the port's GUID. */
static const char *extension_for(const struct adoption *a, const struct session *session)
{
	uint64_t prefix, guid = 0, twins = 0;
	bool shared = false, earlier = true;

	for_each(other, a->sessions) {
		earlier &= other != session;
		if (other == session || !streq(other->port, session->port) ||
		    !streq(other->target, session->target))
			continue;
		shared = true;
		twins += earlier && streq(other->gid, session->gid);
	}
	parse_gid(session->gid ?: "", &prefix, &guid);
	return shared ? format(",initiator_ext=%016jx", (uintmax_t)(guid + twins)) : "";
}

/* Of SRP through rdma_cm, where a port has connections to several. */
bool lacks_address(const struct session *session)
{
	return streq(session->protocol, "srp") && !session->gid && !session->dest;
}

/* After a reconnection, the number may be another array's. */
static void delete_host(struct step *step, const struct session *session)
{
	const char *host = session->id, *target = session->target;

	step_do(step, "%s", or_stop(format("grep -qsx 0x%s " HOSTS "/%s/ioc_guid", target, host),
				    format("%s is no longer a session of %s.", host, target)));
	step_do(step, "echo 1 >/sys/class/srp_remote_ports/port-%s:1/delete",
		host + strlen("host"));
	step_do(step, WAIT " --removed " HOSTS "/%s", host);
}

/* A path that is down, or is there already, must not keep the disks away. They are waited for. */
static void log_back_in(struct step *step, const char *command)
{
	step_undo(step, "%s ||\n\techo 'No new session on that path; going on.' >&2", command);
}

static void log_out_srp(struct adoption *a, struct step *step, const struct session *session)
{
	char *port = format("%s", session->port);
	const char *source = session->source;

	delete_host(step, session);
	if (srp_daemon_runs() && srp_daemon_takes(&session->srp))
		return;
	require_back(a, "modprobe -n ib_srp", "This kernel has no ib_srp.");
	require_back(a, format("test -e /sys/class/infiniband/%s", quoted(text_before(port, ":"))),
		     format("The port %s is gone or renamed; mend its name here.", port));
	*strrchr(port, ':') = '-';
	step_note(step, "%s", sentences("sysfs does not show ib_srp's initiator_ext or tuning.",
					"Put your own in the way back, if an ACL needs it."));
	if (lacks_address(session))
		require_back(a, "false",
			     "By hand: put the target's address for ADDRESS:PORT; delete this test.");
	step_undo(step, "modprobe ib_srp");
	log_back_in(step,
		    format("echo %s%s%s%s \\\n\t>/sys/class/infiniband_srp/srp-%s/add_target",
			   quoted(session->endpoint), extension_for(a, session),
			   source ? ",src=" : "", source ? quoted(source) : "", quoted(port)));
}

static const char *iface_used(const struct session *session)
{
	return session->iface ?: "default";
}

static const struct record *record_of(const struct session *session)
{
	for_each(each, records_load(session->target))
		if (streq(session->portal, portal_text(&each->portal)) &&
		    !strcmp(iface_of(each), iface_used(session)))
			return each;
	return NULL;
}

static void log_out_iser(struct adoption *a, struct step *step, const struct session *session)
{
	const char *target = session->target, *portal = session->portal ?: UNREADABLE;
	const char *command = node_command(target, portal, iface_used(session));
	const struct record *record = record_of(session);

	if (!record) {
		obstacle(a, "the session of %s at %s has no node record, and so no way back",
			 target, portal);
		return;
	}
	require_record(a, command, record);
	/* Only iscsid can give the statistics, or log out. */
	require(a, format("iscsiadm -m session -r %s -s >/dev/null", session->sid),
		"iscsid does not answer.");
	require_back(a, "modprobe -n ib_iser", "This kernel has no ib_iser.");
	step_do(step, "%s --logout", command);
	log_back_in(step, format("%s --login", command));
}

static void require_moving(struct adoption *a, const struct lun *lun, const char *name)
{
	for_each(other, a->luns)
		if (find_by(other->paths, disk, format("/dev/%s", name)))
			return;
	obstacle(a, "%s also has the path %s, which would stay logged in", lun->device, name);
}

static const char *raw_wwid(const char *disk)
{
	return read_line(format("/sys/block/%s/device/wwid", basename(disk))) ?: "";
}

/* A path by TCP or Fibre Channel would go on writing, past the fence, in a map or not. */
static void require_only_rdma(struct adoption *a, const struct lun *lun)
{
	struct words disks = find_files("/sys/class/scsi_disk/*/device/block/*");
	const char *wwid = raw_wwid(lun->paths.item->disk);

	for_each_word(slave, find_files(format("/sys/block/%s/slaves/*", lun->block)))
		require_moving(a, lun, basename(slave));
	for (size_t i = 0; *wwid && i < disks.nr; i++)
		if (!strcmp(raw_wwid(disks.word[i]), wwid))
			require_moving(a, lun, basename(disks.word[i]));
}

static void require_no_session(struct step *step, const struct new_group *group)
{
	bool srp = streq(group->protocol, "srp");

	for_each_word(target, group->targets) {
		const char *test = format("! grep -qsixF %s%s %s", srp ? "0x" : "", quoted(target),
					  srp ? HOSTS "/*/ioc_guid" :
						"/sys/class/iscsi_session/*/targetname");

		step_do(step, "%s", or_stop(test, format("%s still has a stock session.", target)));
	}
}

/* For a session or a path that has come while the script ran. */
void require_logged_out(const struct adoption *a, struct step *step)
{
	for_each(group, a->groups)
		require_no_session(step, group);
	for_each(lun, a->luns) {
		const char *wwid = raw_wwid(lun->paths.item->disk);
		const char *test = format("! grep -lsxF %s %s |\n\t%s", quoted(wwid),
					  "/sys/class/scsi_disk/*/device/wwid",
					  "xargs -r realpath | grep -v /ib_mpath/");

		if (*wwid)
			step_do(step, "%s", or_stop(test, "That is another path to a LUN."));
	}
}

void step_log_out(struct adoption *a)
{
	struct step *step = add_step(a, "log-out", "Log the stock initiators out.");

	step_note(step, "No stock path may outlast this: its writes would pass no fence.");
	/* multipath refuses to remove a map in use; nothing would refuse for a bare disk. */
	for_each(lun, a->luns) {
		require_only_rdma(a, lun);
		if (!lun->map)
			step_do(step, "ibmpath adopt --check %s", lun->device);
	}
	for_each(lun, a->luns)
		if (lun->map)
			step_do(step, "multipath -f %s", quoted(lun->map));
	for_each(session, a->sessions) {
		if (streq(session->protocol, "srp"))
			log_out_srp(a, step, session);
		else
			log_out_iser(a, step, session);
	}
	for_each(lun, a->luns)
		for_each(path, lun->paths)
			step_do(step, WAIT " --removed %s", path->disk);
}
