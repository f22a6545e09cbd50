/* Closing a socket without losing its last bytes, which a reset would discard. */
#ifndef REDAPL_TCP_STREAM_LINGER_H
#define REDAPL_TCP_STREAM_LINGER_H

#include <sys/uio.h>

#include "dapl/transport.h"

/*
 * Takes over @fd, sends @last, and closes when the peer has, or after @timeout. With @acks, the
 * peer's requests may depend on those bytes to succeed.
 */
void linger(struct list *lingering, struct loop *loop, int fd, struct iovec last, uint64_t timeout,
	    bool acks);
/* Does the loop's work for the sockets with acks. Returns how much their peers still lack. */
size_t linger_push_acks(struct list *lingering);
/* Leaves what has been sent to the kernel. */
void linger_end_all(struct list *lingering);

#endif
