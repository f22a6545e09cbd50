/* Socket options, and the system calls of the data path, made directly. */
#include "providers/tcp/socket.h"

#include <errno.h>
#include <linux/sockios.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "dat/common/settings.h"

enum {
	KEEPALIVE_PROBES = 5,
	KEEPALIVE_SECONDS_MAX = 32767,
};

static int set_option(int fd, int level, int name, int value)
{
	return setsockopt(fd, level, name, &value, sizeof(value));
}

/* The kernel watches an idle connection, and the watchdog a busy one. */
static int keep_alive(int fd)
{
	/* Its timers may run an eighth late. */
	int seconds = MAX((int)(setting(SETTING_PEER_TIMEOUT_MS) * 7 / 8000), 2);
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

int socket_open(const union address *address)
{
	int fd = socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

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

int socket_bind_host(int fd, const union address *address)
{
	if (set_option(fd, IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, 1) && errno != ENOPROTOOPT)
		return -1;
	return bind(fd, &address->any, address_size(address));
}

uint16_t socket_port(int fd)
{
	union address address = { .v6 = { 0 } };
	socklen_t size = sizeof(address);

	return getsockname(fd, &address.any, &size) ? 0 : address_port(&address);
}

ssize_t socket_send(int fd, const struct iovec *pieces, unsigned count)
{
	if (count == 1)
		return syscall(SYS_sendto, fd, pieces->iov_base, pieces->iov_len, MSG_NOSIGNAL,
			       NULL, 0);
	return syscall(SYS_sendmsg, fd,
		       &(struct msghdr){ .msg_iov = (struct iovec *)pieces, .msg_iovlen = count },
		       MSG_NOSIGNAL);
}

ssize_t socket_receive(int fd, const struct iovec *pieces, unsigned count)
{
	if (count == 1)
		return syscall(SYS_recvfrom, fd, pieces->iov_base, pieces->iov_len, 0, NULL, NULL);
	return syscall(SYS_recvmsg, fd,
		       &(struct msghdr){ .msg_iov = (struct iovec *)pieces, .msg_iovlen = count },
		       0);
}

bool socket_has_news(int fd)
{
	struct pollfd wanted = { .fd = fd, .events = POLLIN };

#ifdef SYS_poll
	return syscall(SYS_poll, &wanted, 1, 0);
#else
	return syscall(SYS_ppoll, &wanted, 1, &(struct timespec){ 0 }, NULL, 0);
#endif
}

void socket_acknowledge(int fd)
{
	set_option(fd, IPPROTO_TCP, TCP_QUICKACK, 1);
}

bool socket_discard_input(int fd)
{
	long dropped = syscall(SYS_recvfrom, fd, NULL, (size_t)1 << 24, MSG_TRUNC, NULL, NULL);

	return dropped > 0 || (dropped < 0 && errno == EAGAIN);
}

bool socket_is_drained(int fd)
{
	int queued = 0;

	return ioctl(fd, SIOCOUTQ, &queued) || !queued;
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
	int error = errno, cancel_state;

	shutdown(fd, SHUT_RDWR);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	close(fd);
	pthread_setcancelstate(cancel_state, NULL);
	errno = error;
}
