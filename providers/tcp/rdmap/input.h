/* Reading a QP's socket, and cutting the stream into frames. */
#ifndef REDAPL_TCP_RDMAP_INPUT_H
#define REDAPL_TCP_RDMAP_INPUT_H

#include "providers/tcp/memory/copy.h"
#include "providers/tcp/rdmap/rnr_queue.h"

enum {
	READ_SIZE = 128 * 1024,
	/* What a QP carried over from its last read goes in front of the next. */
	STAGING_SIZE = FRAME_SIZE_MAX + READ_SIZE,
};

struct input {
	struct frame frame;
	enum frame_action action;
	struct queued_frame *queued; /* where the frame is going, with FRAME_ENQUEUE */
	uint32_t done;		     /* bytes of its payload */
	bool within_frame;
	bool bulk;	  /* the last payload was long, so the next is likely to be */
	bool peer_closed; /* what is left in the socket is all that will come */
	uint32_t carried;
	uint8_t carry[FRAME_HEADER_MAX]; /* part of a header, or of a tail and its trailer */
	uint8_t *long_carry;		 /* with CRCs, part of a frame */
};

/* With CRCs, nothing is acted on until its whole frame has been checked. */
bool input_enable_crc(struct transport_qp *qp);
void input_free(struct transport_qp *qp);

/* Reads a bounded amount from the socket. False if there was nothing. */
bool input_read(struct transport_qp *qp);

#endif
