/* Creating and growing SRQs, and their room in CQs. */
#include "providers/rdmacm/srq.h"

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
	list_init(&srq->outlets);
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
	list_each(node, &srq->outlets) {
		struct srq_outlet *outlet = container_of(node, struct srq_outlet, siblings);

		cq_reserve_more(outlet->cq, outlet->part, depth - srq->depth);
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

DAT_RETURN srq_outlet_get(struct transport_srq *srq, struct transport_cq *cq,
			  struct srq_outlet **result)
{
	struct srq_outlet *outlet;
	DAT_RETURN ret;

	list_each(node, &srq->outlets) {
		outlet = container_of(node, struct srq_outlet, siblings);
		if (outlet->cq == cq) {
			outlet->references++;
			*result = outlet;
			return DAT_SUCCESS;
		}
	}
	outlet = malloc(sizeof(*outlet));
	if (!outlet)
		return out_of(MEMORY);
	*outlet = (struct srq_outlet){ .references = 1, .srq = srq, .cq = cq };
	ret = cq_reserve(cq, srq->depth, &outlet->part);
	if (ret) {
		free(outlet);
		return ret;
	}
	list_append(&srq->outlets, &outlet->siblings);
	srq->references++;
	*result = outlet;
	return DAT_SUCCESS;
}

void srq_outlet_put(struct srq_outlet *outlet)
{
	if (--outlet->references)
		return;
	list_remove(&outlet->siblings);
	cq_release(outlet->cq, outlet->part, outlet->srq->depth);
	srq_put(outlet->srq);
	free(outlet);
}
