/* Writing to a QP's socket. */
#ifndef REDAPL_TCP_RDMAP_TRANSMIT_H
#define REDAPL_TCP_RDMAP_TRANSMIT_H

#include "providers/tcp/rdmap/batch.h"

/* See ACK_CREDIT. */
struct credit {
	uint32_t sequence, bytes;
};

struct transmitter {
	struct cursor cursor;
	/* A copy of what the socket left of a step: its region may be freed at any time. */
	uint8_t *backlog;
	struct iovec unsent;
	/*
	 * How many requests may be on their way. An RNR NAK shuts it. It opens again by one for
	 * each completion, so that what the next NAK wastes is about what has been gained.
	 */
	uint32_t window;
	struct credit credit;
	uint32_t held;		 /* the send that the last ACK_HOLD named */
	size_t bytes_since_send; /* that the socket has taken: this many at the least */
	bool reset;		 /* the peer's host did that, without closing first */
	bool finished;		 /* the last frames are composed */
	bool corked;		 /* the kernel is keeping back our last frames */
	bool blocked;		 /* there is more to send when the socket has room */
	bool muted;		 /* MPA lets the responder speak only after the initiator */
	bool broken;		 /* the peer takes no more, though what it sent may be unread */
};

/* Sends what is ready, unless the socket is known to be full. */
void transmit(struct transport_qp *qp);
/* Leaves them with the kernel until the next transmit(), or until this process dies. */
void transmit_corked(struct transport_qp *qp);
void transmit_unblocked(struct transport_qp *qp);
/* Of a QP that has ended, once. What the socket does not take stays in @unsent. */
void transmit_last_frames(struct transport_qp *qp);
/* Frees the backlog, which a later need allocates again. */
void transmit_free(struct transport_qp *qp);

#endif
