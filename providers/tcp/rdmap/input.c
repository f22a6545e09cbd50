/* The input stream: short payloads pass through the staging buffer, long ones go into place. */
#include "providers/tcp/rdmap/input.h"

#include <errno.h>
#include <string.h>

#include "providers/common/socket.h"
#include "providers/tcp/rdmap/qp.h"
#include "providers/tcp/rdmap/scratch.h"
#include "providers/tcp/rdmap/send_queue.h"

enum {
	READS_PER_TURN = 20,
	BULK_PAYLOAD = 16 * 1024,
	/* Past a long payload: its tail and trailer, a confirmation or two, the next header. */
	LOOKAHEAD = 256,
};

_Static_assert(TAIL_SIZE + FRAME_TRAILER_MAX <= FRAME_HEADER_MAX, "a tail fits the carry");
_Static_assert((int)TERMINATE_PAYLOAD_MAX <= (int)TAIL_SIZE, "a Terminate arrives in one part");

bool input_enable_crc(struct transport_qp *qp)
{
	qp->rx.long_carry = malloc(FRAME_SIZE_MAX);
	qp->crc = qp->rx.long_carry;
	return qp->crc;
}

void input_free(struct transport_qp *qp)
{
	free(qp->rx.long_carry);
}

static RARE void first_frame_arrived(struct transport_qp *qp)
{
	qp->tx.muted = false;
	if (qp->phase == PHASE_ACCEPTED) {
		qp->phase = PHASE_OPEN;
		core_qp_established(qp->ep, NULL);
	}
}

/* This and the next return how many bytes they used, which is 0 if they need more. */
static size_t begin_frame(struct transport_qp *qp, const uint8_t *bytes, size_t size)
{
	struct input *rx = &qp->rx;
	size_t used = 0;
	enum fault fault;

	if (qp->crc && (size < sizeof(uint16_t) || size < frame_size(bytes)))
		return 0;
	if (qp->crc && !frame_crc_matches(bytes))
		fault = FAULT_CRC;
	else
		fault = frame_decode_header(bytes, size, &rx->frame, &used);
	if (unlikely(fault))
		qp_fault(qp, fault, NULL);
	if (fault || !used)
		return 0;

	if (unlikely(qp->tx.muted))
		first_frame_arrived(qp);
	rx->within_frame = true;
	rx->done = 0;
	rx->action = rnr_screen(qp, &rx->frame);
	if (rx->frame.length)
		rx->bulk = rx->frame.length >= BULK_PAYLOAD && !qp->crc && rx->action != FRAME_DROP;
	if (likely(rx->action == FRAME_DELIVER))
		deliver_begin(qp, &rx->frame);
	else if (rx->action == FRAME_ENQUEUE)
		rx->queued = rnr_enqueue(qp, &rx->frame);
	return used;
}

/* How much of the payload can be stored ahead of its tail, which waits for the frame's end. */
static uint32_t body_left(const struct input *rx)
{
	uint32_t left = rx->frame.length - rx->done;

	return left - MIN(left, TAIL_SIZE);
}

static size_t continue_frame(struct transport_qp *qp, const uint8_t *bytes, size_t size)
{
	struct input *rx = &qp->rx;
	uint32_t left = rx->frame.length - rx->done;
	size_t rest = left + frame_trailer_size(&rx->frame);
	bool ends = size >= rest;
	uint32_t part = ends ? left : (uint32_t)MIN(size, body_left(rx));

	if (unlikely(rx->queued))
		memcpy(rx->queued->payload + rx->done, bytes, part);
	else if (rx->action == FRAME_DELIVER && ends)
		deliver_rest(qp, &rx->frame, rx->done, bytes);
	else if (rx->action == FRAME_DELIVER && part)
		deliver_part(qp, &rx->frame, rx->done, bytes, part);
	rx->done += part;
	if (!ends)
		return part;

	rx->within_frame = false;
	if (unlikely(rx->queued)) {
		rx->queued = NULL;
		rnr_release(qp);
	}
	return rest;
}

static void parse(struct transport_qp *qp, uint8_t *fresh, size_t size)
{
	struct input *rx = &qp->rx;
	uint8_t *carry = qp->crc ? rx->long_carry : rx->carry;
	uint8_t *bytes = fresh - rx->carried;
	size_t used;

	if (rx->carried)
		memcpy(bytes, carry, rx->carried);
	size += rx->carried;
	do {
		used = rx->within_frame ? continue_frame(qp, bytes, size)
					: begin_frame(qp, bytes, size);
		if (unlikely(!qp_is_live(qp)))
			return;
		bytes += used;
		size -= used;
	} while (used && size);
	rx->carried = (uint32_t)size;
	if (size)
		memcpy(carry, bytes, size);
}

/* The memory that the next @size bytes of the stream belong in. */
static bool find_target(struct transport_qp *qp, uint32_t size, struct iov_list *target)
{
	struct input *rx = &qp->rx;

	if (likely(!rx->queued))
		return deliver_target(qp, &rx->frame, rx->done, size, target);
	target->count = 1;
	target->at[0] = (struct iovec){ rx->queued->payload + rx->done, size };
	return true;
}

enum read_result {
	READ_NONE,
	READ_ALL,
	READ_SOME, /* the socket may hold more */
};

static enum read_result read_once(struct transport_qp *qp, struct scratch *scratch)
{
	struct input *rx = &qp->rx;
	uint8_t *fresh = scratch->staging + FRAME_SIZE_MAX;
	size_t window = rx->bulk ? LOOKAHEAD : READ_SIZE;
	uint32_t direct = rx->within_frame && rx->action != FRAME_DROP ? body_left(rx) : 0;
	struct iov_list target;
	ssize_t got;
	int error;

	target.count = 0;
	if (direct && !find_target(qp, direct, &target))
		return READ_ALL;
	target.at[target.count++] = (struct iovec){ fresh, window };
	got = socket_receive(qp->fd, target.at, target.count);
	if (got <= 0) {
		if (got < 0 && errno == EAGAIN)
			return READ_NONE;
		error = got ? errno : 0;
		if (!error && !rx->within_frame && !rx->carried)
			sq_peer_closed(qp);
		qp_lost(qp, error);
		return READ_ALL;
	}
	rx->done += (uint32_t)MIN((size_t)got, direct);
	if ((size_t)got > direct)
		parse(qp, fresh, (size_t)got - direct);
	return (size_t)got == direct + window ? READ_SOME : READ_ALL;
}

OUT_OF_LINE HOT_PATH bool input_read(struct transport_qp *qp)
{
	enum read_result result = READ_SOME;
	struct scratch *scratch = scratch_for(qp);
	int reads = 0;

	while (result == READ_SOME && reads < READS_PER_TURN && qp_is_live(qp) &&
	       !rnr_stops_reading(qp)) {
		result = read_once(qp, scratch);
		reads += result != READ_NONE;
	}
	return reads || !scratch;
}
