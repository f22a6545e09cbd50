/* Local memory regions. */
#ifndef REDAPL_MEMORY_LMR_H
#define REDAPL_MEMORY_LMR_H

#include "dapl/object/handle.h"
#include "dapl/os/table.h"

enum {
	ALL_MEMORY_RIGHTS = DAT_MEM_PRIV_ALL_FLAG | DAT_IB_MEM_PRIV_REMOTE_ATOMIC
};

struct lmr {
	struct object object; /* its users are the RMRs bound to it */
	struct memory_keys keys;
	unsigned rights;
	uint64_t address, length;
	struct lmr *next_in_bucket;
	struct pz *pz;
	struct transport_mr *mr;
	struct table_node by_remote_key;
	DAT_MEM_TYPE type;
	DAT_REGION_DESCRIPTION description;
	char cookie[DAT_LMR_COOKIE_SIZE];
};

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

DAT_RETURN check_va_type(DAT_VA_TYPE va_type, DAT_RETURN if_unknown);
void lmr_destroy(struct object *object);

#endif
