/* Datagram lookups, their events, and the address handles that they yield. */
#include "dapl/connection/lookup.h"

#include <stdlib.h>
#include <string.h>

#include "dapl/event/queue.h"
#include "dapl/object/ia.h"
#include "dat/common/log.h"

static void post_lookup_event(struct lookup *lookup, DAT_IB_EVENT_NUMBER number,
			      DAT_IB_EXTENSION_EVENT_DATA extension,
			      const struct private_data *data)
{
	struct event *event = lookup->event;
	struct ep *ep = lookup->ep;

	if (data)
		lookup->data = *data;
	lookup->event = NULL;
	lookup->ah = extension.remote_ah.ah;
	if (lookup->ah)
		table_add(&ep->object.ia->lookups_by_address, &lookup->by_address,
			  (uintptr_t)lookup->ah);
	extension.context.as_ptr = lookup;
	event->dat.event_number = (DAT_EVENT_NUMBER)number;
	event->dat.event_data.connect_event_data =
		(DAT_CONNECTION_EVENT_DATA){ ep, lookup->data.size, lookup->data.bytes };
	memcpy(event->dat.event_extension_data, &extension, sizeof(extension));
	event_post(event, ep->connect_evd, &ep->object);
	/* The transport may be the caller, so the timer ends its part. */
	if (lookup->transport)
		loop_arm(ep->object.device->loop, &lookup->timer, time_now());
}

void core_lookup_done(struct lookup *lookup, const DAT_IB_ADDR_HANDLE *peer,
		      const struct private_data *data)
{
	DAT_IB_EXT_TYPE type = data ? DAT_IB_UD_REMOTE_AH : DAT_IB_UD_PASSIVE_REMOTE_AH;

	lookup->ep->object.ia->counters[DCNT_IA_CM_AH_RESOLVED]++;
	post_lookup_event(lookup, DAT_IB_UD_CONNECTION_EVENT_ESTABLISHED,
			  (DAT_IB_EXTENSION_EVENT_DATA){ .type = type, .remote_ah = *peer }, data);
}

void core_lookup_failed(struct lookup *lookup, enum cm_status end, const char *why,
			const struct private_data *data)
{
	bool rejected = end == CM_CONSUMER_REJECT;
	DAT_IB_EXTENSION_EVENT_DATA extension = {
		.type = rejected ? DAT_IB_UD_CONNECT_REJECT : DAT_IB_UD_CONNECT_ERROR,
		.status = DAT_IB_OP_ERR,
	};

	log_if_enabled(rejected ? LOG_CLASS_TRACE : LOG_CLASS_WARNING,
		       "%s: no datagram peer at %s, qualifier %llu: %s",
		       lookup->ep->object.ia->name, address_format(&lookup->peer).text,
		       (unsigned long long)lookup->qualifier, why);
	post_lookup_event(lookup,
			  rejected ? DAT_IB_UD_CONNECTION_REJECT_EVENT
				   : DAT_IB_UD_CONNECTION_ERROR_EVENT,
			  extension, data);
}

static void stop_lookup(struct lookup *lookup, const char *why)
{
	if (lookup->transport)
		datagram_calls_of(lookup->ep)->end_lookup(lookup->transport);
	lookup->transport = NULL;
	loop_disarm(lookup->ep->object.device->loop, &lookup->timer);
	if (lookup->event && why)
		core_lookup_failed(lookup, CM_TIMED_OUT, why, NULL);
}

static void lookup_timer_expired(struct timer *timer)
{
	struct lookup *lookup = container_of(timer, struct lookup, timer);

	if (lookup->event && !countdown_expired(&lookup->countdown))
		loop_arm(lookup->ep->object.device->loop, timer, lookup->countdown.due);
	else
		stop_lookup(lookup, "the time ran out");
}

static void free_address(struct lookup *lookup)
{
	if (lookup->ah)
		datagram_calls_of(lookup->ep)->free_address(lookup->ah);
	lookup->ah = NULL;
	table_remove(&lookup->ep->object.ia->lookups_by_address, &lookup->by_address);
}

void lookup_free(struct lookup *lookup)
{
	stop_lookup(lookup, NULL);
	free_address(lookup);
	table_remove(&lookup->ep->object.ia->lookups_by_record, &lookup->by_record);
	event_free(lookup->ep->object.device, lookup->event);
	list_remove(&lookup->siblings);
	free(lookup);
}

struct lookup *lookup_new(struct ep *ep)
{
	struct lookup *lookup = calloc(1, sizeof(*lookup));
	struct event *event = event_new(ep->object.device);

	if (!lookup || !event) {
		event_free(ep->object.device, event);
		free(lookup);
		return NULL;
	}
	list_init(&lookup->siblings);
	table_add(&ep->object.ia->lookups_by_record, &lookup->by_record, (uintptr_t)lookup);
	lookup->ep = ep;
	lookup->timer.expired = lookup_timer_expired;
	lookup->event = event;
	return lookup;
}

void datagram_close(struct ep *ep)
{
	list_each(node, &ep->connection->lookups)
		stop_lookup(container_of(node, struct lookup, siblings), "the endpoint was closed");
}

void datagram_free_peers(struct ep *ep)
{
	list_each(node, &ep->connection->lookups)
		lookup_free(container_of(node, struct lookup, siblings));
}

DAT_RETURN datagram_free_address(struct ep *ep, const DAT_IB_ADDR_HANDLE *address)
{
	struct table *table = &ep->object.ia->lookups_by_address;
	struct table_node *node = address ? table_find(table, (uintptr_t)address->ah) : NULL;
	struct lookup *lookup = node ? container_of(node, struct lookup, by_address) : NULL;

	if (!lookup || lookup->ep != ep)
		return bad_argument(3);
	free_address(lookup);
	if (!lookup->by_record.link)
		lookup_free(lookup);
	return DAT_SUCCESS;
}

DAT_RETURN datagram_free_record(struct ep *ep, const void *record)
{
	struct table *table = &ep->object.ia->lookups_by_record;
	struct table_node *node = table_find(table, (uintptr_t)record);
	struct lookup *lookup = node ? container_of(node, struct lookup, by_record) : NULL;

	if (!lookup || lookup->ep != ep)
		return bad_argument(3);
	table_remove(table, node);
	if (!lookup->ah)
		lookup_free(lookup);
	return DAT_SUCCESS;
}
