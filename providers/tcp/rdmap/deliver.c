/* What each RDMAP message does at its target. */
#include "providers/tcp/rdmap/deliver.h"

#include "providers/tcp/memory/copy.h"
#include "providers/tcp/rdmap/qp.h"
#include "providers/tcp/rdmap/recv_queue.h"
#include "providers/tcp/rdmap/send_queue.h"

static bool is_immediate(const struct frame *frame)
{
	return frame->opcode == RDMAP_IMMEDIATE || frame->opcode == RDMAP_IMMEDIATE_SOLICITED;
}

static bool invalidates(const struct frame *frame)
{
	return frame->opcode == RDMAP_SEND_INVALIDATE ||
	       frame->opcode == RDMAP_SEND_SOLICITED_INVALIDATE;
}

static bool is_solicited(const struct frame *frame)
{
	return frame->opcode == RDMAP_SEND_SOLICITED ||
	       frame->opcode == RDMAP_SEND_SOLICITED_INVALIDATE ||
	       frame->opcode == RDMAP_IMMEDIATE_SOLICITED;
}

/* Fails the work of ours that @frame was meant for, and ends the QP. */
static RARE bool refuse_frame(struct transport_qp *qp, const struct frame *frame, enum fault fault)
{
	struct completion failed = { .status = DAT_DTO_ERR_LOCAL_PROTECTION };

	if (fault == FAULT_TOO_LONG)
		failed.status = DAT_DTO_ERR_LOCAL_LENGTH;
	if (fault == FAULT_RESPONSE)
		sq_fail_rd_atomic(qp, DAT_DTO_ERR_BAD_RESPONSE);
	else if (fault == FAULT_LOCAL_KEY && frame_queue(frame) != QUEUE_SEND)
		sq_fail_rd_atomic(qp, failed.status);
	else if (fault == FAULT_LOCAL_KEY || fault == FAULT_TOO_LONG || fault == FAULT_INVALIDATE)
		rq_complete(qp, &failed);
	qp_fault(qp, fault, frame);
	return false;
}

static enum fault check_send(const struct transport_qp *qp, const struct frame *frame)
{
	uint32_t offset = qp->delivery.send_offset;

	if (frame->offset != offset || (offset && is_immediate(frame)))
		return FAULT_OFFSET;
	if (frame->length > rq_buffer(qp)->length - offset)
		return FAULT_TOO_LONG;
	if (frame->last && invalidates(frame) && !window_of_peer(qp->pd, qp, frame->key))
		return FAULT_INVALIDATE;
	return FAULT_NONE;
}

static enum fault check_read_request(const struct transport_qp *qp, const struct frame *frame)
{
	struct iov_list source;

	if (frame->offset)
		return FAULT_OFFSET;
	if (ring_count(&qp->responses) == qp->responses.capacity)
		return FAULT_TOO_MANY_READS;
	if (frame->opcode == RDMAP_READ_REQUEST)
		return key_resolve(qp->pd, qp, frame->read.source_key, frame->read.source_offset,
				   frame->read.length, DAT_MEM_PRIV_REMOTE_READ_FLAG, &source);
	if (frame->atomic.operation != ATOMIC_FETCH_ADD &&
	    frame->atomic.operation != ATOMIC_COMPARE_SWAP)
		return FAULT_OPCODE;
	return frame->atomic.address % sizeof(uint64_t) ? FAULT_ALIGNMENT : FAULT_NONE;
}

static bool response_matches(const struct transport_qp *qp, const struct frame *frame)
{
	uint32_t offset = qp->delivery.response_offset;
	struct send_wqe *rd_atomic;
	uint32_t left;

	if (!ring_count(&qp->orq))
		return false;
	rd_atomic = sq_next_rd_atomic(qp);
	if (rd_atomic && request_is_atomic(rd_atomic))
		return frame->opcode == RDMAP_ATOMIC_RESPONSE && !frame->offset &&
		       frame->original.id == rd_atomic->sequence;
	left = (rd_atomic ? request_buffer(rd_atomic)->length : 0) - offset;
	return frame->opcode == RDMAP_READ_RESPONSE && frame->key == KEY_NONE &&
	       frame->offset == offset &&
	       (frame->last ? frame->length == left : frame->length <= left);
}

static enum fault check_frame(const struct transport_qp *qp, const struct frame *frame)
{
	enum ddp_queue queue = frame_queue(frame);
	struct iov_list target;

	if (queue == QUEUE_TERMINATE)
		return FAULT_NONE;
	if (queue != QUEUE_TAGGED && frame->sequence != qp->delivery.messages[queue] + 1)
		return FAULT_SEQUENCE;
	if (queue == QUEUE_SEND)
		return check_send(qp, frame);
	if (queue == QUEUE_READ)
		return check_read_request(qp, frame);
	if (frame->opcode == RDMAP_WRITE)
		return key_resolve(qp->pd, qp, frame->key, frame->offset, frame->length,
				   DAT_MEM_PRIV_REMOTE_WRITE_FLAG, &target);
	return response_matches(qp, frame) ? FAULT_NONE : FAULT_RESPONSE;
}

bool deliver_begin(struct transport_qp *qp, const struct frame *frame)
{
	enum fault fault = check_frame(qp, frame);

	return likely(!fault) || refuse_frame(qp, frame, fault);
}

