/* Datagram lookups, their events, and the address handles that they yield. */
#include "dapl/datagram.h"

#include <stdlib.h>
#include <string.h>

#include "dapl/connection.h"
#include "dapl/ia.h"
#include "dapl/notice.h"
#include "dat/common/log.h"

struct lookup {
	struct list siblings;
	struct ep *ep;
	union address peer;
	struct transport_lookup *transport; /* while under way */
	struct timer timer;
	struct notice *notice; /* until its one event */
	struct private_data data;
	struct ibv_ah *ah;
	bool record_freed;
};

static const struct datagram_calls *calls(const struct ep *ep)
{
	return ep->object.device->info.datagrams;
}

static void announce(struct lookup *lookup, DAT_IB_EVENT_NUMBER number,
		     DAT_IB_EXTENSION_EVENT_DATA extension, const struct private_data *data)
{
	struct notice *notice = lookup->notice;
	struct ep *ep = lookup->ep;

	if (data)
		lookup->data = *data;
	lookup->notice = NULL;
	lookup->ah = extension.remote_ah.ah;
	extension.context.as_ptr = lookup;
	notice->event.event_number = (DAT_EVENT_NUMBER)number;
	notice->event.event_data.connect_event_data =
		(DAT_CONNECTION_EVENT_DATA){ ep, lookup->data.size, lookup->data.bytes };
	memcpy(notice->event.event_extension_data, &extension, sizeof(extension));
	notice_post(notice, ep->connect_evd, &ep->object);
	/* The transport may be the caller, so the timer ends its part. */
	if (lookup->transport)
		loop_arm(ep->object.device->loop, &lookup->timer, time_now());
}

static void announce_address(struct lookup *lookup, DAT_IB_EXT_TYPE type,
			     const DAT_IB_ADDR_HANDLE *peer, const struct private_data *data)
{
	lookup->ep->object.ia->counters[DCNT_IA_CM_AH_RESOLVED]++;
	announce(lookup, DAT_IB_UD_CONNECTION_EVENT_ESTABLISHED,
		 (DAT_IB_EXTENSION_EVENT_DATA){ .type = type, .remote_ah = *peer }, data);
}

void core_lookup_done(struct lookup *lookup, const DAT_IB_ADDR_HANDLE *peer,
		      const struct private_data *data)
{
	announce_address(lookup, DAT_IB_UD_REMOTE_AH, peer, data);
}

void core_lookup_failed(struct lookup *lookup, enum link_end end, const char *why,
			const struct private_data *data)
{
	bool rejected = end == LINK_CONSUMER_REJECT;
	DAT_IB_EXTENSION_EVENT_DATA extension = {
		.type = rejected ? DAT_IB_UD_CONNECT_REJECT : DAT_IB_UD_CONNECT_ERROR,
		.status = DAT_IB_OP_ERR,
	};

	log_if_enabled(rejected ? LOG_CLASS_TRACE : LOG_CLASS_WARNING,
		       "%s: no datagram peer at %s: %s", lookup->ep->object.ia->name,
		       address_format(&lookup->peer).text, why);
	announce(lookup,
		 rejected ? DAT_IB_UD_CONNECTION_REJECT_EVENT : DAT_IB_UD_CONNECTION_ERROR_EVENT,
		 extension, data);
}

static void stop(struct lookup *lookup, const char *why)
{
	if (lookup->transport)
		calls(lookup->ep)->end_lookup(lookup->transport);
	lookup->transport = NULL;
	loop_disarm(lookup->ep->object.device->loop, &lookup->timer);
	if (lookup->notice && why)
		core_lookup_failed(lookup, LINK_TIMED_OUT, why, NULL);
}

static void expired(struct timer *timer)
{
	stop(container_of(timer, struct lookup, timer), "the time ran out");
}

static void lookup_free(struct lookup *lookup)
{
	stop(lookup, NULL);
	if (lookup->ah)
		calls(lookup->ep)->free_address(lookup->ah);
	notice_free(lookup->ep->object.device, lookup->notice);
	list_remove(&lookup->siblings);
	free(lookup);
}

