/* A qualifier's listeners. */
#include "providers/common/listen.h"

#include <errno.h>
#include <stdlib.h>

#include "dat/common/log.h"
#include "providers/common/port_range.h"

struct transport_listener {
	const struct port_calls *calls;
	struct sp *sp;
	DAT_CONN_QUAL qualifier;
	struct port_listener *own, *alias; /* either may be NULL */
};

DAT_RETURN listen_failure(int error, uint16_t port)
{
	/* Programs compare this status with ==, so it has no error class. */
	if (error == EADDRINUSE)
		return DAT_CONN_QUAL_IN_USE;
	if (error != EACCES)
		return system_failure(error, DAT_RESOURCE_DEVICE, "listen");
	if (!qualifier_alias(port))
		log_error("cannot listen on port %u without privileges", port);
	return failure(DAT_CONN_QUAL_UNAVAILABLE, DAT_NO_SUBTYPE);
}

void transport_unlisten(struct transport_listener *listener)
{
	if (listener->own)
		listener->calls->close(listener->own);
	if (listener->alias)
		listener->calls->close(listener->alias);
	free(listener);
}

static DAT_RETURN open_own_port(struct transport *transport, struct transport_listener *listener,
				uint16_t *port)
{
	if (*port || !port_range_is_set())
		return listener->calls->open(transport, listener, port, &listener->own);
	for (struct port_search search = { 0 }; port_range_next(&search);) {
		DAT_RETURN ret;

		*port = search.port;
		ret = listener->calls->open(transport, listener, port, &listener->own);
		if (ret != DAT_CONN_QUAL_IN_USE)
			return ret;
	}
	port_range_log_full();
	return failure(DAT_CONN_QUAL_UNAVAILABLE, DAT_NO_SUBTYPE);
}

/* A privileged process takes the alias too, so that no other can have the same qualifier. */
DAT_RETURN listen_on_ports(const struct port_calls *calls, struct transport *transport,
			   struct sp *sp, DAT_CONN_QUAL *qualifier,
			   struct transport_listener **result)
{
	uint16_t port = *qualifier ? calls->port_of(*qualifier) : 0, alias = qualifier_alias(port);
	struct transport_listener *listener = malloc(sizeof(*listener));
	DAT_RETURN ret;

	if (!listener)
		return out_of(MEMORY);
	*listener = (struct transport_listener){ .calls = calls, .sp = sp };
	ret = alias ? calls->open(transport, listener, &alias, &listener->alias) : DAT_SUCCESS;
	if (!ret)
		ret = open_own_port(transport, listener, &port);
	if (ret && !(listener->alias && DAT_GET_TYPE(ret) == DAT_CONN_QUAL_UNAVAILABLE)) {
		transport_unlisten(listener);
		return ret;
	}
	/* Small qualifiers and their ports run in step. */
	*qualifier = listener->qualifier = *qualifier ? *qualifier : port + 1U - calls->port_of(1);
	log_trace("qualifier %llu has port %u", (unsigned long long)*qualifier, ret ? alias : port);
	*result = listener;
	return DAT_SUCCESS;
}

bool listen_offer(const struct transport_listener *listener, struct transport_conn_req *conn_req,
		  const struct port_request *request)
{
	struct conn_req_info info = { request->peer, address_port(&request->peer), request->data,
				      request->datagram };

	if (request->qualifier ? request->qualifier != listener->qualifier
			       : request->port != listener->calls->port_of(listener->qualifier)) {
		log_trace("request from %s refused: port %u serves only qualifier %llu",
			  address_format(&request->peer).text, request->port,
			  (unsigned long long)listener->qualifier);
		return false;
	}
	address_set_port(&info.peer, 0);
	return core_conn_req_arrived(listener->sp, conn_req, &info);
}
