/* Listening, and reading each client's MPA request. */
#include "providers/tcp/listener.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/epoll.h>

#include "dat/common/log.h"
#include "dat/common/settings.h"
#include "providers/tcp/device.h"
#include "providers/tcp/socket.h"

#define ACCEPT_PAUSE (50 * MILLISECOND)

enum {
	ACCEPTS_PER_TURN = 32
};

struct transport_listener {
	struct transport *transport;
	struct sp *sp;
	uint16_t port;
	struct watch watch;
	struct timer pause;
	bool starved; /* and the log has said so */
	struct list strangers;
	int64_t stranger_count;
};

static void stop_reading(struct transport_request *request)
{
	list_remove(&request->node);
	request->listener->stranger_count--;
	request->listener = NULL;
	loop_disarm(request->transport->loop, &request->timeout);
	loop_unwatch(request->transport->loop, &request->watch);
}

static void discard(struct transport_request *request)
{
	if (request->listener)
		stop_reading(request);
	socket_close(request->watch.fd);
	free(request);
}

static void turn_away(struct transport_request *request, const char *why)
{
	log_warning("port %u: dropped a client at %s: %s", request->port,
		    address_format(&request->peer).text, why);
	discard(request);
}

void transport_reject(struct transport_request *request, const struct private_data *data)
{
	const struct mpa_terms *asked = &request->greeting.message.terms;
	struct mpa_terms terms = {
		.revision = asked->revision,
		.rejected = true,
		.enhanced = asked->enhanced,
	};

	handshake_send(request->transport, request->watch.fd, MPA_REPLY, &terms, data);
	discard(request);
}

static void present(struct transport_request *request)
{
	const struct mpa_message *message = &request->greeting.message;
	struct request_info info = { .peer = request->peer };
	struct sp *sp = request->listener->sp;

	stop_reading(request);
	hello_decode(message->data, message->size, &info.data);
	if (message->terms.markers)
		log_warning("port %u: refused a client at %s: it wants MPA markers", request->port,
			    address_format(&request->peer).text);
	if (message->terms.markers || !core_request_arrived(sp, request, &info))
		transport_reject(request, NULL);
}

static void read_request(struct watch *watch, uint32_t epoll_events)
{
	struct transport_request *request = container_of(watch, struct transport_request, watch);
	enum greeting_state state = handshake_read(watch->fd, MPA_REQUEST, &request->greeting);

	(void)epoll_events;
	if (state == GREETING_COMPLETE)
		present(request);
	else if (state == GREETING_INVALID)
		turn_away(request, "it does not speak MPA");
	else if (state != GREETING_PARTIAL)
		discard(request);
}

static void request_overdue(struct timer *timer)
{
	turn_away(container_of(timer, struct transport_request, timeout),
		  "no request within DAPL_TCP_HANDSHAKE_TIMEOUT_MS");
}

static void greet(struct transport_listener *listener, int fd, const union address *peer)
{
	uint64_t patience = (uint64_t)setting(SETTING_TCP_HANDSHAKE_TIMEOUT_MS) * MILLISECOND;
	struct transport_request *request = malloc(sizeof(*request));
	struct loop *loop = listener->transport->loop;

	if (!request) {
		socket_close(fd);
		return;
	}
	*request = (struct transport_request){
		.transport = listener->transport,
		.watch = { fd, read_request },
		.timeout.expired = request_overdue,
		.port = listener->port,
		.peer = *peer,
	};
	if (loop_watch(loop, &request->watch, EPOLLIN)) {
		discard(request);
		return;
	}
	request->listener = listener;
	list_append(&listener->strangers, &request->node);
	listener->stranger_count++;
	loop_arm(loop, &request->timeout, time_now() + patience);
	read_request(&request->watch, EPOLLIN);
}

/* Clients wait in the kernel's backlog meanwhile. */
static void pause_accepting(struct transport_listener *listener)
{
	loop_rewatch(listener->transport->loop, &listener->watch, 0);
	loop_arm(listener->transport->loop, &listener->pause, time_now() + ACCEPT_PAUSE);
}

static void resume_accepting(struct timer *timer)
{
	struct transport_listener *listener = container_of(timer, struct transport_listener, pause);

	loop_rewatch(listener->transport->loop, &listener->watch, EPOLLIN);
}

static bool accept_one(struct transport_listener *listener)
{
	union address peer = { .v6 = { 0 } };
	socklen_t size = sizeof(peer);
	int fd;

	if (listener->stranger_count >= setting(SETTING_CR_BACKLOG)) {
		pause_accepting(listener);
		return false;
	}
	fd = accept4(listener->watch.fd, &peer.any, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
	if (fd >= 0) {
		listener->starved = false;
		greet(listener, fd, &peer);
	} else if (errno != EAGAIN && errno != ECONNABORTED) {
		if (!listener->starved)
			system_failure(errno, DAT_RESOURCE_TEP, "accept a connection");
		listener->starved = true;
		pause_accepting(listener);
	}
	return fd >= 0;
}

static void accept_clients(struct watch *watch, uint32_t epoll_events)
{
	struct transport_listener *listener = container_of(watch, struct transport_listener, watch);

	(void)epoll_events;
	for (int done = 0; done < ACCEPTS_PER_TURN && accept_one(listener); done++)
		;
}

static DAT_RETURN open_port(struct transport_listener *listener)
{
	union address address = listener->transport->address;
	int fd = socket_open(&address);
	DAT_RETURN ret;

	if (fd < 0)
		return system_failure(errno, DAT_RESOURCE_DEVICE, "open a socket");
	listener->watch = (struct watch){ fd, accept_clients };
	address_set_port(&address, listener->port);
	if (bind(fd, &address.any, address_size(&address)) || listen(fd, INT_MAX))
		listener->port = 0;
	else
		listener->port = socket_port(fd);
	if (!listener->port)
		ret = listen_failure(errno, address_port(&address));
	else
		ret = loop_watch(listener->transport->loop, &listener->watch, EPOLLIN);
	if (ret)
		socket_close(fd);
	return ret;
}

DAT_RETURN transport_listen(struct transport *transport, struct sp *sp, uint16_t *port,
			    struct transport_listener **result)
{
	struct transport_listener *listener = malloc(sizeof(*listener));
	DAT_RETURN ret;

	if (!listener)
		return out_of(MEMORY);
	*listener = (struct transport_listener){
		.transport = transport,
		.sp = sp,
		.port = *port,
		.pause.expired = resume_accepting,
	};
	list_init(&listener->strangers);
	ret = open_port(listener);
	if (ret) {
		free(listener);
		return ret;
	}
	*port = listener->port;
	*result = listener;
	return DAT_SUCCESS;
}

void transport_unlisten(struct transport_listener *listener)
{
	list_each(node, &listener->strangers)
		discard(container_of(node, struct transport_request, node));
	loop_disarm(listener->transport->loop, &listener->pause);
	loop_unwatch(listener->transport->loop, &listener->watch);
	socket_close(listener->watch.fd);
	free(listener);
}
