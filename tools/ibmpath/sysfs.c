// SPDX-License-Identifier: GPL-2.0-only
/* Finding and reading small files, naming local ports, and writing to the modules. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <unistd.h>

#include "ibmpath.h"

static int by_version(const void *a, const void *b)
{
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

/* With 2 before 10. */
struct words find_files(const char *pattern)
{
	struct words files = {};
	glob_t found;

	if (glob(pattern, GLOB_NOSORT, NULL, &found))
		return files;
	qsort(found.gl_pathv, found.gl_pathc, sizeof(char *), by_version);
	for (size_t i = 0; i < found.gl_pathc; i++)
		add_word(&files, format("%s", found.gl_pathv[i]));
	globfree(&found);
	return files;
}

/* Returns the file's first line, or NULL. */
char *read_line(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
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

/* DEVICE or DEVICE:NUMBER, on any fabric. */
bool is_local_port(const char *name)
{
	int len = strcspn(name, ":");

	return len && !strchr(name, '/') && strcmp(name + len, ":") &&
	       !access(format("/sys/class/infiniband/%.*s/ports/%s", len, name,
			      name + len + !!name[len]), F_OK);
}

void check_port_list(const char *ports)
{
	char *rest = format("%s", ports), *name;

	while (strcmp(ports, "all") && (name = strsep(&rest, "+")))
		if (!is_local_port(present_name(name)))
			die_usage("--ports takes local adapters or ports, not '%s'", name);
}

/* As the ports setting selects them. */
bool port_is_among(const char *port, const char *ports)
{
	char *rest = format("%s", ports), *device = format("%.*s", (int)strcspn(port, ":"), port);

	while (rest) {
		const char *name = present_name(strsep(&rest, "+, "));

		if (!strcmp(name, port) || !strcmp(name, device))
			return true;
	}
	return !strcmp(ports, "all");
}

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
