/*
 * Sends what is owed at exit(). It frees nothing, and gives up rather than hang. It reads
 * nothing either: a receive may lie in main()'s stack frame.
 */
#include "providers/tcp/progress/exit.h"

#include <time.h>

#include "providers/common/socket.h"
#include "providers/tcp/progress/coalesce.h"
#include "providers/tcp/progress/device.h"
#include "providers/tcp/rdmap/qp.h"
#include "providers/tcp/stream/linger.h"

/* Looks, a millisecond apart, that find no progress. TCP has resent a lost packet twice by then. */
enum {
	STALLED_LOOKS_MAX = 1000
};

static size_t push_qp_acks(struct transport_qp *qp)
{
	uint32_t window;

	if (!qp->poller->group->entered || !qp->epoll_events || !qp->delivery.placed || qp->local)
		return 0;
	if (qp->takes_acks && (qp->delivery.unconfirmed || ring_count(&qp->responses)))
		qp->tx.cursor.acks_due |= ACK_PLACED;
	qp->delivery.unconfirmed = false;
	/* More requests would only be more to wait for. */
	window = qp->tx.window;
	qp->tx.window = 0;
	transmit_unblocked(qp);
	qp->tx.window = window;
	qp_service(qp);
	return qp->tx.broken ? 0 : socket_bytes_queued(qp->fd);
}

static size_t push_acks(struct transport *transport)
{
	size_t left = linger_push_acks(&transport->lingering);

	list_each(node, &transport->qps)
		left += push_qp_acks(container_of(node, struct transport_qp, in_transport));
	return left;
}

void exit_deliver_acks(struct transport *transport)
{
	struct timespec pause = time_to_timespec(MILLISECOND);
	size_t left, left_before = 0;

	for (int stalled = 0; stalled < STALLED_LOOKS_MAX && (left = push_acks(transport));) {
		stalled = left == left_before ? stalled + 1 : 0;
		left_before = left;
		nanosleep(&pause, NULL);
	}
}

void exit_flush(struct exit_hook *hook)
{
	struct transport *transport = container_of(hook, struct transport, exit_hook);
	uint64_t deadline = time_now() + EXIT_PATIENCE;

	list_each(node, &transport->qps) {
		struct transport_poller *poller =
			container_of(node, struct transport_qp, in_transport)->poller;

		while (!group_try_enter(poller->group) && exit_may_try_again(deadline))
			;
		if (poller->group->entered)
			coalesce_flush_all(poller);
	}
	exit_deliver_acks(transport);
	/* Another library's destructor may yet wait for requests. */
	list_each(node, &transport->qps) {
		struct transport_qp *qp = container_of(node, struct transport_qp, in_transport);

		if (qp->poller->group->entered && qp->phase == PHASE_OPEN) {
			transmit(qp);
			qp_service(qp);
		}
	}
}
