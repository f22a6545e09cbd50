/* Dialling, sending MPA's request and reading the reply. */
#include "providers/tcp/cm/connect.h"

#include <errno.h>
#include <sys/epoll.h>

#include "dat/common/log.h"
#include "providers/common/socket.h"
#include "providers/tcp/cm/handshake.h"
#include "providers/tcp/cm/rendezvous.h"
#include "providers/tcp/progress/device.h"
#include "providers/tcp/progress/poll_set.h"
#include "providers/tcp/rdmap/qp.h"
#include "providers/tcp/rdmap/send_queue.h"

/* Programs announce a port just before they listen on it. The pause doubles from 1 ms. */
enum {
	REFUSALS_MAX = 8
};

struct attempt {
	struct transport_qp *qp;
	struct watch watch;
	bool watching;
	struct timer pause;
	unsigned refusals;
	union address peer;
	DAT_CONN_QUAL qualifier;
	struct private_data data;
	struct mpa_reader reply;
	struct offer offer;
};

static void stop_watching(struct attempt *attempt)
{
	if (attempt->watching)
		loop_unwatch(attempt->qp->transport->loop, &attempt->watch);
	attempt->watching = false;
}

void connect_finish(struct transport_qp *qp)
{
	if (!qp->attempt)
		return;
	stop_watching(qp->attempt);
	loop_disarm(qp->transport->loop, &qp->attempt->pause);
	offer_withdraw(&qp->attempt->offer);
	free(qp->attempt);
	qp->attempt = NULL;
}

static void dial_again(struct attempt *attempt, uint64_t pause)
{
	struct transport_qp *qp = attempt->qp;

	stop_watching(attempt);
	socket_reset(qp->fd);
	qp->phase = PHASE_CONNECTING;
	attempt->reply.size = 0;
	loop_arm(qp->transport->loop, &attempt->pause, time_now() + pause);
}

/* A privileged port comes after its alias, since it is more likely to be sshd's than DAT's. */
static void give_up_on_port(struct attempt *attempt, const char *why)
{
	uint16_t port = qualifier_port(attempt->qualifier);

	if (address_port(&attempt->peer) == port) {
		qp_end(attempt->qp, CM_REJECT, why, NULL);
		return;
	}
	address_set_port(&attempt->peer, port);
	attempt->refusals = REFUSALS_MAX;
	dial_again(attempt, 0);
}

static void connect_refused(struct attempt *attempt)
{
	if (attempt->refusals == REFUSALS_MAX)
		give_up_on_port(attempt, "nothing listens on that port");
	else
		dial_again(attempt, MILLISECOND << attempt->refusals++);
}

static void connect_failed(struct attempt *attempt, int error)
{
	struct transport_qp *qp = attempt->qp;

	errno = error;
	log_trace("connecting to %s: %m", address_format(&attempt->peer).text);
	switch (error) {
	case ECONNREFUSED:
	case ECONNRESET:
	case EPIPE:
		connect_refused(attempt);
		break;
	case EADDRNOTAVAIL:
		qp_end(qp, CM_FAILURE,
		       "no local port is free (see net.ipv4.ip_local_port_range), or the "
		       "adapter's address has gone",
		       NULL);
		break;
	case ENOMEM:
	case ENOBUFS:
		qp_lost(qp, error);
		break;
	default:
		qp_end(qp, CM_UNREACHABLE, "the peer's host cannot be reached from this adapter",
		       NULL);
		break;
	}
}

static void send_request(struct attempt *attempt)
{
	struct transport_qp *qp = attempt->qp;

	/* With nothing listening, TCP may pick the peer's port for us and connect it to itself. */
	if (qp->local_port == address_port(&attempt->peer) &&
	    address_same_host(&qp->transport->address, &attempt->peer)) {
		connect_refused(attempt);
	} else if (handshake_send_request(qp, attempt->qualifier, &attempt->data,
					  &attempt->offer.terms)) {
		qp->phase = PHASE_REQUESTED;
		loop_rewatch(qp->transport->loop, &attempt->watch, EPOLLIN);
	} else if (errno != EAGAIN) {
		connect_failed(attempt, errno);
	}
}

static void take_reply(struct transport_qp *qp, const struct mpa_message *reply)
{
	struct mpa_terms terms = reply->terms;
	struct private_data data;

	if (terms.rejected) {
		if (hello_decode_reject(reply->data, reply->size, &data))
			qp_end(qp, CM_CONSUMER_REJECT, "the peer rejected the request", &data);
		else
			give_up_on_port(qp->attempt, "the peer has no room for the request, or "
						     "listens on another qualifier");
		return;
	}
	if (terms.markers || (terms.peer_to_peer && !terms.ready_by_write)) {
		qp_end(qp, CM_REJECT, "the peer wants MPA options that are not offered", NULL);
		return;
	}
	hello_decode(reply->data, reply->size, &data);
	stop_watching(qp->attempt);
	if (handshake_settle(qp, &terms) && qp->takes_acks)
		offer_join(qp, &qp->attempt->offer);
	connect_finish(qp);
	if (!qp_is_live(qp) || !poll_set_add(qp))
		return;
	qp->phase = PHASE_OPEN;
	core_qp_established(qp->ep, &data);
	if (!qp->local)
		qp->tx.cursor.acks_due = ACK_HOLD; /* any empty write says that we are ready */
	transmit(qp);
	qp_service(qp);
}

