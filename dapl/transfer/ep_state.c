/* Recording what happens to an endpoint. Acting on it is left to the connection's timer. */
#include "dapl/transfer/ep_state.h"

#include "dapl/transfer/look.h"

/* A flush says that the QP is dead but not why. This long is allowed for the reason to come. */
#define REASON_WAIT SECOND

static int below_watermark(int slots, DAT_COUNT watermark)
{
	return watermark == DAT_WATERMARK_INFINITE ? slots : MIN(slots, watermark);
}

void ep_refresh(struct ep *ep)
{
	bool plain = ep_has_open_qp(ep) && !ep_is_datagram(ep);
	bool connected = plain && ep->state == DAT_EP_STATE_CONNECTED;
	int receives = plain && ep->rq.evd && !ep->srq ? ep->attr.max_recv_dtos : 0;

	ep->sq.fast_depth = connected && ep->sq.evd ? ep->attr.max_request_dtos : 0;
	ep->rq.fast_depth = below_watermark(below_watermark(receives, ep->attr.srq_soft_hw),
					    ep->hard_watermark);
	ep->sq.fast_completion = connected;
	ep->rq.fast_completion =
		connected && !(ep->attr.recv_completion_flags & DAT_COMPLETION_SOLICITED_WAIT_FLAG);
}

DAT_RETURN ep_state_error(const struct ep *ep)
{
	return state_refusal(ep->state);
}

void connection_wake_at(struct ep *ep, uint64_t deadline)
{
	struct connection *connection = ep->connection;
	bool due = connection->established || connection->ended;

	loop_arm(ep->object.device->loop, &connection->timer, due ? 0 : deadline);
}

void ep_enter_state(struct ep *ep, DAT_EP_STATE state)
{
	object_enter(&ep->object);
	ep->state = state;
	ep_refresh(ep);
	ep_look(ep);
}

DAT_RETURN connection_advance(struct ep *ep, enum cm_event cm_event)
{
	struct transition transition = state_after(ep->state, cm_event);

	if (!transition.allowed)
		return ep_state_error(ep);
	ep_enter_state(ep, transition.next);
	return DAT_SUCCESS;
}

void connection_record_end(struct ep *ep, enum cm_event end, const char *why)
{
	if (ep->connection->ended)
		return;
	ep->connection->ended = true;
	ep->connection->end = end;
	ep->connection->why = why;
}

/* The teardown calls the transport, which may be deep in its own work: the timer does it. */
void core_qp_ended(struct ep *ep, enum cm_status end, const char *why,
		   const struct private_data *data)
{
	object_enter(&ep->object);
	if (!ep->qp || ep->connection->ended)
		return;
	connection_record_end(ep, (enum cm_event)end, why);
	if (data && ep->state == DAT_EP_STATE_ACTIVE_CONNECTION_PENDING)
		ep->connection->data = *data;
	connection_wake_at(ep, time_now());
}

void connection_drain_cqs(struct ep *ep)
{
	object_enter(&ep->object);
	if (!ep->qp)
		return;
	transport_drain(ep->connection->request_cq);
	if (ep->connection->receive_cq != ep->connection->request_cq)
		transport_drain(ep->connection->receive_cq);
}

bool core_has_requests(const struct ep *ep)
{
	const struct wqe *wqe = ep->sq.pending.first;

	while (wqe && (wqe->flags & WQE_INTERNAL))
		wqe = wqe->next;
	return wqe;
}

bool core_has_unsignalled(const struct ep *ep)
{
	const struct wqe *wqe = ep->sq.pending.first;

	while (wqe && !(wqe->flags & WQE_SUPPRESSED))
		wqe = wqe->next;
	return wqe;
}

void connection_note_request_done(struct ep *ep)
{
	ep->connection->request_done = true;
	/* Either it is drained, or the requests behind a drain WR need another. */
	if (ep->state == DAT_EP_STATE_DISCONNECT_PENDING &&
	    (!core_has_requests(ep) || (ep->unsignalled && !ep->connection->drain_posted)))
		connection_wake_at(ep, time_now());
}

void connection_note_flush(struct ep *ep)
{
	struct connection *connection = ep->connection;

	if (connection->ended || connection->close_deadline != NEVER)
		return;
	connection->close_deadline = time_now() + REASON_WAIT;
	connection_wake_at(ep, connection->close_deadline);
}
