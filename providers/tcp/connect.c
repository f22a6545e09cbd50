/* Dialling, sending MPA's request and reading the reply. */
#include "providers/tcp/connect.h"

#include <errno.h>
#include <sys/epoll.h>

#include "dat/common/log.h"
#include "providers/tcp/device.h"
#include "providers/tcp/handshake.h"
#include "providers/tcp/link.h"
#include "providers/tcp/socket.h"

/* Programs announce a port just before they listen on it. The pause doubles from 1 ms. */
enum {
	REFUSALS_MAX = 8
};

struct attempt {
	struct transport_link *link;
	struct watch watch;
	bool watching;
	struct timer pause;
	unsigned refusals;
	union address peer;
	struct private_data data;
	struct greeting reply;
};

static void stop_watching(struct attempt *attempt)
{
	if (attempt->watching)
		loop_unwatch(attempt->link->transport->loop, &attempt->watch);
	attempt->watching = false;
}

void connect_finish(struct transport_link *link)
{
	if (!link->attempt)
		return;
	stop_watching(link->attempt);
	loop_disarm(link->transport->loop, &link->attempt->pause);
	free(link->attempt);
	link->attempt = NULL;
}

static void refused(struct attempt *attempt)
{
	struct transport_link *link = attempt->link;

	if (attempt->refusals == REFUSALS_MAX) {
		link_end(link, LINK_REJECT, "nothing listens on that port", NULL);
		return;
	}
	stop_watching(attempt);
	socket_reset(link->fd);
	loop_arm(link->transport->loop, &attempt->pause,
		 time_now() + (MILLISECOND << attempt->refusals++));
}

static void failed(struct attempt *attempt, int error)
{
	struct transport_link *link = attempt->link;

	errno = error;
	log_trace("connecting to %s: %m", address_format(&attempt->peer).text);
	switch (error) {
	case ECONNREFUSED:
	case ECONNRESET:
	case EPIPE:
		refused(attempt);
		break;
	case EADDRNOTAVAIL:
		link_end(link, LINK_FAILURE,
			 "no local port is free (see net.ipv4.ip_local_port_range), or the "
			 "adapter's address has gone",
			 NULL);
		break;
	case ENOMEM:
	case ENOBUFS:
		link_lost(link, error);
		break;
	default:
		link_end(link, LINK_UNREACHABLE,
			 "the peer's host cannot be reached from this adapter", NULL);
		break;
	}
}

static void send_request(struct attempt *attempt)
{
	struct transport_link *link = attempt->link;
	struct mpa_terms offer = handshake_offer(link);

	/* With nothing listening, TCP may pick the peer's port for us and connect it to itself. */
	if (link->local_port == address_port(&attempt->peer) &&
	    address_same_host(&link->transport->address, &attempt->peer)) {
		refused(attempt);
	} else if (handshake_send(link->transport, link->fd, MPA_REQUEST, &offer, &attempt->data)) {
		link->phase = PHASE_REQUESTED;
		loop_rewatch(link->transport->loop, &attempt->watch, EPOLLIN);
	} else if (errno != EAGAIN) {
		failed(attempt, errno);
	}
}

static void take_reply(struct transport_link *link, const struct mpa_message *reply)
{
	struct mpa_terms terms = reply->terms;
	struct private_data data;

	if (terms.rejected) {
		if (hello_decode_reject(reply->data, reply->size, &data))
			link_end(link, LINK_CONSUMER_REJECT, "the peer rejected the request",
				 &data);
		else
			link_end(link, LINK_REJECT, "the peer's provider refused the request",
				 NULL);
		return;
	}
	if (terms.markers || (terms.peer_to_peer && !terms.ready_by_write)) {
		link_end(link, LINK_REJECT, "the peer wants MPA options that are not offered",
			 NULL);
		return;
	}
	hello_decode(reply->data, reply->size, &data);
	connect_finish(link);
	if (!handshake_settle(link, &terms))
		return;
	link->phase = PHASE_OPEN;
	core_link_established(link->ep, &data);
	link->tx.cursor.nudge_due = true;
	transmit(link);
}

static void read_reply(struct attempt *attempt)
{
	struct transport_link *link = attempt->link;

	switch (handshake_read(link->fd, MPA_REPLY, &attempt->reply)) {
	case GREETING_PARTIAL:
		break;
	case GREETING_COMPLETE:
		take_reply(link, &attempt->reply.message);
		break;
	case GREETING_INVALID:
		link_end(link, LINK_REJECT, "what listens on that port does not speak MPA", NULL);
		break;
	case GREETING_CLOSED:
		link_end(link, LINK_REJECT, "the peer closed the connection without a reply", NULL);
		break;
	case GREETING_FAILED:
		link_end(link, LINK_TIMED_OUT, "the peer's host stopped answering", NULL);
		break;
	}
}

static void ready(struct watch *watch, uint32_t epoll_events)
{
	struct attempt *attempt = container_of(watch, struct attempt, watch);

	(void)epoll_events;
	/* The send reports how the connect went. */
	if (attempt->link->phase == PHASE_CONNECTING)
		send_request(attempt);
	else
		read_reply(attempt);
}

static void dial(struct timer *pause)
{
	struct attempt *attempt = container_of(pause, struct attempt, pause);
	struct transport_link *link = attempt->link;

	if (connect(link->fd, &attempt->peer.any, address_size(&attempt->peer)) &&
	    errno != EINPROGRESS) {
		failed(attempt, errno);
		return;
	}
	link->local_port = socket_port(link->fd);
	if (!link->local_port) {
		failed(attempt, errno);
		return;
	}
	attempt->watching = !loop_watch(link->transport->loop, &attempt->watch, EPOLLOUT);
	if (attempt->watching)
		send_request(attempt);
	else
		link_end(link, LINK_FAILURE, "the socket cannot be watched", NULL);
}

DAT_RETURN connect_prepare(struct transport_link *link)
{
	const union address *local = &link->transport->address;
	int fd = socket_open(local);

	if (fd < 0)
		return system_failure(errno, DAT_RESOURCE_TEP, "open a socket");
	if (socket_bind_host(fd, local)) {
		socket_close(fd);
		return system_failure(errno, DAT_RESOURCE_TEP, "bind the adapter's address");
	}
	link->attempt = malloc(sizeof(*link->attempt));
	if (!link->attempt) {
		socket_close(fd);
		return out_of(MEMORY);
	}
	*link->attempt =
		(struct attempt){ .link = link, .watch = { fd, ready }, .pause.expired = dial };
	link->fd = fd;
	return DAT_SUCCESS;
}

void transport_connect(struct transport_link *link, const union address *peer,
		       const struct private_data *data)
{
	struct attempt *attempt = link->attempt;

	attempt->peer = *peer;
	attempt->data = *data;
	link->phase = PHASE_CONNECTING;
	dial(&attempt->pause);
}

struct link_progress transport_link_progress(const struct transport_link *link)
{
	static const char *const stages[] = {
		[PHASE_NEW] = "starting",
		[PHASE_CONNECTING] = "opening the TCP connection",
		[PHASE_REQUESTED] = "waiting for the reply",
		[PHASE_ACCEPTED] = "waiting for the requester to be ready",
		[PHASE_OPEN] = "connected",
		[PHASE_ENDED] = NULL, /* the reason for the end says more */
	};

	return (struct link_progress){
		.stage = stages[link->phase],
		.peer_reached = link->phase > PHASE_CONNECTING ||
				(link->attempt && link->attempt->refusals),
		.local_port = link->local_port,
	};
}
