/* Shared receive queues. */
#ifndef REDAPL_RDMACM_SRQ_H
#define REDAPL_RDMACM_SRQ_H

#include "providers/rdmacm/cq.h"

struct transport_srq {
	unsigned references;
	struct transport_pd *pd;
	struct srq *owner; /* NULL once that is freed */
	struct ibv_srq *verbs;
	int depth;
	struct list outlets;
};

/* An SRQ's room in one CQ, reserved once for all the links that join the two. */
struct srq_outlet {
	unsigned references;
	struct list siblings;
	struct transport_srq *srq;
	struct transport_cq *cq;
	struct cq_part *part;
};

DAT_RETURN srq_outlet_get(struct transport_srq *srq, struct transport_cq *cq,
			  struct srq_outlet **result);
void srq_outlet_put(struct srq_outlet *outlet);

#endif
