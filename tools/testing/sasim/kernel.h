/* SPDX-License-Identifier: GPL-2.0-only */
/* The little of the kernel that the SA client's pure files need. */
#include <asm/errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define u8	uint8_t
#define u16	uint16_t
#define u32	uint32_t
#define u64	uint64_t
#define ib_sa_comp_mask uint64_t

#define U64_MAX		UINT64_MAX
#define USEC_PER_MSEC	1000L
#define USEC_PER_SEC	1000000L

#define min(a, b) ({ __auto_type _a = (a); __auto_type _b = (b); _a < _b ? _a : _b; })
#define max(a, b) ({ __auto_type _c = (a); __auto_type _d = (b); _c > _d ? _c : _d; })
#define min_t(type, ...) ({ type _v[] = { __VA_ARGS__ }; min(_v[0], _v[1]); })
#define max_t(type, ...) ({ type _w[] = { __VA_ARGS__ }; max(_w[0], _w[1]); })

struct list_head {
	struct list_head *next, *prev;
};

#define list_for_each_entry(at, head, member)						\
	for (const struct list_head *_head = (head), *_link = _head->next;		\
	     _link != _head && ({							\
		__auto_type _at = &(at);						\
		*_at = (void *)_link - offsetof(typeof(**_at), member);			\
	     }); _link = _link->next)

static inline void INIT_LIST_HEAD(struct list_head *head)
{
	*head = (struct list_head){ head, head };
}

static inline bool list_empty(const struct list_head *head)
{
	return head->next == head;
}

static inline void list_add_tail(struct list_head *link, struct list_head *head)
{
	*link = (struct list_head){ head, head->prev };
	link->prev->next = link;
	head->prev = link;
}

static inline void list_del(struct list_head *link)
{
	link->prev->next = link->next;
	link->next->prev = link->prev;
}

static inline void list_del_init(struct list_head *link)
{
	list_del(link);
	INIT_LIST_HEAD(link);
}
