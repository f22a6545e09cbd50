/* Serving a qualifier on its port, and on its alias if it has one. */
#ifndef REDAPL_COMMON_LISTEN_H
#define REDAPL_COMMON_LISTEN_H

#include "dapl/transport.h"
#include "providers/common/qualifier.h"

struct port_listener;

struct port_calls {
	/* With a *@port of 0, chooses one. */
	DAT_RETURN(*open)
	(struct transport *transport, struct transport_listener *owner, uint16_t *port,
	 struct port_listener **result);
	void (*close)(struct port_listener *listener);
	uint16_t (*port_of)(DAT_CONN_QUAL qualifier);
};

/* See transport_listen(). */
DAT_RETURN listen_on_ports(const struct port_calls *calls, struct transport *transport,
			   struct sp *sp, DAT_CONN_QUAL *qualifier,
			   struct transport_listener **result);
/* For a port that cannot be opened. Logs what is news. */
DAT_RETURN listen_failure(int error, uint16_t port);

struct port_request {
	union address peer; /* with its port */
	struct private_data data;
	bool datagram;
	uint16_t port;		 /* ours, at which it arrived */
	DAT_CONN_QUAL qualifier; /* that it asks for, or 0 if it does not say */
};

/* See core_conn_req_arrived(). Refuses one that is for another qualifier of the port. */
bool listen_offer(const struct transport_listener *listener, struct transport_conn_req *conn_req,
		  const struct port_request *request);

#endif
