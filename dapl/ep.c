/* Creating, querying, resetting and freeing endpoints. */
#include "dapl/ep.h"

#include <stdlib.h>

#include "dapl/connection.h"
#include "dapl/ia.h"
#include "dapl/post.h"
#include "dapl/srq.h"

enum {
	CREATION_FIELDS = DAT_EP_FIELD_PZ_HANDLE | DAT_EP_FIELD_RECV_EVD_HANDLE |
			  DAT_EP_FIELD_REQUEST_EVD_HANDLE | DAT_EP_FIELD_CONNECT_EVD_HANDLE,
};

static int below_watermark(int slots, DAT_COUNT watermark)
{
	return watermark == DAT_WATERMARK_INFINITE ? slots : MIN(slots, watermark);
}

void ep_refresh(struct ep *ep)
{
	bool plain = ep->link && !ep_is_datagram(ep);
	bool connected = plain && ep->state == DAT_EP_STATE_CONNECTED;
	int receives = plain && ep->receives.evd && !ep->srq ? ep->attr.max_recv_dtos : 0;

	ep->requests.open_slots = connected && ep->requests.evd ? ep->attr.max_request_dtos : 0;
	ep->receives.open_slots = below_watermark(below_watermark(receives, ep->attr.srq_soft_hw),
						  ep->hard_watermark);
	ep->requests.direct = connected;
	ep->receives.direct =
		connected && !(ep->attr.recv_completion_flags & DAT_COMPLETION_SOLICITED_WAIT_FLAG);
}

DAT_RETURN ep_state_error(const struct ep *ep)
{
	return state_refusal(ep->state);
}

static struct ep *ep_alloc(struct ia *ia)
{
	struct ep *ep = object_new(ia->object.device, ia, DAT_HANDLE_TYPE_EP, sizeof(*ep));

	if (!ep)
		return NULL;
	ep->state = DAT_EP_STATE_UNCONNECTED;
	ep->attr.srq_soft_hw = ep->hard_watermark = DAT_WATERMARK_INFINITE;
	queue_init(&ep->requests, &ep->object, false);
	queue_init(&ep->receives, &ep->object, true);
	return ep;
}

struct ep *ep_new(struct ia *ia)
{
	struct ep_config config = { .attr = ep_default_attr(ia->object.device) };
	struct ep *ep = ep_alloc(ia);

	if (ep && ep_configure(ep, &config, out_of(MEMORY))) {
		ep_destroy(&ep->object);
		return NULL;
	}
	return ep;
}

static DAT_RETURN create(struct ia *ia, DAT_EP_PARAM *param, const DAT_EP_ATTR *attr,
			 struct srq *srq, DAT_EP_HANDLE *result)
{
	struct ep_config config = { .attr = attr ? *attr : ep_default_attr(ia->object.device) };
	DAT_RETURN ret = ep_config_update(ia, &config, CREATION_FIELDS, param);
	struct ep *ep;

	if (ret)
		return ret;
	if (!result)
		return srq ? bad_argument(8) : bad_argument(7);
	if (srq && config.pz != srq->pz)
		return bad_argument(2);
	ep = ep_alloc(ia);
	if (!ep)
		return out_of(MEMORY);
	ep->srq = srq;
	if (srq)
		srq->object.users++;
	ret = ep_configure(ep, &config, srq ? bad_argument(7) : bad_argument(6));
	if (ret)
		ep_destroy(&ep->object);
	else
		*result = ep;
	return ret;
}

DAT_RETURN ep_create(DAT_IA_HANDLE handle, DAT_PZ_HANDLE pz, DAT_EVD_HANDLE receive_evd,
		     DAT_EVD_HANDLE request_evd, DAT_EVD_HANDLE connect_evd,
		     const DAT_EP_ATTR *attr, DAT_EP_HANDLE *result)
{
	struct ia *ia HELD = hold(handle, DAT_HANDLE_TYPE_IA);
	DAT_EP_PARAM param = { .pz_handle = pz,
			       .recv_evd_handle = receive_evd,
			       .request_evd_handle = request_evd,
			       .connect_evd_handle = connect_evd };

	return ia ? create(ia, &param, attr, NULL, result) : bad_handle(IA);
}

