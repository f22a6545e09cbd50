/* MPA's messages on a socket, and the terms that follow from them. */
#include "providers/tcp/cm/handshake.h"

#include <errno.h>

#include "dat/common/log.h"
#include "dat/common/settings.h"
#include "providers/common/socket.h"
#include "providers/tcp/progress/device.h"
#include "providers/tcp/rdmap/qp.h"

enum mpa_read_result handshake_read(int fd, enum mpa_kind kind, struct mpa_reader *reader)
{
	int missing;

	while ((missing = mpa_decode(reader->wire, reader->size, kind, &reader->message)) > 0) {
		struct iovec rest = { reader->wire + reader->size, (size_t)missing };
		ssize_t got = socket_receive(fd, &rest, 1);

		if (!got || (got < 0 && socket_error_is_close(errno)))
			return MPA_READ_CLOSED;
		if (got < 0)
			return errno == EAGAIN ? MPA_READ_PARTIAL : MPA_READ_FAILED;
		reader->size += (size_t)got;
	}
	return missing ? MPA_READ_INVALID : MPA_READ_COMPLETE;
}

static bool send_message(int fd, enum mpa_kind kind, const struct mpa_message *message)
{
	uint8_t wire[MPA_SIZE_MAX];
	struct iovec whole = { wire, mpa_encode(wire, kind, message) };

	/* An empty socket takes this much whole, unless the kernel is out of memory. */
	errno = ENOBUFS;
	return socket_send(fd, &whole, 1, 0) == (ssize_t)whole.iov_len;
}

bool handshake_send_request(const struct transport_qp *qp, DAT_CONN_QUAL qualifier,
			    const struct private_data *data, const struct shm_offer *shm)
{
	uint8_t hello[HELLO_SIZE + QUALIFIER_RECORD_SIZE];
	struct mpa_message message = { handshake_offer(qp), hello, sizeof(hello) };

	message.terms.shm = *shm;
	hello_encode(hello, data, &qp->transport->address);
	qualifier_encode(hello + HELLO_SIZE, qualifier);
	return send_message(qp->fd, MPA_REQUEST, &message);
}

bool handshake_send_reply(const struct transport *transport, int fd, const struct mpa_terms *terms,
			  const struct private_data *data)
{
	uint8_t hello[HELLO_REJECT_SIZE];
	struct mpa_message message = { *terms, hello, 0 };

	if (data && terms->rejected) {
		hello_encode_reject(hello, data, &transport->address);
		message.size = HELLO_REJECT_SIZE;
	} else if (data) {
		hello_encode(hello, data, &transport->address);
		message.size = HELLO_SIZE;
	}
	return send_message(fd, MPA_REPLY, &message);
}

struct mpa_terms handshake_offer(const struct transport_qp *qp)
{
	return (struct mpa_terms){
		.revision = 2,
		.crc = setting(SETTING_TCP_CRC),
		.is_redapl = true,
		.timeout_ms = (uint32_t)setting(SETTING_PEER_TIMEOUT_MS),
		.enhanced = true,
		.peer_to_peer = true,
		.ready_by_write = true,
		.reads_in = (uint16_t)qp->responses.capacity,
		.reads_out = (uint16_t)qp->orq.capacity,
	};
}

bool handshake_settle(struct transport_qp *qp, const struct mpa_terms *peer)
{
	struct mpa_terms ours = handshake_offer(qp);

	/* Revision 1 leaves the number of reads for the consumers to agree on. */
	qp->read_slots = peer->enhanced ? MIN(ours.reads_out, peer->reads_in) : qp->consumer_reads;
	/* siw answers an empty read that had to queue with stale data, so peers other than redapl
	 * get none. */
	qp->confirms = peer->is_redapl && qp->read_slots;
	qp->takes_acks = qp->confirms && peer->timeout_ms;
	qp->peer_timeout_ms = peer->timeout_ms;
	if ((ours.crc || peer->crc) && !input_enable_crc(qp)) {
		qp_fault(qp, FAULT_NO_MEMORY, NULL);
		return false;
	}
	log_trace("port %u: MPA revision %u, CRC %s, %u reads out", qp->local_port, peer->revision,
		  qp->crc ? "on" : "off", qp->read_slots);
	return true;
}
