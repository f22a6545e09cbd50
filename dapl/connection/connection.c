/* Driving the state machine: opening a QP, its timer, and the teardown. */
#include "dapl/connection/connection.h"

#include <stdlib.h>

#include "dapl/connection/ep_config.h"
#include "dapl/connection/lookup.h"
#include "dapl/connection/probe.h"
#include "dapl/event/queue.h"
#include "dapl/memory/rmr.h"
#include "dapl/object/ia.h"
#include "dapl/transfer/completion.h"
#include "dapl/transfer/look.h"
#include "dapl/transfer/recv.h"
#include "dapl/transfer/send.h"
#include "dapl/transfer/srq.h"
#include "dapl/transfer/watermark.h"
#include "dat/common/log.h"
#include "dat/common/settings.h"

enum {
	UNSIGNALLED_MAX = 15,
	/* A device is taken to move this much in DAPL_DISCONNECT_TIMEOUT_MS, at the least. */
	DRAIN_BYTES = 64 << 20,
};

static void connection_timer_expired(struct timer *timer);

/* Both connection events are allocated now, so that posting them cannot fail. */
static DAT_RETURN prepare_connection(struct ep *ep)
{
	struct connection *connection = ep->connection;
	struct device *device = ep->object.device;

	if (!connection) {
		connection = calloc(1, sizeof(*connection));
		if (!connection)
			return out_of(MEMORY);
		connection->ep = ep;
		connection->timer.expired = connection_timer_expired;
		connection->drain_wr = (struct wqe){ .queue = &ep->sq };
		fifo_init(&connection->held_receives);
		fifo_init(&connection->flushed_requests);
		connection->rmrs.ep = &ep->object;
		list_init(&connection->rmrs.rmrs);
		list_init(&connection->lookups);
		ep->connection = connection;
	}
	if (!connection->established_event)
		connection->established_event = event_new(device);
	if (!connection->last_event)
		connection->last_event = event_new(device);
	if (!connection->established_event || !connection->last_event)
		return out_of(MEMORY);
	return wq_reserve(&ep->sq, ep->attr.max_request_dtos);
}

static DAT_RETURN start_qp(struct ep *ep, bool active)
{
	struct ep_config config = ep_config_of(ep);
	struct transport_qp *qp = ep->idle_qp;
	DAT_RETURN ret = qp ? DAT_SUCCESS : ep_create_qp(ep, &config, &qp);

	if (ret)
		return ret;
	ret = transport_qp_start(qp, ep, active);
	if (ret) {
		if (qp != ep->idle_qp)
			transport_qp_close(qp);
		return ret;
	}
	ep->idle_qp = NULL;
	ep->qp = qp;
	ep->connection->request_cq = evd_for_cq(&config, config.request_evd)->cq;
	ep->connection->receive_cq = evd_for_cq(&config, config.receive_evd)->cq;
	return DAT_SUCCESS;
}

/* Unsignalled WQEs are freed only by a later CQE, which may take a drain WR. */
static int most_unsignalled(const struct ep *ep)
{
	if (ep->object.device->info.needs_signals || ep_lacks_spare_slot(ep, &ep->attr))
		return 0;
	return MIN((ep->attr.max_request_dtos - 1) / 2, UNSIGNALLED_MAX);
}

DAT_RETURN connection_open(struct ep *ep, enum cm_event cm_event)
{
	struct transition transition = state_after(ep->state, cm_event);
	DAT_RETURN ret;

	if (!transition.allowed)
		return ep_state_error(ep);
	if (!ep->pz || !ep->connect_evd)
		return bad_state(EP_NOTREADY);
	if (ep->srq && !ep->rq.evd)
		return bad_state(EP_EVD_RECV);
	ret = prepare_connection(ep);
	if (!ret)
		ret = start_qp(ep, cm_event == ON_CONNECT);
	if (ret)
		return ret;
	ep->connection->ended = ep->connection->closing = false;
	ep->connection->close_deadline = NEVER;
	ep->connection->connects++;
	ep->unsignalled = 0;
	ep->unsignalled_max = most_unsignalled(ep);
	/* A datagram endpoint has no handshake of its own. */
	ep_enter_state(ep, ep_is_datagram(ep) ? DAT_EP_STATE_CONNECTED : transition.next);
	if (post_early_receives(ep))
		core_qp_ended(ep, CM_FAILURE, "the device refused a receive", NULL);
	return DAT_SUCCESS;
}

