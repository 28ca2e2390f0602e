// SPDX-License-Identifier: GPL-2.0-only
/* ibmpath remove: one disk. The kernel's own delete asks nothing, and ignores a failed flush. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "disks.h"

#define POLL_US 10000

struct removal {
	struct disk disk;
	long seconds;
	bool force;
	int fd;				/* of the disk itself, from the flush on */
	int delete_fd;
};

static struct disk find_disk(const char *name)
{
	struct words named = disks_named(name);
	struct disk disk;

	if (named.nr > 1)
		die("'%s' leads to several disks, %s; name one of them", name, joined(named, ", "));
	for_each(group, gather_outlines()) {
		if (!named.nr && (group_is_called(group, name) || group_has_target(group, name)))
			die("'%s' is a group; name one of its disks, or run ibmpath disconnect %s",
			    name, group->id);
		if (named.nr && is_among(group->disks, named.word[0]) &&
		    disk_read(gather_group(group->id) ?: group, named.word[0], &disk))
			return disk;
	}
	if (!named.nr && *name != '/')
		die("no disk is called '%s'; see ibmpath list", name);
	die_unknown_name(name, named);
}

/* Exits, unless the admin has accepted the consequence. */
static void object(const struct removal *r, const char *cause, const char *remedy,
		   const char *consequence)
{
	complain("%s %s: %s", r->force ? "by force, removing" : "cannot remove", r->disk.device,
		 cause);
	if (r->force)
		return;
	advise("%s", remedy);
	advise("With --force, %s.", consequence);
	exit(EXIT_TROUBLE);
}

/* Says whether it is in use, which only --force gets past. */
static bool check_unused(struct removal *r)
{
	const char *use;

	find_users((struct disks){ &r->disk, 1 });
	if (is_among(r->disk.mounts, SWAP_MOUNT))
		use = "it is in use as swap";
	else if (r->disk.mounts.nr)
		use = format("it is mounted on %s", r->disk.mounts.word[0]);
	else
		use = disk_use(r->disk.device);
	if (use)
		object(r, use, "End that use first.", "its I/O fails instead");
	return use;
}

static void check_unregistered(const struct removal *r)
{
	const struct disk *disk = &r->disk;
	const char *stays = "it stays at the target, and another host may have to preempt it";

	for_each(item, disk->group->registrations) {
		if ((uint64_t)item->lun != disk->lun)
			continue;
		object(r, format("this host has registered the key %s there", item->key),
		       format("Release it with: sg_persist --out --register --param-rk=%s %s",
			      item->key, disk->device), stays);
		return;
	}
	/* That list has no RESERVE, and only what fits in a page. */
	if (disk_is_pinned(disk->device))
		object(r, "this host has a reservation or a registration there",
		       "Release it first.", stays);
}

/* Says whether it has any. A WWID that cannot be read might be any hold's. */
static bool report_holds(const struct disk *disk, const char *complaint)
{
	return complain_of_holds(&(struct words){ WORDS(disk->wwid ?: ""), 1 }, complaint);
}

static void check_no_holds(const struct removal *r)
{
	if (!r->force &&
	    report_holds(&r->disk, format("cannot remove %s: it has holds on writes in doubt",
					  r->disk.device)))
		exit(EXIT_TROUBLE);
}

/*
 * No signal ends a wait for a disk, so a child makes the call, and may be left behind with it.
 * Returns 0 or a negative errno, which is -ETIME for that.
 */
static int bounded(const struct removal *r, int (*call)(const struct removal *r), const char *what)
{
	long start = now_ms();
	pid_t child = fork(), ended;
	int status;

	if (child < 0)
		die("cannot start a process: %m");
	if (!child) {
		/* Whoever reads our output would wait for it. */
		close(STDOUT_FILENO);
		close(STDERR_FILENO);
		_exit(call(r) < 0 ? errno : 0);
	}
	while (!(ended = waitpid(child, &status, WNOHANG))) {
		if (now_ms() - start >= 1000 * r->seconds)
			return -ETIME;
		waiting_for(start, "%s to %s", r->disk.device, what);
		usleep(POLL_US);
	}
	if (ended < 0)
		return -errno;
	return WIFEXITED(status) ? -WEXITSTATUS(status) : -EINTR;
}

