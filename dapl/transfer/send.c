/* Posting to the request queue: sends, RDMA, atomics and binds. */
#include "dapl/transfer/send.h"
#include "dapl/memory/segments.h"
#include "dapl/transfer/completion.h"
#include "dapl/transfer/ep_state.h"

enum {
	ATOMIC_SIZE = sizeof(uint64_t)
};

static const uint8_t operations[OPCODES] = {
	[OP_SEND] = DAT_DTO_SEND,
	[OP_SEND_INVALIDATE] = DAT_DTO_SEND,
	[OP_SEND_DATAGRAM] = DAT_IB_DTO_SEND_UD,
	[OP_WRITE] = DAT_DTO_RDMA_WRITE,
	[OP_WRITE_IMMEDIATE] = DAT_IB_DTO_RDMA_WRITE_IMMED,
	[OP_READ] = DAT_DTO_RDMA_READ,
	[OP_FETCH_ADD] = DAT_IB_DTO_FETCH_ADD,
	[OP_COMPARE_SWAP] = DAT_IB_DTO_CMP_SWAP,
	[OP_INVALIDATE] = DAT_DTO_LMR_INVALIDATE,
};

static bool is_atomic(enum opcode opcode)
{
	return opcode == OP_FETCH_ADD || opcode == OP_COMPARE_SWAP;
}

static bool is_rd_atomic(enum opcode opcode)
{
	return opcode == OP_READ || is_atomic(opcode);
}

static bool has_room(struct ep *ep, int slots)
{
	if (ep->sq.used + slots > ep->attr.max_request_dtos && ep->qp) {
		/* Suppressed requests must free their WQEs with no dequeue by the consumer. */
		post_drain_wr_if_unsignalled(ep);
		transport_drain(ep->connection->request_cq);
	}
	return ep->sq.used + slots <= ep->attr.max_request_dtos;
}

OUT_OF_LINE DAT_RETURN check_send_allowed(struct ep *ep, enum opcode opcode,
					  DAT_COMPLETION_FLAGS flags, DAT_RETURN if_bad_flags)
{
	if (flags & ~(unsigned)ALL_COMPLETION_FLAGS)
		return if_bad_flags;
	if ((opcode == OP_SEND_DATAGRAM) != ep_is_datagram(ep))
		return not_supported();
	if (ep->state != DAT_EP_STATE_CONNECTED && ep->state != DAT_EP_STATE_DISCONNECTED)
		return ep_state_error(ep);
	if (!ep->sq.evd)
		return bad_state(EP_EVD_REQUEST);
	return has_room(ep, 1) ? DAT_SUCCESS : out_of(CREDITS);
}

static inline bool choose_signal(struct ep *ep, DAT_COMPLETION_FLAGS flags)
{
	if ((flags & DAT_COMPLETION_SUPPRESS_FLAG) && ep->unsignalled++ < ep->unsignalled_max)
		return false;
	ep->unsignalled = 0;
	return true;
}

/* If the refused request was the signalled one, the next must be signalled instead. */
static RARE DAT_RETURN undo_post(struct ep *ep, DAT_RETURN error)
{
	ep_record(ep)->requests_done +=
		wqe_is_transfer(container_of(ep->sq.pending.end, struct wqe, next));
	wq_undo_post(&ep->sq, error);
	if (!ep_is_datagram(ep) && core_has_unsignalled(ep))
		ep->unsignalled = ep->unsignalled_max;
	return error;
}

static inline DAT_RETURN submit(struct ep *ep, struct wqe *wqe, struct send_wr *request,
				DAT_COMPLETION_FLAGS flags)
{
	DAT_RETURN ret;

	request->fence = flags & FENCE_FLAGS;
	request->solicited = flags & DAT_COMPLETION_SOLICITED_WAIT_FLAG;
	ret = transport_post_send(ep->qp, wqe, request);
	return likely(!ret) ? DAT_SUCCESS : undo_post(ep, ret);
}