void connection_start(struct ep *ep, const union address *peer, DAT_CONN_QUAL remote_qualifier,
		      uint64_t timeout)
{
	struct connection *connection = ep->connection;

	connection->peer = *peer;
	connection->remote_qualifier = remote_qualifier;
	private_data_set(&connection->data, NULL, 0);
	ep_look(ep);
	log_trace("%s: %s %s, qualifier %llu", ep->object.ia->name,
		  ep->state == DAT_EP_STATE_COMPLETION_PENDING ? "accepting" : "connecting to",
		  address_format(&connection->peer).text, (unsigned long long)remote_qualifier);
	countdown_start(&connection->countdown, timeout);
	connection_wake_at(ep, connection->countdown.due);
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
		       address_format(&device->info.address).text,
		       device->port_down ? "down" : "up", state_event_name(event),
		       address_format(&ep->connection->peer).text,
		       (unsigned long long)ep->connection->remote_qualifier, why,
		       stage ? " while " : "", stage ? stage : "");
}

static void post_connection_event(struct ep *ep, struct event **slot, DAT_EVENT_NUMBER number,
				  bool with_data)
{
	struct private_data *data = &ep->connection->data;
	struct event *event = *slot;

	*slot = NULL;
	event->dat.event_number = number;
	event->dat.event_data.connect_event_data = (DAT_CONNECTION_EVENT_DATA){
		.ep_handle = ep,
		.private_data_size = with_data ? data->size : 0,
		.private_data = with_data ? data->bytes : NULL,
	};
	event_post(event, ep->connect_evd, &ep->object);
}

static void release_held_receives(struct ep *ep)
{
	while (ep->connection->held_receives.first)
		evd_push(ep->rq.evd, fifo_pop(&ep->connection->held_receives), true);
}

static void report_established(struct ep *ep, const struct private_data *data)
{
	struct connection *connection = ep->connection;

	if (!connection->established)
		return;
	connection->established = false;
	if (data) {
		connection->data = *data;
		connection->local_qualifier = transport_qp_progress(ep->qp).local_qualifier;
	}
	connection_advance(ep, ON_ESTABLISHED);
	ep->object.ia->counters[data ? DCNT_IA_CM_ACTIVE_EST : DCNT_IA_CM_PASSIVE_EST]++;
	log_event(ep, DAT_CONNECTION_EVENT_ESTABLISHED, data ? "connected" : "accepted", NULL);
	post_connection_event(ep, &connection->established_event, DAT_CONNECTION_EVENT_ESTABLISHED,
			      data);
	release_held_receives(ep);
	probe_start(ep);
	connection_wake_at(ep, MIN(probe_due(ep), connection->close_deadline));
	ep_check_watermarks(ep);
}

/* The connection EVD may be in another group, so the data path leaves the event to the timer. */
void core_qp_established(struct ep *ep, const struct private_data *data)
{
	object_enter(&ep->object);
	if (ep->connection->ended || !state_is_attempting(ep->state))
		return;
	ep->connection->established = true;
	if (control_is_held(&ep->object.device->control))
		report_established(ep, data);
	else
		connection_wake_at(ep, time_now());
}

