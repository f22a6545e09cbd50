/* What both sides of MPA's handshake do: exchange one message each, and agree on terms. */
#ifndef REDAPL_TCP_CM_HANDSHAKE_H
#define REDAPL_TCP_CM_HANDSHAKE_H

#include "dapl/transport.h"
#include "providers/common/hello.h"
#include "providers/common/qualifier.h"
#include "providers/tcp/wire/mpa.h"

struct mpa_reader {
	struct mpa_message message;
	size_t size;
	uint8_t wire[MPA_SIZE_MAX];
};

enum mpa_read_result {
	MPA_READ_PARTIAL,
	MPA_READ_COMPLETE,
	MPA_READ_INVALID,
	MPA_READ_CLOSED,
	MPA_READ_FAILED,
};

/* Reads no further than the message, which frames may follow. */
enum mpa_read_result handshake_read(int fd, enum mpa_kind kind, struct mpa_reader *reader);
/* In both, @data goes in a hello; a reject may have NULL for none. False with errno set. */
bool handshake_send_request(const struct transport_qp *qp, DAT_CONN_QUAL qualifier,
			    const struct private_data *data, const struct shm_offer *shm);
bool handshake_send_reply(const struct transport *transport, int fd, const struct mpa_terms *terms,
			  const struct private_data *data);

/* What @qp would ask for. */
struct mpa_terms handshake_offer(const struct transport_qp *qp);
/* False if the QP has ended instead. */
bool handshake_settle(struct transport_qp *qp, const struct mpa_terms *peer);

#endif
