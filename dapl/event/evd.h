/* Event dispatchers. */
#ifndef REDAPL_EVENT_EVD_H
#define REDAPL_EVENT_EVD_H

#include "dapl/event/wqe.h"

struct evd {
	struct object object;
	struct fifo events;
	int withdrawn;	     /* withdrawn events that are still linked, and are not counted */
	DAT_RETURN if_empty; /* what a dequeue then gives: an error while the CQ cannot be polled */
	int length; /* what the consumer asked for; more than that are kept, never dropped */
	DAT_EVD_FLAGS flags;
	struct transport_cq *cq; /* from its first QP on */
	struct waiter *waiter;
	bool watched; /* by a waiter or a CNO, or overflowed: arrivals and departures matter */
	bool overflowed;
	bool disabled;
	bool unwaitable;
	bool dying;
	bool made_by_provider;
	int threshold;

	struct cno *cno;
	struct list ready; /* in the CNO, while it has events to announce */

	int notify_users;      /* a CNO, and graceful disconnects: they need completions unpolled */
	int solicited_streams; /* receive queues where only solicited messages notify */
};

_Static_assert((int)DCNT_EVD_ALL_COUNTERS == RECORD_EVD_COUNTERS, "the record has them all");

/* It has the count of events, and the counters. */
static inline struct evd_record *evd_record(const struct evd *evd)
{
	return record_of(evd);
}

static inline int evd_count(const struct evd *evd)
{
	return evd_record(evd)->count;
}

struct evd *evd_new(struct ia *ia, DAT_COUNT length, DAT_EVD_FLAGS flags);
/* The first step of destroying it: no thread waits on it any more, and no CNO hears of it. */
void evd_end_waits(struct evd *evd);
void evd_destroy(struct object *object);
/* NULL unless @handle is an EVD of @ia with one of @flags. */
struct evd *evd_in(const struct ia *ia, DAT_EVD_HANDLE handle, unsigned flags);

DAT_RETURN evd_open_cq(struct evd *evd);
#endif
