// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "ibmpath.h"

static int open_file(const char *dir, const char *name, int flags)
{
	char *path = format(CLASS_DIR "/%s/%s", dir, name);
	int fd = open(path, flags | O_CLOEXEC);

	free(path);
	return fd;
}

/* Returns the file's first line, or NULL. */
char *sysfs_read(const char *dir, const char *name)
{
	int fd = open_file(dir, name, O_RDONLY);
	char text[1024];
	ssize_t len;

	if (fd < 0)
		return NULL;
	len = read(fd, text, sizeof(text) - 1);
	close(fd);
	if (len < 0)
		return NULL;
	text[len] = '\0';
	return format("%.*s", (int)strcspn(text, "\n"), text);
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

/* Exits unless the file can be written. */
void sysfs_need(const char *dir, const char *name)
{
	int fd = open_file(dir, name, O_WRONLY);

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
