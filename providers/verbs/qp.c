/* Making a QP, bringing it up, and tearing it down. */
#include "providers/verbs/qp.h"

#include <errno.h>
#include <stdlib.h>

#include "dat/common/settings.h"
#include "providers/verbs/async.h"
#include "providers/verbs/describe.h"
#include "providers/verbs/rnr_pause.h"
#include "providers/verbs/worker.h"

/* How long a QP in error gets to flush. It takes microseconds, but some devices never do. */
#define FLUSH_WAIT (200 * MILLISECOND)

static DAT_RETURN reserve_cqes(struct cq_reservation *reservation, struct transport_cq *cq,
			       int depth, bool solicited_wait)
{
	*reservation = (struct cq_reservation){ .cq = cq, .entries = depth };
	return cq_reserve(cq, depth, solicited_wait, &reservation->part);
}

static void release_cqes(const struct cq_reservation *reservation)
{
	if (reservation->part)
		cq_release(reservation->cq, reservation->part, reservation->entries);
}

/* No query tells the inline limit. Some drivers refuse too much, and some give less. */
static struct ibv_qp *create_with_most_inline(struct transport_qp *qp,
					      const struct ibv_qp_init_attr *wanted)
{
	for (uint32_t size = (uint32_t)setting(SETTING_MAX_INLINE);; size /= 2) {
		struct ibv_qp_init_attr verbs_attr = *wanted;
		struct ibv_qp *verbs_qp;

		verbs_attr.cap.max_inline_data = size;
		errno = EINVAL; /* not every driver sets it */
		verbs_qp = ibv_create_qp(qp->pd->verbs, &verbs_attr);
		if (verbs_qp)
			qp->max_inline = MIN(size, verbs_attr.cap.max_inline_data);
		if (verbs_qp || errno != EINVAL || !size)
			return verbs_qp;
	}
}

/* Some devices refuse a queue of no depth or no segments. */
static DAT_RETURN create_qp(struct transport_qp *qp, const struct qp_init_attr *init_attr)
{
	struct ibv_qp_init_attr verbs_attr = {
		.qp_context = qp,
		.send_cq = qp->send_cqes.part->verbs,
		.recv_cq = (qp->srq_cq ? qp->srq_cq->part : qp->recv_cqes.part)->verbs,
		.srq = init_attr->srq ? init_attr->srq->verbs : NULL,
		.cap = { .max_send_wr = (uint32_t)init_attr->request_depth - qp->no_spare_slot,
			 .max_recv_wr =
				 init_attr->srq ? 0 : (uint32_t)MAX(init_attr->receive_depth, 1),
			 .max_send_sge = (uint32_t)init_attr->request_segments,
			 .max_recv_sge = (uint32_t)init_attr->receive_segments },
		.qp_type = init_attr->datagram ? IBV_QPT_UD : IBV_QPT_RC,
	};

	qp->verbs = create_with_most_inline(qp, &verbs_attr);
	if (!qp->verbs)
		return system_failure(errno, DAT_RESOURCE_TEP, "create a queue pair");
	qp->qp_number = qp->verbs->qp_num;
	return DAT_SUCCESS;
}

static unsigned qp_access(const struct transport *transport)
{
	return remote_access(transport, DAT_MEM_PRIV_ALL_FLAG | DAT_IB_MEM_PRIV_REMOTE_ATOMIC);
}

static int move_qp(const struct transport_qp *qp, enum ibv_qp_state state, int mask)
{
	struct ibv_qp_attr attr = { .qp_state = state,
				    .pkey_index = qp->transport->pkey_index,
				    .port_num = qp->transport->port_number,
				    .qkey = qp->transport->qkey,
				    .qp_access_flags = qp_access(qp->transport) };

	return ibv_modify_qp(qp->verbs, &attr, IBV_QP_STATE | mask);
}

int qp_stop(const struct transport_qp *qp)
{
	return move_qp(qp, IBV_QPS_ERR, 0);
}

static int move_to_init(const struct transport_qp *qp)
{
	return move_qp(qp, IBV_QPS_INIT,
		       IBV_QP_PORT | (qp->transport->iwarp ? 0 : IBV_QP_PKEY_INDEX) |
			       (qp->datagram ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS));
}

