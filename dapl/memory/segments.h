/* Checking the local memory that a post names. */
#ifndef REDAPL_MEMORY_SEGMENTS_H
#define REDAPL_MEMORY_SEGMENTS_H

#include "dapl/memory/pz.h"

/* A list with its empty segments left out: devices take those for 2 GiB, or crash on their keys. */
struct checked_segments {
	DAT_LMR_TRIPLET list[SEGMENTS_MAX];
	int count;
	uint32_t length;
};

/* For a list that is a call's third argument, after its count. */
static inline DAT_RETURN check_segments(const struct pz *pz, const DAT_LMR_TRIPLET *segments,
					DAT_COUNT count, int most, unsigned rights,
					struct checked_segments *checked)
{
	uint64_t total = 0;
	DAT_RETURN ret;

	checked->count = 0;
	checked->length = 0;
	if (unlikely((unsigned)count > (unsigned)most))
		return bad_argument(2);
	if (unlikely(count && !segments))
		return bad_argument(3);
	for (DAT_COUNT i = 0; i < count; i++) {
		if (!segments[i].segment_length)
			continue;
		if (unlikely(!pz_find_lmr(pz, &segments[i], rights)) &&
		    (ret = segment_fault(pz, &segments[i], rights)))
			return ret;
		checked->list[checked->count++] = segments[i];
		total += segments[i].segment_length;
	}
	checked->length = (uint32_t)total;
	return likely(total <= UINT32_MAX) ? DAT_SUCCESS
					   : failure(DAT_LENGTH_ERROR, DAT_NO_SUBTYPE);
}

/* The usual list: one sound segment, whose LMR is the first in its bucket. */
static inline bool is_one_good_segment(const struct pz *pz, const DAT_LMR_TRIPLET *segments,
				       DAT_COUNT count, unsigned rights)
{
	const struct lmr *lmr;

	if (count != 1 || !segments)
		return false;
	lmr = load_acquire(pz_bucket(pz, segments->lmr_context));
	return lmr && segments->segment_length && lmr_serves(lmr, segments, rights);
}

#endif
