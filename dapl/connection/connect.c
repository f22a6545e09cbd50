/* The three ways to ask for a connection. */
#include "dapl/connection/connect.h"
#include "dapl/connection/connection.h"
#include "dapl/connection/datagram.h"
#include "dapl/object/ia.h"

/* In every call the pointer is the argument after the size. */
DAT_RETURN take_private_data(const struct object *object, struct private_data *data, DAT_COUNT size,
			     const void *bytes, DAT_RETURN_SUBTYPE size_argument)
{
	if (size < 0 || size > object->device->info.private_data_max)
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
	return transport_peer_address(ep->object.device->transport, address, peer);
}

static DAT_RETURN connect_to(struct ep *ep, union address peer, DAT_CONN_QUAL qualifier,
			     DAT_TIMEOUT timeout, const struct private_data *data)
{
	bool timed = timeout && timeout != DAT_TIMEOUT_INFINITE;
	uint64_t limit = timed ? timeout * MICROSECOND : NEVER;
	DAT_RETURN ret;

	if (ep_is_datagram(ep))
		return datagram_connect(ep, &peer, qualifier, limit, data);
	ret = connection_open(ep, ON_CONNECT);
	if (ret)
		return ret;
	ep->object.ia->counters[DCNT_IA_CM_REQ_TX]++;
	ep->connection->local_qualifier = 0;
	connection_start(ep, &peer, qualifier, limit);
	transport_connect(ep->qp, &peer, qualifier, data);
	return DAT_SUCCESS;
}

DAT_RETURN ep_connect(DAT_EP_HANDLE handle, DAT_IA_ADDRESS_PTR address, DAT_CONN_QUAL qualifier,
		      DAT_TIMEOUT timeout, DAT_COUNT size, DAT_PVOID bytes, DAT_QOS qos,
		      DAT_CONNECT_FLAGS flags)
{
	struct ep *ep LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_EP);
	struct private_data data;
	union address peer;
	DAT_RETURN ret;

	if (!ep)
		return bad_handle(EP);
	ret = take_peer(ep, address, &peer);
	if (!ret)
		ret = take_private_data(&ep->object, &data, size, bytes, DAT_INVALID_ARG5);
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
	struct ep *ep LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_EP);
	struct private_data data;
	const struct ep *model;
	DAT_RETURN ret;

	model = ep ? object_in(ep->object.ia, model_handle, DAT_HANDLE_TYPE_EP) : NULL;
	if (!model)
		return bad_handle(EP);
	if (model->state != DAT_EP_STATE_CONNECTED || ep_is_datagram(model))
		return ep_state_error(model);
	ret = take_private_data(&ep->object, &data, size, bytes, DAT_INVALID_ARG4);
	if (ret)
		return ret;
	if (qos != DAT_QOS_BEST_EFFORT)
		return not_supported();
	return connect_to(ep, model->connection->peer, model->connection->remote_qualifier, timeout,
			  &data);
}

/* DAT defines this call for socket addresses, whose port is the qualifier. */
DAT_RETURN ep_common_connect(DAT_EP_HANDLE handle, DAT_IA_ADDRESS_PTR address, DAT_TIMEOUT timeout,
			     DAT_COUNT size, DAT_PVOID bytes)
{
	struct ep *ep LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_EP);
	struct private_data data;
	union address peer, given;
	DAT_RETURN ret;

	if (!ep)
		return bad_handle(EP);
	if (address_is_of_process(&ep->object.device->info.address))
		return not_supported();
	ret = take_peer(ep, address, &peer);
	if (!ret)
		ret = take_private_data(&ep->object, &data, size, bytes, DAT_INVALID_ARG4);
	if (ret)
		return ret;
	address_copy(&given, address);
	if (!address_port(&given))
		return failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_MALFORMED);
	return connect_to(ep, peer, address_port(&given), timeout, &data);
}
