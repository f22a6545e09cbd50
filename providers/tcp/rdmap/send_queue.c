/* Posting requests, and completing them in order. */
#include "providers/tcp/rdmap/send_queue.h"

#include "dat/common/log.h"
#include "providers/common/socket.h"
#include "providers/tcp/rdmap/qp.h"

bool sq_init(struct transport_qp *qp, const struct qp_init_attr *init_attr)
{
	return ring_init(&qp->sq, (size_t)init_attr->request_depth,
			 sizeof(struct send_wqe) + buffer_size(init_attr->request_segments)) &&
	       ring_init(&qp->orq, (size_t)init_attr->reads_out + CONFIRMATION_SLOTS,
			 sizeof(struct orq_entry));
}

static void take_operands(struct transport_qp *qp, struct send_wqe *posted,
			  const struct send_wr *request)
{
	switch (request->opcode) {
	case OP_WRITE_IMMEDIATE:
		posted->operand = request->immediate;
		break;
	case OP_FETCH_ADD:
		posted->operand = request->compare_or_add;
		break;
	case OP_COMPARE_SWAP:
		posted->operand = request->swap;
		posted->compare = request->compare_or_add;
		break;
	case OP_BIND:
		window_bind(qp->phase == PHASE_OPEN ? qp : NULL, request->bind);
		break;
	case OP_INVALIDATE:
		window_unbind(request->bind->mw);
		break;
	default:
		break;
	}
}

struct send_wqe *sq_post(struct transport_qp *qp, struct wqe *wqe, const struct send_wr *request)
{
	struct send_wqe *posted = ring_push(&qp->sq);

	*posted = (struct send_wqe){
		.wqe = wqe,
		.opcode = request->opcode,
		.fence = request->fence,
		.solicited = request->solicited,
		.remote_key = request->remote_key,
		.remote_address = request->remote_address,
	};
	buffer_set(request_buffer(posted), request->segments, request->count);
	take_operands(qp, posted, request);
	return posted;
}

static void complete_first(struct transport_qp *qp, DAT_DTO_COMPLETION_STATUS status)
{
	const struct send_wqe *request = ring_pop(&qp->sq);

	qp->tx.window += qp->tx.window && qp->tx.window < UINT32_MAX;
	core_completed(&(struct completion){ .wqe = request->wqe, .status = status });
}

struct send_wqe *sq_next_rd_atomic(const struct transport_qp *qp)
{
	const struct orq_entry *entry = ring_first(&qp->orq);

	return entry->rd_atomic ? ring_at(&qp->sq, entry->through - 1) : NULL;
}

void sq_answered(struct transport_qp *qp)
{
	const struct orq_entry *entry = ring_pop(&qp->orq);

	qp->rd_atomics_done += entry->rd_atomic;
	while (qp->sq.head != entry->through)
		complete_first(qp, DAT_DTO_SUCCESS);
	sq_sent(qp);
}

static bool needs_response(const struct transport_qp *qp, const struct send_wqe *request)
{
	return qp->confirms ? !request_is_local(request) : is_rd_atomic(request);
}

/* Nothing can complete beyond the first response that has yet to come. */
static uint32_t end_before_response(const struct transport_qp *qp, uint32_t otherwise)
{
	const struct orq_entry *entry = ring_first(&qp->orq);

	return ring_count(&qp->orq) ? entry->through : otherwise;
}

void sq_sent(struct transport_qp *qp)
{
	while (qp->sq.head != end_before_response(qp, qp->tx.cursor.request) &&
	       !needs_response(qp, ring_first(&qp->sq)))
		complete_first(qp, DAT_DTO_SUCCESS);
}

void sq_advance(struct transport_qp *qp, const struct cursor *cursor)
{
	if (cursor->sends != qp->tx.cursor.sends)
		qp->tx.bytes_since_send = 0;
	qp->tx.cursor = *cursor;
	qp->orq.tail = cursor->reads;
	while (qp->responses.head != cursor->response)
		ring_pop(&qp->responses);
	sq_sent(qp);
}

RARE void sq_fail(struct transport_qp *qp, uint32_t position, DAT_DTO_COMPLETION_STATUS status)
{
	while (qp->sq.head != position)
		complete_first(qp, DAT_DTO_ERR_FLUSHED);
	complete_first(qp, status);
}

/* The peer has carried out the requests before @position, though reads may lack their data. */
static void succeed_before(struct transport_qp *qp, uint32_t position)
{
	while (qp->sq.head != position && !is_rd_atomic(ring_first(&qp->sq)))
		complete_first(qp, DAT_DTO_SUCCESS);
}

RARE void sq_fail_rd_atomic(struct transport_qp *qp, DAT_DTO_COMPLETION_STATUS status)
{
	const struct orq_entry *entry = ring_first(&qp->orq);

	if (ring_count(&qp->orq) && entry->rd_atomic) {
		succeed_before(qp, entry->through - 1);
		sq_fail(qp, entry->through - 1, status);
	}
}

static bool write_had_frame(const struct transport_qp *qp, struct send_wqe *write,
			    const struct frame *frame)
{
	uint32_t length = request_buffer(write)->length;

	if (frame->opcode != RDMAP_WRITE || frame->key != write->remote_key)
		return false;
	/* Its frames have no fixed lengths, but the count has completed every earlier write. */
	if (qp->local)
		return frame->offset - write->remote_address < length;
	for (uint32_t done = 0; done < length; done += frame_share(length - done))
		if (write->remote_address + done == frame->offset)
			return frame_share(length - done) == frame->length;
	return false;
}

