// SPDX-License-Identifier: GPL-2.0-only
/*
 * A path query asks the SA for one pair's paths and traces their routes. It is a
 * work item of its own, so that the worker never waits for the SA.
 */
#include <kunit/visibility.h>
#include <linux/sched/mm.h>
#include <rdma/rdma_cm.h>

#include "path.h"

#define PATH_RECORD_SIZE 64

void mpath_result_free(struct mpath_result *result)
{
	if (result)
		mpath_map_put(result->map);
	kvfree(result);
}

/* The SA is untrusted: a record must be one that we asked for, and one that a QP can take. */
bool mpath_record_usable(const struct sa_path_rec *record, const struct sa_path_rec *want, u16 lid,
			 u8 lmc)
{
	u16 slid = be16_to_cpu(record->ib.slid), dlid = be16_to_cpu(record->ib.dlid);

	return !memcmp(&record->sgid, &want->sgid, sizeof(want->sgid)) &&
	       !memcmp(&record->dgid, &want->dgid, sizeof(want->dgid)) &&
	       !(be16_to_cpu(record->pkey ^ want->pkey) & 0x7fff) &&
	       slid >> lmc == lid >> lmc && dlid && dlid < be16_to_cpu(IB_MULTICAST_LID_BASE) &&
	       record->reversible && ib_mtu_enum_to_int(record->mtu) > 0;
}
EXPORT_SYMBOL_IF_KUNIT(mpath_record_usable);

__be64 mpath_service_id(const struct mpath_endpoint *endpoint, const union ib_mpath_address *dest)
{
	/* Both families have the port here. */
	return ib_mpath_by_ip(&endpoint->given) ?
	       cpu_to_be64(RDMA_IB_IP_PS_TCP + ntohs(dest->in.sin_port)) :
	       endpoint->given.service_id;
}

static const struct mpath_sa_table *ask_paths(struct mpath_pair *pair, struct sa_path_rec *want,
					      enum mpath_sa_rank rank)
{
	struct mpath_sa_query query = {
		.scope = pair->port->guid,
		.mask = IB_SA_PATH_REC_SERVICE_ID | IB_SA_PATH_REC_DGID | IB_SA_PATH_REC_SGID |
			IB_SA_PATH_REC_REVERSIBLE | IB_SA_PATH_REC_NUMB_PATH | IB_SA_PATH_REC_PKEY,
		.attribute = IB_SA_ATTR_PATH_REC,
		.size = PATH_RECORD_SIZE,
	};

	ib_sa_pack_path(want, query.record);
	return mpath_map_ask(pair->query.map, &query, rank);
}

static struct sa_path_rec wanted_paths(const struct mpath_sa *sa, const struct mpath_pair *pair,
				       const struct mpath_addrs *addrs)
{
	return (struct sa_path_rec){
		.sgid.global = { cpu_to_be64(sa->attr.subnet_prefix), cpu_to_be64(sa->port->guid) },
		.dgid = addrs->gid,
		.service_id = mpath_service_id(pair->endpoint, &addrs->dest),
		.pkey = cpu_to_be16(addrs->pkey),
		.reversible = 1,
		.numb_path = MPATH_PATHS_PER_PAIR,
	};
}

static struct mpath_result *get_paths(const struct mpath_sa *sa, struct mpath_pair *pair,
				      const struct mpath_addrs *addrs)
{
	struct sa_path_rec want = wanted_paths(sa, pair, addrs);
	const struct mpath_sa_table *table;
	struct mpath_result *found;
	unsigned int i, nr;

	table = ask_paths(pair, &want, pair->query.urgent ? MPATH_SA_URGENT : MPATH_SA_NORMAL);
	if (IS_ERR(table))
		return ERR_CAST(table);

	nr = min_t(unsigned int, table->nr, MPATH_PATHS_PER_PAIR);
	found = kvzalloc(struct_size(found, paths, nr), GFP_KERNEL);
	if (!found)
		return ERR_PTR(-ENOMEM);
	for (i = 0; i < nr; i++) {
		struct sa_path_rec *record = &found->paths[found->nr].record;

		ib_sa_unpack_path(table->records + i * table->stride, record);
		if (mpath_record_usable(record, &want, sa->attr.lid, sa->attr.lmc))
			found->paths[found->nr++].mbps = ib_rate_to_mbps(record->rate);
	}
	found->lmc = sa->attr.lmc;
	found->addrs = *addrs;
	return found;
}

/* OpenSM's MTU is that of the way there. The way back, picked by the SLID, may be narrower. */
static void check_mtus(const struct mpath_sa *sa, struct mpath_pair *pair,
		       struct mpath_result *found)
{
	struct sa_path_rec back = wanted_paths(sa, pair, &found->addrs);
	const struct mpath_sa_table *table;
	unsigned int i, j;

	swap(back.sgid, back.dgid);
	table = ask_paths(pair, &back, MPATH_SA_NORMAL);
	if (IS_ERR(table))
		return;
	for (i = 0; i < min_t(unsigned int, table->nr, MPATH_PATHS_PER_PAIR); i++) {
		ib_sa_unpack_path(table->records + i * table->stride, &back);
		if (ib_mtu_enum_to_int(back.mtu) < 0)
			continue;
		found->mtus_checked = true;
		for (j = 0; j < found->nr; j++) {
			struct sa_path_rec *record = &found->paths[j].record;

			if (record->ib.slid == back.ib.dlid)
				record->mtu = min(record->mtu, back.mtu);
		}
	}
}

