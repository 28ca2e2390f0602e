// SPDX-License-Identifier: GPL-2.0-only
/*
 * The module, and /proc/softib, through which the fabric command drives it.
 *
 *   control  takes one command per write; reads back why the last one failed
 *   habits   one line per device
 *   nodes    one line per switch or device, its fields separated by tabs
 *   paths    one line for the path of each connected QP, and one for its alternate
 *   work     JSON, with one line per device
 */
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>

#include "softib.h"

#define MAX_COMMAND	255

/* NODE[:PORT], where NODE may be a card that has a node for each port. */
struct place {
	struct softib_node *node;
	u64 card;
	unsigned int num;
};

/* Held for writing while nodes come and go. */
static DECLARE_RWSEM(topology_sem);
static char last_error[MAX_COMMAND + 64];	/* under softib_lock */
static u32 ack_floor_ms = 1;	/* for nodes yet to come; under topology_sem */

static __printf(1, 2) int refuse(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	spin_lock_irq(&softib_lock);
	vsnprintf(last_error, sizeof(last_error), fmt, args);
	spin_unlock_irq(&softib_lock);
	va_end(args);
	return -EINVAL;
}

static struct softib_node *node_by_guid(u64 guid)
{
	struct softib_node *node;

	list_for_each_entry(node, &softib_nodes, entry)
		if (node->guid == guid)
			return node;
	return NULL;
}

static bool goes_by(const struct softib_node *node, const char *name)
{
	return *name && (!strcmp(node->desc, name) || !strcmp(node->name, name));
}

/* Returns how many nodes or whole cards go by @name, and sets @place to one. */
static int match_nodes(const char *name, struct place *place)
{
	struct softib_node *node;
	int matches = 0;
	u64 guid;

	list_for_each_entry(node, &softib_nodes, entry) {
		if (!goes_by(node, name) || (place->card && place->card == node->card_guid))
			continue;
		place->node = node;
		place->card = strcmp(node->name, name) ? node->card_guid : 0;
		matches++;
	}
	if (matches || kstrtou64(name, 16, &guid) || !guid)
		return matches;
	list_for_each_entry(node, &softib_nodes, entry) {
		if (node->guid == guid || node->card_guid == guid) {
			place->node = node;
			place->card = node->card_guid == guid ? guid : 0;
			return 1;
		}
	}
	return 0;
}

/* The port of @node that @place stands for, if any. Port 0 stands for the whole node. */
static struct softib_port *port_at(const struct place *place, struct softib_node *node)
{
	if (!place->card)
		return node == place->node && place->num <= node->nports ?
		       &node->ports[place->num] : NULL;
	if (node->card_guid != place->card || (place->num && place->num != node->card_port))
		return NULL;
	return &node->ports[!!place->num];
}

static bool has_link(const struct place *place)
{
	struct softib_node *node;
	struct softib_port *port;

	list_for_each_entry(node, &softib_nodes, entry) {
		port = port_at(place, node);
		if (port && port->peer)
			return true;
	}
	return false;
}

/* Parses NODE[:PORT]. */
static int parse_place(char *name, struct place *place)
{
	int matches = match_nodes(name, place);
	char *colon = strrchr(name, ':');

	/* Only now, since descriptions may hold colons. */
	if (!matches && colon && !kstrtouint(colon + 1, 10, &place->num)) {
		*colon = '\0';
		matches = match_nodes(name, place);
		if (matches == 1 && (!place->num || !has_link(place)))
			return refuse("\"%s\" has no link on port %u", name, place->num);
	}
	if (matches > 1)
		return refuse("%d nodes are called \"%s\": give a GUID", matches, name);
	return matches ? 0 : refuse("no node \"%s\"", name);
}

/* node switch|adapter GUID SYSTEM_GUID VENDOR DEVICE PORTS NAME|- DESCRIPTION */
static int add_node(char *args)
{
	char kind[8], name[16];
	struct softib_node *node;
	u32 vendor, device, nports, num;
	u64 guid, sys_guid;
	int end = 0;

	if (sscanf(args, "%7s %llx %llx %x %x %u %15s%n", kind, &guid, &sys_guid, &vendor, &device,
		   &nports, name, &end) != 7 || !guid || !nports || nports > SOFTIB_MAX_PORTS)
		return refuse("malformed node");
	if (node_by_guid(guid))
		return refuse("node 0x%016llx exists", guid);
	node = softib_node_alloc(!strcmp(kind, "switch"), nports);
	if (!node)
		return -ENOMEM;

	node->guid = guid;
	node->sys_guid = sys_guid;
	node->vendor_id = vendor;
	node->device_id = device;
	node->habits[SOFTIB_ACK_FLOOR_MS] = ack_floor_ms;
	strscpy(node->desc, skip_spaces(args + end), sizeof(node->desc));
	if (!node->sw && strcmp(name, "-"))
		strscpy(node->name, name, sizeof(node->name));
	for (num = 0; num <= nports; num++)
		node->ports[num].guid = node->sw ? guid : guid + num;

	spin_lock_irq(&softib_lock);
	list_add_tail(&node->entry, &softib_nodes);
	spin_unlock_irq(&softib_lock);
	return 0;
}

