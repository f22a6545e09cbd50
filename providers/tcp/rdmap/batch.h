/* The frames of one system call, with the means to take back those that the socket refuses. */
#ifndef REDAPL_TCP_RDMAP_BATCH_H
#define REDAPL_TCP_RDMAP_BATCH_H

#include "providers/tcp/memory/keys.h"
#include "providers/tcp/wire/ack.h"

/* How far a QP's output has come. Composing frames changes nothing else. */
struct cursor {
	uint32_t request, request_offset;	 /* in the QP's requests */
	uint32_t response, response_offset;	 /* in its responses */
	uint32_t sends, reads, atomic_responses; /* messages on each untagged queue */
	uint32_t rd_atomics;			 /* the consumer's share of those reads */
	uint32_t messages;			 /* as ACK_PLACED counts them */
	uint32_t unconfirmed; /* bytes since the last read, roughly; 0 for no frame */
	uint32_t credited;    /* the send in the last ACK_CREDIT, or 0 */
	uint32_t placed_at_credit;
	bool within_request;
	bool requests_turn; /* so that the peer's reads cannot starve them */
	bool data_placed;   /* of a write with immediate data that is being sent again */
	uint8_t acks_due;   /* of enum ack */
};

enum {
	/* A step is a frame of data and what must follow it at once. It is never cut. */
	STEP_SIZE_MAX = FRAME_PAYLOAD_MAX + 3 * (FRAME_HEADER_MAX + FRAME_TRAILER_MAX),
	BATCH_STEPS = 512,
	BATCH_IOVS = 256,
	BATCH_COPY_SIZE = 5 * STEP_SIZE_MAX,
};

struct step {
	size_t end;
	struct cursor cursor;
};

struct batch {
	bool crc;
	bool copy_all; /* it then lies in one piece, and names no consumer's memory */
	size_t size, copied;
	size_t enough;	      /* no step is begun from this size on */
	struct iov_list lent; /* the first frame's payload, if the peer is to copy that itself */
	unsigned iov_count, step_count;
	struct iovec iov[BATCH_IOVS];
	struct step steps[BATCH_STEPS];
	uint8_t copy[BATCH_COPY_SIZE]; /* headers, trailers and short payloads */
};

void batch_start(struct batch *batch, size_t enough, bool crc, bool copy_all);
/* Whether another step fits, after one that is under way. */
bool batch_has_room(const struct batch *batch);
/* @payload may be NULL for a frame that has none. */
void batch_add(struct batch *batch, const struct frame *frame, const struct iov_list *payload);
/* Only as the first frame. */
void batch_lend(struct batch *batch, const struct frame *frame, const struct iov_list *payload);
void batch_end_step(struct batch *batch, const struct cursor *cursor);

/* The step in which the first @sent bytes end. */
const struct step *batch_step_at(const struct batch *batch, size_t sent);
void batch_extract(const struct batch *batch, size_t from, size_t to, uint8_t *bytes);

#endif
