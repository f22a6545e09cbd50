/* A connection request, from the listener's accept() to the consumer's answer. */
#ifndef REDAPL_TCP_LISTENER_H
#define REDAPL_TCP_LISTENER_H

#include "dapl/list.h"
#include "providers/tcp/handshake.h"

/* A client is a stranger, on its listener's list and the loop, until its request is whole. */
struct transport_request {
	struct transport *transport;
	struct transport_listener *listener;
	struct list node;
	struct watch watch;
	struct timer timeout;
	uint16_t port;
	union address peer;
	struct greeting greeting;
};

#endif
