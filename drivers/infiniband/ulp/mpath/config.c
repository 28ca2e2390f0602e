// SPDX-License-Identifier: GPL-2.0-only
/* Settings: one table and one parser serve module parameters, sysfs and connect options. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/ctype.h>
#include <linux/module.h>

#include "mpath.h"

#define PORT_SEPARATORS "+, "

static const struct ib_mpath_word automatic[] = { { "auto", 0 }, {} };
static const struct ib_mpath_word off[] = { { "off", 0 }, {} };
static const struct ib_mpath_word on_off[] = { { "on", 1 }, { "off", 0 }, {} };
static const struct ib_mpath_word apm_modes[] = {
	{ "on", IB_MPATH_APM_ON },
	{ "off", IB_MPATH_APM_OFF },
	{ "force", IB_MPATH_APM_FORCE },
	{}
};

static const struct ib_mpath_word policies[] = {
	{ "adaptive", MPATH_ADAPTIVE },
	{ "round-robin", MPATH_ROUND_ROBIN },
	{ "failover", MPATH_FAILOVER },
	{}
};

static struct ib_mpath_tunable tunables[IB_MPATH_CORE_TUNABLES] = {
	[IB_MPATH_LANES] = { "lanes", 0, 1, IB_MPATH_MAX_LANES, .words = automatic },
	[IB_MPATH_POLICY] = { "policy", MPATH_ADAPTIVE, .words = policies },
	[IB_MPATH_APM] = { "apm", IB_MPATH_APM_ON, 0, 1, .words = apm_modes },
	[IB_MPATH_PROBE_MS] = { "probe_ms", 5, 1, 1000 },
	[IB_MPATH_STALL_MS] = { "stall_ms", 10, 1, 10000 },
	[IB_MPATH_REPLAY_MS] = { "replay_ms", 150, 10, 60000 },
	[IB_MPATH_FAILBACK_MS] = { "failback_ms", 5000, 0, 3600000 },
	[IB_MPATH_STRIPE_KB] = { "stripe_kb", 512, 4, 1024, true, off },
	[IB_MPATH_TRACE_ROUTES] = { "trace_routes", 1, 0, 1, .words = on_off },
	[IB_MPATH_PROVE] = { "prove", 1, 0, 1, .words = on_off },
};

/* Under the module's parameter lock. */
static char default_ports[IB_MPATH_PORTS_SIZE] = "all";

/**
 * ib_mpath_refuse() - say why something is refused
 * @why: where the words go
 * @fmt: as for printf
 *
 * Return: -EINVAL.
 */
int ib_mpath_refuse(struct ib_mpath_why *why, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vsnprintf(why->text, sizeof(why->text), fmt, args);
	va_end(args);
	return -EINVAL;
}
EXPORT_SYMBOL_GPL(ib_mpath_refuse);

/* How much of a refused value to quote. */
static int quoted(const char *text)
{
	return min_t(size_t, strcspn(text, "\n"), 16);
}

int mpath_tunable_parse(const struct ib_mpath_tunable *tunable, const char *text, u32 *value,
			struct ib_mpath_why *why)
{
	const struct ib_mpath_word *w;
	char takes[96] = "";
	int len = 0;
	u32 number;

	for (w = tunable->words; w && w->word; w++) {
		if (sysfs_streq(text, w->word)) {
			*value = w->value;
			return 0;
		}
		len += scnprintf(takes + len, sizeof(takes) - len, "%s%s", len ? ", " : "",
				 w->word);
	}

	if (tunable->max) {
		if (!kstrtou32(text, 10, &number) && number >= tunable->min &&
		    number <= tunable->max && (!tunable->power_of_two || is_power_of_2(number))) {
			*value = number;
			return 0;
		}
		scnprintf(takes + len, sizeof(takes) - len, "%sa %s from %u to %u",
			  len ? " or " : "", tunable->power_of_two ? "power of two" : "number",
			  tunable->min, tunable->max);
	}
	return ib_mpath_refuse(why, "%s takes %s, not \"%*pE\"", tunable->name, takes,
			       quoted(text), text);
}
EXPORT_SYMBOL_IF_KUNIT(mpath_tunable_parse);

