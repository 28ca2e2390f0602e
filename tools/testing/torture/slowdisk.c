// SPDX-License-Identifier: GPL-2.0-only
/*
 * /dev/slowdisk: a disk in RAM that now and then sits on a write while later ones
 * pass it. Only behind such a disk can a dead lane's write land late.
 */
#include <linux/blkdev.h>
#include <linux/module.h>
#include <linux/random.h>
#include <linux/vmalloc.h>

#define DISK_BYTES SZ_16M

static unsigned int usual_ms;
module_param(usual_ms, uint, 0644);
MODULE_PARM_DESC(usual_ms, "the longest that most requests take");

static unsigned int slow_ms;
module_param(slow_ms, uint, 0644);
MODULE_PARM_DESC(slow_ms, "the longest that a slow write takes");

static unsigned int slow_percent;
module_param(slow_percent, uint, 0644);
MODULE_PARM_DESC(slow_percent, "the share of writes that are slow");

static bool hold_reads;
module_param(hold_reads, bool, 0644);
MODULE_PARM_DESC(hold_reads, "no read ends while this is set");

static bool hold_writes;
module_param(hold_writes, bool, 0644);
MODULE_PARM_DESC(hold_writes, "no write ends while this is set");

struct pending {
	struct delayed_work work;
	struct bio *bio;
};

static struct gendisk *disk;
/* Ordered, so that no read sees half a write. */
static struct workqueue_struct *queue;
static char *contents;

static void transfer(struct work_struct *work)
{
	struct pending *pending = container_of(work, struct pending, work.work);
	struct bio *bio = pending->bio;
	struct bvec_iter iter;
	struct bio_vec vec;

	if (op_is_write(bio_op(bio)) ? READ_ONCE(hold_writes) : READ_ONCE(hold_reads)) {
		queue_delayed_work(queue, &pending->work, HZ / 4);
		return;
	}
	bio_for_each_segment(vec, bio, iter) {
		char *place = contents + (iter.bi_sector << SECTOR_SHIFT);

		if (op_is_write(bio_op(bio)))
			memcpy_from_bvec(place, &vec);
		else
			memcpy_to_bvec(&vec, place);
	}
	kfree(pending);
	bio_endio(bio);
}

static void slowdisk_submit(struct bio *bio)
{
	struct pending *pending = kmalloc(sizeof(*pending), GFP_NOIO | __GFP_NOFAIL);
	bool slow = op_is_write(bio_op(bio)) && get_random_u32() % 100 < READ_ONCE(slow_percent);
	unsigned int limit = slow ? READ_ONCE(slow_ms) : READ_ONCE(usual_ms);

	pending->bio = bio;
	INIT_DELAYED_WORK(&pending->work, transfer);
	queue_delayed_work(queue, &pending->work, msecs_to_jiffies(get_random_u32() % (limit + 1)));
}

static const struct block_device_operations slowdisk_ops = {
	.owner = THIS_MODULE,
	.submit_bio = slowdisk_submit,
};

static struct gendisk *new_disk(void)
{
#ifdef BLK_FEAT_WRITE_CACHE
	return blk_alloc_disk(NULL, NUMA_NO_NODE);
#else
	return blk_alloc_disk(NUMA_NO_NODE) ?: ERR_PTR(-ENOMEM);
#endif
}

static int __init slowdisk_init(void)
{
	int err = -ENOMEM;

	contents = vzalloc(DISK_BYTES);
	queue = alloc_ordered_workqueue("slowdisk", WQ_MEM_RECLAIM | WQ_HIGHPRI);
	if (!contents || !queue)
		goto free;
	disk = new_disk();
	err = PTR_ERR_OR_ZERO(disk);
	if (err)
		goto free;

	disk->fops = &slowdisk_ops;
	disk->flags |= GENHD_FL_NO_PART;
	strscpy(disk->disk_name, "slowdisk", sizeof(disk->disk_name));
	set_capacity(disk, DISK_BYTES >> SECTOR_SHIFT);
	err = add_disk(disk);
	if (!err)
		return 0;
	put_disk(disk);
free:
	if (queue)
		destroy_workqueue(queue);
	vfree(contents);
	return err;
}

static void __exit slowdisk_exit(void)
{
	del_gendisk(disk);
	put_disk(disk);
	destroy_workqueue(queue);
	vfree(contents);
}

module_init(slowdisk_init);
module_exit(slowdisk_exit);
MODULE_DESCRIPTION("A disk in RAM that reorders writes, for tests");
MODULE_LICENSE("GPL");
