/* Offering a connection request to the core, or refusing it. */
#include "providers/verbs/cma/request.h"

#include <stdlib.h>

union address peer_of(const struct cm_id *cm)
{
	union address peer = { 0 };

	address_copy(&peer, rdma_get_peer_addr(cm->id));
	return peer;
}

void reject_id(struct cm_id *cm, const uint8_t *wire, size_t size)
{
	/* It fails if the peer has given up, which needs no answer. */
	rdma_reject(cm->id, wire, (uint8_t)size);
	cm_release(cm);
}

struct port_request request_origin(const struct port_listener *listener,
				   const struct id_event *event)
{
	return (struct port_request){ .peer = peer_of(event->requester),
				      .port = ntohs(rdma_get_src_port(listener->cm->id)) };
}

void listener_offer(struct port_listener *listener, const struct id_event *event,
		    const struct port_request *info, const struct ud_address *sender_qp)
{
	struct transport_conn_req *request = calloc(1, sizeof(*request));

	if (request) {
		request->cm = event->requester;
		request->reads_in = event->conn.responder_resources;
		request->reads_out = event->conn.initiator_depth;
		if (sender_qp)
			request->sender_qp = *sender_qp;
		if (listen_offer(listener->owner, request, info))
			return;
	}
	free(request);
	reject_id(event->requester, NULL, 0);
}
