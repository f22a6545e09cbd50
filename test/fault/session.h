/*
 * A consumer that recovers from a fault, and keeps count of its work. Client and server share one
 * IA and one EVD, so that a single wait sees whatever a fault leads to.
 */
#ifndef REDAPL_FAULT_SESSION_H
#define REDAPL_FAULT_SESSION_H

#include "test/fault/sweep.h"

/* Leaves the sides with buffers of this size, and no endpoints. */
void open_session(size_t buffer_size);
/* Frees each object, checking that nothing completed twice or not at all. */
void close_session(void);
/* Closes the IA with all that is in it. */
void abandon_session(void);

/* @attr and @srq may be NULL. */
void make_ep(struct side *side, const DAT_EP_ATTR *attr, DAT_SRQ_HANDLE srq);
void make_listener(DAT_PSP_FLAGS flags);

/* The cookie for one more operation, which must then complete exactly once. */
uint64_t new_operation(void);
/* For one that may stay posted, or succeed in silence. */
uint64_t new_optional_operation(void);
/* Posts, with a new cookie in the variable of that name. */
#define POST(call)                                                                                 \
	do {                                                                                       \
		uint64_t cookie = new_operation();                                                 \
		PERSIST(call);                                                                     \
	} while (0)

/* Takes one event, and notes it if it is a completion or concerns a connection. */
DAT_EVENT take_event(void);
/* Waits for all that must complete. False if anything failed since the connection was made. */
bool await_operations(void);

struct conversation {
	int private_size; /* at least 1 */
	bool rejected;
	/* Given a connection. False if it was cut short. May be NULL. */
	bool (*work)(void);
	bool stays_connected;
	/* If not NULL, in place of dat_ep_connect(). */
	DAT_RETURN (*connect)(DAT_COUNT size, void *data);
	DAT_PSP_FLAGS psp_flags;
	/* Unless 0, where requests are handed on to before they are answered. */
	DAT_CONN_QUAL handoff;
};

/* Connects, works and disconnects. If the fault spoils that, resets and does it all again. */
void converse(struct conversation conversation);

#endif
