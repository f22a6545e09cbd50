/* Serving the sockets of a group. Whoever has the lease does so, or else the progress thread. */
#ifndef REDAPL_TCP_PROGRESS_POLLER_H
#define REDAPL_TCP_PROGRESS_POLLER_H

#include "providers/tcp/progress/poll_set.h"

void poller_init(struct transport_poller *poller);
/* Reads what one QP's socket has. */
bool poller_read(struct transport_qp *qp);
/* Serves the sockets that are ready. False if none was. */
bool poller_run(struct transport_poller *poller);
/* The same for a consumer that will soon be back. Mostly it just looks at the hot socket. */
bool poller_poll(struct transport_poller *poller, uint64_t now);
/* The same, given what poll_set_pollfd()'s descriptor has just reported. */
bool poller_run_woken(struct transport_poller *poller, uint32_t events);

#endif
