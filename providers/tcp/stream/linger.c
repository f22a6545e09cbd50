/* Sockets that outlive their QPs. */
#include "providers/tcp/stream/linger.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>

#include "providers/common/socket.h"

struct closing_socket {
	struct list node;
	struct loop *loop;
	struct watch watch;
	struct timer timer;
	struct countdown countdown;
	bool acks;
	size_t sent, size;
	uint8_t bytes[];
};

/* Closing with unread input would reset the connection. */
static void close_gently(int fd)
{
	socket_discard_input(fd);
	socket_close(fd);
}

static void finish_closing(struct closing_socket *closing)
{
	list_remove(&closing->node);
	loop_disarm(closing->loop, &closing->timer);
	loop_unwatch(closing->loop, &closing->watch);
	close_gently(closing->watch.fd);
	free(closing);
}

static bool send_rest(struct closing_socket *closing)
{
	struct iovec rest = { closing->bytes + closing->sent, closing->size - closing->sent };
	ssize_t sent = rest.iov_len ? socket_send(closing->watch.fd, &rest, 1, 0) : 0;

	if (sent < 0)
		return errno == EAGAIN;
	closing->sent += (size_t)sent;
	if (closing->sent == closing->size) {
		shutdown(closing->watch.fd, SHUT_WR);
		loop_rewatch(closing->loop, &closing->watch, EPOLLIN);
	}
	return true;
}

static void closing_socket_ready(struct watch *watch, uint32_t epoll_events)
{
	struct closing_socket *closing = container_of(watch, struct closing_socket, watch);

	if (!socket_discard_input(watch->fd) || (epoll_events & EPOLLOUT && !send_rest(closing)))
		finish_closing(closing);
}

static void timeout_expired(struct timer *timer)
{
	struct closing_socket *closing = container_of(timer, struct closing_socket, timer);

	if (!countdown_expired(&closing->countdown)) {
		loop_arm(closing->loop, timer, closing->countdown.due);
		return;
	}
	if (socket_bytes_queued(closing->watch.fd))
		socket_reset(closing->watch.fd);
	finish_closing(closing);
}

static struct closing_socket *closing_socket_create(struct loop *loop, int fd, struct iovec last)
{
	struct closing_socket *closing = malloc(sizeof(*closing) + last.iov_len);

	if (!closing)
		return NULL;
	*closing = (struct closing_socket){
		.loop = loop,
		.watch = { fd, closing_socket_ready },
		.timer.expired = timeout_expired,
		.size = last.iov_len,
	};
	if (last.iov_len)
		memcpy(closing->bytes, last.iov_base, last.iov_len);
	if (loop_watch(loop, &closing->watch, EPOLLIN | EPOLLOUT)) {
		free(closing);
		return NULL;
	}
	return closing;
}

void linger(struct list *lingering, struct loop *loop, int fd, struct iovec last, uint64_t timeout,
	    bool acks)
{
	struct closing_socket *closing = NULL;

	if (last.iov_len || socket_bytes_queued(fd))
		closing = closing_socket_create(loop, fd, last);
	if (!closing) {
		close_gently(fd);
		return;
	}
	list_append(lingering, &closing->node);
	closing->acks = acks;
	countdown_start(&closing->countdown, timeout);
	loop_arm(loop, &closing->timer, closing->countdown.due);
	if (!last.iov_len)
		send_rest(closing);
}

size_t linger_push_acks(struct list *lingering)
{
	size_t left = 0;

	list_each(node, lingering) {
		struct closing_socket *closing = container_of(node, struct closing_socket, node);

		if (closing->acks && socket_discard_input(closing->watch.fd) && send_rest(closing))
			left += closing->size - closing->sent +
				socket_bytes_queued(closing->watch.fd);
	}
	return left;
}

void linger_end_all(struct list *lingering)
{
	list_each(node, lingering) {
		struct closing_socket *closing = container_of(node, struct closing_socket, node);

		send_rest(closing);
		/* A close would hide that the last frames are missing. */
		if (closing->sent < closing->size)
			socket_reset(closing->watch.fd);
		finish_closing(closing);
	}
}
