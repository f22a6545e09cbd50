/*
 * InfiniBand's acknowledgements, which iWARP lacks. Each is an empty write whose offset is a tag
 * and then a number. It follows the responses that are owed, and so acknowledges earlier reads too.
 */
#ifndef REDAPL_TCP_WIRE_ACK_H
#define REDAPL_TCP_WIRE_ACK_H

#include "providers/tcp/wire/frame.h"

/* In the order in which they are sent. The first three name a send by its sequence number. */
enum ack {
	ACK_HOLD = 1 << 0,    /* it waits for a receive; all before it are carried out */
	ACK_RNR_NAK = 1 << 1, /* the same, but it is dropped, with all that follows */
	ACK_RESEND = 1 << 2,  /* it has a receive now: start again there */
	ACK_PLACED = 1 << 3,  /* counts the sends, immediates and writes of data so far */
	/*
	 * A credit: this send has a receive, with room for as many bytes as the frame's key says.
	 * So it is delivered once it is read. Number 0 takes the credit back.
	 */
	ACK_CREDIT = 1 << 4,
};

enum {
	CREDIT_BYTES_MAX = 16 * 1024
};

struct frame ack_encode(enum ack ack, uint32_t number);
/* Of an empty write: 0 unless it is one of these. Its number is the offset's lower half. */
enum ack ack_decode(const struct frame *frame);

#endif
