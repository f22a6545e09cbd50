/* Socket options, and the system calls of the data path, made directly. */
#include "providers/common/socket.h"

#include <errno.h>
#include <linux/sockios.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "dapl/os/clofork.h"
#include "dat/common/settings.h"
#include "providers/common/port_range.h"

enum {
	KEEPALIVE_PROBES = 5,
	KEEPALIVE_SECONDS_MAX = 32767,
};

static int set_option(int fd, int level, int name, int value)
{
	return setsockopt(fd, level, name, &value, sizeof(value));
}

/* The kernel watches an idle connection, and the keepalive timer a busy one. */
static int keep_alive(int fd)
{
	/* Its timers may run an eighth late. */
	int seconds =
		MAX((int)(setting(SETTING_PEER_TIMEOUT_MS) * 7 / 8000), KEEPALIVE_SECONDS_MIN);
	int probes = MIN(seconds - 1, KEEPALIVE_PROBES);
	int interval = MAX(seconds / (2 * probes), 1);
	int idle = MIN(seconds - probes * interval, KEEPALIVE_SECONDS_MAX);

	return set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, idle) ||
	       set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, interval) ||
	       set_option(fd, IPPROTO_TCP, TCP_KEEPCNT, probes) ||
	       set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 1);
}

/* Where nothing can be congested, BBR's pacing only costs. Every kernel has Reno. */
static void stop_pacing(int fd)
{
	static const char reno[] = "reno";

	setsockopt(fd, IPPROTO_TCP, TCP_CONGESTION, reno, sizeof(reno) - 1);
}

static int keep_from_children(int fd)
{
	if (clofork_end(fd))
		return fd;
	if (fd >= 0)
		socket_close(fd);
	return -1;
}

int socket_accept(int listener, union address *peer)
{
	socklen_t size = sizeof(*peer);

	clofork_begin();
	return keep_from_children(
		accept4(listener, &peer->any, &size, SOCK_NONBLOCK | SOCK_CLOEXEC));
}

int socket_create(int family)
{
	clofork_begin();
	return keep_from_children(socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

int socket_open(const union address *address)
{
	int fd = socket_create(address->any.sa_family);

	/* With SO_REUSEADDR on both, a listener can take a port that a connection is using. */
	if (fd >= 0 && (set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1) ||
			set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1) || keep_alive(fd))) {
		socket_close(fd);
		return -1;
	}
	if (fd >= 0 && address_is_loopback(address))
		stop_pacing(fd);
	return fd;
}

static int bind_in_range(int fd, union address address)
{
	for (struct port_search search = { 0 }; port_range_next(&search);) {
		address_set_port(&address, search.port);
		if (!bind(fd, &address.any, address_size(&address)))
			return 0;
		if (errno != EADDRINUSE)
			break;
	}
	return -1;
}

/* A shared port fails the connect if it already leads to that peer, so it is the second choice. */
static int bind_free_or_shared(int fd, const union address *address)
{
	bool bound = !set_option(fd, SOL_SOCKET, SO_REUSEADDR, 0) && !bind_in_range(fd, *address);

	if (set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1))
		return -1;
	if (bound || !bind_in_range(fd, *address))
		return 0;
	if (errno == EADDRINUSE)
		port_range_log_full();
	return -1;
}

int socket_bind_host(int fd, const union address *address)
{
	if (port_range_is_set())
		return bind_free_or_shared(fd, address);
	if (set_option(fd, IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, 1) && errno != ENOPROTOOPT)
		return -1;
	return bind(fd, &address->any, address_size(address));
}

void socket_defer_accept(int listener)
{
	set_option(listener, IPPROTO_TCP, TCP_DEFER_ACCEPT,
		   (int)(setting(SETTING_TCP_HANDSHAKE_TIMEOUT_MS) / 1000) + 1);
}

void socket_stop_keepalive(int fd)
{
	set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 0);
}

uint16_t socket_port(int fd)
{
	union address address = { .v6 = { 0 } };
	socklen_t size = sizeof(address);

	return getsockname(fd, &address.any, &size) ? 0 : address_port(&address);
}

ssize_t socket_send(int fd, const struct iovec *iov, unsigned count, int flags)
{
	flags |= MSG_NOSIGNAL;
	if (count == 1)
		return syscall(SYS_sendto, fd, iov->iov_base, iov->iov_len, flags, NULL, 0);
	return syscall(SYS_sendmsg, fd,
		       &(struct msghdr){ .msg_iov = (struct iovec *)iov, .msg_iovlen = count },
		       flags);
}

void socket_push(int fd)
{
	set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
}

ssize_t socket_receive(int fd, const struct iovec *iov, unsigned count)
{
	if (count == 1)
		return syscall(SYS_recvfrom, fd, iov->iov_base, iov->iov_len, 0, NULL, NULL);
	return syscall(SYS_recvmsg, fd,
		       &(struct msghdr){ .msg_iov = (struct iovec *)iov, .msg_iovlen = count }, 0);
}

uint32_t socket_poll(int fd, uint32_t events)
{
	struct pollfd wanted = { .fd = fd, .events = (short)events };

#ifdef SYS_poll
	syscall(SYS_poll, &wanted, 1, 0);
#else
	syscall(SYS_ppoll, &wanted, 1, &(struct timespec){ 0 }, NULL, 0);
#endif
	return (uint32_t)wanted.revents;
}

bool socket_discard_input(int fd)
{
	enum {
		CHUNK = 1 << 20,
		CHUNKS_MAX = 16
	};
	/* The kernel never touches it, but memcheck wants it to be there. */
	static char sink[CHUNK];
	long dropped = CHUNK;

	for (int chunks = 0; dropped == CHUNK && chunks < CHUNKS_MAX; chunks++)
		dropped = syscall(SYS_recvfrom, fd, sink, sizeof(sink), MSG_TRUNC, NULL, NULL);
	return dropped > 0 || (dropped < 0 && errno == EAGAIN);
}

size_t socket_bytes_unacknowledged(int fd)
{
	int count;

	return ioctl(fd, SIOCOUTQ, &count) ? SIZE_MAX : (size_t)count;
}

size_t socket_bytes_queued(int fd)
{
	size_t count = socket_bytes_unacknowledged(fd);
	union address peer;

	/* After a reset the count stays as it was, and the socket has no peer. */
	if (!count || count == SIZE_MAX || getpeername(fd, &peer.any, &(socklen_t){ sizeof(peer) }))
		return 0;
	return count;
}

bool socket_error_is_close(int error)
{
	return error == ECONNRESET || error == EPIPE;
}

void socket_reset(int fd)
{
	struct sockaddr nowhere = { .sa_family = AF_UNSPEC };

	syscall(SYS_connect, fd, &nowhere, sizeof(nowhere));
}

void socket_close(int fd)
{
	int error = errno;

	shutdown(fd, SHUT_RDWR);
	clofork_forget(fd);
	close(fd);
	errno = error;
}
