/* An endpoint's connection, from the attempt to its one last event. */
#ifndef REDAPL_CONNECTION_H
#define REDAPL_CONNECTION_H

#include "dapl/ep.h"
#include "dapl/state.h"

enum {
	OPCODES = OP_INVALIDATE + 1,
	ARRIVALS = ARRIVAL_WRITE_IMMEDIATE + 1
};

struct connection {
	/* These outlast a reset. */
	struct tally posted[OPCODES], arrived[ARRIVALS];
	uint64_t connects, disconnects;

	struct ep *ep;
	struct transport_cq *request_cq, *receive_cq;
	union address peer; /* without a port */
	DAT_CONN_QUAL local_qualifier, remote_qualifier;
	struct private_data data; /* of the accept or the reject */

	/* Serves each state in turn: the deadline, the next probe, and an end to carry out. */
	struct timer timer;
	uint64_t close_deadline; /* NEVER, until it is only waiting for its end */
	bool ended;
	enum stimulus end;
	const char *why;

	struct notice *established_notice, *last_notice;
	struct fifo held; /* receives that beat ESTABLISHED */
	struct work marker;
	bool marker_posted;
	struct list rmrs;
	struct list lookups; /* of a datagram endpoint */
};

/* A qualifier above 16 bits folds onto a port as in OFA dapl, so that the two can meet. */
uint16_t qualifier_port(DAT_CONN_QUAL qualifier);

/* For stimuli that neither start nor end a link. */
DAT_RETURN connection_advance(struct ep *ep, enum stimulus stimulus);

/* Gives @ep its link and hands over its early receives. On failure, nothing has changed. */
DAT_RETURN connection_open(struct ep *ep, enum stimulus stimulus);
/* Names the peer of an opened connection, and sets the deadline of the attempt. */
void connection_start(struct ep *ep, const union address *peer, DAT_CONN_QUAL remote_qualifier,
		      uint64_t timeout);
/* As the endpoint is freed: no event follows. */
void connection_destroy(struct ep *ep);

/* Brings the record up to date with the device. */
void connection_collect(struct ep *ep);
void connection_note_request_done(struct ep *ep);
void connection_note_flush(struct ep *ep);

DAT_RETURN ep_disconnect(DAT_EP_HANDLE handle, DAT_CLOSE_FLAGS flags);

/* connect.c */
DAT_RETURN take_private_data(struct private_data *data, DAT_COUNT size, const void *bytes,
			     DAT_RETURN_SUBTYPE size_argument);
DAT_RETURN ep_connect(DAT_EP_HANDLE handle, DAT_IA_ADDRESS_PTR address, DAT_CONN_QUAL qualifier,
		      DAT_TIMEOUT timeout, DAT_COUNT size, DAT_PVOID bytes, DAT_QOS qos,
		      DAT_CONNECT_FLAGS flags);
DAT_RETURN ep_dup_connect(DAT_EP_HANDLE handle, DAT_EP_HANDLE model_handle, DAT_TIMEOUT timeout,
			  DAT_COUNT size, DAT_PVOID bytes, DAT_QOS qos);
DAT_RETURN ep_common_connect(DAT_EP_HANDLE handle, DAT_IA_ADDRESS_PTR address, DAT_TIMEOUT timeout,
			     DAT_COUNT size, DAT_PVOID bytes);

#endif
