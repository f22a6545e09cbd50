/*
 * When to transmit. A system call costs more than all else, so two things may wait a little: posts
 * in a burst, for each other, and the answer to a confirmation, for the reply that is expected.
 */
#ifndef REDAPL_TCP_PACE_H
#define REDAPL_TCP_PACE_H

#include "dapl/list.h"
#include "dapl/transport.h"

struct pace {
	struct list node; /* on the transport's deferred list */
	uint64_t due;
	uint64_t sent_at;
	uint64_t asked_at; /* when a confirmation came that no post has followed yet, or 0 */
	uint32_t gathered;
	uint32_t streak; /* confirmations in a row that a post followed quickly */
	uint8_t doubt;	 /* each step doubles the streak that is needed */
};

void pace_init(struct transport *transport);

void pace_posted(struct transport_link *link, uint32_t length);
/* Frames have been delivered, which may have left something to send. */
void pace_received(struct transport_link *link);

/* Sends what has waited long enough. */
void pace_flush_due(struct transport *transport);
void pace_flush_all(struct transport *transport);
/* The lease has been extended, and its holder flushes meanwhile. */
void pace_follow_lease(struct transport *transport, uint64_t now);

#endif
