/* How many receive buffers an endpoint holds, and its high watermarks. */
#include "dapl/transfer/watermark.h"
#include "dapl/object/ia.h"
#include "dapl/transfer/ep_state.h"

/* A device does not say when it takes a shared buffer, so those count from their completion. */
static int buffers_held(const struct ep *ep)
{
	return ep->srq ? ep->rq.used : ep_pending_receives(ep);
}

static bool exceeded(const struct ep *ep, DAT_COUNT watermark)
{
	return watermark != DAT_WATERMARK_INFINITE && buffers_held(ep) > watermark;
}

static void report_soft_watermark(struct object *ep)
{
	if (object_is(ep, DAT_HANDLE_TYPE_EP))
		async_report(ep, DAT_ASYNC_ERROR_PROVIDER_INTERNAL_ERROR,
			     DAT_SRQ_SOFT_HIGH_WATERMARK_EVENT);
}

void ep_check_watermarks(struct ep *ep)
{
	if (exceeded(ep, ep->attr.srq_soft_hw)) {
		ep->attr.srq_soft_hw = DAT_WATERMARK_INFINITE;
		ep_refresh(ep);
		object_defer(&ep->object, report_soft_watermark);
	}
	if (ep->state == DAT_EP_STATE_CONNECTED && exceeded(ep, ep->hard_watermark))
		core_qp_ended(ep, CM_FAILURE, "its receives passed the hard watermark", NULL);
}

static bool valid(DAT_COUNT watermark)
{
	return watermark >= 0 || watermark == DAT_WATERMARK_INFINITE;
}

DAT_RETURN ep_set_watermark(DAT_EP_HANDLE handle, DAT_COUNT soft, DAT_COUNT hard)
{
	struct ep *ep LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_EP);

	if (!ep)
		return bad_handle(EP);
	if (!valid(soft) || !valid(hard))
		return valid(soft) ? bad_argument(3) : bad_argument(2);
	connection_drain_cqs(ep);
	ep->attr.srq_soft_hw = soft;
	ep->hard_watermark = hard;
	ep_refresh(ep);
	ep_check_watermarks(ep);
	return DAT_SUCCESS;
}

/* Messages arrive in order, so the span is the count. */
DAT_RETURN ep_recv_query(DAT_EP_HANDLE handle, DAT_COUNT *buffers, DAT_COUNT *span)
{
	struct ep *ep GROUP_LOCKED = handle_lock_group(handle, DAT_HANDLE_TYPE_EP);

	if (!ep)
		return bad_handle(EP);
	connection_drain_cqs(ep);
	if (buffers)
		*buffers = buffers_held(ep);
	if (span)
		*span = buffers_held(ep);
	return DAT_SUCCESS;
}
