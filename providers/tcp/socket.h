/* Sockets as this provider wants them. Nothing here blocks, or is a cancellation point. */
#ifndef REDAPL_TCP_SOCKET_H
#define REDAPL_TCP_SOCKET_H

#include <sys/uio.h>

#include "dapl/base.h"
#include "dat/common/address.h"

/* Returns -1 with errno set. Accepted sockets inherit a listener's options. */
int socket_open(const union address *address);
/* Binds the address alone, so that no port is taken before the connect. */
int socket_bind_host(int fd, const union address *address);
/* The local port, or 0 with errno set. */
uint16_t socket_port(int fd);

ssize_t socket_send(int fd, const struct iovec *pieces, unsigned count);
ssize_t socket_receive(int fd, const struct iovec *pieces, unsigned count);
/* Unlike a read that finds nothing, this leaves the socket's lock to the arriving packet. */
bool socket_has_news(int fd);
/* Sends TCP's acknowledgement now, if one is owed. */
void socket_acknowledge(int fd);
/* Drops what has arrived. False once the peer has closed. */
bool socket_discard_input(int fd);
/* Whether the peer's host has acknowledged all that was sent. */
bool socket_is_drained(int fd);
bool socket_error_is_close(int error);

/* Resets the connection or the attempt. The socket can then connect again. */
void socket_reset(int fd);
/* Ends the connection even if a forked child holds a copy of @fd. */
void socket_close(int fd);

#endif
