/* Protection zones, local memory regions and remote memory regions. */
#ifndef REDAPL_MEMORY_H
#define REDAPL_MEMORY_H

#include "dapl/object.h"

enum {
	ALL_MEMORY_RIGHTS = DAT_MEM_PRIV_ALL_FLAG | DAT_IB_MEM_PRIV_REMOTE_ATOMIC
};

struct pz {
	struct object object;
	struct transport_pd *pd;
	/* Its LMRs by local key. A device may give two regions the same key. */
	struct lmr **buckets;
	uint32_t bucket_mask;
	uint32_t lmr_count;
};

struct lmr {
	struct object object; /* its users are the RMRs bound to it */
	struct memory_keys keys;
	unsigned rights;
	uint64_t address, length;
	struct lmr *next_in_bucket;
	struct pz *pz;
	struct transport_mr *mr;
	DAT_MEM_TYPE type;
	DAT_REGION_DESCRIPTION description;
	char cookie[DAT_LMR_COOKIE_SIZE];
};

struct rmr {
	struct object object;
	struct pz *pz;
	DAT_RMR_SCOPE scope;
	struct transport_mw *mw; /* NULL after a connection took it along, until the next bind */
	struct lmr *lmr;	 /* NULL unless bound */
	DAT_LMR_TRIPLET range;
	unsigned rights;
	DAT_RMR_CONTEXT key;
	int unconfirmed_binds;
	struct ep *binder;
	struct list in_connection; /* the binder's, until it ends */
};

/* Most devices keep an index in a key's upper 24 bits. */
static inline struct lmr **pz_bucket(const struct pz *pz, DAT_LMR_CONTEXT key)
{
	return &pz->buckets[(key >> 8) & pz->bucket_mask];
}

static inline bool range_holds(uint64_t start, uint64_t size, uint64_t address, uint64_t length)
{
	uint64_t offset = address - start;

	/* The first test also keeps the sum from wrapping. */
	return (int64_t)offset >= 0 && offset + length <= size;
}

static inline bool lmr_serves(const struct lmr *lmr, const DAT_LMR_TRIPLET *segment,
			      unsigned rights)
{
	return lmr->keys.local == segment->lmr_context && (lmr->rights & rights) == rights &&
	       range_holds(lmr->address, lmr->length, segment->virtual_address,
			   segment->segment_length);
}

/* The LMR that @segment names, if it holds the segment and grants @rights. */
static inline struct lmr *pz_find_lmr(const struct pz *pz, const DAT_LMR_TRIPLET *segment,
				      unsigned rights)
{
	struct lmr *lmr = *pz_bucket(pz, segment->lmr_context);

	while (lmr && !lmr_serves(lmr, segment, rights))
		lmr = lmr->next_in_bucket;
	return lmr;
}

/* Why pz_find_lmr() found nothing, for a list that is the call's third argument. */
DAT_RETURN segment_fault(const struct pz *pz, const DAT_LMR_TRIPLET *segment, unsigned rights);

void pz_add_lmr(struct pz *pz, struct lmr *lmr);
void pz_remove_lmr(struct pz *pz, struct lmr *lmr);
void pz_destroy(struct object *object);
DAT_RETURN pz_create(DAT_IA_HANDLE handle, DAT_PZ_HANDLE *result);
DAT_RETURN pz_query(DAT_PZ_HANDLE handle, DAT_PZ_PARAM_MASK mask, DAT_PZ_PARAM *param);
DAT_RETURN pz_free(DAT_PZ_HANDLE handle);

DAT_RETURN check_va_type(DAT_VA_TYPE va_type, DAT_RETURN if_unknown);
void lmr_destroy(struct object *object);
DAT_RETURN lmr_create(DAT_IA_HANDLE handle, DAT_MEM_TYPE type, DAT_REGION_DESCRIPTION description,
		      DAT_VLEN length, DAT_PZ_HANDLE pz_handle, DAT_MEM_PRIV_FLAGS rights,
		      DAT_VA_TYPE va_type, DAT_LMR_HANDLE *result, DAT_LMR_CONTEXT *local_key,
		      DAT_RMR_CONTEXT *remote_key, DAT_VLEN *registered_length,
		      DAT_VADDR *registered_address);
DAT_RETURN lmr_query(DAT_LMR_HANDLE handle, DAT_LMR_PARAM_MASK mask, DAT_LMR_PARAM *param);
DAT_RETURN lmr_sync(DAT_IA_HANDLE handle, const DAT_LMR_TRIPLET *segments, DAT_VLEN count);
DAT_RETURN lmr_free(DAT_LMR_HANDLE handle);

void rmr_destroy(struct object *object);
/* A peer has invalidated @key, or the connection of these RMRs is ending. */
void rmrs_invalidate(struct list *rmrs, DAT_RMR_CONTEXT key);
void rmrs_disconnect(struct list *rmrs);
/* The local segment under a range that is named by a remote key. */
DAT_RETURN rmr_locate(const struct pz *pz, const DAT_RMR_TRIPLET *range, DAT_LMR_TRIPLET *segment);
DAT_RETURN rmr_create(DAT_PZ_HANDLE handle, DAT_RMR_HANDLE *result);
DAT_RETURN rmr_create_for_ep(DAT_PZ_HANDLE handle, DAT_RMR_HANDLE *result);
DAT_RETURN rmr_query(DAT_RMR_HANDLE handle, DAT_RMR_PARAM_MASK mask, DAT_RMR_PARAM *param);
DAT_RETURN rmr_bind(DAT_RMR_HANDLE handle, DAT_LMR_HANDLE lmr_handle, const DAT_LMR_TRIPLET *range,
		    DAT_MEM_PRIV_FLAGS rights, DAT_VA_TYPE va_type, DAT_EP_HANDLE ep_handle,
		    DAT_RMR_COOKIE cookie, DAT_COMPLETION_FLAGS flags, DAT_RMR_CONTEXT *key);
DAT_RETURN rmr_free(DAT_RMR_HANDLE handle);

#endif
