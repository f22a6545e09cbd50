/* Handing batches to the socket, and carrying on where it stopped. */
#include "providers/tcp/transmit.h"

#include <errno.h>

#include "dat/common/settings.h"
#include "providers/tcp/compose.h"
#include "providers/tcp/device.h"
#include "providers/tcp/linger.h"
#include "providers/tcp/link.h"
#include "providers/tcp/requests.h"
#include "providers/tcp/socket.h"

/* The lock is held meanwhile, and other links are waiting. */
enum {
	BATCHES_PER_TURN = 4
};

/* A peer with no receive may never read abandoned requests. Then only a reset gets through. */
#define ABANDONED_LINGER (500 * MILLISECOND)

static RARE void send_failed(struct transport_link *link, int error)
{
	if (error == EAGAIN)
		link->tx.blocked = true;
	else if (socket_error_is_close(error))
		link->tx.broken = true;
	else
		link_lost(link, error);
}

static size_t send_some(struct transport_link *link, const struct iovec *pieces, unsigned count)
{
	ssize_t sent = socket_send(link->fd, pieces, count);

	watchdog_watch(link);
	if (likely(sent >= 0))
		return (size_t)sent;
	send_failed(link, errno);
	return 0;
}

static void advance(struct transport_link *link, const struct cursor *cursor)
{
	link->tx.cursor = *cursor;
	link->awaited.tail = cursor->reads;
	while (link->responses.head != cursor->response)
		ring_pop(&link->responses);
	requests_sent(link);
}

static RARE void keep_rest_of_step(struct transport_link *link, const struct batch *batch,
				   size_t sent)
{
	const struct step *step = batch_step_at(batch, sent);
	struct transmitter *tx = &link->tx;

	if (!tx->backlog)
		tx->backlog = malloc(STEP_SIZE_MAX);
	if (!tx->backlog) {
		link_lost(link, ENOMEM);
		return;
	}
	batch_extract(batch, sent, step->end, tx->backlog);
	tx->unsent = (struct iovec){ tx->backlog, step->end - sent };
	tx->blocked = true;
	advance(link, &step->cursor);
}

static RARE void give_up(struct transport_link *link, struct obstacle obstacle)
{
	const struct cursor *at = &link->tx.cursor;

	if (!obstacle.read) {
		/* Earlier requests may yet succeed. */
		if (at->request != link->requests.head && !at->within_request)
			return;
		requests_fail(link, at->request,
			      obstacle.fault == FAULT_LOCAL_KEY ? DAT_DTO_ERR_LOCAL_PROTECTION
								: DAT_DTO_ERR_LOCAL_EP);
	}
	link_fault(link, obstacle.fault, obstacle.read);
}

/* True if there may be more to send, and room for it. */
static bool send_batch(struct transport_link *link)
{
	struct batch *batch = &link->transport->batch;
	struct obstacle obstacle = compose(link, batch);
	size_t sent;

	if (!batch->step_count) {
		if (unlikely(obstacle.fault))
			give_up(link, obstacle);
		return false;
	}
	sent = batch->size ? send_some(link, batch->pieces, batch->piece_count) : 0;
	if (unlikely(sent < batch->size)) {
		if (sent)
			keep_rest_of_step(link, batch, sent);
		return false;
	}
	advance(link, &batch->steps[batch->step_count - 1].cursor);
	return obstacle.fault || !batch_has_room(batch);
}

OUT_OF_LINE HOT_PATH void transmit(struct transport_link *link)
{
	struct transmitter *tx = &link->tx;

	if (likely(!tx->blocked && !tx->muted && !tx->broken))
		for (int turn = 1; send_batch(link) && !tx->blocked; turn++)
			tx->blocked = turn == BATCHES_PER_TURN;
	engine_update(link);
}

void transmit_unblocked(struct transport_link *link)
{
	struct iovec *unsent = &link->tx.unsent;

	if (unsent->iov_len) {
		size_t sent = send_some(link, unsent, 1);

		unsent->iov_base = (char *)unsent->iov_base + sent;
		unsent->iov_len -= sent;
	}
	link->tx.blocked = unsent->iov_len && !link->tx.broken;
	transmit(link);
}

void transmit_farewell(struct transport_link *link, enum fault fault, const struct frame *culprit)
{
	struct batch *batch = &link->transport->batch;
	uint64_t patience = (uint64_t)setting(SETTING_DISCONNECT_TIMEOUT_MS) * MILLISECOND;
	struct iovec last[2] = { link->tx.unsent };

	if (link->tx.broken) {
		socket_close(link->fd);
		return;
	}
	compose_farewell(link, batch, fault, culprit);
	last[1] = (struct iovec){ batch->copy, batch->size };
	if (ring_count(&link->requests))
		patience = MIN(patience, ABANDONED_LINGER);
	linger(link->transport, link->fd, last, patience);
}

void transmit_free(struct transport_link *link)
{
	free(link->tx.backlog);
	link->tx.backlog = NULL;
	link->tx.unsent = (struct iovec){ NULL, 0 };
}
