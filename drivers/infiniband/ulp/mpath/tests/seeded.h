/* SPDX-License-Identifier: GPL-2.0-only */
/* Repeatable random input, for suites that use seeded_init() and seeded_exit(). */
#ifndef MPATH_SEEDED_H
#define MPATH_SEEDED_H

#include <kunit/test.h>
#include <linux/prandom.h>

/* Tests run one at a time. */
static struct {
	struct rnd_state state;
	unsigned int seed;
	void *buffers[512];	/* by size; kept, since a debug kernel allocates slowly */
} seeded;

#define for_each_seed(count) for (reseed(0); seeded.seed < (count); reseed(seeded.seed + 1))

static inline void reseed(unsigned int seed)
{
	seeded.seed = seed;
	prandom_seed_state(&seeded.state, (seed + 1) * 0x9e3779b97f4a7c15ULL);
}

static inline u32 any32(void)
{
	return prandom_u32_state(&seeded.state);
}

static inline u64 any64(void)
{
	u64 high = any32();

	return high << 32 | any32();
}

/* Both bounds are included. */
static inline u32 between(u32 low, u32 high)
{
	return low + any32() % (high - low + 1);
}

static inline bool one_in(u32 n)
{
	return !(any32() % n);
}

static inline void any_bytes(void *bytes, size_t len)
{
	prandom_bytes_state(&seeded.state, bytes, len);
}

/* A copy that KASAN guards on both sides. The next copy of that size replaces it. */
static inline void *exact(struct kunit *test, const void *data, size_t len)
{
	void *once = NULL;
	void **copy = len < ARRAY_SIZE(seeded.buffers) ? &seeded.buffers[len] : &once;

	if (!len)
		return ZERO_SIZE_PTR;
	if (!*copy)
		*copy = kunit_kmalloc(test, len, GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, *copy);
	return memcpy(*copy, data, len);
}

static inline char *exact_text(struct kunit *test, const char *text)
{
	return exact(test, text, strlen(text) + 1);
}

/* Damages a few bytes of a copy, and sometimes cuts it short. */
static inline void *mutated(struct kunit *test, const void *data, size_t *len)
{
	unsigned int n;
	u8 *copy;

	if (one_in(4))
		*len = between(1, *len);
	copy = exact(test, data, *len);
	for (n = between(1, 3); n; n--) {
		u8 *byte = copy + between(0, *len - 1);

		*byte = one_in(2) ? any32() : *byte ^ BIT(between(0, 7));
	}
	return copy;
}

static inline char *mutated_text(struct kunit *test, const char *text)
{
	size_t len = strlen(text) + 1;
	char *copy = mutated(test, text, &len);

	copy[len - 1] = '\0';
	return strlen(copy) + 1 == len ? copy : exact_text(test, copy);
}

static inline void assert_mentions(struct kunit *test, const char *text, const char *word)
{
	KUNIT_ASSERT_TRUE_MSG(test, strstr(text, word), "\"%s\" lacks \"%s\"", text, word);
}

static inline int seeded_init(struct kunit *test)
{
	memset(&seeded, 0, sizeof(seeded));
	reseed(0);
	return 0;
}

/* An assertion ends its test, so the seed is still the one that failed. */
static inline void seeded_exit(struct kunit *test)
{
	if (test->status == KUNIT_FAILURE)
		kunit_err(test, "failed with seed %u\n", seeded.seed);
}

#endif /* MPATH_SEEDED_H */