int mpath_tunable_format(const struct ib_mpath_tunable *tunable, u32 value, char *page)
{
	const struct ib_mpath_word *w;

	for (w = tunable->words; w && w->word; w++)
		if (w->value == value)
			return scnprintf(page, PAGE_SIZE, "%s\n", w->word);
	return scnprintf(page, PAGE_SIZE, "%u\n", value);
}
EXPORT_SYMBOL_IF_KUNIT(mpath_tunable_format);

/* Reads DEVICE[:PORT], where port 0 means any. Returns its length, or 0 if it is malformed. */
static size_t scan_port(const char *text, size_t *name_len, u32 *port)
{
	const char *p = text;

	while (isascii(*p) && (isalnum(*p) || *p == '_' || *p == '-' || *p == '.'))
		p++;
	*name_len = p - text;
	*port = 0;
	if (!*name_len || *name_len >= IB_DEVICE_NAME_MAX)
		return 0;
	if (*p == ':') {
		for (p++; isdigit(*p) && *port <= U8_MAX; p++)
			*port = *port * 10 + *p - '0';
		if (!*port || *port > U8_MAX)
			return 0;
	}
	return p - text;
}

int mpath_ports_parse(const char *text, char *ports, struct ib_mpath_why *why)
{
	size_t len = strlen(text), name_len, step;
	const char *p;
	u32 port;

	if (len && text[len - 1] == '\n')
		len--;
	if (len >= IB_MPATH_PORTS_SIZE)
		return ib_mpath_refuse(why, "ports takes at most %d characters",
				       IB_MPATH_PORTS_SIZE - 1);

	for (p = text;; p += step + 1) {
		step = scan_port(p, &name_len, &port);
		if (step && p + step == text + len)
			break;
		if (!step || !strchr(PORT_SEPARATORS, p[step]))
			return ib_mpath_refuse(why,
					       "ports takes all or NAME[:PORT]+..., not \"%*pE\"",
					       quoted(p), p);
	}
	memcpy(ports, text, len);
	ports[len] = '\0';
	return 0;
}
EXPORT_SYMBOL_IF_KUNIT(mpath_ports_parse);

/* @ports has been through mpath_ports_parse(). */
bool mpath_ports_match(const char *ports, const char *device, u32 port)
{
	size_t name_len, step;
	u32 wanted;

	if (!strcmp(ports, "all"))
		return true;
	for (;; ports += step + 1) {
		step = scan_port(ports, &name_len, &wanted);
		if (name_len == strlen(device) && !memcmp(ports, device, name_len) &&
		    (!wanted || wanted == port))
			return true;
		if (!ports[step])
			return false;
	}
}
EXPORT_SYMBOL_IF_KUNIT(mpath_ports_match);

/*
 * Copies a list that has been through mpath_ports_parse(), with each adapter's name as
 * @respell leaves it. Returns the copy's length, or -E2BIG.
 */
ssize_t mpath_ports_respell(const char *ports, void (*respell)(char *name), char *text, size_t size)
{
	char name[IB_DEVICE_NAME_MAX];
	size_t name_len, step, len = 0;
	u32 port;

	for (; *ports; ports += step) {
		step = scan_port(ports, &name_len, &port);
		step += !!ports[step];
		strscpy(name, ports, name_len + 1);
		respell(name);
		len += snprintf(text + len, size - len, "%s%.*s", name, (int)(step - name_len),
				ports + name_len);
		if (len >= size)
			return -E2BIG;
	}
	return len;
}
EXPORT_SYMBOL_IF_KUNIT(mpath_ports_respell);

int mpath_ports_format(const char *ports, char *page)
{
	ssize_t len = mpath_ports_respell(ports, mpath_to_present_name, page, PAGE_SIZE - 1);

	return len < 0 ? len : len + scnprintf(page + len, PAGE_SIZE - len, "\n");
}

/* Ties a setting's names to the adapters that have them now. */
static int bind_ports(char *ports, struct ib_mpath_why *why)
{
	char bound[IB_MPATH_PORTS_SIZE];

	if (mpath_ports_respell(ports, mpath_to_lasting_name, bound, sizeof(bound)) < 0)
		return ib_mpath_refuse(why, "ports has no room for the GUIDs of so many adapters");
	strscpy(ports, bound, sizeof(bound));
	return 0;
}

