// SPDX-License-Identifier: GPL-2.0-only
/* adopt: getting the stock initiators and multipathd off the LUNs, for good. */
#include <unistd.h>

#include "adopt.h"
#include "iser.h"
#include "srp.h"

#define WWIDS_FILE	"/etc/multipath/wwids"
#define LVM_DEVICES	"/etc/lvm/devices/system.devices"
#define HOSTS		"/sys/class/scsi_host"

/* Of KEY = VALUE, or NULL. */
static const char *value_in(const char *line, const char *key)
{
	line += strspn(line, " \t");
	if (strncmp(line, key, strlen(key)))
		return NULL;
	line += strlen(key) + strspn(line + strlen(key), " \t");
	if (*line++ != '=')
		return NULL;
	line += strspn(line, " \t");
	return format("%.*s", (int)strcspn(line, " \t\r"), line);
}

static const char *value_of(const char *path, const char *key)
{
	struct words lines = file_lines(path);

	for (size_t i = 0; i < lines.nr; i++)
		if (value_in(lines.word[i], key))
			return value_in(lines.word[i], key);
	return "";
}

static char *node_command(const char *target, const char *portal, const char *iface)
{
	return format("iscsiadm -m node -T %s -p %s -I %s", quoted(target), quoted(portal),
		      quoted(*iface ? iface : "default"));
}

/* A record by TCP would log in to the same LUNs. */
static void quieten_record(json_object *step, const char *target, const struct record *record)
{
	static const char *const keys[] = { "node.startup", "node.conn[0].startup" };
	const char *host = record->portal.host, *path = record->conf->path;
	const char *portal = format(strchr(host, ':') ? "[%s]:%u" : "%s:%u", host,
				    record->portal.port);
	const char *command = node_command(target, portal, value_of(path, "iface.iscsi_ifacename"));

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		const char *now = value_of(path, keys[i]);

		if (!*now || !strcmp(now, "manual"))
			continue;
		step_do(step, "%s \\\n\t-o update -n %s -v manual", command, quoted(keys[i]));
		step_undo(step, "%s \\\n\t-o update -n %s -v %s", command, quoted(keys[i]),
			  quoted(now));
	}
}

static void quieten_iser(json_object *step, const char *target)
{
	struct records records = strchr(target, '/') ? (struct records){} : records_load(target);

	for (size_t i = 0; i < records.nr; i++)
		quieten_record(step, target, &records.record[i]);
	if (!length(field(step, "commands")))
		step_note(step, "No node record of %s logs in at boot.", target);
	if (!strcmp(value_of(DEFAULTS_FILE, "node.startup"), "automatic"))
		step_note(step, "%s", sentences(DEFAULTS_FILE " has node.startup = automatic,",
						"so another discovery would undo this."));
}

static bool srp_daemon_runs(void)
{
	struct words names = find_files("/proc/[0-9]*/comm");

	for (size_t i = 0; i < names.nr; i++)
		if (!strcmp(read_line(names.word[i]) ?: "", "srp_daemon"))
			return true;
	return false;
}

static void quieten_srp(json_object *step, const char *guid)
{
	const char *rule = format("d ioc_guid=%s", guid);

	if (!srp_daemon_runs())
		step_note(step, "%s", sentences("srp_daemon is not running.",
						"If a script writes ib_srp's add_target at boot,",
						"take these targets out of it."));
	if (access(RULES_FILE, F_OK) && !srp_daemon_runs())
		return;
	step_note(step, "The first rule that matches decides. ibmpath.conf is not bound by them.");
	if (file_lines(RULES_FILE).nr)
		step_do(step, "sed -i '1i %s' " RULES_FILE, rule);
	else
		step_do(step, "echo '%s' >>" RULES_FILE, rule);
	step_undo(step, "sed -i '0,/^%s$/{//d}' " RULES_FILE, rule);
}

