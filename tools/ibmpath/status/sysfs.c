// SPDX-License-Identifier: GPL-2.0-only
/* Reading and writing the modules' files. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "status.h"

void need_modules(void)
{
	if (!access(CLASS_DIR, R_OK | X_OK))
		return;
	if (errno == ENOENT)
		die("the modules are not loaded; run modprobe ib_mpath_iser or ib_mpath_srp");
	die("cannot read " CLASS_DIR ": %m");
}

static int open_file(const char *dir, const char *name, int flags)
{
	char *path = format(CLASS_DIR "/%s/%s", dir, name);
	int fd = open(path, flags | O_CLOEXEC);

	free(path);
	return fd;
}

char *sysfs_read(const char *dir, const char *name)
{
	char *path = format(CLASS_DIR "/%s/%s", dir, name), *text = read_line(path);

	free(path);
	return text;
}

/* Returns 0 or an errno. */
int sysfs_write(const char *dir, const char *name, const char *text)
{
	int fd = open_file(dir, name, O_WRONLY), err;

	if (fd < 0)
		return errno;
	err = write(fd, text, strlen(text)) < 0 ? errno : 0;
	close(fd);
	return err;
}

/* Returns 0 or an errno: EBUSY, unless forced, if the group has a registration. */
int sysfs_delete(const char *id, bool force)
{
	int err = sysfs_write(id, "delete", "1");

	return err == EBUSY && force ? sysfs_write(id, "delete", "force") : err;
}

/* Exits unless the file can be written. */
void sysfs_need(const char *dir, const char *name)
{
	int fd;

	need_modules();
	fd = open_file(dir, name, O_WRONLY);
	if (fd < 0)
		die("cannot write " CLASS_DIR "/%s/%s: %m%s", dir, name,
		    errno == EACCES ? "; run this as root" : "");
	close(fd);
}

/* Why a write in a directory that has a last_error has just failed. */
char *sysfs_refusal(const char *dir, int err)
{
	char *cause = err == EINVAL ? sysfs_read(dir, "last_error") : NULL;

	return cause && *cause ? cause : format("%s; see the kernel log", strerror(err));
}

/*
 * The SCSI devices that have a disk or will get one: sd makes those after the scan has ended.
 * It takes a LUN whose INQUIRY data begins with a zero, unless it is an array's access LUN.
 */
struct words sysfs_disk_luns(const char *id)
{
	struct words luns = {};

	for_each_word(dir, find_files(format(CLASS_DIR "/%s/host*/target*/*:*", id)))
		if (streq(read_line(format("%s/inquiry", dir)), "") &&
		    !strstr(read_line(format("%s/blacklist", dir)) ?: "", "NO_ULD_ATTACH"))
			add_word(&luns, dir);
	return luns;
}
