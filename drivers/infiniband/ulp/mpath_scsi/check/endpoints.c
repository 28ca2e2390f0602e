// SPDX-License-Identifier: GPL-2.0-only
/*
 * Whether a group's endpoints show the same disks. The first scan waits for a lane to each,
 * so that none wins a LUN number by being quicker. The plan may keep no lane to an endpoint,
 * so the first one there takes an inventory of its LUNs' identities.
 */
#include <linux/jhash.h>

#include "check.h"

/* For an endpoint not yet reached, from the last sign of life of any: a retry or two. */
#define TIMEOUT (3 * HZ)

/* In the host's list, in the order of their adding, and under its lock. */
struct endpoint {
	struct list_head entry;
	u32 key;
	u32 target;			/* stands for the name that the protocol has for it */
	bool reached;
	struct mpath_listing *listing;	/* its inventory, if it has one ... */
	u32 *hashes;			/* ... and for each LUN there its identity's, or 0 */
};

/* Never 0. */
static u32 key_of(const struct ib_mpath_endpoint *endpoint)
{
	u32 key = jhash(&endpoint->gid, sizeof(endpoint->gid), mpath_service_hash(endpoint));

	return jhash(&endpoint->source, sizeof(endpoint->source), key + endpoint->pkey) ?: 1;
}

static struct endpoint *find(const struct mpath_scsi_host *host, u32 key)
{
	struct endpoint *endpoint;

	lockdep_assert_held(&host->lock);
	list_for_each_entry(endpoint, &check_host(host)->endpoints, entry)
		if (endpoint->key == key)
			return endpoint;
	return NULL;
}

static unsigned long lanes_to(const struct mpath_scsi_host *host, const struct endpoint *endpoint)
{
	unsigned long index, lanes = 0;

	for_each_set_bit(index, &host->connected, IB_MPATH_LANE_INDEXES)
		if (check_lane(host->lanes[index])->endpoint_key == endpoint->key)
			lanes |= BIT(index);
	return lanes;
}

static void free_endpoint(struct endpoint *endpoint)
{
	if (!endpoint)
		return;
	kvfree(endpoint->listing);
	kvfree(endpoint->hashes);
	kfree(endpoint);
}

/* Before the core is given it. Adding one twice changes nothing. */
int mpath_endpoint_add(struct mpath_scsi_host *host, const struct ib_mpath_endpoint *given,
		       const char *target)
{
	struct endpoint *endpoint = kzalloc(sizeof(*endpoint), GFP_KERNEL);

	if (!endpoint)
		return -ENOMEM;
	endpoint->key = key_of(given);
	endpoint->target = jhash(target, strlen(target), 0);

	spin_lock_irq(&host->lock);
	if (!find(host, endpoint->key)) {
		list_add_tail(&endpoint->entry, &check_host(host)->endpoints);
		check_host(host)->last_arrival = jiffies;
		endpoint = NULL;
	}
	spin_unlock_irq(&host->lock);
	free_endpoint(endpoint);
	return 0;
}

void mpath_endpoint_remove(struct mpath_scsi_host *host, const struct ib_mpath_endpoint *given)
{
	u32 key = key_of(given);
	struct endpoint *endpoint;
	struct mpath_lun *lun;

	spin_lock_irq(&host->lock);
	endpoint = find(host, key);
	if (endpoint)
		list_del(&endpoint->entry);
	list_for_each_entry(lun, &lun_host(host)->luns, entry)
		if (check_lun(lun)->other_endpoint == key)
			check_lun(lun)->other_endpoint = 0;
	spin_unlock_irq(&host->lock);
	free_endpoint(endpoint);
}

void mpath_endpoint_ids_free(struct mpath_scsi_host *host)
{
	struct endpoint *endpoint, *next;

	list_for_each_entry_safe(endpoint, next, &check_host(host)->endpoints, entry)
		free_endpoint(endpoint);
}

/* It may err, but only towards true. */
bool mpath_endpoints_lead_to(struct mpath_scsi_host *host, const char *target)
{
	u32 hash = jhash(target, strlen(target), 0);
	struct endpoint *endpoint;
	bool leads = false;

	spin_lock_irq(&host->lock);
	list_for_each_entry(endpoint, &check_host(host)->endpoints, entry)
		leads |= endpoint->target == hash;
	spin_unlock_irq(&host->lock);
	return leads;
}

/* Whether the lane's endpoint is still one of the group's. */
bool mpath_endpoint_listed(const struct mpath_scsi_lane *lane)
{
	return find(lane->host, check_lane(lane)->endpoint_key);
}

void mpath_endpoint_join(struct mpath_scsi_lane *lane)
{
	struct mpath_check_lane *cl = check_lane(lane);
	struct mpath_scsi_host *host = lane->host;
	struct endpoint *endpoint;

	cl->endpoint_key = key_of(lane->core->endpoint);
	endpoint = find(host, cl->endpoint_key);
	if (!endpoint || endpoint->reached)
		return;
	check_host(host)->last_arrival = jiffies;
	cl->inventory_due = !READ_ONCE(lun_host(host)->scan.begun) &&
			    !list_is_singular(&check_host(host)->endpoints);
	endpoint->reached = !cl->inventory_due;
}

