// SPDX-License-Identifier: GPL-2.0-only
/* Properties of what adopt reads and prints. The C library's own readers are the oracles. */
#include <mntent.h>
#include <regex.h>
#include <wordexp.h>

#include "../block/block.h"
#include "test.h"

static char *any_text(const char *alphabet)
{
	char *text = zeroed(16);

	for (int n = below(12); n >= 0; n--)
		text[n] = alphabet[below(strlen(alphabet))];
	return text;
}

static char *any_line(void)
{
	return any_text("ab/ \t'\"\\$`#&*.[]^(){}|;<>~?+=\xc3");
}

static void a_quoted_word_stays_one(void)
{
	const char *text = below(8) ? any_line() : below(2) ? "" : "a\nb";
	wordexp_t words;

	/* Unlike a shell, wordexp() ends a word that begins with an empty pair of quotes. */
	check(*quoted(text) && !wordexp(format("x%s", quoted(text)), &words, WRDE_NOCMD));
	check(words.we_wordc == 1 && !strcmp(words.we_wordv[0] + 1, text));
	wordfree(&words);
}

/* Up to the next # that has no backslash. With @all, every backslash is undone. */
static char *sed_part(const char **script, bool all)
{
	char *part = zeroed(strlen(*script) + 1), *to = part;
	const char *c = *script;

	for (; *c != '#'; c++) {
		check(*c && (!all || *c != '&'));
		if (*c == '\\' && !all && c[1] != '#')
			*to++ = *c++;
		else if (*c == '\\')
			c++;
		*to++ = *c;
	}
	*script = c + 1;
	return part;
}

static void sed_changes_only_that_line(void)
{
	char *from = any_line(), *to = any_line(), *other = format("%s", from);
	const char *script = sed_script(from, to) + strlen("s#");
	regex_t pattern;

	other[below(strlen(other))] = 'z';
	check(!regcomp(&pattern, sed_part(&script, false), 0));
	check(!regexec(&pattern, from, 0, NULL, 0) && regexec(&pattern, other, 0, NULL, 0));
	check(regexec(&pattern, format("#%s", from), 0, NULL, 0));
	check(!strcmp(sed_part(&script, true), to) && !*script);
	regfree(&pattern);
}

static struct mntent read_entry(const char *line)
{
	FILE *file = fmemopen(format("%s\n", line), strlen(line) + 1, "r");
	struct mntent entry;

	check(getmntent_r(file, &entry, zeroed(512), 512));
	fclose(file);
	return entry;
}

static void fstab_keeps_its_meaning(void)
{
	static const char *const options[] = {
		"", "defaults", "_netdev", "ro,_netdev,nofail", "x-_netdev", "_netdevice,ro"
	};
	const char *given = options[below(ARRAY_SIZE(options))], *source = below(2) ? "/new" : NULL;
	const char *line = format("%s/dev/%s%s/%s%s%s%s%s", below(2) ? "" : any_text(" \t"),
				  any_text("ab-"), any_text(" \t"), any_text("cd#"),
				  below(2) ? "" : "\\040e", any_text(" \t"),
				  below(2) ? "ext4" : "swap", *given || below(2) ? " " : "");
	struct mntent before, after;
	struct mount_line mount;
	const char *fixed;

	line = format("%s%s%s", line, given, *given && below(2) ? "\t0  2" : "");
	before = read_entry(line);
	check(fstab_parse(line, &mount) && !fstab_parse(format(" #%s", line), &mount));
	fstab_parse(line, &mount);
	check(!strcmp(mount.source, before.mnt_fsname) && !strcmp(mount.dir, before.mnt_dir));
	check(mount.waits == !!hasmntopt(&before, "_netdev"));

	fixed = fstab_rewrite(line, source);
	after = read_entry(fixed);
	check(!strcmp(after.mnt_fsname, source ?: before.mnt_fsname));
	check(!strcmp(after.mnt_dir, before.mnt_dir) && !strcmp(after.mnt_type, before.mnt_type));
	check(starts_with(after.mnt_opts, given) && hasmntopt(&after, "_netdev"));
	check(after.mnt_passno == before.mnt_passno);
	check(!strcmp(fstab_rewrite(fixed, source), fixed));
	check(!strcmp(fstab_rewrite(format("%s\r", line), source), format("%s\r", fixed)));
}

void test_text(void)
{
	a_quoted_word_stays_one();
	sed_changes_only_that_line();
	fstab_keeps_its_meaning();
}