/* link GUID PORT PORT_GUID GUID PORT PORT_GUID; a port GUID of 0 keeps the default */
static int add_link(char *args)
{
	struct softib_port *end[2];
	u64 guid[2], port_guid[2];
	u32 num[2], i;

	if (sscanf(args, "%llx %u %llx %llx %u %llx", &guid[0], &num[0], &port_guid[0],
		   &guid[1], &num[1], &port_guid[1]) != 6)
		return refuse("malformed link");
	for (i = 0; i < 2; i++) {
		struct softib_node *node = node_by_guid(guid[i]);

		if (!node || node->dev || !num[i] || num[i] > node->nports ||
		    node->ports[num[i]].peer || (i && end[0] == &node->ports[num[i]]))
			return refuse("0x%016llx has no free port %u", guid[i], num[i]);
		end[i] = &node->ports[num[i]];
	}

	spin_lock_irq(&softib_lock);
	for (i = 0; i < 2; i++) {
		end[i]->peer = end[!i];
		end[i]->guid = port_guid[i] ?: end[i]->guid;
	}
	softib_link_update(end[0]);
	spin_unlock_irq(&softib_lock);
	return 0;
}

/* adapter KIND GUID CARD_GUID CARD_PORT; the last two are 0 if the node is the whole card */
static int set_adapter(char *args)
{
	struct softib_node *node;
	u64 guid, card_guid;
	char kind[16];
	u8 card_port;
	bool known;

	if (sscanf(args, "%15s %llx %llx %hhu", kind, &guid, &card_guid, &card_port) != 4)
		return refuse("malformed adapter");
	node = node_by_guid(guid);
	if (!node || !node->name[0] || node->dev)
		return refuse("0x%016llx is not an adapter that awaits its device", guid);
	spin_lock_irq(&softib_lock);
	known = softib_set_adapter(node, kind);
	node->card_guid = card_guid;
	node->card_port = card_port;
	spin_unlock_irq(&softib_lock);
	return known ? 0 : refuse("no kind of adapter is called \"%s\"", kind);
}

static int unload(char *args)
{
	softib_nodes_free();
	return 0;
}

static int set_ack_floor(char *args)
{
	struct softib_node *node;
	u32 ms;

	if (kstrtou32(args, 10, &ms))
		return refuse("\"%s\" is not a number of milliseconds", args);
	ack_floor_ms = ms;
	spin_lock_irq(&softib_lock);
	list_for_each_entry(node, &softib_nodes, entry)
		softib_set_habit(node, SOFTIB_ACK_FLOOR_MS, ms);
	spin_unlock_irq(&softib_lock);
	return 0;
}

static int set_seed(char *args)
{
	u32 seed;

	if (kstrtou32(args, 10, &seed))
		return refuse("\"%s\" is not a seed", args);
	spin_lock_irq(&softib_lock);
	softib_seed(seed);
	spin_unlock_irq(&softib_lock);
	return 0;
}

/* Takes NAME VALUE from the front of @args. Returns the habit. */
static int parse_habit(char **args, u32 *value)
{
	const char *name = strsep(args, " "), *word = strsep(args, " ");
	int habit;

	if (!*args)
		return refuse("malformed habit");
	habit = softib_parse_habit(name, word, value);
	if (habit == -ENOENT)
		return refuse("no habit \"%s\"", name);
	return habit < 0 ? refuse("\"%s\" is not a value of %s", word, name) : habit;
}

