// SPDX-License-Identifier: GPL-2.0-only
/*
 * torture-load SEED OFFSET THINK_MS: a verifying load, steered by lines on its
 * standard input. It answers each with "ok" and its totals, or "failed".
 *
 *   open DISK         start direct I/O on the 4 MiB at OFFSET
 *   doom              the disk is about to go, so errors are in order
 *   close             stop that I/O
 *   sample DISK       read, write and read back one range
 *   check DISK        compare all from OFFSET on with the model
 *   start-files DIR   start writing files
 *   stop-files
 *   check-files DIR   read every file
 *   progress          answer once all that is in flight has ended, and more
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "load.h"

struct totals totals;

static const struct command {
	const char *name;
	void (*plain)(void);
	void (*with_path)(const char *path);
} commands[] = {
	{ "open", .with_path = blocks_open },
	{ "doom", .plain = blocks_doom },
	{ "close", .plain = blocks_close },
	{ "sample", .with_path = blocks_sample },
	{ "check", .with_path = blocks_check },
	{ "start-files", .with_path = files_start },
	{ "stop-files", .plain = files_stop },
	{ "check-files", .with_path = files_check },
	{ "progress", .plain = workers_await_progress },
	{}
};

void give_up(void)
{
	dprintf(STDOUT_FILENO, "failed\n");
	_exit(1);
}

static void obey(char *line)
{
	const char *name = strsep(&line, " ");
	const struct command *command = commands;

	while (command->name && strcmp(command->name, name))
		command++;
	if (command->plain && !line)
		command->plain();
	else if (command->with_path && line)
		command->with_path(line);
	else
		fail("bad command '%s'", name);
}

int main(int argc, char **argv)
{
	char line[256];
	__u64 seed;

	if (argc != 4)
		errx(2, "usage: torture-load SEED OFFSET THINK_MS");
	seed = strtoull(argv[1], NULL, 0);
	think_ms = strtoul(argv[3], NULL, 0);
	blocks_init(seed, strtoull(argv[2], NULL, 0));
	files_init(seed);

	while (fgets(line, sizeof(line), stdin)) {
		line[strcspn(line, "\n")] = '\0';
		obey(line);
		pthread_mutex_lock(&lock);
		dprintf(STDOUT_FILENO, "ok %llu %llu %llu %llu\n", totals.writes,
			totals.failed_writes, totals.files, totals.verified_bytes);
		pthread_mutex_unlock(&lock);
	}
	return 0;
}
