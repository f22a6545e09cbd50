/* What every verbs object needs of its context. */
#include "providers/verbs/context.h"

#include <errno.h>
#include <fcntl.h>

DAT_RETURN watch_nonblocking(const struct transport *transport, struct watch *watch, int fd,
			     uint32_t epoll_events,
			     void (*ready)(struct watch *watch, uint32_t epoll_events))
{
	DAT_RETURN ret;

	if (fcntl(fd, F_SETFL, O_NONBLOCK))
		return system_failure(errno, DAT_RESOURCE_MEMORY, "set up a descriptor");
	watch->fd = fd;
	ret = loop_watch(transport->loop, watch, epoll_events);
	if (!ret)
		watch->ready = ready;
	return ret;
}

void stop_watching(const struct transport *transport, struct watch *watch)
{
	if (watch->ready)
		loop_unwatch(transport->loop, watch);
	watch->ready = NULL;
}

bool await_readable(const struct transport *transport, int fd, uint64_t deadline)
{
	struct pollfd readable = { .fd = fd, .events = POLLIN };
	uint64_t now = time_now();
	struct timespec left = time_to_timespec(deadline - now);
	bool ready;

	groups_suspend(transport->control);
	ready = now < deadline && ppoll(&readable, 1, &left, NULL) != 0;
	groups_resume(transport->control);
	return ready;
}

void transport_put(struct transport *transport)
{
	if (--transport->references)
		return;
	if (transport->first_cq)
		ibv_destroy_cq(transport->first_cq);
	if (transport->verbs)
		ibv_close_device(transport->verbs);
	transport->free(transport);
}
