/* Wrappers for the device's and the connection manager's events, which can add to them. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "test/fault/interposer/rdma.h"
#include "test/fault/interposer/wrap.h"

enum {
	QUEUE_MAX = 1024
};

struct injected {
	int type;
	void *object;
	int port;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct queue {
	int bell; /* an eventfd, readable while there are events */
	int count;
	struct injected events[QUEUE_MAX];
} device_events, cm_events;

/* Injected events that have been read. librdmacm and libibverbs must not see their acks. */
static struct rdma_cm_event open_cm_event;
static _Thread_local const struct ibv_async_event *open_device_event;

void allow_injection(void)
{
	device_events.bell = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
	cm_events.bell = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
}

void note_watch(int epoll_fd, int fd, struct epoll_event *event)
{
	const struct rdma_event_channel *channel = newest(HELD_CM_CHANNEL);
	const struct ibv_context *context = newest(HELD_CONTEXT);

	if (device_events.bell && context && fd == context->async_fd)
		epoll_ctl(epoll_fd, EPOLL_CTL_ADD, device_events.bell, event);
	if (cm_events.bell && channel && fd == channel->fd)
		epoll_ctl(epoll_fd, EPOLL_CTL_ADD, cm_events.bell, event);
}

static void add(struct queue *queue, struct injected event)
{
	pthread_mutex_lock(&lock);
	if (queue->count == QUEUE_MAX)
		abort();
	if (!event.object || is_held(event.object)) {
		queue->events[queue->count++] = event;
		eventfd_write(queue->bell, 1);
	}
	pthread_mutex_unlock(&lock);
}

static void drop(struct queue *queue, int index)
{
	struct injected *event = queue->events + index;
	eventfd_t rings;

	memmove(event, event + 1, (--queue->count - index) * sizeof(*event));
	if (!queue->count)
		eventfd_read(queue->bell, &rings);
}

static bool take(struct queue *queue, struct injected *event)
{
	bool any;

	pthread_mutex_lock(&lock);
	any = queue->count;
	*event = queue->events[0];
	if (any)
		drop(queue, 0);
	pthread_mutex_unlock(&lock);
	return any;
}

static void withdraw(struct queue *queue, const void *object)
{
	for (int i = queue->count - 1; i >= 0; i--)
		if (queue->events[i].object == object)
			drop(queue, i);
}

void retire(const void *object)
{
	pthread_mutex_lock(&lock);
	let_go(object);
	withdraw(&device_events, object);
	withdraw(&cm_events, object);
	pthread_mutex_unlock(&lock);
}

void inject_object_event(enum ibv_event_type type, void *object)
{
	add(&device_events, (struct injected){ .type = type, .object = object });
}

void inject_port_event(enum ibv_event_type type, int port)
{
	add(&device_events, (struct injected){ .type = type, .port = port });
}

void inject_cm_event(enum rdma_cm_event_type type, struct rdma_cm_id *id)
{
	add(&cm_events, (struct injected){ .type = type, .object = id });
}

int ibv_get_async_event(struct ibv_context *context, struct ibv_async_event *event)
{
	struct injected injected;

	if (!take(&device_events, &injected))
		return FAILS(EINTR) ? -1 : REAL(ibv_get_async_event)(context, event);
	event->event_type = injected.type;
	if (injected.object)
		event->element.qp = injected.object;
	else
		event->element.port_num = injected.port;
	open_device_event = event;
	return 0;
}

void ibv_ack_async_event(struct ibv_async_event *event)
{
	if (event != open_device_event)
		REAL(ibv_ack_async_event)(event);
	open_device_event = NULL;
}

int rdma_get_cm_event(struct rdma_event_channel *channel, struct rdma_cm_event **event)
{
	struct injected injected;

	if (take(&cm_events, &injected)) {
		open_cm_event =
			(struct rdma_cm_event){ .id = injected.object, .event = injected.type };
		*event = &open_cm_event;
	} else if (FAILS(ENOMEM) || REAL(rdma_get_cm_event)(channel, event)) {
		return -1;
	}
	if ((*event)->event == RDMA_CM_EVENT_CONNECT_REQUEST)
		hold(HELD_CM_ID, (*event)->id, CALLER);
	if ((*event)->event == RDMA_CM_EVENT_REJECTED && quirks.reject_event) {
		(*event)->event = quirks.reject_event;
		(*event)->status = quirks.reject_status;
	}
	hold(HELD_CM_EVENT, *event, CALLER);
	return 0;
}

int rdma_ack_cm_event(struct rdma_cm_event *event)
{
	let_go(event);
	return event == &open_cm_event ? 0 : REAL(rdma_ack_cm_event)(event);
}
