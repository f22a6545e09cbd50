/* Abstract Unix sockets, which carry a descriptor. Nothing blocks. Failures set errno. */
#ifndef REDAPL_TCP_STREAM_UNIX_SOCKET_H
#define REDAPL_TCP_STREAM_UNIX_SOCKET_H

#include <sys/types.h>

#include "dapl/os/base.h"

/* Each returns a socket for socket_close(), or -1. */
int unix_listen(uint64_t name);
int unix_accept(int listener);
int unix_connect(uint64_t name);

bool unix_send_descriptor(int socket, const void *bytes, size_t size, int fd);
/* Returns the descriptor, or -1 unless it came with just @size bytes. */
int unix_receive_descriptor(int socket, void *bytes, size_t size);

/* 0 unless the peer is this user's, and in our pid namespace. */
pid_t unix_own_users_peer(int socket);

#endif