static inline DAT_RETURN submit_or_flush(struct ep *ep, struct wqe *wqe, struct send_wr *request,
					 DAT_COMPLETION_FLAGS flags)
{
	if (likely(ep_has_open_qp(ep)))
		return submit(ep, wqe, request, flags);
	/* No CQE will come, so a thread that is closing the QP must not wait for one. It flushes.
	 */
	wqe->flags &= (uint8_t)~WQE_SUPPRESSED;
	if (!ep->qp)
		wq_flush(&ep->sq, DAT_DTO_ERR_FLUSHED);
	return DAT_SUCCESS;
}

/* The WQE is queued first: a transport may complete it before its post returns. */
static inline struct wqe *new_wqe(struct ep *ep, uint8_t operation, DAT_DTO_COOKIE cookie,
				  DAT_COMPLETION_FLAGS flags)
{
	struct wqe *wqe = wq_get_wqe(&ep->sq);

	wqe->cookie = cookie;
	wqe->operation = operation;
	wqe->flags = (uint8_t)(flags & (WQE_SUPPRESSED | WQE_NO_NOTIFY));
	fifo_push(&ep->sq.pending, wqe);
	return wqe;
}

static inline struct wqe *new_transfer(struct ep *ep, struct send_wr *request,
				       DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags)
{
	struct wqe *wqe = new_wqe(ep, operations[request->opcode], cookie, flags);

	/* With no peer to write to, a datagram endpoint could post no drain WR. */
	request->signal = request->opcode == OP_SEND_DATAGRAM || choose_signal(ep, flags);
	if (operations[request->opcode] >= DAT_DTO_EXTENSION_BASE)
		wqe->flags |= WQE_DETAILED;
	wqe->length = request->length;
	counter_add(&ep_record(ep)->posted[request->opcode], request->length);
	return wqe;
}

static inline bool can_post_fast(const struct ep *ep, DAT_COMPLETION_FLAGS flags)
{
	return wq_is_open(&ep->sq) && flags <= DAT_COMPLETION_SUPPRESS_FLAG;
}

static inline DAT_RETURN check_remote(struct send_wr *request, const DAT_RMR_TRIPLET *remote)
{
	if (unlikely(!remote))
		return bad_argument(5);
	if (is_atomic(request->opcode) &&
	    (request->length != ATOMIC_SIZE || remote->virtual_address % ATOMIC_SIZE))
		return request->length == ATOMIC_SIZE ? bad_argument(5) : bad_argument(3);
	if (!is_atomic(request->opcode) && unlikely(request->length > remote->segment_length))
		return failure(DAT_LENGTH_ERROR, DAT_NO_SUBTYPE);
	request->remote_address = remote->virtual_address;
	request->remote_key = remote->rmr_context;
	return DAT_SUCCESS;
}

static inline DAT_RETURN transfer(struct ep *ep, struct send_wr request,
				  const DAT_RMR_TRIPLET *remote, DAT_DTO_COOKIE cookie,
				  DAT_COMPLETION_FLAGS flags)
{
	enum opcode opcode = request.opcode;
	bool sends =
		opcode == OP_SEND || opcode == OP_SEND_INVALIDATE || opcode == OP_SEND_DATAGRAM;
	struct checked_segments checked;
	DAT_RETURN ret;

	if (unlikely(!can_post_fast(ep, flags) || opcode == OP_SEND_DATAGRAM)) {
		ret = check_send_allowed(ep, opcode, flags,
					 sends ? bad_argument(5) : bad_argument(6));
		if (ret)
			return ret;
	}
	ret = check_segments(ep->pz, request.segments, request.count, ep->sq.segments,
			     is_rd_atomic(opcode) ? DAT_MEM_PRIV_LOCAL_WRITE_FLAG : 0, &checked);
	request.segments = checked.list;
	request.count = checked.count;
	request.length = checked.length;
	if (!ret && !sends)
		ret = check_remote(&request, remote);
	if (unlikely(ret))
		return ret;
	return submit_or_flush(ep, new_transfer(ep, &request, cookie, flags), &request, flags);
}

DAT_RETURN post_transfer(struct ep *ep, struct send_wr *request, const DAT_RMR_TRIPLET *remote,
			 DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags)
{
	if (is_rd_atomic(request->opcode) && !ep->attr.max_rdma_read_out &&
	    ep->state == DAT_EP_STATE_CONNECTED)
		return out_of(CREDITS);
	return transfer(ep, *request, remote, cookie, flags);
}

