// SPDX-License-Identifier: GPL-2.0-only
/* Loading the modules; and why they are missing for a kernel, or why it refuses them. */
#include <sys/utsname.h>
#include <unistd.h>

#include "boot.h"

#define DKMS_DIR	"/var/lib/dkms/ib-mpath"
#define MAX_DETAILS	8

static const char *const ours[] = { "ib_mpath", "ib_mpath_scsi", "ib_mpath_srp", "ib_mpath_iser" };
static const char *const rdma_stack[] = { "ib_core", "ib_cm", "rdma_cm" };

/* It has no cause if all is well. */
struct verdict {
	const char *release;
	const char *cause;
	const char *reason;
	struct words details;
	const char *remedy;
};

static void blame(struct verdict *v, const char *cause, const char *reason, const char *remedy)
{
	v->cause = cause;
	v->reason = reason;
	v->remedy = remedy;
}

static void add_detail(struct verdict *v, const char *text)
{
	if (v->details.nr < MAX_DETAILS)
		add_word(&v->details, format("%.*s", (int)strcspn(text, "\n"), text));
}

/* NULL if that kernel has no such module. */
static char *module_field(const struct verdict *v, const char *module, const char *name)
{
	char *text;

	return program(&text, "modinfo", "-k", v->release, "-F", name, module) ? NULL : text;
}

/* Removing the last kernel's build unregisters the module, and autoinstall then skips it. */
static char *rebuild(const struct verdict *v)
{
	struct words sources = find_files(DKMS_DIR "/*/source");
	const char *version, *build;

	if (!sources.nr)
		return format("Build and install them for Linux %s: make clean all install.",
			      v->release);
	version = sources.word[sources.nr - 1] + strlen(DKMS_DIR "/");
	build = format("ib-mpath/%.*s -k %s", (int)strcspn(version, "/"), version, v->release);
	return format("Run dkms remove %s, then dkms install %s.", build, build);
}

/* DKMS leaves the log of its last build here, if that failed. Its first line names the kernel. */
static bool blame_build(struct verdict *v, const char *path)
{
	FILE *log = fopen(path, "re");
	char *line = NULL;
	size_t size;
	bool its;

	if (!log)
		return false;
	its = getline(&line, &size, log) > 0 && strstr(line, format(" kernel %s ", v->release));
	while (its && getline(&line, &size, log) > 0)
		if (strcasestr(line, "error") || strstr(line, "rdma-stack: ") ||
		    strstr(line, "not found"))
			add_detail(v, line);
	fclose(log);
	if (its)
		blame(v, "build-failed", format("DKMS could not build them; its log is %s", path),
		      format("Mend that and run dkms autoinstall -k %s, or boot an older kernel.",
			     v->release));
	return its;
}

static void blame_absence(struct verdict *v)
{
	struct words logs = find_files(DKMS_DIR "/*/build/make.log");

	for (size_t i = 0; i < logs.nr; i++)
		if (blame_build(v, logs.word[i]))
			return;
	if (access(format("/lib/modules/%s/build/Makefile", v->release), F_OK))
		blame(v, "no-headers", "they are not built, and that kernel's headers are missing",
		      format("Install linux-headers-%s, or kernel-devel, and build them.",
			     v->release));
	else if (!access(DKMS_DIR, F_OK))
		blame(v, "not-built", "DKMS has not built them for it",
		      format("Run dkms autoinstall -k %s.", v->release));
	else
		blame(v, "not-built", "they are not installed for it",
		      "Install the package ib-mpath-dkms, or run make install again.");
}

/* Lines of "0xVERSION<tab>SYMBOL", with a newline at both ends. */
static char *symbols(const struct verdict *v, const char *const *modules, size_t nr,
		     const char *option)
{
	char *all = format("\n"), *text;

	for (size_t i = 0; i < nr; i++) {
		const char *file = module_field(v, modules[i], "filename");

		if (file && !program(&text, "modprobe", option, file))
			all = format("%s%s\n", all, text);
	}
	return all;
}

