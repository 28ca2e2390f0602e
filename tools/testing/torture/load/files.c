// SPDX-License-Identifier: GPL-2.0-only
/* Files that are replaced as a careful program would, and read back from the disk. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "load.h"

#define FILES		24
#define MAX_SECTORS	96
/* Stamps that no sector of the disk has as its own. */
#define NUMBER(file, sector)	(((file) + 1) * 1000000ULL + (sector))

static struct {
	unsigned int generation, sectors;
} model[FILES];

static struct worker writer;
static int directory;

static void check_file(unsigned int file)
{
	unsigned int i, generation = model[file].generation;
	char name[16];
	ssize_t bytes;
	int fd;

	if (!generation)
		return;
	sprintf(name, "file%u", file);
	fd = openat(directory, name, O_RDONLY);
	if (fd < 0 || posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED))
		fail("opening %s: %m", name);
	bytes = read(fd, writer.buffer, MAX_SECTORS * SECTOR);
	if (bytes < 0)
		fail("I/O error reading %s: %m", name);
	if (bytes != model[file].sectors * SECTOR)
		fail("%s has %zd bytes, not %u", name, bytes, model[file].sectors * SECTOR);
	close(fd);
	for (i = 0; i < model[file].sectors; i++)
		stamp_check(writer.buffer + i * SECTOR, NUMBER(file, i), generation, generation,
			    name);

	pthread_mutex_lock(&lock);
	totals.verified_bytes += bytes;
	totals.files++;
	pthread_mutex_unlock(&lock);
}

static void replace_file(unsigned int file, unsigned int sectors)
{
	unsigned int i;
	char name[16];
	int fd;

	model[file].generation++;
	model[file].sectors = sectors;
	for (i = 0; i < sectors; i++)
		stamp(writer.buffer + i * SECTOR, NUMBER(file, i), model[file].generation);
	sprintf(name, "file%u", file);
	fd = openat(directory, "new", O_WRONLY | O_CREAT | O_EXCL, 0600);
	if (fd < 0 || write(fd, writer.buffer, sectors * SECTOR) != sectors * SECTOR ||
	    fsync(fd) || close(fd) || renameat(directory, "new", directory, name))
		fail("I/O error writing %s: %m", name);
}

static bool step(struct worker *worker)
{
	unsigned int file = draw(worker, FILES);

	check_file(file);
	replace_file(file, 1 + draw(worker, MAX_SECTORS - 1));
	return true;
}

static void open_directory(const char *path)
{
	directory = open(path, O_RDONLY | O_DIRECTORY);
	if (directory < 0)
		fail("%s: %m", path);
}

void files_init(__u64 seed)
{
	worker_init(&writer, step, seed, MAX_SECTORS * SECTOR);
}

void files_start(const char *path)
{
	open_directory(path);
	worker_start(&writer);
}

void files_stop(void)
{
	workers_stop(&writer, 1);
	if (syncfs(directory))
		fail("I/O error syncing the files: %m");
	close(directory);
}

void files_check(const char *path)
{
	unsigned int file;

	open_directory(path);
	for (file = 0; file < FILES; file++)
		check_file(file);
	close(directory);
}
