/* Creating, starting and closing a QP. */
#include "dat/common/settings.h"
#include "providers/common/socket.h"
#include "providers/tcp/cm/accept.h"
#include "providers/tcp/cm/connect.h"
#include "providers/tcp/cm/rendezvous.h"
#include "providers/tcp/cq.h"
#include "providers/tcp/progress/device.h"
#include "providers/tcp/progress/keepalive.h"
#include "providers/tcp/progress/poller.h"
#include "providers/tcp/rdmap/local_input.h"
#include "providers/tcp/rdmap/recv_queue.h"
#include "providers/tcp/rdmap/send_queue.h"
#include "providers/tcp/stream/linger.h"

/* A peer with no receive and no RNR NAK never reads abandoned requests. A reset gets through. */
#define ABANDONED_LINGER (500 * MILLISECOND)

static void qp_free(struct transport_qp *qp)
{
	ring_free(&qp->sq);
	ring_free(&qp->orq);
	ring_free(&qp->rq);
	ring_free(&qp->responses);
	local_free(qp->local);
	rnr_free(qp);
	input_free(qp);
	transmit_free(qp);
	free(qp);
}

static bool make_queues(struct transport_qp *qp, const struct qp_init_attr *init_attr)
{
	return sq_init(qp, init_attr) && rq_init(qp, init_attr) &&
	       ring_init(&qp->responses, (size_t)init_attr->reads_in + CONFIRMATION_SLOTS,
			 sizeof(struct frame));
}

DAT_RETURN transport_qp_create(const struct qp_init_attr *init_attr, struct transport_qp **result)
{
	struct transport_qp *qp = calloc(1, sizeof(*qp));

	if (!qp)
		return out_of(MEMORY);
	qp->transport = container_of(init_attr->pd->keys, struct transport, keys);
	qp->pd = init_attr->pd;
	qp->srq = init_attr->srq;
	qp->cq = init_attr->request_cq;
	qp->fd = -1;
	qp->tx.window = UINT32_MAX;
	qp->consumer_reads = (uint16_t)init_attr->reads_out;
	list_init(&qp->rnr.frames);
	list_init(&qp->coalesce.node);
	list_init(&qp->in_transport);
	list_init(&qp->in_poller);
	qp->keepalive.timer.expired = keepalive_expired;
	list_init(&qp->starved_node);
	if (!make_queues(qp, init_attr)) {
		qp_free(qp);
		return out_of(MEMORY);
	}
	*result = qp;
	return DAT_SUCCESS;
}

DAT_RETURN transport_qp_start(struct transport_qp *qp, struct ep *ep, bool active)
{
	struct transport_poller *poller = cq_poller(qp->cq);
	DAT_RETURN ret = list_empty(&poller->qps) ? DAT_SUCCESS : poll_set_open(poller);

	if (!ret && active)
		ret = connect_prepare(qp);
	if (ret)
		return ret;
	qp->ep = ep;
	qp->poller = poller;
	list_append(&poller->qps, &qp->in_poller);
	list_append(&qp->transport->qps, &qp->in_transport);
	return DAT_SUCCESS;
}

/* True if the socket has carried frames, and may still owe some. */
static bool stop(struct transport_qp *qp)
{
	bool was_added = qp->epoll_events;

	qp->closing = true;
	/* Confirmations may be waiting in the socket, both to be read and to be answered. */
	if (qp->phase == PHASE_OPEN && qp->local)
		local_read(qp, true);
	else if (qp->phase == PHASE_OPEN)
		input_read(qp);
	if (qp->phase == PHASE_OPEN)
		transmit(qp);
	qp_end(qp, CM_DISCONNECTED, NULL, NULL);
	qp_service(qp);
	rq_return_shared(qp);
	poll_set_remove(qp);
	list_remove(&qp->in_transport);
	list_remove(&qp->in_poller);
	list_remove(&qp->coalesce.node);
	loop_disarm(qp->transport->loop, &qp->keepalive.timer);
	return was_added && !qp->tx.broken && !qp->local;
}

void transport_qp_close(struct transport_qp *qp)
{
	uint64_t timeout = (uint64_t)setting(SETTING_DISCONNECT_TIMEOUT_MS) * MILLISECOND;
	struct transport *transport = qp->transport;
	bool lingers = qp->poller && stop(qp);

	groups_suspend(loop_control(transport->loop));
	connect_finish(qp);
	accept_finish(qp);
	if (ring_count(&qp->sq) && !qp->takes_acks)
		timeout = MIN(timeout, ABANDONED_LINGER);
	/* Its credit has not been taken back, so a close would pass for a delivery. */
	if (!lingers && qp->tx.cursor.credited)
		socket_reset(qp->fd);
	if (lingers)
		linger(&transport->lingering, transport->loop, qp->fd, qp->tx.unsent, timeout,
		       qp->delivery.placed);
	else if (qp->fd >= 0)
		socket_close(qp->fd);
	qp_free(qp);
	groups_resume(loop_control(transport->loop));
}
