/* Answering a request. */
#include "providers/verbs/scm/accept.h"

#include <errno.h>
#include <sys/epoll.h>

#include "dapl/os/bytes.h"
#include "providers/common/socket.h"

static struct socket_request *socket_request_of(struct transport_conn_req *request)
{
	return container_of(request, struct socket_request, base);
}

static int send_answer(const struct socket_request *request, struct dcm_message *answer)
{
	answer->version =
		request->base.message.version <= DCM_VERSION_LONG ? DCM_VERSION_LONG : DCM_VERSION;
	answer->ia_address = scm_of(request->transport)->address;
	return message_send(request->fd, answer);
}

/* A silent close would cost the requester more tries, and OFA's would report BROKEN. */
void transport_reject(struct transport_conn_req *request, const struct private_data *data)
{
	struct socket_request *whole = socket_request_of(request);
	struct dcm_message reject = { .op = data ? DCM_CONSUMER_REJECT : DCM_REJECT,
				      .sender.datagram = request->message.sender.datagram };

	if (data)
		reject.data = *data;
	send_answer(whole, &reject);
	socket_close(whole->fd);
	free(whole);
}

static void take_rtu(struct watch *watch, uint32_t epoll_events)
{
	struct socket_conn *conn = container_of(watch, struct socket_conn, watch);
	struct iovec rest = { conn->rtu + conn->rtu_size, sizeof(conn->rtu) - conn->rtu_size };
	ssize_t count = socket_receive(watch->fd, &rest, 1);

	(void)epoll_events;
	if (count > 0)
		conn->rtu_size += (uint8_t)count;
	if (count > 0 ? conn->rtu_size < RTU_SIZE : count && errno == EAGAIN)
		return;
	if (count > 0 && get16(conn->rtu + 2) == DCM_RTU)
		socket_conn_establish(conn, NULL);
	else
		socket_conn_end(conn, CM_REJECT, "the peer has given up", NULL);
}

void scm_accept(struct conn *base, struct transport_conn_req *request, struct dcm_message *reply)
{
	struct socket_conn *conn = socket_conn_of(base);

	base->progress =
		(struct qp_progress){ .stage = "waiting for the RTU", .peer_reached = true };
	conn->watch.fd = socket_request_of(request)->fd;
	if (!reply || !socket_conn_watch(conn, EPOLLIN, take_rtu)) {
		conn->watch.fd = -1;
		transport_reject(request, NULL);
		return;
	}
	if (send_answer(socket_request_of(request), reply))
		socket_conn_end(conn, CM_REJECT, "the peer has given up", NULL);
	free(socket_request_of(request));
}