static int trace_routes(const struct mpath_sa *sa, struct mpath_map *map,
			struct mpath_result *found)
{
	struct mpath_topology *topology = mpath_map_topology(map);
	const struct mpath_node *target;
	int err, last_err = 0;
	unsigned int i;

	if (IS_ERR(topology))
		return PTR_ERR(topology);
	found->map = mpath_map_get(map);

	target = mpath_map_node(map, be16_to_cpu(found->paths[0].record.ib.dlid));
	if (IS_ERR(target))
		return PTR_ERR(target);
	found->target_guid = target->guid;

	for (i = 0; i < found->nr; i++) {
		const struct sa_path_rec *record = &found->paths[i].record;

		err = mpath_route_trace(topology, sa->attr.lid, target->lid,
					be16_to_cpu(record->ib.slid), be16_to_cpu(record->ib.dlid),
					&found->paths[i].route);
		last_err = err ?: last_err;
		/* A dead end concerns one path; trouble with the SA concerns all. */
		if (err && err != -EHOSTUNREACH && err != -ELOOP)
			break;
	}
	return last_err;
}

static void hand_over(struct mpath_pair *pair, struct mpath_result *found)
{
	mpath_result_free(xchg(&pair->query.result, found));
}

static int port_mbps(const struct ib_port_attr *attr)
{
	/* By the bit of enum ib_port_speed. */
	static const int per_lane[] = { 2500, 5000, 10000, 10000, 14000, 25000, 50000, 100000 };
	unsigned int speed = min_t(unsigned int, __fls(attr->active_speed | 1),
				   ARRAY_SIZE(per_lane) - 1);

	return per_lane[speed] * ib_width_enum_to_int(attr->active_width);
}

/* With no SA to ask: the one path of an Ethernet port, or none if this port is not the way. */
static int hand_over_plain(struct mpath_pair *pair, const struct ib_port_attr *attr,
			   const struct mpath_addrs *addrs, bool reached)
{
	struct mpath_result *found = kvzalloc(struct_size(found, paths, 1), GFP_KERNEL);

	if (!found)
		return -ENOMEM;
	found->addrs = *addrs;
	found->paths[0].record.sgid.global.interface_id = cpu_to_be64(pair->port->guid);
	found->paths[0].mbps = port_mbps(attr);
	found->nr = reached;
	if (reached && rdma_protocol_roce(pair->port->device, pair->port->num))
		found->mtu_check = mpath_check_mtu(addrs, attr->active_mtu);
	hand_over(pair, found);
	return 0;
}

static int query_paths(struct mpath_pair *pair)
{
	struct mpath_sa sa = {
		.port = pair->port,
		.stop = &pair->query.stop,
		.not_before = pair->query.not_before,
		.routine = pair->query.kind == MPATH_QUERY_ROUTINE,
	};
	bool is_ib = mpath_port_is_ib(pair->port);
	struct mpath_addrs addrs = pair->query.addrs;
	struct mpath_result *found, *early = NULL;
	size_t size;
	int err;

	err = ib_query_port(pair->port->device, pair->port->num, &sa.attr);
	if (err)
		return err;
	if (sa.attr.state != IB_PORT_ACTIVE || (is_ib && !sa.attr.sm_lid))
		return -ENETDOWN;

	err = mpath_by_ip(pair) ? mpath_resolve(pair, &addrs) : 0;
	WRITE_ONCE(pair->query.state, MPATH_QUERY_ASKING);
	if (err == -ENETUNREACH || (!err && !is_ib))
		return hand_over_plain(pair, &sa.attr, &addrs, !err);
	/* IPoIB has one route, and it may cross the switch that died. The last answer serves. */
	if (err && (!is_ib || rdma_is_zero_gid(&addrs.gid)))
		return err;

	pair->query.map = mpath_map_create(&sa);
	if (!pair->query.map)
		return -ENOMEM;
	found = get_paths(&sa, pair, &addrs);
	if (IS_ERR(found))
		return PTR_ERR(found);
	/* The old paths stay: pings will notice the target's return, even with the SA away. */
	if (!found->nr) {
		mpath_result_free(found);
		return -ENXIO;
	}

	size = struct_size(found, paths, found->nr);
	if (pair->query.early)
		early = kvmalloc(size, GFP_KERNEL);
	if (early) {
		hand_over(pair, memcpy(early, found, size));
		mpath_wake(pair->group);
	}
	if (pair->query.trace)
		found->trace_error = trace_routes(&sa, pair->query.map, found);
	if (found->trace_error != -ECANCELED)
		check_mtus(&sa, pair, found);
	hand_over(pair, found);
	return 0;
}

void mpath_query_paths(struct work_struct *work)
{
	struct mpath_pair *pair = container_of(work, struct mpath_pair, query.work);
	struct ib_mpath_group *group = pair->group;
	unsigned int flags = memalloc_noio_save();

	pair->query.error = query_paths(pair);
	memalloc_noio_restore(flags);
	/* Once the worker has seen this, the pair and the group may be freed. */
	spin_lock_irq(&group->lock);
	WRITE_ONCE(pair->query.state, MPATH_QUERY_DONE);
	mpath_wake(group);
	spin_unlock_irq(&group->lock);
}
