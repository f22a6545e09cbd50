/* Listening, and reading each client's MPA request. */
#include "providers/tcp/cm/listener.h"

#include <stdlib.h>
#include <sys/epoll.h>

#include "dat/common/log.h"
#include "dat/common/settings.h"
#include "providers/common/acceptor.h"
#include "providers/common/listen.h"
#include "providers/common/socket.h"
#include "providers/tcp/progress/device.h"

struct port_listener {
	struct transport *transport;
	struct transport_listener *owner;
	uint16_t port;
	struct acceptor acceptor;
	struct list pending_conns;
	int64_t pending_count;
};

static void stop_reading(struct transport_conn_req *request)
{
	list_remove(&request->node);
	request->listener->pending_count--;
	request->listener = NULL;
	loop_disarm(request->transport->loop, &request->timer);
	loop_unwatch(request->transport->loop, &request->watch);
}

static void discard_request(struct transport_conn_req *request)
{
	if (request->listener)
		stop_reading(request);
	socket_close(request->watch.fd);
	free(request);
}

static void turn_away(struct transport_conn_req *request, const char *why)
{
	log_warning("port %u: dropped a client at %s: %s", request->port,
		    address_format(&request->peer).text, why);
	discard_request(request);
}

void transport_reject(struct transport_conn_req *request, const struct private_data *data)
{
	const struct mpa_terms *asked = &request->reader.message.terms;
	struct mpa_terms terms = {
		.revision = asked->revision,
		.rejected = true,
		.enhanced = asked->enhanced,
	};

	handshake_send_reply(request->transport, request->watch.fd, &terms, data);
	discard_request(request);
}

static void offer_request(struct transport_conn_req *request)
{
	const struct mpa_message *message = &request->reader.message;
	struct port_request info = {
		.peer = request->peer,
		.port = request->port,
		.qualifier = qualifier_decode(message->data, message->size, HELLO_SIZE),
	};
	struct transport_listener *owner = request->listener->owner;

	stop_reading(request);
	hello_decode(message->data, message->size, &info.data);
	if (message->terms.markers)
		log_warning("port %u: refused a client at %s: it wants MPA markers", request->port,
			    address_format(&request->peer).text);
	if (message->terms.markers || !listen_offer(owner, request, &info))
		transport_reject(request, NULL);
}

static void read_request(struct watch *watch, uint32_t epoll_events)
{
	struct transport_conn_req *request = container_of(watch, struct transport_conn_req, watch);
	enum mpa_read_result state = handshake_read(watch->fd, MPA_REQUEST, &request->reader);

	(void)epoll_events;
	if (state == MPA_READ_COMPLETE)
		offer_request(request);
	else if (state == MPA_READ_INVALID)
		turn_away(request, "it does not speak MPA");
	else if (state != MPA_READ_PARTIAL)
		discard_request(request);
}

static void request_overdue(struct timer *timer)
{
	struct transport_conn_req *request = container_of(timer, struct transport_conn_req, timer);

	if (countdown_expired(&request->countdown))
		turn_away(request, "no request within DAPL_TCP_HANDSHAKE_TIMEOUT_MS");
	else
		loop_arm(request->transport->loop, timer, request->countdown.due);
}

static void start_reading(struct acceptor *acceptor, int fd, const union address *peer)
{
	struct port_listener *listener = container_of(acceptor, struct port_listener, acceptor);
	uint64_t timeout = (uint64_t)setting(SETTING_TCP_HANDSHAKE_TIMEOUT_MS) * MILLISECOND;
	struct transport_conn_req *request = malloc(sizeof(*request));
	struct loop *loop = listener->transport->loop;

	if (!request) {
		socket_close(fd);
		return;
	}
	*request = (struct transport_conn_req){
		.transport = listener->transport,
		.watch = { fd, read_request },
		.timer.expired = request_overdue,
		.port = listener->port,
		.peer = *peer,
	};
	if (loop_watch(loop, &request->watch, EPOLLIN)) {
		discard_request(request);
		return;
	}
	request->listener = listener;
	list_append(&listener->pending_conns, &request->node);
	listener->pending_count++;
	countdown_start(&request->countdown, timeout);
	loop_arm(loop, &request->timer, request->countdown.due);
	read_request(&request->watch, EPOLLIN);
}

static bool is_full(const struct acceptor *acceptor)
{
	return container_of(acceptor, struct port_listener, acceptor)->pending_count >=
	       setting(SETTING_CR_BACKLOG);
}

static DAT_RETURN open_listener(struct transport *transport, struct transport_listener *owner,
				uint16_t *port, struct port_listener **result)
{
	struct port_listener *listener = malloc(sizeof(*listener));
	DAT_RETURN ret;

	if (!listener)
		return out_of(MEMORY);
	*listener = (struct port_listener){
		.transport = transport,
		.owner = owner,
		.acceptor = { .loop = transport->loop,
			      .is_full = is_full,
			      .accepted = start_reading },
	};
	list_init(&listener->pending_conns);
	ret = acceptor_open(&listener->acceptor, transport->address, port);
	if (ret) {
		free(listener);
		return ret;
	}
	listener->port = *port;
	*result = listener;
	return DAT_SUCCESS;
}

static void close_listener(struct port_listener *listener)
{
	list_each(node, &listener->pending_conns)
		discard_request(container_of(node, struct transport_conn_req, node));
	acceptor_close(&listener->acceptor);
	free(listener);
}

DAT_RETURN transport_listen(struct transport *transport, struct sp *sp, DAT_CONN_QUAL *qualifier,
			    struct transport_listener **result)
{
	static const struct port_calls calls = { open_listener, close_listener, qualifier_port };

	return listen_on_ports(&calls, transport, sp, qualifier, result);
}
