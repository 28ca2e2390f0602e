// SPDX-License-Identifier: GPL-2.0-only
/* Messages, and small things. A command is brief, so what it makes once is never freed. */
#include <arpa/inet.h>
#include <ctype.h>
#include <endian.h>
#include <errno.h>
#include <stdarg.h>
#include <time.h>

#include "util.h"

int failure_status;

static void out_of_memory(void)
{
	fputs("ibmpath: out of memory\n", stderr);
	exit(failure_status ?: EXIT_TROUBLE);
}

/* Names in files come from targets, and must not reach a terminal. It frees the text. */
void say(const char *prefix, char *text)
{
	fputs(prefix, stderr);
	for (unsigned char *c = (unsigned char *)text; *c; c++)
		fprintf(stderr, isprint(*c) ? "%c" : "\\x%02x", *c);
	fputc('\n', stderr);
	free(text);
}

char *format(const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	if (vasprintf(&text, fmt, args) < 0)
		out_of_memory();
	va_end(args);
	return text;
}

/* Makes room for one more than nr. */
void *grow(void *array, size_t nr, size_t size)
{
	array = reallocarray(array, nr + 1, size);
	if (!array)
		out_of_memory();
	return array;
}

void *zeroed(size_t size)
{
	void *memory = calloc(1, size);

	if (!memory)
		out_of_memory();
	return memory;
}

void add_word(struct words *words, const char *word)
{
	words->word = grow(words->word, words->nr, sizeof(word));
	words->word[words->nr++] = word;
}

bool is_among(struct words words, const char *word)
{
	for_each_word(each, words)
		if (!strcmp(each, word))
			return true;
	return false;
}

void add_once(struct words *words, const char *word)
{
	if (!is_among(*words, word))
		add_word(words, word);
}

void add_words(struct words *words, struct words more)
{
	for_each_word(word, more)
		add_word(words, word);
}

char *joined(struct words words, const char *separator)
{
	char *text = format("%s", "");

	for (size_t i = 0; i < words.nr; i++) {
		char *before = text;

		text = format("%s%s%s", before, i ? separator : "", words.word[i]);
		free(before);
	}
	return text;
}

/* NULL equals only itself. */
bool streq(const char *a, const char *b)
{
	return a && b ? !strcmp(a, b) : a == b;
}

bool starts_with(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) == 0;
}

/* Up to the first of those characters. */
char *text_before(const char *text, const char *ends)
{
	int len = strcspn(text, ends);

	return format("%.*s", len, text);
}

/* What follows the first separator; "" if there is none. */
const char *text_after(const char *text, char separator)
{
	const char *at = strchr(text, separator);

	return at ? at + 1 : "";
}

void *find_text(const void *items, size_t nr, size_t size, size_t offset, const char *text)
{
	for (const char *item = items; nr--; item += size)
		if (streq(*(const char *const *)(item + offset), text))
			return (void *)item;
	return NULL;
}

/* For a file that is consulted many times. */
void complain_once(const char *text)
{
	static struct words said;

	if (!is_among(said, text))
		complain("%s", text);
	add_once(&said, text);
}

/* Can it stand as one value in an add_target string? */
bool is_plain(const char *text, size_t max)
{
	for (const char *c = text; *c; c++)
		if (!isgraph((unsigned char)*c) || *c == ',')
			return false;
	return *text && strlen(text) <= max;
}

bool parse_number(const char *text, long min, long max, long *number)
{
	char *end;

	if (!isdigit((unsigned char)text[*text == '-']))
		return false;
	errno = 0;
	*number = strtol(text, &end, 10);
	return !errno && !*end && *number >= min && *number <= max;
}

/* Up to that many hex digits, after an optional 0x; or a GUID in four groups of four. */
bool parse_hex(const char *text, size_t digits, uint64_t *number)
{
	bool grouped = digits == 16 && strlen(text) == strlen("0000:0000:0000:0000") &&
		       text[4] == ':' && text[9] == ':' && text[14] == ':';
	size_t nr = 0;

	*number = 0;
	text += grouped || strncasecmp(text, "0x", 2) ? 0 : 2;
	for (size_t i = 0; text[i]; i++) {
		unsigned char c = tolower((unsigned char)text[i]);

		if (grouped && i % 5 == 4)
			continue;
		if (!isxdigit(c) || ++nr > digits)
			return false;
		*number = *number << 4 | (isdigit(c) ? c - '0' : c - 'a' + 10);
	}
	return nr;
}

static bool is_bytewise(const char *text, size_t bytes)
{
	if (strlen(text) != 3 * bytes - 1)
		return false;
	for (size_t i = 0; text[i]; i++)
		if (i % 3 == 2 ? text[i] != ':' : !isxdigit((unsigned char)text[i]))
			return false;
	return true;
}

/* 32 hex digits; or with colons, as an IPv6 address or between the bytes. */
bool parse_gid(const char *text, uint64_t *prefix, uint64_t *guid)
{
	uint64_t half[2];
	char first[17];

	/* That is a GUID, though it would pass for an IPv6 address. */
	if (is_bytewise(text, 8))
		return false;
	if (is_bytewise(text, 16)) {
		char digits[33] = "";

		for (size_t i = 0; i < 16; i++)
			memcpy(digits + 2 * i, text + 3 * i, 2);
		return parse_gid(digits, prefix, guid);
	}
	if (inet_pton(AF_INET6, text, half) == 1) {
		*prefix = be64toh(half[0]);
		*guid = be64toh(half[1]);
		return true;
	}
	text += strncasecmp(text, "0x", 2) ? 0 : 2;
	if (strlen(text) != 32 || strpbrk(text, "xX"))
		return false;
	snprintf(first, sizeof(first), "%.16s", text);
	return parse_hex(first, 16, prefix) && parse_hex(text + 16, 16, guid);
}

/* Is it KEY=VALUE, with this key? */
bool has_key(const char *option, const char *key)
{
	return starts_with(option, key) && option[strlen(key)] == '=';
}

/* As the kernel spells it. */
char *guid_text(uint64_t guid)
{
	return format("0x%016llx", (unsigned long long)guid);
}

/* Someone else's text, of at most len bytes, as the kernel shows descriptions. */
char *printable(const char *bytes, size_t len)
{
	char *text = grow(NULL, 4 * strnlen(bytes, len), 1), *end = text;

	*end = '\0';
	for (size_t i = 0; i < len && bytes[i]; i++) {
		unsigned char c = bytes[i];

		end += sprintf(end, isprint(c) && c != '\\' ? "%c" : "\\x%02x", c);
	}
	return text;
}

long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}