/* guid GUID NODE[:PORT] */
static int set_guid(char *args)
{
	const char *word = strsep(&args, " ");
	struct softib_node *node;
	struct place place = {};
	u64 guid;
	int err;

	if (!args || kstrtou64(word, 16, &guid) || !guid || node_by_guid(guid))
		return refuse("\"%s\" is not a free GUID", word);
	err = parse_place(args, &place);
	if (err)
		return err;
	if (!place.node->name[0] || place.node->nports > 1 || (place.card && !place.num))
		return refuse("guid needs one device that has one port");
	spin_lock_irq(&softib_lock);
	list_for_each_entry(node, &softib_nodes, entry)
		if (port_at(&place, node))
			softib_node_set_guid(node, guid);
	spin_unlock_irq(&softib_lock);
	return 0;
}

static void set_loss(struct softib_port *port, u32 ppm)
{
	port->loss_ppm = ppm;
}

static void set_fault(struct softib_port *port, u32 fault)
{
	if (port->num)
		port->faults |= fault;
	else
		port->node->faults |= fault;
	softib_node_update(port->node);
}

static void restore(struct softib_port *port, u32 unused)
{
	struct softib_node *node = port->node;
	unsigned int num;

	if (port->num) {
		port->faults = 0;
		port->loss_ppm = 0;
		port->peer->faults = 0;
		port->peer->loss_ppm = 0;
	} else {
		node->faults = 0;
		for (num = 0; num <= node->nports; num++) {
			node->ports[num].faults = 0;
			node->ports[num].loss_ppm = 0;
		}
	}
	softib_node_update(node);
}

static void set_rate(struct softib_port *port, u32 mbit)
{
	unsigned int num;

	for (num = 1; num <= port->node->nports; num++)
		if (!port->num || port->num == num)
			softib_link_set_rate(&port->node->ports[num], mbit);
}

static void set_delay(struct softib_port *port, u32 us)
{
	unsigned int num;

	for (num = 1; num <= port->node->nports; num++)
		if (!port->num || port->num == num)
			softib_link_set_delay(&port->node->ports[num], us);
}

static void set_mtu(struct softib_port *port, u32 bytes)
{
	unsigned int num;

	for (num = 1; num <= port->node->nports; num++)
		if (!port->num || port->num == num)
			softib_link_set_mtu(&port->node->ports[num], ib_mtu_int_to_enum(bytes));
}

static void set_apm(struct softib_port *port, u32 on)
{
	port->node->no_apm = !on;
}

static void set_mismatch(struct softib_port *port, u32 on)
{
	port->node->mismatch = on;
}

static void set_detained(struct softib_port *port, u32 on)
{
	if (on)
		port->node->detains = true;
	else
		softib_release(port->node, true);
}

static void set_spoil(struct softib_port *port, u32 one_in)
{
	WRITE_ONCE(port->node->spoil, one_in);
}

static void migrate(struct softib_port *port, u32 unused)
{
	if (port->node->dev)
		softib_migrate_all(port->node->dev);
}

static void set_paused(struct softib_port *port, u32 paused)
{
	/* A device that is on its way out needs its completions. */
	if (port->node->registered)
		softib_pause(port->node->dev, paused);
}

static const struct command {
	const char *name;
	/* One of these four. */
	int (*build)(char *args);				/* alone */
	int (*plug)(struct softib_node *node);			/* may block for long */
	void (*apply)(struct softib_port *port, u32 value);	/* under softib_lock */
	bool sets_habit;
	u32 value;
	u32 most;		/* of a value that it takes; 0: any */
	bool takes_value;	/* before NODE, which may hold spaces */
	bool device_only;
} commands[] = {
	{ "node", .build = add_node },
	{ "link", .build = add_link },
	{ "adapter", .build = set_adapter },
	{ "unload", .build = unload },
	{ "ack-floor", .build = set_ack_floor },
	{ "seed", .build = set_seed },
	{ "guid", .build = set_guid },
	{ "habit", .sets_habit = true, .device_only = true },
	{ "add", .plug = softib_device_add, .device_only = true },
	{ "remove", .plug = softib_device_remove, .device_only = true },
	{ "cut", .apply = set_fault, .value = SOFTIB_CUT },
	{ "blackhole", .apply = set_fault, .value = SOFTIB_BLACKHOLE },
	{ "mute", .apply = set_fault, .value = SOFTIB_MUTE },
	{ "lose", .apply = set_loss, .takes_value = true },
	{ "restore", .apply = restore },
	{ "rate", .apply = set_rate, .takes_value = true },
	{ "delay", .apply = set_delay, .takes_value = true, .most = SOFTIB_MAX_DELAY_US },
	{ "mtu", .apply = set_mtu, .takes_value = true },
	{ "apm", .apply = set_apm, .takes_value = true, .device_only = true },
	{ "mismatch", .apply = set_mismatch, .takes_value = true, .device_only = true },
	{ "detain", .apply = set_detained, .value = true, .device_only = true },
	{ "release", .apply = set_detained, .device_only = true },
	{ "spoil", .apply = set_spoil, .takes_value = true, .device_only = true },
	{ "migrate", .apply = migrate, .device_only = true },
	{ "pause", .apply = set_paused, .value = true, .device_only = true },
	{ "resume", .apply = set_paused, .device_only = true },
};

