/* Posting receives to an endpoint, which keeps them itself until it has a QP. */
#include <stdlib.h>
#include <string.h>

#include "dapl/memory/segments.h"
#include "dapl/transfer/completion.h"
#include "dapl/transfer/recv.h"
#include "dapl/transfer/watermark.h"

/* As on OFA, a flag that makes no sense for a receive, such as SUPPRESS, is ignored. */
static DAT_RETURN check_recv_allowed(const struct ep *ep, DAT_COMPLETION_FLAGS flags)
{
	if (flags & ~(unsigned)ALL_COMPLETION_FLAGS)
		return bad_argument(5);
	if (ep->srq)
		return bad_state(SRQ_IN_USE);
	if (!ep->pz)
		return bad_state(EP_PZ);
	if (!ep->rq.evd)
		return bad_state(EP_EVD_RECV);
	return ep->rq.used < ep->attr.max_recv_dtos ? DAT_SUCCESS : out_of(CREDITS);
}

static RARE void keep_or_flush(struct ep *ep, struct wqe *wqe, const DAT_LMR_TRIPLET *segments,
			       DAT_COUNT count)
{
	if (ep->state == DAT_EP_STATE_DISCONNECTED) {
		wq_flush(&ep->rq, DAT_DTO_ERR_FLUSHED);
		return;
	}
	if (count)
		memcpy(ep->early_sges + ep->early_sge_count, segments,
		       (size_t)count * sizeof(*segments));
	ep->early_sge_count += count;
	wqe->data = (uint32_t)count;
}

void forget_early_receives(struct ep *ep)
{
	if (ep->srq)
		return;
	free(ep->early_sges);
	ep->early_sges = NULL;
	ep->early_sge_count = 0;
}

DAT_RETURN post_early_receives(struct ep *ep)
{
	const DAT_LMR_TRIPLET *segments = ep->early_sges;
	DAT_RETURN ret = DAT_SUCCESS;

	if (ep->srq)
		return DAT_SUCCESS;
	for (struct wqe *wqe = ep->rq.pending.first; wqe && !ret; wqe = wqe->next) {
		int count = (int)wqe->data;

		ret = transport_post_recv(ep->qp, wqe, segments, count);
		segments += count;
	}
	/* A datagram endpoint's opening may yet be undone. */
	if (!ep_is_datagram(ep))
		forget_early_receives(ep);
	return ret;
}

static inline struct wqe *record_recv(struct ep *ep, DAT_DTO_COOKIE cookie, uint32_t length)
{
	struct wqe *wqe = wq_get_wqe(&ep->rq);

	wqe->cookie = cookie;
	fifo_push(&ep->rq.pending, wqe);
	counter_add(&ep_record(ep)->receives_posted, length);
	return wqe;
}

static RARE DAT_RETURN undo_post(struct ep *ep, DAT_RETURN error)
{
	ep_record(ep)->other_receives_done++;
	return wq_undo_post(&ep->rq, error);
}

static inline DAT_RETURN submit_recv(struct ep *ep, struct wqe *wqe,
				     const DAT_LMR_TRIPLET *segments, DAT_COUNT count)
{
	DAT_RETURN ret = transport_post_recv(ep->qp, wqe, segments, count);

	return likely(!ret) ? DAT_SUCCESS : undo_post(ep, ret);
}

static OUT_OF_LINE DAT_RETURN post_recv_slow(DAT_EP_HANDLE handle, DAT_COUNT count,
					     const DAT_LMR_TRIPLET *segments, DAT_DTO_COOKIE cookie,
					     DAT_COMPLETION_FLAGS flags, struct group *claimed)
{
	struct ep *ep LOCKED_FAST = handle_lock_slow(handle, DAT_HANDLE_TYPE_EP, claimed);
	struct checked_segments checked;
	struct wqe *wqe;
	DAT_RETURN ret;

	if (!ep)
		return bad_handle(EP);
	ret = check_recv_allowed(ep, flags);
	if (!ret)
		ret = check_segments(ep->pz, segments, count, ep->rq.segments,
				     DAT_MEM_PRIV_LOCAL_WRITE_FLAG, &checked);
	if (ret)
		return ret;
	wqe = record_recv(ep, cookie, checked.length);
	wqe->flags = (uint8_t)(flags & ep->attr.recv_completion_flags & WQE_NO_NOTIFY);
	if (ep_has_open_qp(ep))
		ret = submit_recv(ep, wqe, checked.list, checked.count);
	else if (!ep->qp)
		keep_or_flush(ep, wqe, checked.list, checked.count);
	ep_check_watermarks(ep);
	return ret;
}

static inline DAT_RETURN post_recv_fast(struct ep *locked, const DAT_LMR_TRIPLET *segment,
					DAT_DTO_COOKIE cookie)
{
	struct ep *ep LOCKED_FAST = locked;

	return submit_recv(ep, record_recv(ep, cookie, segment->segment_length), segment, 1);
}

HOT_PATH DAT_RETURN ep_post_recv(DAT_EP_HANDLE handle, DAT_COUNT count, DAT_LMR_TRIPLET *segments,
				 DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags)
{
	struct ep *ep = handle;
	struct group *claimed;

	if (!handle_try_fast(handle, DAT_HANDLE_TYPE_EP, &claimed))
		return post_recv_slow(handle, count, segments, cookie, flags, claimed);
	if (likely(wq_is_open(&ep->rq) && !flags &&
		   is_one_good_segment(ep->pz, segments, count, DAT_MEM_PRIV_LOCAL_WRITE_FLAG)))
		return post_recv_fast(ep, segments, cookie);
	lock_release(&claimed->lock);
	return post_recv_slow(handle, count, segments, cookie, flags, NULL);
}
