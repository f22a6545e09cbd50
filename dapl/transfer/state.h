/* The endpoint state machine: one table, and no I/O. */
#ifndef REDAPL_TRANSFER_STATE_H
#define REDAPL_TRANSFER_STATE_H

#include "dapl/transport.h"

enum cm_event {
	/* From the transport. */
	ON_CONSUMER_REJECT = CM_CONSUMER_REJECT,
	ON_REJECT = CM_REJECT,
	ON_UNREACHABLE = CM_UNREACHABLE,
	ON_TIMED_OUT = CM_TIMED_OUT,
	ON_DISCONNECTED = CM_DISCONNECTED,
	ON_FAILURE = CM_FAILURE,
	ON_QUEUE_ERROR = CM_QUEUE_ERROR,
	ON_ESTABLISHED,
	/* From service points. */
	ON_RESERVE,
	ON_REQUEST,
	ON_RELEASE,
	/* From the consumer. */
	ON_CONNECT,
	ON_ACCEPT,
	ON_GRACEFUL_CLOSE,
	ON_ABRUPT_CLOSE,
	ON_RESET,
	CM_EVENTS
};

struct transition {
	bool allowed;
	DAT_EP_STATE next;
	DAT_EVENT_NUMBER event; /* or 0 */
};

struct transition state_after(DAT_EP_STATE state, enum cm_event cm_event);

/* By a service point or a request. */
static inline bool state_is_claimed(DAT_EP_STATE state)
{
	return state_after(state, ON_RELEASE).allowed;
}

static inline bool state_is_attempting(DAT_EP_STATE state)
{
	return state_after(state, ON_ESTABLISHED).allowed;
}

/* DAT_INVALID_STATE, with the subtype that names @state. */
DAT_RETURN state_refusal(DAT_EP_STATE state);
const char *state_event_name(DAT_EVENT_NUMBER event);

#endif
