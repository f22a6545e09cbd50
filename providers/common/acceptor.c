/* Accepting clients, and pausing when there is no room or no descriptor for one. */
#include "providers/common/acceptor.h"

#include <errno.h>
#include <limits.h>
#include <sys/epoll.h>

#include "providers/common/listen.h"
#include "providers/common/socket.h"

#define ACCEPT_PAUSE (50 * MILLISECOND)

enum {
	ACCEPTS_PER_TURN = 32
};

static void pause_accepting(struct acceptor *acceptor)
{
	loop_rewatch(acceptor->loop, &acceptor->watch, 0);
	loop_arm(acceptor->loop, &acceptor->pause, time_now() + ACCEPT_PAUSE);
}

static void resume_accepting(struct timer *timer)
{
	struct acceptor *acceptor = container_of(timer, struct acceptor, pause);

	loop_rewatch(acceptor->loop, &acceptor->watch, EPOLLIN);
}

static bool accept_one(struct acceptor *acceptor)
{
	union address peer = { .v6 = { 0 } };
	int fd;

	if (acceptor->is_full && acceptor->is_full(acceptor)) {
		pause_accepting(acceptor);
		return false;
	}
	fd = socket_accept(acceptor->watch.fd, &peer);
	if (fd >= 0) {
		acceptor->starved = false;
		acceptor->accepted(acceptor, fd, &peer);
	} else if (errno != EAGAIN && errno != ECONNABORTED) {
		if (!acceptor->starved)
			system_failure(errno, DAT_RESOURCE_TEP, "accept a connection");
		acceptor->starved = true;
		pause_accepting(acceptor);
	}
	return fd >= 0;
}

static void accept_clients(struct watch *watch, uint32_t epoll_events)
{
	struct acceptor *acceptor = container_of(watch, struct acceptor, watch);

	(void)epoll_events;
	for (int done = 0; done < ACCEPTS_PER_TURN && accept_one(acceptor); done++)
		;
}

DAT_RETURN acceptor_open(struct acceptor *acceptor, union address address, uint16_t *port)
{
	int fd = socket_open(&address);
	uint16_t bound = 0;
	DAT_RETURN ret;

	if (fd < 0)
		return system_failure(errno, DAT_RESOURCE_DEVICE, "open a socket");
	acceptor->watch = (struct watch){ fd, accept_clients };
	acceptor->pause.expired = resume_accepting;
	address_set_port(&address, *port);
	if (!bind(fd, &address.any, address_size(&address)) && !listen(fd, INT_MAX))
		bound = socket_port(fd);
	ret = bound ? loop_watch(acceptor->loop, &acceptor->watch, EPOLLIN)
		    : listen_failure(errno, *port);
	if (ret)
		socket_close(fd);
	else
		*port = bound;
	return ret;
}

void acceptor_close(struct acceptor *acceptor)
{
	loop_disarm(acceptor->loop, &acceptor->pause);
	loop_unwatch(acceptor->loop, &acceptor->watch);
	socket_close(acceptor->watch.fd);
}
