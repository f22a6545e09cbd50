/* An endpoint's PZ, EVDs and attributes, and the QP that follows from them. */
#include <stdlib.h>
#include <string.h>

#include "dapl/connection/ep_config.h"
#include "dapl/event/waiter.h"
#include "dapl/memory/pz.h"
#include "dapl/object/ia.h"
#include "dapl/transfer/completion.h"
#include "dapl/transfer/ep_state.h"
#include "dapl/transfer/look.h"
#include "dapl/transfer/srq.h"

enum {
	DEFAULT_DEPTH = 16,
	DEFAULT_SEGMENTS = 4,
	DEFAULT_READS = 4
};

enum {
	FIXED_FIELDS = DAT_EP_FIELD_IA_HANDLE | DAT_EP_FIELD_EP_STATE | DAT_EP_FIELD_COMM |
		       DAT_EP_FIELD_LOCAL_IA_ADDRESS_PTR | DAT_EP_FIELD_LOCAL_PORT_QUAL |
		       DAT_EP_FIELD_REMOTE_IA_ADDRESS_PTR | DAT_EP_FIELD_REMOTE_PORT_QUAL |
		       DAT_EP_FIELD_SRQ_HANDLE,
};

#define ATTRIBUTE(name, member)                                                                    \
	{                                                                                          \
		DAT_EP_FIELD_EP_ATTR_##name, offsetof(DAT_EP_ATTR, member)                         \
	}

/* Each is 32 bits wide. We have no named attributes to set. */
static const struct {
	DAT_EP_PARAM_MASK bit;
	size_t offset;
} attributes[] = {
	ATTRIBUTE(SERVICE_TYPE, service_type),
	ATTRIBUTE(MAX_MESSAGE_SIZE, max_message_size),
	ATTRIBUTE(MAX_RDMA_SIZE, max_rdma_size),
	ATTRIBUTE(QOS, qos),
	ATTRIBUTE(RECV_COMPLETION_FLAGS, recv_completion_flags),
	ATTRIBUTE(REQUEST_COMPLETION_FLAGS, request_completion_flags),
	ATTRIBUTE(MAX_RECV_DTOS, max_recv_dtos),
	ATTRIBUTE(MAX_REQUEST_DTOS, max_request_dtos),
	ATTRIBUTE(MAX_RECV_IOV, max_recv_iov),
	ATTRIBUTE(MAX_REQUEST_IOV, max_request_iov),
	ATTRIBUTE(MAX_RDMA_READ_IN, max_rdma_read_in),
	ATTRIBUTE(MAX_RDMA_READ_OUT, max_rdma_read_out),
	ATTRIBUTE(SRQ_SOFT_HW, srq_soft_hw),
	ATTRIBUTE(MAX_RDMA_READ_IOV, max_rdma_read_iov),
	ATTRIBUTE(MAX_RDMA_WRITE_IOV, max_rdma_write_iov),
};

DAT_EP_ATTR ep_default_attr(const struct device *device)
{
	const DAT_IA_ATTR *limits = &device->info.limits;
	DAT_COUNT depth = MIN(DEFAULT_DEPTH, limits->max_dto_per_ep);
	DAT_COUNT segments = MIN(DEFAULT_SEGMENTS, limits->max_iov_segments_per_dto);

	return (DAT_EP_ATTR){
		.service_type = DAT_SERVICE_TYPE_RC,
		.max_message_size = limits->max_message_size,
		.max_rdma_size = limits->max_rdma_size,
		.max_recv_dtos = depth,
		.max_request_dtos = depth,
		.max_recv_iov = segments,
		.max_request_iov = segments,
		.max_rdma_read_in = MIN(DEFAULT_READS, limits->max_rdma_read_per_ep_in),
		.max_rdma_read_out = MIN(DEFAULT_READS, limits->max_rdma_read_per_ep_out),
		.srq_soft_hw = DAT_HW_DEFAULT,
		.max_rdma_read_iov = MIN(segments, limits->max_iov_segments_per_rdma_read),
		.max_rdma_write_iov = segments,
	};
}

