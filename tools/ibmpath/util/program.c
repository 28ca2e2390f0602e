// SPDX-License-Identifier: GPL-2.0-only
/* Running the system's own tools. */
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util.h"

#define NOT_RUN 127

/* Returns the exit status. The output has both streams, in English, without the last newline. */
int program_run(const char *const *argv, char **output)
{
	int ends[2], status;
	size_t size = 0;
	ssize_t len;
	FILE *from;
	pid_t child;

	child = pipe2(ends, O_CLOEXEC) ? -1 : fork();
	if (child < 0)
		die("cannot run %s: %m", argv[0]);
	if (!child) {
		dup2(ends[1], STDOUT_FILENO);
		dup2(ends[1], STDERR_FILENO);
		setenv("LC_ALL", "C", 1);
		setenv("PATH", format("%s:/usr/sbin:/sbin", getenv("PATH") ?: "/usr/bin:/bin"), 1);
		execvp(argv[0], (char *const *)argv);
		dprintf(STDERR_FILENO, "cannot run %s: %m", argv[0]);
		_exit(NOT_RUN);
	}
	close(ends[1]);
	from = fdopen(ends[0], "r");
	if (!from)
		die("cannot read from %s: %m", argv[0]);
	*output = NULL;
	len = getdelim(output, &size, '\0', from);
	if (len <= 0)
		*output = format("%s", "");
	else if ((*output)[len - 1] == '\n')
		(*output)[len - 1] = '\0';
	fclose(from);
	return waitpid(child, &status, 0) == child && WIFEXITED(status) ? WEXITSTATUS(status) :
									  NOT_RUN;
}
