/* Driving the state machine: opening a link, its timer, and the teardown. */
#include "dapl/connection.h"

#include <stdlib.h>

#include "dapl/datagram.h"
#include "dapl/ia.h"
#include "dapl/memory.h"
#include "dapl/notice.h"
#include "dapl/post.h"
#include "dapl/srq.h"
#include "dat/common/log.h"
#include "dat/common/settings.h"

/* A flush says that the link is dead but not why. This long is allowed for the reason to come. */
#define REASON_WAIT SECOND

static void tick(struct timer *timer);

static void wake_at(struct ep *ep, uint64_t deadline)
{
	loop_arm(ep->object.device->loop, &ep->connection->timer, deadline);
}

static void enter(struct ep *ep, DAT_EP_STATE state)
{
	ep->state = state;
	ep_refresh(ep);
}

DAT_RETURN connection_advance(struct ep *ep, enum stimulus stimulus)
{
	struct transition transition = state_after(ep->state, stimulus);

	if (!transition.allowed)
		return ep_state_error(ep);
	enter(ep, transition.next);
	return DAT_SUCCESS;
}

/* With its two events in hand, an attempt cannot lose its outcome for want of memory. */
static DAT_RETURN prepare(struct ep *ep)
{
	struct connection *connection = ep->connection;
	struct device *device = ep->object.device;

	if (!connection) {
		connection = calloc(1, sizeof(*connection));
		if (!connection)
			return out_of(MEMORY);
		connection->ep = ep;
		connection->timer.expired = tick;
		connection->marker = (struct work){ .queue = &ep->requests };
		fifo_init(&connection->held);
		list_init(&connection->rmrs);
		list_init(&connection->lookups);
		ep->connection = connection;
	}
	if (!connection->established_notice)
		connection->established_notice = notice_new(device);
	if (!connection->last_notice)
		connection->last_notice = notice_new(device);
	if (!connection->established_notice || !connection->last_notice)
		return out_of(MEMORY);
	return queue_reserve(&ep->requests, ep->attr.max_request_dtos);
}

static DAT_RETURN create_link(struct ep *ep, bool active)
{
	/* A queue with no EVD takes no work from the consumer, but a device still wants a CQ. */
	struct evd *request_evd = ep->requests.evd ? ep->requests.evd : ep->connect_evd;
	struct evd *receive_evd = ep->receives.evd ? ep->receives.evd : ep->connect_evd;
	DAT_RETURN ret = evd_open_cq(request_evd);
	struct link_shape shape;

	if (!ret)
		ret = evd_open_cq(receive_evd);
	if (ret)
		return ret;
	shape = (struct link_shape){
		.pd = ep->pz->pd,
		.request_cq = request_evd->cq,
		.receive_cq = receive_evd->cq,
		.srq = ep->srq ? ep->srq->transport : NULL,
		.request_depth = ep->attr.max_request_dtos + 1, /* for the marker */
		.receive_depth = ep->srq ? 0 : ep->attr.max_recv_dtos,
		.request_segments = ep->requests.segments,
		.receive_segments = ep->srq ? 0 : ep->receives.segments,
		.reads_in = ep->attr.max_rdma_read_in,
		.reads_out = ep->attr.max_rdma_read_out,
		.active = active,
		.datagram = ep_is_datagram(ep),
	};
	ep->connection->request_cq = shape.request_cq;
	ep->connection->receive_cq = shape.receive_cq;
	return transport_link_create(ep, &shape, &ep->link);
}

DAT_RETURN connection_open(struct ep *ep, enum stimulus stimulus)
{
	struct transition transition = state_after(ep->state, stimulus);
	DAT_RETURN ret;

	if (!transition.allowed)
		return ep_state_error(ep);
	if (!ep->pz || !ep->connect_evd)
		return bad_state(EP_NOTREADY);
	if (ep->srq && !ep->receives.evd)
		return bad_state(EP_EVD_RECV);
	ret = prepare(ep);
	if (!ret)
		ret = create_link(ep, stimulus == ON_CONNECT);
	if (ret)
		return ret;
	ep->connection->ended = false;
	ep->connection->close_deadline = NEVER;
	ep->connection->connects++;
	ep->unsignalled = 0;
	/* Every half queue, so that the slots of suppressed requests come back in time. */
	ep->unsignalled_max =
		ep->object.device->info.needs_signals ? 0 : (ep->attr.max_request_dtos - 1) / 2;
	/* A datagram endpoint has no handshake of its own. */
	enter(ep, ep_is_datagram(ep) ? DAT_EP_STATE_CONNECTED : transition.next);
	if (post_early_receives(ep))
		core_link_ended(ep, LINK_FAILURE, "the device refused a receive", NULL);
	return DAT_SUCCESS;
}

