/* A send that finds no receive is held, with the requests behind it. Responses pass them. */
#ifndef REDAPL_TCP_HOLD_H
#define REDAPL_TCP_HOLD_H

#include "dapl/list.h"
#include "dapl/transport.h"
#include "providers/tcp/frame.h"

struct held_frame {
	struct list node;
	struct frame frame;
	uint8_t payload[];
};

struct hold {
	struct list frames;
	size_t size;
};

/*
 * A batch has one confirmation, at its end, which is held too. So that the requests ahead of a held
 * send still complete, an empty write names that send: its offset is this, plus the sequence
 * number.
 */
#define HOLD_NOTICE (UINT64_C(0x686f6c64) << 32)

/* If not, a frame of the send queue has claimed its receive. */
bool hold_is_needed(struct transport_link *link, const struct frame *frame);
/* The caller fills in the payload. NULL if the link has ended instead. */
struct held_frame *hold_add(struct transport_link *link, const struct frame *frame);
/* Delivers what can now be delivered. */
void hold_release(struct transport_link *link);
/* The same after a receive is posted, when nothing else would answer the peer. */
void hold_resume(struct transport_link *link);
/* Whether the rest is best left to TCP's flow control. */
bool hold_stops_reading(const struct transport_link *link);
/* The offset for that write, or 0 if no send is first in the hold. */
uint64_t hold_notice(const struct transport_link *link);
void hold_free(struct transport_link *link);

#endif
