/* Closing a socket without losing its last bytes, which a reset would discard. */
#ifndef REDAPL_TCP_LINGER_H
#define REDAPL_TCP_LINGER_H

#include <sys/uio.h>

#include "dapl/transport.h"

/* Takes over @fd, sends @last, and closes when the peer has, or after @patience. */
void linger(struct transport *transport, int fd, const struct iovec last[2], uint64_t patience);
/* Leaves what has been sent to the kernel. */
void linger_end_all(struct transport *transport);

#endif
