/* Connect and accept on a datagram endpoint: each is a lookup, and the first opens it. */
#include "dapl/connection/datagram.h"

#include "dapl/connection/connection.h"
#include "dapl/connection/lookup.h"
#include "dapl/object/ia.h"
#include "dapl/transfer/recv.h"

static DAT_RETURN ensure_open(struct ep *ep, enum cm_event cm_event)
{
	if (!ep->qp)
		return connection_open(ep, cm_event);
	return ep->state == DAT_EP_STATE_CONNECTED ? DAT_SUCCESS : bad_state(EP_DISCPENDING);
}

static DAT_RETURN start_lookup(struct ep *ep, enum cm_event cm_event, struct lookup **result)
{
	struct lookup *lookup = lookup_new(ep);
	DAT_RETURN ret = lookup ? ensure_open(ep, cm_event) : out_of(MEMORY);

	if (!ret)
		list_append(&ep->connection->lookups, &lookup->siblings);
	else if (lookup)
		lookup_free(lookup);
	*result = lookup;
	return ret;
}

/* Closes an endpoint again if it was opened for this lookup. Its receives stay, unflushed. */
static DAT_RETURN undo_lookup(struct lookup *lookup, DAT_EP_STATE state_before, DAT_RETURN error)
{
	struct ep *ep = lookup->ep;
	struct transport_qp *qp = ep->qp;

	lookup_free(lookup);
	if (ep->state == state_before)
		return error;
	ep->qp = NULL;
	ep_enter_state(ep, state_before);
	transport_qp_close(qp);
	loop_disarm(ep->object.device->loop, &ep->connection->timer);
	ep->connection->connects--;
	return error;
}

static void await_outcome(struct lookup *lookup, uint64_t timeout)
{
	forget_early_receives(lookup->ep);
	countdown_start(&lookup->countdown, timeout);
	/* It may have come already. */
	if (lookup->transport)
		loop_arm(lookup->ep->object.device->loop, &lookup->timer,
			 lookup->event ? lookup->countdown.due : time_now());
}

DAT_RETURN datagram_connect(struct ep *ep, const union address *peer, DAT_CONN_QUAL qualifier,
			    uint64_t timeout, const struct private_data *data)
{
	DAT_EP_STATE state_before = ep->state;
	struct lookup *lookup;
	DAT_RETURN ret = start_lookup(ep, ON_CONNECT, &lookup);

	if (ret)
		return ret;
	lookup->peer = *peer;
	lookup->qualifier = qualifier;
	ret = datagram_calls_of(ep)->lookup(ep->qp, lookup, peer, qualifier, data,
					    &lookup->transport);
	if (ret)
		return undo_lookup(lookup, state_before, ret);
	ep->object.ia->counters[DCNT_IA_CM_AH_REQ_TX]++;
	await_outcome(lookup, timeout);
	return DAT_SUCCESS;
}

DAT_RETURN datagram_accept(struct ep *ep, struct transport_conn_req *request,
			   const struct conn_req_info *info, uint64_t timeout,
			   const struct private_data *data)
{
	DAT_EP_STATE state_before = ep->state;
	struct lookup *lookup;
	DAT_RETURN ret = start_lookup(ep, ON_ACCEPT, &lookup);

	if (ret)
		return ret;
	lookup->peer = info->peer;
	lookup->qualifier = info->peer_qualifier;
	lookup->data = info->data;
	ret = datagram_calls_of(ep)->answer(ep->qp, lookup, request, data, &lookup->transport);
	if (ret)
		return undo_lookup(lookup, state_before, ret);
	await_outcome(lookup, timeout);
	return DAT_SUCCESS;
}
