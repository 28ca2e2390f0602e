// SPDX-License-Identifier: GPL-2.0-only
/* Commits a fault on loading, so that tests can prove the runner notices. */
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/string.h>

#define OBJECT_SIZE 64

static char *fault = "";
module_param(fault, charp, 0444);
MODULE_PARM_DESC(fault, "warning, overrun or leak");

static char *allocate(void)
{
	char *object = kzalloc(OBJECT_SIZE, GFP_KERNEL);

	/* Or the compiler would refuse the fault, or remove it. */
	OPTIMIZER_HIDE_VAR(object);
	return object;
}

static int overrun(void)
{
	char *object = allocate();

	if (!object)
		return -ENOMEM;
	WRITE_ONCE(object[OBJECT_SIZE], 0);
	kfree(object);
	return 0;
}

static int leak(void)
{
	int i;

	/* Several, since a stale pointer on some stack can hide one. */
	for (i = 0; i < 16; i++)
		if (!allocate())
			return -ENOMEM;
	return 0;
}

static int __init faults_init(void)
{
	if (!strcmp(fault, "overrun"))
		return overrun();
	if (!strcmp(fault, "leak"))
		return leak();
	return WARN_ON(!strcmp(fault, "warning")) ? 0 : -EINVAL;
}

static void __exit faults_exit(void)
{
}

module_init(faults_init);
module_exit(faults_exit);
MODULE_DESCRIPTION("Deliberate faults for testing the guest runner");
MODULE_LICENSE("GPL");
