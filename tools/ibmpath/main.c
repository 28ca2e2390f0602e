// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "ibmpath.h"

#define EXIT_TROUBLE	1
#define EXIT_USAGE	2

static const char usage[] =
	"usage: ibmpath status [--json]\n"
	"Show each group's disks, lanes and routes, and what it can and cannot survive.\n";

static int print_status(bool json)
{
	json_object *all = gather_status();

	if (!all) {
		if (errno == ENOENT)
			fputs("ibmpath: the ib_mpath modules are not loaded\n", stderr);
		else
			perror("ibmpath: cannot read " CLASS_DIR);
		return EXIT_TROUBLE;
	}
	if (json)
		puts(json_object_to_json_string_ext(all, JSON_C_TO_STRING_PRETTY |
						    JSON_C_TO_STRING_SPACED |
						    JSON_C_TO_STRING_NOSLASHESCAPE));
	else
		render_status(all);
	json_object_put(all);

	if (fflush(stdout) || ferror(stdout)) {
		perror("ibmpath: cannot write the status");
		return EXIT_TROUBLE;
	}
	return 0;
}

static int refuse(const char *what, const char *word)
{
	fprintf(stderr, "ibmpath: %s '%s'\n%s", what, word, usage);
	return EXIT_USAGE;
}

int main(int argc, char **argv)
{
	const char *command = NULL;
	bool json = false;

	for (int i = 1; i < argc; i++) {
		if (!strcmp(argv[i], "--help") || !strcmp(argv[i], "-h"))
			return fputs(usage, stdout) == EOF;
		if (!strcmp(argv[i], "--json"))
			json = true;
		else if (argv[i][0] != '-' && !command)
			command = argv[i];
		else
			return refuse("unexpected argument", argv[i]);
	}
	if (!command) {
		fputs(usage, stderr);
		return EXIT_USAGE;
	}
	return strcmp(command, "status") ? refuse("unknown command", command) :
					   print_status(json);
}
