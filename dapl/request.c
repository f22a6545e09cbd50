/* Posting to the request queue: sends, RDMA, atomics and binds. */
#include "dapl/connection.h"
#include "dapl/post.h"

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

static bool fetches(enum opcode opcode)
{
	return opcode == OP_READ || is_atomic(opcode);
}

static bool has_room(struct ep *ep, int slots)
{
	if (ep->requests.used + slots > ep->attr.max_request_dtos && ep->link) {
		/* Suppressed requests give their slots back with no call from the consumer. */
		post_marker_if_unsignalled(ep);
		transport_drain(ep->connection->request_cq);
	}
	return ep->requests.used + slots <= ep->attr.max_request_dtos;
}

OUT_OF_LINE DAT_RETURN admit_request(struct ep *ep, enum opcode opcode, DAT_COMPLETION_FLAGS flags,
				     DAT_RETURN if_bad_flags)
{
	/* NetPIPE adds UNSIGNALLED to SUPPRESS on any endpoint, where it changes nothing. */
	bool quiet = (flags & DAT_COMPLETION_UNSIGNALLED_FLAG) &&
		     !(flags & DAT_COMPLETION_SUPPRESS_FLAG);

	if ((flags & ~(unsigned)ALL_COMPLETION_FLAGS) ||
	    (quiet && !(ep->attr.request_completion_flags & DAT_COMPLETION_UNSIGNALLED_FLAG)))
		return if_bad_flags;
	if ((opcode == OP_SEND_DATAGRAM) != ep_is_datagram(ep))
		return not_supported();
	if (ep->state != DAT_EP_STATE_CONNECTED && ep->state != DAT_EP_STATE_DISCONNECTED)
		return ep_state_error(ep);
	if (!ep->requests.evd)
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

/* The refused request may have been the one whose signal was to vouch for earlier ones. */
static RARE DAT_RETURN take_back(struct ep *ep, DAT_RETURN error)
{
	queue_take_back(&ep->requests, error);
	if (!ep_is_datagram(ep) && core_requests_in_doubt(ep))
		ep->unsignalled = MAX(ep->unsignalled_max, 1);
	return error;
}

static inline DAT_RETURN submit(struct ep *ep, struct work *work, struct request *request,
				DAT_COMPLETION_FLAGS flags)
{
	DAT_RETURN ret;

	request->fence = flags & FENCE_FLAGS;
	request->solicited = flags & DAT_COMPLETION_SOLICITED_WAIT_FLAG;
	ret = transport_post_request(ep->link, work, request);
	return likely(!ret) ? DAT_SUCCESS : take_back(ep, ret);
}

static inline DAT_RETURN submit_or_flush(struct ep *ep, struct work *work, struct request *request,
					 DAT_COMPLETION_FLAGS flags)
{
	if (likely(ep->link))
		return submit(ep, work, request, flags);
	queue_flush(&ep->requests, DAT_DTO_ERR_FLUSHED);
	return DAT_SUCCESS;
}

/* The record comes first: a transport may complete the work before its post returns. */
static inline struct work *new_work(struct ep *ep, uint8_t operation, DAT_DTO_COOKIE cookie,
				    DAT_COMPLETION_FLAGS flags)
{
	struct work *work = queue_take_slot(&ep->requests);

	work->cookie = cookie;
	work->operation = operation;
	work->flags = (uint8_t)(flags & (WORK_SUPPRESSED | WORK_QUIET));
	fifo_push(&ep->requests.pending, work);
	return work;
}

static inline struct work *new_transfer(struct ep *ep, struct request *request,
					DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags)
{
	struct work *work = new_work(ep, operations[request->opcode], cookie, flags);

	/* With no peer to write to, a datagram endpoint could post no marker. */
	request->signal = request->opcode == OP_SEND_DATAGRAM || choose_signal(ep, flags);
	if (operations[request->opcode] >= DAT_DTO_EXTENSION_BASE)
		work->flags |= WORK_DETAILED;
	work->length = request->length;
	tally_add(&ep->connection->posted[request->opcode], request->length);
	return work;
}

static inline bool is_usual(const struct ep *ep, DAT_COMPLETION_FLAGS flags)
{
	return queue_is_open(&ep->requests) && flags <= DAT_COMPLETION_SUPPRESS_FLAG;
}

static inline DAT_RETURN check_remote(struct request *request, const DAT_RMR_TRIPLET *remote)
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

static inline DAT_RETURN transfer(struct ep *ep, struct request request,
				  const DAT_RMR_TRIPLET *remote, DAT_DTO_COOKIE cookie,
				  DAT_COMPLETION_FLAGS flags)
{
	enum opcode opcode = request.opcode;
	bool sends =
		opcode == OP_SEND || opcode == OP_SEND_INVALIDATE || opcode == OP_SEND_DATAGRAM;
	struct checked_segments checked;
	DAT_RETURN ret;

	if (unlikely(!is_usual(ep, flags) || opcode == OP_SEND_DATAGRAM)) {
		ret = admit_request(ep, opcode, flags, sends ? bad_argument(5) : bad_argument(6));
		if (ret)
			return ret;
	}
	ret = check_segments(ep->pz, request.segments, request.count, ep->requests.segments,
			     fetches(opcode) ? DAT_MEM_PRIV_LOCAL_WRITE_FLAG : 0, &checked);
	request.segments = checked.list;
	request.count = checked.count;
	request.length = checked.length;
	if (!ret && !sends)
		ret = check_remote(&request, remote);
	if (unlikely(ret))
		return ret;
	return submit_or_flush(ep, new_transfer(ep, &request, cookie, flags), &request, flags);
}

DAT_RETURN post_transfer(struct ep *ep, struct request *request, const DAT_RMR_TRIPLET *remote,
			 DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags)
{
	if (fetches(request->opcode) && !ep->attr.max_rdma_read_out &&
	    ep->state == DAT_EP_STATE_CONNECTED)
		return out_of(CREDITS);
	return transfer(ep, *request, remote, cookie, flags);
}

/* Always signalled: the RMR's state is in doubt until the device reports. */
DAT_RETURN post_bind(struct ep *ep, struct rmr *rmr, struct request *request, DAT_RMR_COOKIE cookie,
		     DAT_COMPLETION_FLAGS flags)
{
	struct work *work = new_work(ep, DAT_DTO_BIND_MW, cookie, flags);
	DAT_RETURN ret;

	work->flags |= WORK_BINDS;
	work->rmr = rmr;
	rmr->object.pins++;
	if (ep->link)
		rmr->unconfirmed_binds++;
	request->signal = choose_signal(ep, DAT_COMPLETION_DEFAULT_FLAG);
	ret = submit_or_flush(ep, work, request, flags);
	if (ret)
		rmr->unconfirmed_binds--;
	return ret;
}

DAT_RETURN post_invalidate_before_bind(struct ep *ep, struct window_bind *bind)
{
	struct request request = { .opcode = OP_INVALIDATE, .bind = bind };
	struct work *work;

	if (!has_room(ep, 2))
		return out_of(CREDITS);
	work = new_work(ep, operations[OP_INVALIDATE], (DAT_DTO_COOKIE){ 0 }, 0);
	work->flags = WORK_INTERNAL;
	return submit(ep, work, &request, DAT_COMPLETION_DEFAULT_FLAG);
}

void post_marker(struct ep *ep)
{
	struct connection *connection = ep->connection;
	struct request request = { .opcode = OP_WRITE, .signal = true };
	int unsignalled = ep->unsignalled;

	if (connection->marker_posted)
		return;
	connection->marker_posted = true;
	connection->marker.flags = WORK_INTERNAL;
	ep->unsignalled = 0;
	fifo_push(&ep->requests.pending, &connection->marker);
	if (transport_post_request(ep->link, &connection->marker, &request)) {
		fifo_remove(&ep->requests.pending, &connection->marker);
		connection->marker_posted = false;
		ep->unsignalled = unsignalled;
	}
}

void post_marker_if_unsignalled(struct ep *ep)
{
	if (ep->unsignalled && ep->requests.pending.first)
		post_marker(ep);
}

static OUT_OF_LINE DAT_RETURN send_any(DAT_EP_HANDLE handle, DAT_COUNT count,
				       const DAT_LMR_TRIPLET *segments, DAT_DTO_COOKIE cookie,
				       DAT_COMPLETION_FLAGS flags, bool claimed)
{
	struct ep *ep HELD_BRIEFLY = hold_claimed(handle, DAT_HANDLE_TYPE_EP, claimed);
	struct request request = { .opcode = OP_SEND, .segments = segments, .count = count };

	return ep ? post_transfer(ep, &request, NULL, cookie, flags) : bad_handle(EP);
}

static inline DAT_RETURN send_usual(struct ep *claimed, const DAT_LMR_TRIPLET *segment,
				    DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags)
{
	struct ep *ep HELD_BRIEFLY = claimed;
	struct request request = { .opcode = OP_SEND,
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

	if (!claim(handle))
		return send_any(handle, count, segments, cookie, flags, false);
	if (likely(object_is(handle, DAT_HANDLE_TYPE_EP) && is_usual(ep, flags) &&
		   is_one_good_segment(ep->pz, segments, count, 0)))
		return send_usual(ep, segments, cookie, flags);
	return send_any(handle, count, segments, cookie, flags, true);
}

HOT_PATH DAT_RETURN ep_post_write(DAT_EP_HANDLE handle, DAT_COUNT count, DAT_LMR_TRIPLET *segments,
				  DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote,
				  DAT_COMPLETION_FLAGS flags)
{
	struct ep *ep HELD_BRIEFLY = hold_briefly(handle, DAT_HANDLE_TYPE_EP);
	struct request request = { .opcode = OP_WRITE, .segments = segments, .count = count };

	return likely(ep) ? transfer(ep, request, remote, cookie, flags) : bad_handle(EP);
}

DAT_RETURN ep_post_send_with_invalidate(DAT_EP_HANDLE handle, DAT_COUNT count,
					DAT_LMR_TRIPLET *segments, DAT_DTO_COOKIE cookie,
					DAT_COMPLETION_FLAGS flags, DAT_BOOLEAN invalidate,
					DAT_RMR_CONTEXT key)
{
	struct ep *ep HELD_BRIEFLY = hold_briefly(handle, DAT_HANDLE_TYPE_EP);
	struct request request = { .opcode = invalidate ? OP_SEND_INVALIDATE : OP_SEND,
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
	struct request request = { .opcode = OP_READ, .segments = trimmed, .count = count };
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

DAT_RETURN ep_post_read(DAT_EP_HANDLE handle, DAT_COUNT count, DAT_LMR_TRIPLET *segments,
			DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote,
			DAT_COMPLETION_FLAGS flags)
{
	struct ep *ep HELD_BRIEFLY = hold_briefly(handle, DAT_HANDLE_TYPE_EP);

	return ep ? read_into(ep, count, segments, cookie, remote, flags) : bad_handle(EP);
}

DAT_RETURN ep_post_read_to_rmr(DAT_EP_HANDLE handle, const DAT_RMR_TRIPLET *sink,
			       DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote,
			       DAT_COMPLETION_FLAGS flags)
{
	struct ep *ep HELD_BRIEFLY = hold_briefly(handle, DAT_HANDLE_TYPE_EP);
	DAT_LMR_TRIPLET segment;
	DAT_RETURN ret;

	if (!ep)
		return bad_handle(EP);
	if (!sink || !remote)
		return sink ? bad_argument(4) : bad_argument(2);
	ret = admit_request(ep, OP_READ, flags, bad_argument(5));
	if (!ret)
		ret = rmr_locate(ep->pz, sink, &segment);
	return ret ? ret : read_into(ep, 1, &segment, cookie, remote, flags);
}
