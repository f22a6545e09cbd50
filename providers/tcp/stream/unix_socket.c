/* The system calls of Unix sockets. */
#include "providers/tcp/stream/unix_socket.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

#include "providers/common/socket.h"

union one_descriptor {
	struct cmsghdr header;
	uint8_t bytes[CMSG_LEN(sizeof(int))]; /* CMSG_SPACE would have room for a second */
};

static int open_named(uint64_t name, bool listens)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int length = sprintf(address.sun_path + 1, "redapl-%016" PRIx64, name);
	socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
	int fd = socket_create(AF_UNIX);

	if (fd >= 0 && (listens ? bind(fd, (struct sockaddr *)&address, size) || listen(fd, INT_MAX)
				: connect(fd, (struct sockaddr *)&address, size))) {
		socket_close(fd);
		return -1;
	}
	return fd;
}

int unix_listen(uint64_t name)
{
	return open_named(name, true);
}

int unix_connect(uint64_t name)
{
	return open_named(name, false);
}

int unix_accept(int listener)
{
	union address unused;

	return socket_accept(listener, &unused);
}

bool unix_send_descriptor(int socket, const void *bytes, size_t size, int fd)
{
	union one_descriptor control = { .header = { .cmsg_len = sizeof(control.bytes),
						     .cmsg_level = SOL_SOCKET,
						     .cmsg_type = SCM_RIGHTS } };
	struct msghdr message = { .msg_iov = &(struct iovec){ (void *)(uintptr_t)bytes, size },
				  .msg_iovlen = 1,
				  .msg_control = &control,
				  .msg_controllen = sizeof(control.bytes) };

	memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
	return sendmsg(socket, &message, MSG_NOSIGNAL) == (ssize_t)size;
}

int unix_receive_descriptor(int socket, void *bytes, size_t size)
{
	union one_descriptor control = { .bytes = { 0 } };
	struct msghdr message = { .msg_iov = &(struct iovec){ bytes, size },
				  .msg_iovlen = 1,
				  .msg_control = &control,
				  .msg_controllen = sizeof(control.bytes) };
	ssize_t got = recvmsg(socket, &message, MSG_CMSG_CLOEXEC);
	int fd = -1;

	if (got < 0)
		return -1;
	if (control.header.cmsg_type == SCM_RIGHTS &&
	    control.header.cmsg_len == sizeof(control.bytes))
		memcpy(&fd, CMSG_DATA(&control.header), sizeof(fd));
	if (fd >= 0 && (size_t)got == size)
		return fd;
	if (fd >= 0)
		close(fd);
	errno = message.msg_flags & MSG_CTRUNC ? EMFILE : EPROTO;
	return -1;
}

pid_t unix_own_users_peer(int socket)
{
	struct ucred peer;

	if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) }))
		return 0;
	return peer.uid == geteuid() ? peer.pid : 0;
}
