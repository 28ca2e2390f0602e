// SPDX-License-Identifier: GPL-2.0-only
/* An adapter's habits by name, and the firmware commands that two of them slow down. */
#include <linux/delay.h>
#include <linux/seq_file.h>

#include "softib.h"

static const struct habit {
	const char *name;
	const char *words[4];	/* by value; none: it is a number */
	u32 max;
} habits[SOFTIB_HABITS] = {
	[SOFTIB_ACK_DELAY]	= { "ack-delay", .max = 31 },
	[SOFTIB_ACK_FLOOR_MS]	= { "ack-floor", .max = U32_MAX },
	[SOFTIB_AFFINITY]	= { "affinity", .max = U32_MAX },
	[SOFTIB_COMMAND_MS]	= { "command-ms", .max = 60000 },
	[SOFTIB_DMA]		= { "dma", { "off", "on" } },
	[SOFTIB_FENCE]		= { "fence", { "off", "reg", "all" } },
	[SOFTIB_HANG]		= { "hang", { "off", "on" } },
	[SOFTIB_MIGRATION]	= { "migration", { "on", "off", "silent" } },
	[SOFTIB_PATH_BITS]	= { "path-bits", { "off", "on" } },
	[SOFTIB_REFUSALS]	= { "refusals", .max = U32_MAX },
	[SOFTIB_REUSE]		= { "reuse", { "off", "on" } },
	[SOFTIB_VIRTUAL]	= { "virtual", { "off", "on" } },
};

static DECLARE_WAIT_QUEUE_HEAD(hung_commands);

/* Returns the habit, or -ENOENT for a bad @name, or -EINVAL for a bad @word. */
int softib_parse_habit(const char *name, const char *word, u32 *value)
{
	const struct habit *habit;
	int index;

	for (habit = habits; strcmp(habit->name, name); habit++)
		if (habit == &habits[SOFTIB_HABITS - 1])
			return -ENOENT;
	if (habit->words[0]) {
		index = match_string(habit->words, ARRAY_SIZE(habit->words), word);
		if (index < 0)
			return -EINVAL;
		*value = index;
	} else if (kstrtou32(word, 10, value) || *value > habit->max) {
		return -EINVAL;
	}
	return habit - habits;
}

void softib_set_habit(struct softib_node *node, enum softib_habit habit, u32 value)
{
	WRITE_ONCE(node->habits[habit], value);
	if (habit == SOFTIB_HANG)
		wake_up_all(&hung_commands);
}

/* DEVICE KIND HABIT=VALUE... hung=COMMANDS */
void softib_show_habits(struct seq_file *m, const struct softib_node *node)
{
	unsigned int i;

	seq_printf(m, "%s %s", node->name, node->adapter->name);
	for (i = 0; i < SOFTIB_HABITS; i++) {
		if (habits[i].words[0])
			seq_printf(m, " %s=%s", habits[i].name, habits[i].words[node->habits[i]]);
		else
			seq_printf(m, " %s=%u", habits[i].name, node->habits[i]);
	}
	seq_printf(m, " hung=%d\n", atomic_read(&node->hung));
}

/* A verb calls this before it takes effect. Commands do not wait for each other. */
void softib_command(struct ib_device *device)
{
	struct softib_node *node = to_dev(device)->node;
	u32 ms = softib_habit(node, SOFTIB_COMMAND_MS);

	/* Both drivers allocate for each command, and so wait when no memory is free. */
	free_page(__get_free_page(GFP_KERNEL | __GFP_NOWARN));
	if (ms)
		usleep_range(ms * USEC_PER_MSEC, ms * USEC_PER_MSEC + 50);
	if (!softib_habit(node, SOFTIB_HANG))
		return;
	atomic_inc(&node->hung);
	wait_event_idle(hung_commands, !softib_habit(node, SOFTIB_HANG));
	atomic_dec(&node->hung);
}

/* For PDs and new QPs, which mlx4 numbers without asking the firmware. */
void softib_numbering_command(struct ib_device *device)
{
	might_sleep();
	if (to_dev(device)->node->adapter->driver != RDMA_DRIVER_MLX4)
		softib_command(device);
}
