/* Creating, querying, resetting and freeing endpoints. */

#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "dapl/connection/connection.h"
#include "dapl/connection/ep.h"
#include "dapl/connection/ep_config.h"
#include "dapl/object/ia.h"
#include "dapl/transfer/completion.h"
#include "dapl/transfer/send.h"
#include "dapl/transfer/srq.h"

#define FIRST_PAUSE (32 * MICROSECOND)
#define LAST_PAUSE  (4096 * FIRST_PAUSE)

enum {
	CREATION_FIELDS = DAT_EP_FIELD_PZ_HANDLE | DAT_EP_FIELD_RECV_EVD_HANDLE |
			  DAT_EP_FIELD_REQUEST_EVD_HANDLE | DAT_EP_FIELD_CONNECT_EVD_HANDLE,
};

static struct ep *ep_alloc(struct ia *ia)
{
	struct ep *ep = object_new(ia->object.device, ia, DAT_HANDLE_TYPE_EP, sizeof(*ep));

	if (!ep)
		return NULL;
	ep->state = DAT_EP_STATE_UNCONNECTED;
	ep->attr.srq_soft_hw = ep->hard_watermark = DAT_WATERMARK_INFINITE;
	wq_init(&ep->sq, &ep->object, false);
	wq_init(&ep->rq, &ep->object, true);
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

static DAT_RETURN create_ep(struct ia *ia, DAT_EP_PARAM *param, const DAT_EP_ATTR *attr,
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
	struct ia *ia LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_IA);
	DAT_EP_PARAM param = { .pz_handle = pz,
			       .recv_evd_handle = receive_evd,
			       .request_evd_handle = request_evd,
			       .connect_evd_handle = connect_evd };

	return ia ? create_ep(ia, &param, attr, NULL, result) : bad_handle(IA);
}

DAT_RETURN ep_create_with_srq(DAT_IA_HANDLE handle, DAT_PZ_HANDLE pz, DAT_EVD_HANDLE receive_evd,
			      DAT_EVD_HANDLE request_evd, DAT_EVD_HANDLE connect_evd,
			      DAT_SRQ_HANDLE srq_handle, const DAT_EP_ATTR *attr,
			      DAT_EP_HANDLE *result)
{
	struct ia *ia LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_IA);
	DAT_EP_PARAM param = { .pz_handle = pz,
			       .recv_evd_handle = receive_evd,
			       .request_evd_handle = request_evd,
			       .connect_evd_handle = connect_evd };
	struct srq *srq;

	if (!ia)
		return bad_handle(IA);
	srq = object_in(ia, srq_handle, DAT_HANDLE_TYPE_SRQ);
	return srq ? create_ep(ia, &param, attr, srq, result) : bad_handle(SRQ);
}

DAT_RETURN ep_query(DAT_EP_HANDLE handle, DAT_EP_PARAM_MASK mask, DAT_EP_PARAM *param)
{
	struct ep *ep LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_EP);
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
		.comm = { ia->object.device->info.address.any.sa_family,
			  ep_is_datagram(ep) ? SOCK_DGRAM : SOCK_STREAM,
			  ep_is_datagram(ep) ? IPPROTO_UDP : IPPROTO_TCP },
		.local_ia_address_ptr = &ia->address.any,
		.pz_handle = ep->pz,
		.recv_evd_handle = ep->rq.evd,
		.request_evd_handle = ep->sq.evd,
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

/*
 * The device says nothing of a suppressed request. Once a consumer has asked after one, all later
 * ones are signalled, so that only this one time must it wait for a drain WR to come back.
 */
static bool status_awaits_drain(DAT_EP_HANDLE handle, bool waiting)
{
	struct ep *ep GROUP_LOCKED = handle_lock_group(handle, DAT_HANDLE_TYPE_EP);

	if (!ep || !ep->qp || (!waiting && !ep->unsignalled_max))
		return false;
	connection_drain_cqs(ep);
	if (!core_has_requests(ep) || !(ep->unsignalled || ep->connection->drain_posted))
		return false;
	ep->unsignalled_max = 0;
	post_drain_wr_if_unsignalled(ep);
	return true;
}

/* Under no lock. It gives up after a quarter of a second: the requests may really be busy. */
static void settle_requests(DAT_EP_HANDLE handle)
{
	for (uint64_t pause = FIRST_PAUSE;
	     pause <= LAST_PAUSE && status_awaits_drain(handle, pause > FIRST_PAUSE); pause *= 2) {
		struct timespec span = time_to_timespec(pause);

		/* Not nanosleep(), which is a cancellation point. */
		syscall(SYS_nanosleep, &span, NULL);
	}
}

static DAT_RETURN read_status(DAT_EP_HANDLE handle, DAT_EP_STATE *state, DAT_BOOLEAN *receives_idle,
			      DAT_BOOLEAN *requests_idle)
{
	struct ep *ep GROUP_LOCKED = handle_lock_group(handle, DAT_HANDLE_TYPE_EP);

	if (!ep)
		return bad_handle(EP);
	if (ep->qp && requests_idle)
		post_drain_wr_if_unsignalled(ep);
	if (receives_idle || requests_idle)
		connection_drain_cqs(ep);
	if (state)
		*state = ep->state;
	if (receives_idle)
		*receives_idle = !ep->rq.pending.first;
	if (requests_idle)
		*requests_idle = !core_has_requests(ep);
	return DAT_SUCCESS;
}

DAT_RETURN ep_get_status(DAT_EP_HANDLE handle, DAT_EP_STATE *state, DAT_BOOLEAN *receives_idle,
			 DAT_BOOLEAN *requests_idle)
{
	if (requests_idle)
		settle_requests(handle);
	return read_status(handle, state, receives_idle, requests_idle);
}

DAT_RETURN ep_reset(DAT_EP_HANDLE handle)
{
	struct ep *ep LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_EP);
	struct ep_config config;
	DAT_RETURN ret;

	if (!ep)
		return bad_handle(EP);
	if (!state_after(ep->state, ON_RESET).allowed)
		return ep_state_error(ep);
	if (ep->state == DAT_EP_STATE_UNCONNECTED && ep->idle_qp)
		return DAT_SUCCESS;
	/* Configuring it again brings back its QP, and the room for early receives. */
	config = ep_config_of(ep);
	ret = ep_configure(ep, &config, out_of(MEMORY));
	return ret ? ret : connection_advance(ep, ON_RESET);
}

void ep_destroy(struct object *object)
{
	struct ep *ep = (struct ep *)object;

	object_enter(object);
	if (ep->idle_qp)
		transport_qp_close(ep->idle_qp);
	connection_destroy(ep);
	wq_flush(&ep->rq, DAT_DTO_ERR_FLUSHED);
	free(ep->early_sges);
	ep_count_as_user(ep, -1);
	if (ep->srq)
		ep->srq->object.users--;
	wq_retire(&ep->sq);
	wq_retire(&ep->rq);
	object_free_with_events(object);
}

DAT_RETURN ep_free(DAT_EP_HANDLE handle)
{
	struct ep *ep LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_EP);

	if (!ep)
		return bad_handle(EP);
	if (state_is_claimed(ep->state))
		return ep_state_error(ep);
	ep_destroy(&ep->object);
	return DAT_SUCCESS;
}
