/*
 * Acting on a frame from the peer, none of which is trusted. Any call may end the QP, and those
 * that return a result then return false.
 */
#ifndef REDAPL_TCP_RDMAP_DELIVER_H
#define REDAPL_TCP_RDMAP_DELIVER_H

#include "providers/tcp/memory/keys.h"
#include "providers/tcp/wire/frame.h"

struct delivery {
	uint32_t messages[QUEUE_TAGGED]; /* finished, on each untagged queue */
	uint32_t send_offset, response_offset;
	uint32_t placed;	  /* messages, as ACK_PLACED counts them */
	uint32_t last_short_send; /* the last send that a credit can cover */
	bool unconfirmed;	  /* a send or write has been finished since the last read */
	uint64_t written; /* since the last immediate data, whose length must not claim more */
};

static inline uint32_t delivery_next_send(const struct delivery *delivery)
{
	return delivery->messages[QUEUE_SEND] + 1;
}

/* Checks all that the header says. A frame of the send queue has claimed its receive. */
bool deliver_begin(struct transport_qp *qp, const struct frame *frame);

/* The memory for @size bytes of the payload, from @done on. Its key is checked again. */
bool deliver_target(struct transport_qp *qp, const struct frame *frame, uint32_t done,
		    uint32_t size, struct iov_list *target);
bool deliver_part(struct transport_qp *qp, const struct frame *frame, uint32_t done,
		  const uint8_t *bytes, uint32_t size);
/* Stores the rest of the payload, its tail included, and finishes the frame. */
void deliver_rest(struct transport_qp *qp, const struct frame *frame, uint32_t done,
		  const uint8_t *bytes);

#endif
