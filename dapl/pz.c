/* Protection zones, and the table in which each finds its LMRs. */
#include <stdlib.h>

#include "dapl/ia.h"
#include "dapl/memory.h"

enum {
	FIRST_BUCKETS = 16
};

static void insert(struct pz *pz, struct lmr *lmr)
{
	struct lmr **bucket = pz_bucket(pz, lmr->keys.local);

	lmr->next_in_bucket = *bucket;
	*bucket = lmr;
}

/* Without memory the table stays as it is, only slower. */
static void grow_table(struct pz *pz)
{
	size_t old_count = (size_t)pz->bucket_mask + 1;
	struct lmr **old = pz->buckets;
	struct lmr **buckets = calloc(2 * old_count, sizeof(struct lmr *));

	if (!buckets)
		return;
	pz->buckets = buckets;
	pz->bucket_mask = 2 * pz->bucket_mask + 1;
	for (size_t i = 0; i < old_count; i++) {
		for (struct lmr *lmr = old[i], *next; lmr; lmr = next) {
			next = lmr->next_in_bucket;
			insert(pz, lmr);
		}
	}
	free(old);
}

void pz_add_lmr(struct pz *pz, struct lmr *lmr)
{
	if (pz->lmr_count++ > pz->bucket_mask / 2)
		grow_table(pz);
	insert(pz, lmr);
	pz->object.users++;
}

void pz_remove_lmr(struct pz *pz, struct lmr *lmr)
{
	struct lmr **link = pz_bucket(pz, lmr->keys.local);

	while (*link != lmr)
		link = &(*link)->next_in_bucket;
	*link = lmr->next_in_bucket;
	pz->lmr_count--;
	pz->object.users--;
}

static bool has_key(const struct pz *pz, DAT_LMR_CONTEXT key)
{
	const struct lmr *lmr = *pz_bucket(pz, key);

	while (lmr && lmr->keys.local != key)
		lmr = lmr->next_in_bucket;
	return lmr;
}

RARE DAT_RETURN segment_fault(const struct pz *pz, const DAT_LMR_TRIPLET *segment, unsigned rights)
{
	bool writes = rights & DAT_MEM_PRIV_LOCAL_WRITE_FLAG;
	DAT_RETURN no_right = failure(DAT_PRIVILEGES_VIOLATION,
				      writes ? DAT_PRIVILEGES_WRITE : DAT_PRIVILEGES_READ);

	if (has_key(pz, segment->lmr_context))
		return pz_find_lmr(pz, segment, 0) ? no_right : bad_argument(3);
	list_each(node, &pz->object.ia->objects[DAT_HANDLE_TYPE_PZ])
		if (has_key(object_of(node, struct pz), segment->lmr_context))
			return failure(DAT_PROTECTION_VIOLATION,
				       writes ? DAT_PROTECTION_WRITE : DAT_PROTECTION_READ);
	return no_right;
}

void pz_destroy(struct object *object)
{
	struct pz *pz = (struct pz *)object;

	if (pz->pd)
		transport_pd_free(pz->pd);
	free(pz->buckets);
	object_free(object);
}

DAT_RETURN pz_create(DAT_IA_HANDLE handle, DAT_PZ_HANDLE *result)
{
	struct ia *ia HELD = hold(handle, DAT_HANDLE_TYPE_IA);
	struct pz *pz;
	DAT_RETURN ret;

	if (!ia)
		return bad_handle(IA);
	if (!result)
		return bad_argument(2);
	pz = object_new(ia->object.device, ia, DAT_HANDLE_TYPE_PZ, sizeof(*pz));
	if (!pz)
		return out_of(MEMORY);
	pz->bucket_mask = FIRST_BUCKETS - 1;
	pz->buckets = calloc(FIRST_BUCKETS, sizeof(struct lmr *));
	ret = pz->buckets ? transport_pd_alloc(ia->object.device->transport, &pz->pd)
			  : out_of(MEMORY);
	if (ret)
		pz_destroy(&pz->object);
	else
		*result = pz;
	return ret;
}

DAT_RETURN pz_query(DAT_PZ_HANDLE handle, DAT_PZ_PARAM_MASK mask, DAT_PZ_PARAM *param)
{
	struct pz *pz HELD = hold(handle, DAT_HANDLE_TYPE_PZ);
	DAT_RETURN ret = check_query(mask, DAT_PZ_FIELD_ALL, param);

	if (!pz)
		return bad_handle(PZ);
	if (!ret && param)
		param->ia_handle = pz->object.ia;
	return ret;
}

DAT_RETURN pz_free(DAT_PZ_HANDLE handle)
{
	struct pz *pz HELD = hold(handle, DAT_HANDLE_TYPE_PZ);

	if (!pz)
		return bad_handle(PZ);
	if (pz->object.users)
		return bad_state(PZ_IN_USE);
	pz_destroy(&pz->object);
	return DAT_SUCCESS;
}