static int bind_group(struct ib_mpath_group *group, void *unused)
{
	struct ib_mpath_why why;

	if (bind_ports(group->config.ports, &why))
		mpath_warn(group, "%s\n", why.text);
	return 0;
}

void mpath_ports_bind_all(void)
{
	struct ib_mpath_why why;

	kernel_param_lock(THIS_MODULE);
	if (bind_ports(default_ports, &why))
		pr_warn("%s\n", why.text);
	kernel_param_unlock(THIS_MODULE);
	mpath_visit_groups(bind_group, NULL);
}

/* Returns NULL after the last. */
const struct ib_mpath_tunable *mpath_tunable_of(const struct ib_mpath_ops *ops, unsigned int number)
{
	if (number < IB_MPATH_CORE_TUNABLES)
		return &tunables[number];
	number -= IB_MPATH_CORE_TUNABLES;
	return number < ops->nr_tunables ? &ops->tunables[number] : NULL;
}
EXPORT_SYMBOL_IF_KUNIT(mpath_tunable_of);

/**
 * ib_mpath_config_init() - take the defaults from the module parameters
 * @config: to fill in
 * @ops: the consumer
 */
void ib_mpath_config_init(struct ib_mpath_config *config, const struct ib_mpath_ops *ops)
{
	unsigned int i;

	memset(config, 0, sizeof(*config));
	for (i = 0; i < IB_MPATH_MAX_TUNABLES && mpath_tunable_of(ops, i); i++)
		config->value[i] = READ_ONCE(mpath_tunable_of(ops, i)->value);
	kernel_param_lock(THIS_MODULE);
	strscpy(config->ports, default_ports, sizeof(config->ports));
	kernel_param_unlock(THIS_MODULE);
}
EXPORT_SYMBOL_GPL(ib_mpath_config_init);

/**
 * ib_mpath_config_set() - change one setting
 * @config: where
 * @ops: the consumer
 * @name: which
 * @text: its new value
 * @why: the cause, if it is refused
 *
 * Return: 0, or -EINVAL with nothing changed.
 */
int ib_mpath_config_set(struct ib_mpath_config *config, const struct ib_mpath_ops *ops,
			const char *name, const char *text, struct ib_mpath_why *why)
{
	char ports[IB_MPATH_PORTS_SIZE];
	unsigned int i;

	for (i = 0; i < IB_MPATH_MAX_TUNABLES && mpath_tunable_of(ops, i); i++)
		if (!strcmp(name, mpath_tunable_of(ops, i)->name))
			return mpath_tunable_parse(mpath_tunable_of(ops, i), text,
						   &config->value[i], why);
	if (strcmp(name, "ports"))
		return ib_mpath_refuse(why, "unknown option \"%*pE\"", quoted(name), name);

	if (mpath_ports_parse(text, ports, why))
		return -EINVAL;
	if (strcmp(ports, "all") && !mpath_any_port_allowed(ports))
		return ib_mpath_refuse(why, "ports names no RDMA port of this host: %s", ports);
	if (bind_ports(ports, why))
		return -EINVAL;
	strscpy(config->ports, ports, sizeof(config->ports));
	return 0;
}
EXPORT_SYMBOL_GPL(ib_mpath_config_set);

/* Lines of NAME=VALUE. After a refusal, @config is of no use. */
int mpath_config_set_lines(struct ib_mpath_config *config, const struct ib_mpath_ops *ops,
			   const char *text, struct ib_mpath_why *why)
{
	char *copy = kstrdup(text, GFP_NOIO), *rest = copy, *name, *value;
	const char *earlier;
	int err = 0;

	if (!copy)
		return ib_mpath_refuse(why, "out of memory");
	while (!err && rest && *rest) {
		value = strsep(&rest, "\n");
		name = strsep(&value, "=");
		if (!value)
			err = ib_mpath_refuse(why, "\"%*pE\" is not NAME=VALUE", quoted(name),
					      name);
		/* Each line before has become a name and a value. */
		for (earlier = copy; !err && earlier < name; earlier += strlen(earlier) + 1) {
			if (!strcmp(earlier, name))
				err = ib_mpath_refuse(why, "%s is given twice", name);
			earlier += strlen(earlier) + 1;
		}
		err = err ?: ib_mpath_config_set(config, ops, name, value, why);
	}
	kfree(copy);
	return err;
}

