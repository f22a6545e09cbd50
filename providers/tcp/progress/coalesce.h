/*
 * When to transmit. A system call costs more than all else, so two things may wait a little: posts
 * in a burst, for each other, and the response to a confirming read, for the reply that is
 * expected. The consumer may be killed meanwhile. So that response waits in the kernel, which would
 * still send it, unless the peer had a credit for its send, and can do without: see
 * sq_peer_closed().
 */
#ifndef REDAPL_TCP_PROGRESS_COALESCE_H
#define REDAPL_TCP_PROGRESS_COALESCE_H

#include "providers/tcp/progress/poll_set.h"

void coalesce_init(struct transport_poller *poller);

/* qp_service() follows both of these. */
void coalesce_posted(struct transport_qp *qp, uint32_t length);
/* Frames have been delivered, which may have left something to send. */
void coalesce_received(struct transport_qp *qp);

/* Sends what has waited long enough. */
void coalesce_flush_due(struct transport_poller *poller);
void coalesce_flush_all(struct transport_poller *poller);
/* The lease has been extended, and its holder flushes meanwhile. */
void coalesce_follow_lease(struct transport_poller *poller, uint64_t now);

#endif
