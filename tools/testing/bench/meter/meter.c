// SPDX-License-Identifier: GPL-2.0-only
/*
 * A QEMU plugin that counts the instructions of a guest with one CPU, by function and by
 * whom they serve. It adds nothing to what the guest runs.
 *
 * The guest opens and closes each window with a marker. Windows are appended to DIR/profile.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "qemu.h"
#include "symbols.h"

struct block {
	uint64_t address;
	size_t length;
	uint64_t *counts;		/* its function's; these three are found when it runs */
	enum side side;
	enum event event;
};

static const char *const side_names[] = { "other", "initiator", "fabric", "target" };

static uint64_t (*counts)[SIDES];	/* by symbol */
static char *symbols_path, *profile_path;
static enum side side;
static uint64_t requests, timers;
static bool counting;

int qemu_plugin_version = 1;

static void identify(struct block *block)
{
	size_t symbol = symbol_at(block->address);

	block->counts = counts[symbol];
	block->side = symbols[symbol].side;
	block->event = event_at(block->address);
}

static void close_window(void)
{
	FILE *file = must(fopen(profile_path, "a"));

	fprintf(file, "requests %ju %ju\n", (uintmax_t)requests, (uintmax_t)timers);
	for (size_t i = 0; i < nr_symbols; i++)
		for (enum side each = 0; each < SIDES; each++)
			if (counts[i][each])
				fprintf(file, "%s %s %s %ju\n", side_names[each], symbols[i].module,
					symbols[i].name, (uintmax_t)counts[i][each]);
	fclose(file);
	memset(counts, 0, nr_symbols * sizeof(*counts));
	requests = 0;
	timers = 0;
}

static void run_block(unsigned int cpu, void *data)
{
	struct block *block = data;

	if (!counts)
		return;
	if (!block->counts)
		identify(block);
	if (block->event == MARKER) {
		counting = !counting;
		if (!counting)
			close_window();
	}
	if (!counting)
		return;
	if (block->side != ANY)
		side = block->side;
	block->counts[side] += block->length;
	requests += block->event == COMPLETION;
	timers += block->event == CQ_TIMER;
}

static void translate(uint64_t id, struct qemu_plugin_tb *tb)
{
	struct block *block = must(calloc(1, sizeof(*block)));

	if (!counts && load_symbols(symbols_path))
		counts = must(calloc(nr_symbols, sizeof(*counts)));
	block->address = qemu_plugin_tb_vaddr(tb);
	block->length = qemu_plugin_tb_n_insns(tb);
	qemu_plugin_register_vcpu_tb_exec_cb(tb, run_block, QEMU_PLUGIN_CB_NO_REGS, block);
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv)
{
	symbols_path = path_in_dir(argc, argv, "symbols");
	profile_path = path_in_dir(argc, argv, "profile");
	if (!symbols_path || !profile_path)
		return -1;
	qemu_plugin_register_vcpu_tb_trans_cb(id, translate);
	return 0;
}
