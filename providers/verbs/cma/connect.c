/* The active side, up to its request: the ports to try, and the hello that must go ahead. */
#include <errno.h>
#include <stdlib.h>

#include "providers/verbs/cma/connect.h"
#include "providers/verbs/cma/handshake.h"
#include "providers/verbs/cma/sidr.h"

struct attempt {
	union address peer;
	DAT_CONN_QUAL qualifier;
	struct private_data data;
	struct cm_id *sidr;
	bool hello_repeated;
	bool alias_first; /* see transport_connect() */
	bool explicit;	  /* see request_decode_explicit() */
	uint8_t wire[HELLO_SIZE + QUALIFIER_RECORD_SIZE];
	size_t wire_size;
};

static bool attempt_try_alias(struct transport_qp *qp);
static void try_port(struct transport_qp *qp);

static void active_event(struct cm_id *cm, const struct id_event *event)
{
	struct transport_qp *qp = cm->owner;

	if (cm_result_of(cm, event).end == CM_REJECT && attempt_try_alias(qp))
		return;
	conn_event(cm, event);
	if (qp->connected)
		attempt_drop(qp);
}

static void resolved(struct cm_id *cm, const struct id_event *event)
{
	struct transport_qp *qp = cm->owner;
	struct rdma_conn_param offer;

	if (event->type != RDMA_CM_EVENT_ROUTE_RESOLVED) {
		active_event(cm, event);
		return;
	}
	offer = conn_param(qp, qp->conn->attempt->wire, qp->conn->attempt->wire_size);
	if (qp->conn->attempt->explicit)
		offer.flow_control = FLOW_CONTROL_EXPLICIT;
	cm->handle = active_event;
	qp->conn->stage = STAGE_REQUESTED;
	/* An iWARP device may refuse at once what others refuse by an event. */
	errno = handshake_request(qp, cm->id, &offer);
	if (errno)
		active_event(cm, &(struct id_event){ .type = RDMA_CM_EVENT_CONNECT_ERROR,
						     .status = -errno });
}

static void send_request(struct transport_qp *qp, size_t wire_size, bool explicit)
{
	qp->conn->attempt->wire_size = wire_size;
	qp->conn->attempt->explicit = explicit;
	qp->conn->stage = STAGE_RESOLVING;
	cm_resolve(qp->conn->cm, &qp->conn->attempt->peer);
}

static void drop_sidr(struct attempt *attempt)
{
	if (attempt->sidr)
		cm_release(attempt->sidr);
	attempt->sidr = NULL;
}

static void hello_answered(struct transport_qp *qp, const struct id_event *event)
{
	struct attempt *attempt = qp->conn->attempt;
	struct token token;
	enum token_reply reply = token_reply_decode(event->data, event->size, &token);

	drop_sidr(attempt);
	if (reply == TOKEN_GRANTED) {
		request_encode(attempt->wire, &attempt->data, &token);
		send_request(qp, REQUEST_SIZE, false);
	} else if (reply == TOKEN_REFUSED) {
		conn_fail(qp, CM_REJECT, "the peer has too many requests waiting");
	} else if (attempt->alias_first && address_port(&attempt->peer) != attempt->qualifier) {
		address_set_port(&attempt->peer, qualifier_port(attempt->qualifier));
		try_port(qp);
	} else if (attempt->data.size <= SHORT_DATA_MAX) {
		request_encode(attempt->wire, &attempt->data, NULL);
		send_request(qp, REQUEST_SIZE, false);
	} else if (attempt->data.size <= REQUEST_SIZE) {
		send_request(qp, REQUEST_SIZE, request_encode_bare(attempt->wire, &attempt->data));
	} else if (!attempt_try_alias(qp)) {
		conn_fail(qp, CM_REJECT,
			  "nobody listens on that qualifier, or the peer takes only 56 bytes of "
			  "data");
	}
}

static void send_hello(struct transport_qp *qp);

static void sidr_event(struct cm_id *cm, const struct id_event *event)
{
	struct transport_qp *qp = cm->owner;
	struct attempt *attempt = qp->conn->attempt;
	bool unreachable = event->type == RDMA_CM_EVENT_UNREACHABLE;

	if (event->type == RDMA_CM_EVENT_ROUTE_RESOLVED) {
		if (sidr_send(cm, attempt->qualifier, &attempt->data, NULL))
			conn_fail(qp, CM_FAILURE, "the hello could not be sent");
	} else if (event->type == RDMA_CM_EVENT_ESTABLISHED || (unreachable && event->status > 0)) {
		hello_answered(qp, event);
	} else if (unreachable && event->status == -ETIMEDOUT && !attempt->hello_repeated) {
		/* The kernel's minute may have passed while the whole job was suspended. */
		attempt->hello_repeated = true;
		drop_sidr(attempt);
		send_hello(qp);
	} else {
		active_event(cm, event);
	}
}

