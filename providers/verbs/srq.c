/* Creating and growing SRQs, and their share of CQs. */
#include "providers/verbs/srq.h"

#include <errno.h>
#include <stdlib.h>

DAT_RETURN transport_srq_create(struct transport_pd *pd, struct srq *owner, int depth, int segments,
				struct transport_srq **result)
{
	struct ibv_srq_init_attr init = { .attr = { (uint32_t)depth, (uint32_t)segments, 0 } };
	struct transport_srq *srq;
	int error;

	if (segments > pd->transport->limits.max_srq_sge)
		return bad_argument(3);
	srq = init.srq_context = malloc(sizeof(*srq));
	if (!srq)
		return out_of(MEMORY);
	*srq = (struct transport_srq){ .references = 1, .pd = pd, .owner = owner, .depth = depth };
	list_init(&srq->cqs);
	srq->verbs = ibv_create_srq(pd->verbs, &init);
	if (!srq->verbs) {
		error = errno;
		free(srq);
		return system_failure(error, DAT_RESOURCE_SRQ, "create a shared receive queue");
	}
	pd->references++;
	*result = srq;
	return DAT_SUCCESS;
}

static void srq_put(struct transport_srq *srq)
{
	if (--srq->references)
		return;
	ibv_destroy_srq(srq->verbs);
	transport_pd_free(srq->pd);
	free(srq);
}

void transport_srq_destroy(struct transport_srq *srq)
{
	srq->owner = NULL;
	srq_put(srq);
}

DAT_RETURN transport_srq_grow(struct transport_srq *srq, int depth)
{
	struct ibv_srq_attr attr = { .max_wr = (uint32_t)depth };
	int error = ibv_modify_srq(srq->verbs, &attr, IBV_SRQ_MAX_WR);

	if (error)
		return system_failure(error, DAT_RESOURCE_SRQ, "resize a shared receive queue");
	list_each(node, &srq->cqs) {
		struct srq_cq_ref *srq_cq = container_of(node, struct srq_cq_ref, siblings);

		cq_reserve_more(srq_cq->cq, srq_cq->part, depth - srq->depth);
	}
	srq->depth = depth;
	return DAT_SUCCESS;
}

/* On a device that has no limit event, the sweep finds it a little later. */
void transport_srq_alert(struct transport_srq *srq, int level)
{
	struct ibv_srq_attr attr = { .srq_limit = (uint32_t)level };

	ibv_modify_srq(srq->verbs, &attr, IBV_SRQ_LIMIT);
}

DAT_RETURN srq_cq_get(struct transport_srq *srq, struct transport_cq *cq, bool solicited_wait,
		      struct srq_cq_ref **result)
{
	struct srq_cq_ref *srq_cq;
	DAT_RETURN ret;

	list_each(node, &srq->cqs) {
		srq_cq = container_of(node, struct srq_cq_ref, siblings);
		if (srq_cq->cq == cq && srq_cq->part->solicited_wait == solicited_wait) {
			srq_cq->references++;
			*result = srq_cq;
			return DAT_SUCCESS;
		}
	}
	srq_cq = malloc(sizeof(*srq_cq));
	if (!srq_cq)
		return out_of(MEMORY);
	*srq_cq = (struct srq_cq_ref){ .references = 1, .srq = srq, .cq = cq };
	ret = cq_reserve(cq, srq->depth, solicited_wait, &srq_cq->part);
	if (ret) {
		free(srq_cq);
		return ret;
	}
	list_append(&srq->cqs, &srq_cq->siblings);
	srq->references++;
	*result = srq_cq;
	return DAT_SUCCESS;
}

void srq_cq_put(struct srq_cq_ref *srq_cq)
{
	if (--srq_cq->references)
		return;
	list_remove(&srq_cq->siblings);
	cq_release(srq_cq->cq, srq_cq->part, srq_cq->srq->depth);
	srq_put(srq_cq->srq);
	free(srq_cq);
}
