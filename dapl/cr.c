/* Connection requests: their arrival, and the three answers. */
#include <string.h>

#include "dapl/connection.h"
#include "dapl/datagram.h"
#include "dapl/ia.h"
#include "dapl/notice.h"
#include "dapl/sp.h"
#include "dat/common/log.h"
#include "dat/common/settings.h"

static bool has_room(struct sp *sp)
{
	if (sp->evd->count >= sp->evd->length) {
		evd_report_overflow(sp->evd);
		return false;
	}
	return !sp->spent && sp->unanswered < MAX(sp->evd->length, setting(SETTING_CR_BACKLOG));
}

static void announce(struct cr *cr, struct notice *notice)
{
	DAT_IB_EXTENSION_EVENT_DATA extension = { .type = DAT_IB_UD_CONNECT_REQUEST };
	struct sp *sp = cr->sp;

	notice->event.event_number = DAT_CONNECTION_REQUEST_EVENT;
	notice->event.event_data.cr_arrival_event_data = (DAT_CR_ARRIVAL_EVENT_DATA){
		.sp_handle.psp_handle = sp,
		.local_ia_address_ptr = &sp->object.ia->address.any,
		.conn_qual = sp->qualifier,
		.cr_handle = cr,
		.truncate_flag = cr->info.data.truncated,
	};
	if (cr->info.datagram) {
		notice->event.event_number = (DAT_EVENT_NUMBER)DAT_IB_UD_CONNECTION_REQUEST_EVENT;
		memcpy(notice->event.event_extension_data, &extension, sizeof(extension));
	}
	notice_post(notice, sp->evd, &cr->object);
}

static bool cr_new(struct sp *sp, struct transport_request *request,
		   const struct request_info *info, DAT_PORT_QUAL remote_port)
{
	struct ia *ia = sp->object.ia;
	struct notice *notice = notice_new(ia->object.device);
	struct cr *cr = object_new(ia->object.device, ia, DAT_HANDLE_TYPE_CR, sizeof(*cr));
	struct ep *ep = cr && notice && sp->makes_endpoints ? ep_new(ia) : sp->reserved_ep;

	if (!cr || !notice || (sp->makes_endpoints && !ep)) {
		notice_free(ia->object.device, notice);
		if (cr)
			object_free(&cr->object);
		return false;
	}
	cr->sp = sp;
	cr->request = request;
	cr->info = *info;
	address_set_port(&cr->info.peer, 0);
	cr->remote_port = remote_port;
	cr->ep = ep;
	if (ep)
		connection_advance(ep, ON_REQUEST);
	sp->object.pins++;
	sp->unanswered++;
	sp->spent = sp->reserved_ep;
	announce(cr, notice);
	return true;
}

bool core_request_arrived(struct sp *sp, struct transport_request *request,
			  const struct request_info *info)
{
	struct ia *ia = sp->object.ia;
	bool taken = has_room(sp) && cr_new(sp, request, info, address_port(&info->peer));

	ia->counters[info->datagram ? DCNT_IA_CM_AH_REQ_RX : DCNT_IA_CM_REQ_RX]++;
	ia->counters[taken ? DCNT_IA_SP_CR : DCNT_IA_CM_ERR_REQ_FULLQ]++;
	log_trace("%s: request from %s for qualifier %llu%s", ia->name,
		  address_format(&info->peer).text, (unsigned long long)sp->qualifier,
		  taken ? "" : " refused: no room");
	return taken;
}

/* Its request has been answered or passed on. An endpoint still waiting on it is let go. */
static void forget(struct cr *cr)
{
	bool made_for_it = cr->sp->makes_endpoints;

	if (cr->ep && made_for_it)
		ep_destroy(&cr->ep->object);
	else if (cr->ep)
		connection_advance(cr->ep, ON_RELEASE);
	cr->sp->unanswered--;
	object_unpin(&cr->sp->object);
	object_free(&cr->object);
}

void cr_destroy(struct object *object)
{
	struct cr *cr = (struct cr *)object;

	transport_reject(cr->request, NULL);
	forget(cr);
}

