/* Making a link of a request that the consumer has accepted. */
#include <errno.h>

#include "providers/tcp/link.h"
#include "providers/tcp/listener.h"

static struct mpa_terms reply_terms(const struct transport_link *link,
				    const struct mpa_terms *asked)
{
	struct mpa_terms terms = handshake_offer(link);

	terms.revision = asked->revision;
	terms.crc = link->crc;
	terms.kindred = asked->kindred;
	terms.enhanced = asked->enhanced;
	terms.peer_to_peer = asked->peer_to_peer;
	terms.ready_by_read = asked->peer_to_peer && asked->ready_by_read && !asked->ready_by_write;
	terms.ready_by_write = asked->peer_to_peer && !terms.ready_by_read;
	terms.reads_out = link->read_slots;
	return terms;
}

void transport_accept(struct transport_link *link, struct transport_request *request,
		      const struct private_data *data)
{
	struct mpa_terms asked = request->greeting.message.terms, terms;
	char next;

	link->fd = request->watch.fd;
	link->local_port = request->port;
	link->phase = PHASE_ACCEPTED;
	link->tx.muted = true;
	free(request);
	if (!recv(link->fd, &next, sizeof(next), MSG_PEEK)) {
		link_lost(link, 0);
		return;
	}
	if (!handshake_settle(link, &asked))
		return;
	terms = reply_terms(link, &asked);
	if (!handshake_send(link->transport, link->fd, MPA_REPLY, &terms, data)) {
		link_lost(link, errno);
	} else if (!terms.peer_to_peer) {
		/* Such a requester sends nothing to say that it is ready. */
		link->phase = PHASE_OPEN;
		core_link_established(link->ep, NULL);
	}
}
