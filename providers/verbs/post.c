/* Posting work requests. The consumer's segment lists go to the driver as they are. */
#include <errno.h>
#include <stdlib.h>

#include "dat/common/log.h"
#include "providers/verbs/describe.h"
#include "providers/verbs/qp.h"

_Static_assert(sizeof(DAT_LMR_TRIPLET) == sizeof(struct ibv_sge) &&
		       offsetof(DAT_LMR_TRIPLET, segment_length) ==
			       offsetof(struct ibv_sge, length) &&
		       offsetof(DAT_LMR_TRIPLET, lmr_context) == offsetof(struct ibv_sge, lkey),
	       "a triplet must be laid out like a verbs segment");

static const enum ibv_wr_opcode opcodes[] = {
	[OP_SEND] = IBV_WR_SEND,
	[OP_SEND_INVALIDATE] = IBV_WR_SEND_WITH_INV,
	[OP_SEND_DATAGRAM] = IBV_WR_SEND,
	[OP_WRITE] = IBV_WR_RDMA_WRITE,
	[OP_WRITE_IMMEDIATE] = IBV_WR_RDMA_WRITE_WITH_IMM,
	[OP_READ] = IBV_WR_RDMA_READ,
	[OP_FETCH_ADD] = IBV_WR_ATOMIC_FETCH_AND_ADD,
	[OP_COMPARE_SWAP] = IBV_WR_ATOMIC_CMP_AND_SWP,
	[OP_BIND] = IBV_WR_BIND_MW,
	[OP_INVALIDATE] = IBV_WR_LOCAL_INV,
};

/* For a driver that needs a segment. */
static struct ibv_sge empty_segment;

static DAT_RETURN post_result(int error)
{
	/* Drivers disagree about the sign. */
	if (unlikely(error))
		return system_failure(abs(error), DAT_RESOURCE_CREDITS, "post work");
	return DAT_SUCCESS;
}

/* RESET if the driver does not say, as several for iWARP do not. */
static enum ibv_qp_state state_of(const struct transport_qp *qp)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_RESET };
	struct ibv_qp_init_attr unused;

	ibv_query_qp(qp->verbs, &attr, IBV_QP_STATE, &unused);
	return attr.qp_state;
}

/* Work that is refused because the connection is gone is flushed by the core, with the rest. */
static RARE DAT_RETURN post_refused(struct transport_qp *qp, int error)
{
	enum ibv_qp_state state;

	if (!qp->transport->quirks.refuses_work_in_error || abs(error) == ENOMEM || !qp->connected)
		return post_result(error);
	if (qp->takes_no_work)
		return DAT_SUCCESS;
	state = state_of(qp);
	if (state == IBV_QPS_RTS)
		return post_result(error);
	qp->takes_no_work = true;
	errno = abs(error);
	log_if_enabled(state == IBV_QPS_RESET ? LOG_CLASS_WARNING : LOG_CLASS_TRACE,
		       "cannot post work: %m; taking its connection for ended");
	cq_drain(qp->send_cqes.cq);
	cq_drain(qp->recv_cqes.cq);
	core_qp_ended(qp->ep, CM_DISCONNECTED, "the device takes no more work on it", NULL);
	return DAT_SUCCESS;
}

static DAT_RETURN qp_post_result(struct transport_qp *qp, int error)
{
	return likely(!error) ? DAT_SUCCESS : post_refused(qp, error);
}

/* With no slot to spare, a probe keeps one of the consumer's until its completion is polled. */
static bool reclaim_slot(const struct transport_qp *qp)
{
	return qp->no_spare_slot && cq_drain(qp->send_cqes.cq);
}

static RARE DAT_RETURN request_refused(struct transport_qp *qp, struct ibv_send_wr *refused,
				       int error)
{
	if (abs(error) == ENOMEM && reclaim_slot(qp))
		error = ibv_post_send(qp->verbs, refused, &refused);
	return qp_post_result(qp, error);
}

static unsigned send_flags(const struct send_wr *request)
{
	return (request->signal ? IBV_SEND_SIGNALED : 0U) | (request->fence ? IBV_SEND_FENCE : 0U) |
	       (request->solicited ? IBV_SEND_SOLICITED : 0U);
}

static DAT_RETURN post(struct transport_qp *qp, struct ibv_send_wr *wr)
{
	struct ibv_send_wr *refused;
	int error = ibv_post_send(qp->verbs, wr, &refused);

	/* Keeping @wr over the call would cost every post a register. */
	return likely(!error) ? DAT_SUCCESS : request_refused(qp, refused, error);
}

/* One post for both. A device that takes only the first cannot undo it, so the QP ends. */
static DAT_RETURN post_behind_invalidation(struct transport_qp *qp, struct ibv_send_wr *wr,
					   const struct window_bind *bind)
{
	struct ibv_send_wr invalidation = { .wr_id = (uintptr_t)bind->invalidation,
					    .next = wr,
					    .opcode = IBV_WR_LOCAL_INV,
					    .invalidate_rkey = verbs_mw(bind->mw)->rkey };
	struct ibv_send_wr *refused = NULL;
	int error = ibv_post_send(qp->verbs, &invalidation, &refused);

	if (!error || refused != wr)
		return qp_post_result(qp, error);
	core_qp_ended(qp->ep, CM_FAILURE, "the device refused to bind a window again", NULL);
	return DAT_SUCCESS;
}

