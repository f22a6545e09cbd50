/* Handing batches to the socket, and carrying on where it stopped. */
#include "providers/tcp/rdmap/transmit.h"

#include <errno.h>

#include "dat/common/call.h"
#include "providers/common/socket.h"
#include "providers/tcp/rdmap/compose.h"
#include "providers/tcp/rdmap/local_output.h"
#include "providers/tcp/rdmap/qp.h"
#include "providers/tcp/rdmap/scratch.h"
#include "providers/tcp/rdmap/send_queue.h"

/* The group's other QPs are waiting. */
enum {
	BATCHES_PER_TURN = 4,
	RECORDS_PER_TURN = 128,
};

static RARE void send_failed(struct transport_qp *qp, int error)
{
	qp->tx.reset |= error == ECONNRESET;
	if (error == EAGAIN)
		qp->tx.blocked = true;
	else if (socket_error_is_close(error))
		qp->tx.broken = true;
	else
		qp_lost(qp, error);
}

static size_t send_some(struct transport_qp *qp, const struct iovec *iov, unsigned count, int flags)
{
	ssize_t sent = socket_send(qp->fd, iov, count, flags);

	if (unlikely(sent < 0)) {
		send_failed(qp, errno);
		sent = 0;
	}
	qp->tx.corked = sent ? flags & MSG_MORE : qp->tx.corked;
	return (size_t)sent;
}

static RARE void keep_rest_of_step(struct transport_qp *qp, const struct batch *batch, size_t sent)
{
	const struct step *step = batch_step_at(batch, sent);
	struct transmitter *tx = &qp->tx;

	if (!tx->backlog)
		tx->backlog = malloc(STEP_SIZE_MAX);
	if (!tx->backlog) {
		qp_lost(qp, ENOMEM);
		return;
	}
	batch_extract(batch, sent, step->end, tx->backlog);
	tx->unsent = (struct iovec){ tx->backlog, step->end - sent };
	tx->blocked = true;
	sq_advance(qp, &step->cursor);
}

static RARE void give_up(struct transport_qp *qp, struct tx_error tx_error)
{
	const struct cursor *at = &qp->tx.cursor;

	if (!tx_error.read) {
		/* Earlier requests may yet succeed. */
		if (at->request != qp->sq.head && !at->within_request)
			return;
		sq_fail(qp, at->request,
			tx_error.fault == FAULT_LOCAL_KEY ? DAT_DTO_ERR_LOCAL_PROTECTION
							  : DAT_DTO_ERR_LOCAL_EP);
	}
	qp_fault(qp, tx_error.fault, tx_error.read);
}

/* False unless all of it has gone. */
static bool hand_over(struct transport_qp *qp, const struct batch *batch, int flags)
{
	size_t sent;

	if (qp->local) {
		qp->tx.blocked = !local_write(qp, batch);
		return !qp->tx.blocked && qp_is_live(qp);
	}
	sent = send_some(qp, batch->iov, batch->iov_count, flags);
	if (likely(sent == batch->size))
		qp->tx.bytes_since_send += sent;
	else if (sent)
		keep_rest_of_step(qp, batch, sent);
	return sent == batch->size;
}

/* True if there may be more to send, and room for it. */
static bool send_batch(struct transport_qp *qp, struct batch *batch, int flags)
{
	struct tx_error tx_error = compose(qp, batch);

	if (!batch->step_count) {
		if (unlikely(tx_error.fault))
			give_up(qp, tx_error);
		return false;
	}
	if (batch->size && !hand_over(qp, batch, flags))
		return false;
	sq_advance(qp, &batch->steps[batch->step_count - 1].cursor);
	return tx_error.fault || !batch_has_room(batch);
}

static bool may_send(const struct transport_qp *qp)
{
	return !qp->tx.blocked && !qp->tx.muted && !qp->tx.broken && qp_is_live(qp);
}

static OUT_OF_LINE HOT_PATH void send_batches(struct transport_qp *qp, int flags)
{
	struct transmitter *tx = &qp->tx;
	struct scratch *scratch;

	if (unlikely(!may_send(qp) || !(scratch = scratch_for(qp))))
		return;
	for (int turn = 1; send_batch(qp, &scratch->batch, flags) && !tx->blocked; turn++)
		tx->blocked = turn == (qp->local ? RECORDS_PER_TURN : BATCHES_PER_TURN);
}

OUT_OF_LINE void transmit(struct transport_qp *qp)
{
	if (!qp->local || !may_send(qp) || !local_write_fast(qp))
		send_batches(qp, 0);
	if (unlikely(qp->tx.corked) && qp_is_live(qp))
		socket_push(qp->fd);
	qp->tx.corked = false;
	if (qp->local && qp->local->owes_bell)
		local_ring_bell(qp);
}

void transmit_corked(struct transport_qp *qp)
{
	send_batches(qp, MSG_MORE);
}

void transmit_unblocked(struct transport_qp *qp)
{
	struct iovec *unsent = &qp->tx.unsent;

	if (unsent->iov_len && !qp->tx.broken) {
		size_t sent = send_some(qp, unsent, 1, 0);

		unsent->iov_base = (char *)unsent->iov_base + sent;
		unsent->iov_len -= sent;
	}
	qp->tx.blocked = qp->local ? !local_may_write(qp) : unsent->iov_len && !qp->tx.broken;
	transmit(qp);
}

RARE void transmit_last_frames(struct transport_qp *qp)
{
	struct transmitter *tx = &qp->tx;
	struct scratch *scratch = tx->finished || tx->broken ? NULL : scratch_for(qp);
	struct iovec last[2] = { tx->unsent };
	size_t size, sent;
	uint8_t *copy;

	tx->finished = true;
	if (qp->local)
		local_finish(qp, scratch ? &scratch->batch : NULL);
	if (!scratch || qp->local)
		return;
	compose_last_frames(qp, &scratch->batch);
	last[1] = (struct iovec){ scratch->batch.copy, scratch->batch.size };
	size = last[0].iov_len + last[1].iov_len;
	sent = size ? send_some(qp, last, 2, 0) : 0;
	copy = sent < size ? malloc(size) : NULL;
	if (copy)
		memcpy(mempcpy(copy, last[0].iov_len ? last[0].iov_base : "", last[0].iov_len),
		       last[1].iov_base, last[1].iov_len);
	transmit_free(qp);
	tx->backlog = copy;
	if (copy)
		tx->unsent = (struct iovec){ copy + sent, size - sent };
}

void transmit_free(struct transport_qp *qp)
{
	free_under_lock(qp->tx.backlog);
	qp->tx.backlog = NULL;
	qp->tx.unsent = (struct iovec){ NULL, 0 };
}