static bool had_frame(const struct transport_qp *qp, struct send_wqe *request,
		      const struct frame *frame)
{
	bool writes = request->opcode == OP_WRITE || request->opcode == OP_WRITE_IMMEDIATE;

	if (frame_queue(frame) == QUEUE_TAGGED)
		return writes && write_had_frame(qp, request, frame);
	return request->opcode != OP_WRITE && !request_is_local(request) &&
	       frame_queue(frame) == (is_rd_atomic(request) ? QUEUE_READ : QUEUE_SEND) &&
	       frame->sequence == request->sequence;
}

/* Of two alike, the first is found: that never leads to a false success. */
static bool find_sender(const struct transport_qp *qp, const struct frame *frame, uint32_t end,
			uint32_t *position)
{
	for (*position = qp->sq.head; *position != end; ++*position)
		if (had_frame(qp, ring_at(&qp->sq, *position), frame))
			return true;
	return false;
}

static uint32_t end_of_begun(const struct transport_qp *qp)
{
	return qp->tx.cursor.request + qp->tx.cursor.within_request;
}

/* Completes the requests ahead of a send that the peer could not deliver. */
static bool advance_to_send(struct transport_qp *qp, uint32_t sequence)
{
	uint32_t position;

	if (!find_sender(qp, &(struct frame){ .opcode = RDMAP_SEND, .sequence = sequence },
			 end_before_response(qp, end_of_begun(qp)), &position))
		return false;
	succeed_before(qp, position);
	return qp->sq.head == position;
}

RARE void sq_held(struct transport_qp *qp, uint32_t sequence)
{
	if (advance_to_send(qp, sequence))
		qp->tx.held = sequence;
}

bool sq_is_held(const struct transport_qp *qp)
{
	const struct send_wqe *first = ring_first(&qp->sq);

	return qp->phase == PHASE_OPEN && ring_count(&qp->sq) &&
	       (!qp->tx.window ||
		(qp->tx.held && !is_rd_atomic(first) && first->sequence == qp->tx.held));
}

static bool counts_as_placed(struct send_wqe *request)
{
	return request->opcode == OP_WRITE ? request_buffer(request)->length
					   : !request_is_local(request) && !is_rd_atomic(request);
}

void sq_placed(struct transport_qp *qp, uint32_t count)
{
	uint32_t end = end_before_response(qp, qp->tx.cursor.request);

	for (uint32_t position = qp->sq.head; position != end; position++) {
		struct send_wqe *request = ring_at(&qp->sq, position);

		if (!counts_as_placed(request))
			continue;
		if ((int32_t)(count - request->messages) < 0)
			return;
		succeed_before(qp, position + 1);
	}
}

RARE void sq_forget_confirmations(struct transport_qp *qp)
{
	while (ring_count(&qp->orq) && !sq_next_rd_atomic(qp))
		ring_pop(&qp->orq);
}

RARE void sq_peer_closed(struct transport_qp *qp)
{
	const struct transmitter *tx = &qp->tx;
	struct send_wqe *first = ring_first(&qp->sq);

	if (tx->reset || tx->unsent.iov_len || qp->sq.head == tx->cursor.request ||
	    first->opcode != OP_SEND)
		return;
	if (tx->credit.sequence && first->sequence == tx->credit.sequence &&
	    request_buffer(first)->length <= tx->credit.bytes &&
	    socket_bytes_unacknowledged(qp->fd) <= tx->bytes_since_send)
		complete_first(qp, DAT_DTO_SUCCESS);
}

RARE bool sq_rewind(struct transport_qp *qp, uint32_t sequence)
{
	struct cursor *at = &qp->tx.cursor;
	const struct send_wqe *refused;

	if (qp->delivery.response_offset || !advance_to_send(qp, sequence))
		return false;
	refused = ring_first(&qp->sq);
	at->request = qp->sq.head;
	at->request_offset = at->unconfirmed = 0;
	at->within_request = false;
	at->data_placed = refused->opcode == OP_WRITE_IMMEDIATE;
	at->sends = sequence - 1;
	at->messages = refused->messages - 1;
	at->reads = qp->orq.tail = qp->orq.head;
	at->rd_atomics = qp->rd_atomics_done;
	qp->tx.window = qp->tx.credit.sequence = 0;
	return true;
}

RARE bool sq_resend(struct transport_qp *qp)
{
	if (qp->tx.window)
		return false;
	qp->tx.window = 1;
	return true;
}

static void fail_terminated_request(struct transport_qp *qp, const struct terminate *terminate)
{
	DAT_DTO_COMPLETION_STATUS status = terminate->kind == TERMINATE_ACCESS
						   ? DAT_DTO_ERR_REMOTE_ACCESS
						   : DAT_DTO_ERR_REMOTE_RESPONDER;
	uint32_t position = qp->sq.head;

	if (terminate->quotes
		    ? find_sender(qp, &terminate->bad_frame, end_of_begun(qp), &position)
		    : terminate->kind != TERMINATE_OTHER && position != end_of_begun(qp)) {
		succeed_before(qp, position);
		sq_fail(qp, position, status);
	}
}

RARE void sq_terminated(struct transport_qp *qp, const struct terminate *terminate)
{
	static const char *const reasons[] = {
		[TERMINATE_ACCESS] = "the peer refused a key, a range or a right",
		[TERMINATE_OPERATION] = "the peer could not take a message",
		[TERMINATE_OTHER] = "the peer reported a fault",
	};

	if (!terminate->quotes)
		log_warning("the peer sent a Terminate with code %#06x", terminate->code);
	fail_terminated_request(qp, terminate);
	qp->tx.broken = true;
	qp_end(qp, CM_FAILURE, reasons[terminate->kind], NULL);
}
