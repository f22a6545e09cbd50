/* How many receive buffers an endpoint holds, and its high watermarks. */
#include "dapl/connection.h"
#include "dapl/ia.h"

/* A device does not say when it takes a shared buffer, so those count from their completion. */
static int buffers_held(const struct ep *ep)
{
	return ep->srq ? ep->shared_buffers : queue_count_pending(&ep->receives);
}

static bool exceeded(const struct ep *ep, DAT_COUNT watermark)
{
	return watermark != DAT_WATERMARK_INFINITE && buffers_held(ep) > watermark;
}

void ep_check_watermarks(struct ep *ep)
{
	if (exceeded(ep, ep->attr.srq_soft_hw)) {
		ep->attr.srq_soft_hw = DAT_WATERMARK_INFINITE;
		ep_refresh(ep);
		async_report(&ep->object, DAT_ASYNC_ERROR_PROVIDER_INTERNAL_ERROR,
			     DAT_SRQ_SOFT_HIGH_WATERMARK_EVENT);
	}
	if (ep->state == DAT_EP_STATE_CONNECTED && exceeded(ep, ep->hard_watermark))
		core_link_ended(ep, LINK_FAILURE, "its receives passed the hard watermark", NULL);
}

static bool valid(DAT_COUNT watermark)
{
	return watermark >= 0 || watermark == DAT_WATERMARK_INFINITE;
}

DAT_RETURN ep_set_watermark(DAT_EP_HANDLE handle, DAT_COUNT soft, DAT_COUNT hard)
{
	struct ep *ep HELD = hold(handle, DAT_HANDLE_TYPE_EP);

	if (!ep)
		return bad_handle(EP);
	if (!valid(soft) || !valid(hard))
		return valid(soft) ? bad_argument(3) : bad_argument(2);
	connection_collect(ep);
	ep->attr.srq_soft_hw = soft;
	ep->hard_watermark = hard;
	ep_refresh(ep);
	ep_check_watermarks(ep);
	return DAT_SUCCESS;
}

/* Messages arrive in order, so the span is the count. */
DAT_RETURN ep_recv_query(DAT_EP_HANDLE handle, DAT_COUNT *buffers, DAT_COUNT *span)
{
	struct ep *ep HELD = hold(handle, DAT_HANDLE_TYPE_EP);

	if (!ep)
		return bad_handle(EP);
	connection_collect(ep);
	if (buffers)
		*buffers = buffers_held(ep);
	if (span)
		*span = buffers_held(ep);
	return DAT_SUCCESS;
}
