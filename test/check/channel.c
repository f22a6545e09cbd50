/* The plain TCP connections over which two hosts keep in step. */
#include "test/check/channel.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "dat/common/address.h"
#include "test/check/report.h"

static void set_option(int channel, int level, int name, int value)
{
	setsockopt(channel, level, name, &value, sizeof(value));
}

static void set_timeout(int channel, int name, int seconds)
{
	const struct timeval limit = { .tv_sec = seconds < 0 ? 0 : seconds };

	setsockopt(channel, SOL_SOCKET, name, &limit, sizeof(limit));
}

int channel_listen(unsigned *port)
{
	union address address = { .any.sa_family = AF_INET6 };
	int listener = socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0);

	/* Many clusters boot with IPv6 turned off. */
	if (listener < 0) {
		address.any.sa_family = AF_INET;
		listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	}
	if (listener < 0)
		give_up("cannot make a socket: %s", strerror(errno));
	address_set_port(&address, *port);
	set_option(listener, IPPROTO_IPV6, IPV6_V6ONLY, 0);
	set_option(listener, SOL_SOCKET, SO_REUSEADDR, 1);
	/* Its connections inherit this. */
	set_option(listener, IPPROTO_TCP, TCP_NODELAY, 1);
	if (bind(listener, &address.any, address_size(&address)) || listen(listener, 8) ||
	    getsockname(listener, &address.any, &(socklen_t){ sizeof(address) }))
		give_up("cannot listen on port %u: %s", *port, strerror(errno));
	*port = address_port(&address);
	return listener;
}

int channel_accept(int listener, int seconds)
{
	set_timeout(listener, SO_RCVTIMEO, seconds);
	for (;;) {
		int channel = accept4(listener, NULL, NULL, SOCK_CLOEXEC);

		if (errno == EAGAIN)
			errno = ETIMEDOUT;
		if (channel >= 0 || (errno != EINTR && errno != ECONNABORTED))
			return channel;
	}
}

static int connect_to(const struct sockaddr *address, socklen_t size)
{
	int channel = socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0), error;

	if (channel < 0)
		return -1;
	set_option(channel, IPPROTO_TCP, TCP_NODELAY, 1);
	set_timeout(channel, SO_SNDTIMEO, (int)deadline_seconds);
	if (connect(channel, address, size) == 0)
		return channel;
	error = errno == EINPROGRESS ? ETIMEDOUT : errno;
	close(channel);
	errno = error;
	return -1;
}

int channel_connect(const char *host, unsigned port)
{
	struct addrinfo hints = { .ai_socktype = SOCK_STREAM }, *found;
	int status, channel = -1;
	char service[16];

	snprintf(service, sizeof(service), "%u", port);
	status = getaddrinfo(host, service, &hints, &found);
	if (status)
		give_up("cannot find the host %s: %s", host, gai_strerror(status));
	for (const struct addrinfo *each = found; each && channel < 0; each = each->ai_next)
		channel = connect_to(each->ai_addr, each->ai_addrlen);
	status = errno;
	freeaddrinfo(found);
	if (channel < 0)
		give_up("cannot reach %s on TCP port %u: %s. Start `dat-check --listen ADAPTER` "
			"there first.",
			host, port, strerror(status));
	return channel;
}

int channel_connect_again(int channel)
{
	union address address = { 0 };
	socklen_t size = sizeof(address);

	return getpeername(channel, &address.any, &size) ? -1 : connect_to(&address.any, size);
}

bool channel_send(int channel, const void *message, size_t size)
{
	return send(channel, message, size, MSG_NOSIGNAL) == (ssize_t)size;
}

bool channel_receive(int channel, void *message, size_t size, int seconds)
{
	set_timeout(channel, SO_RCVTIMEO, seconds);
	for (size_t done = 0; done < size;) {
		ssize_t got = recv(channel, (char *)message + done, size - done, 0);

		if (got > 0) {
			done += got;
		} else if (got == 0 || errno != EINTR) {
			errno = got == 0 ? ECONNRESET : errno == EAGAIN ? ETIMEDOUT : errno;
			return false;
		}
	}
	return true;
}

void channel_make_printable(char *text, size_t size)
{
	text[size - 1] = '\0';
	for (; *text; text++)
		if ((*text < ' ' || *text > '~') && *text != '\n' && *text != '\t')
			*text = '?';
}

bool channel_is_local(int channel)
{
	union address own = { 0 }, peer = { 0 };

	return !getsockname(channel, &own.any, &(socklen_t){ sizeof(own) }) &&
	       !getpeername(channel, &peer.any, &(socklen_t){ sizeof(peer) }) &&
	       (address_same_host(&own, &peer) || address_is_loopback(&peer));
}
