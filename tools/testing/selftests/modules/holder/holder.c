// SPDX-License-Identifier: GPL-2.0-only
/*
 * /dev/holder: a disk in RAM that holds chosen writes back while others pass, as
 * a target's queue may. A held write reaches the medium only when it is released.
 */
#include <linux/module.h>
#include <linux/vmalloc.h>

#include "compat.h"

#define DISK_SIZE	SZ_32M

static struct gendisk *disk;
static char *medium;
static DEFINE_SPINLOCK(lock);		/* the mark and the held writes */
static struct bio_list held_writes;
static char mark[16];
static bool all;

static void carry_out(struct bio *bio)
{
	struct bvec_iter iter;
	struct bio_vec vec;

	bio_for_each_segment(vec, bio, iter) {
		char *place = medium + (iter.bi_sector << SECTOR_SHIFT);

		if (bio_op(bio) == REQ_OP_WRITE)
			memcpy_from_bvec(place, &vec);
		else
			memcpy_to_bvec(&vec, place);
	}
	bio_endio(bio);
}

/* Uses the mark up, so that a second copy of the write passes. */
static bool take_mark(struct bio *bio)
{
	struct bio_vec first = bio_iovec(bio);
	size_t len = strlen(mark);
	bool marked;
	void *data;

	if (!len || len > first.bv_len)
		return false;
	data = bvec_kmap_local(&first);
	marked = !memcmp(data, mark, len);
	kunmap_local(data);
	if (marked)
		mark[0] = '\0';
	return marked;
}

static void holder_submit_bio(struct bio *bio)
{
	bool hold = false;

	if (bio_op(bio) == REQ_OP_WRITE && bio_has_data(bio)) {
		spin_lock(&lock);
		hold = READ_ONCE(all) || take_mark(bio);
		if (hold)
			bio_list_add(&held_writes, bio);
		spin_unlock(&lock);
	}
	if (!hold)
		carry_out(bio);
}

static int set_mark(const char *text, const struct kernel_param *param)
{
	size_t len = strcspn(text, "\n");

	if (len >= sizeof(mark))
		return -EINVAL;
	spin_lock(&lock);
	strscpy(mark, text, len + 1);
	spin_unlock(&lock);
	return 0;
}

static int show_held(char *page, const struct kernel_param *param)
{
	struct bio *bio;
	int at = 0;

	spin_lock(&lock);
	bio_list_for_each(bio, &held_writes)
		at += scnprintf(page + at, PAGE_SIZE - at, "%llu %u\n", bio->bi_iter.bi_sector,
				bio_sectors(bio));
	spin_unlock(&lock);
	return at;
}

static int release(const char *text, const struct kernel_param *param)
{
	struct bio_list writes;
	struct bio *bio;

	spin_lock(&lock);
	WRITE_ONCE(all, false);
	writes = held_writes;
	bio_list_init(&held_writes);
	spin_unlock(&lock);
	while ((bio = bio_list_pop(&writes)))
		carry_out(bio);
	return 0;
}

module_param_call(mark, set_mark, NULL, NULL, 0200);
MODULE_PARM_DESC(mark, "hold the next write whose data starts with this text");
module_param(all, bool, 0644);
MODULE_PARM_DESC(all, "hold every write, until the next release");
module_param_call(held, NULL, show_held, NULL, 0444);
MODULE_PARM_DESC(held, "a line for each held write: its first sector, and how many");
module_param_call(release, release, NULL, NULL, 0200);
MODULE_PARM_DESC(release, "carry out the held writes, oldest first");

static const struct block_device_operations holder_ops = {
	.owner = THIS_MODULE,
	.submit_bio = holder_submit_bio,
};

static int add_holder(void)
{
	int err;

	disk = holder_alloc_disk();
	if (IS_ERR(disk))
		return PTR_ERR(disk);
	strscpy(disk->disk_name, "holder", sizeof(disk->disk_name));
	disk->fops = &holder_ops;
	disk->flags |= GENHD_FL_NO_PART;
	set_capacity(disk, DISK_SIZE >> SECTOR_SHIFT);
	err = add_disk(disk);
	if (err)
		put_disk(disk);
	return err;
}

static int __init holder_init(void)
{
	int err;

	medium = vzalloc(DISK_SIZE);
	if (!medium)
		return -ENOMEM;
	err = add_holder();
	if (err)
		vfree(medium);
	return err;
}

static void __exit holder_exit(void)
{
	del_gendisk(disk);
	put_disk(disk);
	vfree(medium);
}

module_init(holder_init);
module_exit(holder_exit);
MODULE_DESCRIPTION("A disk that holds writes back, for tests");
MODULE_LICENSE("GPL");
