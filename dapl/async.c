/* Asynchronous events: what befalls a device, or an object apart from any call. */
#include "dapl/ep.h"
#include "dapl/ia.h"
#include "dapl/notice.h"
#include "dapl/srq.h"
#include "dat/common/log.h"

/* Many programs never read these events, so the surplus over the EVD's length is bounded. */
enum {
	UNREAD_SURPLUS_MAX = 65536
};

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

void async_report(struct object *subject, DAT_EVENT_NUMBER number, int reason)
{
	struct evd *evd = subject->ia->async_evd;
	struct notice *notice = NULL;

	if (!evd)
		return;
	if (evd->count - evd->length < UNREAD_SURPLUS_MAX)
		notice = notice_new(subject->device);
	if (!notice) {
		log_warning("%s: no room for asynchronous event %#x", subject->ia->name, number);
		return;
	}
	subject->ia->counters[DCNT_IA_ASYNC_ERROR]++;
	notice->event.event_number = number;
	notice->event.event_data.asynch_error_event_data =
		(DAT_ASYNCH_ERROR_EVENT_DATA){ .dat_handle = subject, .reason = reason };
	notice_post(notice, evd, subject);
}

void core_device_event(struct device *device, enum device_event event)
{
	log_warning("adapter %s: %s", address_format(&device->address).text,
		    device_events[event].words);
	if (event == DEVICE_PORT_DOWN || event == DEVICE_PORT_UP)
		device->port_down = event == DEVICE_PORT_DOWN;
	list_each(ia_node, &device->ias) {
		struct ia *ia = object_of(ia_node, struct ia);

		async_report(&ia->object, device_events[event].number,
			     (int)device_events[event].reason);
		if (event != DEVICE_LOST)
			continue;
		list_each(node, &ia->objects[DAT_HANDLE_TYPE_EP])
			core_link_ended(object_of(node, struct ep), LINK_FAILURE,
					"the device is gone", NULL);
	}
}

void core_cq_failed(struct evd *evd)
{
	struct ia *ia = evd->object.ia;

	ia->counters[DCNT_IA_ASYNC_CQ_ERROR]++;
	async_report(&evd->object, DAT_ASYNC_ERROR_EVD_OVERFLOW, DAT_EVD_OTHER_ERROR);
	list_each(node, &ia->objects[DAT_HANDLE_TYPE_EP]) {
		struct ep *ep = object_of(node, struct ep);

		if (ep->requests.evd == evd || ep->receives.evd == evd)
			core_link_ended(ep, LINK_FAILURE, "its completion queue has failed", NULL);
	}
}

void core_srq_failed(struct srq *srq)
{
	srq->failed = true;
	async_report(&srq->object, DAT_ASYNC_ERROR_PROVIDER_INTERNAL_ERROR, DAT_SRQ_OTHER_ERROR);
	list_each(node, &srq->object.ia->objects[DAT_HANDLE_TYPE_EP]) {
		struct ep *ep = object_of(node, struct ep);

		if (ep->srq == srq)
			core_link_ended(ep, LINK_FAILURE, "its shared queue has failed", NULL);
	}
}
