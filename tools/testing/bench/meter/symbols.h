/* SPDX-License-Identifier: GPL-2.0-only */
/* The guest's functions, and whom each serves. */
#ifndef METER_SYMBOLS_H
#define METER_SYMBOLS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum side { OTHER, INITIATOR, FABRIC, TARGET, SIDES, ANY = SIDES };

/* What it means that the guest calls a function. */
enum event { NO_EVENT, MARKER, COMPLETION, CQ_TIMER };

struct symbol {
	uint64_t address;
	char *name;
	char *module;
	enum side side;
};

/* By address. The first stands for all of user space. */
extern struct symbol *symbols;
extern size_t nr_symbols;

void *must(void *pointer);
char *path_in_dir(int argc, char **argv, const char *name);
bool load_symbols(const char *path);
size_t symbol_at(uint64_t address);
enum event event_at(uint64_t address);

#endif /* METER_SYMBOLS_H */
