/*
 * Work queues. A WQE is free, then pending, then queued on an EVD as its own event, then free
 * again. So a completion needs no memory of its own, and can be neither lost nor repeated.
 */
#ifndef REDAPL_EVENT_WQE_H
#define REDAPL_EVENT_WQE_H

#include "dapl/object/handle.h"

/* A WQE with none of these that succeeds stays on the fast path. */
enum wqe_flags {
	WQE_SUPPRESSED = DAT_COMPLETION_SUPPRESS_FLAG,	 /* no event on success */
	WQE_NO_NOTIFY = DAT_COMPLETION_UNSIGNALLED_FLAG, /* its success wakes nobody */
	WQE_DETAILED = 0x10, /* its event has a status, a key or extension data */
	WQE_BINDS = 0x20,
	WQE_INTERNAL = 0x40, /* ours: no event at all */
	WQE_EVENT = 0x80,    /* not a WQE, but the head of a struct event */
};

struct wqe {
	struct wqe *next;
	struct work_queue *queue;
	DAT_DTO_COOKIE cookie;
	union {
		struct {
			uint32_t length;
			/* Immediate data or an invalidated key; before a connection, segments. */
			uint32_t data;
		};
		struct object *rmr; /* of a bind, pinned */
	};
	uint8_t operation; /* a DAT_DTOS */
	uint8_t flags;
	uint8_t status;
};

/* A WQE of an SRQ. */
struct srq_wqe {
	struct wqe wqe;
	struct work_queue *taker; /* an endpoint's receive queue, which counts it as used */
};

struct fifo {
	struct wqe *first;
	struct wqe **end;
};

static inline void fifo_init(struct fifo *fifo)
{
	fifo->first = NULL;
	fifo->end = &fifo->first;
}

static inline void fifo_push(struct fifo *fifo, struct wqe *wqe)
{
	wqe->next = NULL;
	*fifo->end = wqe;
	fifo->end = &wqe->next;
}

/* @link points at the entry to take: &fifo->first for the oldest. */
static inline struct wqe *fifo_take(struct fifo *fifo, struct wqe **link)
{
	struct wqe *wqe = *link;

	// NOLINTNEXTLINE(clang-analyzer-core.NullDereference): callers have counted the entries
	*link = wqe->next;
	if (!wqe->next)
		fifo->end = link;
	return wqe;
}

static inline struct wqe *fifo_pop(struct fifo *fifo)
{
	return fifo_take(fifo, &fifo->first);
}

/* Searches from the oldest. @wqe must be there. */
void fifo_remove(struct fifo *fifo, const struct wqe *wqe);

struct work_queue {
	struct wqe *free;
	struct fifo pending; /* an SRQ's complete in any order, and are not listed */
	struct evd *evd;
	struct object *owner;
	struct wqe_block *blocks;
	int used;	/* WQEs posted and not yet dequeued */
	int fast_depth; /* a post that finds fewer in use may take the fast path */
	int segments;
	bool receives;
	bool fast_completion; /* a success may go straight to the EVD */
	bool retired;
};

void wq_init(struct work_queue *queue, struct object *owner, bool receives);
/* WQEs are only ever added, since completions may be waiting in the old ones. */
DAT_RETURN wq_reserve(struct work_queue *queue, int depth);
/* As the owner is freed. The WQEs go once the last has been dequeued. */
void wq_retire(struct work_queue *queue);

static inline bool wq_is_open(const struct work_queue *queue)
{
	return queue->used < queue->fast_depth;
}

/* A free WQE is preset for a send or receive with no flags, so the fast path writes little. */
static inline struct wqe *wq_get_wqe(struct work_queue *queue)
{
	struct wqe *wqe = queue->free;

	queue->free = wqe->next;
	queue->used++;
	return wqe;
}

static inline void wq_put_wqe(struct work_queue *queue, struct wqe *wqe)
{
	wqe->next = queue->free;
	queue->free = wqe;
	queue->used--;
}

/* As against a bind, or one of ours. */
static inline bool wqe_is_transfer(const struct wqe *wqe)
{
	return !(wqe->flags & (WQE_BINDS | WQE_INTERNAL));
}

/* Frees a finished WQE, and unpins what it names. */
void wqe_release(struct wqe *wqe);
/* The same for the newest pending WQE, which the transport has refused with @error. */
DAT_RETURN wq_undo_post(struct work_queue *queue, DAT_RETURN error);

#endif
