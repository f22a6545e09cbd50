/* Event dispatchers. */
#ifndef REDAPL_EVD_H
#define REDAPL_EVD_H

#include "dapl/work.h"

struct evd {
	struct object object;
	struct fifo events;
	int count;
	int length; /* what the consumer asked for; more than that are kept, never dropped */
	DAT_EVD_FLAGS flags;
	struct transport_cq *cq; /* from its first connection on */
	struct sleeper *waiter;
	bool watched; /* by a waiter or a CNO, or overflowed: arrivals and departures matter */
	bool overflowed;
	bool disabled;
	bool unwaitable;
	bool made_by_provider;
	int threshold;

	struct cno *cno;
	struct list ready;	/* in the CNO, while it has events to announce */
	struct list agent_call; /* in the CNO, until the agent has been told */

	int attendants; /* who needs completions while nobody polls */
	/* The queues that feed it, and those where the consumer decides what notifies. */
	int streams, selective_streams, solicited_streams;
	uint64_t counters[DCNT_EVD_ALL_COUNTERS];
};

struct evd *evd_new(struct ia *ia, DAT_COUNT length, DAT_EVD_FLAGS flags);
void evd_destroy(struct object *object);
/* NULL unless @handle is an EVD of @ia with one of @flags. */
struct evd *evd_in(const struct ia *ia, DAT_EVD_HANDLE handle, unsigned flags);

DAT_RETURN evd_open_cq(struct evd *evd);
void evd_attend(struct evd *evd, bool on);
void evd_report_overflow(struct evd *evd);

/* After a change of waiter or CNO, or of whether it is enabled. */
void evd_rewatch(struct evd *evd);
void evd_notify(struct evd *evd);
void evd_withdraw(struct evd *evd, struct work *entry);

static inline void evd_push(struct evd *evd, struct work *entry, bool notify)
{
	fifo_push(&evd->events, entry);
	evd->count++;
	if (unlikely(evd->watched) && notify)
		evd_notify(evd);
}

DAT_RETURN evd_create(DAT_IA_HANDLE handle, DAT_COUNT length, DAT_CNO_HANDLE cno_handle,
		      DAT_EVD_FLAGS flags, DAT_EVD_HANDLE *result);
DAT_RETURN evd_query(DAT_EVD_HANDLE handle, DAT_EVD_PARAM_MASK mask, DAT_EVD_PARAM *param);
DAT_RETURN evd_modify_cno(DAT_EVD_HANDLE handle, DAT_CNO_HANDLE cno_handle);
DAT_RETURN evd_enable(DAT_EVD_HANDLE handle);
DAT_RETURN evd_disable(DAT_EVD_HANDLE handle);
DAT_RETURN evd_set_unwaitable(DAT_EVD_HANDLE handle);
DAT_RETURN evd_clear_unwaitable(DAT_EVD_HANDLE handle);
DAT_RETURN evd_resize(DAT_EVD_HANDLE handle, DAT_COUNT length);
DAT_RETURN evd_post_software_event(DAT_EVD_HANDLE handle, const DAT_EVENT *event);
DAT_RETURN evd_free(DAT_EVD_HANDLE handle);

/* dequeue.c */
DAT_RETURN evd_dequeue(DAT_EVD_HANDLE handle, DAT_EVENT *event);
DAT_RETURN evd_wait(DAT_EVD_HANDLE handle, DAT_TIMEOUT timeout, DAT_COUNT threshold,
		    DAT_EVENT *event, DAT_COUNT *more);

#endif
