/* Writing records, and waking the peer. */
#include "providers/tcp/rdmap/local_output.h"

#include <errno.h>
#include <string.h>

#include "providers/common/socket.h"
#include "providers/tcp/rdmap/compose.h"
#include "providers/tcp/rdmap/send_queue.h"

static RARE void send_bell(struct transport_qp *qp)
{
	uint8_t bell = 0;

	/* A full socket holds a bell already, and a closed one is about to be read. */
	if (socket_send(qp->fd, &(struct iovec){ &bell, sizeof(bell) }, 1, 0) < 0 &&
	    errno != EAGAIN && !socket_error_is_close(errno))
		qp_lost(qp, errno);
}

void local_ring_bell(struct transport_qp *qp)
{
	qp->local->owes_bell = false;
	if (shm_claim_bell(&qp->local->shm))
		send_bell(qp);
}

void local_tell_placed(struct transport_qp *qp)
{
	qp->local->owes_bell |= shm_set_placed(&qp->local->shm, qp->delivery.placed);
}

static OUT_OF_LINE void lend(struct transport_qp *qp, const struct batch *batch)
{
	const struct iov_list *lent = &batch->lent;
	struct local *local = qp->local;
	struct loan_record record = { .count = lent->count,
				      .witness_address = (uintptr_t)&local->witness };
	struct iovec parts[] = {
		{ &record,
		  offsetof(struct loan_record, pieces) + lent->count * sizeof(*record.pieces) },
		batch->iov[0], /* what goes with a loan is short, and so in one piece */
	};

	for (unsigned i = 0; i < lent->count; i++) {
		record.pieces[i].address = (uintptr_t)lent->at[i].iov_base;
		record.pieces[i].length = lent->at[i].iov_len;
		record.length += (uint32_t)lent->at[i].iov_len;
	}
	local->loans++;
	local->after_loan = batch->steps[batch->step_count - 1].cursor;
	local->lent_response = batch->steps[0].cursor.response_offset;
	loan_offer(&local->loan, lent->at, lent->count);
	if (shm_write(&local->shm, RECORD_LOAN, parts, ARRAY_SIZE(parts), false))
		local_ring_bell(qp);
	else
		loan_end(&local->loan);
}

static void wrote_frames(struct transport_qp *qp)
{
	struct local *local = qp->local;

	local->loan_refused = false;
	local->expects_reply = local->has_heard;
	local->has_heard = false;
	local_ring_bell(qp);
}

bool local_write(struct transport_qp *qp, const struct batch *batch)
{
	struct local *local = qp->local;

	if (unlikely(batch->lent.count)) {
		lend(qp, batch);
		return false;
	}
	if (!shm_write(&local->shm, RECORD_FRAMES, batch->iov, batch->iov_count, false))
		return false;
	wrote_frames(qp);
	return true;
}

/* Nobody reads the trailer. */
static uint8_t *put_frame(uint8_t *to, const struct frame *frame, const void *payload)
{
	to = mempcpy(to + frame_encode_header(to, frame), payload, frame->length);
	return to + frame_trailer_size(frame);
}

/* Returns the end of its frame, or NULL if it needs more than one plain frame before @limit. */
static uint8_t *put_request(struct transport_qp *qp, struct send_wqe *request, uint8_t *to,
			    const uint8_t *limit)
{
	const struct buffer *buffer = request_buffer(request);
	struct cursor *at = &qp->tx.cursor;
	const void *payload;
	struct frame frame = { .last = true, .length = buffer->length };

	if ((request->opcode != OP_SEND && request->opcode != OP_WRITE) || request->fence ||
	    request->solicited || buffer->count != 1 ||
	    (size_t)buffer->length + FRAME_UNTAGGED_SIZE + FRAME_TRAILER_MAX >
		    (size_t)(limit - to) ||
	    !segment_allows(buffer->segments, qp->pd, DAT_MEM_PRIV_LOCAL_READ_FLAG))
		return NULL;
	payload = (const void *)(uintptr_t)buffer->segments->virtual_address;
	request->messages = ++at->messages;
	at->request++;
	if (request->opcode == OP_WRITE) {
		frame.opcode = RDMAP_WRITE;
		frame.key = request->remote_key;
		frame.offset = request->remote_address;
		return put_frame(to, &frame, payload);
	}
	frame.opcode = RDMAP_SEND;
	frame.sequence = request->sequence = ++at->sends;
	return put_frame(to, &frame, payload);
}

OUT_OF_LINE HOT_PATH bool local_write_fast(struct transport_qp *qp)
{
	const struct cursor *at = &qp->tx.cursor;
	uint8_t *start, *end, *next;
	uint32_t room;

	if (at->acks_due || at->within_request || at->data_placed || at->unconfirmed ||
	    ring_count(&qp->responses) || qp->tx.window < ring_count(&qp->sq))
		return false;
	start = end = shm_begin_record(&qp->local->shm, &room);
	while (at->request != qp->sq.tail &&
	       (next = put_request(qp, ring_at(&qp->sq, at->request), end, start + room)))
		end = next;
	if (end != start) {
		shm_end_record(&qp->local->shm, RECORD_FRAMES, (uint32_t)(end - start));
		wrote_frames(qp);
	}
	return at->request == qp->sq.tail;
}

bool local_may_write(const struct transport_qp *qp)
{
	return !qp->local->loan.out && shm_has_room(&qp->local->shm);
}

OUT_OF_LINE void local_settle_loan(struct transport_qp *qp)
{
	struct local *local = qp->local;
	enum loan_state answer = loan_answer(&local->loan);
	struct cursor after = local->after_loan;

	if (!answer)
		return;
	loan_end(&local->loan);
	local->loan_refused = answer == LOAN_REFUSED;
	if (local->loan_refused)
		return;
	/* Meanwhile acks may have become due, and an RNR NAK may have rewound the requests. */
	if (local->lent_response) {
		after = qp->tx.cursor;
		after.response = local->after_loan.response;
		after.response_offset = local->after_loan.response_offset;
		after.requests_turn = local->after_loan.requests_turn;
	}
	after.acks_due = qp->tx.cursor.acks_due;
	sq_advance(qp, &after);
}

RARE void local_finish(struct transport_qp *qp, struct batch *batch)
{
	struct local *local = qp->local;

	loan_recall(&local->loan);
	if (local->loan.out)
		local_settle_loan(qp);
	local_tell_placed(qp);
	if (!batch)
		return;
	/* A response that is still lent will be refused, which leaves a gap. */
	while (!(local->loan.out && local->lent_response) && compose_last_responses(qp, batch) &&
	       shm_write(&local->shm, RECORD_FRAMES, batch->iov, batch->iov_count, false))
		qp->tx.cursor = batch->steps[batch->step_count - 1].cursor;
	if (qp->fault) {
		compose_terminate(qp, batch);
		shm_write(&local->shm, RECORD_FRAMES, batch->iov, batch->iov_count, true);
	}
}
