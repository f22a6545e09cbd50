/* What both sides of MPA's handshake do: exchange one message each, and agree on terms. */
#ifndef REDAPL_TCP_HANDSHAKE_H
#define REDAPL_TCP_HANDSHAKE_H

#include "dapl/transport.h"
#include "providers/tcp/mpa.h"

struct greeting {
	struct mpa_message message;
	size_t size;
	uint8_t wire[MPA_SIZE_MAX];
};

enum greeting_state {
	GREETING_PARTIAL,
	GREETING_COMPLETE,
	GREETING_INVALID,
	GREETING_CLOSED,
	GREETING_FAILED,
};

/* Reads no further than the message, which frames may follow. */
enum greeting_state handshake_read(int fd, enum mpa_kind kind, struct greeting *greeting);
/* @data goes in a hello, and may be NULL for none. False with errno set. */
bool handshake_send(const struct transport *transport, int fd, enum mpa_kind kind,
		    const struct mpa_terms *terms, const struct private_data *data);

/* What @link would ask for. */
struct mpa_terms handshake_offer(const struct transport_link *link);
/* Settles the terms and hands the socket to the engine. False if the link has ended instead. */
bool handshake_settle(struct transport_link *link, const struct mpa_terms *peer);

#endif
