// SPDX-License-Identifier: GPL-2.0-only
/* The threads of both loads, and what counts as progress. */
#include <stdlib.h>
#include <unistd.h>

#include "load.h"

#define MAX_WORKERS 16

pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
unsigned int think_ms;

static pthread_cond_t stepped = PTHREAD_COND_INITIALIZER;
static struct worker *all[MAX_WORKERS];
static unsigned int nr_workers;

unsigned int draw(struct worker *worker, unsigned int below)
{
	worker->random = worker->random * 6364136223846793005 + 1442695040888963407;
	return (worker->random >> 33) % below;
}

void worker_init(struct worker *worker, bool (*step)(struct worker *), __u64 seed, size_t bytes)
{
	worker->step = step;
	worker->random = seed * MAX_WORKERS + nr_workers;
	worker->buffer = aligned_alloc(4096, bytes);
	if (!worker->buffer || nr_workers == MAX_WORKERS)
		fail("no room for a worker");
	all[nr_workers++] = worker;
}

static void *work(void *arg)
{
	struct worker *worker = arg;
	bool go_on = true;

	while (go_on && worker->step(worker)) {
		pthread_mutex_lock(&lock);
		worker->steps++;
		go_on = !worker->stopping;
		pthread_mutex_unlock(&lock);
		pthread_cond_signal(&stepped);
		if (go_on)
			usleep(draw(worker, 2000 * think_ms + 1));
	}
	return NULL;
}

void worker_start(struct worker *worker)
{
	worker->stopping = false;
	if (worker->running || pthread_create(&worker->thread, NULL, work, worker))
		fail("cannot start a worker");
	worker->running = true;
}

void workers_stop(struct worker *workers, unsigned int count)
{
	unsigned int i;

	pthread_mutex_lock(&lock);
	for (i = 0; i < count; i++)
		workers[i].stopping = true;
	pthread_mutex_unlock(&lock);
	for (i = 0; i < count; i++) {
		if (workers[i].running)
			pthread_join(workers[i].thread, NULL);
		workers[i].running = false;
	}
}

/* Every worker must end the step that it is in, and one more. So one lost request shows. */
void workers_await_progress(void)
{
	unsigned long goal[MAX_WORKERS];
	unsigned int i;

	pthread_mutex_lock(&lock);
	for (i = 0; i < nr_workers; i++)
		goal[i] = all[i]->steps + 2;
	for (i = 0; i < nr_workers; i++)
		while (all[i]->running && all[i]->steps < goal[i])
			pthread_cond_wait(&stepped, &lock);
	pthread_mutex_unlock(&lock);
}