void connection_start(struct ep *ep, const union address *peer, DAT_CONN_QUAL remote_qualifier,
		      uint64_t timeout)
{
	struct connection *connection = ep->connection;

	connection->peer = *peer;
	address_set_port(&connection->peer, 0);
	connection->remote_qualifier = remote_qualifier;
	private_data_set(&connection->data, NULL, 0);
	log_trace("%s: %s %s, qualifier %llu", ep->object.ia->name,
		  ep->state == DAT_EP_STATE_COMPLETION_PENDING ? "accepting" : "connecting to",
		  address_format(&connection->peer).text, (unsigned long long)remote_qualifier);
	if (!connection->ended && timeout != NEVER)
		wake_at(ep, time_now() + timeout);
}

static void log_event(const struct ep *ep, DAT_EVENT_NUMBER event, const char *why,
		      const char *stage)
{
	bool expected = event == DAT_CONNECTION_EVENT_ESTABLISHED ||
			event == DAT_CONNECTION_EVENT_DISCONNECTED ||
			event == DAT_CONNECTION_EVENT_PEER_REJECTED;
	const struct device *device = ep->object.device;

	log_if_enabled(expected ? LOG_CLASS_TRACE : LOG_CLASS_WARNING,
		       "%s (%s, port %s): %s, peer %s, qualifier %llu: %s%s%s", ep->object.ia->name,
		       address_format(&device->address).text, device->port_down ? "down" : "up",
		       state_event_name(event), address_format(&ep->connection->peer).text,
		       (unsigned long long)ep->connection->remote_qualifier, why,
		       stage ? " while " : "", stage ? stage : "");
}

static void announce(struct ep *ep, struct notice **slot, DAT_EVENT_NUMBER event, bool with_data)
{
	struct private_data *data = &ep->connection->data;
	struct notice *notice = *slot;

	*slot = NULL;
	notice->event.event_number = event;
	notice->event.event_data.connect_event_data = (DAT_CONNECTION_EVENT_DATA){
		.ep_handle = ep,
		.private_data_size = with_data ? data->size : 0,
		.private_data = with_data ? data->bytes : NULL,
	};
	notice_post(notice, ep->connect_evd, &ep->object);
}

static void release_held(struct ep *ep)
{
	while (ep->connection->held.first)
		evd_push(ep->receives.evd, fifo_pop(&ep->connection->held), true);
}

/* Every connection is probed at the same instants, so that the thread wakes once for all. */
static uint64_t next_probe(const struct ep *ep)
{
	uint64_t period = (uint64_t)setting(SETTING_PEER_TIMEOUT_MS) * MILLISECOND / 2;

	return ep->object.device->info.needs_probes ? (time_now() / period + 1) * period : NEVER;
}

void core_link_established(struct ep *ep, const struct private_data *data)
{
	struct connection *connection = ep->connection;

	if (connection->ended || connection_advance(ep, ON_ESTABLISHED))
		return;
	if (data) {
		connection->data = *data;
		connection->local_qualifier = transport_link_progress(ep->link).local_port;
	}
	ep->object.ia->counters[data ? DCNT_IA_CM_ACTIVE_EST : DCNT_IA_CM_PASSIVE_EST]++;
	log_event(ep, DAT_CONNECTION_EVENT_ESTABLISHED, data ? "connected" : "accepted", NULL);
	announce(ep, &connection->established_notice, DAT_CONNECTION_EVENT_ESTABLISHED, data);
	release_held(ep);
	wake_at(ep, MIN(next_probe(ep), connection->close_deadline));
	ep_check_watermarks(ep);
}

static void record_end(struct ep *ep, enum stimulus end, const char *why)
{
	if (ep->connection->ended)
		return;
	ep->connection->ended = true;
	ep->connection->end = end;
	ep->connection->why = why;
}

/* The teardown calls the transport, which may be deep in its own work: the timer does it. */
void core_link_ended(struct ep *ep, enum link_end end, const char *why,
		     const struct private_data *data)
{
	if (!ep->link || ep->connection->ended)
		return;
	record_end(ep, (enum stimulus)end, why);
	if (data && ep->state == DAT_EP_STATE_ACTIVE_CONNECTION_PENDING)
		ep->connection->data = *data;
	wake_at(ep, time_now());
}

void connection_collect(struct ep *ep)
{
	if (!ep->link)
		return;
	transport_drain(ep->connection->request_cq);
	if (ep->connection->receive_cq != ep->connection->request_cq)
		transport_drain(ep->connection->receive_cq);
}

static void close_link(struct ep *ep)
{
	struct connection *connection = ep->connection;

	/* Both of the next steps depend on what has really completed. */
	if (connection->marker_posted || !list_empty(&connection->rmrs))
		connection_collect(ep);
	rmrs_disconnect(&connection->rmrs);
	post_marker_if_unsignalled(ep);
	datagram_close(ep);
	transport_link_close(ep->link);
	ep->link = NULL;
	loop_disarm(ep->object.device->loop, &connection->timer);
	if (ep->state == DAT_EP_STATE_DISCONNECT_PENDING && ep->requests.evd)
		evd_attend(ep->requests.evd, false);
	release_held(ep);
	queue_flush(&ep->requests, DAT_DTO_ERR_FLUSHED);
	queue_flush(&ep->receives, DAT_DTO_ERR_FLUSHED);
}

