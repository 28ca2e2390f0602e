// SPDX-License-Identifier: GPL-2.0-only
/*
 * Direct I/O on a small region of the disk.
 *
 * A sector has one write in flight at most, and each has the next generation. So
 * it may hold anything from the last generation that succeeded to the last that
 * was sent: those between have failed, and may yet land.
 */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "load.h"

#define SECTORS		8192
#define MAX_COUNT	2560	/* more than one command carries */
#define WRITERS		8
#define READERS		2

static struct {
	__u32 succeeded, sent;
	bool claimed;
} model[SECTORS];

static struct worker workers[WRITERS + READERS];
static __u64 base;
static bool doomed;
static int disk = -1;

/* Mostly small, and half the time over the last range, where a late write would land. */
static void choose_range(struct worker *worker)
{
	unsigned int size = draw(worker, 256);

	if (worker->count && draw(worker, 2))
		worker->first += draw(worker, worker->count) / 2;
	else
		worker->first = draw(worker, SECTORS);
	worker->count = 1 + draw(worker, !size ? MAX_COUNT : size < 16 ? 256 : 24);
	if (worker->count > SECTORS - worker->first)
		worker->count = SECTORS - worker->first;
}

static void claim_range(struct worker *worker)
{
	unsigned int i = 0;

	while (!i) {
		choose_range(worker);
		pthread_mutex_lock(&lock);
		for (; i < worker->count && !model[worker->first + i].claimed; i++)
			model[worker->first + i].claimed = true;
		pthread_mutex_unlock(&lock);
	}
	worker->count = i;
}

static bool transfer(struct worker *worker, bool write)
{
	ssize_t bytes = worker->count * SECTOR, done;
	off_t offset = (base + worker->first) * SECTOR;
	bool excused;

	done = write ? pwrite(disk, worker->buffer, bytes, offset) :
		       pread(disk, worker->buffer, bytes, offset);
	if (done == bytes)
		return true;

	pthread_mutex_lock(&lock);
	excused = doomed;
	totals.failed_writes += write;
	pthread_mutex_unlock(&lock);
	if (!excused)
		fail("I/O error %s %u sectors at %llu: %s", write ? "writing" : "reading",
		     worker->count, base + worker->first, done < 0 ? strerror(errno) : "cut short");
	return false;
}

static bool read_range(struct worker *worker, const char *where)
{
	unsigned int i, first = worker->first;
	__u32 oldest[MAX_COUNT];

	/* A read that moves no data must not pass on what the buffer held. */
	for (i = 0; i < worker->count; i++)
		memset(worker->buffer + i * SECTOR, 0xff, sizeof(__u64));
	pthread_mutex_lock(&lock);
	for (i = 0; i < worker->count; i++)
		oldest[i] = model[first + i].succeeded;
	pthread_mutex_unlock(&lock);

	if (!transfer(worker, false))
		return false;

	pthread_mutex_lock(&lock);
	for (i = 0; i < worker->count; i++)
		stamp_check(worker->buffer + i * SECTOR, base + first + i, oldest[i],
			    model[first + i].sent, where);
	totals.verified_bytes += worker->count * SECTOR;
	pthread_mutex_unlock(&lock);
	return true;
}

static bool write_range(struct worker *worker)
{
	unsigned int i, first = worker->first;

	pthread_mutex_lock(&lock);
	for (i = 0; i < worker->count; i++)
		stamp(worker->buffer + i * SECTOR, base + first + i, ++model[first + i].sent);
	pthread_mutex_unlock(&lock);

	if (!transfer(worker, true))
		return false;

	pthread_mutex_lock(&lock);
	for (i = 0; i < worker->count; i++)
		model[first + i].succeeded = model[first + i].sent;
	totals.writes++;
	pthread_mutex_unlock(&lock);
	return true;
}

/* Reading first keeps a write from covering up a stale one. */
static bool writer_step(struct worker *worker)
{
	unsigned int i;
	bool done;

	claim_range(worker);
	done = read_range(worker, "disk") && write_range(worker);
	pthread_mutex_lock(&lock);
	for (i = 0; i < worker->count; i++)
		model[worker->first + i].claimed = false;
	pthread_mutex_unlock(&lock);
	return done;
}

/* These reads race with the writes. */
static bool reader_step(struct worker *worker)
{
	choose_range(worker);
	return read_range(worker, "disk");
}

void blocks_init(__u64 seed, __u64 offset)
{
	unsigned int i;

	base = offset / SECTOR;
	for (i = 0; i < WRITERS + READERS; i++)
		worker_init(&workers[i], i < WRITERS ? writer_step : reader_step, seed,
			    MAX_COUNT * SECTOR);
}

static void open_disk(const char *path, int mode)
{
	if (disk >= 0)
		fail("a disk is open already");
	disk = open(path, mode | O_DIRECT);
	if (disk < 0)
		fail("%s: %m", path);
	doomed = false;
}

void blocks_open(const char *path)
{
	unsigned int i;

	open_disk(path, O_RDWR);
	for (i = 0; i < WRITERS + READERS; i++)
		worker_start(&workers[i]);
}

void blocks_sample(const char *path)
{
	open_disk(path, O_RDWR);
	writer_step(workers);
	read_range(workers, "disk");
	blocks_close();
}

void blocks_doom(void)
{
	pthread_mutex_lock(&lock);
	doomed = true;
	pthread_mutex_unlock(&lock);
}

void blocks_close(void)
{
	workers_stop(workers, WRITERS + READERS);
	close(disk);
	disk = -1;
}

/* The region must match the model, and nothing may have been written beyond it. */
void blocks_check(const char *path)
{
	struct worker all = { .buffer = workers[0].buffer, .count = SECTORS / 4 };
	__u64 sector;
	ssize_t bytes, i;

	open_disk(path, O_RDONLY);
	for (; all.first < SECTORS; all.first += all.count)
		read_range(&all, path);

	sector = base + SECTORS;
	while ((bytes = pread(disk, all.buffer, all.count * SECTOR, sector * SECTOR)) > 0)
		for (i = 0; i < bytes; i += SECTOR)
			stamp_check(all.buffer + i, sector++, 0, 0, path);
	if (bytes)
		fail("%s: %m", path);
	blocks_close();
}
