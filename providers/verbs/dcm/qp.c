/* The core's calls on a connection, passed on to the manager. */
#include "providers/verbs/dcm/conn.h"
#include "providers/verbs/rnr_pause.h"

DAT_RETURN transport_qp_start(struct transport_qp *qp, struct ep *ep, bool active)
{
	DAT_RETURN ret;

	if (qp->datagram) {
		/* With the group entered, no poll can miss its first completion. */
		ret = qp_ready_datagram(qp);
	} else {
		groups_suspend(qp->transport->control);
		ret = dcm_of(qp->transport)->calls->open(qp->transport, active, &qp->conn);
		groups_resume(qp->transport->control);
	}
	if (ret)
		return ret;
	if (qp->conn)
		qp->conn->qp = qp;
	qp_start(qp, ep);
	return DAT_SUCCESS;
}

void transport_connect(struct transport_qp *qp, const union address *peer, DAT_CONN_QUAL qualifier,
		       const struct private_data *data)
{
	struct dcm_message request = conn_request(qp->conn, qualifier, data);

	groups_suspend(qp->transport->control);
	dcm_of(qp->transport)->calls->connect(qp->conn, peer, &request);
	groups_resume(qp->transport->control);
}

void transport_accept(struct transport_qp *qp, struct transport_conn_req *request,
		      const struct private_data *data)
{
	struct dcm_message reply;
	DAT_RETURN ret;

	rnr_pause_lengthen(qp);
	groups_suspend(qp->transport->control);
	ret = conn_answer(qp->conn, &request->message, data, &reply);
	dcm_of(qp->transport)->calls->accept(qp->conn, request, ret ? NULL : &reply);
	if (ret)
		conn_ended(qp->conn, CM_FAILURE, "the device has no path to the peer", NULL);
	groups_resume(qp->transport->control);
}

struct qp_progress transport_qp_progress(const struct transport_qp *qp)
{
	struct qp_progress progress =
		qp->conn ? qp->conn->progress : (struct qp_progress){ .peer_reached = true };

	progress.path = dcm_of(qp->transport)->calls->name;
	return progress;
}

void transport_qp_close(struct transport_qp *qp)
{
	bool was_ready = qp->datagram || (qp->conn && qp->conn->qp_ready);

	if (qp->conn) {
		groups_suspend(qp->transport->control);
		dcm_of(qp->transport)->calls->close(qp->conn);
		qp->conn = NULL;
	}
	if (qp->started) {
		qp_flush(qp, was_ready);
		qp_free_flushed(qp);
	} else {
		qp_free(qp);
	}
}