struct ep_config ep_config_of(const struct ep *ep)
{
	return (struct ep_config){ ep->pz, ep->rq.evd, ep->sq.evd, ep->connect_evd, ep->attr };
}

static bool update_evd(const struct ia *ia, bool named, DAT_EVD_HANDLE handle, unsigned flags,
		       struct evd **evd)
{
	if (named)
		*evd = evd_in(ia, handle, flags);
	return !named || !handle || *evd;
}

DAT_RETURN ep_config_update(const struct ia *ia, struct ep_config *config, DAT_EP_PARAM_MASK mask,
			    const DAT_EP_PARAM *param)
{
	if (mask & DAT_EP_FIELD_PZ_HANDLE) {
		config->pz = object_in(ia, param->pz_handle, DAT_HANDLE_TYPE_PZ);
		if (param->pz_handle && !config->pz)
			return bad_handle(PZ);
	}
	if (!update_evd(ia, mask & DAT_EP_FIELD_RECV_EVD_HANDLE, param->recv_evd_handle,
			DAT_EVD_DTO_FLAG, &config->receive_evd))
		return bad_handle(EVD_RECV);
	if (!update_evd(ia, mask & DAT_EP_FIELD_REQUEST_EVD_HANDLE, param->request_evd_handle,
			DAT_EVD_DTO_FLAG | DAT_EVD_RMR_BIND_FLAG, &config->request_evd))
		return bad_handle(EVD_REQUEST);
	if (!update_evd(ia, mask & DAT_EP_FIELD_CONNECT_EVD_HANDLE, param->connect_evd_handle,
			DAT_EVD_CONNECTION_FLAG, &config->connect_evd))
		return bad_handle(EVD_CONN);
	for (size_t i = 0; i < ARRAY_SIZE(attributes); i++)
		if (mask & attributes[i].bit)
			memcpy((char *)&config->attr + attributes[i].offset,
			       (const char *)&param->ep_attr + attributes[i].offset,
			       sizeof(uint32_t));
	return DAT_SUCCESS;
}

static bool within(DAT_COUNT value, DAT_COUNT limit)
{
	return value >= 0 && value <= limit;
}

/* Programs leave the size limits and the RDMA segment counts at 0 and exceed them: no check. */
static DAT_RETURN check_attr(const struct ep *ep, const DAT_EP_ATTR *attr, DAT_RETURN if_unfit)
{
	const struct transport_info *info = &ep->object.device->info;
	const DAT_IA_ATTR *limits = &info->limits;
	bool datagram = attr->service_type == (DAT_SERVICE_TYPE)DAT_IB_SERVICE_TYPE_UD;

	if (!datagram && attr->service_type != DAT_SERVICE_TYPE_RC)
		return if_unfit;
	if ((datagram && !info->datagrams) || attr->qos != DAT_QOS_BEST_EFFORT)
		return not_supported();
	if ((attr->recv_completion_flags | attr->request_completion_flags) &
	    ~(unsigned)ALL_COMPLETION_FLAGS)
		return if_unfit;
	if (attr->recv_completion_flags & FENCE_FLAGS)
		return if_unfit;
	if (!ep->srq && !(within(attr->max_recv_dtos, limits->max_dto_per_ep) &&
			  within(attr->max_recv_iov, limits->max_iov_segments_per_dto)))
		return if_unfit;
	if (!within(attr->max_request_dtos, limits->max_dto_per_ep) ||
	    !within(attr->max_request_iov, limits->max_iov_segments_per_dto) ||
	    !within(attr->max_rdma_read_in, limits->max_rdma_read_per_ep_in) ||
	    !within(attr->max_rdma_read_out, limits->max_rdma_read_per_ep_out))
		return if_unfit;
	return DAT_SUCCESS;
}

static bool early_receives_fit(const struct ep *ep, const struct ep_config *config)
{
	int count = 0;

	for (const struct wqe *wqe = ep->rq.pending.first; wqe; wqe = wqe->next)
		if (++count > config->attr.max_recv_dtos ||
		    (int)wqe->data > MAX(config->attr.max_recv_iov, 1))
			return false;
	return !count || (config->receive_evd &&
			  config->attr.recv_completion_flags == ep->attr.recv_completion_flags);
}