static void close_qp(struct ep *ep)
{
	struct connection *connection = ep->connection;

	/* Whether windows are bound, and whether a drain WR is needed, depend on unpolled CQEs. */
	if (connection->drain_posted || !list_empty(&connection->rmrs.rmrs))
		connection_drain_cqs(ep);
	rmrs_disconnect(&connection->rmrs);
	post_drain_wr_if_unsignalled(ep);
	datagram_close(ep);
	connection->closing = true;
	connection->established = false;
	ep_refresh(ep);
	transport_qp_close(ep->qp);
	ep->qp = NULL;
	loop_disarm(ep->object.device->loop, &connection->timer);
	if (ep->state == DAT_EP_STATE_DISCONNECT_PENDING && ep->sq.evd)
		evd_request_notify(ep->sq.evd, false);
	release_held_receives(ep);
	while (ep->sq.evd && connection->flushed_requests.first)
		evd_push(ep->sq.evd, fifo_pop(&connection->flushed_requests), true);
	wq_flush(&ep->sq, DAT_DTO_ERR_FLUSHED);
	wq_flush(&ep->rq, DAT_DTO_ERR_FLUSHED);
}

static void count_end(uint64_t *ia_counters, DAT_EVENT_NUMBER event)
{
	if (event == DAT_CONNECTION_EVENT_PEER_REJECTED)
		ia_counters[DCNT_IA_CM_USER_REJ_RX]++;
	else if (event == DAT_CONNECTION_EVENT_NON_PEER_REJECTED)
		ia_counters[DCNT_IA_CM_ERR_REFUSED]++;
	else if (event == DAT_CONNECTION_EVENT_TIMED_OUT)
		ia_counters[DCNT_IA_CM_ERR_TIMEOUT]++;
	else if (event != DAT_CONNECTION_EVENT_DISCONNECTED)
		ia_counters[DCNT_IA_CM_ERR]++;
}

/* An end that the transport reported first is the one that counts. */
static void end_connection(struct ep *ep, enum cm_event end, const char *why)
{
	struct connection *connection = ep->connection;
	struct transition transition;

	report_established(ep, NULL);
	connection_record_end(ep, end, why);
	transition = state_after(ep->state, connection->end);
	log_event(ep, transition.event, connection->why,
		  state_is_attempting(ep->state) ? transport_qp_progress(ep->qp).stage : NULL);
	close_qp(ep);
	ep_record(ep)->last_event = transition.event;
	ep_enter_state(ep, transition.next);
	count_end(ep->object.ia->counters, transition.event);
	post_connection_event(ep, &connection->last_event, transition.event,
			      transition.event == DAT_CONNECTION_EVENT_PEER_REJECTED);
	if (connection->end == ON_QUEUE_ERROR)
		ep->object.ia->counters[DCNT_IA_ASYNC_QP_ERROR]++;
	/* With an SRQ this says that the endpoint will take no more buffers, and programs wait for
	 * it. */
	if (ep->srq || connection->end == ON_QUEUE_ERROR)
		async_report(&ep->object, DAT_ASYNC_ERROR_EP_BROKEN, DAT_EP_OTHER_ERROR);
}

/* How many timeouts may pass before a device that is making progress is sure to show it. */
static uint64_t timeouts_to_next_signal(const struct ep *ep)
{
	const struct wqe *wqe = ep->sq.pending.first;
	uint64_t count = 0, bytes = 0;

	if (ep->object.device->info.shows_progress)
		return 1;
	for (bool signalled = false; wqe && !signalled; wqe = wqe->next) {
		bytes += wqe->flags & WQE_BINDS ? 0 : wqe->length;
		signalled =
			++count > (uint64_t)ep->unsignalled_max || !(wqe->flags & WQE_SUPPRESSED);
	}
	return count + bytes / DRAIN_BYTES;
}

static void restart_drain_countdown(struct ep *ep)
{
	uint64_t timeout = (uint64_t)setting(SETTING_DISCONNECT_TIMEOUT_MS) * MILLISECOND;

	ep->connection->request_done = false;
	ep->connection->drain_position = transport_qp_progress(ep->qp).position;
	countdown_start(&ep->connection->countdown, timeout * timeouts_to_next_signal(ep));
}

