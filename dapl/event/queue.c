/* Putting events on EVDs, taking them back, and telling the waiter or the CNO. */
#include "dapl/event/queue.h"

#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "dapl/event/cno.h"
#include "dapl/event/waiter.h"
#include "dapl/object/ia.h"
#include "dat/common/log.h"

/* Many programs never read these events, so the surplus over the EVD's length is bounded. */
enum {
	UNREAD_SURPLUS_MAX = 65536
};

struct event *event_new(struct device *device)
{
	struct event *event;

	lock_acquire(&device->control.leaf);
	event = device->spare_events;
	if (event)
		device->spare_events = event->next;
	lock_release(&device->control.leaf);
	if (!event)
		event = malloc(sizeof(*event));
	if (event)
		*event = (struct event){ .entry.flags = WQE_EVENT };
	return event;
}

static void event_disown(struct event *event)
{
	if (!event->subject)
		return;
	*event->link = event->next;
	if (event->next)
		event->next->link = event->link;
	event->subject = NULL;
}

/* Kept as a spare, so that dequeuing never enters the allocator. */
void event_free(struct device *device, struct event *event)
{
	if (!event)
		return;
	lock_acquire(&device->control.leaf);
	event_disown(event);
	event->next = device->spare_events;
	device->spare_events = event;
	lock_release(&device->control.leaf);
}

void events_free_spares(struct device *device)
{
	while (device->spare_events) {
		struct event *event = device->spare_events;

		device->spare_events = event->next;
		free(event);
	}
}

/* Not read() or write(): posts and dequeues get here, and must not be cancelled halfway. */
static void set_readable(const struct cno *cno, bool readable)
{
	uint64_t count = 1;

	if (cno->fd >= 0)
		syscall(readable ? SYS_write : SYS_read, cno->fd, &count, sizeof(count));
}

static void cno_announce(struct evd *evd)
{
	struct cno *cno = evd->cno;

	if (list_empty(&evd->ready))
		list_append(&cno->ready, &evd->ready);
	set_readable(cno, true);
	list_each(node, &cno->waiters)
		waiter_wake(container_of(node, struct waiter, siblings));
	agent_trigger(cno, evd);
}

void cno_retract(struct evd *evd)
{
	if (!evd->cno || list_empty(&evd->ready))
		return;
	list_remove(&evd->ready);
	if (list_empty(&evd->cno->ready))
		set_readable(evd->cno, false);
}

void evd_request_notify(struct evd *evd, bool on)
{
	bool changes = on ? evd->notify_users++ == 0 : --evd->notify_users == 0;

	if (changes && evd->cq)
		transport_cq_notify(evd->cq, on);
}

static bool feeds_cno(const struct evd *evd)
{
	return evd->cno && !evd->disabled && !evd->waiter;
}

OUT_OF_LINE void evd_notify(struct evd *evd)
{
	if (feeds_cno(evd))
		cno_announce(evd);
	else if (evd->waiter && evd_count(evd) >= evd->threshold)
		waiter_wake(evd->waiter);
}

void evd_update_watchers(struct evd *evd)
{
	if (!evd_count(evd))
		evd->overflowed = false;
	evd->watched = evd->waiter || evd->cno || evd->overflowed;
	if (!evd_count(evd) || !feeds_cno(evd))
		cno_retract(evd);
	else if (list_empty(&evd->ready))
		cno_announce(evd);
}

void core_cq_solicited(struct evd *evd)
{
	if (evd_count(evd))
		evd_notify(evd);
}

static void free_withdrawn(struct evd *evd)
{
	struct wqe **link = &evd->events.first;

	while (evd->withdrawn && *link) {
		if (!event_is_withdrawn(*link)) {
			link = &(*link)->next;
			continue;
		}
		event_free(evd->object.device, event_of(fifo_take(&evd->events, link)));
		evd->withdrawn--;
	}
}

/* The events are linked one way, so they are searched only once half of them can go. */
static void count_withdrawn(struct evd *evd)
{
	if (++evd->withdrawn > --evd_record(evd)->count)
		free_withdrawn(evd);
	if (!evd_count(evd))
		evd_update_watchers(evd);
}

static void enqueue(struct event *event, struct evd *evd, struct object *subject)
{
	struct lock *leaf = &subject->device->control.leaf;

	object_enter(&evd->object);
	lock_acquire(leaf);
	event->evd = evd;
	event->dat.evd_handle = evd;
	event->subject = subject;
	event->link = &subject->events;
	event->next = subject->events;
	if (event->next)
		event->next->link = &event->next;
	subject->events = event;
	lock_release(leaf);
	evd_push(evd, &event->entry, true);
}

void async_report(struct object *subject, DAT_EVENT_NUMBER number, int reason)
{
	struct evd *evd = subject->ia->async_evd;
	struct event *event = NULL;

	if (!evd)
		return;
	object_enter(&evd->object);
	if (evd_count(evd) - evd->length < UNREAD_SURPLUS_MAX)
		event = event_new(subject->device);
	if (!event) {
		log_warning("%s: no room for asynchronous event %#x", subject->ia->name, number);
		return;
	}
	subject->ia->counters[DCNT_IA_ASYNC_ERROR]++;
	event->dat.event_number = number;
	event->dat.event_data.asynch_error_event_data =
		(DAT_ASYNCH_ERROR_EVENT_DATA){ .dat_handle = subject, .reason = reason };
	enqueue(event, evd, subject);
}

void evd_report_overflow(struct evd *evd)
{
	if (evd->overflowed || evd == evd->object.ia->async_evd)
		return;
	evd->overflowed = evd->watched = true;
	log_warning("%s: an EVD of length %d is full; make it longer", evd->object.ia->name,
		    evd->length);
	async_report(&evd->object, DAT_ASYNC_ERROR_EVD_OVERFLOW, DAT_EVD_OVERFLOW_ERROR);
}

void event_post(struct event *event, struct evd *evd, struct object *subject)
{
	enqueue(event, evd, subject);
	if (evd_count(evd) > evd->length)
		evd_report_overflow(evd);
}

/* False once there are none. Until its EVD's group is entered, an event may be dequeued. */
static bool withdraw_event(struct object *subject)
{
	struct lock *leaf = &subject->device->control.leaf;
	struct evd *evd;
	bool withdrawn;

	lock_acquire(leaf);
	evd = subject->events ? subject->events->evd : NULL;
	withdrawn = evd && evd->object.group->entered;
	if (withdrawn)
		event_disown(subject->events);
	lock_release(leaf);
	if (withdrawn)
		count_withdrawn(evd);
	else if (evd)
		object_enter(&evd->object);
	return evd;
}

void object_free_with_events(struct object *subject)
{
	object_enter(subject);
	while (withdraw_event(subject))
		;
	object_free(subject);
}