/* The store only grows, so that it still suits the old attributes if the change then fails. */
static DAT_RETURN make_receive_room(struct ep *ep, const DAT_EP_ATTR *attr)
{
	size_t room = (size_t)attr->max_recv_dtos * (size_t)MAX(attr->max_recv_iov, 1);
	size_t old_room = (size_t)ep->attr.max_recv_dtos * (size_t)ep->rq.segments;
	DAT_LMR_TRIPLET *early_sges;

	if (room > (ep->early_sges ? old_room : 0)) {
		early_sges = realloc(ep->early_sges, room * sizeof(*early_sges));
		if (!early_sges)
			return out_of(MEMORY);
		ep->early_sges = early_sges;
	}
	return wq_reserve(&ep->rq, attr->max_recv_dtos);
}

static void count_user(struct evd *evd, int change)
{
	if (evd)
		evd->object.users += (unsigned)change;
}

void ep_count_as_user(struct ep *ep, int change)
{
	if (ep->pz)
		ep->pz->object.users += (unsigned)change;
	count_user(ep->connect_evd, change);
	count_user(ep->rq.evd, change);
	count_user(ep->sq.evd, change);
	if (ep->rq.evd && (ep->attr.recv_completion_flags & DAT_COMPLETION_SOLICITED_WAIT_FLAG))
		ep->rq.evd->solicited_streams += change;
}

static int request_segments(const struct ep *ep, const DAT_EP_ATTR *attr)
{
	int limit = ep->object.device->info.limits.max_iov_segments_per_dto;
	int rdma_segments = MIN(MAX(attr->max_rdma_read_iov, attr->max_rdma_write_iov), limit);

	return MAX(MAX(attr->max_request_iov, rdma_segments), 1);
}

static void adopt_attr(struct ep *ep, const DAT_EP_ATTR *attr)
{
	bool watermark_is_kept = attr->srq_soft_hw == ep->attr.srq_soft_hw;

	ep->attr = *attr;
	ep->attr.ep_transport_specific_count = ep->attr.ep_provider_specific_count = 0;
	ep->attr.ep_transport_specific = ep->attr.ep_provider_specific = NULL;
	/* A zeroed structure is not a request for a watermark. */
	if (attr->srq_soft_hw <= 0 && !watermark_is_kept)
		ep->attr.srq_soft_hw = DAT_WATERMARK_INFINITE;
	ep->sq.segments = request_segments(ep, attr);
	ep->rq.segments = MAX(attr->max_recv_iov, 1);
}

static DAT_RETURN join_data_path(struct ep *ep, struct evd *request_evd, struct evd *receive_evd)
{
	struct object *others[] = { (struct object *)request_evd, (struct object *)receive_evd,
				    (struct object *)ep->srq };
	DAT_RETURN ret = DAT_SUCCESS;

	for (size_t i = 0; i < ARRAY_SIZE(others) && !ret; i++)
		ret = others[i] ? objects_join(&ep->object, others[i]) : DAT_SUCCESS;
	return ret;
}

bool ep_lacks_spare_slot(const struct ep *ep, const DAT_EP_ATTR *attr)
{
	int sure_depth = ep->object.device->info.sure_depth;

	return sure_depth && attr->max_request_dtos == sure_depth;
}

DAT_RETURN ep_create_qp(struct ep *ep, const struct ep_config *config, struct transport_qp **result)
{
	struct evd *request_evd = evd_for_cq(config, config->request_evd);
	struct evd *receive_evd = evd_for_cq(config, config->receive_evd);
	DAT_RETURN ret = join_data_path(ep, request_evd, receive_evd);
	const DAT_EP_ATTR *attr = &config->attr;
	struct qp_init_attr init_attr;

	if (!ret)
		ret = evd_open_cq(request_evd);
	if (!ret)
		ret = evd_open_cq(receive_evd);
	if (ret)
		return ret;
	init_attr = (struct qp_init_attr){
		.pd = config->pz->pd,
		.request_cq = request_evd->cq,
		.receive_cq = receive_evd->cq,
		.srq = ep->srq ? ep->srq->transport : NULL,
		.request_depth = attr->max_request_dtos + 1, /* for the drain WR */
		.receive_depth = ep->srq ? 0 : attr->max_recv_dtos,
		.request_segments = request_segments(ep, attr),
		.receive_segments = ep->srq ? 0 : MAX(attr->max_recv_iov, 1),
		.reads_in = attr->max_rdma_read_in,
		.reads_out = attr->max_rdma_read_out,
		.solicited_wait = attr->recv_completion_flags & DAT_COMPLETION_SOLICITED_WAIT_FLAG,
		.datagram = attr->service_type == (DAT_SERVICE_TYPE)DAT_IB_SERVICE_TYPE_UD,
		.no_spare_slot = ep_lacks_spare_slot(ep, attr),
	};
	return transport_qp_create(&init_attr, result);
}

