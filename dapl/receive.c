/* Posting receives to an endpoint, which keeps them itself until it has a link. */
#include <stdlib.h>
#include <string.h>

#include "dapl/post.h"

/* A receive's completion cannot be suppressed: the consumer would never get its buffer back. */
static DAT_RETURN admit_receive(const struct ep *ep, DAT_COMPLETION_FLAGS flags)
{
	unsigned allowed = DAT_COMPLETION_EVD_THRESHOLD_FLAG | DAT_COMPLETION_SOLICITED_WAIT_FLAG |
			   (ep->attr.recv_completion_flags & DAT_COMPLETION_UNSIGNALLED_FLAG);

	if (flags & ~allowed)
		return bad_argument(5);
	if (ep->srq)
		return bad_state(SRQ_IN_USE);
	if (!ep->pz)
		return bad_state(EP_PZ);
	if (!ep->receives.evd)
		return bad_state(EP_EVD_RECV);
	return ep->receives.used < ep->attr.max_recv_dtos ? DAT_SUCCESS : out_of(CREDITS);
}

static RARE void keep_or_flush(struct ep *ep, struct work *work, const DAT_LMR_TRIPLET *segments,
			       DAT_COUNT count)
{
	if (ep->state == DAT_EP_STATE_DISCONNECTED) {
		queue_flush(&ep->receives, DAT_DTO_ERR_FLUSHED);
		return;
	}
	if (count)
		memcpy(ep->early + ep->early_count, segments, (size_t)count * sizeof(*segments));
	ep->early_count += count;
	work->data = (uint32_t)count;
}

DAT_RETURN post_early_receives(struct ep *ep)
{
	const DAT_LMR_TRIPLET *segments = ep->early;
	DAT_RETURN ret = DAT_SUCCESS;

	if (ep->srq)
		return DAT_SUCCESS;
	for (struct work *work = ep->receives.pending.first; work && !ret; work = work->next) {
		int count = (int)work->data;

		work->data = 0;
		ret = transport_post_receive(ep->link, work, segments, count);
		segments += count;
	}
	free(ep->early);
	ep->early = NULL;
	ep->early_count = 0;
	return ret;
}

static inline struct work *record(struct ep *ep, DAT_DTO_COOKIE cookie, uint32_t length)
{
	struct work *work = queue_take_slot(&ep->receives);

	work->cookie = cookie;
	fifo_push(&ep->receives.pending, work);
	tally_add(&ep->receives_posted, length);
	return work;
}

static inline DAT_RETURN hand_over(struct ep *ep, struct work *work,
				   const DAT_LMR_TRIPLET *segments, DAT_COUNT count)
{
	DAT_RETURN ret = transport_post_receive(ep->link, work, segments, count);

	return likely(!ret) ? DAT_SUCCESS : queue_take_back(&ep->receives, ret);
}

static OUT_OF_LINE DAT_RETURN post_any(DAT_EP_HANDLE handle, DAT_COUNT count,
				       const DAT_LMR_TRIPLET *segments, DAT_DTO_COOKIE cookie,
				       DAT_COMPLETION_FLAGS flags, bool claimed)
{
	struct ep *ep HELD_BRIEFLY = hold_claimed(handle, DAT_HANDLE_TYPE_EP, claimed);
	struct checked_segments checked;
	struct work *work;
	DAT_RETURN ret;

	if (!ep)
		return bad_handle(EP);
	ret = admit_receive(ep, flags);
	if (!ret)
		ret = check_segments(ep->pz, segments, count, ep->receives.segments,
				     DAT_MEM_PRIV_LOCAL_WRITE_FLAG, &checked);
	if (ret)
		return ret;
	work = record(ep, cookie, checked.length);
	work->flags = (uint8_t)(flags & WORK_QUIET);
	if (ep->link)
		ret = hand_over(ep, work, checked.list, checked.count);
	else
		keep_or_flush(ep, work, checked.list, checked.count);
	ep_check_watermarks(ep);
	return ret;
}

static inline DAT_RETURN post_usual(struct ep *claimed, const DAT_LMR_TRIPLET *segment,
				    DAT_DTO_COOKIE cookie)
{
	struct ep *ep HELD_BRIEFLY = claimed;

	return hand_over(ep, record(ep, cookie, segment->segment_length), segment, 1);
}

HOT_PATH DAT_RETURN ep_post_receive(DAT_EP_HANDLE handle, DAT_COUNT count,
				    DAT_LMR_TRIPLET *segments, DAT_DTO_COOKIE cookie,
				    DAT_COMPLETION_FLAGS flags)
{
	struct ep *ep = handle;

	if (!claim(handle))
		return post_any(handle, count, segments, cookie, flags, false);
	if (likely(object_is(handle, DAT_HANDLE_TYPE_EP) && queue_is_open(&ep->receives) &&
		   !flags &&
		   is_one_good_segment(ep->pz, segments, count, DAT_MEM_PRIV_LOCAL_WRITE_FLAG)))
		return post_usual(ep, segments, cookie);
	return post_any(handle, count, segments, cookie, flags, true);
}