/* Succeeds if it changes any device of a card. */
static int plug_all(const struct command *cmd, const struct place *place, const char *name)
{
	struct softib_node *node;
	bool changed = false;
	int err, already = 0;

	list_for_each_entry(node, &softib_nodes, entry) {
		if (!port_at(place, node))
			continue;
		err = cmd->plug(node);
		if (err == -EEXIST || err == -ENODEV)
			already = err;
		else if (err)
			return err;
		changed |= !err;
	}
	if (changed)
		return 0;
	return refuse("\"%s\" is already %s", name, already == -EEXIST ? "present" : "removed");
}

static int run_on_node(const struct command *cmd, char *args)
{
	struct softib_node *node;
	struct place place = {};
	u32 value = cmd->value;
	int err, habit = 0;

	if (cmd->takes_value) {
		char *word = strsep(&args, " ");

		if (!args || kstrtou32(word, 10, &value))
			return refuse("\"%s\" is not a number", word);
		if (cmd->most && value > cmd->most)
			return refuse("%s takes at most %u", cmd->name, cmd->most);
	} else if (cmd->sets_habit) {
		habit = parse_habit(&args, &value);
		if (habit < 0)
			return habit;
	}
	err = parse_place(args, &place);
	if (err)
		return err;
	if (cmd->device_only && (place.num || !place.node->name[0]))
		return refuse("%s needs a whole adapter that has a device", cmd->name);
	if (cmd->plug)
		return plug_all(cmd, &place, args);

	spin_lock_irq(&softib_lock);
	list_for_each_entry(node, &softib_nodes, entry) {
		struct softib_port *port = port_at(&place, node);

		if (port && cmd->sets_habit)
			softib_set_habit(node, habit, value);
		else if (port)
			cmd->apply(port, value);
	}
	spin_unlock_irq(&softib_lock);
	return 0;
}

static int run(char *args)
{
	const char *name = strsep(&args, " ");
	const struct command *cmd;
	char none[] = "";
	int err;

	for (cmd = commands; strcmp(cmd->name, name); cmd++)
		if (cmd == &commands[ARRAY_SIZE(commands) - 1])
			return refuse("no command \"%s\"", name);

	if (cmd->build) {
		down_write(&topology_sem);
		err = cmd->build(args ?: none);
		up_write(&topology_sem);
	} else {
		down_read(&topology_sem);
		err = run_on_node(cmd, args ?: none);
		up_read(&topology_sem);
	}
	return err;
}

static ssize_t control_write(struct file *file, const char __user *buf, size_t count, loff_t *pos)
{
	char line[MAX_COMMAND + 1];
	int err;

	if (count > MAX_COMMAND)
		return refuse("command too long");
	if (copy_from_user(line, buf, count))
		return -EFAULT;
	line[count] = '\0';
	line[strcspn(line, "\n")] = '\0';
	err = run(line);
	if (err && err != -EINVAL)
		refuse("%s failed: %pe", line, ERR_PTR(err));
	return err ?: count;
}

static int control_show(struct seq_file *m, void *unused)
{
	spin_lock_irq(&softib_lock);
	seq_printf(m, "%s\n", last_error);
	spin_unlock_irq(&softib_lock);
	return 0;
}

static int control_open(struct inode *inode, struct file *file)
{
	return single_open(file, control_show, NULL);
}

static const struct proc_ops control_ops = {
	.proc_open = control_open,
	.proc_read = seq_read,
	.proc_write = control_write,
	.proc_lseek = seq_lseek,
	.proc_release = single_release,
};

/* DEVICE|switch, present, GUID, bytes, drops, RC QPs, PORT=GUID of each link, description */
static void show_node(struct seq_file *m, struct softib_node *node)
{
	unsigned int num, qps = 0;
	struct softib_qp *qp;

	if (node->dev)
		list_for_each_entry(qp, &node->dev->rc_qps, entry)
			qps++;
	seq_printf(m, "%s\t%d\t0x%016llx\t%llu\t%llu\t%u\t", node->sw ? "switch" : node->name,
		   node->sw || node->dev, node->guid, node->bytes, node->drops, qps);
	for (num = 1; !node->sw && num <= node->nports; num++)
		if (node->ports[num].peer)
			seq_printf(m, "%u=0x%016llx ", num, node->ports[num].guid);
	seq_printf(m, "\t%s\n", node->desc);
}