static u32 hash_of_lun(struct mpath_checker *checker, u64 number)
{
	struct mpath_query query = mpath_identity_query(number);
	enum mpath_answer answer;
	struct mpath_identity id;

	mpath_checker_lock(checker);
	checker->number = number;
	check_host(checker->lane->host)->last_arrival = jiffies;
	mpath_checker_unlock(checker);

	answer = mpath_checker_query(checker, &query);
	if (!mpath_identify(checker->lane, number, answer, query.data, query.got, &id) ||
	    mpath_says_absent(answer, query.data, query.got))
		return 0;
	return mpath_identity_hash(&id);
}

void mpath_endpoint_inventory(struct mpath_checker *checker)
{
	struct mpath_scsi_lane *lane = checker->lane;
	struct mpath_listing *listing = mpath_list_luns(lane->host, mpath_lane_bit(lane));
	struct endpoint *endpoint;
	u32 *hashes = NULL;
	unsigned int i;

	if (listing)
		hashes = kvcalloc(listing->nr, sizeof(*hashes), GFP_KERNEL | __GFP_NOWARN);
	for (i = 0; hashes && i < listing->nr; i++)
		hashes[i] = hash_of_lun(checker, listing->luns[i]);

	mpath_checker_lock(checker);
	endpoint = find(lane->host, check_lane(lane)->endpoint_key);
	if (endpoint && !endpoint->reached && hashes && mpath_lane_alive(lane)) {
		swap(endpoint->listing, listing);
		swap(endpoint->hashes, hashes);
		endpoint->reached = true;
	}
	mpath_checker_unlock(checker);
	kvfree(listing);
	kvfree(hashes);
}

/*
 * How many jiffies a LUN should yet wait for endpoints. The first scan waits for those not
 * reached. A @later LUN waits for lanes just lost, as in a channel reset.
 */
unsigned long mpath_endpoints_awaited(const struct mpath_scsi_host *host, bool later)
{
	const struct mpath_check_host *ch = check_host(host);
	unsigned long waited = jiffies - (later ? ch->last_loss : ch->last_arrival);
	const struct endpoint *endpoint;

	lockdep_assert_held(&host->lock);
	if (READ_ONCE(lun_host(host)->scan.begun) != later || waited >= TIMEOUT)
		return 0;
	list_for_each_entry(endpoint, &ch->endpoints, entry)
		if (later ? !lanes_to(host, endpoint) : !endpoint->reached)
			return TIMEOUT - waited;
	return 0;
}

void mpath_scan_if_asked(struct mpath_scsi_host *host)
{
	lockdep_assert_held(&host->lock);
	if (!host->closing && mpath_scan_is_due(host))
		mod_delayed_work(system_unbound_wq, &lun_host(host)->scan.work,
				 mpath_endpoints_awaited(host, false));
}

/* The lanes to endpoints that were added before this lane's. */
unsigned long mpath_lanes_before(const struct mpath_scsi_lane *lane)
{
	const struct endpoint *endpoint;
	unsigned long lanes = 0;

	lockdep_assert_held(&lane->host->lock);
	list_for_each_entry(endpoint, &check_host(lane->host)->endpoints, entry) {
		if (endpoint->key == check_lane(lane)->endpoint_key)
			break;
		lanes |= lanes_to(lane->host, endpoint);
	}
	return lanes;
}

/* Returns the endpoint's record of that LUN, or NULL. */
static u32 *inventoried(const struct endpoint *endpoint, u64 number)
{
	int at = endpoint->listing ? mpath_listing_find(endpoint->listing, number) : -1;

	return at < 0 ? NULL : &endpoint->hashes[at];
}

/* For a LUN that the lanes have checked. If they @differed before, it takes all to agree. */
bool mpath_endpoints_agree(struct mpath_scsi_host *host, const struct mpath_lun *lun, bool differed)
{
	const struct endpoint *endpoint;
	u32 *hash;

	lockdep_assert_held(&host->lock);
	if (check_lun(lun)->other_endpoint)
		return false;
	list_for_each_entry(endpoint, &check_host(host)->endpoints, entry) {
		if (differed && !lanes_to(host, endpoint))
			return false;
		hash = inventoried(endpoint, lun->number);
		if (hash && *hash && *hash != mpath_identity_hash(&lun->id) &&
		    !(lanes_to(host, endpoint) & (lun->on.matched | lun->different)))
			return false;
	}
	/* The number may be used again, for another disk. */
	list_for_each_entry(endpoint, &check_host(host)->endpoints, entry) {
		hash = inventoried(endpoint, lun->number);
		if (hash)
			*hash = 0;
	}
	return true;
}
