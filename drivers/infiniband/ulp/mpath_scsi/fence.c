// SPDX-License-Identifier: GPL-2.0-only
/*
 * Writes in doubt.
 *
 *   this host                         the target
 *   sends A on lane 1                 queues A
 *   lane 1 dies; replays A on lane 2  runs that copy
 *   A completes; sends B              runs B
 *                                     runs the first A, on top of B
 *
 * So a command in doubt leaves a hold on its range, and B waits until the target
 * has finished with the dead lane: until that is proved, or else for
 * fence_timeout. Holds belong to the medium, which goes by the LUN's identity, so
 * they outlive the lane, its adapter and the group.
 *
 * A target that is seen to have the lane still, or has left even the abort of a
 * write unanswered, has shown that no time is long enough. That hold lasts, and
 * fails the writes that meet it.
 *
 * A write is checked once, before it is first sent. A hold that comes later is
 * from a command that was outstanding together with it, and those have no order.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include "mpath_scsi.h"

/* There is no need to assume what the target is about to show. */
#define OVERTIME (30 * HZ)

static void sweep(struct work_struct *work);

static LIST_HEAD(media);
static DEFINE_SPINLOCK(fence_lock);	/* the media and their holds */
static bool unloading;
static DECLARE_DELAYED_WORK(sweeper, sweep);
static DECLARE_WAIT_QUEUE_HEAD(swept);

static bool lasts(const struct mpath_hold *hold)
{
	return !hold->released && !READ_ONCE(unloading) &&
	       (hold->abort_ignored ||
		ib_mpath_proof_finding(hold->proof, hold->until) == IB_MPATH_BUSY);
}

static unsigned long deadline(const struct mpath_hold *hold, enum ib_mpath_finding finding)
{
	return hold->until + (finding == IB_MPATH_ASKING ? OVERTIME : 0);
}

static enum mpath_passage passage_of(const struct mpath_hold *hold)
{
	enum ib_mpath_finding finding = ib_mpath_proof_finding(hold->proof, hold->until);

	if (finding == IB_MPATH_FINISHED)
		return MPATH_PASS;
	if (time_before(jiffies, deadline(hold, finding)))
		return MPATH_WAIT;
	return lasts(hold) ? MPATH_BARRED : MPATH_PASS;
}

static void sweep(struct work_struct *work)
{
	struct mpath_medium *medium, *next_medium;
	struct mpath_hold *hold, *next_hold;

	spin_lock_irq(&fence_lock);
	list_for_each_entry_safe(medium, next_medium, &media, entry) {
		list_for_each_entry_safe(hold, next_hold, &medium->holds, entry) {
			if (passage_of(hold) != MPATH_PASS) {
				queue_delayed_work(mpath_timer_wq, &sweeper, HZ);
				continue;
			}
			list_del(&hold->entry);
			ib_mpath_proof_put(hold->proof);
			kfree(hold);
		}
		if (list_empty(&medium->holds) && !medium->users) {
			list_del(&medium->entry);
			kfree(medium);
		}
	}
	spin_unlock_irq(&fence_lock);
	wake_up(&swept);
}

struct mpath_medium *mpath_medium_get(const struct mpath_identity *id)
{
	struct mpath_medium *medium, *new = kzalloc(sizeof(*new), GFP_NOIO);

	if (!new)
		return NULL;
	new->id = *id;
	/* Another endpoint may lead to the same disk, so its holds go by the LUN number alone. */
	if (id->type == MPATH_BY_ADDRESS)
		new->id.len = sizeof(u64);
	INIT_LIST_HEAD(&new->holds);

	spin_lock_irq(&fence_lock);
	list_add_tail(&new->entry, &media);
	list_for_each_entry(medium, &media, entry)
		if (mpath_identity_equal(&medium->id, &new->id))
			break;
	medium->users++;
	if (medium != new) {
		list_del(&new->entry);
		kfree(new);
	}
	spin_unlock_irq(&fence_lock);
	return medium;
}

void mpath_medium_put(struct mpath_medium *medium)
{
	if (!medium)
		return;
	spin_lock_irq(&fence_lock);
	if (!--medium->users)
		queue_delayed_work(mpath_timer_wq, &sweeper, 0);
	spin_unlock_irq(&fence_lock);
}

static struct mpath_effect effect_of(const struct mpath_task *task)
{
	struct scsi_cmnd *scmd = task->scmd;
	u8 list[MPATH_UNMAP_LIST_SIZE] = {};

	if (scmd->cmnd[0] == UNMAP)
		sg_copy_to_buffer(task->sg, task->nents, list, sizeof(list));
	return mpath_effect_of(scmd->cmnd, mpath_is_disk(scmd->device), list, task->request.len);
}

/* Would this command, which has not been sent, write where one in doubt might? */
enum mpath_passage mpath_fence_search(const struct mpath_task *task, struct mpath_medium *medium)
{
	struct mpath_effect effect = effect_of(task);
	enum mpath_passage passage = MPATH_PASS;
	struct mpath_hold *hold;
	unsigned long flags;

	if (!effect.writes)
		return MPATH_PASS;

	spin_lock_irqsave(&fence_lock, flags);
	list_for_each_entry(hold, &medium->holds, entry)
		if (hold->first <= effect.last && effect.first <= hold->last)
			passage = max(passage, passage_of(hold));
	spin_unlock_irqrestore(&fence_lock, flags);
	return passage;
}

/* May this command, which has its result, be completed? Other hosts cannot see our holds. */
enum mpath_passage mpath_fence_outcome(const struct mpath_task *task)
{
	enum mpath_passage passage = MPATH_PASS;
	struct mpath_hold *hold;
	unsigned long flags;