/* Always signalled: the window's state is unknown until the CQE. */
DAT_RETURN post_bind(struct ep *ep, struct rmr *rmr, struct send_wr *request, DAT_RMR_COOKIE cookie,
		     DAT_COMPLETION_FLAGS flags)
{
	struct wqe *wqe = new_wqe(ep, DAT_DTO_BIND_MW, cookie, flags);
	DAT_RETURN ret;

	wqe->flags |= WQE_BINDS;
	wqe->rmr = &rmr->object;
	rmr->object.pins++;
	if (ep->qp)
		rmr->unconfirmed_binds++;
	request->signal = choose_signal(ep, DAT_COMPLETION_DEFAULT_FLAG);
	ret = submit_or_flush(ep, wqe, request, flags);
	if (ret)
		rmr->unconfirmed_binds--;
	return ret;
}

DAT_RETURN post_rebind(struct ep *ep, struct rmr *rmr, struct send_wr *request,
		       DAT_RMR_COOKIE cookie, DAT_COMPLETION_FLAGS flags)
{
	struct send_wr invalidate = { .opcode = OP_INVALIDATE, .bind = request->bind };
	struct wqe *wqe;
	DAT_RETURN ret;

	if (!has_room(ep, 2))
		return out_of(CREDITS);
	wqe = new_wqe(ep, operations[OP_INVALIDATE], (DAT_DTO_COOKIE){ 0 }, 0);
	wqe->flags = WQE_INTERNAL;
	request->bind->invalidation = wqe;
	ret = submit(ep, wqe, &invalidate, DAT_COMPLETION_DEFAULT_FLAG);
	if (ret)
		return ret;
	ret = post_bind(ep, rmr, request, cookie, flags);
	return ret ? undo_post(ep, ret) : DAT_SUCCESS;
}

void post_drain_wr(struct ep *ep)
{
	struct connection *connection = ep->connection;
	struct send_wr request = { .opcode = OP_WRITE, .signal = true };
	int unsignalled = ep->unsignalled;

	if (connection->drain_posted || connection->closing)
		return;
	connection->drain_posted = true;
	connection->drain_wr.flags = WQE_INTERNAL;
	ep->unsignalled = 0;
	fifo_push(&ep->sq.pending, &connection->drain_wr);
	if (transport_post_send(ep->qp, &connection->drain_wr, &request)) {
		fifo_remove(&ep->sq.pending, &connection->drain_wr);
		connection->drain_posted = false;
		ep->unsignalled = unsignalled;
	}
}

void post_drain_wr_if_unsignalled(struct ep *ep)
{
	if (ep->unsignalled && ep->sq.pending.first)
		post_drain_wr(ep);
}

static OUT_OF_LINE DAT_RETURN post_send_slow(DAT_EP_HANDLE handle, DAT_COUNT count,
					     const DAT_LMR_TRIPLET *segments, DAT_DTO_COOKIE cookie,
					     DAT_COMPLETION_FLAGS flags, struct group *claimed)
{
	struct ep *ep LOCKED_FAST = handle_lock_slow(handle, DAT_HANDLE_TYPE_EP, claimed);
	struct send_wr request = { .opcode = OP_SEND, .segments = segments, .count = count };

	return ep ? post_transfer(ep, &request, NULL, cookie, flags) : bad_handle(EP);
}

static inline DAT_RETURN post_send_fast(struct ep *locked, const DAT_LMR_TRIPLET *segment,
					DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags)
{
	struct ep *ep LOCKED_FAST = locked;
	struct send_wr request = { .opcode = OP_SEND,
				   .segments = segment,
				   .count = 1,
				   .length = segment->segment_length };

	return submit(ep, new_transfer(ep, &request, cookie, flags), &request,
		      DAT_COMPLETION_DEFAULT_FLAG);
}

