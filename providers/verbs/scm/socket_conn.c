/* What the two sides of a connection have in common. */
#include "providers/verbs/scm/socket_conn.h"

#include <errno.h>

#include "providers/common/socket.h"

#define LAST_ACKS_WAIT (50 * MILLISECOND)

int message_read(int fd, struct message_reader *reader, struct dcm_message *message)
{
	struct iovec rest = { reader->wire + reader->size, sizeof(reader->wire) - reader->size };
	ssize_t count = socket_receive(fd, &rest, 1);
	enum dcm_parse state;

	if (count <= 0)
		return count ? errno : EPIPE;
	reader->size += (size_t)count;
	state = dcm_decode_stream(reader->wire, reader->size, message);
	if (state == DCM_COMPLETE)
		return 0;
	return state == DCM_PARTIAL ? EAGAIN : EPROTO;
}

int message_send(int fd, const struct dcm_message *message)
{
	uint8_t wire[DCM_SENT_MAX];
	struct iovec whole = { wire, dcm_encode(wire, message) };
	ssize_t count = socket_send(fd, &whole, 1, 0);

	if (count < 0)
		return errno;
	return (size_t)count == whole.iov_len ? 0 : ENOBUFS;
}

void socket_conn_end(struct socket_conn *conn, enum cm_status end, const char *why,
		     const struct private_data *data)
{
	stop_watching(conn->conn.qp->transport, &conn->watch);
	conn_ended(&conn->conn, end, why, data);
}

bool socket_conn_watch(struct socket_conn *conn, uint32_t epoll_events,
		       void (*ready)(struct watch *watch, uint32_t epoll_events))
{
	struct loop *loop = conn->conn.qp->transport->loop;

	if (conn->watch.ready) {
		loop_rewatch(loop, &conn->watch, epoll_events);
	} else if (loop_watch(loop, &conn->watch, epoll_events)) {
		socket_conn_end(conn, CM_FAILURE, "its socket cannot be watched", NULL);
		return false;
	}
	conn->watch.ready = ready;
	return true;
}

static void report_disconnect(struct timer *timer)
{
	socket_conn_end(container_of(timer, struct socket_conn, last_acks), CM_DISCONNECTED,
			"the peer has disconnected", NULL);
}

static bool awaits_acks(const struct transport_qp *qp)
{
	cq_enter(qp->send_cqes.cq);
	cq_drain(qp->send_cqes.cq);
	return core_has_requests(qp->ep);
}

/*
 * Any byte means the same as the end of the stream. It comes by another way than the QP's traffic,
 * so it can overtake the acknowledgement of a message that the peer has already taken.
 */
static void notice_disconnect(struct watch *watch, uint32_t epoll_events)
{
	struct socket_conn *conn = container_of(watch, struct socket_conn, watch);
	const struct transport_qp *qp = conn->conn.qp;
	uint8_t bytes[RTU_SIZE];

	(void)epoll_events;
	if (socket_receive(watch->fd, &(struct iovec){ bytes, sizeof(bytes) }, 1) < 0 &&
	    errno == EAGAIN)
		return;
	if (conn->conn.lookup || !awaits_acks(qp)) {
		report_disconnect(&conn->last_acks);
		return;
	}
	stop_watching(qp->transport, watch);
	conn->last_acks.expired = report_disconnect;
	loop_arm(qp->transport->loop, &conn->last_acks, time_now() + LAST_ACKS_WAIT);
}

void socket_conn_establish(struct socket_conn *conn, const struct private_data *data)
{
	conn->established = true;
	conn->watch.ready = notice_disconnect;
	/* The QP's probes take over: a job should outlive a fault of the management network. */
	socket_stop_keepalive(conn->watch.fd);
	conn_established(&conn->conn, data);
	free(conn->attempt);
	conn->attempt = NULL;
}

void socket_conn_close(struct conn *base)
{
	static const uint8_t disconnect[] = { 0, 0, 0xde, 0xad };
	struct socket_conn *conn = socket_conn_of(base);

	if (conn->established && conn->watch.ready && !base->lookup)
		socket_send(conn->watch.fd,
			    &(struct iovec){ (void *)disconnect, sizeof(disconnect) }, 1, 0);
	stop_watching(base->qp->transport, &conn->watch);
	loop_disarm(base->qp->transport->loop, &conn->last_acks);
	if (conn->watch.fd >= 0)
		socket_close(conn->watch.fd);
	free(conn->attempt);
	free(conn);
}
