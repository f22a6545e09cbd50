/* The three ways to ask for a connection. */
#include "dapl/connection.h"
#include "dapl/datagram.h"
#include "dapl/ia.h"

enum {
	FOLDED_PORTS_START = 33534,
	FOLDED_PORTS = 32001
};

uint16_t qualifier_port(DAT_CONN_QUAL qualifier)
{
	return (uint16_t)(qualifier <= UINT16_MAX ? qualifier
						  : FOLDED_PORTS_START + qualifier % FOLDED_PORTS);
}

/* In every call the pointer is the argument after the size. */
DAT_RETURN take_private_data(struct private_data *data, DAT_COUNT size, const void *bytes,
			     DAT_RETURN_SUBTYPE size_argument)
{
	if (size < 0 || size > HELLO_DATA_MAX)
		return failure(DAT_INVALID_PARAMETER, size_argument);
	if (size && !bytes)
		return failure(DAT_INVALID_PARAMETER, size_argument + 1);
	private_data_set(data, bytes, (size_t)size);
	return DAT_SUCCESS;
}

static DAT_RETURN take_peer(const struct ep *ep, const struct sockaddr *address,
			    union address *peer)
{
	if (!address)
		return bad_argument(2);
	if (!address_copy(peer, address) ||
	    peer->any.sa_family != ep->object.device->address.any.sa_family)
		return failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNSUPPORTED);
	if (address_is_wildcard(peer))
		return failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_MALFORMED);
	return DAT_SUCCESS;
}

/* Any port in @peer is ignored: programs keep other things there. */
static DAT_RETURN connect_to(struct ep *ep, union address peer, DAT_CONN_QUAL qualifier,
			     DAT_TIMEOUT timeout, const struct private_data *data)
{
	const union address *local = &ep->object.device->address;
	bool timed = timeout && timeout != DAT_TIMEOUT_INFINITE;
	uint64_t limit = timed ? timeout * MICROSECOND : NEVER;
	DAT_RETURN ret;

	address_set_port(&peer, qualifier_port(qualifier));
	/* The number of a link-local scope means something only on the host that chose it. */
	if (peer.any.sa_family == AF_INET6 && local->v6.sin6_scope_id)
		peer.v6.sin6_scope_id = local->v6.sin6_scope_id;
	if (ep_is_datagram(ep))
		return datagram_connect(ep, &peer, limit, data);
	ret = connection_open(ep, ON_CONNECT);
	if (ret)
		return ret;
	ep->object.ia->counters[DCNT_IA_CM_REQ_TX]++;
	ep->connection->local_qualifier = 0;
	connection_start(ep, &peer, qualifier, limit);
	transport_connect(ep->link, &peer, data);
	return DAT_SUCCESS;
}

DAT_RETURN ep_connect(DAT_EP_HANDLE handle, DAT_IA_ADDRESS_PTR address, DAT_CONN_QUAL qualifier,
		      DAT_TIMEOUT timeout, DAT_COUNT size, DAT_PVOID bytes, DAT_QOS qos,
		      DAT_CONNECT_FLAGS flags)
{
	struct ep *ep HELD = hold(handle, DAT_HANDLE_TYPE_EP);
	struct private_data data;
	union address peer;
	DAT_RETURN ret;

	if (!ep)
		return bad_handle(EP);
	ret = take_peer(ep, address, &peer);
	if (!ret)
		ret = take_private_data(&data, size, bytes, DAT_INVALID_ARG5);
	if (ret)
		return ret;
	if (!qualifier)
		return bad_argument(3);
	if (flags & ~(unsigned)(DAT_CONNECT_MULTIPATH_FLAG | DAT_CONNECT_MULTIPATH_REQUIRED_FLAG))
		return bad_argument(8);
	if (qos != DAT_QOS_BEST_EFFORT || (flags & DAT_CONNECT_MULTIPATH_REQUIRED_FLAG))
		return not_supported();
	return connect_to(ep, peer, qualifier, timeout, &data);
}

DAT_RETURN ep_dup_connect(DAT_EP_HANDLE handle, DAT_EP_HANDLE model_handle, DAT_TIMEOUT timeout,
			  DAT_COUNT size, DAT_PVOID bytes, DAT_QOS qos)
{
	struct ep *ep HELD = hold(handle, DAT_HANDLE_TYPE_EP);
	struct private_data data;
	const struct ep *model;
	DAT_RETURN ret;

	model = ep ? object_in(ep->object.ia, model_handle, DAT_HANDLE_TYPE_EP) : NULL;
	if (!model)
		return bad_handle(EP);
	if (model->state != DAT_EP_STATE_CONNECTED || ep_is_datagram(model))
		return ep_state_error(model);
	ret = take_private_data(&data, size, bytes, DAT_INVALID_ARG4);
	if (ret)
		return ret;
	if (qos != DAT_QOS_BEST_EFFORT)
		return not_supported();
	return connect_to(ep, model->connection->peer, model->connection->remote_qualifier, timeout,
			  &data);
}

DAT_RETURN ep_common_connect(DAT_EP_HANDLE handle, DAT_IA_ADDRESS_PTR address, DAT_TIMEOUT timeout,
			     DAT_COUNT size, DAT_PVOID bytes)
{
	struct ep *ep HELD = hold(handle, DAT_HANDLE_TYPE_EP);
	struct private_data data;
	union address peer;
	DAT_RETURN ret;

	if (!ep)
		return bad_handle(EP);
	ret = take_peer(ep, address, &peer);
	if (!ret)
		ret = take_private_data(&data, size, bytes, DAT_INVALID_ARG4);
	if (ret)
		return ret;
	if (!address_port(&peer))
		return failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_MALFORMED);
	return connect_to(ep, peer, address_port(&peer), timeout, &data);
}