static void blame_versions(struct verdict *v)
{
	char *offered = symbols(v, rdma_stack, ARRAY_SIZE(rdma_stack), "--show-exports");
	char *wanted = symbols(v, ours, ARRAY_SIZE(ours), "--dump-modversions");

	for (char *line = strtok(wanted, "\n"); line; line = strtok(NULL, "\n")) {
		const char *name = strchr(line, '\t');

		if (name && strstr(offered, format("%s\n", name)) &&
		    !strstr(offered, format("\n%s\n", line)))
			add_detail(v, format("%s has another version", name + 1));
	}
	if (v->details.nr)
		blame(v, "symbol-versions",
		      format("they were built for another RDMA stack than that of %s",
			     module_field(v, "ib_core", "filename")),
		      format("A vendor's OFED has come or gone since. %s", rebuild(v)));
}

static void examine(struct verdict *v)
{
	for (size_t i = 0; i < ARRAY_SIZE(ours); i++) {
		if (!module_field(v, ours[i], "filename")) {
			blame_absence(v);
			return;
		}
	}
	blame_versions(v);
}

static void blame_signature(struct verdict *v)
{
	const char *signer = module_field(v, ours[0], "signer") ?: "";

	blame(v, "signature", "the kernel enforces module signatures, and has refused one",
	      "Sign them with an enrolled key. For DKMS's: mokutil --import /var/lib/dkms/mok.pub, reboot, and confirm at the console.");
	add_detail(v, *signer ? format("%s is signed by '%s'", ours[0], signer) :
				format("%s is not signed", ours[0]));
}

static void load(struct verdict *v)
{
	char *said;

	if (!access(CLASS_DIR "/srp", F_OK) && !access(CLASS_DIR "/iser", F_OK))
		return;
	if (!program(&said, "modprobe", "-a", "ib_mpath_srp", "ib_mpath_iser"))
		return;
	if (strstr(said, "Key was rejected") || strstr(said, "Required key"))
		blame_signature(v);
	else
		examine(v);
	if (v->cause)
		return;
	blame(v, "refused", "modprobe failed", geteuid() ? "Run this as root." :
	      strstr(said, "Exec format") ? rebuild(v) : "The kernel log has the cause.");
	for (char *line = strtok(said, "\n"); line; line = strtok(NULL, "\n"))
		add_detail(v, line);
}

static void tell(const struct verdict *v)
{
	if (!v->cause)
		return;
	complain("NO ib_mpath DISKS on Linux %s: the modules cannot be loaded", v->release);
	advise("Cause: %s.", v->reason);
	for (size_t i = 0; i < v->details.nr; i++)
		advise("  %s", v->details.word[i]);
	advise("%s", v->remedy);
}

static void tell_json(const struct verdict *v)
{
	json_object *object = json_object_new_object(), *details = json_object_new_array();

	add_text(object, "kernel", v->release);
	add_text(object, "cause", v->cause);
	add_text(object, "reason", v->reason);
	add_text(object, "remedy", v->remedy);
	for (size_t i = 0; i < v->details.nr; i++)
		append_text(details, printable(v->details.word[i], SIZE_MAX));
	add(object, "details", details);
	render_json(object);
}

static const char *running_release(void)
{
	static struct utsname names;

	uname(&names);
	return names.release;
}

bool modules_load(void)
{
	struct verdict verdict = { .release = running_release() };

	load(&verdict);
	tell(&verdict);
	return !verdict.cause;
}

int modules_command(const struct arguments *args)
{
	const struct words *words = &args->operands;
	struct verdict verdict = { .release = words->nr == 2 ? words->word[1] : running_release() };

	if (words->nr == 1 && !strcmp(words->word[0], "load")) {
		load(&verdict);
	} else if (words->nr && words->nr <= 2 && !strcmp(words->word[0], "check")) {
		if (words->nr == 2 && (!is_plain(verdict.release, 64) ||
				       access(format("/lib/modules/%s", verdict.release), F_OK)))
			die_usage("/lib/modules has no kernel '%s'", verdict.release);
		examine(&verdict);
	} else {
		die_usage("modules takes load, or check [RELEASE]");
	}
	(args->json ? tell_json : tell)(&verdict);
	return verdict.cause ? EXIT_TROUBLE : 0;
}
