/* Posting requests, and completing them in order. */
#include "providers/tcp/requests.h"

#include "dat/common/log.h"
#include "providers/tcp/device.h"
#include "providers/tcp/link.h"

bool requests_init(struct transport_link *link, const struct link_shape *shape)
{
	return ring_init(&link->requests, (size_t)shape->request_depth,
			 sizeof(struct posted_request) + buffer_size(shape->request_segments)) &&
	       ring_init(&link->awaited, (size_t)shape->reads_out + CONFIRMATION_SLOTS,
			 sizeof(struct awaited));
}

static void take_operands(struct transport_link *link, struct posted_request *posted,
			  const struct request *request)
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
		window_bind(link, request->bind);
		break;
	case OP_INVALIDATE:
		window_invalidate(request->bind->mw);
		break;
	default:
		break;
	}
}

DAT_RETURN transport_post_request(struct transport_link *link, struct work *work,
				  const struct request *request)
{
	struct posted_request *posted;
	struct buffer *buffer;

	if (unlikely(request->length > MESSAGE_MAX))
		return failure(DAT_LENGTH_ERROR, DAT_NO_SUBTYPE);
	posted = ring_push(&link->requests);
	buffer = request_buffer(posted);
	*posted = (struct posted_request){
		.work = work,
		.opcode = request->opcode,
		.fence = request->fence,
		.solicited = request->solicited,
		.remote_key = request->remote_key,
		.remote_address = request->remote_address,
	};
	buffer_set(buffer, request->segments, request->count);
	take_operands(link, posted, request);
	if (likely(link_is_live(link)))
		pace_posted(link, buffer->length);
	if (ring_count(&link->requests) > 1 && !request_is_fetch(posted))
		lease_count_streamed(link->transport, buffer->length);
	return DAT_SUCCESS;
}

static void complete_first(struct transport_link *link, DAT_DTO_COMPLETION_STATUS status)
{
	const struct posted_request *request = ring_pop(&link->requests);

	core_completed(&(struct completion){ .work = request->work, .status = status });
}

struct posted_request *requests_next_fetch(const struct transport_link *link)
{
	const struct awaited *awaited = ring_first(&link->awaited);

	return awaited->fetch ? ring_at(&link->requests, awaited->through - 1) : NULL;
}

void requests_answered(struct transport_link *link)
{
	const struct awaited *awaited = ring_pop(&link->awaited);

	link->fetches_done += awaited->fetch;
	while (link->requests.head != awaited->through)
		complete_first(link, DAT_DTO_SUCCESS);
	requests_sent(link);
}

static bool needs_response(const struct transport_link *link, const struct posted_request *request)
{
	return link->confirms ? !request_is_local(request) : request_is_fetch(request);
}

void requests_sent(struct transport_link *link)
{
	while (link->requests.head != link->tx.cursor.request &&
	       !needs_response(link, ring_first(&link->requests)))
		complete_first(link, DAT_DTO_SUCCESS);
}

RARE void requests_fail(struct transport_link *link, uint32_t position,
			DAT_DTO_COMPLETION_STATUS status)
{
	while (link->requests.head != position)
		complete_first(link, DAT_DTO_ERR_FLUSHED);
	complete_first(link, status);
}

/* The peer has carried out the requests before @position, though reads may lack their data. */
static void succeed_before(struct transport_link *link, uint32_t position)
{
	while (link->requests.head != position && !request_is_fetch(ring_first(&link->requests)))
		complete_first(link, DAT_DTO_SUCCESS);
}

RARE void requests_fail_fetch(struct transport_link *link, DAT_DTO_COMPLETION_STATUS status)
{
	const struct awaited *awaited = ring_first(&link->awaited);

	if (ring_count(&link->awaited) && awaited->fetch) {
		succeed_before(link, awaited->through - 1);
		requests_fail(link, awaited->through - 1, status);
	}
}

static bool write_had_frame(struct posted_request *write, const struct frame *frame)
{
	uint32_t length = request_buffer(write)->length;

	if (frame->opcode != RDMAP_WRITE || frame->key != write->remote_key)
		return false;
	for (uint32_t done = 0; done < length; done += frame_share(length - done))
		if (write->remote_address + done == frame->offset)
			return frame_share(length - done) == frame->length;
	return false;
}

static bool had_frame(struct posted_request *request, const struct frame *frame)
{
	bool writes = request->opcode == OP_WRITE || request->opcode == OP_WRITE_IMMEDIATE;

	if (frame_queue(frame) == QUEUE_TAGGED)
		return writes && write_had_frame(request, frame);
	return request->opcode != OP_WRITE && !request_is_local(request) &&
	       frame_queue(frame) == (request_is_fetch(request) ? QUEUE_READ : QUEUE_SEND) &&
	       frame->sequence == request->sequence;
}

/* Of two alike, the first is found: that never leads to a false success. */
static bool find_sender(const struct transport_link *link, const struct frame *frame, uint32_t end,
			uint32_t *position)
{
	for (*position = link->requests.head; *position != end; ++*position)
		if (had_frame(ring_at(&link->requests, *position), frame))
			return true;
	return false;
}

static uint32_t end_of_begun(const struct transport_link *link)
{
	return link->tx.cursor.request + link->tx.cursor.within_request;
}

RARE void requests_held(struct transport_link *link, uint32_t sequence)
{
	const struct awaited *awaited = ring_first(&link->awaited);
	uint32_t end = ring_count(&link->awaited) ? awaited->through : end_of_begun(link);
	uint32_t position;

	if (find_sender(link, &(struct frame){ .opcode = RDMAP_SEND, .sequence = sequence }, end,
			&position))
		succeed_before(link, position);
}

static void blame(struct transport_link *link, const struct terminate *terminate)
{
	DAT_DTO_COMPLETION_STATUS status = terminate->kind == TERMINATE_ACCESS
						   ? DAT_DTO_ERR_REMOTE_ACCESS
						   : DAT_DTO_ERR_REMOTE_RESPONDER;
	uint32_t position = link->requests.head;

	if (terminate->quotes
		    ? find_sender(link, &terminate->culprit, end_of_begun(link), &position)
		    : terminate->kind != TERMINATE_OTHER && position != end_of_begun(link)) {
		succeed_before(link, position);
		requests_fail(link, position, status);
	}
}

RARE void requests_terminated(struct transport_link *link, const struct terminate *terminate)
{
	static const char *const reasons[] = {
		[TERMINATE_ACCESS] = "the peer refused a key, a range or a right",
		[TERMINATE_OPERATION] = "the peer could not take a message",
		[TERMINATE_OTHER] = "the peer reported a fault",
	};

	if (!terminate->quotes)
		log_warning("the peer sent a Terminate with code %#06x", terminate->code);
	blame(link, terminate);
	link->tx.broken = true;
	link_end(link, LINK_FAILURE, reasons[terminate->kind], NULL);
}
