/* Finishing posted work, exactly once. */
#include "dapl/connection.h"
#include "dapl/post.h"
#include "dapl/srq.h"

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

static bool is_ours(const struct work *work)
{
	return work->flags & WORK_INTERNAL;
}

static void finish_request(struct ep *ep, struct work *work, DAT_DTO_COMPLETION_STATUS status)
{
	bool succeeded = status == DAT_DTO_SUCCESS;

	if (work == &ep->connection->marker) {
		ep->connection->marker_posted = false;
		return;
	}
	work->status = (uint8_t)status;
	work->flags |= WORK_DETAILED;
	if (!(work->flags & WORK_BINDS) && !succeeded)
		work->length = 0;
	if ((work->flags & WORK_BINDS) && succeeded && work->rmr->unconfirmed_binds)
		work->rmr->unconfirmed_binds--;
	if (is_ours(work) || (succeeded && (work->flags & WORK_SUPPRESSED)))
		work_release(work);
	else
		evd_push(ep->requests.evd, work, !succeeded || !(work->flags & WORK_QUIET));
}

static void fail_receive(struct ep *ep, struct work *work, DAT_DTO_COMPLETION_STATUS status)
{
	work->status = (uint8_t)status;
	work->flags |= WORK_DETAILED;
	work->length = work->data = 0;
	/* It must not overtake what is held. */
	if (ep->link && ep->connection->held.first)
		fifo_push(&ep->connection->held, work);
	else
		evd_push(ep->receives.evd, work, true);
}

static void finish_receive(struct ep *ep, const struct completion *completion)
{
	struct work *work = completion->work;
	bool solicited_only = ep->attr.recv_completion_flags & DAT_COMPLETION_SOLICITED_WAIT_FLAG;
	bool quiet = (work->flags & WORK_QUIET) || (solicited_only && completion->unsolicited);

	work->operation =
		ep_is_datagram(ep) ? DAT_IB_DTO_RECV_UD : arrival_operations[completion->arrival];
	work->flags |= WORK_DETAILED;
	work->length = completion->length;
	work->data = completion->arrival == ARRIVAL_SEND ? 0 : completion->data;
	tally_add(&ep->connection->arrived[completion->arrival], completion->length);
	if (completion->arrival == ARRIVAL_SEND_INVALIDATE)
		rmrs_invalidate(&ep->connection->rmrs, completion->data);
	if (state_is_attempting(ep->state))
		fifo_push(&ep->connection->held, work);
	else
		evd_push(ep->receives.evd, work, !quiet);
}

void queue_flush(struct queue *queue, DAT_DTO_COMPLETION_STATUS status)
{
	struct ep *ep = (struct ep *)queue->owner;

	while (queue->pending.first)
		(queue->receives ? fail_receive : finish_request)(ep, fifo_pop(&queue->pending),
								  status);
}

/* Work passed over is an unsignalled request that succeeded, or a flush that was lost. */
static void finish_earlier(struct ep *ep, struct queue *queue, const struct completion *completion)
{
	while (queue->pending.first && queue->pending.first != completion->work) {
		struct work *work = fifo_pop(&queue->pending);
		bool unsignalled = work->flags & (WORK_SUPPRESSED | WORK_INTERNAL);

		if (queue->receives)
			fail_receive(ep, work, DAT_DTO_ERR_FLUSHED);
		else if (unsignalled || completion->status == DAT_DTO_SUCCESS)
			finish_request(ep, work, DAT_DTO_SUCCESS);
		else
			finish_request(ep, work, DAT_DTO_ERR_FLUSHED);
	}
	fifo_remove(&queue->pending, completion->work);
}

static bool is_pending(const struct queue *queue, const struct work *work)
{
	const struct work *pending = queue->pending.first;

	while (pending && pending != work)
		pending = pending->next;
	return pending;
}

static OUT_OF_LINE void complete_with_care(const struct completion *completion)
{
	struct work *work = completion->work;
	struct queue *queue = work->queue;
	bool shared = completion->srq_user;
	struct ep *ep = shared ? completion->srq_user : (struct ep *)queue->owner;

	if (shared)
		srq_note_taken((struct srq *)queue->owner, work, ep);
	else if (is_pending(queue, work))
		finish_earlier(ep, queue, completion);
	else
		return; /* a device that reports something twice */

	if (!queue->receives) {
		finish_request(ep, work, completion->status);
		connection_note_request_done(ep);
	} else if (completion->status == DAT_DTO_SUCCESS) {
		finish_receive(ep, completion);
	} else {
		fail_receive(ep, work, completion->status);
	}

	if (completion->status == DAT_DTO_ERR_FLUSHED)
		connection_note_flush(ep);
	else if (completion->status != DAT_DTO_SUCCESS)
		core_link_ended(ep, LINK_FAILURE, status_words[completion->status], NULL);
	else if (shared)
		ep_check_watermarks(ep);
}

bool work_finish_plainly(struct work *work, uint32_t length)
{
	struct queue *queue = work->queue;

	if (unlikely(work != queue->pending.first || work->flags || !queue->direct))
		return false;
	fifo_pop(&queue->pending);
	if (queue->receives) {
		work->length = length;
		tally_add(&container_of(queue, struct ep, receives)->sends_arrived, length);
	}
	return true;
}

OUT_OF_LINE void work_finish_with_care(struct work *work, uint32_t length)
{
	complete_with_care(&(struct completion){ .work = work, .length = length });
}

void core_succeeded(struct work *work, uint32_t length)
{
	if (work_finish_plainly(work, length))
		evd_push(work->queue->evd, work, true);
	else
		work_finish_with_care(work, length);
}

void core_completed(const struct completion *completion)
{
	if (completion->status == DAT_DTO_SUCCESS && completion->arrival == ARRIVAL_SEND &&
	    completion->work->queue->direct)
		core_succeeded(completion->work, completion->length);
	else
		complete_with_care(completion);
}

bool consumer_requests_pending(const struct ep *ep)
{
	const struct work *work = ep->requests.pending.first;

	while (work && is_ours(work))
		work = work->next;
	return work;
}

bool core_requests_in_doubt(const struct ep *ep)
{
	const struct work *work = ep->requests.pending.first;

	while (work && !(work->flags & WORK_SUPPRESSED))
		work = work->next;
	return work;
}
