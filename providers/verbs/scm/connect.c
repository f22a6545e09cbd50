/* Dialling, sending the request, and taking its answer. */
#include "providers/verbs/scm/connect.h"

#include <errno.h>
#include <sys/epoll.h>

#include "dapl/os/bytes.h"
#include "providers/common/port_range.h"
#include "providers/common/qualifier.h"
#include "providers/common/socket.h"

enum {
	PORT_OFFSET = 1000,
	PORT_FOR_0 = 64512, /* just below the aliases */
	TRIES = 5,
};

struct attempt {
	struct dcm_message request;
	union address peer;
	int tries;
	struct message_reader reader;
};

uint16_t scm_port_of(DAT_CONN_QUAL qualifier)
{
	uint16_t port = (uint16_t)(qualifier + PORT_OFFSET);

	/* OFA's listener cannot be reached there. */
	return port ? port : PORT_FOR_0;
}

/* Its address is left to the route. */
static DAT_RETURN open_socket(const union address *local, int *fd)
{
	union address any = { .any.sa_family = local->any.sa_family };

	*fd = socket_open(local);
	if (*fd < 0)
		return system_failure(errno, DAT_RESOURCE_TEP, "open a socket");
	if (!port_range_is_set() || !socket_bind_host(*fd, &any))
		return DAT_SUCCESS;
	socket_close(*fd);
	return system_failure(errno, DAT_RESOURCE_TEP, "bind a socket");
}

DAT_RETURN scm_open(struct transport *transport, bool active, struct conn **result)
{
	struct socket_conn *conn = calloc(1, sizeof(*conn));
	DAT_RETURN ret = DAT_SUCCESS;

	if (!conn)
		return out_of(MEMORY);
	conn->watch.fd = -1;
	if (active && !(conn->attempt = calloc(1, sizeof(*conn->attempt))))
		ret = out_of(MEMORY);
	else if (active)
		ret = open_socket(&scm_of(transport)->address, &conn->watch.fd);
	if (ret) {
		free(conn->attempt);
		free(conn);
	} else {
		*result = &conn->conn;
	}
	return ret;
}

static void take_answer(struct watch *watch, uint32_t epoll_events);
static void dialled(struct watch *watch, uint32_t epoll_events);

/* These two give an errno, or 0 if the next step is the handler's. */
static int send_request(struct socket_conn *conn)
{
	int error = message_send(conn->watch.fd, &conn->attempt->request);

	if (error == EAGAIN) {
		socket_conn_watch(conn, EPOLLOUT, dialled);
		return 0;
	}
	if (error)
		return error;
	conn->conn.progress =
		(struct qp_progress){ .stage = "waiting for the reply",
				      .peer_reached = true,
				      .local_qualifier = socket_port(conn->watch.fd) };
	socket_conn_watch(conn, EPOLLIN, take_answer);
	return 0;
}

/* A privileged port and its alias take turns. */
static int dial(struct socket_conn *conn)
{
	struct attempt *attempt = conn->attempt;
	uint16_t port = scm_port_of(attempt->request.qualifier), alias = qualifier_alias(port);

	address_set_port(&attempt->peer, alias && attempt->tries % 2 ? alias : port);
	attempt->tries++;
	attempt->reader.size = 0;
	conn->conn.progress.stage = "connecting to its TCP port";
	if (connect(conn->watch.fd, &attempt->peer.any, address_size(&attempt->peer)) &&
	    errno != EINPROGRESS)
		return errno;
	return send_request(conn);
}

static bool is_worth_another_try(const struct socket_conn *conn, int error)
{
	const struct attempt *attempt = conn->attempt;

	if (attempt->tries == TRIES)
		return false;
	/* Some other service may have the privileged port. */
	if (error == EPROTO)
		return qualifier_alias(address_port(&attempt->peer));
	return error == ECONNREFUSED || socket_error_is_close(error) ||
	       (error == ETIMEDOUT && !conn->conn.progress.peer_reached);
}

static void give_up(struct socket_conn *conn, int error)
{
	if (error == ECONNREFUSED)
		socket_conn_end(conn, CM_REJECT, "nobody listens on that qualifier with scm", NULL);
	else if (error == EPROTO)
		socket_conn_end(conn, CM_REJECT, "what has the qualifier's port is not scm", NULL);
	else if (socket_error_is_close(error))
		socket_conn_end(conn, CM_REJECT, "the peer closed its socket with no answer", NULL);
	else if (error == ETIMEDOUT || error == EHOSTUNREACH || error == ENETUNREACH)
		socket_conn_end(conn, CM_UNREACHABLE,
				"TCP does not reach its address; DAPL_SCM_NETDEV chooses another",
				NULL);
	else
		socket_conn_end(conn, CM_FAILURE, "its socket failed", NULL);
}

static void recover(struct socket_conn *conn, int error)
{
	while (error && is_worth_another_try(conn, error)) {
		socket_reset(conn->watch.fd);
		error = dial(conn);
	}
	if (error)
		give_up(conn, error);
}

static void dialled(struct watch *watch, uint32_t epoll_events)
{
	struct socket_conn *conn = container_of(watch, struct socket_conn, watch);

	(void)epoll_events;
	recover(conn, send_request(conn));
}

static void take_reply(struct socket_conn *conn, const struct dcm_message *reply)
{
	uint8_t rtu[RTU_SIZE];

	put16(rtu, DCM_VERSION);
	put16(rtu + 2, DCM_RTU);
	if (conn_take_reply(&conn->conn, reply))
		socket_conn_end(conn, CM_FAILURE, "the device has no path to the peer", NULL);
	else if (socket_send(conn->watch.fd, &(struct iovec){ rtu, sizeof(rtu) }, 1, 0) !=
		 sizeof(rtu))
		socket_conn_end(conn, CM_REJECT, "the peer withdrew its accept", NULL);
	else
		socket_conn_establish(conn, &reply->data);
}

static void take_answer(struct watch *watch, uint32_t epoll_events)
{
	struct socket_conn *conn = container_of(watch, struct socket_conn, watch);
	struct dcm_message answer, *request = &conn->attempt->request;
	int error = message_read(watch->fd, &conn->attempt->reader, &answer);

	(void)epoll_events;
	/* A listener from before version 8 closes on a header that is short for it. */
	if (error == EPIPE)
		request->version = request->version == DCM_VERSION ? DCM_VERSION_LONG : DCM_VERSION;
	if (error == EAGAIN)
		return;
	if (error)
		recover(conn, error);
	else if (answer.op == DCM_REP)
		take_reply(conn, &answer);
	else if (answer.op == DCM_CONSUMER_REJECT)
		socket_conn_end(conn, CM_CONSUMER_REJECT, "the peer rejected it", &answer.data);
	else
		socket_conn_end(conn, CM_REJECT,
				"the peer serves another qualifier there, or its backlog is full",
				NULL);
}

void scm_connect(struct conn *base, const union address *peer, struct dcm_message *request)
{
	struct socket_conn *conn = socket_conn_of(base);

	request->ia_address = scm_of(base->qp->transport)->address;
	conn->attempt->request = *request;
	conn->attempt->peer = *peer;
	recover(conn, dial(conn));
}
