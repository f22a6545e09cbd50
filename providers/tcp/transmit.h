/* Writing to a link's socket. */
#ifndef REDAPL_TCP_TRANSMIT_H
#define REDAPL_TCP_TRANSMIT_H

#include "providers/tcp/batch.h"

struct transmitter {
	struct cursor cursor;
	/* A copy of what the socket left of a step: its region may be freed at any time. */
	uint8_t *backlog;
	struct iovec unsent;
	bool blocked; /* there is more to send when the socket has room */
	bool muted;   /* MPA lets the responder speak only after the initiator */
	bool broken;  /* the peer takes no more, though what it sent may be unread */
};

/* Sends what is ready, unless the socket is known to be full. */
void transmit(struct transport_link *link);
void transmit_unblocked(struct transport_link *link);
/* Sends the last frames, and disposes of the socket. */
void transmit_farewell(struct transport_link *link, enum fault fault, const struct frame *culprit);
/* Frees the backlog, which a later need allocates again. */
void transmit_free(struct transport_link *link);

#endif
