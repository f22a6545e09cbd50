/* Protection zones. */
#ifndef REDAPL_MEMORY_PZ_H
#define REDAPL_MEMORY_PZ_H

#include "dapl/memory/lmr.h"

struct pz {
	struct object object;
	struct transport_pd *pd;
	/*
	 * Its LMRs by local key. A device may give two regions the same key. Writers hold the leaf
	 * lock. Posts do not, and may miss one while the table grows.
	 */
	struct lmr **buckets;
	uint32_t bucket_mask;
	uint32_t lmr_count;
	struct list in_ia;
};

/* Most devices keep an index in a key's upper 24 bits. */
static inline struct lmr **pz_bucket(const struct pz *pz, DAT_LMR_CONTEXT key)
{
	uint32_t index = (key >> 8) & load_acquire(&pz->bucket_mask);

	return &load_acquire(&pz->buckets)[index];
}

/* The LMR that @segment names, if it holds the segment and grants @rights. */
static inline struct lmr *pz_find_lmr(const struct pz *pz, const DAT_LMR_TRIPLET *segment,
				      unsigned rights)
{
	struct lmr *lmr = load_acquire(pz_bucket(pz, segment->lmr_context));

	while (lmr && !lmr_serves(lmr, segment, rights))
		lmr = load_acquire(&lmr->next_in_bucket);
	return lmr;
}

/* Follows a miss of pz_find_lmr(): success after all, or the fault of the call's third argument. */
DAT_RETURN segment_fault(const struct pz *pz, const DAT_LMR_TRIPLET *segment, unsigned rights);

void pz_add_lmr(struct pz *pz, struct lmr *lmr);
/* Posts may see it until groups_quiesce(). */
void pz_remove_lmr(struct pz *pz, struct lmr *lmr);
void pz_destroy(struct object *object);

#endif