/* An end that the transport reported first is the one that counts. */
static void finish(struct ep *ep, enum stimulus end, const char *why)
{
	struct connection *connection = ep->connection;
	bool attempting = state_is_attempting(ep->state);
	struct transition transition;

	record_end(ep, end, why);
	transition = state_after(ep->state, connection->end);
	log_event(ep, transition.event, connection->why,
		  attempting ? transport_link_progress(ep->link).stage : NULL);
	close_link(ep);
	enter(ep, transition.next);
	counters_note_end(ep->object.ia->counters, transition.event);
	announce(ep, &connection->last_notice, transition.event,
		 transition.event == DAT_CONNECTION_EVENT_PEER_REJECTED);
	if (connection->end == ON_QUEUE_ERROR)
		ep->object.ia->counters[DCNT_IA_ASYNC_QP_ERROR]++;
	/* With an SRQ this says that the endpoint will take no more buffers, and programs wait for
	 * it. */
	if (ep->srq || connection->end == ON_QUEUE_ERROR)
		async_report(&ep->object, DAT_ASYNC_ERROR_EP_BROKEN, DAT_EP_OTHER_ERROR);
}

static void keep_draining(struct ep *ep)
{
	if (!consumer_requests_pending(ep)) {
		/* Nothing is left to be graceful about. */
		finish(ep, ON_ABRUPT_CLOSE, "closed here");
		return;
	}
	wake_at(ep, ep->connection->close_deadline);
	post_marker_if_unsignalled(ep);
}

static void tick(struct timer *timer)
{
	struct connection *connection = container_of(timer, struct connection, timer);
	struct ep *ep = connection->ep;
	bool draining = ep->state == DAT_EP_STATE_DISCONNECT_PENDING;

	if (connection->ended) {
		finish(ep, connection->end, connection->why);
	} else if (time_now() >= connection->close_deadline) {
		if (draining)
			finish(ep, ON_DISCONNECTED, "closed with requests unfinished");
		else if (ep->object.device->port_down)
			finish(ep, ON_FAILURE, "the local port is down");
		else
			finish(ep, ON_DISCONNECTED, "the device flushed its work");
	} else if (draining) {
		keep_draining(ep);
	} else if (ep->state == DAT_EP_STATE_CONNECTED) {
		wake_at(ep, MIN(next_probe(ep), connection->close_deadline));
		post_marker(ep);
	} else {
		finish(ep,
		       transport_link_progress(ep->link).peer_reached ? ON_TIMED_OUT
								      : ON_UNREACHABLE,
		       "the time ran out");
	}
}

void connection_note_request_done(struct ep *ep)
{
	/* Either it is drained, or the requests behind a marker need another. */
	if (ep->state == DAT_EP_STATE_DISCONNECT_PENDING &&
	    (!consumer_requests_pending(ep) || (ep->unsignalled && !ep->connection->marker_posted)))
		wake_at(ep, time_now());
}

void connection_note_flush(struct ep *ep)
{
	struct connection *connection = ep->connection;

	if (connection->ended || connection->close_deadline != NEVER)
		return;
	connection->close_deadline = time_now() + REASON_WAIT;
	wake_at(ep, connection->close_deadline);
}

static void start_draining(struct ep *ep)
{
	uint64_t limit = (uint64_t)setting(SETTING_DISCONNECT_TIMEOUT_MS) * MILLISECOND;

	connection_advance(ep, ON_GRACEFUL_CLOSE);
	ep->connection->close_deadline = MIN(ep->connection->close_deadline, time_now() + limit);
	if (ep->requests.evd)
		evd_attend(ep->requests.evd, true);
	if (ep->connection->ended)
		finish(ep, ON_ABRUPT_CLOSE, NULL);
	else
		keep_draining(ep);
}

DAT_RETURN ep_disconnect(DAT_EP_HANDLE handle, DAT_CLOSE_FLAGS flags)
{
	struct ep *ep HELD = hold(handle, DAT_HANDLE_TYPE_EP);
	struct transition transition;

	if (!ep)
		return bad_handle(EP);
	if (flags != DAT_CLOSE_ABRUPT_FLAG && flags != DAT_CLOSE_GRACEFUL_FLAG)
		return bad_argument(2);
	transition = state_after(ep->state, flags ? ON_GRACEFUL_CLOSE : ON_ABRUPT_CLOSE);
	if (!transition.allowed)
		return ep_state_error(ep);
	ep->connection->disconnects++;
	if (transition.event)
		finish(ep, ON_ABRUPT_CLOSE, "closed here");
	else if (transition.next != ep->state)
		start_draining(ep);
	return DAT_SUCCESS;
}

void connection_destroy(struct ep *ep)
{
	struct connection *connection = ep->connection;

	if (!connection)
		return;
	if (ep->link) {
		record_end(ep, ON_ABRUPT_CLOSE, NULL);
		close_link(ep);
	}
	datagram_free_peers(ep);
	notice_free(ep->object.device, connection->established_notice);
	notice_free(ep->object.device, connection->last_notice);
	free(connection);
	ep->connection = NULL;
}
