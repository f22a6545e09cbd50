/* What each RDMAP message does at its target. */
#include "providers/tcp/deliver.h"

#include "providers/tcp/link.h"
#include "providers/tcp/place.h"
#include "providers/tcp/receives.h"
#include "providers/tcp/requests.h"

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

/* Fails the work of ours that @frame was meant for, and ends the link. */
static RARE bool refuse(struct transport_link *link, const struct frame *frame, enum fault fault)
{
	struct completion failed = { .status = DAT_DTO_ERR_LOCAL_PROTECTION };

	if (fault == FAULT_TOO_LONG)
		failed.status = DAT_DTO_ERR_LOCAL_LENGTH;
	if (fault == FAULT_RESPONSE)
		requests_fail_fetch(link, DAT_DTO_ERR_BAD_RESPONSE);
	else if (fault == FAULT_LOCAL_KEY && frame_queue(frame) != QUEUE_SEND)
		requests_fail_fetch(link, failed.status);
	else if (fault == FAULT_LOCAL_KEY || fault == FAULT_TOO_LONG || fault == FAULT_INVALIDATE)
		receives_complete(link, &failed);
	link_fault(link, fault, frame);
	return false;
}

static enum fault check_send(const struct transport_link *link, const struct frame *frame)
{
	uint32_t offset = link->delivery.send_offset;

	if (frame->offset != offset || (offset && is_immediate(frame)))
		return FAULT_OFFSET;
	if (frame->length > receives_buffer(link)->length - offset)
		return FAULT_TOO_LONG;
	if (frame->last && invalidates(frame) && !window_of_peer(link, frame->key))
		return FAULT_INVALIDATE;
	return FAULT_NONE;
}

static enum fault check_question(const struct transport_link *link, const struct frame *frame)
{
	struct pieces source;

	if (frame->offset)
		return FAULT_OFFSET;
	if (ring_count(&link->responses) == link->responses.capacity)
		return FAULT_TOO_MANY_READS;
	if (frame->opcode == RDMAP_READ_REQUEST)
		return key_resolve(link, frame->read.source_key, frame->read.source_offset,
				   frame->read.length, DAT_MEM_PRIV_REMOTE_READ_FLAG, &source);
	if (frame->atomic.operation != ATOMIC_FETCH_ADD &&
	    frame->atomic.operation != ATOMIC_COMPARE_SWAP)
		return FAULT_OPCODE;
	return frame->atomic.address % sizeof(uint64_t) ? FAULT_ALIGNMENT : FAULT_NONE;
}

static bool response_matches(const struct transport_link *link, const struct frame *frame)
{
	uint32_t offset = link->delivery.response_offset;
	struct posted_request *fetch;
	uint32_t left;

	if (!ring_count(&link->awaited))
		return false;
	fetch = requests_next_fetch(link);
	if (fetch && request_is_atomic(fetch))
		return frame->opcode == RDMAP_ATOMIC_RESPONSE && !frame->offset &&
		       frame->original.id == fetch->sequence;
	left = (fetch ? request_buffer(fetch)->length : 0) - offset;
	return frame->opcode == RDMAP_READ_RESPONSE && frame->key == KEY_NONE &&
	       frame->offset == offset &&
	       (frame->last ? frame->length == left : frame->length <= left);
}

static enum fault check(const struct transport_link *link, const struct frame *frame)
{
	enum ddp_queue queue = frame_queue(frame);
	struct pieces target;

	if (queue == QUEUE_TERMINATE)
		return FAULT_NONE;
	if (queue != QUEUE_TAGGED && frame->sequence != link->delivery.messages[queue] + 1)
		return FAULT_SEQUENCE;
	if (queue == QUEUE_SEND)
		return check_send(link, frame);
	if (queue == QUEUE_READ)
		return check_question(link, frame);
	if (frame->opcode == RDMAP_WRITE)
		return key_resolve(link, frame->key, frame->offset, frame->length,
				   DAT_MEM_PRIV_REMOTE_WRITE_FLAG, &target);
	return response_matches(link, frame) ? FAULT_NONE : FAULT_RESPONSE;
}