/* This writes the page cache out, and then has the target empty its own cache. */
static int call_fsync(const struct removal *r)
{
	return fsync(r->fd);
}

static int call_delete(const struct removal *r)
{
	return write(r->delete_fd, "1", 1);
}

static int put(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);

	return fd < 0 ? fd : write(fd, text, strlen(text));
}

/* A delete has sd flush once more, which waits for a lane. An offline disk is spared that. */
static int call_abandon(const struct removal *r)
{
	const char *device = realpath(disk_file(r->disk.device, ""), NULL);
	sigset_t all;

	/* Halfway, the LUN would have no disk, and a rescan would not give it one. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	if (!device || put(format("%s/state", device), "offline\n") < 0 ||
	    put(format("%s/driver/unbind", device), basename(device)) < 0)
		return -1;
	return call_delete(r);
}

/* Returns why it is not flushed, or NULL. */
static const char *sync_disk(struct removal *r)
{
	int err;

	if (streq(r->disk.state, "unreachable"))
		return "no lane reaches it, so it cannot be flushed";
	/* The claim keeps a mount from coming between the flush and the delete. */
	r->fd = open(r->disk.device, O_RDONLY | O_NONBLOCK | O_CLOEXEC | (r->force ? 0 : O_EXCL));
	if (r->fd < 0)
		return format("it cannot be opened for a flush: %m");
	err = bounded(r, call_fsync, "be flushed");
	if (err == -ETIME)
		return format("its flush has not ended within %ld s", r->seconds);
	return err ? format("its flush has failed: %s", strerror(-err)) : NULL;
}

static void delete_disk(const struct removal *r, bool unflushed)
{
	const struct disk *disk = &r->disk;
	int err = bounded(r, unflushed ? call_abandon : call_delete, "finish its I/O");

	if (err == -ETIME) {
		complain("%s has not gone within %ld s, and goes once its I/O has ended",
			 disk->device, r->seconds);
		advise("That takes up to no_path_timeout; ibmpath status %s says why.",
		       disk->group->id);
		exit(EXIT_TROUBLE);
	}
	if (err)
		die("cannot remove %s: %s", disk->device, strerror(-err));
}

int remove_command(const struct arguments *args)
{
	struct removal r = { .seconds = timeout_option(args, DISKS_SECONDS), .force = args->force };
	const char *unflushed = NULL;
	bool used, vanished;

	if (args->operands.nr != 1)
		die_usage("remove takes one disk: its device, its WWID or its mount point");
	r.disk = find_disk(args->operands.word[0]);
	/* From here on, a disk that takes over the name cannot be removed in its place. */
	r.delete_fd = open(disk_file(r.disk.device, "delete"), O_WRONLY | O_CLOEXEC);
	if (r.delete_fd < 0)
		die("cannot remove %s: %m%s", r.disk.device,
		    errno == EACCES ? "; run this as root" : "");

	check_no_holds(&r);
	used = check_unused(&r);
	check_unregistered(&r);
	vanished = streq(r.disk.state, "vanished");
	if (!vanished)
		unflushed = sync_disk(&r);
	if (unflushed)
		object(&r, unflushed, format("See ibmpath status %s.", r.disk.group->id),
		       "what is only in a cache may be lost");
	if (!vanished && streq(sysfs_read(r.disk.group->id, "scanning"), "1"))
		object(&r, "a rescan is under way", "Try again when it has ended.",
		       "that may bring the disk back");
	/* A lane may have died under the flush. */
	if (!r.force)
		check_no_holds(&r);
	delete_disk(&r, unflushed);

	if (args->json) {
		json_object *result = json_object_new_object();

		r.disk.state = "removed";
		device_to_json(result, &r.disk);
		/* A filesystem has a cache of its own. */
		add_flag(result, "flushed", !used && !vanished && !unflushed);
		print_json(result);
	} else {
		printf("Removed %s, LUN %llu of %s.%s\n", r.disk.device,
		       (unsigned long long)r.disk.lun, r.disk.group->id,
		       vanished ? "" : " Unmap it at the target, or a rescan brings it back.");
	}
	fflush(stdout);
	report_holds(&r.disk, format("%s leaves holds on writes in doubt", r.disk.device));
	return 0;
}