static void keep_draining(struct ep *ep)
{
	struct connection *connection = ep->connection;

	if (!core_has_requests(ep)) {
		end_connection(ep, ON_ABRUPT_CLOSE, "closed here");
		return;
	}
	if (connection->request_done ||
	    connection->drain_position != transport_qp_progress(ep->qp).position)
		restart_drain_countdown(ep);
	if (countdown_expired(&connection->countdown)) {
		end_connection(ep, ON_DISCONNECTED,
			       "the peer took nothing for DAPL_DISCONNECT_TIMEOUT_MS");
		return;
	}
	connection_wake_at(ep, MIN(connection->countdown.due, connection->close_deadline));
	post_drain_wr_if_unsignalled(ep);
}

static void connection_timer_expired(struct timer *timer)
{
	struct connection *connection = container_of(timer, struct connection, timer);
	struct ep *ep = connection->ep;
	bool draining = ep->state == DAT_EP_STATE_DISCONNECT_PENDING;

	object_enter(&ep->object);
	if (connection->ended) {
		end_connection(ep, connection->end, connection->why);
	} else if (connection->established) {
		report_established(ep, NULL);
	} else if (time_now() >= connection->close_deadline) {
		if (ep->object.device->port_down && !draining)
			end_connection(ep, ON_FAILURE, "the local port is down");
		else
			end_connection(ep, ON_DISCONNECTED, "the device flushed its work");
	} else if (draining) {
		ep_look(ep);
		keep_draining(ep);
	} else if (ep->state == DAT_EP_STATE_CONNECTED) {
		connection_wake_at(ep, MIN(probe_due(ep), connection->close_deadline));
		probe_if_idle(ep);
	} else if (!countdown_expired(&connection->countdown)) {
		connection_wake_at(ep, MIN(connection->countdown.due, connection->close_deadline));
	} else {
		end_connection(ep,
			       transport_qp_progress(ep->qp).peer_reached ? ON_TIMED_OUT
									  : ON_UNREACHABLE,
			       "the time ran out");
	}
}

static void start_draining(struct ep *ep)
{
	connection_advance(ep, ON_GRACEFUL_CLOSE);
	restart_drain_countdown(ep);
	if (ep->sq.evd)
		evd_request_notify(ep->sq.evd, true);
	if (ep->connection->ended)
		end_connection(ep, ON_ABRUPT_CLOSE, NULL);
	else
		keep_draining(ep);
}

DAT_RETURN ep_disconnect(DAT_EP_HANDLE handle, DAT_CLOSE_FLAGS flags)
{
	struct ep *ep LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_EP);
	struct transition transition;

	if (!ep)
		return bad_handle(EP);
	if (flags != DAT_CLOSE_ABRUPT_FLAG && flags != DAT_CLOSE_GRACEFUL_FLAG)
		return bad_argument(2);
	if (ep->qp)
		report_established(ep, NULL);
	transition = state_after(ep->state, flags ? ON_GRACEFUL_CLOSE : ON_ABRUPT_CLOSE);
	if (!transition.allowed)
		return ep_state_error(ep);
	ep->connection->disconnects++;
	if (transition.event)
		end_connection(ep, ON_ABRUPT_CLOSE, "closed here");
	else if (transition.next != ep->state)
		start_draining(ep);
	return DAT_SUCCESS;
}

void connection_destroy(struct ep *ep)
{
	struct connection *connection = ep->connection;

	if (!connection)
		return;
	if (ep->qp) {
		connection_record_end(ep, ON_ABRUPT_CLOSE, NULL);
		close_qp(ep);
	}
	datagram_free_peers(ep);
	event_free(ep->object.device, connection->established_event);
	event_free(ep->object.device, connection->last_event);
	free(connection);
	ep->connection = NULL;
}
