/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TORTURE_LOAD_H
#define TORTURE_LOAD_H

#include <err.h>
#include <linux/types.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

#define SECTOR		512

/* A thread that repeats one step. */
struct worker {
	bool (*step)(struct worker *worker);	/* false ends the thread */
	pthread_t thread;
	__u64 random;
	unsigned long steps;
	bool running, stopping;
	char *buffer;
	unsigned int first, count;		/* its last range */
};

/* Guards the workers, the models and the totals. Never held across I/O. */
extern pthread_mutex_t lock;
extern unsigned int think_ms;

extern struct totals {
	unsigned long long writes, verified_bytes, failed_writes, files;
} totals;

/* Ends the program, telling the script at once: a thread may be stuck in the kernel. */
#define fail(...) (warnx(__VA_ARGS__), give_up())
void give_up(void);

unsigned int draw(struct worker *worker, unsigned int below);
void worker_init(struct worker *worker, bool (*step)(struct worker *), __u64 seed, size_t bytes);
void worker_start(struct worker *worker);
void workers_stop(struct worker *workers, unsigned int count);
void workers_await_progress(void);

void stamp(void *sector, __u64 number, __u64 generation);
void stamp_check(const void *sector, __u64 number, __u64 oldest, __u64 newest, const char *where);

void blocks_init(__u64 seed, __u64 offset);
void blocks_open(const char *path);
void blocks_sample(const char *path);
void blocks_doom(void);
void blocks_close(void);
void blocks_check(const char *path);

void files_init(__u64 seed);
void files_start(const char *path);
void files_stop(void);
void files_check(const char *path);

#endif
