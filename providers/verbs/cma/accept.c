/* The passive side: listening, accepting and rejecting. */
#include <errno.h>
#include <stdlib.h>

#include "dat/common/log.h"
#include "providers/verbs/cma/conn.h"
#include "providers/verbs/cma/failover.h"
#include "providers/verbs/cma/handshake.h"
#include "providers/verbs/cma/sidr.h"
#include "providers/verbs/rnr_pause.h"

/* The progress thread takes requests as they come; the core keeps the consumer's backlog. */
enum {
	KERNEL_BACKLOG = 1024
};

static void request_arrived(struct cm_id *cm, const struct id_event *event)
{
	struct port_listener *listener = cm->owner;
	struct port_request info;
	struct token token;

	if (event->type != RDMA_CM_EVENT_CONNECT_REQUEST)
		return;
	info = request_origin(listener, event);
	if (cm->transport->iwarp) {
		hello_decode(event->data, event->size, &info.data);
		info.qualifier = qualifier_decode(event->data, event->size, HELLO_SIZE);
	} else if (request_decode(event->data, event->size, &info.data, &token)) {
		if (!sidr_redeem(listener, &token, &info)) {
			reject_id(event->requester, NULL, 0);
			return;
		}
	} else if (event->conn.flow_control == FLOW_CONTROL_EXPLICIT &&
		   event->size == REQUEST_SIZE) {
		info.qualifier = request_decode_explicit(event->data, info.port, &info.data);
	}
	listener_offer(listener, event, &info, NULL);
}

static int listen_on(const struct cm_id *cm, uint16_t port)
{
	union address address = cma_of(cm->transport)->address;

	address_set_port(&address, port);
	return rdma_bind_addr(cm->id, &address.any) || rdma_listen(cm->id, KERNEL_BACKLOG) ? errno
											   : 0;
}

/* Without it only 53 to 64 bytes of private data and datagram lookups fail, so the port stays. */
static DAT_RETURN listen_for_sidr(struct port_listener *listener, uint16_t port)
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

static DAT_RETURN start_listening(struct transport *transport, struct port_listener *listener,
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
	if (is_on_another_port(listener->cm))
		return out_of(DEVICE);
	*port = ntohs(rdma_get_src_port(listener->cm->id));
	return transport->iwarp ? DAT_SUCCESS : listen_for_sidr(listener, *port);
}

static void close_listener(struct port_listener *listener)
{
	if (listener->cm)
		cm_release(listener->cm);
	if (listener->sidr)
		cm_release(listener->sidr);
	sidr_forget_hellos(listener, NEVER);
	free(listener);
}

static DAT_RETURN open_listener(struct transport *transport, struct transport_listener *owner,
				uint16_t *port, struct port_listener **result)
{
	struct port_listener *listener = calloc(1, sizeof(*listener));
	DAT_RETURN ret;

	if (!listener)
		return out_of(MEMORY);
	listener->owner = owner;
	list_init(&listener->hellos);
	ret = start_listening(transport, listener, port);
	if (ret)
		close_listener(listener);
	else
		*result = listener;
	return ret;
}

DAT_RETURN transport_listen(struct transport *transport, struct sp *sp, DAT_CONN_QUAL *qualifier,
			    struct transport_listener **result)
{
	static const struct port_calls calls = { open_listener, close_listener, qualifier_port };

	return listen_on_ports(&calls, transport, sp, qualifier, result);
}

void transport_accept(struct transport_qp *qp, struct transport_conn_req *request,
		      const struct private_data *data)
{
	struct rdma_conn_param offer;
	uint8_t wire[HELLO_SIZE];

	hello_encode(wire, data, &cma_of(qp->transport)->address);
	offer = conn_param(qp, wire, sizeof(wire));
	offer.responder_resources = MIN(offer.responder_resources, request->reads_in);
	offer.initiator_depth = MIN(offer.initiator_depth, request->reads_out);
	qp->conn->cm = request->cm;
	qp->conn->cm->owner = qp;
	qp->conn->cm->handle = conn_event;
	free(request);
	rnr_pause_lengthen(qp);

	groups_suspend(qp->transport->control);
	errno = handshake_accept(qp, qp->conn->cm->id, &offer);
	if (errno) {
		log_trace("cannot accept: %m");
		conn_fail(qp, CM_REJECT, "the peer has given up, or the device failed");
	} else {
		qp->conn->stage = STAGE_ACCEPTED;
	}
	groups_resume(qp->transport->control);
}

void transport_reject(struct transport_conn_req *request, const struct private_data *data)
{
	uint8_t wire[HELLO_REJECT_SIZE];

	if (data)
		hello_encode_reject(wire, data, &cma_of(request->cm->transport)->address);
	reject_id(request->cm, data ? wire : NULL, data ? sizeof(wire) : 0);
	free(request);
}
