/* The active side, up to its request: the hello that must go ahead, and resolution. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "providers/rdmacm/link.h"
#include "providers/rdmacm/sidr.h"

struct attempt {
	union address peer;
	struct private_data data;
	struct cm *sidr;
	uint8_t wire[HELLO_SIZE];
	size_t wire_size;
};

static void resolved(struct cm *cm, const struct cm_event *event)
{
	struct transport_link *link = cm->owner;
	struct rdma_conn_param offer;

	if (event->type != RDMA_CM_EVENT_ROUTE_RESOLVED) {
		link_event(cm, event);
		return;
	}
	offer = link_offer(link, link->attempt->wire, link->attempt->wire_size);
	cm->handle = link_event;
	link->stage = STAGE_REQUESTED;
	/* An iWARP device may refuse at once what others refuse by an event. */
	if (rdma_connect(cm->id, &offer))
		link_event(cm, &(struct cm_event){ .type = RDMA_CM_EVENT_CONNECT_ERROR,
						   .status = -errno });
	attempt_drop(link);
}

static void send_request(struct transport_link *link, size_t wire_size)
{
	link->attempt->wire_size = wire_size;
	link->stage = STAGE_RESOLVING;
	cm_resolve(link->cm, &link->attempt->peer);
}

static void hello_answered(struct transport_link *link, const struct cm_event *event)
{
	struct attempt *attempt = link->attempt;
	struct token token;
	enum token_reply reply = token_reply_decode(event->data, event->size, &token);

	cm_release(attempt->sidr);
	attempt->sidr = NULL;
	if (reply == TOKEN_GRANTED) {
		request_encode(attempt->wire, &attempt->data, &token);
		send_request(link, REQUEST_SIZE);
	} else if (reply == TOKEN_REFUSED) {
		link_fail(link, LINK_REJECT, "the peer has too many requests waiting");
	} else if (attempt->data.size <= REQUEST_SIZE) {
		memcpy(attempt->wire, attempt->data.bytes, REQUEST_SIZE);
		send_request(link, REQUEST_SIZE);
	} else {
		link_fail(link, LINK_REJECT,
			  "nobody listens on that qualifier, or the peer takes only 56 bytes of "
			  "data");
	}
}

static void sidr_event(struct cm *cm, const struct cm_event *event)
{
	struct transport_link *link = cm->owner;

	if (event->type == RDMA_CM_EVENT_ROUTE_RESOLVED) {
		if (sidr_send(cm, &link->attempt->data, NULL))
			link_fail(link, LINK_FAILURE, "the hello could not be sent");
	} else if (event->type == RDMA_CM_EVENT_ESTABLISHED ||
		   (event->type == RDMA_CM_EVENT_UNREACHABLE && event->status > 0)) {
		hello_answered(link, event);
	} else {
		link_event(cm, event);
	}
}

DAT_RETURN attempt_prepare(struct transport_link *link)
{
	DAT_RETURN ret;

	link->attempt = calloc(1, sizeof(*link->attempt));
	if (!link->attempt)
		return out_of(MEMORY);
	ret = cm_create(link->transport, RDMA_PS_TCP, resolved, link, &link->cm);
	if (ret)
		attempt_drop(link);
	return ret;
}

void attempt_drop(struct transport_link *link)
{
	if (link->attempt && link->attempt->sidr)
		cm_release(link->attempt->sidr);
	free(link->attempt);
	link->attempt = NULL;
}

void transport_connect(struct transport_link *link, const union address *peer,
		       const struct private_data *data)
{
	struct attempt *attempt = link->attempt;

	attempt->peer = *peer;
	attempt->data = *data;
	if (link->transport->iwarp) {
		hello_encode(attempt->wire, data, &link->transport->address);
		send_request(link, HELLO_SIZE);
	} else if (data->size <= SHORT_DATA_MAX) {
		request_encode(attempt->wire, data, NULL);
		send_request(link, REQUEST_SIZE);
	} else if (cm_create(link->transport, RDMA_PS_UDP, sidr_event, link, &attempt->sidr)) {
		link_fail(link, LINK_FAILURE, "the hello could not be sent");
	} else {
		link->stage = STAGE_SENDING_HELLO;
		cm_resolve(attempt->sidr, peer);
	}
}

struct link_progress transport_link_progress(const struct transport_link *link)
{
	const struct cm *cm = link->attempt && link->attempt->sidr ? link->attempt->sidr : link->cm;
	struct link_progress progress = { .stage = "waiting for the peer's answer",
					  .peer_reached = true };

	if (!cm)
		return progress;
	progress.local_port = ntohs(rdma_get_src_port(link->cm->id));
	if (link->attempt && !cm->address_resolved) {
		progress.stage = "resolving its address";
		progress.peer_reached = false;
	} else if (link->attempt && (cm->resolving || link->stage != STAGE_SENDING_HELLO)) {
		progress.stage = "resolving the route";
	}
	return progress;
}