DAT_RETURN ep_create_with_srq(DAT_IA_HANDLE handle, DAT_PZ_HANDLE pz, DAT_EVD_HANDLE receive_evd,
			      DAT_EVD_HANDLE request_evd, DAT_EVD_HANDLE connect_evd,
			      DAT_SRQ_HANDLE srq_handle, const DAT_EP_ATTR *attr,
			      DAT_EP_HANDLE *result)
{
	struct ia *ia HELD = hold(handle, DAT_HANDLE_TYPE_IA);
	DAT_EP_PARAM param = { .pz_handle = pz,
			       .recv_evd_handle = receive_evd,
			       .request_evd_handle = request_evd,
			       .connect_evd_handle = connect_evd };
	struct srq *srq;

	if (!ia)
		return bad_handle(IA);
	srq = object_in(ia, srq_handle, DAT_HANDLE_TYPE_SRQ);
	return srq ? create(ia, &param, attr, srq, result) : bad_handle(SRQ);
}

DAT_RETURN ep_query(DAT_EP_HANDLE handle, DAT_EP_PARAM_MASK mask, DAT_EP_PARAM *param)
{
	struct ep *ep HELD = hold(handle, DAT_HANDLE_TYPE_EP);
	DAT_RETURN ret = check_query(mask, DAT_EP_FIELD_ALL, param);
	struct ia *ia;

	if (!ep)
		return bad_handle(EP);
	if (ret || !param)
		return ret;
	ia = ep->object.ia;
	*param = (DAT_EP_PARAM){
		.ia_handle = ia,
		.ep_state = ep->state,
		.comm = { ia->object.device->address.any.sa_family,
			  ep_is_datagram(ep) ? SOCK_DGRAM : SOCK_STREAM,
			  ep_is_datagram(ep) ? IPPROTO_UDP : IPPROTO_TCP },
		.local_ia_address_ptr = &ia->address.any,
		.pz_handle = ep->pz,
		.recv_evd_handle = ep->receives.evd,
		.request_evd_handle = ep->requests.evd,
		.connect_evd_handle = ep->connect_evd,
		.srq_handle = ep->srq,
		.ep_attr = ep->attr,
	};
	if (ep->connection && ep->state != DAT_EP_STATE_UNCONNECTED) {
		param->local_port_qual = ep->connection->local_qualifier;
		param->remote_ia_address_ptr = &ep->connection->peer.any;
		param->remote_port_qual = ep->connection->remote_qualifier;
	}
	return DAT_SUCCESS;
}

DAT_RETURN ep_get_status(DAT_EP_HANDLE handle, DAT_EP_STATE *state, DAT_BOOLEAN *receives_idle,
			 DAT_BOOLEAN *requests_idle)
{
	struct ep *ep HELD = hold(handle, DAT_HANDLE_TYPE_EP);

	if (!ep)
		return bad_handle(EP);
	if (ep->link && (receives_idle || requests_idle)) {
		/* Suppressed requests would otherwise look busy for ever. */
		post_marker_if_unsignalled(ep);
		connection_collect(ep);
	}
	if (state)
		*state = ep->state;
	if (receives_idle)
		*receives_idle = !ep->receives.pending.first;
	if (requests_idle)
		*requests_idle = !consumer_requests_pending(ep);
	return DAT_SUCCESS;
}

DAT_RETURN ep_reset(DAT_EP_HANDLE handle)
{
	struct ep *ep HELD = hold(handle, DAT_HANDLE_TYPE_EP);
	struct ep_config config;
	DAT_RETURN ret;

	if (!ep)
		return bad_handle(EP);
	if (!state_after(ep->state, ON_RESET).allowed)
		return ep_state_error(ep);
	/* Configuring it again brings back the room for early receives. */
	config = ep_config_of(ep);
	ret = ep_configure(ep, &config, out_of(MEMORY));
	return ret ? ret : connection_advance(ep, ON_RESET);
}

void ep_destroy(struct object *object)
{
	struct ep *ep = (struct ep *)object;

	connection_destroy(ep);
	queue_flush(&ep->receives, DAT_DTO_ERR_FLUSHED);
	free(ep->early);
	ep_count_as_user(ep, -1);
	if (ep->srq)
		ep->srq->object.users--;
	queue_retire(&ep->requests);
	queue_retire(&ep->receives);
	object_free(object);
}

DAT_RETURN ep_free(DAT_EP_HANDLE handle)
{
	struct ep *ep HELD = hold(handle, DAT_HANDLE_TYPE_EP);

	if (!ep)
		return bad_handle(EP);
	if (state_is_claimed(ep->state))
		return ep_state_error(ep);
	ep_destroy(&ep->object);
	return DAT_SUCCESS;
}
