/* A QP's connection, from the request or the accept until the peer ends it. */
#include <errno.h>

#include "dat/common/log.h"
#include "dat/common/settings.h"
#include "providers/verbs/cma/conn.h"
#include "providers/verbs/cma/handshake.h"

struct rdma_conn_param conn_param(const struct transport_qp *qp, const uint8_t *data, size_t size)
{
	return (struct rdma_conn_param){
		.private_data = data,
		.private_data_len = (uint8_t)size,
		.responder_resources = qp->reads_in,
		.initiator_depth = qp->reads_out,
		.flow_control = 1,
		.retry_count = qp->transport->ack_retries,
		.rnr_retry_count = (uint8_t)setting(SETTING_RNR_RETRY),
		.srq = qp->srq_cq != NULL,
		.qp_num = qp->verbs->qp_num,
	};
}

/* The peer's last handshake message is late, or lost. */
void conn_comm_established(struct transport_qp *qp)
{
	if (qp->conn->cm && qp->conn->stage == STAGE_ACCEPTED)
		rdma_notify(qp->conn->cm->id, IBV_EVENT_COMM_EST);
}

void conn_fail(struct transport_qp *qp, enum cm_status end, const char *why)
{
	core_qp_ended(qp->ep, end, why, NULL);
}

static void establish(struct transport_qp *qp, const struct id_event *event)
{
	bool active = qp->conn->stage == STAGE_REQUESTED;
	struct private_data data;

	handshake_take_back(qp, qp->conn->cm->id);
	qp->conn->stage = STAGE_ESTABLISHED;
	qp->connected = true;
	if (active)
		hello_decode(event->data, event->size, &data);
	core_qp_established(qp->ep, active ? &data : NULL);
}

/* InfiniBand's accept. */
static void take_response(struct transport_qp *qp, const struct id_event *event)
{
	errno = handshake_confirm(qp, qp->conn->cm->id, &event->conn);
	if (errno) {
		log_trace("cannot finish a handshake: %m");
		conn_fail(qp, CM_REJECT, "the peer withdrew its accept, or the device failed");
		return;
	}
	establish(qp, event);
}

void conn_event(struct cm_id *cm, const struct id_event *event)
{
	struct transport_qp *qp = cm->owner;
	struct cm_result result;

	switch (event->type) {
	case RDMA_CM_EVENT_CONNECT_RESPONSE:
		take_response(qp, event);
		return;
	case RDMA_CM_EVENT_ESTABLISHED:
		establish(qp, event);
		return;
	case RDMA_CM_EVENT_ADDR_CHANGE:
	case RDMA_CM_EVENT_TIMEWAIT_EXIT:
		return;
	case RDMA_CM_EVENT_DISCONNECTED:
		/* Only a connected peer disconnects: its last handshake message was lost. */
		if (qp->conn->stage == STAGE_ACCEPTED)
			establish(qp, event);
		break;
	default:
		break;
	}
	if (qp->conn->stage >= STAGE_REQUESTED)
		qp->conn->stage = qp->conn->stage == STAGE_REQUESTED ? STAGE_REFUSED : STAGE_OVER;
	result = cm_result_of(cm, event);
	core_qp_ended(qp->ep, result.end, result.why, &result.data);
}
