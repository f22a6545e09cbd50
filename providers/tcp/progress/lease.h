/*
 * Who serves a group's sockets. The progress thread does, unless a consumer that polls or sleeps
 * has borrowed them: then a message wakes no second thread. A timer takes back a lease that lies
 * idle.
 */
#ifndef REDAPL_TCP_PROGRESS_LEASE_H
#define REDAPL_TCP_PROGRESS_LEASE_H

#include "providers/tcp/progress/poll_set.h"

void lease_init(struct transport_poller *poller);
/* Serves the sockets for a consumer. One whose CQ has @notify set does not get the lease.
 * False if none needed it. */
bool lease_poll(struct transport_poller *poller, bool notify);
/*
 * A consumer that streams is too busy posting ever to find its EVD empty. So its posts poll now
 * and then, or each confirmation would wake the progress thread.
 */
void lease_count_streamed(struct transport_poller *poller, uint32_t length);
/* Sends what is kept back, and gives the sockets back to the progress thread. */
void lease_return(struct transport_poller *poller);

void lease_wait_begin(struct transport_poller *poller, struct transport_wait *wait);
void lease_wait_end(struct transport_poller *poller, struct transport_wait *wait);

#endif