static void read_reply(struct attempt *attempt)
{
	struct transport_qp *qp = attempt->qp;

	switch (handshake_read(qp->fd, MPA_REPLY, &attempt->reply)) {
	case MPA_READ_PARTIAL:
		break;
	case MPA_READ_COMPLETE:
		take_reply(qp, &attempt->reply.message);
		break;
	case MPA_READ_INVALID:
		give_up_on_port(attempt, "what listens on that port does not speak MPA");
		break;
	case MPA_READ_CLOSED:
		qp_end(qp, CM_REJECT, "the peer closed the connection without a reply", NULL);
		break;
	case MPA_READ_FAILED:
		qp_end(qp, CM_TIMED_OUT, "the peer's host stopped answering", NULL);
		break;
	}
}

static void attempt_ready(struct watch *watch, uint32_t epoll_events)
{
	struct attempt *attempt = container_of(watch, struct attempt, watch);

	(void)epoll_events;
	group_enter(attempt->qp->poller->group);
	/* The send reports how the connect went. */
	if (attempt->qp->phase == PHASE_CONNECTING)
		send_request(attempt);
	else if (qp_is_live(attempt->qp))
		read_reply(attempt);
}

static void dial(struct timer *pause)
{
	struct attempt *attempt = container_of(pause, struct attempt, pause);
	struct transport_qp *qp = attempt->qp;

	group_enter(qp->poller->group);
	if (connect(qp->fd, &attempt->peer.any, address_size(&attempt->peer)) &&
	    errno != EINPROGRESS) {
		connect_failed(attempt, errno);
		return;
	}
	qp->local_port = socket_port(qp->fd);
	if (!qp->local_port) {
		connect_failed(attempt, errno);
		return;
	}
	attempt->watching = !loop_watch(qp->transport->loop, &attempt->watch, EPOLLOUT);
	if (attempt->watching)
		send_request(attempt);
	else
		qp_end(qp, CM_FAILURE, "the socket cannot be watched", NULL);
}

DAT_RETURN connect_prepare(struct transport_qp *qp)
{
	const union address *local = &qp->transport->address;
	int fd = socket_open(local);

	if (fd < 0)
		return system_failure(errno, DAT_RESOURCE_TEP, "open a socket");
	if (socket_bind_host(fd, local)) {
		socket_close(fd);
		return system_failure(errno, DAT_RESOURCE_TEP, "bind the adapter's address");
	}
	qp->attempt = malloc(sizeof(*qp->attempt));
	if (!qp->attempt) {
		socket_close(fd);
		return out_of(MEMORY);
	}
	*qp->attempt =
		(struct attempt){ .qp = qp, .watch = { fd, attempt_ready }, .pause.expired = dial };
	qp->fd = fd;
	return DAT_SUCCESS;
}

void transport_connect(struct transport_qp *qp, const union address *peer, DAT_CONN_QUAL qualifier,
		       const struct private_data *data)
{
	struct attempt *attempt = qp->attempt;

	attempt->peer = *peer;
	address_set_port(&attempt->peer, qualifier_alias(qualifier) ? qualifier_alias(qualifier)
								    : qualifier_port(qualifier));
	attempt->qualifier = qualifier;
	attempt->data = *data;
	offer_make(qp->transport, peer, &attempt->offer);
	qp->phase = PHASE_CONNECTING;
	dial(&attempt->pause);
}

struct qp_progress transport_qp_progress(const struct transport_qp *qp)
{
	static const char *const stages[] = {
		[PHASE_NEW] = "starting",
		[PHASE_CONNECTING] = "opening the TCP connection",
		[PHASE_REQUESTED] = "waiting for the reply",
		[PHASE_ACCEPTED] = "waiting for the requester to be ready",
		[PHASE_OPEN] = "connected",
		[PHASE_ENDED] = NULL, /* the reason for the end says more */
	};

	return (struct qp_progress){
		.stage = stages[qp->phase],
		.peer_reached =
			qp->phase > PHASE_CONNECTING || (qp->attempt && qp->attempt->refusals),
		.local_qualifier = qp->local_port,
		.path = qp->local ? "shared memory" : "TCP",
		.position = qp->tx.cursor.request_offset + qp->delivery.response_offset,
		.peer_position = qp->delivery.placed + qp->delivery.send_offset +
				 (uint32_t)qp->delivery.written + qp->tx.cursor.response +
				 qp->tx.cursor.response_offset,
		.lacks_receive = rnr_lacks_receive(qp),
		.peer_lacks_receive = sq_is_held(qp),
	};
}
