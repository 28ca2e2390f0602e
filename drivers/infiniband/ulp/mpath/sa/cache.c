// SPDX-License-Identifier: GPL-2.0-only
/*
 * The SA's answers, shared by all groups. Pure. Nothing expires: an answer stays while
 * some pair holds it, and each caller says how old a one it will take.
 */
#include <linux/minmax.h>

#include "client.h"

static struct mpath_sa_answer *find_answer(struct list_head *cache,
					   const struct mpath_sa_query *query)
{
	struct mpath_sa_answer *answer;

	list_for_each_entry(answer, cache, entry)
		if (mpath_sa_same_query(&answer->query, query))
			return answer;
	return NULL;
}

struct mpath_sa_answer *mpath_cache_get(struct list_head *cache, const struct mpath_sa_query *query,
					u64 not_before)
{
	struct mpath_sa_answer *answer = find_answer(cache, query);

	if (!answer || answer->asked < not_before)
		return NULL;
	answer->holders++;
	return answer;
}

/*
 * Returns a hold on @new, or on an older answer that says the same, which is thereby
 * confirmed. *@news says that somebody holds a watched answer that no longer is true.
 */
struct mpath_sa_answer *mpath_cache_store(struct list_head *cache, struct mpath_sa_answer *new,
					  bool *news)
{
	struct mpath_sa_answer *old = find_answer(cache, &new->query);

	*news = false;
	if (old && old->error == new->error && old->digest == new->digest &&
	    old->table.nr == new->table.nr) {
		old->asked = max(old->asked, new->asked);
		old->checked = max(old->checked, new->asked);
		old->holders++;
		return old;
	}
	if (old) {
		*news = old->watch != MPATH_SA_UNWATCHED;
		list_del_init(&old->entry);
	}
	new->holders = 1;
	new->checked = new->asked;
	list_add_tail(&new->entry, cache);
	return new;
}

/* Says whether the caller must free it. */
bool mpath_cache_put(struct mpath_sa_answer *answer)
{
	if (--answer->holders)
		return false;
	list_del_init(&answer->entry);
	return true;
}

/* The query that has gone unchecked for longest: of those whose @turn it is, if there are any. */
const struct mpath_sa_query *mpath_cache_next_check(struct list_head *cache, u64 port, u64 subnet,
						    enum mpath_sa_watch turn, u64 now)
{
	struct mpath_sa_answer *answer, *best = NULL;

	list_for_each_entry(answer, cache, entry) {
		if (answer->watch == MPATH_SA_UNWATCHED ||
		    (answer->query.scope != port && answer->query.scope != subnet))
			continue;
		if (!best || (answer->watch == best->watch ? answer->checked < best->checked :
							     answer->watch == turn))
			best = answer;
	}
	if (!best)
		return NULL;
	best->checked = now;
	return &best->query;
}
