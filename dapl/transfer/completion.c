/* Finishing posted work, exactly once. */
#include "dapl/transfer/completion.h"
#include "dapl/memory/rmr.h"
#include "dapl/transfer/ep_state.h"
#include "dapl/transfer/srq.h"
#include "dapl/transfer/watermark.h"

static const char *const status_words[] = {
	[DAT_DTO_ERR_LOCAL_LENGTH] = "a message was too long for its buffer",
	[DAT_DTO_ERR_LOCAL_EP] = "the device refused an operation",
	[DAT_DTO_ERR_LOCAL_PROTECTION] = "an operation named local memory that is not registered",
	[DAT_DTO_ERR_BAD_RESPONSE] = "the peer sent a bad response",
	[DAT_DTO_ERR_REMOTE_ACCESS] = "the peer refused access to its memory",
	[DAT_DTO_ERR_REMOTE_RESPONDER] = "the peer could not carry out an operation",
	[DAT_DTO_ERR_TRANSPORT] = "the peer stopped answering",
	[DAT_DTO_ERR_RECEIVER_NOT_READY] = "the peer posted no receive in time",
	[DAT_DTO_ERR_PARTIAL_PACKET] = "a message was cut short",
	[DAT_RMR_OPERATION_FAILED] = "a bind did not succeed",
	[DAT_DTO_ERR_LOCAL_MM_ERROR] = "a memory key could not be changed",
};

static const uint8_t arrival_operations[ARRIVALS] = {
	[ARRIVAL_SEND] = DAT_DTO_RECEIVE,
	[ARRIVAL_SEND_INVALIDATE] = DAT_DTO_RECEIVE_WITH_INVALIDATE,
	[ARRIVAL_SEND_IMMEDIATE] = DAT_IB_DTO_RECV_MSG_IMMED,
	[ARRIVAL_WRITE_IMMEDIATE] = DAT_IB_DTO_RECV_IMMED,
};

static bool is_ours(const struct wqe *wqe)
{
	return wqe->flags & WQE_INTERNAL;
}

static void push_completion(struct evd *evd, struct wqe *wqe, bool quiet)
{
	evd_push(evd, wqe, !quiet || evd_counts_quiet_events(evd));
}

static void finish_request(struct ep *ep, struct wqe *wqe, DAT_DTO_COMPLETION_STATUS status)
{
	bool succeeded = status == DAT_DTO_SUCCESS;
	/* As on OFA, the flag is ignored on an endpoint that was not set up for it. */
	bool quiet = wqe->flags & ep->attr.request_completion_flags & WQE_NO_NOTIFY;

	if (wqe == &ep->connection->drain_wr) {
		ep->connection->drain_posted = false;
		return;
	}
	ep_record(ep)->requests_done += wqe_is_transfer(wqe);
	wqe->status = (uint8_t)status;
	wqe->flags |= WQE_DETAILED;
	if (!(wqe->flags & WQE_BINDS) && !succeeded)
		wqe->length = 0;
	if ((wqe->flags & WQE_BINDS) && succeeded)
		rmr_confirm_bind((struct rmr *)wqe->rmr);
	if (is_ours(wqe) || (succeeded && (wqe->flags & WQE_SUPPRESSED)))
		wqe_release(wqe);
	else if (!succeeded && ep->qp && ep->connection->closing)
		fifo_push(&ep->connection->flushed_requests, wqe);
	else
		push_completion(ep->sq.evd, wqe, succeeded && quiet);
}

static void fail_receive(struct ep *ep, struct wqe *wqe, DAT_DTO_COMPLETION_STATUS status)
{
	wqe->status = (uint8_t)status;
	wqe->flags |= WQE_DETAILED;
	wqe->length = wqe->data = 0;
	ep_record(ep)->other_receives_done++;
	/* It must not overtake what waits for ESTABLISHED, nor show before a close has its event.
	 */
	if (ep->qp && (ep->connection->closing || ep->connection->held_receives.first))
		fifo_push(&ep->connection->held_receives, wqe);
	else
		evd_push(ep->rq.evd, wqe, true);
}