bool deliver_target(struct transport_qp *qp, const struct frame *frame, uint32_t done,
		    uint32_t size, struct iov_list *target)
{
	const struct buffer *buffer;

	if (frame->opcode == RDMAP_WRITE) {
		enum fault fault = key_resolve(qp->pd, qp, frame->key, frame->offset + done, size,
					       DAT_MEM_PRIV_REMOTE_WRITE_FLAG, target);

		return likely(!fault) || refuse_frame(qp, frame, fault);
	}
	buffer = frame_queue(frame) == QUEUE_SEND ? rq_buffer(qp)
						  : request_buffer(sq_next_rd_atomic(qp));
	return likely(buffer_resolve(buffer, qp->pd, (uint32_t)frame->offset + done, size,
				     DAT_MEM_PRIV_LOCAL_WRITE_FLAG, target)) ||
	       refuse_frame(qp, frame, FAULT_LOCAL_KEY);
}

bool deliver_part(struct transport_qp *qp, const struct frame *frame, uint32_t done,
		  const uint8_t *bytes, uint32_t size)
{
	struct iov_list target;

	if (!deliver_target(qp, frame, done, size, &target))
		return false;
	copy_ordered(&target, bytes, size, frame->last && done + size >= frame->length);
	return true;
}

static void finish_send(struct transport_qp *qp, const struct frame *frame)
{
	struct delivery *delivery = &qp->delivery;
	struct completion received = {
		.length = delivery->send_offset + frame->length,
		.unsolicited = !is_solicited(frame),
	};

	delivery->send_offset = frame->last ? 0 : received.length;
	if (!frame->last)
		return;
	if (unlikely(is_immediate(frame))) {
		received.arrival = ARRIVAL_WRITE_IMMEDIATE;
		received.data = frame->immediate.data;
		received.length = (uint32_t)MIN(frame->immediate.write_length, delivery->written);
		delivery->written = 0;
	} else if (unlikely(invalidates(frame))) {
		struct transport_mw *window = window_of_peer(qp->pd, qp, frame->key);

		if (window)
			window_invalidate(window);
		/* A response that is lent may come from that window. */
		if (qp->local && qp->local->lent_response)
			loan_recall(&qp->local->loan);
		received.arrival = ARRIVAL_SEND_INVALIDATE;
		received.data = frame->key;
	} else if (received.length <= CREDIT_BYTES_MAX) {
		delivery->last_short_send = frame->sequence;
	}
	rq_complete(qp, &received);
}

static void perform_atomic(struct transport_qp *qp, const struct frame *frame)
{
	struct iov_list target;
	enum fault fault = key_resolve(qp->pd, qp, frame->atomic.key, frame->atomic.address,
				       sizeof(uint64_t), DAT_IB_MEM_PRIV_REMOTE_ATOMIC, &target);

	if (fault) {
		refuse_frame(qp, frame, fault);
		return;
	}
	*(struct frame *)ring_push(&qp->responses) = (struct frame){
		.opcode = RDMAP_ATOMIC_RESPONSE,
		.last = true,
		.original = { frame->atomic.id, apply_atomic(target.at[0].iov_base, frame) },
	};
}

static RARE void take_terminate(struct transport_qp *qp, const uint8_t *payload, size_t size)
{
	struct terminate terminate;

	terminate_decode(payload, size, &terminate);
	sq_terminated(qp, &terminate);
}

static OUT_OF_LINE void take_empty_write(struct transport_qp *qp, const struct frame *frame)
{
	enum ack ack = ack_decode(frame);
	uint32_t number = (uint32_t)frame->offset;

	if (ack == ACK_HOLD)
		sq_held(qp, number);
	else if (!ack || !qp->takes_acks)
		qp->delivery.unconfirmed |= frame->last;
	else if (ack == ACK_CREDIT)
		qp->tx.credit = (struct credit){ number, frame->key };
	else if (ack == ACK_PLACED)
		sq_placed(qp, number);
	else if (!(ack == ACK_RNR_NAK ? sq_rewind(qp, number) : sq_resend(qp)))
		qp_fault(qp, FAULT_ACK, NULL);
}

static void note_placed(struct delivery *delivery, const struct frame *frame)
{
	delivery->placed += frame->last;
	delivery->unconfirmed |= frame->last;
}

static void finish_frame(struct transport_qp *qp, const struct frame *frame)
{
	struct delivery *delivery = &qp->delivery;

	switch (frame->opcode) {
	case RDMAP_WRITE:
		delivery->written += frame->length;
		if (likely(frame->length))
			note_placed(delivery, frame);
		else
			take_empty_write(qp, frame);
		return;
	case RDMAP_READ_RESPONSE:
		delivery->response_offset =
			frame->last ? 0 : delivery->response_offset + frame->length;
		if (frame->last)
			sq_answered(qp);
		return;
	case RDMAP_READ_REQUEST:
		*(struct frame *)ring_push(&qp->responses) = *frame;
		/* Its response will say more than these. */
		delivery->unconfirmed = false;
		qp->tx.cursor.acks_due &= (uint8_t) ~(ACK_HOLD | ACK_PLACED);
		break;
	case RDMAP_ATOMIC_REQUEST:
		perform_atomic(qp, frame);
		break;
	case RDMAP_ATOMIC_RESPONSE:
		if (deliver_part(qp, frame, 0, (const uint8_t *)&frame->original.value,
				 sizeof(uint64_t)))
			sq_answered(qp);
		break;
	default:
		finish_send(qp, frame);
		note_placed(delivery, frame);
		break;
	}
	delivery->messages[frame_queue(frame)] += frame->last;
}

void deliver_rest(struct transport_qp *qp, const struct frame *frame, uint32_t done,
		  const uint8_t *bytes)
{
	if (unlikely(frame->opcode == RDMAP_TERMINATE))
		take_terminate(qp, bytes, frame->length);
	else if (!frame->length || deliver_part(qp, frame, done, bytes, frame->length - done))
		finish_frame(qp, frame);
}