static DAT_RETURN ensure_open(struct ep *ep, enum stimulus stimulus)
{
	if (!ep->link)
		return connection_open(ep, stimulus);
	return ep->state == DAT_EP_STATE_CONNECTED ? DAT_SUCCESS : bad_state(EP_DISCPENDING);
}

static DAT_RETURN lookup_new(struct ep *ep, enum stimulus stimulus, struct lookup **result)
{
	struct lookup *lookup = calloc(1, sizeof(*lookup));
	struct notice *notice = notice_new(ep->object.device);
	DAT_RETURN ret = lookup && notice ? ensure_open(ep, stimulus) : out_of(MEMORY);

	if (ret) {
		notice_free(ep->object.device, notice);
		free(lookup);
		return ret;
	}
	list_append(&ep->connection->lookups, &lookup->siblings);
	lookup->ep = ep;
	lookup->timer.expired = expired;
	lookup->notice = notice;
	*result = lookup;
	return DAT_SUCCESS;
}

DAT_RETURN datagram_connect(struct ep *ep, const union address *peer, uint64_t timeout,
			    const struct private_data *data)
{
	struct lookup *lookup;
	DAT_RETURN ret = lookup_new(ep, ON_CONNECT, &lookup);

	if (ret)
		return ret;
	lookup->peer = *peer;
	ret = calls(ep)->lookup(ep->link, lookup, peer, data, &lookup->transport);
	if (ret) {
		lookup_free(lookup);
		return ret;
	}
	ep->object.ia->counters[DCNT_IA_CM_AH_REQ_TX]++;
	/* It may have failed already. */
	if (!lookup->notice || timeout != NEVER)
		loop_arm(ep->object.device->loop, &lookup->timer,
			 time_now() + (lookup->notice ? timeout : 0));
	return DAT_SUCCESS;
}

DAT_RETURN datagram_accept(struct ep *ep, struct transport_request *request,
			   const struct private_data *request_data, const struct private_data *data)
{
	DAT_IB_ADDR_HANDLE peer;
	struct lookup *lookup;
	DAT_RETURN ret = lookup_new(ep, ON_ACCEPT, &lookup);

	if (ret)
		return ret;
	ret = calls(ep)->answer(ep->link, request, data, &peer);
	if (ret)
		lookup_free(lookup);
	else
		announce_address(lookup, DAT_IB_UD_PASSIVE_REMOTE_AH, &peer, request_data);
	return ret;
}

void datagram_close(struct ep *ep)
{
	list_each(node, &ep->connection->lookups)
		stop(container_of(node, struct lookup, siblings), "the endpoint was closed");
}

void datagram_free_peers(struct ep *ep)
{
	list_each(node, &ep->connection->lookups)
		lookup_free(container_of(node, struct lookup, siblings));
}

/* Searches from the newest: consumers free what they do not need as its event arrives. */
static struct lookup *find(const struct ep *ep, const struct ibv_ah *ah, const void *record)
{
	const struct list *head = ep->connection ? &ep->connection->lookups : NULL;

	for (struct list *node = head ? head->prev : NULL; node != head; node = node->prev) {
		struct lookup *lookup = container_of(node, struct lookup, siblings);

		if (ah ? lookup->ah == ah : lookup == record && !lookup->record_freed)
			return lookup;
	}
	return NULL;
}

DAT_RETURN datagram_free_address(struct ep *ep, const DAT_IB_ADDR_HANDLE *address)
{
	struct lookup *lookup = address ? find(ep, address->ah, NULL) : NULL;

	if (!lookup)
		return bad_argument(3);
	calls(ep)->free_address(lookup->ah);
	lookup->ah = NULL;
	if (lookup->record_freed)
		lookup_free(lookup);
	return DAT_SUCCESS;
}

DAT_RETURN datagram_free_record(struct ep *ep, const void *record)
{
	struct lookup *lookup = find(ep, NULL, record);

	if (!lookup)
		return bad_argument(3);
	lookup->record_freed = true;
	if (!lookup->ah)
		lookup_free(lookup);
	return DAT_SUCCESS;
}
