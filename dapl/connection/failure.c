/* Asynchronous events: what befalls a device, or an object apart from any call. */
#include "dapl/event/queue.h"
#include "dapl/event/waiter.h"
#include "dapl/object/ia.h"
#include "dapl/transfer/ep.h"
#include "dapl/transfer/ep_state.h"
#include "dapl/transfer/srq.h"
#include "dat/common/log.h"

static const struct {
	DAT_EVENT_NUMBER number;
	DAT_IA_ASYNC_ERROR_REASON reason;
	const char *words;
} device_events[] = {
	[DEVICE_PORT_DOWN] = { DAT_ASYNC_ERROR_PROVIDER_INTERNAL_ERROR, DAT_IA_OTHER_ERROR,
			       "the port is down" },
	[DEVICE_PORT_UP] = { DAT_HA_UP_TO_MULTI_PATH, DAT_IA_OTHER_ERROR, "the port is up" },
	[DEVICE_ADDRESS_CHANGED] = { DAT_ASYNC_ERROR_PROVIDER_INTERNAL_ERROR, DAT_IA_OTHER_ERROR,
				     "its address has changed" },
	[DEVICE_LOST] = { DAT_ASYNC_ERROR_IA_CATASTROPHIC, DAT_IA_CATASTROPHIC_ERROR,
			  "the device has failed or been removed; close the adapter" },
};

void core_device_event(struct device *device, enum device_event event)
{
	log_warning("adapter %s: %s", address_format(&device->info.address).text,
		    device_events[event].words);
	if (event == DEVICE_PORT_DOWN || event == DEVICE_PORT_UP)
		device->port_down = event == DEVICE_PORT_DOWN;
	list_each(ia_node, &device->ias) {
		struct ia *ia = object_of(ia_node, struct ia);

		ia_record(ia)->port_down = device->port_down;
		async_report(&ia->object, device_events[event].number,
			     (int)device_events[event].reason);
		if (event != DEVICE_LOST)
			continue;
		list_each(node, &ia->objects[DAT_HANDLE_TYPE_EP])
			core_qp_ended(object_of(node, struct ep), CM_FAILURE, "the device is gone",
				      NULL);
	}
}

static void break_cq_users(struct object *object)
{
	struct evd *evd = (struct evd *)object;
	struct ia *ia = object->ia;

	if (!object_is(object, DAT_HANDLE_TYPE_EVD))
		return;
	ia->counters[DCNT_IA_ASYNC_CQ_ERROR]++;
	async_report(&evd->object, DAT_ASYNC_ERROR_EVD_OVERFLOW, DAT_EVD_OTHER_ERROR);
	list_each(node, &ia->objects[DAT_HANDLE_TYPE_EP]) {
		struct ep *ep = object_of(node, struct ep);

		if (ep->sq.evd == evd || ep->rq.evd == evd)
			core_qp_ended(ep, CM_FAILURE, "its completion queue has failed", NULL);
	}
}

void core_cq_failed(struct evd *evd)
{
	object_defer(&evd->object, break_cq_users);
}

void core_cq_unreadable(struct evd *evd, bool unreadable)
{
	evd->if_empty = unreadable ? failure(DAT_INTERNAL_ERROR, DAT_NO_SUBTYPE) : DAT_QUEUE_EMPTY;
	if (!unreadable)
		return;
	log_error("%s: the device fails to poll a completion queue", evd->object.ia->name);
	core_cq_failed(evd);
	if (evd->waiter)
		waiter_wake(evd->waiter);
}

void core_srq_failed(struct srq *srq)
{
	object_enter(&srq->object);
	srq->failed = true;
	async_report(&srq->object, DAT_ASYNC_ERROR_PROVIDER_INTERNAL_ERROR, DAT_SRQ_OTHER_ERROR);
	list_each(node, &srq->object.ia->objects[DAT_HANDLE_TYPE_EP]) {
		struct ep *ep = object_of(node, struct ep);

		if (ep->srq == srq)
			core_qp_ended(ep, CM_FAILURE, "its shared queue has failed", NULL);
	}
}