HOT_PATH DAT_RETURN ep_post_send(DAT_EP_HANDLE handle, DAT_COUNT count, DAT_LMR_TRIPLET *segments,
				 DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags)
{
	struct ep *ep = handle;
	struct group *claimed;

	if (!handle_try_fast(handle, DAT_HANDLE_TYPE_EP, &claimed))
		return post_send_slow(handle, count, segments, cookie, flags, claimed);
	if (likely(can_post_fast(ep, flags) && is_one_good_segment(ep->pz, segments, count, 0)))
		return post_send_fast(ep, segments, cookie, flags);
	lock_release(&claimed->lock);
	return post_send_slow(handle, count, segments, cookie, flags, NULL);
}

HOT_PATH DAT_RETURN ep_post_rdma_write(DAT_EP_HANDLE handle, DAT_COUNT count,
				       DAT_LMR_TRIPLET *segments, DAT_DTO_COOKIE cookie,
				       const DAT_RMR_TRIPLET *remote, DAT_COMPLETION_FLAGS flags)
{
	struct ep *ep LOCKED_FAST = handle_lock_fast(handle, DAT_HANDLE_TYPE_EP);
	struct send_wr request = { .opcode = OP_WRITE, .segments = segments, .count = count };

	return likely(ep) ? transfer(ep, request, remote, cookie, flags) : bad_handle(EP);
}

DAT_RETURN ep_post_send_with_invalidate(DAT_EP_HANDLE handle, DAT_COUNT count,
					DAT_LMR_TRIPLET *segments, DAT_DTO_COOKIE cookie,
					DAT_COMPLETION_FLAGS flags, DAT_BOOLEAN invalidate,
					DAT_RMR_CONTEXT key)
{
	struct ep *ep LOCKED_FAST = handle_lock_fast(handle, DAT_HANDLE_TYPE_EP);
	struct send_wr request = { .opcode = invalidate ? OP_SEND_INVALIDATE : OP_SEND,
				   .segments = segments,
				   .count = count,
				   .remote_key = key };

	if (!ep)
		return bad_handle(EP);
	if (invalidate && !ep->object.device->info.ep_windows)
		return not_supported();
	return post_transfer(ep, &request, NULL, cookie, flags);
}

/* A read stops at the end of the shorter side. */
static DAT_RETURN read_into(struct ep *ep, DAT_COUNT count, const DAT_LMR_TRIPLET *segments,
			    DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote,
			    DAT_COMPLETION_FLAGS flags)
{
	DAT_COUNT most = ep->object.device->info.limits.max_iov_segments_per_rdma_read;
	DAT_LMR_TRIPLET trimmed[SEGMENTS_MAX];
	struct send_wr request = { .opcode = OP_READ, .segments = trimmed, .count = count };
	uint32_t left;

	if (count < 0 || count > MIN(most, SEGMENTS_MAX))
		return bad_argument(2);
	if (count && !segments)
		return bad_argument(3);
	if (!remote)
		return bad_argument(5);
	left = remote->segment_length;
	for (DAT_COUNT i = 0; i < count; i++) {
		trimmed[i] = segments[i];
		trimmed[i].segment_length = MIN(segments[i].segment_length, left);
		left -= trimmed[i].segment_length;
	}
	return post_transfer(ep, &request, remote, cookie, flags);
}

DAT_RETURN ep_post_rdma_read(DAT_EP_HANDLE handle, DAT_COUNT count, DAT_LMR_TRIPLET *segments,
			     DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote,
			     DAT_COMPLETION_FLAGS flags)
{
	struct ep *ep LOCKED_FAST = handle_lock_fast(handle, DAT_HANDLE_TYPE_EP);

	return ep ? read_into(ep, count, segments, cookie, remote, flags) : bad_handle(EP);
}

DAT_RETURN ep_post_rdma_read_to_rmr(DAT_EP_HANDLE handle, const DAT_RMR_TRIPLET *sink,
				    DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote,
				    DAT_COMPLETION_FLAGS flags)
{
	struct ep *ep LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_EP);
	DAT_LMR_TRIPLET segment;
	DAT_RETURN ret;

	if (!ep)
		return bad_handle(EP);
	if (!sink || !remote)
		return sink ? bad_argument(4) : bad_argument(2);
	ret = check_send_allowed(ep, OP_READ, flags, bad_argument(5));
	if (!ret)
		ret = rmr_locate(ep->pz, sink, &segment);
	return ret ? ret : read_into(ep, 1, &segment, cookie, remote, flags);
}
