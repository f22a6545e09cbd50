/*
 * The record of posted work. A slot is free, then pending, then queued on an EVD as its own event,
 * then free again. So a completion needs no room of its own, and can be neither lost nor repeated.
 */
#ifndef REDAPL_WORK_H
#define REDAPL_WORK_H

#include "dapl/object.h"

/* Work with none of these is a plain success, which the fast paths handle alone. */
enum work_flags {
	WORK_SUPPRESSED = DAT_COMPLETION_SUPPRESS_FLAG, /* no event on success */
	WORK_QUIET = DAT_COMPLETION_UNSIGNALLED_FLAG,	/* its success wakes nobody */
	WORK_DETAILED = 0x10, /* its event has a status, a key or extension data */
	WORK_BINDS = 0x20,
	WORK_INTERNAL = 0x40, /* ours: no event at all */
	WORK_NOTICE = 0x80,   /* not work, but the head of a struct notice */
};

struct work {
	struct work *next;
	struct queue *queue;
	DAT_DTO_COOKIE cookie;
	union {
		struct {
			uint32_t length;
			/* Immediate data or an invalidated key; before a connection, segments. */
			uint32_t data;
		};
		struct rmr *rmr; /* of a bind, pinned */
	};
	uint8_t operation; /* a DAT_DTOS */
	uint8_t flags;
	uint8_t status;
};

/* A slot of an SRQ. */
struct shared_work {
	struct work work;
	struct ep *taker; /* pinned */
};

struct fifo {
	struct work *first;
	struct work **end;
};

static inline void fifo_init(struct fifo *fifo)
{
	fifo->first = NULL;
	fifo->end = &fifo->first;
}

static inline void fifo_push(struct fifo *fifo, struct work *work)
{
	work->next = NULL;
	*fifo->end = work;
	fifo->end = &work->next;
}

/* @link points at the entry to take: &fifo->first for the oldest. */
static inline struct work *fifo_take(struct fifo *fifo, struct work **link)
{
	struct work *work = *link;

	*link = work->next;
	if (!work->next)
		fifo->end = link;
	return work;
}

static inline struct work *fifo_pop(struct fifo *fifo)
{
	return fifo_take(fifo, &fifo->first);
}

/* Searches from the oldest. @work must be there. */
void fifo_remove(struct fifo *fifo, const struct work *work);

struct queue {
	struct work *free;
	struct fifo pending; /* an SRQ's complete in any order, and are not listed */
	struct evd *evd;
	struct object *owner;
	struct slot_block *blocks;
	int used;	/* slots posted and not yet dequeued */
	int open_slots; /* a post that finds fewer in use needs no further look at the state */
	int segments;
	bool receives;
	bool direct;  /* a plain success goes straight to the EVD */
	bool unusual; /* shared, or its owner is freed: dequeuing has more to do */
};

void queue_init(struct queue *queue, struct object *owner, bool receives);
/* Slots are only ever added, since completions may be waiting in the old ones. */
DAT_RETURN queue_reserve(struct queue *queue, int depth);
/* As the owner is freed. The slots go once the last has been dequeued. */
void queue_retire(struct queue *queue);
int queue_count_pending(const struct queue *queue);

static inline bool queue_is_open(const struct queue *queue)
{
	return queue->used < queue->open_slots;
}

/* A free slot is that of a plain success, so that the usual post has little to write. */
static inline struct work *queue_take_slot(struct queue *queue)
{
	struct work *work = queue->free;

	queue->free = work->next;
	queue->used++;
	return work;
}

static inline void queue_return_slot(struct queue *queue, struct work *work)
{
	work->next = queue->free;
	queue->free = work;
	queue->used--;
}

/* Returns the slot of finished work, with all that it pins. */
void work_release(struct work *work);
/* The same for the newest pending work, which the transport has refused with @error. */
DAT_RETURN queue_take_back(struct queue *queue, DAT_RETURN error);

#endif
