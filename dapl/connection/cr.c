/* Connection requests: their arrival, and the three answers. */
#include <string.h>

#include "dapl/connection/connect.h"
#include "dapl/connection/connection.h"
#include "dapl/connection/cr.h"
#include "dapl/connection/datagram.h"
#include "dapl/connection/ep.h"
#include "dapl/connection/sp.h"
#include "dapl/event/queue.h"
#include "dapl/object/ia.h"
#include "dat/common/log.h"
#include "dat/common/settings.h"

struct cr {
	struct object object;
	struct sp *sp; /* pinned: a request outlives its service point */
	struct transport_conn_req *request;
	struct conn_req_info info;
	struct ep *ep; /* reserved, or made for it */
};

static bool has_room(struct sp *sp)
{
	object_enter(&sp->evd->object);
	if (evd_count(sp->evd) >= sp->evd->length) {
		evd_report_overflow(sp->evd);
		return false;
	}
	return !sp->spent &&
	       sp_record(sp)->unanswered < MAX(sp->evd->length, setting(SETTING_CR_BACKLOG));
}

static void post_cr_event(struct cr *cr, struct event *event)
{
	DAT_IB_EXTENSION_EVENT_DATA extension = { .type = DAT_IB_UD_CONNECT_REQUEST };
	struct sp *sp = cr->sp;

	event->discard = cr_destroy; /* nobody else would ever learn its handle */
	event->dat.event_number = DAT_CONNECTION_REQUEST_EVENT;
	event->dat.event_data.cr_arrival_event_data = (DAT_CR_ARRIVAL_EVENT_DATA){
		.sp_handle.psp_handle = sp,
		.local_ia_address_ptr = &sp->object.ia->address.any,
		.conn_qual = sp->qualifier,
		.cr_handle = cr,
		.truncate_flag = cr->info.data.truncated,
	};
	if (cr->info.datagram) {
		event->dat.event_number = (DAT_EVENT_NUMBER)DAT_IB_UD_CONNECTION_REQUEST_EVENT;
		memcpy(event->dat.event_extension_data, &extension, sizeof(extension));
	}
	event_post(event, sp->evd, &cr->object);
}

static bool cr_new(struct sp *sp, struct transport_conn_req *request,
		   const struct conn_req_info *info)
{
	struct ia *ia = sp->object.ia;
	struct event *event = event_new(ia->object.device);
	struct cr *cr = object_new(ia->object.device, ia, DAT_HANDLE_TYPE_CR, sizeof(*cr));
	struct ep *ep = cr && event && sp->makes_endpoints ? ep_new(ia) : sp->reserved_ep;

	if (!cr || !event || (sp->makes_endpoints && !ep)) {
		event_free(ia->object.device, event);
		if (cr)
			object_free(&cr->object);
		return false;
	}
	cr->sp = sp;
	cr->request = request;
	cr->info = *info;
	cr->ep = ep;
	if (ep)
		connection_advance(ep, ON_REQUEST);
	sp->object.pins++;
	sp_record(sp)->unanswered++;
	sp->spent = sp->reserved_ep;
	post_cr_event(cr, event);
	return true;
}

bool core_conn_req_arrived(struct sp *sp, struct transport_conn_req *request,
			   const struct conn_req_info *info)
{
	struct ia *ia = sp->object.ia;
	bool taken = has_room(sp) && cr_new(sp, request, info);

	ia->counters[info->datagram ? DCNT_IA_CM_AH_REQ_RX : DCNT_IA_CM_REQ_RX]++;
	ia->counters[taken ? DCNT_IA_SP_CR : DCNT_IA_CM_ERR_REQ_FULLQ]++;
	log_trace("%s: request from %s for qualifier %llu%s", ia->name,
		  address_format(&info->peer).text, (unsigned long long)sp->qualifier,
		  taken ? "" : " refused: no room");
	return taken;
}

/* Its request has been answered or passed on. An endpoint still waiting on it is let go. */
static void forget_cr(struct cr *cr)
{
	bool made_for_it = cr->sp->makes_endpoints;

	if (cr->ep && made_for_it)
		ep_destroy(&cr->ep->object);
	else if (cr->ep)
		connection_advance(cr->ep, ON_RELEASE);
	sp_record(cr->sp)->unanswered--;
	object_unpin(&cr->sp->object);
	object_free_with_events(&cr->object);
}

