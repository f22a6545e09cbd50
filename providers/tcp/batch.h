/* The frames of one system call, with the means to take back those that the socket refuses. */
#ifndef REDAPL_TCP_BATCH_H
#define REDAPL_TCP_BATCH_H

#include "providers/tcp/frame.h"
#include "providers/tcp/keys.h"

/* How far a link's output has come. Composing frames changes nothing else. */
struct cursor {
	uint32_t request, request_offset;   /* in the link's requests */
	uint32_t response, response_offset; /* in its responses */
	uint32_t sends, reads, originals;   /* messages on each untagged queue */
	uint32_t fetches;		    /* the consumer's share of those reads */
	uint32_t nudges;
	uint32_t unconfirmed; /* bytes since the last read, roughly; 0 for no frame */
	bool within_request;
	bool requests_turn; /* so that the peer's reads cannot starve them */
	bool nudge_due;	    /* an empty write: ready to receive, or holding a send */
};

enum {
	/* A step is a frame of data and what must follow it at once. It is never cut. */
	STEP_SIZE_MAX = FRAME_PAYLOAD_MAX + 3 * (FRAME_HEADER_MAX + FRAME_TRAILER_MAX),
	BATCH_STEPS = 512,
	BATCH_PIECES = 256,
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
	unsigned piece_count, step_count;
	struct iovec pieces[BATCH_PIECES];
	struct step steps[BATCH_STEPS];
	uint8_t copy[BATCH_COPY_SIZE]; /* headers, trailers and short payloads */
};

void batch_start(struct batch *batch, bool crc, bool copy_all);
/* Whether another step fits, after one that is under way. */
bool batch_has_room(const struct batch *batch);
/* @payload may be NULL for a frame that has none. */
void batch_add(struct batch *batch, const struct frame *frame, const struct pieces *payload);
void batch_end_step(struct batch *batch, const struct cursor *cursor);

/* The step in which the first @sent bytes end. */
const struct step *batch_step_at(const struct batch *batch, size_t sent);
void batch_extract(const struct batch *batch, size_t from, size_t to, uint8_t *bytes);

#endif
