// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeps every unbound kworker asleep, as reclaim does that waits for a disk. While no thread
 * can be made, only rescuers then run unbound work.
 */
#include <linux/module.h>
#include <linux/workqueue.h>

#define SLEEPERS 128	/* for each priority; more than a pool has idle workers */

static struct workqueue_struct *queues[2];
static struct work_struct sleepers[ARRAY_SIZE(queues)][SLEEPERS];
static DECLARE_WAIT_QUEUE_HEAD(released);
static bool on;

static void sleep(struct work_struct *work)
{
	wait_event_idle(released, !READ_ONCE(on));
}

static int set_on(const char *text, const struct kernel_param *param)
{
	int err = param_set_bool(text, param);
	unsigned int q, i;

	for (q = 0; on && q < ARRAY_SIZE(queues); q++)
		for (i = 0; i < SLEEPERS; i++)
			queue_work(queues[q], &sleepers[q][i]);
	wake_up_all(&released);
	return err;
}

static int get_waiting(char *page, const struct kernel_param *param)
{
	unsigned int q, i, waiting = UINT_MAX;

	for (q = 0; q < ARRAY_SIZE(queues); q++) {
		unsigned int nr = 0;

		for (i = 0; i < SLEEPERS; i++)
			nr += work_pending(&sleepers[q][i]);
		waiting = min(waiting, nr);
	}
	return sysfs_emit(page, "%u\n", waiting);
}

static const struct kernel_param_ops on_ops = { .set = set_on, .get = param_get_bool };
static const struct kernel_param_ops waiting_ops = { .get = get_waiting };

module_param_cb(on, &on_ops, &on, 0644);
MODULE_PARM_DESC(on, "Occupy the workers; not at loading");
module_param_cb(waiting, &waiting_ops, NULL, 0444);
MODULE_PARM_DESC(waiting, "How many sleepers have found no worker, at the better served priority");

static int __init hog_init(void)
{
	unsigned int q, i;

	for (q = 0; q < ARRAY_SIZE(queues); q++) {
		for (i = 0; i < SLEEPERS; i++)
			INIT_WORK(&sleepers[q][i], sleep);
		queues[q] = alloc_workqueue("hog%u", WQ_UNBOUND | (q ? WQ_HIGHPRI : 0), SLEEPERS,
					    q);
		if (queues[q])
			continue;
		while (q--)
			destroy_workqueue(queues[q]);
		return -ENOMEM;
	}
	return 0;
}

static void __exit hog_exit(void)
{
	unsigned int q;

	WRITE_ONCE(on, false);
	wake_up_all(&released);
	for (q = 0; q < ARRAY_SIZE(queues); q++)
		destroy_workqueue(queues[q]);
}

module_init(hog_init);
module_exit(hog_exit);
MODULE_DESCRIPTION("Occupies the unbound kworkers, for tests");
MODULE_LICENSE("GPL");