void cr_destroy(struct object *object)
{
	struct cr *cr = (struct cr *)object;

	transport_reject(cr->request, NULL);
	forget_cr(cr);
}

DAT_RETURN cr_query(DAT_CR_HANDLE handle, DAT_CR_PARAM_MASK mask, DAT_CR_PARAM *param)
{
	struct cr *cr LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_CR);
	DAT_RETURN ret = check_query(mask, DAT_CR_FIELD_ALL, param);

	if (!cr)
		return bad_handle(CR);
	if (ret || !param)
		return ret;
	*param = (DAT_CR_PARAM){
		.remote_ia_address_ptr = &cr->info.peer.any,
		.remote_port_qual = cr->info.peer_qualifier,
		.private_data_size = cr->info.data.size,
		.private_data = cr->info.data.bytes,
		.local_ep_handle = cr->ep,
	};
	return DAT_SUCCESS;
}

static uint64_t accept_timeout(const struct cr *cr)
{
	return MAX((uint64_t)setting(SETTING_ACCEPT_TIMEOUT_MS) * MILLISECOND,
		   cr->object.device->info.accept_timeout_min);
}

static DAT_RETURN accept_connection(struct cr *cr, struct ep *ep, const struct private_data *data)
{
	DAT_RETURN ret = connection_open(ep, ON_ACCEPT);

	if (ret)
		return ret;
	ep->connection->local_qualifier = cr->sp->qualifier;
	connection_start(ep, &cr->info.peer, cr->info.peer_qualifier, accept_timeout(cr));
	transport_accept(ep->qp, cr->request, data);
	return DAT_SUCCESS;
}

/* A refusal here changes neither the request nor the endpoint: MVAPICH2 tries both again. */
DAT_RETURN cr_accept(DAT_CR_HANDLE handle, DAT_EP_HANDLE ep_handle, DAT_COUNT size, DAT_PVOID bytes)
{
	struct cr *cr LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_CR);
	struct private_data data;
	struct ep *ep;
	DAT_RETURN ret;

	if (!cr)
		return bad_handle(CR);
	ep = ep_handle ? object_in(cr->object.ia, ep_handle, DAT_HANDLE_TYPE_EP) : cr->ep;
	if (!ep || (cr->ep && ep != cr->ep))
		return bad_handle(EP);
	object_enter(&ep->object);
	if (!cr->ep && state_is_claimed(ep->state))
		return ep_state_error(ep);
	if (ep_is_datagram(ep) != cr->info.datagram)
		return bad_argument(2);
	ret = take_private_data(&cr->object, &data, size, bytes, DAT_INVALID_ARG3);
	if (ret)
		return ret;
	ret = cr->info.datagram
		      ? datagram_accept(ep, cr->request, &cr->info, accept_timeout(cr), &data)
		      : accept_connection(cr, ep, &data);
	if (ret)
		return ret;
	cr->ep = NULL;
	cr->object.ia->counters[DCNT_IA_SP_CR_ACCEPTED]++;
	cr->object.ia->counters[DCNT_IA_CM_REP_TX]++;
	forget_cr(cr);
	return DAT_SUCCESS;
}

DAT_RETURN cr_reject(DAT_CR_HANDLE handle, DAT_COUNT size, DAT_PVOID bytes)
{
	struct cr *cr LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_CR);
	struct private_data data;
	DAT_RETURN ret;

	if (!cr)
		return bad_handle(CR);
	ret = take_private_data(&cr->object, &data, size, bytes, DAT_INVALID_ARG2);
	if (ret)
		return ret;
	transport_reject(cr->request, &data);
	cr->object.ia->counters[DCNT_IA_SP_CR_REJECTED]++;
	cr->object.ia->counters[DCNT_IA_CM_USER_REJ_TX]++;
	forget_cr(cr);
	return DAT_SUCCESS;
}

DAT_RETURN cr_handoff(DAT_CR_HANDLE handle, DAT_CONN_QUAL qualifier)
{
	struct cr *cr LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_CR);
	struct sp *target;

	if (!cr)
		return bad_handle(CR);
	target = sp_find(cr->object.ia, qualifier);
	if (!target)
		return bad_argument(2);
	if (!has_room(target) || !cr_new(target, cr->request, &cr->info))
		return out_of(CREDITS);
	forget_cr(cr);
	return DAT_SUCCESS;
}
