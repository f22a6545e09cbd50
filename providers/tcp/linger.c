/* Sockets that outlive their links. */
#include "providers/tcp/linger.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>

#include "providers/tcp/device.h"
#include "providers/tcp/socket.h"

struct lingerer {
	struct list node;
	struct loop *loop;
	struct watch watch;
	struct timer timer;
	size_t sent, size;
	uint8_t bytes[];
};

/* Closing with unread input would reset the connection. */
static void close_gently(int fd)
{
	socket_discard_input(fd);
	socket_close(fd);
}

static void finish(struct lingerer *lingerer)
{
	list_remove(&lingerer->node);
	loop_disarm(lingerer->loop, &lingerer->timer);
	loop_unwatch(lingerer->loop, &lingerer->watch);
	close_gently(lingerer->watch.fd);
	free(lingerer);
}

static bool send_rest(struct lingerer *lingerer)
{
	struct iovec rest = { lingerer->bytes + lingerer->sent, lingerer->size - lingerer->sent };
	ssize_t sent = rest.iov_len ? socket_send(lingerer->watch.fd, &rest, 1) : 0;

	if (sent < 0)
		return errno == EAGAIN;
	lingerer->sent += (size_t)sent;
	if (lingerer->sent == lingerer->size) {
		shutdown(lingerer->watch.fd, SHUT_WR);
		loop_rewatch(lingerer->loop, &lingerer->watch, EPOLLIN);
	}
	return true;
}

static void ready(struct watch *watch, uint32_t epoll_events)
{
	struct lingerer *lingerer = container_of(watch, struct lingerer, watch);

	if (!socket_discard_input(watch->fd) || (epoll_events & EPOLLOUT && !send_rest(lingerer)))
		finish(lingerer);
}

static void patience_ended(struct timer *timer)
{
	struct lingerer *lingerer = container_of(timer, struct lingerer, timer);

	if (!socket_is_drained(lingerer->watch.fd))
		socket_reset(lingerer->watch.fd);
	finish(lingerer);
}

static struct lingerer *lingerer_create(struct loop *loop, int fd, const struct iovec last[2],
					size_t sent)
{
	struct lingerer *lingerer = malloc(sizeof(*lingerer) + last[0].iov_len + last[1].iov_len);

	if (!lingerer)
		return NULL;
	*lingerer = (struct lingerer){
		.loop = loop,
		.watch = { fd, ready },
		.timer.expired = patience_ended,
		.sent = sent,
	};
	for (int i = 0; i < 2; lingerer->size += last[i++].iov_len)
		if (last[i].iov_len)
			memcpy(lingerer->bytes + lingerer->size, last[i].iov_base, last[i].iov_len);
	if (loop_watch(loop, &lingerer->watch, EPOLLIN | EPOLLOUT)) {
		free(lingerer);
		return NULL;
	}
	return lingerer;
}

void linger(struct transport *transport, int fd, const struct iovec last[2], uint64_t patience)
{
	size_t size = last[0].iov_len + last[1].iov_len;
	ssize_t result = size ? socket_send(fd, last, 2) : 0;
	size_t sent = (size_t)MAX(result, 0);
	struct lingerer *lingerer = NULL;

	if (sent < size || !socket_is_drained(fd))
		lingerer = lingerer_create(transport->loop, fd, last, sent);
	if (!lingerer) {
		close_gently(fd);
		return;
	}
	list_append(&transport->lingering, &lingerer->node);
	loop_arm(transport->loop, &lingerer->timer, time_now() + patience);
	if (sent == size)
		send_rest(lingerer);
}

void linger_end_all(struct transport *transport)
{
	list_each(node, &transport->lingering) {
		struct lingerer *lingerer = container_of(node, struct lingerer, node);

		send_rest(lingerer);
		finish(lingerer);
	}
}
