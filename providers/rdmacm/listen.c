/* The passive side: listening, accepting and rejecting. */
#include "providers/rdmacm/listen.h"

#include <errno.h>
#include <stdlib.h>

#include "dat/common/log.h"
#include "providers/rdmacm/link.h"
#include "providers/rdmacm/sidr.h"

/* The progress thread takes requests as they come; the core keeps the consumer's backlog. */
enum {
	KERNEL_BACKLOG = 1024
};

union address peer_of(const struct cm *cm)
{
	union address peer = { 0 };

	address_copy(&peer, rdma_get_peer_addr(cm->id));
	return peer;
}

void refuse(struct cm *cm, const uint8_t *wire, size_t size)
{
	/* It fails if the peer has given up, which needs no answer. */
	rdma_reject(cm->id, wire, (uint8_t)size);
	cm_release(cm);
}

void listener_offer(struct transport_listener *listener, const struct cm_event *event,
		    const struct private_data *data, const struct datagram_place *place)
{
	struct request_info info = { peer_of(event->requester), *data, place != NULL };
	struct transport_request *request = calloc(1, sizeof(*request));

	if (request) {
		request->cm = event->requester;
		request->reads_in = event->conn.responder_resources;
		request->reads_out = event->conn.initiator_depth;
		if (place)
			request->place = *place;
		if (core_request_arrived(listener->sp, request, &info))
			return;
	}
	free(request);
	refuse(event->requester, NULL, 0);
}

static void request_arrived(struct cm *cm, const struct cm_event *event)
{
	struct transport_listener *listener = cm->owner;
	struct private_data data;
	struct token token;

	if (event->type != RDMA_CM_EVENT_CONNECT_REQUEST)
		return;
	if (cm->transport->iwarp) {
		hello_decode(event->data, event->size, &data);
	} else if (request_decode(event->data, event->size, &data, &token) &&
		   !sidr_redeem(listener, &token, event->requester, &data)) {
		refuse(event->requester, NULL, 0);
		return;
	}
	listener_offer(listener, event, &data, NULL);
}

static int listen_on(const struct cm *cm, uint16_t port)
{
	union address address = cm->transport->address;

	address_set_port(&address, port);
	return rdma_bind_addr(cm->id, &address.any) || rdma_listen(cm->id, KERNEL_BACKLOG) ? errno
											   : 0;
}

/* Without it only 53 to 64 bytes of private data and datagram lookups fail, so the port stays. */
static DAT_RETURN listen_for_sidr(struct transport_listener *listener, uint16_t port)
{
	DAT_RETURN ret = cm_create(listener->cm->transport, RDMA_PS_UDP, sidr_request_arrived,
				   listener, &listener->sidr);

	if (ret)
		return ret;
	errno = listen_on(listener->sidr, port);
	if (errno) {
		log_warning("port %u takes at most 56 bytes of private data, and no datagram "
			    "lookups: %m",
			    port);
		cm_release(listener->sidr);
		listener->sidr = NULL;
	}
	return DAT_SUCCESS;
}

static DAT_RETURN start(struct transport *transport, struct transport_listener *listener,
			uint16_t *port)
{
	DAT_RETURN ret =
		cm_create(transport, RDMA_PS_TCP, request_arrived, listener, &listener->cm);
	int error;

	if (ret)
		return ret;
	error = listen_on(listener->cm, *port);
	if (error)
		return listen_failure(error, *port);
	*port = ntohs(rdma_get_src_port(listener->cm->id));
	return transport->iwarp ? DAT_SUCCESS : listen_for_sidr(listener, *port);
}

DAT_RETURN transport_listen(struct transport *transport, struct sp *sp, uint16_t *port,
			    struct transport_listener **result)
{
	struct transport_listener *listener = calloc(1, sizeof(*listener));
	DAT_RETURN ret;

	if (!listener)
		return out_of(MEMORY);
	listener->sp = sp;
	list_init(&listener->hellos);
	ret = start(transport, listener, port);
	if (ret)
		transport_unlisten(listener);
	else
		*result = listener;
	return ret;
}

void transport_unlisten(struct transport_listener *listener)
{
	if (listener->cm)
		cm_release(listener->cm);
	if (listener->sidr)
		cm_release(listener->sidr);
	sidr_forget_hellos(listener, NEVER);
	free(listener);
}

void transport_accept(struct transport_link *link, struct transport_request *request,
		      const struct private_data *data)
{
	struct rdma_conn_param offer;
	uint8_t wire[HELLO_SIZE];

	hello_encode(wire, data, &link->transport->address);
	offer = link_offer(link, wire, sizeof(wire));
	offer.responder_resources = MIN(offer.responder_resources, request->reads_in);
	offer.initiator_depth = MIN(offer.initiator_depth, request->reads_out);
	link->cm = request->cm;
	link->cm->owner = link;
	link->cm->handle = link_event;
	free(request);

	errno = link->transport->iwarp ? 0 : link_ready_qp(link, &offer);
	if (errno || rdma_accept(link->cm->id, &offer)) {
		log_trace("cannot accept: %m");
		link_fail(link, LINK_REJECT, "the peer has given up, or the device failed");
		return;
	}
	link->stage = STAGE_ACCEPTED;
}

void transport_reject(struct transport_request *request, const struct private_data *data)
{
	uint8_t wire[HELLO_REJECT_SIZE];

	if (data)
		hello_encode_reject(wire, data, &request->cm->transport->address);
	refuse(request->cm, data ? wire : NULL, data ? sizeof(wire) : 0);
	free(request);
}
