/* A connection request, from the listener's accept() to the consumer's answer. */
#ifndef REDAPL_TCP_CM_LISTENER_H
#define REDAPL_TCP_CM_LISTENER_H

#include "dapl/os/list.h"
#include "providers/tcp/cm/handshake.h"

/* It is on its listener's pending list, and on the loop, until its MPA request is whole. */
struct transport_conn_req {
	struct transport *transport;
	struct port_listener *listener;
	struct list node;
	struct watch watch;
	struct timer timer;
	struct countdown countdown;
	uint16_t port;
	union address peer;
	struct mpa_reader reader;
};

#endif