static DAT_RETURN adopt_config(struct ep *ep, const struct ep_config *config)
{
	DAT_RETURN ret;

	if (!early_receives_fit(ep, config))
		return failure(DAT_INVALID_STATE, DAT_NO_SUBTYPE);
	ret = ep->srq ? DAT_SUCCESS : make_receive_room(ep, &config->attr);
	if (ret)
		return ret;
	if (config->pz != ep->pz && ep->rq.pending.first) {
		wq_flush(&ep->rq, DAT_DTO_ERR_LOCAL_PROTECTION);
		ep->early_sge_count = 0;
	}
	ep_count_as_user(ep, -1);
	ep->pz = config->pz;
	ep->rq.evd = config->receive_evd;
	ep->sq.evd = config->request_evd;
	ep->connect_evd = config->connect_evd;
	adopt_attr(ep, &config->attr);
	ep_count_as_user(ep, +1);
	ep_refresh(ep);
	return DAT_SUCCESS;
}

/* Early receives stay in the core until the attempt, so an idle QP can be replaced with no loss. */
DAT_RETURN ep_configure(struct ep *ep, const struct ep_config *config, DAT_RETURN if_unfit)
{
	DAT_RETURN ret = check_attr(ep, &config->attr, if_unfit);
	bool keeps_watermark = config->attr.srq_soft_hw == ep->attr.srq_soft_hw;
	struct transport_qp *qp = NULL, *unwanted;
	struct ep_config adopted = *config;

	if (!ret && ep->srq && config->pz != ep->srq->pz)
		ret = if_unfit;
	if (!ret)
		ret = join_data_path(ep, config->request_evd, config->receive_evd);
	if (!ret && ep->object.device->info.has_device_qps && config->pz && config->request_evd &&
	    config->receive_evd)
		ret = ep_create_qp(ep, config, &qp);
	/* A post may have set it off meanwhile. */
	if (keeps_watermark)
		adopted.attr.srq_soft_hw = ep->attr.srq_soft_hw;
	if (!ret)
		ret = adopt_config(ep, &adopted);
	unwanted = ret ? qp : ep->idle_qp;
	if (!ret)
		ep->idle_qp = qp;
	ep_look(ep);
	if (unwanted)
		transport_qp_close(unwanted);
	return ret;
}

DAT_RETURN ep_modify(DAT_EP_HANDLE handle, DAT_EP_PARAM_MASK mask, const DAT_EP_PARAM *param)
{
	struct ep *ep LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_EP);
	struct ep_config config;
	DAT_RETURN ret;

	if (!ep)
		return bad_handle(EP);
	if (mask & (~DAT_EP_FIELD_ALL | FIXED_FIELDS))
		return bad_argument(2);
	if (!param)
		return bad_argument(3);
	if (ep->qp || ep->state == DAT_EP_STATE_DISCONNECTED)
		return ep_state_error(ep);
	if ((mask & DAT_EP_FIELD_PZ_HANDLE) && ep->state != DAT_EP_STATE_UNCONNECTED &&
	    ep->state != DAT_EP_STATE_TENTATIVE_CONNECTION_PENDING)
		return ep_state_error(ep);
	config = ep_config_of(ep);
	ret = ep_config_update(ep->object.ia, &config, mask, param);
	return ret ? ret : ep_configure(ep, &config, bad_argument(3));
}