DAT_RETURN cr_query(DAT_CR_HANDLE handle, DAT_CR_PARAM_MASK mask, DAT_CR_PARAM *param)
{
	struct cr *cr HELD = hold(handle, DAT_HANDLE_TYPE_CR);
	DAT_RETURN ret = check_query(mask, DAT_CR_FIELD_ALL, param);

	if (!cr)
		return bad_handle(CR);
	if (ret || !param)
		return ret;
	*param = (DAT_CR_PARAM){
		.remote_ia_address_ptr = &cr->info.peer.any,
		.remote_port_qual = cr->remote_port,
		.private_data_size = cr->info.data.size,
		.private_data = cr->info.data.bytes,
		.local_ep_handle = cr->ep,
	};
	return DAT_SUCCESS;
}

static DAT_RETURN accept_connection(struct cr *cr, struct ep *ep, const struct private_data *data)
{
	DAT_RETURN ret = connection_open(ep, ON_ACCEPT);

	if (ret)
		return ret;
	ep->connection->local_qualifier = cr->sp->qualifier;
	connection_start(ep, &cr->info.peer, cr->remote_port,
			 (uint64_t)setting(SETTING_ACCEPT_TIMEOUT_MS) * MILLISECOND);
	transport_accept(ep->link, cr->request, data);
	return DAT_SUCCESS;
}

/* A refusal here changes neither the request nor the endpoint: MVAPICH2 tries both again. */
DAT_RETURN cr_accept(DAT_CR_HANDLE handle, DAT_EP_HANDLE ep_handle, DAT_COUNT size, DAT_PVOID bytes)
{
	struct cr *cr HELD = hold(handle, DAT_HANDLE_TYPE_CR);
	struct private_data data;
	struct ep *ep;
	DAT_RETURN ret;

	if (!cr)
		return bad_handle(CR);
	ep = ep_handle ? object_in(cr->object.ia, ep_handle, DAT_HANDLE_TYPE_EP) : cr->ep;
	if (!ep || (cr->ep && ep != cr->ep))
		return bad_handle(EP);
	if (!cr->ep && state_is_claimed(ep->state))
		return ep_state_error(ep);
	if (ep_is_datagram(ep) != cr->info.datagram)
		return bad_argument(2);
	ret = take_private_data(&data, size, bytes, DAT_INVALID_ARG3);
	if (ret)
		return ret;
	ret = cr->info.datagram ? datagram_accept(ep, cr->request, &cr->info.data, &data)
				: accept_connection(cr, ep, &data);
	/* A datagram endpoint opens before the answer that may fail, and is then the consumer's. */
	if (!state_is_claimed(ep->state))
		cr->ep = NULL;
	if (ret)
		return ret;
	cr->object.ia->counters[DCNT_IA_SP_CR_ACCEPTED]++;
	cr->object.ia->counters[DCNT_IA_CM_REP_TX]++;
	forget(cr);
	return DAT_SUCCESS;
}

DAT_RETURN cr_reject(DAT_CR_HANDLE handle, DAT_COUNT size, DAT_PVOID bytes)
{
	struct cr *cr HELD = hold(handle, DAT_HANDLE_TYPE_CR);
	struct private_data data;
	DAT_RETURN ret;

	if (!cr)
		return bad_handle(CR);
	ret = take_private_data(&data, size, bytes, DAT_INVALID_ARG2);
	if (ret)
		return ret;
	transport_reject(cr->request, &data);
	cr->object.ia->counters[DCNT_IA_SP_CR_REJECTED]++;
	cr->object.ia->counters[DCNT_IA_CM_USER_REJ_TX]++;
	forget(cr);
	return DAT_SUCCESS;
}

DAT_RETURN cr_handoff(DAT_CR_HANDLE handle, DAT_CONN_QUAL qualifier)
{
	struct cr *cr HELD = hold(handle, DAT_HANDLE_TYPE_CR);
	struct sp *target;

	if (!cr)
		return bad_handle(CR);
	target = sp_find(cr->object.ia, qualifier);
	if (!target)
		return bad_argument(2);
	if (!has_room(target) || !cr_new(target, cr->request, &cr->info, cr->remote_port))
		return out_of(CREDITS);
	forget(cr);
	return DAT_SUCCESS;
}
