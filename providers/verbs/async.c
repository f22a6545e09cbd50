/* The device's asynchronous events. */
#include "providers/verbs/async.h"
#include "dat/common/log.h"
#include "providers/verbs/port.h"
#include "providers/verbs/qp.h"

void report_device_lost(struct transport *transport)
{
	if (!transport->lost)
		core_device_event(transport->device, DEVICE_LOST);
	transport->lost = true;
}

static void handle_qp_event(struct transport_qp *qp, enum ibv_event_type type)
{
	if (!qp || !qp->ep)
		return;
	if (type == IBV_EVENT_QP_LAST_WQE_REACHED)
		qp->last_wqe_reached = qp->transport->gives_last_wqe = true;
	else if (type != IBV_EVENT_COMM_EST)
		core_qp_ended(qp->ep, CM_QUEUE_ERROR, ibv_event_type_str(type), NULL);
	else if (qp->transport->comm_established)
		qp->transport->comm_established(qp);
}

static void handle_port_event(struct transport *transport, enum ibv_event_type type)
{
	uint16_t old_lid = transport->port.lid;

	if (type == IBV_EVENT_PORT_ERR) {
		transport->port.state = IBV_PORT_DOWN;
		core_device_event(transport->device, DEVICE_PORT_DOWN);
		return;
	}
	/* A failure is logged, and the next event brings another try. */
	port_read(transport);
	if (old_lid && transport->port.lid != old_lid)
		log_warning("port %u of %s has a new LID, %#x: its peers must connect again",
			    transport->port_number, ibv_get_device_name(transport->verbs->device),
			    transport->port.lid);
	if (transport->port_changed)
		transport->port_changed(transport);
	if (type == IBV_EVENT_PORT_ACTIVE)
		core_device_event(transport->device, DEVICE_PORT_UP);
}

static void handle_async_event(struct transport *transport, const struct ibv_async_event *event)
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
		/* One with no context is ucm's own, without which nothing connects. */
		if (!cq)
			report_device_lost(transport);
		else if (cq->evd)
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
	case IBV_EVENT_LID_CHANGE:
	case IBV_EVENT_GID_CHANGE:
	case IBV_EVENT_PKEY_CHANGE:
		if (event->element.port_num == transport->port_number)
			handle_port_event(transport, event->event_type);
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
		handle_async_event(transport, &event);
		ibv_ack_async_event(&event);
	}
}
