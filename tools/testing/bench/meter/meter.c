// SPDX-License-Identifier: GPL-2.0-only
/*
 * A QEMU plugin that counts a guest's instructions by function, and by whom they serve.
 * It adds nothing to what the guest runs.
 *
 * The guest copies /proc/kallsyms to DIR/symbols, and then opens and closes each window
 * by reading /proc/softib/work or /proc/execdomains. Windows are appended to DIR/profile.
 *
 * A function belongs to the side that its module or its name says. One that serves all
 * sides, such as a lock or an allocator, is charged to the last side that ran.
 */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "qemu.h"

#define KERNEL		0x8000000000000000ULL
#define MARKER		"softib_work_show"
#define ROCE_MARKER	"execdomains_proc_show"
#define CQ_TIMER	"cq_timer_expired"
#define COMPLETION	"aio_complete_rw"
#define MAX_NAMES	16

enum side { OTHER, INITIATOR, FABRIC, TARGET, SIDES, ANY = SIDES };

struct symbol {
	uint64_t address;
	char *name;
	char *module;
	enum side side;
	uint64_t counts[SIDES];
};

struct block {
	uint64_t address;
	size_t length;
	struct symbol *symbol;		/* found when it first runs */
	bool is_marker;
	bool is_completion;
	bool is_timer;
};

static const char *const side_names[] = { "other", "initiator", "fabric", "target" };

/* Beginnings of names. */
static const char *const modules[SIDES][MAX_NAMES] = {
	[INITIATOR] = { "ib_mpath", "ib_srp]", "ib_iser]", "libiscsi", "scsi_mod",
			"scsi_transport", "scsi_dh", "sd_mod", "dm_", "nvme_" },
	[FABRIC] = { "softib", "rdma_rxe", "veth" },
	[TARGET] = { "target_core", "ib_srpt", "ib_isert", "iscsi_target", "nvmet" },
};

static const char *const functions[SIDES][MAX_NAMES] = {
	[INITIATOR] = { "blk_", "__blk_", "blkdev_", "__blkdev_", "bio_", "__bio_", "submit_bio",
			"__submit_bio" },
	[OTHER] = { "aio_", "io_submit", "do_syscall_64", "entry_SYSCALL", "__switch_to",
		    "asm_sysvec", "handle_softirqs", "__do_softirq", "process_one_work",
		    "do_idle" },
};

static struct symbol application = { .name = "-", .module = "user]", .side = OTHER };
static struct symbol *symbols;
static size_t nr_symbols;
static char *symbols_path, *profile_path;
static enum side side;
static uint64_t requests, timers;
static bool counting;

int qemu_plugin_version = 1;

static void *must(void *pointer)
{
	if (pointer)
		return pointer;
	perror("meter");
	exit(1);
}

static enum side side_by(const char *const lists[SIDES][MAX_NAMES], const char *name)
{
	for (enum side each = 0; each < SIDES; each++)
		for (const char *const *start = lists[each]; *start; start++)
			if (!strncmp(name, *start, strlen(*start)))
				return each;
	return ANY;
}

static int by_address(const void *a, const void *b)
{
	const struct symbol *left = a, *right = b;

	return (left->address > right->address) - (left->address < right->address);
}

static void load_symbols(void)
{
	FILE *file = must(fopen(symbols_path, "r"));
	char line[1024], name[512], module[64], type;
	size_t room = 0;
	uintmax_t address;

	while (fgets(line, sizeof(line), file)) {
		int fields = sscanf(line, "%jx %c %511s [%63s", &address, &type, name, module);

		if (fields < 3 || !strchr("tTwW", type))
			continue;
		if (nr_symbols == room) {
			room = 2 * room + 1024;
			symbols = must(reallocarray(symbols, room, sizeof(*symbols)));
		}
		symbols[nr_symbols++] = (struct symbol){
			.address = address,
			.name = must(strdup(name)),
			.module = must(strdup(fields == 4 ? module : "kernel]")),
			.side = fields == 4 ? side_by(modules, module) : side_by(functions, name),
		};
	}
	fclose(file);
	qsort(symbols, nr_symbols, sizeof(*symbols), by_address);
}

static void identify(struct block *block)
{
	size_t low = 0, high = nr_symbols;
	bool is_entry;

	while (high - low > 1) {
		size_t middle = (low + high) / 2;

		if (symbols[middle].address <= block->address)
			low = middle;
		else
			high = middle;
	}
	block->symbol = block->address & KERNEL ? &symbols[low] : &application;
	is_entry = block->address == block->symbol->address;
	block->is_marker = is_entry && (!strcmp(block->symbol->name, MARKER) ||
					!strcmp(block->symbol->name, ROCE_MARKER));
	block->is_timer = is_entry && !strcmp(block->symbol->name, CQ_TIMER);
	block->is_completion = is_entry && !strcmp(block->symbol->name, COMPLETION);
}

static void report_symbol(FILE *file, struct symbol *symbol)
{
	for (enum side each = 0; each < SIDES; each++)
		if (symbol->counts[each])
			fprintf(file, "%s %.*s %s %ju\n", side_names[each],
				(int)strcspn(symbol->module, "]"), symbol->module, symbol->name,
				(uintmax_t)symbol->counts[each]);
	memset(symbol->counts, 0, sizeof(symbol->counts));
}

static void close_window(void)
{
	FILE *file = must(fopen(profile_path, "a"));

	fprintf(file, "requests %ju %ju\n", (uintmax_t)requests, (uintmax_t)timers);
	requests = 0;
	timers = 0;
	report_symbol(file, &application);
	for (size_t i = 0; i < nr_symbols; i++)
		report_symbol(file, &symbols[i]);
	fclose(file);
}

static void run_block(unsigned int cpu, void *data)
{
	struct block *block = data;

	if (!nr_symbols)
		return;
	if (!block->symbol)
		identify(block);
	if (block->is_marker) {
		counting = !counting;
		if (!counting)
			close_window();
	}
	if (!counting)
		return;
	if (block->symbol->side != ANY)
		side = block->symbol->side;
	block->symbol->counts[side] += block->length;
	requests += block->is_completion;
	timers += block->is_timer;
}

static void translate(uint64_t id, struct qemu_plugin_tb *tb)
{
	struct block *block = must(calloc(1, sizeof(*block)));

	/* The guest renames the file into place, and then starts a program that is new to it. */
	if (!nr_symbols && !access(symbols_path, F_OK))
		load_symbols();
	block->address = qemu_plugin_tb_vaddr(tb);
	block->length = qemu_plugin_tb_n_insns(tb);
	qemu_plugin_register_vcpu_tb_exec_cb(tb, run_block, QEMU_PLUGIN_CB_NO_REGS, block);
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv)
{
	if (argc != 1 || strncmp(argv[0], "dir=", 4) ||
	    asprintf(&symbols_path, "%s/symbols", argv[0] + 4) < 0 ||
	    asprintf(&profile_path, "%s/profile", argv[0] + 4) < 0)
		return -1;
	qemu_plugin_register_vcpu_tb_trans_cb(id, translate);
	return 0;
}
