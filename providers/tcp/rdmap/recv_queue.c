/* Receive queues and shared receive queues. */
#include "providers/tcp/rdmap/recv_queue.h"

#include <string.h>

#include "providers/tcp/rdmap/qp.h"

/* A struct buffer follows it in the ring. */
struct recv_wqe {
	_Alignas(struct buffer) struct wqe *wqe;
};

struct transport_srq {
	struct ring receives;
	struct list starved; /* QPs, served in turn */
};

static size_t entry_size(int segments)
{
	return sizeof(struct recv_wqe) + buffer_size(segments);
}

static struct buffer *buffer_of(struct recv_wqe *receive)
{
	return (struct buffer *)(receive + 1);
}

static void push(struct ring *ring, struct wqe *wqe, const DAT_LMR_TRIPLET *segments, int count)
{
	struct recv_wqe *receive = ring_push(ring);

	receive->wqe = wqe;
	buffer_set(buffer_of(receive), segments, count);
}

static void move_first(struct ring *to, struct ring *from)
{
	memcpy(ring_push(to), ring_pop(from), from->entry_size);
}

/* A QP on an SRQ keeps the one buffer that it is filling. */
bool rq_init(struct transport_qp *qp, const struct qp_init_attr *init_attr)
{
	if (qp->srq)
		return ring_init(&qp->rq, 1, qp->srq->receives.entry_size);
	return ring_init(&qp->rq, (size_t)init_attr->receive_depth,
			 entry_size(init_attr->receive_segments));
}

void rq_post(struct transport_qp *qp, struct wqe *wqe, const DAT_LMR_TRIPLET *segments, int count)
{
	push(&qp->rq, wqe, segments, count);
}

bool rq_claim(struct transport_qp *qp)
{
	struct transport_srq *srq = qp->srq;

	if (likely(ring_count(&qp->rq)))
		return true;
	if (!srq)
		return false;
	if (ring_count(&srq->receives)) {
		move_first(&qp->rq, &srq->receives);
		return true;
	}
	if (list_empty(&qp->starved_node))
		list_append(&srq->starved, &qp->starved_node);
	return false;
}

const struct buffer *rq_buffer(const struct transport_qp *qp)
{
	return buffer_of(ring_first(&qp->rq));
}

void rq_complete(struct transport_qp *qp, struct completion *completion)
{
	const struct recv_wqe *receive = ring_pop(&qp->rq);

	completion->wqe = receive->wqe;
	completion->srq_user = qp->srq ? qp->ep : NULL;
	core_completed(completion);
}

void rq_return_shared(struct transport_qp *qp)
{
	if (qp->srq && ring_count(&qp->rq))
		rq_complete(qp, &(struct completion){ .status = DAT_DTO_ERR_FLUSHED });
}

DAT_RETURN transport_srq_create(struct transport_pd *pd, struct srq *owner, int depth, int segments,
				struct transport_srq **result)
{
	struct transport_srq *srq = malloc(sizeof(*srq));

	(void)pd;
	(void)owner;
	if (!srq || !ring_init(&srq->receives, (size_t)depth, entry_size(segments))) {
		free(srq);
		return out_of(MEMORY);
	}
	list_init(&srq->starved);
	*result = srq;
	return DAT_SUCCESS;
}

void transport_srq_destroy(struct transport_srq *srq)
{
	ring_free(&srq->receives);
	free(srq);
}

DAT_RETURN transport_srq_grow(struct transport_srq *srq, int depth)
{
	struct ring larger;

	if ((uint32_t)depth <= srq->receives.capacity)
		return DAT_SUCCESS;
	if (!ring_init(&larger, (size_t)depth, srq->receives.entry_size))
		return out_of(MEMORY);
	while (ring_count(&srq->receives))
		move_first(&larger, &srq->receives);
	ring_free(&srq->receives);
	srq->receives = larger;
	return DAT_SUCCESS;
}

/* Every completion is reported promptly. */
void transport_srq_alert(struct transport_srq *srq, int level)
{
	(void)srq;
	(void)level;
}

struct transport_qp *srq_post(struct transport_srq *srq, struct wqe *wqe,
			      const DAT_LMR_TRIPLET *segments, int count)
{
	struct transport_qp *qp;

	push(&srq->receives, wqe, segments, count);
	if (likely(list_empty(&srq->starved)))
		return NULL;
	qp = container_of(srq->starved.next, struct transport_qp, starved_node);
	list_remove(&qp->starved_node);
	rq_claim(qp);
	return qp;
}
