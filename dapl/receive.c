/* Posting receives to an endpoint, which keeps them itself until it has a link. */
#include <stdlib.h>
#include <string.h>

#include "dapl/post.h"

/* A receive's completion cannot be suppressed: the consumer would never get its buffer back. */
static RARE DAT_RETURN admit_receive(const struct ep *ep, DAT_COMPLETION_FLAGS flags)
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

static inline DAT_RETURN receive(struct ep *ep, DAT_COUNT count, const DAT_LMR_TRIPLET *segments,
				 DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags, bool linked)
{
	struct work *work;
	uint32_t length = 0;
	DAT_RETURN ret = check_segments(ep->pz, segments, count, ep->receives.segments,
					DAT_MEM_PRIV_LOCAL_WRITE_FLAG, &length);

	if (unlikely(ret))
		return ret;
	work = queue_take_slot(&ep->receives);
	work->cookie = cookie;
	work->data = 0;
	work->operation = DAT_DTO_RECEIVE;
	work->flags = (uint8_t)(flags & WORK_QUIET);
	work->status = DAT_DTO_SUCCESS;
	fifo_push(&ep->receives.pending, work);
	tally_add(&ep->receives_posted, length);
	if (!linked) {
		keep_or_flush(ep, work, segments, count);
		return DAT_SUCCESS;
	}
	ret = transport_post_receive(ep->link, work, segments, count);
	if (unlikely(ret))
		queue_take_back(&ep->receives, work);
	return ret;
}

static __attribute__((noinline)) DAT_RETURN receive_with_care(struct ep *ep, DAT_COUNT count,
							      const DAT_LMR_TRIPLET *segments,
							      DAT_DTO_COOKIE cookie,
							      DAT_COMPLETION_FLAGS flags)
{
	DAT_RETURN ret = admit_receive(ep, flags);

	if (!ret)
		ret = receive(ep, count, segments, cookie, flags, ep->link);
	if (!ret)
		ep_check_watermarks(ep);
	return ret;
}

HOT_PATH DAT_RETURN ep_post_receive(DAT_EP_HANDLE handle, DAT_COUNT count,
				    DAT_LMR_TRIPLET *segments, DAT_DTO_COOKIE cookie,
				    DAT_COMPLETION_FLAGS flags)
{
	struct ep *ep HELD_BRIEFLY = hold_briefly(handle, DAT_HANDLE_TYPE_EP);

	if (unlikely(!ep))
		return bad_handle(EP);
	if (unlikely(ep->receives.used >= ep->receives.open_slots || flags || count != 1))
		return receive_with_care(ep, count, segments, cookie, flags);
	return receive(ep, 1, segments, cookie, DAT_COMPLETION_DEFAULT_FLAG, true);
}