static int nodes_show(struct seq_file *m, void *unused)
{
	struct softib_node *node;

	spin_lock_irq(&softib_lock);
	list_for_each_entry(node, &softib_nodes, entry)
		if (node->sw || node->name[0])
			show_node(m, node);
	spin_unlock_irq(&softib_lock);
	return 0;
}

static int habits_show(struct seq_file *m, void *unused)
{
	struct softib_node *node;

	spin_lock_irq(&softib_lock);
	list_for_each_entry(node, &softib_nodes, entry)
		if (node->name[0])
			softib_show_habits(m, node);
	spin_unlock_irq(&softib_lock);
	return 0;
}

/* DEVICE:PORT QPN primary|alternate SLID DLID SL P_KEY MTU */
static void show_path(struct seq_file *m, struct softib_qp *qp, const struct softib_path *path)
{
	const struct softib_port *port = path->port;

	if (qp->state != IB_QPS_RTS || !port)
		return;
	seq_printf(m, "%s:%u %u %s %u %u %u %04x %u\n", port->node->name, port->num, qp->ib.qp_num,
		   path == &qp->alt ? "alternate" : "primary", softib_slid(port, &path->av),
		   rdma_ah_get_dlid(&path->av), rdma_ah_get_sl(&path->av),
		   be16_to_cpu(port->pkeys[path->pkey_index]), qp->mtu);
}

static int paths_show(struct seq_file *m, void *unused)
{
	struct softib_node *node;
	struct softib_qp *qp;

	spin_lock_irq(&softib_lock);
	list_for_each_entry(node, &softib_nodes, entry) {
		if (!node->dev)
			continue;
		list_for_each_entry(qp, &node->dev->rc_qps, entry) {
			show_path(m, qp, &qp->path);
			show_path(m, qp, &qp->alt);
		}
	}
	spin_unlock_irq(&softib_lock);
	return 0;
}

static void show_work(struct seq_file *m, const struct softib_work *work)
{
	seq_printf(m, "\"send_wrs\": %llu, \"send_doorbells\": %llu, \"recv_doorbells\": %llu, ",
		   work->send_wrs, work->send_doorbells, work->recv_doorbells);
	seq_printf(m, "\"completions\": %llu, \"interrupts\": %llu, ",
		   work->completions, work->interrupts);
	seq_printf(m, "\"registrations\": %llu, \"invalidations\": %llu",
		   work->registrations, work->invalidations);
}

/* The benchmarks' meter knows this name. */
static int softib_work_show(struct seq_file *m, void *unused)
{
	const char *separator = "";
	struct softib_node *node;

	seq_putc(m, '{');
	spin_lock_irq(&softib_lock);
	list_for_each_entry(node, &softib_nodes, entry) {
		if (!node->name[0])
			continue;
		seq_printf(m, "%s\"%s\": {", separator, node->name);
		show_work(m, &node->work);
		seq_putc(m, '}');
		separator = ",\n ";
	}
	spin_unlock_irq(&softib_lock);
	seq_puts(m, "}\n");
	return 0;
}

static int __init softib_init(void)
{
	struct proc_dir_entry *dir;

	if (!IS_ENABLED(CONFIG_INFINIBAND_VIRT_DMA))
		return -EOPNOTSUPP;
	softib_engine_init();
	dir = proc_mkdir("softib", NULL);
	if (!dir)
		return -ENOMEM;
	if (!proc_create("control", 0600, dir, &control_ops) ||
	    !proc_create_single("habits", 0444, dir, habits_show) ||
	    !proc_create_single("nodes", 0444, dir, nodes_show) ||
	    !proc_create_single("paths", 0444, dir, paths_show) ||
	    !proc_create_single("work", 0444, dir, softib_work_show)) {
		proc_remove(dir);
		return -ENOMEM;
	}
	return 0;
}

static void __exit softib_exit(void)
{
	remove_proc_subtree("softib", NULL);
	softib_nodes_free();
	softib_engine_exit();
}

module_init(softib_init);
module_exit(softib_exit);
MODULE_DESCRIPTION("Software InfiniBand fabric, for tests");
MODULE_LICENSE("GPL");
