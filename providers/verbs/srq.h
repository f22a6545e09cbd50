/* Shared receive queues. */
#ifndef REDAPL_VERBS_SRQ_H
#define REDAPL_VERBS_SRQ_H

#include "providers/verbs/cq.h"
#include "providers/verbs/memory.h"

struct transport_srq {
	unsigned references;
	struct transport_pd *pd;
	struct srq *owner; /* NULL once that is freed */
	struct ibv_srq *verbs;
	int depth;
	struct list cqs;
};

/* An SRQ's share of one CQ, reserved once for all the QPs that join the two. */
struct srq_cq_ref {
	unsigned references;
	struct list siblings;
	struct transport_srq *srq;
	struct transport_cq *cq;
	struct cq_part *part;
};

DAT_RETURN srq_cq_get(struct transport_srq *srq, struct transport_cq *cq, bool solicited_wait,
		      struct srq_cq_ref **result);
void srq_cq_put(struct srq_cq_ref *srq_cq);

#endif