static DAT_RETURN build_qp(struct transport_qp *qp, const struct qp_init_attr *init_attr)
{
	bool solicited_wait =
		init_attr->solicited_wait && !qp->transport->quirks.misses_solicited_events;
	DAT_RETURN ret = reserve_cqes(&qp->send_cqes, init_attr->request_cq,
				      init_attr->request_depth, false);
	int error;

	qp->recv_cqes.cq = init_attr->receive_cq;
	if (!ret && init_attr->srq)
		ret = srq_cq_get(init_attr->srq, init_attr->receive_cq, solicited_wait,
				 &qp->srq_cq);
	else if (!ret)
		ret = reserve_cqes(&qp->recv_cqes, init_attr->receive_cq, init_attr->receive_depth,
				   solicited_wait);
	if (ret)
		return ret;
	groups_suspend(qp->transport->control);
	ret = create_qp(qp, init_attr);
	if (!ret && (error = move_to_init(qp)))
		ret = system_failure(error, DAT_RESOURCE_TEP, "start a queue pair");
	groups_resume(qp->transport->control);
	return ret;
}

static void destroy_qp(struct ibv_qp *verbs_qp)
{
	int error = ibv_destroy_qp(verbs_qp);

	if (!error)
		return;
	/* It stays until the device is closed, and its events must not lead to the QP. */
	verbs_qp->qp_context = NULL;
	/* A device that was removed has taken its queues with it. */
	if (error != EIO)
		system_failure(error, DAT_RESOURCE_TEP, "destroy a queue pair");
}

static void add_to_cq(struct cq_reservation *reservation, struct transport_qp *qp)
{
	reservation->qp = qp;
	table_add(&reservation->cq->qps, &reservation->by_number, qp->qp_number);
	/* So that a CQ which still fails ends this QP too. */
	cq_set_unreadable(reservation->cq, false);
}

/* Once the QP is gone and the CQ is drained again, no completion there can name its work. */
static void remove_from_cq(struct cq_reservation *reservation)
{
	cq_enter(reservation->cq);
	cq_drain(reservation->cq);
	table_remove(&reservation->cq->qps, &reservation->by_number);
	if (reservation->qp->abandoned)
		cq_count_abandoned(reservation->cq, -1);
}

static void abandon_in_cq(const struct cq_reservation *reservation)
{
	cq_enter(reservation->cq);
	cq_drain(reservation->cq);
	cq_count_abandoned(reservation->cq, +1);
}

void qp_abandon(struct transport_qp *qp)
{
	rnr_pause_free(qp);
	abandon_in_cq(&qp->send_cqes);
	abandon_in_cq(&qp->recv_cqes);
	qp->abandoned = true;
	qp->ep = NULL;
}

void qp_free(struct transport_qp *qp)
{
	rnr_pause_free(qp);
	if (qp->verbs) {
		groups_suspend(qp->transport->control);
		destroy_qp(qp->verbs);
		groups_resume(qp->transport->control);
	}
	if (qp->started) {
		remove_from_cq(&qp->send_cqes);
		remove_from_cq(&qp->recv_cqes);
	}
	release_cqes(&qp->send_cqes);
	release_cqes(&qp->recv_cqes);
	if (qp->srq_cq)
		srq_cq_put(qp->srq_cq);
	qp->transport->qp_count -= qp->started;
	transport_pd_free(qp->pd);
	free(qp->conn);
	free(qp);
}

struct destruction {
	struct job job;
	struct transport_qp *qp;
};

static void destroy_on_worker(struct job *job)
{
	destroy_qp(container_of(job, struct destruction, job)->qp->verbs);
}

static void free_destroyed(struct job *job)
{
	struct destruction *destruction = container_of(job, struct destruction, job);

	destruction->qp->verbs = NULL;
	qp_free(destruction->qp);
	free(destruction);
}

void qp_free_on_worker(struct transport_qp *qp)
{
	struct destruction *destruction = malloc(sizeof(*destruction));

	/* Blocking is better than leaving it undone. */
	if (!destruction) {
		qp_free(qp);
		return;
	}
	*destruction =
		(struct destruction){ { .run = destroy_on_worker, .done = free_destroyed }, qp };
	job_submit(qp->transport, &destruction->job);
}

/* Soft-RoCE waits 50 s for a packet that is stuck on a dead link. */
void qp_free_flushed(struct transport_qp *qp)
{
	if (qp->transport->port.state >= IBV_PORT_ACTIVE) {
		qp_free(qp);
		return;
	}
	qp_abandon(qp);
	qp_free_on_worker(qp);
}

