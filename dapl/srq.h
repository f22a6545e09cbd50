/* Shared receive queues. */
#ifndef REDAPL_SRQ_H
#define REDAPL_SRQ_H

#include "dapl/work.h"

struct srq {
	struct object object;
	struct queue queue;
	struct pz *pz;
	struct transport_srq *transport;
	int depth, capacity;
	int available; /* posted, and not known to be taken */
	int low_watermark;
	bool watermark_armed;
	bool failed;
};

void srq_note_taken(struct srq *srq, struct work *work, struct ep *taker);
void srq_destroy(struct object *object);

DAT_RETURN srq_create(DAT_IA_HANDLE handle, DAT_PZ_HANDLE pz_handle, DAT_SRQ_ATTR *attr,
		      DAT_SRQ_HANDLE *result);
DAT_RETURN srq_post_receive(DAT_SRQ_HANDLE handle, DAT_COUNT count, DAT_LMR_TRIPLET *segments,
			    DAT_DTO_COOKIE cookie);
DAT_RETURN srq_query(DAT_SRQ_HANDLE handle, DAT_SRQ_PARAM_MASK mask, DAT_SRQ_PARAM *param);
DAT_RETURN srq_resize(DAT_SRQ_HANDLE handle, DAT_COUNT depth);
DAT_RETURN srq_set_low_watermark(DAT_SRQ_HANDLE handle, DAT_COUNT watermark);
DAT_RETURN srq_free(DAT_SRQ_HANDLE handle);

#endif
