/* MPA's messages on a socket, and the terms that follow from them. */
#include "providers/tcp/handshake.h"

#include <errno.h>

#include "dat/common/log.h"
#include "dat/common/settings.h"
#include "providers/tcp/device.h"
#include "providers/tcp/link.h"
#include "providers/tcp/socket.h"

enum greeting_state handshake_read(int fd, enum mpa_kind kind, struct greeting *greeting)
{
	int missing;

	while ((missing = mpa_decode(greeting->wire, greeting->size, kind, &greeting->message)) >
	       0) {
		struct iovec rest = { greeting->wire + greeting->size, (size_t)missing };
		ssize_t got = socket_receive(fd, &rest, 1);

		if (!got || (got < 0 && socket_error_is_close(errno)))
			return GREETING_CLOSED;
		if (got < 0)
			return errno == EAGAIN ? GREETING_PARTIAL : GREETING_FAILED;
		greeting->size += (size_t)got;
	}
	return missing ? GREETING_INVALID : GREETING_COMPLETE;
}

bool handshake_send(const struct transport *transport, int fd, enum mpa_kind kind,
		    const struct mpa_terms *terms, const struct private_data *data)
{
	uint8_t hello[HELLO_REJECT_SIZE], wire[MPA_SIZE_MAX];
	struct mpa_message message = { *terms, hello, 0 };
	struct iovec whole = { wire, 0 };

	if (data && terms->rejected) {
		hello_encode_reject(hello, data, &transport->address);
		message.size = HELLO_REJECT_SIZE;
	} else if (data) {
		hello_encode(hello, data, &transport->address);
		message.size = HELLO_SIZE;
	}
	whole.iov_len = mpa_encode(wire, kind, &message);
	/* An empty socket takes this much whole, unless the kernel is out of memory. */
	errno = ENOBUFS;
	return socket_send(fd, &whole, 1) == (ssize_t)whole.iov_len;
}

struct mpa_terms handshake_offer(const struct transport_link *link)
{
	return (struct mpa_terms){
		.revision = 2,
		.crc = setting(SETTING_TCP_CRC),
		.kindred = true,
		.enhanced = true,
		.peer_to_peer = true,
		.ready_by_write = true,
		.reads_in = (uint16_t)link->responses.capacity,
		.reads_out = (uint16_t)link->awaited.capacity,
	};
}

bool handshake_settle(struct transport_link *link, const struct mpa_terms *peer)
{
	struct mpa_terms ours = handshake_offer(link);

	/* Revision 1 leaves the number of reads for the consumers to agree on. */
	link->read_slots =
		peer->enhanced ? MIN(ours.reads_out, peer->reads_in) : link->consumer_reads;
	/* siw answers an empty read that had to queue with stale data, so strangers get none. */
	link->confirms = peer->kindred && link->read_slots;
	if ((ours.crc || peer->crc) && !input_enable_crc(link)) {
		link_fault(link, FAULT_NO_MEMORY, NULL);
		return false;
	}
	log_trace("port %u: MPA revision %u, CRC %s, %u reads out", link->local_port,
		  peer->revision, link->crc ? "on" : "off", link->read_slots);
	return engine_add(link);
}
