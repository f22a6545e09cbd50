/* A link's connection, from the request or the accept until the peer ends it. */
#include <errno.h>

#include "dat/common/log.h"
#include "providers/rdmacm/link.h"

void link_fail(struct transport_link *link, enum link_end end, const char *why)
{
	core_link_ended(link->ep, end, why, NULL);
}

static void establish(struct transport_link *link, const struct cm_event *event)
{
	bool active = link->stage == STAGE_REQUESTED;
	struct private_data data;

	link->stage = STAGE_ESTABLISHED;
	if (active)
		hello_decode(event->data, event->size, &data);
	core_link_established(link->ep, active ? &data : NULL);
}

/* InfiniBand's accept. The event gives the read depths from our side. */
static void take_response(struct transport_link *link, const struct cm_event *event)
{
	struct rdma_conn_param agreed = {
		.responder_resources = link->reads_in,
		.initiator_depth = MIN(link->reads_out, event->conn.initiator_depth),
	};

	errno = link_ready_qp(link, &agreed);
	if (errno || rdma_establish(link->cm->id)) {
		log_trace("cannot finish a handshake: %m");
		link_fail(link, LINK_REJECT, "the peer withdrew its accept, or the device failed");
		return;
	}
	establish(link, event);
}

void link_event(struct cm *cm, const struct cm_event *event)
{
	struct transport_link *link = cm->owner;
	struct verdict verdict;

	switch (event->type) {
	case RDMA_CM_EVENT_CONNECT_RESPONSE:
		take_response(link, event);
		return;
	case RDMA_CM_EVENT_ESTABLISHED:
		establish(link, event);
		return;
	case RDMA_CM_EVENT_ADDR_CHANGE:
	case RDMA_CM_EVENT_TIMEWAIT_EXIT:
		return;
	case RDMA_CM_EVENT_DISCONNECTED:
		/* Only a connected peer disconnects: its last handshake message was lost. */
		if (link->stage == STAGE_ACCEPTED)
			establish(link, event);
		break;
	default:
		break;
	}
	if (link->stage >= STAGE_REQUESTED)
		link->stage = link->stage == STAGE_REQUESTED ? STAGE_REFUSED : STAGE_OVER;
	verdict = cm_verdict(cm, event);
	core_link_ended(link->ep, verdict.end, verdict.why, &verdict.data);
}
