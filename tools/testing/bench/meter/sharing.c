// SPDX-License-Identifier: GPL-2.0-only
/*
 * A QEMU plugin that finds the cache lines which the initiator writes from more than one CPU.
 *
 * A marker opens a window, which ends after a fixed number of requests, so that the counts of
 * lines can be compared. DIR/window then appears, with a row for each function and a total:
 * moves and writes for each request, lines, and a name. A write moves its line if another CPU
 * wrote it last.
 *
 * Watching memory is slow, so it starts only with the first window. It never stops, since
 * QEMU 7.2 can go on using a memory callback that it has freed.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "qemu.h"
#include "symbols.h"

#define REQUESTS	2000
#define MAX_WRITES	(REQUESTS * 16384)
#define MAX_CPUS	64
#define LINE_BYTES	64

struct write {
	uint64_t line;
	uint32_t order;
	uint32_t symbol : 24;
	uint32_t cpu : 8;
};

struct tally {
	uint64_t moves, writes, lines;
	uint64_t last_line;
};

static struct cpu {
	enum side side;
	struct write last;
} cpus[MAX_CPUS];

/* It guards the window, and the loading of the symbols. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char *symbols_path, *partial_path, *window_path;
static struct write writes[MAX_WRITES];
static unsigned int nr_writes, requests;
static atomic_bool counting;
static bool watching;		/* changes only while every CPU is stopped */
static uint64_t plugin;

int qemu_plugin_version = 1;

static void translate(uint64_t id, struct qemu_plugin_tb *tb);

static int by_line(const void *a, const void *b)
{
	const struct write *left = a, *right = b;

	if (left->line != right->line)
		return left->line > right->line ? 1 : -1;
	return left->order > right->order ? 1 : -1;
}

static void count(struct tally *tally, uint64_t line, bool moved)
{
	tally->moves += moved;
	tally->writes++;
	tally->lines += tally->last_line != line;
	tally->last_line = line;
}

static void print_tally(FILE *file, const struct tally *tally, const char *name, const char *module)
{
	fprintf(file, "%9.3f %9.3f %6ju  %s [%s]\n", (double)tally->moves / REQUESTS,
		(double)tally->writes / REQUESTS, (uintmax_t)tally->lines, name, module);
}

static void report(FILE *file)
{
	struct tally *tallies = must(calloc(nr_symbols, sizeof(*tallies))), total = {};
	const struct write *first, *next, *end = writes + nr_writes;

	qsort(writes, nr_writes, sizeof(*writes), by_line);
	for (first = writes; first < end; first = next) {
		bool shared = false;

		for (next = first; next < end && next->line == first->line; next++)
			shared |= next->cpu != first->cpu;
		for (const struct write *each = first; shared && each < next; each++) {
			bool moved = each != first && each->cpu != each[-1].cpu;

			count(&tallies[each->symbol], each->line, moved);
			count(&total, each->line, moved);
		}
	}
	print_tally(file, &total, "total", "initiator");
	for (size_t i = 0; i < nr_symbols; i++)
		if (tallies[i].writes)
			print_tally(file, &tallies[i], symbols[i].name, symbols[i].module);
	free(tallies);
}

static void open_window(void)
{
	nr_writes = 0;
	requests = 0;
	counting = true;
}

static void close_window(void)
{
	FILE *file = must(fopen(partial_path, "w"));

	counting = false;
	report(file);
	fclose(file);
	rename(partial_path, window_path);
}

/* Every CPU is stopped, and QEMU has dropped its translations and our callbacks. */
static void start_watching(uint64_t id)
{
	watching = true;
	open_window();
	qemu_plugin_register_vcpu_tb_trans_cb(id, translate);
}

static void mark(unsigned int cpu, void *unused)
{
	if (!watching) {
		qemu_plugin_reset(plugin, start_watching);
		return;
	}
	pthread_mutex_lock(&lock);
	open_window();
	pthread_mutex_unlock(&lock);
}

static void complete(unsigned int cpu, void *unused)
{
	pthread_mutex_lock(&lock);
	if (counting && ++requests == REQUESTS)
		close_window();
	pthread_mutex_unlock(&lock);
}

static void enter(unsigned int cpu, void *data)
{
	const struct symbol *symbol = data;

	cpus[cpu].side = symbol->side;
}

static void log_write(struct write write)
{
	if (nr_writes == MAX_WRITES) {
		fprintf(stderr, "sharing: too many writes in one window\n");
		abort();
	}
	write.order = nr_writes;
	writes[nr_writes++] = write;
}

/* A function's run of writes to one line counts once. */
static void access_memory(unsigned int cpu, uint32_t info, uint64_t address, void *data)
{
	struct write write = { address / LINE_BYTES, 0, (struct symbol *)data - symbols, cpu };
	struct write *last = &cpus[cpu].last;

	if (!counting || cpus[cpu].side != INITIATOR || !qemu_plugin_mem_is_store(info) ||
	    (write.line == last->line && write.symbol == last->symbol))
		return;
	*last = write;
	pthread_mutex_lock(&lock);
	if (counting)
		log_write(write);
	pthread_mutex_unlock(&lock);
}

static void watch(struct qemu_plugin_tb *tb, struct symbol *symbol)
{
	if (symbol->side != ANY)
		qemu_plugin_register_vcpu_tb_exec_cb(tb, enter, QEMU_PLUGIN_CB_NO_REGS, symbol);
	if (symbol->side != ANY && symbol->side != INITIATOR)
		return;
	for (size_t i = 0; i < qemu_plugin_tb_n_insns(tb); i++)
		qemu_plugin_register_vcpu_mem_cb(qemu_plugin_tb_get_insn(tb, i), access_memory,
						 QEMU_PLUGIN_CB_NO_REGS, QEMU_PLUGIN_MEM_RW,
						 symbol);
}

static void translate(uint64_t id, struct qemu_plugin_tb *tb)
{
	uint64_t address = qemu_plugin_tb_vaddr(tb);
	bool loaded;

	pthread_mutex_lock(&lock);
	loaded = load_symbols(symbols_path);
	pthread_mutex_unlock(&lock);
	if (!loaded)
		return;
	if (event_at(address) == MARKER)
		qemu_plugin_register_vcpu_tb_exec_cb(tb, mark, QEMU_PLUGIN_CB_NO_REGS, NULL);
	if (event_at(address) == COMPLETION && watching)
		qemu_plugin_register_vcpu_tb_exec_cb(tb, complete, QEMU_PLUGIN_CB_NO_REGS, NULL);
	if (watching)
		watch(tb, &symbols[symbol_at(address)]);
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv)
{
	plugin = id;
	symbols_path = path_in_dir(argc, argv, "symbols");
	partial_path = path_in_dir(argc, argv, "window.new");
	window_path = path_in_dir(argc, argv, "window");
	if (!symbols_path || !partial_path || !window_path)
		return -1;
	qemu_plugin_register_vcpu_tb_trans_cb(id, translate);
	return 0;
}
