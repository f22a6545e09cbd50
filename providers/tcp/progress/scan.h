/*
 * Serving QPs whose peers are on this host. A consumer that polls with the lease scans the memory
 * of those that have had news lately. All others "rest": they have asked for a bell. But a ring is
 * emptied sooner than a thread wakes, so amid long transfers a QP is "restless": it keeps its
 * socket ready, and so whoever would sleep on that looks again.
 */
#ifndef REDAPL_TCP_PROGRESS_SCAN_H
#define REDAPL_TCP_PROGRESS_SCAN_H

#include "providers/tcp/progress/poll_set.h"

/* For a QP whose socket has reported @epoll_events. False if there was nothing after all. */
bool scan_woken(struct transport_qp *qp, uint32_t epoll_events);
/* False if none had news. See local_has_news() for @thorough. */
bool scan_run(struct transport_poller *poller, bool thorough);
/* Comes before anybody sleeps on the sockets. It may report completions. */
void scan_rest_all(struct transport_poller *poller);
/* Once in each period of the lease. */
void scan_rest_idle(struct transport_poller *poller);

#endif
