// SPDX-License-Identifier: GPL-2.0-only
/*
 * Maps: the SA's link, node and forwarding-table records of one subnet, fetched
 * on demand and shared by all groups. A map only grows. Fresher data is a new
 * map, and the old one lives for as long as routes point into it.
 *
 * One survey at a time has a map open, so equal queries are made once.
 */
#include <linux/bsearch.h>
#include <linux/sort.h>
#include <linux/xarray.h>

#include "sa.h"

#define LFT_BLOCK 64

struct link_record {
	__be16 from_lid;
	u8 from_port;
	u8 to_port;
	__be16 to_lid;
} __packed;

struct node_record {
	__be16 lid;
	u8 unused[4];
	u8 type;
	u8 nr_ports;
	__be64 system_guid;
	__be64 guid;
	__be64 port_guid;
	u8 unused_too[12];
	u8 description[IB_DEVICE_NODE_DESC_MAX];
} __packed;

struct lft_record {
	__be16 lid;
	__be16 block;
	__be32 reserved;
	u8 port[LFT_BLOCK];
} __packed;

struct mpath_map {
	struct list_head entry;
	struct kref ref;
	u64 sm_guid;			/* names the subnet: prefixes are rarely unique */
	unsigned long birth;
	unsigned long is_open;

	/* For whoever has it open. */
	const struct mpath_sa *sa;
	struct mpath_atlas atlas;
	struct mpath_sa_table links;	/* sorted */
	struct xarray nodes;		/* by LID */
	struct xarray blocks;		/* by switch LID and block number */
};

static LIST_HEAD(maps);			/* the newest first */
static DEFINE_MUTEX(maps_mutex);

/* Replaces the query's record with the one that matches it. */
static int get_record(const struct mpath_sa *sa, const struct mpath_sa_query *query)
{
	struct mpath_sa_table table;
	int err;

	err = mpath_sa_get_table(sa, query, &table);
	if (err)
		return err;
	if (table.nr == 1)
		memcpy(query->record, table.records, query->size);
	kvfree(table.records);
	return table.nr == 1 ? 0 : table.nr ? -EPROTO : -ENODATA;
}

static int get_node(const struct mpath_sa *sa, u16 lid, struct mpath_node *node)
{
	struct node_record record = { .lid = cpu_to_be16(lid) };
	struct mpath_sa_query query = {
		IB_SA_ATTR_NODE_REC, IB_SA_COMP_MASK(0), &record, sizeof(record)
	};
	int err;

	err = get_record(sa, &query);
	if (err)
		return err;

	node->lid = be16_to_cpu(record.lid);
	node->guid = be64_to_cpu(record.guid);
	node->port_guid = be64_to_cpu(record.port_guid);
	node->is_switch = record.type == RDMA_NODE_IB_SWITCH;
	memcpy(node->description, record.description, sizeof(record.description));
	node->description[sizeof(record.description)] = '\0';
	/* A port has at most 128 LIDs. */
	return node->lid && node->lid <= lid && lid - node->lid < 128 ? 0 : -EPROTO;
}

const struct mpath_node *mpath_map_node(struct mpath_map *map, u16 lid)
{
	struct mpath_node *node = xa_load(&map->nodes, lid);
	int err;

	if (node)
		return node;
	node = kmalloc(sizeof(*node), GFP_KERNEL);
	if (!node)
		return ERR_PTR(-ENOMEM);
	err = get_node(map->sa, lid, node) ?: xa_insert(&map->nodes, lid, node, GFP_KERNEL);
	if (!err)
		return node;
	kfree(node);
	return ERR_PTR(err);
}

/* A key with port 0 matches any port. */
static int compare_links(const void *key, const void *other)
{
	const struct link_record *a = key, *b = other;

	return be16_to_cpu(a->from_lid) - be16_to_cpu(b->from_lid) ?:
	       a->from_port ? a->from_port - b->from_port : 0;
}

/* The whole table: with LMC above 0, OpenSM's queries by LID miss switches. */
static int get_links(struct mpath_map *map)
{
	struct link_record any = {};
	struct mpath_sa_query query = { IB_SA_ATTR_LINK_REC, 0, &any, sizeof(any) };
	struct mpath_sa_table links;
	int err;

	err = mpath_sa_get_table(map->sa, &query, &links);
	if (err || !links.nr)
		return err ?: -ENODATA;
	sort(links.records, links.nr, links.stride, compare_links, NULL);
	map->links = links;
	return 0;
}

static int follow(struct mpath_atlas *atlas, u16 lid, u8 port, struct mpath_hop *to)
{
	struct mpath_map *map = container_of(atlas, struct mpath_map, atlas);
	struct link_record key = { .from_lid = cpu_to_be16(lid), .from_port = port };
	const struct link_record *link;
	int err;

	err = map->links.nr ? 0 : get_links(map);
	if (err)
		return err;
	link = bsearch(&key, map->links.records, map->links.nr, map->links.stride, compare_links);
	if (!link)
		return -EHOSTUNREACH;

	to->in = link->to_port;
	to->node = mpath_map_node(map, be16_to_cpu(link->to_lid));
	return PTR_ERR_OR_ZERO(to->node);
}

