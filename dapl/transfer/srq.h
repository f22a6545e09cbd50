/* Shared receive queues. */
#ifndef REDAPL_TRANSFER_SRQ_H
#define REDAPL_TRANSFER_SRQ_H

#include "dapl/event/wqe.h"

struct srq {
	struct object object;
	struct work_queue queue;
	struct pz *pz;
	struct transport_srq *transport;
	int depth, capacity;
	int low_watermark;
	bool watermark_armed;
	bool failed;
};

static inline struct srq_record *srq_record(const struct srq *srq)
{
	return record_of(srq);
}

void srq_note_taken(struct srq *srq, struct wqe *wqe, struct work_queue *taker);
void srq_destroy(struct object *object);

#endif
