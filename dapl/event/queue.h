/* Events other than completions: requests, connection events, errors and software events. */
#ifndef REDAPL_EVENT_QUEUE_H
#define REDAPL_EVENT_QUEUE_H

#include "dapl/event/evd.h"

struct event {
	struct wqe entry; /* its place on the EVD */
	struct evd *evd;
	struct object *subject;	    /* NULL once it is withdrawn */
	struct event *next, **link; /* among its subject's; @next also chains the spares */
	void (*discard)(struct object *subject); /* if its EVD is freed first; may be NULL */
	DAT_EVENT dat;
};

static inline struct event *event_of(struct wqe *entry)
{
	return container_of(entry, struct event, entry);
}

/* Of any entry of an EVD. */
static inline bool event_is_withdrawn(struct wqe *entry)
{
	return (entry->flags & WQE_EVENT) && !event_of(entry)->subject;
}

/* Zeroed. One that must not be lost is taken before the operation starts. */
struct event *event_new(struct device *device);
/* Of an event that is on no EVD. NULL is harmless. */
void event_free(struct device *device, struct event *event);
void events_free_spares(struct device *device);

/* This and the next three need the control lock. */
void event_post(struct event *event, struct evd *evd, struct object *subject);
/* Queues an event about @subject on its IA's asynchronous EVD. */
void async_report(struct object *subject, DAT_EVENT_NUMBER number, int reason);
/* Withdraws the unread ones first, so that none names a freed object. */
void object_free_with_events(struct object *subject);
void evd_report_overflow(struct evd *evd);

void evd_request_notify(struct evd *evd, bool on);

/* After a change of waiter or CNO, or of whether it is enabled. */
void evd_update_watchers(struct evd *evd);
void evd_notify(struct evd *evd);
/* @evd no longer has events for its CNO. */
void cno_retract(struct evd *evd);

/* DAT has no threshold where the consumer chooses what notifies. On OFA every event counts. */
static inline bool evd_counts_quiet_events(const struct evd *evd)
{
	return evd->waiter && evd->threshold > 1;
}

static inline void evd_push(struct evd *evd, struct wqe *entry, bool notify)
{
	fifo_push(&evd->events, entry);
	evd_record(evd)->count++;
	if (unlikely(evd->watched) && notify)
		evd_notify(evd);
}

#endif
