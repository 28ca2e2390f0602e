// SPDX-License-Identifier: GPL-2.0-only
/*
 * A survey asks the SA for one pair's paths and traces their routes. It is a
 * work item of its own, so that the worker never waits for the SA.
 */
#include <linux/sched/mm.h>

#include "mpath.h"
#include "sa.h"

#define PATH_RECORD_SIZE 64

void mpath_findings_free(struct mpath_findings *findings)
{
	if (findings)
		mpath_map_put(findings->map);
	kvfree(findings);
}

/* The SA is untrusted: a record must be one that we asked for, and one that a QP can take. */
bool mpath_record_usable(const struct sa_path_rec *record, const union ib_gid *sgid,
			 const struct ib_mpath_endpoint *endpoint, u16 lid, u8 lmc)
{
	u16 slid = be16_to_cpu(record->ib.slid), dlid = be16_to_cpu(record->ib.dlid);

	return !memcmp(&record->sgid, sgid, sizeof(*sgid)) &&
	       !memcmp(&record->dgid, &endpoint->gid, sizeof(*sgid)) &&
	       !((be16_to_cpu(record->pkey) ^ endpoint->pkey) & 0x7fff) &&
	       slid >> lmc == lid >> lmc && dlid && dlid < be16_to_cpu(IB_MULTICAST_LID_BASE) &&
	       record->reversible && ib_mtu_enum_to_int(record->mtu) > 0;
}
EXPORT_SYMBOL_IF_KUNIT(mpath_record_usable);

static struct mpath_findings *get_paths(const struct mpath_sa *sa,
					const struct ib_mpath_endpoint *endpoint)
{
	struct sa_path_rec want = {
		.dgid = endpoint->gid,
		.service_id = endpoint->service_id,
		.pkey = cpu_to_be16(endpoint->pkey),
		.reversible = 1,
		.numb_path = MPATH_PATHS_PER_PAIR,
	};
	u8 packed[PATH_RECORD_SIZE] __aligned(8) = {};
	struct mpath_sa_query query = {
		.attribute = IB_SA_ATTR_PATH_REC,
		.mask = IB_SA_PATH_REC_SERVICE_ID | IB_SA_PATH_REC_DGID | IB_SA_PATH_REC_SGID |
			IB_SA_PATH_REC_REVERSIBLE | IB_SA_PATH_REC_NUMB_PATH | IB_SA_PATH_REC_PKEY,
		.record = packed,
		.size = sizeof(packed),
	};
	struct mpath_findings *found;
	struct mpath_sa_table table;
	unsigned int i;
	int err;

	want.sgid.global.subnet_prefix = cpu_to_be64(sa->attr.subnet_prefix);
	want.sgid.global.interface_id = cpu_to_be64(sa->port->guid);
	ib_sa_pack_path(&want, packed);
	err = mpath_sa_get_table(sa, &query, &table);
	if (err)
		return ERR_PTR(err);

	table.nr = min_t(unsigned int, table.nr, MPATH_PATHS_PER_PAIR);
	found = kvzalloc(struct_size(found, paths, table.nr), GFP_KERNEL);
	for (i = 0; found && i < table.nr; i++) {
		struct sa_path_rec *record = &found->paths[found->nr].record;

		ib_sa_unpack_path(table.records + i * table.stride, record);
		if (mpath_record_usable(record, &want.sgid, endpoint, sa->attr.lid, sa->attr.lmc))
			found->paths[found->nr++].mbps = ib_rate_to_mbps(record->rate);
	}
	kvfree(table.records);
	if (!found)
		return ERR_PTR(-ENOMEM);
	found->lmc = sa->attr.lmc;
	return found;
}

static int trace_routes(const struct mpath_sa *sa, unsigned long not_before,
			struct mpath_findings *found)
{
	struct mpath_map *map = mpath_map_open(sa, not_before);
	const struct mpath_node *target;
	int err, last_err = 0;
	unsigned int i;

	if (IS_ERR(map))
		return PTR_ERR(map);
	found->map = map;

	target = mpath_map_node(map, be16_to_cpu(found->paths[0].record.ib.dlid));
	if (IS_ERR(target)) {
		mpath_map_close(map);
		return PTR_ERR(target);
	}
	found->target_guid = target->guid;

	for (i = 0; i < found->nr; i++) {
		const struct sa_path_rec *record = &found->paths[i].record;

		err = mpath_route_trace(mpath_map_atlas(map), sa->attr.lid, target->lid,
					be16_to_cpu(record->ib.slid), be16_to_cpu(record->ib.dlid),
					&found->paths[i].route);
		last_err = err ?: last_err;
		/* A dead end concerns one path; trouble with the SA concerns all. */
		if (err && err != -EHOSTUNREACH && err != -ELOOP)
			break;
	}
	mpath_map_close(map);
	return last_err;
}

static void hand_over(struct mpath_pair *pair, struct mpath_findings *found)
{
	mpath_findings_free(xchg(&pair->survey.findings, found));
}

static int survey(struct mpath_pair *pair)
{
	struct mpath_sa sa = { .port = pair->port, .stop = &pair->survey.stop };
	bool by_ip = ib_mpath_by_ip(pair->endpoint);
	struct mpath_findings *found, *early;
	size_t size;
	int err;

	err = ib_query_port(pair->port->device, pair->port->num, &sa.attr);
	if (err)
		return err;
	if (sa.attr.state != IB_PORT_ACTIVE || !(by_ip || sa.attr.sm_lid))
		return -ENETDOWN;

	found = by_ip ? mpath_resolve(pair, &sa.attr) : get_paths(&sa, pair->endpoint);
	if (IS_ERR(found))
		return PTR_ERR(found);
	/* The old paths stay: pings will notice the target's return, even with the SA away. */
	if (!found->nr && !by_ip) {
		mpath_findings_free(found);
		return -ENXIO;
	}

	if (pair->survey.trace && !by_ip) {
		size = struct_size(found, paths, found->nr);
		early = pair->survey.hurry ? kvmalloc(size, GFP_KERNEL) : NULL;
		if (early) {
			hand_over(pair, memcpy(early, found, size));
			mpath_wake(pair->group);
		}
		found->trace_error = trace_routes(&sa, pair->survey.not_before, found);
	}
	hand_over(pair, found);
	return 0;
}

void mpath_survey(struct work_struct *work)
{
	struct mpath_pair *pair = container_of(work, struct mpath_pair, survey.work);
	unsigned int flags = memalloc_noio_save();

	pair->survey.error = survey(pair);
	memalloc_noio_restore(flags);
	/* Publishes the error and the findings to collect_survey(). */
	smp_store_release(&pair->survey.over, true);
	mpath_wake(pair->group);
}
