/* Posted receives: a QP's own, or those of a shared queue. */
#ifndef REDAPL_TCP_RDMAP_RECV_QUEUE_H
#define REDAPL_TCP_RDMAP_RECV_QUEUE_H

#include "providers/tcp/memory/keys.h"

bool rq_init(struct transport_qp *qp, const struct qp_init_attr *init_attr);
void rq_post(struct transport_qp *qp, struct wqe *wqe, const DAT_LMR_TRIPLET *segments, int count);
/* Returns the QP that was waiting for this buffer and now has it, or NULL. */
struct transport_qp *srq_post(struct transport_srq *srq, struct wqe *wqe,
			      const DAT_LMR_TRIPLET *segments, int count);

/* Whether the QP has a receive, or could take one. If not, a later post releases its RNR queue. */
bool rq_claim(struct transport_qp *qp);
/* These two follow a successful claim. */
const struct buffer *rq_buffer(const struct transport_qp *qp);
void rq_complete(struct transport_qp *qp, struct completion *completion);

/* Flushes a buffer that the QP has taken from its SRQ. */
void rq_return_shared(struct transport_qp *qp);

#endif