static RARE DAT_RETURN bind_window(struct transport_qp *qp, struct ibv_send_wr *wr,
				   struct window_bind *bind)
{
	struct ibv_mw *mw = verbs_mw(bind->mw);
	struct ibv_mw_bind_info range = { bind->mr->verbs, bind->address, bind->length,
					  remote_access(qp->transport, bind->rights) };
	DAT_RETURN ret;

	reclaim_slot(qp);
	if (mw->type == IBV_MW_TYPE_1) {
		ret = qp_post_result(
			qp, ibv_bind_mw(qp->verbs, mw,
					&(struct ibv_mw_bind){ wr->wr_id, wr->send_flags, range }));
	} else {
		wr->imm_data = 0;
		wr->bind_mw.mw = mw;
		wr->bind_mw.rkey = ibv_inc_rkey(mw->rkey);
		wr->bind_mw.bind_info = range;
		ret = bind->invalidation ? post_behind_invalidation(qp, wr, bind) : post(qp, wr);
		/* For this type, verbs leave the key to us. */
		if (!ret)
			mw->rkey = wr->bind_mw.rkey;
	}
	bind->key = mw->rkey;
	return ret;
}

/* Inline data is copied now, but a fenced request must send what an earlier read leaves there. */
static void allow_inline(const struct transport_qp *qp, struct ibv_send_wr *wr,
			 const struct send_wr *request)
{
	if (request->length - 1 < qp->max_inline && !request->fence &&
	    (request->count == 1 || !qp->transport->quirks.inlines_one_segment))
		wr->send_flags |= IBV_SEND_INLINE;
}

static void set_target(struct transport_qp *qp, struct ibv_send_wr *wr,
		       const struct send_wr *request)
{
	targets_add(&qp->send_cqes.cq->targets, wr->wr_id, request);
	wr->wr.rdma.remote_addr = request->remote_address;
	wr->wr.rdma.rkey = request->remote_key;
}

DAT_RETURN transport_post_send(struct transport_qp *qp, struct wqe *wqe,
			       const struct send_wr *request)
{
	/* Only what the opcode needs is set: clearing it all costs too much. */
	struct ibv_send_wr wr;

	wr.wr_id = (uintptr_t)wqe;
	wr.next = NULL;
	wr.sg_list = list_or_null(request->segments, request->count);
	wr.num_sge = request->count;
	wr.opcode = opcodes[request->opcode];
	wr.send_flags = send_flags(request);

	switch (request->opcode) {
	case OP_SEND_DATAGRAM:
		if (request->length > mtu_bytes(qp->transport->port.active_mtu))
			return failure(DAT_LENGTH_ERROR, DAT_NO_SUBTYPE);
		wr.wr.ud.ah = request->destination->ah;
		wr.wr.ud.remote_qpn = request->destination->qpn;
		wr.wr.ud.remote_qkey = qp->transport->qkey;
		allow_inline(qp, &wr, request);
		break;
	case OP_SEND_INVALIDATE:
		targets_add(&qp->send_cqes.cq->targets, wr.wr_id, request);
		wr.invalidate_rkey = request->remote_key;
		/* fall through */
	case OP_SEND:
		allow_inline(qp, &wr, request);
		break;
	case OP_WRITE_IMMEDIATE:
		wr.imm_data = request->immediate;
		/* fall through */
	case OP_WRITE:
		set_target(qp, &wr, request);
		allow_inline(qp, &wr, request);
		break;
	case OP_READ:
		set_target(qp, &wr, request);
		if (!wr.num_sge && qp->transport->quirks.needs_a_segment) {
			wr.sg_list = &empty_segment;
			wr.num_sge = 1;
		}
		break;
	case OP_FETCH_ADD:
	case OP_COMPARE_SWAP:
		targets_add(&qp->send_cqes.cq->targets, wr.wr_id, request);
		wr.wr.atomic.remote_addr = request->remote_address;
		wr.wr.atomic.rkey = request->remote_key;
		wr.wr.atomic.compare_add = request->compare_or_add;
		wr.wr.atomic.swap = request->swap;
		break;
	case OP_INVALIDATE:
		if (request->bind->invalidation)
			return DAT_SUCCESS; /* it goes with the bind */
		wr.invalidate_rkey = verbs_mw(request->bind->mw)->rkey;
		break;
	case OP_BIND:
		return bind_window(qp, &wr, request->bind);
	}
	return post(qp, &wr);
}

static void fill_receive(struct ibv_recv_wr *wr, const struct transport *transport, uint64_t id,
			 const DAT_LMR_TRIPLET *segments, int count)
{
	bool pad = !count && transport->quirks.needs_a_segment;

	wr->wr_id = id;
	wr->next = NULL;
	wr->sg_list = pad ? &empty_segment : list_or_null(segments, count);
	wr->num_sge = pad ? 1 : count;
}

DAT_RETURN transport_post_recv(struct transport_qp *qp, struct wqe *wqe,
			       const DAT_LMR_TRIPLET *segments, int count)
{
	struct ibv_recv_wr wr, *refused;

	fill_receive(&wr, qp->transport, (uintptr_t)wqe, segments, count);
	return qp_post_result(qp, qp->post_recv(qp->verbs, &wr, &refused));
}

DAT_RETURN transport_srq_post(struct transport_srq *srq, struct wqe *wqe,
			      const DAT_LMR_TRIPLET *segments, int count)
{
	struct ibv_recv_wr wr, *refused;

	fill_receive(&wr, srq->pd->transport, (uintptr_t)wqe | SRQ_WQE_TAG, segments, count);
	return post_result(ibv_post_srq_recv(srq->verbs, &wr, &refused));
}
