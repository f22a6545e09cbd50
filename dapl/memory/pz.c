/* Protection zones, and the table in which each finds its LMRs. */
#include <inttypes.h>
#include <stdlib.h>

#include "dapl/memory/pz.h"
#include "dapl/object/ia.h"
#include "dat/common/log.h"

enum {
	FIRST_BUCKETS = 16
};

static struct lock *leaf_of(const struct pz *pz)
{
	return &pz->object.device->control.leaf;
}

static void insert(struct pz *pz, struct lmr *lmr)
{
	struct lmr **bucket = pz_bucket(pz, lmr->keys.local);

	store_release(&lmr->next_in_bucket, *bucket);
	store_release(bucket, lmr);
}

/* Without memory the table stays as it is, only slower. */
static void grow_table(struct pz *pz)
{
	size_t old_count = (size_t)pz->bucket_mask + 1;
	struct lmr **old = pz->buckets;
	struct lmr **buckets = calloc(2 * old_count, sizeof(struct lmr *));

	if (!buckets)
		return;
	lock_acquire(leaf_of(pz));
	/* In this order, so that no reader has the new mask and the old buckets. */
	store_release(&pz->buckets, buckets);
	store_release(&pz->bucket_mask, 2 * pz->bucket_mask + 1);
	for (size_t i = 0; i < old_count; i++) {
		for (struct lmr *lmr = old[i], *next; lmr; lmr = next) {
			next = lmr->next_in_bucket;
			insert(pz, lmr);
		}
	}
	lock_release(leaf_of(pz));
	groups_quiesce(&pz->object.device->control);
	free(old);
}

void pz_add_lmr(struct pz *pz, struct lmr *lmr)
{
	if (pz->lmr_count++ > pz->bucket_mask / 2)
		grow_table(pz);
	lock_acquire(leaf_of(pz));
	insert(pz, lmr);
	lock_release(leaf_of(pz));
	pz->object.users++;
}

void pz_remove_lmr(struct pz *pz, struct lmr *lmr)
{
	struct lmr **link = pz_bucket(pz, lmr->keys.local);

	while (*link != lmr)
		link = &(*link)->next_in_bucket;
	lock_acquire(leaf_of(pz));
	store_release(link, lmr->next_in_bucket);
	lock_release(leaf_of(pz));
	pz->lmr_count--;
	pz->object.users--;
}

static const struct lmr *find_by_key(const struct pz *pz, DAT_LMR_CONTEXT key)
{
	const struct lmr *lmr = *pz_bucket(pz, key);

	while (lmr && lmr->keys.local != key)
		lmr = lmr->next_in_bucket;
	return lmr;
}

/* A copy, since the region may be freed once the leaf lock is released. */
struct diagnosis {
	DAT_RETURN status;
	const char *why;
	uint64_t address, length; /* of the key's region, or 0 */
};

static struct diagnosis blame(const struct lmr *lmr, DAT_RETURN status, const char *why)
{
	return (struct diagnosis){ status, why, lmr->address, lmr->length };
}

static struct diagnosis diagnose(const struct pz *pz, const DAT_LMR_TRIPLET *segment,
				 unsigned rights)
{
	bool writes = rights & DAT_MEM_PRIV_LOCAL_WRITE_FLAG;
	DAT_RETURN no_right = failure(DAT_PRIVILEGES_VIOLATION,
				      writes ? DAT_PRIVILEGES_WRITE : DAT_PRIVILEGES_READ);
	DAT_RETURN other_zone = failure(DAT_PROTECTION_VIOLATION,
					writes ? DAT_PROTECTION_WRITE : DAT_PROTECTION_READ);
	const struct lmr *lmr;

	if (pz_find_lmr(pz, segment, rights))
		return (struct diagnosis){ .status = DAT_SUCCESS };
	if ((lmr = pz_find_lmr(pz, segment, 0)))
		return blame(lmr, no_right, "lacks the right");
	if ((lmr = find_by_key(pz, segment->lmr_context)))
		return blame(lmr, bad_argument(3), "does not hold them");
	list_each(node, &pz->object.ia->zones)
		if ((lmr = find_by_key(container_of(node, struct pz, in_ia), segment->lmr_context)))
			return blame(lmr, other_zone, "is in another protection zone");
	return (struct diagnosis){ .status = no_right };
}

#define SEGMENT_TEXT "%s: a post names %u bytes at %#" PRIx64 " with key %#x, but "

RARE DAT_RETURN segment_fault(const struct pz *pz, const DAT_LMR_TRIPLET *segment, unsigned rights)
{
	const char *adapter = pz->object.ia->name;
	struct diagnosis found;

	lock_acquire(leaf_of(pz));
	found = diagnose(pz, segment, rights);
	lock_release(leaf_of(pz));
	if (found.why)
		log_warning(SEGMENT_TEXT "its region, %" PRIu64 " bytes at %#" PRIx64 ", %s",
			    adapter, segment->segment_length, segment->virtual_address,
			    segment->lmr_context, found.length, found.address, found.why);
	else if (found.status)
		log_warning(SEGMENT_TEXT "no region has that key", adapter, segment->segment_length,
			    segment->virtual_address, segment->lmr_context);
	return found.status;
}

void pz_destroy(struct object *object)
{
	struct pz *pz = (struct pz *)object;

	lock_acquire(leaf_of(pz));
	list_remove(&pz->in_ia);
	lock_release(leaf_of(pz));
	if (pz->pd)
		transport_pd_free(pz->pd);
	free(pz->buckets);
	object_free(object);
}

DAT_RETURN pz_create(DAT_IA_HANDLE handle, DAT_PZ_HANDLE *result)
{
	struct ia *ia LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_IA);
	struct pz *pz;
	DAT_RETURN ret;

	if (!ia)
		return bad_handle(IA);
	if (!result)
		return bad_argument(2);
	pz = object_new(ia->object.device, ia, DAT_HANDLE_TYPE_PZ, sizeof(*pz));
	if (!pz)
		return out_of(MEMORY);
	list_init(&pz->in_ia);
	pz->bucket_mask = FIRST_BUCKETS - 1;
	pz->buckets = calloc(FIRST_BUCKETS, sizeof(struct lmr *));
	ret = pz->buckets ? transport_pd_alloc(ia->object.device->transport, &pz->pd)
			  : out_of(MEMORY);
	if (ret) {
		pz_destroy(&pz->object);
		return ret;
	}
	lock_acquire(leaf_of(pz));
	list_append(&ia->zones, &pz->in_ia);
	lock_release(leaf_of(pz));
	*result = pz;
	return DAT_SUCCESS;
}

DAT_RETURN pz_query(DAT_PZ_HANDLE handle, DAT_PZ_PARAM_MASK mask, DAT_PZ_PARAM *param)
{
	struct pz *pz LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_PZ);
	DAT_RETURN ret = check_query(mask, DAT_PZ_FIELD_ALL, param);

	if (!pz)
		return bad_handle(PZ);
	if (!ret && param)
		param->ia_handle = pz->object.ia;
	return ret;
}

DAT_RETURN pz_free(DAT_PZ_HANDLE handle)
{
	struct pz *pz LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_PZ);

	if (!pz)
		return bad_handle(PZ);
	if (pz->object.users)
		return bad_state(PZ_IN_USE);
	pz_destroy(&pz->object);
	return DAT_SUCCESS;
}
