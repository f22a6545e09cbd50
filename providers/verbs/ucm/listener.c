/* A qualifier is only an entry in the process's own table. */
#include "providers/verbs/ucm/listener.h"

#include "dat/common/log.h"

enum {
	CHOSEN_QUALIFIER_MIN = 1024
};

struct transport_listener {
	struct table_node by_port;
	struct ucm_port *ucm;
	struct sp *sp;
	DAT_CONN_QUAL qualifier;
};

static struct transport_listener *find_listener(struct ucm_port *ucm, DAT_CONN_QUAL port)
{
	struct table_node *node = table_find(&ucm->listeners, (uint16_t)port);

	return node ? container_of(node, struct transport_listener, by_port) : NULL;
}

static DAT_CONN_QUAL choose_qualifier(struct ucm_port *ucm)
{
	for (int tries = CHOSEN_QUALIFIER_MIN; tries <= UINT16_MAX; tries++) {
		ucm->last_qualifier++;
		ucm->last_qualifier = MAX(ucm->last_qualifier, CHOSEN_QUALIFIER_MIN);
		if (!find_listener(ucm, ucm->last_qualifier))
			break;
	}
	return ucm->last_qualifier;
}

DAT_RETURN transport_listen(struct transport *transport, struct sp *sp, DAT_CONN_QUAL *qualifier,
			    struct transport_listener **result)
{
	struct ucm_port *ucm = ucm_of(transport);
	DAT_CONN_QUAL wanted = *qualifier ? *qualifier : choose_qualifier(ucm);
	struct transport_listener *listener;

	/* Programs compare this status with ==, so it has no error class. */
	if (find_listener(ucm, wanted))
		return DAT_CONN_QUAL_IN_USE;
	listener = malloc(sizeof(*listener));
	if (!listener)
		return out_of(MEMORY);
	*listener = (struct transport_listener){ .ucm = ucm, .sp = sp, .qualifier = wanted };
	table_add(&ucm->listeners, &listener->by_port, (uint16_t)wanted);
	*qualifier = wanted;
	*result = listener;
	return DAT_SUCCESS;
}

void transport_unlisten(struct transport_listener *listener)
{
	table_remove(&listener->ucm->listeners, &listener->by_port);
	free(listener);
}

void *ucm_requested(struct exchange *exchange, const struct dcm_message *message)
{
	struct transport_listener *listener =
		find_listener(ucm_of_node(exchange->node), message->to.port);
	struct conn_req_info info = {
		.peer = address_of_process(message->sender.lid, message->from.cm_qp,
					   message->sender.gid),
		.peer_qualifier = message->from.port,
		.data = message->data,
		.datagram = message->sender.datagram,
	};
	struct ucm_request *request;

	if (!listener || (message->from_redapl && message->qualifier != listener->qualifier)) {
		log_trace("request from %s refused: nobody listens on its qualifier",
			  address_format(&info.peer).text);
		return NULL;
	}
	request = malloc(sizeof(*request));
	if (request)
		*request = (struct ucm_request){ { *message, info.peer }, exchange };
	if (request && core_conn_req_arrived(listener->sp, &request->base, &info))
		return request;
	free(request);
	return NULL;
}

void transport_reject(struct transport_conn_req *request, const struct private_data *data)
{
	struct ucm_request *whole = container_of(request, struct ucm_request, base);

	exchange_reject(whole->exchange, data);
	free(whole);
}
