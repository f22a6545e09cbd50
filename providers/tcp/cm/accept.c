/* Making a QP of a request that the consumer has accepted. */
#include "providers/tcp/cm/accept.h"

#include <errno.h>
#include <sys/epoll.h>

#include "providers/common/socket.h"
#include "providers/tcp/cm/listener.h"
#include "providers/tcp/cm/rendezvous.h"
#include "providers/tcp/progress/device.h"
#include "providers/tcp/progress/poll_set.h"

struct invitation {
	struct transport_qp *qp;
	struct watch
		watch; /* the TCP socket, on which any news means that the requester has chosen */
	struct meeting meeting;
};

static void establish(struct transport_qp *qp)
{
	qp->phase = PHASE_OPEN;
	core_qp_established(qp->ep, NULL);
}

static struct meeting end_invitation(struct transport_qp *qp)
{
	struct meeting meeting = qp->invitation->meeting;

	loop_unwatch(qp->transport->loop, &qp->invitation->watch);
	free(qp->invitation);
	qp->invitation = NULL;
	return meeting;
}

void accept_finish(struct transport_qp *qp)
{
	struct meeting meeting = qp->invitation ? end_invitation(qp) : (struct meeting){ 0 };

	meeting_end(&meeting);
}

static void requester_chose(struct watch *watch, uint32_t epoll_events)
{
	struct transport_qp *qp = container_of(watch, struct invitation, watch)->qp;
	struct meeting meeting;

	/* A handler may be called when nothing is ready. */
	(void)epoll_events;
	if (!socket_poll(qp->fd, EPOLLIN))
		return;
	group_enter(qp->poller->group);
	meeting = end_invitation(qp);
	if (qp_is_live(qp) && meeting_is_joined(&meeting)) {
		meeting_hand_over(&meeting, qp);
		qp->tx.muted = false;
		establish(qp);
	}
	meeting_end(&meeting);
	if (qp_is_live(qp))
		poll_set_add(qp);
}

static bool invite(struct transport_qp *qp, const union address *peer,
		   const struct mpa_terms *asked)
{
	struct invitation *invitation = NULL;

	if (asked->shm.name && asked->peer_to_peer && qp->takes_acks)
		invitation = malloc(sizeof(*invitation));
	if (!invitation)
		return false;
	*invitation = (struct invitation){ .qp = qp, .watch = { qp->fd, requester_chose } };
	if (loop_watch(qp->transport->loop, &invitation->watch, EPOLLIN)) {
		free(invitation);
		return false;
	}
	qp->invitation = invitation;
	if (!meeting_call(qp->transport, peer, &asked->shm, &invitation->meeting))
		end_invitation(qp);
	return qp->invitation;
}

static struct mpa_terms reply_terms(const struct transport_qp *qp, const struct mpa_terms *asked)
{
	struct mpa_terms terms = handshake_offer(qp);

	terms.revision = asked->revision;
	terms.crc = qp->crc;
	terms.is_redapl = asked->is_redapl;
	if (!qp->takes_acks)
		terms.timeout_ms = 0;
	terms.enhanced = asked->enhanced;
	terms.peer_to_peer = asked->peer_to_peer;
	terms.ready_by_read = asked->peer_to_peer && asked->ready_by_read && !asked->ready_by_write;
	terms.ready_by_write = asked->peer_to_peer && !terms.ready_by_read;
	terms.reads_out = qp->read_slots;
	return terms;
}

void transport_accept(struct transport_qp *qp, struct transport_conn_req *request,
		      const struct private_data *data)
{
	struct mpa_terms asked = request->reader.message.terms, terms;
	union address peer = request->peer;
	char next;

	qp->fd = request->watch.fd;
	qp->local_port = request->port;
	qp->phase = PHASE_ACCEPTED;
	qp->tx.muted = true;
	free(request);
	if (!recv(qp->fd, &next, sizeof(next), MSG_PEEK)) {
		qp_lost(qp, 0);
		return;
	}
	if (!handshake_settle(qp, &asked) || (!invite(qp, &peer, &asked) && !poll_set_add(qp)))
		return;
	terms = reply_terms(qp, &asked);
	if (!handshake_send_reply(qp->transport, qp->fd, &terms, data)) {
		qp_lost(qp, errno);
	} else if (!terms.peer_to_peer) {
		/* Such a requester sends nothing to say that it is ready. */
		establish(qp);
	}
}