	if (likely(!task->doubt))
		return MPATH_PASS;
	spin_lock_irqsave(&fence_lock, flags);
	list_for_each_entry(hold, &mpath_task_lun(task)->medium->holds, entry)
		if (hold->doubt == task->doubt)
			passage = max(passage, passage_of(hold));
	spin_unlock_irqrestore(&fence_lock, flags);
	return passage;
}

/*
 * The slot's command will get no answer: it was aborted, or its lane is @dead. If
 * it writes, this uses up the slot's hold. Says whether it may be sent again.
 */
bool mpath_fence_doubt(struct mpath_slot *slot, struct ib_mpath_lane *dead, bool abort_ignored)
{
	static u64 last_doubt;
	struct mpath_task *task = slot->task;
	struct mpath_scsi_host *host = mpath_task_host(task);
	struct mpath_effect effect = effect_of(task);
	struct mpath_hold *hold = slot->hold;
	unsigned long flags;

	if (!effect.writes)
		return effect.replayable;

	slot->hold = NULL;
	*hold = (struct mpath_hold){
		.first = effect.first,
		.last = effect.last,
		.proof = dead ? ib_mpath_proof_get(dead) : NULL,
		.until = jiffies + ib_mpath_tunable(host->group, MPATH_FENCE_TIMEOUT) * HZ,
		.abort_ignored = abort_ignored,
	};
	atomic_long_inc(&host->holds);

	spin_lock_irqsave(&fence_lock, flags);
	if (!task->doubt && ib_mpath_tunable(host->group, MPATH_FENCE) == MPATH_FENCE_STRICT)
		task->doubt = ++last_doubt;
	hold->doubt = task->doubt;
	task->scmd->host_scribble = !task->doubt && effect.replayable ? (void *)task : NULL;
	list_add_tail(&hold->entry, &mpath_task_lun(task)->medium->holds);
	queue_delayed_work(mpath_timer_wq, &sweeper, HZ);
	spin_unlock_irqrestore(&fence_lock, flags);
	return effect.replayable;
}

/* Adds the medium's open holds to @count; @release makes the lasting ones end like any other. */
static void count_holds(struct mpath_medium *medium, struct mpath_hold_count *count, bool release)
{
	struct mpath_hold *hold;
	long left;

	lockdep_assert_held(&fence_lock);
	list_for_each_entry(hold, &medium->holds, entry) {
		if (passage_of(hold) == MPATH_PASS)
			continue;
		count->open++;
		if (lasts(hold)) {
			count->lasting++;
			hold->released = release;
			continue;
		}
		left = deadline(hold, ib_mpath_proof_finding(hold->proof, hold->until)) - jiffies;
		count->left = max_t(long, count->left, left);
	}
}

/* The holds on a host's LUNs, as they were before any @release. */
struct mpath_hold_count mpath_fence_count(struct mpath_scsi_host *host, bool release)
{
	struct mpath_hold_count count = {};
	struct mpath_lun *lun;

	spin_lock_irq(&host->lock);
	spin_lock(&fence_lock);
	list_for_each_entry(lun, &host->luns, entry)
		if (lun->medium)
			count_holds(lun->medium, &count, release);
	spin_unlock(&fence_lock);
	spin_unlock_irq(&host->lock);
	return count;
}

static int emit_count(char *page, int at, const char *wwid, const struct mpath_hold_count *count)
{
	if (!count->open)
		return at;
	return at + sysfs_emit_at(page, at, "%s %u %u %lu\n", wwid, count->open, count->lasting,
				  DIV_ROUND_UP(count->left, HZ));
}

/* A line for each medium with open holds. Those that do not fit in the page share the last. */
int mpath_fence_list(char *page)
{
	struct mpath_hold_count count, rest = {};
	struct mpath_medium *medium;
	char wwid[MPATH_WWID_SIZE];
	int at = 0;

	spin_lock_irq(&fence_lock);
	list_for_each_entry(medium, &media, entry) {
		if (at > PAGE_SIZE - 2 * sizeof(wwid)) {
			count_holds(medium, &rest, false);
		} else if (!list_empty(&medium->holds)) {
			count = (struct mpath_hold_count){};
			count_holds(medium, &count, false);
			at = emit_count(page, at, mpath_wwid(&medium->id, wwid), &count);
		}
	}
	spin_unlock_irq(&fence_lock);
	return emit_count(page, at, "*", &rest);
}

/* Returns how many lasting holds it has released, or -ENOENT if that medium has no open hold. */
int mpath_fence_release(const char *name)
{
	struct mpath_hold_count count = {};
	struct mpath_medium *medium;
	char wwid[MPATH_WWID_SIZE];

	spin_lock_irq(&fence_lock);
	list_for_each_entry(medium, &media, entry)
		if (!list_empty(&medium->holds) && sysfs_streq(mpath_wwid(&medium->id, wwid), name))
			count_holds(medium, &count, true);
	spin_unlock_irq(&fence_lock);
	return count.open ? count.lasting : -ENOENT;
}

/* Unloading forgets the holds, so it waits for their time to pass. */
void mpath_fence_exit(void)
{
	WRITE_ONCE(unloading, true);
	mod_delayed_work(mpath_timer_wq, &sweeper, 0);
	flush_delayed_work(&sweeper);
	if (!list_empty(&media))
		pr_info("waiting for the holds on writes in doubt to end\n");
	wait_event_idle(swept, list_empty(&media));
	cancel_delayed_work_sync(&sweeper);
}