static void send_hello(struct transport_qp *qp)
{
	struct attempt *attempt = qp->conn->attempt;

	qp->conn->stage = STAGE_SENDING_HELLO;
	if (cm_create(qp->transport, RDMA_PS_UDP, sidr_event, qp, &attempt->sidr))
		conn_fail(qp, CM_FAILURE, "the hello could not be sent");
	else
		cm_resolve(attempt->sidr, &attempt->peer);
}

static void try_port(struct transport_qp *qp)
{
	struct attempt *attempt = qp->conn->attempt;
	bool port_says_all = address_port(&attempt->peer) == attempt->qualifier;

	if (qp->transport->iwarp) {
		hello_encode(attempt->wire, &attempt->data, &cma_of(qp->transport)->address);
		qualifier_encode(attempt->wire + HELLO_SIZE, attempt->qualifier);
		send_request(qp, sizeof(attempt->wire), false);
	} else if (port_says_all && attempt->data.size <= SHORT_DATA_MAX) {
		request_encode(attempt->wire, &attempt->data, NULL);
		send_request(qp, REQUEST_SIZE, true);
	} else if (attempt->data.size <= QUALIFIED_DATA_MAX) {
		request_encode_qualified(attempt->wire, &attempt->data, attempt->qualifier);
		send_request(qp, REQUEST_SIZE, true);
	} else {
		send_hello(qp);
	}
}

/* Nobody took the request at a privileged port. False if there is no alias left to try. */
static bool attempt_try_alias(struct transport_qp *qp)
{
	struct attempt *attempt = qp->conn->attempt;
	uint16_t alias = attempt ? qualifier_alias(attempt->qualifier) : 0;
	struct cm_id *cm;

	if (!alias || attempt->alias_first || address_port(&attempt->peer) == alias ||
	    cm_create(qp->transport, RDMA_PS_TCP, resolved, qp, &cm))
		return false;
	drop_sidr(attempt);
	cm_release(qp->conn->cm);
	qp->conn->cm = cm;
	address_set_port(&attempt->peer, alias);
	try_port(qp);
	return true;
}

DAT_RETURN attempt_prepare(struct transport_qp *qp)
{
	DAT_RETURN ret;

	qp->conn->attempt = calloc(1, sizeof(*qp->conn->attempt));
	if (!qp->conn->attempt)
		return out_of(MEMORY);
	ret = cm_create(qp->transport, RDMA_PS_TCP, resolved, qp, &qp->conn->cm);
	if (ret)
		attempt_drop(qp);
	return ret;
}

void attempt_drop(struct transport_qp *qp)
{
	if (qp->conn->attempt)
		drop_sidr(qp->conn->attempt);
	free(qp->conn->attempt);
	qp->conn->attempt = NULL;
}

void transport_connect(struct transport_qp *qp, const union address *peer, DAT_CONN_QUAL qualifier,
		       const struct private_data *data)
{
	struct attempt *attempt = qp->conn->attempt;
	uint16_t alias = qualifier_alias(qualifier);

	attempt->peer = *peer;
	/* A lent QP does not survive a rejection, so a hello finds out which port to ask. */
	attempt->alias_first = alias && library_moves_qps(qp->transport);
	address_set_port(&attempt->peer, attempt->alias_first ? alias : qualifier_port(qualifier));
	attempt->qualifier = qualifier;
	attempt->data = *data;
	groups_suspend(qp->transport->control);
	(attempt->alias_first ? send_hello : try_port)(qp);
	groups_resume(qp->transport->control);
}

struct qp_progress transport_qp_progress(const struct transport_qp *qp)
{
	const struct cm_id *cm = qp->conn->attempt && qp->conn->attempt->sidr
					 ? qp->conn->attempt->sidr
					 : qp->conn->cm;
	struct qp_progress progress = { .stage = "waiting for the peer's answer",
					.peer_reached = true,
					.path = "rdma_cm" };

	if (!cm)
		return progress;
	progress.local_qualifier = ntohs(rdma_get_src_port(qp->conn->cm->id));
	if (qp->conn->stage > STAGE_RESOLVING)
		return progress;
	if (qp->conn->attempt && !cm->address_resolved) {
		progress.stage = "resolving its address";
		progress.peer_reached = false;
	} else if (qp->conn->attempt && (cm->resolving || qp->conn->stage != STAGE_SENDING_HELLO)) {
		progress.stage = "resolving the route";
	}
	return progress;
}
