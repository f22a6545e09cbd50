/* Starting and closing a QP, with its cm_id. */
#include <stdlib.h>

#include "providers/verbs/cma/connect.h"

DAT_RETURN transport_qp_start(struct transport_qp *qp, struct ep *ep, bool active)
{
	DAT_RETURN ret;

	qp->conn = calloc(1, sizeof(*qp->conn));
	if (!qp->conn)
		return out_of(MEMORY);
	groups_suspend(qp->transport->control);
	ret = active && !qp->datagram ? attempt_prepare(qp) : DAT_SUCCESS;
	groups_resume(qp->transport->control);
	/* With the group entered, no poll can miss its first completion. */
	if (qp->datagram)
		ret = qp_ready_datagram(qp);
	if (ret) {
		free(qp->conn);
		qp->conn = NULL;
	} else {
		qp_start(qp, ep);
	}
	return ret;
}

static void free_abandoned_qp(void *qp)
{
	qp_free(qp);
}

static void free_closed_qp(void *qp)
{
	qp_free_on_worker(qp);
}

/*
 * An iWARP card closes its TCP connection in the background, having stopped the QP's work. To move
 * that QP to error resets the connection, or is refused, and to destroy it waits for the peer.
 */
static void close_in_background(struct transport_qp *qp, struct cm_id *cm)
{
	struct control *control = qp->transport->control;
	bool orderly, closing;

	cq_enter(qp->send_cqes.cq);
	cq_drain(qp->send_cqes.cq);
	orderly = !core_has_requests(qp->ep);
	groups_suspend(control);
	if (!orderly)
		qp_stop(qp);
	closing = !rdma_disconnect(cm->id);
	/* Only a flush gives back a shared buffer. */
	if (qp->srq_cq || !closing)
		qp_flush(qp, true);
	qp_abandon(qp);
	cm->owner = qp;
	cm->afterwards = free_closed_qp;
	groups_suspend(control);
	if (closing)
		cm_linger(cm);
	else
		cm_release(cm);
	groups_resume(control);
}

void transport_qp_close(struct transport_qp *qp)
{
	struct conn conn;
	bool stuck;

	if (!qp->conn) {
		qp_free(qp);
		return;
	}
	groups_suspend(qp->transport->control);
	attempt_drop(qp);
	conn = *qp->conn;
	*qp->conn = (struct conn){ .stage = STAGE_OVER };
	if (qp->transport->iwarp && !qp->transport->quirks.closes_at_once && conn.cm &&
	    conn.stage == STAGE_ESTABLISHED) {
		close_in_background(qp, conn.cm);
		return;
	}
	/* On iWARP the kernel holds the id and the QP until the peer answers, or for 10 s. */
	stuck = qp->transport->iwarp && conn.stage == STAGE_REQUESTED;
	if (conn.cm && conn.stage == STAGE_ESTABLISHED)
		cm_disconnect(conn.cm);
	else if (conn.cm && !stuck)
		cm_release(conn.cm);
	qp_flush(qp, conn.stage >= STAGE_ACCEPTED || qp->datagram);
	if (stuck) {
		qp_abandon(qp);
		cm_release_on_worker(conn.cm, free_abandoned_qp, qp);
	} else {
		qp_free_flushed(qp);
	}
}