static void finish_receive(struct ep *ep, const struct completion *completion)
{
	struct wqe *wqe = completion->wqe;
	bool solicited_only = ep->attr.recv_completion_flags & DAT_COMPLETION_SOLICITED_WAIT_FLAG;
	bool quiet = (wqe->flags & WQE_NO_NOTIFY) || (solicited_only && completion->unsolicited);

	wqe->operation =
		ep_is_datagram(ep) ? DAT_IB_DTO_RECV_UD : arrival_operations[completion->arrival];
	wqe->flags |= WQE_DETAILED;
	wqe->length = completion->length;
	wqe->data = completion->arrival == ARRIVAL_SEND ? 0 : completion->data;
	ep_record(ep)->other_receives_done++;
	counter_add(&ep_record(ep)->arrived[completion->arrival], completion->length);
	if (completion->arrival == ARRIVAL_SEND_INVALIDATE)
		rmr_invalidate(&ep->connection->rmrs, completion->data);
	if (state_is_attempting(ep->state))
		fifo_push(&ep->connection->held_receives, wqe);
	else
		push_completion(ep->rq.evd, wqe, quiet);
}

void wq_flush(struct work_queue *queue, DAT_DTO_COMPLETION_STATUS status)
{
	struct ep *ep = (struct ep *)queue->owner;

	while (queue->pending.first)
		(queue->receives ? fail_receive : finish_request)(ep, fifo_pop(&queue->pending),
								  status);
}

/* A WQE with no CQE of its own is an unsignalled success, or a flush that the device lost. */
static void finish_earlier(struct ep *ep, struct work_queue *queue,
			   const struct completion *completion)
{
	while (queue->pending.first && queue->pending.first != completion->wqe) {
		struct wqe *wqe = fifo_pop(&queue->pending);
		bool unsignalled = wqe->flags & (WQE_SUPPRESSED | WQE_INTERNAL);

		if (queue->receives)
			fail_receive(ep, wqe, DAT_DTO_ERR_FLUSHED);
		else if (unsignalled || completion->status == DAT_DTO_SUCCESS)
			finish_request(ep, wqe, DAT_DTO_SUCCESS);
		else
			finish_request(ep, wqe, DAT_DTO_ERR_FLUSHED);
	}
	fifo_remove(&queue->pending, completion->wqe);
}

static bool is_pending(const struct work_queue *queue, const struct wqe *wqe)
{
	const struct wqe *pending = queue->pending.first;

	while (pending && pending != wqe)
		pending = pending->next;
	return pending;
}

static OUT_OF_LINE void complete_slow(const struct completion *completion)
{
	struct wqe *wqe = completion->wqe;
	struct work_queue *queue = wqe->queue;
	bool shared = completion->srq_user;
	struct ep *ep = shared ? completion->srq_user : (struct ep *)queue->owner;

	if (shared)
		srq_note_taken((struct srq *)queue->owner, wqe, &ep->rq);
	else if (ep->qp && is_pending(queue, wqe))
		finish_earlier(ep, queue, completion);
	else
		return; /* from an opening that is being undone, or reported twice */

	if (!queue->receives) {
		finish_request(ep, wqe, completion->status);
		connection_note_request_done(ep);
	} else if (completion->status == DAT_DTO_SUCCESS) {
		finish_receive(ep, completion);
	} else {
		fail_receive(ep, wqe, completion->status);
	}

	if (completion->status == DAT_DTO_ERR_FLUSHED)
		connection_note_flush(ep);
	else if (completion->status != DAT_DTO_SUCCESS)
		core_qp_ended(ep, CM_FAILURE, status_words[completion->status], NULL);
	else if (shared)
		ep_check_watermarks(ep);
}

bool wqe_complete_fast(struct wqe *wqe, uint32_t length)
{
	struct work_queue *queue = wqe->queue;

	if (unlikely(wqe != queue->pending.first || wqe->flags || !queue->fast_completion))
		return false;
	fifo_pop(&queue->pending);
	if (queue->receives) {
		wqe->length = length;
		counter_add(&ep_record(container_of(queue, struct ep, rq))->sends_arrived, length);
	} else {
		ep_record(container_of(queue, struct ep, sq))->requests_done++;
	}
	return true;
}

OUT_OF_LINE void wqe_complete_slow(struct wqe *wqe, uint32_t length)
{
	complete_slow(&(struct completion){ .wqe = wqe, .length = length });
}

void core_succeeded(struct wqe *wqe, uint32_t length)
{
	if (wqe_complete_fast(wqe, length))
		evd_push(wqe->queue->evd, wqe, true);
	else
		wqe_complete_slow(wqe, length);
}

void core_completed(const struct completion *completion)
{
	if (completion->status == DAT_DTO_SUCCESS && completion->arrival == ARRIVAL_SEND &&
	    completion->wqe->queue->fast_completion)
		core_succeeded(completion->wqe, completion->length);
	else
		complete_slow(completion);
}
