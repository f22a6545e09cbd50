/* The device's asynchronous events. */
#include "dat/common/log.h"
#include "providers/rdmacm/link.h"

void report_device_lost(struct transport *transport)
{
	if (!transport->lost)
		core_device_event(transport->device, DEVICE_LOST);
	transport->lost = true;
}

static void handle_qp_event(struct transport_link *link, enum ibv_event_type type)
{
	if (!link || !link->ep)
		return;
	if (type == IBV_EVENT_QP_LAST_WQE_REACHED)
		link->took_last_buffer = link->transport->gives_last_wqe = true;
	else if (type != IBV_EVENT_COMM_EST)
		core_link_ended(link->ep, LINK_QUEUE_ERROR, ibv_event_type_str(type), NULL);
	/* Data has overtaken the peer's last handshake message, or that was lost. */
	else if (link->cm && link->stage == STAGE_ACCEPTED)
		rdma_notify(link->cm->id, type);
}

static void handle(struct transport *transport, const struct ibv_async_event *event)
{
	struct transport_srq *srq;
	struct transport_cq *cq;

	switch (event->event_type) {
	case IBV_EVENT_QP_FATAL:
	case IBV_EVENT_QP_REQ_ERR:
	case IBV_EVENT_QP_ACCESS_ERR:
	case IBV_EVENT_QP_LAST_WQE_REACHED:
	case IBV_EVENT_COMM_EST:
		handle_qp_event(event->element.qp->qp_context, event->event_type);
		break;
	case IBV_EVENT_CQ_ERR:
		cq = event->element.cq->cq_context;
		if (cq->evd)
			core_cq_failed(cq->evd);
		break;
	case IBV_EVENT_SRQ_ERR:
		srq = event->element.srq->srq_context;
		if (srq->owner)
			core_srq_failed(srq->owner);
		break;
	case IBV_EVENT_SRQ_LIMIT_REACHED:
		cq_drain_all(transport);
		break;
	case IBV_EVENT_PORT_ERR:
	case IBV_EVENT_PORT_ACTIVE:
		if (event->element.port_num == transport->port_number)
			core_device_event(transport->device, event->event_type == IBV_EVENT_PORT_ERR
								     ? DEVICE_PORT_DOWN
								     : DEVICE_PORT_UP);
		break;
	case IBV_EVENT_DEVICE_FATAL:
		report_device_lost(transport);
		break;
	default:
		break;
	}
}

/* Nothing here destroys an object, which would wait for the acknowledgement. */
void handle_async_events(struct transport *transport)
{
	struct ibv_async_event event;

	while (!ibv_get_async_event(transport->verbs, &event)) {
		log_trace("%s: %s", ibv_get_device_name(transport->verbs->device),
			  ibv_event_type_str(event.event_type));
		handle(transport, &event);
		ibv_ack_async_event(&event);
	}
}
