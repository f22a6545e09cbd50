/*
 * Notices a host that has gone silent while TCP has data for it; the kernel's keepalive covers the
 * rest of the time. Only the host counts: its process may be stopped for as long as it likes.
 * TCP_USER_TIMEOUT would not do, since it also ends a connection whose window merely stays shut.
 */
#ifndef REDAPL_TCP_PROGRESS_KEEPALIVE_H
#define REDAPL_TCP_PROGRESS_KEEPALIVE_H

#include "providers/tcp/progress/poll_set.h"

/* Frequent enough for the signs of life that a peer without ACK_RNR_NAK needs while we queue. */
#define KEEPALIVE_INTERVAL (250 * MILLISECOND)

/* Every QP's timer is due at the same instants, so that the thread wakes once for all. */
static inline void keepalive_arm(struct transport_qp *qp)
{
	loop_arm(qp->poller->loop, &qp->keepalive.timer,
		 (time_now() / KEEPALIVE_INTERVAL + 1) * KEEPALIVE_INTERVAL);
}

/* It rearms the timer until the QP is idle again. */
void keepalive_expired(struct timer *timer);

#endif
