/* The card's attributes, events, memory and SRQs. */
#include <sys/param.h>

#include "test/fault/model/parts.h"

#undef ibv_reg_mr

enum {
	WINDOW_FLAGS = IBV_DEVICE_MEM_WINDOW | IBV_DEVICE_MEM_WINDOW_TYPE_2A |
		       IBV_DEVICE_MEM_WINDOW_TYPE_2B
};

static void lower(int *limit, int most)
{
	*limit = MIN(*limit, most);
}

int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *attr)
{
	int error = REAL(ibv_query_device)(context, attr);

	attr->vendor_id = card()->vendor;
	attr->vendor_part_id = card()->part;
	lower(&attr->max_qp_wr, card()->depth);
	lower(&attr->max_sge, card()->segments);
	lower(&attr->max_sge_rd, card()->read_segments);
	lower(&attr->max_qp_rd_atom, card()->reads);
	lower(&attr->max_qp_init_rd_atom, card()->reads);
	attr->max_cqe = MIN(card()->cq_depth, LARGEST_CQ);
	lower(&attr->max_srq_wr, card()->srq_depth);
	lower(&attr->max_srq_sge, card()->srq_segments);
	lower(&attr->max_mw, card()->windows);
	if (!card()->srq_depth)
		attr->max_srq = 0;
	if (!card_has(ATOMICS))
		attr->atomic_cap = IBV_ATOMIC_NONE;
	attr->device_cap_flags &= ~(WINDOW_FLAGS | IBV_DEVICE_SRQ_RESIZE);
	attr->device_cap_flags |= card()->claims;
	return error;
}

static struct ibv_mw *alloc_mw(struct ibv_pd *pd, enum ibv_mw_type type)
{
	unsigned flag =
		type == IBV_MW_TYPE_1 ? IBV_DEVICE_MEM_WINDOW : IBV_DEVICE_MEM_WINDOW_TYPE_2B;

	if (!card_has(HAS_WINDOWS) || !(card()->claims & flag))
		return refuse(EOPNOTSUPP);
	return soft_roce.alloc_mw(pd, type);
}

struct ibv_context *ibv_open_device(struct ibv_device *device)
{
	struct ibv_context *context = REAL(ibv_open_device)(device);

	if (!context)
		return NULL;
	if (card_has(IWARP))
		device->transport_type = IBV_TRANSPORT_IWARP;
	soft_roce = context->ops;
	context->ops.alloc_mw = alloc_mw;
	context->ops.bind_mw = model_bind_mw;
	context->ops.poll_cq = model_poll_cq;
	context->ops.post_send = model_post_send;
	context->ops.post_recv = model_post_recv;
	return context;
}

int ibv_get_async_event(struct ibv_context *context, struct ibv_async_event *event)
{
	int result;

	while (!(result = REAL(ibv_get_async_event)(context, event)) &&
	       event->event_type == IBV_EVENT_QP_LAST_WQE_REACHED && card_has(NO_LAST_WQE_EVENT))
		ibv_ack_async_event(event);
	return result;
}

struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *address, size_t length, int access)
{
	if (((access & IBV_ACCESS_MW_BIND) && !(card()->claims & WINDOW_FLAGS)) ||
	    ((access & IBV_ACCESS_REMOTE_ATOMIC) && !card_has(ATOMICS)))
		return refuse(EINVAL);
	return REAL(ibv_reg_mr)(pd, address, length, access);
}

struct ibv_srq *ibv_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *init)
{
	struct ibv_srq_attr asked = init->attr;
	struct ibv_srq *srq;

	if (!card()->srq_depth)
		return refuse(EOPNOTSUPP);
	if ((int)asked.max_wr > card()->srq_depth || (int)asked.max_sge > card()->srq_segments)
		return refuse(EINVAL);
	srq = REAL(ibv_create_srq)(pd, init);
	init->attr = asked;
	return srq;
}

int ibv_modify_srq(struct ibv_srq *srq, struct ibv_srq_attr *attr, int mask)
{
	if ((mask & IBV_SRQ_MAX_WR) && !(card()->claims & IBV_DEVICE_SRQ_RESIZE))
		return EINVAL;
	return REAL(ibv_modify_srq)(srq, attr, mask);
}
