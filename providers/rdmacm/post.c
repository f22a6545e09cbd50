/* Posting work requests. The consumer's segment lists go to the driver as they are. */
#include <errno.h>
#include <stdlib.h>

#include "providers/rdmacm/link.h"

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

/* Soft-iWARP refuses a receive or a read with no segments, but takes an empty one. */
static struct ibv_sge empty_segment;

static DAT_RETURN post_result(int error)
{
	/* Drivers disagree about the sign. */
	if (unlikely(error))
		return system_failure(abs(error), DAT_RESOURCE_CREDITS, "post work");
	return DAT_SUCCESS;
}

/* An iWARP QP refuses work once its connection is gone. The core flushes it with the rest. */
static RARE DAT_RETURN post_refused(struct transport_link *link, int error)
{
	if (!link->transport->iwarp || abs(error) == ENOMEM || link->stage < STAGE_ESTABLISHED)
		return post_result(error);
	cq_drain(link->requests.cq);
	cq_drain(link->receives.cq);
	link_fail(link, LINK_DISCONNECTED, "the device takes no more work on it");
	return DAT_SUCCESS;
}

static DAT_RETURN link_result(struct transport_link *link, int error)
{
	return likely(!error) ? DAT_SUCCESS : post_refused(link, error);
}

/* irdma posts the first segment of any list that is not NULL, whatever the count. */
static struct ibv_sge *verbs_list(const DAT_LMR_TRIPLET *segments, int count)
{
	return count ? (struct ibv_sge *)segments : NULL;
}

static unsigned send_flags(const struct request *request)
{
	return (request->signal ? IBV_SEND_SIGNALED : 0U) | (request->fence ? IBV_SEND_FENCE : 0U) |
	       (request->solicited ? IBV_SEND_SOLICITED : 0U);
}

static DAT_RETURN post(struct transport_link *link, struct ibv_send_wr *wr)
{
	struct ibv_send_wr *refused;

	return link_result(link, ibv_post_send(link->qp, wr, &refused));
}

static RARE DAT_RETURN bind_window(struct transport_link *link, struct ibv_send_wr *wr,
				   struct window_bind *bind)
{
	struct ibv_mw *mw = verbs_mw(bind->mw);
	struct ibv_mw_bind_info range = { bind->mr->verbs, bind->address, bind->length,
					  remote_access(link->transport, bind->rights) };
	DAT_RETURN ret;

	if (mw->type == IBV_MW_TYPE_1) {
		ret = post_result(ibv_bind_mw(
			link->qp, mw, &(struct ibv_mw_bind){ wr->wr_id, wr->send_flags, range }));
	} else {
		wr->imm_data = 0;
		wr->bind_mw.mw = mw;
		wr->bind_mw.rkey = ibv_inc_rkey(mw->rkey);
		wr->bind_mw.bind_info = range;
		ret = post(link, wr);
		/* For this type, verbs leave the key to us. */
		if (!ret)
			mw->rkey = wr->bind_mw.rkey;
	}
	bind->key = mw->rkey;
	return ret;
}

/* Inline data is copied now, but a fenced request must send what an earlier read leaves there. */
static void allow_inline(const struct transport_link *link, struct ibv_send_wr *wr,
			 const struct request *request)
{
	if (request->length - 1 < link->max_inline && !request->fence)
		wr->send_flags |= IBV_SEND_INLINE;
}

static void set_target(struct ibv_send_wr *wr, const struct request *request)
{
	wr->wr.rdma.remote_addr = request->remote_address;
	wr->wr.rdma.rkey = request->remote_key;
}

DAT_RETURN transport_post_request(struct transport_link *link, struct work *work,
				  const struct request *request)
{
	/* Only what the opcode needs is set: clearing it all costs too much. */
	struct ibv_send_wr wr;

	wr.wr_id = (uintptr_t)work;
	wr.next = NULL;
	wr.sg_list = verbs_list(request->segments, request->count);
	wr.num_sge = request->count;
	wr.opcode = opcodes[request->opcode];
	wr.send_flags = send_flags(request);

	switch (request->opcode) {
	case OP_SEND_DATAGRAM:
		if (request->length > mtu_bytes(link->transport->port.active_mtu))
			return failure(DAT_LENGTH_ERROR, DAT_NO_SUBTYPE);
		wr.wr.ud.ah = request->destination->ah;
		wr.wr.ud.remote_qpn = request->destination->qpn;
		wr.wr.ud.remote_qkey = RDMA_UDP_QKEY;
		allow_inline(link, &wr, request);
		break;
	case OP_SEND_INVALIDATE:
		wr.invalidate_rkey = request->remote_key;
		/* fall through */
	case OP_SEND:
		allow_inline(link, &wr, request);
		break;
	case OP_WRITE_IMMEDIATE:
		wr.imm_data = request->immediate;
		/* fall through */
	case OP_WRITE:
		set_target(&wr, request);
		allow_inline(link, &wr, request);
		break;
	case OP_READ:
		set_target(&wr, request);
		if (!wr.num_sge && link->transport->iwarp) {
			wr.sg_list = &empty_segment;
			wr.num_sge = 1;
		}
		break;
	case OP_FETCH_ADD:
	case OP_COMPARE_SWAP:
		wr.wr.atomic.remote_addr = request->remote_address;
		wr.wr.atomic.rkey = request->remote_key;
		wr.wr.atomic.compare_add = request->compare_or_add;
		wr.wr.atomic.swap = request->swap;
		break;
	case OP_INVALIDATE:
		wr.invalidate_rkey = verbs_mw(request->bind->mw)->rkey;
		break;
	case OP_BIND:
		return bind_window(link, &wr, request->bind);
	}
	return post(link, &wr);
}

static void fill_receive(struct ibv_recv_wr *wr, const struct transport *transport, uint64_t id,
			 const DAT_LMR_TRIPLET *segments, int count)
{
	bool pad = !count && transport->iwarp;

	wr->wr_id = id;
	wr->next = NULL;
	wr->sg_list = pad ? &empty_segment : verbs_list(segments, count);
	wr->num_sge = pad ? 1 : count;
}

DAT_RETURN transport_post_receive(struct transport_link *link, struct work *work,
				  const DAT_LMR_TRIPLET *segments, int count)
{
	struct ibv_recv_wr wr, *refused;

	fill_receive(&wr, link->transport, (uintptr_t)work, segments, count);
	return link_result(link, ibv_post_recv(link->qp, &wr, &refused));
}

DAT_RETURN transport_srq_post(struct transport_srq *srq, struct work *work,
			      const DAT_LMR_TRIPLET *segments, int count)
{
	struct ibv_recv_wr wr, *refused;

	fill_receive(&wr, srq->pd->transport, (uintptr_t)work | SHARED_WORK_TAG, segments, count);
	return post_result(ibv_post_srq_recv(srq->verbs, &wr, &refused));
}