/* A read depth of 0 would make a read hang, not fail. A region's rights protect it. */
static uint8_t read_depth(int wanted, int most)
{
	return (uint8_t)MIN(MAX(wanted, 1), most);
}

DAT_RETURN transport_qp_create(const struct qp_init_attr *init_attr, struct transport_qp **result)
{
	struct transport *transport = init_attr->pd->transport;
	struct transport_qp *qp = calloc(1, sizeof(*qp));
	DAT_RETURN ret;

	if (!qp)
		return out_of(MEMORY);
	qp->transport = transport;
	qp->post_recv = post_first_recv;
	qp->datagram = init_attr->datagram;
	qp->no_spare_slot = init_attr->no_spare_slot;
	qp->pd = init_attr->pd;
	qp->pd->references++;
	qp->reads_in = read_depth(init_attr->reads_in, transport->limits.max_qp_rd_atom);
	qp->reads_out = read_depth(init_attr->reads_out, transport->limits.max_qp_init_rd_atom);
	ret = build_qp(qp, init_attr);
	if (ret)
		qp_free(qp);
	else
		*result = qp;
	return ret;
}

void qp_start(struct transport_qp *qp, struct ep *ep)
{
	qp->ep = ep;
	qp->started = true;
	qp->transport->qp_count++;
	add_to_cq(&qp->send_cqes, qp);
	add_to_cq(&qp->recv_cqes, qp);
	cq_start_sweeping(qp->transport);
}

DAT_RETURN qp_ready_datagram(const struct transport_qp *qp)
{
	int error = move_qp(qp, IBV_QPS_RTR, IBV_QP_PKEY_INDEX);

	if (!error)
		error = move_qp(qp, IBV_QPS_RTS, IBV_QP_SQ_PSN);
	if (!error)
		return DAT_SUCCESS;
	if (!move_qp(qp, IBV_QPS_RESET, 0))
		move_to_init(qp);
	return system_failure(error, DAT_RESOURCE_TEP, "start a queue pair");
}

int qp_modify(struct transport_qp *qp, struct ibv_qp_attr *attr, int mask)
{
	attr->retry_cnt = qp->transport->ack_retries;
	attr->rnr_retry = (uint8_t)setting(SETTING_RNR_RETRY);
	/* The kernel's 0 means 655 ms for each send that finds no receive. */
	attr->min_rnr_timer = rnr_pause_code(qp);
	attr->path_mtu = capped_mtu(attr->path_mtu);
	if (setting(SETTING_IB_SL) != SETTING_UNSET)
		attr->ah_attr.sl = (uint8_t)setting(SETTING_IB_SL);
	/* The partition may have moved in the table since the QP was made. */
	attr->pkey_index = qp->transport->pkey_index;
	if (attr->qp_state == IBV_QPS_RTR)
		mask |= IBV_QP_PKEY_INDEX;
	return ibv_modify_qp(qp->verbs, attr, mask);
}

/* Until this event the QP may still hold a shared buffer, which it would take with it. */
static void await_last_wqe(struct transport_qp *qp, uint64_t deadline)
{
	struct transport *transport = qp->transport;

	/* Some devices never give it, and are waited for only once. */
	if (transport->missed_last_wqe && !transport->gives_last_wqe)
		return;
	while (!qp->last_wqe_reached &&
	       await_readable(transport, transport->verbs->async_fd, deadline))
		handle_async_events(transport);
	transport->missed_last_wqe |= !qp->last_wqe_reached;
}

/* Only the flush of a later request tells an unsignalled success from a failure. */
void qp_flush(struct transport_qp *qp, bool was_ready)
{
	uint64_t deadline = time_now() + FLUSH_WAIT;

	groups_suspend(qp->transport->control);
	if (qp_stop(qp) || qp->transport->lost)
		deadline = 0;
	if (qp->srq_cq && was_ready && deadline)
		await_last_wqe(qp, deadline);
	cq_enter(qp->send_cqes.cq);
	cq_drain(qp->send_cqes.cq);
	while (!qp->transport->iwarp && core_has_unsignalled(qp->ep) &&
	       cq_await(qp->send_cqes.cq, deadline))
		;
	cq_drain(qp->recv_cqes.cq);
}