static struct lft_record *get_block(struct mpath_map *map, u16 lid, u16 block)
{
	unsigned long index = (unsigned long)lid << 16 | block;
	struct mpath_sa_query query = {
		.attribute = IB_SA_ATTR_LINEAR_FDB_REC,
		.mask = IB_SA_COMP_MASK(0) | IB_SA_COMP_MASK(1),
		.size = sizeof(struct lft_record),
	};
	struct lft_record *record = xa_load(&map->blocks, index);
	int err;

	if (record)
		return record;
	record = kzalloc(sizeof(*record), GFP_KERNEL);
	if (!record)
		return ERR_PTR(-ENOMEM);
	record->lid = cpu_to_be16(lid);
	record->block = cpu_to_be16(block);
	query.record = record;

	err = get_record(map->sa, &query);
	if (!err && (be16_to_cpu(record->lid) != lid || be16_to_cpu(record->block) != block))
		err = -EPROTO;
	err = err ?: xa_insert(&map->blocks, index, record, GFP_KERNEL);
	if (!err)
		return record;
	kfree(record);
	return ERR_PTR(err);
}

static int forward(struct mpath_atlas *atlas, u16 switch_lid, u16 dlid, u8 *port)
{
	struct mpath_map *map = container_of(atlas, struct mpath_map, atlas);
	struct lft_record *record = get_block(map, switch_lid, dlid / LFT_BLOCK);

	if (IS_ERR(record))
		return PTR_ERR(record);
	*port = record->port[dlid % LFT_BLOCK];
	return 0;
}

static struct mpath_map *find_or_make(u64 sm_guid, unsigned long not_before)
{
	struct mpath_map *map;

	lockdep_assert_held(&maps_mutex);
	list_for_each_entry(map, &maps, entry) {
		if (map->sm_guid == sm_guid && time_after_eq(map->birth, not_before)) {
			kref_get(&map->ref);
			return map;
		}
	}

	map = kzalloc(sizeof(*map), GFP_KERNEL);
	if (!map)
		return NULL;
	kref_init(&map->ref);
	map->sm_guid = sm_guid;
	map->birth = jiffies;
	map->atlas.follow = follow;
	map->atlas.forward = forward;
	xa_init(&map->nodes);
	xa_init(&map->blocks);
	list_add(&map->entry, &maps);
	return map;
}

/* Returns a reference to a map that holds nothing from before @not_before. */
struct mpath_map *mpath_map_open(const struct mpath_sa *sa, unsigned long not_before)
{
	struct mpath_map *map;
	struct mpath_node sm;
	bool mine = false;
	int err;

	err = get_node(sa, sa->attr.sm_lid, &sm);
	if (err)
		return ERR_PTR(err);

	mutex_lock(&maps_mutex);
	map = find_or_make(sm.port_guid, not_before);
	mutex_unlock(&maps_mutex);
	if (!map)
		return ERR_PTR(-ENOMEM);

	/* Not a mutex: a stop must end this wait, however slow the SA is for the holder. */
	while (!mine && !READ_ONCE(*sa->stop)) {
		wait_event_idle(mpath_sa_wait, !test_bit(0, &map->is_open) || READ_ONCE(*sa->stop));
		mine = !test_and_set_bit_lock(0, &map->is_open);
	}
	if (!mine) {
		mpath_map_put(map);
		return ERR_PTR(-ECANCELED);
	}
	map->sa = sa;
	return map;
}

/* The reference stays with the caller. */
void mpath_map_close(struct mpath_map *map)
{
	map->sa = NULL;
	clear_bit_unlock(0, &map->is_open);
	wake_up_all(&mpath_sa_wait);
}

static void free_all(struct xarray *records)
{
	unsigned long index;
	void *record;

	xa_for_each(records, index, record)
		kfree(record);
	xa_destroy(records);
}

static void release_map(struct kref *ref)
{
	struct mpath_map *map = container_of(ref, struct mpath_map, ref);

	list_del(&map->entry);
	free_all(&map->nodes);
	free_all(&map->blocks);
	kvfree(map->links.records);
	kfree(map);
}

void mpath_map_put(struct mpath_map *map)
{
	if (!map)
		return;
	mutex_lock(&maps_mutex);
	kref_put(&map->ref, release_map);
	mutex_unlock(&maps_mutex);
}

unsigned long mpath_map_birth(const struct mpath_map *map)
{
	return map->birth;
}

struct mpath_atlas *mpath_map_atlas(struct mpath_map *map)
{
	return &map->atlas;
}
