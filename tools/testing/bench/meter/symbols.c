// SPDX-License-Identifier: GPL-2.0-only
/*
 * The guest copies /proc/kallsyms to DIR/symbols. A function belongs to the side that its
 * module or its name says. One that serves all sides, such as a lock or an allocator, is
 * charged to the last side that ran on its CPU.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "symbols.h"

#define MAX_NAMES	16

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

static const char *const events[][MAX_NAMES] = {
	/* The guest reads /proc/softib/work, or on RoCE /proc/execdomains. */
	[MARKER] = { "softib_work_show", "execdomains_proc_show" },
	[COMPLETION] = { "aio_complete_rw" },
	[CQ_TIMER] = { "cq_timer_expired" },
};

struct symbol *symbols;
size_t nr_symbols;

void *must(void *pointer)
{
	if (pointer)
		return pointer;
	perror("meter");
	exit(1);
}

/* A plugin's one argument is dir=DIR. */
char *path_in_dir(int argc, char **argv, const char *name)
{
	char *path;

	if (argc != 1 || strncmp(argv[0], "dir=", 4) ||
	    asprintf(&path, "%s/%s", argv[0] + 4, name) < 0)
		return NULL;
	return path;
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

/*
 * Returns whether they are there. Call it for each translation: the guest renames the file
 * into place, and then starts a program that is new to it.
 */
bool load_symbols(const char *path)
{
	char line[1024], name[512], module[64], type;
	FILE *file = nr_symbols ? NULL : fopen(path, "r");
	size_t room = 1024;
	uintmax_t address;

	if (!file)
		return nr_symbols;
	symbols = must(calloc(room, sizeof(*symbols)));
	symbols[nr_symbols++] = (struct symbol){ .name = "-", .module = "user", .side = OTHER };
	while (fgets(line, sizeof(line), file)) {
		int fields = sscanf(line, "%jx %c %511s [%63s", &address, &type, name, module);

		if (fields < 3 || !strchr("tTwW", type))
			continue;
		if (nr_symbols == room) {
			room *= 2;
			symbols = must(reallocarray(symbols, room, sizeof(*symbols)));
		}
		symbols[nr_symbols++] = (struct symbol){
			.address = address,
			.name = must(strdup(name)),
			.module = fields == 4 ? must(strndup(module, strcspn(module, "]"))) :
						"kernel",
			.side = fields == 4 ? side_by(modules, module) : side_by(functions, name),
		};
	}
	fclose(file);
	qsort(symbols, nr_symbols, sizeof(*symbols), by_address);
	return true;
}

size_t symbol_at(uint64_t address)
{
	size_t low = 0, high = nr_symbols;

	while (high - low > 1) {
		size_t middle = (low + high) / 2;

		if (symbols[middle].address <= address)
			low = middle;
		else
			high = middle;
	}
	return low;
}

enum event event_at(uint64_t address)
{
	const struct symbol *symbol = &symbols[symbol_at(address)];

	for (enum event each = MARKER; symbol->address == address && each <= CQ_TIMER; each++)
		for (const char *const *name = events[each]; *name; name++)
			if (!strcmp(symbol->name, *name))
				return each;
	return NO_EVENT;
}