bool deliver_begin(struct transport_link *link, const struct frame *frame)
{
	enum fault fault = check(link, frame);

	return likely(!fault) || refuse(link, frame, fault);
}

bool deliver_target(struct transport_link *link, const struct frame *frame, uint32_t done,
		    uint32_t size, struct pieces *target)
{
	const struct buffer *buffer;

	if (frame->opcode == RDMAP_WRITE) {
		enum fault fault = key_resolve(link, frame->key, frame->offset + done, size,
					       DAT_MEM_PRIV_REMOTE_WRITE_FLAG, target);

		return likely(!fault) || refuse(link, frame, fault);
	}
	buffer = frame_queue(frame) == QUEUE_SEND ? receives_buffer(link)
						  : request_buffer(requests_next_fetch(link));
	return likely(buffer_resolve(buffer, link->pd, (uint32_t)frame->offset + done, size,
				     DAT_MEM_PRIV_LOCAL_WRITE_FLAG, target)) ||
	       refuse(link, frame, FAULT_LOCAL_KEY);
}

bool deliver_part(struct transport_link *link, const struct frame *frame, uint32_t done,
		  const uint8_t *bytes, uint32_t size)
{
	struct pieces target;

	if (!deliver_target(link, frame, done, size, &target))
		return false;
	place(&target, bytes, size, frame->last && done + size >= frame->length);
	return true;
}

static void finish_send(struct transport_link *link, const struct frame *frame)
{
	struct delivery *delivery = &link->delivery;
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
		struct transport_mw *window = window_of_peer(link, frame->key);

		if (window)
			window_invalidate(window);
		received.arrival = ARRIVAL_SEND_INVALIDATE;
		received.data = frame->key;
	}
	receives_complete(link, &received);
}

static void perform_atomic(struct transport_link *link, const struct frame *frame)
{
	struct pieces target;
	enum fault fault = key_resolve(link, frame->atomic.key, frame->atomic.address,
				       sizeof(uint64_t), DAT_IB_MEM_PRIV_REMOTE_ATOMIC, &target);

	if (fault) {
		refuse(link, frame, fault);
		return;
	}
	*(struct frame *)ring_push(&link->responses) = (struct frame){
		.opcode = RDMAP_ATOMIC_RESPONSE,
		.last = true,
		.original = { frame->atomic.id, place_atomic(target.at[0].iov_base, frame) },
	};
}

static RARE void take_terminate(struct transport_link *link, const uint8_t *payload, size_t size)
{
	struct terminate terminate;

	terminate_decode(payload, size, &terminate);
	requests_terminated(link, &terminate);
}

static void finish(struct transport_link *link, const struct frame *frame)
{
	struct delivery *delivery = &link->delivery;

	switch (frame->opcode) {
	case RDMAP_WRITE:
		delivery->written += frame->length;
		if (unlikely(!frame->length && frame->offset - HOLD_NOTICE <= UINT32_MAX))
			requests_held(link, (uint32_t)frame->offset);
		else
			delivery->unconfirmed |= frame->last;
		return;
	case RDMAP_READ_RESPONSE:
		delivery->response_offset =
			frame->last ? 0 : delivery->response_offset + frame->length;
		if (frame->last)
			requests_answered(link);
		return;
	case RDMAP_READ_REQUEST:
		*(struct frame *)ring_push(&link->responses) = *frame;
		delivery->unconfirmed = false;
		break;
	case RDMAP_ATOMIC_REQUEST:
		perform_atomic(link, frame);
		break;
	case RDMAP_ATOMIC_RESPONSE:
		if (deliver_part(link, frame, 0, (const uint8_t *)&frame->original.value,
				 sizeof(uint64_t)))
			requests_answered(link);
		break;
	default:
		finish_send(link, frame);
		delivery->unconfirmed |= frame->last;
		break;
	}
	delivery->messages[frame_queue(frame)] += frame->last;
}

void deliver_rest(struct transport_link *link, const struct frame *frame, uint32_t done,
		  const uint8_t *bytes)
{
	if (unlikely(frame->opcode == RDMAP_TERMINATE))
		take_terminate(link, bytes, frame->length);
	else if (!frame->length || deliver_part(link, frame, done, bytes, frame->length - done))
		finish(link, frame);
}
