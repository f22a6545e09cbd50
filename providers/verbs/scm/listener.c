/* Listening, and reading each client's request. */
#include <errno.h>
#include <sys/epoll.h>

#include "dat/common/log.h"
#include "providers/common/acceptor.h"
#include "providers/common/listen.h"
#include "providers/common/socket.h"
#include "providers/verbs/scm/accept.h"
#include "providers/verbs/scm/connect.h"

/*
 * A requester's message is one packet, for which the kernel waits before it shows us the client. So
 * few but strangers are ever pending, and the oldest makes way. One that was a requester dials
 * again.
 */
enum {
	PENDING_MAX = 32,
	ADDRESSES_MAX = 2,
};

struct listening_socket {
	struct acceptor acceptor;
	struct port_listener *listener;
};

struct port_listener {
	struct transport *transport;
	struct transport_listener *owner;
	uint16_t port;
	struct listening_socket sockets[ADDRESSES_MAX];
	int socket_count;
	struct list pending; /* oldest first */
	int pending_count;
	bool has_warned; /* of a stranger; others must not flood the log */
};

struct client {
	struct port_listener *listener;
	union address peer;
	struct watch watch; /* watched while it is pending */
	struct list node;
	struct timer timer;
	struct countdown countdown;
	struct message_reader reader;
};

/* Leaves its socket open. */
static void forget_client(struct client *client)
{
	struct port_listener *listener = client->listener;

	listener->pending_count -= !list_empty(&client->node);
	list_remove(&client->node);
	loop_disarm(listener->transport->loop, &client->timer);
	stop_watching(listener->transport, &client->watch);
	free(client);
}

static void drop_client(struct client *client, const char *why)
{
	struct port_listener *listener = client->listener;
	int fd = client->watch.fd;

	if (why)
		log_if_enabled(listener->has_warned ? LOG_CLASS_TRACE : LOG_CLASS_WARNING,
			       "port %u: dropped a client at %s: %s", listener->port,
			       address_format(&client->peer).text, why);
	listener->has_warned |= why != NULL;
	forget_client(client);
	socket_close(fd);
}

static void offer_request(struct client *client, const struct dcm_message *message)
{
	struct port_listener *listener = client->listener;
	struct socket_request *request = malloc(sizeof(*request));
	struct port_request info = {
		/* Ours name their IA address, which the route may not have chosen. */
		.peer = message->from_redapl ? message->ia_address : client->peer,
		.data = message->data,
		.datagram = message->sender.datagram,
		.port = listener->port,
		.qualifier = message->qualifier,
	};

	if (!request) {
		drop_client(client, NULL);
		return;
	}
	*request = (struct socket_request){ { *message, info.peer },
					    listener->transport,
					    client->watch.fd };
	address_set_port(&request->base.peer, 0);
	address_set_port(&info.peer, address_port(&client->peer));
	forget_client(client);
	if (!listen_offer(listener->owner, &request->base, &info))
		transport_reject(&request->base, NULL);
}

/* True if the client is still there, and has more to send. */
static bool read_request(struct client *client)
{
	struct dcm_message message;
	int error = message_read(client->watch.fd, &client->reader, &message);

	if (error == EAGAIN)
		return true;
	if (!error && message.op == DCM_REQ)
		offer_request(client, &message);
	else
		drop_client(client, !error || error == EPROTO ? "it does not speak scm" : NULL);
	return false;
}

static void client_ready(struct watch *watch, uint32_t epoll_events)
{
	(void)epoll_events;
	read_request(container_of(watch, struct client, watch));
}

static void client_overdue(struct timer *timer)
{
	struct client *client = container_of(timer, struct client, timer);

	if (countdown_expired(&client->countdown))
		drop_client(client, "no request within DAPL_TCP_HANDSHAKE_TIMEOUT_MS");
	else
		loop_arm(client->listener->transport->loop, timer, client->countdown.due);
}

static void await_request(struct client *client)
{
	struct port_listener *listener = client->listener;
	struct loop *loop = listener->transport->loop;

	if (loop_watch(loop, &client->watch, EPOLLIN)) {
		drop_client(client, NULL);
		return;
	}
	client->watch.ready = client_ready;
	list_append(&listener->pending, &client->node);
	countdown_start(&client->countdown,
			(uint64_t)setting(SETTING_TCP_HANDSHAKE_TIMEOUT_MS) * MILLISECOND);
	loop_arm(loop, &client->timer, client->countdown.due);
	if (++listener->pending_count > PENDING_MAX)
		drop_client(container_of(listener->pending.next, struct client, node),
			    "too many have sent no whole request");
}

static void client_accepted(struct acceptor *acceptor, int fd, const union address *peer)
{
	struct client *client = malloc(sizeof(*client));

	if (!client) {
		socket_close(fd);
		return;
	}
	*client = (struct client){
		.listener = container_of(acceptor, struct listening_socket, acceptor)->listener,
		.peer = *peer,
		.watch.fd = fd,
		.timer.expired = client_overdue,
	};
	list_init(&client->node);
	if (read_request(client))
		await_request(client);
}

static DAT_RETURN listen_at(struct port_listener *listener, union address address)
{
	struct listening_socket *socket = &listener->sockets[listener->socket_count];
	DAT_RETURN ret;

	*socket = (struct listening_socket){
		{ .loop = listener->transport->loop, .accepted = client_accepted }, listener
	};
	ret = acceptor_open(&socket->acceptor, address, &listener->port);
	if (ret)
		return ret;
	socket_defer_accept(socket->acceptor.watch.fd);
	listener->socket_count++;
	return DAT_SUCCESS;
}

static void close_listener(struct port_listener *listener)
{
	list_each(node, &listener->pending)
		drop_client(container_of(node, struct client, node), NULL);
	for (int i = 0; i < listener->socket_count; i++)
		acceptor_close(&listener->sockets[i].acceptor);
	free(listener);
}

static DAT_RETURN open_listener(struct transport *transport, struct transport_listener *owner,
				uint16_t *port, struct port_listener **result)
{
	const struct scm_port *scm = scm_of(transport);
	struct port_listener *listener = malloc(sizeof(*listener));
	DAT_RETURN ret;

	if (!listener)
		return out_of(MEMORY);
	*listener = (struct port_listener){ .transport = transport, .owner = owner, .port = *port };
	list_init(&listener->pending);
	ret = listen_at(listener, scm->address);
	/* Only programs that are given a host's name come there, so the rest go on without it. */
	if (!ret && scm->second_address.any.sa_family)
		listen_at(listener, scm->second_address);
	if (ret) {
		close_listener(listener);
		return ret;
	}
	*port = listener->port;
	*result = listener;
	return DAT_SUCCESS;
}

DAT_RETURN transport_listen(struct transport *transport, struct sp *sp, DAT_CONN_QUAL *qualifier,
			    struct transport_listener **result)
{
	static const struct port_calls calls = { open_listener, close_listener, scm_port_of };

	return listen_on_ports(&calls, transport, sp, qualifier, result);
}