void step_autostart(struct adoption *a)
{
	json_object *step = add_step(a, "autostart", "Keep the stock initiators from coming back.");
	json_object *group, *target;

	for_each(group, a->groups) {
		for_each(target, field(group, "targets")) {
			if (text_is(group, "protocol", "srp"))
				quieten_srp(step, json_object_get_string(target));
			else
				quieten_iser(step, json_object_get_string(target));
		}
	}
	if (find_item(a->groups, "protocol", "srp") && srp_daemon_runs()) {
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

static void log_out_srp(const struct adoption *a, json_object *step, json_object *session)
{
	char *port = format("%s", text_of(session, "port"));
	const char *source = field(session, "source") ? text_of(session, "source") : NULL;

	delete_host(step, session);
	if (srp_daemon_runs())
		return;
	*strrchr(port, ':') = '-';
	step_note(step, "%s", sentences("sysfs does not show ib_srp's initiator_ext or tuning.",
					"Put your own in the way back, if an ACL needs it."));
	if (lacks_address(session))
		step_undo(step, "# By hand: put the target's address for ADDRESS:PORT.");
	step_undo(step, "modprobe ib_srp");
	step_undo(step, "echo %s%s%s%s \\\n\t>/sys/class/infiniband_srp/srp-%s/add_target",
		  quoted(text_of(session, "endpoint")), extension_for(a, session),
		  source ? ",src=" : "", source ? quoted(source) : "", quoted(port));
}

static void log_out_iser(json_object *step, json_object *session)
{
	const char *command = node_command(text_of(session, "target"), text_of(session, "portal"),
					   text_of(session, "iface"));

	step_do(step, "%s --logout", command);
	step_undo(step, "%s --login", command);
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

/* For a session that has come since the script was printed. */
void require_logged_out(json_object *step, json_object *group)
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
			log_out_iser(step, item);
	}
	for_each(item, a->luns)
		for_each(path, field(item, "paths"))
			step_do(step, WAIT " --removed %s", text_of(path, "disk"));
}

static bool is_claimed(const char *wwid)
{
	struct words lines = file_lines(WWIDS_FILE);
	const char *entry = format("/%s/", wwid);

	for (size_t i = 0; i < lines.nr; i++)
		if (!strncmp(lines.word[i], entry, strlen(entry)))
			return true;
	return false;
}

static void note_lvm(json_object *step)
{
	static const char *const files[] = { "/etc/lvm/lvm.conf", "/etc/lvm/lvmlocal.conf" };

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		struct words lines = file_lines(files[i]);

		for (size_t n = 0; n < lines.nr; n++)
			if (value_in(lines.word[n], "filter") ||
			    value_in(lines.word[n], "global_filter"))
				step_note(step, "By hand: the filter at %s:%zu must accept %s*.",
					  files[i], n + 1, STABLE_NAME);
	}
	if (!access(LVM_DEVICES, F_OK))
		step_note(step, "%s", sentences("By hand: " LVM_DEVICES " names the maps.",
						"Once connected, run vgimportdevices -a."));
}

static void change_claim(const struct adoption *a, json_object *step, json_object *lun)
{
	const char *wwid = text_of(lun, "wwid");
	bool wanted = a->on_top && field(lun, "map");

	if (!field(lun, "wwid") || is_claimed(wwid) == wanted)
		return;
	if (!wanted)
		step_note(step, "%s", sentences("LVM ignores a disk that " WWIDS_FILE " lists.",
						"An initramfs may have a copy: rebuild that."));
	step_do(step, "multipath %s %s", wanted ? "-a" : "-w", quoted(wwid));
	step_undo(step, "multipath %s %s", wanted ? "-w" : "-a", quoted(wwid));
}

void step_multipathd(struct adoption *a)
{
	json_object *step = add_step(a, "multipathd", a->on_top ? "Keep multipathd on top." :
					"Keep multipathd off the disks.");
	json_object *lun;
	bool mapped = false;

	if (a->on_top != !access(ON_TOP_FILE, F_OK)) {
		step_note(step, "This choice holds for every disk of ib_mpath on the host.");
		step_do(step, "%s " ON_TOP_FILE,
			a->on_top ? "mkdir -p /etc/ibmpath\ntouch" : "rm -f");
		/* A target that was adopted since relies on it. */
		step_undo(step, HAS_SECTION " ||\n\t%s " ON_TOP_FILE,
			  a->on_top ? "rm -f" : "touch");
	}
	for_each(lun, a->luns) {
		mapped |= !!field(lun, "map");
		if (field(lun, "map") && !a->on_top)
			step_note(step, "%s becomes " STABLE_NAME "%s.", text_of(lun, "device"),
				  text_of(lun, "wwid"));
		change_claim(a, step, lun);
	}
	if (!mapped)
		return;
	if (a->on_top) {
		step_note(step, "By hand: give the maps no_path_retry queue in multipath.conf.");
	} else {
		step_note(step, "To keep the names, run ibmpath adopt --multipathd on-top.");
		note_lvm(step);
	}
	step_do(step, "multipathd reconfigure");
}