static int set_tunable(const char *text, const struct kernel_param *param)
{
	struct ib_mpath_tunable *tunable = param->arg;
	struct ib_mpath_why why;
	u32 value;

	if (mpath_tunable_parse(tunable, text, &value, &why)) {
		pr_err("%s\n", why.text);
		return -EINVAL;
	}
	WRITE_ONCE(tunable->value, value);
	return 0;
}

static int get_tunable(char *page, const struct kernel_param *param)
{
	const struct ib_mpath_tunable *tunable = param->arg;

	return mpath_tunable_format(tunable, tunable->value, page);
}

const struct kernel_param_ops ib_mpath_tunable_ops = { .set = set_tunable, .get = get_tunable };
EXPORT_SYMBOL_GPL(ib_mpath_tunable_ops);

/* The adapters may not be there yet, so only the form is checked. */
static int set_ports(const char *text, const struct kernel_param *param)
{
	char ports[IB_MPATH_PORTS_SIZE];
	struct ib_mpath_why why;
	int err = mpath_ports_parse(text, ports, &why) ?: bind_ports(ports, &why);

	if (err)
		pr_err("%s\n", why.text);
	else
		strscpy(default_ports, ports, sizeof(default_ports));
	return err;
}

static int get_ports(char *page, const struct kernel_param *param)
{
	return mpath_ports_format(default_ports, page);
}

static const struct kernel_param_ops ports_ops = { .set = set_ports, .get = get_ports };

module_param_cb(lanes, &ib_mpath_tunable_ops, &tunables[IB_MPATH_LANES], 0644);
MODULE_PARM_DESC(lanes, "Lanes in a group: auto, or 1 to 16");
module_param_cb(policy, &ib_mpath_tunable_ops, &tunables[IB_MPATH_POLICY], 0644);
MODULE_PARM_DESC(policy, "How requests are spread: adaptive, round-robin or failover");
module_param_cb(apm, &ib_mpath_tunable_ops, &tunables[IB_MPATH_APM], 0644);
MODULE_PARM_DESC(apm, "Load an alternate path into each lane: where the target bears it (on), off or force");
module_param_cb(probe_ms, &ib_mpath_tunable_ops, &tunables[IB_MPATH_PROBE_MS], 0644);
MODULE_PARM_DESC(probe_ms, "Silence after which a busy lane is probed");
module_param_cb(stall_ms, &ib_mpath_tunable_ops, &tunables[IB_MPATH_STALL_MS], 0644);
MODULE_PARM_DESC(stall_ms, "Wait for a probe's acknowledgment, before the lane migrates");
module_param_cb(replay_ms, &ib_mpath_tunable_ops, &tunables[IB_MPATH_REPLAY_MS], 0644);
MODULE_PARM_DESC(replay_ms, "Further wait before a lane that cannot migrate is given up");
module_param_cb(failback_ms, &ib_mpath_tunable_ops, &tunables[IB_MPATH_FAILBACK_MS], 0644);
MODULE_PARM_DESC(failback_ms, "How long a path must work again before it carries a lane");
module_param_cb(stripe_kb, &ib_mpath_tunable_ops, &tunables[IB_MPATH_STRIPE_KB], 0644);
MODULE_PARM_DESC(stripe_kb, "Split I/O at multiples of this: off, or a power of two, 4 to 1024");
module_param_cb(trace_routes, &ib_mpath_tunable_ops, &tunables[IB_MPATH_TRACE_ROUTES], 0644);
MODULE_PARM_DESC(trace_routes, "Ask the SA which switches each path crosses: on or off");
module_param_cb(prove, &ib_mpath_tunable_ops, &tunables[IB_MPATH_PROVE], 0644);
MODULE_PARM_DESC(prove, "Seek proof that a target has finished with a dead lane: on or off");
module_param_cb(ports, &ports_ops, NULL, 0644);
MODULE_PARM_DESC(ports, "Local ports to use: all, or DEVICE[:PORT] joined by +");
