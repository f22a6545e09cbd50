/* TCP sockets. Nothing blocks, and moving data is no cancellation point. */
#ifndef REDAPL_COMMON_SOCKET_H
#define REDAPL_COMMON_SOCKET_H

#include <sys/uio.h>

#include "dapl/os/base.h"
#include "dat/common/address.h"

/* The kernel cannot notice a silent host sooner. */
enum {
	KEEPALIVE_SECONDS_MIN = 2
};

/* All return -1 with errno set. Accepted sockets inherit a listener's options. */
int socket_create(int family); /* a stream, with no options */
int socket_open(const union address *address);
int socket_accept(int listener, union address *peer);
/* For a connect. It takes no port before then, unless that must come from the port range. */
int socket_bind_host(int fd, const union address *address);
/* A listener's clients are accepted only once they have sent something. */
void socket_defer_accept(int listener);
void socket_stop_keepalive(int fd);
/* The local port, or 0 with errno set. */
uint16_t socket_port(int fd);

ssize_t socket_send(int fd, const struct iovec *iov, unsigned count, int flags);
/* Sends what MSG_MORE has kept back. */
void socket_push(int fd);
ssize_t socket_receive(int fd, const struct iovec *iov, unsigned count);
/* Unlike a read that finds nothing, this leaves the socket's lock to the arriving packet. */
uint32_t socket_poll(int fd, uint32_t events);
/* Drops what has arrived. False once the peer has closed. */
bool socket_discard_input(int fd);
/* By the peer's host. SIZE_MAX if that cannot be told. */
size_t socket_bytes_unacknowledged(int fd);
/* The same, but 0 once the connection is over. */
size_t socket_bytes_queued(int fd);
bool socket_error_is_close(int error);

/* Resets the connection or the attempt. The socket can then connect again. */
void socket_reset(int fd);
/* Ends the connection even if a child that was cloned, not forked, holds a copy of @fd. */
void socket_close(int fd);

#endif
